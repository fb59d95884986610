#include <tabula/detail/page.hpp>

namespace tabula::detail {
namespace {

constexpr std::uint64_t bit(std::uint32_t index) { return std::uint64_t{1} << (index % 64); }
constexpr std::uint64_t from_bit(std::uint32_t index) { return ~std::uint64_t{0} << (index % 64); }

}  // namespace

void PageSet::insert(std::uint32_t page) {
    const std::uint32_t index = page / 64;
    words_[index] |= bit(page);
    first_word_ = words_.get(0);
    summary_[index / 64] |= bit(index);
}

void PageSet::erase(std::uint32_t page) {
    const std::uint32_t index = page / 64;
    if (words_.get(index) == 0) return;
    words_[index] &= ~bit(page);
    first_word_ = words_.get(0);
    if (words_[index] == 0) summary_[index / 64] &= ~bit(index);
}

std::uint32_t PageSet::search(std::uint32_t from) const {
    for (std::uint32_t group = summary_.next_with_room(from / 64); group != no_page;
         group = summary_.next_with_room(group + 1)) {
        const std::uint64_t found = summary_.get(group) & from_bit(group == from / 64 ? from : 0);
        if (found != 0) return group * 64 + lowest_bit(found);
    }
    return no_page;
}

std::uint32_t PageSet::next(std::uint32_t from) const {
    if (const std::uint64_t found = word(from / 64) & from_bit(from); found != 0) {
        return from / 64 * 64 + lowest_bit(found);
    }
    const std::uint32_t index = next_word(from / 64 + 1);
    return index == no_page ? no_page : index * 64 + lowest_bit(words_.get(index));
}

void PageSet::clear() {
    first_word_ = 0;
    words_.clear();
    summary_.clear();
}

void PageSet::swap_state(PageSet& other) noexcept {
    std::swap(first_word_, other.first_word_);
    words_.swap_state(other.words_);
    summary_.swap_state(other.summary_);
}

}  // namespace tabula::detail
