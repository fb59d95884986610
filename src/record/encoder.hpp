// Compares the copies that it is handed with the last ones, and packs the differences into blocks.
//
// It keeps three states: the world's, that at the end of its blocks, and that at the end of the blocks which
// are safe. So if blocks are lost, one step can later bridge the gap.
#pragma once

#include "record/taken.hpp"

namespace tabula::detail {

class Encoder {
public:
    /// As in `RecorderOptions`.
    Encoder(std::uint64_t max_bytes, double seconds) : max_bytes_(max_bytes), seconds_(seconds) {}

    /// The first frame's end makes the first key frame.
    void add(const TakenStep& step);
    void add(const TakenMark& taken);
    /// If there is a gap, and a frame has just ended, it tries to end the gap now.
    void end_gap();

    /// Ends the block that is being filled, and gives all that are not safe yet.
    std::span<const BlockPtr> cut();
    std::uint64_t unsafe_bytes() const { return unsafe_bytes_ + steps_.bytes.size(); }
    bool has_unsafe() const { return block_.has_value() || !unsafe_.empty(); }
    /// Says what has become of the blocks that `cut` has just given.
    void note_written();
    void note_lost(const Error& error);

    bool is_in_gap() const { return gap_until_.has_value(); }
    const std::optional<Error>& first_error() const { return first_error_; }
    double time() const { return time_; }

private:
    struct State {
        FrozenStore store;
        std::shared_ptr<const RecordedCatalog> catalog;
    };
    struct Packed : State {
        std::int64_t next_block = 1;
        std::uint64_t key_bytes = 0;
        /// Of the stretch, without its key frame.
        std::uint64_t stretch_bytes = 0;
        double stretch_time = 0;
    };

    Status pack(std::uint64_t moment, std::string_view cause);
    Status pack_towards(const FrozenStore& target, std::uint64_t moment, std::string_view cause);
    Status pack_mark(Mark mark);
    Status pack_key_frame(const Mark& mark);
    bool is_key_frame_due() const;
    Block& open_block(std::uint64_t moment);
    void note_touched();

    std::uint64_t max_bytes_;
    double seconds_;
    State now_;
    Packed packed_;
    Packed safe_;
    double time_ = 0;
    /// Set while the world's state is that at the end of this frame.
    std::optional<Mark> frame_just_ended_;
    /// In a gap, when to try again.
    std::optional<double> gap_until_;
    std::optional<Error> first_error_;
    std::optional<Mark> unsafe_rollback_;

    std::vector<BlockPtr> unsafe_;
    std::uint64_t unsafe_bytes_ = 0;
    std::optional<Block> block_;
    std::shared_ptr<const RecordedCatalog> last_stated_;
    WireWriter steps_;
    std::uint64_t last_step_ = 0;

    /// For the tables of `formats_for_`.
    std::vector<DeltaColumns> formats_;
    std::shared_ptr<const RecordedCatalog> formats_for_;
    WireWriter part_;
    /// The keys that the step touches, and those that the block does. The last has, for each remainder of a
    /// slot, the key that was listed last, so that few are listed twice.
    std::vector<Entity> touched_;
    std::vector<Entity> block_keys_;
    std::vector<Entity> listed_ = std::vector<Entity>(std::size_t{1} << 15);
};

}  // namespace tabula::detail
