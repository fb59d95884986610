#include <cstdlib>
#include <random>
#include <stdexcept>

#include "every_type.hpp"

namespace {
std::size_t allocations = 0;
}

// Counts the whole program's allocations.
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
    return ++allocations, std::malloc(size + 1);
}
void* operator new(std::size_t size) { return operator new(size, std::nothrow); }
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }

namespace test {
namespace {

struct Friendship {
    Entity a, b;
};
TABULA_TABLE(Friendship, "friendship", a, b);

const Point position(&Position::x, &Position::y);

}  // namespace

TEST_SUITE_BEGIN("exec");

TEST_CASE("an index has a loop's writes however the loop is left") {
    TestWorld world;
    world.index(&Health::team);
    const std::vector<Entity> entities = *world.spawn_many(2000, Health{});
    const auto units = world.query<Health>();
    const auto first_to = [&](int team, auto leave) {
        return units.each([&](Health& health) {
            health.team = team;
            CHECK(units.where(col(&Health::team) == team).count() ==
                  1);  // by a scan, while the index is behind
            return leave();
        });
    };
    first_to(1, [] { return Flow::stop; });
    CHECK(world.lookup(&Health::team, 1) == entities[0]);
    CHECK_THROWS(first_to(2, []() -> Flow { throw std::runtime_error("stop"); }));
    CHECK(world.lookup(&Health::team, 2) == entities[0]);
    CHECK(!units.where(col(&Health::team) == 1).exists());
    CHECK(units.where(col(&Health::team) == 2).explain() ==
          "scan health (2000 rows, pages 98% full) using index health_team where health.team = ?\n");
    CHECK(units.where(col(&Health::team) == 2).explain_analyze().find("using index") != std::string::npos);
    CHECK(units.where(col(&Health::team) == 0).explain_analyze().find("index") == std::string::npos);
}

TEST_CASE("a join that filters on what it writes fixes its matches first") {
    TestWorld world;
    const Entity victim = world.spawn(Health{10, 0});
    world.spawn_many(3000, Friendship{victim, {}}).ok();
    const auto alive = world.query<Health>().where(col(&Health::hp) > 0);
    world.query<With<Friendship>>().join(alive, on(&Friendship::a)).each([](Health& health) { --health.hp; });
    CHECK(world.find<Health>(victim)->hp == -2990);
}

TEST_CASE("a join goes through a link table") {
    TestWorld world;
    const Entity ann = world.spawn(Label{"Ann"});
    const Entity bob = world.spawn(Label{"Bob"});
    const Entity cy = world.spawn(Label{"Cy"});
    for (const Friendship link : {Friendship{bob, cy}, {ann, cy}, {ann, bob}}) world.spawn(link);
    const auto people = world.query<const Label>();
    std::string text;
    people.left_join(world.query<With<Friendship>>(), referring(&Friendship::a))
        .left_join(people, on(&Friendship::b))
        .each([&](const Label& from, const Label* to) {
            text += from.text + ">" + (to != nullptr ? to->text : "") + " ";
        });
    CHECK(text == "Ann>Cy Ann>Bob Bob>Cy Cy> ");
}

TEST_CASE("columns are reached by path, through a base and by accessor") {
    TestWorld world;
    Everything row;
    row.flag = true;
    row.pos.y = 0.1F;
    row.color[1] = 9;
    row.mood = elsewhere::Mood::angry;
    const Entity entity = world.spawn(row);
    world.spawn(Everything{});
    world.index(&Everything::mood);
    const auto all = world.query<const Everything>();
    CHECK(all.where(col(&Everything::pos, &elsewhere::Vec2::y) == 0.1).first() == entity);
    CHECK(all.where(col<Everything>(&Base::flag) == true).count() == 1);
    CHECK(all.where(col<Everything>([](auto& r) -> auto& { return r.color[1]; }) > 5).count() == 1);
    CHECK(all.where(col(&Everything::mood) == elsewhere::Mood::angry).count() == 1);
    CHECK(rows(world, "SELECT entity FROM everything WHERE mood = 'angry'") == "1");

    const auto nothing = [](const Everything&) {};
    CHECK(fails(all.where(col(&Everything::undescribed) == 1).each(nothing), ErrorCode::not_found,
                "not a column"));
    CHECK(fails(all.where(col(&Health::hp) == 1).each(nothing), ErrorCode::invalid, "lacks"));
    TestWorld other;
    CHECK(fails(all.join(other.query<Frozen>(), on(&Everything::other)).each(nothing), ErrorCode::invalid,
                "different worlds"));
}

TEST_CASE("a search by distance inside a loop sees the places from before it") {
    TestWorld world;
    world.spatial_index(position, 1);
    const Entity first = world.spawn(Position{0, 0});
    world.spawn(Position{3, 4});
    const auto all = world.query<Position>();
    all.each([&](Position& p) {
        p.x += 100;
        CHECK(all.nearest(position, {0, 0}, 5).first() == first);
    });
    CHECK(!all.within(position, {0, 0}, 5).exists());
}

TEST_CASE("a box inside a loop sees the places from before it, however much of the table it holds") {
    TestWorld world;
    world.spatial_index(position, 1);
    for (int i = 0; i < 200; ++i) world.spawn(Position{static_cast<float>(i), 0});
    const auto all = world.query<With<Position>>();
    const Entity tenth = world.entities()[9];
    world.query<Position>().each([&](Position& p) {
        p.x += 1000;
        CHECK(all.within_box(position, {0, 0}, {2, 0}).count() == 3);
        CHECK(all.within_box(position, {0, -500}, {149, 500}).count() == 150);
        CHECK(all.within_box(position, {9, 0}, {20, 0}).nearest(position, {0, 0}, 50).first() == tenth);
    });
    CHECK(!all.within_box(position, {0, -500}, {149, 500}).exists());
    CHECK(all.within_box(position, {1000, -500}, {1149, 500}).count() == 150);
}

TEST_CASE("the planner changes its mind as the tables change") {
    TestWorld world;
    world.spatial_index(position, 2);
    for (int i = 0; i < 900; ++i)
        world.spawn(Position{static_cast<float>(i % 30), static_cast<float>(i % 29)});
    const auto plan = [&] {
        return world.query<Position, Health>()
            .join(world.query<Position>(), in_range(position, position, 2))
            .explain_analyze();
    };
    const std::string sql =
        "SELECT count(*) FROM health JOIN position a USING (entity) JOIN position b ON distance(a.x, a.y, "
        "b.x, b.y) <= 2";
    world.spawn(Position{5, 5}, Health{});
    CHECK(plan().find("using index position_x_y_spatial") != std::string::npos);
    CHECK(rows(world, "EXPLAIN " + sql).find("using index position_x_y_spatial") != std::string::npos);
    const std::string few = rows(world, sql);
    CHECK(few == std::to_string(world.query<Position>().within(position, {5, 5}, 2).count()));
    world.spawn_many(99, Position{500, 500}, Health{}).ok();
    CHECK(plan().find("by distance with a grid") != std::string::npos);
    CHECK(rows(world, "EXPLAIN ANALYZE " + sql).find("by distance with a grid") != std::string::npos);
    CHECK(std::stoi(rows(world, sql)) == std::stoi(few) + 99 * 99);
}

TEST_CASE("a steady frame makes no allocation") {
    TestWorld world;
    world.ordered_index(&Health::hp);
    world.unique(&Health::team);
    world.check(col(&Health::hp) >= 0);
    world.spatial_index(position, 4);
    world.reference(&Friendship::a, OnDelete::remove_row);
    for (int i = 0; i < 3000; ++i) {
        world.spawn(Friendship{
            world.spawn(Position{static_cast<float>(i % 50), static_cast<float>(i % 61)}, Health{i % 100, i}),
            {}});
    }
    std::size_t visits = 0;
    Schedule frame(world);
    frame.add("move", [](Query<Position, Health> units, Clock& clock) {
        clock.dt = -clock.dt;
        units.each([&](Position& p, Health& health) {
            p.x += clock.dt;
            health.hp ^= 1;
        });
    });
    frame.add("look", [&](Query<const Position, const Health> units, Query<const Friendship> links,
                          Commands& commands) {
        visits += units.where(col(&Health::hp) < 2).order_by(&Position::x).limit(5).count();
        visits +=
            units.nearest(position, {9, 9}, 30, 3).count() + links.join(units, on(&Friendship::a)).count();
        visits += units.join(units, in_range(position, position, 1)).count() +
                  units.join(links, referring(&Friendship::a)).count();
        visits += units.order_by(&Health::hp).order_by(&Position::y).count() +
                  units.join(units, nearest_in_range(position, position, 3, 2)).count();
        commands.destroy(links.first());
        commands.spawn(Friendship{units.first(), {}});
    });
    for (int i = 0; i < 20; ++i) frame.run();
    const std::size_t before = allocations;
    for (int i = 0; i < 10; ++i) frame.run();
    CHECK(allocations - before == 0);
    CHECK(visits > 0);
}

TEST_CASE("a distance join in a crowd gives each row's matches in slot order") {
    const Point at(&Position::x, &Position::y);
    for (const float side : {2.0F, 12.0F, 25.0F, 70.0F}) {
        TestWorld world;
        std::mt19937 random(1);
        std::uniform_real_distribution<float> anywhere(0, side);
        std::vector<std::pair<Entity, Position>> all;
        for (int i = 0; i < 1500; ++i) {
            const Position p{anywhere(random), i % 100 == 0 ? 1e6F : anywhere(random)};
            all.emplace_back(world.spawn(p), p);
        }
        for (const unsigned one_in : {1U, 3U, 200U}) {
            CHECK_OK(world.clear<Frozen>());
            for (std::size_t i = 0; i < all.size(); i += one_in) world.set(all[i].first, Frozen{});
            for (const bool few_on_left : {false, true}) {
                std::vector<std::pair<Entity, Entity>> expected, found;
                for (const auto& [a, p] : all) {
                    for (const auto& [b, q] : all) {
                        if ((p.x - q.x) * (p.x - q.x) + (p.y - q.y) * (p.y - q.y) <= 1 &&
                            world.has<Frozen>(few_on_left ? a : b))
                            expected.emplace_back(a, b);
                    }
                }
                const auto everyone = world.query<With<Position>>();
                const auto few = world.query<With<Position>, Frozen>();
                const auto pairs = few_on_left ? few.join(everyone, in_range(at, at, 1))
                                               : everyone.join(few, in_range(at, at, 1));
                pairs.each([&](Entity a, Entity b) { found.emplace_back(a, b); });
                REQUIRE((found == expected));
            }
        }
    }
}

TEST_CASE("an index on an integer gives what a scan does at every kind of bound") {
    TestWorld indexed;
    TestWorld plain;
    for (World* world : {&indexed, &plain}) {
        REQUIRE_OK(world->sql("CREATE TABLE t (n INTEGER)"));
        REQUIRE_OK(world->sql(
            "WITH RECURSIVE c(i) AS (SELECT -3 UNION ALL SELECT i + 1 FROM c WHERE i < 3) "
            "INSERT INTO t SELECT i + column1 FROM c, (VALUES (0), (1 << 50), (-(1 << 50)), (1 << 60))"));
    }
    REQUIRE_OK(indexed.sql("CREATE INDEX by_n ON t (n)"));
    for (const std::string bound :
         {"0", "1.5", "(1 << 50)", "-(1 << 50)", "(1 << 50) + 1", "(1 << 60)", "NULL", "'a'"}) {
        for (const std::string test :
             {"n = #", "n > #", "n >= #", "n < # AND n > # - 3", "n <= # AND n >= # - 2 AND n > # - 2"}) {
            std::string sql = "SELECT n FROM t WHERE " + test;
            for (std::size_t at = 0; (at = sql.find('#')) != std::string::npos;) sql.replace(at, 1, bound);
            CAPTURE(sql);
            CHECK(rows(indexed, sql) == rows(plain, sql));
        }
    }
}

TEST_SUITE_END();
}  // namespace test
