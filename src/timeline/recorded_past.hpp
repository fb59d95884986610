// What SQL and the console can ask of a recording. The library tabula-sqlite answers it, in src/record.
#pragma once

#include <optional>
#include <set>
#include <span>

#include "storage/frozen.hpp"

namespace tabula::detail {

/// A frame that no rollback has replaced.
struct RecordedFrame {
    std::uint64_t number = 0;
    /// Its end, which every change in it comes before.
    std::uint64_t moment = 0;
    /// If not, it was still running, and the next two are not known.
    bool has_ended = true;
    std::uint64_t entities = 0;
    std::uint64_t checksum = 0;
    /// Whether frames before it were not recorded.
    bool follows_gap = false;
};

/// What is wanted of the changes.
struct ChangeFilter {
    std::uint64_t first_frame = 0;
    std::uint64_t last_frame = ~std::uint64_t{0};
    std::optional<Entity> entity = {};
    /// In lower case. The changes of keys are always given.
    std::optional<std::string> table = {};
};

/// All that one cause changed before the next took over.
struct RecordedStep {
    std::uint64_t moment = 0;
    std::uint64_t frame = 0;
    std::string_view cause;
    /// Whether a rollback has taken it back.
    bool is_replaced = false;
};

/// Hears of changes in the order in which they were recorded.
class ChangeVisitor {
public:
    /// Before each step's changes. Returns false to end the reading.
    virtual bool begin(const RecordedStep& step) = 0;
    virtual void key(Entity entity, bool is_born) = 0;
    /// A row that is absent is null.
    virtual void row(const Schema& table, Entity entity, const std::byte* before, const std::byte* after) = 0;

protected:
    ~ChangeVisitor() = default;
};

/// A recording up to some moment. It never changes, and any thread may read it.
class RecordedPast {
public:
    RecordedPast() = default;
    RecordedPast(const RecordedPast&) = delete;
    RecordedPast& operator=(const RecordedPast&) = delete;
    virtual ~RecordedPast() = default;

    /// In order. There is at least one.
    virtual std::span<const RecordedFrame> frames() const = 0;
    /// Whether the game has gone on since the last of those, unrecorded.
    virtual bool ends_in_gap() const = 0;
    /// Fails if only other tables were recorded.
    virtual Status check_recorded(std::string_view table) const = 0;
    /// The error says which frames there are.
    virtual Result<FrozenStore> at(std::uint64_t frame) const = 0;
    /// Calls `fn(frame, state)` for each frame, until it gives false. The state is one for a query, with only
    /// the tables of these names, in lower case.
    virtual Status each_state(const std::set<std::string>& tables,
                              FunctionRef<Result<bool>(std::uint64_t, FrozenStore)> fn) const = 0;
    virtual Status each_change(const ChangeFilter& filter, ChangeVisitor& visitor) const = 0;
};

/// A recording that may still be growing.
class RecordingSource {
public:
    RecordingSource() = default;
    RecordingSource(const RecordingSource&) = delete;
    RecordingSource& operator=(const RecordingSource&) = delete;
    virtual ~RecordingSource() = default;

    /// On the world's thread: makes the next `past` reach up to now.
    virtual void catch_up() {}
    /// On any thread. It may wait for the recorder's thread.
    virtual std::shared_ptr<const RecordedPast> past() = 0;
    /// The first frame and the last. On any thread, and at once.
    virtual std::pair<std::uint64_t, std::uint64_t> span() const = 0;
};

}  // namespace tabula::detail
