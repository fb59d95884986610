#include "world/rulebook.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "world/constraints.hpp"
#include "world/mutation.hpp"

namespace tabula::detail {
namespace {

/// The index's columns in the order of the names; empty unless it has just those.
std::vector<const Column*> columns_named(const Index& index, std::span<const std::string> names) {
    std::vector<const Column*> columns;
    for (const std::string& name : names) {
        const auto found = std::ranges::find_if(
            index.spec.columns, [&](const Column* column) { return same_name(column->name, name); });
        if (found != index.spec.columns.end()) columns.push_back(*found);
    }
    if (names.size() != columns.size() || !std::ranges::is_permutation(columns, index.spec.columns))
        columns.clear();
    return columns;
}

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

/// Saves and snapshots leave transient rows out, so no other table's rows may depend on them.
bool may_refer(const Table& table, const Table& target) {
    return !target.schema().is_transient() || table.schema().is_transient();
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

void offer_integer_indexes(const Rules& rules, Front& front) {
    const RowType* type = rules.table.schema().cpp;
    for (const auto& index : rules.upkeep.indexes()) {
        const Column& column = *index->spec.columns[0];
        if (type == nullptr || !index->is_hashed() || index->spec.columns.size() != 1 ||
            column.kind() != TypeKind::whole || column.type == ColumnType::uint64)
            continue;
        const std::uint64_t key = column_key(type->fingerprint, column.offset, column.ops->size);
        if (front.integer_indexes.find(key) == nullptr)
            front.integer_indexes.insert(key, &index->hashed().probe());
    }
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
            rules_.emplace_back(std::make_unique<Rules>(table, core_.store.keys, core_.store.allocator()))
                .get();
        core_.forget_recipes();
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
                "{} ({}) REFERENCES {}{}", schema.name, column_names(reference.columns),
                reference.target_index != nullptr
                    ? fmt::format("{} ({})", reference.target_table, column_names(reference.targets))
                : reference.target_table.empty() ? "any entity"
                                                 : reference.target_table,
                reference.acyclic ? " without rings" : ""));
        }
    }
    std::ranges::sort(list);
    return constraints_ = std::make_shared<const ConstraintList>(std::move(list));
}

std::pair<Rules*, const Index*> Rulebook::find_index(std::string_view name) const {
    for (const auto& rules : rules_) {
        for (const auto& index : rules->upkeep.indexes()) {
            if (same_name(index->spec.name, name)) return {rules.get(), index.get()};
        }
    }
    return {};
}

