#include "sqlite_peer.hpp"

#include <fmt/format.h>

#include <cstdlib>

namespace bench {
namespace {

void check(sqlite3* database, bool ok) {
    if (ok) return;
    fmt::print(stderr, "error: SQLite: {}\n", sqlite3_errmsg(database));
    std::exit(1);
}

void bind(sqlite3_stmt* statement, int index, int value) { sqlite3_bind_int(statement, index, value); }
void bind(sqlite3_stmt* statement, int index, float value) { sqlite3_bind_double(statement, index, value); }

}  // namespace

SqlitePeer::SqlitePeer(const std::string& file) {
    const int code = sqlite3_open_v2(
        file.c_str(), &database_, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
    check(database_, code == SQLITE_OK);
}

SqlitePeer::SqlitePeer(tabula::World& world) : SqlitePeer(":memory:") {
    // The transaction stays open, so that no statement pays for starting one.
    execute("PRAGMA temp_store = MEMORY; PRAGMA cache_size = -4000000; BEGIN");
    copy_tables(world);
}

void SqlitePeer::copy_tables(tabula::World& world) {
    execute(
        "CREATE TABLE position (entity INTEGER PRIMARY KEY, x REAL, y REAL);"
        "CREATE TABLE velocity (entity INTEGER PRIMARY KEY, x REAL, y REAL);"
        "CREATE TABLE health (entity INTEGER PRIMARY KEY, hp INTEGER, team INTEGER)");
    const auto copy = [&]<class Row>(std::string_view table, auto Row::* first, auto Row::* second) {
        sqlite3_stmt* insert = prepare(fmt::format("INSERT INTO {} VALUES (?, ?, ?)", table));
        world.query<const Row>().each([&](tabula::Entity entity, const Row& row) {
            sqlite3_bind_int64(insert, 1, entity.id());
            bind(insert, 2, row.*first);
            bind(insert, 3, row.*second);
            check(database_, sqlite3_step(insert) == SQLITE_DONE);
            sqlite3_reset(insert);
        });
    };
    copy("position", &Position::x, &Position::y);
    copy("velocity", &Velocity::x, &Velocity::y);
    copy("health", &Health::hp, &Health::team);
}

SqlitePeer::~SqlitePeer() {
    for (sqlite3_stmt* statement : statements_) sqlite3_finalize(statement);
    sqlite3_close(database_);
}

void SqlitePeer::execute(const std::string& script) {
    check(database_, sqlite3_exec(database_, script.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK);
}

sqlite3_stmt* SqlitePeer::prepare(const std::string& sql) {
    check(database_,
          sqlite3_prepare_v2(database_, sql.c_str(), -1, &statements_.emplace_back(), nullptr) == SQLITE_OK);
    return statements_.back();
}

double SqlitePeer::sum(sqlite3_stmt* statement) {
    const int columns = sqlite3_column_count(statement);
    double total = 0;
    while (sqlite3_step(statement) == SQLITE_ROW) {
        for (int column = 0; column < columns; ++column) total += sqlite3_column_double(statement, column);
    }
    check(sqlite3_db_handle(statement), sqlite3_reset(statement) == SQLITE_OK);
    return total;
}

}  // namespace bench
