#include "rules/on_update.hpp"

#include "base/error.hpp"
#include "rules/journal.hpp"

namespace tabula::detail {

void set_to_defaults(const Reference& reference, std::byte* row) {
    const LooseRow defaults(reference.owner->table.schema());
    for (const Column* column : reference.columns)
        column->ops->assign(row + column->offset, defaults.data() + column->offset);
}

Status follow_update(Journal& journal, Follower follower) {
    const Reference& reference = *follower.reference;
    Table& table = reference.owner->table;
    std::byte* const row = table.find(follower.slot);
    const std::byte* const target = reference.target->find(follower.target);
    if (row == nullptr || target == nullptr) return {};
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
