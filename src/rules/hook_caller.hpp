// Tells the game's hooks of changes that are final.
//
// Hooks hear of what a scope has left of each row, and not of the steps on the way. So each row that they are
// told has come, by an insert or as the new one of a replacement, is later told to go exactly once.
#pragma once

#include <span>
#include <vector>

#include "rules/journal_entry.hpp"
#include "rules/rules.hpp"

namespace tabula::detail {

struct LiveStore;
class Store;

class HookCaller {
public:
    explicit HookCaller(LiveStore& live) : live_(live) {}

    /// `connection` may be null.
    static void connect(const std::shared_ptr<Hook>& hook, HookConnection* connection);

    /// `entries` are those of the outermost scope, which has committed.
    void tell_of(std::span<const JournalEntry> entries);
    /// Tells of all the rows and entities in a store that has the live one's types, as having gone.
    TABULA_API void announce_end_of(const Store& store);
    /// Tells of all the live rows, as having come.
    TABULA_API void announce_start();

    /// Whether a hook is running that hears of a row or an entity that has gone.
    bool is_telling_of_removal() const { return is_telling_of_removal_; }
    /// While it is set, `tell_of` passes over all but local entities.
    bool hears_only_local = false;

private:
    struct Event {
        HookKind kind;
        Table* table;
        std::uint32_t slot;
        /// The place of its entry.
        std::size_t entry;
        Entity entity = {};
        /// Null for the row that the table has now.
        const void* row = nullptr;
        /// The same for the new row of a replacement.
        const void* new_row = nullptr;
    };

    struct LastRow {
        std::int64_t entity;
        std::size_t entry;
        auto operator<=>(const LastRow&) const = default;
    };

    void list_steps(std::span<const JournalEntry> entries);
    /// The places of the entries of the rows that this entity had at its end, in their order.
    std::span<const LastRow> last_rows_of(Entity entity, std::span<const JournalEntry> entries);
    /// Turns the steps of one row into events.
    void add_net_effect(std::span<const Event> steps, std::span<const JournalEntry> entries);
    void tell(const Event& event, std::span<const JournalEntry> entries);
    void call(const Rules& rules, HookKind kind, Entity entity, const void* row, const void* other = nullptr);
    template <class Fn> void as_hook(Fn fn);

    LiveStore& live_;
    bool is_telling_of_removal_ = false;
    // Kept so that a steady frame allocates nothing.
    std::vector<Event> steps_;
    std::vector<Event> events_;
    /// Sorted. It is listed when a scope first needs it.
    std::vector<LastRow> last_rows_;
};

}  // namespace tabula::detail
