// What the text of CSV cells stands for.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "catalog/column.hpp"

namespace tabula::detail {

inline constexpr std::string_view no_break_space = "\xC2\xA0";

/// Without the space around it, also that which does not break. Only in a text is that content.
std::string_view without_padding(std::string_view cell);

struct CsvNumber {
    Datum value;
    bool has_mark = false;
    /// Whether the other mark separates its thousands.
    bool grouped = false;
};

/// Nothing unless the text is a number as a spreadsheet writes one, with this decimal mark. So "0106" and
/// "6E75" are not.
std::optional<CsvNumber> read_number(std::string_view text, char mark);

/// What all the cells of one column have in common.
class CsvColumn {
public:
    struct Place {
        std::size_t line = 0;
        std::string text;
    };

    void see(std::string_view cell, std::size_t line);

    bool is_empty() const { return cells_ == 0; }
    /// Whether it is all numbers, and some could have no other decimal mark.
    bool proves(char mark) const { return reading(mark).numbers == cells_ && reading(mark).proven; }
    /// The narrowest type that changes no value. A mark of 0 is one that the file does not show.
    ColumnType type(char mark) const;
    /// Why it is text although it looks like numbers, or nothing.
    std::string doubt(char mark) const;

private:
    /// The cells as they read with one decimal mark.
    struct Reading {
        std::size_t numbers = 0;
        bool proven = false;
        bool reals = false;
        bool grouped = false;
        bool grouped_real = false;
        Place misfit;
    };
    const Reading& reading(char mark) const { return readings_[mark == ',' ? 1 : 0]; }
    bool is_numbers(char mark) const;

    std::size_t cells_ = 0;
    /// TRUE and FALSE, and those with 0 and 1.
    std::size_t words_ = 0;
    std::size_t truths_ = 0;
    bool negative_ = false;
    bool large_ = false;
    /// Whether it has an integer that a double would round.
    bool precise_ = false;
    Reading readings_[2];
    Place first_comma_;
};

/// Whether the column takes a cell as it is written. `seen` is the type of the cell's own column in the file.
bool takes_text(const Column& target, ColumnType seen);

/// The value of a cell for a column.
Result<Datum> cell_value(std::string_view cell, const Column& target, ColumnType seen, char mark);

}  // namespace tabula::detail
