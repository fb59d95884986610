// What the index of a reference knows beyond its hash.
//
// It counts the rows that refer to each slot, so that destroying an entity that none refers to needs no
// search. And it remembers which rows changed last, so that a view of a hierarchy can mend its depths.
#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include <tabula/detail/keys.hpp>

#include "base/memory.hpp"
#include "storage/slot_map.hpp"

namespace tabula::detail {

class Targets {
public:
    explicit Targets(const Keys& keys) : slot_count_(std::uint64_t{keys.max_pages()} * page_slots) {}

    /// The row in `slot` has begun to hold `target`, which may be null or dead.
    void add(std::uint32_t slot, Entity target) {
        if (is_counted(target)) ++referrers_[target.slot()];
        ++rows_;
        note_change(slot);
    }
    void remove(std::uint32_t slot, Entity target) {
        if (is_counted(target)) --referrers_[target.slot()];
        --rows_;
        note_change(slot);
    }
    void clear() {
        referrers_.clear();
        rows_ = 0;
        forget_changes(changed_.size());
        ++forgotten_;  // so that a reader who has seen every change also starts again
    }

    /// False only if no row holds the key.
    bool may_hold(Entity target) const { return !is_counted(target) || referrers_.get(target.slot()) != 0; }

    /// It goes up with each change.
    std::uint64_t version() const { return forgotten_ + changed_.size(); }
    /// The slots whose rows have come, gone or changed since a version. Nothing if that was too long ago.
    std::optional<std::span<const std::uint32_t>> changes_since(std::uint64_t version) const {
        if (version < forgotten_) return std::nullopt;
        return std::span(changed_).subspan(static_cast<std::size_t>(version - forgotten_));
    }

    std::size_t bytes() const { return referrers_.bytes() + changed_.capacity() * sizeof(std::uint32_t); }

private:
    bool is_counted(Entity target) const { return target.slot() < slot_count_; }

    void note_change(std::uint32_t slot) {
        // After more changes than these, a reader is as quick if it starts again.
        const std::size_t kept = rows_ / 4 + 64;
        if (changed_.size() >= 2 * kept) forget_changes(changed_.size() - kept);
        changed_.push_back(slot);
    }
    void forget_changes(std::size_t count) {
        changed_.erase(changed_.begin(), changed_.begin() + static_cast<std::ptrdiff_t>(count));
        forgotten_ += count;
    }

    std::uint64_t slot_count_;
    SlotMap<std::uint32_t> referrers_;
    std::size_t rows_ = 0;
    SlotList changed_;
    /// It starts above zero, which so stands for a reader that has seen nothing.
    std::uint64_t forgotten_ = 1;
};

}  // namespace tabula::detail
