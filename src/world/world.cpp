// The public functions of World, and those behind its templates: they check, call the core and issue the
// outcome.
#include <tabula/world.hpp>

#include <algorithm>

#include "base/text.hpp"
#include "change/blueprint.hpp"
#include "change/merge.hpp"
#include "change/prefabs.hpp"
#include "rules/mutation.hpp"
#include "storage/checksum.hpp"
#include "storage/integrity.hpp"
#include "world/core.hpp"

namespace tabula {
namespace detail {
namespace {

Status set_cells(Core& core, Table& table, Entity entity, std::span<const Cell> cells) {
    const Schema& schema = table.schema();
    TABULA_LET(slot, slot_for(core, table, entity));
    const std::byte* existing = table.find(slot);
    TABULA_TRY(existing == nullptr ? check_constructible(schema) : check_copyable(schema));
    const LooseRow row(schema, existing);
    TABULA_TRY(write_cells(schema, row.data(), cells));
    return set(core, table, entity, row.data());
}

void end_world(Core& core) {
    if (core.loop_lock != nullptr) panic("a world was destroyed inside one of its own loops");
    core.session.transaction->abandon();
    core.hooks.announce_end_of(core.store);
    delete &core;
}

}  // namespace

HotState& hot_state_of(const World& world) { return *world.hot_; }

Result<Entity> spawn_rows(HotState& hot, std::uint64_t recipe, std::span<const TypedRow> rows, Entity key) {
    return checked(hot, [&](Core& core) -> Result<Entity> {
        TABULA_LET(found, core.recipe(recipe, rows));
        return spawn(core, *found->shape, found->tables, rows, key);
    });
}

Status set_row(HotState& hot, Entity entity, TypedRow row) {
    return checked(hot, [&](Core& core) -> Status {
        TABULA_LET(table, core.resolve(*row.type));
        return set(core, *table, entity, row.row);
    });
}

Status remove_row(HotState& hot, Entity entity, const RowType& type) {
    return checked(hot, [&](Core& core) -> Status {
        TABULA_LET(table, core.resolve(type));
        return remove(core, *table, entity);
    });
}

Status clear_rows(HotState& hot, const RowType& type) {
    return checked(hot, [&](Core& core) -> Status {
        TABULA_LET(table, core.resolve(type));
        return clear(core, *table);
    });
}

World& owner_of(HotState& hot) { return *core_of(hot).owner; }

Status transact(HotState& hot, FunctionRef<Status()> body) {
    return checked(hot, [&](Core& core) { return core.journal.atomically(body, true); });
}

}  // namespace detail

using detail::checked;
using detail::Core;

World::World(WorldOptions options) : hot_(new Core(std::move(options))) { core_of(*hot_).owner = this; }

World::World(World&& other) noexcept : hot_(nullptr) { *this = std::move(other); }

World& World::operator=(World&& other) noexcept {
    if (this == &other) return *this;
    if (other.hot_ != nullptr && other.hot_->loop_lock != nullptr)
        detail::panic("a world was moved inside one of its own loops");
    if (hot_ != nullptr) detail::end_world(core_of(*hot_));
    hot_ = std::exchange(other.hot_, nullptr);
    if (hot_ != nullptr) core_of(*hot_).owner = this;
    return *this;
}

World::~World() {
    if (hot_ != nullptr) detail::end_world(core_of(*hot_));
}

Status World::define(const TableSpec& spec) {
    return checked(*hot_, [&](Core& core) -> Status {
        TABULA_LET(schema, detail::make_schema(spec));
        return core.create(schema).status();
    });
}

Status World::drop(std::string_view table) {
    return checked(*hot_, [&](Core& core) -> Status {
        TABULA_LET(found, core.store.table(table));
        return core.drop(*found);
    });
}

std::vector<TableSpec> World::tables() const {
    std::vector<TableSpec> specs;
    for (const auto& [name, table] : core_of(*hot_).store.tables()) specs.push_back(table->schema().spec());
    return specs;
}

Result<Entity> World::try_spawn(Builder& builder) {
    return checked(*hot_, [&](Core& core) { return builder.state_->spawn(core); });
}

Status World::define_prefab(std::string_view name, Builder& builder) {
    return checked(*hot_, [&](Core& core) { return builder.state_->define_prefab(core, name).status(); });
}

Entity World::prefab(std::string_view name) const { return find_prefab(core_of(*hot_), name); }

Status World::destroy(Entity entity) {
    return checked(*hot_, [&](Core& core) { return detail::destroy(core, entity); });
}

Status World::clear() {
    return checked(*hot_, [&](Core& core) -> Status {
        TABULA_TRY(check_idle(core, "clear the world"));
        const auto destroy_all = [&]() -> Status {
            for (const Entity entity : entities()) TABULA_TRY(detail::destroy(core, entity));
            return {};
        };
        return core.rulebook.all().empty() ? destroy_all() : core.journal.atomically(destroy_all, true);
    });
}

std::vector<Entity> World::entities() const {
    std::vector<Entity> all;
    all.reserve(size());
    hot_->keys->each_page([&](const detail::KeyPage& keys) {
        for (unsigned offset = 0; offset < detail::page_slots; ++offset) {
            if (keys.is_alive(offset)) all.push_back(keys.entity(offset));
        }
    });
    return all;
}

std::vector<Entity> World::owned_by(Entity owner) const {
    if (detail::failed(core_of(*hot_).check_alone()) || !alive(owner)) return {};
    std::vector<Entity> family = family_of(core_of(*hot_), owner);
    family.erase(family.begin());
    return family;
}

std::vector<std::string> World::tables_of(Entity entity) const {
    std::vector<std::string> names;
    if (!alive(entity)) return names;
    for (const auto& resident : hot_->keys->page(detail::page_of(entity.slot()))->residents) {
        if (resident.page->present.has(detail::offset_of(entity.slot())))
            names.push_back(resident.table->schema().name);
    }
    std::ranges::sort(names);
    return names;
}

Result<std::vector<Value>> World::find(Entity entity, std::string_view table) const {
    Core& core = core_of(*hot_);
    const auto read = [&]() -> Result<std::vector<Value>> {
        TABULA_LET(found, core.store.table(table));
        const detail::Term term = term_to_read(found);
        TABULA_TRY(admit(core, &term, 1));
        TABULA_LET(slot, slot_for(core, *found, entity));
        const std::byte* row = found->find(slot);
        if (row == nullptr) return detail::missing_row(core, entity, table);
        std::vector<Value> values;
        for (const auto& column : found->schema().columns) values.push_back(read_value(column, row));
        return values;
    };
    return core.issue(read());
}

Status World::set(Entity entity, std::string_view table, std::span<const Cell> cells) {
    return checked(*hot_, [&](Core& core) -> Status {
        TABULA_LET(found, core.store.table(table));
        return detail::set_cells(core, *found, entity, cells);
    });
}

Status World::remove(Entity entity, std::string_view table) {
    return checked(*hot_, [&](Core& core) -> Status {
        TABULA_LET(found, core.store.table(table));
        return detail::remove(core, *found, entity);
    });
}

Result<WorldPart> World::copy_part(std::span<const Entity> entities) const {
    return checked(*hot_, [&](Core& core) -> Result<WorldPart> {
        Result<std::shared_ptr<detail::PartState>> part = detail::copy_part(core, entities);
        if (!part) return detail::within("cannot copy the part", part.error());
        for (const Entity waiting : core.queue.keys_of_spawns()) {
            if ((*part)->store.keys.alive(waiting))
                return detail::fail(
                    ErrorCode::busy,
                    "cannot copy the part: the spawn of entity {} still waits; apply the commands first",
                    waiting.id());
        }
        return detail::make_part(std::move(*part));
    });
}

Result<MergeReport> World::merge(const WorldPart& part, const MergeOptions& options) {
    return checked(
        *hot_, [&, held = part](Core& core) -> Result<MergeReport> {  // a hook may drop the caller's
            if (detail::state_of(held) == nullptr) return MergeReport();
            Result<MergeReport> report = merge_part(core, *detail::state_of(held), options);
            return report ? std::move(report) : detail::within("cannot merge the part", report.error());
        });
}

Status World::unload(std::span<const Entity> entities) {
    return checked(*hot_, [&](Core& core) {
        const Status unloaded = detail::unload(core, entities);
        return unloaded ? Status() : detail::within("cannot unload the part", unloaded.error());
    });
}

Commands& World::commands() { return core_of(*hot_).queue.commands; }

std::uint64_t World::checksum() {
    if (detail::failed(core_of(*hot_).check_alone())) return 0;
    return detail::checksum(core_of(*hot_).store, hot_->loop_lock != nullptr);
}

std::uint64_t World::timeline() const { return core_of(*hot_).timeline.number; }

Snapshot World::snapshot() const { return core_of(*hot_).timeline.snapshot(); }

Status World::restore(const Snapshot& snapshot) {
    return checked(*hot_, [&](Core& core) { return core.timeline.restore(snapshot); });
}

Status World::apply_delta(std::span<const std::byte> delta) {
    return checked(*hot_, [&](Core& core) { return core.timeline.apply_delta(delta); });
}

Result<Edit> World::record_action(detail::FunctionRef<Status()> action) {
    return checked(*hot_, [&](Core& core) { return core.timeline.record(action); });
}

History& World::history() { return core_of(*hot_).timeline.history; }

Status World::check_integrity() const {
    return checked(*hot_, [](Core& core) -> Status {
        TABULA_TRY(detail::check_integrity(core.store));
        for (const auto& rules : core.rulebook.all()) {
            TABULA_TRY(rules->upkeep.check_integrity());
            if (core.unguarded()) TABULA_TRY(core.rulebook.check_rows(rules->table));
        }
        return {};
    });
}

}  // namespace tabula
