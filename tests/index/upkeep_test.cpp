// Indexes while loops write their tables, and while rules come and go.
#include <random>

#include "support.hpp"

namespace test {
namespace {

struct Branch {
    Entity parent;
    int id = 0;
    float total = 0;
};
TABULA_TABLE(Branch, "branch", parent, id, total);

/// Four children to a parent, over several pages.
std::vector<Entity> grow_tree(World& world, int size = 3000) {
    world.hierarchy(&Branch::parent, OnDelete::destroy_entity);
    world.index(&Branch::id);
    std::vector<Entity> all;
    all.reserve(static_cast<std::size_t>(size));
    for (int i = 0; i < size; ++i)
        all.push_back(world.spawn(Branch{i != 0 ? all[static_cast<std::size_t>(i - 1) / 4] : Entity{}, i}));
    return all;
}

auto with_id(World& world, int id) { return world.query<const Branch>().where(col(&Branch::id) == id); }

bool uses_an_index(const std::string& plan) { return plan.find("using index") != std::string::npos; }

}  // namespace

TEST_SUITE_BEGIN("index");

TEST_CASE("a loop that writes other columns leaves an index in use") {
    TestWorld world;
    const std::vector<Entity> all = grow_tree(world);
    std::size_t planned_with_index = 0;
    const auto count_children = [&](Entity entity, Branch& branch) {
        const auto children = world.query<const Branch>().children_of(&Branch::parent, entity);
        branch.total = static_cast<float>(children.count());
        if (branch.id % 100 == 0 && uses_an_index(children.explain_analyze())) ++planned_with_index;
    };
    SUBCASE("a plain loop") { world.query<Branch>().each(count_children); }
    SUBCASE("a view") { world.query<Branch>().parents_first(&Branch::parent).each(count_children); }
    CHECK(planned_with_index == 30);
    CHECK(rows(world, "SELECT sum(total) FROM branch") == "2999.0");
}

TEST_CASE("a write to one indexed column leaves the index of another in use") {
    TestWorld world;
    const std::vector<Entity> all = grow_tree(world);
    world.update<Branch>(all[5], [&](Branch& branch) {
        branch.id = -1;
        CHECK(!uses_an_index(with_id(world, -1).explain_analyze()));
        CHECK(uses_an_index(
            world.query<const Branch>().children_of(&Branch::parent, all[0]).explain_analyze()));
    });
    CHECK(uses_an_index(with_id(world, -1).explain_analyze()));
}

TEST_CASE("a query inside a loop sees a write to an indexed column, whenever it was made") {
    for (unsigned seed = 0; seed < seed_count(12); ++seed) {
        CAPTURE(seed);
        TestWorld world;
        const std::vector<Entity> all = grow_tree(world, 1500);
        std::mt19937 random(seed);
        const Entity writer = all[random() % all.size()];
        const Entity other = all[random() % all.size()];
        const Entity changed = seed % 3 == 0 ? writer : other;
        Entity expected;
        std::size_t visits = 0;
        std::size_t wrong = 0;
        const auto look = [&] {
            wrong +=
                world.lookup(&Branch::id, -1) != expected || with_id(world, -1).first() != expected ? 1U : 0U;
        };
        const auto visit = [&](Entity entity, Branch& branch) {
            if (++visits % 100 == 0 || entity == writer) look();
            if (entity != writer) return;
            if (seed % 3 == 0) branch.id = -1;
            if (seed % 3 == 1) world.set(other, Branch{world.find<Branch>(other)->parent, -1});
            if (seed % 3 == 2) world.update<Branch>(other, [](Branch& row) { row.id = -1; });
            expected = changed;
            if (seed % 4 < 2) look();
        };
        CHECK_OK(seed % 2 == 0 ? world.query<Branch>().each(visit)
                               : world.query<Branch>().where(col(&Branch::total) == 0).each(visit));
        look();
        CHECK(wrong == 0);
    }
}

TEST_CASE("a query inside a loop sees a write that an undo has brought back") {
    TestWorld world;
    const std::vector<Entity> all = grow_tree(world, 100);
    world.update<Branch>(all[0], [&](Branch&) {
        world.set(all[9], Branch{all[2], -1});
        const Status undone = world.transaction([&]() -> Status {
            world.set(all[9], Branch{all[2], 9});
            CHECK(world.lookup(&Branch::id, 9) == all[9]);
            return Error{ErrorCode::invalid, "take it back"};
        });
        CHECK(!undone.ok());
        CHECK(world.lookup(&Branch::id, -1) == all[9]);
    });
}

TEST_CASE("a column stays watched while any rule reads it") {
    TestWorld world;
    const Entity hero = world.spawn(Health{5, 1});
    world.spawn(Health{5, 2});
    world.index(&Health::hp);
    world.check(col(&Health::hp) > 0);
    CHECK(fails(world.unique(&Health::hp), ErrorCode::constraint));
    CHECK(fails(world.check(col(&Health::hp) > col(&Health::team) * 3), ErrorCode::constraint));
    CHECK_OK(world.drop_index("health_hp"));
    CHECK(fails(world.query<Health>().each([](Health& health) { health = {0, 9}; }), ErrorCode::constraint));
    CHECK(*world.find<Health>(hero) == Health{5, 9});
}

TEST_CASE("references follow their target as it goes and comes back") {
    TestWorld world;
    REQUIRE_OK(world.sql("CREATE TABLE part (whole INTEGER REFERENCES whole ON DELETE CASCADE)"));
    CHECK(fails(world.sql("INSERT INTO part VALUES (7)"), ErrorCode::constraint, "does not exist"));
    REQUIRE_OK(world.sql("CREATE TABLE whole (id INTEGER PRIMARY KEY)"));
    REQUIRE_OK(world.sql("INSERT INTO whole VALUES (7), (8)"));
    REQUIRE_OK(world.sql("INSERT INTO part VALUES (7), (8)"));
    for (const char* change : {"ALTER TABLE whole RENAME TO thing", "ALTER TABLE whole RENAME id TO number",
                               "DROP TABLE part", "DROP TABLE whole"}) {
        REQUIRE_OK(world.sql("BEGIN"));
        REQUIRE_OK(world.sql(change));
        REQUIRE_OK(world.sql("ROLLBACK"));
    }
    REQUIRE_OK(world.sql("DELETE FROM whole WHERE id = 7"));
    CHECK(rows(world, "SELECT whole FROM part") == "8");
}

TEST_SUITE_END();

}  // namespace test
