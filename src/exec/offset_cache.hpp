// The lists of offsets that one thread's loops have made, one for each of the first pages.
//
// Most tables of a page have rows for the same entities, and those seldom change between two loops. So
// comparing a loop's mask with the last one usually spares it making the list.
#pragma once

#include <memory>

#include "storage/offsets.hpp"

namespace tabula::detail {

class OffsetCache {
public:
    /// Null if it has no list for this mask, and either keeps none for the page or may not replace it. An
    /// inner loop may not, since an outer one may be going through that list.
    const OffsetList* list_for(std::uint32_t page, const PageMask& mask, bool may_replace) {
        if (page >= lists_.size()) return nullptr;
        std::unique_ptr<Kept>& kept = lists_[page];
        if (kept != nullptr && kept->mask == mask) return &kept->offsets;
        if (!may_replace) return nullptr;
        if (kept == nullptr) kept = std::make_unique<Kept>();
        kept->mask = mask;
        kept->offsets.assign(mask);
        return &kept->offsets;
    }

private:
    struct Kept {
        PageMask mask;
        OffsetList offsets;
    };

    /// Beyond these, fetching a list from memory takes as long as making it.
    std::array<std::unique_ptr<Kept>, 256> lists_;
};

}  // namespace tabula::detail
