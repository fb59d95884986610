#include "save/save_plan.hpp"

#include "base/text.hpp"
#include "change/command_queue.hpp"
#include "change/prefabs.hpp"
#include "sql/bind/definitions.hpp"
#include "sql/parse/statement_ast.hpp"
#include "timeline/timeline.hpp"

namespace tabula::detail {
namespace {

void add_columns(const Schema& schema, PlannedTable& planned) {
    std::optional<LooseRow> defaults;
    if (schema.cpp != nullptr && schema.can_construct()) defaults.emplace(schema);
    for (Column column : schema.columns) {
        if (schema.origin == Origin::leftover && planned.rows->schema->find(column.name) != nullptr) continue;
        if (defaults) column.default_value = read_value(column, defaults->data());
        planned.columns.push_back(std::move(column));
    }
}

void add_rules(const Rules& rules, PlannedTable& planned) {
    constexpr std::string_view actions[] = {"", " ON DELETE SET NULL", " ON DELETE CASCADE",
                                            " ON DELETE CASCADE"};
    const auto quoted = [](std::string_view name) { return quote(name); };
    for (const auto& index : rules.upkeep.indexes()) {
        if (index->spec.kind != IndexKind::held_keys) planned.indexes.push_back(index->spec);
    }
    for (const Reference& reference : rules.references) {
        planned.declares_owner = planned.declares_owner || reference.declared_owner;
        if (reference.target == nullptr || reference.target->schema().lifetime != Lifetime::state) continue;
        planned.foreign_keys.push_back(fmt::format(
            "FOREIGN KEY ({}) REFERENCES {} ({}){}", name_list(reference.columns, quoted),
            quote(reference.target->schema().name),
            reference.holds_entity() ? std::string(key_column) : name_list(reference.targets, quoted),
            actions[static_cast<unsigned>(reference.on_delete)]));
    }
}

}  // namespace

Result<SavePlan> SavePlan::of(Core& core) {
    if (core.scopes != 0) return fail(ErrorCode::busy, "a transaction is open");
    if (core.queue.holds_state()) return fail(ErrorCode::busy, "commands are waiting; apply them first");
    SavePlan plan{core.timeline.snapshot()};
    const SnapshotState& state = state_of(plan.snapshot);
    if (state.unfinished != nullptr) return fail(ErrorCode::busy, "a loop or callback is writing");
    const Table* prefabs = prefab_table(core.store);
    for (const FrozenTable& frozen : state.store.tables) {
        const Schema& schema = *frozen.schema;
        const Table& table = *core.store.find(schema.name);
        if (schema.lifetime == Lifetime::content) plan.content.emplace_back(&frozen, unique_columns(table));
        if (&table == prefabs) plan.prefabs = &frozen;
        if (!schema.is_checksummed()) continue;
        if (!frozen.pages.empty()) TABULA_TRY(check_constructible(schema));
        PlannedTable& planned = plan.tables.emplace_back(
            PlannedTable{&frozen, state.store.find(std::string(leftover_prefix) + schema.name)});
        add_columns(schema, planned);
        if (planned.leftovers != nullptr) add_columns(*planned.leftovers->schema, planned);
        if (table.rules != nullptr) add_rules(*table.rules, planned);
        for (std::string& rule : rules_of(table, Audience::save))
            plan.rules.push_back({std::move(rule), table.size()});
    }
    for (const auto& [name, view] : core.store.views.all()) plan.rules.push_back({view->text});
    const Archive& archive = Archive::of(core);
    for (const auto& [name, rule] : archive.dormant_rules) {
        if (name.empty()) plan.rules.push_back({rule});
        if (const Table* table = core.store.find(name);
            table != nullptr && table->schema().origin == Origin::save)
            plan.rules.push_back({rule, table->size()});
    }
    plan.unclaimed = archive.unclaimed;
    plan.patch = std::max(archive.last_patch(), archive.loaded_patch);
    return plan;
}

}  // namespace tabula::detail
