// The slots are cut into pages. A KeyPage holds a page's generations, and a Page one table's rows there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <tabula/detail/config.hpp>
#include <tabula/detail/key_range.hpp>
#include <tabula/entity.hpp>

namespace tabula::detail {

inline constexpr unsigned page_slots = 1024;
inline constexpr unsigned page_words = page_slots / 64;
/// How many more places than offsets a list of them needs, since it is written eight at a time.
inline constexpr unsigned offsets_slack = 8;
inline constexpr std::uint32_t no_page = 0xFFFFFFFF;

TABULA_INLINE constexpr std::uint32_t page_of(std::uint32_t slot) { return slot / page_slots; }
TABULA_INLINE constexpr unsigned offset_of(std::uint32_t slot) { return slot % page_slots; }

inline constexpr std::uint32_t first_local_page = page_of(first_local_slot);
TABULA_INLINE constexpr bool is_local_slot(std::uint32_t slot) { return slot >= first_local_slot; }
constexpr KeyRange range_of_page(std::uint32_t index) {
    return index < first_local_page ? KeyRange::state : KeyRange::local;
}
constexpr KeyRange range_of(Entity entity) { return entity.is_local() ? KeyRange::local : KeyRange::state; }

template <class T> using PageArray = TwoRangeArray<T, first_local_page>;

/// A set of offsets in a page.
struct PageMask {
    /// Bit w says that `bits[w]` is not zero. The other words are zero only where a type says so.
    std::uint32_t words;
    std::uint64_t bits[page_words];

    /// The mask whose words are what `bits_of(word)` gives. They are all valid.
    template <class Fn> static PageMask from_words(Fn bits_of) {
        PageMask mask = {};
        for (unsigned word = 0; word < page_words; ++word) {
            mask.bits[word] = bits_of(word);
            mask.words |= (mask.bits[word] != 0 ? 1U : 0U) << word;
        }
        return mask;
    }

    TABULA_INLINE bool has(unsigned offset) const { return ((bits[offset / 64] >> (offset % 64)) & 1) != 0; }
    TABULA_INLINE void add(unsigned offset) {
        bits[offset / 64] |= std::uint64_t{1} << (offset % 64);
        words |= 1U << (offset / 64);
    }
    TABULA_INLINE void remove(unsigned offset) {
        bits[offset / 64] &= ~(std::uint64_t{1} << (offset % 64));
        if (bits[offset / 64] == 0) words &= ~(1U << (offset / 64));
    }
    /// The mask must not be empty.
    TABULA_INLINE unsigned first() const {
        const unsigned word = lowest_bit(words);
        return word * 64 + lowest_bit(bits[word]);
    }
    /// Zero if the mask is empty.
    unsigned last() const {
        if (words == 0) return 0;
        const auto word = static_cast<unsigned>(std::bit_width(words)) - 1;
        return word * 64 + static_cast<unsigned>(std::bit_width(bits[word])) - 1;
    }
    /// This mask's words must all be valid.
    bool covers(const PageMask& other) const {
        std::uint64_t missing = 0;
        for (std::uint32_t left = other.words; left != 0; left &= left - 1) {
            missing |= other.bits[lowest_bit(left)] & ~bits[lowest_bit(left)];
        }
        return missing == 0;
    }
    /// It compares only the words that are valid.
    bool operator==(const PageMask& other) const {
        if (words != other.words) return false;
        std::uint64_t differing = 0;
        if (words == (1U << page_words) - 1) {
            for (unsigned word = 0; word < page_words; ++word) differing |= bits[word] ^ other.bits[word];
        } else {
            for (std::uint32_t left = words; left != 0; left &= left - 1)
                differing |= bits[lowest_bit(left)] ^ other.bits[lowest_bit(left)];
        }
        return differing == 0;
    }
    unsigned count() const {
        unsigned total = 0;
        for (std::uint32_t left = words; left != 0; left &= left - 1)
            total += count_bits(bits[lowest_bit(left)]);
        return total;
    }
    /// Calls `fn(offset)` in rising order.
    template <class Fn> TABULA_INLINE void each(Fn fn) const {
        for (std::uint32_t left = words; left != 0; left &= left - 1) {
            const unsigned word = lowest_bit(left);
            for (std::uint64_t rest = bits[word]; rest != 0; rest &= rest - 1)
                fn(word * 64 + lowest_bit(rest));
        }
    }
};

/// A set of page numbers, with a summary, so that walking it costs in proportion to its members.
class PageSet {
public:
    TABULA_API void insert(std::uint32_t page);
    TABULA_API void erase(std::uint32_t page);
    /// The members from 64 * `index` on, as bits.
    std::uint64_t word(std::uint32_t index) const { return index == 0 ? first_word_ : words_.get(index); }
    /// The first index from `from` on whose word is not zero, or `no_page`.
    std::uint32_t next_word(std::uint32_t from) const {
        return from == 0 && first_word_ != 0            ? 0
               : words_.next_with_room(from) != no_page ? search(from)
                                                        : no_page;
    }
    /// The first member from `from` on, or `no_page`.
    TABULA_API std::uint32_t next(std::uint32_t from) const;

