// Cutting CSV text into cells, and finding out how it is laid out.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/memory.hpp"

namespace tabula::detail {

/// How the text is cut up.
struct CsvDialect {
    /// With a line feed, each line is one cell.
    char delimiter = 0;
    /// If so, a cell whose quotes are wrong is taken as it is written.
    bool is_loose = false;
    /// If so, cells past the limit on columns are counted, and not kept.
    bool only_counts = false;
};

/// Reads a record at a time, and passes over blank ones. Cells lose the spaces and tabs around them, outside
/// any quotes.
class CsvRecords {
public:
    CsvRecords(std::string_view text, CsvDialect dialect) : rest_(text), dialect_(dialect) {}

    /// False at the end.
    Result<bool> next();

    /// Up to the last that is not empty. Valid until `next`.
    const std::vector<std::string_view>& cells() const { return cells_; }
    /// Whether the cell at this place is written as `""`, which is an empty text and not a missing value.
    bool is_quoted_empty(std::size_t place) const { return std::ranges::binary_search(quoted_empty_, place); }
    /// How many cells there are with the empty ones at the end.
    std::size_t width() const { return width_; }
    /// Where the record starts, from 1.
    std::size_t line() const { return line_; }
    std::size_t bytes_left() const { return rest_.size(); }

private:
    Status read_record();
    Result<std::string_view> read_cell();
    std::string_view without_doubled_quotes(std::string_view content);
    /// Without the space at its start, also that which does not break.
    std::string_view after_padding(std::string_view text) const;
    bool ends_cell(char c) const { return c == dialect_.delimiter || c == '\n' || c == '\r'; }

    std::string_view rest_;
    CsvDialect dialect_;
    std::vector<std::size_t> quoted_empty_;
    std::vector<std::string_view> cells_;
    std::size_t width_ = 0;
    std::size_t line_ = 0;
    std::size_t next_line_ = 1;
    Arena unquoted_;
};

/// The one of comma, semicolon, tab and bar that makes a table of the first records, or a line feed.
Result<char> find_delimiter(std::string_view text, bool is_loose);

/// The line of the first record that is not a title.
Result<std::size_t> find_header(std::string_view text, CsvDialect dialect);

}  // namespace tabula::detail
