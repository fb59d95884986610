#include "import/csv_records.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "catalog/schema.hpp"
#include "import/csv_values.hpp"

namespace tabula::detail {
namespace {

constexpr std::size_t sampled_records = 200;

/// How many of the first records, from a likely header on, the delimiter cuts up.
std::size_t records_cut(std::string_view text, CsvDialect dialect) {
    std::vector<std::size_t> widths;
    std::map<std::size_t, std::size_t> counts;
    for (CsvRecords records(text, dialect); widths.size() < sampled_records;) {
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
    bool starts_empty = false;
};

Result<std::vector<Outline>> outline(std::string_view text, CsvDialect dialect) {
    std::vector<Outline> lines;
    for (CsvRecords records(text, dialect); lines.size() < sampled_records;) {
        TABULA_LET(read, records.next());
        if (!read) break;
        Outline& line = lines.emplace_back(Outline{records.line(), records.width(), records.cells().size()});
        line.starts_empty = records.cells()[0].empty();
        for (const std::string_view cell : records.cells()) {
            line.filled += cell.empty() ? 0U : 1U;
            line.numbers += read_number(cell, '.') || read_number(cell, ',') ? 1U : 0U;
        }
    }
    return lines;
}

/// The most cells that a line fills. A line that is wider than is usual has stray delimiters, and must not
/// make those above it look like titles.
std::size_t most_filled(std::span<const Outline> lines) {
    std::map<std::size_t, std::size_t> counts;
    for (const Outline& line : lines) counts[line.width] += line.width > 1 ? 1 : 0;
    const auto [usual, count] =
        *std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; });
    std::size_t most = 0;
    for (const Outline& line : lines)
        most = std::max(most, count == 0 ? line.filled : std::min(line.filled, usual));
    return most;
}

/// In a file of one column nothing is wider than a title. It shows by the gap under it, or by a name over
/// numbers.
bool has_title_over_one_column(std::span<const Outline> lines) {
    if (lines.size() < 3 || lines[0].numbers != 0 || lines[1].numbers != 0) return false;
    const bool stands_apart = lines[1].line > lines[0].line + 1 && lines[2].line == lines[1].line + 1;
    return stands_apart ||
           std::ranges::all_of(lines.subspan(2), [](const Outline& line) { return line.numbers != 0; });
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

std::string_view CsvRecords::after_padding(std::string_view text) const {
    while (!text.empty() && !ends_cell(text[0]) && (is_space(text[0]) || text.starts_with(no_break_space)))
        text.remove_prefix(is_space(text[0]) ? 1 : no_break_space.size());
    return text;
}

Status CsvRecords::read_record() {
    cells_.clear();
    quoted_empty_.clear();
    unquoted_.reset();
    line_ = next_line_;
    for (width_ = 1;; ++width_) {
        TABULA_LET(cell, read_cell());
        if (!cell.empty() && width_ > max_columns && !dialect_.only_counts)
            return fail(ErrorCode::limit, "it has too many cells: a table has at most {} columns",
                        max_columns);
        if (!cell.empty() && width_ <= max_columns) {
            cells_.resize(width_);
            cells_.back() = cell;
        }
        if (!rest_.empty() && rest_[0] != '\n' && rest_[0] != '\r') {
            rest_.remove_prefix(1);
            continue;
        }
        // Spreadsheets write blank rows with quotes too, but in one column there is no other way to write it.
        if (width_ == 1 && is_quoted_empty(0)) cells_.resize(1);
        rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest_.size(), 1));
        ++next_line_;
        return {};
    }
}

Result<std::string_view> CsvRecords::read_cell() {
    if (const std::string_view quoted = after_padding(rest_); quoted.starts_with('"')) {
        std::size_t end = quoted.find('"', 1);
        while (end != std::string_view::npos && quoted.substr(end).starts_with("\"\""))
            end = quoted.find('"', end + 2);
        const bool is_closed = end != std::string_view::npos;
        const std::string_view after = is_closed ? after_padding(quoted.substr(end + 1)) : "";
        if (is_closed && (after.empty() || ends_cell(after[0]))) {
            rest_ = after;
            if (end == 1 && width_ <= max_columns) quoted_empty_.push_back(width_ - 1);
            return without_doubled_quotes(quoted.substr(1, end - 1));
        }
        if (!dialect_.is_loose) {
            return fail(ErrorCode::syntax,
                        "{}; a quote inside quotes is written twice, or else read the file as loose",
                        is_closed ? fmt::format("cell {} goes on after its closing quote", width_)
                                  : fmt::format("the quote that opens cell {} is never closed", width_));
        }
    }
    const std::string_view cell(rest_.begin(),
                                std::ranges::find_if(rest_, [&](char c) { return ends_cell(c); }));
    rest_.remove_prefix(cell.size());
    return trim(cell);
}

std::string_view CsvRecords::without_doubled_quotes(std::string_view content) {
    if (content.find_first_of("\"\r\n") == std::string_view::npos) return content;
    char* const plain = unquoted_.allocate_array<char>(content.size());
    std::size_t size = 0;
    for (std::size_t i = 0; i < content.size(); ++i) {
        if (content[i] == '"') ++i;
        if (content[i] == '\n' || (content[i] == '\r' && !content.substr(i).starts_with("\r\n")))
            ++next_line_;
        plain[size++] = content[i];
    }
    return {plain, size};
}

Result<char> find_delimiter(std::string_view text, bool is_loose) {
    char best = '\n';
    char rival = 0;
    std::size_t most = 0;
    for (const char delimiter : {'\t', ',', ';', '|'}) {
        const std::size_t cut = records_cut(text, {delimiter, is_loose, true});
        // Text rarely holds a tab, so that wins a tie.
        if (cut == most && cut != 0 && best != '\t') rival = delimiter;
        if (cut <= most) continue;
        most = cut;
        best = delimiter;
        rival = 0;
    }
    if (rival == 0) return best;
    CsvRecords first(text, {best, is_loose});
    TABULA_TRY(first.next().status());
    return fail(ErrorCode::invalid,
                "line {}: both '{}' and '{}' could be what separates the cells; say which is the delimiter",
                first.line(), best, rival);
}

Result<std::size_t> find_header(std::string_view text, CsvDialect dialect) {
    TABULA_LET(lines, outline(text, dialect));
    if (lines.empty()) return fail(ErrorCode::invalid, "it has no header");
    const std::size_t widest = most_filled(lines);
    auto header = std::ranges::find_if(lines, [&](const Outline& line) { return 2 * line.filled > widest; });
    if (header == lines.end()) return fail(ErrorCode::invalid, "it has no header");
    if (widest == 1 && has_title_over_one_column(lines)) ++header;
    // The column of keys often has no name.
    if (header != lines.begin() && (header - 1)->starts_empty && (header - 1)->filled + 1 >= header->extent)
        return (header - 1)->line;
    // Names are rarely numbers, so this may be the first row under a header with gaps, or a short one.
    if (header->numbers != 0 && header != lines.begin()) {
        const Outline& above = *(header - 1);
        if (above.extent > 1 || (above.width > 1 && widest == 2) || header->numbers == header->filled)
            --header;
    }
    if (header->numbers != header->filled) return header->line;
    return fail(ErrorCode::invalid,
                "line {} holds only numbers, so it does not look like a header; say that it has none, or "
                "give the header's line",
                header->line);
}

}  // namespace tabula::detail
