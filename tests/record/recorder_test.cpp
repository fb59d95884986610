// What is recorded, and to whom it is put down.
#include <random>
#include <thread>

#include "../touchy.hpp"
#include "recorded.hpp"

namespace test {

TEST_SUITE_BEGIN("record");

TEST_CASE("each change has its frame and its system, on any number of threads") {
    for (const unsigned threads : {1U, 4U}) {
        RecordedGame game(threads);
        // It overlaps "poison" only once "walk" is done, and "heal" starts before it.
        game.schedule.add("trip", [](Query<Position> units) { units.each([](Position& at) { at.y += 2; }); })
            .add("heal", [](Query<Health> units) { units.each([](Health& health) { health.hp += 3; }); })
            .add("breed", [](Commands& commands) { commands.spawn(Velocity{1, 0}); })
            .when([](const Tide& tide) { return tide.level == 2; });
        const Recorder recorder = *Recorder::start(game.schedule);
        game.play(2);
        CHECK(rows(game.world,
                   "SELECT system, table_name, column_name, old, new FROM tabula_changes WHERE frame = 2") ==
              "poison|health|hp|12|11;walk|position|x|1.0|2.0;rise|tide|level|1|2;trip|position|y|2.0|4.0;"
              "heal|health|hp|11|14;"
              "breed|tabula_keys|entity|NULL|1025;breed|velocity|entity|NULL|1025;breed|velocity|x|NULL|1.0;"
              "breed|velocity|y|NULL|0.0");
        CHECK(rows(game.world, "SELECT hp FROM health AS OF FRAME 1") == "12");
        CHECK(rows(game.world, "SELECT count(*) FROM velocity AS OF FRAME 1") == "0");
        CHECK(rows(game.world, "SELECT frame, entities FROM tabula_frames") == "0|1;1|1;2|2");
    }
}

TEST_CASE(
    "changes from outside a system are put down to the console, a load, a restore, a mark or the game") {
    RecordedGame game;
    const Bytes saved = *save_to_bytes(game.world);
    game.world.set(Tide{5});
    const Snapshot before_recording = game.world.snapshot();
    game.world.set(Tide{0});
    Recorder recorder = *Recorder::start_manual(game.world);
    const auto set_hp = [&](int hp) { game.world.set(game.unit, Health{hp, 0}); };
    set_hp(1);
    game.ask("UPDATE health SET hp = 2");
    REQUIRE_OK(load(game.world, saved));
    recorder.mark("physics");
    set_hp(3);
    REQUIRE_OK(game.world.restore(before_recording));
    game.play(1);
    set_hp(4);
    recorder.end_frame();
    set_hp(5);
    CHECK(game.ask(".why 1 health.hp") ==
          "frame,system,old,new\n1,game,10,1\n1,console,1,2\n1,load,2,10\n1,physics,10,3\n1,restore,3,10\n1,"
          "poison,10,9\n"
          "1,physics,9,4\n2,game,4,5\n");
    CHECK(rows(game.world, "SELECT frame, checksum IS NULL FROM tabula_frames") == "0|0;1|0;2|1");
}

TEST_CASE("the frames that last through random rollbacks are those that the game would name") {
    for (unsigned seed = 1; seed <= seed_count(10); ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        RecordedGame game;
        Recorder recorder = *Recorder::start(game.schedule, {.holds_game_up = true});
        struct Timeline {
            std::string checksums;
            std::string teams;
            Snapshot snapshot = {};
        };
        Timeline now{fmt::format("{:016x}", game.world.checksum()), "0"};
        std::vector<Timeline> kept;
        for (int step = 1; step <= 60; ++step) {
            if (const auto choice = random() % 6; choice == 0) {
                kept.push_back({now.checksums, now.teams, game.world.snapshot()});
            } else if (choice == 1 && !kept.empty()) {
                now = kept[random() % kept.size()];
                REQUIRE_OK(game.world.restore(now.snapshot));
            } else if (choice == 2) {
                game.world.update<Health>(game.unit, [&](Health& health) { health.team = step; });
                now.teams += fmt::format(";{}", step);
                game.world.snapshot();  // so that the next change is a step of its own
            } else {
                game.play(1);
                now.checksums += fmt::format(";{:016x}", game.world.checksum());
            }
        }
        CHECK(rows(game.world, "SELECT checksum FROM tabula_frames WHERE checksum NOT NULL") ==
              now.checksums);
        CHECK(rows(game.world,
                   "SELECT 0 UNION ALL SELECT new FROM tabula_changes WHERE column_name = 'team' AND NOT "
                   "replaced") == now.teams);
        const int frames = game.world.find<Tide>()->level;
        for (int frame = frames; frame >= 0; frame -= 3)
            CHECK(rows(game.world, fmt::format("SELECT level FROM tide AS OF FRAME {}", frame)) ==
                  std::to_string(frame));
    }
}

TEST_CASE("a rollback's frames stay, and are marked as replaced") {
    RecordedGame game;
    const Recorder recorder = *Recorder::start(game.schedule);
    game.play(1);
    const Snapshot first = game.world.snapshot();
    game.play(2);
    REQUIRE_OK(game.world.restore(first));
    game.play(1);
    CHECK(rows(game.world,
               "SELECT frame, system, new, replaced FROM tabula_changes WHERE table_name = 'tide'") ==
          "1|rise|1|0;2|rise|2|1;3|rise|3|1;4|restore|1|1;2|rise|2|0");
    CHECK(fails(game.world.sql("SELECT * FROM tide AS OF FRAME 3"), ErrorCode::not_found, "from 0 to 2"));
}

TEST_CASE("a game can number its own frames") {
    RecordedGame game;
    Snapshot taken_in_frame;
    game.schedule.add("keep", [&](World& world) {
        taken_in_frame = world.find<Tide>()->level == 2 ? world.snapshot() : taken_in_frame;
    });
    const auto frames = [&] { return rows(game.world, "SELECT group_concat(frame) FROM tabula_frames"); };
    SUBCASE("and go back with them") {
        const Recorder recorder = *Recorder::start(
            game.schedule,
            {.frame_number = [&] { return 100U + static_cast<unsigned>(game.world.find<Tide>()->level); }});
        game.play(1);
        const Bytes saved = *save_to_bytes(game.world);
        game.play(4);
        REQUIRE_OK(game.world.restore(taken_in_frame));
        game.play(1);
        CHECK(frames() == "100,101,102,103");
        REQUIRE_OK(load(game.world, saved));
        game.play(1);
        CHECK(frames() == "100,101,102");
    }
    SUBCASE("or set its number back after the restore") {
        std::uint64_t count = 0;
        game.schedule.add("count", [&] { ++count; });
        const Recorder recorder = *Recorder::start(game.schedule, {.frame_number = [&] { return count; }});
        game.play(4);
        REQUIRE_OK(game.world.restore(taken_in_frame));
        count = 2;
        game.play(1);
        CHECK(game.ask(".why tide.level") == "frame,system,old,new\n1,rise,0,1\n2,rise,1,2\n3,rise,2,3\n");
    }
    SUBCASE("or count on after an undo") {
        std::uint64_t count = 0;
        game.schedule.add("count", [&] { ++count; });
        const Recorder recorder = *Recorder::start(game.schedule, {.frame_number = [&] { return count; }});
        game.play(4);
        REQUIRE_OK(game.world.restore(taken_in_frame));
        CHECK(frames() == "0,1,2,3,4");
        game.play(1);
        CHECK(frames() == "0,1,2,3,4,5");
        CHECK(rows(game.world, "SELECT count(*) FROM tabula_changes WHERE replaced") == "0");
    }
}

TEST_CASE("a snapshot from before the start stands for the first frame") {
    RecordedGame game;
    game.world.history().record(0);
    const Recorder recorder = *Recorder::start(game.schedule);
    game.play(3);
    REQUIRE_OK(game.world.history().rewind(0));
    game.play(1);
    CHECK(game.ask(".why tide.level") == "frame,system,old,new\n1,rise,0,1\n");
}

TEST_CASE(
    "a system is blamed for its hooks and for what it did before it threw, but not for the game's commands") {
    RecordedGame game;
    game.world.on_insert<Velocity>(
        [](World& world, Entity entity, const Velocity&) { world.commands().set(entity, Label{"fast"}); });
    game.schedule.add("push", [&](World& world) { world.set(game.unit, Velocity{}); })
        .add("fail",
             [](Query<Health> units) {
                 units.each([](Health& health) { health.team = 7; });
                 throw std::runtime_error("on purpose");
             })
        .when([](const Tide& tide) { return tide.level == 1; });
    const Recorder recorder = *Recorder::start(game.schedule);
    CHECK_THROWS(game.schedule.run());
    game.world.commands().remove<Label>(game.unit);
    game.play(1);
    CHECK(game.ask(".why 1 health.team") == "frame,system,old,new\n1,fail,0,7\n");
    CHECK(game.ask(".why 1 label.text") == "frame,system,old,new\n1,push,,fast\n2,commands,fast,\n");
}

TEST_CASE("tables may come, change and go") {
    RecordedGame game;
    Recorder recorder = *Recorder::start(game.schedule);
    for (const char* sql : {"CREATE TABLE loot (entity, gold INT); INSERT INTO loot VALUES (1, 5)",
                            "ALTER TABLE loot ADD gems INT DEFAULT 1", "UPDATE loot SET gems = 2",
                            "DROP TABLE loot; CREATE TABLE loot (entity, gold INT, gems INT DEFAULT 1)"}) {
        CHECK(game.ask(sql).empty());
        game.play(1);
    }
    CHECK(game.ask(".why 1 loot.gems") ==
          "frame,system,old,new\n2,console,,1\n3,console,1,2\n4,console,2,\n");
    CHECK(game.ask(".first SELECT 1 FROM loot WHERE gems = 2") == "frame\n3\n");
    CHECK(rows(game.world, "SELECT gold, gems FROM loot AS OF FRAME 3") == "5|2");
    CHECK(fails(game.world.sql("SELECT * FROM loot AS OF FRAME 1"), ErrorCode::mismatch, "altered"));
}

TEST_CASE("some tables can be recorded alone") {
    RecordedGame game;
    CHECK(fails(Recorder::start(game.schedule, {.tables = {"helth"}}), ErrorCode::not_found, "did you mean"));
    Recorder recorder = *Recorder::start(game.schedule, {.tables = {"Health"}});
    game.play(2);
    CHECK(rows(game.world, "SELECT DISTINCT table_name FROM tabula_changes") == "health");
    for (const char* asked :
         {".why 1 position.x", "SELECT * FROM position AS OF FRAME 1", ".first SELECT 1 FROM position",
          "SELECT * FROM tabula_changes WHERE table_name = 'position'"})
        CHECK(says(game.ask(asked), "not among the tables that were recorded"));
    CHECK(fails(recorder.recording().load(game.world, 1), ErrorCode::invalid, "only some tables"));
    TestWorld tool;
    REQUIRE_OK(recorder.recording().show_in(tool));
    CHECK(rows(tool, "SELECT name, rows FROM tabula_tables") == "health|1;inactive|0");
}

TEST_CASE("what cannot be recorded is refused") {
    RecordedGame game;
    CHECK(fails(game.world.sql("SELECT * FROM tabula_changes"), ErrorCode::not_found, "no recording"));
    CHECK(fails(Recorder::start_manual(game.world, {.max_bytes = 1000}), ErrorCode::invalid, "max_bytes"));
    CHECK(fails(Recorder::start_manual(game.world, {.seconds = -1}), ErrorCode::invalid, "seconds"));
    CHECK(fails(Recorder::start_manual(game.world, {.file = TempFolder() / "gone/a.rec"}), ErrorCode::io,
                "a.rec"));
    {
        Recorder recorder = *Recorder::start(game.schedule);
        CHECK(fails(Recorder::start_manual(game.world), ErrorCode::busy, "already"));
        CHECK(fails(recorder.end_frame(), ErrorCode::invalid, "schedule"));
        CHECK(fails(game.world.sql("DELETE FROM tabula_changes"), ErrorCode::invalid, "only be read"));
        CHECK(fails(recorder.recording().show_in(game.world), ErrorCode::invalid, "new world"));
    }
    CHECK(fails(game.world.sql("SELECT * FROM tabula_changes"), ErrorCode::not_found, "no recording"));
    game.world.spawn(Label{std::string(200'000, 'x')});
    CHECK(fails(Recorder::start_manual(game.world, {.max_bytes = 1 << 20}), ErrorCode::limit,
                "must be at least"));
}

TEST_CASE("the oldest frames go to keep a recording within its limits") {
    const TempFolder folder;
    constexpr std::uint64_t limit = 1 << 20;
    RecordedGame game;
    const Entity sign = game.world.spawn(Label{""});
    game.schedule.add("write", [&](World& world) {
        world.set(sign, Label{std::string(9000, 'x') + std::to_string(world.find<Tide>()->level)});
    });
    SUBCASE("bytes") {
        for (const std::filesystem::path& file : {std::filesystem::path(), folder / "a.rec"}) {
            Recorder recorder =
                *Recorder::start(game.schedule, {.file = file, .max_bytes = limit, .holds_game_up = true});
            const int before = game.world.find<Tide>()->level;
            game.play(400);
            REQUIRE_OK(recorder.stop());
            const Recording recording = file.empty() ? recorder.recording() : *Recording::open(file);
            CHECK(recording.last_frame() == 400);
            CHECK(recording.first_frame() > 280);
            CHECK(recording.first_frame() < 350);
            CHECK(rows(game.world, fmt::format("SELECT level - {} FROM tide AS OF FRAME {}", before,
                                               recording.first_frame())) ==
                  std::to_string(recording.first_frame()));
        }
        CHECK(std::filesystem::file_size(folder / "a.rec") <= limit);
    }
    SUBCASE("under a reader") {
        Recorder recorder = *Recorder::start(
            game.schedule, {.file = folder / "a.rec", .max_bytes = limit, .holds_game_up = true});
        TestWorld tool;
        REQUIRE_OK(Recording::open(folder / "a.rec")->show_in(tool));
        game.play(200);
        REQUIRE_OK(recorder.stop());
        CHECK(fails(Recording::open(folder / "a.rec")->load(tool, 0), ErrorCode::not_found, "goes from"));
        Console console(tool, {.output = [&](std::string_view text) { game.printed = text; }});
        console.feed(".first SELECT 1 FROM tide\n");
        CHECK(says(game.printed, "dropped"));
    }
    SUBCASE("seconds") {
        Recorder recorder = *Recorder::start(game.schedule, {.seconds = 0.02});
        for (int frame = 0; frame < 140; ++frame, std::this_thread::sleep_for(std::chrono::milliseconds(5)))
            game.play(1);
        game.play(1);
        REQUIRE_OK(recorder.stop());
        CHECK(recorder.recording().first_frame() > 0);
        // No frame counts as more than a quarter of a second.
        Recorder longer = *Recorder::start(game.schedule, {.seconds = 10});
        game.play(39);
        REQUIRE_OK(longer.stop());
        CHECK(longer.recording().first_frame() == 0);
    }
}

TEST_CASE("a step that does not fit leaves a gap, which is marked") {
    RecordedGame game;
    Recorder recorder = *Recorder::start(game.schedule, {.max_bytes = 1 << 20});
    const Snapshot start = game.world.snapshot();
    game.world.spawn(Label{std::string(2'000'000, 'x')});
    game.play(1);
    CHECK(says(game.ask(".first SELECT 1 FROM label"), "later frames could not be recorded"));
    REQUIRE_OK(game.world.restore(start));
    game.play(3);
    CHECK(fails(recorder.stop(), ErrorCode::limit, "has a gap"));
    CHECK(game.world.take_errors().size() == 1);
    CHECK(rows(game.world, "SELECT frame, follows_gap FROM tabula_frames") == "0|0;3|1");
    CHECK(game.ask(".why 1 health.hp") == "frame,system,old,new\n3,gap,10,7\n");
    CHECK(
        fails(game.world.sql("SELECT * FROM tide AS OF FRAME 2"), ErrorCode::not_found, "skips from 0 to 3"));
}

TEST_CASE("a state that outgrows a sixth of the limit is not recorded until it shrinks") {
    RecordedGame game;
    Recorder recorder = *Recorder::start(game.schedule, {.max_bytes = 1 << 20});
    const Entity large = game.world.spawn(Label{std::string(200'000, 'x')});
    game.play(2);
    CHECK(recorder.recording().last_frame() == 0);
    game.world.destroy(large);
    game.play(1);
    CHECK(fails(recorder.stop(), ErrorCode::limit, "max_bytes must be at least"));
    game.world.take_errors();
    CHECK(rows(game.world, "SELECT frame, follows_gap FROM tabula_frames") == "0|0;3|1");
}

namespace {

std::atomic<bool> is_writer_held = false;

/// Reading its value holds up any thread but the game's.
struct Sluggish {
    int value = 0;
};
int read_sluggishly(const Sluggish& sluggish) {
    static const std::thread::id games = std::this_thread::get_id();
    while (is_writer_held && std::this_thread::get_id() != games) std::this_thread::yield();
    return sluggish.value;
}
TABULA_AS(Sluggish, int, read_sluggishly, [](int value) { return Sluggish{value}; });
struct Ballast {
    Sluggish count;
    std::array<char, 1 << 20> unlisted = {};
};
TABULA_TABLE(Ballast, "ballast", count);

}  // namespace

TEST_CASE("no change is lost to a row whose copy throws") {
    TestWorld world;
    const std::vector<Entity> all = *world.spawn_many(2100, Touchy(), Health{});
    Recorder recorder = *Recorder::start_manual(world, {.holds_game_up = true});
    for (const int copies : {0, 1030, 2099}) {
        world.query<Touchy, Health>().each([](Touchy& row, Health& health) { health.hp = ++row.value; });
        Touchy::copies_left = copies;
        CHECK_THROWS(recorder.mark("next"));
        recorder.end_frame();
        TestWorld replayed;
        REQUIRE_OK(recorder.recording().show_in(replayed));
        CHECK(replayed.checksum() == world.checksum());
    }
}

TEST_CASE("a paused game does not keep the copies that were packed") {
    TestWorld world;
    const Entity entity = world.spawn(Touchy());
    Recorder recorder = *Recorder::start_manual(world);
    for (int step = 0; step < 50; ++step) {
        world.set(entity, Touchy(step));
        recorder.mark(std::to_string(step));
    }
    recorder.end_frame();
    // The live row, and the recorder's copies of the first frame and the last.
    constexpr int needed = 3;
    for (int tries = 0; tries < 6000 && Touchy::alive > needed; ++tries)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    CHECK(Touchy::alive <= needed);
}

TEST_CASE("if the writer falls behind the game goes on, and the gap is marked" *
          doctest::skip(!has_threads)) {
    RecordedGame game;
    const auto ballast = std::make_unique<Ballast>();
    const Entity heavy = game.world.spawn();
    game.world.set(heavy, *ballast);
    game.schedule.add("count",
                      [](Query<Ballast> all) { all.each([](Ballast& each) { ++each.count.value; }); });
    Recorder recorder = *Recorder::start(game.schedule);
    SUBCASE("with a rollback in it") {
        game.play(2);
        const Snapshot second = game.world.snapshot();
        is_writer_held = true;
        game.play(48);
        REQUIRE_OK(game.world.restore(second));
        game.play(8);
        is_writer_held = false;
        REQUIRE_OK(recorder.stop());
        CHECK(rows(game.world, "SELECT group_concat(frame) FROM tabula_frames") == "0,1,2,11");
        return;
    }
    is_writer_held = true;
    game.play(50);
    is_writer_held = false;
    recorder.recording();
    SUBCASE("and ends when a paused game is asked") {
        CHECK(rows(game.world, "SELECT max(frame), checksum, follows_gap FROM tabula_frames") == "51|NULL|1");
    }
    SUBCASE("and ends with a frame") {}
    game.play(2);
    CHECK(rows(game.world, "SELECT frame FROM tabula_frames WHERE follows_gap") == "51");
    CHECK(
        rows(game.world, "SELECT system, new FROM tabula_changes WHERE table_name = 'tide' AND frame > 50") ==
        "gap|51;rise|52");
    CHECK(rows(game.world, "SELECT frame FROM tabula_changes WHERE table_name = 'tide' AND system = 'gap'") ==
          "51");
    CHECK(rows(game.world, "SELECT sum(new - old) FROM tabula_changes WHERE table_name = 'tide'") == "52");
}

TEST_SUITE_END();
}  // namespace test
