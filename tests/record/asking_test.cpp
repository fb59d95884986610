// Reading a recording: its file, SQL, and the console's commands.
#include "../oracle.hpp"
#include "recorded.hpp"

namespace test {

TEST_SUITE_BEGIN("record");

TEST_CASE("a tool reads a recording without the game's code, and a game plays on from any frame") {
    const TempFolder folder;
    RecordedGame game;
    game.world.index(&Health::team);
    REQUIRE_OK(game.world.sql("CREATE VIEW weak AS SELECT entity FROM health WHERE hp < 8"));
    const Metadata metadata = {{"build", 77}, {"player", "Ann"}};
    Recorder recorder = *Recorder::start(game.schedule, {.metadata = metadata});
    game.play(5);
    const std::uint64_t checksum = game.world.checksum();
    REQUIRE_OK(recorder.recording().save(folder / "a.rec"));
    CHECK(*is_recording(folder / "a.rec"));
    CHECK(!*is_save(folder / "a.rec"));
    const Recording recording = *Recording::open(folder / "a.rec");
    CHECK(fails(recording.save(folder / "a.rec"), ErrorCode::invalid, "own file"));

    TestWorld tool;
    CHECK(recording.show_in(tool)->notes.empty());
    CHECK(tool.checksum() == checksum);
    CHECK(rows(tool, "SELECT * FROM weak, (SELECT name FROM tabula_indexes)") == "1|health_team");
    CHECK(rows(tool, "SELECT a.hp - b.hp FROM health AS OF FRAME 1 a JOIN health b USING (entity)") == "4");

    RecordedGame later;
    CHECK(recording.load(later.world, 2)->metadata == metadata);
    later.play(3);
    CHECK(later.world.checksum() == checksum);
    CHECK(fails(recording.load(later.world, 6), ErrorCode::not_found, "frame 6 of a.rec"));
}

TEST_CASE("a frame is loaded with the patches that came after it") {
    RecordedGame game;
    REQUIRE_OK(add_patch(game.world, {.number = 1, .sql = "UPDATE health SET team = 1"}));
    const Recording recording = Recorder::start(game.schedule)->recording();
    REQUIRE_OK(add_patch(game.world, {.number = 2, .sql = "UPDATE health SET hp = 2"}));
    REQUIRE_OK(recording.load(game.world, 0));
    CHECK(rows(game.world, "SELECT hp, team FROM health") == "2|0");
}

TEST_CASE("the recording that the first release of its format wrote still opens") {
    const Result<Recording> recording =
        Recording::open(std::filesystem::path(TABULA_FIXTURES) / "recording_1.rec");
    REQUIRE_OK(recording);
    TestWorld tool;
    REQUIRE_OK(recording->show_in(tool));
    CHECK(rows(tool, "SELECT checksum FROM tabula_frames WHERE frame = 12") ==
          fmt::format("{:016x}", tool.checksum()));
    CHECK(rows(tool,
               "SELECT count(*), sum(replaced), min(replaced OR system <> 'restore') FROM tabula_changes") ==
          "891|422|1");
}

TEST_CASE("a file that is no recording, or is damaged, is refused by name") {
    const TempFolder folder;
    RecordedGame game;
    REQUIRE_OK(save(game.world, folder / "a.db"));
    CHECK(fails(Recording::open(folder / "a.db"), ErrorCode::invalid, "a.db: this is not a recording"));
    CHECK(fails(Recording::open(folder / "none"), ErrorCode::not_found, "no such file"));
    const auto changed_by = [&](const std::string& sql) {
        Recorder recorder = *Recorder::start(game.schedule, {.file = folder / "a.rec"});
        for (int block = 0; block < 3; ++block, recorder.recording()) game.play(1);
        REQUIRE_OK(recorder.stop());
        Oracle(folder / "a.rec").run(sql);
        return Recording::open(folder / "a.rec");
    };
    CHECK(fails(changed_by("PRAGMA user_version = 2"), ErrorCode::invalid, "format 2"));
    CHECK(fails(changed_by("DELETE FROM tabula_blocks WHERE id = 2"), ErrorCode::corrupt,
                "block 2 is missing"));
    CHECK(fails(changed_by("DELETE FROM tabula_blocks WHERE id = 1"), ErrorCode::corrupt, "block 2"));
    CHECK(fails(changed_by("UPDATE tabula_blocks SET outline = x'00' WHERE id = 3"), ErrorCode::corrupt,
                "block 3"));
    const Recording cut = *changed_by("UPDATE tabula_blocks SET steps = substr(steps, 2) WHERE id = 3");
    TestWorld tool;
    CHECK(fails(cut.show_in(tool), ErrorCode::corrupt, "block 3 of the recording: it is damaged"));
    CHECK(tool.tables().size() == 1);
    CHECK_OK(cut.load(tool, 1));
    CHECK(fails(load(tool, folder / "a.rec"), ErrorCode::invalid, "recording"));
}

TEST_CASE("conditions on frame, table and entity pass over what cannot match") {
    const TempFolder folder;
    RecordedGame game;
    Recorder recorder = *Recorder::start(game.schedule, {.file = folder / "a.rec"});
    const Entity late = game.world.spawn(Label{"a"});
    for (int block = 0; block < 4; ++block, recorder.recording()) game.play(1);
    REQUIRE_OK(recorder.stop());
    // If the last block were read, it would be an error.
    Oracle(folder / "a.rec")
        .run("UPDATE tabula_blocks SET steps = x'' WHERE id = (SELECT max(id) FROM tabula_blocks)");
    CHECK(fails(game.world.sql("SELECT count(*) FROM tabula_changes"), ErrorCode::corrupt));
    CHECK(rows(game.world, fmt::format("SELECT count(*) FROM tabula_changes WHERE entity = {}", late.id())) ==
          "3");
    CHECK(rows(game.world,
               "SELECT new FROM tabula_changes WHERE frame BETWEEN 1.5 AND 2 AND 'tide' = table_name") ==
          "2");
    CHECK(rows(game.world,
               "SELECT n, (SELECT new FROM tabula_changes WHERE frame = n AND system = 'poison') "
               "FROM (SELECT 2 AS n UNION ALL SELECT 1)") == "2|8;1|9");
    CHECK(rows(game.world,
               "SELECT hp, c.new FROM health LEFT JOIN tabula_changes c ON c.frame < 2 AND c.column_name = "
               "'x'") == "6|1.0");
    CHECK(says(rows(game.world, "EXPLAIN SELECT * FROM tabula_changes WHERE entity = 1 AND old > new"),
               "skipping by entity"));
}

TEST_CASE("why and first") {
    RecordedGame game;
    game.schedule.add("reap", [](Query<const Health> units, Commands& commands) {
        units.where(col(&Health::hp) <= 7).each([&](Entity entity, const Health&) {
            commands.destroy(entity);
        });
    });
    CHECK(says(game.ask(".why 1 health.hp"), "no recording"));
    const Recorder recorder = *Recorder::start(game.schedule);
    game.play(4);
    CHECK(game.ask(".why 1 Health.\"HP\";") ==
          "frame,system,old,new\n1,poison,10,9\n2,poison,9,8\n3,poison,8,7\n3,reap,7,\n");
    CHECK(game.ask(".why tide.level").ends_with("4,rise,3,4\n"));
    CHECK(game.ask(".why 1") ==
          "frame,system,change\n3,reap,lost position\n3,reap,lost health\n3,reap,ended\n");
    CHECK(says(game.ask(".why 1 health.hpp"), "did you mean"));
    CHECK(says(game.ask(".why health.hp"), "needs a key"));
    CHECK(says(game.ask(".why 1 tide.level"), "singleton"));
    CHECK(says(game.ask(".why 1 health"), "usage"));

    REQUIRE_OK(game.world.sql("CREATE VIEW weak AS SELECT entity FROM health WHERE hp < 9"));
    CHECK(game.ask(".first SELECT * FROM weak JOIN position USING (entity)") == "frame\n2\n");
    CHECK(game.ask(".first SELECT 1 FROM tide WHERE level > 9") == "frame\n");
    CHECK(says(game.ask(".first SELECT 1 FROM tabula_changes"), "min(frame)"));
    CHECK(says(game.ask(".first DELETE FROM health"), "needs a query"));
    CHECK(says(game.ask(".first SELECT hpp FROM health"), "no column"));
}

TEST_CASE("first searches the history where there is no recording") {
    RecordedGame game;
    for (std::uint64_t frame = 1; frame <= 5; game.world.history().record(frame++)) game.play(1);
    CHECK(game.ask(".first SELECT 1 FROM health WHERE hp < 8") == "frame\n3\n");
}

TEST_CASE("a break pauses at the end of the frame, and names the system") {
    RecordedGame game(4);
    game.schedule.add("heal", [](Query<Health> units) {
        units.each([](Health& health) { health.hp += health.hp < 8 ? 5 : 0; });
    });
    CHECK(says(game.ask(".break SELECT 1 FROM health WHERE hp < 8"), "must call"));
    const auto poll = [&](int times) {
        for (; times > 0; --times) game.play(game.console.poll() ? 1 : 0);
        return game.world.find<Tide>()->level;
    };
    poll(1);
    CHECK(game.ask(".break SELECT 1 FROM health WHERE hp < 8") == "break\n1\n");
    CHECK(poll(9) == 3);
    CHECK(rows(game.world, "SELECT number, frame, system, hp FROM tabula_breaks, health") == "1|3|poison|12");
    game.ask(".step");
    CHECK(poll(9) == 4);
    game.ask(".resume");
    CHECK(poll(9) == 13);

    game.ask("BEGIN");
    CHECK(poll(2) == 13);
    game.ask("COMMIT");

    game.ask("CREATE TABLE t (n); .break SELECT 1 FROM t\nDROP TABLE t");
    CHECK(poll(2) == 13);
    CHECK(says(rows(game.world, "SELECT system, error FROM tabula_breaks WHERE number = 2"),
               "console|no table"));
    CHECK(says(game.ask(".break off 7"), "no break 7"));
    CHECK(game.ask(".break off\n.break") == "number,query,frame,system,error\n");
}

TEST_CASE("a game's own command takes the place of a built-in one") {
    RecordedGame game;
    bool has_run = false;
    game.console.add_command(".pause", "Open the menu", [&](std::string_view) {
        has_run = true;
        return Status();
    });
    CHECK(game.ask(".pause").empty());
    CHECK(has_run);
}

TEST_SUITE_END();
}  // namespace test
