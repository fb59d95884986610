// The same prepared SQL on Tabula and on in-memory SQLite.
#include <cstdlib>

#include "harness.hpp"
#include "sqlite_peer.hpp"

namespace bench {
namespace {

using namespace tabula;

/// SQLite's sorter frees a million small blocks, which glibc merges at the next large request. Making one
/// here keeps that out of both sides' times.
void settle_heap() {
    void* volatile block = std::malloc(1 << 16);
    std::free(block);
}

struct Contest {
    explicit Contest(std::size_t count) : entities(populate(world, count, health_of)), peer(world) {}

    /// Each side's answer is the sum of the values that `check`, or else `sql`, gives.
    Figures run(const std::string& sql, const std::string& check = "") {
        Statement ours = *world.prepare(sql);
        sqlite3_stmt* theirs = peer.prepare(sql);
        const auto sum = [](const ResultSet& result) {
            double total = 0;
            for (const std::vector<Value>& row : result.rows) {
                for (const Value& value : row) total += value.as_real();
            }
            return total;
        };
        double sums[2] = {};
        return race({[&] { sums[0] = sum(*ours.run()); },
                     [&] { return check.empty() ? sums[0] : sum(*world.sql(check)); }, settle_heap},
                    {{[&] { sums[1] = SqlitePeer::sum(theirs); },
                      [&] { return check.empty() ? sums[1] : SqlitePeer::sum(peer.prepare(check)); }}},
                    entities.size());
    }

    World world;
    std::vector<Entity> entities;
    SqlitePeer peer;
};

Figures filter(std::size_t count) { return Contest(count).run("SELECT count(*) FROM health WHERE hp < 10"); }

Figures join(std::size_t count) {
    return Contest(count).run(
        "SELECT count(*), avg(y) FROM health JOIN position USING (entity) WHERE hp < 50 AND x > 256");
}

Figures group(std::size_t count) {
    return Contest(count).run("SELECT team, count(*), avg(hp) FROM health GROUP BY team");
}

Figures top(std::size_t count) {
    return Contest(count).run("SELECT entity FROM position ORDER BY x*x + y*y LIMIT 10");
}

/// A time step of 1/64 keeps floats and doubles exactly equal.
Figures update(std::size_t count) {
    return Contest(count).run(
        "UPDATE position SET x = position.x + v.x * 0.015625, y = position.y + v.y * 0.015625 "
        "FROM velocity v WHERE v.entity = position.entity",
        "SELECT sum(x), sum(y) FROM position");
}

Figures point(std::size_t count) {
    Contest contest(count);
    const std::string sql = "SELECT hp, team FROM health WHERE entity = ?";
    Statement ours = *contest.world.prepare(sql);
    sqlite3_stmt* theirs = contest.peer.prepare(sql);
    std::vector<Entity> wanted;
    for (const std::uint32_t i : shuffled(count)) {
        if (wanted.size() < 100'000) wanted.push_back(contest.entities[i]);
    }
    double sums[2] = {};
    const auto run_ours = [&] {
        for (const Entity entity : wanted)
            ours.each({entity}, [&](int hp, int team) { sums[0] += hp + team; });
    };
    const auto run_theirs = [&] {
        for (const Entity entity : wanted) {
            sqlite3_bind_int64(theirs, 1, entity.id());
            sums[1] += SqlitePeer::sum(theirs);
        }
    };
    return race({run_ours, [&] { return sums[0]; }}, {{run_theirs, [&] { return sums[1]; }}}, wanted.size());
}

}  // namespace

std::vector<Workload> sql_workloads() {
    return {
        {"sql-filter", "ns/entity", "SQLite", 0.03, million, filter},
        {"sql-join", "ns/entity", "SQLite", 0.04, million, join},
        {"sql-group", "ns/entity", "SQLite", 0.03, million, group},
        {"sql-top", "ns/entity", "SQLite", 0.05, million, top},
        {"sql-update", "ns/entity", "SQLite", 0.03, million, update},
        {"sql-point", "ns/query", "SQLite", 0.3, million, point},
    };
}

}  // namespace bench
