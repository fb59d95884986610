#include "storage/frozen.hpp"

#include <algorithm>
#include <mutex>

#include "base/simd.hpp"
#include "base/text.hpp"

namespace tabula::detail {
namespace {

std::shared_ptr<const KeyCopy> freeze_key_page(Store& store, KeyPage& keys) {
    store.keys.note_writes(keys);
    std::weak_ptr<const KeyCopy>& known = store.keys.copy_of(keys.index);
    std::shared_ptr<const KeyCopy> copy = known.lock();
    if (copy == nullptr) known = copy = std::make_shared<const KeyCopy>(keys, store.allocator());
    return copy;
}

/// Of the 64 rows that start at `a` and at `b`, those among `rows` that have the same bytes. `Size` is a
/// constant where it can be, so that a row takes a few instructions and no branch.
template <class Size>
std::uint64_t equal_rows(const std::byte* a, const std::byte* b, Size size, std::uint64_t rows) {
    std::uint64_t equal = 0;
    for (; rows != 0; rows &= rows - 1) {
        const std::size_t at = lowest_bit(rows) * size;
        equal |= (rows & -rows) & -static_cast<std::uint64_t>(std::memcmp(a + at, b + at, size) == 0);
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

/// Takes out of `rows` those that both direct pages have with the same bytes.
template <class Size> void remove_equal_rows(const Page& a, const Page& b, Size size, PageMask& rows) {
    rows.words = 0;
    for (unsigned word = 0; word < page_words; ++word) {
        if (const std::uint64_t shared = a.present.bits[word] & b.present.bits[word]) {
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

void remove_equal_rows_of_size(const Page& a, const Page& b, std::size_t size, PageMask& rows) {
    switch (size) {
    case 4: return remove_equal_rows(a, b, std::integral_constant<std::size_t, 4>{}, rows);
    case 8: return remove_equal_rows(a, b, std::integral_constant<std::size_t, 8>{}, rows);
    case 12: return remove_equal_rows(a, b, std::integral_constant<std::size_t, 12>{}, rows);
    case 16: return remove_equal_rows(a, b, std::integral_constant<std::size_t, 16>{}, rows);
    default: return remove_equal_rows(a, b, size, rows);
    }
}

void compare_pages(const PageCopy* before, const PageCopy* after, std::size_t comparable_bytes,
                   FunctionRef<void(Entity, const std::byte*, const std::byte*)> fn) {
    PageMask either = (before != nullptr ? before : after)->page.present;
    if (before != nullptr && after != nullptr) {
        either.words |= after->page.present.words;
        for (unsigned word = 0; word < page_words; ++word)
            either.bits[word] |= after->page.present.bits[word];
        if (comparable_bytes != 0 && comparable_bytes < boxed_row_size && !before->page.packed &&
            !after->page.packed) {
            remove_equal_rows_of_size(before->page, after->page, std::exchange(comparable_bytes, 0), either);
            // Another entity may have a row with the same bytes.
            each_other_generation(before->page.generations, after->page.generations, [&](unsigned offset) {
                if (before->page.has(offset)) either.add(offset);
            });
        }
    }
    either.each([&](unsigned offset) {
        const std::byte* old_row =
            before != nullptr && before->page.has(offset) ? before->row(offset) : nullptr;
        const std::byte* new_row = after != nullptr && after->page.has(offset) ? after->row(offset) : nullptr;
        if (old_row != nullptr && new_row != nullptr && before->entity(offset) == after->entity(offset)) {
            if (comparable_bytes == 0 || std::memcmp(old_row, new_row, comparable_bytes) != 0)
                fn(after->entity(offset), old_row, new_row);
            return;
        }
        if (old_row != nullptr) fn(before->entity(offset), old_row, nullptr);
        if (new_row != nullptr) fn(after->entity(offset), nullptr, new_row);
    });
}

}  // namespace

const std::byte* FrozenTable::find(Entity entity) const {
    const std::uint32_t slot = entity ? entity.slot() : singleton_slot;
    const auto found = std::ranges::lower_bound(pages, page_of(slot), {}, &PageCopy::index);
    if (found == pages.end() || (*found)->index != page_of(slot) || !(*found)->page.has(offset_of(slot)))
        return nullptr;
    return (*found)->entity(offset_of(slot)) == entity ? (*found)->row(offset_of(slot)) : nullptr;
}

void FrozenTable::show_in(Table& table) const {
    for (const auto& copy : pages) table.borrow(copy->index, copy->page);
}

const std::shared_ptr<const KeyCopy>& FrozenStore::key_page(std::uint32_t index) const {
    static const std::shared_ptr<const KeyCopy> none;
    const auto index_of = [](const std::shared_ptr<const KeyCopy>& copy) { return copy->page.index; };
    if (index < keys.size() && index_of(keys[index]) == index) return keys[index];  // no gap before it
    const auto found = std::ranges::lower_bound(keys, index, {}, index_of);
    return found != keys.end() && index_of(*found) == index ? *found : none;
}

bool FrozenStore::alive(Entity entity) const {
    const KeyCopy* copy = key_page(page_of(entity.slot())).get();
    return copy != nullptr && copy->page.holds(entity);
}

const FrozenTable* FrozenStore::find(std::string_view name) const {
    const auto found = std::ranges::lower_bound(
        tables, lower(name), {}, [](const FrozenTable& table) { return lower(table.schema->name); });
    return found != tables.end() && same_name(found->schema->name, name) ? &*found : nullptr;
}

FrozenTable freeze(Store& store, Table& table, PageSpan pages, bool writing) {
    const std::lock_guard lock(store.freezing);
    FrozenTable frozen{table.shared_schema(), {}};
    if (table.size() == 0) return frozen;
    std::shared_ptr<CopyStock> stock = table.copy_stock().lock();
    if (stock == nullptr)
        table.copy_stock() = stock = std::make_shared<CopyStock>(frozen.schema, store.allocator());
    frozen.pages.reserve(table.occupied_count());
    each_page(table, pages, [&](std::uint32_t index, Page& page) {
        table.note_writes(page, index, writing);
        std::weak_ptr<const PageCopy>& known = table.copy_of(index);
        std::shared_ptr<const PageCopy> copy = known.lock();
        if (copy == nullptr) {
            known = copy = std::make_shared<const PageCopy>(
                page, index, stock,
                table.schema().singleton ? nullptr : freeze_key_page(store, *store.keys.page(index)),
                table.row_times(page, index, writing));
        }
        frozen.pages.push_back(std::move(copy));
    });
    return frozen;
}

FrozenKeys freeze_keys(Store& store) {
    FrozenKeys frozen;
    store.keys.each_state_page([&](KeyPage& keys) { frozen.push_back(freeze_key_page(store, keys)); });
    return frozen;
}

FrozenStore freeze(Store& store, bool writing, const std::set<std::string>* only) {
    FrozenStore frozen;
    frozen.size = store.keys.state_size();
    if (only == nullptr) frozen.keys = freeze_keys(store);
    frozen.tables.reserve(store.tables().size());
    for (const auto& [name, table] : store.tables()) {
        if (!table->schema().is_transient() && (only == nullptr || only->contains(name)))
            frozen.tables.push_back(
                freeze(store, *table, only != nullptr ? all_pages : state_pages, writing));
    }
    return frozen;
}

bool is_unchanged(Table& table, const FrozenTable& frozen) {
    const bool has_only_state = table.occupied().next(first_local_page) == no_page;
    std::size_t pages = has_only_state ? table.occupied_count() : 0;
    if (!has_only_state) each_page(table, state_pages, [&](std::uint32_t, const Page&) { ++pages; });
    return pages == frozen.pages.size() && std::ranges::all_of(frozen.pages, [&](const auto& copy) {
               const Page* page = table.page(copy->index);
               return page != nullptr && !page->is_dirty() && is_same_copy(table.copy_of(copy->index), copy);
           });
}

bool is_unchanged(Keys& keys, const FrozenKeys& frozen) {
    std::size_t pages = 0;
    bool is_same = true;
    keys.each_state_page([&](const KeyPage& page) {
        is_same = is_same && pages < frozen.size() && !page.dirty &&
                  is_same_copy(keys.copy_of(page.index), frozen[pages]);
        ++pages;
    });
    return is_same && pages == frozen.size();
}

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

void each_difference(const FrozenTable& before, const FrozenTable& after,
                     FunctionRef<void(Entity, const std::byte*, const std::byte*)> fn) {
    const bool by_bytes = before.schema != nullptr && after.schema != nullptr && before.schema->trivial &&
                          before.schema->has_layout_of(*after.schema);
    auto old_page = before.pages.begin();
    auto new_page = after.pages.begin();
    while (old_page != before.pages.end() || new_page != after.pages.end()) {
        const std::uint32_t old_index = old_page != before.pages.end() ? (*old_page)->index : no_page;
        const std::uint32_t new_index = new_page != after.pages.end() ? (*new_page)->index : no_page;
        const PageCopy* old_copy = old_index <= new_index ? (old_page++)->get() : nullptr;
        const PageCopy* new_copy = new_index <= old_index ? (new_page++)->get() : nullptr;
        if (old_copy != new_copy) compare_pages(old_copy, new_copy, by_bytes ? before.schema->size : 0, fn);
    }
}

}  // namespace tabula::detail
