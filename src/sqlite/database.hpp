// The few parts of SQLite's C API that files need, with errors as results.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include <tabula/detail/function_ref.hpp>

#include "base/datum.hpp"
#include "base/error.hpp"
#include "sqlite/allowance.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace tabula::detail {

/// Whether these first bytes of a file are those of a SQLite database.
bool is_database(std::string_view start);
/// Fails unless the path is a regular file that is not empty.
Result<std::uintmax_t> size_of_file(const std::filesystem::path& path);
/// Whether the file starts as a SQLite database does.
Result<bool> is_database_file(const std::filesystem::path& path);
/// Whether it is a database with this mark in its header. The error names the file.
Result<bool> has_application_id(const std::filesystem::path& path, std::int64_t id);
/// Fails if SQLite would refuse a path so long.
Status check_path_length(const std::filesystem::path& path);
/// At most so many of a file's first bytes. Never for a database: see `Database::read_raw`.
TABULA_API Result<std::string> read_file(const std::filesystem::path& path, std::size_t most);

/// In UTF-8.
std::string path_text(const std::filesystem::path& path);

class SqliteStatement {
public:
    /// Text is borrowed until the statement has run. SQLite has no large integers.
    void bind(int index, Datum value);
    /// Runs a statement that gives no rows, and leaves it ready to run again.
    Status run();
    /// Calls `fn` for each row, until that fails.
    Status each(FunctionRef<Status()> fn);

    /// Valid until the next row.
    void read(std::span<Datum> values) const;
    Datum operator[](int column) const;
    std::string text(int column) const;

private:
    friend class Database;
    struct Finalize {
        void operator()(sqlite3_stmt* statement) const;
    };
    std::unique_ptr<sqlite3_stmt, Finalize> handle_;
    Allowance* allowance_ = nullptr;
};

using SqliteRow = const SqliteStatement&;

class Database {
public:
    /// Read-only and distrustful, because players trade files. It leaves nothing beside the file.
    static Result<Database> open_to_read(const std::filesystem::path& path);
    /// The bytes must outlive the database.
    static Result<Database> open_to_read(std::span<const std::byte> bytes);
    /// The file must exist. Without `locks`, nobody else may have it open.
    static Result<Database> open_to_write(const std::filesystem::path& path, bool locks);
    static Result<Database> in_memory();

    /// Whether the program's SQLite may be used on two threads at once.
    static bool allows_threads();
    /// At most so many of a file's first bytes, read through SQLite. On POSIX, closing a file in any other
    /// way drops the locks that the game's own connections have on it.
    static Result<std::string> read_raw(const std::filesystem::path& path, std::uintmax_t most);

    Status execute(const std::string& script);
    Result<SqliteStatement> prepare(std::string_view sql);
    /// Runs a query with these parameters, and calls `fn` for each row.
    Status each(std::string_view sql, std::initializer_list<Datum> parameters,
                FunctionRef<Status(SqliteRow)> fn);
    /// The first value of the last row, or 0.
    Result<std::int64_t> integer(std::string_view sql, std::initializer_list<Datum> parameters = {});

    std::size_t max_parameters() const;
    Allowance& allowance() const { return *allowance_; }
    /// The bytes that its file has, or would have.
    Result<Bytes> serialize() const;
    Status close();

private:
    static Result<Database> open(const std::string& name, int flags);
    static Result<Database> open_recovered(const std::filesystem::path& path);
    static Status read_raw(const std::filesystem::path& path, std::uintmax_t most,
                           FunctionRef<void(std::string_view)> fn);
    Status read_from(std::span<const std::byte> bytes);
    Status distrust(std::uintmax_t size, std::uintmax_t log_size);

    struct Close {
        void operator()(sqlite3* database) const;
    };
    std::unique_ptr<Allowance> allowance_ = std::make_unique<Allowance>(~std::uintmax_t{0});
    Bytes own_bytes_;
    std::unique_ptr<sqlite3, Close> handle_;
};

}  // namespace tabula::detail
