#include "console/formatter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace tabula::detail {
namespace {

class JsonFormatter final : public Formatter {
public:
    explicit JsonFormatter(std::span<const OutputColumn> columns) {
        for (const OutputColumn& column : columns) element() += json_string(column.name);
        text_ += R"(],"rows":[)";
    }

    void add(Columns batch) override {
        for (unsigned row = 0; row < batch.size; ++row) {
            element() += '[';
            for (const Vector* vector : batch.vectors) write((*vector)[row]);
            text_ += ']';
        }
    }

    std::size_t bytes() const override { return text_.size(); }
    std::string finish() override { return std::move(text_.append("]}\n")); }

private:
    std::string& element() { return text_.back() == '[' ? text_ : text_ += ','; }

    void write(Datum value) {
        NumberText buffer;
        std::string& text = element();
        switch (value.type) {
        case ValueType::null: text += "null"; break;
        case ValueType::text: text += json_string(value.view()); break;
        case ValueType::bytes: text += fmt::format(R"({{"hex":"{}"}})", lower(to_hex(value.view()))); break;
        case ValueType::real:
            if (std::isnan(value.as.real)) {
                text += R"("NaN")";
            } else if (std::isinf(value.as.real)) {
                text += value.as.real < 0 ? "-9e999" : "9e999";
            } else {
                text += exact_text(value.as.real, buffer);
            }
            break;
        default: text += to_text(value, buffer);
        }
    }

    std::string text_ = R"({"columns":[)";
};

class CsvFormatter final : public Formatter {
public:
    explicit CsvFormatter(std::span<const OutputColumn> columns) {
        for (const OutputColumn& column : columns) write(Datum::text(column.name));
        if (!columns.empty()) text_.back() = '\n';
    }

    void add(Columns batch) override {
        for (unsigned row = 0; row < batch.size; ++row) {
            for (const Vector* vector : batch.vectors) write((*vector)[row]);
            text_.back() = '\n';
        }
    }

    std::size_t bytes() const override { return text_.size(); }
    std::string finish() override { return std::move(text_); }

private:
    /// A spreadsheet runs such text as a formula, unless an apostrophe comes first.
    static bool looks_like_formula(std::string_view text) {
        const std::string_view content = trim(text);
        return !content.empty() && std::string_view("=+-@").find(content[0]) != std::string_view::npos &&
               !parse_number(text);
    }

    void write(Datum value) {
        NumberText buffer;
        if (value.type != ValueType::text) {
            text_ += value.type == ValueType::bytes ? to_literal(value) : to_text(value, buffer);
        } else {
            const std::string text =
                std::string(looks_like_formula(value.view()) ? "'" : "").append(value.view());
            const bool plain =
                !text.empty() && text.find_first_of(",;\"\t\r\n") == std::string::npos && trim(text) == text;
            text_ += plain ? text : quote(text);
        }
        text_ += ',';
    }

    std::string text_;
};

class TableFormatter final : public Formatter {
public:
    TableFormatter(std::span<const OutputColumn> columns, std::size_t max_rows)
        : max_rows_(max_rows), widths_(columns.size()) {
        for (const OutputColumn& column : columns) add_cell(Datum::text(column.name));
    }

    void add(Columns batch) override {
        for (unsigned row = 0; row < batch.size && (max_rows_ == 0 || rows_ + row < max_rows_); ++row) {
            for (const Vector* vector : batch.vectors) add_cell((*vector)[row]);
        }
        rows_ += batch.size;
    }

    std::size_t bytes() const override {
        return texts_.bytes() + cells_.size() * (sizeof(TextCell) + widest_column);
    }

    std::string finish() override {
        std::string text;
        if (widths_.empty()) return text;
        const std::size_t rows = cells_.size() / widths_.size() - 1;
        write_row(0, text);
        for (const std::size_t width : widths_) text.append(width, '-').append("  ");
        end_line(text);
        for (std::size_t row = 1; row <= rows; ++row) write_row(row, text);
        const std::string part = rows < rows_ ? fmt::format(", of which the first {} are shown", rows) : "";
        return text.append(fmt::format("({} row{}{})\n", rows_, rows_ == 1 ? "" : "s", part));
    }

private:
    /// A longer cell sticks out of its column, and does not pad every other row.
    static constexpr std::size_t widest_column = 80;

    struct TextCell {
        std::string_view text;
        std::uint32_t width;
        bool number;
    };

    void add_cell(Datum value) {
        NumberText buffer;
        const bool literal = value.is_null() || value.type == ValueType::bytes;
        std::string text = literal ? to_literal(value) : printable(to_text(value, buffer));
        if (max_rows_ != 0) text = abbreviate(text, 4 * widest_column);
        const std::size_t width = std::min(display_width(text), widest_column);
        std::size_t& column_width = widths_[cells_.size() % widths_.size()];
        column_width = std::max(column_width, width);
        cells_.push_back({texts_.copy(text), static_cast<std::uint32_t>(width), value.is_number()});
    }

    void write_row(std::size_t row, std::string& text) const {
        for (std::size_t column = 0; column < widths_.size(); ++column) {
            const TextCell& cell = cells_[row * widths_.size() + column];
            const std::size_t padding = widths_[column] - cell.width;
            text.append(cell.number ? padding : 0, ' ')
                .append(cell.text)
                .append((cell.number ? 0 : padding) + 2, ' ');
        }
        end_line(text);
    }

    static void end_line(std::string& text) { text.erase(text.find_last_not_of(' ') + 1) += '\n'; }

    std::size_t max_rows_;
    std::size_t rows_ = 0;
    std::vector<std::size_t> widths_;
    std::vector<TextCell> cells_;
    Arena texts_;
};

}  // namespace

std::string json_string(std::string_view text) {
    std::string json = "\"";
    while (!text.empty()) {
        const char32_t c = take_character(text);
        if (c == '\n') {
            json += "\\n";
        } else if (is_control(c) || c == 0x2028 || c == 0x2029) {
            json += fmt::format("\\u{:04x}", std::uint32_t{c});
        } else {
            if (c == '"' || c == '\\') json += '\\';
            append_character(json, c);
        }
    }
    return json += '"';
}

std::unique_ptr<Formatter> make_formatter(Format format, std::span<const OutputColumn> columns,
                                          std::size_t max_rows) {
    switch (format) {
    case Format::jsonl: return std::make_unique<JsonFormatter>(columns);
    case Format::csv: return std::make_unique<CsvFormatter>(columns);
    default: return std::make_unique<TableFormatter>(columns, max_rows);
    }
}

}  // namespace tabula::detail
