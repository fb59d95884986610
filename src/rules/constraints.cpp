#include "rules/constraints.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "expr/evaluate.hpp"
#include "expr/scalar.hpp"
#include "storage/store.hpp"

namespace tabula::detail {
namespace {

/// `values` are those of the target's columns, or one key.
void each_referrer_of_values(const Reference& reference, std::span<const Datum> values,
                             FunctionRef<void(std::uint32_t)> fn) {
    const IndexUpkeep& upkeep = reference.owner->upkeep;
    Arena text;
    reference.index->hashed().each(reference.index->equal(values), [&](std::uint32_t slot) {
        for (std::size_t i = 0; i < values.size(); ++i) {
            const Datum own = upkeep.shadow_of(*reference.columns[i]).value(slot, text);
            const Column* target = reference.targets.empty() ? nullptr : reference.targets[i];
            if (compare(as_referred(own, target, text), values[i]) != 0) return true;
        }
        fn(slot);
        return true;
    });
}

template <class Constraint> std::uintptr_t address_of(const Constraint& constraint) {
    return reinterpret_cast<std::uintptr_t>(&constraint);
}

/// "x = 1, y = 2"
std::string show(std::span<const Column* const> columns, const std::byte* row) {
    std::string text;
    for (const Column* column : columns)
        text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", column->name,
                            describe(Datum::of(read_value(*column, row))));
    return text;
}

/// The first violation that `check_row` finds.
template <class Fn> std::optional<Violation> first_in(std::span<const RowId> rows, Fn check_row) {
    for (const RowId row : rows) {
        if (std::optional<Violation> violation = check_row(row)) return violation;
    }
    return std::nullopt;
}

}  // namespace

std::vector<const Column*> Check::columns() const {
    std::vector<const Column*> found;
    walk(*condition, [&](const Expr& node) {
        if (node.op == Op::column && std::ranges::count(found, node.column) == 0)
            found.push_back(node.column);
    });
    return found;
}

std::optional<std::uint32_t> first_equal(const Table& table, const Column& column, Datum value) {
    std::optional<std::uint32_t> first;
    const Index* index = table.rules != nullptr ? table.rules->hash_index_on(std::array{&column}) : nullptr;
    if (index != nullptr && table.rules->upkeep.is_current(*index)) {
        index->each_equal({&value, 1}, [&](std::uint32_t slot) {
            first = std::min(slot, first.value_or(slot));
            return true;
        });
        return first;
    }
    Arena text;
    each_row(table, [&](std::uint32_t slot, const std::byte* row) {
        text.reset();
        if (!first && holds(Op::equal, read_raw(column, row, text), value)) first = slot;
    });
    return first;
}

bool is_null_in(const Reference& reference, const std::byte* row) {
    return std::ranges::any_of(reference.columns, [&](const Column* column) {
        return column->nullable && read_plain(*column, row).is_null();
    });
}

Entity first_wrong_key(const Keys& keys, const Reference& reference, bool is_state, const std::byte* row) {
    const Column& column = *reference.columns[0];
    Entity wrong;
    // The lowest, since an unordered container gives its keys in any order.
    column.ops->each_key(row + column.offset, [&](Entity key) {
        if ((!keys.alive(key) || (is_state && key.is_local())) && (!wrong || key < wrong)) wrong = key;
    });
    return wrong;
}

void each_referrer(const Reference& reference, Entity target, FunctionRef<void(std::uint32_t)> fn) {
    if (!reference.index->may_hold(target)) return;
    if (reference.is_nested()) return reference.index->held_keys()->each_holder(target, fn);
    const Datum id = Datum::integer(target.id());
    each_referrer_of_values(reference, {&id, 1}, fn);
}

void each_referrer_of_row(const Reference& reference, std::uint32_t target,
                          FunctionRef<void(std::uint32_t)> fn) {
    const IndexUpkeep& upkeep = reference.target->rules->upkeep;
    IndexValues values;
    for (std::size_t i = 0; i < reference.targets.size(); ++i)
        values[i] = upkeep.shadow_of(*reference.targets[i]).value(target, values.text);
    each_referrer_of_values(reference, {values.data(), reference.targets.size()}, fn);
}

std::optional<std::uint32_t> target_of(const Keys& keys, const Reference& reference, const std::byte* row) {
    Arena text;
    std::optional<std::uint32_t> slot;
    if (reference.holds_entity()) {
        const Datum id = as_referred(read_raw(*reference.columns[0], row, text), nullptr, text);
        const Entity entity = Entity::from_id(id.type == ValueType::integer ? id.as.integer : 0);
        if (reference.target != nullptr ? reference.target->page_with(entity) != nullptr : keys.alive(entity))
            slot = entity.slot();
    } else if (reference.target != nullptr) {
        IndexValues values;
        std::size_t count = 0;
        for (const Column* target : reference.target_index->spec.columns) {
            const auto place = std::ranges::find(reference.targets, target) - reference.targets.begin();
            values[count++] =
                as_referred(read_raw(**(reference.columns.begin() + place), row, text), target, text);
        }
        reference.target_index->each_equal({values.data(), count}, [&](std::uint32_t found) {
            slot = found;
            return false;
        });
    }
    return slot;
}

