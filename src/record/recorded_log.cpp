#include "record/recorded_log.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "timeline/delta_body.hpp"

namespace tabula::detail {
namespace {

Error in_block(const Block& block, const Error& error) {
    return within(fmt::format("block {} of the recording", block.id), error);
}

}  // namespace

/// A place among the steps, and the state there.
class RecordedLog::Cursor {
public:
    Cursor(const RecordedLog& log, ReplayScope scope) : log_(log), replayer_(std::move(scope)) {}

    /// Goes to the start of a block or, if it has one, to the end of its key frame.
    Status enter(std::size_t place) {
        place_ = place;
        const auto start = [&]() -> Status {
            TABULA_LET(bytes, log_.bytes_of(block(), RecordingFile::Part::steps, room_));
            TABULA_LET(steps, check_seal(bytes));
            TABULA_TRY(replayer_.enter(block(), steps.size()));
            in_ = WireReader(steps);
            next_.moment = 0;
            read_head();
            if (block().key && !has_step_) return malformed_at(in_);
            return Status();
        };
        if (const Status started = start(); !started) return in_block(block(), started.error());
        reached_ = 0;
        return block().key ? play(nullptr) : Status();
    }

    /// Null at the end of the block.
    const RecordedStep* next() const { return has_step_ ? &next_ : nullptr; }
    Status play(ChangeVisitor* visitor) {
        if (const Status played = replayer_.play(in_, visitor); !played)
            return in_block(block(), played.error());
        read_head();
        return {};
    }

    /// Plays every step up to a moment.
    Status go_to(std::uint64_t moment) {
        const std::size_t stretch = log_.stretch_at(moment);
        if (!place_ || *place_ < stretch || reached_ > moment) TABULA_TRY(enter(stretch));
        for (const std::size_t last = log_.last_block_for(moment);;) {
            while (has_step_ && next_.moment <= moment) TABULA_TRY(play(nullptr));
            if (*place_ >= last) break;
            TABULA_TRY(enter(*place_ + 1));
        }
        reached_ = moment;
        return {};
    }

    FrozenStore state() const { return replayer_.state(); }

private:
    const Block& block() const { return *log_.blocks_[*place_]; }

    void read_head() {
        has_step_ = in_.left() != 0;
        if (!has_step_) return;
        next_.moment += in_.number();
        next_.cause = in_.text();
    }

