#include "change/leftovers.hpp"

#include "storage/store.hpp"

namespace tabula::detail {
namespace {

/// Calls `fn(slot, row)` with each row of the table in a layout that has all its columns, and more.
void each_widened_row(const Table& table, const Schema& wide,
                      FunctionRef<void(std::uint32_t, std::byte*)> fn) {
    each_row(table, [&](std::uint32_t slot, const std::byte* original) {
        const LooseRow row(wide);
        for (const Column& column : table.schema().columns)
            column.ops->assign(row.data() + wide.find(column.name)->offset, original + column.offset);
        fn(slot, row.data());
    });
}

Status widen(LiveStore& live, Table& own, const SchemaPtr& wide) {
    live.withdraw(own);
    TABULA_LET(wider, live.create(wide));
    SlotList slots;
    each_widened_row(own, *wide, [&, &table = *wider](std::uint32_t slot, std::byte* row) {
        live.journal.insert(table, slot, row, false);
        slots.push_back(slot);
    });
    for (const std::uint32_t slot : slots) live.journal.remove(own, slot);
    return {};
}

}  // namespace

Result<const Table*> unite_leftovers(LiveStore& live, Table& own, const Store& part, const Table& theirs,
                                     Store& scratch) {
    TableSpec spec = own.schema().spec();
    spec.name.erase(0, leftover_prefix.size());
    for (const Column& column : theirs.schema().columns) {
        const Column* const known = own.schema().find(column.name);
        if (known == nullptr) spec.columns.push_back(column);
        if (known != nullptr && !same_type(*known, column)) return nullptr;
    }
    SchemaPtr wide = own.shared_schema();
    if (spec.columns.size() != wide->columns.size()) {
        TABULA_LET(made, make_schema(spec, Origin::leftover));
        wide = made;
        TABULA_TRY(widen(live, own, wide));
    }
    TABULA_LET(converted, scratch.add(wide));
    each_widened_row(theirs, *wide, [&, &table = *converted](std::uint32_t slot, std::byte* row) {
        const Entity entity = part.keys.entity(slot);
        if (!scratch.keys.alive(entity)) scratch.keys.take_at(entity, scratch.keys.shape({}));
        table.insert(slot, row);
    });
    return converted;
}

}  // namespace tabula::detail
