#include "record/writer.hpp"

#include <algorithm>

#include "base/thread.hpp"

namespace tabula::detail {
namespace {

constexpr std::uint64_t largest_usual_write = std::uint64_t{8} << 20;
/// Waking a thread costs the game a system call, so the thread wakes by itself: often enough that what it
/// finds is still in the cache. The game wakes it only in a burst.
constexpr std::size_t usual_backlog = std::size_t{1} << 19;
constexpr std::size_t backlog_worth_waking_for = std::size_t{8} << 20;
constexpr std::chrono::microseconds shortest_sleep(500);
constexpr std::chrono::microseconds longest_sleep(20'000);

}  // namespace

RecordingWriter::RecordingWriter(const RecorderOptions& options)
    : path_(options.file),
      max_bytes_(options.max_bytes),
      seconds_(options.seconds),
      encoder_(options.max_bytes, options.seconds) {}

Status RecordingWriter::start(TakenBatch first) {
    for (const auto& entry : first.entries)
        std::visit([&](const auto& taken) { encoder_.add(taken); }, entry);
    if (encoder_.first_error()) return *encoder_.first_error();
    const std::span<const BlockPtr> blocks = encoder_.cut();
    if (!path_.empty()) {
        TABULA_TRY(RecordingFile::create(path_, false,
                                         [&](RecordingFile::AddBlock add) { return add(*blocks[0]); }));
        TABULA_LET(file, RecordingFile::open_to_append(path_, max_bytes_));
        file_ = std::move(file);
    }
    keep(blocks);
    last_frame_ = first_frame_.load();
    if (file_ == nullptr || Database::allows_threads()) thread_ = try_start_thread([this] { run_thread(); });
    return {};
}

void RecordingWriter::submit(TakenBatch batch, std::uint64_t frame) {
    last_frame_ = frame;
    const std::size_t bytes = batch.bytes;
    take_packed();
    const std::size_t before = backlog_.fetch_add(bytes);
    {
        const std::lock_guard lock(queue_mutex_);
        queue_.push_back(std::move(batch));
    }
    if (!thread_.joinable()) {
        work();
        take_packed();
    } else if (before < backlog_worth_waking_for && before + bytes >= backlog_worth_waking_for) {
        wake_.notify_one();
    }
}

void RecordingWriter::run_thread() {
    for (std::chrono::microseconds sleep = longest_sleep;;) {
        {
            std::unique_lock lock(queue_mutex_);
            wake_.wait_for(lock, sleep, [&] { return is_ending_ || backlog_ >= backlog_worth_waking_for; });
            if (is_ending_) return;
        }
        sleep = std::clamp(backlog_ > usual_backlog ? sleep / 2 : sleep + sleep / 8, shortest_sleep,
                           longest_sleep);
        work();
    }
}

void RecordingWriter::end_thread() {
    {
        const std::lock_guard lock(queue_mutex_);
        is_ending_ = true;
    }
    wake_.notify_one();
    if (thread_.joinable()) thread_.join();
}

void RecordingWriter::work() {
    const std::lock_guard lock(work_mutex_);
    pack_queue();
    if (Clock::now() - written_at_ >= time_between_writes) write();
    // A game that is paused does not come for them.
    if (Clock::now() - packed_at_ >= time_between_writes) take_packed();
}

std::list<TakenBatch> RecordingWriter::take_packed() {
    const std::lock_guard lock(queue_mutex_);
    return std::exchange(packed_, {});
}

/// If a game's conversion throws, the program ends. Later steps build on this one, so it cannot be skipped.
void RecordingWriter::pack_queue() noexcept {
    std::list<TakenBatch> batches;
    {
        const std::lock_guard lock(queue_mutex_);
        batches.swap(queue_);
    }
    while (!batches.empty()) {
        log_ = nullptr;
        for (const auto& entry : batches.front().entries)
            std::visit([&](const auto& taken) { encoder_.add(taken); }, entry);
        backlog_ -= batches.front().bytes;
        {
            const std::lock_guard lock(queue_mutex_);
            packed_.splice(packed_.end(), batches, batches.begin());
        }
        packed_at_ = Clock::now();
        has_failed_ = encoder_.first_error().has_value();
        if (encoder_.unsafe_bytes() >= std::min(largest_usual_write, max_bytes_ / 16) ||
            Clock::now() - written_at_ >= time_between_writes)
            write();
    }
}

void RecordingWriter::write() {
    written_at_ = Clock::now();
    const Finally noted([&] { has_failed_ = encoder_.first_error().has_value(); });
    if (!encoder_.has_unsafe()) return;
    log_ = nullptr;
    const std::span<const BlockPtr> blocks = encoder_.cut();
    const auto append = [&]() -> Status {
        TABULA_LET(dropped, count_blocks_to_drop(encoder_.unsafe_bytes()));
        if (file_ != nullptr) TABULA_TRY(file_->drop_and_append(kept_[dropped]->id, blocks));
        for (; dropped != 0; --dropped, kept_.pop_front()) kept_bytes_ -= kept_.front()->size;
        return {};
    };
    if (const Status appended = append(); !appended) return encoder_.note_lost(appended.error());
    keep(blocks);
}

/// It drops whole stretches, and never the last.
Result<std::size_t> RecordingWriter::count_blocks_to_drop(std::uint64_t incoming) {
    // SQLite needs a little more than the bytes.
    const std::uint64_t room = file_ != nullptr ? max_bytes_ - max_bytes_ / 8 : max_bytes_;
    std::uint64_t used = kept_bytes_;
    if (file_ != nullptr) {
        TABULA_LET(in_file, file_->used_bytes());
        used = std::max(used, in_file);
    }
    std::size_t dropped = 0;
    std::uint64_t stretch_bytes = kept_[0]->size;
    for (std::size_t place = 1; place < kept_.size(); stretch_bytes += kept_[place++]->size) {
        if (!kept_[place]->key) continue;
        const bool is_old = seconds_ > 0 && encoder_.time() - kept_[place]->time >= seconds_;
        if (!is_old && used + incoming <= room) break;
        used -= std::exchange(stretch_bytes, 0);
        dropped = place;
    }
    if (used + incoming <= max_bytes_) return dropped;
    return fail(ErrorCode::limit, "one frame's changes take {} bytes; raise RecorderOptions::max_bytes",
                incoming);
}

void RecordingWriter::keep(std::span<const BlockPtr> blocks) {
    for (const BlockPtr& block : blocks) {
        kept_.push_back(file_ == nullptr ? block : std::make_shared<const Block>(block->outline()));
        kept_bytes_ += block->size;
    }
    first_frame_ = kept_.front()->key->frame;
    encoder_.note_written();
}

Status RecordingWriter::finish() {
    end_thread();
    const std::lock_guard lock(work_mutex_);
    pack_queue();
    take_packed();
    write();
    encoder_.end_gap();
    write();
    const Status closed = file_ != nullptr && !encoder_.is_in_gap() ? file_->close_recording() : Status();
    if (encoder_.first_error()) return as_gap(*encoder_.first_error());
    return closed ? Status() : as_gap(closed.error());
}

Error RecordingWriter::first_error() {
    const std::lock_guard lock(work_mutex_);
    return as_gap(*encoder_.first_error());
}

Error RecordingWriter::as_gap(const Error& error) const {
    return within(fmt::format("the recording {} has a gap", path_.empty() ? "in memory" : path_text(path_)),
                  error);
}

std::shared_ptr<const RecordedLog> RecordingWriter::log(bool is_live) {
    const std::lock_guard lock(work_mutex_);
    pack_queue();
    if (is_live && log_ != nullptr) return log_;
    std::vector<BlockPtr> blocks(kept_.begin(), kept_.end());
    for (const BlockPtr& block : encoder_.cut()) blocks.push_back(block);
    auto made = std::make_shared<const RecordedLog>(std::move(blocks), file_, is_live, encoder_.is_in_gap());
    if (is_live) log_ = made;
    return made;
}

void RecordingWriter::catch_up() {
    if (hand_over) hand_over();
}

std::pair<std::uint64_t, std::uint64_t> RecordingWriter::span() const {
    const std::uint64_t last = last_frame_;
    return {std::min<std::uint64_t>(first_frame_, last), last};
}

}  // namespace tabula::detail
