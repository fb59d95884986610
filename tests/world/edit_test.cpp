// Recording, undoing and redoing actions.
#include <tabula/sqlite.hpp>

#include "../support.hpp"

namespace test {
namespace {

struct Fixture {
    Entity wall;
    int serial = 0;
};
struct Watcher {
    Entity watched;
};
struct MapSeed {
    explicit MapSeed(int given) : value(given) {}
    int value;
};
TABULA_SINGLETON(MapSeed, "seed", value);
TABULA_AUTO(Fixture, "fixture");
TABULA_AUTO(Watcher, "watcher");

struct Building : TestWorld {
    Building() {
        define<Position, Health, Label>();
        reference(&Fixture::wall, OnDelete::destroy_entity);
        reference(&Watcher::watched, OnDelete::set_null);
        unique(&Fixture::serial);
    }

    Entity wall = spawn(Position{1, 2}, Label{std::string(100, 'w')});
    Entity lamp = spawn(Fixture{wall, 1});
    Entity guard = spawn(Watcher{lamp}, Health{});
};

}  // namespace

TEST_SUITE_BEGIN("world");

TEST_CASE("an undo brings back what a cascade took, under the same keys, and leaves later changes alone") {
    Building level;
    const std::uint64_t before = level.checksum();
    Edit edit = *level.edit([&] { level.destroy(level.wall); });
    const std::uint64_t after = level.checksum();
    REQUIRE_OK(edit.undo());
    CHECK((level.checksum() == before && level.timeline() == 1 && edit.is_undone()));
    CHECK(fails(edit.undo(), ErrorCode::invalid, "undone already"));
    REQUIRE_OK(edit.redo());
    CHECK(level.checksum() == after);

    const Entity later = level.spawn(Position{}, Label{});
    level.set(level.guard, Health{5});
    REQUIRE_OK(edit.undo());
    CHECK((level.alive(later) && level.find<Health>(level.guard)->hp == 5));
    CHECK((level.find<Position>(level.wall)->y == 2 &&
           level.find<Watcher>(level.guard)->watched == level.lamp));
    CHECK(level.lookup(&Fixture::serial, 1) == level.lamp);
}

TEST_CASE("an edit has what loops, SQL and commands changed, cell by cell") {
    Building level;
    Entity made;
    Edit edit = *level.edit([&] {
        level.query<Position>().each([](Position& at) { at.x += 10; });
        made = level.commands().spawn(Health{7});
        level.destroy(level.spawn(Label{"brief"}));
        return level.sql("UPDATE health SET hp = 1").status();
    });
    level.write<Position>(level.wall)->y = 9;
    REQUIRE_OK(edit.undo());
    CHECK((*level.find<Position>(level.wall) == Position{1, 9} && !level.alive(made)));
    CHECK(level.find<Health>(level.guard)->hp == 100);
    level.spawn(Health{});
    REQUIRE_OK(edit.redo());
    CHECK((level.find<Position>(level.wall)->x == 11 && level.find<Health>(made)->hp == 7));
}

TEST_CASE("an undo is refused whole, and names the cells, if they have changed since") {
    Building level;
    Entity made;
    Edit edit = *level.edit([&] {
        level.set(level.wall, Position{3, 4});
        made = level.spawn(Health{});
    });
    const auto is_refused_after = [&](auto change, ErrorCode code, std::string_view words) {
        Edit later = *level.edit(change);
        const std::uint64_t checksum = level.checksum();
        return fails(edit.undo(), code, words) && level.checksum() == checksum && later.undo().ok();
    };
    CHECK(is_refused_after([&] { level.set(level.wall, Position{3, 5}); }, ErrorCode::mismatch,
                           "position, entity 1: y has changed"));
    CHECK(is_refused_after([&] { level.remove<Position>(level.wall); }, ErrorCode::mismatch,
                           "the row has gone"));
    CHECK(is_refused_after([&] { level.set(made, Label{}); }, ErrorCode::mismatch, "gained a row"));
    CHECK(is_refused_after([&] { level.destroy(made); }, ErrorCode::mismatch, "destroyed since"));
    CHECK(is_refused_after([&] { level.set(level.guard, Watcher{made}); }, ErrorCode::constraint,
                           "dead entity"));
    CHECK_OK(edit.undo());
}

TEST_CASE("what hooks queue is part of an edit, and is not done again") {
    Building level;
    level.on_remove<Fixture>(
        [](World& world, Entity, const Fixture&) { world.commands().spawn(Label{"shards"}); });
    Edit edit = *level.edit([&] { level.destroy(level.lamp); });
    const auto shards = [&] { return rows(level, "SELECT count(*) FROM label WHERE text = 'shards'"); };
    CHECK(shards() == "1");
    REQUIRE_OK(edit.undo());
    CHECK((shards() == "0" && level.size() == 3));
    REQUIRE_OK(edit.redo());
    CHECK((shards() == "1" && level.size() == 3));
}

TEST_CASE("an action that fails or drops a table is no edit, and an edit gives its slots back at its end") {
    Building level;
    const std::uint64_t before = level.checksum();
    CHECK(fails(level.edit([&] { level.destroy(level.guard), level.spawn(Fixture{level.wall, 1}); }),
                ErrorCode::constraint));
    CHECK(fails(level.edit([&] { return level.drop("label"); }), ErrorCode::invalid, "cannot alter or drop"));
    CHECK(fails(level.transaction([&] { return level.edit([] {}).status(); }), ErrorCode::busy));
    CHECK(level.edit([&] { level.set(level.guard, Health{}); })->empty());
    CHECK(level.checksum() == before);

    Building plain;
    plain.destroy(plain.wall);
    CHECK(level.edit([&] { level.destroy(level.wall); }).ok());
    CHECK(level.checksum() == plain.checksum());

    Edit orphan = *Building().edit([] {});
    CHECK(fails(orphan.undo(), ErrorCode::invalid, "world has ended"));
}

TEST_CASE("a stack joins the steps of a drag, and keeps to its memory") {
    Building level;
    UndoStack stack(20'000);
    const auto drag = [&](float x) {
        stack.push_or_join("Move", *level.edit([&] { level.write<Position>(level.wall)->x = x; }));
    };
    drag(2);
    const std::size_t one_step = stack.bytes();
    for (int x = 3; x < 100; ++x) drag(static_cast<float>(x));
    CHECK(stack.bytes() == one_step);
    stack.push("Delete", *level.edit([&] { level.destroy(level.wall); }));
    CHECK((stack.undo() && stack.undo_name() == "Move" && stack.redo_name() == "Delete"));
    drag(7);
    CHECK((!stack.can_redo() && stack.undo() && level.find<Position>(level.wall)->x == 99));
    CHECK((stack.undo() && level.find<Position>(level.wall)->x == 1));
    CHECK(fails(stack.undo(), ErrorCode::not_found));
    CHECK((stack.redo() && level.find<Position>(level.wall)->x == 99));

    for (char letter = 'a'; letter <= 'z'; ++letter)
        stack.push("Rename", *level.edit([&] { level.set(level.wall, Label{std::string(2000, letter)}); }));
    CHECK(stack.bytes() <= 20'000);
    while (stack.can_undo()) REQUIRE_OK(stack.undo());
    CHECK(level.find<Label>(level.wall)->text[0] == 'v');
}

TEST_CASE("an edit lasts through a restore to a later time, and no other") {
    Building level;
    const Snapshot early = level.snapshot();
    const Bytes saved = *save_to_bytes(level);
    Edit moved = *level.edit([&] { level.set(level.wall, Position{3, 4}); });
    Edit deleted = *level.edit([&] { level.destroy(level.wall); });
    const Snapshot before_play = level.snapshot();
    Edit in_play = *level.edit([&] { level.set(level.guard, Health{1}); });
    REQUIRE_OK(level.restore(before_play));
    level.set(level.guard, Health{1});
    CHECK(fails(in_play.undo(), ErrorCode::mismatch, "restored"));
    CHECK_OK(deleted.undo());
    CHECK_OK(moved.undo());
    CHECK_OK(moved.redo());

    SUBCASE("a restore") { REQUIRE_OK(level.restore(early)); }
    SUBCASE("a load") { REQUIRE_OK(load(level, saved)); }
    SUBCASE("a whole delta") { REQUIRE_OK(level.apply_delta(*make_delta({}, early))); }
    SUBCASE("another world's snapshot") { REQUIRE_OK(level.restore(Building().snapshot())); }
    level.set(level.wall, Position{3, 4});
    CHECK(fails(moved.undo(), ErrorCode::mismatch, "restored"));
    CHECK(fails(moved.join(*level.edit([&] { level.set(level.wall, Position{}); })), ErrorCode::mismatch));
}

TEST_CASE("a kept slot is freed by its own edit, or once it has none, and is free in a save") {
    Building plain;
    plain.destroy(plain.guard);
    Building level;
    const Snapshot early = level.snapshot();
    Edit first = *level.edit([&] { level.destroy(level.guard); });
    const Snapshot kept = level.snapshot();
    Building loaded;
    REQUIRE_OK(load(loaded, *save_to_bytes(level)));
    CHECK(loaded.checksum() == plain.checksum());

    REQUIRE_OK(level.restore(early));
    Edit second = *level.edit([&] { level.destroy(level.guard); });
    first = {};
    CHECK_OK(second.undo());

    for (Building* world : {&level, &loaded}) {
        REQUIRE_OK(world->restore(kept));
        CHECK(world->checksum() == kept.checksum());
        CHECK_OK(world->edit([] {}));
        CHECK(world->checksum() == plain.checksum());
    }
}

TEST_CASE("an edit has every entity of a clone that a hook queued, and none that waited before") {
    Building level;
    const Entity model = level.spawn(Position{});
    level.reference(&Watcher::watched, OnDelete::set_null, OwningEnd::target);
    level.spawn(Watcher{model});
    level.on_insert<Frozen>(
        [&](World& world, Entity, const Frozen&) { world.commands().spawn(Builder().from(model)); });
    const Entity spark = level.commands().spawn_local(Label{});
    const std::size_t size = level.size();
    Edit edit = *level.edit([&] { level.set(level.guard, Frozen{}); });
    CHECK(level.size() == size + 2);
    CHECK_OK(edit.undo());
    CHECK((level.size() == size && level.has<Label>(spark)));
}

TEST_CASE("a bad command from a hook is skipped, and a long chain of hooks is all in the edit") {
    Building level;
    level.on_insert<Health>([](World& world, Entity, const Health& health) {
        if (health.hp > 0) world.commands().spawn(Health{health.hp - 1});
        if (health.hp == 150) world.commands().spawn(Fixture{{}, 1});
    });
    Edit edit = *level.edit([&] { level.spawn(Health{150}); });
    CHECK((level.size() == 3 + 151 && level.commands().size() == 0));
    CHECK(level.take_errors().size() == 1);
    CHECK_OK(edit.undo());
    CHECK(level.size() == 3);
}

TEST_CASE("an undo or a delta takes back the first row of a singleton that has no default") {
    TestWorld world;
    Edit edit = *world.edit([&] { world.set(MapSeed(4)); });
    const Snapshot seeded = world.snapshot();
    CHECK_OK(edit.undo());
    CHECK(world.find<MapSeed>() == nullptr);
    TestWorld follower;
    follower.define<MapSeed>();
    for (const Snapshot& base : {seeded, Snapshot()}) {
        CHECK_OK(follower.apply_delta(*make_delta({}, seeded)));
        CHECK_OK(follower.apply_delta(*make_delta(base, world.snapshot())));
        CHECK(follower.find<MapSeed>() == nullptr);
    }
    CHECK_OK(edit.redo());
    CHECK(world.find<MapSeed>()->value == 4);
}

TEST_CASE("a hook that hears of an undo sees it done, and may clear the stack") {
    Building level;
    UndoStack stack;
    stack.push("Delete", *level.edit([&] { level.destroy(level.lamp); }));
    HookConnection connection;
    const auto clear = [&](Entity, const Fixture&) {
        CHECK((stack.can_redo() && level.timeline() == 1));
        stack.clear();
    };
    level.on_insert<Fixture>(clear, &connection);
    CHECK_OK(stack.undo());
    CHECK((level.alive(level.lamp) && !stack.can_undo() && !stack.can_redo()));
}

TEST_CASE("drags stay apart, take no more memory as they go, and do not join over another change") {
    Building level;
    UndoStack stack;
    const auto move_to = [&](float x, float y) {
        return *level.edit([&] { level.set(level.wall, Position{x, y}); });
    };
    stack.push("Move", move_to(2, 2));
    stack.push("Move", move_to(2, 2));
    stack.push_or_join("Move", move_to(2, 3));
    stack.push_or_join("Move", move_to(3, 3));
    const std::size_t bytes = stack.bytes();
    for (int step = 4; step < 50; ++step) {
        const auto at = static_cast<float>(step);
        stack.push_or_join("Move", move_to(at, at - 1));
        stack.push_or_join("Move", move_to(at, at));
    }
    CHECK(stack.bytes() == bytes);
    CHECK((stack.undo() && *level.find<Position>(level.wall) == Position{2, 2} && stack.redo()));

    stack.push("Move", move_to(60, 49));
    level.set(level.wall, Position{70, 49});
    stack.push_or_join("Move", move_to(80, 49));
    CHECK((stack.undo() && level.find<Position>(level.wall)->x == 70));
    CHECK(fails(stack.undo(), ErrorCode::mismatch, "x has changed"));
    stack.forget_undo();
    level.set(level.wall, Position{49, 49});
    UndoStack moved = std::move(stack);
    CHECK((moved.undo() && *level.find<Position>(level.wall) == Position{2, 2}));
}

TEST_SUITE_END();
}  // namespace test
