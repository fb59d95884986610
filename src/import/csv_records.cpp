#include "import/csv_records.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "catalog/schema.hpp"
#include "import/csv_values.hpp"

namespace tabula::detail {
namespace {

constexpr std::size_t sampled_records = 200;
constexpr std::string_view no_break_space = "\xC2\xA0";

/// How many of the first records, from a likely header on, the delimiter cuts up.
std::size_t records_cut(std::string_view text, char delimiter) {
    std::vector<std::size_t> widths;
    std::map<std::size_t, std::size_t> counts;
    for (CsvRecords records(text, delimiter); widths.size() < sampled_records;) {
        if (const Result<bool> read = records.next(); !read || !*read) break;
        widths.push_back(records.width());
        if (records.width() > 1) ++counts[records.width()];
    }
    if (counts.empty()) return 0;
    const std::size_t usual = std::ranges::max_element(counts, {}, [](const auto& count) {
                                  return std::pair(count.second, count.first);
                              })->first;
    // A header may be shorter than the rows, which is then reported.
    const auto header = widths[0] > 1 && widths[0] + 1 == usual
                            ? widths.begin()
                            : std::ranges::find_if(widths, [&](std::size_t width) { return width >= usual; });
    const auto cut = std::count_if(header, widths.end(), [](std::size_t width) { return width > 1; });
    const bool is_table = header == widths.begin() ||
                          (2 * cut >= widths.end() - header && (cut > 1 || header + 1 == widths.end()));
    return is_table ? static_cast<std::size_t>(cut) : 0;
}

struct Outline {
    std::size_t line;
    std::size_t width;
    std::size_t extent;
    std::size_t filled = 0;
    std::size_t numbers = 0;
};

Result<std::vector<Outline>> outline(std::string_view text, char delimiter) {
    std::vector<Outline> lines;
    for (CsvRecords records(text, delimiter); lines.size() < sampled_records;) {
        TABULA_LET(read, records.next());
        if (!read) break;
        Outline& line = lines.emplace_back(Outline{records.line(), records.width(), records.cells().size()});
        for (const std::string_view cell : records.cells()) {
            line.filled += cell.empty() ? 0U : 1U;
            line.numbers += read_number(cell, '.') || read_number(cell, ',') ? 1U : 0U;
        }
    }
    return lines;
}

}  // namespace

Result<bool> CsvRecords::next() {
    do {
        if (rest_.empty()) return false;
        if (const Status read = read_record(); !read)
            return within(fmt::format("line {}", line_), read.error());
    } while (cells_.empty());
    return true;
}

void CsvRecords::skip_padding() {
    while (!rest_.empty() && !ends_cell(rest_[0]) &&
           (is_space(rest_[0]) || rest_.starts_with(no_break_space)))
        rest_.remove_prefix(is_space(rest_[0]) ? 1 : no_break_space.size());
}

Status CsvRecords::read_record() {
    cells_.clear();
    unquoted_.reset();
    line_ = next_line_;
    for (width_ = 1;; ++width_) {
        skip_padding();
        std::string_view cell;
        if (rest_.starts_with('"')) {
            TABULA_LET(content, quoted_cell());
            cell = content;
        } else {
            cell = {rest_.begin(), std::ranges::find_if(rest_, [&](char c) { return ends_cell(c); })};
            rest_.remove_prefix(cell.size());
            for (cell = trim(cell); cell.ends_with(no_break_space);)
                cell = trim(cell.substr(0, cell.size() - no_break_space.size()));
        }
        if (!cell.empty()) {
            if (width_ > max_columns)
                return fail(ErrorCode::limit, "a table has at most {} columns", max_columns);
            cells_.resize(width_);
            cells_.back() = cell;
        }
        if (rest_.empty()) return {};
        const char end = rest_[0];
        rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
        if (end == '\n' || end == '\r') {
            ++next_line_;
            return Status();
        }
    }
}

Result<std::string_view> CsvRecords::quoted_cell() {
    std::size_t end = rest_.find('"', 1);
    while (end != std::string_view::npos && rest_.substr(end).starts_with("\"\""))
        end = rest_.find('"', end + 2);
    if (end == std::string_view::npos)
        return fail(ErrorCode::syntax, "the quote that opens cell {} is never closed", width_);
    const std::string_view content = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    skip_padding();
    if (!rest_.empty() && !ends_cell(rest_[0]))
        return fail(ErrorCode::syntax,
                    "cell {} goes on after its closing quote; a quote inside quotes is written twice",
                    width_);
    if (content.find_first_of("\"\r\n") == std::string_view::npos) return content;
    char* const plain = unquoted_.allocate_array<char>(content.size());
    std::size_t size = 0;
    for (std::size_t i = 0; i < content.size(); ++i) {
        if (content[i] == '"' || content.substr(i).starts_with("\r\n")) ++i;
        plain[size] = content[i] == '\r' ? '\n' : content[i];
        if (plain[size++] == '\n') ++next_line_;
    }
    return std::string_view(plain, size);
}

Result<char> find_delimiter(std::string_view text) {
    char best = '\n';
    char rival = 0;
    std::size_t most = 0;
    for (const char delimiter : {'\t', ',', ';', '|'}) {
        const std::size_t cut = records_cut(text, delimiter);
        // Text rarely holds a tab, so that wins a tie.
        if (cut == most && cut != 0 && best != '\t') rival = delimiter;
        if (cut <= most) continue;
        most = cut;
        best = delimiter;
        rival = 0;
    }
    if (rival == 0) return best;
    CsvRecords first(text, best);
    TABULA_TRY(first.next().status());
    return fail(ErrorCode::invalid,
                "line {}: both '{}' and '{}' could be what separates the cells; say which is the delimiter",
                first.line(), best, rival);
}

Result<std::size_t> find_header(std::string_view text, char delimiter) {
    TABULA_LET(lines, outline(text, delimiter));
    if (lines.empty()) return fail(ErrorCode::invalid, "it has no header");
    const std::size_t widest = std::ranges::max(lines, {}, &Outline::filled).filled;
    auto header = std::ranges::find_if(lines, [&](const Outline& line) { return 2 * line.filled > widest; });
    // Names are rarely numbers, so this may be the first row under a header with gaps, or a short one.
    if (header->numbers != 0 && header != lines.begin()) {
        const Outline& above = *(header - 1);
        if (above.extent > 1 || (above.width > 1 && widest == 2) || header->numbers == header->filled)
            --header;
    }
    if (header->numbers != header->filled) return header->line;
    return fail(
        ErrorCode::invalid,
        "line {} holds only numbers, so it does not look like a header; add one, or give the header's line",
        header->line);
}

}  // namespace tabula::detail
