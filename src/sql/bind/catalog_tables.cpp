#include "sql/bind/catalog_tables.hpp"

#include <algorithm>

#include <tabula/schedule.hpp>

#include "base/text.hpp"
#include "sql/bind/definitions.hpp"
#include "sql/bind/session.hpp"
#include "sql/bind/views.hpp"

namespace tabula::detail {
namespace {

constexpr std::string_view lifetimes[] = {"state", "content", "transient"};
constexpr std::string_view index_kinds[] = {"hash", "ordered", "spatial"};

ResultSet tables(Core& core) {
    ResultSet result{{"name", "kind", "lifetime", "rows", "pages", "bytes", "index_bytes"}, {}};
    for (const auto& [key, table] : core.store.tables()) {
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
        for (const auto& index : table->rules->upkeep.indexes()) {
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

ResultSet references(const Core& core) {
    constexpr std::string_view actions[] = {"refuse", "set null", "remove row", "destroy entity"};
    ResultSet result{{"table_name", "columns", "target_table", "target_columns", "on_delete"}, {}};
    for (const auto& [key, table] : core.store.tables()) {
        if (table->rules == nullptr) continue;
        for (const Reference& reference : table->rules->references) {
            result.rows.push_back(
                {table->schema().name, name_list(reference.columns),
                 reference.target_table.empty() ? Value() : reference.target_table,
                 reference.targets.empty() ? std::string(key_column) : name_list(reference.targets),
                 actions[static_cast<unsigned>(reference.on_delete)]});
        }
    }
    return result;
}

}  // namespace

std::optional<ResultSet> read_catalog_table(Core& core, std::string_view name) {
    if (core.shown && Session::of(core).catalog.contains(lower(name)))
        return Session::of(core).catalog[lower(name)];
    if (same_name(name, "tabula_tables")) return tables(core);
    if (same_name(name, "tabula_columns")) return columns(core);
    if (same_name(name, "tabula_indexes")) return indexes(core);
    if (same_name(name, "tabula_references")) return references(core);
    if (same_name(name, "tabula_systems")) return systems(core);
    if (same_name(name, "tabula_frames")) return frames(core);
    return std::nullopt;
}

}  // namespace tabula::detail
