#include "sqlite/database.hpp"

#include <sqlite3.h>

#include <fstream>
#include <random>
#include <system_error>

#include "base/text.hpp"

// A game may bring a SQLite that was built without this function. Where the linker allows, it is then null.
#if defined(__ELF__) && !defined(SQLITE_OMIT_PROGRESS_CALLBACK)
#pragma weak sqlite3_progress_handler
#endif

namespace tabula::detail {
namespace {

namespace fs = std::filesystem;

/// Two bytes of the header, which are 2 in WAL mode and otherwise 1.
constexpr std::size_t mode_offset = 18;
constexpr std::size_t header_size = 100;
/// How long to wait for a viewer that has the file locked.
constexpr int patience_in_milliseconds = 1000;

Error last_error(sqlite3* database) {
    const char* message = sqlite3_errmsg(database);
    switch (sqlite3_errcode(database) & 0xFF) {
    case SQLITE_NOTADB: return fail(ErrorCode::corrupt, "this is not a SQLite database");
    case SQLITE_CORRUPT:
    case SQLITE_ERROR: return fail(ErrorCode::corrupt, "the file is damaged: {}", message);
    case SQLITE_BUSY:
    case SQLITE_LOCKED: return fail(ErrorCode::busy, "another program or connection has the file locked");
    case SQLITE_TOOBIG: return fail(ErrorCode::limit, "{}", message);
    case SQLITE_INTERRUPT: return Allowance::refusal();
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
        if (const int cause = sqlite3_system_errno(database))
            return fail(ErrorCode::io, "{} ({})", message, std::generic_category().message(cause));
        [[fallthrough]];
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

TABULA_INLINE void read_value(sqlite3_value* value, Datum& datum) {
    const int type = sqlite3_value_type(value);
    datum.size = 0;
    if (type == SQLITE_INTEGER) {
        datum.type = ValueType::integer;
        datum.as.integer = sqlite3_value_int64(value);
    } else if (type == SQLITE_FLOAT) {
        datum.type = ValueType::real;
        datum.as.real = sqlite3_value_double(value);
    } else if (type == SQLITE_NULL) {
        datum = {};
    } else {
        const void* data = type == SQLITE_TEXT ? sqlite3_value_text(value) : sqlite3_value_blob(value);
        const auto size = static_cast<std::size_t>(sqlite3_value_bytes(value));
        datum = Datum::text(data != nullptr ? std::string_view(static_cast<const char*>(data), size) : "",
                            type == SQLITE_TEXT ? ValueType::text : ValueType::bytes);
    }
}

/// Nothing if there is no such file.
std::optional<std::uintmax_t> size_beside(const fs::path& path, const char* suffix) {
    std::error_code error;
    const std::uintmax_t size = fs::file_size(fs::path(fs::weakly_canonical(path, error)) += suffix, error);
    return error ? std::nullopt : std::optional(size);
}

/// Rows and values are counted as they are read. This also stops a statement that works on without giving
/// any.
void limit_steps([[maybe_unused]] sqlite3* database, [[maybe_unused]] Allowance& allowance) {
#ifndef SQLITE_OMIT_PROGRESS_CALLBACK
    constexpr int steps = 1000;
    const auto spend = [](void* left) {
        static_cast<Allowance*>(left)->spend(steps);
        return static_cast<Allowance*>(left)->is_spent() ? 1 : 0;
    };
#ifdef __ELF__
    if (&sqlite3_progress_handler == nullptr) return;
#endif
    sqlite3_progress_handler(database, steps, spend, &allowance);
#endif
}

/// Rows are never looked up or sorted by a collation of the file's own program, so any will do in its place.
void supply_collation(void* /*unused*/, sqlite3* database, int /*encoding*/, const char* name) {
    const auto by_bytes = [](void*, int a_size, const void* a, int b_size, const void* b) {
        return std::string_view(static_cast<const char*>(a), static_cast<std::size_t>(a_size))
            .compare({static_cast<const char*>(b), static_cast<std::size_t>(b_size)});
    };
    sqlite3_create_collation_v2(database, name, SQLITE_UTF8, nullptr, by_bytes, nullptr);
}

}  // namespace

bool is_database(std::string_view start) {
    return start.starts_with(std::string_view("SQLite format 3\0", 16));
}

Result<std::uintmax_t> size_of_file(const fs::path& path) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (status.type() == fs::file_type::not_found) return fail(ErrorCode::not_found, "no such file");
    if (!error && !fs::is_regular_file(status))
        return fail(ErrorCode::invalid, "this is {}",
                    fs::is_directory(status) ? "a folder, not a file" : "not a regular file");
    const std::uintmax_t size = error ? 0 : fs::file_size(path, error);
    if (error) return fail(ErrorCode::io, "{}", error.message());
    if (size == 0) return fail(ErrorCode::corrupt, "the file is empty");
    return size;
}

Result<std::string> read_file(const fs::path& path, std::size_t most) {
    TABULA_LET(size, size_of_file(path));
    std::string bytes(static_cast<std::size_t>(std::min<std::uintmax_t>(size, most)), '\0');
    if (std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) return bytes;
    return fail(ErrorCode::io, "{}", std::generic_category().message(errno));
}

Result<bool> is_database_file(const fs::path& path) {
    // SQLite cannot open such a path, so it holds no lock that reading it directly could drop.
    TABULA_LET(start, check_path_length(path) ? Database::read_raw(path, header_size)
                                              : read_file(path, header_size));
    return is_database(start);
}

Result<bool> has_application_id(const fs::path& path, std::int64_t id) {
    const Result<bool> marked = [&]() -> Result<bool> {
        TABULA_LET(is_sqlite, is_database_file(path));
        if (!is_sqlite) return false;
        TABULA_LET(database, Database::open_to_read(path));
        TABULA_LET(own, database.integer("PRAGMA application_id"));
        return own == id;
    }();
    return marked ? Result<bool>(*marked)
                  : within(fmt::format("cannot open {}", path_text(path)), marked.error());
}

Status check_path_length(const fs::path& path) {
    constexpr std::size_t suffix_size = std::string_view("-journal").size();
    sqlite3_initialize();
    const sqlite3_vfs* system = sqlite3_vfs_find(nullptr);
    if (system == nullptr) return fail(ErrorCode::io, "this build of SQLite cannot open files");
    const std::size_t longest = static_cast<std::size_t>(system->mxPathname) - suffix_size;
    std::error_code ignored;
    const std::size_t size = fs::weakly_canonical(fs::absolute(path, ignored), ignored).u8string().size();
    if (size <= longest) return {};
    return fail(ErrorCode::limit, "its full path has {} bytes, and SQLite takes at most {}", size, longest);
}

std::string path_text(const fs::path& path) {
    const std::u8string text = path.u8string();
    return {text.begin(), text.end()};
}

void SqliteStatement::Finalize::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

void SqliteStatement::bind(int index, Datum value) {
    sqlite3_stmt* statement = handle_.get();
    const char* data = value.size != 0 ? value.as.data : "";  // a null pointer would store NULL
    switch (value.type) {
    case ValueType::integer: sqlite3_bind_int64(statement, index, value.as.integer); break;
    case ValueType::real: sqlite3_bind_double(statement, index, value.as.real); break;
    case ValueType::text:
        sqlite3_bind_text64(statement, index, data, value.size, SQLITE_STATIC, SQLITE_UTF8);
        break;
    case ValueType::bytes: sqlite3_bind_blob64(statement, index, data, value.size, SQLITE_STATIC); break;
    default: sqlite3_bind_null(statement, index);
    }
}

Status SqliteStatement::run() {
    return each([] { return Status{}; });
}

Status SqliteStatement::each(FunctionRef<Status()> fn) {
    const Finally reset([&] { sqlite3_reset(handle_.get()); });
    const std::uintmax_t cost =
        Allowance::row_cost(static_cast<std::size_t>(sqlite3_column_count(handle_.get())));
    for (;; allowance_->spend(cost)) {
        if (allowance_->is_spent()) return Allowance::refusal();
        const int code = sqlite3_step(handle_.get());
        if (code == SQLITE_DONE) return {};
        if (code != SQLITE_ROW) return last_error(sqlite3_db_handle(handle_.get()));
        TABULA_TRY(fn());
    }
}

Datum SqliteStatement::operator[](int column) const {
    Datum datum;
    read_value(sqlite3_column_value(handle_.get(), column), datum);
    allowance_->spend(datum.size);
    return datum;
}

void SqliteStatement::read(std::span<Datum> values) const {
    sqlite3_stmt* const statement = handle_.get();
    int column = 0;
    std::size_t bytes = 0;
    for (Datum& value : values) {
        read_value(sqlite3_column_value(statement, column++), value);
        bytes += value.size;
    }
    allowance_->spend(bytes);
}

std::string SqliteStatement::text(int column) const {
    NumberText buffer;
    return std::string(to_text((*this)[column], buffer));
}

void Database::Close::operator()(sqlite3* database) const { sqlite3_close_v2(database); }

Result<Database> Database::open(const std::string& name, int flags) {
    if (const int code = sqlite3_initialize(); code != SQLITE_OK)
        return fail(ErrorCode::io, "SQLite cannot start: {}", sqlite3_errstr(code));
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
    sqlite3_busy_timeout(handle, patience_in_milliseconds);
    // Sorting would spill to a temporary folder, which phones and consoles may lack.
    TABULA_TRY(database.execute("PRAGMA temp_store = MEMORY"));
    return database;
}

bool Database::allows_threads() {
    // A connection that asks for a mutex gets none if the game has set SQLite to one thread.
    sqlite3* handle = nullptr;
    const Finally closed([&] { sqlite3_close_v2(handle); });
    return sqlite3_threadsafe() != 0 && sqlite3_initialize() == SQLITE_OK &&
           sqlite3_open_v2(":memory:", &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_FULLMUTEX, nullptr) ==
               SQLITE_OK &&
           sqlite3_db_mutex(handle) != nullptr;
}

Status Database::read_raw(const fs::path& path, std::uintmax_t most, FunctionRef<void(std::string_view)> fn) {
    constexpr std::uintmax_t piece_size = 1 << 16;
    TABULA_LET(size, size_of_file(path));
    TABULA_LET(database, open(file_uri(path) + "?immutable=1", SQLITE_OPEN_READONLY));
    sqlite3_file* file = nullptr;
    sqlite3_file_control(database.handle_.get(), "main", SQLITE_FCNTL_FILE_POINTER,
                         static_cast<void*>(&file));
    std::string piece;
    for (std::uintmax_t done = 0; done < std::min(size, most); done += piece.size()) {
        piece.resize(static_cast<std::size_t>(std::min(piece_size, std::min(size, most) - done)));
        const int code = file->pMethods->xRead(file, piece.data(), static_cast<int>(piece.size()),
                                               static_cast<sqlite3_int64>(done));
        if (code != SQLITE_OK) return fail(ErrorCode::io, "{}", sqlite3_errstr(code));
        fn(piece);
    }
    return {};
}

Result<std::string> Database::read_raw(const fs::path& path, std::uintmax_t most) {
    std::string bytes;
    TABULA_TRY(read_raw(path, most, [&](std::string_view piece) { bytes += piece; }));
    return bytes;
}

Result<Database> Database::open_to_read(const fs::path& path) {
    TABULA_LET(size, size_of_file(path));
    TABULA_TRY(check_path_length(path));
    TABULA_LET(header, read_raw(path, header_size));
    const std::optional<std::uintmax_t> log = size_beside(path, "-wal");
    const bool wal_without_log = !log && header.size() > mode_offset && header[mode_offset] == 2;
    if (wal_without_log && size_beside(path, "-journal")) return open_recovered(path);
    // Reading such a file in the usual way would make two more beside it.
    TABULA_LET(database,
               open(file_uri(path) + (wal_without_log ? "?immutable=1" : ""), SQLITE_OPEN_READONLY));
    Status ready = database.distrust(size, log.value_or(0));
    if (ready) return std::move(database);
    const bool writer_died = ready.error().code != ErrorCode::busy && size_beside(path, "-journal") && !log;
    return writer_died ? open_recovered(path) : std::move(ready);
}

/// A writer died in a transaction. Undoing that writes to the file, so it is done on a copy.
Result<Database> Database::open_recovered(const fs::path& path) {
    std::error_code error;
    const fs::path folder =
        fs::temp_directory_path(error) / fmt::format("tabula-{:x}", std::random_device()());
    const bool made = !error && fs::create_directory(folder, error);
    const Finally removed([&] { made ? void(fs::remove_all(folder, error)) : void(); });
    if (made) fs::permissions(folder, fs::perms::owner_all, error);
    if (made && !error)
        fs::copy_file(fs::weakly_canonical(path, error) += "-journal", folder / "copy-journal", error);
    if (made && !error) fs::permissions(folder / "copy-journal", fs::perms::owner_all, error);
    if (made && !error) {
        std::ofstream file(folder / "copy", std::ios::binary);
        TABULA_TRY(read_raw(path, ~std::uintmax_t{0}, [&](std::string_view piece) { file << piece; }));
        if (!file.flush()) error.assign(errno, std::generic_category());
    }
    if (!made || error) return fail(ErrorCode::io, "its journal cannot be rolled back: {}", error.message());
    TABULA_LET(copy, open_to_write(folder / "copy", true));
    TABULA_TRY(copy.execute("PRAGMA schema_version; PRAGMA journal_mode = DELETE"));
    TABULA_LET(bytes, copy.serialize());
    TABULA_LET(database, in_memory());
    database.own_bytes_ = std::move(bytes);
    TABULA_TRY(database.read_from(database.own_bytes_));
    return std::move(database);
}

Result<Database> Database::open_to_read(std::span<const std::byte> bytes) {
    if (bytes.empty()) return fail(ErrorCode::corrupt, "there are no bytes");
    TABULA_LET(database, in_memory());
    if (bytes.size() > mode_offset + 1 && bytes[mode_offset] == std::byte{2}) {  // memory has no WAL mode
        database.own_bytes_.assign(bytes.begin(), bytes.end());
        database.own_bytes_[mode_offset] = database.own_bytes_[mode_offset + 1] = std::byte{1};
        bytes = database.own_bytes_;
    }
    TABULA_TRY(database.read_from(bytes));
    return std::move(database);
}

Status Database::read_from(std::span<const std::byte> bytes) {
    auto* data = reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data()));
    if (sqlite3_deserialize(handle_.get(), "main", data, std::ssize(bytes), std::ssize(bytes),
                            SQLITE_DESERIALIZE_READONLY) != SQLITE_OK)
        return last_error(handle_.get());
    return distrust(bytes.size(), 0);
}

