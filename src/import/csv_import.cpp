#include "import/csv_import.hpp"

#include <algorithm>
#include <set>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "import/csv_records.hpp"
#include "import/csv_values.hpp"
#include "import/table_import.hpp"
#include "sqlite/database.hpp"
#include "sqlite/world_files.hpp"

namespace tabula::detail {
namespace {

/// Goes through the text twice: to learn the columns' types, and to add the rows.
class CsvImport {
public:
    CsvImport(const ImportOptions& options, std::vector<std::string>& notes)
        : options_(options), notes_(notes) {}

    Status run(LiveStore& live, const std::string& name, std::string bytes) {
        TABULA_TRY(decode(std::move(bytes)));
        TABULA_TRY(find_layout());
        TABULA_TRY(survey());
        choose_mark();
        const TableSpec spec = describe(name, live.store.find(name));
        TableImport table(live, options_, notes_);
        TABULA_TRY(table.begin(spec));
        for (std::size_t i = 0; i < places_.size() && table.is_new(); ++i) {
            if (const std::string doubt = columns_[places_[i]].doubt(mark_);
                !doubt.empty() && table.targets()[i] != nullptr)
                notes_.push_back(
                    fmt::format("column {} is text, because {}", quote(spec.columns[i].name), doubt));
        }
        std::vector<Datum> values(places_.size());
        TABULA_TRY(each_row(0.3, 0.7, [&](const CsvRecords& record) -> Status {
            for (std::size_t i = 0; i < values.size(); ++i) {
                const Column* target = table.targets()[i];
                const std::string_view cell =
                    target != nullptr && places_[i] < record.cells().size() ? record.cells()[places_[i]] : "";
                TABULA_LET(value, cell.empty()
                                      ? Datum{}
                                      : cell_value(cell, *target, spec.columns[i].type, mark_for(*target)));
                const bool is_empty_text = target != nullptr && record.is_quoted_empty(places_[i]) &&
                                           takes_text(*target, spec.columns[i].type);
                values[i] = is_empty_text ? Datum::text("") : value;
            }
            return is_header(record) ? Status() : table.add(values);
        }));
        return table.finish();
    }

private:
    Status decode(std::string bytes) {
        if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xD0\xCF\x11\xE0"))
            return fail(ErrorCode::invalid, "this is a workbook or an archive; save the sheet as CSV");
        DecodedText decoded = decode_text(std::move(bytes));
        if (!decoded.guess.empty()) notes_.push_back(decoded.guess);
        text_ = std::move(decoded.text);
        text_.erase(text_.find_last_not_of(std::string_view("\x1A\0", 2)) + 1);
        const std::size_t nul = text_.find('\0');
        if (nul == std::string::npos) return {};
        return fail(ErrorCode::invalid,
                    "line {} holds a NUL byte, so this is neither text nor a SQLite database",
                    std::ranges::count(std::string_view(text_).substr(0, nul), '\n') + 1);
    }

    Status find_layout() {
        delimiter_ = options_.delimiter;
        if (delimiter_ == '"' ||
            (options_.decimal_mark != 0 && options_.decimal_mark != '.' && options_.decimal_mark != ','))
            return fail(ErrorCode::invalid,
                        "the delimiter cannot be a quote, and the decimal mark is a point or a comma");
        // Excel's way to name the delimiter.
        if (text_.size() > 5 && same_name(text_.substr(0, 4), "sep=") &&
            (text_[5] == '\r' || text_[5] == '\n')) {
            if (delimiter_ == 0) delimiter_ = text_[4];
            text_.erase(0, 5);
        }
        // What is above a given header need not be CSV at all.
        for (std::size_t at = 0, line = 1; at < text_.size() && line < options_.header_line; ++at) {
            if (text_[at] == '\n' || (text_[at] == '\r' && text_[at + 1] != '\n')) {
                ++line;
            } else if (text_[at] != '\r') {
                text_[at] = ' ';
            }
        }
        TABULA_LET(delimiter, delimiter_ != 0 ? delimiter_ : find_delimiter(text_, options_.loose));
        delimiter_ = delimiter;
        if (options_.no_header) return {};
        TABULA_LET(line, options_.header_line != 0 ? options_.header_line : find_header(text_, dialect()));
        CsvRecords records(text_, dialect());
        while (records.line() < line) {
            TABULA_LET(read, records.next());
            if (!read) return fail(ErrorCode::invalid, "it has no header on line {}", line);
            if (records.line() < line) {
                const std::string_view title = std::ranges::max(records.cells(), {}, &std::string_view::size);
                notes_.push_back(fmt::format("line {} ({}) is taken for a title, and left out",
                                             records.line(), quote(abbreviate(title))));
            }
        }
        header_line_ = records.line();
        header_.assign(records.cells().begin(), records.cells().end());
        width_ = std::min(records.width(), max_columns);
        if (options_.header_line == 0 && may_be_a_row(records))
            notes_.push_back(fmt::format(
                "line {} ({}) is taken for the header; if it is a row, say that the file has none",
                header_line_, quote(abbreviate(header_[0]))));
        return {};
    }

    /// Whether the header looks like the record after it: both are one text, or they share a cell.
    bool may_be_a_row(CsvRecords& records) const {
        if (const Result<bool> read = records.next(); !read || !*read || is_header(records)) return false;
        const std::vector<std::string_view>& row = records.cells();
        if (header_.size() == 1) return !read_number(row[0], '.') && !read_number(row[0], ',');
        for (std::size_t i = 0; i < std::min(row.size(), header_.size()); ++i) {
            if (!row[i].empty() && row[i] == header_[i]) return true;
        }
        return false;
    }

    CsvDialect dialect() const { return {delimiter_, options_.loose}; }