    /// Frees its memory.
    void clear();
    void swap_state(PageSet& other) noexcept;

private:
    TABULA_API std::uint32_t search(std::uint32_t from) const;

    /// A copy, so that a small world never reads the arrays.
    std::uint64_t first_word_ = 0;
    TwoRangeArray<std::uint64_t, first_local_page / 64> words_;
    TwoRangeArray<std::uint64_t, first_local_page / 64 / 64> summary_;
};

class Table;
struct Page;
struct Shape;
class PageCopy;
struct KeyCopy;

/// The generations of every page in which no slot has had a second one. Sharing them saves 4 bytes an
/// entity, and a cache miss in each look-up.
inline constexpr std::uint32_t first_generations[page_slots] = {};

struct KeyPage {
    /// A slot's state is its generation if it is alive, and otherwise its next generation with this bit.
    static constexpr std::uint32_t dead = 0x80000000;
    static constexpr std::uint32_t retired = 0xFFFFFFFF;

    struct Resident {
        Table* table;
        Page* page;
    };

    /// Each slot's generation, or its next one.
    const std::uint32_t* generations = first_generations;
    std::uint32_t index = 0;
    /// The first of `free`, kept so that a spawn need not wait for a search.
    std::uint32_t lowest_free = 0;
    std::uint16_t count = 0;
    /// Written since note was last taken, so that its `hash` and its latest copy no longer hold.
    bool dirty = true;
    bool owns_generations = false;
    /// The tables with rows here, in an order that depends on their names alone.
    std::vector<Resident> residents;
    /// Null while no entity here is alive.
    Shape* shape = nullptr;
    std::uint64_t alive[page_words] = {};
    /// Slots that a spawn may take. Every word is valid.
    PageMask free = {};
    std::uint64_t hash = 0;

    TABULA_INLINE bool is_alive(unsigned offset) const {
        return ((alive[offset / 64] >> (offset % 64)) & 1) != 0;
    }
    TABULA_INLINE bool holds(Entity entity) const {
        const unsigned offset = offset_of(entity.slot());
        return is_alive(offset) && generations[offset] == entity.generation();
    }
    std::uint32_t state(unsigned offset) const { return generations[offset] | (is_alive(offset) ? 0 : dead); }
    /// The slot must be alive.
    TABULA_INLINE Entity entity(unsigned offset) const {
        return {index * page_slots + offset, generations[offset]};
    }
};

/// A page is direct (a row sits at its offset) or packed (the rows sit side by side, in slot order).
struct Page {
    static constexpr std::uint8_t by_table = 1;
    static constexpr std::uint8_t by_views = 2;
    /// The table's `RowClock` does not know which rows were written.
    static constexpr std::uint8_t any_row = 4;

    std::byte* cells = nullptr;
    /// The same as its key page's.
    const std::uint32_t* generations = first_generations;
    std::uint16_t count = 0;
    std::uint16_t capacity = 0;
    /// With fewer rows than this the page is laid out anew.
    std::uint16_t floor = 1;
    bool packed = false;
    /// Who has yet to take note of a write.
    std::uint8_t unnoted = by_table | by_views | any_row;
    /// Every word is valid.
    PageMask present = {};
    /// In a packed page, which has at most 256 rows, the number in the words before each word.
    std::uint8_t before[page_words] = {};
    /// Zero if it is not known.
    std::uint64_t hash = 0;
    /// When a view last took note of a write, by the world's `WriteClock`.
    std::uint64_t stamp = 0;

    TABULA_INLINE void mark_written() { unnoted = by_table | by_views | any_row; }
    /// Whether it has been written since its table last took note, so that its hash and its latest copy no
    /// longer hold.
    bool is_dirty() const { return (unnoted & by_table) != 0; }
    void mark_clean() { unnoted &= by_views | any_row; }

    TABULA_INLINE bool has(unsigned offset) const { return present.has(offset); }
    /// Whether the entity, whose slot lies in this page, is alive and has a row here.
    TABULA_INLINE bool holds(Entity entity) const {
        const unsigned offset = offset_of(entity.slot());
        return has(offset) && generations[offset] == entity.generation();
    }

    /// Up to its last row.
    std::size_t cells_in_use() const { return position(present.last()) + 1; }

    /// The index in `cells` of the row at this offset.
    TABULA_INLINE std::size_t position(unsigned offset) const {
        if (!packed) [[likely]]
            return offset;
        return before[offset / 64] + count_bits(present.bits[offset / 64] << 1 << (~offset % 64));
    }
};

}  // namespace tabula::detail
