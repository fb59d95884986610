#include "rules/journal.hpp"

#include <algorithm>

#include "base/simd.hpp"
#include "rules/give_way.hpp"
#include "rules/mutation.hpp"

namespace tabula::detail {

namespace {

/// Calls `fn(i, rows, count)` for each stretch of the slots whose rows lie side by side.
template <class Fn> void each_stretch(const Table& table, std::span<const std::uint32_t> slots, Fn fn) {
    for (std::size_t i = 0, count = 1; i < slots.size(); i += std::exchange(count, 1)) {
        const std::size_t most =
            table.boxed() ? 1 : std::min<std::size_t>(slots.size() - i, page_slots - offset_of(slots[i]));
        while (count < most && slots[i + count] == slots[i] + count) ++count;
        fn(i, table.find(slots[i]), count);
    }
}

/// For a row whose old values are back. If a loop has its table, it is looked at when that ends.
void unwritten(Rules& rules, std::uint32_t slot) {
    rules.upkeep.is_touched() ? rules.upkeep.touch(RowOrPage::row(slot)) : rules.upkeep.sync(slot);
}

/// Ends the rows that an entry has kept for an undo.
void destroy_kept_rows(const JournalEntry& entry) {
    const auto destroy = [](const Table& table, void* first, std::size_t count) {
        const Schema& schema = table.schema();
        for (std::size_t i = 0; i < count && !schema.trivial; ++i)
            schema.destroy(static_cast<std::byte*>(first) + i * schema.size);
    };
    if (const auto* replaced = std::get_if<RowReplaced>(&entry))
        destroy(*replaced->table, replaced->old_row, 1);
    if (const auto* removed = std::get_if<RowRemoved>(&entry)) destroy(*removed->table, removed->old_row, 1);
    if (const auto* drafted = std::get_if<RowsDrafted>(&entry))
        destroy(*drafted->table, drafted->rows, drafted->count);
}

bool changes_state(const JournalEntry& entry) {
    return std::visit(
        []<class Entry>(const Entry& change) {
            if constexpr (std::is_same_v<Entry, RowsDrafted>) {
                return std::ranges::any_of(
                    change.slots(), [&](std::uint32_t slot) { return RowId{change.table, slot}.is_state(); });
            } else if constexpr (requires { change.table; }) {
                return RowId{change.table, change.slot}.is_state();
            } else if constexpr (requires { change.entity; }) {
                return !change.entity.is_local();
            } else {
                return false;
            }
        },
        entry);
}

}  // namespace

Journal::Journal(LiveStore& live, ThreadState& thread)
    : live_(live), thread_(thread), checker_(live.store.keys) {}

Journal::~Journal() { forget(); }

Journal::Scope Journal::begin(bool defers) {
    ++live_.scopes;
    deferring_ += defers ? 1 : 0;
    return {entries_.size(), unchecked_.size(), live_.pending->size(), followers_.size(), defers};
}

Journal::Scope Journal::here() const {
    return {entries_.size(), unchecked_.size(), live_.pending->size(), followers_.size(), false};
}

Status Journal::check_table(Table& table, const Reference& reference) {
    Checker checker(live_.store.keys);
    checker.postponement = postponement;
    return checker.check_table(table, reference);
}

Status Journal::follow_updates(const Scope& scope) {
    // The list grows, since a follower may be referred to in turn.
    for (std::size_t next = scope.followers; next < followers_.size(); ++next) {
        const Follower follower = followers_[next];
        TABULA_TRY(follow_update(*this, follower));
    }
    followers_.resize(scope.followers);
    return {};
}

std::optional<Violation> Journal::check_without_locals(std::span<const RowId> rows) {
    if (std::ranges::none_of(rows, &RowId::is_local)) return check(rows);
    std::vector<RowId> others;
    std::ranges::remove_copy_if(rows, std::back_inserter(others), &RowId::is_local);
    return check(others);
}

void Journal::mend_locals_later() {
    live_.has_unmended_locals = true;
    thread_.unsettled = true;
}

Status Journal::check_scope(const Scope& scope) {
    checker_.postponement = postponement;
    const Finally strict_again([&] { checker_.postponement = {}; });
    std::optional<Violation> violation = check(unchecked().subspan(scope.unchecked));
    if (violation && violation->row.is_local() &&
        std::ranges::any_of(entries().subspan(scope.entries), changes_state)) {
        if (is_in_loop(thread_.loop_lock)) {
            mend_locals_later();
        } else {
            TABULA_TRY(give_way(live_, scope.unchecked, Yielding::local_rows));
        }
        violation = check_without_locals(unchecked().subspan(scope.unchecked));
    }
    leave_unchecked(scope.unchecked);
    return violation ? Status(std::move(violation->error)) : Status();
}

Status Journal::commit(const Scope& scope) {
    const bool outer_scope_defers = deferring_ != (scope.defers ? 1 : 0);
    Status checked = followers_.size() != scope.followers ? follow_updates(scope) : Status();
    if (!outer_scope_defers && !failed(checked)) checked = check_scope(scope);
    if (failed(checked)) {
        refusing_ = true;
        roll_back(scope);
        refusing_ = false;
        return checked;
    }
    deferring_ -= scope.defers ? 1 : 0;
    if (--live_.scopes != 0) return {};
    const Finally ended([&] { end_outermost_scope(); });
    live_.hooks.tell_of(entries_);
    return {};
}

void Journal::undo_to(const Scope& point) {
    for (; entries_.size() > point.entries; entries_.pop_back()) {
        std::visit([this](const auto& entry) { this->undo(entry); }, entries_.back());
        destroy_kept_rows(entries_.back());
    }
    live_.pending->truncate(point.commands);
    unchecked_.resize(point.unchecked);
    followers_.resize(point.followers);
}

void Journal::roll_back(const Scope& scope) {
    undo_to(scope);
    deferring_ -= scope.defers ? 1 : 0;
    if (--live_.scopes == 0) end_outermost_scope();
}

void Journal::end_outermost_scope() {
    forget();
    live_.free_dropped_tables();
}

Status Journal::atomically(FunctionRef<Status()> body, bool defers) {
    if (live_.in_hook)
        return fail(ErrorCode::busy, "a hook cannot change the world; queue the change in Commands");
    const Scope scope = begin(defers);
    Finally undone([&] { roll_back(scope); });
    if (Status status = body(); failed(status)) return status;
    undone.dismiss();
    return commit(scope);
}

Entity Journal::entity_at(const Table& table, std::uint32_t slot) const {
    return table.schema().singleton ? Entity{} : live_.keys->entity(slot);
}

void Journal::insert(Table& table, std::uint32_t slot, void* row, bool gives_back) {
    table.insert(slot, row);
    entries_.emplace_back(RowInserted{&table, slot, entity_at(table, slot), gives_back ? row : nullptr});
    if (table.rules != nullptr) sync(*table.rules, slot);
}

void Journal::replace(Table& table, std::uint32_t slot, void* row, bool gives_back) {
    const Schema& schema = table.schema();
    void* old = stash(schema);
    schema.move(old, table.find(slot));
    entries_.emplace_back(RowReplaced{&table, slot, old, gives_back ? row : nullptr});
    schema.assign(table.find(slot), row);
    written(table, slot);
}

void Journal::remove(Table& table, std::uint32_t slot, Removal why) {
    void* old = stash(table.schema());
    table.schema().move(old, table.find(slot));
    entries_.emplace_back(RowRemoved{&table, slot, entity_at(table, slot), old, why});
    table.erase(*table.page(page_of(slot)), slot);
    if (table.rules != nullptr) table.rules->upkeep.sync(slot);
}

void Journal::remember(Table& table, std::uint32_t slot, bool is_handed_out) {
    const Schema& schema = table.schema();
    if (!schema.can_copy()) return;
    void* old = stash(schema);
    schema.copy(old, table.find(slot));
    entries_.emplace_back(RowReplaced{&table, slot, old, nullptr, is_handed_out});
}

void Journal::written(Table& table, std::uint32_t slot) {
    table.mark_written(*table.page(page_of(slot)), slot);
    if (table.rules == nullptr) return;
    if (!is_read(thread_, table)) return sync(*table.rules, slot);
    note_handed_out(*table.rules);
    table.rules->upkeep.touch(RowOrPage::row(slot));
}

std::byte* Journal::draft(Table& table, std::span<const std::uint32_t> slots) {
    const Schema& schema = table.schema();
    std::byte* const drafts = stash(schema, slots.size());
    auto* const kept_slots = memory_.allocate_array<std::uint32_t>(slots.size());
    std::ranges::copy(slots, kept_slots);
    // Counted as they are made, since a copy may throw.
    std::uint32_t& made =
        std::get<RowsDrafted>(entries_.emplace_back(RowsDrafted{&table, drafts, kept_slots, 0, false})).count;
    each_stretch(table, slots, [&](std::size_t first, const std::byte* rows, std::size_t count) {
        if (schema.trivial) {
            std::memcpy(drafts + first * schema.size, rows, count * schema.size);
            made += static_cast<std::uint32_t>(count);
            return;
        }
        for (std::size_t i = 0; i < count; ++i, ++made)
            schema.copy(drafts + (first + i) * schema.size, rows + i * schema.size);
    });
    return drafts;
}

void Journal::install_drafts(std::size_t since) {
    for (JournalEntry& entry : std::span(entries_).subspan(since)) {
        auto* const drafted = std::get_if<RowsDrafted>(&entry);
        if (drafted == nullptr || drafted->is_installed) continue;
        exchange_drafts(*drafted);
        drafted->is_installed = true;
        if (drafted->table->rules == nullptr) continue;
        for (const std::uint32_t slot : drafted->slots()) written(*drafted->table, slot);
    }
}

void Journal::exchange_drafts(const RowsDrafted& drafted) {
    const Schema& schema = drafted.table->schema();
    void* const spare = schema.trivial ? nullptr : stash(schema);
    each_stretch(*drafted.table, drafted.slots(), [&](std::size_t first, std::byte* rows, std::size_t count) {
        std::byte* drafts = drafted.rows + first * schema.size;
        drafted.table->page(page_of(drafted.slots()[first]))->mark_written();
        if (schema.trivial)
            return in_blocks(count * schema.size, [=](std::size_t i) { std::swap(rows[i], drafts[i]); });
        for (; count != 0; --count, rows += schema.size, drafts += schema.size) {
            schema.move(spare, rows);
            schema.assign(rows, drafts);
            schema.assign(drafts, spare);
            schema.destroy(spare);
        }
    });
}

void Journal::sync(Rules& rules, std::uint32_t slot, bool may_follow) {
    // Rows that refer to a value which is changing must find it elsewhere, or they dangle.
    for (const Reference* reference : rules.incoming) {
        if (reference->holds_entity() || !rules.upkeep.had_row(slot)) continue;
        const auto kept = [&](const Column* column) {
            Arena text;
            return rules.upkeep.shadow_of(*column).order(
                       slot, read_raw(*column, rules.table.find(slot), text)) == 0;
        };
        if (std::ranges::all_of(reference->targets, kept)) continue;
        each_referrer_of_row(*reference, slot, [&](std::uint32_t referrer) {
            must_check({&reference->owner->table, referrer});
            if (may_follow && !skips_actions && reference->on_update != OnUpdate::refuse)
                add_follower(followers_, *reference, referrer, slot);
        });
    }
    rules.upkeep.sync(slot);
    if (rules.has_constraints()) must_check({&rules.table, slot});
}

void Journal::appeared(Table& table, std::uint32_t slot) {
    if (has_hook(table, HookKind::insert))
        entries_.emplace_back(RowInserted{&table, slot, entity_at(table, slot), nullptr});
}

void Journal::spawned(Entity entity, std::uint32_t before) {
    entries_.emplace_back(KeyTaken{entity, before});
}

void Journal::release(Entity entity) {
    KeyPage& page = *live_.keys->page(page_of(entity.slot()));
    entries_.emplace_back(KeyReleased{entity, page.shape});
    live_.keys->release(page, offset_of(entity.slot()),
                        keeps_slots && !entity.is_local() ? KeyPage::retired : Keys::successor(entity));
}

void Journal::set_free_state(std::uint32_t slot, std::uint32_t state) {
    entries_.emplace_back(FreeStateSet{slot, live_.keys->state(slot)});
    live_.keys->set_free_state(slot, state);
}

void Journal::on_undo(std::function<void()> undo) {
    entries_.emplace_back(OtherChange{undos_.size()});
    undos_.push_back(std::move(undo));
}

void Journal::undo(const RowInserted& inserted) {
    Table& table = *inserted.table;
    if (inserted.origin != nullptr) table.schema().assign(inserted.origin, table.find(inserted.slot));
    table.erase(*table.page(page_of(inserted.slot)), inserted.slot);
    if (table.rules != nullptr) table.rules->upkeep.sync(inserted.slot);
}

void Journal::undo(const RowReplaced& replaced) {
    Table& table = *replaced.table;
    if (replaced.origin != nullptr) table.schema().assign(replaced.origin, table.find(replaced.slot));
    table.schema().assign(table.find(replaced.slot), replaced.old_row);
    table.page(page_of(replaced.slot))->mark_written();
    if (table.rules != nullptr) unwritten(*table.rules, replaced.slot);
}

void Journal::undo(const RowRemoved& removed) {
    removed.table->insert(removed.slot, removed.old_row);
    removed.table->page(page_of(removed.slot))->mark_written();
    if (removed.table->rules != nullptr) removed.table->rules->upkeep.sync(removed.slot);
}

void Journal::undo(const RowsDrafted& drafted) {
    if (!drafted.is_installed) return;
    exchange_drafts(drafted);
    if (drafted.table->rules == nullptr) return;
    for (const std::uint32_t slot : drafted.slots()) unwritten(*drafted.table->rules, slot);
}

void Journal::undo(const KeyTaken& taken) {
    const std::uint32_t slot = taken.entity.slot();
    live_.keys->release(*live_.keys->page(page_of(slot)), offset_of(slot), taken.state_before);
}

void Journal::undo(const KeyReleased& released) { live_.keys->take_at(released.entity, *released.shape); }

void Journal::undo(const FreeStateSet& set) { live_.keys->set_free_state(set.slot, set.state_before); }

void Journal::undo(const OtherChange& change) { undos_[change.undo](); }

void Journal::forget() {
    if (std::exchange(keeps_owning_rows_, false)) std::ranges::for_each(entries_, destroy_kept_rows);
    entries_.clear();
    undos_.clear();
    memory_.reset();
}

void Journal::note_handed_out(Rules& rules) {
    if (!rules.upkeep.is_touched()) handed_out_.push_back(&rules);
    thread_.unsettled = true;
}

unsigned Journal::loop_depth() const {
    unsigned depth = 0;
    for (const LoopLink* loop = thread_.loop_lock; loop != nullptr; loop = loop->outer())
        depth += loop->levels();
    return depth;
}

void Journal::hand_to_loop(Rules& rules, RowOrPage rows) {
    note_handed_out(rules);
    rules.upkeep.hold(rows, loop_depth());
}

void Journal::take_back_from_loop() {
    for (Rules* rules : handed_out_) rules->upkeep.release(loop_depth());
}

void Journal::keep_old_cells(Rules& rules, std::uint32_t slot) {
    for (const auto& [column, constraints] : rules.constrained) {
        const Shadow& shadow = rules.upkeep.shadow_of(*column);
        if (!shadow.differs(slot, rules.table.find(slot))) continue;
        std::byte* const value = old_values_.allocate(column->ops->size, column->ops->alignment);
        column->ops->copy(value, shadow.cell(slot));
        old_cells_.push_back({&rules.table, slot, column, value});
    }
}

void Journal::put_back_old_cells(bool only_local) {
    for (const auto& [table, slot, column, value] : old_cells_) {
        if (only_local && !is_local_slot(slot)) continue;
        table->page(page_of(slot))->mark_written();
        column->ops->assign(table->find(slot) + column->offset, value);
        table->rules->upkeep.sync(slot);
    }
}

std::optional<Violation> Journal::check_settled(std::span<const RowId> rows) {
    if (!check(rows)) return std::nullopt;
    if (std::optional<Violation> violation = check_without_locals(rows)) {
        put_back_old_cells(false);
        return violation;
    }
    // Local rows are wrong because the loop has written them, or what they refer to.
    mend_locals_later();
    std::vector<RowId> written;
    for (const OldCell& old : old_cells_) {
        if (is_local_slot(old.slot)) written.push_back({old.table, old.slot});
    }
    std::optional<Violation> violation = check(written);
    if (violation) put_back_old_cells(true);
    return violation;
}

Status Journal::settle() {
    Status settled = settle_rows();
    if (&thread_ != &live_ || !live_.has_unmended_locals) return settled;
    // Without a scope, there are entries only while hooks hear of them.
    if (is_in_loop(thread_.loop_lock) || (live_.scopes == 0 && !entries_.empty())) {
        mend_locals_later();
    } else {
        live_.has_unmended_locals = false;
        live_.issue(give_way_after_loops(live_));
    }
    return settled;
}

Status Journal::settle_rows() {
    const std::size_t first = unchecked_.size();
    std::erase_if(handed_out_, [&](Rules* rules) {
        rules->upkeep.release(loop_depth() + 1);
        if (is_read(thread_, rules->table)) return false;
        rules->upkeep.each_changed([&](std::uint32_t slot) {
            if (deferring_ == 0) keep_old_cells(*rules, slot);
            sync(*rules, slot, false);  // a loop has no scope in which to change other tables
        });
        return true;
    });
    thread_.unsettled = !handed_out_.empty();
    if (deferring_ != 0) return {};

    const std::optional<Violation> violation = check_settled(unchecked().subspan(first));
    leave_unchecked(first);
    for (const OldCell& old : old_cells_) old.column->ops->destroy(old.value);
    old_cells_.clear();
    old_values_.reset();
    if (!violation) return {};
    return fail(ErrorCode::constraint, "{}; the constrained columns have their old values back",
                violation->error.message);
}

}  // namespace tabula::detail
