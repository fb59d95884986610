#include "change/part.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "change/key_mapper.hpp"
#include "change/prefabs.hpp"
#include "change/row_keys.hpp"
#include "rules/cascade.hpp"

namespace tabula {
namespace detail {
namespace {

/// In slot order.
std::vector<Entity> members_of_part(const LiveStore& live, std::span<const Entity> entities) {
    std::vector<Entity> members = families_of(live, entities);
    sort_by_slot(members);
    return members;
}

Status check_has_no_content(const Keys& keys, Entity entity) {
    for (const auto [table, page] : keys.page(page_of(entity.slot()))->residents) {
        if (table->schema().lifetime == Lifetime::content && page->has(offset_of(entity.slot())))
            return fail(ErrorCode::invalid,
                        "entity {} has a row of the content table {}, which no merge could bring back",
                        entity.id(), quote(table->schema().name));
    }
    return {};
}

NamedKey name_by(Entity key, const Schema& schema, std::span<const Column* const> columns,
                 const std::byte* row) {
    NamedKey named{key, schema.name, {}};
    for (const Column* column : columns) named.cells.emplace_back(column->name, read_value(*column, row));
    return named;
}

class PartCopier {
public:
    PartCopier(const LiveStore& live, PartState& part) : live_(live), part_(part) {}

    Status run(std::span<const Entity> members) {
        for (const auto& [name, table] : live_.store.tables()) {
            if (table->schema().lifetime != Lifetime::state || table->schema().singleton) continue;
            TABULA_LET(copy, part_.store.add(table->shared_schema()));
            copies_.emplace(table.get(), copy);
            if (table->rules != nullptr) note_numbers_as_keys(*table);
        }
        for (const Entity member : members) copy_entity(member);
        std::ranges::sort(held_keys_);
        held_keys_.erase(std::unique(held_keys_.begin(), held_keys_.end()), held_keys_.end());
        for (const Entity key : held_keys_) {
            if (live_.keys->alive(key) && !key.is_local() && !part_.store.keys.alive(key)) add_if_named(key);
        }
        for (const Entity key : held_keys_) use_up(key);
        part_.list_entities(shared_);
        return {};
    }

private:
    const KeyPage& page_with(Entity entity) const { return *live_.keys->page(page_of(entity.slot())); }

    void take_key_of(Entity entity) {
        const Shape* const shape = page_with(entity).shape;
        Shape*& own = shapes_[shape];
        if (own == nullptr) own = &part_.store.keys.shape(shape->tables);
        part_.store.keys.take_at(entity, *own);
    }

    void copy_entity(Entity entity) {
        take_key_of(entity);
        bool has_content = false;
        for (const auto [table, page] : page_with(entity).residents) {
            if (!page->has(offset_of(entity.slot()))) continue;
            has_content = has_content || table->schema().lifetime == Lifetime::content;
            const auto copy = copies_.find(table);
            if (copy == copies_.end()) continue;
            const LooseRow row(table->schema(), table->find(entity.slot()));
            each_row_key(*table, row.data(), [&](Entity key) { held_keys_.push_back(key); });
            copy->second->insert(entity.slot(), row.data());
        }
        if (!has_content) return;
        shared_.push_back(entity);
        add_names(entity, nullptr);
    }

    void note_numbers_as_keys(const Table& table) {
        for (const Column& column : table.schema().columns) {
            if (!column.ops->has_keys && holds_keys(table, column))
                part_.numbers_as_keys.emplace_back(table.schema().name, column.name);
        }
    }

    /// A content entity or a prefab joins the store as a bare key, so that a save of the part can list it.
    void add_if_named(Entity entity) {
        const std::size_t known = part_.named.size();
        add_names(entity, prefab_table(live_.store));
        if (part_.named.size() == known) return;
        take_key_of(entity);
        shared_.push_back(entity);
    }

    /// So that nothing gets an outside key, alive or dead, in a tool that has loaded a save of the part.
    void use_up(Entity key) {
        if (page_of(key.slot()) >= live_.keys->page_count() || key.generation() > Entity::max_generation)
            return;
        const std::uint32_t state = part_.store.keys.state(key.slot());
        if (state >= KeyPage::dead && state < Keys::successor(key))
            part_.store.keys.set_free_state(key.slot(), Keys::successor(key));
    }

