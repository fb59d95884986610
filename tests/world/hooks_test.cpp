// Hooks for a replaced row and a destroy, and hooks that are disconnected.
#include <set>

#include <tabula/sqlite.hpp>

#include "../support.hpp"

namespace test {
namespace {

struct Rigid {
    int body = 0;
    Entity joint;
};
TABULA_AUTO(Rigid, "rigid");

struct Mounted {
    int kind = 0;
    const int* body = nullptr;
};
TABULA_AUTO(Mounted, "mounted", TABULA_OMIT(body));

/// The bodies that a physics engine would hold.
class PhysicsEngine {
public:
    explicit PhysicsEngine(World& world) {
        world.on_insert<Rigid>([this](Entity entity, const Rigid& row) { add(entity, row); }, &hooks_);
        world.on_remove<Rigid>([this](Entity entity, const Rigid& row) { take(entity, row); }, &hooks_);
        world.on_replace<Rigid>(
            [this](Entity entity, const Rigid& before, const Rigid& after) {
                take(entity, before);
                add(entity, after);
            },
            &hooks_);
    }

    std::multiset<std::pair<Entity, int>> bodies;

private:
    void add(Entity entity, const Rigid& row) { bodies.emplace(entity, row.body); }
    void take(Entity entity, const Rigid& row) { CHECK(!bodies.extract({entity, row.body}).empty()); }

