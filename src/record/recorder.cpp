// The public side of a running recorder.
#include "base/text.hpp"
#include "record/tap.hpp"
#include "sqlite/world_files.hpp"

namespace tabula {
namespace detail {
namespace {

Status check_recorder_options(const Core& core, const RecorderOptions& options) {
    constexpr std::uint64_t fewest_bytes = std::uint64_t{1} << 20;
    if (core.timeline.causes.tap != nullptr)
        return fail(ErrorCode::busy, "this world has a recorder already");
    if (options.max_bytes < fewest_bytes)
        return fail(ErrorCode::invalid, "RecorderOptions::max_bytes must be at least {}", fewest_bytes);
    if (!(options.seconds >= 0))
        return fail(ErrorCode::invalid, "RecorderOptions::seconds cannot be negative");
    for (const std::string& name : options.tables) {
        TABULA_LET(table, core.store.table(name));
        if (!table->schema().is_lasting())
            return fail(ErrorCode::invalid, "{} is transient, so it cannot be recorded", quote(name));
    }
    return {};
}

}  // namespace
}  // namespace detail

struct Recorder::State {
    State(detail::Core& of, const Schedule* schedule, RecorderOptions options)
        : core(of),
          writer(std::make_shared<detail::RecordingWriter>(options)),
          tap(of, schedule, std::move(options), writer) {}
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() {
        if (const Status stopped = stop(); tap.has_reported()) stopped.ok();
        if (core.session.recording == writer) core.session.recording = nullptr;
    }

    bool is_running() const { return core.timeline.causes.tap == &tap; }

    Status stop() {
        if (!is_running()) return {};
        tap.finish();
        core.timeline.causes.tap = nullptr;
        core.timeline.causes.end_marks();
        writer->hand_over = nullptr;
        return core.issue(writer->finish());
    }

    detail::Core& core;
    std::shared_ptr<detail::RecordingWriter> writer;
    detail::Tap tap;
};

Result<Recorder> Recorder::start(Schedule& schedule, RecorderOptions options) {
    return start(detail::world_of(schedule), &schedule, std::move(options));
}

Result<Recorder> Recorder::start_manual(World& world, RecorderOptions options) {
    return start(world, nullptr, std::move(options));
}

Result<Recorder> Recorder::start(World& world, const Schedule* schedule, RecorderOptions options) {
    const std::string name = options.file.empty() ? "memory" : detail::path_text(options.file);
    return detail::attempt(world, "record to", name, [&](detail::Core& core) -> Result<Recorder> {
        TABULA_TRY(detail::check_recorder_options(core, options));
        auto state = std::make_unique<State>(core, schedule, std::move(options));
        TABULA_TRY(state->writer->start(state->tap.take_first_frame()));
        state->writer->hand_over = [&tap = state->tap] { tap.hand_over(); };
        core.timeline.causes.tap = &state->tap;
        core.session.recording = state->writer;
        core.store.outdate_plans();
        return Recorder(std::move(state));
    });
}

Recorder::Recorder(std::unique_ptr<State> state) : state_(std::move(state)) {}
Recorder::Recorder(Recorder&& other) noexcept = default;
Recorder& Recorder::operator=(Recorder&& other) noexcept = default;
Recorder::~Recorder() = default;

Status Recorder::mark(std::string_view system) {
    return state_->core.checked([&] {
        if (state_->is_running()) state_->core.timeline.causes.mark(system);
        return Status();
    });
}

Status Recorder::end_frame() {
    return state_->core.checked([&]() -> Status {
        if (state_->tap.has_schedule())
            return detail::fail(ErrorCode::invalid, "this recorder's frames are the runs of its schedule");
        if (state_->is_running()) state_->tap.end_frame();
        return {};
    });
}

Recording Recorder::recording() {
    if (state_->core.check_alone()) state_->writer->catch_up();
    return Recording(state_->writer->log(false));
}

Status Recorder::stop() {
    TABULA_TRY(state_->core.check_alone());
    return state_->stop();
}

}  // namespace tabula
