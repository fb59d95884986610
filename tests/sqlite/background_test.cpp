#include <algorithm>

#include <tabula/sqlite.hpp>

#include "support.hpp"
#include "thread_stacks.hpp"

namespace test {

TEST_CASE("a background save holds the moment at which it began, while the game goes on") {
    const TempFolder folder;
    std::optional<BackgroundSave> saving;
    std::uint64_t checksum = 0;
    std::vector<double> reported;
    {
        TestWorld world;
        world.spawn_many(5000, Health{}, Label{"a name too long to lie inside its string"}).ok();
        checksum = world.checksum();
        saving.emplace(world, folder / "a.db",
                       SaveOptions{.progress = [&](double fraction) { reported.push_back(fraction); }});
        for (int frame = 0; frame < 20; ++frame) {
            world.query<Health, Label>().each(
                [](Health& health, Label& label) { label.text = std::to_string(--health.hp); });
            world.destroy(world.entities().front());
            CHECK(world.snapshot().checksum() != checksum);
            CHECK(saving->progress() <= 1);
        }
    }
    REQUIRE_OK(saving->wait());
    CHECK(saving->done());
    CHECK(reported.size() > 2);
    CHECK(std::ranges::is_sorted(reported));
    CHECK(saving->progress() == 1);
    TestWorld loaded;
    REQUIRE_OK(load(loaded, folder / "a.db"));
    CHECK(loaded.checksum() == checksum);
}

TEST_CASE("when the system refuses threads, saves and parallel loops run on the caller" *
          doctest::skip(!ThreadStacks::works)) {
    const TempFolder folder;
    const ThreadStacks impossible(std::numeric_limits<std::size_t>::max() / 2);
    TestWorld world({.threads = 4});
    world.spawn_many(5000, Health{1, 0}).ok();
    world.query<Health>().each_parallel([](Health& health) { ++health.hp; });
    CHECK(rows(world, "SELECT sum(hp) FROM health") == "10000");
    BackgroundSave saving(world, folder / "a.db");
    CHECK(saving.done());
    CHECK_OK(saving.wait());
}

TEST_CASE("a background save's error is collected or reported, and the last save to a file stays") {
    const TempFolder folder;
    TestWorld world;
    world.spawn_many(3000, Health{}).ok();
    CHECK(fails(BackgroundSave(world, folder / "no/such.db").wait(), ErrorCode::io, "no/such.db"));
    {
        const BackgroundSave forgotten(world, folder / "no/such.db");
    }
    CHECK(world.take_errors().size() == 1);

    std::vector<BackgroundSave> saves;
    for (int i = 0; i < 4; ++i) saves.emplace_back(world, folder / "a.db");
    world.clear();
    REQUIRE_OK(save(world, folder / "a.db"));
    for (BackgroundSave& saving : saves) CHECK_OK(saving.wait());
    CHECK_OK(load(world, folder / "a.db", {.refuse_edited = true}));
    CHECK(world.size() == 0);
    CHECK(folder.file_count() == 1);
}

TEST_CASE("a part is read in the background while the game goes on, and may outlive its world") {
    std::optional<BackgroundRead> reading;
    {
        TestWorld old;
        REQUIRE_OK(old.spawn_many(3000, Health{1, 0}, Label{"a name too long to lie inside its string"}));
        TestWorld world;
        REQUIRE_OK(world.spawn_many(100, Health{}, Label{}));
        REQUIRE_OK(add_patch(world, {.number = 1, .sql = "UPDATE health SET hp = 2"}));
        reading.emplace(world, *save_to_bytes(old));
        for (int frame = 0; frame < 20; ++frame) {
            world.query<Health>().each([](Health& health) { --health.hp; });
            REQUIRE_OK(world.sql("CREATE TABLE t" + std::to_string(frame) + " (n)"));
            CHECK(reading->progress() <= 1);
        }
    }
    const Result<WorldPart> part = reading->wait();
    REQUIRE_OK(part);
    CHECK(reading->done());
    CHECK(reading->progress() == 1);
    TestWorld world;
    CHECK(world.merge(*part)->notes == std::vector<std::string>{"applied patch 1"});
    CHECK(world.query<const Health>().sum(&Health::hp) == 6000);
}

TEST_CASE("work in the background can be cancelled") {
    const TempFolder folder;
    TestWorld world;
    REQUIRE_OK(world.spawn_many(3000, Health{}));
    std::atomic<bool> cancel = false;
    const Progress stop = [&](double) { cancel = true; };
    SUBCASE("a save") {
        CHECK(fails(BackgroundSave(world, folder / "a.db", {.progress = stop, .cancel = &cancel}).wait(),
                    ErrorCode::cancelled));
        CHECK(folder.file_count() == 0);
    }
    SUBCASE("a read") {
        CHECK(
            fails(BackgroundRead(world, *save_to_bytes(world), {.progress = stop, .cancel = &cancel}).wait(),
                  ErrorCode::cancelled));
    }
    SUBCASE("a read, through its object") {
        if (!has_threads) return;
        std::atomic<bool> asked = false;
        BackgroundRead reading(world, *save_to_bytes(world),
                               {.progress = [&](double) { asked.wait(false); }});
        reading.cancel();
        asked = true;
        asked.notify_all();
        CHECK(fails(reading.wait(), ErrorCode::cancelled));
    }
    SUBCASE("a read that is dropped is no error, unless it has failed") {
        {
            const BackgroundRead dropped(world, *save_to_bytes(world));
        }
        CHECK(world.take_errors().empty());
        {
            const BackgroundRead dropped(world, folder / "missing.db");
        }
        CHECK(world.take_errors().size() == 1);
    }
}

}  // namespace test
