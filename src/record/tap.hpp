// The recorder's side on the world's thread. After each cause it copies the pages that were written, and at
// the end of a frame it hands the copies to the writer. While that is behind it takes nothing, and one step
// then stands for the whole gap.
#pragma once

#include "record/writer.hpp"
#include "world/core.hpp"

namespace tabula::detail {

class Tap final : public ChangeTap {
public:
    /// `schedule` is the one whose runs are frames, or null.
    Tap(Core& core, const Schedule* schedule, RecorderOptions options,
        std::shared_ptr<RecordingWriter> writer);

    /// The state as it is, as a frame that has just ended.
    TakenBatch take_first_frame();
    void end_frame();
    /// Gives the writer all that has changed so far.
    void hand_over();
    /// The same, also in a gap.
    void finish();
    /// Whether the world's handler has heard of the writer's first error.
    bool has_reported() const { return has_reported_; }
    bool has_schedule() const { return schedule_ != nullptr; }

    void take(std::string_view cause, bool is_being_written) override;
    void take_overlapped(std::size_t place, std::string_view system, std::span<const Term> tables) override;
    void frame_has_run(const Schedule& schedule) override;
    RecordedMoment now() const override;
    void gone_back_to(const RecordedMoment& given) override;

private:
    struct Watched {
        Table* table;
        /// As it was last taken.
        Copies<PageCopy> taken;
    };

    void read_catalog(TakenStep& step);
    void take_table(std::size_t place, bool is_being_written, TakenStep& step);
    void take_keys(TakenStep& step);
    void add(TakenStep step);
    void add(Mark mark);
    void submit();
    void end_gap();

    Core& core_;
    const Schedule* schedule_;
    RecorderOptions options_;
    std::shared_ptr<RecordingWriter> writer_;
    /// Snapshots know this recorder by it.
    std::shared_ptr<const void> identity_ = std::make_shared<char>();

    /// The store's version that the next two are for.
    std::optional<std::uint64_t> version_;
    std::shared_ptr<const RecordedCatalog> catalog_;
    std::vector<Watched> tables_;
    FrozenKeys keys_;

    std::uint64_t moment_ = 0;
    /// The last that has ended.
    std::uint64_t frame_ = 0;
    double time_ = 0;
    std::chrono::steady_clock::time_point frame_ended_at_ = std::chrono::steady_clock::now();
    std::chrono::steady_clock::time_point submitted_at_ = frame_ended_at_;
    bool is_in_gap_ = false;
    std::optional<Mark> rollback_in_gap_;
    /// The first frame, and its checksum, by which a snapshot from before the start is known.
    RecordedMoment start_;
    std::uint64_t start_checksum_ = 0;
    bool has_reported_ = false;
    TakenBatch batch_;
    /// The one that is being taken. If the copy of a row throws, the next goes on with it.
    TakenStep step_;
    /// The steps of systems that have overlapped, each with its place among them.
    std::vector<std::pair<std::size_t, TakenStep>> overlapped_;
};

}  // namespace tabula::detail
