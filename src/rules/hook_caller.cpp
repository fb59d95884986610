#include "rules/hook_caller.hpp"

#include <algorithm>

#include "rules/live_store.hpp"

namespace tabula {
namespace detail {
namespace {

bool is_of_type(const Table& table, const RowType& type) {
    return table.schema().cpp != nullptr && table.schema().cpp->fingerprint == type.fingerprint;
}

}  // namespace

void HookCaller::connect(const std::shared_ptr<Hook>& hook, HookConnection* connection) {
    if (connection != nullptr) connection->hooks_.emplace_back(hook);
}

template <class Fn> void HookCaller::as_hook(Fn fn) {
    const LoopLock guard(live_, nullptr, 0);
    live_.in_hook = true;
    const Finally ended([&] { live_.in_hook = is_telling_of_removal_ = false; });
    fn();
}

void HookCaller::call(const Rules& rules, HookKind kind, Entity entity, const void* row, const void* other) {
    for (const std::shared_ptr<Hook>& hook : rules.hooks) {
        if (hook->kind != kind || !hook->is_connected) continue;
        hook->is_running = true;
        const Finally ended([&] {
            hook->is_running = false;
            if (!hook->is_connected) hook->function = nullptr;
        });
        hook->function(entity, row, other);
    }
}

void HookCaller::list_steps(std::span<const JournalEntry> entries) {
    steps_.clear();
    const auto is_heard = [](const Table* table) {
        return table->rules != nullptr && table->rules->has_hooks();
    };
    for (std::size_t i = 0; i < entries.size(); ++i) {
        if (const auto* inserted = std::get_if<RowInserted>(&entries[i])) {
            if (is_heard(inserted->table))
                steps_.push_back({HookKind::insert, inserted->table, inserted->slot, i});
        } else if (const auto* removed = std::get_if<RowRemoved>(&entries[i])) {
            if (is_heard(removed->table))
                steps_.push_back(
                    {HookKind::remove, removed->table, removed->slot, i, removed->entity, removed->old_row});
        } else if (const auto* replaced = std::get_if<RowReplaced>(&entries[i])) {
            if (!replaced->is_handed_out && has_hook(*replaced->table, HookKind::replace))
                steps_.push_back(
                    {HookKind::replace, replaced->table, replaced->slot, i, {}, replaced->old_row});
        } else if (const auto* drafted = std::get_if<RowsDrafted>(&entries[i])) {
            if (!drafted->is_installed || !has_hook(*drafted->table, HookKind::replace)) continue;
            const std::byte* row = drafted->rows;
            for (const std::uint32_t slot : drafted->slots()) {
                steps_.push_back({HookKind::replace, drafted->table, slot, i, {}, row});
                row += drafted->table->schema().size;
            }
        }
    }
}

std::span<const HookCaller::LastRow> HookCaller::last_rows_of(Entity entity,
                                                              std::span<const JournalEntry> entries) {
    if (last_rows_.empty()) {
        for (std::size_t i = 0; i < entries.size(); ++i) {
            const auto* removed = std::get_if<RowRemoved>(&entries[i]);
            if (removed != nullptr && removed->why != Removal::asked_for)
                last_rows_.push_back({removed->entity.id(), i});
        }
        std::ranges::sort(last_rows_);
    }
    const auto [first, last] = std::ranges::equal_range(last_rows_, entity.id(), {}, &LastRow::entity);
    return {first, last};
}

void HookCaller::add_net_effect(std::span<const Event> steps, std::span<const JournalEntry> entries) {
    // The insert, or else the first replacement, that the row has had since it last went.
    const Event* open = nullptr;
    for (const Event& step : steps) {
        if (step.kind != HookKind::remove) {
            if (open == nullptr) open = &step;
            continue;
        }
        const Event* const earlier = std::exchange(open, nullptr);
        // A row that came and went within the scope was never there.
        if (earlier != nullptr && earlier->kind == HookKind::insert) continue;
        if (earlier != nullptr)
            events_.push_back({HookKind::replace, step.table, step.slot, earlier->entry, step.entity,
                               earlier->row, step.row});
        const Removal why = std::get<RowRemoved>(entries[step.entry]).why;
        const auto is_of_same_entity = [&](const Event& later) { return later.entity == step.entity; };
        const bool is_last_row = why == Removal::with_entity ||
                                 (why == Removal::by_reference && !live_.keys->alive(step.entity) &&
                                  std::none_of(&step + 1, steps.data() + steps.size(), is_of_same_entity));
        if (is_last_row && has_hook(*step.table, HookKind::destroy)) {
            events_.push_back({HookKind::destroy, step.table, step.slot,
                               last_rows_of(step.entity, entries).front().entry, step.entity, step.row});
        }
        events_.push_back(step);
    }
    if (open != nullptr) events_.emplace_back(*open).entity = live_.keys->entity(open->slot);
}

void HookCaller::tell_of(std::span<const JournalEntry> entries) {
    if (!live_.rulebook.has_had_hooks()) return;
    list_steps(entries);
    if (hears_only_local) std::erase_if(steps_, [](const Event& step) { return !is_local_slot(step.slot); });
    if (steps_.empty()) return;
    const auto row_of = [](const Event& step) {
        return std::pair(reinterpret_cast<std::uintptr_t>(step.table), step.slot);
    };
    std::ranges::sort(steps_, {}, [&](const Event& step) { return std::pair(row_of(step), step.entry); });
    events_.clear();
    last_rows_.clear();
    for (std::span<const Event> left = steps_; !left.empty();) {
        std::size_t count = 1;
        while (count < left.size() && row_of(left[count]) == row_of(left[0])) ++count;
        add_net_effect(left.first(count), entries);
        left = left.subspan(count);
    }
    // A destroy comes before the row with which it starts. Tables go by name, which does not depend on
    // history.
    std::ranges::sort(events_, [](const Event& a, const Event& b) {
        if (a.entry != b.entry) return a.entry < b.entry;
        return std::tie(b.kind, a.slot, a.table->schema().name) <
               std::tie(a.kind, b.slot, b.table->schema().name);
    });
    as_hook([&] {
        for (const Event& event : events_) tell(event, entries);
    });
}

void HookCaller::tell(const Event& event, std::span<const JournalEntry> entries) {
    const Rules& rules = *event.table->rules;
    const auto or_live = [&](const void* row) {
        return row != nullptr ? row : event.table->find(event.slot);
    };
    is_telling_of_removal_ =
        event.kind == HookKind::remove || event.kind == HookKind::destroy || event.new_row != nullptr;
    if (event.kind != HookKind::destroy) {
        return call(rules, event.kind, event.entity, or_live(event.row),
                    event.kind == HookKind::replace ? or_live(event.new_row) : nullptr);
    }
    const auto find = [&](const RowType& type) {
        const void* row = nullptr;
        for (const LastRow& last : last_rows_of(event.entity, entries)) {
            const auto& removed = std::get<RowRemoved>(entries[last.entry]);
            if (is_of_type(*removed.table, type)) row = removed.old_row;
        }
        return row;
    };
    const LastRows rows(find);
    call(rules, event.kind, event.entity, event.row, &rows);
}

void HookCaller::announce_end_of(const Store& store) {
    const auto announce = [&](const Rules& rules, HookKind kind) {
        const Table* table = rules.has_hook(kind) ? store.find(rules.table.schema().name) : nullptr;
        if (table == nullptr) return;
        each_row(*table, [&](std::uint32_t slot, const std::byte* row) {
            const auto find = [&](const RowType& type) -> const void* {
                const Table* other = store.find(type.name.text);
                return other != nullptr && is_of_type(*other, type) ? other->find(slot) : nullptr;
            };
            const LastRows rows(find);
            call(rules, kind, store.keys.entity(slot), row, &rows);
        });
    };
    as_hook([&] {
        for (const HookKind kind : {HookKind::destroy, HookKind::remove}) {
            for (const auto& rules : live_.rulebook.all()) announce(*rules, kind);
        }
    });
}

void HookCaller::announce_start() {
    as_hook([&] {
        for (const auto& rules : live_.rulebook.all()) {
            if (!rules->has_hook(HookKind::insert)) continue;
            each_row(rules->table, state_pages, [&](std::uint32_t slot, const std::byte* row) {
                call(*rules, HookKind::insert, live_.keys->entity(slot), row);
            });
        }
    });
}

}  // namespace detail

void HookConnection::disconnect() {
    for (const std::weak_ptr<detail::Hook>& known : std::exchange(hooks_, {})) {
        const std::shared_ptr<detail::Hook> hook = known.lock();
        if (hook == nullptr) continue;
        hook->is_connected = false;
        if (!hook->is_running) hook->function = nullptr;
    }
}

}  // namespace tabula
