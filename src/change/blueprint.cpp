#include "change/blueprint.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/text.hpp"
#include "change/command_queue.hpp"
#include "change/prefabs.hpp"
#include "rules/mutation.hpp"

namespace tabula::detail {
namespace {

/// The state tables in which the entity has a row, by name. A copy of any other row would be in no save.
std::vector<Table*> state_tables(const LiveStore& live, Entity entity) {
    std::vector<Table*> tables;
    for (const KeyPage::Resident& resident : live.keys->page(page_of(entity.slot()))->residents) {
        if (resident.page->has(offset_of(entity.slot())) &&
            resident.table->schema().lifetime == Lifetime::state)
            tables.push_back(resident.table);
    }
    std::ranges::sort(tables, {}, [](const Table* table) { return std::string_view(table->schema().name); });
    return tables;
}

}  // namespace

void Blueprint::add(TypedRow row) {
    const RowType& type = *row.type;
    const auto known = std::ranges::find(rows_, type.fingerprint,
                                         [](const TypedRow& other) { return other.type->fingerprint; });
    if (known != rows_.end() && !type.trivial) return type.assign(known->row, row.row);
    void* kept = known != rows_.end() ? known->row : memory_.allocate(type.size, type.alignment);
    if (type.trivial) {
        std::memcpy(kept, row.row, type.size);
    } else {
        type.move(kept, row.row);
    }
    if (known == rows_.end()) rows_.push_back({&type, kept});
}

void Blueprint::add(std::string_view table, std::span<const Cell> cells) {
    std::erase_if(named_, [&](const NamedRow& row) { return same_name(row.table, table); });
    NamedRow& row = named_.emplace_back(NamedRow{std::string(table), {}});
    for (const Cell& cell : cells) row.cells.emplace_back(cell.column, cell.value);
}

Result<Entity> Blueprint::spawn(LiveStore& live) {
    const Finally emptied([&] { clear(); });
    TABULA_TRY(resolve(live, false));
    TABULA_TRY(live.journal.atomically([&] { return insert_rows(live); }, true));
    return newcomers_[0].key;
}

Result<Entity> Blueprint::queue(CommandQueue& queue) {
    const Finally emptied([&] { clear(); });
    LiveStore& live = queue.live();
    if (queue.turns_away(nullptr)) return Entity{};
    TABULA_TRY(resolve(live, false));
    const std::size_t start = queue.size();
    Finally undone([&] {
        queue.truncate(start);
        for (const Newcomer& newcomer : newcomers_) {
            if (newcomer.key) queue.push({.kind = Command::Kind::destroy, .entity = newcomer.key});
        }
    });
    TABULA_TRY(take_keys(live));
    for (const Newcomer& newcomer : newcomers_)
        queue.push_rows(newcomer.key, tables_of(newcomer), std::span(rows_).subspan(newcomer.first), start);
    undone.dismiss();
    return newcomers_[0].key;
}

Result<Entity> Blueprint::define_prefab(LiveStore& live, std::string_view name) {
    const Finally emptied([&] { clear(); });
    const auto define = [&]() -> Status {
        TABULA_TRY(create_prefab_table(live));
        const Cell cell{"name", name};
        add(prefab_table_name, {&cell, 1});
        TABULA_TRY(resolve(live, true));
        if (const Entity old = newcomers_[0].key = find_prefab(live, name)) {
            for (const Entity owned : family_of(live, old)) {
                if (owned != old) TABULA_TRY(destroy(live, owned));
            }
            for (Table* table : live.keys->alive(old) ? state_tables(live, old) : std::vector<Table*>()) {
                if (std::ranges::count(tables_of(newcomers_[0]), table) == 0)
                    TABULA_TRY(remove(live, *table, old));
            }
        }
        return insert_rows(live);
    };
    TABULA_TRY(live.journal.atomically(define, true));
    return newcomers_[0].key;
}

Status Blueprint::resolve(LiveStore& live, bool as_prefab) {
    for (const TypedRow& row : rows_) {
        TABULA_LET(table, live.resolve(*row.type));
        tables_.push_back(table);
    }
    TABULA_LET(original, original_ ? find_original(live, *original_) : Entity{});
    TABULA_TRY(make_named_rows(live, original));
    // What an inactive copy owns is inactive too, or a prefab inside another would have live parts.
    const bool all_inactive = as_prefab || std::ranges::count(tables_, live.inactive) != 0;
    const bool wakes = original && is_prefab(live, original);
    for (const Entity member : original ? family_of(live, original) : std::vector<Entity>()) {
        const Newcomer& newcomer =
            newcomers_.emplace_back(Newcomer{member, newcomers_.empty() ? 0 : rows_.size()});
        copy_rows(live, newcomer, all_inactive || (!wakes && live.inactive->page_with(member) != nullptr));
    }
    if (!original) copy_rows(live, newcomers_.emplace_back(Newcomer{Entity{}, 0}), all_inactive);
    return write_named_rows(live);
}

Status Blueprint::make_named_rows(LiveStore& live, Entity original) {
    for (NamedRow& given : named_) {
        TABULA_LET(table, live.store.table(given.table));
        const Schema& schema = table->schema();
        if (schema.singleton || std::ranges::count(tables_, table) != 0) {
            return fail(ErrorCode::invalid, "a new entity cannot get this row: {} is {}", quote(schema.name),
                        schema.singleton ? "a singleton" : "given both by type and by name");
        }
        const bool copies = schema.lifetime == Lifetime::state && table->page_with(original) != nullptr;
        if (!copies) TABULA_TRY(check_constructible(schema));
        given.row = make_row(*table, copies ? table->find(original.slot()) : nullptr);
    }
    return {};
}

Status Blueprint::write_named_rows(const LiveStore& live) const {
    std::vector<Cell> cells;
    for (const NamedRow& given : named_) {
        cells.clear();
        for (const auto& [column, value] : given.cells) cells.push_back({column, value});
        TABULA_TRY(write_cells(live.store.find(given.table)->schema(), given.row, cells));
    }
    return {};
}

void Blueprint::copy_rows(LiveStore& live, const Newcomer& newcomer, bool inactive) {
    const auto lacks = [&](const Table* table) {
        return std::ranges::count(tables_of(newcomer), table) == 0;
    };
    if (inactive && lacks(live.inactive)) make_row(*live.inactive, nullptr);
    if (!newcomer.original) return;
    const Table* names = prefab_table(live.store);
    for (Table* table : state_tables(live, newcomer.original)) {
        if (table != live.inactive && table != names && lacks(table))
            make_row(*table, table->find(newcomer.original.slot()));
    }
}

std::byte* Blueprint::make_row(Table& table, const std::byte* original) {
    const Schema& schema = table.schema();
    std::byte* row = memory_.allocate(schema.size, schema.alignment);
    original != nullptr ? schema.copy(row, original) : schema.construct(row);
    rows_.push_back({nullptr, row});
    tables_.push_back(&table);
    return row;
}

Status Blueprint::take_keys(LiveStore& live) {
    for (Newcomer& newcomer : newcomers_) {
        if (newcomer.key) continue;
        TABULA_LET(key, take_key(live, live.store.shape(tables_of(newcomer)), Entity{}));
        newcomer.key = key;
    }
    if (!original_) return {};
    std::unordered_map<Entity, Entity> copies;
    for (const Newcomer& newcomer : newcomers_) copies.emplace(newcomer.original, newcomer.key);
    const auto copy_of = [&](Entity key) {
        const auto found = copies.find(key);
        return found != copies.end() ? found->second : key;
    };
    for (std::size_t i = 0; i < rows_.size(); ++i) {
        if (rows_[i].type == nullptr)
            replace_keys(tables_[i]->schema(), static_cast<std::byte*>(rows_[i].row), copy_of);
    }
    return write_named_rows(live);  // a key that the caller gave means that entity, and not its copy
}

Status Blueprint::insert_rows(LiveStore& live) {
    TABULA_TRY(take_keys(live));
    for (const Newcomer& newcomer : newcomers_) {
        std::size_t next = newcomer.first;
        for (Table* table : tables_of(newcomer))
            TABULA_TRY(set(live, *table, newcomer.key, rows_[next++].row));
    }
    return {};
}

std::span<Table* const> Blueprint::tables_of(const Newcomer& newcomer) const {
    const std::size_t end = &newcomer == &newcomers_.back() ? tables_.size() : (&newcomer + 1)->first;
    return std::span(tables_).subspan(newcomer.first, end - newcomer.first);
}

void Blueprint::clear() {
    for (std::size_t i = 0; i < rows_.size(); ++i) {
        if (rows_[i].type == nullptr) {
            tables_[i]->schema().destroy(rows_[i].row);
        } else if (!rows_[i].type->trivial) {
            rows_[i].type->destroy(rows_[i].row);
        }
    }
    original_.reset();
    rows_.clear();
    tables_.clear();
    named_.clear();
    newcomers_.clear();
    memory_.reset();
}

}  // namespace tabula::detail
