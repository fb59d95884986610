#include "../touchy.hpp"
#include "support.hpp"

namespace test {
namespace {

struct Resource {
    std::unique_ptr<int> body;
    Entity other;
};
TABULA_TABLE(Resource, transient("handle"), other);

struct alignas(64) CacheLine {
    int value;
    int undescribed;
};
TABULA_TABLE(CacheLine, "aligned", value);

std::string show(const std::vector<Difference>& differences) {
    std::string text;
    for (const Difference& cell : differences) {
        text += cell.table + ' ' + std::to_string(cell.entity.id()) + ' ' + cell.column + ' ' +
                cell.before.as_text() + '>' + cell.after.as_text() + ';';
    }
    return text;
}

}  // namespace

TEST_SUITE_BEGIN("world");

TEST_CASE("a restore undoes the first use of a table, as often as asked") {
    TestWorld world;
    world.index(&Health::team);
    const Entity orc = world.spawn(Health{10, 1});
    Statement of_team = *world.prepare("SELECT count(*) FROM health WHERE team = 1");
    const Snapshot start = world.snapshot();
    const std::uint64_t checksum = world.checksum();
    Entity first;
    for (int round = 0; round < 3; ++round) {
        const Entity added = world.spawn(Label{"new"}, Health{5, 1});
        CHECK(added == (round == 0 ? first = added : first));
        world.update<Health>(orc, [](Health& health) { health.team = 2; });
        REQUIRE_OK(world.restore(start));
        CHECK(world.checksum() == checksum);
        CHECK(start.checksum() == checksum);
        CHECK(!world.alive(added));
        CHECK(world.query<Label>().count() == 0);
        CHECK(world.lookup(&Health::team, 1) == orc);
        CHECK(of_team.run()->rows[0][0] == 1);
        CHECK_OK(world.check_integrity());
    }
    CHECK(world.timeline() == 3);
    world.set(Clock{9});
    REQUIRE_OK(world.restore(start));
    CHECK(world.find<Clock>()->dt == Clock{}.dt);
}

TEST_CASE("a world that keeps guessing wrongly ends as one that never did") {
    const auto play = [](World& world, int frame, int input) {
        for (int i = 0; i < input * 40; ++i)
            i % 3 == 0 ? world.spawn(Health{frame, i}) : world.spawn(Health{i, frame}, Label{"x"});
        world.query<Health>().each([&](Entity entity, Health& health) {
            if (++health.hp % 11 == input) world.commands().destroy(entity);
        });
        CHECK_OK(world.commands().apply());
    };
    TestWorld straight;
    TestWorld guessing;
    for (int frame = 0; frame < 100; ++frame) {
        play(straight, frame, frame % 5);
        guessing.history().record(static_cast<std::uint64_t>(frame));
        for (int ahead = 0; ahead < frame % 4; ++ahead) {
            play(guessing, frame + ahead, 7 - ahead);
            guessing.history().record(static_cast<std::uint64_t>(frame) + static_cast<std::uint64_t>(ahead) +
                                      1);
        }
        REQUIRE_OK(guessing.history().rewind(static_cast<std::uint64_t>(frame)));
        play(guessing, frame, frame % 5);
    }
    CHECK(straight.checksum() == guessing.checksum());
    CHECK(rows(straight, "SELECT * FROM health") == rows(guessing, "SELECT * FROM health"));
    CHECK(diff(straight.snapshot(), guessing.snapshot()).empty());
    for (int i = 0; i < 100; ++i) {
        CHECK(straight.spawn(Position{}) == guessing.spawn(Position{}));
        CHECK(straight.spawn(Health{}) == guessing.spawn(Health{}));
    }
}

TEST_CASE("a snapshot outlives its world, and restores into another") {
    Snapshot snapshot;
    Entity orc;
    {
        TestWorld world;
        world.destroy(world.spawn(Label{}, CacheLine{}));
        orc = world.spawn(Label{std::string(100, 'o')}, CacheLine{1, 2});
        REQUIRE_OK(world.sql("CREATE VIEW sizes AS SELECT length(text) FROM label"));
        snapshot = world.snapshot();
    }
    CHECK(snapshot.alive(orc));
    CHECK(snapshot.find<Label>(Entity(orc.slot(), 0)) == nullptr);
    CHECK(reinterpret_cast<std::uintptr_t>(snapshot.find<CacheLine>(orc)) % 64 == 0);
    CHECK(snapshot.sql("SELECT * FROM sizes")->rows[0][0] == 100);
    CHECK(fails(snapshot.sql("DELETE FROM label"), ErrorCode::invalid, "only be read"));
    TestWorld other;
    CHECK(fails(other.restore(snapshot), ErrorCode::mismatch, "no table \"aligned\""));
    other.spawn(CacheLine{}, Label{});
    REQUIRE_OK(other.restore(snapshot));
    CHECK(other.checksum() == snapshot.checksum());
    CHECK(other.find<CacheLine>(orc)->undescribed == 2);
    CHECK(reinterpret_cast<std::uintptr_t>(other.find<CacheLine>(orc)) % 64 == 0);
}

TEST_CASE("snapshots share the pages that were not written, and give their memory back") {
    CountingAllocator allocator;
    TestWorld world({.allocator = &allocator});
    const std::vector<Entity> all = *world.spawn_many(10'240, Position{});
    const std::size_t live = allocator.bytes;
    constexpr std::size_t page = 1024 * sizeof(Position);
    {
        const Snapshot first = world.snapshot();
        CHECK(allocator.bytes == live + 10 * page);
        world.set(all[5], Position{1, 1});
        world.checksum();
        const Snapshot second = world.snapshot();
        REQUIRE_OK(world.restore(first));
        const Snapshot third = world.snapshot();
        CHECK(allocator.bytes == live + 11 * page);
    }
    CHECK(allocator.bytes == live);
}

TEST_CASE("a restore that is refused changes nothing") {
    TestWorld world;
    const Entity orc = world.spawn(Health{1, 1});
    world.spawn(Health{1, 1});
    REQUIRE_OK(world.sql("CREATE TABLE mod (a INT)"));
    const Snapshot start = world.snapshot();
    world.set(orc, Health{2, 2});
    Snapshot midway;
    world.query<Health>().each([&](Health&) {
        CHECK(fails(world.restore(start), ErrorCode::busy));
        midway = world.snapshot();
    });
    CHECK(fails(world.restore(midway), ErrorCode::invalid, "inside a loop"));
    CHECK(fails(world.restore({}), ErrorCode::invalid, "empty"));
    CHECK_OK(world.transaction([&] { CHECK(fails(world.restore(start), ErrorCode::busy)); }));
    for (const char* change : {"CREATE TABLE other (a)", "ALTER TABLE mod ADD b", "DROP TABLE mod",
                               "CREATE UNIQUE INDEX one ON health (hp)"}) {
        TestWorld changed;
        changed.define<Health>();
        REQUIRE_OK(changed.sql("CREATE TABLE mod (a INT)"));
        CHECK_OK(changed.restore(world.snapshot()));
        REQUIRE_OK(changed.sql(change));
        CHECK(fails(changed.restore(start), ErrorCode::mismatch));
        CHECK(changed.find<Health>(orc)->hp == 2);
    }
    world.ordered_index(&Health::hp);
    world.commands().spawn(Health{});
    CHECK(fails(world.restore(world.snapshot()), ErrorCode::invalid, "commands were waiting"));
    CHECK_OK(world.restore(start));
    CHECK(world.commands().size() == 0);
}

TEST_CASE("a row whose copy throws leaves snapshot and restore undone") {
    {
        TestWorld world;
        for (int i = 0; i < 4; ++i) world.spawn(Touchy(i), Health{});
        const Snapshot start = world.snapshot();
        world.query<Touchy, Health>().each(
            [](Touchy& touchy, Health& health) { touchy.value = health.hp = 9; });
        const std::uint64_t checksum = world.checksum();
        for (int copies = 0; copies < 4; ++copies) {
            Touchy::copies_left = copies;
            CHECK_THROWS(world.snapshot());
            Touchy::copies_left = copies;
            CHECK_THROWS(world.restore(start));
            CHECK(world.checksum() == checksum);
        }
        CHECK_OK(world.restore(start));
        CHECK(world.checksum() == start.checksum());
    }
    CHECK(Touchy::alive == 0);
}

TEST_CASE("a restore fires hooks, and keeps only the transient rows of living keys") {
    std::string heard;
    TestWorld world;
    const Entity kept = world.spawn(Health{1, 0});
    const Entity replaced = world.spawn(Health{2, 0});
    const Snapshot start = world.snapshot();
    world.destroy(replaced);
    const Entity usurper = world.spawn(Health{3, 0});
    REQUIRE(usurper.slot() == replaced.slot());
    world.set(kept, Resource{std::make_unique<int>(7), usurper});
    world.set(usurper, Resource{std::make_unique<int>(8), kept});
    world.reference(&Resource::other, OnDelete::set_null);
    world.on_remove<Resource>(
        [&](Entity, const Resource& handle) { heard += " freed " + std::to_string(*handle.body); });
    world.on_remove<Health>([&](Entity, const Health& health) { heard += " -" + std::to_string(health.hp); });
    world.on_insert<Health>([&](Entity entity, const Health&) {
        heard += " +" + std::to_string(world.find<Health>(entity)->hp);
    });
    REQUIRE_OK(world.restore(start));
    CHECK(heard == " -3 freed 8 +2");
    CHECK(!world.has<Resource>(replaced));
    CHECK(!world.find<Resource>(kept)->other);
    CHECK(fails(world.sql("CREATE TABLE lasting (h ENTITY REFERENCES handle)"), ErrorCode::invalid,
                "transient"));
}

TEST_CASE("a diff names table, entity, column and both values") {
    TestWorld world;
    const Entity orc = world.spawn(Health{1, 0});
    const Entity elf = world.spawn(Health{2, 0});
    const Snapshot before = world.snapshot();
    world.set(orc, Health{1, 4});
    world.destroy(elf);
    CHECK(show(diff(before, world.snapshot())) ==
          "tabula_keys 2 entity 2>;health 1 team 0>4;health 2 entity 2>;health 2 hp 2>;health 2 team 0>;");
    CHECK(diff(before, world.snapshot(), 2).size() == 2);
    REQUIRE_OK(world.restore(before));
    world.destroy(world.spawn(Health{}));
    CHECK(show(diff(before, world.snapshot())) == "tabula_keys 3 next_generation 0>1;");
}

TEST_CASE("SQL joins now with an earlier frame, by key and not by slot") {
    TestWorld world;
    world.history().keep(3);
    const Entity orc = world.spawn(Health{10, 0});
    const Entity elf = world.spawn(Health{20, 0});
    CHECK(rows(world, "SELECT * FROM health AS OF FRAME 0").find("is empty") != std::string::npos);
    for (std::uint64_t frame = 0; frame < 5; ++frame) {
        world.history().record(frame);
        world.update<Health>(orc, [](Health& health) { --health.hp; });
    }
    world.destroy(elf);
    world.spawn(Health{30, 0});
    CHECK(
        rows(world,
             "SELECT entity, h.hp - old.hp FROM health h JOIN health AS OF FRAME 2 AS old USING (entity)") ==
        "1|-3");
    CHECK(rows(world, "SELECT hp FROM health old AS OF FRAME (SELECT max(frame) FROM tabula_frames) - 1") ==
          "7;20");
    Statement at = *world.prepare("SELECT min(hp) FROM health AS OF FRAME ?");
    CHECK(at.run({4})->rows[0][0] == 6);
    CHECK(at.run({2})->rows[0][0] == 8);
    CHECK(fails(at.run({1}), ErrorCode::not_found, "goes from 2 to 4"));
    CHECK(fails(at.run({"soon"}), ErrorCode::mismatch));
    CHECK(fails(world.sql("SELECT 1 FROM health h, health AS OF FRAME h.hp"), ErrorCode::not_found));
    CHECK_OK(world.sql(
        "UPDATE health SET hp = old.hp FROM health AS OF FRAME 2 old WHERE old.entity = health.entity"));
    CHECK(rows(world, "SELECT hp FROM health") == "8;30");
    REQUIRE_OK(world.history().rewind(3));
    CHECK(rows(world, "SELECT * FROM tabula_frames") == "2|2;3|2");
}

TEST_SUITE_END();
}  // namespace test
