#include <tabula/detail/loop.hpp>

#include "base/simd.hpp"
#include "exec/offset_cache.hpp"
#include "rules/mutation.hpp"

namespace tabula::detail {

Loop::Loop(HotState& hot, const Term* terms, unsigned count, RowList* lists, const Share* share)
    : LoopLock(hot, terms, count),
      lists_(lists),
      refusal_(share == nullptr ? admit(hot, terms, count) : Status()),
      next_shared_(share != nullptr ? share->data() : nullptr),
      last_shared_(share != nullptr ? &share->back() : nullptr),
      join_(terms, count, pages_) {
    join_.mask().words = 0;
    for (unsigned i = 0; i < count; ++i) {
        if (terms[i].table->dropped() && !failed(refusal_)) refusal_ = dropped_table(hot, *terms[i].table);
        reading_ |= (terms[i].reads ? 1U : 0U) << i;
    }
}

TABULA_INLINE bool Loop::move_to_page() {
    if (next_shared_ != nullptr) return next_shared_ <= last_shared_ && join_.seek(*next_shared_++);
    return !failed(refusal_) && join_.next();
}

TABULA_INLINE void Loop::note_writing(const Term& term, Page& page) {
    if (!term.writes || next_shared_ != nullptr) return;
    page.mark_written();
    if (term.table->rules != nullptr || hot_.scopes != 0)
        hand_out_rows(live_store_of(hot_), *term.table, join_.index(), join_.mask());
}

bool Loop::next_page() {
    if (!move_to_page()) return false;
    each_bit(reading_, [&](unsigned i) {
        if (pages_[i] != nullptr) note_writing(terms()[i], *pages_[i]);
    });
    return true;
}

std::size_t Loop::list_page_entities(Entity* entities) const {
    std::size_t count = 0;
    join_.mask().each(
        [&, &keys = *hot_.keys->page(page())](unsigned offset) { entities[count++] = keys.entity(offset); });
    return count;
}

TABULA_INLINE bool Loop::list_page() {
    if (thread_.unsettled) take_rows_back(thread_);
    if (!move_to_page()) return false;
    keys_ = hot_.keys->page(join_.index());
    bool flat = true;
    RowList* list = lists_;
    for (std::uint32_t left = reading_; left != 0; left &= left - 1, ++list) {
        const Term& term = terms()[lowest_bit(left)];
        Page* const page = pages_[lowest_bit(left)];
        (*list)[0] = page != nullptr ? page->cells : nullptr;
        (*list)[1] = nullptr;
        if (term.table->boxed()) flat = false;
        if (page == nullptr) continue;
        note_writing(term, *page);
        if (page->packed || (term.role != Role::required && !page->present.covers(join_.mask())))
            flat = false;
    }
    flat_ = flat;
    // A smaller world lies in the cache.
    constexpr std::size_t fewest_to_prefetch = std::size_t{1} << 16;
    if (hot_.keys->size() >= fewest_to_prefetch) choose_prefetches();
    return true;
}

void Loop::choose_prefetches() {
    const std::uint32_t upcoming =
        next_shared_ != nullptr ? *std::min(next_shared_, last_shared_) : join_.upcoming();
    if (upcoming == join_.index()) return;
    RowList* list = lists_;
    each_bit(reading_, [&](unsigned i) {
        const Page* ahead = terms()[i].table->page(upcoming);
        (*list++)[1] = ahead != nullptr && ahead->capacity == page_slots ? ahead->cells : nullptr;
    });
}

/// For a page with holes all over it. In one that is nearly full, blocks of full words are quicker.
TABULA_INLINE bool Loop::take_kept_offsets() {
    PageMask& mask = join_.mask();
    const unsigned first = lowest_bit(mask.words);
    const auto is_full = [&](unsigned word) {
        return (mask.words >> word & 1) != 0 && mask.bits[word] == ~std::uint64_t{0};
    };
    if (mask.words >> first == 1 || is_full(first) || is_full(first + 1)) return false;
    const OffsetList* kept =
        made_once(thread_.workspace->offsets)
            .list_for(join_.index(), mask, thread_.loop_lock == this && !is_in_loop(outer()));
    if (kept == nullptr) return false;
    first_word_ = end_word_ = 0;
    offsets_ = kept->begin();
    size_ = static_cast<unsigned>(kept->size());
    mask.words = 0;
    return true;
}

TABULA_INLINE void Loop::take_flat_step() {
    const PageMask& mask = join_.mask();
    std::uint32_t words = mask.words;
    const auto is_full = [&](unsigned word) {
        return (words >> word & 1) != 0 && mask.bits[word] == ~std::uint64_t{0};
    };
    unsigned word = first_word_ = lowest_bit(words);
    while (is_full(word)) ++word;
    end_word_ = word;
    offsets_ = own_offsets_;
    std::uint16_t* end = own_offsets_;
    for (words = words >> word << word; words != 0; words &= words - 1) {
        word = lowest_bit(words);
        // Fewer full words than these are not worth a step of their own.
        if (is_full(word) && is_full(word + 1) && is_full(word + 2)) break;
        end = detail::list_offsets(mask.bits[word], word, end);
    }
    size_ = static_cast<unsigned>(end - offsets_);
    join_.mask().words = words;
}

bool Loop::next() {
    if (join_.mask().words == 0) {
        if (!list_page()) return false;
        if (flat_ && take_kept_offsets()) return true;
    }
    flat_ ? take_flat_step() : take_listed_step();
    return true;
}

void Loop::take_listed_step() {
    PageMask& left = join_.mask();
    step_.words = 0;
    for (unsigned room = list_rows; left.words != 0; left.words &= left.words - 1) {
        const unsigned word = lowest_bit(left.words);
        const unsigned rows = count_bits(left.bits[word]);
        if (rows > room) break;
        room -= rows;
        step_.words |= 1U << word;
        step_.bits[word] = left.bits[word];
    }
    size_ = 0;
    RowList* list = lists_;
    Page* const* page = pages_;
    for (const Term& term : terms()) {
        if (term.reads) size_ = term.table->locate(*page, step_, *list++);
        ++page;
    }
}

bool Loop::next_run() {
    PageMask& left = join_.mask();
    if (left.words == 0 && !list_page()) return false;
    const unsigned first = left.first();
    unsigned end = first;
    step_.words = 0;
    do {
        const unsigned word = end / 64;
        const std::uint64_t bits = left.bits[word];
        const std::uint64_t rest = bits & (bits + (bits & -bits));  // without its lowest run
        step_.words |= 1U << word;
        step_.bits[word] = bits ^ rest;
        left.bits[word] = rest;
        left.words ^= (rest == 0 ? 1U : 0U) << word;
        end += count_bits(bits ^ rest);
    } while (left.words != 0 && left.first() == end);
    size_ = end - first;
    RowList* list = lists_;
    Page* const* page = pages_;
    for (const Term& term : terms()) {
        if (term.reads) (*list++)[0] = term.table->row(**page, first);
        ++page;
    }
    return true;
}

std::size_t Loop::count() {
    std::size_t total = 0;
    while (!failed(refusal_) && join_.next()) total += join_.mask().count();
    const Status reported = finish();
    return total;
}

std::size_t Loop::list_offsets(std::uint16_t* offsets) const {
    std::size_t count = 0;
    step_.each([&](unsigned offset) { offsets[count++] = static_cast<std::uint16_t>(offset); });
    return count;
}

void Loop::list_entities(Entity* entities) const {
    step_.each([&](unsigned offset) { ::new (entities++) Entity(keys_->entity(offset)); });
}

}  // namespace tabula::detail
