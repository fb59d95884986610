#include "storage/differences.hpp"

#include "base/simd.hpp"

namespace tabula::detail {
namespace {

/// A call of `memcmp` takes several times as long as a short row does.
TABULA_INLINE bool have_same_bytes(const std::byte* a, const std::byte* b, std::size_t size) {
    if (size < 8) return std::memcmp(a, b, size) == 0;
    const auto differing_at = [&](std::size_t at) {
        return load<std::uint64_t>(a + at) ^ load<std::uint64_t>(b + at);
    };
    std::uint64_t differing = differing_at(size - 8);
    for (std::size_t at = 0; at + 8 < size; at += 8) differing |= differing_at(at);
    return differing == 0;
}

/// Of the 64 rows that start at `a` and at `b`, those among `rows` that have the same bytes. `Size` is a
/// constant where it can be, so that a row takes a few instructions and no branch.
template <class Size>
std::uint64_t equal_rows(const std::byte* a, const std::byte* b, Size size, std::uint64_t rows) {
    std::uint64_t equal = 0;
    for (; rows != 0; rows &= rows - 1) {
        const std::size_t at = lowest_bit(rows) * size;
        equal |= (rows & -rows) & -static_cast<std::uint64_t>(have_same_bytes(a + at, b + at, size));
    }
    return equal;
}

#ifdef TABULA_SSE2
/// Most rows of a direct page are there, so it is quicker to compare them all, four at a time.
std::uint64_t equal_rows(const std::byte* a, const std::byte* b,
                         std::integral_constant<std::size_t, 8> /*size*/, std::uint64_t rows) {
    const auto equal_halves = [&](unsigned row) {
        return _mm_castsi128_ps(
            _mm_cmpeq_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(a) + row / 2),
                            _mm_loadu_si128(reinterpret_cast<const __m128i*>(b) + row / 2)));
    };
    // The cells may end with the last row.
    const auto whole = static_cast<unsigned>(std::bit_width(rows)) / 4 * 4;
    std::uint64_t equal = 0;
    for (unsigned row = 0; row < whole; row += 4) {
        const __m128 first = equal_halves(row);
        const __m128 second = equal_halves(row + 2);
        const __m128 both =
            _mm_and_ps(_mm_shuffle_ps(first, second, 0x88), _mm_shuffle_ps(first, second, 0xDD));
        equal |= static_cast<std::uint64_t>(_mm_movemask_ps(both)) << row;
    }
    return (equal & rows) | equal_rows(a, b, std::size_t{8}, whole < 64 ? rows >> whole << whole : 0);
}
#endif

/// Takes out of `rows` those of `staying` that have the same bytes in both direct pages.
template <class Size>
void remove_equal_rows(const Page& a, const Page& b, Size size, const PageMask& staying, PageMask& rows) {
    rows.words = 0;
    for (unsigned word = 0; word < page_words; ++word) {
        if (const std::uint64_t shared = staying.bits[word]) {
            const std::byte* const old_rows = a.cells + word * 64 * size;
            const std::byte* const new_rows = b.cells + word * 64 * size;
            // Most writes change a few rows of a page. The holes between rows are copied with them.
            const bool are_all_equal =
                std::memcmp(old_rows, new_rows, static_cast<std::size_t>(std::bit_width(shared)) * size) == 0;
            rows.bits[word] &= ~(are_all_equal ? shared : equal_rows(old_rows, new_rows, size, shared));
        }
        rows.words |= (rows.bits[word] != 0 ? 1U : 0U) << word;
    }
}

void remove_equal_rows_of_size(const Page& a, const Page& b, std::size_t size, const PageMask& staying,
                               PageMask& rows) {
    switch (size) {
    case 4: return remove_equal_rows(a, b, std::integral_constant<std::size_t, 4>{}, staying, rows);
    case 8: return remove_equal_rows(a, b, std::integral_constant<std::size_t, 8>{}, staying, rows);
    case 12: return remove_equal_rows(a, b, std::integral_constant<std::size_t, 12>{}, staying, rows);
    case 16: return remove_equal_rows(a, b, std::integral_constant<std::size_t, 16>{}, staying, rows);
    default: return remove_equal_rows(a, b, size, staying, rows);
    }
}