    const RecordedLog& log_;
    Replayer replayer_;
    std::optional<std::size_t> place_;
    std::uint64_t reached_ = 0;
    Bytes room_;
    WireReader in_{std::span<const std::byte>()};
    bool has_step_ = false;
    RecordedStep next_;
};

RecordedLog::RecordedLog(std::vector<BlockPtr> blocks, std::shared_ptr<RecordingFile> file, bool is_live,
                         bool ends_in_gap)
    : blocks_(std::move(blocks)),
      file_(std::move(file)),
      index_(blocks_),
      is_live_(is_live),
      ends_in_gap_(ends_in_gap) {
    for (std::size_t place = 0; place < blocks_.size(); ++place) {
        if (blocks_[place]->key) stretches_.push_back(place);
    }
}

RecordedLog::~RecordedLog() = default;

Result<std::span<const std::byte>> RecordedLog::bytes_of(const Block& block, RecordingFile::Part part,
                                                         Bytes& room) const {
    if (!block.steps.empty())
        return std::span<const std::byte>(part == RecordingFile::Part::keys ? block.keys : block.steps);
    TABULA_LET(read, file_->read(block.id, part));
    room = std::move(read);
    return std::span<const std::byte>(room);
}

std::size_t RecordedLog::stretch_at(std::uint64_t moment) const {
    const auto start_of = [&](std::size_t place) { return blocks_[place]->key->moment; };
    return *(std::ranges::upper_bound(stretches_.begin() + 1, stretches_.end(), moment, {}, start_of) - 1);
}

std::size_t RecordedLog::last_block_for(std::uint64_t moment) const {
    const auto after =
        std::ranges::upper_bound(blocks_.begin() + 1, blocks_.end(), moment, {}, &Block::first_moment);
    return static_cast<std::size_t>(after - blocks_.begin()) - 1;
}

Result<std::size_t> RecordedLog::first_kept() const {
    if (file_ == nullptr) return std::size_t{0};
    TABULA_LET(id, file_->first_block());
    const auto id_of = [&](std::size_t place) { return blocks_[place]->id; };
    return *std::ranges::lower_bound(stretches_.begin(), stretches_.end() - 1, id, {}, id_of);
}

Result<CatalogContent> RecordedLog::catalog_at(std::uint64_t frame) const {
    TABULA_LET(found, index_.find(frame));
    const Block& block = *blocks_[last_block_for(found.moment)];
    Result<CatalogContent> content = block.catalog->read();
    return content ? std::move(content) : in_block(block, content.error());
}

Status RecordedLog::check_recorded(std::string_view table) const {
    if (!blocks_.back()->catalog->is_partial()) return {};
    TABULA_LET(catalog, blocks_.back()->catalog->read());
    if (std::ranges::any_of(catalog.tables,
                            [&](const SchemaPtr& each) { return same_name(each->name, table); }))
        return {};
    return fail(ErrorCode::not_found, "{} is not among the tables that were recorded", quote(table));
}

Result<FrozenStore> RecordedLog::at(std::uint64_t frame) const {
    TABULA_LET(found, index_.find(frame));
    const std::lock_guard lock(mutex_);
    // One that has failed is in no state to go on.
    std::unique_ptr<Cursor> cursor = std::move(cursor_);
    if (cursor == nullptr) cursor = std::make_unique<Cursor>(*this, ReplayScope{.in_own_types = is_live_});
    TABULA_TRY(cursor->go_to(found.moment));
    cursor_ = std::move(cursor);
    return cursor_->state();
}

Status RecordedLog::each_state(const std::set<std::string>& tables,
                               FunctionRef<Result<bool>(std::uint64_t, FrozenStore)> fn) const {
    TABULA_LET(first, is_live_ ? first_kept() : Result<std::size_t>(0));
    Cursor cursor(*this, {.tables = tables});
    for (const RecordedFrame& frame : frames()) {
        if (frame.moment < blocks_[first]->key->moment) continue;
        TABULA_TRY(cursor.go_to(frame.moment));
        TABULA_LET(goes_on, fn(frame.number, cursor.state()));
        if (!goes_on) break;
    }
    return {};
}

Result<bool> RecordedLog::touches(const Block& block, Entity entity) const {
    Bytes room;
    const Result<std::span<const std::byte>> bytes = bytes_of(block, RecordingFile::Part::keys, room);
    Result<bool> is_listed = bytes ? lists_key(*bytes, entity) : bytes.error();
    return is_listed ? std::move(is_listed) : in_block(block, is_listed.error());
}

Status RecordedLog::each_change(const ChangeFilter& filter, ChangeVisitor& visitor) const {
    const auto moments = index_.moments_of(filter.first_frame, filter.last_frame);
    if (!moments) return {};
    TABULA_LET(first, is_live_ ? first_kept() : Result<std::size_t>(0));
    ReplayScope scope{filter.entity};
    if (filter.table) scope.tables = std::set{*filter.table};
    Cursor cursor(*this, std::move(scope));
    for (const std::size_t stretch : stretches_) {
        if (stretch < std::max(first, stretch_at(moments->first - 1))) continue;
        if (blocks_[stretch]->key->moment >= moments->second) break;
        TABULA_LET(goes_on, visit_stretch(stretch, filter, moments->second, cursor, visitor));
        if (!goes_on) break;
    }
    return {};
}

Result<bool> RecordedLog::visit_stretch(std::size_t first, const ChangeFilter& filter,
                                        std::uint64_t last_moment, Cursor& cursor,
                                        ChangeVisitor& visitor) const {
    bool has_key_frame = false;
    for (std::size_t place = first; place < blocks_.size() && (place == first || !blocks_[place]->key);
         ++place) {
        if (blocks_[place]->first_moment > last_moment) return false;
        if (filter.entity) {
            TABULA_LET(is_touched, touches(*blocks_[place], *filter.entity));
            if (!is_touched) continue;
        }
        if (!std::exchange(has_key_frame, true) && place != first) TABULA_TRY(cursor.enter(first));
        TABULA_TRY(cursor.enter(place));
        while (const RecordedStep* next = cursor.next()) {
            const FrameIndex::Span& span = index_.span_at(next->moment);
            const RecordedStep step{next->moment, span.frame, next->cause, next->moment > span.lasts_until};
            if (step.moment > last_moment || !visitor.begin(step)) return false;
            const bool is_wanted = step.frame >= filter.first_frame && step.frame <= filter.last_frame;
            TABULA_TRY(cursor.play(is_wanted ? &visitor : nullptr));
        }
    }
    return true;
}

Status RecordedLog::each_whole_block(FunctionRef<Status(const Block&)> fn) const {
    TABULA_LET(first, first_kept());
    for (const BlockPtr& kept : std::span(blocks_).subspan(first)) {
        Block block = *kept;
        for (const auto& [part, bytes] : {std::pair(RecordingFile::Part::keys, &block.keys),
                                          {RecordingFile::Part::steps, &block.steps}}) {
            if (const Status read = bytes_of(*kept, part, *bytes).status(); !read)
                return in_block(block, read.error());
        }
        TABULA_TRY(fn(block));
    }
    return {};
}

}  // namespace tabula::detail
