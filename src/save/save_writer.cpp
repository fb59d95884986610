#include <algorithm>
#include <cmath>
#include <set>

#include "base/json.hpp"
#include "base/text.hpp"
#include "save/save_plan.hpp"
#include "save_format_sql.hpp"
#include "sql/bind/definitions.hpp"
#include "sql/parse/parser.hpp"

namespace tabula::detail {
namespace {

/// What the rows that have been written add up to.
struct Totals {
    std::uint64_t checksum = 0;
    /// Of reading them, as an `Allowance` counts it.
    std::uintmax_t cost = 0;
};

/// Inserts rows many to a statement, which takes little more than half the time of one each.
class Inserter {
public:
    Inserter(Database& database, std::string_view table, std::size_t width, Totals& totals)
        : database_(database),
          table_(quote(table)),
          seed_(mix(0, table)),
          totals_(totals),
          width_(width),
          batch_(width * std::clamp<std::size_t>(database.max_parameters() / width, 1, 128)) {}

    /// Text is borrowed until `finish`.
    Status add(std::span<const Datum> row) {
        totals_.checksum += digest_of(seed_, row);
        totals_.cost += Allowance::row_cost(width_);
        values_.insert(values_.end(), row.begin(), row.end());
        constexpr std::size_t most_text = std::size_t{1} << 24;
        if (values_.size() == batch_) return flush();
        return text_.bytes() > most_text ? finish() : Status();
    }
    Status add(std::initializer_list<Datum> row) { return add(std::span(row)); }

    /// Memory for the text of the next row.
    Arena& text() { return text_; }

    Status finish() {
        statement_.reset();
        const Finally fits_no_full_batch([&] { statement_.reset(); });
        return values_.empty() ? Status() : flush();
    }

private:
    Status flush() {
        if (!statement_) {
            // Without FAIL, SQLite would keep a journal to undo each statement.
            std::string sql = fmt::format("INSERT OR FAIL INTO {} VALUES", table_);
            for (std::size_t i = 0; i < values_.size(); ++i)
                sql += i % width_ != 0 ? ",?" : i == 0 ? "(?" : "),(?";
            TABULA_LET(prepared, database_.prepare(sql += ')'));
            statement_ = std::move(prepared);
        }
        int index = 0;
        for (const Datum value : values_) statement_->bind(++index, value);
        values_.clear();
        const Finally written([&] { text_.reset(); });
        return statement_->run();
    }

    Database& database_;
    std::string table_;
    std::uint64_t seed_;
    Totals& totals_;
    std::size_t width_;
    std::size_t batch_;
    std::vector<Datum> values_;
    Arena text_;
    std::optional<SqliteStatement> statement_;
};

Datum count_of(std::size_t value) { return Datum::from_unsigned(value); }

/// SQLite would store NULL for the one, and round the other.
bool needs_spelling(Datum value) { return is_nan(value) || value.type == ValueType::large_integer; }

/// A column whose values SQLite's conversions could change is given no type.
std::string_view declared_type(const Column& column) {
    if (column.is_enum()) return " TEXT";
    switch (column.type) {
    case ColumnType::uint64:
    case ColumnType::numeric:
    case ColumnType::any: return "";
    case ColumnType::float32:
    case ColumnType::float64: return " REAL";
    case ColumnType::nested:
    case ColumnType::text: return " TEXT";
    case ColumnType::bytes: return " BLOB";
    default: return " INTEGER";
    }
}

std::string column_declaration(const Column& column) {
    const Datum value = Datum::of(column.default_value);
    const bool has_literal =
        value.has_data() ? value.size < 1000 && (value.type == ValueType::bytes ||
                                                 value.view().find('\0') == std::string_view::npos)
                         : value.is_number() && !needs_spelling(value) && std::isfinite(to_real(value));
    return fmt::format("{}{}{}{}{}", quote(column.name), declared_type(column),
                       column.nullable ? "" : " NOT NULL", has_literal ? " DEFAULT " : "",
                       has_literal ? to_literal(value) : "");
}

std::string encode_slots(const KeyPage& keys, const std::map<std::uint32_t, std::uint32_t>& freed) {
    unsigned used = page_slots;
    while (used > 0 && keys.state(used - 1) == KeyPage::dead) --used;
    std::string slots(std::size_t{used} * 4, '\0');
    for (unsigned offset = 0; offset < used; ++offset) {
        std::uint32_t state = keys.state(offset);
        const auto kept =
            state == KeyPage::retired ? freed.find(keys.index * page_slots + offset) : freed.end();
        if (kept != freed.end()) state = kept->second;
        for (unsigned byte = 0; byte < 4; ++byte)
            slots[offset * 4 + byte] = static_cast<char>(state >> (byte * 8));
    }
    return slots;
}

class SaveWriter {
public:
    SaveWriter(const SavePlan& plan, const SaveOptions& options, Database& database)
        : plan_(plan), store_(plan.store), options_(options), database_(database) {
        for (const PlannedTable& table : plan.tables) {
            pages_ += table.rows->pages.size() * (1 + table.indexes.size());
            names_.insert(lower(table.rows->schema->name));
        }
    }

