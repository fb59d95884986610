#include "sqlite/patches.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "sql/parser.hpp"
#include "sql/splitter.hpp"
#include "sqlite/stager.hpp"

namespace tabula {
namespace detail {
namespace {

/// A table's name follows one of a few words.
std::string rename_table_in(std::string_view rule, std::string_view from, std::string_view to) {
    std::string renamed;
    std::string before;
    while (!rule.empty()) {
        const char* start = rule.data();
        const Token token = next_token(rule);
        const bool is_table = before == "table" || before == "on" || before == "references" ||
                              before == "from" || before == "join";
        const bool is_name = token.kind == Token::Kind::word || token.kind == Token::Kind::quoted_name;
        renamed.append(start, token.text.data())
            .append(is_table && is_name && same_name(unquote(token), from) ? quote(to)
                                                                           : std::string(token.text));
        before = lower(token.text);
    }
    return renamed;
}

/// A patch may store what the old types could not hold: a larger number, or a new enumerator.
void loosen(ColumnSpec& column) {
    if (column.type <= ColumnType::uint64)
        column.type = column.enumerators.empty() ? ColumnType::numeric : ColumnType::any;
    if (column.type == ColumnType::float32) column.type = ColumnType::float64;
    if (column.type == ColumnType::text) column.type = ColumnType::any;
    column.enumerators.clear();
    column.nullable = true;
}

}  // namespace

PatchedWorld::PatchedWorld(Core& game)
    : game_(game),
      world_({.max_entities = std::size_t{game.keys->max_pages()} * page_slots,
              .allocator = game.store.allocator()}) {
    world_.set_sql_limits({unlimited.seconds, unlimited.bytes, game.sql_limits.cancel});
}

Status PatchedWorld::patch(SaveReader& file, const Progress& progress, std::vector<std::string>& notes) {
    const auto& patches = Archive::of(game_).patches;
    const std::ranges::subrange later(patches.upper_bound(file.patch), patches.end());
    std::set<std::string> names;
    for (const auto& [number, patch] : later) {
        for (const Rename& each : patch.renames) names.insert(lower(each.table));
        list_names(patch.sql, names);
    }
    for (TableSpec& table : file.tables) {
        if (names.contains(lower(table.name))) std::ranges::for_each(table.columns, loosen);
    }
    Stager stager(core_, file, file.allowance(), notes);
    TABULA_TRY(stager.read(progress));
    TABULA_TRY(stager.commit([] { return Status(); }));
    for (const auto& [number, patch] : later) {
        if (const Status applied = apply(patch, file); !applied)
            return within(fmt::format("patch {}", number), applied.error());
        notes.push_back(fmt::format("applied patch {}", number));
    }
    tables = world_.tables();
    std::erase_if(tables, [](const TableSpec& table) { return table.lifetime != Lifetime::state; });
    return {};
}

Status PatchedWorld::apply(const Patch& patch, SaveReader& file) {
    for (const Rename& each : patch.renames) TABULA_TRY(rename(each, file));
    TABULA_TRY(each_statement(patch.sql, [&](std::string_view statement) { return run(statement); }));
    return core_.open_transaction ? fail(ErrorCode::invalid, "it leaves a transaction open") : Status();
}

/// A table or a column that came without a patch is missing from the saves that are older still.
Status PatchedWorld::run(std::string_view statement) {
    Status ran = world_.sql(statement).status();
    if (ran || ran.error().code != ErrorCode::not_found) return ran;
    std::set<std::string> names;
    list_names(statement, names);
    for (const std::string& name : names) {
        const Table* known = game_.store.find(name);
        if (known == nullptr || known->schema().lifetime != Lifetime::state) continue;
        const Schema& schema = known->schema();
        if (core_.store.find(name) == nullptr)
            TABULA_TRY(
                world_.define({schema.name, {}, Lifetime::state, schema.singleton, schema.hidden_key}));
        const bool whole = core_.store.find(name)->schema().columns.empty();
        for (const Column& column : schema.columns) {
            if (!(whole || names.contains(lower(column.name))) ||
                core_.store.find(name)->schema().find(column.name) != nullptr)
                continue;
            TABULA_TRY(check_constructible(schema));
            const std::string value = to_literal(read_cell(column, LooseRow(schema).data()));
            TABULA_TRY(world_
                           .sql(fmt::format("ALTER TABLE {} ADD {} DEFAULT {}", quote(name),
                                            quote(column.name), value))
                           .status());
        }
    }
    return world_.sql(statement).status();
}

Status PatchedWorld::rename(const Rename& rename, SaveReader& file) {
    if (rename.column.empty()) {
        ContentKeys renamed;
        for (const auto& [key, entity] : file.content)
            renamed[{same_name(key.first, rename.table) ? lower(rename.to) : key.first, key.second}] = entity;
        file.content = std::move(renamed);
        for (std::string& rule : file.rules) rule = rename_table_in(rule, rename.table, rename.to);
    }
    const Table* table = core_.store.find(rename.table);
    if (table == nullptr || (!rename.column.empty() && table->schema().find(rename.column) == nullptr))
        return {};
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

Status PatchedWorld::read_keys(Keys& keys) {
    for (std::uint32_t index = 0; index < core_.keys->page_count(); ++index) {
        const KeyPage* page = core_.keys->page(index);
        if (page == nullptr) continue;
        std::uint32_t states[page_slots];
        for (unsigned offset = 0; offset < page_slots; ++offset) states[offset] = page->state(offset);
        keys.restore_page(
            index, states,
            keys.shape(page->shape != nullptr ? page->shape->tables : std::vector<std::string>()));
    }
    return {};
}

Status PatchedWorld::read_rows(const TableSpec& table, FunctionRef<Status(std::span<Datum>)> fn) {
    const Table& rows = *core_.store.find(table.name);
    std::vector<Datum> values;
    Status status;
    each_row(rows, [&](std::uint32_t slot, const std::byte* row) {
        if (failed(status)) return;
        values.assign(1, table.singleton ? Datum{} : Datum::integer(core_.keys->entity(slot).id()));
        for (const Column& column : rows.schema().columns) values.push_back(read_cell(column, row));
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