/// The slots in which both pages have a row, and of the same entity.
PageMask rows_that_stay(const Page& before, const Page& after) {
    PageMask staying = PageMask::from_words(
        [&](unsigned word) { return before.present.bits[word] & after.present.bits[word]; });
    each_other_generation(before.generations, after.generations,
                          [&](unsigned offset) { staying.remove(offset); });
    return staying;
}

void compare_pages(const PageCopy& before, const PageCopy& after, std::size_t comparable_bytes,
                   OnDifference fn) {
    const PageMask staying = rows_that_stay(before.page, after.page);
    PageMask suspects = PageMask::from_words(
        [&](unsigned word) { return before.page.present.bits[word] | after.page.present.bits[word]; });
    const bool is_direct = before.is_direct() && after.is_direct();
    if (is_direct && comparable_bytes != 0)
        remove_equal_rows_of_size(before.page, after.page, comparable_bytes, staying, suspects);
    // Copies, which the compiler need not read again after each call.
    const std::byte* const old_cells = before.page.cells;
    const std::byte* const new_cells = after.page.cells;
    const std::size_t old_size = before.schema().size;
    const std::size_t new_size = after.schema().size;
    suspects.each([&](unsigned offset) {
        if (!staying.has(offset)) [[unlikely]] {
            if (before.page.has(offset)) fn(before.entity(offset), before.row(offset), nullptr);
            if (after.page.has(offset)) fn(after.entity(offset), nullptr, after.row(offset));
        } else if (is_direct) {
            fn(after.entity(offset), old_cells + offset * old_size, new_cells + offset * new_size);
        } else if (comparable_bytes == 0 ||
                   !have_same_bytes(before.row(offset), after.row(offset), comparable_bytes)) {
            fn(after.entity(offset), before.row(offset), after.row(offset));
        }
    });
}

}  // namespace

void each_different_key_page(const FrozenStore& before, const FrozenStore& after,
                             FunctionRef<void(std::uint32_t, const KeyCopy*, const KeyCopy*)> fn) {
    PageSet pages;
    for (const FrozenStore* store : {&before, &after}) {
        for (const auto& keys : store->keys) pages.insert(keys->page.index);
    }
    for (std::uint32_t page = pages.next(0); page != no_page; page = pages.next(page + 1)) {
        if (before.key_page(page) != after.key_page(page))
            fn(page, before.key_page(page).get(), after.key_page(page).get());
    }
}

void each_difference(const FrozenTable& before, const FrozenTable& after, OnDifference fn) {
    const bool by_bytes = before.schema != nullptr && after.schema != nullptr && before.schema->trivial &&
                          before.schema->has_layout_of(*after.schema);
    auto old_page = before.pages.begin();
    auto new_page = after.pages.begin();
    while (old_page != before.pages.end() || new_page != after.pages.end()) {
        const std::uint32_t old_index = old_page != before.pages.end() ? (*old_page)->index : no_page;
        const std::uint32_t new_index = new_page != after.pages.end() ? (*new_page)->index : no_page;
        const PageCopy* old_copy = old_index <= new_index ? (old_page++)->get() : nullptr;
        const PageCopy* new_copy = new_index <= old_index ? (new_page++)->get() : nullptr;
        if (old_copy == nullptr) {
            new_copy->each([&](Entity entity, const std::byte* row) { fn(entity, nullptr, row); });
        } else if (new_copy == nullptr) {
            old_copy->each([&](Entity entity, const std::byte* row) { fn(entity, row, nullptr); });
        } else if (old_copy != new_copy) {
            compare_pages(*old_copy, *new_copy, by_bytes ? before.schema->size : 0, fn);
        }
    }
}

}  // namespace tabula::detail
