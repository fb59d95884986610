// Recording an action, and the public functions of `Edit`.
#include <tabula/edit.hpp>

#include <algorithm>

#include "timeline/edit_step.hpp"
#include "timeline/timeline.hpp"

namespace tabula {
namespace detail {

struct EditState {
    explicit EditState(Timeline& world) : timeline(world.self), stamp(world.edits.next_stamp()) {}
    EditState(const EditState&) = delete;
    EditState& operator=(const EditState&) = delete;
    ~EditState() {
        const std::shared_ptr<Timeline*> world = timeline.lock();
        if (world == nullptr) return;
        LiveStore& live = (*world)->live;
        for (const auto& keys : kept)  // jobs may be reading the keys
            (*world)->edits.give_up(keys, live.running_jobs == nullptr ? live.keys : nullptr);
    }

    void add(std::unique_ptr<EditStep> step) {
        if (step->empty()) return;
        if (!steps.empty()) {
            const std::size_t before = steps.back()->bytes();
            if (steps.back()->absorb(*step)) {
                bytes = bytes - before + steps.back()->bytes();
                return;
            }
        }
        bytes += step->bytes();
        steps.push_back(std::move(step));
    }

    /// Tells the world's ledger that the step has just been made, on this side.
    void enter(Timeline& world, const EditStep& step) {
        stamp = world.edits.next_stamp();
        std::vector<Entity> keys;
        step.list_absent_keys(side, keys);
        if (!keys.empty()) world.edits.add(kept.emplace_back(std::make_shared<KeptKeys>(std::move(keys))));
    }

    Status check_in_past_of(const Timeline& world) const {
        if (steps.empty() || world.edits.descends_from(stamp)) return {};
        return fail(ErrorCode::mismatch, "the world has since been loaded, or restored to an earlier time");
    }

    Status go_to(Timeline& world, Side wanted) {
        TABULA_TRY(world.check_at_rest());
        if (side == wanted)
            return fail(ErrorCode::invalid, "the edit is {}",
                        side == before_edit ? "undone already" : "not undone");
        TABULA_TRY(check_in_past_of(world));
        Journal& journal = world.live.journal;
        const auto change = [&]() -> Status {
            for (std::size_t i = 0; i < steps.size(); ++i)
                TABULA_TRY(steps[wanted == after_edit ? i : steps.size() - 1 - i]->go_to(world.live, wanted));
            return {};
        };
        // The inner scope checks the constraints, and hooks run at the end of the outer.
        const auto change_and_turn = [&]() -> Status {
            TABULA_TRY(journal.atomically(change, true));
            side = wanted;
            for (const auto& keys : std::exchange(kept, {})) world.edits.remove(keys);
            for (const auto& step : steps) enter(world, *step);
            if (std::ranges::any_of(steps, [&](const auto& step) { return step->brings_back_keys(side); }))
                world.start_anew(world.lineage);
            return {};
        };
        // What hooks did the first time is part of the edit, so they must not do it again.
        return world.queue.with_state_fixed([&] { return journal.atomically(change_and_turn); },
                                            [](Entity) { return false; });
    }

    std::weak_ptr<Timeline*> timeline;
    /// Of its recording, or its last undo or redo.
    EditLedger::Stamp stamp;
    std::vector<std::unique_ptr<EditStep>> steps;
    std::vector<std::shared_ptr<KeptKeys>> kept;
    Side side = after_edit;
    std::size_t bytes = 0;
};

namespace {

/// It shares the state, since a hook may end the edit.
Status turn_edit(std::shared_ptr<EditState> edit,
                 Side wanted) {  // NOLINT(performance-unnecessary-value-param)
    if (edit == nullptr) return {};
    const std::string_view failure = wanted == before_edit ? "cannot undo" : "cannot redo";
    const std::shared_ptr<Timeline*> world = edit->timeline.lock();
    if (world == nullptr) return fail(ErrorCode::invalid, "{}: the edit's world has ended", failure);
    return (*world)->live.checked([&] {
        const Status status = edit->go_to(**world, wanted);
        return status ? Status() : within(failure, status.error());
    });
}

/// Runs `body` as an outermost scope, and adds what it changes to the edit.
Status record_step(Timeline& world, EditState& edit, FunctionRef<Status()> body) {
    Journal& journal = world.live.journal;
    const std::vector<Entity> born = world.queue.keys_of_spawns();
    return journal.atomically([&]() -> Status {
        journal.keeps_slots = true;
        const Finally ended([&] { journal.keeps_slots = false; });
        TABULA_TRY(body());
        auto step = std::make_unique<EditStep>();
        TABULA_TRY(step->take_from_journal(world.live, born));
        edit.enter(world, *step);
        edit.add(std::move(step));
        return {};
    });
}

}  // namespace

Result<Edit> Timeline::record(FunctionRef<Status()> action) {
    if (const Status resting = check_at_rest(); !resting)
        return within("cannot record an edit", resting.error());
    live.issue(queue.apply());  // what waits is not the action's
    Edit edit;
    edit.state_ = std::make_shared<EditState>(*this);
    const auto act = [&]() -> Status {
        TABULA_TRY(action());
        return queue.apply();
    };
    TABULA_TRY(record_step(*this, *edit.state_, [&] { return live.journal.atomically(act, true); }));
    // Hooks have heard of it by now, and what they queue belongs to the action too. That has happened all the
    // same, so errors go to the handler.
    live.issue(queue.apply_in_rounds([&](FunctionRef<void()> round) {
        live.issue(record_step(*this, *edit.state_, [&] {
            round();
            return Status();
        }));
    }));
    edits.free_given_up(*live.keys);
    return edit;
}

}  // namespace detail

Edit::Edit() = default;
Edit::Edit(Edit&& other) noexcept = default;
Edit& Edit::operator=(Edit&& other) noexcept = default;
Edit::~Edit() = default;

Status Edit::undo() { return detail::turn_edit(state_, detail::before_edit); }

Status Edit::redo() { return detail::turn_edit(state_, detail::after_edit); }

Status Edit::join(Edit&& later) {
    if (is_undone() || later.is_undone() || this == &later)
        return detail::fail(ErrorCode::invalid, "only two edits that are not undone can be joined");
    if (later.empty()) return {};
    if (empty()) {
        *this = std::move(later);
        return {};
    }
    const std::shared_ptr<detail::Timeline*> world = state_->timeline.lock();
    if (world == nullptr || world != later.state_->timeline.lock())
        return detail::fail(ErrorCode::invalid, "the edits do not belong to one living world");
    TABULA_TRY(state_->check_in_past_of(**world));
    TABULA_TRY(later.state_->check_in_past_of(**world));
    TABULA_TRY(state_->steps.back()->check_followed_by(*later.state_->steps.front()));
    state_->stamp = std::max(state_->stamp, later.state_->stamp);
    for (auto& keys : std::exchange(later.state_->kept, {})) state_->kept.push_back(std::move(keys));
    for (auto& step : std::exchange(later.state_->steps, {})) state_->add(std::move(step));
    later.state_.reset();
    return {};
}

bool Edit::empty() const { return state_ == nullptr || state_->steps.empty(); }

bool Edit::is_undone() const { return state_ != nullptr && state_->side == detail::before_edit; }

std::size_t Edit::bytes() const { return state_ != nullptr ? state_->bytes : 0; }

}  // namespace tabula
