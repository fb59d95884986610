#include "record/tap.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "save/save_format.hpp"
#include "sql/bind/definitions.hpp"
#include "sql/parse/statement_ast.hpp"
#include "storage/checksum.hpp"

namespace tabula::detail {
namespace {

/// The memory of copies that may wait for the writer.
constexpr std::size_t largest_backlog = std::size_t{32} << 20;
/// What an entry counts as besides its copies, so that the time which the backlog takes has a limit too.
constexpr std::size_t bytes_of_entry = 512;
/// Room for what most systems write, so that a step's list is allocated once.
constexpr std::size_t usual_pages_in_step = 16;

}  // namespace

Tap::Tap(Core& core, const Schedule* schedule, RecorderOptions options,
         std::shared_ptr<RecordingWriter> writer)
    : core_(core), schedule_(schedule), options_(std::move(options)), writer_(std::move(writer)) {}

TakenBatch Tap::take_first_frame() {
    take("", is_being_written(core_));
    frame_ = options_.frame_number ? options_.frame_number() : 0;
    add(Mark{.frame = frame_});
    start_ = now();
    start_checksum_ = checksum(core_.store, is_being_written(core_));
    return std::exchange(batch_, {});
}

void Tap::read_catalog(TakenStep& step) {
    const Archive& archive = Archive::of(core_);
    CatalogContent content{.patch = std::max(archive.last_patch(), archive.loaded_patch),
                           .is_partial = !options_.tables.empty(),
                           .metadata = options_.metadata};
    std::vector<Watched> tables;
    for (const auto& [name, table] : core_.store.tables()) {
        const auto is_it = [&own = name](const std::string& wanted) { return same_name(wanted, own); };
        if (!table->schema().is_lasting() ||
            (content.is_partial && std::ranges::none_of(options_.tables, is_it)))
            continue;
        tables.push_back({table.get(), {}});
        content.tables.push_back(table->shared_schema());
        std::ranges::move(rules_of(*table, Audience::save), std::back_inserter(content.rules));
    }
    for (const auto& [name, view] : core_.store.views.all()) content.rules.push_back(view->text);
    std::shared_ptr<const RecordedCatalog> catalog = RecordedCatalog::of(std::move(content));
    const auto is_alike = [](const SchemaPtr& a, const SchemaPtr& b) { return a->has_layout_of(*b); };
    if (catalog_ == nullptr || catalog->bytes != catalog_->bytes ||
        !std::ranges::equal(catalog->own_tables, catalog_->own_tables, is_alike)) {
        step.catalog = catalog_ = std::move(catalog);
        step.pages.clear();
    } else {
        for (std::size_t place = 0; place < tables.size(); ++place)
            tables[place].taken = std::move(tables_[place].taken);
    }
    tables_ = std::move(tables);
    version_ = core_.store.version();
}

void Tap::take_table(std::size_t place, bool is_being_written, TakenStep& step) {
    Table& table = *tables_[place].table;
    refreeze(core_.store, table, is_being_written, tables_[place].taken, [&](CopyChange<PageCopy>&& change) {
        const std::size_t rows = change.after != nullptr ? change.after->page.count : 0;
        batch_.bytes += sizeof(PageCopy) + rows * table.schema().size;
        step.pages.reserve(usual_pages_in_step);
        step.pages.push_back({place, std::move(change)});
    });
}

void Tap::take_keys(TakenStep& step) {
    refreeze_keys(core_.store, keys_, [&](CopyChange<KeyCopy>&& change) {
        step.keys.push_back(std::move(change));
        batch_.bytes += sizeof(KeyCopy) + sizeof(first_generations);
    });
    step.entities = core_.store.keys.state_size();
}

void Tap::take(std::string_view cause, bool is_being_written) {
    if (is_in_gap_) return;
    const Zone zone(core_.profiler, "record");
    std::ranges::sort(overlapped_, {}, &std::pair<std::size_t, TakenStep>::first);
    for (auto& [place, step] : overlapped_) add(std::move(step));
    overlapped_.clear();

    if (version_ != core_.store.version()) read_catalog(step_);
    take_keys(step_);
    for (std::size_t place = 0; place < tables_.size(); ++place) take_table(place, is_being_written, step_);
    if (step_.catalog == nullptr && step_.keys.empty() && step_.pages.empty()) return;
    step_.cause = cause;
    add(std::exchange(step_, {}));
    // A game may go long without ending a frame. The very first step waits for its key frame.
    const bool is_due = batch_.bytes > largest_backlog ||
                        std::chrono::steady_clock::now() - submitted_at_ > time_between_writes;
    if (is_due && moment_ > 1) submit();
}

void Tap::take_overlapped(std::size_t place, std::string_view system, std::span<const Term> tables) {
    if (is_in_gap_ || version_ != core_.store.version() || step_.catalog != nullptr) return;
    const Zone zone(core_.profiler, "record");
    TakenStep& step = overlapped_.emplace_back(place, TakenStep{.cause = std::string(system)}).second;
    for (const Term& term : tables) {
        const auto watched =
            term.writes ? std::ranges::find(tables_, term.table, &Watched::table) : tables_.end();
        if (watched != tables_.end())
            take_table(static_cast<std::size_t>(watched - tables_.begin()), false, step);
    }
    if (step.pages.empty()) overlapped_.pop_back();
}

void Tap::add(TakenStep step) {
    step.moment = ++moment_;
    batch_.bytes += bytes_of_entry;
    batch_.entries.emplace_back(std::move(step));
}

void Tap::add(Mark mark) {
    mark.moment = ++moment_;
    batch_.bytes += bytes_of_entry;
    batch_.entries.emplace_back(TakenMark{mark, time_});
}

void Tap::submit() {
    if (batch_.entries.empty()) return;
    submitted_at_ = std::chrono::steady_clock::now();
    const bool is_behind = writer_->backlog() > largest_backlog;
    const std::size_t usual_size = batch_.entries.size();
    writer_->submit(std::exchange(batch_, {}), frame_);
    batch_.entries.reserve(usual_size);
    if (is_behind && options_.holds_game_up) writer_->work();
    is_in_gap_ = is_behind && !options_.holds_game_up;
}

void Tap::end_frame() {
    // A game that was paused, or at a breakpoint, has not played meanwhile.
    constexpr double longest_frame = 0.25;
    core_.timeline.causes.end_marks();
    const auto now = std::chrono::steady_clock::now();
    time_ += std::min(longest_frame,
                      std::chrono::duration<double>(now - std::exchange(frame_ended_at_, now)).count());
    frame_ = options_.frame_number ? options_.frame_number() : frame_ + 1;
    if (is_in_gap_ && writer_->backlog() > largest_backlog / 2) return;
    const bool ends_gap = is_in_gap_;
    if (ends_gap) {
        end_gap();
        take(gap_cause, is_being_written(core_));
    }
    add(Mark{.kind = ends_gap ? Mark::Kind::frame_after_gap : Mark::Kind::frame, .frame = frame_});
    submit();
    if (writer_->has_failed() && !std::exchange(has_reported_, true))
        core_.own.reporter->report(writer_->first_error());
}

void Tap::end_gap() {
    is_in_gap_ = false;
    submitted_at_ = std::chrono::steady_clock::now();
    if (rollback_in_gap_) add(*std::exchange(rollback_in_gap_, std::nullopt));
}

void Tap::hand_over() {
    // The game may be paused, and the world may have changed since its last frame.
    if (is_in_gap_ && writer_->backlog() <= largest_backlog / 2) {
        end_gap();
        add(Mark{.kind = Mark::Kind::gap, .frame = frame_});
        take(gap_cause, is_being_written(core_));
    }
    core_.timeline.causes.take();
    submit();
}

void Tap::finish() {
    writer_->work();
    hand_over();
}

void Tap::frame_has_run(const Schedule& schedule) {
    if (&schedule == schedule_) end_frame();
}

RecordedMoment Tap::now() const {
    return {identity_, frame_, is_in_gap_ ? std::nullopt : std::optional(moment_)};
}

void Tap::gone_back_to(const RecordedMoment& given) {
    const bool is_ours = given.recorder == identity_;
    if (!is_ours && checksum(core_.store, false) != start_checksum_) return;
    const RecordedMoment& moment = is_ours ? given : start_;
    const std::uint64_t broken_off = frame_ + 1;
    const std::uint64_t number = options_.frame_number ? options_.frame_number() : moment.frame;
    // Otherwise the game counts on, as after a player's undo, or has yet to set its number back.
    const bool is_rollback = number < frame_ || number == moment.frame;
    if (is_rollback) frame_ = number;
    if (!moment.moment) return;
    const Mark mark{.kind = is_rollback ? Mark::Kind::rollback : Mark::Kind::restore,
                    .frame = broken_off,
                    .target = *moment.moment,
                    .target_frame = frame_};
    is_in_gap_ ? keep_furthest_back(rollback_in_gap_, mark) : add(mark);
}

}  // namespace tabula::detail
