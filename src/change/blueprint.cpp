#include "change/blueprint.hpp"

#include <algorithm>

#include "base/text.hpp"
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
    const auto known = std::ranges::find(typed_, type.fingerprint,
                                         [](const TypedRow& other) { return other.type->fingerprint; });
    if (known != typed_.end() && !type.trivial) return type.assign(known->row, row.row);
    void* kept = known != typed_.end() ? known->row : memory_.allocate(type.size, type.alignment);
    if (type.trivial) {
        std::memcpy(kept, row.row, type.size);
    } else {
        type.move(kept, row.row);
    }
    if (known == typed_.end()) typed_.push_back({&type, kept});
}

void Blueprint::add(std::string_view table, std::span<const Cell> cells) {
    std::erase_if(named_, [&](const NamedRow& row) { return same_name(row.table, table); });
    NamedRow& row = named_.emplace_back(NamedRow{std::string(table), {}});
    for (const Cell& cell : cells) row.cells.emplace_back(cell.column, cell.value);
}

Result<Entity> Blueprint::spawn(LiveStore& live) {
    const Finally emptied([&] { clear(); });
    TABULA_TRY(make_rows(live, false));
    list_changes(live.store, {});
    TABULA_TRY(apply(live, changes_, placement_));
    return placement_.born[0];
}

Result<Entity> Blueprint::queue(CommandQueue& queue) {
    const Finally emptied([&] { clear(); });
    const bool copies_local =
        original_ && original_->type() == ValueType::integer && original_->as_entity().is_local();
    if (range_ == KeyRange::state && !copies_local && queue.turns_away(nullptr)) return Entity{};
    TABULA_TRY(make_rows(queue.live(), false));
    list_changes(queue.live().store, {});
    TABULA_TRY(enqueue(queue, changes_, placement_));
    return placement_.born[0];
}

Result<Entity> Blueprint::define_prefab(LiveStore& live, std::string_view name) {
    const Finally emptied([&] { clear(); });
    const Entity old = find_prefab(live, name);
    const auto define = [&]() -> Status {
        TABULA_TRY(create_prefab_table(live));
        const Cell cell{"name", name};
        add(prefab_table_name, {&cell, 1});
        TABULA_TRY(make_rows(live, true));
        if (old) {
            for (const Entity owned : family_of(live, old)) {
                if (owned != old) changes_.add(KeyEnded{owned});
            }
            for (Table* table : state_tables(live, old)) {
                if (std::ranges::count(rows_of(newcomers_[0]), table, &RowPut::table) == 0)
                    changes_.add(RowDeleted{table, old, false});
            }
        }
        list_changes(live.store, old);
        return apply(live, changes_, placement_);
    };
    TABULA_TRY(live.journal.atomically(define, true));
    return old ? old : placement_.born[0];
}

Status Blueprint::make_rows(LiveStore& live, bool as_prefab) {
    for (const TypedRow& row : typed_) {
        TABULA_LET(table, live.resolve(*row.type));
        puts_.push_back({table, {}, changes_.take_row(*table, row.row)});
    }
    TABULA_LET(original, original_ ? find_original(live, *original_) : Entity{});
    if (as_prefab && range_ == KeyRange::local) return fail(ErrorCode::invalid, "a prefab cannot be local");
    if (original.is_local() && !as_prefab) range_ = KeyRange::local;
    TABULA_TRY(make_named_rows(live, original));
    // What an inactive copy owns is inactive too, or a prefab inside another would have live parts.
    const bool all_inactive = as_prefab || has_row_in(live.inactive, 0);
    const bool wakes = original && is_prefab(live, original);
    for (const Entity member : original ? family_of(live, original) : std::vector<Entity>()) {
        const std::size_t first = newcomers_.empty() ? 0 : puts_.size();
        copy_rows(live, member, first,
                  all_inactive || (!wakes && live.inactive->page_with(member) != nullptr));
    }
    if (!original) copy_rows(live, {}, 0, all_inactive);
    return write_named_cells();
}

Status Blueprint::make_named_rows(LiveStore& live, Entity original) {
    for (NamedRow& given : named_) {
        TABULA_LET(table, live.store.table(given.table));
        const Schema& schema = table->schema();
        if (schema.singleton || has_row_in(table, 0)) {
            return fail(ErrorCode::invalid, "a new entity cannot get this row: {} is {}", quote(schema.name),
                        schema.singleton ? "a singleton" : "given both by type and by name");
        }
        const bool copies = schema.lifetime == Lifetime::state && table->page_with(original) != nullptr;
        if (!copies) TABULA_TRY(check_constructible(schema));
        std::byte* const row = changes_.make_row(*table, copies ? table->find(original.slot()) : nullptr);
        for (const auto& [column, value] : given.cells) given.columns.push_back(schema.find(column));
        // A key that the caller gave means that entity, and not its copy.
        puts_.push_back({table, {}, row, true, given.columns});
    }
    return {};
}

/// Their rows follow the typed ones.
Status Blueprint::write_named_cells() {
    std::vector<Cell> cells;
    for (std::size_t i = 0; i < named_.size(); ++i) {
        const RowPut& put = puts_[typed_.size() + i];
        cells.clear();
        for (const auto& [column, value] : named_[i].cells) cells.push_back({column, value});
        TABULA_TRY(write_cells(put.table->schema(), put.row, cells));
    }
    return {};
}

void Blueprint::copy_rows(LiveStore& live, Entity original, std::size_t first, bool inactive) {
    const auto copy_row = [&](Table& table, const std::byte* row) {
        if (!has_row_in(&table, first)) puts_.push_back({&table, {}, changes_.make_row(table, row), true});
    };
    newcomers_.push_back({original, first});
    if (inactive) copy_row(*live.inactive, nullptr);
    if (!original) return;
    const Table* names = prefab_table(live.store);
    for (Table* table : state_tables(live, original)) {
        if (table != live.inactive && table != names) copy_row(*table, table->find(original.slot()));
    }
}

bool Blueprint::has_row_in(const Table* table, std::size_t first) const {
    return std::ranges::count(std::span(puts_).subspan(first), table, &RowPut::table) != 0;
}

void Blueprint::list_changes(Store& store, Entity existing) {
    for (const Newcomer& newcomer : newcomers_) {
        Subject subject{existing};
        if (existing && &newcomer == newcomers_.data()) {
            if (newcomer.original) placement_.keys.add(newcomer.original, existing);
        } else {
            tables_.clear();
            for (const RowPut& put : rows_of(newcomer)) tables_.push_back(put.table);
            subject = changes_.add_birth(store.shape(tables_, range_), newcomer.original);
        }
        for (RowPut& put : rows_of(newcomer)) put.subject = subject;
    }
    for (const RowPut& put : puts_) changes_.add(put);
}

std::span<RowPut> Blueprint::rows_of(const Newcomer& newcomer) {
    const std::size_t end = &newcomer == &newcomers_.back() ? puts_.size() : (&newcomer + 1)->first;
    return std::span(puts_).subspan(newcomer.first, end - newcomer.first);
}

void Blueprint::clear() {
    changes_.clear();
    for (const TypedRow& row : typed_) {
        if (!row.type->trivial) row.type->destroy(row.row);
    }
    original_.reset();
    range_ = KeyRange::state;
    typed_.clear();
    named_.clear();
    memory_.reset();
    puts_.clear();
    newcomers_.clear();
    placement_.keys.clear();
}

}  // namespace tabula::detail
