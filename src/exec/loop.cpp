#include <tabula/detail/loop.hpp>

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
    }
}

bool Loop::next_page() {
    if (next_shared_ != nullptr) return next_shared_ <= last_shared_ && join_.seek(*next_shared_++);
    if (failed(refusal_) || !join_.next()) return false;
    Page* const* page = pages_;
    for (const Term& term : terms()) {
        Page* const found = *page++;
        if (!term.writes || found == nullptr) continue;
        found->mark_written();
        if (term.table->rules != nullptr || hot_.scopes != 0)
            hand_out_rows(live_store_of(hot_), *term.table, join_.index(), mask());
    }
    return true;
}

bool Loop::list_page() {
    if (thread_.unsettled) take_rows_back(thread_);
    if (!next_page()) return false;
    keys_ = hot_.keys->page(join_.index());
    flat_ = true;
    const std::uint32_t upcoming =
        next_shared_ != nullptr ? *std::min(next_shared_, last_shared_) : join_.upcoming();
    RowList* list = lists_;
    Page* const* page = pages_;
    for (const Term& term : terms()) {
        Page* const found = *page++;
        if (!term.reads) continue;
        const Page* ahead = term.table->page(upcoming);
        (*list)[0] = found != nullptr ? found->cells : nullptr;
        (*list++)[1] =
            ahead != nullptr && ahead != found && ahead->capacity == page_slots ? ahead->cells : nullptr;
        flat_ = flat_ && !term.table->boxed();
        if (found == nullptr) continue;
        flat_ = flat_ && !found->packed && (term.role == Role::required || found->present.covers(mask()));
    }
    return true;
}

bool Loop::next() {
    PageMask& left = join_.mask();
    if (flat_ || left.words == 0) {
        if (!list_page()) return false;
        if (flat_) return true;
    }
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
    return true;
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
    while (!failed(refusal_) && join_.next()) total += mask().count();
    const Status reported = finish();
    return total;
}

void Loop::list_entities(Entity* entities) const {
    step_.each([&](unsigned offset) { ::new (entities++) Entity(keys_->entity(offset)); });
}

}  // namespace tabula::detail
