// Copying, saving, unloading and merging some of a world's entities.
#include <tabula/sqlite.hpp>

#include <set>

#include "../support.hpp"

namespace test {
namespace {

struct Room {
    int number = 0;
};
struct Inside {
    Entity room;
};
struct Alarms {
    std::vector<Entity> timers;
};
struct Hunts {
    Entity prey;
    std::map<std::string, std::vector<Entity>> seen;
};
struct Recalls {
    std::vector<Entity> others;
};
struct Lodger {
    std::optional<int> room;
};
struct Species {
    std::string name;
};
struct OfSpecies {
    Entity species;
    Entity young;
};
struct Lit {
    int handle = 0;
};
TABULA_AUTO(Room, "room");
TABULA_AUTO(Inside, "inside");
TABULA_AUTO(Alarms, "alarms");
TABULA_AUTO(Hunts, "hunts");
TABULA_AUTO(Recalls, "recalls");
TABULA_AUTO(Lodger, "lodger");
TABULA_AUTO(Species, content("species"));
TABULA_AUTO(OfSpecies, "of_species");
TABULA_AUTO(Lit, transient("lit"));

struct Castle : TestWorld {
    Castle() {
        define<Position, Health, Label, Clock, OfSpecies, Lit>();
        unique(&Species::name);
        reference(&Inside::room, OnDelete::destroy_entity);
        reference(&Alarms::timers, OnDelete::erase, OwningEnd::holder);
        reference(&Hunts::prey, OnDelete::set_null);
        reference(&Recalls::others, OnDelete::erase);
        waiting_reference(&Lodger::room, &Room::number, OnDelete::set_null);
    }
};

/// A room that owns a wolf and a timer, and a hero outside it.
struct Dungeon : Castle {
    Dungeon() {
        set(room, Alarms{{timer}});
        set(wolf, Hunts{hero, {{"near", {room, hero}}}});
        set(wolf, Recalls{{hero, timer}});
        set(hero, Hunts{wolf, {}});
    }

