// Removes rows and entities, and mends each reference whose target has gone.
//
// A target can go through a removal, a load or a restore. Whichever it was, this is the one place where an
// ON DELETE action is carried out. It works from a list, so depth is no limit, and a ring ends when it comes
// back to something that is already gone. Use it inside a scope of the journal.
#pragma once

#include "rules/live_store.hpp"

namespace tabula::detail {

class Cascade {
public:
    enum class Reach : std::uint8_t {
        everything,
        /// For a restore or a load, which must give exactly its own state and cannot fail half way. Only
        /// transient rows and local entities go, and no row holds anything back.
        outside_state,
        /// For a change set that already has what followed from it. What is outside the state is mended as
        /// for a restore, and any other row that is left without its target refuses.
        as_listed,
    };

    TABULA_API explicit Cascade(LiveStore& live, Reach reach = Reach::everything);

    Status destroy(Entity entity) { return run({nullptr, entity.slot()}); }
    Status remove(Table& table, Entity entity) { return run({&table, entity.slot()}); }

    /// Destroys the live entities in these slots, which are in order. References that wait for them are left
    /// alone.
    Status unload(std::span<const std::uint32_t> slots);

    // For targets that went by another way

    /// Mends the rows whose reference finds no target. Returns how many there were.
    TABULA_API Result<std::size_t> mend_dangling(const Reference& reference);
    /// Takes the reference's action on one row.
    Status mend_row(const Reference& reference, std::uint32_t slot);

    /// What has happened to a state that has been replaced.
    struct Replacement {
        /// Whether the slot has the same key as before, but for another entity.
        FunctionRef<bool(std::uint32_t)> is_another;
        /// Every key that has ended, been given to another or lost a row, if those are known.
        std::optional<std::span<const Entity>> suspects = {};
    };
    /// Mends every transient row and local entity.
    TABULA_API static Status mend_outside_state(LiveStore& live, const Replacement& replacement);

    /// If so, nothing is done about a reference to a unique value that another row has too, and will keep.
    bool spares_twins = false;

private:
    /// A null table stands for the whole entity.
    Status run(RowId first);
    Status work_through_list();
    SlotList list_referrers_to_check(const Reference& reference, const Replacement& replacement) const;
    Result<std::size_t> mend_dangling(const Reference& reference, const Replacement& replacement);
    Status destroy_entity(std::uint32_t slot);
    Status remove_row(Table& table, std::uint32_t slot, Removal why);
    /// Mends the rows that refer to an entity, or to its row in the target table, which is going.
    Status abandon(const Reference& reference, Entity target);
    /// `is_gone` tells which of the keys in a nested column are meant.
    Status mend(const Reference& reference, std::uint32_t referrer, OnDelete action,
                FunctionRef<bool(Entity)> is_gone);
    Status forget_target(const Reference& reference, std::uint32_t referrer,
                         FunctionRef<bool(Entity)> is_gone);

    bool goes_on_waiting(const Reference& reference, Entity target) const;
    /// `target` may be null if it is not known.
    OnDelete action_for(const Reference& reference, std::uint32_t referrer, Entity target) const;
    bool outlives_its_row(const Table& table, std::uint32_t slot) const;
    bool is_of_state(std::uint32_t slot) const;

    LiveStore& live_;
    Reach reach_;
    std::vector<RowId>& work_;
    std::span<const std::uint32_t> unloading_;
    bool changes_state_ = true;
};

/// Whether the slot has a row that is neither transient nor left over from a save.
TABULA_API bool has_lasting_rows(const Keys& keys, std::uint32_t slot);

}  // namespace tabula::detail
