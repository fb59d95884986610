// The different integers seen so far, numbered in the order in which they came.
//
// It is the quick case of a `RowSet`, for the keys that most joins and groups have. Ids, teams and tiles
// mostly lie close together, and then each has its own place in an array. Otherwise they are hashed.
#pragma once

#include <span>

#include "base/datum.hpp"

namespace tabula::detail {

class IntegerSet {
public:
    static constexpr std::uint32_t absent = 0xFFFFFFFF;

    std::size_t size() const { return members_.size(); }
    std::int64_t operator[](std::size_t number) const { return members_[number]; }
    std::size_t bytes() const {
        return members_.size() * sizeof(std::int64_t) + places_.size() * sizeof(std::uint32_t);
    }

    /// Writes each one's number. A new one gets the number `size()`.
    void insert(std::span<const Payload> integers, std::uint32_t* numbers);
    /// The same, with `absent` for those that are new.
    void find(std::span<const Payload> integers, std::uint32_t* numbers) const;
    void clear();

private:
    /// The integer's own place, which may be past the end, or where the search for it starts.
    std::uint64_t home_of(std::int64_t integer) const;
    /// While it hashes: the place that has the integer's number, or the empty one where that would go.
    std::size_t search(std::int64_t integer) const;
    void make_room(std::span<const Payload> integers);
    /// Adds places that are `absent`, up to so many.
    void grow_places(std::size_t count);
    /// Starts again with so many places.
    void place_all(std::size_t count);

    UnsetVector<std::int64_t> members_;
    std::int64_t lowest_ = INT64_MAX;
    std::int64_t highest_ = INT64_MIN;
    /// Whether the last `insert` found nothing new.
    bool is_settled_ = false;

    /// Each holds a number, or `absent`.
    SlotList places_;
    bool is_hashed_ = false;
    /// Unless it hashes, the bits of the integer that the first place is for.
    std::uint64_t first_ = 0;
    /// If it does, what to shift a hash by to get a place.
    unsigned shift_ = 0;
};

}  // namespace tabula::detail