    Status run() {
        // Each table takes at least a page, and a game may keep thousands of small parts.
        if (options_.only) TABULA_TRY(database_.execute("PRAGMA page_size = 1024"));
        TABULA_TRY(
            database_.execute(fmt::format("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN; "
                                          "PRAGMA application_id = {}; PRAGMA user_version = {}; {}",
                                          application_id, needed_version(), save_format_sql)));
        TABULA_TRY(write_header());
        if (plan_.is_part) TABULA_TRY(database_.execute("CREATE TABLE tabula_part (unused)"));
        TABULA_TRY(write_keys());
        TABULA_TRY(write_content_keys());
        for (const PlannedTable& table : plan_.tables) {
            Status written = declare_table(table);
            if (written) written = write_rows(table);
            if (written) written = declare_indexes(table);
            if (!written) return within(fmt::format("table {}", table.rows->schema->name), written.error());
        }
        for (Inserter* rows : {&tables_, &columns_, &enumerators_, &special_cells_})
            TABULA_TRY(rows->finish());
        TABULA_TRY(database_
                       .integer("INSERT INTO tabula_save VALUES (?, ?)",
                                {count_of(plan_.patch),
                                 Datum::integer(static_cast<std::int64_t>(totals_.checksum + plan_.patch))})
                       .status());
        TABULA_TRY(pad());
        TABULA_TRY(check_not_cancelled(options_));
        return database_.execute("COMMIT");
    }

private:
    Inserter inserter(std::string_view table, std::size_t width) {
        return {database_, table, width, totals_};
    }

    /// The lowest, so that earlier releases open what they can.
    std::int64_t needed_version() const {
        const auto is_new = [](const Column& column) { return column.flags || column.nested() != nullptr; };
        const auto has_new = [&](const PlannedTable& table) {
            return table.has_new_reference || std::ranges::any_of(table.columns, is_new);
        };
        return std::ranges::any_of(plan_.tables, has_new) ? 2 : 1;
    }

    Datum as_text(Datum number) {
        NumberText buffer;
        return Datum::text(is_nan(number) ? "NaN" : texts_.copy(to_text(number, buffer)));
    }
    Datum storable(Datum value) { return needs_spelling(value) ? as_text(value) : value; }

    Status advance(std::size_t pages) {
        pages_done_ += pages;
        return report_progress(options_, static_cast<double>(pages_done_) / static_cast<double>(pages_ + 1));
    }

    /// What a load spends on the keys and the rules, and on tables that its world lacks.
    std::uintmax_t cost_beyond_rows() const {
        const std::uintmax_t pages = store_.page_count();
        std::uintmax_t cost = 0;
        for (const auto& keys : store_.keys) cost += Allowance::page_cost(keys->page.index);
        for (const PlannedTable& table : plan_.tables) {
            if (!table.rows->pages.empty())
                cost += Allowance::directory_cost(table.rows->pages.back()->index);
        }
        for (const PlannedRule& rule : plan_.rules) {
            cost += Allowance::parsing_cost(rule.statement);
            if (!rule.rows) continue;
            if (const auto parsed = parse_saved_rule(rule.statement))
                cost +=
                    Allowance::rule_cost((*parsed)->exprs.size(), *rule.rows, pages, store_.tables.size());
        }
        return cost;
    }

    /// A world can be so much larger than its file that a load would refuse it: with long conditions, say, or
    /// far-flung keys. Such a file is filled up with zeros.
    Status pad() {
        // A load reads some tables twice, and with patches it builds the world twice.
        constexpr std::uintmax_t margin = 2;
        constexpr std::uintmax_t longest_row = 1 << 20;
        const std::uintmax_t wanted = Allowance::size_for(margin * (totals_.cost + cost_beyond_rows()));
        TABULA_LET(size, database_.integer(
                             "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"));
        for (auto have = static_cast<std::uintmax_t>(size); have < wanted; have += longest_row) {
            TABULA_TRY(
                database_.execute(fmt::format("CREATE TABLE IF NOT EXISTS tabula_padding (zeros BLOB); "
                                              "INSERT INTO tabula_padding VALUES (zeroblob({}))",
                                              std::min(wanted - have, longest_row))));
        }
        return {};
    }

