// Entities that are one machine's own.
#include <tabula/sqlite.hpp>

#include "../support.hpp"

namespace test {
namespace {

struct Trails {
    Entity leader;
};
struct Overlay {
    Entity unit;
};
struct Pinned {
    Entity to;
};
struct Crowd {
    std::vector<Entity> members;
};
struct Plate {
    std::optional<int> number;
};
struct Fine {
    std::optional<int> plate;
};
struct Emitter {
    Entity spark;
    int channel = 0;
};
TABULA_AUTO(Trails, "trails");
TABULA_AUTO(Overlay, "overlay");
TABULA_AUTO(Pinned, "pinned");
TABULA_AUTO(Crowd, "crowd");
TABULA_AUTO(Plate, "plate");
TABULA_AUTO(Fine, "fine");
TABULA_AUTO(Emitter, transient("emitter"));

struct Peer : TestWorld {
    explicit Peer(WorldOptions options = {}) : TestWorld(std::move(options)) {
        define<Position, Health, Label>();
        index(&Health::team);
        reference(&Trails::leader, OnDelete::set_null);
        reference(&Overlay::unit, OnDelete::destroy_entity);
        reference(&Pinned::to, OnDelete::refuse);
        reference(&Crowd::members, OnDelete::erase);
        reference(&Emitter::spark, OnDelete::set_null);
        unique(&Plate::number);
        unique(&Emitter::channel);
    }

