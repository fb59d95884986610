#include "index/shadow.hpp"

#include "storage/store.hpp"

namespace tabula::detail {
namespace {

template <class Bits> bool any_differs(const std::byte* cells, std::size_t stride, const std::byte* copies) {
    Bits difference = 0;
    for (unsigned i = 0; i < 64; i += 4, cells += 4 * stride, copies += 4 * sizeof(Bits)) {
        const auto at = [&](std::size_t n) {
            return load<Bits>(cells + n * stride) ^ load<Bits>(copies + n * sizeof(Bits));
        };
        difference |= static_cast<Bits>(at(0) | at(1) | at(2) | at(3));
    }
    return difference != 0;
}

/// Whether any of 64 cells that lie `stride` apart may differ from their copies, which lie side by side.
bool block_may_differ(const ColumnOps& ops, const std::byte* cells, std::size_t stride,
                      const std::byte* copies) {
    if (!ops.compares_as_bytes) return true;
    switch (ops.size) {
    case 1: return any_differs<std::uint8_t>(cells, stride, copies);
    case 2: return any_differs<std::uint16_t>(cells, stride, copies);
    case 4: return any_differs<std::uint32_t>(cells, stride, copies);
    default: return any_differs<std::uint64_t>(cells, stride, copies);
    }
}

}  // namespace

Shadow::Shadow(const Table& table, const Column& column, Keys& keys, Allocator* allocator)
    : table_(table),
      column_(column),
      cells_(make_side_schema({{"copy", column.type, column.nullable}}), keys, allocator) {
    copy_all();
}

void Shadow::find_changes(std::uint32_t page, PageMask& changed) const {
    const Page* rows = table_.page(page);
    const Page* copies = cells_.page(page);
    if (rows == nullptr || copies == nullptr) return;
    for (std::uint32_t words = rows->present.words; words != 0; words &= words - 1) {
        const unsigned first = lowest_bit(words) * 64;
        std::uint64_t bits = rows->present.bits[first / 64];
        if (bits == ~std::uint64_t{0} && !table_.boxed() &&
            !block_may_differ(*column_.ops, table_.row(*rows, first) + column_.offset, table_.stride(),
                              cells_.row(*copies, first)))
            continue;
        for (; bits != 0; bits &= bits - 1) {
            const unsigned offset = first + lowest_bit(bits);
            if (!column_.ops->same(table_.row(*rows, offset) + column_.offset, cells_.row(*copies, offset)))
                changed.add(offset);
        }
    }
}

void Shadow::copy(std::uint32_t slot, const std::byte* row) {
    std::byte* const old = cells_.find(slot);
    if (row == nullptr) {
        if (old != nullptr) cells_.erase(*cells_.page(page_of(slot)), slot);
    } else if (old != nullptr) {
        column_.ops->assign(old, row + column_.offset);
    } else {
        column_.ops->copy(cells_.claim(page_of(slot), offset_of(slot), cells_.stride()),
                          row + column_.offset);
    }
}

void Shadow::copy_all() {
    cells_.clear();
    each_row(table_, [&](std::uint32_t slot, const std::byte* row) { copy(slot, row); });
}

}  // namespace tabula::detail
