#include "world/core.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "world/command_queue.hpp"
#include "world/mutation.hpp"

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

Core::Core(WorldOptions options)
    : store(options.allocator, pages_for(options.max_entities)),
      queue(std::make_unique<CommandQueue>(*this)),
      own(*this, *this, std::move(options.on_error)),
      jobs(*this, options.jobs, options.threads),
      profiler(options.profiler) {
    undefined.push_back(stand_in("(not yet defined)", store.keys));
    keys = &store.keys;
    inactive = *define(row_type<Inactive>);
}

Core::~Core() { own.reporter->detach(); }

Status Core::check_alone() {
    if (running_jobs == nullptr) return {};
    return issue<Status>(fail(ErrorCode::busy, "{}",
                              state_of_job(*this).workspace->permit->in_parallel_loop
                                  ? "a parallel loop cannot use the world or its commands in this way; give "
                                    "each_parallel the commands"
                                  : "it uses the world or its commands, and none of its parameters says so; "
                                    "add World& or Commands&"));
}

Result<Table*> Core::define(const RowType& type) {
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

Result<Recipe*> Core::recipe(std::uint64_t key, std::span<const TypedRow> rows) {
    if (Recipe* known = recipes.find(key)) return known;
    Recipe made;
    for (const TypedRow& row : rows) {
        TABULA_LET(table, resolve(*row.type));
        made.tables.push_back(table);
    }
    made.plain =
        std::ranges::none_of(made.tables, [](const Table* table) { return table->rules != nullptr; });
    made.shape = &store.shape(made.tables);
    Recipe* kept = &recipe_storage_.emplace_back(std::move(made));
    recipes.set(key, kept);
    return kept;
}

Status Core::drop(Table& table) {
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

void Core::withdraw(Table& table) {
    const auto rules = std::make_shared<std::unique_ptr<Rules>>(leave(table));
    journal.on_undo([this, &table, rules] {
        store.undrop(table);
        enter(table, std::move(*rules));
    });
}

Result<Table*> Core::create(SchemaPtr schema) {
    TABULA_LET(table, store.add(std::move(schema)));
    enter(*table, nullptr);
    if (scopes != 0) journal.on_undo([this, added = table] { leave(*added); });
    return table;
}

void Core::enter(Table& table, std::unique_ptr<Rules> rules) {
    if (const RowType* type = table.schema().cpp) tables.set(type->fingerprint, &table);
    rulebook.attach(table, std::move(rules));
}

std::unique_ptr<Rules> Core::leave(Table& table) {
    if (const RowType* type = table.schema().cpp) tables.set(type->fingerprint, nullptr);
    std::unique_ptr<Rules> rules = rulebook.detach(table);
    store.drop(table);
    has_dropped_tables_ = true;
    forget_recipes();
    return rules;
}

void Core::free_dropped_tables() {
    if (!std::exchange(has_dropped_tables_, false)) return;
    store.free_dropped([&](const Table& table) { return queue->names(table); });
    forget_recipes();
}

void Core::free_tables_of_commands() {
    has_dropped_tables_ = store.has_dropped();
    if (scopes == 0) free_dropped_tables();
}

void Core::forget_recipes() {
    recipes.clear();
    recipe_storage_.clear();
}

Core& core_of(const World& world) { return core_of(*world.hot_); }

Status define_types(HotState& hot, std::span<const RowType* const> types) {
    Core& core = core_of(hot);
    std::vector<Table*> added;
    for (const RowType* type : types) {
        if (core.tables.find(type->fingerprint) != nullptr) continue;
        if (core.running_jobs != nullptr) return core.check_alone();
        Result<Table*> table = core.resolve(*type);
        if (!table) {
            for (Table* undone : added) TABULA_TRY(core.drop(*undone));
            return core.issue(std::move(table).status());
        }
        added.push_back(*table);
    }
    return {};
}

Table* table_for_query(HotState& hot, const RowType& type) {
    Core& core = core_of(hot);
    if (failed(core.check_alone())) return core.undefined.front().get();
    const Result<Table*> table = core.issue(core.resolve(type));
    if (!failed(table)) return *table;
    for (const auto& known : core.undefined) {
        if (known->schema().name == type.name.text) return known.get();
    }
    return core.undefined.emplace_back(stand_in(type.name.text, core.store.keys)).get();
}

Status dropped_table(HotState& hot, const Table& table) {
    return core_of(hot).issue<Status>(
        fail(ErrorCode::not_found,
             "this query's table {} was dropped or could not be defined; make the query again",
             quote(table.schema().name)));
}

}  // namespace tabula::detail
