#include <tabula/detail/page.hpp>

namespace tabula::detail {
namespace {

constexpr std::uint64_t bit(std::uint32_t index) { return std::uint64_t{1} << (index % 64); }
constexpr std::uint64_t from_bit(std::uint32_t index) { return ~std::uint64_t{0} << (index % 64); }

}  // namespace

void PageSet::insert(std::uint32_t page) {
    const std::uint32_t index = page / 64;
    if (index >= words_.size()) {
        words_.resize(index + 1);
        summary_.resize(index / 64 + 1);
    }
    words_[index] |= bit(page);
    first_word_ = words_[0];
    summary_[index / 64] |= bit(index);
}

void PageSet::erase(std::uint32_t page) {
    const std::uint32_t index = page / 64;
    if (index >= words_.size()) return;
    words_[index] &= ~bit(page);
    first_word_ = words_[0];
    if (words_[index] == 0) summary_[index / 64] &= ~bit(index);
}

std::uint32_t PageSet::search(std::uint32_t from) const {
    std::uint64_t wanted = from_bit(from);
    for (std::uint32_t group = from / 64; group < summary_.size(); ++group, wanted = from_bit(0)) {
        if (const std::uint64_t found = summary_[group] & wanted; found != 0)
            return group * 64 + lowest_bit(found);
    }
    return no_page;
}

std::uint32_t PageSet::next(std::uint32_t from) const {
    if (const std::uint64_t found = word(from / 64) & from_bit(from); found != 0) {
        return from / 64 * 64 + lowest_bit(found);
    }
    const std::uint32_t index = next_word(from / 64 + 1);
    return index == no_page ? no_page : index * 64 + lowest_bit(words_[index]);
}

}  // namespace tabula::detail