    HookConnection hooks_;
};

}  // namespace

TEST_SUITE_BEGIN("world");

TEST_CASE("a body leaks on no path") {
    std::optional<World> world(std::in_place);
    const PhysicsEngine physics(*world);
    world->reference(&Rigid::joint, OnDelete::set_null);
    const Entity a = world->spawn(Rigid{1, {}});
    const Entity b = world->spawn(Rigid{2, a});
    const Snapshot start = world->snapshot();
    const Bytes saved = *save_to_bytes(*world);
    const std::function<void()> paths[] = {
        [&] { world->set(a, Rigid{3, {}}); },
        [&] { world->set(a, "rigid", {{"body", 4}}); },
        [&] { world->table("rigid")->column("body")->set(b, 5); },
        [&] { world->sql("UPDATE rigid SET body = body + 10").ok(); },
        [&] { world->sql("REPLACE INTO rigid (entity, body) VALUES (1, 6)").ok(); },
        [&] {
            world->sql("INSERT INTO rigid (entity, body) VALUES (1, 7) ON CONFLICT DO UPDATE SET body = 8")
                .ok();
        },
        [&] { world->restore(start); },
        [&] {
            world->commands().set(a, Rigid{20, {}});
            world->commands().set(a, "rigid", {{"body", 21}});
            world->commands().destroy(a);
            world->commands().set(world->commands().spawn(Rigid{22, {}}), Rigid{23, {}});
            world->commands().apply();
        },
        [&] { world->restore(start); },
        [&] {
            world->transaction([&] {
                world->set(b, Rigid{30, {}});
                world->remove<Rigid>(b);
                world->set(b, Rigid{31, {}});
                world->set(b, Rigid{32, {}});
            });
        },
        [&] { CHECK(!world->set(a, Rigid{40, Entity(99, 0)})); },
        [&] { load(*world, saved).ok(); },
        [&] { world->clone(a); },
        [&] { world->clear<Rigid>(); },
        [&] { world->restore(start); }};
    for (const auto& path : paths) {
        CAPTURE(&path - paths);
        path();
        std::multiset<std::pair<Entity, int>> expected;
        for (const auto [entity, rigid] : world->query<const Rigid>()) expected.emplace(entity, rigid.body);
        CHECK((physics.bodies == expected));
    }
    world.reset();
    CHECK(physics.bodies.empty());
}

TEST_CASE("a write through a reference is no replacement") {
    TestWorld world;
    int heard = 0;
    world.on_replace<Health>([&](Entity, const Health&, const Health&) { ++heard; });
    const Entity orc = world.spawn(Health{});
    world.transaction([&] {
        world.update<Health>(orc, [](Health& health) { health.hp = 1; });
        world.query<Health>().each([](Health& health) { health.hp = 2; });
    });
    CHECK(heard == 0);
}

TEST_CASE("a hook for a destroy reads all the entity's last rows, before any is told to have gone") {
    std::string heard;
    {
        World world;
        world.on_remove<Label>([&](Entity, const Label& label) { heard += "-" + label.text; });
        world.on_destroy<Health>([&](Entity, const Health& health, const LastRows& rows) {
            CHECK(rows.find<Velocity>() == nullptr);
            heard += " " + rows.find<Label>()->text +
                     std::to_string(health.hp + static_cast<int>(rows.find<Position>()->x));
        });
        world.reference(&Rigid::joint, OnDelete::destroy_entity);
        const auto spawn = [&](const char* name, Entity joint = {}) {
            return world.spawn(Label{name}, Health{1}, Position{2, 0}, Rigid{0, joint});
        };
        const Bytes empty = *save_to_bytes(world);
        const Entity a = spawn("a");
        spawn("b", a);
        CHECK(
            !world.transaction([&] { return world.destroy(a), Status(Error{ErrorCode::invalid, "undo"}); }));
        world.remove<Health>(spawn("c"));
        CHECK(heard.empty());
        world.destroy(a);
        const Snapshot before = world.snapshot();
        spawn("d");
        REQUIRE_OK(world.restore(before));
        spawn("e");
        REQUIRE_OK(load(world, empty));
        spawn("f");
    }
    CHECK(heard == " a3-a b3-b d3-d e3-e-c f3-f");
}

TEST_CASE("a row that a reference takes just before its entity goes is among the last rows") {
    TestWorld world;
    world.reference(&Rigid::joint, OnDelete::remove_row);
    std::string heard;
    world.on_remove<Rigid>([&](Entity, const Rigid&) { heard += "removed "; });
    world.on_destroy<Rigid>([&](Entity, const Rigid& row, const LastRows& rows) {
        heard += std::to_string(row.body + rows.find<Health>()->hp) + ' ';
    });
    const auto spawn_pair = [&] {
        const Entity parent = world.spawn(Position{});
        world.spawn(Rigid{1, parent}, Health{2});
        return parent;
    };
    world.destroy(spawn_pair());
    CHECK(std::exchange(heard, "") == "removed ");
    spawn_pair();
    world.clear();
    CHECK(heard == "3 removed ");
}

TEST_CASE("a restore that changes only a member that is no column is a replacement") {
    const int bodies[2] = {};
    TestWorld world;
    const Entity cart = world.spawn(Mounted{1, &bodies[0]});
    world.spawn(Mounted{});
    const Snapshot snapshot = world.snapshot();
    world.set(cart, Mounted{1, &bodies[1]});
    std::vector<const int*> heard;
    world.on_replace<Mounted>([&](Entity entity, const Mounted& before, const Mounted& after) {
        if (entity == cart) heard = {before.body, after.body};
    });
    REQUIRE_OK(world.restore(snapshot));
    CHECK(heard == std::vector{&bodies[1], &bodies[0]});
}

TEST_CASE("a hook that takes the world gets it after a move") {
    World first;
    first.on_insert<Rigid>(
        [](World& world, Entity entity, const Rigid&) { world.commands().set(entity, Health{7}); });
    World second = std::move(first);
    const Entity cart = second.spawn(Rigid{});
    second.commands().apply();
    CHECK(second.find<Health>(cart)->hp == 7);
}

TEST_CASE("a disconnected hook is not called again, and lets go of what it captured") {
    HookConnection outliving;
    TestWorld world;
    const auto count = std::make_shared<int>(0);
    HookConnection once;
    world.on_insert<Health>(
        [&once, count](Entity, const Health&) {
            once.disconnect();
            ++*count;
        },
        &once);
    world.on_insert<Position>([](Entity, const Position&) {}, &outliving);
    {
        HookConnection scoped;
        world.on_remove<Health>([count](Entity, const Health&) { *count += 100; }, &scoped);
    }
    world.spawn_many(3, Health{}).ok();
    world.clear();
    CHECK(*count == 1);
    CHECK(count.use_count() == 1);
}

TEST_SUITE_END();
}  // namespace test
