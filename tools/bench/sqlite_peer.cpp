#include "sqlite_peer.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace bench {
namespace {

void check(sqlite3* database, bool ok) {
    if (ok) return;
    fmt::print(stderr, "error: SQLite: {}\n", sqlite3_errmsg(database));
    std::exit(1);
}

}  // namespace

SqlitePeer::SqlitePeer(tabula::World& world) {
    check(database_, sqlite3_open_v2(":memory:", &database_, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                                     nullptr) == SQLITE_OK);
    // The transaction stays open, so that no statement pays for starting one.
    execute(
        "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -4000000; BEGIN;"
        "CREATE TABLE position (entity INTEGER PRIMARY KEY, x REAL, y REAL);"
        "CREATE TABLE velocity (entity INTEGER PRIMARY KEY, x REAL, y REAL);"
        "CREATE TABLE health (entity INTEGER PRIMARY KEY, hp INTEGER, team INTEGER)");
    const auto copy = [&]<class Row>(std::string_view table, auto Row::* first, auto Row::* second) {
        sqlite3_stmt* insert = prepare(fmt::format("INSERT INTO {} VALUES (?, ?, ?)", table));
        world.query<const Row>().each([&](tabula::Entity entity, const Row& row) {
            sqlite3_bind_int64(insert, 1, entity.id());
            sqlite3_bind_double(insert, 2, row.*first);
            sqlite3_bind_double(insert, 3, row.*second);
            sum(insert);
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
