#include "sqlite/file_schema.hpp"

#include <map>

#include "base/text.hpp"
#include "catalog/column.hpp"
#include "expr/vector.hpp"
#include "sql/bind/definitions.hpp"
#include "sql/parse/lexer.hpp"

namespace tabula::detail {
namespace {

/// `seen` has a bit for each type among the values.
ColumnType fitting_type(Affinity affinity, unsigned seen) {
    const auto only = [&](ValueType type) {
        return (seen & ~Vector::bit(ValueType::null) & ~Vector::bit(type)) == 0;
    };
    switch (affinity) {
    case Affinity::integer: return only(ValueType::integer) ? ColumnType::int64 : ColumnType::numeric;
    case Affinity::real: return only(ValueType::real) ? ColumnType::float64 : ColumnType::any;
    case Affinity::text: return only(ValueType::text) ? ColumnType::text : ColumnType::any;
    case Affinity::numeric: return ColumnType::numeric;
    default: return ColumnType::any;
    }
}

/// NULL unless it is a number or a text that fits the type.
Value plain_default(std::string_view sql, ColumnType type) {
    const std::optional<Datum> number = same_name(sql, "true") || same_name(sql, "false")
                                            ? Datum::boolean(sql.size() == 4)
                                            : parse_number(sql);
    if (number)
        return type != ColumnType::int64 || number->type == ValueType::integer ? to_value(*number) : Value();
    const Token token = next_token(sql);
    const TypeKind kind = kind_of(type);
    const bool takes_text = kind == TypeKind::text || kind == TypeKind::bytes || kind == TypeKind::dynamic;
    return token.kind == Token::Kind::string && sql.empty() && takes_text ? unquote(token) : Value();
}

void append_name(std::string& list, const std::string& name) {
    list.append(list.empty() ? "" : ", ").append(sql_name(name));
}

Status list_indexes(Database& database, const std::string& table,
                    FunctionRef<std::string(const std::string&)> imported_name,
                    std::vector<std::string>& rules) {
    constexpr std::string_view whole_indexes =
        R"(SELECT name, "unique", origin FROM pragma_index_list(?) AS list WHERE NOT partial AND origin <> 'pk'
           AND NOT EXISTS (SELECT 1 FROM pragma_index_info(list.name) WHERE cid < 0) ORDER BY name)";
    return database.each(whole_indexes, {Datum::text(table)}, [&](SqliteRow index) -> Status {
        std::string columns;
        TABULA_TRY(database.each("SELECT name FROM pragma_index_info(?) ORDER BY seqno", {index[0]},
                                 [&](SqliteRow column) {
                                     append_name(columns, imported_name(column.text(0)));
                                     return Status();
                                 }));
        rules.push_back(index.text(2) == "u"
                            ? fmt::format("ALTER TABLE {} ADD UNIQUE ({})", sql_name(table), columns)
                            : fmt::format("CREATE {}INDEX {} ON {} ({})", is_true(index[1]) ? "UNIQUE " : "",
                                          sql_name(index.text(0)), sql_name(table), columns));
        return {};
    });
}

Status list_references(Database& database, const std::string& table,
                       FunctionRef<std::string(const std::string&)> imported_name,
                       std::vector<std::string>& rules) {
    struct ForeignKey {
        std::string from, table, to, action;
    };
    std::map<std::int64_t, ForeignKey> keys;
    constexpr std::string_view parts =
        R"(SELECT id, "from", "table", coalesce("to", (SELECT name FROM pragma_table_info(list."table") WHERE pk = list.seq + 1)), on_delete, on_update
           FROM pragma_foreign_key_list(?) AS list ORDER BY id, seq)";
    TABULA_TRY(database.each(parts, {Datum::text(table)}, [&](SqliteRow part) {
        ForeignKey& key = keys[to_integer(part[0])];
        append_name(key.from, imported_name(part.text(1)));
        append_name(key.to, same_name(part.text(3), "entity") ? part.text(3) + '_' : part.text(3));
        key.table = quote(part.text(2));
        key.action = fmt::format(" ON DELETE {} ON UPDATE {}", part.text(4), part.text(5));
        return Status();
    }));
    for (const auto& [id, key] : keys) {
        rules.push_back(fmt::format("ALTER TABLE {} ADD FOREIGN KEY ({}) REFERENCES {} ({}){}",
                                    sql_name(table), key.from, key.table, key.to, key.action));
    }
    return {};
}

}  // namespace

