// What the writer and the readers of a recording agree on. docs/recording-format.md describes the bytes.
//
// A recording is a list of steps and marks, each at a numbered moment. A step is the delta of one cause, and
// a mark is the end of a frame or a gap, or a rollback. The list is cut into blocks. A block that starts with
// a key frame begins a stretch, which can be read, or dropped, without those before it.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include <tabula/sqlite.hpp>

#include "base/error.hpp"
#include "timeline/delta_format.hpp"

namespace tabula::detail {

inline constexpr std::int64_t recording_version = 1;
/// That of a step which stands for all that changed in frames that were not recorded.
inline constexpr std::string_view gap_cause = "gap";

struct Mark {
    enum class Kind : std::uint8_t {
        frame,
        frame_after_gap,
        rollback,
        /// A gap ends in the middle of the frame after this one.
        gap,
        /// It was a rollback only if the next frame has a number that has been before.
        restore,
    };

    bool has_target() const { return kind == Kind::rollback || kind == Kind::restore; }
    bool ends_frame() const { return kind == Kind::frame || kind == Kind::frame_after_gap; }

    Kind kind = Kind::frame;
    std::uint64_t moment = 0;
    /// The one that ends here, or that a rollback breaks off.
    std::uint64_t frame = 0;
    /// At the end of a frame.
    std::uint64_t entities = 0;
    std::uint64_t checksum = 0;
    /// For a rollback: the moment that it goes back to, and the last frame that has ended after it.
    std::uint64_t target = 0;
    std::uint64_t target_frame = 0;
};

/// For the rollbacks in a gap, which are written as one after it.
inline void keep_furthest_back(std::optional<Mark>& kept, const Mark& mark) {
    if (mark.kind == Mark::Kind::rollback && (!kept || mark.target < kept->target)) kept = mark;
}

struct CatalogContent {
    /// By name in lower case.
    std::vector<SchemaPtr> tables = {};
    /// Indexes, constraints and views, in SQL.
    std::vector<std::string> rules = {};
    unsigned patch = 0;
    /// Whether the world has other tables too.
    bool is_partial = false;
    Metadata metadata = {};
};

/// Which tables a block's steps are about.
struct RecordedCatalog {
    static std::shared_ptr<const RecordedCatalog> of(CatalogContent content);
    /// With run-time tables.
    Result<CatalogContent> read() const;
    bool is_partial() const { return WireReader(bytes).number() != 0; }

    Bytes bytes;
    /// The game's own. It is empty if this came from a file.
    std::vector<SchemaPtr> own_tables = {};
};

struct Block {
    /// Each has the one after the last's.
    std::int64_t id = 0;
    /// For the first of a stretch, the end of the frame whose state its first step holds.
    std::optional<Mark> key = {};
    std::shared_ptr<const RecordedCatalog> catalog = {};
    /// Whether the block before has another catalog, or may be dropped.
    bool states_catalog = false;
    std::uint64_t first_moment = 0;
    std::uint64_t last_moment = 0;
    std::vector<Mark> marks = {};

    /// The keys that its steps touch, and the steps. Both are sealed, and are empty if they are in a file.
    Bytes keys = {};
    Bytes steps = {};
    /// Roughly, in a file or in memory.
    std::uint64_t size = 0;
    /// The seconds of play at its start. It is not written.
    double time = 0;

    /// Without its keys and steps.
    Block outline() const {
        return {id, key, catalog, states_catalog, first_moment, last_moment, marks, {}, {}, size, time};
    }
};
using BlockPtr = std::shared_ptr<const Block>;

/// All of a block that an open recording keeps in memory.
Bytes write_outline(const Block& block);
/// `before` is the block before it, or null.
Result<Block> read_outline(std::span<const std::byte> bytes, const Block* before);

/// The keys must be in the order of their slots.
Bytes write_keys(std::span<const Entity> keys);
Result<bool> lists_key(std::span<const std::byte> bytes, Entity entity);

/// The bytes without their seal.
Result<std::span<const std::byte>> check_seal(std::span<const std::byte> bytes);

}  // namespace tabula::detail
