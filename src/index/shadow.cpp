#include "index/shadow.hpp"

#include "base/simd.hpp"
#include "storage/offsets.hpp"
#include "storage/store.hpp"

namespace tabula::detail {
namespace {

/// Whether any of 64 cells that lie `stride` apart differs from its copy. The copies lie side by side.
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

/// Those of a word's cells, among `wanted`, that differ.
template <class Bits>
std::uint64_t differing_cells(const std::byte* cells, std::size_t stride, const std::byte* copies,
                              std::uint64_t wanted) {
    if (wanted == ~std::uint64_t{0} && !any_differs<Bits>(cells, stride, copies)) return 0;
    std::uint64_t found = 0;
    for (; wanted != 0; wanted &= wanted - 1) {
        const std::size_t i = lowest_bit(wanted);
        if (load<Bits>(cells + i * stride) != load<Bits>(copies + i * sizeof(Bits)))
            found |= wanted & -wanted;
    }
    return found;
}

}  // namespace

Shadow::Shadow(const Table& table, const Column& column, Keys& keys, Allocator* allocator)
    : table_(table), column_(column), cells_(make_side_schema(column), keys, allocator) {
    copy_all();
}

void Shadow::add_boxed(std::uint32_t slot, const std::byte* row) {
    const LooseRow copy(cells_.schema());
    column_.ops->assign(copy.data(), row + column_.offset);
    cells_.insert(slot, copy.data());
}

template <class Fn> bool Shadow::as_bits(const Page& rows, const Page& copies, Fn fn) const {
    if (!column_.ops->compares_as_bytes || table_.boxed() || rows.packed || copies.packed) return false;
    switch (column_.ops->size) {
    case 1: fn(std::uint8_t{}); break;
    case 2: fn(std::uint16_t{}); break;
    case 4: fn(std::uint32_t{}); break;
    default: fn(std::uint64_t{});
    }
    return true;
}

bool Shadow::seems_all_changed(std::uint32_t page) const {
    constexpr unsigned sample_size = 12;
    const Page* rows = table_.page(page);
    if (rows == nullptr || rows->count < 4 * sample_size) return false;
    const unsigned first = rows->present.first();
    const unsigned step = (rows->present.last() - first) / sample_size;
    unsigned sampled = 0;
    for (unsigned i = 0, from = first; i < sample_size; ++i, from += step) {
        const std::uint64_t following = rows->present.bits[from / 64] >> (from % 64);
        if (following == 0) continue;
        const unsigned offset = from + lowest_bit(following);
        if (!differs(page * page_slots + offset, table_.row(*rows, offset))) return false;
        ++sampled;
    }
    return sampled > sample_size / 2;
}

void Shadow::find_changes(std::uint32_t page, PageMask& changed) const {
    const Page* rows = table_.page(page);
    const Page* copies = cells_.page(page);
    if (rows == nullptr || copies == nullptr) return;
    const auto compare_bits = [&]<class Bits>(Bits) {
        each_bit(rows->present.words, [&](std::size_t word) {
            const std::uint64_t unknown = rows->present.bits[word] & ~changed.bits[word];
            changed.bits[word] |=
                differing_cells<Bits>(rows->cells + word * 64 * table_.stride() + column_.offset,
                                      table_.stride(), copies->cells + word * 64 * sizeof(Bits), unknown);
            changed.words |= (changed.bits[word] != 0 ? 1U : 0U) << word;
        });
    };
    if (as_bits(*rows, *copies, compare_bits)) return;
    rows->present.each([&](unsigned offset) {
        if (!column_.ops->same(table_.row(*rows, offset) + column_.offset, cells_.row(*copies, offset)))
            changed.add(offset);
    });
}

void Shadow::update(std::uint32_t page, const PageMask& rows) {
    const Page& from = *table_.page(page);
    const Page& to = *cells_.page(page);
    const auto copy_bits = [&]<class Bits>(Bits) {
        const auto copy = [cells = from.cells + column_.offset, stride = table_.stride(),
                           copies = to.cells](std::size_t offset) {
            store(copies + offset * sizeof(Bits), load<Bits>(cells + offset * stride));
        };
        // Copying the holes too is quicker than stepping over a few.
        const std::size_t end = rows.last() + 1;
        if (rows.count() >= end / 2) return in_blocks(end, copy);
        for (const std::size_t offset : OffsetList(rows)) copy(offset);
    };
    if (as_bits(from, to, copy_bits)) return;
    rows.each([&](unsigned offset) { update(page * page_slots + offset, table_.row(from, offset)); });
}

void Shadow::copy_all() {
    cells_.clear();
    each_row(table_, [&](std::uint32_t slot, const std::byte* row) { add(slot, row); });
}

}  // namespace tabula::detail
