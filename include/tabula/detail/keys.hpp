#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <tabula/detail/page.hpp>
#include <tabula/detail/pool.hpp>
#include <tabula/host.hpp>

namespace tabula::detail {

/// A set of tables, for whose entities some pages are kept.
struct Shape : std::enable_shared_from_this<Shape> {
    /// The lowest of `open_pages`, or null.
    KeyPage* open = nullptr;
    /// This shape's pages that have a free slot.
    PageSet open_pages;
    /// Lower case and sorted.
    std::vector<std::string> tables;
    std::uint64_t hash = 0;
    KeyRange range = KeyRange::state;
};

/// Hands out keys. Which key comes next depends on the generations and page shapes alone.
class Keys {
public:
    TABULA_API Keys(Allocator* allocator, std::uint32_t max_pages);
    Keys(const Keys&) = delete;
    Keys& operator=(const Keys&) = delete;
    TABULA_API ~Keys();

    /// Null for a page that was never used.
    TABULA_INLINE KeyPage* page(std::uint32_t index) const { return pages_.get(index); }
    /// Calls `fn(page)` for each page that has been used, in order.
    template <class Fn> void each_page(Fn fn) const { each_page_in(0, no_page, fn); }
    template <class Fn> void each_state_page(Fn fn) const { each_page_in(0, first_local_page, fn); }
    /// One more than the last page of the state that has been used.
    std::uint32_t page_count() const { return state_.end_page; }
    /// Of the state. Local entities have as many again, up to 2^20.
    std::uint32_t max_pages() const { return max_pages_; }
    TABULA_API std::uint32_t max_pages(KeyRange range) const;
    /// Of both ranges.
    std::size_t size() const { return size_; }
    TABULA_API std::size_t state_size() const;

    TABULA_INLINE bool alive(Entity entity) const {
        const KeyPage* keys = page(page_of(entity.slot()));
        return keys != nullptr && keys->holds(entity);
    }
    /// The slot must be alive.
    Entity entity(std::uint32_t slot) const { return page(page_of(slot))->entity(offset_of(slot)); }

    /// The one shape with these table names, in any order and case. It stays until `swap_state` or the next
    /// call below.
    TABULA_API Shape& shape(std::vector<std::string> tables, KeyRange range = KeyRange::state);
    /// Forgets the shapes that no page has.
    TABULA_API void forget_unused_shapes();
    /// Forgets the pages of the state that are as if they had never been used.
    TABULA_API void forget_unused_pages();

    /// The page that the shape's next spawn goes to, or null if the keys have run out. A page that is
    /// newly given to the shape must be taken from at once.
    TABULA_API KeyPage* open_page(Shape& shape);

    /// Brings the page's lowest free slot to life.
    TABULA_INLINE Entity take(KeyPage& keys) {
        const unsigned offset = keys.lowest_free;
        occupy(keys, offset);
        if (offset + 1 < page_slots && keys.free.has(offset + 1)) [[likely]] {
            keys.lowest_free = offset + 1;
        } else {
            find_free(keys);
        }
        return keys.entity(offset);
    }

    /// The slot's state (see `KeyPage::dead`), whether or not its page exists.
    TABULA_API std::uint32_t state(std::uint32_t slot) const;

    /// Brings a given key to life. Its slot must be free and within `max_pages`. An empty page gets `shape`.
    TABULA_API void take_at(Entity entity, Shape& shape);

    /// Ends a live key and leaves `state` in its slot.
    TABULA_API void release(KeyPage& keys, unsigned offset, std::uint32_t state);
    /// The state that a destroyed key leaves behind.
    static constexpr std::uint32_t successor(Entity entity) {
        return (entity.generation() + 1) | KeyPage::dead;
    }

    /// Gives a slot that is not alive another such state. It must be within `max_pages`.
    TABULA_API void set_free_state(std::uint32_t slot, std::uint32_t state);
    /// Keeps a page that has a live key for another shape.
    TABULA_API void set_shape(KeyPage& keys, Shape& shape);

    /// Sets a page that was never used from saved states. A page with a live key gets `shape`.
    TABULA_API void restore_page(std::uint32_t index, const std::uint32_t* states, Shape& shape);

    /// If the page is dirty, forgets its hash and its copy, and marks it clean.
    TABULA_API void note_writes(KeyPage& keys);
    /// The copy that a page last equalled.
    TABULA_API std::weak_ptr<const KeyCopy>& copy_of(std::uint32_t index);
    /// Makes a page equal to a copy or, if that is null, as if it was never used.
    TABULA_API void overwrite(std::uint32_t index, const std::shared_ptr<const KeyCopy>& copy);

    /// Each keeps its local keys.
    TABULA_API void swap_state(Keys& other) noexcept;

private:
    struct Shapes;
    /// What each range has to itself.
    struct Range {
        Range(Allocator* allocator, std::uint32_t first_page);

        /// One more than its last page that has been used.
        std::uint32_t end_page;
        std::unique_ptr<Shapes> shapes;
        Pool headers;
        Pool generations;
    };

    Range& range(KeyRange which) { return which == KeyRange::state ? state_ : local_; }
    template <class Fn> void each_page_in(std::uint32_t first, std::uint32_t end, Fn&& fn) const {
        for (std::uint32_t index = used_.next(first); index < end; index = used_.next(index + 1))
            fn(*page(index));
    }

    TABULA_INLINE void occupy(KeyPage& keys, unsigned offset) {
        keys.alive[offset / 64] |= std::uint64_t{1} << (offset % 64);
        keys.free.remove(offset);
        keys.dirty = true;
        ++keys.count;
        ++size_;
    }
    TABULA_API std::uint32_t* own_generations(KeyPage& keys);
    TABULA_API void set_generation(KeyPage& keys, unsigned offset, std::uint32_t generation);
    TABULA_API KeyPage& make_page(std::uint32_t index);
    TABULA_API void assign(KeyPage& keys, Shape& shape);
    /// After slots were taken.
    TABULA_API void find_free(KeyPage& keys);
    TABULA_API void close(KeyPage& keys);
    TABULA_API static void reopen(KeyPage& keys);

    PageArray<KeyPage*> pages_;
    std::size_t size_ = 0;
    std::uint32_t max_pages_;
    PageArray<std::weak_ptr<const KeyCopy>> copies_;
    PageSet used_;
    /// Pages below the end of their range that have no shape and a free slot.
    PageSet vacant_;
    Range state_;
    Range local_;
};

}  // namespace tabula::detail
