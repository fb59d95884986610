#include "rules/rulebook.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "rules/constraints.hpp"
#include "rules/mutation.hpp"

namespace tabula::detail {
namespace {

Status check_spec(const Table& table, const IndexSpec& spec) {
    if (table.schema().singleton)
        return fail(ErrorCode::invalid, "the singleton {} cannot have an index or a reference",
                    quote(table.schema().name));
    if (spec.columns.empty() || spec.columns.size() > max_index_columns) {
        return fail(ErrorCode::limit, "an index has from 1 to {} columns", max_index_columns);
    }
    if (spec.kind != IndexKind::spatial) return {};
    if (spec.columns.size() < 2 || spec.columns.size() > 3 || spec.unique ||
        !std::ranges::all_of(spec.columns, &Column::is_number)) {
        return fail(ErrorCode::invalid,
                    "a spatial index needs two or three number columns, and is not unique");
    }
    return std::isnormal(spec.cell) && spec.cell > 0
               ? Status()
               : fail(ErrorCode::invalid, "a spatial index needs a cell size above zero");
}

std::string column_names(std::span<const Column* const> columns) {
    std::string text;
    for (const Column* column : columns) text.append(text.empty() ? "" : ", ").append(column->name);
    return text;
}

Status check_referring(std::string_view table, const Column& column, const ReferenceSpec& spec) {
    const auto refuse = [&](std::string_view why) {
        return fail(ErrorCode::invalid, "{}.{} {}", table, column.name, why);
    };
    if (column.nested() != nullptr) {
        if (!column.ops->has_keys) return refuse("holds no Entity");
        if (spec.on_delete == OnDelete::set_default) return refuse("is nested, so its keys have no default");
        if (!spec.target_table.empty() || spec.acyclic || spec.columns.size() != 1)
            return refuse("is nested, so by itself it can refer only to any entity, and is no hierarchy");
        return {};
    }
    if (spec.on_delete == OnDelete::erase)
        return refuse("is no container to erase a key from; set it to NULL");
    if (spec.on_delete == OnDelete::set_null && !column.nullable)
        return refuse("cannot be NULL, so it cannot be set to NULL on a delete");
    if (spec.target_table.empty() && column.type != ColumnType::entity)
        return refuse("is not an Entity, so name the column that it refers to");
    return {};
}

bool is_constraint(const IndexSpec& spec) { return spec.unique || spec.implied; }

void constrain(Rules& rules, std::span<const Column* const> columns) {
    for (const Column* column : columns) {
        rules.upkeep.watch(*column);
        ++rules.constrained[column];
    }
}

void unconstrain(Rules& rules, std::span<const Column* const> columns) {
    for (const Column* column : columns) {
        rules.upkeep.unwatch(*column);
        if (--rules.constrained[column] == 0) rules.constrained.erase(column);
    }
}

Status check_waiting(std::string_view table, const ReferenceSpec& spec) {
    const auto is_key = [](const std::string& name) { return same_name(name, key_column); };
    const auto holds_keys = [](const Column* column) { return column->ops->has_keys; };
    if (!spec.waits || (!spec.target_columns.empty() && std::ranges::none_of(spec.target_columns, is_key) &&
                        std::ranges::none_of(spec.columns, holds_keys)))
        return {};
    return fail(ErrorCode::invalid,
                "{}: a reference that waits must name a unique column that holds no keys, since its target "
                "comes back with a new key",
                table);
}

/// A second reference on a column cannot take back what the first says about owning.
Status check_one_owner(const Table& table, const ReferenceSpec& spec) {
    if (!spec.declared_owner || table.rules == nullptr) return {};
    for (const Reference& earlier : table.rules->references) {
        if (earlier.columns == spec.columns && earlier.owning_end() != OwningEnd::none &&
            earlier.owning_end() != spec.declared_owner)
            return fail(ErrorCode::exists,
                        "{}: column {} has a reference already, which says otherwise who owns",
                        table.schema().name, quote(spec.columns[0]->name));
    }
    return {};
}

}  // namespace

std::string default_index_name(const Table& table, const IndexSpec& spec) {
    std::string name = table.schema().name;
    for (const Column* column : spec.columns) name.append("_").append(column->name);
    return name.append(spec.unique                       ? "_unique"
                       : spec.kind == IndexKind::ordered ? "_ordered"
                       : spec.kind == IndexKind::spatial ? "_spatial"
                                                         : "");
}

Rules& Rulebook::of(Table& table) {
    if (table.rules == nullptr) {
        table.rules =
            rules_.emplace_back(std::make_unique<Rules>(table, live_.store.keys, live_.store.allocator()))
                .get();
        live_.forget_recipes();
    }
    return *table.rules;
}

const std::shared_ptr<const ConstraintList>& Rulebook::constraints() {
    if (constraints_ != nullptr) return constraints_;
    ConstraintList list;
    for (const auto& rules : rules_) {
        const Schema& schema = rules->table.schema();
        if (schema.is_transient()) continue;
        for (const auto& check : rules->checks)
            list.push_back(fmt::format("{} CHECK ({})", schema.name, check->text));
        for (const auto& index : rules->upkeep.indexes()) {
            if (index->spec.unique)
                list.push_back(fmt::format("{} UNIQUE ({})", schema.name, column_names(index->spec.columns)));
        }
        for (const Reference& reference : rules->references) {
            list.push_back(fmt::format(
                "{} ({}) REFERENCES {}{}{}", schema.name, column_names(reference.columns),
                reference.target_index != nullptr
                    ? fmt::format("{} ({})", reference.target_table, column_names(reference.targets))
                : reference.target_table.empty() ? "any entity"
                                                 : reference.target_table,
                reference.acyclic ? " without rings" : "", reference.waits ? " and waits" : ""));
        }
    }
    std::ranges::sort(list);
    return constraints_ = std::make_shared<const ConstraintList>(std::move(list));
}

std::pair<Rules*, const Index*> Rulebook::find_index(std::string_view name) const {
    const auto found = indexes_.find(lower(name));
    return found != indexes_.end() ? found->second : std::pair<Rules*, const Index*>();
}

Result<const Index*> Rulebook::add_index(Table& table, IndexSpec spec) {
    TABULA_TRY(check_idle(live_, "add an index"));
    TABULA_TRY(check_spec(table, spec));
    while (spec.implied && find_index(spec.name).second != nullptr) spec.name += '_';
    if (find_index(spec.name).second != nullptr)
        return fail(ErrorCode::exists, "index {} already exists", quote(spec.name));
    const Index* index = nullptr;
    TABULA_TRY(live_.journal.atomically([&]() -> Status {
        index = &enter_index(of(table), std::move(spec));
        live_.journal.on_undo([this, name = index->spec.name] { remove_index(name); });
        if (!index->spec.unique) return {};
        Checker checker(live_.store.keys);
        TABULA_TRY(checker.check_table(table, *index));
        // A reference that names no column now means the primary key, and no longer the entity.
        for (const Reference& reference : table.rules->references) {
            if (reference.target_index == index) TABULA_TRY(checker.check_table(table, reference));
        }
        return {};
    }));
    return index;
}

const Index& Rulebook::enter_index(Rules& rules, IndexSpec spec) {
    const Index& index = rules.upkeep.add(std::move(spec));
    if (is_constraint(index.spec)) constrain(rules, index.spec.columns);
    indexes_[lower(index.spec.name)] = {&rules, &index};
    if (index.spec.unique) links_.relink(rules.table.schema().name, &rules);
    offer_to_lookup(rules.table, *index.spec.columns[0]);
    note_change(rules);
    return index;
}

void Rulebook::remove_index(std::string_view name) {
    const auto [rules, index] = find_index(name);
    const IndexSpec spec = index->spec;
    if (is_constraint(spec)) unconstrain(*rules, spec.columns);
    rules->upkeep.remove(*index);
    indexes_.erase(lower(spec.name));
    if (spec.unique) links_.relink(rules->table.schema().name, rules);
    offer_to_lookup(rules->table, *spec.columns[0]);
    note_change(*rules);
}

void Rulebook::offer_to_lookup(const Table& table, const Column& column) {
    const RowType* type = table.schema().cpp;
    if (type == nullptr || column.kind() != TypeKind::whole || !column.ops->is_direct ||
        column.type == ColumnType::uint64)
        return;
    const Index* index = table.rules != nullptr ? table.rules->hash_index_on(std::array{&column}) : nullptr;
    live_.integer_indexes.set(column_key(type->fingerprint, column.offset, column.ops->size),
                              index != nullptr ? &index->hashed().probe() : nullptr);
}

void Rulebook::note_change(const Rules& rules) {
    if (rules.table.rules == &rules && rules.has_constraints()) {
        constrained_.insert(&rules);
    } else {
        constrained_.erase(&rules);
    }
    constraints_.reset();
    live_.store.outdate_plans();
}

Status Rulebook::drop_index(std::string_view name) {
    TABULA_TRY(check_idle(live_, "drop an index"));
    const auto [rules, index] = find_index(name);
    if (index == nullptr) return fail(ErrorCode::not_found, "no index {}", quote(abbreviate(name)));
    if (index->spec.implied || std::ranges::count(rules->incoming, index, &Reference::target_index) != 0) {
        return fail(ErrorCode::constraint, "index {} is needed by a constraint", quote(name));
    }
    return live_.journal.atomically([this, owner = rules, spec = index->spec] {
        remove_index(spec.name);
        live_.journal.on_undo([this, owner, spec] { enter_index(*owner, spec); });
        return Status();
    });
}

Status Rulebook::add_check(Table& table, std::shared_ptr<Check> check) {
    TABULA_TRY(check_idle(live_, "add a constraint"));
    Rules& rules = of(table);
    return live_.journal.atomically([&] {
        constrain(rules, check->columns());
        rules.checks.push_back(std::move(check));
        note_change(rules);
        live_.journal.on_undo([this, &rules] {
            unconstrain(rules, rules.checks.back()->columns());
            rules.checks.pop_back();
            note_change(rules);
        });
        return Checker(live_.store.keys).check_table(table, *rules.checks.back());
    });
}

Status Rulebook::add_reference(Table& table, ReferenceSpec spec) {
    const std::string& name = table.schema().name;
    if (const Table* target = live_.store.find(spec.target_table);
        target != nullptr && !may_refer(table, *target))
        return fail(ErrorCode::invalid, "{} is not transient, so it cannot refer to the transient table {}",
                    name, spec.target_table);
    for (const Column* column : spec.columns) TABULA_TRY(check_referring(name, *column, spec));
    if (spec.on_delete == OnDelete::set_default || spec.on_update == OnUpdate::set_default)
        TABULA_TRY(check_constructible(table.schema()));
    TABULA_TRY(check_waiting(name, spec));
    TABULA_TRY(check_one_owner(table, spec));
    return live_.journal.atomically([&]() -> Status {
        IndexSpec index_spec{.name = "", .columns = spec.columns, .implied = true, .folds_numbers = true};
        if (spec.columns[0]->nested() != nullptr) index_spec.kind = IndexKind::held_keys;
        index_spec.name = default_index_name(table, index_spec) + "_reference";
        TABULA_LET(index, add_index(table, std::move(index_spec)));
        Rules& rules = of(table);
        rules.references.push_back({std::move(spec), &rules, index, rules.references.size()});
        link(rules.references.back());
        live_.journal.on_undo([this, &rules] {
            links_.remove(rules.references.back());
            rules.references.pop_back();
            note_change(rules);
        });
        const Reference& added = rules.references.back();
        if (added.declared_owner.value_or(OwningEnd::none) != OwningEnd::none &&
            (!added.holds_entity() || table.schema().is_transient()))
            return fail(ErrorCode::invalid,
                        "{}: only a reference that holds an Entity, and is not transient, can own", name);
        return live_.journal.check_table(table, added);
    });
}

void Rulebook::drop_reference(const Reference& dropped) {
    Rules& rules = *dropped.owner;
    const auto place =
        std::ranges::find(rules.references, &dropped, [](const Reference& each) { return &each; });
    const auto kept = std::make_shared<std::list<Reference>>();
    live_.journal.on_undo([this, &rules, kept, next = std::next(place), spec = dropped.index->spec] {
        Reference& reference = kept->front();
        reference.index = &enter_index(rules, spec);
        rules.references.splice(next, *kept);
        link(reference);
    });
    links_.remove(*place);
    kept->splice(kept->end(), rules.references, place);
    remove_index(std::string(dropped.index->spec.name));
}

const std::shared_ptr<Hook>& Rulebook::add_hook(Table& table, HookKind kind, HookFunction function) {
    std::vector<std::shared_ptr<Hook>>& hooks = of(table).hooks;
    std::erase_if(hooks, [](const auto& hook) { return !hook->is_connected; });
    has_had_hooks_ = true;
    return hooks.emplace_back(std::make_shared<Hook>(Hook{kind, std::move(function)}));
}

Status Rulebook::check_rows(Table& table) const { return Checker(live_.store.keys).check_table(table); }

void Rulebook::link(Reference& reference) {
    Table* target = live_.store.find(reference.target_table);
    links_.add(reference, target != nullptr ? &of(*target) : nullptr);
    note_change(*reference.owner);
}

void Rulebook::attach(Table& table, std::unique_ptr<Rules> rules) {
    const std::string& name = table.schema().name;
    if (rules != nullptr) {
        table.rules = rules_.emplace_back(std::move(rules)).get();
        for (const auto& index : table.rules->upkeep.indexes()) {
            indexes_[lower(index->spec.name)] = {table.rules, index.get()};
            offer_to_lookup(table, *index->spec.columns[0]);
        }
        for (Reference& reference : table.rules->references) link(reference);
    }
    if (!links_.naming(name).empty()) links_.relink(name, &of(table));
    if (table.rules != nullptr) note_change(*table.rules);
}

std::unique_ptr<Rules> Rulebook::detach(Table& table) {
    if (table.rules == nullptr) return nullptr;
    for (Reference& reference : table.rules->references) links_.remove(reference);
    links_.relink(table.schema().name, nullptr);
    const auto found =
        std::ranges::find(rules_, std::exchange(table.rules, nullptr), &std::unique_ptr<Rules>::get);
    std::unique_ptr<Rules> rules = std::move(*found);
    rules_.erase(found);
    for (const auto& index : rules->upkeep.indexes()) {
        indexes_.erase(lower(index->spec.name));
        offer_to_lookup(table, *index->spec.columns[0]);
    }
    note_change(*rules);
    return rules;
}

void Rulebook::retarget(const Table& table, const Column* column, const std::string& name) {
    const auto respecify = [this](Reference& reference, const ReferenceSpec& spec) {
        links_.remove(reference);
        static_cast<ReferenceSpec&>(reference) = spec;
        link(reference);
    };
    const std::span<Reference* const> naming = links_.naming(table.schema().name);
    for (Reference* reference : std::vector(naming.begin(), naming.end())) {
        ReferenceSpec spec = static_cast<const ReferenceSpec&>(*reference);
        live_.journal.on_undo([respecify, reference, spec] { respecify(*reference, spec); });
        if (column == nullptr) spec.target_table = name;
        for (std::string& target : spec.target_columns) {
            if (column != nullptr && same_name(target, column->name)) target = name;
        }
        respecify(*reference, spec);
    }
}

}  // namespace tabula::detail
