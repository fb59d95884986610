#include <tabula/detail/page_join.hpp>

#include <algorithm>

namespace tabula::detail {

PageJoin::PageJoin(const Term* terms, unsigned count, Page** pages)
    : terms_(terms), pages_(pages), count_(count) {
    std::uint32_t fewest = no_page;
    for (unsigned i = 0; i < count; ++i) {
        if (terms[i].role != Role::required || terms[i].table->occupied_count() >= fewest) continue;
        fewest = terms[i].table->occupied_count();
        driver_ = &terms[i].table->occupied();
    }
}

bool PageJoin::next() {
    for (;;) {
        while (candidates_ == 0) {
            const std::uint32_t word = driver_->next_word(next_word_);
            if (word == no_page) return false;
            next_word_ = word + 1;
            candidates_ = ~std::uint64_t{0};
            for (unsigned i = 0; i < count_; ++i) {
                if (terms_[i].role == Role::required) candidates_ &= terms_[i].table->occupied().word(word);
            }
        }
        const std::uint32_t index = (next_word_ - 1) * 64 + lowest_bit(candidates_);
        candidates_ &= candidates_ - 1;
        if (seek(index)) return true;
    }
}

bool PageJoin::seek(std::uint32_t index) {
    constexpr std::uint32_t all_words = (1U << page_words) - 1;
    index_ = index;
    std::uint32_t words = all_words;
    bool full = true;
    for (unsigned i = 0; i < count_; ++i) {
        const Page* page = pages_[i] = terms_[i].table->page(index);
        if (terms_[i].role == Role::required) {
            if (page == nullptr) return false;
            words &= page->present.words;
            full = full && page->count == page_slots;
        } else if (terms_[i].role == Role::excluded && page != nullptr) {
            full = false;
        }
    }
    if (full) {
        std::ranges::fill(mask_.bits, ~std::uint64_t{0});
        mask_.words = all_words;
        return true;
    }
    for (std::uint32_t left = words; left != 0; left &= left - 1) {
        const unsigned word = lowest_bit(left);
        std::uint64_t bits = ~std::uint64_t{0};
        for (unsigned i = 0; i < count_; ++i) {
            if (pages_[i] == nullptr || terms_[i].role == Role::optional) continue;
            if (terms_[i].role == Role::required && pages_[i]->count == page_slots) continue;
            const std::uint64_t present = pages_[i]->present.bits[word];
            bits &= terms_[i].role == Role::required ? present : ~present;
        }
        mask_.bits[word] = bits;
        words ^= (bits == 0 ? 1U : 0U) << word;
    }
    mask_.words = words;
    return words != 0;
}

}  // namespace tabula::detail
