// `parents_first` on a declared hierarchy.
//
// It keeps each entity's depth. The hierarchy's index tells it which rows have changed since the last run,
// and which hang from those, so it visits only the subtrees that have moved. The matches are then counted
// into order.
#include <algorithm>
#include <numeric>

#include <tabula/detail/hot_state.hpp>

#include "base/simd.hpp"
#include "exec/orderer.hpp"
#include "storage/slot_map.hpp"
#include "storage/store.hpp"

namespace tabula::detail {
namespace {

class KeptDepths final : public Orderer {
public:
    KeptDepths(const Reference& hierarchy, const HotState& hot)
        : table_(hierarchy.owner->table),
          column_(*hierarchy.columns[0]),
          index_(*hierarchy.index),
          hot_(hot) {}

    bool start() override {
        // Until a transaction or a loop that writes parents has ended, there may be a ring or a dead parent.
        if (hot_.scopes != 0 || !table_.rules->upkeep.is_current(index_)) return false;
        const Targets& targets = *index_.targets();
        const auto changed = targets.changes_since(std::exchange(version_, targets.version()));
        if (!changed || !mend(*changed)) measure_all();
        slots_.clear();
        depths_of_matches_.clear();
        return true;
    }

    void add(JoinedRows& rows) override {
        const std::span<const std::uint32_t> slots = rows.ids(0);
        append(slots_, slots);
        depths_of_matches_.resize(slots_.size());
        std::uint32_t* const depths = &depths_of_matches_[slots_.size() - slots.size()];
        if (page_of(slots.front()) != page_of(slots.back())) {
            std::ranges::transform(slots, depths, [&](std::uint32_t slot) { return depths_.get(slot); });
            return;
        }
        const std::uint32_t* const page = &depths_[page_of(slots.front()) * page_slots];
        in_blocks(slots.size(), [=](std::size_t i) { depths[i] = page[offset_of(slots[i])]; });
    }

    void finish(SlotList& sorted) override {
        const std::uint32_t* const depths = depths_of_matches_.data();
        std::uint32_t all_bits = 0;
        in_blocks(slots_.size(), [&](std::size_t i) { all_bits |= depths[i]; });
        starts_.assign((std::size_t{all_bits} + 1) * parts + 1, 0);
        std::uint32_t* const starts = starts_.data();
        each_match([=](std::size_t part, std::size_t i) { ++starts[depths[i] * parts + part + 1]; });
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        sorted.resize(slots_.size());
        each_match([=, from = slots_.data(), to = sorted.data()](std::size_t part, std::size_t i) {
            to[starts[depths[i] * parts + part]++] = from[i];
        });
    }

private:
    /// Neighbours often have the same depth, and would wait for each other at its counter. So the matches are
    /// cut into parts, which take turns and have counters of their own.
    static constexpr std::size_t parts = 4;
    template <class Fn> TABULA_INLINE void each_match(Fn fn) const {
        const std::size_t length = slots_.size() / parts;
        for (std::size_t i = 0; i < length; ++i) {
            TABULA_UNROLL
            for (std::size_t part = 0; part < parts; ++part) fn(part, part * length + i);
        }
        for (std::size_t i = parts * length; i < slots_.size(); ++i) fn(parts - 1, i);
    }

    Entity parent_of(std::uint32_t slot) const {
        const std::byte* row = table_.find(slot);
        return row != nullptr ? key_in(column_, row) : Entity{};
    }

    /// Returns false once starting again would be quicker.
    bool mend(std::span<const std::uint32_t> changed) {
        std::size_t visits_left = table_.size() / 2 + 64;
        pending_.clear();
        append(pending_, changed);
        for (; !pending_.empty(); --visits_left) {
            if (visits_left == 0) return false;
            const std::uint32_t slot = pending_.back();
            pending_.pop_back();
            const Entity parent = parent_of(slot);
            const std::uint32_t depth = parent ? depths_.get(parent.slot()) + 1 : 0;
            if (std::exchange(depths_[slot], depth) == depth) continue;
            const KeyPage* keys = hot_.keys->page(page_of(slot));
            if (keys == nullptr || !keys->is_alive(offset_of(slot))) continue;
            index_.hashed().each(index_.equal_to_key(keys->entity(offset_of(slot))),
                                 [&](std::uint32_t child) {
                                     pending_.push_back(child);
                                     return true;
                                 });
        }
        return true;
    }

    void measure_all() {
        depths_.clear();
        each_row(table_, [&](std::uint32_t slot, const std::byte*) {
            // Up to a root, or to one that has been measured.
            pending_.clear();
            for (Entity parent; depths_.get(slot) == 0 && (parent = parent_of(slot)); slot = parent.slot())
                pending_.push_back(slot);
            std::uint32_t depth = depths_.get(slot);
            for (std::size_t i = pending_.size(); i-- > 0;) depths_[pending_[i]] = ++depth;
        });
    }

    const Table& table_;
    const Column& column_;
    const Index& index_;
    const HotState& hot_;
    /// Of the index's `Targets`, when the depths were last right.
    std::uint64_t version_ = 0;
    /// How many ancestors each entity has.
    SlotMap<std::uint32_t> depths_;

    // Kept for their memory.
    SlotList pending_;
    SlotList slots_;
    SlotList depths_of_matches_;
    SlotList starts_;
};

}  // namespace

std::unique_ptr<Orderer> make_kept_depths(const HierarchyStep& step, const HotState& hot) {
    if (step.kind != HierarchyStep::Kind::depth || step.table->rules == nullptr) return nullptr;
    for (const Reference& reference : step.table->rules->references) {
        if (reference.acyclic && reference.holds_entity() && reference.columns[0] == step.parent)
            return std::make_unique<KeptDepths>(reference, hot);
    }
    return nullptr;
}

}  // namespace tabula::detail
