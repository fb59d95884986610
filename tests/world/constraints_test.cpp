#include <memory>
#include <stdexcept>

#include <tabula/sqlite.hpp>

#include "support.hpp"

namespace test {
namespace {

struct Block {
    int x = 0, y = 0;
    int moves = 0;
};
struct Parent {
    Entity of;
};
struct Stock {
    int id = 0;
};
struct Slot {
    std::optional<int> item;
};
TABULA_TABLE(Block, "block", x, y, moves);
TABULA_TABLE(Parent, "parent", of);
TABULA_TABLE(Stock, "item", id);
TABULA_TABLE(Slot, "slot", item);

/// Its copies throw when the shared fuse runs out.
struct Fragile {
    Fragile(int number, int* copies_left) : id(number), fuse(copies_left) {}
    Fragile(const Fragile& other) : id(other.id), fuse(other.fuse) {
        if ((*fuse)-- == 0) throw std::runtime_error("copy");
    }
    Fragile& operator=(const Fragile&) = default;
    ~Fragile() = default;
    int id;
    int* fuse;
};
TABULA_TABLE(Fragile, "fragile", id);

std::vector<Entity> row_of_blocks(World& world, int count) {
    world.unique(&Block::x, &Block::y);
    std::vector<Entity> blocks;
    blocks.reserve(static_cast<std::size_t>(count));
    for (int x = 0; x < count; ++x) blocks.push_back(world.spawn(Block{x, 0}));
    return blocks;
}

void shift(Query<Block, Without<Frozen>> blocks) {
    blocks.each([](Block& block) {
        ++block.x;
        ++block.moves;
    });
}

}  // namespace

TEST_SUITE_BEGIN("world");

TEST_CASE("a row of blocks shifts one cell under a unique position, but not into a wall") {
    TestWorld world;
    row_of_blocks(world, 3);
    const Entity wall = world.spawn(Block{4, 0}, Frozen{});
    Schedule frame(world);
    frame.add("shift", shift);
    CHECK_OK(frame.run());
    CHECK(rows(world, "SELECT x FROM block") == "1;2;3;4");
    CHECK(outcome(frame.run()) ==
          "system \"shift\": block: entities 3 and 1025 would both have x = 4, y = 0, which must be unique; "
          "the constrained columns have their old values back");
    CHECK(rows(world, "SELECT x, moves FROM block") == "1|2;2|2;3|2;4|0");
    CHECK(world.query<Block>().where(col(&Block::x) == 4 && col(&Block::y) == 0).first() == wall);
}

TEST_CASE("a single change that breaks a constraint changes nothing") {
    TestWorld world;
    const std::vector<Entity> blocks = row_of_blocks(world, 2);
    REQUIRE_OK(world.check(col(&Block::y) >= 0 && col(&Block::y) < 10));
    const std::uint64_t before = world.checksum();
    CHECK(fails(world.try_spawn(Block{1, 0}, Health{}), ErrorCode::constraint, "unique"));
    CHECK(fails(world.set(blocks[0], Block{1, 0, 5}), ErrorCode::constraint));
    CHECK(fails(world.update<Block>(blocks[0], [](Block& block) { block.y = 10; }), ErrorCode::constraint,
                "block, entity 1: y = 10 breaks CHECK ((y >= 0) AND (y < 10))"));
    CHECK(fails(world.spawn_many(2, Block{7, 7}), ErrorCode::constraint));
    CHECK(fails(world.unique(&Block::y), ErrorCode::constraint));
    CHECK(fails(world.check(col(&Block::x) > 0), ErrorCode::constraint));
    CHECK(world.checksum() == before);
    CHECK_OK(world.set(blocks[1], Block{-1, 0}));
    CHECK_OK(world.drop_index("block_x_y_unique"));
    CHECK_OK(world.set(blocks[1], Block{0, 0}));
}

TEST_CASE("NULL and NaN are never duplicates, and NOT NULL refuses NULL") {
    TestWorld world;
    world.unique(&Slot::item);
    world.unique(&Position::x);
    CHECK_OK(world.spawn_many(2, Slot{}, Position{std::numeric_limits<float>::quiet_NaN(), 0}));
    world.spawn(Position{0.0F, 0});
    CHECK(fails(world.try_spawn(Position{-0.0F, 0}), ErrorCode::constraint));
    world.check(!is_null(col(&Parent::of)));
    CHECK(fails(world.try_spawn(Parent{}), ErrorCode::constraint, "of = NULL"));
}

TEST_CASE("commands are checked as a batch, and only those at fault are skipped") {
    TestWorld world;
    const std::vector<Entity> blocks = row_of_blocks(world, 3);
    Commands& commands = world.commands();
    commands.set(blocks[0], Block{1, 0});
    const Entity clash = commands.spawn(Label{"twin"}, Block{2, 0});
    commands.set(blocks[1], Block{0, 0});
    commands.set(blocks[2], Label{"a text that is long enough to own memory"});
    CHECK(fails(commands.apply(), ErrorCode::constraint, "1 of 4 commands skipped"));
    CHECK(!world.alive(clash));
    CHECK(rows(world, "SELECT x, length(text) FROM block LEFT JOIN label USING (entity) ORDER BY entity") ==
          "1|NULL;0|NULL;2|40");

    for (int i = 0; i < 50; ++i) commands.spawn(Block{i / 2, 1});
    CHECK(fails(commands.apply(), ErrorCode::constraint, "25 of 50"));
    CHECK(world.size() == 28);
}

TEST_CASE("a transaction is checked at its end, and undone whole") {
    TestWorld world;
    const std::vector<Entity> blocks = row_of_blocks(world, 2);
    const Entity child = world.spawn(Parent{blocks[0]}, Label{"child"});
    world.reference(&Parent::of, OnDelete::destroy_entity);
    CHECK_OK(world.transaction([&] {
        world.set(blocks[0], Block{1, 0});
        world.set(blocks[1], Block{0, 0});
    }));

    const std::uint64_t before = world.checksum();
    Entity next;
    const auto meddle = [&] {
        next = world.spawn(Health{});
        world.query<Block>().each([](Block& block) { ++block.moves; });
        world.update<Clock>([](Clock& clock) { clock.dt = 0.5F; });
        world.destroy(blocks[0]);
        CHECK(!world.alive(child));
        world.spawn(Block{0, 0});
    };
    world.define<Clock>();
    const std::uint64_t with_clock = world.checksum();
    CHECK(with_clock != before);
    CHECK(fails(world.transaction(meddle), ErrorCode::constraint));
    CHECK_THROWS(world.transaction([&] {
        meddle();
        throw std::runtime_error("stop");
    }));
    CHECK(world.checksum() == with_clock);
    CHECK(world.spawn(Health{}) == next);
}

TEST_CASE("each action on delete, for a reference to a unique column") {
    const std::pair<OnDelete, std::string> cases[] = {{OnDelete::refuse, "1|7|3"},
                                                      {OnDelete::set_null, "1|NULL|2"},
                                                      {OnDelete::remove_row, "0|NULL|2"},
                                                      {OnDelete::destroy_entity, "0|NULL|1"}};
    for (const auto& [action, expected] : cases) {
        TestWorld world;
        REQUIRE_OK(world.reference(&Slot::item, &Stock::id, action));
        const Entity sword = world.spawn(Stock{7});
        world.spawn(Stock{8});
        const Entity slot = world.spawn(Slot{7});
        CHECK(world.lookup(&Stock::id, 7) == sword);
        CHECK(!world.lookup(&Stock::id, 9));
        CHECK(
            fails(world.try_spawn(Slot{9}), ErrorCode::constraint, "item = 9 would refer to no row of item"));
        CHECK(fails(world.set(sword, Stock{9}), ErrorCode::constraint));
        CHECK(world.query<Stock>().join(world.query<Slot>(), referring(&Slot::item)).first() == sword);
        CHECK(world.query<Slot>().join(world.query<Stock>(), on(&Slot::item)).first() == slot);
        CHECK(fails(world.drop_index("item_id_unique"), ErrorCode::constraint));
        CHECK(world.destroy(sword).ok() == (action != OnDelete::refuse));
        CHECK(rows(world, "SELECT count(*), max(item) FROM slot") + "|" + std::to_string(world.size()) ==
              expected);
    }
}

TEST_CASE("a hierarchy refuses a ring, and a cascade through one ends") {
    for (const bool acyclic : {true, false}) {
        TestWorld world;
        acyclic ? world.hierarchy(&Parent::of, OnDelete::destroy_entity)
                : world.reference(&Parent::of, OnDelete::destroy_entity);
        int removed = 0;
        world.on_remove<Parent>([&](Entity, const Parent&) { ++removed; });
        const Entity a = world.spawn(Parent{});
        const Entity c = world.spawn(Parent{world.spawn(Parent{a})});
        CHECK(world.set(a, Parent{a}).ok() != acyclic);
        CHECK(world.set(a, Parent{c}).ok() != acyclic);
        CHECK(fails(world.set(a, Parent{Entity(99, 0)}), ErrorCode::constraint, "dead entity"));
        CHECK_OK(world.destroy(a));
        CHECK(world.size() == 0);
        CHECK(removed == 3);
    }
}

TEST_CASE("a hierarchy of any depth is ordered, walked and destroyed") {
    TestWorld world;
    world.hierarchy(&Parent::of, OnDelete::destroy_entity);
    const std::vector<Entity> chain = *world.spawn_many(50'000, Parent{});
    for (std::size_t i = 0; i + 1 < chain.size(); ++i) world.set(chain[i], Parent{chain[i + 1]});
    const auto nodes = world.query<With<Parent>>();
    std::vector<Entity> order;
    nodes.parents_first(&Parent::of).each([&](Entity entity) { order.push_back(entity); });
    CHECK(std::ranges::equal(order, std::vector(chain.rbegin(), chain.rend())));
    CHECK(nodes.ancestors_of(&Parent::of, chain[10]).count() == chain.size() - 11);
    CHECK(nodes.ancestors_of(&Parent::of, chain[10]).first() == chain[11]);
    world.destroy(chain.back());
    CHECK(world.size() == 0);
}

TEST_CASE("an insert whose Nth copy throws leaves no trace, and a retry works") {
    TestWorld world;
    world.unique(&Fragile::id);
    world.index(&Health::team);
    const Entity existing = world.spawn();
    int fuse = -1;
    const Fragile rows[] = {{1, &fuse}, {2, &fuse}, {3, &fuse}};
    const std::function<void()> inserts[] = {[&] { world.spawn(Health{}, rows[0]); },
                                             [&] { world.set(existing, rows[1]); },
                                             [&] { world.commands().spawn(Health{}, rows[2]); }};
    for (const auto& insert : inserts) {
        const std::uint64_t before = world.checksum();
        int copies = 0;
        for (;; ++copies) {
            fuse = copies;
            try {
                insert();
                break;
            } catch (const std::runtime_error&) {
                REQUIRE(world.checksum() == before);
                REQUIRE(world.commands().size() == 0);
                REQUIRE_OK(world.check_integrity());
            }
        }
        CHECK(copies >= 2);
    }
    fuse = -1;
    world.commands().apply();
    CHECK(world.lookup(&Fragile::id, 2) == existing);
    CHECK(world.query<Fragile>().count() == 3);
}

TEST_CASE("hooks hear of every change that lasts, and of no other") {
    const TempFolder folder;
    std::string log;
    for (const bool clock_first : {true, false}) {
        log.clear();
        {
            TestWorld world;
            clock_first ? world.define<Clock, Label>() : world.define<Label, Clock>();
            world.reference(&Parent::of, OnDelete::destroy_entity);
            world.on_insert<Label>([&](Entity entity, const Label& label) {
                log.append("+").append(label.text);
                CHECK(fails(world.set(entity, Health{}), ErrorCode::busy, "hook"));
            });
            world.on_remove<Label>([&](Entity, const Label& label) {
                log.append("-").append(label.text);
                CHECK(world.find<Clock>()->dt == 0.5F);
            });
            const Entity a = world.spawn(Label{"a"});
            REQUIRE_OK(save(world, folder / "a.db"));
            world.commands().spawn(Label{"b"}, Parent{a});
            world.commands().apply();
            CHECK(!world.try_spawn(Label{"refused"}, Parent{Entity(9, 9)}));
            world.transaction([&] { world.destroy(world.spawn(Label{"fleeting"})); });
            world.destroy(a);
            world.spawn(Label{"c"});
            world.clear<Label>();
            world.spawn(Label{"d"});
            REQUIRE_OK(load(world, folder / "a.db"));
        }
        CHECK(log == "+a+b-a-b+c-c+d-d+a-a");
    }
}

TEST_CASE("a save that breaks a constraint is refused, and the world is as it was") {
    const TempFolder folder;
    TestWorld lax;
    lax.spawn_many(2, Block{}).ok();
    REQUIRE_OK(save(lax, folder / "a.db"));
    TestWorld strict;
    const std::vector<Entity> blocks = row_of_blocks(strict, 3);
    CHECK(fails(load(strict, folder / "a.db"), ErrorCode::constraint, "unique"));
    CHECK(strict.entities() == blocks);
}

TEST_SUITE_END();
}  // namespace test
