#include "storage/store.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "storage/frozen.hpp"

namespace tabula::detail {

Store::~Store() {
    // All rows go while every table still exists, because the key pages list them.
    for (const auto& [name, table] : tables_) table->clear();
}

Table* Store::find(std::string_view name) const {
    const auto found = tables_.find(lower(name));
    return found == tables_.end() ? nullptr : found->second.get();
}

Result<Table*> Store::table(std::string_view name) const {
    if (Table* found = find(name)) return found;
    std::vector<std::string_view> names;
    names.reserve(tables_.size());
    for (const auto& [key, table] : tables_) names.push_back(table->schema().name);
    return fail(ErrorCode::not_found, "no table {}{}", quote(abbreviate(name)), suggest(name, names));
}

Result<Table*> Store::add(SchemaPtr schema) {
    if (find(schema->name) != nullptr)
        return fail(ErrorCode::exists, "table {} already exists", quote(schema->name));
    if (tables_.size() >= max_tables)
        return fail(ErrorCode::limit, "a world has at most {} tables", max_tables);
    auto table = std::make_unique<Table>(std::move(schema), keys, allocator_);
    const Schema& added = table->schema();
    if (added.singleton && (added.cpp == nullptr || added.cpp->construct != nullptr || added.size == 0)) {
        const LooseRow row(added);
        table->insert(singleton_slot, row.data());
    }
    ++version_;
    return tables_.emplace(lower(added.name), std::move(table)).first->second.get();
}

void Store::borrow(const FrozenTable& frozen) {
    std::unique_ptr<Table>& table = tables_[lower(frozen.schema->name)];
    table = std::make_unique<Table>(frozen.schema, keys, nullptr);
    frozen.show_in(*table);
    ++version_;
}

void Store::drop(Table& table) {
    table.set_dropped(true);
    dropped_.push_back(std::move(tables_.extract(lower(table.schema().name)).mapped()));
    ++version_;
}

void Store::undrop(Table& table) {
    const auto found = std::ranges::find(dropped_, &table, &std::unique_ptr<Table>::get);
    table.set_dropped(false);
    tables_.emplace(lower(table.schema().name), std::move(*found));
    dropped_.erase(found);
    ++version_;
}

void Store::free_dropped(FunctionRef<bool(const Table&)> needed) {
    for (std::unique_ptr<Table>& table : std::exchange(dropped_, {})) {
        if (needed(*table)) {
            dropped_.push_back(std::move(table));
        } else if (table->schema().cpp != nullptr) {
            table->free_all();
            shells_.push_back(std::move(table));
        }
    }
    keys.forget_unused_shapes();
    ++version_;
}

Shape& Store::shape(std::span<Table* const> tables, KeyRange range) {
    std::vector<std::string> names;
    for (const Table* table : tables) {
        if (range == KeyRange::local || table->schema().is_lasting()) names.push_back(table->schema().name);
    }
    return keys.shape(std::move(names), range);
}

void Store::adopt(Store& staged) {
    keys.swap_state(staged.keys);
    for (const auto& [name, theirs] : staged.tables_) {
        Table& ours = *tables_.at(name);
        ours.swap_state(*theirs);
        ours.rejoin(*theirs);
        theirs->rejoin(ours);
    }
    ++version_;
}

}  // namespace tabula::detail
