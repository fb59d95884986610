#include <algorithm>
#include <map>

#include <tabula/sqlite.hpp>

#include "base/text.hpp"
#include "sqlite/database.hpp"
#include "world/mutation.hpp"

namespace tabula {
namespace detail {
namespace {

using Row = const SqliteStatement&;

/// Builds the saved world beside the live one, and then swaps the two.
class Loader {
public:
    Loader(Core& core, Database& database)
        : core_(core), database_(database), staged_(core.store.allocator(), core.store.keys.max_pages()) {}

    Result<Report> run() {
        TABULA_TRY(check_format());
        TABULA_TRY(read_keys());
        TABULA_TRY(database_.each(
            "SELECT name, singleton, hidden_key FROM tabula_tables ORDER BY name", {}, [&](Row row) {
                return read_table({row.text(0), {}, Lifetime::state, is_true(row[1]), is_true(row[2])});
            }));
        TABULA_TRY(read_negative_zeros());
        TABULA_TRY(note_strays());
        TABULA_TRY(carry_over());
        TABULA_TRY(commit());
        return std::move(report_);
    }

private:
    Status check_format() {
        TABULA_LET(id, database_.integer("PRAGMA application_id"));
        if (id != application_id) return fail(ErrorCode::invalid, "this SQLite file is not a Tabula save");
        TABULA_LET(version, database_.integer("PRAGMA user_version"));
        if (version == format_version) return {};
        return fail(ErrorCode::invalid, "it has save format {}, and this version of Tabula reads format {}",
                    version, format_version);
    }

    Status read_keys() {
        std::map<std::int64_t, std::vector<std::string>> names;
        TABULA_TRY(database_.each("SELECT shape, table_name FROM tabula_shapes", {}, [&](Row row) {
            names[to_integer(row[0])].push_back(row.text(1));
            return Status();
        }));
        std::map<std::int64_t, Shape*> shapes;
        return database_.each(
            "SELECT page, shape, slots FROM tabula_pages ORDER BY page", {}, [&](Row row) -> Status {
                const std::int64_t page = to_integer(row[0]);
                const Datum slots = row[2];
                if (page >= staged_.keys.max_pages()) {
                    return fail(
                        ErrorCode::limit,
                        "its page {} lies beyond this world's slots; raise WorldOptions::max_entities", page);
                }
                if (page < staged_.keys.page_count() || slots.type != ValueType::bytes ||
                    slots.size % 4 != 0 || slots.size > 4 * page_slots) {
                    return fail(ErrorCode::corrupt, "page {} of tabula_pages is damaged", page);
                }
                std::uint32_t states[page_slots] = {};
                for (unsigned byte = 0; byte < slots.size; ++byte) {
                    states[byte / 4] |= std::uint32_t{static_cast<unsigned char>(slots.as.data[byte])}
                                        << (byte % 4 * 8);
                }
                std::fill(states + slots.size / 4, std::end(states), KeyPage::dead);
                if (std::ranges::count(states, Entity::max_generation + 1) != 0) {
                    return fail(ErrorCode::corrupt, "page {} of tabula_pages has an impossible generation",
                                page);
                }
                Shape*& shape = shapes[to_integer(row[1])];
                if (shape == nullptr) shape = &staged_.keys.shape(names[to_integer(row[1])]);
                staged_.keys.restore_page(static_cast<std::uint32_t>(page), states, *shape);
                return {};
            });
    }

    Status read_columns(TableSpec& spec) {
        const Datum table = Datum::text(spec.name);
        const auto add_column = [&](Row row) -> Status {
            const std::optional<ColumnType> type = parse_type_name(row.text(1));
            if (!type)
                return fail(ErrorCode::corrupt, "{}.{} has the unknown type {}", spec.name, row.text(0),
                            describe(row[1]));
            ColumnSpec& column = spec.columns.emplace_back(
                ColumnSpec{row.text(0), *type, is_true(row[2]), {}, is_true(row[3])});
            return database_.each(
                "SELECT name, value FROM tabula_enumerators WHERE table_name = ? AND column_name = ? ORDER "
                "BY position",
                {table, Datum::text(column.name)}, [&](Row named) {
                    column.enumerators.push_back({named.text(0), to_integer(named[1])});
                    return Status();
                });
        };
        return database_.each(
            "SELECT name, type, nullable, hidden FROM tabula_columns WHERE table_name = ? ORDER BY position",
            {table}, add_column);
    }

