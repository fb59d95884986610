#include "sqlite/database.hpp"

#include <sqlite3.h>

#include <fstream>
#include <system_error>

#include "base/text.hpp"

namespace tabula::detail {
namespace {

namespace fs = std::filesystem;

Error last_error(sqlite3* database) {
    const char* message = sqlite3_errmsg(database);
    switch (sqlite3_errcode(database) & 0xFF) {
    case SQLITE_NOTADB: return fail(ErrorCode::corrupt, "this is not a SQLite database");
    case SQLITE_CORRUPT:
    case SQLITE_ERROR: return fail(ErrorCode::corrupt, "the file is damaged: {}", message);
    case SQLITE_TOOBIG: return fail(ErrorCode::limit, "{}", message);
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
        return fail(ErrorCode::io, "{} ({})", message,
                    std::generic_category().message(sqlite3_system_errno(database)));
    default: return fail(ErrorCode::io, "{}", message);
    }
}

/// As a URI, so that no name can be taken for options or for ":memory:".
std::string file_uri(const fs::path& path) {
    std::error_code ignored;
    const std::u8string name = fs::absolute(path, ignored).generic_u8string();
    std::string uri = name.starts_with('/') ? "file://" : "file:///";
    for (const char8_t c : name) {
        uri += c == '%' || c == '?' || c == '#' ? fmt::format("%{:02X}", unsigned{c})
                                                : std::string(1, static_cast<char>(c));
    }
    return uri;
}

/// Reading a WAL file in the usual way makes two files beside it, even if it has no log to read.
bool is_wal_without_log(const fs::path& path) {
    constexpr long version_offset = 18;
    std::error_code ignored;
    if (fs::exists(fs::path(fs::weakly_canonical(path, ignored)) += "-wal", ignored)) return false;
    std::ifstream file(path, std::ios::binary);
    return file.seekg(version_offset).get() == 2;
}

}  // namespace

std::string path_text(const fs::path& path) {
    const std::u8string text = path.u8string();
    return {text.begin(), text.end()};
}

void SqliteStatement::Finalize::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

void SqliteStatement::bind(int index, Datum value) {
    sqlite3_stmt* statement = handle_.get();
    const char* data = value.size != 0 ? value.as.data : "";  // a null pointer would store NULL
    NumberText buffer;
    switch (value.type) {
    case ValueType::null: sqlite3_bind_null(statement, index); break;
    case ValueType::integer: sqlite3_bind_int64(statement, index, value.as.integer); break;
    case ValueType::real: sqlite3_bind_double(statement, index, value.as.real); break;
    case ValueType::text:
        sqlite3_bind_text64(statement, index, data, value.size, SQLITE_STATIC, SQLITE_UTF8);
        break;
    case ValueType::bytes: sqlite3_bind_blob64(statement, index, data, value.size, SQLITE_STATIC); break;
    case ValueType::large_integer:
        const std::string_view digits = to_text(value, buffer);
        sqlite3_bind_text64(statement, index, digits.data(), digits.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
    }
}

Status SqliteStatement::run() {
    return each([] { return Status{}; });
}

Status SqliteStatement::each(FunctionRef<Status()> fn) {
    const Finally reset([&] { sqlite3_reset(handle_.get()); });
    for (;;) {
        const int code = sqlite3_step(handle_.get());
        if (code == SQLITE_DONE) return {};
        if (code != SQLITE_ROW) return last_error(sqlite3_db_handle(handle_.get()));
        TABULA_TRY(fn());
    }
}

int SqliteStatement::column_count() const { return sqlite3_column_count(handle_.get()); }

std::string SqliteStatement::column_name(int column) const {
    return sqlite3_column_name(handle_.get(), column);
}

std::string SqliteStatement::declared_type(int column) const {
    const char* type = sqlite3_column_decltype(handle_.get(), column);
    return type != nullptr ? type : "";
}

Datum SqliteStatement::operator[](int column) const {
    sqlite3_value* value = sqlite3_column_value(handle_.get(), column);
    const auto view = [&](const void* data) {
        return std::string_view(data != nullptr ? static_cast<const char*>(data) : "",
                                static_cast<std::size_t>(sqlite3_value_bytes(value)));
    };
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER: return Datum::integer(sqlite3_value_int64(value));
    case SQLITE_FLOAT: return Datum::real(sqlite3_value_double(value));
    case SQLITE_TEXT: return Datum::text(view(sqlite3_value_text(value)));
    case SQLITE_BLOB: return Datum::bytes(view(sqlite3_value_blob(value)));
    default: return {};
    }
}

std::string SqliteStatement::text(int column) const {
    NumberText buffer;
    return std::string(to_text((*this)[column], buffer));
}

void Database::Close::operator()(sqlite3* database) const { sqlite3_close_v2(database); }

Result<Database> Database::open(const std::string& name, int flags) {
    sqlite3* handle = nullptr;
    const int code =
        sqlite3_open_v2(name.c_str(), &handle, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
    Database database;
    database.handle_.reset(handle);
    if (code != SQLITE_OK) return last_error(handle);
    for (const int option : {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_TRIGGER,
                             SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_DQS_DML}) {
        sqlite3_db_config(handle, option, 0, nullptr);
    }
    return database;
}

Result<Database> Database::open_to_read(const fs::path& path) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (status.type() == fs::file_type::not_found) return fail(ErrorCode::not_found, "no such file");
    if (error) return fail(ErrorCode::io, "{}", error.message());
    if (!fs::is_regular_file(status))
        return fail(ErrorCode::invalid, "this is {}",
                    fs::is_directory(status) ? "a folder, not a file" : "not a regular file");
    if (fs::file_size(path, error) == 0) return fail(ErrorCode::corrupt, "the file is empty");
    TABULA_LET(database,
               open(file_uri(path) + (is_wal_without_log(path) ? "?immutable=1" : ""), SQLITE_OPEN_READONLY));
    sqlite3_db_config(database.handle_.get(), SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
    TABULA_TRY(database.execute("PRAGMA cell_size_check = ON; BEGIN; SELECT count(*) FROM sqlite_schema"));
    TABULA_LET(page_size, database.integer("PRAGMA page_size"));
    if (fs::file_size(path, error) % static_cast<std::uint64_t>(page_size) != 0) {
        return fail(ErrorCode::corrupt, "the file is damaged: it was cut short, or added to");
    }
    return std::move(database);
}

Result<Database> Database::open_to_write(const fs::path& path) {
    return open(file_uri(path), SQLITE_OPEN_READWRITE);
}

Status Database::execute(const std::string& script) {
    return sqlite3_exec(handle_.get(), script.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK
               ? Status()
               : last_error(handle_.get());
}

Result<SqliteStatement> Database::prepare(std::string_view sql) {
    sqlite3_stmt* handle = nullptr;
    if (sqlite3_prepare_v2(handle_.get(), sql.data(), static_cast<int>(sql.size()), &handle, nullptr) !=
        SQLITE_OK) {
        return last_error(handle_.get());
    }
    SqliteStatement statement;
    statement.handle_.reset(handle);
    return statement;
}

Status Database::each(std::string_view sql, std::initializer_list<Datum> parameters,
                      FunctionRef<Status(const SqliteStatement&)> fn) {
    TABULA_LET(statement, prepare(sql));
    int index = 0;
    for (const Datum value : parameters) statement.bind(++index, value);
    return statement.each([&] { return fn(statement); });
}

Result<std::int64_t> Database::integer(std::string_view sql, std::initializer_list<Datum> parameters) {
    std::int64_t value = 0;
    TABULA_TRY(each(sql, parameters,
                    [&](const SqliteStatement& row) { return value = to_integer(row[0]), Status(); }));
    return value;
}

std::size_t Database::max_parameters() const {
    return static_cast<std::size_t>(sqlite3_limit(handle_.get(), SQLITE_LIMIT_VARIABLE_NUMBER, -1));
}

Status Database::close() {
    if (sqlite3_close(handle_.get()) != SQLITE_OK) return last_error(handle_.get());
    static_cast<void>(handle_.release());  // NOLINT(bugprone-unused-return-value): it is closed
    return {};
}

}  // namespace tabula::detail