Result<std::vector<std::string>> list_tables(Database& database, std::vector<std::string>& notes) {
    constexpr std::string_view listing =
        R"(SELECT name, type, rootpage FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name)";
    std::vector<std::string> names;
    TABULA_TRY(database.each(listing, {}, [&](SqliteRow row) {
        if (row.text(1) == "table" && to_integer(row[2]) != 0) {
            names.push_back(row.text(0));
            return Status();
        }
        notes.push_back(fmt::format("the {} {} is left out", row.text(1) == "view" ? "view" : "virtual table",
                                    quote(row.text(0))));
        return Status();
    }));
    return names;
}

Result<std::vector<FileColumn>> list_columns(Database& database, const std::string& table,
                                             std::vector<std::string>& notes) {
    std::vector<FileColumn> columns;
    TABULA_TRY(database.each(
        R"(SELECT name, type, "notnull", dflt_value, pk, hidden FROM pragma_table_xinfo(?) ORDER BY cid)",
        {Datum::text(table)}, [&](SqliteRow row) {
            const bool is_generated = to_integer(row[5]) != 0;
            if (is_generated &&
                !database.prepare(fmt::format("SELECT {} FROM {}", quote(row.text(0)), quote(table)))) {
                notes.push_back(
                    fmt::format("{}.{} is left out, because only the file's own program can compute it",
                                table, row.text(0)));
                return Status();
            }
            columns.push_back({row.text(0), row.text(1), is_true(row[2]), row.text(3), to_integer(row[4])});
            return Status();
        }));
    return columns;
}

Result<std::vector<ColumnSpec>> infer_columns(Database& database, const std::string& table,
                                              std::span<const FileColumn> columns) {
    std::vector<ColumnSpec> specs;
    if (columns.empty()) return specs;
    std::string names;
    for (const FileColumn& column : columns)
        names.append(names.empty() ? "" : ", ").append(quote(column.name));
    std::vector<unsigned> seen(columns.size());
    TABULA_TRY(database.each(fmt::format("SELECT {} FROM {} NOT INDEXED", names, quote(table)), {},
                             [&](SqliteRow row) {
                                 int index = 0;
                                 for (unsigned& types : seen) types |= Vector::bit(row[index++].type);
                                 return database.allowance().check();
                             }));
    for (std::size_t i = 0; i < columns.size(); ++i) {
        const ColumnType type = fitting_type(affinity_of(columns[i].declared_type), seen[i]);
        const bool nullable = !columns[i].not_null || (seen[i] & Vector::bit(ValueType::null)) != 0;
        specs.push_back(
            {columns[i].name, type, nullable, {}, false, plain_default(columns[i].default_value, type)});
    }
    return specs;
}

Result<std::vector<std::string>> list_rules(Database& database, const std::string& table, bool rowid,
                                            FunctionRef<std::string(const std::string&)> imported_name) {
    std::vector<std::string> rules;
    std::string key;
    TABULA_TRY(database.each("SELECT name FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk",
                             {Datum::text(table)}, [&](SqliteRow column) {
                                 append_name(key, imported_name(column.text(0)));
                                 return Status();
                             }));
    if (!key.empty())
        rules.push_back(fmt::format("ALTER TABLE {} ADD {} ({})", sql_name(table),
                                    rowid ? "UNIQUE" : "PRIMARY KEY", key));
    if (rowid) rules.push_back(fmt::format("ALTER TABLE {} ADD PRIMARY KEY (rowid)", sql_name(table)));
    TABULA_TRY(list_indexes(database, table, imported_name, rules));
    TABULA_TRY(list_references(database, table, imported_name, rules));
    return rules;
}

}  // namespace tabula::detail