Status Database::distrust(std::uintmax_t size, std::uintmax_t log_size) {
    allowance_ = std::make_unique<Allowance>(size + log_size);
    sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
    // A generated column could make values of any size. Text grows by half from UTF-16.
    const std::uintmax_t longest =
        std::min<std::uintmax_t>(2 * (size + log_size) + (std::size_t{1} << 24), max_value_size);
    sqlite3_limit(handle_.get(), SQLITE_LIMIT_LENGTH, static_cast<int>(longest));
    limit_steps(handle_.get(), *allowance_);
    sqlite3_collation_needed(handle_.get(), nullptr, supply_collation);
    TABULA_TRY(execute("PRAGMA cell_size_check = ON; BEGIN; SELECT count(*) FROM sqlite_schema"));
    TABULA_LET(page_size, integer("PRAGMA page_size"));
    if (page_size > 0 && size % static_cast<std::uint64_t>(page_size) == 0) return {};
    return fail(ErrorCode::corrupt, "the file is damaged: it was cut short, or added to");
}

Result<Database> Database::open_to_write(const fs::path& path, bool locks) {
    TABULA_TRY(check_path_length(path));
    return open(file_uri(path) + (locks ? "" : "?nolock=1"), SQLITE_OPEN_READWRITE);
}

Result<Database> Database::in_memory() { return open(":memory:", SQLITE_OPEN_READWRITE); }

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
    statement.allowance_ = allowance_.get();
    return statement;
}

