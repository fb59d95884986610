#include "console/debugger.hpp"

#include <algorithm>

#include "console/questions.hpp"

namespace tabula::detail {

Debugger& Debugger::of(Core& core) {
    if (core.debugger == nullptr) core.debugger = std::make_shared<Debugger>(core);
    return *core.debugger;
}

Debugger::Debugger(Core& core) : core_(core) {
    core.session.list_breaks = [this](ResultSet& result) { list_breaks(result); };
}

void Debugger::end_frame() {
    is_polled_ = true;
    if (breaks_.empty() || core_.running_jobs != nullptr) return;
    core_.timeline.causes.settle();
    for (Break& each : breaks_) {
        if (each.query == nullptr && !each.frame) each.frame = last_frame();
    }
}

bool Debugger::begin_frame() {
    is_running_ = !is_paused_ || steps_ != 0;
    steps_ -= steps_ != 0 ? 1 : 0;
    frames_ += is_running_ ? 1 : 0;
    return is_running_;
}

std::uint64_t Debugger::last_frame() const {
    if (const ChangeTap* tap = core_.timeline.causes.tap) return tap->now().frame;
    const std::span<const History::Frame> history = core_.timeline.history.frames();
    return history.empty() ? frames_ : history.back().number;
}

Status Debugger::check_polled() const {
    if (is_polled_ || servers != 0) return {};
    return fail(
        ErrorCode::invalid,
        "only a running game can be paused, and it must call Server::poll or Console::poll each frame");
}

void Debugger::pause(bool paused, unsigned steps) {
    is_paused_ = paused;
    steps_ = steps != 0 ? steps_ + steps : 0;
}

Result<std::uint64_t> Debugger::add_break(std::string_view sql) {
    constexpr std::size_t most_breaks = 16;
    TABULA_TRY(check_polled());
    TABULA_LET(parsed, parse_plain_query(sql));
    auto query = std::make_unique<Prepared>(core_.session, std::move(parsed));
    TABULA_TRY(query->refresh());
    if (breaks_.size() == most_breaks) {
        const auto spent =
            std::ranges::find_if(breaks_, [](const Break& each) { return each.query == nullptr; });
        if (spent == breaks_.end())
            return fail(ErrorCode::limit, "a game has at most {} breaks; see .break off", most_breaks);
        breaks_.erase(spent);
    }
    Break added{breaks_set_ + 1, std::string(sql), std::move(query)};
    test(added, "");
    if (added.error) return *added.error;
    breaks_.push_back(std::move(added));
    listen_if_needed();
    return ++breaks_set_;
}

Status Debugger::remove_break(std::optional<std::uint64_t> number) {
    if (is_testing_) return fail(ErrorCode::busy, "a break's query is running");
    const auto removed =
        breaks_.remove_if([&](const Break& each) { return !number || each.number == number; });
    listen_if_needed();
    return removed != 0 || !number ? Status() : fail(ErrorCode::not_found, "there is no break {}", *number);
}

void Debugger::after(std::string_view cause) {
    if (is_testing_) return;
    for (Break& each : breaks_) {
        if (each.query == nullptr) continue;
        test(each, cause);
        if (each.error) pause(true);
    }
    listen_if_needed();
}

void Debugger::test(Break& tested, std::string_view cause) {
    constexpr double most_seconds = 1;
    is_testing_ = true;
    const Finally ended([&] { is_testing_ = false; });
    const Result<bool> found = has_row(*tested.query, {most_seconds, core_.session.limits.bytes});
    if (found && !*found) return;
    tested.query = nullptr;
    tested.cause = cause;
    if (found) {
        pause(true);
    } else {
        tested.error = found.error();
    }
}

void Debugger::listen_if_needed() {
    const bool is_needed =
        std::ranges::any_of(breaks_, [](const Break& each) { return each.query != nullptr; });
    core_.timeline.causes.listener = is_needed ? static_cast<CauseListener*>(this) : nullptr;
}

void Debugger::list_breaks(ResultSet& result) const {
    for (const Break& each : breaks_) {
        result.rows.push_back({each.number, each.text, each.frame ? Value(*each.frame) : Value(),
                               each.cause.empty() ? Value() : each.cause,
                               each.error ? each.error->message : Value()});
    }
}

}  // namespace tabula::detail
