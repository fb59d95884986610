#include "sql/bind/catalog_tables.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"
#include "sql/bind/definitions.hpp"
#include "sql/bind/session.hpp"
#include "sql/parse/parser.hpp"

namespace tabula::detail {
namespace {

constexpr std::string_view lifetimes[] = {"state", "content", "transient"};
constexpr std::string_view index_kinds[] = {"hash", "ordered", "spatial", "keys"};

ResultSet tables(Session& session) {
    ResultSet result{{"name", "kind", "lifetime", "rows", "pages", "bytes", "index_bytes"}, {}};
    for (const auto& [key, table] : session.store.tables()) {
        const Schema& schema = table->schema();
        std::size_t index_bytes = 0;
        if (table->rules != nullptr) {
            index_bytes = table->rules->upkeep.bytes();
        }
        result.rows.push_back({schema.name,
                               schema.singleton   ? "singleton"
                               : schema.size == 0 ? "tag"
                                                  : "table",
                               lifetimes[static_cast<unsigned>(schema.lifetime)], table->size(),
                               table->occupied_count(), table->bytes(), index_bytes});
    }
    for (const auto& [key, view] : session.store.views.all()) {
        result.rows.push_back({std::get<ParsedCreate>(view->body).name.text, "view", {}, {}, {}, {}, {}});
    }
    return result;
}

std::string_view shown_type(const Column& column) {
    if (column.is_enum()) return column.flags ? "flags" : "enum";
    return column.nested() != nullptr ? column.nested_type : type_name(column.type);
}

/// Those of an enum or of flags, as a JSON array.
Value names_of(const Column& column) {
    if (!column.is_enum()) return {};
    std::string names;
    for (const Enumerator& enumerator : column.enumerators)
        append_json_text(names.append(names.empty() ? "[" : ","), enumerator.name);
    return names + ']';
}

ResultSet unlisted(const Session& session) {
    ResultSet result{{"table_name", "struct", "members"}, {}};
    for (const auto& [key, table] : session.store.tables()) {
        for (const auto [type, members] : unlisted_in(table->schema()))
            result.rows.push_back({table->schema().name, type, members});
    }
    return result;
}

ResultSet columns(const Session& session) {
    ResultSet result{{"table_name", "position", "name", "type", "nullable", "default_value", "names"}, {}};
    for (const auto& [key, table] : session.store.tables()) {
        int position = 0;
        for (const Column& column : table->schema().columns) {
            result.rows.push_back({table->schema().name, position++, column.name, shown_type(column),
                                   column.nullable, column.default_value, names_of(column)});
        }
    }
    return result;
}

ResultSet indexes(const Session& session) {
    ResultSet result{{"name", "table_name", "kind", "is_unique", "columns", "bytes", "is_primary", "cell"},
                     {}};
    for (const auto& [key, table] : session.store.tables()) {
        if (table->rules == nullptr) continue;
        for (const auto& index : table->rules->upkeep.indexes()) {
            const IndexSpec& spec = index->spec;
            result.rows.push_back({spec.name, table->schema().name,
                                   index_kinds[static_cast<unsigned>(spec.kind)], spec.unique,
                                   name_list(spec.columns), index->bytes(), spec.primary,
                                   spec.kind == IndexKind::spatial ? Value(spec.cell) : Value()});
        }
    }
    return result;
}

ResultSet checks(const Session& session) {
    ResultSet result{{"table_name", "condition"}, {}};
    for (const auto& [key, table] : session.store.tables()) {
        if (table->rules == nullptr) continue;
        for (const auto& check : table->rules->checks)
            result.rows.push_back({table->schema().name, check->text});
    }
    return result;
}

ResultSet systems(const Session& session) {
    ResultSet result{{"name", "phase", "runs", "last_ms", "mean_ms"}, {}};
    if (session.list_systems) session.list_systems(result);
    return result;
}

ResultSet breaks(const Session& session) {
    ResultSet result{{"number", "query", "frame", "system", "error"}, {}};
    if (session.list_breaks) session.list_breaks(result);
    return result;
}

ResultSet frames(const Session& session) {
    ResultSet result{{"frame", "entities"}, {}};
    for (const History::Frame& frame : session.frames())
        result.rows.push_back({frame.number, frame.snapshot.size()});
    return result;
}

constexpr std::string_view delete_actions[] = {"refuse",         "set null", "remove row",
                                               "destroy entity", "erase",    "set default"};
constexpr std::string_view update_actions[] = {"refuse", "set null", "cascade", "set default"};
constexpr std::string_view owning_ends[] = {"none", "target", "holder"};

void add_dormant_references(const Session& session, ResultSet& result) {
    const auto listed = [](std::span<const Name> names) {
        std::string list;
        for (const Name& name : names) list.append(list.empty() ? "" : ", ").append(sql_name(name.text));
        return list.empty() ? Value() : Value(list);
    };
    for (const auto& [name, rule] : session.dormant_rules) {
        const Table* table = session.store.find(name);
        if (table == nullptr || table->schema().origin != Origin::save) continue;
        const Result<std::unique_ptr<ParsedStatement>> parsed = parse_saved_rule(rule);
        const ParsedConstraint* reference = parsed ? reference_in(**parsed) : nullptr;
        if (reference == nullptr) continue;
        const bool only_waits = reference->waits && reference->on_delete == OnDelete::refuse;
        const OwningEnd owner = reference->owner.value_or(
            reference->on_delete == OnDelete::destroy_entity ? OwningEnd::target : OwningEnd::none);
        const bool is_to_any = same_name(reference->target.place, key_column);
        result.rows.push_back(
            {table->schema().name, listed(reference->columns),
             is_to_any ? Value() : Value(reference->target.text),
             is_to_any ? Value(key_column) : listed(reference->target_columns),
             only_waits ? "none" : delete_actions[static_cast<unsigned>(reference->on_delete)],
             owning_ends[static_cast<unsigned>(owner)], reference->waits,
             update_actions[static_cast<unsigned>(reference->on_update)], reference->is_deferred,
             reference->acyclic, true});
    }
}

ResultSet references(const Session& session) {
    ResultSet result{{"table_name", "columns", "target_table", "target_columns", "on_delete", "owner",
                      "waits", "on_update", "deferred", "acyclic", "dormant"},
                     {}};
    for (const auto& [key, table] : session.store.tables()) {
        if (table->rules == nullptr) continue;
        for (const Reference& reference : table->rules->references) {
            result.rows.push_back(
                {table->schema().name, name_list(reference.columns),
                 reference.target_table.empty() ? Value() : reference.target_table,
                 reference.targets.empty() ? std::string(key_column) : name_list(reference.targets),
                 reference.only_waits() ? "none" : delete_actions[static_cast<unsigned>(reference.on_delete)],
                 owning_ends[static_cast<unsigned>(reference.owning_end())], reference.waits,
                 update_actions[static_cast<unsigned>(reference.on_update)], reference.is_deferred,
                 reference.acyclic, false});
        }
    }
    add_dormant_references(session, result);
    return result;
}

}  // namespace

std::optional<ResultSet> read_catalog_table(Session& session, std::string_view name) {
    if (session.catalog.contains(lower(name))) return session.catalog[lower(name)];
    if (same_name(name, "tabula_tables")) return tables(session);
    if (same_name(name, "tabula_columns")) return columns(session);
    if (same_name(name, "tabula_indexes")) return indexes(session);
    if (same_name(name, "tabula_references")) return references(session);
    if (same_name(name, "tabula_checks")) return checks(session);
    if (same_name(name, "tabula_unlisted")) return unlisted(session);
    if (same_name(name, "tabula_systems")) return systems(session);
    if (same_name(name, "tabula_breaks")) return breaks(session);
    if (same_name(name, "tabula_frames")) return frames(session);
    return std::nullopt;
}

}  // namespace tabula::detail