Status Database::each(std::string_view sql, std::initializer_list<Datum> parameters,
                      FunctionRef<Status(SqliteRow)> fn) {
    TABULA_LET(statement, prepare(sql));
    int index = 0;
    for (const Datum value : parameters) statement.bind(++index, value);
    return statement.each([&] { return fn(statement); });
}

Result<std::int64_t> Database::integer(std::string_view sql, std::initializer_list<Datum> parameters) {
    std::int64_t value = 0;
    TABULA_TRY(each(sql, parameters, [&](SqliteRow row) {
        value = to_integer(row[0]);
        return Status();
    }));
    return value;
}

std::size_t Database::max_parameters() const {
    return static_cast<std::size_t>(sqlite3_limit(handle_.get(), SQLITE_LIMIT_VARIABLE_NUMBER, -1));
}

Result<Bytes> Database::serialize() const {
    sqlite3_int64 size = 0;
    unsigned char* data = sqlite3_serialize(handle_.get(), "main", &size, 0);
    if (data == nullptr) return fail(ErrorCode::limit, "a file in memory has less than 2 GiB");
    const Finally freed([&] { sqlite3_free(data); });
    return Bytes(reinterpret_cast<std::byte*>(data), reinterpret_cast<std::byte*>(data) + size);
}

Status Database::close() {
    if (sqlite3_close(handle_.get()) != SQLITE_OK) return last_error(handle_.get());
    static_cast<void>(handle_.release());  // NOLINT(bugprone-unused-return-value): it is closed
    return {};
}

}  // namespace tabula::detail
