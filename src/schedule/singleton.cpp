#include <tabula/detail/system.hpp>

#include "world/core.hpp"

namespace tabula::detail {

HeldSingleton::HeldSingleton(World& world, const RowType& type, bool writes)
    : term_{core_of(world).tables.find(type.fingerprint), Role::required, true, writes, false},
      reading_(core_of(world), &term_, 1) {
    Page& page = *term_.table->page(0);
    if (writes) before_write(core_of(world), *term_.table, page, singleton_slot);
    row_ = term_.table->row(page, singleton_slot);
}

Status HeldSingleton::ready(World& world, const RowType& type) {
    Core& core = core_of(world);
    TABULA_LET(table, core.resolve(type));
    return table->size() != 0 ? Status{} : missing_row(core, Entity{}, type.name.text);
}

}  // namespace tabula::detail
