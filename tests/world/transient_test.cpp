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
    world.on_remove<Label>([&](Entity gone, const Label&) { world.commands().set(gone, Marker{}); });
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
    CHECK(world.commands().skipped() == 0);
}

TEST_CASE("transient rows and their rules change nothing that commands do to the state") {
    std::function<void(World&, bool)> play;
    SUBCASE("a constraint, where hooks spawn") {
        play = [](World& world, bool is_client) {
            if (is_client) world.unique(&Marker::on);
            world.on_remove<Health>([&world](Entity, const Health& gone) {
                if (gone.hp < 10) world.commands().spawn(Health{gone.hp + 10, 0});
            });
            world.spawn(Health{10, 0});
            const Entity first = world.spawn(Health{1, 0});
            world.commands().destroy(world.spawn(Health{2, 0}));
            world.commands().destroy(first);
        };
    }
    SUBCASE("a reference from an entity whose rows are waiting") {
        play = [](World& world, bool is_client) {
            world.reference(&Marker::on, OnDelete::destroy_entity);
            const Entity target = world.spawn(Health{});
            world.commands().destroy(target);
            const Entity missile = world.commands().spawn(Position{});
            if (is_client) world.set(missile, Marker{target});
        };
    }
    SUBCASE("a row of a spawn that breaks a rule") {
        play = [](World& world, bool is_client) {
            world.reference(&Marker::on, OnDelete::set_null);
            const Entity target = world.spawn(Health{});
            const Label name{"a name that is too long to fit inside a string"};
            world.commands().destroy(target);
            is_client ? world.commands().spawn(name, Marker{target}) : world.commands().spawn(name);
        };
    }
    const auto checksum_of = [&](bool is_client) {
        TestWorld world;
        play(world, is_client);
        CHECK((world.commands().apply().ok() || is_client));
        return world.checksum();
    };
    CHECK(checksum_of(true) == checksum_of(false));
}

TEST_CASE("commands that wait only for transient tables hold back no save or snapshot") {
    TestWorld world;
    world.on_insert<Health>([&](Entity entity, const Health&) { world.commands().set(entity, Marker{}); });
    world.spawn(Health{});
    CHECK_OK(world.history().record(0));
    CHECK_OK(load(world, *save_to_bytes(world)));
    CHECK_OK(world.history().rewind(0));
}

TEST_SUITE_END();
}  // namespace test
