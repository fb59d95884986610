#include "save/patches.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "save/json_rename.hpp"
#include "save/stager.hpp"
#include "sql/bind/definitions.hpp"
#include "sql/bind/session.hpp"
#include "sql/parse/parser.hpp"
#include "sql/parse/splitter.hpp"

namespace tabula {
namespace detail {
namespace {

/// A patch may store what the old types could not hold: a larger number, or a new enumerator.
void loosen(ColumnSpec& column) {
    if (kind_of(column.type) == TypeKind::whole)
        column.type = column.enumerators.empty() ? ColumnType::numeric : ColumnType::any;
    if (column.type == ColumnType::float32) column.type = ColumnType::float64;
    if (column.type == ColumnType::text || column.type == ColumnType::nested) column.type = ColumnType::any;
    column.nested_type.clear();
    column.enumerators.clear();
    column.nullable = true;
}

}  // namespace

PatchedWorld::PatchedWorld(Core& game, std::uint32_t max_pages)
    : game_(game),
      world_({.max_entities = std::size_t{max_pages} * page_slots, .allocator = game.store.allocator()}) {
    world_.set_sql_limits({unlimited.seconds, unlimited.bytes, game.session.limits.cancel});
    core_.session.former_enum = [this](const Schema& table, const Column& column) {
        return former_enum(table.name, column.name);
    };
}

const Column* PatchedWorld::former_enum(const std::string& table, const std::string& column) {
    const ColumnSpec* declared = schema_.find(table, column);
    if (declared == nullptr || declared->enumerators.empty()) return nullptr;
    const Result<SchemaPtr> made = make_schema(TableSpec{"former", {*declared}});
    return made ? former_enums_.emplace_back(*made)->columns.data() : nullptr;
}

Status PatchedWorld::patch(SaveReader& file, const LoadOptions& options, std::vector<std::string>& notes) {
    const auto& patches = Archive::of(game_).patches;
    const std::ranges::subrange later(patches.upper_bound(file.patch), patches.end());
    std::set<std::string> names;
    for (const auto& [number, patch] : later) {
        for (const Rename& each : patch.renames) {
            names.insert(lower(each.table));
            later_renames_.push_back(&each);
        }
        list_names(patch.sql, names_in_sql_);
    }
    names.insert(names_in_sql_.begin(), names_in_sql_.end());
    for (const std::string& rule : file.rules) file.allowance().spend(Allowance::parsing_cost(rule));
    TABULA_TRY(file.allowance().check());
    schema_ = SavedSchema(file.tables, std::move(file.rules));
    content_ = std::move(file.content);
    for (TableSpec& table : file.tables) {
        if (names.contains(lower(table.name))) std::ranges::for_each(table.columns, loosen);
    }
    if (options.cancel != nullptr) core_.session.limits.cancel = options.cancel;
    Store staged(core_.store.allocator(), core_.keys->max_pages());
    Stager stager(core_, file, staged, Stager::Purpose::load, file.allowance(), notes);
    TABULA_TRY(stager.read(options));
    TABULA_TRY(stager.commit([] { return Status(); }));
    TABULA_TRY(world_.function("is_part", 0,
                               [is_part = file.is_part](std::span<const Value>) { return Value(is_part); }));
    for (const auto& [number, patch] : later) {
        const std::size_t size = world_.size();
        if (const Status applied = apply(patch); !applied)
            return within(fmt::format("patch {}", number), applied.error());
        notes.push_back(fmt::format("applied patch {}", number));
        if (file.is_part && world_.size() > size)
            notes.push_back(fmt::format(
                "patch {} has spawned in this part, as it will in every other; it can test is_part()",
                number));
    }
    std::ranges::move(notes_, std::back_inserter(notes));
    tables = world_.tables();
    std::erase_if(tables, [&](const TableSpec& table) {
        return table.lifetime != Lifetime::state ||
               (added_tables_.contains(lower(table.name)) && core_.store.find(table.name)->size() == 0);
    });
    file.content = std::move(content_);
    file.rules = schema_.rules();
    for (TableSpec& table : tables) {
        restore_types(table, notes);
        // A patch that builds a table again, under its old name and without rules, means it to keep the old.
        std::vector<std::string> rules = rules_of(*core_.store.find(table.name), Audience::save);
        if (rules.empty()) rules = schema_.rules_of_dropped(table.name);
        std::ranges::move(rules, std::back_inserter(file.rules));
    }
    for (const auto& [name, view] : core_.store.views.all()) file.rules.push_back(view->text);
    return {};
}

/// A column that the game has gets the game's type anyway.
void PatchedWorld::restore_types(TableSpec& table, std::vector<std::string>& notes) const {
    const Table& rows = *core_.store.find(table.name);
    const Table* known = game_.store.find(table.name);
    for (ColumnSpec& column : table.columns) {
        const ColumnSpec* declared = schema_.find(table.name, column.name);
        if (declared == nullptr || (known != nullptr && known->schema().origin == Origin::game &&
                                    known->schema().find(column.name) != nullptr))
            continue;
        ColumnSpec restored = *declared;
        restored.name = column.name;
        if (const auto valid = make_schema(TableSpec{"restored", {restored}}); !valid) {
            notes.push_back(fmt::format("{}.{} no longer has its declared type: {}", table.name, column.name,
                                        valid.error().message));
            continue;
        }
        const ColumnTrial trial(restored);
        const Column& loose = *rows.schema().find(column.name);
        std::optional<std::string> misfit;
        each_row(rows, [&](std::uint32_t /*slot*/, const std::byte* row) {
            const Value value = read_value(loose, row);
            if (!misfit && !trial.fits(Datum::of(value))) misfit = describe(Datum::of(value));
        });
        if (misfit) {
            notes.push_back(fmt::format("{}.{} no longer has its declared type: a patch stored {} in it",
                                        table.name, column.name, *misfit));
        } else {
            column = std::move(restored);
        }
    }
}

Status PatchedWorld::apply(const Patch& patch) {
    for (const Rename& each : patch.renames) {
        later_renames_.pop_front();
        TABULA_TRY(rename(each));
    }
    TABULA_TRY(each_statement(patch.sql, [&](std::string_view statement) { return run(statement); }));
    return core_.session.transaction->is_open() ? fail(ErrorCode::invalid, "it leaves a transaction open")
                                                : Status();
}

/// Runs a statement, and has the save's declarations follow it.
Status PatchedWorld::run(std::string_view statement) {
    TABULA_LET(parsed, parse(statement));
    const auto* alter = std::get_if<ParsedAlter>(&parsed->body);
    const auto* drop = std::get_if<ParsedDrop>(&parsed->body);
    if (core_.session.transaction->is_open() && (alter != nullptr || drop != nullptr))
        core_.journal.on_undo([this, before = schema_] { schema_ = before; });
    if (drop != nullptr && schema_.drop(*drop)) return {};
    if (alter != nullptr && alter->new_name) {
        schema_.rename(core_, {alter->table.text, alter->column.text, alter->new_name.text});
    } else if (alter != nullptr && alter->column) {
        schema_.drop_column(alter->table.text, alter->column.text);
    }
    return run_with_game_columns(statement);
}

/// A table or a column that came without a patch is missing from the saves that are older still.
Status PatchedWorld::run_with_game_columns(std::string_view statement) {
    Status ran = world_.sql(statement).status();
    if (ran || ran.error().code != ErrorCode::not_found) return ran;
    std::set<std::string> names;
    list_names(statement, names);
    for (const std::string& name : names) {
        const Table* known = game_.store.find(name);
        if (known == nullptr || known->schema().lifetime != Lifetime::state) continue;
        const Schema& schema = known->schema();
        if (core_.store.find(name) == nullptr) {
            TABULA_TRY(
                world_.define({schema.name, {}, Lifetime::state, schema.singleton, schema.hidden_key}));
            added_tables_.insert(name);
        }
        const bool whole = core_.store.find(name)->schema().columns.empty();
        for (const Column& column : schema.columns) {
            if (!(whole || names.contains(lower(column.name))) ||
                core_.store.find(name)->schema().find(column.name) != nullptr)
                continue;
            TABULA_TRY(check_constructible(schema));
            const std::string value = to_literal(Datum::of(read_value(column, LooseRow(schema).data())));
            TABULA_TRY(world_
                           .sql(fmt::format("ALTER TABLE {} ADD {} DEFAULT {}", quote(name),
                                            quote(column.name), value))
                           .status());
        }
    }
    return world_.sql(statement).status();
}

Status PatchedWorld::rename(const Rename& rename) {
    if (const Column* nested = nested_column_in(rename)) return rename_inside(rename, *nested);
    for (const Rename& each : renames_of_member(rename)) TABULA_TRY(rename_one(each));
    return {};
}

/// The column of JSON in which the rename has its path, or its enumerator. Null if it is not of that kind.
const Column* PatchedWorld::nested_column_in(const Rename& rename) const {
    const Table* table = core_.store.find(rename.table);
    if (table == nullptr) return nullptr;
    if (const Column* named = table->schema().find(rename.column)) {
        const ColumnSpec* declared = schema_.find(rename.table, rename.column);
        return !rename.enumerator.empty() && declared != nullptr && declared->type == ColumnType::nested
                   ? named
                   : nullptr;
    }
    const std::size_t dot = rename.column.find('.');
    return dot != std::string::npos ? table->schema().find(rename.column.substr(0, dot)) : nullptr;
}

Status PatchedWorld::rename_inside(const Rename& rename, const Column& column) {
    const JsonRename inside{std::string_view(rename.column).substr(column.name.size()), rename.enumerator,
                            rename.to};
    if (const Status renamed = schema_.rename_inside(rename.table, column.name, inside); !renamed)
        return within(fmt::format("{}.{}", rename.table, column.name), renamed.error());
    return rewrite_texts(rename.table, column,
                         [&](std::string_view json) { return renamed_json(json, inside); });
}

Status PatchedWorld::rewrite_texts(const std::string& name, const Column& column,
                                   FunctionRef<Result<std::string>(std::string_view)> rewrite) {
    Table& table = *core_.store.find(name);
    SlotList slots;
    list_slots(table, slots);
    for (const std::uint32_t slot : slots) {
        const Value old = read_value(column, table.find(slot));
        if (old.type() != ValueType::text) continue;
        const Result<std::string> text = rewrite(old.view());
        if (!text) return within(fmt::format("{}.{}", name, column.name), text.error());
        if (*text == old.view()) continue;
        const Entity entity = table.schema().singleton ? Entity{} : core_.keys->entity(slot);
        TABULA_TRY(world_.set(entity, name, {{column.name, *text}}));
    }
    return {};
}

/// Whether the game or a later patch has a use for a column of this name.
bool PatchedWorld::is_wanted(std::string table, const std::string& column) const {
    std::set<std::string> names = {lower(column)};
    for (const Rename* later : later_renames_) {
        if (!same_name(later->table, table) || !later->enumerator.empty()) continue;
        if (later->column.empty()) table = later->to;
        if (names.contains(lower(later->column))) return true;
        for (const std::string& name : std::set(names)) {
            if (name.starts_with(lower(later->column) + '_'))
                names.insert(lower(later->to) + name.substr(later->column.size()));
        }
    }
    // A patch's SQL may have renamed the table.
    const bool is_known = game_.store.find(table) != nullptr;
    return std::ranges::any_of(names, [&](const std::string& name) {
        return names_in_sql_.contains(name) ||
               std::ranges::any_of(game_.store.tables(), [&](const auto& entry) {
                   return (!is_known || same_name(entry.first, table)) &&
                          entry.second->schema().find(name) != nullptr;
               });
    });
}

/// A member such as `pos` is saved as the columns pos_x and pos_y, and renaming it renames them all. A save
/// does not tell whether pos_locked is one of them, so a column counts only if its new name is wanted.
std::vector<Rename> PatchedWorld::renames_of_member(const Rename& rename) const {
    std::vector<std::string> columns = columns_in(content_, rename.table);
    if (const Table* table = core_.store.find(rename.table)) {
        for (const Column& column : table->schema().columns) columns.push_back(column.name);
    }
    const auto is_named = [&](const std::string& column) { return same_name(column, rename.column); };
    if (rename.column.empty() || std::ranges::any_of(columns, is_named)) return {rename};

    const Table* known = game_.store.find(rename.table);
    const std::string& member = rename.enumerator.empty() ? rename.to : rename.column;
    if (known != nullptr && known->schema().find(member) != nullptr) return {rename};

    std::vector<Rename> renames;
    for (const std::string& column : columns) {
        const auto has_own_rename = [&](const Rename* later) {
            return same_name(later->table, rename.table) && same_name(later->column, column);
        };
        if (!lower(column).starts_with(lower(rename.column) + '_')) continue;
        const std::string to = rename.to + column.substr(rename.column.size());
        if (!rename.enumerator.empty()) {
            renames.push_back({rename.table, column, rename.enumerator, rename.to});
        } else if (std::ranges::none_of(later_renames_, has_own_rename) && is_wanted(rename.table, to)) {
            renames.push_back({rename.table, column, {}, to});
        }
    }
    // Rules may name a column of a content table, which the save does not have.
    return renames.empty() ? std::vector{rename} : renames;
}

Status PatchedWorld::rename_one(const Rename& rename) {
    rename_in(content_, rename);
    if (rename.enumerator.empty()) {
        schema_.rename(core_, {rename.table, rename.column, rename.to});
    } else {
        schema_.rename_enumerator(rename.table, rename.column, rename.enumerator, rename.to);
        core_.store.outdate_plans();
        note_rules_with_old_name(rename);
    }
    const Table* table = core_.store.find(rename.table);
    if (table == nullptr || (!rename.column.empty() && table->schema().find(rename.column) == nullptr))
        return {};
    if (const ColumnSpec* declared = schema_.find(rename.table, rename.column);
        declared != nullptr && declared->flags && !rename.enumerator.empty()) {
        return rewrite_texts(rename.table, *table->schema().find(rename.column),
                             [&](std::string_view flags) -> Result<std::string> {
                                 return renamed_flags(flags, rename.enumerator, rename.to);
                             });
    }
    if (!rename.enumerator.empty())
        return world_
            .sql(fmt::format("UPDATE {0} SET {1} = ? WHERE {1} = ?", quote(rename.table),
                             quote(rename.column)),
                 {rename.to, rename.enumerator})
            .status();
    return world_
        .sql(fmt::format("ALTER TABLE {} RENAME {} TO {}", quote(rename.table),
                         rename.column.empty() ? "" : quote(rename.column), quote(rename.to)))
        .status();
}

/// A text in a rule may stand for the enumerator or for something else, so it is not rewritten.
void PatchedWorld::note_rules_with_old_name(const Rename& rename) {
    for (const std::string& rule : schema_.rules_with_text(rename.column, rename.enumerator)) {
        notes_.push_back(fmt::format("{} of {}.{} is now {}, but the save has the old name in {}",
                                     quote(rename.enumerator, '\''), rename.table, rename.column,
                                     quote(rename.to, '\''), abbreviate(rule, 160)));
    }
}

Status PatchedWorld::read_keys(Keys& keys) {
    core_.keys->each_page([&](const KeyPage& page) {
        std::uint32_t states[page_slots];
        for (unsigned offset = 0; offset < page_slots; ++offset) states[offset] = page.state(offset);
        keys.restore_page(
            page.index, states,
            keys.shape(page.shape != nullptr ? page.shape->tables : std::vector<std::string>()));
    });
    return {};
}

Status PatchedWorld::read_rows(const TableSpec& table, FunctionRef<Status(std::span<Datum>)> fn) {
    const Table& rows = *core_.store.find(table.name);
    std::vector<Datum> values;
    Arena text;
    Status status;
    each_row(rows, [&](std::uint32_t slot, const std::byte* row) {
        if (failed(status)) return;
        text.reset();
        values.assign(1, table.singleton ? Datum{} : Datum::integer(core_.keys->entity(slot).id()));
        for (const Column& column : rows.schema().columns) values.push_back(read_cell(column, row, text));
        status = fn(values);
    });
    return status;
}

}  // namespace detail

Status add_patch(World& world, Patch patch) {
    using namespace detail;
    return attempt(world, "add patch", std::to_string(patch.number), [&](Core& core) -> Status {
        std::map<unsigned, Patch>& patches = Archive::of(core).patches;
        if (patch.number == 0 || patches.contains(patch.number))
            return fail(ErrorCode::invalid, "each patch needs a number of its own, from 1 up");
        for (const Rename& rename : patch.renames) {
            if (rename.table.empty() || rename.to.empty() ||
                (rename.column.empty() && !rename.enumerator.empty()))
                return fail(ErrorCode::invalid,
                            "a rename needs a table, a new name and, for an enumerator, its column");
        }
        TABULA_TRY(
            each_statement(patch.sql, [](std::string_view statement) { return parse(statement).status(); }));
        const unsigned number = patch.number;
        patches.emplace(number, std::move(patch));
        return {};
    });
}

}  // namespace tabula
