#include "save/save_plan.hpp"

#include "base/text.hpp"
#include "change/command_queue.hpp"
#include "change/prefabs.hpp"
#include "rules/cascade.hpp"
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
    const auto quoted = [](std::string_view name) { return quote(name); };
    for (const auto& index : rules.upkeep.indexes()) {
        if (index->spec.kind != IndexKind::held_keys) planned.indexes.push_back(index->spec);
    }
    for (const Reference& reference : rules.references) {
        planned.has_new_reference = planned.has_new_reference || reference.declared_owner ||
                                    reference.waits || reference.is_deferred ||
                                    reference.on_update != OnUpdate::refuse ||
                                    reference.on_delete == OnDelete::set_default;
        if (reference.waits || reference.target == nullptr ||
            reference.target->schema().lifetime != Lifetime::state)
            continue;
        planned.foreign_keys.push_back(fmt::format(
            "FOREIGN KEY ({}) REFERENCES {} ({}){}", name_list(reference.columns, quoted),
            quote(reference.target->schema().name),
            reference.holds_entity() ? std::string(key_column) : name_list(reference.targets, quoted),
            sqlite_clauses_of(reference)));
    }
}

Status take_part(Core& core, std::span<const Entity> entities, SavePlan& plan) {
    TABULA_LET(part, copy_part(core, entities));
    // A merge leaves the singletons out, but a later patch may read them.
    for (const auto& [name, table] : core.store.tables()) {
        const Schema& schema = table->schema();
        if (!schema.singleton || !schema.is_checksummed()) continue;
        TABULA_LET(added, part->store.add(table->shared_schema()));
        added->clear();
        const std::byte* const row = table->find(singleton_slot);
        if (row != nullptr && schema.can_construct() &&
            (schema.cpp == nullptr || !schema.cpp->is_event_queue))
            added->insert(singleton_slot, LooseRow(schema, row).data());
    }
    plan.store = freeze(part->store, false);
    for (const NamedKey& named : part->named) {
        if (!has_lasting_rows(part->store.keys, named.key.slot()) ||
            !same_name(named.table, prefab_table_name))
            plan.other_content[content_key_of(named)] = named.key;
    }
    return {};
}

}  // namespace

Result<SavePlan> SavePlan::of(Core& core, const SaveOptions& options) {
    if (core.scopes != 0) return fail(ErrorCode::busy, "a transaction is open");
    if (core.queue.holds_state()) return fail(ErrorCode::busy, "commands are waiting; apply them first");
    if (is_being_written(core)) return fail(ErrorCode::busy, "a loop or callback is writing");
    const Archive& archive = Archive::of(core);
    SavePlan plan;
    if (options.only) {
        TABULA_TRY(take_part(core, *options.only, plan));
    } else {
        plan.store = state_of(core.timeline.snapshot()).store;
        plan.other_content = archive.unclaimed;
        for (const Entity key : core.timeline.edits.kept_keys())
            plan.freed_slots[key.slot()] = Keys::successor(key);
    }
    const Table* prefabs = prefab_table(core.store);
    for (const FrozenTable& frozen : plan.store.tables) {
        const Schema& schema = *frozen.schema;
        const Table& table = *core.store.find(schema.name);
        if (schema.lifetime == Lifetime::content) plan.content.emplace_back(&frozen, unique_columns(table));
        if (&table == prefabs) plan.prefabs = &frozen;
        if (!schema.is_checksummed()) continue;
        if (!frozen.pages.empty()) TABULA_TRY(check_constructible(schema));
        PlannedTable& planned = plan.tables.emplace_back(
            PlannedTable{&frozen, plan.store.find(std::string(leftover_prefix) + schema.name)});
        add_columns(schema, planned);
        if (planned.leftovers != nullptr) add_columns(*planned.leftovers->schema, planned);
        if (table.rules != nullptr) add_rules(*table.rules, planned);
        if (options.only && frozen.pages.empty())
            planned.indexes.clear();  // each would take a page of the file
        for (std::string& rule : rules_of(table, Audience::save))
            plan.rules.push_back({std::move(rule), frozen.size()});
    }
    for (const auto& [name, view] : core.store.views.all()) plan.rules.push_back({view->text});
    for (const auto& [name, rule] : core.session.dormant_rules) {
        if (name.empty()) plan.rules.push_back({rule});
        if (const Table* table = core.store.find(name);
            table != nullptr && table->schema().origin == Origin::save)
            plan.rules.push_back({rule, plan.store.find(name)->size()});
    }
    plan.is_part = options.only || (archive.loaded_part && !core.session.dormant_rules.empty());
    plan.patch = std::max(archive.last_patch(), archive.loaded_patch);
    return plan;
}

}  // namespace tabula::detail
