#include "desync.hpp"

#include <algorithm>
#include <map>

#include "options.hpp"

namespace cli {
namespace {

using namespace tabula;

/// What one system changed.
struct SystemChanges {
    struct Change {
        Value old;
        Value now;
    };
    using CellName = std::tuple<std::string, std::int64_t, std::string>;

    std::string system;
    std::map<CellName, Change> cells = {};
};

/// In the order in which they ran.
Result<std::vector<SystemChanges>> changes_in_frame(World& world, std::uint64_t frame) {
    Result<ResultSet> rows = world.sql(
        "SELECT system, table_name, entity, column_name, old, new FROM tabula_changes WHERE frame = ? AND "
        "NOT replaced",
        {frame});
    if (!rows) return rows.error();
    std::vector<SystemChanges> systems;
    for (const std::vector<Value>& row : rows->rows) {
        if (systems.empty() || systems.back().system != row[0].as_text())
            systems.push_back({row[0].as_text()});
        const SystemChanges::CellName name = {row[1].as_text(), row[2].as_integer(), row[3].as_text()};
        systems.back().cells.try_emplace(name, SystemChanges::Change{row[4], {}}).first->second.now = row[5];
    }
    return systems;
}

/// For two worlds that were equal before these changes.
std::vector<Difference> differences_after(const SystemChanges& a, const SystemChanges& b) {
    auto either = a.cells;
    either.insert(b.cells.begin(), b.cells.end());
    std::vector<Difference> cells;
    for (const auto& [name, change] : either) {
        const Value& in_a = a.cells.contains(name) ? a.cells.at(name).now : change.old;
        const Value& in_b = b.cells.contains(name) ? b.cells.at(name).now : change.old;
        const auto& [table, entity, column] = name;
        if (in_a != in_b) cells.push_back({table, Entity::from_id(entity), column, in_a, in_b});
    }
    return cells;
}

/// A system that changed nothing on one side is missing from its list.
void find_system(std::span<const SystemChanges> a, std::span<const SystemChanges> b, Desync& desync) {
    const SystemChanges nothing;
    while (desync.cells.empty() && !(a.empty() && b.empty())) {
        const auto comes_in = [](std::span<const SystemChanges> list, std::span<const SystemChanges> other) {
            return !other.empty() && std::ranges::count(list, other[0].system, &SystemChanges::system) != 0;
        };
        const bool are_same = !a.empty() && !b.empty() && a[0].system == b[0].system;
        const bool takes_a = !a.empty() && (are_same || !comes_in(b, a));
        const bool takes_b = !b.empty() && (are_same || !takes_a || !comes_in(a, b));
        // If each side has a system that the other lacks, neither tells which ran first.
        desync.system = takes_a && takes_b && !are_same ? a[0].system + " or " + b[0].system
                                                        : (takes_a ? a : b)[0].system;
        desync.cells = differences_after(takes_a ? a[0] : nothing, takes_b ? b[0] : nothing);
        a = a.subspan(takes_a ? 1 : 0);
        b = b.subspan(takes_b ? 1 : 0);
    }
}

Result<std::vector<Difference>> differences_at(Peer a, Peer b, std::uint64_t frame, std::size_t most) {
    World states[2];
    for (const auto& [peer, state] : {std::pair(a, &states[0]), {b, &states[1]}}) {
        if (const Result<Report> loaded = peer.recording.load(*state, frame); !loaded) return loaded.error();
    }
    return diff(states[0].snapshot(), states[1].snapshot(), most);
}

/// By frame. Each has the frame before it too, unless that is not known.
struct FrameSum {
    std::string checksum;
    std::optional<std::uint64_t> previous;
};
Result<std::map<std::uint64_t, FrameSum>> checksums_of(World& world) {
    Result<Statement> frames =
        world.prepare("SELECT frame, checksum, follows_gap FROM tabula_frames WHERE checksum NOT NULL");
    Result<ResultSet> rows = frames ? frames->run({}) : frames.error();
    if (!rows) return rows.error();
    std::map<std::uint64_t, FrameSum> sums;
    std::optional<std::uint64_t> previous;
    for (const std::vector<Value>& row : rows->rows) {
        const std::uint64_t frame = row[0].as_unsigned();
        sums[frame] = {row[1].as_text(), row[2].as_integer() != 0 ? std::nullopt : previous};
        previous = frame;
    }
    return sums;
}

}  // namespace

Result<std::optional<Desync>> find_desync(Peer a, Peer b, std::size_t most) {
    const auto ours = checksums_of(a.world);
    const auto theirs = checksums_of(b.world);
    if (!ours || !theirs) return (ours ? theirs : ours).error();
    std::optional<std::uint64_t> agreed;
    for (const auto& [frame, our] : *ours) {
        const auto their = theirs->find(frame);
        if (their == theirs->end()) continue;
        if (our.checksum == their->second.checksum) {
            agreed = frame;
            continue;
        }
        Desync desync{frame, "", {}};
        if (agreed && our.previous == agreed && their->second.previous == agreed) {
            const auto our_changes = changes_in_frame(a.world, frame);
            const auto their_changes = changes_in_frame(b.world, frame);
            if (!our_changes || !their_changes) return (our_changes ? their_changes : our_changes).error();
            find_system(*our_changes, *their_changes, desync);
        }
        if (desync.cells.empty()) {
            Result<std::vector<Difference>> cells = differences_at(a, b, frame, most);
            if (!cells)
                return fail(cells.error().code, "they differ in frame {}: {}", frame, cells.error().message);
            desync = {frame, "", std::move(*cells)};
        }
        desync.cells.resize(std::min(desync.cells.size(), most));
        return std::optional(std::move(desync));
    }
    if (!agreed) return fail(ErrorCode::mismatch, "the two recordings have no frame in common");
    return std::optional<Desync>();
}

}  // namespace cli
