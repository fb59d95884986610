// The recorder's own thread, and the blocks that it has written and still keeps.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <list>
#include <thread>

#include <tabula/recorder.hpp>

#include "record/encoder.hpp"
#include "record/recorded_log.hpp"

namespace tabula::detail {

/// What a game that is killed loses.
inline constexpr std::chrono::milliseconds time_between_writes(250);

class RecordingWriter final : public RecordingSource {
public:
    explicit RecordingWriter(const RecorderOptions& options);
    ~RecordingWriter() override { end_thread(); }

    /// Writes the first frame, and starts the thread if one can be had.
    Status start(TakenBatch first);
    /// On the world's thread. `frame` is the last that has ended. It frees the batches that have been packed.
    void submit(TakenBatch batch, std::uint64_t frame);
    /// The memory that waits to be packed.
    std::size_t backlog() const { return backlog_; }
    /// Packs that, on the calling thread.
    void work();
    /// Gives the first error that there has been.
    Status finish();
    bool has_failed() const { return has_failed_; }
    /// Once it has.
    Error first_error();

    /// Up to the last batch.
    std::shared_ptr<const RecordedLog> log(bool is_live);
    void catch_up() override;
    std::shared_ptr<const RecordedPast> past() override { return log(true); }
    std::pair<std::uint64_t, std::uint64_t> span() const override;

    /// If it is set, it submits what the world's thread still holds.
    std::function<void()> hand_over;

private:
    using Clock = std::chrono::steady_clock;

    void run_thread();
    void end_thread();
    Error as_gap(const Error& error) const;
    /// The caller frees them, outside the lock.
    std::list<TakenBatch> take_packed();
    // These need `work_mutex_`.
    void pack_queue() noexcept;
    void write();
    Result<std::size_t> count_blocks_to_drop(std::uint64_t incoming);
    void keep(std::span<const BlockPtr> blocks);

    const std::filesystem::path path_;
    const std::uint64_t max_bytes_;
    const double seconds_;

    std::mutex queue_mutex_;
    std::condition_variable wake_;
    std::list<TakenBatch> queue_;
    /// Those that wait for the world's thread to free them.
    std::list<TakenBatch> packed_;
    bool is_ending_ = false;
    std::atomic<std::size_t> backlog_ = 0;
    std::atomic<bool> has_failed_ = false;
    std::atomic<std::uint64_t> first_frame_ = 0;
    std::atomic<std::uint64_t> last_frame_ = 0;

    std::mutex work_mutex_;
    Encoder encoder_;
    /// Null if it records to memory.
    std::shared_ptr<RecordingFile> file_;
    std::deque<BlockPtr> kept_;
    std::uint64_t kept_bytes_ = 0;
    Clock::time_point packed_at_ = Clock::now();
    Clock::time_point written_at_ = Clock::now();
    /// The last that `past` gave, unless there has been more since.
    std::shared_ptr<const RecordedLog> log_;

    std::thread thread_;
};

}  // namespace tabula::detail
