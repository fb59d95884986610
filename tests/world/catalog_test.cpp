#include "every_type.hpp"
#include "plugin.hpp"

namespace test {
namespace {

struct Secret {
    int value;
};
TABULA_TABLE(Secret, "secret", value);

struct Rival {
    int hp, team;
};
TABULA_TABLE(Rival, "HEALTH", hp, team);

struct Seed {
    explicit Seed(int number) : value(number) {}
    int value;
};
TABULA_SINGLETON(Seed, "seed", value);

}  // namespace

TEST_SUITE_BEGIN("world");

TEST_CASE("worlds that define tables in different orders share nothing") {
    std::optional<TestWorld> first(std::in_place);
    TestWorld second;
    first->define<Position, Velocity>();
    second.define<Health, Velocity, Position>();
    first->spawn(Position{1, 0}, Velocity{2, 0});
    const Entity entity = second.spawn(Position{3, 0}, Velocity{4, 0});
    first.reset();
    TestWorld third;
    third.spawn(Velocity{5, 0});
    CHECK(second.find<Position>(entity)->x == 3);
    CHECK(third.find<Position>(entity) == nullptr);
    CHECK(rows(second, "SELECT p.x, v.x FROM position p JOIN velocity v USING (entity)") == "3.0|4.0");
    CHECK(rows(third, "SELECT x FROM velocity") == "5.0");
    CHECK(fails(third.sql("SELECT * FROM health"), ErrorCode::not_found));
}

TEST_CASE("a query whose table was dropped says so") {
    TestWorld world;
    const Entity entity = world.spawn(Position{}, Health{});
    const auto query = world.query<Position, Without<Health>>();
    REQUIRE_OK(world.drop("health"));
    CHECK(world.tables_of(entity) == std::vector<std::string>{"position"});
    world.set(entity, Health{});
    CHECK(fails(query.each([](Position&) { FAIL("visited"); }), ErrorCode::not_found,
                "\"health\" was dropped"));
    CHECK(query.count() == 0);
    CHECK(world.take_errors().size() == 1);
    CHECK(!query.contains(entity));
    CHECK(world.query<Position, Health>().count() == 1);
    CHECK(fails(world.drop("inactive"), ErrorCode::invalid));
}

TEST_CASE("a host and a plug-in with hidden visibility share their tables") {
    TestWorld world;
    const Entity ours = world.spawn(Position{1, 2});
    const Entity theirs = plugin_spawn(world, ours);
    CHECK(world.find<Position>(theirs)->x == 10);
    CHECK(world.find<Velocity>(theirs)->y == 4);
    CHECK(world.tables().size() == 3);
}

TEST_CASE("two structs never share a table name") {
    TestWorld world;
    const Entity entity = world.spawn(Secret{1}, Health{5, 5});
    CHECK(fails(set_other_secret(world, entity), ErrorCode::exists, "\"secret\""));
    CHECK(world.find<Secret>(entity)->value == 1);

    CHECK(fails(world.define<Position, Rival>(), ErrorCode::exists, "another C++ type"));
    CHECK(world.tables().size() == 3);
    CHECK(world.find<Rival>(entity) == nullptr);
    CHECK(!world.query<Rival>().each([](Rival&) { FAIL("visited"); }));
    CHECK(world.take_errors().size() == 1);
}

TEST_CASE("members flatten into columns") {
    TestWorld world;
    Everything row;
    row.flag = true;
    row.u64 = UINT64_MAX;
    row.mood = elsewhere::Mood::angry;
    row.nickname = "Al";
    row.pos.y = 1.5F;
    row.color[1] = 200;
    row.path[0].x = -2;
    world.spawn(row);
    CHECK(rows(world,
               "SELECT flag, u64, mood, other, maybe, nickname, last_mood, pos_y, color_1, path_0_x FROM "
               "everything") == "1|18446744073709551615|angry|NULL|NULL|Al|NULL|1.5|200|-2.0");
    CHECK(fails(world.sql("SELECT undescribed FROM everything"), ErrorCode::not_found));
}

TEST_CASE("a row that is set by names changes wholly or not at all") {
    TestWorld world;
    const Entity entity = world.spawn(Everything{});
    CHECK_OK(world.set(entity, "everything",
                       {{"i8", -128}, {"MOOD", "angry"}, {"maybe", "12"}, {"other", entity}, {"text", 5}}));
    const auto* row = world.find<Everything>(entity);
    CHECK((row->i8 == -128 && row->mood == elsewhere::Mood::angry && row->maybe == 12 &&
           row->other == entity && row->text == "5"));

    const std::uint64_t before = world.checksum();
    for (const Cell& bad : std::initializer_list<Cell>{{"i8", 128},
                                                       {"u8", -1},
                                                       {"i32", 1.5},
                                                       {"i64", UINT64_MAX},
                                                       {"flag", 2},
                                                       {"f32", 1e39},
                                                       {"f64", "abc"},
                                                       {"mood", "angy"},
                                                       {"other", -4}}) {
        CHECK(fails(world.set(entity, "everything", {{"i16", 9}, bad}), ErrorCode::mismatch, bad.column));
    }
    CHECK(fails(world.set(entity, "everything", {{"i32", std::nullopt}}), ErrorCode::constraint, "i32"));
    CHECK(fails(world.set(entity, "everything", {{"nicknam", 1}}), ErrorCode::not_found,
                "did you mean \"nickname\""));
    CHECK(world.checksum() == before);
}

TEST_CASE("a run-time table works like any other") {
    TestWorld world;
    REQUIRE_OK(world.define({"mana", {{"points", ColumnType::int16}, {"school", ColumnType::text, true}}}));
    Builder builder;
    const Entity mage = world.spawn(builder.add(Health{}).add("mana", {{"points", 3}}));
    CHECK(*world.find(mage, "mana") == std::vector<Value>{3, std::nullopt});
    CHECK_OK(world.set(mage, "mana", {{"school", "fire"}}));
    CHECK(rows(world, "SELECT hp, points, school FROM health JOIN mana USING (entity)") == "100|3|fire");
    CHECK(world.tables_of(mage) == std::vector<std::string>{"health", "mana"});
    CHECK_OK(world.remove(mage, "mana"));
    CHECK(fails(world.find(mage, "mana"), ErrorCode::not_found));
    CHECK(fails(world.try_spawn(builder.add("mana", {{"points", 1 << 20}})), ErrorCode::mismatch));
    CHECK(world.size() == 1);

    CHECK(fails(world.define({"Mana"}), ErrorCode::exists));
    CHECK(fails(world.define({"tabula_x"}), ErrorCode::invalid));
    CHECK(fails(world.define({"t", {{"entity"}}}), ErrorCode::invalid));
    CHECK(fails(world.define({"t", {{"a"}, {"A"}}}), ErrorCode::exists));
    CHECK(fails(world.define({std::string(256, 't')}), ErrorCode::limit));
}

TEST_CASE("a singleton has one row and no entity") {
    TestWorld world;
    CHECK(world.find<Clock>() == nullptr);
    world.define<Clock, Seed>();
    CHECK(world.find<Clock>()->dt == 0.5F);
    CHECK(fails(world.update<Seed>([](Seed&) {}), ErrorCode::not_found, "has not been set"));
    world.set(Seed(3));
    world.update<Seed>([](Seed& seed) { ++seed.value; });
    CHECK(rows(world, "SELECT *, seed.entity FROM clock, seed") == "0.5|4|NULL");
    CHECK(world.size() == 0);
}

TEST_CASE("an error that nobody reads goes to the handler, once") {
    TestWorld world;
    const Entity gone = world.spawn();
    world.destroy(gone);
    CHECK(!world.set(gone, Health{}));
    CHECK(world.take_errors().empty());
    world.set(gone, Health{});
    world.remove<Health>(gone);
    world.update<Health>(gone, [](Health&) {});
    const std::vector<Error> errors = world.take_errors();
    REQUIRE(errors.size() == 3);
    CHECK(errors[0].message == "health: entity 1 is not alive");
}

TEST_SUITE_END();
}  // namespace test