    bool is_header(const CsvRecords& record) const {
        return header_.size() > 1 && std::ranges::equal(record.cells(), header_);
    }

    /// The pass is `share` of the work, after `done`.
    Status each_row(double done, double share, FunctionRef<Status(const CsvRecords&)> fn) const {
        constexpr std::size_t rows_between_reports = 1 << 13;
        CsvRecords records(text_, dialect());
        for (std::size_t count = 0;; ++count) {
            TABULA_LET(read, records.next());
            if (!read) return {};
            if (records.line() <= header_line_) continue;
            if (const Status taken = fn(records); !taken)
                return within(fmt::format("line {}", records.line()), taken.error());
            if (count % rows_between_reports != 0) continue;
            const double left = static_cast<double>(records.bytes_left()) / static_cast<double>(text_.size());
            TABULA_TRY(report_progress(options_, done + share * (1 - left)));
        }
    }

    Status survey() {
        columns_.resize(header_.size());
        std::size_t rows = 0;
        std::size_t repeats = 0;
        std::size_t longer_rows = 0;
        std::size_t first_longer_row = 0;
        TABULA_TRY(each_row(0, 0.3, [&](const CsvRecords& record) -> Status {
            const bool has_extra_cells = record.cells().size() > width_ && !options_.no_header;
            if (has_extra_cells && options_.loose && longer_rows++ == 0) first_longer_row = record.line();
            if (has_extra_cells && !options_.loose) {
                return fail(
                    ErrorCode::invalid,
                    "it has {} cells, and the header on line {} has {}; quote any cell that holds "
                    "the delimiter, give the delimiter or the header's line, or read the file as loose",
                    record.cells().size(), header_line_, width_);
            }
            if (is_header(record)) {
                ++repeats;
                return Status();
            }
            columns_.resize(std::max(columns_.size(), record.cells().size()));
            for (std::size_t i = 0; i < record.cells().size(); ++i)
                columns_[i].see(record.cells()[i], record.line());
            ++rows;
            return Status();
        }));
        if (longer_rows != 0)
            notes_.push_back(
                fmt::format("{} rows have more cells than the header, the first on line {}; those get "
                            "columns of their own",
                            longer_rows, first_longer_row));
        if (repeats != 0)
            notes_.push_back(fmt::format("the header comes again {} times, and is left out there", repeats));
        Allowance allowance(text_.size());
        allowance.spend(rows * Allowance::row_cost(columns_.size()));
        return allowance.check();
    }

    void choose_mark() {
        const auto is_proven = [&](char mark) {
            return std::ranges::any_of(columns_,
                                       [&](const CsvColumn& column) { return column.proves(mark); });
        };
        mark_ = shown_mark_ = options_.decimal_mark;
        if (mark_ != 0) return;
        shown_mark_ = is_proven('.') ? '.' : is_proven(',') ? ',' : '\0';
        // Between commas, a cell such as "89,90" is more often a list than a number.
        const bool has_commas = text_.find(',') != std::string::npos;
        mark_ =
            delimiter_ == ',' || (shown_mark_ == 0 && delimiter_ != ';' && !has_commas) ? '.' : shown_mark_;
        if (mark_ == ',') notes_.emplace_back("numbers are read with a decimal comma");
    }

    /// A column that was declared a number holds no lists.
    char mark_for(const Column& target) const {
        return shown_mark_ != 0 && target.is_number() ? shown_mark_ : mark_;
    }

    /// Without a header, the cells go to the columns of the world's table in their order.
    /// For a file without a header. If it has one column more than a table that shows its key, that comes
    /// first.
    std::string name_by_place(std::size_t place, const Table* known) const {
        if (known != nullptr) {
            const Schema& schema = known->schema();
            const bool has_key =
                !schema.hidden_key && !schema.singleton && columns_.size() == schema.columns.size() + 1;
            if (has_key && place == 0) return std::string(key_column);
            if (const std::size_t own = place - (has_key ? 1 : 0); own < schema.columns.size())
                return schema.columns[own].name;
        }
        return fmt::format("column_{}", place + 1);
    }

    TableSpec describe(const std::string& name, const Table* known) {
        TableSpec spec{.name = name, .hidden_key = true};
        std::set<std::string> names;
        for (std::size_t i = 0; i < columns_.size(); ++i) {
            std::string header(i < header_.size() ? without_padding(header_[i]) : "");
            if (options_.no_header) header = name_by_place(i, known);
            if (header.empty() && columns_[i].is_empty()) continue;
            std::string column = header;
            while (column.empty() || !names.insert(lower(column)).second)
                column = fmt::format("{}_{}", column.empty() ? "column" : column, i + 1);
            if (column != header)
                notes_.push_back(fmt::format("column {} has {} name, and is called {}", i + 1,
                                             header.empty() ? "no" : "another's", quote(column)));
            spec.columns.push_back({column, columns_[i].type(mark_), true});
            places_.push_back(i);
        }
        return spec;
    }

    const ImportOptions& options_;
    std::vector<std::string>& notes_;
    std::string text_;
    char delimiter_ = 0;
    /// The decimal mark that the cells show, and the one that decides the columns' types; 0 if it is not
    /// known.
    char shown_mark_ = 0;
    char mark_ = 0;
    std::size_t header_line_ = 0;
    std::vector<std::string> header_;
    std::size_t width_ = 0;
    std::vector<CsvColumn> columns_;
    /// For each of the table's columns, its place in a record.
    std::vector<std::size_t> places_;
};

}  // namespace

Status import_csv(LiveStore& live, const std::string& table, std::string bytes, const ImportOptions& options,
                  std::vector<std::string>& notes) {
    return CsvImport(options, notes).run(live, table, std::move(bytes));
}

}  // namespace tabula::detail
