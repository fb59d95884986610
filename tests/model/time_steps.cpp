// The steps that undo, go back, save and load.
#include <fmt/format.h>

#include <algorithm>

#include "stepper.hpp"

namespace model {

using namespace tabula;

namespace {

constexpr std::size_t moments_kept = 4;

struct ThrownOnPurpose {};

}  // namespace

void Stepper::run_transaction() {
    constexpr int deepest = 3;
    enum class Ending : std::uint8_t { fail, throw_out, commit };
    if (transactions_ == deepest) return;
    const NaiveWorld before = model_;
    const auto ending = static_cast<Ending>(std::min(below(5), 2));
    say("transaction");
    const auto body = [&]() -> Status {
        ++transactions_;
        for (int count = below(6); count > 0; --count) step();
        --transactions_;
        if (ending == Ending::throw_out) throw ThrownOnPurpose{};
        return ending == Ending::fail ? Status(Error{ErrorCode::invalid, "on purpose"}) : Status();
    };
    bool committed = false;
    try {
        committed = world_.transaction(body).ok();
    } catch (const ThrownOnPurpose&) {
        say("thrown");
    }
    say(committed ? "committed" : "undone");
    expect(committed == (ending == Ending::commit && (transactions_ != 0 || model_.keeps_constraints())),
           "that is wrong");
    if (!committed) model_ = before;
    // In another transaction these commands would be checked in a world that may break rules of its own.
    if (!committed && ending == Ending::commit) apply_commands();
}

void Stepper::run_between_begin_and_end() {
    say("BEGIN");
    expect(world_.sql("BEGIN").ok() == !in_scope(), "that is wrong");
    if (in_scope()) return;
    const NaiveWorld before = model_;
    in_begin_ = true;
    knows_what_was_skipped_ = true;
    for (int count = below(10); count > 0; --count) step();
    in_begin_ = false;
    const bool commits = one_in(2) || !knows_what_was_skipped_;
    say(commits ? "COMMIT" : "ROLLBACK");
    expect(world_.sql(commits ? "COMMIT" : "ROLLBACK").ok(), "it failed");
    if (!commits) model_ = before;
}

void Stepper::take_snapshot() {
    say(fmt::format("snapshot {:x}", world_.checksum()));
    snapshots_.push_back(
        {model_, world_.checksum(), world_.snapshot(), !in_scope() && !model_.has_waiting_state()});
    if (snapshots_.size() > moments_kept) snapshots_.pop_front();
}

void Stepper::restore() {
    if (snapshots_.empty()) return;
    const Moment& moment = snapshots_[static_cast<std::size_t>(below(snapshots_.size()))];
    say(fmt::format("restore {:x}", moment.checksum));
    expect(moment.snapshot.checksum() == moment.checksum, "the snapshot has changed");
    finish_restore(world_.restore(moment.snapshot), moment);
}

void Stepper::record_or_rewind() {
    History& history = world_.history();
    if (!frames_.empty() && one_in(2)) {
        const auto frame = std::next(frames_.begin(), below(frames_.size()));
        say(fmt::format("rewind to frame {}", frame->first));
        const Status rewound = history.rewind(frame->first);
        finish_restore(rewound, frame->second);
        if (rewound) frames_.erase(std::next(frame), frames_.end());
        return;
    }
    const std::uint64_t number = frames_.empty() ? 0 : frames_.rbegin()->first + 1;
    const bool restorable = !in_scope() && !model_.has_waiting_state();
    say(fmt::format("record frame {}", number));
    expect(history.record(number).ok() == restorable, "it is wrong about whether the frame can be restored");
    frames_.emplace(number, Moment{model_, world_.checksum(), {}, restorable});
    if (frames_.size() > history.frames().size()) frames_.erase(frames_.begin());
}

void Stepper::finish_restore(const Status& outcome, const Moment& moment) {
    const bool allowed = !in_scope() && moment.restorable && moment.model.note == model_.note;
    expect(outcome.ok() == allowed, outcome ? "it should have failed" : outcome.error().message);
    if (!allowed) return;
    model_ = model_.restored(moment.model);
    apply_hook_commands_to_transient_rows();
    expect(world_.checksum() == moment.checksum, "the checksum is not the snapshot's");
}

void Stepper::apply_hook_commands_to_transient_rows() {
    for (const Command& command : std::exchange(hook_commands_, {})) {
        expect(command.action != Command::Action::spawn, "a hook took a key");
        if (command.rows.get<Glow>()) model_.run(command);
    }
}

void Stepper::save() {
    const bool allowed = !in_scope() && !model_.has_waiting_state();
    Moment moment{model_, world_.checksum()};
    World other;
    if (one_in(8)) {
        say("save in the background, during a loop");
        BackgroundSave saving(world_, file_);
        run_loop();
        expect(saving.wait().ok() == allowed, "that is wrong");
        if (allowed)
            expect(tabula::load(other, file_) &&
                       (!moment.model.edit_marks.empty() || other.checksum() == moment.checksum),
                   "it loads as another world");
        return;
    }
    say(fmt::format("save {:x}", moment.checksum));
    Result<Bytes> bytes = save_to_bytes(world_);
    expect(bytes.ok() == allowed, "that is wrong");
    if (!allowed) return;
    moment.save = std::move(*bytes);
    saves_.push_back(std::move(moment));
    if (saves_.size() > moments_kept) saves_.pop_front();
}

void Stepper::load() {
    if (saves_.empty()) return;
    const Moment& moment = saves_[static_cast<std::size_t>(below(saves_.size()))];
    // Across versions of a table a load converts, which the tests of patches cover.
    if (moment.model.note != model_.note) return;
    say(fmt::format("load {:x}", moment.checksum));
    const Result<Report> loaded = tabula::load(world_, moment.save);
    expect(loaded.ok() == (!in_scope() && !model_.has_waiting_state()),
           loaded ? "it should have failed" : loaded.error().message);
    if (!loaded) return;
    expect(!loaded->edited, "it counts as edited");

    // The game keeps its own content.
    NaiveWorld naive = NaiveWorld{}.restored(moment.model);
    bool same_content = true;
    for (const int id : {1, 2}) {
        same_content = same_content && bool(naive.kind(id)) == bool(model_.kind(id));
        if (!model_.kind(id)) naive.destroy(naive.kind(id));
        if (model_.kind(id) && !naive.kind(id))
            expect(naive.spawn(world_.lookup(&Kind::id, id), Rows::of(Kind{id}), 0),
                   "content got a used key");
    }
    for (auto& [entity, birth] : naive.births) birth = static_cast<unsigned>(++counter_);
    naive.edit_marks.clear();
    naive.locals = model_.locals;
    naive.mend_locals([](Entity) { return false; });
    model_ = std::move(naive);
    apply_hook_commands_to_transient_rows();
    // A save frees the slots that edits keep.
    if (same_content && moment.model.edit_marks.empty())
        expect(world_.checksum() == moment.checksum, "the checksum is not the save's");
}

}  // namespace model
