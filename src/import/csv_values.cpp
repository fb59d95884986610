#include "import/csv_values.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tabula::detail {
namespace {

char other_mark(char mark) { return mark == ',' ? '.' : ','; }

std::optional<bool> read_truth(std::string_view text) {
    if (same_name(text, "true")) return true;
    return same_name(text, "false") ? std::optional(false) : std::nullopt;
}

/// A web page fills its empty cells so.
bool is_only_padding(std::string_view cell) {
    return cell.starts_with(no_break_space) && without_padding(cell).empty();
}

/// Moves from a text to its plain spelling.
struct NumberScanner {
    std::size_t digits() {
        const std::size_t before = plain.size();
        for (; !rest.empty() && is_digit(rest[0]); rest.remove_prefix(1)) plain += rest[0];
        return plain.size() - before;
    }
    bool take(std::string_view given, std::string_view written) {
        if (!rest.starts_with(given)) return false;
        rest.remove_prefix(given.size());
        plain += written;
        return true;
    }

    std::string_view rest;
    std::string plain = {};
};

}  // namespace

std::string_view without_padding(std::string_view cell) {
    for (cell = trim(cell); cell.starts_with(no_break_space);)
        cell = trim(cell.substr(no_break_space.size()));
    while (cell.ends_with(no_break_space)) cell = trim(cell.substr(0, cell.size() - no_break_space.size()));
    return cell;
}

std::optional<CsvNumber> read_number(std::string_view text, char mark) {
    constexpr std::size_t longest = 40;
    constexpr std::size_t shortest_phone_number = 7;
    NumberScanner scan{without_padding(text)};
    if (scan.rest.size() > longest) return std::nullopt;
    const bool plus = !scan.take("-", "-") && !scan.take("\u2212", "-") && scan.take("+", "");
    const bool zero_first = scan.rest.starts_with('0');
    const std::size_t whole = scan.digits();
    if ((zero_first && whole > 1) || (plus && whole >= shortest_phone_number)) return std::nullopt;
    CsvNumber number;
    const char group = other_mark(mark);
    while (scan.take("\u00A0", "") || scan.take("\u202F", "") ||
           (scan.take({&group, 1}, "") && (number.grouped = true))) {
        if (zero_first || whole == 0 || whole > 3 || scan.digits() != 3) return std::nullopt;
    }
    number.has_mark = scan.take({&mark, 1}, ".");
    if (number.has_mark ? scan.digits() == 0 || (whole == 0 && mark == ',') : whole == 0) return std::nullopt;
    const bool exponent = scan.take("e", "e") || scan.take("E", "e");
    if (exponent && !scan.take("-", "-") && !scan.take("+", "") && !number.has_mark) return std::nullopt;
    const std::optional<Datum> value =
        (exponent && scan.digits() == 0) || !scan.rest.empty() ? std::nullopt : parse_number(scan.plain);
    if (!value ||
        (value->type == ValueType::real && (!(number.has_mark || exponent) || std::isinf(value->as.real))))
        return std::nullopt;
    number.value = *value;
    return number;
}

void CsvColumn::see(std::string_view cell, std::size_t line) {
    if (cell.empty() || is_only_padding(cell)) return;
    ++cells_;
    const bool word = read_truth(without_padding(cell)).has_value();
    words_ += word ? 1U : 0U;
    truths_ += word || without_padding(cell) == "0" || without_padding(cell) == "1" ? 1U : 0U;
    const bool has_comma = cell.find(',') != std::string_view::npos;
    if (first_comma_.line == 0 && has_comma) first_comma_ = {line, abbreviate(cell)};
    const std::optional<CsvNumber> pointed = read_number(cell, '.');
    const std::optional<CsvNumber> numbers[] = {
        pointed, has_comma || cell.find('.') != std::string_view::npos ? read_number(cell, ',') : pointed};
    for (unsigned i = 0; i < 2; ++i) {
        Reading& reading = readings_[i];
        if (!numbers[i]) {
            if (reading.misfit.line == 0) reading.misfit = {line, abbreviate(cell)};
            continue;
        }
        const Datum value = numbers[i]->value;
        ++reading.numbers;
        reading.proven = reading.proven || (numbers[i]->has_mark && !numbers[1 - i]);
        reading.reals = reading.reals || value.type == ValueType::real;
        reading.grouped = reading.grouped || numbers[i]->grouped;
        reading.grouped_real = reading.grouped_real || (numbers[i]->grouped && numbers[i]->has_mark);
        negative_ = negative_ || to_real(value) < 0;
        large_ = large_ || value.type == ValueType::large_integer;
        precise_ = precise_ || (value.type != ValueType::real && std::abs(to_real(value)) >= 0x1p53);
    }
}

/// "101,102" may be a list, so commas group thousands only in a column where they do so before a point.
bool CsvColumn::is_numbers(char mark) const {
    const Reading& read = reading(mark);
    return read.numbers == cells_ && (mark == ',' || !read.grouped || read.grouped_real);
}

ColumnType CsvColumn::type(char mark) const {
    if (words_ != 0 && truths_ == cells_) return ColumnType::boolean;
    if (mark == 0) mark = is_numbers('.') ? '.' : ',';
    if (is_empty() || !is_numbers(mark)) return ColumnType::text;
    if (reading(mark).reals) return precise_ ? ColumnType::numeric : ColumnType::float64;
    return !large_ ? ColumnType::int64 : negative_ ? ColumnType::numeric : ColumnType::uint64;
}

std::string CsvColumn::doubt(char mark) const {
    if (is_empty() || type(mark) != ColumnType::text) return "";
    if (first_comma_.line != 0 && (reading('.').numbers == cells_ || reading(',').numbers == cells_)) {
        return fmt::format(
            "{} on line {} may be a list; to read numbers, give the decimal mark or declare the table",
            quote(first_comma_.text), first_comma_.line);
    }
    const Reading& read = reading(mark);
    return read.numbers * 2 >= cells_
               ? fmt::format("{} on line {} is not a number", quote(read.misfit.text), read.misfit.line)
               : "";
}

bool takes_text(const Column& target, ColumnType seen) {
    return target.type == ColumnType::text || (target.type == ColumnType::any && seen == ColumnType::text);
}

Result<Datum> cell_value(std::string_view cell, const Column& target, ColumnType seen, char mark) {
    if (cell.empty()) return Datum{};
    if (takes_text(target, seen) || target.type == ColumnType::bytes) return Datum::text(cell);
    if (is_only_padding(cell)) return Datum{};
    if (target.type == ColumnType::nested) return Datum::text(without_padding(cell));
    if (const std::optional<bool> truth = read_truth(without_padding(cell)); truth && !target.is_enum())
        return Datum::boolean(*truth);
    const std::optional<CsvNumber> number = read_number(cell, mark == 0 ? '.' : mark);
    if (number && (mark != 0 || !(number->has_mark || number->grouped))) return number->value;
    const std::optional<CsvNumber> otherwise = read_number(cell, other_mark(mark));
    if (number && otherwise) {
        return fail(ErrorCode::invalid,
                    "{} in column {} is {} or {}, and nothing in the file shows which; give the decimal mark",
                    quote(cell), quote(target.name), describe(number->value), describe(otherwise->value));
    }
    if (number) return number->value;
    return otherwise && target.is_number() ? otherwise->value
                                           : Datum::text(target.is_number() ? without_padding(cell) : cell);
}

}  // namespace tabula::detail