    Entity tank = spawn(Position{1, 2}, Health{});
};

}  // namespace

TEST_SUITE_BEGIN("world");

TEST_CASE("local entities change no key, checksum, save or delta") {
    Peer plain;
    Peer showy;
    const Snapshot start = showy.snapshot();
    for (int i = 0; i < 3000; ++i) {
        const Entity spark = showy.spawn_local(Position{}, Health{i, i % 3});
        REQUIRE(spark.is_local());
        if (i % 3 == 0) showy.destroy(spark);
        if (i % 100 == 0) REQUIRE(showy.spawn(Position{}, Health{}) == plain.spawn(Position{}, Health{}));
    }
    CHECK(showy.size() == plain.size() + 2000);
    CHECK(showy.entities().size() == showy.size());
    CHECK(showy.snapshot().size() == plain.size());
    CHECK(showy.checksum() == plain.checksum());
    CHECK(*save_to_bytes(showy) == *save_to_bytes(plain));
    CHECK(*make_delta(start, showy.snapshot()) == *make_delta(start, plain.snapshot()));
    CHECK(!Entity{}.is_local());
    CHECK(!showy.tank.is_local());
}

TEST_CASE("the first local entity takes little memory") {
    TestWorld world;
    world.index(&Health::team);
    world.spawn_local(Health{});
    CHECK(rows(world, "SELECT bytes + index_bytes < 10000 FROM tabula_tables WHERE name = 'health'") == "1");
}

TEST_CASE("local entities are in loops, commands, SQL and change feeds, after the others") {
    Peer world;
    Changes<Health> feed(world);
    const Entity first = world.spawn_local(Health{1, 0});
    const Entity second = world.commands().spawn_local(Health{2, 0});
    world.query<const Position>().each_parallel(
        world.commands(), [](LoopCommands& later, const Position&) { later.spawn_local(Health{3, 0}); });
    CHECK_OK(save_to_bytes(world));  // those commands are no part of the state
    CHECK_OK(world.commands().apply());
    CHECK_OK(world.sql("SPAWN LOCAL health(hp = 4)"));
    CHECK_OK(world.sql("SPAWN LOCAL LIKE ?, health(hp = 5)", {world.tank}));
    CHECK(world.clone(first, Health{6, 0}).is_local());
    const Entity late = world.spawn(Health{50, 0});

    CHECK(rows(world, "SELECT hp FROM health WHERE team = 0 AND NOT is_local(entity)") == "100;50");
    CHECK(rows(world, "SELECT hp FROM health WHERE is_local(entity) ORDER BY hp") == "1;2;3;4;5;6");
    std::vector<Entity> seen;
    for (auto [entity, health] : world.query<Health>()) seen.push_back(entity);
    seen.resize(4);
    CHECK(seen == std::vector{world.tank, late, first, second});
    int fed = 0;
    feed.each([&](Entity, const Health*, const Health*) { ++fed; });
    CHECK(fed == 8);
    CHECK(fails(world.spawn_at(Entity(first.slot() + 100, 0), Health{}), ErrorCode::limit, "local"));
}

TEST_CASE("a table may be called local") {
    TestWorld world;
    CHECK_OK(world.sql("CREATE TABLE local (entity, n INTEGER DEFAULT 0)"));
    for (const char* sql :
         {"SPAWN local", "SPAWN local(n = 1)", "SPAWN local WHERE 1", "SPAWN LOCAL local(n = 2)"})
        CHECK_OK(world.sql(sql));
    CHECK(rows(world, "SELECT n, is_local(entity) FROM local") == "0|0;1|0;0|0;2|1");
}

TEST_CASE("the state cannot refer to a local entity, or lose a unique value to one") {
    Peer world;
    const Entity spark = world.spawn_local(Position{});
    CHECK(fails(world.set(world.tank, Trails{spark}), ErrorCode::constraint, "local entity"));
    CHECK(fails(world.try_spawn(Crowd{{world.tank, spark}}), ErrorCode::constraint, "local entity"));
    world.set(world.tank, Trails{});
    CHECK(fails(world.query<Trails>().each([&](Trails& trails) { trails.leader = spark; }),
                ErrorCode::constraint));
    CHECK_OK(world.sql("CREATE TABLE near (entity, other ENTITY REFERENCES position)"));
    CHECK(fails(world.set(world.tank, "near", {{"other", spark}}), ErrorCode::constraint, "local entity"));
    CHECK_OK(world.set(world.tank, Emitter{spark, 1}));
    CHECK(world.spawn_local(Trails{spark}, Crowd{{spark, world.tank}}, Plate{}, Emitter{{}, 2}));

    CHECK(fails(world.set(spark, Plate{7}), ErrorCode::constraint, "a local entity cannot have number = 7"));
    world.commands().spawn_local(Plate{8});
    const Entity truck = world.commands().spawn(Plate{8});
    CHECK_OK(world.commands().apply());
    CHECK(world.take_errors().at(0).message.starts_with("1 of 1 commands for local entities skipped"));
    CHECK(fails(world.try_spawn_local(Plate{9}), ErrorCode::constraint));
    CHECK(world.lookup(&Plate::number, 8) == truck);
}

TEST_CASE("a local entity is mended however its target goes, and holds nothing back") {
    Peer world;
    const Snapshot early = world.snapshot();
    const Bytes early_save = *save_to_bytes(world);
    Entity missile;
    Edit launch = *world.edit([&] { missile = world.spawn(Health{}); });
    const Bytes with_missile = *save_to_bytes(world);
    const Entity smoke = world.spawn_local(Trails{missile}, Pinned{missile}, Label{std::string(50, 's')});
    const Entity bar = world.spawn_local(Overlay{missile}, Health{});
    const Entity text = world.spawn_local(Overlay{bar});
    const Entity group = world.spawn_local(Crowd{{missile, smoke, text}});
    const Label* const label = world.find<Label>(smoke);
    std::vector<Entity> heard;
    HookConnection connection;
    world.on_remove<Overlay>([&](Entity entity, const Overlay&) { heard.push_back(entity); }, &connection);

    SUBCASE("by a destroy") { CHECK_OK(world.destroy(missile)); }
    SUBCASE("by a restore") { CHECK_OK(world.restore(early)); }
    SUBCASE("by an undo") { CHECK_OK(launch.undo()); }
    SUBCASE("by a delta") { CHECK_OK(world.apply_delta(*make_delta(world.snapshot(), early))); }
    SUBCASE("by a load") { CHECK_OK(load(world, early_save)); }
    SUBCASE("by a load in which its key is alive") { CHECK_OK(load(world, with_missile)); }

    CHECK(heard == std::vector{bar, text});
    CHECK(!world.find<Trails>(smoke)->leader);
    CHECK(!world.has<Pinned>(smoke));
    CHECK(world.find<Crowd>(group)->members == std::vector{smoke});
    CHECK(world.find<Label>(smoke) == label);
}

TEST_CASE("a bad or stale command for a local entity fails no change of state") {
    Peer world;
    world.check(col(&Health::hp) >= 0);
    Commands& commands = world.commands();
    const Entity bar = world.spawn_local(Overlay{world.tank});
    commands.set(bar, Position{});
    const Entity wrong = commands.spawn_local(Health{-1, 0});
    const Entity smoke = commands.spawn_local(Trails{world.tank});
    const Entity late = commands.spawn_local(Overlay{world.tank});
    const auto act = [&] {
        commands.destroy(world.tank);
        return commands.apply();
    };
    SUBCASE("by itself") { CHECK_OK(act()); }
    SUBCASE("in a transaction") { CHECK_OK(world.transaction(act)); }
    SUBCASE("in an edit") { CHECK_OK(world.edit(act)); }

    CHECK(world.entities() == std::vector{smoke});
    CHECK((!world.alive(wrong) && !world.alive(late) && !world.find<Trails>(smoke)->leader));
    CHECK(world.take_errors().size() == 1);
}

TEST_CASE("a loop over local rows does not keep their target from being destroyed") {
    Peer world;
    const Entity bar = world.spawn_local(Overlay{world.tank}, Label{});
    world.spawn(Label{});
    CHECK_OK(world.query<const Label>().each([&](const Label&) { CHECK_OK(world.destroy(world.tank)); }));
    CHECK((!world.alive(world.tank) && !world.alive(bar)));
}

TEST_CASE("a local reference to a unique value does not keep that from changing") {
    Peer world({.threads = 2});
    world.reference(&Fine::plate, &Plate::number, OnDelete::set_null);
    world.set(world.tank, Plate{1});
    const Entity fine = world.spawn_local(Fine{1});
    const auto renumber = [](Plate& plate) { plate.number = 2; };
    SUBCASE("by a set") { CHECK_OK(world.set(world.tank, Plate{2})); }
    SUBCASE("by SQL") { CHECK_OK(world.sql("UPDATE plate SET number = 2")); }
    SUBCASE("by a loop") { CHECK_OK(world.query<Plate>().each(renumber)); }
    SUBCASE("by a parallel loop") { CHECK_OK(world.query<Plate>().each_parallel(renumber)); }
    SUBCASE("by a system") {
        Schedule schedule(world);
        schedule.add("renumber", [&](Query<Plate> plates) { plates.each(renumber); });
        schedule.add("move", [](Query<Position> all) { all.each([](Position& at) { ++at.x; }); });
        CHECK_OK(schedule.run());
    }
    SUBCASE("by a command beside one that is skipped") {
        world.commands().set(world.tank, Plate{2});
        world.commands().set(world.tank, Trails{Entity(70, 0)});
        CHECK(fails(world.commands().apply(), ErrorCode::constraint, "1 of 2"));
    }
    CHECK(world.find<Plate>(world.tank)->number == 2);
    CHECK(!world.find<Fine>(fine)->plate);
}

TEST_CASE("a local reference to a unique value stays when a delta gives that to another entity") {
    Peer world;
    world.reference(&Fine::plate, &Plate::number, OnDelete::destroy_entity);
    world.set(world.tank, Plate{1});
    const Snapshot before = world.snapshot();
    world.destroy(world.tank);
    world.spawn(Plate{1});
    const Bytes delta = *make_delta(before, world.snapshot());
    world.restore(before);
    const Entity fine = world.spawn_local(Fine{1});
    CHECK_OK(world.apply_delta(delta));
    CHECK(world.alive(fine));
}

TEST_CASE("a local row that its reference's action would break is removed, and reported") {
    Peer world;
    world.check(!is_null(col(&Trails::leader)));
    const Snapshot early = world.snapshot();
    const Bytes saved = *save_to_bytes(world);
    const Entity missile = world.spawn(Health{});
    const Entity smoke = world.spawn_local(Trails{missile});
    SUBCASE("by a destroy") { CHECK_OK(world.destroy(missile)); }
    SUBCASE("by a restore") { CHECK_OK(world.restore(early)); }
    SUBCASE("by a delta") { CHECK_OK(world.apply_delta(*make_delta(world.snapshot(), early))); }
    SUBCASE("by a load") { CHECK_OK(load(world, saved)); }
    CHECK((!world.alive(missile) && !world.has<Trails>(smoke)));
    CHECK(world.take_errors().size() == 1);
}

TEST_CASE("a loop that breaks a constraint on a local row keeps what it wrote to the state") {
    Peer world;
    world.check(col(&Health::hp) >= 0);
    const Entity spark = world.spawn_local(Health{1, 0});
    CHECK(fails(world.query<Health>().each([](Health& health) { health.hp -= 5; }), ErrorCode::constraint));
    CHECK((world.find<Health>(world.tank)->hp == 95 && world.find<Health>(spark)->hp == 1));
}

TEST_CASE("a waiting local spawn does not pass to a stranger with its target's key") {
    Peer world;
    const Bytes saved = *save_to_bytes(world);
    const Entity bar = world.commands().spawn_local(Overlay{world.tank});
    CHECK_OK(load(world, saved));
    CHECK((!world.alive(bar) && world.commands().size() == 0));
}

TEST_CASE("the going of a local entity ends no key of the state") {
    TestWorld world;
    world.reference(&Emitter::spark, OnDelete::destroy_entity);
    const Entity spark = world.spawn_local(Position{});
    const Entity emitter = world.spawn(Emitter{spark});
    const std::uint64_t before = world.checksum();
    CHECK_OK(world.destroy(spark));
    CHECK((world.checksum() == before && !world.has<Emitter>(emitter)));
}

TEST_CASE("hooks that spawn local entities without end stop no command of the state") {
    TestWorld world;
    Commands& commands = world.commands();
    world.on_insert<Label>([&](Entity, const Label&) {
        for (int i = 0; i < 8; ++i) commands.spawn_local(Label{});
    });
    world.on_insert<Health>([&](Entity, const Health& health) {
        if (health.hp > 0) commands.spawn(Health{health.hp - 1, 0});
    });
    commands.spawn_local(Label{});
    commands.spawn(Health{20, 0});
    CHECK_OK(commands.apply());
    CHECK(world.query<Health>().count() == 21);
    CHECK(world.take_errors().at(0).code == ErrorCode::limit);
}

TEST_CASE("a local entity can hold back another") {
    Peer world;
    const Entity window = world.spawn_local(Position{});
    world.spawn_local(Pinned{window});
    CHECK(fails(world.destroy(window), ErrorCode::constraint));
}

TEST_CASE("a load that fails leaves local entities as they were") {
    TestWorld lax;
    lax.spawn(Plate{1});
    lax.spawn(Plate{1});
    Peer world;
    const Entity bar = world.spawn_local(Overlay{world.tank}, Health{3, 9});
    CHECK(fails(load(world, *save_to_bytes(lax)), ErrorCode::constraint));
    CHECK(world.find<Overlay>(bar)->unit == world.tank);
    CHECK(world.lookup(&Health::team, 9) == bar);
}

TEST_CASE("hooks give local entities to what a restore or a load brings") {
    Peer world;
    Commands& commands = world.commands();
    world.on_insert<Label>([&](Entity unit, const Label&) { commands.spawn_local(Overlay{unit}); });
    const Entity named = world.spawn(Label{"Grum"});
    const Snapshot past = world.snapshot();
    const Bytes saved = *save_to_bytes(world);
    commands.apply();
    world.destroy(named);
    const Entity waiting = commands.spawn_local(Position{7, 7});

    SUBCASE("a restore") {
        commands.spawn(Position{});
        CHECK_OK(world.restore(past));
    }
    SUBCASE("a load") { CHECK(load(world, saved)->notes.empty()); }

    CHECK(world.checksum() == past.checksum());
    CHECK(world.has<Position>(waiting));
    CHECK(rows(world, "SELECT text FROM overlay JOIN label ON unit = label.entity") == "Grum");
}

TEST_CASE("edits and clones leave local entities alone") {
    Peer world;
    const Entity gizmo = world.spawn_local(Overlay{world.tank}, Position{});
    Entity marker;
    Edit edit = *world.edit([&] {
        world.set(world.tank, Position{5, 5});
        world.set(gizmo, Position{5, 5});
        marker = world.spawn_local(Position{});
    });
    CHECK_OK(edit.undo());
    CHECK(*world.find<Position>(world.tank) == Position{1, 2});
    CHECK(*world.find<Position>(gizmo) == Position{5, 5});
    CHECK(world.alive(marker));
    CHECK(world.owned_by(world.tank).empty());

    const Entity turret = world.spawn(Overlay{world.tank});
    const Entity ghost = world.spawn(Builder().from(world.tank).local());
    REQUIRE(world.owned_by(ghost).size() == 1);
    CHECK(world.owned_by(ghost)[0].is_local());
    CHECK(world.owned_by(world.tank) == std::vector{turret});
    CHECK(fails(world.define_prefab("p", Builder().local()), ErrorCode::invalid, "local"));
}

TEST_CASE("local keys run out by themselves") {
    TestWorld world({.max_entities = 1024});
    for (int i = 0; i < 1024; ++i) REQUIRE(world.spawn_local(Frozen{}));
    CHECK(fails(world.try_spawn(Builder().local()), ErrorCode::limit, "1024 local slots"));
    CHECK_OK(world.spawn_many(1024, Frozen{}));
    CHECK_OK(world.clear());
    CHECK(world.size() == 0);
}

TEST_SUITE_END();

}  // namespace test
