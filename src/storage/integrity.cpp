#include "storage/integrity.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "storage/checksum.hpp"

namespace tabula::detail {
namespace {

bool contains(const PageSet& set, std::uint32_t page) { return set.next(page) == page; }

bool summary_is_right(const PageMask& mask) {
    return mask.words == PageMask::from_words([&](unsigned word) { return mask.bits[word]; }).words;
}

/// Whether what is remembered of a clean page agrees with its true hash.
template <class Copy, class... Schemas>
bool is_current(std::uint64_t hash, std::uint64_t remembered, const std::weak_ptr<const Copy>& known,
                const Schemas&... schema) {
    const std::shared_ptr<const Copy> copy = known.lock();
    return (remembered == 0 || remembered == hash) &&
           (copy == nullptr || hash_page(schema..., copy->page) == hash);
}

/// What is wrong with the page, or null.
const char* key_page_fault(Keys& all, const KeyPage& keys) {
    unsigned alive = 0;
    for (unsigned offset = 0; offset < page_slots; ++offset) {
        const std::uint32_t state = keys.state(offset);
        alive += state < KeyPage::dead ? 1 : 0;
        if (keys.free.has(offset) != (state >= KeyPage::dead && state != KeyPage::retired))
            return "free slots";
    }
    if (alive != keys.count || !summary_is_right(keys.free)) return "counts";
    if (keys.free.words != 0 && keys.lowest_free != keys.free.first()) return "lowest free slot";
    if ((keys.shape == nullptr) != (alive == 0)) return "shape";
    if (keys.shape != nullptr) {
        if (keys.shape->range != range_of_page(keys.index)) return "range";
        if (contains(keys.shape->open_pages, keys.index) != (keys.free.words != 0)) return "open pages";
        if (keys.shape->open != all.page(keys.shape->open_pages.next(0))) return "first open page";
    }
    for (const KeyPage::Resident& resident : keys.residents) {
        if (resident.table->page(keys.index) != resident.page ||
            !contains(resident.table->occupied(), keys.index))
            return "list of tables";
    }
    return keys.dirty || is_current(hash_page(keys), keys.hash, all.copy_of(keys.index)) ? nullptr
                                                                                         : "hash or copy";
}

const char* layout_fault(Table& table, std::uint32_t index, const Page& page) {
    if (page.count == 0 || page.count != page.present.count() || !summary_is_right(page.present))
        return "counts";
    const char* fault = nullptr;
    std::size_t rank = 0;
    page.present.each([&](unsigned offset) {
        const std::size_t position = page.position(offset);
        if (position >= page.capacity || (page.packed && position != rank)) fault = "row positions";
        ++rank;
    });
    if (fault != nullptr) return fault;
    return page.is_dirty() || is_current(hash_page(table.schema(), page), page.hash, table.copy_of(index),
                                         table.schema())
               ? nullptr
               : "hash or copy (a write was missed)";
}

const char* page_fault(const Store& store, Table& table, std::uint32_t index, const Page& page) {
    if (!table.schema().singleton) {
        const KeyPage* keys = store.keys.page(index);
        if (keys == nullptr || (keys->owns_generations && page.generations != keys->generations))
            return "key page";
        for (unsigned word = 0; word < page_words; ++word) {
            if ((page.present.bits[word] & ~keys->alive[word]) != 0) return "keys (a row of a dead one)";
        }
        if (std::ranges::count(keys->residents, &table, &KeyPage::Resident::table) != 1)
            return "key page's list";
    }
    return layout_fault(table, index, page);
}

Status check_table(const Store& store, Table& table) {
    std::size_t rows = 0;
    std::uint32_t pages = 0;
    for (std::uint32_t index = table.occupied().next(0); index != no_page;
         index = table.occupied().next(index + 1)) {
        const Page* page = table.page(index);
        if (const char* fault = page != nullptr ? page_fault(store, table, index, *page) : "summary")
            return fail(ErrorCode::corrupt, "table {}, page {}: wrong {}", table.schema().name, index, fault);
        rows += page->count;
        ++pages;
    }
    if (rows == table.size() && pages == table.occupied_count()) return {};
    return fail(ErrorCode::corrupt, "table {}: wrong totals", table.schema().name);
}

}  // namespace

Status check_integrity(Store& store) {
    std::size_t alive = 0;
    Status status;
    store.keys.each_page([&](const KeyPage& keys) {
        if (const char* fault = key_page_fault(store.keys, keys); fault != nullptr && !failed(status))
            status = fail(ErrorCode::corrupt, "keys, page {}: wrong {}", keys.index, fault);
        alive += keys.count;
    });
    if (failed(status)) return status;
    if (alive != store.keys.size()) return fail(ErrorCode::corrupt, "keys: wrong total");
    for (const auto& [name, table] : store.tables()) TABULA_TRY(check_table(store, *table));
    return {};
}

}  // namespace tabula::detail
