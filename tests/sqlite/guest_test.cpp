// Tabula's files inside a program that uses SQLite and the file system for its own ends too.
#include <sqlite3.h>

#include <fstream>
#include <thread>

#include <tabula/sqlite.hpp>

#include "oracle.hpp"

#ifndef _WIN32
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

namespace test {

namespace fs = std::filesystem;

TEST_SUITE_BEGIN("sqlite");

TEST_CASE("a file that a viewer has locked is busy, and opens when it lets go") {
    const TempFolder folder;
    TestWorld world;
    world.spawn(Health{});
    REQUIRE_OK(save(world, folder / "a.db"));
    Oracle viewer(folder / "a.db");
    viewer.run("BEGIN EXCLUSIVE; UPDATE health SET hp = 1");
    CHECK(fails(load(world, folder / "a.db"), ErrorCode::busy));
    CHECK(fails(save(world, folder / "a.db"), ErrorCode::busy));
    viewer.run("COMMIT");
    REQUIRE_OK(load(world, folder / "a.db"));
    CHECK(rows(world, "SELECT hp FROM health") == "1");
}

TEST_CASE("a file with its own program's collations and functions is not damaged") {
    const TempFolder folder;
    Oracle(folder / "own.db").run(R"(
        CREATE TABLE word (text TEXT COLLATE NOCASE PRIMARY KEY, size CHECK (abs(size) < 9)) WITHOUT ROWID;
        CREATE TABLE sum (a, b AS (abs(a)), c AS (abs(a)) STORED, d AS (a + 1)); CREATE INDEX by_size ON sum (abs(a));
        INSERT INTO word VALUES ('b', 1), ('A', 2), ('C', 3); INSERT INTO sum VALUES (-4);
        PRAGMA writable_schema = ON;
        UPDATE sqlite_schema SET sql = replace(replace(sql, 'NOCASE', 'elvish'), 'abs(', 'magic('))");
    TestWorld world;
    const Result<Report> report = import_file(world, folder / "own.db");
    REQUIRE_OK(report);
    CHECK(rows(world, "SELECT * FROM word") == "A|2;b|1;C|3");
    CHECK(rows(world, "SELECT * FROM sum") == "-4|4|-3");
    CHECK(report->notes.at(0).starts_with("sum.b is left out"));
}

TEST_CASE("a value that is still in the log may be larger than its file") {
    const TempFolder folder;
    Oracle writer(folder / "own.db");
    writer.run(
        "PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0; CREATE TABLE t AS SELECT "
        "zeroblob(20000000) AS a");
    TestWorld world;
    REQUIRE_OK(import_file(world, folder / "own.db"));
    CHECK(rows(world, "SELECT length(a) FROM t") == "20000000");
}

#ifndef _WIN32

TEST_CASE("reading a file leaves the locks that the program has on it" * doctest::skip(is_web)) {
    const TempFolder folder;
    const fs::path path = folder / "own";
    const auto is_locked = [&] {
        const pid_t child = fork();
        if (child == 0) {
            struct flock lock = {};
            lock.l_type = F_WRLCK;
            _exit(fcntl(open(path.c_str(), O_RDWR), F_SETLK, &lock) == 0 ? 0 : 1);
        }
        int status = 0;
        return waitpid(child, &status, 0) == child && status != 0;
    };
    Oracle own(path);
    own.run("CREATE TABLE t (a); INSERT INTO t VALUES (1)");
    REQUIRE(!is_locked());
    own.run("BEGIN IMMEDIATE; UPDATE t SET a = 2");
    TestWorld world;
    CHECK_OK(import_file(world, path));
    CHECK(!*is_save(path));
    CHECK(fails(load(world, path), ErrorCode::invalid));
    CHECK(fails(read_metadata(path), ErrorCode::invalid));
    CHECK(is_locked());
}

TEST_CASE("a save goes through links to a file that is not there yet") {
    const TempFolder folder;
    fs::create_directory(folder / "cloud");
    fs::create_symlink("slot.db", folder / "cloud/latest.db");
    fs::create_symlink("cloud/latest.db", folder / "a.db");
    fs::create_symlink("gone/slot.db", folder / "lost.db");
    fs::create_symlink("ring.db", folder / "ring.db");
    TestWorld world;
    REQUIRE_OK(save(world, folder / "a.db"));
    CHECK(fs::is_symlink(folder / "a.db"));
    CHECK(*is_save(folder / "cloud/slot.db"));
    CHECK(fails(save(world, folder / "lost.db"), ErrorCode::io));
    CHECK(fails(save(world, folder / "ring.db"), ErrorCode::io));
    CHECK(fs::is_symlink(folder / "lost.db"));
}

TEST_CASE("a path that is too long for SQLite says so, and what is saved below that opens") {
    const TempFolder folder;
    const fs::path deep = folder / std::string(200, 'a') / std::string(200, 'b');
    fs::create_directories(deep);
    TestWorld world;
    const std::size_t room = 504 - fs::canonical(deep).string().size() - 1;
    CHECK_OK(save(world, deep / std::string(room, 'c')));
    CHECK_OK(load(world, deep / std::string(room, 'c')));
    const fs::path too_long = deep / std::string(room + 1, 'c');
    CHECK(fails(save(world, too_long), ErrorCode::limit, "at most 504"));
    fs::copy_file(deep / std::string(room, 'c'), too_long);
    CHECK(fails(load(world, too_long), ErrorCode::limit));
    std::ofstream(deep / (std::string(200, 'd') + ".csv")) << "a,b\n1,2\n";
    CHECK_OK(import_file(world, deep / (std::string(200, 'd') + ".csv")));
}

#endif

TEST_CASE("a background save stays on the game's thread if SQLite is set to one" *
          doctest::skip(!has_threads)) {
    REQUIRE(sqlite3_shutdown() == SQLITE_OK);
    REQUIRE(sqlite3_config(SQLITE_CONFIG_SINGLETHREAD) == SQLITE_OK);
    {
        const TempFolder folder;
        TestWorld world;
        const std::thread::id game = std::this_thread::get_id();
        BackgroundSave saving(world, folder / "a.db",
                              {.progress = [&](double) { CHECK(std::this_thread::get_id() == game); }});
        CHECK(saving.done());
        CHECK_OK(saving.wait());
    }
    sqlite3_shutdown();
    sqlite3_config(SQLITE_CONFIG_SERIALIZED);
    sqlite3_initialize();
}

TEST_SUITE_END();
}  // namespace test
