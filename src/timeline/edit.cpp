// Recording an action, and the public functions of `Edit` and `UndoStack`.
#include <tabula/edit.hpp>

#include <algorithm>

#include "timeline/edit_step.hpp"
#include "timeline/timeline.hpp"

namespace tabula {
namespace detail {

struct EditState {
    explicit EditState(std::weak_ptr<Timeline*> of) : timeline(std::move(of)) {}
    EditState(const EditState&) = delete;
    EditState& operator=(const EditState&) = delete;
    ~EditState() {
        const std::shared_ptr<Timeline*> world = timeline.lock();
        // Jobs may be reading the keys. The slots then stay retired, which costs only their room.
        if (world == nullptr || (*world)->live.running_jobs != nullptr) return;
        for (const auto& step : steps) step->release_slots(*(*world)->live.keys, side);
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

    Status go_to(Timeline& world, Side wanted) {
        TABULA_TRY(world.check_at_rest());
        if (side == wanted)
            return fail(ErrorCode::invalid, "the edit is {}",
                        side == before_edit ? "undone already" : "not undone");
        const auto change = [&]() -> Status {
            for (std::size_t i = 0; i < steps.size(); ++i)
                TABULA_TRY(steps[wanted == after_edit ? i : steps.size() - 1 - i]->go_to(world.live, wanted));
            return {};
        };
        // What hooks did the first time is part of the edit, so they must not do it again.
        TABULA_TRY(world.queue.with_state_fixed([&] { return world.live.journal.atomically(change, true); },
                                                [](Entity) { return false; }));
        side = wanted;
        if (std::ranges::any_of(steps, [&](const auto& step) { return step->brings_back_keys(side); }))
            world.start_anew(world.lineage);
        return {};
    }

    Status go_to(Side wanted, std::string_view action) {
        const std::shared_ptr<Timeline*> world = timeline.lock();
        if (world == nullptr)
            return fail(ErrorCode::invalid, "cannot {}: the edit's world has ended", action);
        return (*world)->live.checked([&] {
            const Status status = go_to(**world, wanted);
            return status ? Status() : within(fmt::format("cannot {}", action), status.error());
        });
    }

    std::weak_ptr<Timeline*> timeline;
    std::vector<std::unique_ptr<EditStep>> steps;
    Side side = after_edit;
    std::size_t bytes = 0;
};

Result<Edit> Timeline::record(FunctionRef<Status()> action) {
    if (const Status resting = check_at_rest(); !resting)
        return within("cannot record an edit", resting.error());
    Edit edit;
    edit.state_ = std::make_unique<EditState>(self);
    const auto record_step = [&](FunctionRef<Status()> body) -> Status {
        auto step = std::make_unique<EditStep>();
        const std::vector<Entity> born = queue.keys_of_spawns();
        const auto run = [&]() -> Status {
            live.journal.keeps_slots = true;
            const Finally ended([&] { live.journal.keeps_slots = false; });
            TABULA_TRY(body());
            TABULA_TRY(queue.apply());
            return step->take_from_journal(live, born);
        };
        TABULA_TRY(live.journal.atomically(run, true));
        edit.state_->add(std::move(step));
        return {};
    };
    TABULA_TRY(record_step(action));
    // Hooks have heard of it by now, and what they queue belongs to the action too.
    constexpr unsigned most_rounds = 100;
    for (unsigned round = 0; round < most_rounds && queue.holds_state(); ++round) {
        if (failed(live.issue(record_step([] { return Status(); })))) break;  // the error goes to the handler
    }
    return edit;
}

}  // namespace detail

Edit::Edit() = default;
Edit::Edit(Edit&& other) noexcept = default;
Edit& Edit::operator=(Edit&& other) noexcept = default;
Edit::~Edit() = default;

Status Edit::undo() { return state_ != nullptr ? state_->go_to(detail::before_edit, "undo") : Status(); }

Status Edit::redo() { return state_ != nullptr ? state_->go_to(detail::after_edit, "redo") : Status(); }

Status Edit::join(Edit&& later) {
    if (is_undone() || later.is_undone() || this == &later)
        return detail::fail(ErrorCode::invalid, "only two edits that are not undone can be joined");
    if (later.empty()) return {};
    if (empty()) {
        *this = std::move(later);
        return {};
    }
    if (state_->timeline.lock() != later.state_->timeline.lock())
        return detail::fail(ErrorCode::invalid, "the edits belong to different worlds");
    for (auto& step : std::exchange(later.state_->steps, {})) state_->add(std::move(step));
    later.state_.reset();
    return {};
}

bool Edit::empty() const { return state_ == nullptr || state_->steps.empty(); }

bool Edit::is_undone() const { return state_ != nullptr && state_->side == detail::before_edit; }

std::size_t Edit::bytes() const { return state_ != nullptr ? state_->bytes : 0; }

void UndoStack::push(std::string name, Edit edit) {
    if (edit.empty()) return;
    for (; can_redo(); entries_.pop_back()) bytes_ -= entries_.back().edit.bytes();
    bytes_ += edit.bytes();
    entries_.push_back({std::move(name), std::move(edit)});
    ++done_;
    may_join_ = true;
    keep_limit();
}

void UndoStack::push_or_join(std::string name, Edit edit) {
    if (may_join_ && entries_.back().name == name) {
        Edit& latest = entries_.back().edit;
        const std::size_t others = bytes_ - latest.bytes();
        if (latest.join(std::move(edit)).ok()) {
            bytes_ = others + latest.bytes();
            return keep_limit();
        }
    }
    push(std::move(name), std::move(edit));  // NOLINT(bugprone-use-after-move): a join that fails leaves it
}

void UndoStack::keep_limit() {
    auto first_kept = entries_.begin();
    for (; bytes_ > most_bytes_ && done_ > 1; --done_) bytes_ -= first_kept++->edit.bytes();
    entries_.erase(entries_.begin(), first_kept);
}

Status UndoStack::undo() {
    if (!can_undo()) return detail::fail(ErrorCode::not_found, "there is nothing to undo");
    if (Status undone = entries_[done_ - 1].edit.undo(); detail::failed(undone)) return undone;
    --done_;
    may_join_ = false;
    return {};
}

Status UndoStack::redo() {
    if (!can_redo()) return detail::fail(ErrorCode::not_found, "there is nothing to redo");
    if (Status redone = entries_[done_].edit.redo(); detail::failed(redone)) return redone;
    ++done_;
    return {};
}

void UndoStack::clear() { *this = UndoStack(most_bytes_); }

}  // namespace tabula