Result<const Index*> Rulebook::add_index(Table& table, IndexSpec spec) {
    TABULA_TRY(check_idle(core_, "add an index"));
    TABULA_TRY(check_spec(table, spec));
    while (spec.implied && find_index(spec.name).second != nullptr) spec.name += '_';
    if (find_index(spec.name).second != nullptr)
        return fail(ErrorCode::exists, "index {} already exists", quote(spec.name));
    const Index* index = nullptr;
    TABULA_TRY(core_.journal.atomically([&]() -> Status {
        index = &enter_index(of(table), std::move(spec));
        core_.journal.on_undo([this, name = index->spec.name] { remove_index(name); });
        if (!index->spec.unique) return {};
        Checker checker(core_.store.keys);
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
    relink();
    return index;
}

void Rulebook::remove_index(std::string_view name) {
    const auto [rules, index] = find_index(name);
    if (is_constraint(index->spec)) unconstrain(*rules, index->spec.columns);
    rules->upkeep.remove(*index);
    relink();
}

Status Rulebook::drop_index(std::string_view name) {
    TABULA_TRY(check_idle(core_, "drop an index"));
    const auto [rules, index] = find_index(name);
    if (index == nullptr) return fail(ErrorCode::not_found, "no index {}", quote(abbreviate(name)));
    if (index->spec.implied || std::ranges::count(rules->incoming, index, &Reference::target_index) != 0) {
        return fail(ErrorCode::constraint, "index {} is needed by a constraint", quote(name));
    }
    return core_.journal.atomically([this, owner = rules, spec = index->spec] {
        remove_index(spec.name);
        core_.journal.on_undo([this, owner, spec] { enter_index(*owner, spec); });
        return Status();
    });
}

Status Rulebook::add_check(Table& table, std::shared_ptr<Check> check) {
    TABULA_TRY(check_idle(core_, "add a constraint"));
    Rules& rules = of(table);
    return core_.journal.atomically([&] {
        constrain(rules, check->columns());
        rules.checks.push_back(std::move(check));
        relink();
        core_.journal.on_undo([this, &rules] {
            unconstrain(rules, rules.checks.back()->columns());
            rules.checks.pop_back();
            relink();
        });
        return Checker(core_.store.keys).check_table(table, *rules.checks.back());
    });
}

Status Rulebook::add_reference(Table& table, ReferenceSpec spec) {
    const std::string& name = table.schema().name;
    if (const Table* target = core_.store.find(spec.target_table);
        target != nullptr && !may_refer(table, *target))
        return fail(ErrorCode::invalid, "{} is not transient, so it cannot refer to the transient table {}",
                    name, spec.target_table);
    for (const Column* column : spec.columns) {
        if (spec.on_delete == OnDelete::set_null && !column->nullable) {
            return fail(ErrorCode::invalid, "{}.{} cannot be NULL, so it cannot be set to NULL on a delete",
                        name, column->name);
        }
        if (spec.target_table.empty() && column->type != ColumnType::entity) {
            return fail(ErrorCode::invalid, "{}.{} is not an Entity, so name the column that it refers to",
                        name, column->name);
        }
    }
    return core_.journal.atomically([&]() -> Status {
        IndexSpec index_spec{.name = "", .columns = spec.columns, .implied = true, .folds_numbers = true};
        index_spec.name = default_index_name(table, index_spec) + "_reference";
        TABULA_LET(index, add_index(table, std::move(index_spec)));
        Rules& rules = of(table);
        rules.references.push_back({std::move(spec), &rules, index});
        relink();
        core_.journal.on_undo([this, &rules] {
            rules.references.pop_back();
            relink();
        });
        return Checker(core_.store.keys).check_table(table, rules.references.back());
    });
}

Status Rulebook::check_rows(Table& table) const { return Checker(core_.store.keys).check_table(table); }

std::unique_ptr<Rules> Rulebook::detach(Table& table) {
    const auto found =
        std::ranges::find(rules_, std::exchange(table.rules, nullptr), &std::unique_ptr<Rules>::get);
    if (found == rules_.end()) return nullptr;
    std::unique_ptr<Rules> rules = std::move(*found);
    rules_.erase(found);
    return rules;
}

void Rulebook::attach(std::unique_ptr<Rules> rules) {
    if (rules == nullptr) return;
    rules->table.rules = rules.get();
    rules_.push_back(std::move(rules));
}

void Rulebook::retarget(const Table& table, const Column* column, const std::string& name) {
    for (const auto& rules : rules_) {
        for (Reference& reference : rules->references) {
            if (!same_name(reference.target_table, table.schema().name)) continue;
            core_.journal.on_undo([this, &reference, old = ReferenceSpec(reference)] {
                static_cast<ReferenceSpec&>(reference) = old;
                relink();
            });
            if (column == nullptr) reference.target_table = name;
            for (std::string& target : reference.target_columns) {
                if (column != nullptr && same_name(target, column->name)) target = name;
            }
        }
    }
}

void Rulebook::relink() {
    to_entities_.clear();
    constraints_.reset();
    core_.integer_indexes.clear();
    has_constraints_ = false;
    for (const auto& rules : rules_) rules->incoming.clear();
    // By name, so that cascades do not depend on the order of declarations. Linking may add rules.
    std::vector<Rules*> ordered;
    for (const auto& rules : rules_) ordered.push_back(rules.get());
    std::ranges::sort(ordered, {},
                      [](const Rules* rules) { return std::string_view(rules->table.schema().name); });
    for (Rules* rules : ordered) {
        has_constraints_ = has_constraints_ || rules->has_constraints();
        for (Reference& reference : rules->references) link(reference);
        offer_integer_indexes(*rules, core_);
    }
    core_.store.outdate_plans();
}

void Rulebook::link(Reference& reference) {
    reference.target = nullptr;
    reference.target_index = nullptr;
    reference.targets.clear();
    if (reference.target_table.empty()) return to_entities_.push_back(&reference);
    Table* target = core_.store.find(reference.target_table);
    if (target == nullptr || target->schema().singleton || !may_refer(reference.owner->table, *target))
        return;
    Rules& rules = of(*target);
    const std::vector<std::string>& names = reference.target_columns;
    const Index* index = names.empty() ? rules.primary_key() : nullptr;
    std::vector<const Column*> targets =
        index != nullptr ? index->spec.columns : std::vector<const Column*>();
    for (const auto& candidate : rules.upkeep.indexes()) {
        std::vector<const Column*> named = columns_named(*candidate, names);
        if (!candidate->spec.unique || named.empty()) continue;
        index = candidate.get();
        targets = std::move(named);
    }
    const bool to_key =
        index == nullptr && (names.empty() || (names.size() == 1 && same_name(names[0], key_column)));
    if (reference.columns.size() != (to_key ? 1 : targets.size())) return;
    reference.target = target;
    reference.target_index = index;
    reference.targets = std::move(targets);
    rules.incoming.push_back(&reference);
}

}  // namespace tabula::detail
