#include "console/portable_sql.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "expr/builtins.hpp"
#include "sql/bind/definitions.hpp"

namespace tabula::detail {
namespace {

/// More of SQLite's words are reserved than of Tabula's.
std::string always_quoted(std::string_view name) { return quote(name); }

/// Whether it is UTF-8 with no control character but line breaks.
bool is_plain_text(std::string_view text) {
    std::string again;
    for (std::string_view rest = text; !rest.empty();) {
        const char32_t character = take_character(rest);
        if (is_control(character) && character != '\n' && character != '\r') return false;
        append_character(again, character);
    }
    return again == text;
}

/// A line break is written as a mark that the text does not have, and put back by replace().
std::string text_literal(std::string_view text) {
    if (!is_plain_text(text)) return fmt::format("CAST({} AS TEXT)", to_literal(Datum::bytes(text)));
    std::string literal = quote(text, '\'');
    for (const char line_break : {'\n', '\r'}) {
        if (text.find(line_break) == std::string_view::npos) continue;
        const std::string mark = line_break == '\n' ? "\\n" : "\\r";
        if (text.find(mark) != std::string_view::npos)
            return fmt::format("CAST({} AS TEXT)", to_literal(Datum::bytes(text)));
        std::string marked;
        for (const char c : literal) c == line_break ? marked += mark : marked += c;
        literal = fmt::format("replace({}, '{}', char({}))", marked, mark, static_cast<int>(line_break));
    }
    return literal;
}

/// The type that Tabula makes of SQLite's name for it.
std::pair<std::string_view, ColumnType> portable_type(const Column& column) {
    if (column.is_enum() || column.kind() == TypeKind::text || column.kind() == TypeKind::nested)
        return {" TEXT", ColumnType::text};
    if (column.kind() == TypeKind::real) return {" REAL", ColumnType::float64};
    if (column.type == ColumnType::numeric) return {" NUMERIC", ColumnType::numeric};
    const bool is_integer = (column.kind() == TypeKind::whole && column.type != ColumnType::uint64) ||
                            column.kind() == TypeKind::key;
    return is_integer ? std::pair(" INTEGER", ColumnType::int64) : std::pair("", ColumnType::any);
}

/// Whether SQLite can compute it, and would get the same.
bool is_portable(const Check& check) {
    bool is_same = check.is_sql;
    walk(*check.condition, [&](const Expr& node) {
        if (node.op == Op::call)
            is_same = is_same && !is_distance(*node.function) && node.function->name != "is_local";
        if (node.op == Op::column)
            is_same = is_same && !node.column->is_enum() && node.column->type != ColumnType::float32;
        is_same = is_same && node.op != Op::key;
    });
    return is_same;
}

class TableWriter {
public:
    TableWriter(const Table& table, bool shows_key) : table_(table), shows_key_(shows_key) {}

    PortableTable run() {
        const Schema& schema = table_.schema();
        const Rules* const rules = table_.rules;
        is_exact_ =
            schema.lifetime == Lifetime::state && !schema.singleton && shows_key_ != schema.hidden_key;
        const bool has_primary_key = rules != nullptr && rules->primary_key() != nullptr;
        if (shows_key_ || schema.columns.empty())
            add(has_primary_key ? "entity INTEGER UNIQUE" : "entity INTEGER PRIMARY KEY");
        for (const Column& column : schema.columns) add_column(column);
        for (const auto& index : indexes_of(table_)) add_key(index->spec);
        if (rules != nullptr) {
            for (const auto& check : rules->checks) add_check(*check);
            for (const Reference& reference : rules->references) add_reference(reference);
        }
        return {fmt::format("CREATE TABLE IF NOT EXISTS {} ({}\n)", quote(schema.name), body_), is_exact_};
    }

private:
    void add(std::string_view line) { body_.append(body_.empty() ? "\n    " : ",\n    ").append(line); }

    /// SQLite has a rowid of its own.
    void add_column(const Column& column) {
        const auto [name, type] = portable_type(column);
        is_exact_ = is_exact_ && type == column.type && !column.hidden;
        if (column.hidden && same_name(column.name, "rowid")) return;
        const Datum value = Datum::of(column.default_value);
        add(fmt::format("{}{}{}{}", quote(column.name), name, column.nullable ? "" : " NOT NULL",
                        value.is_null() ? "" : fmt::format(" DEFAULT ({})", portable_literal(value))));
    }

    void add_key(const IndexSpec& index) {
        if (index.implied && index.unique && !index.columns[0]->hidden)
            add(fmt::format("{} ({})", index.primary ? "PRIMARY KEY" : "UNIQUE",
                            name_list(index.columns, always_quoted)));
    }

    void add_check(const Check& check) {
        is_exact_ = is_exact_ && (is_portable(check) || !check.is_sql);
        if (is_portable(check)) add(fmt::format("CHECK ({})", check.text));
    }

    void add_reference(const Reference& reference) {
        const bool is_known = !reference.target_table.empty() && !reference.waits;
        is_exact_ = is_exact_ && is_known && !reference.acyclic && !reference.declared_owner &&
                    reference.on_delete != OnDelete::destroy_entity;
        if (!is_known) return;
        std::string targets;
        for (const std::string& name : reference.target_columns)
            targets.append(targets.empty() ? " (" : ", ").append(quote(name));
        add(fmt::format("FOREIGN KEY ({}) REFERENCES {}{}{}{}", name_list(reference.columns, always_quoted),
                        quote(reference.target_table), targets, targets.empty() ? "" : ")",
                        sqlite_clauses_of(reference)));
    }

    const Table& table_;
    bool shows_key_;
    bool is_exact_ = true;
    std::string body_;
};

}  // namespace

std::string portable_literal(Datum value) {
    NumberText buffer;
    if (value.type == ValueType::text) return text_literal(value.view());
    if (is_nan(value)) return "'NaN'";
    // SQLite would round it.
    if (value.type == ValueType::large_integer) return quote(to_text(value, buffer), '\'');
    if (value.type != ValueType::real) return to_literal(value);
    if (std::isinf(value.as.real)) return value.as.real < 0 ? "-9e999" : "9e999";
    return std::string(exact_text(value.as.real, buffer));
}

PortableTable portable_table(const Table& table, bool shows_key) {
    return TableWriter(table, shows_key).run();
}

}  // namespace tabula::detail
