#include <tabula/sqlite.hpp>

#include "support.hpp"

namespace test {
namespace {

struct Part {
    Entity owner;
    Entity aims_at;
};
struct Physics {
    int handle;
};
TABULA_TABLE(Part, "part", owner, aims_at);
TABULA_TABLE(Physics, transient("physics"), handle);

}  // namespace

TEST_SUITE_BEGIN("world");

TEST_CASE("owning is declared apart from the action on delete, and is saved") {
    TestWorld world;
    world.reference(&Part::owner, OnDelete::set_null, OwningEnd::target);
    world.reference(&Part::aims_at, OnDelete::destroy_entity, OwningEnd::none);
    REQUIRE_OK(world.sql(
        "CREATE TABLE bag (entity, items LIST(entity) REFERENCES ENTITY ON DELETE ERASE OWNER HOLDER)"));
    const Entity tank = world.spawn(Health{});
    const Entity turret = world.spawn(Part{tank, {}});
    world.spawn(Part{{}, tank});
    const Entity shell = world.spawn(Label{"shell"});
    world.set(turret, "bag", {{"items", "[" + std::to_string(shell.id()) + ",1]"}});
    CHECK(world.owned_by(tank) == std::vector{turret, shell});
    CHECK(world.owned_by(shell).empty());

    const std::vector<Entity> copies = world.owned_by(world.clone(tank));
    CHECK((copies.size() == 2 && world.size() == 7 && world.has<Label>(copies.at(1)) && copies[1] != shell));
    TestWorld tool;
    REQUIRE_OK(load(tool, *save_to_bytes(world)));
    CHECK(tool.owned_by(tank) == std::vector{turret, shell});
    CHECK(rows(tool, "SELECT owner FROM tabula_references") == "holder;target;none");
    REQUIRE_OK(world.sql("CREATE TABLE kinds (id INTEGER PRIMARY KEY)"));
    CHECK(fails(world.sql("CREATE TABLE wares (kind INTEGER REFERENCES kinds OWNER TARGET)"),
                ErrorCode::invalid, "can own"));
}

TEST_CASE("a clone copies what an entity owns, and points the copies at each other") {
    TestWorld world;
    world.reference(&Part::owner, OnDelete::destroy_entity);
    const Entity enemy = world.spawn(Health{});
    const Entity tank = world.spawn(Health{7, 1}, Label{"tank"}, Physics{1});
    const Entity turret = world.spawn(Part{tank, enemy});
    world.spawn(Part{turret, tank}, Inactive{});

    const Entity copy = world.clone(tank, Health{9, 2}, Part{{}, tank});
    CHECK(world.tables_of(copy) == std::vector<std::string>{"health", "label", "part"});
    CHECK(world.find<Health>(copy)->hp == 9);
    CHECK(world.find<Part>(copy)->aims_at == tank);
    const Entity new_turret = world.lookup(&Part::owner, copy);
    const Entity new_sight = world.lookup(&Part::owner, new_turret);
    CHECK(world.find<Part>(new_turret)->aims_at == enemy);
    CHECK(world.find<Part>(new_sight)->aims_at == copy);
    CHECK(world.has<Inactive>(new_sight));
    world.destroy(copy);
    CHECK(world.size() == 4);

    world.unique(&Label::text);
    const std::uint64_t before = world.checksum();
    Builder builder;
    CHECK(fails(world.try_spawn(builder.from(tank)), ErrorCode::constraint, "unique"));
    CHECK(fails(world.try_spawn(builder.from(copy)), ErrorCode::dead));
    CHECK(world.checksum() == before);
}

TEST_CASE("prefabs from C++ and from SQL build on each other") {
    TestWorld world;
    world.define<Position, Frozen>();
    world.reference(&Part::owner, OnDelete::destroy_entity);
    Builder builder;
    REQUIRE_OK(world.define_prefab("orc", builder.add(Health{50, 2}).add(Label{"orc"})));
    const Entity orc = world.prefab("orc");
    world.spawn(Inactive{}, Part{orc, {}});
    world.spawn(Part{orc, {}});  // it is active, so the prefab does not own it
    REQUIRE_OK(world.sql("CREATE PREFAB chief AS LIKE 'orc', health(hp = 200), frozen"));
    REQUIRE_OK(world.define_prefab("king", builder.from("chief").add("health", {{"team", 5}})));
    CHECK(world.query<Health>().count() == 0);
    CHECK(world.query<Part>().count() == 1);

    const Entity king = world.clone("king", Position{1, 2});
    CHECK(*world.find<Health>(king) == Health{200, 5});
    CHECK(world.tables_of(king) == std::vector<std::string>{"frozen", "health", "label", "position"});
    REQUIRE_OK(world.sql("SPAWN LIKE name, position(x = 3) FROM prefab WHERE name <> 'king'"));
    CHECK(rows(world, "SELECT hp FROM health JOIN position USING (entity) WHERE x = 3 ORDER BY hp") ==
          "50;200");
    CHECK(world.query<Part>().count() == 4);

    CHECK(fails(world.sql("SPAWN LIKE 'ork'"), ErrorCode::not_found, "did you mean \"orc\""));
    CHECK(fails(world.sql("CREATE PREFAB orc AS frozen"), ErrorCode::exists));
    REQUIRE_OK(world.sql("CREATE OR REPLACE PREFAB orc AS frozen"));
    CHECK(world.prefab("orc") == orc);
    const std::size_t before = world.size();
    CHECK(world.tables_of(world.clone(orc)) == std::vector<std::string>{"frozen"});
    CHECK(world.size() == before + 1);
}

TEST_CASE("a clone that is queued in a loop gives the same world as one made at once") {
    TestWorld direct;
    TestWorld queued;
    for (World* world : {&direct, &queued}) {
        world->reference(&Part::owner, OnDelete::destroy_entity);
        for (int i = 0; i < 3; ++i) world->spawn(Part{world->spawn(Health{i, 0}), {}});
    }
    for (const Entity unit : direct.entities()) {
        if (direct.has<Health>(unit)) direct.clone(unit, Label{"copy"});
    }
    queued.query<const Health>().each(
        [&](Entity unit, const Health&) { CHECK(queued.commands().clone(unit, Label{"copy"})); });
    REQUIRE_OK(queued.commands().apply());
    CHECK(queued.size() == 12);
    CHECK(queued.checksum() == direct.checksum());
}

TEST_CASE("a prefab that is put inside another has no live parts") {
    TestWorld world;
    world.reference(&Part::owner, OnDelete::destroy_entity);
    REQUIRE_OK(world.define_prefab("gun", Builder().add(Label{"gun"})));
    world.spawn(Inactive{}, Part{world.prefab("gun"), {}}, Label{"sight"});
    REQUIRE_OK(world.define_prefab("tank", Builder().add(Label{"tank"})));
    world.clone("gun", Inactive{}, Part{world.prefab("tank"), {}});
    CHECK(world.query<const Label>().count() == 0);
    world.clone("tank");
    CHECK(world.query<const Label>().count() == 3);
}

TEST_CASE("a second reference cannot say otherwise who owns") {
    TestWorld world;
    CHECK_OK(world.sql("CREATE TABLE missile (entity, at ENTITY REFERENCES ENTITY ON DELETE DESTROY)"));
    CHECK(fails(world.sql("ALTER TABLE missile ADD FOREIGN KEY (at) REFERENCES ENTITY OWNER NONE"),
                ErrorCode::exists, "who owns"));
}

TEST_SUITE_END();
}  // namespace test
