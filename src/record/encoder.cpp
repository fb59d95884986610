#include "record/encoder.hpp"

#include <algorithm>

#include "storage/checksum.hpp"
#include "timeline/delta_body.hpp"

namespace tabula::detail {
namespace {

/// A search for one entity reads or skips a block whole.
constexpr std::size_t usual_block_bytes = std::size_t{256} << 10;
constexpr double seconds_between_tries = 1;

/// The tables of a catalog, with the rows that `from` has in those that are laid out alike.
FrozenStore with_tables_of(const RecordedCatalog& catalog, const FrozenStore& from) {
    FrozenStore store{from.keys, {}, from.size};
    for (const SchemaPtr& schema : catalog.own_tables) {
        const FrozenTable* const same = from.find(schema->name);
        const bool stays = same != nullptr && same->schema->has_layout_of(*schema);
        store.tables.push_back(stays ? *same : FrozenTable{schema, {}});
    }
    return store;
}

template <class Copy> void follow(Copies<Copy>& copies, const CopyChange<Copy>& change) {
    const auto place = find_page(copies, change.index());
    if (change.before == nullptr) {
        copies.insert(place, change.after);
    } else if (change.after == nullptr) {
        copies.erase(place);
    } else {
        *place = change.after;
    }
}

}  // namespace

void Encoder::add(const TakenStep& step) {
    if (step.catalog != nullptr) {
        now_.catalog = step.catalog;
        now_.store = with_tables_of(*step.catalog, {now_.store.keys, {}, now_.store.size});
    }
    for (const CopyChange<KeyCopy>& change : step.keys) follow(now_.store.keys, change);
    if (!step.keys.empty()) now_.store.size = step.entities;
    for (const auto& [table, change] : step.pages) follow(now_.store.tables[table].pages, change);
    frame_just_ended_.reset();
    if (is_in_gap() || packed_.catalog == nullptr) return;
    if (const Status packed = pack(step.moment, step.cause); !packed) note_lost(packed.error());
}

void Encoder::add(const TakenMark& taken) {
    time_ = taken.time;
    frame_just_ended_ = taken.mark.ends_frame() ? std::optional(taken.mark) : std::nullopt;
    keep_furthest_back(unsafe_rollback_, taken.mark);
    if (is_in_gap()) {
        if (time_ >= *gap_until_) end_gap();
    } else if (const Status packed = pack_mark(taken.mark); !packed) {
        note_lost(packed.error());
    }
}

void Encoder::end_gap() {
    if (!is_in_gap() || !frame_just_ended_) return;
    gap_until_.reset();
    Mark mark = *frame_just_ended_;
    mark.kind = Mark::Kind::frame_after_gap;
    if (unsafe_rollback_ && unsafe_rollback_->target + 1 < mark.moment) {
        unsafe_rollback_->moment = mark.moment - 1;
        open_block(mark.moment - 1).marks.push_back(*unsafe_rollback_);
    }
    Status packed = pack(mark.moment, gap_cause);
    if (packed) packed = pack_mark(mark);
    if (!packed) note_lost(packed.error());
}

/// Where the catalog has changed, the tables that go are emptied under the old one, and the new are filled
/// under the new.
Status Encoder::pack(std::uint64_t moment, std::string_view cause) {
    if (packed_.catalog != now_.catalog) {
        TABULA_TRY(pack_towards(with_tables_of(*packed_.catalog, now_.store), moment, cause));
        cut();
        packed_.store = with_tables_of(*now_.catalog, packed_.store);
        packed_.catalog = now_.catalog;
        open_block(moment);
    }
    return pack_towards(now_.store, moment, cause);
}

Status Encoder::pack_towards(const FrozenStore& target, std::uint64_t moment, std::string_view cause) {
    if (std::exchange(formats_for_, packed_.catalog) != packed_.catalog) {
        formats_.clear();
        for (const SchemaPtr& schema : packed_.catalog->own_tables) formats_.emplace_back(*schema);
    }
    const std::size_t start = steps_.bytes.size();
    steps_.number(moment - last_step_);
    steps_.text(cause);

    constexpr std::size_t size_of_no_keys = 2;
    part_.bytes.clear();
    if (packed_.store.keys != target.keys) {
        write_key_changes(packed_.store, target, part_, &touched_);
        packed_.store.keys = target.keys;
    }
    bool has_changes = part_.bytes.size() > size_of_no_keys;
    steps_.blob(has_changes ? std::span<const std::byte>(part_.bytes) : std::span<const std::byte>());
    for (std::size_t place = 0; place < target.tables.size(); ++place) {
        FrozenTable& before = packed_.store.tables[place];
        if (before.pages == target.tables[place].pages) continue;
        part_.bytes.clear();
        const Status written =
            write_records(before, target.tables[place], target, formats_[place], part_, &touched_);
        if (!written) return within(before.schema->name, written.error());
        before = target.tables[place];
        if (part_.bytes.empty()) continue;
        steps_.number(place + 1);
        steps_.blob(part_.bytes);
        has_changes = true;
    }
    steps_.number(0);

    const bool is_key_frame = block_ && block_->key && start == 0;
    if (is_key_frame) touched_.clear();
    note_touched();
    if (!has_changes && !is_key_frame) {
        steps_.bytes.resize(start);
        return {};
    }
    open_block(moment);
    last_step_ = moment;
    packed_.stretch_bytes += steps_.bytes.size() - start;
    return {};
}

void Encoder::note_touched() {
    for (const Entity key : touched_) {
        if (std::exchange(listed_[key.slot() % listed_.size()], key) != key) block_keys_.push_back(key);
    }
    touched_.clear();
}

Status Encoder::pack_mark(Mark mark) {
    if (mark.ends_frame()) {
        mark.entities = now_.store.size;
        mark.checksum = checksum(now_.store);
    }
    if (packed_.catalog == nullptr) return pack_key_frame(mark);
    open_block(mark.moment).marks.push_back(mark);
    packed_.stretch_bytes += sizeof(Mark);
    if (!mark.ends_frame()) return {};
    if (is_key_frame_due()) return pack_key_frame(mark);
    if (steps_.bytes.size() + block_->marks.size() * sizeof(Mark) >=
        std::min<std::uint64_t>(usual_block_bytes, max_bytes_ / 16))
        cut();
    return {};
}

/// Going to a frame plays its stretch, so that is kept to a few times the state. The limits drop whole
/// stretches.
bool Encoder::is_key_frame_due() const {
    constexpr std::uint64_t shortest = std::uint64_t{1} << 20;
    return packed_.stretch_bytes >= std::min(std::max(shortest, 8 * packed_.key_bytes), max_bytes_ / 8) ||
           (seconds_ > 0 && time_ - packed_.stretch_time >= seconds_ / 4);
}

Status Encoder::pack_key_frame(const Mark& mark) {
    constexpr std::uint64_t key_frames_in_limit = 6;
    cut();
    packed_.catalog = now_.catalog;
    packed_.store = with_tables_of(*now_.catalog, {});
    last_stated_ = nullptr;
    open_block(mark.moment).key = mark;
    TABULA_TRY(pack_towards(now_.store, mark.moment, ""));
    packed_.key_bytes = steps_.bytes.size() + now_.catalog->bytes.size();
    packed_.stretch_bytes = 0;
    packed_.stretch_time = time_;
    cut();
    if (packed_.key_bytes <= max_bytes_ / key_frames_in_limit) return {};
    return fail(ErrorCode::limit,
                "the state takes {} bytes, so RecorderOptions::max_bytes must be at least {}",
                packed_.key_bytes, packed_.key_bytes * key_frames_in_limit);
}

Block& Encoder::open_block(std::uint64_t moment) {
    if (!block_) {
        block_ = Block{.id = packed_.next_block++,
                       .catalog = packed_.catalog,
                       .states_catalog = std::exchange(last_stated_, packed_.catalog) != packed_.catalog,
                       .first_moment = moment,
                       .time = time_};
    }
    block_->last_moment = moment;
    return *block_;
}

std::span<const BlockPtr> Encoder::cut() {
    if (!block_) return unsafe_;
    for (const Entity key : block_keys_) listed_[key.slot() % listed_.size()] = {};
    std::ranges::sort(block_keys_, {}, [](Entity key) { return std::pair(key.slot(), key.generation()); });
    block_keys_.erase(std::unique(block_keys_.begin(), block_keys_.end()), block_keys_.end());
    block_->keys = write_keys(block_keys_);
    seal(steps_);
    block_->steps = steps_.bytes;
    block_->size = sizeof(Block) + block_->keys.size() + block_->steps.size() +
                   block_->marks.size() * sizeof(Mark) +
                   (block_->states_catalog ? block_->catalog->bytes.size() : 0);
    unsafe_bytes_ += block_->size;
    unsafe_.push_back(std::make_shared<const Block>(std::move(*block_)));
    block_.reset();
    block_keys_.clear();
    steps_.bytes.clear();
    last_step_ = 0;
    return unsafe_;
}

void Encoder::note_written() {
    unsafe_.clear();
    unsafe_bytes_ = 0;
    safe_ = packed_;
    unsafe_rollback_.reset();
}

void Encoder::note_lost(const Error& error) {
    cut();
    steps_.bytes.clear();
    touched_.clear();
    packed_ = safe_;
    last_stated_ = safe_.catalog;
    unsafe_.clear();
    unsafe_bytes_ = 0;
    gap_until_ = time_ + seconds_between_tries;
    if (!first_error_) first_error_ = error;
}

}  // namespace tabula::detail