    /// By the unique values of its content rows, and of its row in `also`.
    void add_names(Entity entity, const Table* also) {
        for (const auto [table, page] : page_with(entity).residents) {
            const std::byte* const row = table->find(entity.slot());
            if (row == nullptr || (table != also && table->schema().lifetime != Lifetime::content)) continue;
            for (const auto& index : indexes_of(*table)) {
                if (index->spec.unique && !index->equal_to_row(row).empty())
                    part_.named.push_back(name_by(entity, table->schema(), index->spec.columns, row));
            }
        }
    }

    const LiveStore& live_;
    PartState& part_;
    std::map<const Table*, Table*> copies_;
    std::map<const Shape*, Shape*> shapes_;
    std::vector<Entity> held_keys_;
    /// The content entities and prefabs that have a key in the part.
    std::vector<Entity> shared_;
};

}  // namespace

void PartState::list_entities(std::span<const Entity> content) {
    KeyMapper is_content;
    for (const Entity entity : content) is_content.add(entity, entity);
    store.keys.each_page([&](const KeyPage& keys) {
        for (unsigned offset = 0; offset < page_slots; ++offset) {
            if (!keys.is_alive(offset)) continue;
            const Entity entity = keys.entity(offset);
            if (!is_content[entity] || has_lasting_rows(store.keys, entity.slot()))
                entities.push_back(entity);
        }
    });
    const Table* const prefabs = prefab_table(store);
    if (prefabs == nullptr) return;
    each_row(*prefabs, [&, name = prefabs->schema().find("name")](std::uint32_t slot, const std::byte* row) {
        named.push_back(name_by(store.keys.entity(slot), prefabs->schema(), {&name, 1}, row));
    });
}

void PartState::drop_bare_keys() {
    const auto is_bare = [&](Entity entity) { return !has_lasting_rows(store.keys, entity.slot()); };
    if (std::ranges::none_of(entities, is_bare)) return;
    KeyMapper held;
    for (const auto& entry : store.tables()) {
        each_row(*entry.second, [&](std::uint32_t, const std::byte* row) {
            each_row_key(*entry.second, row, [&](Entity key) { held.add(key, key); });
        });
    }
    std::erase_if(entities, [&](Entity entity) { return is_bare(entity) && !held[entity]; });
}

Result<std::shared_ptr<PartState>> copy_part(const LiveStore& live, std::span<const Entity> entities) {
    for (const Entity entity : entities) {
        if (!entity) return fail(ErrorCode::dead, "one of the entities is null");
        if (!live.keys->alive(entity)) return fail(ErrorCode::dead, "entity {} is not alive", entity.id());
    }
    std::vector<Entity> members = members_of_part(live, entities);
    std::erase_if(members, [](Entity member) { return member.is_local(); });
    auto part = std::make_shared<PartState>();
    TABULA_TRY(PartCopier(live, *part).run(members));
    return part;
}

Status unload(LiveStore& live, std::span<const Entity> entities) {
    std::vector<Entity> living;
    std::ranges::copy_if(entities, std::back_inserter(living),
                         [&](Entity key) { return live.keys->alive(key); });
    const std::vector<Entity> members = members_of_part(live, living);
    for (const Entity member : members) {
        if (!member.is_local()) TABULA_TRY(check_has_no_content(*live.keys, member));
    }
    std::vector<std::uint32_t> slots(members.size());
    std::ranges::transform(members, slots.begin(), &Entity::slot);
    return live.journal.atomically([&] { return Cascade(live).unload(slots); }, true);
}

WorldPart make_part(std::shared_ptr<const PartState> state) {
    WorldPart part;
    part.state_ = std::move(state);
    return part;
}

const PartState* state_of(const WorldPart& part) { return part.state_.get(); }

}  // namespace detail

std::vector<Entity> WorldPart::entities() const {
    return state_ != nullptr ? state_->entities : std::vector<Entity>();
}

}  // namespace tabula
