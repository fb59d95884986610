// The few parts of SQLite's C API that files need, with errors as results.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include <tabula/detail/function_ref.hpp>

#include "base/datum.hpp"
#include "base/error.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace tabula::detail {

/// "TBLA", which marks a save, and the version of the format.
inline constexpr std::int64_t application_id = 0x54424C41;
inline constexpr std::int64_t format_version = 1;

/// In UTF-8.
std::string path_text(const std::filesystem::path& path);

class SqliteStatement {
public:
    /// Text is borrowed until the statement has run.
    void bind(int index, Datum value);
    /// Runs a statement that gives no rows, and leaves it ready to run again.
    Status run();
    /// Calls `fn` for each row, until that fails.
    Status each(FunctionRef<Status()> fn);

    int column_count() const;
    std::string column_name(int column) const;
    std::string declared_type(int column) const;
    /// Valid until the next row.
    Datum operator[](int column) const;
    std::string text(int column) const;

private:
    friend class Database;
    struct Finalize {
        void operator()(sqlite3_stmt* statement) const;
    };
    std::unique_ptr<sqlite3_stmt, Finalize> handle_;
};

class Database {
public:
    /// Read-only and distrustful, because players trade files. It leaves nothing beside the file.
    static Result<Database> open_to_read(const std::filesystem::path& path);
    /// The file must exist.
    static Result<Database> open_to_write(const std::filesystem::path& path);

    Status execute(const std::string& script);
    Result<SqliteStatement> prepare(std::string_view sql);
    /// Runs a query with these parameters, and calls `fn` for each row.
    Status each(std::string_view sql, std::initializer_list<Datum> parameters,
                FunctionRef<Status(const SqliteStatement&)> fn);
    /// The first value of the last row, or 0.
    Result<std::int64_t> integer(std::string_view sql, std::initializer_list<Datum> parameters = {});

    std::size_t max_parameters() const;
    Status close();

private:
    static Result<Database> open(const std::string& name, int flags);

    struct Close {
        void operator()(sqlite3* database) const;
    };
    std::unique_ptr<sqlite3, Close> handle_;
};

}  // namespace tabula::detail