    Entity hero = spawn(Health{9, 1}, Lodger{7});
    Entity room = spawn(Room{7}, Position{1, 2}, Lit{3});
    Entity timer = spawn(Label{std::string(40, 't')});
    Entity wolf = spawn(Inside{room}, Health{5, 2});
    std::vector<Entity> chosen = {room};
};

}  // namespace

TEST_SUITE_BEGIN("world");

TEST_CASE("a part comes back with all that it owned, and its keys follow") {
    Dungeon world;
    world.spawn_local(Inside{world.room});
    const TempFolder folder;
    WorldPart part;
    SUBCASE("as a copy") { part = *world.copy_part(world.query<Room>().entities()); }
    SUBCASE("as bytes") {
        const std::vector<Entity> found = world.sql("SELECT entity FROM room WHERE number = 7")->entities();
        part = *read_part(world, *save_to_bytes(world, {.only = found}));
    }
    SUBCASE("as a file") {
        REQUIRE_OK(save(world, folder / "room.db",
                        {.only = world.query<Room>().where(col(&Room::number) > 1).entities()}));
        part = *read_part(world, folder / "room.db");
    }
    CHECK(part.entities() == std::vector{world.room, world.timer, world.wolf});

    REQUIRE_OK(world.unload(world.chosen));
    CHECK(world.entities() == std::vector{world.hero});
    CHECK(!world.find<Hunts>(world.hero)->prey);
    world.set(Clock{9});
    const Result<MergeReport> merged = world.merge(part);
    REQUIRE_OK(merged);

    const Entity room = merged->keys[world.room];
    const Entity timer = merged->keys[world.timer];
    const Entity wolf = merged->keys[world.wolf];
    CHECK(merged->keys.new_keys() == std::vector{room, timer, wolf});
    CHECK(room != world.room);
    CHECK(!merged->keys[world.hero]);
    CHECK(merged->outside == std::vector{world.hero});
    CHECK(merged->notes.empty());
    CHECK(world.size() == 4);
    CHECK(world.owned_by(room).size() == 2);
    CHECK(world.find<Label>(timer)->text == std::string(40, 't'));
    CHECK(!world.find<Hunts>(wolf)->prey);
    CHECK(world.find<Hunts>(wolf)->seen.at("near") == std::vector{room, Entity{}});
    CHECK(world.find<Recalls>(wolf)->others == std::vector{timer});
    CHECK(!world.has<Lit>(room));
    CHECK(world.find<Clock>()->dt == 9);
}

TEST_CASE("the game maps the keys that point outside") {
    Dungeon world;
    const WorldPart part = *world.copy_part(world.chosen);
    Castle other;
    other.spawn(Position{});
    const Entity villain = other.spawn(Health{});
    int calls = 0;
    const auto to_villain = [&](Entity key) {
        ++calls;
        return key == world.hero ? villain : Entity{};
    };
    CHECK(fails(other.merge(part, {.map_outside = [](Entity) { return Entity(900, 0); }}),
                ErrorCode::constraint, "dead"));
    const MergeReport merged = *other.merge(part, {.map_outside = to_villain});
    CHECK(calls == 1);
    CHECK(merged.outside == std::vector{world.hero});
    CHECK(other.find<Hunts>(merged.keys[world.wolf])->prey == villain);
}

TEST_CASE("a part outlives its world, merges many times, and defines the tables that it needs") {
    WorldPart part;
    {
        TestWorld source;
        REQUIRE_OK(source.sql("CREATE TABLE note (entity, text TEXT, about ENTITY)"));
        const Entity entity = source.spawn(Label{"a"});
        source.set(entity, "note", {{"text", "hi"}, {"about", entity}});
        part = *source.copy_part(source.entities());
    }
    TestWorld world;
    for (int i = 0; i < 3; ++i) CHECK_OK(world.merge(part));
    CHECK(rows(world, "SELECT count(*) FROM note JOIN label USING (entity) WHERE about = entity") == "3");
    CHECK(world.merge(WorldPart())->keys.size() == 0);

    TestWorld unlike;
    REQUIRE_OK(unlike.sql("CREATE TABLE note (entity, text INTEGER)"));
    CHECK(fails(unlike.merge(part), ErrorCode::mismatch, "note"));
    CHECK(unlike.size() == 0);
    CHECK(fails(world.copy_part(std::vector{Entity(50, 0)}), ErrorCode::dead, "entity 51"));
    CHECK(fails(world.copy_part(std::vector{world.commands().spawn(Label{})}), ErrorCode::busy, "waits"));
    CHECK_OK(world.unload(std::vector{Entity{}, Entity(50, 0)}));
}

TEST_CASE("a clash with a unique value refuses the whole merge, and names it") {
    Dungeon world;
    const Bytes part = *save_to_bytes(world, {.only = world.chosen});
    const std::uint64_t before = world.checksum();
    CHECK(fails(merge(world, part), ErrorCode::constraint, "number = 7"));
    CHECK(world.checksum() == before);
}

TEST_CASE("a changed level file updates its entities in place") {
    Dungeon editor;
    Dungeon game;
    editor.remove<Position>(editor.room);
    editor.set(editor.room, Label{"hall"});
    editor.set(editor.wolf, Health{6, 2});
    editor.chosen.push_back(editor.spawn(Room{8}));
    const Bytes level = *save_to_bytes(editor, {.only = editor.chosen});

    for (const std::size_t known : {1U, 2U}) {
        const MergeReport merged = *merge(game, level, {.update = true});
        CHECK(merged.updated == known);
        CHECK(merged.keys[editor.room] == game.room);
        CHECK(game.size() == 5);
        CHECK(game.tables_of(game.room) == std::vector<std::string>{"alarms", "label", "lit", "room"});
        CHECK(rows(game, "SELECT hp FROM inside JOIN health USING (entity)") == "6");
        CHECK(game.find<Lodger>(game.hero)->room == 7);
    }
}

TEST_CASE("an update that could mean two entities is refused") {
    const auto make = [](World& world, const char* values) {
        REQUIRE_OK(world.sql("CREATE TABLE door (entity, a INTEGER UNIQUE, b INTEGER UNIQUE)"));
        REQUIRE_OK(world.sql(std::string("INSERT INTO door (a, b) VALUES ") + values));
    };
    TestWorld one;
    TestWorld two;
    make(one, "(1, 2)");
    make(two, "(1, 1), (2, 2)");
    CHECK(fails(two.merge(*one.copy_part(one.entities()), {.update = true}), ErrorCode::constraint,
                "both entity"));
    CHECK(fails(one.merge(*two.copy_part(two.entities()), {.update = true}), ErrorCode::constraint,
                "both have"));
}

TEST_CASE("content and prefabs are known by their names in any world") {
    const auto add_wolves = [](World& world) {
        const Entity cub = world.spawn(Health{1, 0});
        world.spawn(Inside{cub});
        world.define_prefab("cub", Builder().from(cub));
        world.destroy(cub);
        return world.spawn(Species{"wolf's"});
    };
    Castle source;
    const std::vector<Entity> chosen = {source.spawn(OfSpecies{add_wolves(source), {}})};
    source.write<OfSpecies>(chosen[0])->young = source.prefab("cub");
    Castle world;
    world.spawn(Species{"bear"});
    world.spawn(Health{});
    const Entity wolves = add_wolves(world);
    const std::size_t size = world.size();

    WorldPart part;
    SUBCASE("a copy") { part = *source.copy_part(chosen); }
    SUBCASE("a copy of everything") { part = *source.copy_part(source.entities()); }
    SUBCASE("a part") { part = *read_part(world, *save_to_bytes(source, {.only = chosen})); }
    SUBCASE("a whole save") { part = *read_part(world, *save_to_bytes(source)); }
    SUBCASE("a part that a tool has saved again") {
        TestWorld tool;
        REQUIRE_OK(load(tool, *save_to_bytes(source, {.only = chosen})));
        part = *read_part(world, *save_to_bytes(tool));
    }
    const MergeReport merged = *world.merge(part);
    CHECK(world.size() == size + 1);
    CHECK(merged.outside.empty());
    CHECK(world.find<OfSpecies>(merged.keys[chosen[0]])->species == wolves);
    CHECK(world.find<OfSpecies>(merged.keys[chosen[0]])->young == world.prefab("cub"));
}

TEST_CASE("a merge brings the prefabs that the world lacks, and nulls the content that it lacks") {
    Castle source;
    source.define_prefab("cub", Builder().add(Health{1, 0}));
    const Entity species = source.spawn(Species{"wolf"});
    source.spawn(OfSpecies{species, source.prefab("cub")});
    Castle world;
    const MergeReport merged =
        *merge(world, *save_to_bytes(source), {.map_outside = [](Entity key) { return key; }});
    CHECK((merged.outside.empty() && merged.notes.size() == 1));
    CHECK(rows(world, "SELECT species IS NULL FROM of_species") == "1");
    CHECK(world.size() == 2);
    CHECK(world.find<Health>(world.clone("cub"))->hp == 1);
}

TEST_CASE("a merged row whose content has gone takes its action, as in a load") {
    const auto declare = [](World& world, const char* action) {
        REQUIRE_OK(
            world.sql(std::string("CREATE TABLE pelt (entity, of ENTITY REFERENCES species ON DELETE ") +
                      action + ")"));
        REQUIRE_OK(
            world.sql(std::string("CREATE TABLE howl (entity, of TEXT REFERENCES species (name) ON DELETE ") +
                      action + ")"));
    };
    Castle source;
    declare(source, "DESTROY");
    const Entity wolves = source.spawn(Species{"wolf"});
    REQUIRE_OK(source.sql("SPAWN pelt(of = ?)", {wolves}));
    REQUIRE_OK(source.sql("SPAWN howl(of = 'wolf')"));
    const Entity kept = source.spawn(Position{});
    const Bytes saved = *save_to_bytes(source);
    CHECK(fails(source.unload(std::vector{wolves}), ErrorCode::invalid, "content"));

    Castle world;
    world.spawn(Species{"bear"});
    SUBCASE("destroy") {
        declare(world, "DESTROY");
        const MergeReport merged = *merge(world, saved);
        CHECK((merged.keys.size() == 1 && merged.keys[kept] && world.size() == 2));
    }
    SUBCASE("refuse") {
        declare(world, "RESTRICT");
        CHECK(fails(merge(world, saved), ErrorCode::constraint, "content that the world does not have"));
    }
}

TEST_CASE("a tool that merges two files keeps their keys of content") {
    Castle source;
    const Entity bears = source.spawn(Species{"bear"});
    const Bytes base = *save_to_bytes(source, {.only = std::vector{source.spawn(OfSpecies{bears, {}})}});
    const Entity wolves = source.spawn(Species{"wolf"});
    const Bytes more = *save_to_bytes(source, {.only = std::vector{source.spawn(OfSpecies{wolves, bears})}});
    TestWorld tool;
    CHECK(load(tool, base)->notes.at(0).starts_with("it is only a part"));
    CHECK_OK(merge(tool, more));
    CHECK_OK(merge(tool, more));

    Castle game;
    game.spawn(Species{"wolf"});
    game.spawn(Species{"bear"});
    CHECK(merge(game, *save_to_bytes(tool))->keys.size() == 3);
    CHECK(rows(game, "SELECT species, young FROM of_species") == "2|NULL;1|2;1|2");
}

TEST_CASE("an update spares a reference to a value that passes from an old row to a new one") {
    TestWorld world;
    REQUIRE_OK(world.sql("CREATE TABLE hall (entity, name TEXT UNIQUE)"));
    REQUIRE_OK(
        world.sql("CREATE TABLE seat (entity, hall ENTITY REFERENCES hall ON DELETE DESTROY, n INTEGER, "
                  "UNIQUE (hall, n))"));
    REQUIRE_OK(
        world.sql("CREATE TABLE sits (entity, hall ENTITY, n INTEGER, FOREIGN KEY (hall, n) REFERENCES seat "
                  "(hall, n) ON DELETE CASCADE)"));
    const std::vector<Entity> hall = world.sql("SPAWN hall(name = 'great')")->entities();
    REQUIRE_OK(world.sql("SPAWN seat(hall = ?1, n = 1), sits(hall = ?1, n = 1)", {hall[0]}));
    CHECK_OK(world.merge(*world.copy_part(hall), {.update = true}));
    CHECK(rows(world, "SELECT count(*) FROM seat JOIN sits USING (entity)") == "1");
}

TEST_CASE("a copy whose numbers are keys is refused by a world in which they are not") {
    TestWorld source;
    REQUIRE_OK(source.sql("CREATE TABLE port (entity, twin INTEGER REFERENCES port)"));
    REQUIRE_OK(source.sql("SPAWN port"));
    TestWorld world;
    CHECK(fails(world.merge(*source.copy_part(source.entities())), ErrorCode::mismatch,
                "declare that reference"));
}

TEST_CASE("a merge makes no empty table and no bare entity, and takes a larger world's keys") {
    Castle source;
    source.spawn(Lit{});
    const Entity far(5'000'000, 0);
    source.spawn_at(far, Health{});
    TestWorld world({.max_entities = 1024});
    CHECK(merge(world, *save_to_bytes(source))->keys.size() == 1);
    CHECK_OK(world.define<Position>());
    CHECK(save_to_bytes(source, {.only = std::vector{far}})->size() < 64'000);
}

TEST_CASE("a part reserves the dead keys that it holds") {
    TestWorld source;
    const Entity gone = source.spawn(Position{});
    const Entity holder = source.spawn(OfSpecies{gone, {}});
    source.destroy(gone);
    TestWorld tool;
    REQUIRE_OK(load(tool, *save_to_bytes(source, {.only = std::vector{holder}})));
    CHECK(tool.sql("SPAWN position")->entities()[0] != gone);
}

TEST_CASE("a reference waits for a target that is unloaded, and acts on one that is destroyed") {
    Dungeon world;
    const std::string housed = "SELECT count(*) FROM lodger JOIN room ON room = number";
    const Snapshot before = world.snapshot();
    const WorldPart part = *world.copy_part(world.chosen);
    CHECK_OK(world.unload(world.chosen));
    CHECK(world.find<Lodger>(world.hero)->room == 7);
    CHECK(rows(world, housed) == "0");

    TestWorld tool;
    CHECK_OK(load(tool, *save_to_bytes(world)));
    CHECK(rows(tool, "SELECT on_delete, waits FROM tabula_references WHERE table_name = 'lodger'") ==
          "set null|1");
    Dungeon follower;
    CHECK_OK(follower.apply_delta(*make_delta(before, world.snapshot())));

    const Entity room = world.merge(part)->keys[world.room];
    CHECK(rows(world, housed) == "1");
    world.destroy(room);
    CHECK(!world.find<Lodger>(world.hero)->room);
}

TEST_CASE("declaring a reference that waits") {
    TestWorld world;
    CHECK(fails(world.waiting_reference(&Lodger::room, &Room::number, OnDelete::refuse), ErrorCode::invalid));
    CHECK(fails(world.sql("CREATE TABLE a (entity, b ENTITY REFERENCES ENTITY WAITS)"), ErrorCode::invalid,
                "unique"));
    CHECK(fails(world.sql("CREATE TABLE a (entity, b INTEGER REFERENCES later WAITS)"), ErrorCode::invalid,
                "must name"));
    CHECK_OK(world.waiting_reference(&Lodger::room, &Room::number));
    CHECK_OK(world.sql("CREATE TABLE guest (room INTEGER REFERENCES room (number) WAITS)"));
    CHECK_OK(world.sql("INSERT INTO guest VALUES (3)"));
    world.spawn(Lodger{3});
    CHECK_OK(world.destroy(world.spawn(Room{3})));
    CHECK(rows(world, "SELECT lodger.room, guest.room FROM lodger, guest") == "3|3");
}

TEST_CASE("an unload that something outside refuses changes nothing") {
    Dungeon world;
    world.reference(&OfSpecies::young, OnDelete::refuse);
    world.set(world.room, OfSpecies{{}, world.wolf});
    world.set(world.hero, OfSpecies{{}, world.timer});
    const std::uint64_t before = world.checksum();
    CHECK(fails(world.unload(world.chosen), ErrorCode::constraint, "of_species"));
    CHECK(world.checksum() == before);
    world.remove<OfSpecies>(world.hero);
    CHECK_OK(world.unload(world.chosen));
}

TEST_CASE("a merge and an unload can be undone") {
    Dungeon world;
    const WorldPart part = *world.copy_part(world.chosen);
    Edit unloaded = *world.edit([&] { return world.unload(world.chosen); });
    Edit merged = *world.edit([&] { return world.merge(part).status(); });
    const std::vector<Entity> after = world.entities();
    CHECK_OK(merged.undo());
    CHECK(world.size() == 1);
    CHECK_OK(merged.redo());
    CHECK(world.entities() == after);
    CHECK_OK(merged.undo());
    CHECK_OK(unloaded.undo());
    CHECK(world.find<Hunts>(world.hero)->prey == world.wolf);
}

TEST_CASE("streaming leaves no keys behind") {
    Dungeon world;
    std::set<std::uint32_t> slots;
    for (int i = 0; i < 20; ++i) {
        const Bytes part = *save_to_bytes(world, {.only = world.chosen});
        world.unload(world.chosen);
        world.chosen = merge(world, part)->keys.new_keys();
        for (const Entity entity : world.entities()) slots.insert(entity.slot());
    }
    CHECK(world.size() == 4);
    CHECK(slots.size() == 4);
}

TEST_CASE("a tool opens a part, changes it and saves it again") {
    Dungeon world;
    const Bytes part = *save_to_bytes(world, {.only = world.chosen});
    TestWorld tool;
    const Report loaded = *load(tool, part);
    CHECK(!loaded.edited);
    CHECK(rows(tool, "SELECT prey FROM hunts") == std::to_string(world.hero.id()));
    CHECK(tool.sql("SPAWN health(hp = 1)")->entities()[0] != world.hero);
    TestWorld again;
    CHECK_OK(load(again, *save_to_bytes(tool)));

    Castle game;
    CHECK(fails(load(game, part), ErrorCode::constraint, "merge it instead"));
    CHECK(merge(game, *save_to_bytes(again))->outside == std::vector{world.hero});
}

TEST_CASE("a file brings its own tables with their rules, and an integer that refers to an entity follows") {
    TestWorld source;
    REQUIRE_OK(source.sql("CREATE TABLE town (entity, name TEXT CHECK (name <> ''))"));
    REQUIRE_OK(source.sql("CREATE TABLE road (entity, a INTEGER REFERENCES town, b ENTITY NOT NULL)"));
    const Entity town = source.sql("SPAWN town(name = 'Ur')")->entities()[0];
    const std::vector<Entity> road = source.sql("SPAWN road(a = ?, b = ?)", {town, town})->entities();
    const Bytes whole = *save_to_bytes(source);

    TestWorld world;
    world.spawn(Position{});
    CHECK(
        fails(merge(world, *save_to_bytes(source, {.only = road})), ErrorCode::constraint, "cannot be NULL"));
    CHECK(!world.table("road").ok());
    CHECK_OK(merge(world, whole));
    CHECK_OK(merge(world, whole));
    CHECK(rows(world, "SELECT count(DISTINCT a) FROM road JOIN town ON a = town.entity AND b = a") == "2");
    CHECK(rows(world, "SELECT count(*) FROM tabula_references") == "1");
    CHECK(fails(world.sql("UPDATE town SET name = ''"), ErrorCode::constraint));
}

TEST_CASE("patches apply to a part, and its unknown columns are kept") {
    TestWorld old;
    REQUIRE_OK(old.sql("CREATE TABLE health (entity, life INTEGER, luck INTEGER)"));
    const Bytes part = *save_to_bytes(old, {.only = old.sql("SPAWN health(life = 4, luck = 2)")->entities()});
    Castle world;
    add_patch(world,
              {1, {{.table = "health", .column = "life", .to = "hp"}}, "UPDATE health SET hp = hp * 10"});
    const std::vector<Entity> merged = merge(world, part)->keys.new_keys();
    CHECK(world.find<Health>(merged[0])->hp == 40);

    TestWorld tool;
    REQUIRE_OK(load(tool, *save_to_bytes(world, {.only = merged})));
    CHECK(rows(tool, "SELECT hp, luck FROM health") == "40|2");
    CHECK(fails(merge(tool, part), ErrorCode::mismatch, "patch 0"));
}

TEST_CASE("the unknown columns of two parts are both kept") {
    const auto part_with = [](const std::string& column) {
        TestWorld old;
        REQUIRE_OK(old.sql("CREATE TABLE health (entity, hp INTEGER, " + column + " TEXT)"));
        return *save_to_bytes(old,
                              {.only = old.sql("SPAWN health(hp = 1, " + column + " = 'x')")->entities()});
    };
    Castle world;
    CHECK_OK(merge(world, part_with("luck")));
    CHECK(fails(world.transaction([&] {
        CHECK_OK(merge(world, part_with("mood")));
        return Status(Error{ErrorCode::invalid, "on purpose"});
    }),
                ErrorCode::invalid));
    CHECK_OK(merge(world, part_with("fame")));
    CHECK_OK(merge(world, part_with("luck")));
    TestWorld tool;
    REQUIRE_OK(load(tool, *save_to_bytes(world)));
    CHECK(rows(tool, "SELECT luck, fame FROM health") == "x|NULL;NULL|x;x|NULL");
}

TEST_CASE("a patch can read the singletons of a part, and tell that it is one") {
    TestWorld old;
    old.set(Clock{3});
    const Bytes part = *save_to_bytes(old, {.only = std::vector{old.spawn(Room{7}, Health{2, 0})}});
    Castle world;
    const Entity room = world.spawn(Room{7}, Label{"hall"});
    add_patch(world, {.number = 1,
                      .sql = "UPDATE health SET hp = hp * (SELECT dt FROM clock); DELETE FROM label; "
                             "SPAWN position WHERE NOT is_part()"});
    CHECK(merge(world, part, {.update = true})->keys.size() == 1);
    CHECK((world.find<Health>(room)->hp == 6 && world.has<Label>(room)));

    add_patch(world, {.number = 2, .sql = "SPAWN position"});
    CHECK(merge(world, part, {.update = true})->notes.back().starts_with("patch 2 has spawned"));
    std::atomic<bool> cancel = false;
    const Progress stop_late = [&](double done) { cancel = done >= 0.5; };
    CHECK(fails(BackgroundRead(world, part, {.progress = stop_late, .cancel = &cancel}).wait(),
                ErrorCode::cancelled));
}

TEST_CASE("a save, a load and an import that are cancelled change nothing") {
    Dungeon world;
    REQUIRE_OK(world.spawn_many(40'000, Health{}));
    const TempFolder folder;
    REQUIRE_OK(save(world, folder / "a.db", {.metadata = {{"n", 1}}}));
    std::atomic<bool> cancel = false;
    int reports = 0;
    const Progress stop_soon = [&](double) { cancel = ++reports >= 2; };
    const std::uint64_t before = world.checksum();

    SUBCASE("a save") {
        CHECK(fails(save(world, folder / "a.db", {.progress = stop_soon, .cancel = &cancel}),
                    ErrorCode::cancelled));
        CHECK(read_metadata(folder / "a.db")->size() == 1);
        CHECK(folder.file_count() == 1);
    }
    SUBCASE("a load") {
        CHECK(fails(load(world, folder / "a.db", {.progress = stop_soon, .cancel = &cancel}),
                    ErrorCode::cancelled));
        CHECK(world.timeline() == 0);
    }
    SUBCASE("an import") {
        std::string csv = "hp,team\n";
        for (int i = 0; i < 20'000; ++i) csv += "1,2\n";
        CHECK(fails(import_bytes(world, std::as_bytes(std::span(csv)),
                                 {.table = "health", .progress = stop_soon, .cancel = &cancel}),
                    ErrorCode::cancelled));
    }
    CHECK(reports == 2);
    CHECK(world.checksum() == before);
}

TEST_SUITE_END();

}  // namespace test
