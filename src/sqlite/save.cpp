#include <algorithm>
#include <cmath>
#include <map>

#include <tabula/sqlite.hpp>

#include "base/text.hpp"
#include "save_format_sql.hpp"
#include "sqlite/replace_file.hpp"
#include "world/core.hpp"

namespace tabula {
namespace detail {
namespace {

/// Inserts rows many to a statement, which takes little more than half the time of one each.
class Inserter {
public:
    Inserter(Database& database, std::string_view table, std::size_t width)
        : database_(database),
          table_(quote(table)),
          width_(width),
          batch_(width * std::clamp<std::size_t>(database.max_parameters() / width, 1, 64)) {}

    /// Text is borrowed until `finish`.
    Status add(std::span<const Datum> row) {
        values_.insert(values_.end(), row.begin(), row.end());
        return values_.size() == batch_ ? flush() : Status();
    }
    Status add(std::initializer_list<Datum> row) { return add(std::span(row)); }

    Status finish() {
        statement_.reset();
        return values_.empty() ? Status() : flush();
    }

private:
    Status flush() {
        if (!statement_) {
            std::string sql = fmt::format("INSERT INTO {} VALUES", table_);
            for (std::size_t i = 0; i < values_.size(); ++i)
                sql += i % width_ != 0 ? ",?" : i == 0 ? "(?" : "),(?";
            TABULA_LET(prepared, database_.prepare(sql += ')'));
            statement_ = std::move(prepared);
        }
        int index = 0;
        for (const Datum value : values_) statement_->bind(++index, value);
        values_.clear();
        return statement_->run();
    }

    Database& database_;
    std::string table_;
    std::size_t width_;
    std::size_t batch_;
    std::vector<Datum> values_;
    std::optional<SqliteStatement> statement_;
};

Datum number(std::size_t value) { return Datum::from_unsigned(value); }

/// A column whose values SQLite's conversions could change is given no type.
std::string_view declared_type(const Column& column) {
    if (column.is_enum()) return " TEXT";
    switch (column.type) {
    case ColumnType::uint64:
    case ColumnType::numeric:
    case ColumnType::any: return "";
    case ColumnType::float32:
    case ColumnType::float64: return " REAL";
    case ColumnType::text: return " TEXT";
    case ColumnType::bytes: return " BLOB";
    default: return " INTEGER";
    }
}

class Saver {
public:
    Saver(const Store& store, Database& database) : store_(store), database_(database) {}

    Status run() {
        TABULA_TRY(database_.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; {}",
                                                 application_id, format_version, save_format_sql)));
        TABULA_TRY(write_keys());
        for (const auto& [name, table] : store_.tables()) {
            if (table->schema().lifetime != Lifetime::state) continue;
            if (table->size() != 0) TABULA_TRY(check_constructible(table->schema()));
            TABULA_TRY(describe_table(table->schema()));
            TABULA_TRY(write_rows(*table));
        }
        for (Inserter* inserter : {&tables_, &columns_, &enumerators_, &negative_zeros_})
            TABULA_TRY(inserter->finish());
        return {};
    }

private:
    Status write_keys() {
        Inserter shapes(database_, "tabula_shapes", 2);
        TABULA_LET(insert_page, database_.prepare("INSERT INTO tabula_pages VALUES (?, ?, ?)"));
        std::map<const Shape*, std::size_t> numbers;
        for (std::uint32_t index = 0; index < store_.keys.page_count(); ++index) {
            const KeyPage* keys = store_.keys.page(index);
            const std::string slots = keys != nullptr ? encode_slots(*keys) : "";
            if (slots.empty()) continue;
            Datum shape;
            if (keys->shape != nullptr) {
                const auto [known, added] = numbers.try_emplace(keys->shape, numbers.size() + 1);
                shape = number(known->second);
                for (std::size_t i = 0; added && i < keys->shape->tables.size(); ++i) {
                    TABULA_TRY(shapes.add({shape, Datum::text(keys->shape->tables[i])}));
                }
            }
            insert_page.bind(1, number(index));
            insert_page.bind(2, shape);
            insert_page.bind(3, Datum::bytes(slots));
            TABULA_TRY(insert_page.run());
        }
        return shapes.finish();
    }

