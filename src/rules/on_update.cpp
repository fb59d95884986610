#include "rules/on_update.hpp"

#include "base/error.hpp"
#include "rules/journal.hpp"

namespace tabula::detail {
namespace {

std::vector<Value> values_referred_to(const Reference& reference, const std::byte* row) {
    std::vector<Value> values;
    values.reserve(reference.columns.size());
    for (const Column* column : reference.columns) values.push_back(read_value(*column, row));
    return values;
}

}  // namespace

void add_follower(std::vector<Follower>& followers, const Reference& reference, std::uint32_t slot,
                  std::uint32_t target) {
    const std::byte* const row = reference.owner->table.find(slot);
    const auto is_as_indexed = [&](const Column* column) {
        Arena text;
        return reference.owner->upkeep.shadow_of(*column).order(slot, read_raw(*column, row, text)) == 0;
    };
    if (row != nullptr && std::ranges::all_of(reference.columns, is_as_indexed))
        followers.push_back({&reference, slot, target, values_referred_to(reference, row)});
}

void set_to_defaults(const Reference& reference, std::byte* row) {
    const LooseRow defaults(reference.owner->table.schema());
    for (const Column* column : reference.columns)
        column->ops->assign(row + column->offset, defaults.data() + column->offset);
}

Status follow_update(Journal& journal, const Follower& follower) {
    const Reference& reference = *follower.reference;
    Table& table = reference.owner->table;
    std::byte* const row = table.find(follower.slot);
    const std::byte* const target = reference.target->find(follower.target);
    if (row == nullptr || target == nullptr || values_referred_to(reference, row) != follower.held) return {};
    journal.remember(table, follower.slot);
    if (reference.on_update == OnUpdate::set_default) set_to_defaults(reference, row);
    for (std::size_t i = 0; i < reference.columns.size() && reference.on_update != OnUpdate::set_default;
         ++i) {
        const Value value =
            reference.on_update == OnUpdate::cascade ? read_value(*reference.targets[i], target) : Value();
        if (const Status written = write_cell(*reference.columns[i], row, Datum::of(value)); !written)
            return within(table.schema().name, written.error());
    }
    journal.written(table, follower.slot);
    return {};
}

}  // namespace tabula::detail
