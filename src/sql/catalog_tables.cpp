#include "sql/catalog_tables.hpp"

#include <algorithm>

#include <tabula/schedule.hpp>

#include "base/text.hpp"
#include "sql/lexer.hpp"
#include "sql/session.hpp"

namespace tabula::detail {
namespace {

constexpr std::string_view lifetimes[] = {"state", "content", "transient"};
constexpr std::string_view index_kinds[] = {"hash", "ordered", "spatial"};

std::string name_list(std::span<const Column* const> columns) {
    std::string text;
    for (const Column* column : columns) text.append(text.empty() ? "" : ", ").append(sql_name(column->name));
    return text;
}

ResultSet tables(Core& core) {
    ResultSet result{{"name", "kind", "lifetime", "rows", "pages", "bytes", "index_bytes"}, {}};
    for (const auto& [key, table] : core.store.tables()) {
        const Schema& schema = table->schema();
        std::size_t index_bytes = 0;
        if (table->rules != nullptr) {
            index_bytes = table->rules->watch.shadow_bytes();
            for (const auto& index : table->rules->watch.indexes()) index_bytes += index->bytes();
        }
        result.rows.push_back({schema.name,
                               schema.singleton   ? "singleton"
                               : schema.size == 0 ? "tag"
                                                  : "table",
                               lifetimes[static_cast<unsigned>(schema.lifetime)], table->size(),
                               table->occupied_count(), table->bytes(), index_bytes});
    }
    for (const auto& [key, view] : Views::of(core)) {
        result.rows.push_back({std::get<ParsedCreate>(view->body).name.text, "view", {}, {}, {}, {}, {}});
    }
    return result;
}

ResultSet columns(const Core& core) {
    ResultSet result{{"table_name", "position", "name", "type", "nullable", "default_value"}, {}};
    for (const auto& [key, table] : core.store.tables()) {
        int position = 0;
        for (const Column& column : table->schema().columns) {
            result.rows.push_back({table->schema().name, position++, column.name,
                                   column.is_enum() ? "enum" : type_name(column.type), column.nullable,
                                   column.default_value});
        }
    }
    return result;
}

ResultSet indexes(const Core& core) {
    ResultSet result{{"name", "table_name", "kind", "is_unique", "columns", "bytes"}, {}};
    for (const auto& [key, table] : core.store.tables()) {
        if (table->rules == nullptr) continue;
        for (const auto& index : table->rules->watch.indexes()) {
            const IndexSpec& spec = index->spec;
            result.rows.push_back({spec.name, table->schema().name,
                                   index_kinds[static_cast<unsigned>(spec.kind)], spec.unique,
                                   name_list(spec.columns), index->bytes()});
        }
    }
    return result;
}

ResultSet systems(const Core& core) {
    ResultSet result{{"name", "phase", "runs", "last_ms", "mean_ms"}, {}};
    for (const Schedule* schedule : core.schedules) {
        for (const SystemTiming& system : schedule->timings()) {
            const double mean =
                system.total_seconds / static_cast<double>(std::max<std::uint64_t>(system.runs, 1));
            result.rows.push_back(
                {system.name, system.phase, system.runs, system.last_seconds * 1e3, mean * 1e3});
        }
    }
    return result;
}

ResultSet frames(const Core& core) {
    ResultSet result{{"frame", "entities"}, {}};
    for (const History::Frame& frame : core.history.frames())
        result.rows.push_back({frame.number, frame.snapshot.size()});
    return result;
}

std::string column_definition(const Column& column) {
    std::string text =
        fmt::format("{} {}{}", sql_name(column.name), sql_type_names[static_cast<unsigned>(column.type)],
                    column.nullable ? "" : " NOT NULL");
    if (!column.default_value.is_null())
        text += fmt::format(" DEFAULT {}", to_literal(Datum::of(column.default_value)));
    std::string names;
    for (const Enumerator& enumerator : column.enumerators)
        names.append(names.empty() ? "" : ", ").append(enumerator.name);
    return names.empty() ? text : fmt::format("{} /* {} */", text, names);
}

std::string reference_definition(const Reference& reference) {
    constexpr std::string_view actions[] = {"", " ON DELETE SET NULL", " ON DELETE CASCADE",
                                            " ON DELETE DESTROY"};
    std::string columns;
    for (const std::string& name : reference.target_columns)
        columns.append(columns.empty() ? " (" : ", ").append(sql_name(name));
    return fmt::format("FOREIGN KEY ({}) REFERENCES {}{}{}{}", name_list(reference.columns),
                       reference.target_table.empty() ? "ENTITY" : sql_name(reference.target_table),
                       columns.empty() ? "" : columns + ")",
                       actions[static_cast<unsigned>(reference.on_delete)],
                       reference.acyclic ? " ACYCLIC" : "");
}

}  // namespace

std::string sql_name(std::string_view name) {
    std::string_view rest = name;
    const Token token = next_token(rest);
    return token.kind == Token::Kind::word && token.text.size() == name.size() && !is_reserved(name)
               ? std::string(name)
               : quote(name);
}

std::optional<ResultSet> read_catalog_table(Core& core, std::string_view name) {
    if (same_name(name, "tabula_tables")) return tables(core);
    if (same_name(name, "tabula_columns")) return columns(core);
    if (same_name(name, "tabula_indexes")) return indexes(core);
    if (same_name(name, "tabula_systems")) return systems(core);
    if (same_name(name, "tabula_frames")) return frames(core);
    return std::nullopt;
}

std::string definition_of(const Table& table) {
    const Schema& schema = table.schema();
    std::string body;
    std::string after;
    const auto add = [&](std::string_view line) {
        body.append(body.empty() ? "\n    " : ",\n    ").append(line);
    };
    if (!schema.hidden_key) add(key_column);
    for (const Column& column : schema.columns) add(column_definition(column));
    if (const Rules* rules = table.rules) {
        for (const auto& index : rules->watch.indexes()) {
            const IndexSpec& spec = index->spec;
            if (spec.implied) {
                if (spec.unique)
                    add(fmt::format("{} ({})", spec.primary ? "PRIMARY KEY" : "UNIQUE",
                                    name_list(spec.columns)));
                continue;
            }
            const bool spatial = spec.kind == IndexKind::spatial;
            after += fmt::format("CREATE {}{}INDEX {} ON {} ({}){};\n", spec.unique ? "UNIQUE " : "",
                                 spatial                        ? "SPATIAL "
                                 : spec.kind == IndexKind::hash ? "HASH "
                                                                : "",
                                 sql_name(spec.name), sql_name(schema.name), name_list(spec.columns),
                                 spatial ? fmt::format(" CELL {}", spec.cell) : "");
        }
        for (const auto& check : rules->checks) add(fmt::format("CHECK ({})", check->text));
        for (const Reference& reference : rules->references) add(reference_definition(reference));
    }
    constexpr std::string_view kinds[] = {"", "CONTENT ", "TRANSIENT "};
    return fmt::format("CREATE {}{}TABLE {} ({}\n);\n{}", kinds[static_cast<unsigned>(schema.lifetime)],
                       schema.singleton ? "SINGLETON " : "", sql_name(schema.name), body, after);
}

}  // namespace tabula::detail
