// The world at earlier moments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <tabula/declare.hpp>
#include <tabula/detail/function_ref.hpp>
#include <tabula/result.hpp>
#include <tabula/statement.hpp>

namespace tabula {

class Snapshot;

namespace detail {
struct Timeline;
struct SnapshotState;
TABULA_API const SnapshotState& state_of(const Snapshot& snapshot);
TABULA_API Snapshot make_snapshot(SnapshotState state);
}  // namespace detail

/// A world's keys and rows at one moment, without its transient tables. It never changes, may outlive its
/// world, and may be read from any thread. Copying one is cheap.
class Snapshot {
public:
    /// It holds nothing, and cannot be restored.
    Snapshot() = default;

    /// How many entities were alive.
    TABULA_API std::size_t size() const;
    /// Whether the entity was alive at that moment.
    TABULA_API bool alive(Entity entity) const;
    /// What `World::checksum` gave at that moment.
    TABULA_API std::uint64_t checksum() const;

    /// The row, or null. Valid as long as the snapshot.
    template <detail::TableRow Row> const Row* find(Entity entity) const {
        return static_cast<const Row*>(find_row(detail::fingerprint<Row>, entity));
    }
    /// The singleton's row, or null.
    template <detail::SingletonRow Row> const Row* find() const {
        return static_cast<const Row*>(find_row(detail::fingerprint<Row>, Entity{}));
    }
    /// Calls `fn(Entity, const Row&)` for each row of one table, in slot order.
    template <detail::TableRow Row, class Fn> void each(Fn fn) const {
        each_row(detail::fingerprint<Row>,
                 [&](Entity entity, const void* row) { fn(entity, *static_cast<const Row*>(row)); });
    }

    /// Runs one query. It has the world's views, but not its indexes or its registered functions.
    TABULA_API Result<ResultSet> sql(std::string_view query, std::span<const Value> parameters = {},
                                     const SqlLimits& limits = {}) const;
    /// The same, for parameters in braces.
    Result<ResultSet> sql(std::string_view query, std::initializer_list<Value> parameters,
                          const SqlLimits& limits = {}) const {
        return sql(query, std::span(parameters), limits);
    }

private:
    friend Snapshot detail::make_snapshot(detail::SnapshotState state);
    friend const detail::SnapshotState& detail::state_of(const Snapshot& snapshot);

    TABULA_API const void* find_row(std::uint64_t fingerprint, Entity entity) const;
    TABULA_API void each_row(std::uint64_t fingerprint,
                             detail::FunctionRef<void(Entity, const void*)> fn) const;

    std::shared_ptr<const detail::SnapshotState> state_;
};

/// One cell that differs. A row that only one side has gives the column "entity" and then its other columns,
/// with NULL on the other side. Keys are in the table "tabula_keys".
struct Difference {
    std::string table;   ///< Its name.
    Entity entity;       ///< Null for a singleton.
    std::string column;  ///< Its name.
    Value before;        ///< In the first snapshot.
    Value after;         ///< In the second.
};

/// The first `most` differences: keys first, and then by table, slot and column. Tables and columns match by
/// name. It costs in proportion to the pages that the two do not share.
TABULA_API std::vector<Difference> diff(const Snapshot& before, const Snapshot& after,
                                        std::size_t most = 1000);

/// A world's snapshots of its last few frames, which SQL reads with `AS OF FRAME`.
class History {
public:
    /// One moment that is kept.
    struct Frame {
        std::uint64_t number;  ///< As it was given to `record`.
        Snapshot snapshot;     ///< The world as it was then.
    };

    History(const History&) = delete;
    History& operator=(const History&) = delete;

    /// How many frames to keep. At first it is 8.
    TABULA_API void keep(std::size_t frames);
    /// Takes a snapshot. Frames from this number on are forgotten first. If `rewind` could not restore it,
    /// the frame is kept for reading, and the error says why.
    TABULA_API Status record(std::uint64_t frame);
    /// Restores a frame, and forgets the later ones.
    TABULA_API Status rewind(std::uint64_t frame);

    /// The error says which frames there are.
    TABULA_API Result<Snapshot> at(std::uint64_t frame) const;
    /// Oldest first.
    std::span<const Frame> frames() const { return frames_; }

private:
    friend struct detail::Timeline;
    explicit History(detail::Timeline& timeline) : timeline_(timeline) {}

    detail::Timeline& timeline_;
    std::size_t capacity_ = 8;
    std::vector<Frame> frames_;
};

}  // namespace tabula
