#include "naive_log.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace model {

using namespace tabula;

NaiveLog::NaiveLog(World& world)
    : world_(world),
      cells_(read_cells()),
      checksums_{world.checksum()},
      recorder_(*Recorder::start_manual(
          world, {.frame_number = [this] { return checksums_.size() - 1; }, .holds_game_up = true})) {}

NaiveLog::Cells NaiveLog::read_cells() const {
    Cells cells;
    for (const Entity entity : world_.entities()) {
        if (!entity.is_local()) cells[{"tabula_keys", entity.id(), "entity"}] = entity;
    }
    for (const TableSpec& table : world_.tables()) {
        if (table.lifetime == Lifetime::transient) continue;
        std::string list = table.singleton ? "NULL AS entity" : "entity";
        for (const ColumnSpec& column : table.columns) list += fmt::format(", \"{}\"", column.name);
        const ResultSet result = *world_.sql(fmt::format("SELECT {} FROM {}", list, table.name));
        for (const std::vector<Value>& row : result.rows) {
            for (std::size_t i = 0; i < row.size() && !row[0].as_entity().is_local(); ++i) {
                if (!row[i].is_null()) cells[{table.name, row[0].as_integer(), result.columns[i]}] = row[i];
            }
        }
    }
    return cells;
}

void NaiveLog::end_frame() {
    Cells before = std::exchange(cells_, read_cells());
    for (const auto& [name, value] : cells_) before[name];
    for (const auto& [name, old] : before) {
        const Value now = cells_.contains(name) ? cells_.at(name) : Value();
        if (old != now) changes_[checksums_.size()][name] = {old, now};
    }
    checksums_.push_back(world_.checksum());
    recorder_.end_frame();
}

std::map<std::uint64_t, NaiveLog::Changes> NaiveLog::read_changes(const std::string& condition) const {
    const ResultSet result = *world_.sql(
        "SELECT frame, table_name, entity, column_name, old, new FROM tabula_changes WHERE " + condition);
    std::map<std::uint64_t, Changes> frames;
    for (const std::vector<Value>& row : result.rows) {
        // A frame may change a cell several times, each from what the last has left.
        Changes& changes = frames[row[0].as_unsigned()];
        const auto cell =
            changes.try_emplace({row[1].as_text(), row[2].as_integer(), row[3].as_text()}, row[4], row[4])
                .first;
        cell->second.second =
            cell->second.second == row[4] && row[4] != row[5] ? row[5] : Value("a broken chain");
        if (cell->second.first == cell->second.second) changes.erase(cell);
    }
    std::erase_if(frames, [](const auto& frame) { return frame.second.empty(); });
    return frames;
}

std::string NaiveLog::compare_changes(
    const std::string& condition,
    const std::function<bool(std::uint64_t, const CellName&)>& is_wanted) const {
    std::map<std::uint64_t, Changes> expected;
    for (const auto& [frame, changes] : changes_) {
        for (const auto& change : changes) {
            if (is_wanted(frame, change.first)) expected[frame].insert(change);
        }
    }
    const std::map<std::uint64_t, Changes> found = read_changes(condition);
    if (found == expected) return "";
    const auto [real, naive] = std::ranges::mismatch(found, expected);
    return fmt::format(
        "the changes WHERE {} differ in frame {}", condition,
        std::min(real != found.end() ? real->first : ~0U, naive != expected.end() ? naive->first : ~0U));
}

std::string NaiveLog::compare() {
    std::string wrong = compare_changes("1", [](std::uint64_t, const CellName&) { return true; });
    const std::uint64_t middle = checksums_.size() / 2;
    wrong += compare_changes(
        fmt::format("table_name = 'pack' AND frame > {}", middle),
        [&](std::uint64_t frame, const CellName& cell) { return frame > middle && get<0>(cell) == "pack"; });
    if (const auto changed = changes_.lower_bound(middle); changed != changes_.end()) {
        const std::int64_t key = get<1>(changed->second.rbegin()->first);
        wrong += compare_changes(fmt::format("entity = {}", key), [&](std::uint64_t, const CellName& cell) {
            return key != 0 && get<1>(cell) == key;
        });
    }
    for (const std::uint64_t frame : {middle / 2, middle, std::uint64_t{checksums_.size() - 1}}) {
        World loaded;
        const Result<Report> report = recorder_.recording().load(loaded, frame);
        if (!report) wrong += report.error().message;
        if (loaded.checksum() != checksums_[static_cast<std::size_t>(frame)])
            wrong += fmt::format("frame {} loads as another world", frame);
    }
    return wrong;
}

}  // namespace model
