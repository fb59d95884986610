#include <algorithm>

#include <tabula/sqlite.hpp>

#include "base/text.hpp"
#include "expr/vector.hpp"
#include "sqlite/database.hpp"
#include "world/mutation.hpp"

namespace tabula {
namespace detail {
namespace {

using Row = const SqliteStatement&;

/// The declared type's own if every value has it; otherwise one that keeps each value as it is.
/// `seen` has a bit for each type among the values.
ColumnType column_type(Affinity affinity, unsigned seen) {
    const auto only = [&](ValueType type) {
        return (seen & ~Vector::bit(ValueType::null) & ~Vector::bit(type)) == 0;
    };
    switch (affinity) {
    case Affinity::integer: return only(ValueType::integer) ? ColumnType::int64 : ColumnType::numeric;
    case Affinity::real: return only(ValueType::real) ? ColumnType::float64 : ColumnType::any;
    case Affinity::text: return only(ValueType::text) ? ColumnType::text : ColumnType::any;
    case Affinity::numeric: return ColumnType::numeric;
    default: return ColumnType::any;
    }
}

class Importer {
public:
    Importer(Core& core, Database& database) : core_(core), database_(database) {}

    Result<Report> run() {
        constexpr std::string_view listing =
            "SELECT name, type, rootpage FROM sqlite_schema WHERE type IN ('table', 'view') "
            "AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY name";
        const auto read_listed = [&](Row row) -> Status {
            const std::string name = row.text(0);
            if (to_integer(row[2]) == 0) {
                report_.notes.push_back(fmt::format(
                    "the {} {} is left out", row.text(1) == "view" ? "view" : "virtual table", quote(name)));
                return {};
            }
            const Status read = read_table(name);
            return read ? Status() : within(fmt::format("table {}", quote(name)), read.error());
        };
        TABULA_TRY(core_.journal.atomically([&] { return database_.each(listing, {}, read_listed); }));
        return std::move(report_);
    }

private:
    /// Whether the table has a rowid that no column shows. Some games use it as the object's id.
    Result<bool> has_implicit_rowid(const std::string& table) {
        TABULA_LET(shown, database_.integer(
                              "SELECT (total(pk > 0) = 1 AND total(pk > 0 AND upper(type) = 'INTEGER') = 1) "
                              "OR total(lower(name) = 'rowid') > 0 FROM pragma_table_xinfo(?)",
                              {Datum::text(table)}));
        return shown == 0 && database_.prepare(fmt::format("SELECT rowid FROM {}", quote(table))).ok();
    }

    Result<TableSpec> infer(const std::string& name, SqliteStatement& rows, bool rowid) {
        std::vector<unsigned> seen(static_cast<std::size_t>(rows.column_count()));
        TABULA_TRY(rows.each([&] {
            int index = 0;
            for (unsigned& types : seen) types |= Vector::bit(rows[index++].type);
            return Status();
        }));
        TableSpec spec{.name = name, .hidden_key = true};
        for (const unsigned types : seen) {
            const auto index = static_cast<int>(spec.columns.size());
            spec.columns.push_back(
                {rows.column_name(index), column_type(affinity_of(rows.declared_type(index)), types), true});
        }
        if (rowid) spec.columns.back() = {"rowid", ColumnType::int64, true, {}, true};
        for (ColumnSpec& column : spec.columns) {
            if (!same_name(column.name, key_column)) continue;
            std::string renamed = column.name;
            while (std::ranges::any_of(
                spec.columns, [&](const ColumnSpec& other) { return same_name(other.name, renamed); }))
                renamed += '_';
            report_.notes.push_back(fmt::format("{0}.{1} is now {0}.{2}, because \"entity\" is the key", name,
                                                column.name, renamed));
            column.name = renamed;
        }
        return spec;
    }

    Status read_table(const std::string& name) {
        TABULA_LET(rowid, has_implicit_rowid(name));
        TABULA_LET(rows, database_.prepare(fmt::format("SELECT *{} FROM {} NOT INDEXED",
                                                       rowid ? ", rowid" : "", quote(name))));
        TABULA_LET(spec, infer(name, rows, rowid));
        TABULA_LET(schema, make_schema(spec));
        TABULA_LET(table, core_.create(schema));
        Shape& shape = core_.store.shape({&table, 1});
        LooseRow fresh(*schema);
        return rows.each([&]() -> Status {
            fresh.reset();
            int index = 0;
            for (const Column& column : schema->columns)
                TABULA_TRY(write_cell(column, fresh.data(), rows[index++]));
            TABULA_LET(entity, take_key(core_, shape, Entity{}));
            core_.journal.insert(*table, entity.slot(), fresh.data(), false);
            return {};
        });
    }

    Core& core_;
    Database& database_;
    Report report_;
};

}  // namespace
}  // namespace detail

Result<Report> import_file(World& world, const std::filesystem::path& path) {
    using namespace detail;
    Core& core = core_of(world);
    if (core.router != nullptr) return core.check_alone();
    Result<Report> imported = [&]() -> Result<Report> {
        TABULA_LET(database, Database::open_to_read(path));
        TABULA_LET(id, database.integer("PRAGMA application_id"));
        if (id == application_id)
            return fail(ErrorCode::invalid, "this is a save, which can be loaded but not added to a world");
        return Importer(core, database).run();
    }();
    if (imported) return imported;
    return core.issue<Status>(within(fmt::format("cannot import {}", path_text(path)), imported.error()));
}

}  // namespace tabula