    Status write_header() {
        Inserter metadata = inserter("tabula_metadata", 3);
        for (const auto& [name, given] : options_.metadata) {
            if (given.view().size() > max_value_size)
                return fail(ErrorCode::limit, "the metadata {} is longer than {} bytes",
                            quote(abbreviate(name)), max_value_size);
            const Datum value = Datum::of(given);
            TABULA_TRY(
                metadata.add({Datum::text(name), storable(value), Datum::boolean(needs_spelling(value))}));
        }
        TABULA_TRY(metadata.finish());
        Inserter rules = inserter("tabula_rules", 2);
        for (std::size_t i = 0; i < plan_.rules.size(); ++i)
            TABULA_TRY(rules.add({count_of(i + 1), Datum::text(plan_.rules[i].statement)}));
        return rules.finish();
    }

    Status write_keys() {
        Inserter shapes = inserter("tabula_shapes", 2);
        Inserter pages = inserter("tabula_pages", 3);
        std::map<std::vector<std::string>, std::size_t> numbers;
        for (const auto& keys : store_.keys) {
            const std::string_view slots = texts_.copy(encode_slots(keys->page, plan_.freed_slots));
            if (slots.empty()) continue;
            Datum number;
            if (const Shape* shape = keys->page.shape) {
                const auto [known, added] = numbers.try_emplace(shape->tables, numbers.size() + 1);
                number = count_of(known->second);
                for (std::size_t i = 0; added && i < shape->tables.size(); ++i)
                    TABULA_TRY(shapes.add({number, Datum::text(shape->tables[i])}));
            }
            TABULA_TRY(pages.add({count_of(keys->page.index), number, Datum::bytes(slots)}));
        }
        TABULA_TRY(pages.finish());
        return shapes.finish();
    }

    Status write_content_keys() {
        Content content;
        for (const auto& table : plan_.content) {
            table.first->each([&](Entity entity, const std::byte* row) {
                if (entity) content.add(entity, *table.first->schema, table.second, row);
            });
        }
        if (const FrozenTable* prefabs = plan_.prefabs; prefabs != nullptr && !plan_.content.empty()) {
            prefabs->each([&, name = prefabs->schema->find("name")](Entity entity, const std::byte* row) {
                content.add_prefab(entity, read_plain(*name, row).view());
            });
        }
        ContentKeys keys = content.keys();
        keys.insert(plan_.other_content.begin(), plan_.other_content.end());
        std::erase_if(keys, [&](const auto& key) { return !store_.alive(key.second); });
        if (std::ranges::any_of(keys, [](const auto& key) { return is_digest(key.first); }))
            TABULA_TRY(
                database_.execute("CREATE TABLE tabula_content_digests (table_name TEXT NOT NULL, digest "
                                  "TEXT NOT NULL, entity INTEGER NOT NULL)"));
        Inserter unique_keys = inserter("tabula_content", 3);
        Inserter digests = inserter("tabula_content_digests", 3);
        for (const auto& [key, entity] : keys) {
            Inserter& rows = is_digest(key) ? digests : unique_keys;
            TABULA_TRY(
                rows.add({Datum::text(key.first), Datum::text(key.second), Datum::integer(entity.id())}));
        }
        TABULA_TRY(unique_keys.finish());
        return digests.finish();
    }

    /// A SQLite table needs a column, so a singleton without any has a key too.
    static bool has_key(const PlannedTable& table) {
        return !table.rows->schema->singleton || table.columns.empty();
    }

    Status declare_table(const PlannedTable& table) {
        const Schema& schema = *table.rows->schema;
        const Datum name = Datum::text(schema.name);
        TABULA_TRY(tables_.add({name, Datum::boolean(schema.singleton), Datum::boolean(schema.hidden_key)}));
        std::string body;
        const auto add = [&](std::string_view line) {
            body.append(body.empty() ? "\n    " : ",\n    ").append(line);
        };
        if (has_key(table))
            add(schema.singleton ? "entity INTEGER" : "entity INTEGER PRIMARY KEY AUTOINCREMENT");
        for (const Column& column : table.columns) {
            add(column_declaration(column));
            TABULA_TRY(
                columns_.add({name, Datum::text(column.name), Datum::text(texts_.copy(saved_type(column))),
                              Datum::boolean(column.nullable), Datum::boolean(column.hidden),
                              storable(Datum::of(column.default_value))}));
            std::size_t place = 0;
            for (const Enumerator& enumerator : column.enumerators) {
                TABULA_TRY(
                    enumerators_.add({name, Datum::text(column.name), count_of(place++),
                                      Datum::text(enumerator.name), Datum::integer(enumerator.value)}));
            }
        }
        for (const std::string& key : table.foreign_keys) add(key);
        TABULA_TRY(database_.execute(fmt::format("CREATE TABLE {} ({}\n)", quote(schema.name), body)));
        if (schema.singleton) return {};
        // Each table counts its new rows from a number of its own, so that they do not meet by chance.
        const std::int64_t counted = first_new_row + (&table - plan_.tables.data()) *
                                                         ((std::int64_t{1} << 32) / std::int64_t{max_tables});
        return database_.integer("INSERT INTO sqlite_sequence VALUES (?, ?)", {name, Datum::integer(counted)})
            .status();
    }

