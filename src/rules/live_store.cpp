#include "rules/live_store.hpp"

#include <algorithm>

#include <tabula/declare.hpp>

#include "base/text.hpp"
#include "rules/mutation.hpp"

namespace tabula::detail {
namespace {

std::uint32_t pages_for(std::size_t entities) {
    return static_cast<std::uint32_t>((std::min(entities, std::size_t{1} << 31) + page_slots - 1) /
                                      page_slots);
}

std::unique_ptr<Table> stand_in(std::string_view name, Keys& keys) {
    auto schema = std::make_shared<Schema>();
    schema->name = name;
    auto table = std::make_unique<Table>(std::move(schema), keys, nullptr);
    table->set_dropped(true);
    return table;
}

}  // namespace

LiveStore::LiveStore(WorldOptions options)
    : store(options.allocator, pages_for(options.max_entities)),
      own(*this, *this, std::move(options.on_error)),
      jobs(*this, options.jobs, options.threads),
      profiler(options.profiler) {
    undefined.push_back(stand_in("(not yet defined)", store.keys));
    keys = &store.keys;
    inactive = *define(row_type<Inactive>);
}

Status LiveStore::check_alone() {
    if (running_jobs == nullptr) return {};
    return issue<Status>(fail(ErrorCode::busy, "{}",
                              state_of_job(*this).workspace->permit->in_parallel_loop
                                  ? "a parallel loop cannot use the world or its commands in this way; give "
                                    "each_parallel the commands"
                                  : "it uses the world or its commands, and none of its parameters says so; "
                                    "add World& or Commands&"));
}

Result<Table*> LiveStore::define(const RowType& type) {
    if (const Table* taken = store.find(type.name.text)) {
        return fail(ErrorCode::exists, "the table name {} belongs to {}", quote(type.name.text),
                    taken->schema().cpp != nullptr
                        ? "another C++ type; give one of them a new name"
                        : "a table made at run time; define C++ tables before loading or running SQL");
    }
    TABULA_LET(schema, make_schema(type));
    TABULA_LET(table, store.add(schema));
    enter(*table, nullptr);
    return table;
}

Result<Recipe*> LiveStore::recipe(std::uint64_t key, std::span<const TypedRow> rows) {
    if (Recipe* known = recipes.find(key)) return known;
    Recipe made;
    for (const TypedRow& row : rows) {
        TABULA_LET(table, resolve(*row.type));
        made.tables.push_back(table);
    }
    made.plain =
        std::ranges::none_of(made.tables, [](const Table* table) { return table->rules != nullptr; });
    made.has_boxed_rows = std::ranges::any_of(made.tables, &Table::boxed);
    made.shape = &store.shape(made.tables, range_of_recipe(key));
    Recipe* kept = &recipe_storage_.emplace_back(std::move(made));
    recipes.set(key, kept);
    return kept;
}

Status LiveStore::drop(Table& table) {
    if (&table == inactive)
        return fail(ErrorCode::invalid, "the built-in table \"inactive\" cannot be dropped");
    TABULA_TRY(check_not_read(*this, table));
    // In a scope of its own, so that the table's hooks still hear of its rows.
    if (!table.schema().singleton) TABULA_TRY(clear(*this, table));
    return journal.atomically([&] {
        withdraw(table);
        return Status();
    });
}

void LiveStore::withdraw(Table& table) {
    const auto rules = std::make_shared<std::unique_ptr<Rules>>(leave(table));
    journal.on_undo([this, &table, rules] {
        store.undrop(table);
        enter(table, std::move(*rules));
    });
}

Result<Table*> LiveStore::create(SchemaPtr schema) {
    TABULA_LET(table, store.add(std::move(schema)));
    enter(*table, nullptr);
    if (scopes != 0) journal.on_undo([this, added = table] { leave(*added); });
    return table;
}

void LiveStore::enter(Table& table, std::unique_ptr<Rules> rules) {
    if (const RowType* type = table.schema().cpp) tables.set(type->fingerprint, &table);
    if (table.schema().cpp != nullptr && table.schema().cpp->is_event_queue)
        event_readers.try_emplace(table.schema().cpp->fingerprint);
    rulebook.attach(table, std::move(rules));
    links.point(table.schema().name, &table, *undefined.front());
}

std::unique_ptr<Rules> LiveStore::leave(Table& table) {
    if (const RowType* type = table.schema().cpp) tables.set(type->fingerprint, nullptr);
    std::unique_ptr<Rules> rules = rulebook.detach(table);
    links.point(table.schema().name, nullptr, *undefined.front());
    store.drop(table);
    has_dropped_tables_ = true;
    forget_recipes();
    return rules;
}

void LiveStore::free_dropped_tables() {
    if (!std::exchange(has_dropped_tables_, false)) return;
    store.free_dropped([&](const Table& table) { return pending->names(table); });
    forget_recipes();
}

void LiveStore::free_tables_of_commands() {
    has_dropped_tables_ = store.has_dropped();
    if (scopes == 0) free_dropped_tables();
}

void LiveStore::forget_recipes() {
    recipes.clear();
    recipe_storage_.clear();
}

Status define_types(HotState& hot, std::span<const RowType* const> types) {
    LiveStore& live = live_store_of(hot);
    std::vector<Table*> added;
    for (const RowType* type : types) {
        if (live.tables.find(type->fingerprint) != nullptr) continue;
        if (live.running_jobs != nullptr) return live.check_alone();
        Result<Table*> table = live.resolve(*type);
        if (!table) {
            for (Table* undone : added) TABULA_TRY(live.drop(*undone));
            return live.issue(std::move(table).status());
        }
        added.push_back(*table);
    }
    return {};
}

Table* table_for_query(HotState& hot, const RowType& type) {
    LiveStore& live = live_store_of(hot);
    if (failed(live.check_alone())) return live.undefined.front().get();
    const Result<Table*> table = live.issue(live.resolve(type));
    if (!failed(table)) return *table;
    for (const auto& known : live.undefined) {
        if (known->schema().name == type.name.text) return known.get();
    }
    return live.undefined.emplace_back(stand_in(type.name.text, live.store.keys)).get();
}

Status dropped_table(HotState& hot, const Table& table) {
    return live_store_of(hot).issue<Status>(
        fail(ErrorCode::not_found,
             "this query's table {} was dropped or could not be defined; make the query again",
             quote(table.schema().name)));
}

}  // namespace tabula::detail
