// Cutting CSV text into cells, and finding out how it is laid out.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/memory.hpp"

namespace tabula::detail {

/// Reads a record at a time, and passes over blank ones. Cells lose the space around them, outside any
/// quotes.
class CsvRecords {
public:
    /// With a line feed as the delimiter, each line is one cell.
    CsvRecords(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

    /// False at the end.
    Result<bool> next();

    /// Up to the last that is not empty. Valid until `next`.
    const std::vector<std::string_view>& cells() const { return cells_; }
    /// How many cells there are with the empty ones at the end.
    std::size_t width() const { return width_; }
    /// Where the record starts, from 1.
    std::size_t line() const { return line_; }
    std::size_t bytes_left() const { return rest_.size(); }

private:
    Status read_record();
    Result<std::string_view> quoted_cell();
    void skip_padding();
    bool ends_cell(char c) const { return c == delimiter_ || c == '\n' || c == '\r'; }

    std::string_view rest_;
    char delimiter_;
    std::vector<std::string_view> cells_;
    std::size_t width_ = 0;
    std::size_t line_ = 0;
    std::size_t next_line_ = 1;
    Arena unquoted_;
};

/// The one of comma, semicolon, tab and bar that makes a table of the first records, or a line feed.
Result<char> find_delimiter(std::string_view text);

/// The line of the first record that is not a title.
Result<std::size_t> find_header(std::string_view text, char delimiter);

}  // namespace tabula::detail
