#include "sql/bind/definitions.hpp"

#include "base/text.hpp"
#include "sql/parse/lexer.hpp"
#include "sql/parse/statement_ast.hpp"

namespace tabula::detail {
namespace {

std::string column_definition(const Column& column) {
    std::string type = column.nested_type;
    for (const Enumerator& enumerator : column.enumerators)
        type.append(!type.empty()  ? ", "
                    : column.flags ? "FLAGS ("
                                   : "ENUM (")
            .append(quote(enumerator.name, '\''));
    if (column.is_enum()) type += ')';
    if (column.hidden && same_name(column.name, "rowid")) return fmt::format("rowid {}", hidden_rowid_type);
    if (type.empty()) type = sql_type_names[static_cast<unsigned>(column.type)];
    std::string text =
        fmt::format("{} {}{}", sql_name(column.name), type, column.nullable ? "" : " NOT NULL");
    if (!column.default_value.is_null())
        text += fmt::format(" DEFAULT {}", to_literal(Datum::of(column.default_value)));
    return text;
}

std::string clauses_of(const Reference& reference, OnDelete on_delete) {
    constexpr std::string_view on_deletes[] = {"",
                                               " ON DELETE SET NULL",
                                               " ON DELETE CASCADE",
                                               " ON DELETE DESTROY",
                                               " ON DELETE ERASE",
                                               " ON DELETE SET DEFAULT"};
    constexpr std::string_view on_updates[] = {"", " ON UPDATE SET NULL", " ON UPDATE CASCADE",
                                               " ON UPDATE SET DEFAULT"};
    return fmt::format("{}{}{}", on_deletes[static_cast<unsigned>(on_delete)],
                       on_updates[static_cast<unsigned>(reference.on_update)],
                       reference.is_deferred ? " DEFERRABLE INITIALLY DEFERRED" : "");
}

std::string reference_definition(const Reference& reference) {
    constexpr std::string_view owners[] = {" OWNER NONE", " OWNER TARGET", " OWNER HOLDER"};
    std::string columns;
    for (const std::string& name : reference.target_columns)
        columns.append(columns.empty() ? " (" : ", ").append(sql_name(name));
    const std::string& target = reference.target_table;
    return fmt::format(
        "FOREIGN KEY ({}) REFERENCES {}{}{}{}{}{}", name_list(reference.columns),
        target.empty()                  ? "ENTITY"
        : same_name(target, key_column) ? quote(target)
                                        : sql_name(target),
        columns.empty() ? "" : columns + ")", clauses_of(reference, reference.on_delete),
        reference.acyclic ? " ACYCLIC" : "", reference.waits ? " WAITS" : "",
        reference.declared_owner ? owners[static_cast<unsigned>(*reference.declared_owner)] : "");
}

std::vector<std::string> constraint_clauses(const Table& table, Audience audience) {
    const auto label = [&](const std::string& column) {
        return audience == Audience::save && !column.empty()
                   ? fmt::format("CONSTRAINT {} ", quote(std::string(column_constraint_prefix) + column))
                   : "";
    };
    std::vector<std::string> clauses;
    if (table.rules == nullptr) return clauses;
    for (const auto& index : table.rules->upkeep.indexes()) {
        const IndexSpec& spec = index->spec;
        if (spec.implied && spec.unique)
            clauses.push_back(
                fmt::format("{} ({})", spec.primary ? "PRIMARY KEY" : "UNIQUE", name_list(spec.columns)));
    }
    for (const auto& check : table.rules->checks) {
        if (check->is_sql || audience == Audience::people)
            clauses.push_back(fmt::format("{}CHECK ({})", label(check->declared_with), check->text));
    }
    for (const Reference& reference : table.rules->references)
        clauses.push_back(label(reference.declared_with) + reference_definition(reference));
    return clauses;
}

std::vector<std::string> index_statements(const Table& table) {
    std::vector<std::string> statements;
    for (const auto& index : indexes_of(table)) {
        if (!index->spec.implied)
            statements.push_back(create_statement(table, index->spec, sql_name(index->spec.name)));
    }
    return statements;
}

}  // namespace

std::string sqlite_clauses_of(const Reference& reference) {
    return clauses_of(reference, reference.on_delete == OnDelete::destroy_entity ? OnDelete::remove_row
                                                                                 : reference.on_delete);
}

std::string create_statement(const Table& table, const IndexSpec& index, std::string_view name) {
    constexpr std::string_view kinds[] = {"HASH ", "", "SPATIAL "};
    return fmt::format("CREATE {}{}INDEX {} ON {} ({}){}", index.unique ? "UNIQUE " : "",
                       kinds[static_cast<unsigned>(index.kind)], name, sql_name(table.schema().name),
                       name_list(index.columns),
                       index.kind == IndexKind::spatial ? fmt::format(" CELL {}", index.cell) : "");
}

std::string sql_name(std::string_view name) {
    std::string_view rest = name;
    const Token token = next_token(rest);
    return token.kind == Token::Kind::word && token.text.size() == name.size() && !is_reserved(name)
               ? std::string(name)
               : quote(name);
}

std::string name_list(std::span<const Column* const> columns, std::string (*spell)(std::string_view)) {
    std::string text;
    for (const Column* column : columns) text.append(text.empty() ? "" : ", ").append(spell(column->name));
    return text;
}

std::string check_as_query(std::string_view table, std::string_view condition) {
    return fmt::format("{}{}\n) FROM {}", check_query_start, condition, quote(table));
}

std::string create_statement(const Table& table, std::string_view name, Audience audience) {
    const Schema& schema = table.schema();
    std::string body;
    const auto add = [&](std::string_view line) {
        body.append(body.empty() ? "\n    " : ",\n    ").append(line);
    };
    if (!schema.hidden_key) add(key_column);
    for (const Column& column : schema.columns) add(column_definition(column));
    for (const std::string& clause : constraint_clauses(table, audience)) add(clause);
    constexpr std::string_view kinds[] = {"", "CONTENT ", "TRANSIENT "};
    return fmt::format("CREATE {}{}TABLE {} ({}\n)", kinds[static_cast<unsigned>(schema.lifetime)],
                       schema.singleton ? "SINGLETON " : "", name, body);
}

std::string definition_of(const Table& table) {
    const Schema& schema = table.schema();
    std::string text = create_statement(table, sql_name(schema.name), Audience::people) + ";\n";
    for (const std::string& statement : index_statements(table)) text.append(statement).append(";\n");
    for (const std::string& note : notes_on_unlisted(schema)) text.append("-- ").append(note).append("\n");
    return text;
}

std::vector<std::string> rules_of(const Table& table, Audience audience) {
    std::vector<std::string> statements = index_statements(table);
    for (const std::string& clause : constraint_clauses(table, audience))
        statements.push_back(fmt::format("ALTER TABLE {} ADD {}", sql_name(table.schema().name), clause));
    return statements;
}

}  // namespace tabula::detail
