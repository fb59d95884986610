// The flight recorder: every change to the state, by frame and system, for SQL to ask about. Link with
// tabula-sqlite.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <tabula/schedule.hpp>
#include <tabula/sqlite.hpp>

namespace tabula {

namespace detail {
class RecordedLog;
}

/// What a recorder has kept, up to some moment. It may outlive the recorder and the world, and may be read
/// from any thread. Copying one is cheap.
class Recording {
public:
    /// The file stays open, and is read as it is needed. It may be that of a game which still runs, or was
    /// killed.
    TABULA_API static Result<Recording> open(const std::filesystem::path& path);
    /// The same for a file's bytes, which it keeps.
    TABULA_API static Result<Recording> open(Bytes bytes);

    /// The oldest frame that is kept.
    TABULA_API std::uint64_t first_frame() const;
    /// The newest. It may have been cut short.
    TABULA_API std::uint64_t last_frame() const;

    /// Writes it all to a file, as for a bug report.
    TABULA_API Status save(const std::filesystem::path& path) const;
    /// Loads one frame into a game, as `tabula::load` would a save that was made at its end.
    TABULA_API Result<Report> load(World& world, std::uint64_t frame, const LoadOptions& options = {}) const;
    /// For a tool: gives a new world the tables of the last frame. Its SQL then reads this recording through
    /// `AS OF FRAME` and `tabula_changes`.
    TABULA_API Result<Report> show_in(World& world) const;

private:
    friend class Recorder;
    explicit Recording(std::shared_ptr<const detail::RecordedLog> log) : log_(std::move(log)) {}

    std::shared_ptr<const detail::RecordedLog> log_;
};

/// Whether a file is a recording.
TABULA_API Result<bool> is_recording(const std::filesystem::path& path);

/// What to record, and where to.
struct RecorderOptions {
    /// It is replaced. Without one, the recording is in memory.
    std::filesystem::path file = {};
    /// The oldest frames go to keep it within this. It must be at least 1 MiB and six times the state.
    std::uint64_t max_bytes = std::uint64_t{256} << 20;
    /// Above zero, the frames from before so many seconds of play may go too.
    double seconds = 0;
    /// If there are any, only these tables are recorded. They must be defined already.
    std::vector<std::string> tables = {};
    /// If it is set, it gives the number of the last frame, and is asked after each frame and each restore.
    /// Otherwise the state at the start is frame 0, and a restore takes the count back to that of its
    /// snapshot.
    std::function<std::uint64_t()> frame_number = {};
    /// If the recorder's thread falls behind, hold the game up and leave no gap, as suits a test or a replay.
    bool holds_game_up = false;
    /// Such as the game's version. It comes back in the report of `Recording::load` and `show_in`. Keep it
    /// small, since each key frame has it.
    Metadata metadata = {};
};

/// Records a world, which must outlive it. The world's thread only copies the pages that were written.
/// Another compares, packs and writes them, and may free them. Without threads, the world's does that too.
class Recorder {
public:
    /// Each `run()` or `advance` of this schedule is a frame, unless it is paused.
    TABULA_API static Result<Recorder> start(Schedule& schedule, RecorderOptions options = {});
    /// A frame ends at each `end_frame`. The systems of any schedule are still told apart.
    TABULA_API static Result<Recorder> start_manual(World& world, RecorderOptions options = {});
    /// `other` may then only be assigned to or destroyed.
    TABULA_API Recorder(Recorder&& other) noexcept;
    /// Stops this one first.
    TABULA_API Recorder& operator=(Recorder&& other) noexcept;
    /// Stops. An error that was not collected goes to `WorldOptions::on_error`.
    TABULA_API ~Recorder();

    /// The changes from now on are those of this system, until the next mark or the end of the frame.
    TABULA_API Status mark(std::string_view system);
    /// For a recorder that `start_manual` has started.
    TABULA_API Status end_frame();

    /// All that is kept, with the frame that is running.
    TABULA_API Recording recording();
    /// Writes what is left. It gives the first error that left a gap, such as a full disk, which
    /// `WorldOptions::on_error` may have had already. The world's SQL
    /// can still read the recording, until the recorder is destroyed.
    TABULA_API Status stop();

private:
    struct State;
    explicit Recorder(std::unique_ptr<State> state);
    static Result<Recorder> start(World& world, const Schedule* schedule, RecorderOptions options);

    std::unique_ptr<State> state_;
};

}  // namespace tabula
