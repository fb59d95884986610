// A client has transient rows that its server lacks, and the two must stay in step.
#include <tabula/sqlite.hpp>

#include "support.hpp"

namespace test {
namespace {

struct Marker {
    Entity on;
};
TABULA_TABLE(Marker, transient("marker"), on);

}  // namespace

TEST_SUITE_BEGIN("world");

TEST_CASE("a transient row keeps no hidden key alive") {
    TestWorld world;
    REQUIRE_OK(world.sql("CREATE TABLE loot AS SELECT 'gem' AS name"));
    world.set(world.entities().at(0), Marker{});
    REQUIRE_OK(world.sql("DELETE FROM loot"));
    CHECK(world.size() == 0);
}

TEST_CASE("a transient reference neither destroys, holds nor clones an entity that has state") {
    for (const OnDelete action :
         {OnDelete::refuse, OnDelete::set_null, OnDelete::remove_row, OnDelete::destroy_entity}) {
        const auto play = [action](bool is_client) {
            TestWorld world;
            world.reference(&Marker::on, action);
            const Entity target = world.spawn(Health{});
            const Entity watcher = world.spawn(Position{});
            if (is_client) world.set(watcher, Marker{target});
            world.clone(target);
            CHECK_OK(world.destroy(target));
            CHECK(world.alive(watcher));
            return world.checksum();
        };
        CHECK(play(true) == play(false));
    }
}

TEST_CASE("a transient row does not pass to another entity that had its key in another timeline") {
    TestWorld world;
    world.reference(&Marker::on, OnDelete::set_null);
    const Entity hero = world.spawn(Position{});
    const Snapshot start = world.snapshot();
    const Entity orc = world.spawn(Label{"orc"});
    const Snapshot with_orc = world.snapshot();
    const Bytes saved = *save_to_bytes(world);
    REQUIRE_OK(world.restore(start));
    REQUIRE(world.spawn(Label{"elf"}) == orc);
    world.set(orc, Marker{hero});
    world.set(hero, Marker{orc});

    SUBCASE("by a restore") {
        REQUIRE_OK(world.restore(with_orc));
        REQUIRE(world.has<Marker>(hero));
        CHECK(!world.find<Marker>(hero)->on);
    }
    SUBCASE("by a load") { REQUIRE_OK(load(world, saved)); }
    CHECK(world.find<Label>(orc)->text == "orc");
    CHECK(!world.has<Marker>(orc));
}

TEST_SUITE_END();
}  // namespace test