    Status write_rows(const PlannedTable& table) {
        const Schema& schema = *table.rows->schema;
        const std::size_t first = has_key(table) ? 1 : 0;
        std::vector<Datum> values(first + table.columns.size());
        Inserter rows = inserter(schema.name, values.size());
        std::optional<LooseRow> defaults;
        if (table.leftovers != nullptr) defaults.emplace(*table.leftovers->schema);
        const auto write_row = [&](Entity entity, const std::byte* row) -> Status {
            values[0] = entity ? Datum::integer(entity.id()) : Datum{};
            for (std::size_t i = 0; i < table.columns.size(); ++i) {
                if (i == schema.columns.size()) row = table.leftovers->find(entity);
                const Column& column = table.columns[i];
                Datum& value = values[first + i] =
                    read_cell(column, row != nullptr ? row : defaults->data(), rows.text());
                if (column.kind() == TypeKind::nested) TABULA_TRY(check_readable(column, entity, value));
                if (make_storable(column, value))
                    TABULA_TRY(special_cells_.add(
                        {Datum::text(schema.name), Datum::integer(entity.id()), Datum::text(column.name)}));
            }
            return rows.add(values);
        };
        spelt_.clear();
        Status status;
        for (const auto& copy : table.rows->pages) {
            copy->page.present.each([&](unsigned offset) {
                if (!failed(status)) status = write_row(copy->entity(offset), copy->row(offset));
            });
            if (failed(status)) return status;
            TABULA_TRY(advance(1));
        }
        return rows.finish();
    }

    static Status check_readable(const Column& column, Entity entity, Datum json) {
        const Status checked = check_json_limits(json.view());
        return checked ? Status()
                       : within(fmt::format("entity {}: column {}", entity.id(), quote(column.name)),
                                checked.error());
    }

    /// Makes a value what SQLite will give back. Returns whether a reader must be told what it was.
    bool make_storable(const Column& column, Datum& value) {
        if (needs_spelling(value) || (column.is_enum() && value.is_number())) {
            spelt_.insert(column.name);
            value = as_text(value);
            return column.kind() == TypeKind::dynamic;
        }
        if (value.type != ValueType::real || value.as.large != std::bit_cast<std::uint64_t>(-0.0) ||
            !column.is_number())
            return false;
        value = Datum::real(0);
        return true;
    }

    Status declare_indexes(const PlannedTable& table) {
        for (const IndexSpec& index : table.indexes) {
            // Two NaNs are no duplicates to Tabula, but their spellings are to SQLite.
            const bool unique =
                index.unique && std::ranges::none_of(index.columns, [&](const Column* column) {
                    return spelt_.contains(column->name);
                });
            std::string name = index.name;
            while (lower(name).starts_with("sqlite_") || lower(name).starts_with("tabula_") ||
                   !names_.insert(lower(name)).second)
                name.insert(0, "index_");
            std::ranges::replace(name, '\0', '_');
            TABULA_TRY(database_.execute(fmt::format(
                "CREATE {}INDEX {} ON {} ({})", unique ? "UNIQUE " : "", quote(name),
                quote(table.rows->schema->name),
                name_list(index.columns, [](std::string_view column) { return quote(column); }))));
            TABULA_TRY(advance(table.rows->pages.size()));
        }
        return {};
    }

    const SavePlan& plan_;
    const FrozenStore& store_;
    const SaveOptions& options_;
    Database& database_;
    Totals totals_;
    std::size_t pages_ = 0;
    std::size_t pages_done_ = 0;
    Arena texts_;
    /// Tables and indexes share their names in SQLite.
    std::set<std::string> names_;
    /// The current table's columns in which a number was written as text.
    std::set<std::string_view> spelt_;
    Inserter tables_ = inserter("tabula_tables", 3);
    Inserter columns_ = inserter("tabula_columns", 6);
    Inserter enumerators_ = inserter("tabula_enumerators", 5);
    Inserter special_cells_ = inserter("tabula_special_cells", 3);
};

}  // namespace

Status write_save(const SavePlan& plan, const SaveOptions& options, Database& database) {
    return SaveWriter(plan, options, database).run();
}

}  // namespace tabula::detail
