#include "save/stager.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "change/command_queue.hpp"
#include "rules/cascade.hpp"
#include "rules/mutation.hpp"
#include "sql/bind/views.hpp"

namespace tabula::detail {
namespace {

bool is_new_row(Datum id) { return id.type == ValueType::integer && id.as.integer >= first_new_row; }

Error in_row(const TableSpec& table, Datum key, const Error& error) {
    return table.singleton || key.is_null() ? error : within(fmt::format("entity {}", describe(key)), error);
}

}  // namespace

Status Stager::read(const LoadOptions& options) {
    TABULA_TRY(saved_.read_keys(staged_.keys));
    double done = 0;
    for (const TableSpec& spec : saved_.tables) {
        const Status read = read_table(spec, [&](double part) {
            return report_progress(options, (done + part) / static_cast<double>(saved_.tables.size()));
        });
        if (!read) return within(fmt::format("table {}", spec.name), read.error());
        ++done;
    }
    if (purpose_ == Purpose::load) note_what_is_not_saved();
    TABULA_TRY(add_new_rows());
    for (const Target& target : targets_) note_drift(target);
    return {};
}

void Stager::note_what_is_not_saved() {
    for (const auto& [name, live] : core_.store.tables()) {
        if (live->schema().is_checksummed() && live->schema().origin == Origin::game &&
            staged_.find(name) == nullptr)
            notes_.push_back(fmt::format("table {} is not in the save", live->schema().name));
        std::ranges::move(notes_on_unlisted(live->schema()), std::back_inserter(notes_));
    }
}

Result<Stager::Target*> Stager::add_target(const TableSpec& spec) {
    TABULA_LET(saved, make_schema(spec, Origin::save));
    const Table* live = core_.store.find(spec.name);
    const bool stays =
        live != nullptr && (live->schema().origin == Origin::game || purpose_ == Purpose::merge);
    const SchemaPtr schema = stays ? live->shared_schema() : saved;
    if (schema->singleton != spec.singleton)
        return fail(ErrorCode::mismatch, "it is a singleton in only one of the save and the game");
    TABULA_LET(table, staged_.add(schema));
    Target& target = targets_.emplace_back(spec, saved, *table);
    TABULA_TRY(match_columns(target));
    return &target;
}

Status Stager::match_columns(Target& target) {
    const Schema& saved = *target.saved;
    const Schema& schema = target.table.schema();
    if (&schema == &saved) {
        for (const Column& column : saved.columns) target.columns.emplace_back(&column, false);
        return {};
    }
    TableSpec unknown{saved.name, {}, Lifetime::state, saved.singleton};
    for (const Column& column : saved.columns) {
        if (schema.find(column.name) != nullptr || target.reshaping.handles(column)) continue;
        unknown.columns.push_back(column);
        notes_.push_back(fmt::format("{}.{} is unknown to the game, and is kept for the next save",
                                     saved.name, column.name));
    }
    for (const Column& column : schema.columns) {
        if (saved.find(column.name) == nullptr && !target.reshaping.handles(column))
            notes_.push_back(
                fmt::format("{}.{} is not in the save, and takes its default", schema.name, column.name));
    }
    if (schema.columns.size() + unknown.columns.size() > max_columns)
        return fail(ErrorCode::limit, "with the game's it has more than {} columns", max_columns);
    if (!unknown.columns.empty()) {
        TABULA_LET(leftover_schema, make_schema(unknown, Origin::leftover));
        TABULA_LET(added, staged_.add(leftover_schema));
        target.leftovers = added;
    }
    for (const Column& column : saved.columns) {
        const Column* own = schema.find(column.name);
        const bool is_leftover = own == nullptr && !target.reshaping.handles(column);
        target.columns.emplace_back(is_leftover ? target.leftovers->schema().find(column.name) : own,
                                    is_leftover);
    }
    return {};
}

bool Stager::Target::holds_keys(std::size_t column) const {
    const Column* own = columns[column].first;
    return (own != nullptr ? own->type : spec.columns[column].type) == ColumnType::entity;
}

Status Stager::read_table(const TableSpec& spec, FunctionRef<Status(double)> progress) {
    if (const Table* live = core_.store.find(spec.name);
        live != nullptr && live->schema().lifetime != Lifetime::state) {
        notes_.push_back(
            fmt::format("{} is not a state table in this game, so its saved rows are left out", spec.name));
        return saved_.read_rows(spec, [](std::span<Datum>) { return Status(); });
    }
    TABULA_LET(target, add_target(spec));
    std::vector<std::size_t> keys = {0};
    for (std::size_t i = 0; i < spec.columns.size(); ++i) {
        if (target->holds_keys(i)) keys.push_back(i + 1);
    }
    std::size_t count = 0;
    std::uint32_t last_page = 0;
    TABULA_TRY(saved_.read_rows(spec, [&](std::span<Datum> values) -> Status {
        constexpr std::size_t rows_between_reports = 1 << 14;
        const auto slot = static_cast<std::uint32_t>(values[0].as.large);
        if (count++ % rows_between_reports == 0)
            TABULA_TRY(progress(std::min(1.0, slot / ((staged_.keys.page_count() + 1.0) * page_slots))));
        if (spec.singleton && count > 1) return fail(ErrorCode::constraint, "a singleton has only one row");
        if (std::ranges::any_of(keys, [&](std::size_t i) { return is_new_row(values[i]); }) ||
            (values[0].is_null() && !spec.singleton)) {
            std::ranges::transform(values, std::back_inserter(new_rows_.emplace_back(target, 0).second),
                                   to_value);
            return {};
        }
        Status added = add_row(*target, values);
        if (!failed(added)) last_page = std::max(last_page, page_of(slot));
        return failed(added) ? in_row(spec, values[0], added.error()) : std::move(added);
    }));
    if (target->table.schema().origin == Origin::save || target->leftovers != nullptr)
        allowance_.spend(Allowance::directory_cost(last_page));
    return allowance_.check();
}

Status Stager::start_rows(Target& target) {
    Table* const table = &target.table;
    TABULA_TRY(check_constructible(table->schema()));
    target.shape = &staged_.shape({&table, 1});
    table->clear();  // a singleton's defaults
    target.row.emplace(table->schema());
    if (target.leftovers == nullptr) return {};
    target.leftovers->clear();
    target.leftover_row.emplace(target.leftovers->schema());
    return {};
}

/// For a row that was added by hand.
Status Stager::take_new_key(const Target& target, Entity entity) {
    if (!entity) return fail(ErrorCode::mismatch, "this is not a key");
    if (staged_.keys.page(page_of(entity.slot())) == nullptr) allowance_.spend(sizeof(first_generations) * 2);
    const Result<Entity> taken = take_key(staged_, *target.shape, entity);
    if (taken) return {};
    return fail(taken.error().code, "{}; a row that is inserted without an entity gets a new key",
                taken.error().message);
}

Status Stager::write_saved_cell(Target& target, const Column& column, std::byte* row, Datum value) {
    if (column.ops->is_direct || value.is_null()) return write_cell(column, row, value);
    if (write_short_blob(column.described->type(), row + column.offset, value)) {
        target.drift[&column].missing.insert(fmt::format("[{}]", value.size));
        return {};
    }
    const NestedOps* nested = column.nested();
    if (nested == nullptr) return write_cell(column, row, value);
    const Status written = nested->write_json(row + column.offset, value, &target.drift[&column]);
    return written ? Status() : within(fmt::format("column {}", quote(column.name)), written.error());
}

void Stager::note_drift(const Target& target) {
    target.reshaping.add_notes(notes_);
    for (const auto& [column, drift] : target.drift) {
        const std::string name = fmt::format("{}.{}", target.spec.name, column->name);
        for (const std::string& path : drift.unknown)
            notes_.push_back(fmt::format("{}{} is unknown to the game, and is left out", name, path));
        for (const std::string& path : drift.missing)
            notes_.push_back(fmt::format("{}{} is not in the save, and takes its default", name, path));
    }
}

Status Stager::add_row(Target& target, std::span<const Datum> values) {
    if (!target.row) TABULA_TRY(start_rows(target));
    std::uint32_t slot = singleton_slot;
    if (!target.spec.singleton) {
        const Entity entity =
            Entity::from_id(values[0].type == ValueType::integer ? values[0].as.integer : 0);
        if (!staged_.keys.alive(entity)) TABULA_TRY(take_new_key(target, entity));
        slot = entity.slot();
    }
    if (target.table.find(slot) != nullptr) return fail(ErrorCode::constraint, "there is more than one row");
    const Schema& schema = target.table.schema();
    const Datum* value = values.data();
    for (const auto& [column, is_leftover] : target.columns) {
        std::byte* const row = (is_leftover ? target.leftover_row : target.row)->data();
        ++value;
        if (column == nullptr) continue;
        TABULA_TRY(column->ops->is_direct ? write_cell(*column, row, *value)
                                          : write_saved_cell(target, *column, row, *value));
    }
    if (target.reshaping.is_needed()) {
        TABULA_TRY(target.reshaping.convert(values.subspan(1), [&](const Column& column, Datum part) {
            return write_saved_cell(target, column, target.row->data(), part);
        }));
    }
    if (schema.trivial && !schema.boxed) {
        std::memcpy(target.table.claim(page_of(slot), offset_of(slot), schema.size), target.row->data(),
                    schema.size);
    } else {
        target.table.insert(slot, target.row->data());
    }
    // A table that the save brought has all its columns written each time, and so do most that are trivial.
    if (&schema != target.saved.get() &&
        (!schema.trivial || target.reshaping.is_needed() || !target.drift.empty()))
        target.row->reset();
    if (target.leftovers != nullptr) target.leftovers->insert(slot, target.leftover_row->data());
    return {};
}

Status Stager::add_new_rows() {
    std::map<std::int64_t, Entity> keys;
    for (auto& [target, row] : new_rows_) {
        if (target->spec.singleton || !(row[0].is_null() || is_new_row(Datum::of(row[0])))) continue;
        Entity& key = keys[row[0].as_integer()];
        if (!key || row[0].is_null()) {
            Table* const table = &target->table;
            TABULA_LET(taken, take_key(staged_, staged_.shape({&table, 1}), Entity{}));
            key = taken;
        }
        if (row[0].is_null()) row[0] = key;
    }
    std::vector<Datum> values;
    for (const auto& [target, row] : new_rows_) {
        values.clear();
        for (const Value& given : row) {
            const bool holds_key = values.empty() || target->holds_keys(values.size() - 1);
            const auto key =
                holds_key && is_new_row(Datum::of(given)) ? keys.find(given.as_integer()) : keys.end();
            values.push_back(key != keys.end() ? Datum::integer(key->second.id()) : Datum::of(given));
        }
        if (const Status added = add_row(*target, values); !added)
            return within(fmt::format("table {}", target->spec.name),
                          in_row(target->spec, Datum::of(row[0]), added.error()));
    }
    return {};
}

/// The live tables have only the rows of local entities by now.
Status Stager::replace_catalog() {
    std::vector<Table*> outdated;
    for (const auto& [name, live] : core_.store.tables()) {
        if (live->schema().origin != Origin::game) outdated.push_back(live.get());
    }
    for (Table* table : outdated) {
        SlotList slots;
        list_slots(*table, slots);
        for (const std::uint32_t slot : slots) core_.journal.remove(*table, slot);
        core_.withdraw(*table);
    }
    for (const auto& [name, view] : Views::Map(core_.store.views.all())) {
        if (view->from_file) set_view(core_, name, nullptr);
    }
    for (const auto& [name, table] : staged_.tables()) {
        if (table->schema().origin == Origin::game) continue;
        if (core_.store.views.all().contains(name))
            return fail(ErrorCode::exists, "its table {} has the name of a view", quote(name));
        TABULA_TRY(core_.create(table->shared_schema()).status());
    }
    return {};
}

Status Stager::commit(FunctionRef<Status()> finish) {
    Store old(core_.store.allocator(), core_.store.keys.max_pages());
    for (const auto& [name, live] : core_.store.tables()) {
        if (!live->schema().singleton || !live->schema().is_transient())
            TABULA_TRY(old.add(live->shared_schema()).status());
    }
    const auto exchange = [&](Store& other) {
        const auto swap = [&core = core_, &other] {
            core.store.adopt(other);
            core.forget_recipes();
            for (const auto& rules : core.rulebook.all()) rules->upkeep.sync_all();
        };
        swap();
        core_.journal.on_undo(swap);
    };
    const auto replace_world = [&]() -> Status {
        exchange(old);
        TABULA_TRY(replace_catalog());
        exchange(staged_);
        TABULA_TRY(
            Cascade::mend_outside_state(core_, {[](std::uint32_t slot) { return !is_local_slot(slot); }}));
        const std::size_t known = core_.rulebook.all().size();
        TABULA_TRY(finish());
        for (std::size_t i = 0; i < known; ++i)
            TABULA_TRY(core_.rulebook.check_rows(core_.rulebook.all()[i]->table));
        return {};
    };
    const auto replace_and_tell = [&]() -> Status {
        {
            // Hooks hear of the loaded rows below, and so must not hear of those that `finish` changes.
            core_.hooks.hears_only_local = true;
            const Finally heard_again([&] { core_.hooks.hears_only_local = false; });
            TABULA_TRY(core_.journal.atomically(replace_world));
        }
        core_.timeline.start_anew(std::make_shared<const Lineage>());
        core_.timeline.edits.forget_all();
        core_.hooks.announce_end_of(old);
        core_.queue.keep_local();  // the others are for entities that have gone
        core_.hooks.announce_start();
        return {};
    };
    TABULA_TRY(core_.queue.with_state_fixed(replace_and_tell, [](Entity) { return false; }));
    if (core_.queue.turned_away() != 0)
        notes_.push_back(
            fmt::format("hooks queued {} commands that would change what was saved; they are left out",
                        core_.queue.turned_away()));
    return {};
}

}  // namespace tabula::detail
