// Sending an event.
#include <tabula/detail/event_queue.hpp>

#include "base/text.hpp"
#include "change/command_queue.hpp"
#include "rules/mutation.hpp"

namespace tabula::detail {
namespace {

constexpr std::size_t max_waiting_events = std::size_t{1} << 20;

Status send(LiveStore& live, const EventType& type, void* event) {
    if (live.running_jobs != nullptr && live.tables.find(type.queue->fingerprint) == nullptr)
        return live.check_alone();
    TABULA_LET(table, live.resolve(*type.queue));
    const Term term = term_to_write(table);
    if (Status allowed = admit(live, &term, 1); failed(allowed)) return allowed;
    // What a hook would send of a restore or a load is in the state that those bring.
    if (!table->schema().is_transient() && static_cast<CommandQueue*>(live.pending)->turns_away(table))
        return {};
    if (type.size(table->find(singleton_slot)) >= max_waiting_events) {
        return fail(ErrorCode::limit,
                    "{} events wait in {}, which is the limit; each of its readers must receive them",
                    max_waiting_events, quote(table->schema().name));
    }
    // The journal would keep a copy of the whole queue for each event.
    if (table->rules == nullptr) {
        type.push(table->find(singleton_slot), event);
        table->page(0)->mark_written();
        if (live.scopes == 0) return {};
        live.journal.on_undo([queue = table, pop = type.pop] {
            pop(queue->find(singleton_slot));
            queue->page(0)->mark_written();
        });
        return {};
    }
    LoopLock lock(live, &term, 1);
    hand_out_row(live, *table, singleton_slot);
    type.push(table->find(singleton_slot), event);
    return lock.end();
}

}  // namespace

Status send_event(HotState& hot, const EventType& type, void* event) {
    return live_store_of(hot).issue(send(live_store_of(hot), type, event));
}

}  // namespace tabula::detail
