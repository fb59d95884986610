#include <tabula/detail/page_join.hpp>

#include <algorithm>

#include "base/simd.hpp"

namespace tabula::detail {
namespace {

constexpr std::uint32_t all_words = (1U << page_words) - 1;

/// Writes the bits that all the masks have in these words, and returns which of the words have any.
TABULA_INLINE std::uint32_t intersect(std::span<const PageMask* const> masks, std::uint32_t words,
                                      PageMask& common) {
    if (masks.empty()) {
        std::ranges::fill(common.bits, ~std::uint64_t{0});
        return words;
    }
    const PageMask& first = *masks.front();
    const PageMask& last = *masks.back();
    // Tables that entities are spawned with mostly have the same rows in a page.
    const auto is_like_the_first = [&](const PageMask* other) { return *other == first; };
    if ((words & (words - 1)) != 0 && std::all_of(masks.begin() + 1, masks.end(), is_like_the_first)) {
        common = first;
        return words;
    }
    for (std::uint32_t left = words; left != 0; left &= left - 1) {
        const unsigned word = lowest_bit(left);
        std::uint64_t bits = first.bits[word] & last.bits[word];
        for (std::size_t i = 2; i < masks.size(); ++i) bits &= masks[i - 1]->bits[word];
        common.bits[word] = bits;
        words ^= (bits == 0 ? 1U : 0U) << word;
    }
    return words;
}

}  // namespace

PageJoin::PageJoin(const Term* terms, unsigned count, Page** pages) : terms_(terms), pages_(pages) {
    std::uint32_t fewest = no_page;
    for (unsigned i = 0; i < count; ++i) {
        const Table& table = *terms[i].table;
        const std::uint64_t bit = std::uint64_t{1} << i;
        if (terms[i].role == Role::optional) optional_ |= bit;
        if (terms[i].role == Role::excluded && table.size() != 0) excluded_ |= bit;
        if (terms[i].role != Role::required) continue;
        required_ |= bit;
        if (table.occupied_count() >= fewest) continue;
        fewest = table.occupied_count();
        driver_ = &table.occupied();
    }
}

bool PageJoin::find_candidates() {
    while (candidates_ == 0) {
        const std::uint32_t word = driver_->next_word(next_word_);
        if (word == no_page) return false;
        next_word_ = word + 1;
        candidates_ = ~std::uint64_t{0};
        each_bit(required_, [&](unsigned i) { candidates_ &= terms_[i].table->occupied().word(word); });
    }
    return true;
}

bool PageJoin::next() {
    while (candidates_ != 0 || find_candidates()) {
        const std::uint32_t index = (next_word_ - 1) * 64 + lowest_bit(candidates_);
        candidates_ &= candidates_ - 1;
        if (seek(index)) return true;
    }
    return false;
}

bool PageJoin::seek(std::uint32_t index) {
    index_ = index;
    std::uint32_t words = all_words;
    // Those that have a say in which offsets match.
    const PageMask* partial[64];
    unsigned partial_count = 0;
    for (std::uint64_t left = required_; left != 0; left &= left - 1) {
        const unsigned i = lowest_bit(left);
        const Page* page = pages_[i] = terms_[i].table->page(index);
        if (page == nullptr) return false;
        words &= page->present.words;
        partial[partial_count] = &page->present;
        partial_count += page->count != page_slots ? 1 : 0;
    }
    each_bit(optional_, [&](unsigned i) { pages_[i] = terms_[i].table->page(index); });

    words = intersect({partial, partial_count}, words, mask_);
    each_bit(excluded_, [&](unsigned i) {
        const Page* page = terms_[i].table->page(index);
        each_bit(page != nullptr ? page->present.words & words : 0, [&](unsigned word) {
            mask_.bits[word] &= ~page->present.bits[word];
            words ^= (mask_.bits[word] == 0 ? 1U : 0U) << word;
        });
    });
    mask_.words = words;
    return words != 0;
}

}  // namespace tabula::detail