    /// The world's own definition of the table, unless it has none or one made at run time that falls short.
    Result<SchemaPtr> schema_for(const TableSpec& spec) {
        const Table* live = core_.store.find(spec.name);
        if (live == nullptr) return make_schema(spec);
        const Schema& schema = live->schema();
        const auto unknown = std::ranges::find_if(
            spec.columns, [&](const ColumnSpec& saved) { return schema.find(saved.name) == nullptr; });
        if (unknown == spec.columns.end() && schema.singleton == spec.singleton) {
            for (const Column& column : schema.columns) {
                if (std::ranges::any_of(spec.columns, [&](const ColumnSpec& saved) {
                        return same_name(saved.name, column.name);
                    }))
                    continue;
                report_.notes.push_back(
                    fmt::format("{}.{} is not in the save, and takes its default", schema.name, column.name));
            }
            return live->shared_schema();
        }
        if (schema.cpp == nullptr) return make_schema(spec);
        if (unknown == spec.columns.end())
            return fail(ErrorCode::mismatch, "{} is a singleton in only one of the save and the game",
                        spec.name);
        return fail(ErrorCode::mismatch, "the game has no column {}.{}, whose values would be lost",
                    spec.name, unknown->name);
    }

    Status read_table(TableSpec spec) {
        if (const Table* live = core_.store.find(spec.name);
            live != nullptr && live->schema().lifetime != Lifetime::state) {
            report_.notes.push_back(fmt::format(
                "{} is not a state table in this game, so its saved rows are left out", spec.name));
            return {};
        }
        TABULA_TRY(read_columns(spec));
        TABULA_LET(schema, schema_for(spec));
        TABULA_LET(table, staged_.add(schema));
        table->clear();  // a singleton's defaults

        std::string sql = spec.singleton ? "SELECT NULL" : "SELECT entity";
        std::vector<const Column*> columns;
        for (const ColumnSpec& saved : spec.columns) {
            sql.append(", ").append(quote(saved.name));
            columns.push_back(schema->find(saved.name));
        }
        sql += fmt::format(" FROM {}{}", quote(spec.name), spec.singleton ? "" : " ORDER BY entity");
        Shape& shape = staged_.shape({&table, 1});
        std::optional<LooseRow> fresh;
        const Status read = database_.each(sql, {}, [&](Row row) -> Status {
            TABULA_TRY(check_constructible(*schema));
            fresh ? fresh->reset() : void(fresh.emplace(*schema));
            Status added = add_row(*table, shape, columns, row, fresh->data());
            if (added || spec.singleton) return added;
            return within(fmt::format("entity {}", describe(row[0])), added.error());
        });
        return read ? Status() : within(fmt::format("table {}", spec.name), read.error());
    }

    Status add_row(Table& table, Shape& shape, std::span<const Column* const> columns, Row row,
                   std::byte* fresh) {
        std::uint32_t slot = singleton_slot;
        if (!table.schema().singleton) {
            const Datum id = row[0];
            const Entity entity = Entity::from_id(id.type == ValueType::integer ? id.as.integer : 0);
            if (!entity) return fail(ErrorCode::mismatch, "this is not a key");
            // A row that was added by hand may bring a new key.
            if (!staged_.keys.alive(entity)) TABULA_TRY(take_key(staged_, shape, entity).status());
            slot = entity.slot();
        }
        if (table.find(slot) != nullptr) return fail(ErrorCode::constraint, "there is more than one row");
        int index = 0;
        for (const Column* column : columns) TABULA_TRY(write_cell(*column, fresh, row[++index]));
        table.insert(slot, fresh);
        return {};
    }

    Status read_negative_zeros() {
        return database_.each(
            "SELECT table_name, column_name, entity FROM tabula_negative_zeros", {}, [&](Row row) {
                const Table* table = staged_.find(row.text(0));
                const Column* column = table != nullptr ? table->schema().find(row.text(1)) : nullptr;
                if (column == nullptr || column->affinity() != Affinity::real) return Status();
                std::byte* cells = table->find(
                    table->schema().singleton ? singleton_slot : Entity::from_id(to_integer(row[2])).slot());
                const bool still_zero =
                    cells != nullptr && compare(read_raw(*column, cells), Datum::integer(0)) == 0;
                return still_zero ? write_cell(*column, cells, Datum::real(-0.0)) : Status();
            });
    }