std::string Checker::place(const Table& table, std::uint32_t slot) const {
    if (table.schema().singleton) return table.schema().name;
    return fmt::format("{}, entity {}", table.schema().name, keys_.entity(slot).id());
}

std::optional<Violation> Checker::check(std::span<const RowId> rows) {
    walked_ = nullptr;
    while (!rows.empty()) {
        Table* table = rows[0].table;
        std::size_t count = 1;
        while (count < std::min<std::size_t>(rows.size(), max_batch) && rows[count].table == table) ++count;
        const std::span<const RowId> run = rows.first(count);
        rows = rows.subspan(count);
        if (table->rules == nullptr) continue;
        if (std::optional<Violation> violation = check_run(*table->rules, run)) return violation;
    }
    return std::nullopt;
}

Status Checker::each_run(Table& table, FunctionRef<std::optional<Violation>(Run)> check_run) {
    walked_ = nullptr;
    std::optional<Violation> violation;
    std::vector<RowId> rows;
    each_page(table, [&](std::uint32_t index, const Page& page) {
        if (violation) return;
        rows.clear();
        page.present.each([&](unsigned offset) { rows.push_back({&table, index * page_slots + offset}); });
        violation = check_run(rows);
    });
    return violation ? Status(violation->error) : Status();
}

Status Checker::check_table(Table& table) {
    if (table.rules == nullptr || !table.rules->has_constraints()) return {};
    return each_run(table, [&](Run rows) { return check_run(*table.rules, rows); });
}

Status Checker::check_table(Table& table, const Check& check) {
    return each_run(table, [&](Run rows) {
        locate(rows);
        return check_condition(check, rows);
    });
}

Status Checker::check_table(Table& table, const Index& unique) {
    return each_run(table, [&](Run rows) {
        return first_in(rows, [&](RowId row) { return check_unique(unique, row); });
    });
}

Status Checker::check_table(Table& table, const Reference& reference) {
    return each_run(table, [&](Run rows) { return check_or_postpone(reference, rows); });
}

std::optional<Violation> Checker::check_or_postpone(const Reference& reference, Run rows) {
    const bool may_wait = postponement.rows != nullptr && (postponement.takes_all || reference.is_deferred);
    return first_in(rows, [&](RowId row) -> std::optional<Violation> {
        std::optional<Violation> violation = check_reference(reference, row);
        if (!violation || !may_wait || violation->dangling == nullptr || row.is_local()) return violation;
        postponement.rows->push_back(row);
        return std::nullopt;
    });
}

bool Checker::keeps_checks(const Rules& rules, RowId place, std::byte* row) {
    locate({&place, 1});
    addresses_[0] = row;
    return std::ranges::none_of(
        rules.checks, [&](const auto& check) { return check_condition(*check, {&place, 1}).has_value(); });
}

std::optional<Violation> Checker::check_run(const Rules& rules, Run rows) {
    if (!rules.checks.empty()) locate(rows);
    for (const auto& check : rules.checks) {
        if (std::optional<Violation> violation = check_condition(*check, rows)) return violation;
    }
    for (const auto& index : rules.upkeep.indexes()) {
        if (!index->spec.unique) continue;
        if (auto violation = first_in(rows, [&](RowId row) { return check_unique(*index, row); }))
            return violation;
    }
    for (const Reference& reference : rules.references) {
        if (auto violation = check_or_postpone(reference, rows)) return violation;
    }
    return std::nullopt;
}

void Checker::locate(Run rows) {
    constexpr std::size_t most_bytes = std::size_t{1} << 28;  // a save can bring a condition
    addresses_.clear();
    ids_.clear();
    for (const auto [table, slot] : rows) {
        std::byte* row = table->find(slot);
        if (row == nullptr) continue;
        addresses_.push_back(row);
        ids_.push_back(table->schema().singleton ? 1 : keys_.entity(slot).id());
    }
    context_.begin({unlimited.seconds, most_bytes});
}

