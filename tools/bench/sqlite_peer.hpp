// SQLite with prepared statements, as a baseline.
#pragma once

#include <sqlite3.h>

#include <string>
#include <vector>

#include "rows.hpp"

namespace bench {

class SqlitePeer {
public:
    /// In memory, with the tables position, velocity and health of the world.
    explicit SqlitePeer(tabula::World& world);
    explicit SqlitePeer(const std::string& file);
    SqlitePeer(const SqlitePeer&) = delete;
    SqlitePeer& operator=(const SqlitePeer&) = delete;
    ~SqlitePeer();

    void copy_tables(tabula::World& world);
    void execute(const std::string& script);
    /// It lives as long as the peer.
    sqlite3_stmt* prepare(const std::string& sql);
    /// Runs the statement, and adds up every value that it gives.
    static double sum(sqlite3_stmt* statement);

private:
    sqlite3* database_ = nullptr;
    std::vector<sqlite3_stmt*> statements_;
};

}  // namespace bench
