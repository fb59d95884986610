// The public functions that import, and their way through a SQLite file.
#include <algorithm>

#include "base/text.hpp"
#include "import/csv_import.hpp"
#include "import/table_import.hpp"
#include "rules/mutation.hpp"
#include "sqlite/file_rules.hpp"
#include "sqlite/file_schema.hpp"
#include "sqlite/world_files.hpp"

namespace tabula {
namespace detail {
namespace {

class DatabaseImport {
public:
    DatabaseImport(Core& core, Database& database, const ImportOptions& options,
                   std::vector<std::string>& notes)
        : core_(core), database_(database), options_(options), notes_(notes) {}

    Status run() {
        TABULA_LET(id, database_.integer("PRAGMA application_id"));
        if (id == application_id)
            return fail(ErrorCode::invalid, "this is a save, which can be loaded or merged but not imported");
        TABULA_LET(names, list_tables(database_, notes_));
        if (std::ranges::count(names, "tabula_save") != 0) {
            return fail(ErrorCode::invalid,
                        "this is a save that has lost its mark, as it does in a dump; run PRAGMA "
                        "application_id = {}; PRAGMA user_version = {} on it",
                        application_id, format_version);
        }
        for (std::size_t i = 0; i < names.size() && options_.progress; ++i) {
            const Result<std::int64_t> rows =
                database_.integer(fmt::format("SELECT count(*) FROM {}", quote(names[i])));
            rows_ += rows ? *rows : 0;
        }
        for (const std::string& name : names) {
            if (const Status read = read_table(name); !read)
                return within(fmt::format("table {}", quote(name)), read.error());
        }
        // Only now, or a row that has gone would take with it rows that the file points elsewhere.
        for (TableImport& table : tables_) TABULA_TRY(table.finish());
        return add_file_rules(core_.session, rules_, database_.allowance(), notes_);
    }

private:
    /// Whether the table has a rowid that no column shows. Some games use it as the object's id.
    bool has_implicit_rowid(const std::string& table, std::span<const FileColumn> columns) {
        const bool one_key =
            std::ranges::none_of(columns, [](const FileColumn& column) { return column.key_place > 1; });
        const auto shows_it = [&](const FileColumn& column) {
            return same_name(column.name, "rowid") ||
                   (one_key && column.key_place == 1 && same_name(column.declared_type, "integer"));
        };
        return std::ranges::none_of(columns, shows_it) &&
               database_.prepare(fmt::format("SELECT rowid FROM {}", quote(table))).ok();
    }

    Status read_table(const std::string& name) {
        TABULA_LET(columns, list_columns(database_, name, notes_));
        TABULA_LET(inferred, infer_columns(database_, name, columns));
        TableSpec spec{.name = name, .columns = inferred, .hidden_key = true};
        const bool rowid = has_implicit_rowid(name, columns);
        if (rowid) spec.columns.push_back({"rowid", ColumnType::int64, true, {}, true});
        TABULA_LET(collates,
                   database_.integer("SELECT sql LIKE '% collate %' FROM sqlite_schema WHERE name = ?",
                                     {Datum::text(name)}));
        if (collates != 0)
            notes_.push_back(
                fmt::format("{} has a COLLATE, which is left out, so its text compares by bytes", name));
        TableImport& table = tables_.emplace_back(core_, options_, notes_);
        TABULA_TRY(table.begin(spec));
        std::string names;
        for (const FileColumn& column : columns)
            names.append(names.empty() ? "" : ", ").append(quote(column.name));
        std::vector<Datum> values(spec.columns.size());
        const std::int64_t first = rows_done_;
        TABULA_TRY(database_.each(
            fmt::format("SELECT {}{} FROM {} NOT INDEXED", names, rowid ? ", rowid" : "", quote(name)), {},
            [&](SqliteRow row) -> Status {
                constexpr std::int64_t rows_between_reports = 1 << 13;
                if (++rows_done_ % rows_between_reports == 0)
                    TABULA_TRY(
                        report_progress(options_, static_cast<double>(rows_done_) /
                                                      static_cast<double>(std::max(rows_, rows_done_) + 1)));
                row.read(values);
                TABULA_TRY(database_.allowance().check());
                if (rowid && !table.is_new()) values.back() = {};  // the table numbers its own rows
                const Status added = table.add(values);
                return added ? Status() : within(fmt::format("row {}", rows_done_ - first), added.error());
            }));
        TABULA_TRY(table.flush());
        if (!table.is_new()) return {};
        TABULA_LET(
            rules, list_rules(database_, name, rowid, [&](const std::string& column) {
                const auto place = static_cast<std::size_t>(
                    std::ranges::find_if(
                        columns, [&](const FileColumn& other) { return same_name(other.name, column); }) -
                    columns.begin());
                return place < columns.size() && table.targets()[place] != nullptr
                           ? table.targets()[place]->name
                           : column;
            }));
        rules_.statements.insert(rules_.statements.end(), rules.begin(), rules.end());
        return {};
    }

    Core& core_;
    Database& database_;
    const ImportOptions& options_;
    std::vector<std::string>& notes_;
    std::deque<TableImport> tables_;
    FileRules rules_;
    std::int64_t rows_ = 0;
    std::int64_t rows_done_ = 0;
};

Status check_csv_size(std::uintmax_t size) {
    return size <= max_csv_size ? Status()
                                : fail(ErrorCode::limit, "a CSV file has at most {} bytes", max_csv_size);
}

Result<Report> import_with(const World& world, const std::string& name, const ImportOptions& options,
                           FunctionRef<Status(Core&, std::vector<std::string>&)> read) {
    return attempt(world, "import", name, [&](Core& core) -> Result<Report> {
        Report report;
        TABULA_TRY(check_idle(core, "import"));
        const auto read_whole = [&]() -> Status {
            TABULA_TRY(check_not_cancelled(options));
            TABULA_TRY(read(core, report.notes));
            return check_not_cancelled(options);
        };
        TABULA_TRY(core.journal.atomically(read_whole, true));
        if (options.progress) options.progress(1);
        return report;
    });
}

}  // namespace
}  // namespace detail

Result<Report> import_file(World& world, const std::filesystem::path& path, const ImportOptions& options) {
    using namespace detail;
    return import_with(
        world, path_text(path), options, [&](Core& core, std::vector<std::string>& notes) -> Status {
            TABULA_LET(is_sqlite, is_database_file(path));
            const std::string extension = lower(path_text(path.extension()));
            if (is_sqlite || extension.starts_with(".db") || extension.starts_with(".sqlite")) {
                TABULA_LET(database, Database::open_to_read(path));
                return DatabaseImport(core, database, options, notes).run();
            }
            TABULA_LET(size, size_of_file(path));
            TABULA_TRY(check_csv_size(size));
            TABULA_LET(bytes, read_file(path, static_cast<std::size_t>(size)));
            return import_csv(core, options.table.empty() ? path_text(path.stem()) : options.table,
                              std::move(bytes), options, notes);
        });
}

Result<Report> import_bytes(World& world, std::span<const std::byte> bytes, const ImportOptions& options) {
    using namespace detail;
    return import_with(
        world, "the file in memory", options, [&](Core& core, std::vector<std::string>& notes) -> Status {
            const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
            if (is_database(text)) {
                TABULA_LET(database, Database::open_to_read(bytes));
                return DatabaseImport(core, database, options, notes).run();
            }
            TABULA_TRY(check_csv_size(text.size()));
            return import_csv(core, options.table, std::string(text), options, notes);
        });
}

}  // namespace tabula