std::optional<Violation> Checker::check_condition(const Check& check, Run rows) {
    const Lane lane{addresses_.data(), ids_.data()};
    const Batch batch{static_cast<unsigned>(ids_.size()), &lane};
    if (batch.size == 0) return std::nullopt;
    const Vector& truth = evaluate(*check.condition, batch, context_);
    if (!context_.proceed()) return Violation{rows[0], context_.status().error()};
    for (unsigned i = 0; i < batch.size; ++i) {
        if (truth[i].is_null() || is_true(truth[i])) continue;
        const RowId row{rows[0].table, Entity::from_id(ids_[i]).slot()};
        return Violation{row,
                         fail(ErrorCode::constraint, "{}: {} breaks CHECK ({})", place(*row.table, row.slot),
                              show(check.columns(), addresses_[i]), check.text),
                         {address_of(check)}};
    }
    return std::nullopt;
}

std::optional<Violation> Checker::check_unique(const Index& index, RowId row) const {
    const Table& table = *row.table;
    if (!table.rules->upkeep.had_row(row.slot)) return std::nullopt;
    IndexValues room;
    const std::span<const Datum> values = index.values_at(row.slot, room);
    const HashIndex::Group& group = index.equal(values);
    // Or this machine's own entities could keep a value from the state.
    if (!group.empty() && is_local_slot(row.slot) && !table.schema().is_transient()) {
        return Violation{
            row,
            fail(ErrorCode::constraint,
                 "{}: a local entity cannot have {}, since that is unique; only a transient table can "
                 "give it a unique value",
                 place(table, row.slot), show(index.spec.columns, table.find(row.slot))),
            {address_of(index)},
            row};
    }
    if (group.size() < 2) return std::nullopt;
    std::uint32_t twin = row.slot;
    index.each_equal(values, [&](std::uint32_t other) {
        twin = other;
        return other == row.slot;
    });
    if (twin == row.slot) return std::nullopt;
    Violation violation{
        row,
        fail(ErrorCode::constraint, "{}: entities {} and {} would both have {}, which must be unique",
             table.schema().name, keys_.entity(std::min(row.slot, twin)).id(),
             keys_.entity(std::max(row.slot, twin)).id(), show(index.spec.columns, table.find(row.slot))),
        {address_of(index), group.key}};
    // Among more than two, which twin is found first depends on the index's history.
    if (group.size() == 2) violation.obstacle = RowId{row.table, twin};
    return violation;
}

std::optional<Violation> Checker::check_reference(const Reference& reference, RowId id) {
    const auto [table, slot] = id;
    const std::byte* row = table->find(slot);
    if (row == nullptr || (!reference.is_nested() && is_null_in(reference, row))) return std::nullopt;
    std::string problem;
    bool dangles = true;
    if (reference.is_nested()) {
        const Entity wrong = first_wrong_key(keys_, reference, id.is_state(), row);
        if (!wrong) return std::nullopt;
        dangles = !keys_.alive(wrong);
        problem = dangles ? fmt::format("would refer to the dead entity {}", wrong.id())
                          : fmt::format("would refer from the state to the local entity {}", wrong.id());
    } else if (const std::optional<std::uint32_t> target = target_of(keys_, reference, row)) {
        const bool leaves_state = id.is_state() && is_local_slot(*target);
        if (!leaves_state && (!reference.acyclic || !is_in_ring(reference, slot))) return std::nullopt;
        dangles = false;
        problem = leaves_state ? "would refer from the state to a local entity"
                               : "would close a ring in a hierarchy";
    } else if (reference.waits && reference.target_index != nullptr) {
        return std::nullopt;
    } else if (reference.target_table.empty()) {
        problem = "would refer to a dead entity";
    } else if (reference.target == nullptr) {
        problem = fmt::format("refers to {}, which does not exist or is not unique on those columns",
                              reference.target_table);
    } else {
        problem = fmt::format("would refer to no row of {}", reference.target_table);
    }
    return Violation{
        id,
        fail(ErrorCode::constraint, "{}: {} {}", place(*table, slot), show(reference.columns, row), problem),
        {address_of(reference)},
        id,
        dangles ? &reference : nullptr};
}

bool Checker::is_in_ring(const Reference& reference, std::uint32_t slot) {
    // A row that nothing refers to is in no ring, so adding a leaf costs nothing however deep it hangs.
    if (reference.holds_entity() && !reference.index->may_hold(keys_.entity(slot))) return false;
    if (std::exchange(walked_, &reference) != &reference) first_walk_ = last_walk_ + 1;
    ++last_walk_;
    for (std::optional<std::uint32_t> at = slot; at;) {
        std::uint64_t& walk = walks_[*at];
        if (walk >= first_walk_) return walk == last_walk_;
        walk = last_walk_;
        const std::byte* row = reference.owner->table.find(*at);
        at = row != nullptr ? target_of(keys_, reference, row) : std::nullopt;
    }
    return false;
}

}  // namespace tabula::detail
