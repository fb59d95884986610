#include "rules/cascade.hpp"

#include <algorithm>

#include "rules/give_way.hpp"
#include "rules/mutation.hpp"

namespace tabula::detail {
namespace {

template <class Counts> bool has_row_in(const Keys& keys, std::uint32_t slot, Counts counts) {
    return std::ranges::any_of(keys.page(page_of(slot))->residents, [&](const KeyPage::Resident& resident) {
        return resident.page->has(offset_of(slot)) && counts(*resident.table);
    });
}

/// Whether another row of the target table has this one's values.
bool has_twin(const Reference& reference, std::uint32_t target) {
    bool found = false;
    IndexValues room;
    reference.target_index->each_equal(reference.target_index->values_at(target, room),
                                       [&](std::uint32_t slot) {
                                           found = slot != target;
                                           return !found;
                                       });
    return found;
}

}  // namespace

bool has_lasting_rows(const Keys& keys, std::uint32_t slot) {
    return has_row_in(keys, slot, [](const Table& table) { return table.schema().is_lasting(); });
}

Cascade::Cascade(LiveStore& live, Reach reach) : live_(live), reach_(reach), work_(live.cascade_work) {
    work_.clear();
}

Status Cascade::run(RowId first) {
    changes_state_ = first.table != nullptr ? first.is_state() : !is_local_slot(first.slot);
    TABULA_TRY(first.table != nullptr ? remove_row(*first.table, first.slot, Removal::asked_for)
                                      : destroy_entity(first.slot));
    return work_through_list();
}

Status Cascade::unload(std::span<const std::uint32_t> slots) {
    unloading_ = slots;
    for (const std::uint32_t slot : slots) work_.push_back({nullptr, slot});
    return work_through_list();
}

Status Cascade::work_through_list() {
    for (std::size_t next = 0; next != work_.size();) {
        const RowId item = work_[next++];  // a copy, since the list grows
        TABULA_TRY(item.table != nullptr ? remove_row(*item.table, item.slot, Removal::by_reference)
                                         : destroy_entity(item.slot));
    }
    work_.clear();
    return {};
}

SlotList Cascade::list_referrers_to_check(const Reference& reference, const Replacement& replacement) const {
    const Table& table = reference.owner->table;
    const bool only_local = reach_ == Reach::outside_state && !table.schema().is_transient();
    SlotList slots;
    if (only_local && table.occupied().next(first_local_page) == no_page) return slots;
    if (!replacement.suspects || !reference.holds_entity()) {
        each_row(table, only_local ? local_pages : all_pages,
                 [&](std::uint32_t slot, const std::byte*) { slots.push_back(slot); });
        return slots;
    }
    for (const Entity suspect : *replacement.suspects) {
        each_referrer(reference, suspect, [&](std::uint32_t slot) {
            if (!only_local || is_local_slot(slot)) slots.push_back(slot);
        });
    }
    std::ranges::sort(slots);
    slots.erase(std::unique(slots.begin(), slots.end()), slots.end());
    return slots;
}

Result<std::size_t> Cascade::mend_dangling(const Reference& reference, const Replacement& replacement) {
    if (reference.waits) return 0;
    const Table& table = reference.owner->table;
    const auto is_gone = [&](Entity key) {
        return !live_.keys->alive(key) || replacement.is_another(key.slot());
    };
    const auto dangles = [&](const std::byte* row) {
        if (reference.is_nested()) {
            bool found = false;
            const Column& column = *reference.columns[0];
            column.ops->each_key(row + column.offset, [&](Entity key) { found = found || is_gone(key); });
            return found;
        }
        if (is_null_in(reference, row)) return false;
        const std::optional<std::uint32_t> target = target_of(*live_.keys, reference, row);
        return !target || (reference.holds_entity() && replacement.is_another(*target));
    };
    SlotList dangling = list_referrers_to_check(reference, replacement);
    std::erase_if(dangling, [&](std::uint32_t slot) { return !dangles(table.find(slot)); });
    for (const std::uint32_t slot : dangling) {
        if (table.find(slot) == nullptr) continue;  // it went with an earlier one
        TABULA_TRY(mend(reference, slot, action_for(reference, slot, {}), is_gone));
        TABULA_TRY(work_through_list());
    }
    return dangling.size();
}

Result<std::size_t> Cascade::mend_dangling(const Reference& reference) {
    return mend_dangling(reference, {[](std::uint32_t) { return false; }});
}

Status Cascade::mend_row(const Reference& reference, std::uint32_t slot) {
    TABULA_TRY(check_not_read(live_, reference.owner->table));
    TABULA_TRY(mend(reference, slot, action_for(reference, slot, {}),
                    [&](Entity key) { return !live_.keys->alive(key); }));
    return work_through_list();
}

Status Cascade::mend_outside_state(LiveStore& live, const Replacement& replacement) {
    const std::size_t first = live.journal.unchecked().size();
    for (const auto& rules : live.rulebook.all()) {
        for (const Reference& reference : rules->references)
            TABULA_TRY(Cascade(live, Reach::outside_state).mend_dangling(reference, replacement).status());
    }
    TABULA_TRY(give_way(live, first, Yielding::rows_outside_state));
    live.journal.leave_unchecked(first);  // a singleton cannot give way, and must not undo a restore
    return {};
}

Status Cascade::destroy_entity(std::uint32_t slot) {
    KeyPage& page = *live_.keys->page(page_of(slot));
    if (!page.is_alive(offset_of(slot))) return {};
    // Backwards, because a table leaves the list when it loses its last row here.
    for (std::size_t i = page.residents.size(); i-- > 0;)
        TABULA_TRY(remove_row(*page.residents[i].table, slot, Removal::with_entity));
    const Entity entity = page.entity(offset_of(slot));
    live_.journal.release(entity);
    for (const Reference* reference : live_.rulebook.to_entities()) TABULA_TRY(abandon(*reference, entity));
    return {};
}

Status Cascade::remove_row(Table& table, std::uint32_t slot, Removal why) {
    if (table.find(slot) == nullptr) return {};
    TABULA_TRY(check_not_read(live_, table));
    if (table.rules != nullptr) {
        for (const Reference* reference : table.rules->incoming)
            TABULA_TRY(abandon(*reference, live_.keys->entity(slot)));
    }
    live_.journal.remove(table, slot, why);
    if (table.schema().hidden_key && !outlives_its_row(table, slot)) work_.push_back({nullptr, slot});
    return {};
}

Status Cascade::abandon(const Reference& reference, Entity target) {
    if (goes_on_waiting(reference, target)) return {};
    if (spares_twins && reference.target_index != nullptr && has_twin(reference, target.slot())) return {};
    SlotList& referrers = live_.cascade_referrers;
    referrers.clear();
    const auto add = [&](std::uint32_t slot) {
        // The loop may hold local rows that would go, so the journal has them give way when it has ended.
        if (is_local_slot(slot) && changes_state_ && is_in_loop(live_.loop_lock))
            return live_.journal.must_check({&reference.owner->table, slot});
        referrers.push_back(slot);
    };
    if (reference.holds_entity()) {
        each_referrer(reference, target, add);
    } else {
        each_referrer_of_row(reference, target.slot(), add);
    }
    if (!referrers.empty()) TABULA_TRY(check_not_read(live_, reference.owner->table));
    std::ranges::sort(referrers);
    for (const std::uint32_t slot : referrers)
        TABULA_TRY(mend(reference, slot, action_for(reference, slot, target),
                        [&](Entity key) { return key == target; }));
    return {};
}

Status Cascade::mend(const Reference& reference, std::uint32_t referrer, OnDelete action,
                     FunctionRef<bool(Entity)> is_gone) {
    Table& table = reference.owner->table;
    switch (action) {
    case OnDelete::refuse: live_.journal.must_check({&table, referrer}); break;
    case OnDelete::remove_row: work_.push_back({&table, referrer}); break;
    case OnDelete::destroy_entity: work_.push_back({nullptr, referrer}); break;
    case OnDelete::set_null:
    case OnDelete::set_default:
    case OnDelete::erase: return forget_target(reference, referrer, is_gone);
    }
    return {};
}

Status Cascade::forget_target(const Reference& reference, std::uint32_t referrer,
                              FunctionRef<bool(Entity)> is_gone) {
    Table& table = reference.owner->table;
    live_.journal.remember(table, referrer);
    std::byte* const row = table.find(referrer);
    if (reference.is_nested()) {
        const Column& column = *reference.columns[0];
        const std::optional<Entity> nothing =
            reference.on_delete == OnDelete::erase ? std::nullopt : std::optional(Entity{});
        column.ops->replace_keys(row + column.offset,
                                 [&](Entity key) { return is_gone(key) ? nothing : key; });
    } else if (reference.on_delete == OnDelete::set_default) {
        set_to_defaults(reference, row);
    } else {
        for (const Column* column : reference.columns) TABULA_TRY(write_cell(*column, row, {}));
    }
    live_.journal.written(table, referrer);
    return {};
}

/// A delta or an undo cannot tell whether the target was unloaded or destroyed.
bool Cascade::goes_on_waiting(const Reference& reference, Entity target) const {
    return reference.waits && (reference.only_waits() || reach_ != Reach::everything ||
                               std::ranges::binary_search(unloading_, target.slot()));
}

/// A transient row neither destroys an entity that has state, nor holds back a change of state for it. A
/// local entity holds back none either, and its going ends no key of the state.
OnDelete Cascade::action_for(const Reference& reference, std::uint32_t referrer, Entity target) const {
    const OnDelete declared = reference.on_delete;
    const RowId row{&reference.owner->table, referrer};
    // A later change of the list may give the value to another row, so these are looked at in the end.
    if (reach_ == Reach::as_listed && (row.is_state() || !reference.holds_entity())) return OnDelete::refuse;
    if (reach_ == Reach::everything && live_.journal.skips_actions && !reference.holds_entity())
        return OnDelete::refuse;
    if (reach_ != Reach::everything && declared == OnDelete::set_default)
        return OnDelete::remove_row;  // it may have no target either
    if (row.is_local()) {
        const bool gives_way =
            declared == OnDelete::refuse && (changes_state_ || reach_ != Reach::everything);
        return gives_way ? OnDelete::remove_row : declared;
    }
    if (reach_ != Reach::everything && declared != OnDelete::set_null && declared != OnDelete::erase)
        return OnDelete::remove_row;
    const bool would_reach_state =
        declared == OnDelete::destroy_entity || (declared == OnDelete::refuse && changes_state_);
    return would_reach_state && !row.is_state() && (target.is_local() || is_of_state(referrer))
               ? OnDelete::remove_row
               : declared;
}

/// Where the key is hidden, it was spawned for the row and goes with it, unless it has gained others.
bool Cascade::outlives_its_row(const Table& table, std::uint32_t slot) const {
    if (reach_ != Reach::everything && !is_local_slot(slot)) return true;
    return is_local_slot(slot) || table.schema().is_transient()
               ? has_row_in(*live_.keys, slot, [](const Table&) { return true; })
               : has_lasting_rows(*live_.keys, slot);
}

/// Whether the entity has rows that last, or was spawned for some, which may still be waiting in a command.
bool Cascade::is_of_state(std::uint32_t slot) const {
    const Shape* shape = live_.keys->page(page_of(slot))->shape;
    return (shape != nullptr && !shape->tables.empty()) || has_lasting_rows(*live_.keys, slot);
}

}  // namespace tabula::detail
