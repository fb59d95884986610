// Members that are not one plain column: structs, arrays and enums.
#include "support.hpp"

namespace test {
namespace {

struct Offset {
    int x = 0, y = 0;
};
struct Square {
    Offset at;
};
struct Flag {
    Offset on;
};
struct Crew {
    Entity seats[2];
};
enum class Effect : std::uint8_t { none = 0, burning = 1, wet = 2, stunned = 4 };
struct Afflicted {
    Effect effects = Effect::none;
};
TABULA_STRUCT(Offset, x, y);
TABULA_ENUM(Effect, none, burning, wet, stunned);
TABULA_TABLE(Square, "tile", at);
TABULA_TABLE(Flag, "flag", on);
TABULA_TABLE(Crew, "crew", seats);
TABULA_TABLE(Afflicted, "afflicted", effects);

}  // namespace

TEST_SUITE_BEGIN("exec");

TEST_CASE("a struct member stands for all its columns") {
    TestWorld world;
    REQUIRE_OK(world.unique(&Square::at));
    const Entity high = world.spawn(Square{{3, 5}});
    const Entity low = world.spawn(Square{{3, 4}});
    CHECK(fails(world.try_spawn(Square{{3, 4}}), ErrorCode::constraint));
    const auto tiles = world.query<const Square>();
    CHECK(tiles.order_by(&Square::at).first() == low);
    CHECK(tiles.order_by_descending(&Square::at).first() == high);
    CHECK(tiles.where(col(&Square::at, &Offset::x) == 3).count() == 2);

    REQUIRE_OK(world.reference(&Flag::on, &Square::at, OnDelete::remove_row));
    CHECK(fails(world.try_spawn(Flag{{3, 6}}), ErrorCode::constraint));
    const Entity flag = world.spawn(Flag{{3, 4}}, Square{{3, 9}});
    CHECK(world.query<const Flag>().join(tiles, on(&Flag::on, &Square::at)).count() == 1);
    CHECK(world.query<const Flag, const Square>().where(col(&Flag::on) == col(&Square::at)).count() == 0);
    CHECK(world.query<const Flag, const Square>().where(col(&Flag::on) != col(&Square::at)).count() == 1);
    world.destroy(high);
    CHECK(world.has<Flag>(flag));
    world.destroy(low);
    CHECK(!world.has<Flag>(flag));
}

TEST_CASE("a struct member is refused where only one column has a meaning") {
    TestWorld world;
    world.index(&Square::at);
    world.spawn(Square{{3, 4}}, Crew{});
    CHECK(fails(world.check(col(&Square::at) >= 0), ErrorCode::invalid, "at_x to at_y"));
    CHECK(fails(world.hierarchy(&Crew::seats, OnDelete::set_null), ErrorCode::invalid));
    CHECK(world.query<const Square>().where(col(&Square::at) == 3).count() == 0);
    CHECK(!world.lookup(&Square::at, 3));
    CHECK(world.take_errors().size() == 2);
}

TEST_CASE("each entity of an array is a reference") {
    TestWorld world;
    REQUIRE_OK(world.reference(&Crew::seats, OnDelete::set_null));
    const Entity pilot = world.spawn();
    const Entity gunner = world.spawn();
    const Entity ship = world.spawn(Crew{{pilot, gunner}});
    world.destroy(gunner);
    CHECK(world.find<Crew>(ship)->seats[0] == pilot);
    CHECK(!world.find<Crew>(ship)->seats[1]);
}

TEST_CASE("an enumerator is its number in arithmetic, and its name as text") {
    TestWorld world;
    for (const int bits : {4, 3, 2, 1})
        world.spawn(Afflicted{std::bit_cast<Effect>(static_cast<std::uint8_t>(bits))});
    CHECK(rows(world, "SELECT count(*) FROM afflicted WHERE effects & 1") == "2");
    CHECK(rows(world,
               "SELECT -effects, CAST(effects AS INTEGER), abs(effects), effects || '' FROM afflicted LIMIT "
               "1") == "-4|4|4|stunned");
    CHECK(rows(world,
               "SELECT sum(e), max(e) + 0 FROM (SELECT coalesce(effects, effects) AS e FROM afflicted)") ==
          "10|2");
    CHECK(rows(world, "SELECT effects FROM afflicted ORDER BY effects") == "3;burning;stunned;wet");

    const auto afflicted = world.query<const Afflicted>();
    for (int indexed = 0; indexed < 2; ++indexed) {
        CHECK(afflicted.where(col(&Afflicted::effects) == "wet").count() == 1);
        CHECK(afflicted.where(col(&Afflicted::effects) != "wet").count() == 3);
        if (indexed == 0) world.index(&Afflicted::effects);
    }
    CHECK(afflicted.where(col(&Afflicted::effects) == "damp").count() == 0);
    CHECK(world.take_errors().size() == 1);

    REQUIRE_OK(world.sql("UPDATE afflicted SET effects = effects | 4"));
    CHECK(rows(world, "SELECT effects + 0 FROM afflicted") == "4;7;6;5");
}

TEST_SUITE_END();
}  // namespace test
