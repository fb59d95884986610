#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "support.hpp"

namespace test {
namespace {

/// Holds a thread until a second one arrives. It stands in for `std::latch`, which in libstdc++ 12 can miss
/// its wake-up on a system without futexes, such as Windows.
class Meeting {
public:
    void arrive_and_wait() {
        std::unique_lock lock(mutex_);
        ++arrived_;
        changed_.notify_all();
        changed_.wait(lock, [this] { return arrived_ >= 2; });
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    int arrived_ = 0;
};

/// A job system with a new thread for each job, where there are threads.
struct ThreadEach final : JobSystem {
    void run(unsigned count, Job job, void* context) noexcept override {
        ++calls;
        std::vector<std::thread> threads;
        for (unsigned index = 0; index < count; ++index) {
            if (has_threads) threads.emplace_back(job, context, index);
            if (!has_threads) job(context, index);
        }
        for (std::thread& thread : threads) thread.join();
    }
    std::atomic<int> calls = 0;
};

void fill(World& world) {
    for (int i = 0; i < 6000; ++i) {
        const Entity entity = world.spawn(Position{static_cast<float>(i % 97), static_cast<float>(i % 89)},
                                          Velocity{1, 2}, Health{i % 50, i});
        if (i % 600 == 0) world.set(entity, Label{"leader"});
    }
    world.unique(&Health::team);
    world.spatial_index(Point(&Position::x, &Position::y), 8);
}

void add_systems(Schedule& frame, std::vector<int>& watched) {
    frame.add("move", [](Query<Position, const Velocity> moving, const Clock& clock) {
        moving.each_parallel([dt = clock.dt](Position& p, const Velocity& v) { p.x += v.x * dt; });
    });
    frame.add("hurt", [](Query<Health> units) {
        units.each_parallel([](Health& health) { health = {health.hp - 7, health.team + 1}; });
    });
    frame.add("watch labels", [&](Changes<Label>& labels) {
        labels.each([&](Entity, const Label*, const Label*) { ++watched[0]; });
    });
    frame.add("watch too", [&](Changes<Label>& labels) {
        labels.each([&](Entity, const Label*, const Label*) { ++watched[1]; });
    });
    frame.add("follow", [](Query<Velocity, const Position> followers,
                           Query<const Position, With<Label>> leaders) {
        followers.each_parallel([&](Entity entity, Velocity& v, const Position& p) {
            if (entity.slot() % 16 != 0) return;
            leaders.nearest(Point(&Position::x, &Position::y), {p.x, p.y}, 9).each([&](const Position& q) {
                v.x = q.x - p.x;
            });
        });
    });
    frame.add("reap", [](Query<const Health> units, Commands& commands) {
        units.each_parallel(commands, [](LoopCommands& later, Entity entity, const Health& health) {
            if (health.hp < 0) later.destroy(entity);
            if (health.hp < 0) later.spawn(Health{40, -health.team}, Label{std::string(40, 'x')});
            if (health.hp == 3) later.set(entity, Frozen{});
            if (health.hp == 4) later.remove<Velocity>(entity);
        });
    });
}

}  // namespace

TEST_SUITE_BEGIN("threads");

TEST_CASE("a schedule gives one result on any threads") {
    std::vector<std::string> results;
    ThreadEach host;
    for (const WorldOptions& options :
         {WorldOptions{}, {.threads = 2}, {.threads = 8}, {.threads = 3, .jobs = &host}}) {
        TestWorld world(options);
        fill(world);
        std::vector<int> watched(2);
        Schedule frame(world);
        add_systems(frame, watched);
        std::string result;
        for (int i = 0; i < 4; ++i) result += outcome(frame.run());
        CHECK(watched[0] == watched[1]);
        results.push_back(result + std::to_string(world.checksum()) + ' ' + std::to_string(watched[0]));
    }
    CHECK(results[0].starts_with("okokokok"));
    CHECK(std::ranges::count(results, results[0]) == 4);
    CHECK(host.calls > 0);
}

TEST_CASE("systems that do not conflict overlap, and so do a loop's pages" * doctest::skip(!has_threads)) {
    TestWorld world({.threads = 2});
    CHECK_OK(world.spawn_many(2048, Position{}, Health{}));
    Meeting systems;
    Meeting pages;
    Schedule frame(world);
    frame.add("a", [&](Query<Position, Without<Health>>) { systems.arrive_and_wait(); });
    frame.add("b", [&](Query<Health>, const Clock&) { systems.arrive_and_wait(); });
    frame.add("c", [&](Query<const Health> units) {
        units.each_parallel([&](Entity entity, const Health&) {
            if (entity.slot() % 1024 == 0) pages.arrive_and_wait();
        });
    });
    frame.add("d", [](Commands&) {});
    CHECK(frame.explain() ==
          "phase main\n"
          "  a: wave 1; writes position; overlaps b\n"
          "  b: wave 1; reads clock; writes health; overlaps a\n"
          "  c: wave 2; reads health\n"
          "  d: wave 3; runs alone\n");
    CHECK_OK(frame.run());
}

TEST_CASE("what a system did not declare is refused, on any number of threads") {
    for (const unsigned threads : {1U, 4U}) {
        TestWorld world({.threads = threads});
        const Entity orc = world.spawn(Health{}, Position{});
        const std::uint64_t checksum = world.checksum();
        Schedule frame(world);
        frame.add("declared", [&](Query<const Health>) {
            world.query<const Health>().each([&](const Health&) { world.find<Health>(orc); });
        });
        frame.add("writer", [&](Query<const Health>) {
            world.update<Health>(orc, [](Health& health) { ++health.hp; });
        });
        frame.add("reader", [&](Query<const Health>) { world.query<const Position>().limit(1).count(); });
        frame.add("spawner", [&](Query<const Health>) { world.spawn(Health{}, Position{}); });
        frame.add("commander", [&](Query<const Health>) { world.commands().destroy(orc); });
        frame.add("peeker", [&](Query<const Health>) { world.find<Position>(orc); });
        CHECK(fails(frame.run(), ErrorCode::invalid, "system \"writer\": it writes \"health\""));
        const std::vector<Error> others = world.take_errors();
        REQUIRE(others.size() == 4);
        CHECK(others[0].message.starts_with("system \"reader\": it reads \"position\""));
        CHECK(others[1].message.starts_with("system \"spawner\": it uses the world"));
        CHECK(others[3].message.starts_with("system \"peeker\": it reads \"position\""));
        CHECK(world.checksum() == checksum);
    }
}

TEST_CASE("a parallel loop keeps constraints, reports in slot order, and survives a throw") {
    TestWorld world({.threads = 4});
    fill(world);
    const std::uint64_t checksum = world.checksum();
    const Query<Health> units = world.query<Health>();
    CHECK(fails(units.each_parallel([](Health& health) { health.team = 0; }), ErrorCode::constraint));
    CHECK(!world.transaction([&]() -> Status {
        units.each_parallel([](Health& health) { health.hp = 0; });
        return Error{ErrorCode::invalid, "undo"};
    }));
    CHECK(world.checksum() == checksum);
    CHECK_OK(units.each_parallel([&](Entity entity, Health&) {
        if (entity.slot() == 5) world.query<const Health>().count();
        if (entity.slot() == 5000) world.destroy(entity);
    }));
    const std::vector<Error> errors = world.take_errors();
    REQUIRE(errors.size() == 2);
    CHECK(errors[0].message == "a parallel loop that writes \"health\" cannot read other rows of it");
    CHECK(errors[1].code == ErrorCode::busy);
    CHECK_THROWS(units.each_parallel(world.commands(), [](LoopCommands& later, Health& health) {
        later.spawn(Label{std::string(40, 'x')});
        if (++health.team == 3000) throw std::runtime_error("stop");
    }));
    world.take_errors();
    CHECK(world.commands().size() == 0);
    CHECK(world.spawn(Health{0, -1}));
}

TEST_CASE("several threads may be the first to search points that have all moved") {
    TestWorld world({.threads = 4});
    fill(world);
    const Point at(&Position::x, &Position::y);
    std::atomic<int> misses = 0;
    Schedule frame(world);
    frame.add("move", [](Query<Position> all) { all.each([](Position& p) { p.y += 5; }); });
    frame.add("search", [&](Query<const Position> all) {
        all.each_parallel([&](Entity entity, const Position& p) {
            if (entity.slot() % 64 == 0 && all.nearest(at, {p.x, p.y}, 1).first() != entity) ++misses;
        });
    });
    for (int i = 0; i < 4; ++i) CHECK_OK(frame.run());
    CHECK(misses == 0);
}

TEST_CASE("threads read a snapshot while its world goes on" * doctest::skip(!has_threads)) {
    TestWorld world;
    CHECK_OK(world.spawn_many(3000, Health{1, 0}, Label{"a text that is too long to fit inside a string"}));
    std::atomic<int> right = 0;
    std::vector<std::thread> readers;
    for (int hp = 1; hp <= 4; ++hp) {
        for (int twice = 0; twice < 2; ++twice) {
            readers.emplace_back([&right, hp, snapshot = world.snapshot()] {
                const bool same = snapshot.checksum() == Snapshot(snapshot).checksum();
                right += same &&
                         snapshot.sql("SELECT sum(hp) FROM health JOIN label USING (entity)")->rows[0][0] ==
                             3000 * hp;
            });
        }
        const Snapshot before = world.snapshot();
        world.clear();
        REQUIRE_OK(world.restore(before));
        world.query<Health>().each([](Health& health) { ++health.hp; });
    }
    for (std::thread& reader : readers) reader.join();
    CHECK(right == 8);
}

TEST_SUITE_END();
}  // namespace test