    static std::string encode_slots(const KeyPage& keys) {
        unsigned used = page_slots;
        while (used > 0 && keys.state(used - 1) == KeyPage::dead) --used;
        std::string slots(std::size_t{used} * 4, '\0');
        for (unsigned byte = 0; byte < slots.size(); ++byte)
            slots[byte] = static_cast<char>(keys.state(byte / 4) >> (byte % 4 * 8));
        return slots;
    }

    static bool has_key(const Schema& schema) { return !schema.singleton || schema.columns.empty(); }

    Status describe_table(const Schema& schema) {
        const Datum table = Datum::text(schema.name);
        TABULA_TRY(tables_.add({table, Datum::boolean(schema.singleton), Datum::boolean(schema.hidden_key)}));
        std::string definition = !has_key(schema)   ? ""
                                 : schema.singleton ? "entity INTEGER"
                                                    : "entity INTEGER PRIMARY KEY";
        std::size_t position = 0;
        for (const Column& column : schema.columns) {
            definition += fmt::format("{}{}{}{}", definition.empty() ? "" : ", ", quote(column.name),
                                      declared_type(column), column.nullable ? "" : " NOT NULL");
            TABULA_TRY(columns_.add({table, number(position++), Datum::text(column.name),
                                     Datum::text(type_name(column.type)), Datum::boolean(column.nullable),
                                     Datum::boolean(column.hidden)}));
            std::size_t place = 0;
            for (const Enumerator& enumerator : column.enumerators) {
                TABULA_TRY(
                    enumerators_.add({table, Datum::text(column.name), number(place++),
                                      Datum::text(enumerator.name), Datum::integer(enumerator.value)}));
            }
        }
        return database_.execute(fmt::format("CREATE TABLE {} ({})", quote(schema.name), definition));
    }

    Status write_rows(const Table& table) {
        const Schema& schema = table.schema();
        Inserter rows(database_, schema.name, schema.columns.size() + (has_key(schema) ? 1 : 0));
        std::vector<Datum> values;
        const auto write_row = [&](Entity entity, const std::byte* row) -> Status {
            values.clear();
            if (has_key(schema)) values.push_back(entity ? Datum::integer(entity.id()) : Datum{});
            for (const Column& column : schema.columns) {
                Datum& value = values.emplace_back(read_cell(column, row));
                if (is_nan(value)) value = Datum::text("NaN");  // SQLite would store NULL
                if (column.affinity() == Affinity::real && value.type == ValueType::real &&
                    value.as.real == 0 && std::signbit(value.as.real)) {
                    TABULA_TRY(negative_zeros_.add(
                        {Datum::text(schema.name), Datum::text(column.name), Datum::integer(entity.id())}));
                }
            }
            return rows.add(values);
        };
        Status status;
        each_row(table, [&](std::uint32_t slot, const std::byte* row) {
            if (!failed(status))
                status = write_row(schema.singleton ? Entity{} : store_.keys.entity(slot), row);
        });
        return failed(status) ? std::move(status) : rows.finish();
    }

    const Store& store_;
    Database& database_;
    Inserter tables_{database_, "tabula_tables", 3};
    Inserter columns_{database_, "tabula_columns", 6};
    Inserter enumerators_{database_, "tabula_enumerators", 5};
    Inserter negative_zeros_{database_, "tabula_negative_zeros", 3};
};

}  // namespace
}  // namespace detail

Status save(const World& world, const std::filesystem::path& path) {
    using namespace detail;
    Core& core = core_of(world);
    if (core.router != nullptr) return core.check_alone();
    if (core.scopes != 0)
        return core.issue<Status>(
            fail(ErrorCode::busy, "cannot save {}: a transaction is open", path_text(path)));
    const Status saved =
        core.commands.size() != 0
            ? fail(ErrorCode::busy, "commands are waiting; apply them first")
            : replace_database(path, [&](Database& database) { return Saver(core.store, database).run(); });
    if (saved) return {};
    return core.issue<Status>(within(fmt::format("cannot save {}", path_text(path)), saved.error()));
}

}  // namespace tabula
