// Values by slot, for work that concerns a few of a world's entities or all of them.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include <tabula/detail/page.hpp>

namespace tabula::detail {

/// Every slot starts as zero. Only the pages that are used take memory, so a far key costs one.
template <class T> class SlotMap {
public:
    /// The reference stays valid for as long as the map.
    T& operator[](std::uint32_t slot) {
        const std::unique_ptr<Values>* page = pages_.find(page_of(slot));
        if (page == nullptr || *page == nullptr) [[unlikely]]
            page = &add_page(page_of(slot));
        return (**page)[offset_of(slot)];
    }

    T get(std::uint32_t slot) const {
        const std::unique_ptr<Values>* page = pages_.find(page_of(slot));
        return page != nullptr && *page != nullptr ? (**page)[offset_of(slot)] : T{};
    }
    std::size_t bytes() const { return pages_.bytes() + used_.size() * sizeof(Values); }

    /// Makes every slot zero again, and keeps the memory.
    void clear() {
        for (const std::uint32_t index : used_) pages_[index]->fill(T{});
    }

private:
    using Values = std::array<T, page_slots>;

    const std::unique_ptr<Values>& add_page(std::uint32_t index) {
        used_.push_back(index);
        return pages_[index] = std::make_unique<Values>();
    }

    PageArray<std::unique_ptr<Values>> pages_;
    std::vector<std::uint32_t> used_;
};

}  // namespace tabula::detail