    /// Tables and columns that were added to the file by hand would be gone from the next save.
    Status note_strays() {
        constexpr std::string_view strays =
            "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' "
            "AND t.rootpage > 0 "
            "AND t.name NOT LIKE 'tabula\\_%' ESCAPE '\\' AND t.name NOT LIKE 'sqlite\\_%' ESCAPE '\\' AND "
            "c.name <> 'entity' "
            "AND NOT EXISTS (SELECT 1 FROM tabula_columns WHERE table_name = t.name AND name = c.name)";
        return database_.each(strays, {}, [&](Row row) {
            report_.notes.push_back(fmt::format("{}.{} is not listed in tabula_columns, and is left out",
                                                row.text(0), row.text(1)));
            return Status();
        });
    }

    /// Stages what the world has and the save has not: empty tables, and the rows of content tables.
    Status carry_over() {
        std::map<Entity, std::vector<Table*>> homeless;
        for (const auto& [name, live] : core_.store.tables()) {
            const Schema& schema = live->schema();
            if (staged_.find(name) != nullptr || (schema.singleton && schema.lifetime != Lifetime::state))
                continue;
            TABULA_LET(table, staged_.add(live->shared_schema()));
            if (schema.lifetime != Lifetime::content) continue;
            each_row(*live, [&](std::uint32_t slot, const std::byte* row) {
                const Entity entity = core_.keys->entity(slot);
                if (keeps_its_key(entity)) {
                    table->insert(slot, LooseRow(schema, row).data());
                } else {
                    homeless[entity].push_back(table);
                }
            });
        }
        for (const auto& [old, tables] : homeless) {
            TABULA_LET(entity, take_key(staged_, staged_.shape(tables), Entity{}));
            for (Table* table : tables) {
                table->insert(
                    entity.slot(),
                    LooseRow(table->schema(), core_.store.find(table->schema().name)->find(old.slot()))
                        .data());
            }
        }
        return {};
    }

    /// Whether the saved world has this key too, for an entity of the same kind.
    bool keeps_its_key(Entity entity) const {
        const std::uint32_t page = page_of(entity.slot());
        return staged_.keys.alive(entity) &&
               staged_.keys.page(page)->shape->tables == core_.keys->page(page)->shape->tables;
    }

    Status commit() {
        const auto replace_world = [&]() -> Status {
            for (const auto& [name, table] : staged_.tables()) {
                Table* live = core_.store.find(name);
                if (live != nullptr && &live->schema() == &table->schema()) continue;
                if (live != nullptr) TABULA_TRY(core_.drop(*live));
                TABULA_TRY(core_.create(table->shared_schema()).status());
            }
            exchange();
            core_.journal.on_undo([&] { exchange(); });
            for (const auto& rules : core_.rulebook.all()) TABULA_TRY(check_all_rows(core_, *rules));
            return {};
        };
        TABULA_TRY(core_.journal.atomically(replace_world));
        ++core_.timeline;
        for (const auto& rules : core_.rulebook.all()) {
            const Table* old = staged_.find(rules->table.schema().name);
            if (old != nullptr) core_.journal.announce(rules->on_remove, *old, staged_.keys);
        }
        for (const auto& rules : core_.rulebook.all())
            core_.journal.announce(rules->on_insert, rules->table, core_.store.keys);
        return {};
    }

    /// Swaps the staged world with the live one.
    void exchange() {
        core_.store.adopt(staged_);
        core_.forget_recipes();
        for (const auto& rules : core_.rulebook.all()) core_.rulebook.rebuild(*rules);
    }

    Core& core_;
    Database& database_;
    Store staged_;
    Report report_;
};

}  // namespace
}  // namespace detail

Result<Report> load(World& world, const std::filesystem::path& path) {
    using namespace detail;
    Core& core = core_of(world);
    Result<Report> loaded = [&]() -> Result<Report> {
        if (!core.unguarded()) return fail(ErrorCode::busy, "a loop, callback or transaction is running");
        if (core.commands.size() != 0) return fail(ErrorCode::busy, "commands are waiting; apply them first");
        TABULA_LET(database, Database::open_to_read(path));
        return Loader(core, database).run();
    }();
    if (loaded) return loaded;
    return core.issue<Status>(within(fmt::format("cannot load {}", path_text(path)), loaded.error()));
}

Result<bool> is_save(const std::filesystem::path& path) {
    using namespace detail;
    Result<Database> database = Database::open_to_read(path);
    const Result<std::int64_t> id = database ? database->integer("PRAGMA application_id") : database.error();
    if (!id) return within(fmt::format("cannot open {}", path_text(path)), id.error());
    return *id == application_id;
}

}  // namespace tabula
