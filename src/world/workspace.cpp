#include "world/workspace.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "world/core.hpp"

namespace tabula::detail {

Status Permit::check(const Term& term) const {
    // No row comes or goes while jobs run, so anyone may ask whether one is there.
    const Schema& schema = term.table->schema();
    if (term.role == Role::excluded || schema.size == 0) return {};
    const auto has = [&](bool writing) {
        return std::ranges::any_of(
            terms, [&](const Term& own) { return own.table == term.table && (own.writes || !writing); });
    };
    if (!in_parallel_loop) {
        if (has(term.writes)) return {};
        return fail(ErrorCode::invalid,
                    "it {} {}, and none of its parameters says so; add a query of that table, or World&",
                    term.writes ? "writes" : "reads", quote(schema.name));
    }
    if (term.writes)
        return fail(ErrorCode::invalid,
                    "a parallel loop may write only the rows that it is given, and not {}",
                    quote(schema.name));
    if (has(true))
        return fail(ErrorCode::invalid, "a parallel loop that writes {} cannot read other rows of it",
                    quote(schema.name));
    return outer != nullptr ? outer->check(term) : Status();
}

Workspace::Workspace(Core& core, ThreadState& own, std::function<void(const Error&)> on_error)
    : thread(own), reporter(std::make_shared<Reporter>(std::move(on_error))), journal(core, own) {
    own.workspace = this;
}

Worker::Worker(Core& core)
    : own(core, *this, [world = core.own.reporter](const Error& error) { world->report(error); }) {
    own.permit = &permit;
}

Status admit_to_job(HotState& hot, const Term* terms, unsigned count) {
    Workspace& workspace = *state_of_job(hot).workspace;
    for (const Term& term : std::span(terms, count)) {
        if (Status allowed = workspace.permit->check(term); failed(allowed))
            return workspace.reporter->issue(std::move(allowed));
    }
    return {};
}

Status settle(ThreadState& thread) {
    return thread.workspace->reporter->issue(thread.workspace->journal.settle());
}

}  // namespace tabula::detail
