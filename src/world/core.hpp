#pragma once

#include <deque>
#include <memory>

#include <tabula/world.hpp>

#include "base/error.hpp"
#include "storage/store.hpp"

namespace tabula::detail {

/// Everything that a world owns.
struct Core : Front {
    explicit Core(WorldOptions options);
    Core(const Core&) = delete;
    Core& operator=(const Core&) = delete;
    ~Core();

    /// The type's table, which is defined if need be.
    Result<Table*> resolve(const RowType& type) {
        if (Table* table = tables.find(type.fingerprint)) return table;
        return define(type);
    }
    /// The tables and shape for these rows, which are remembered under `key`.
    Result<Recipe*> recipe(std::uint64_t key, std::span<const TypedRow> rows);
    Status drop(Table& table);
    /// Call it when shapes or tables have gone.
    void forget_recipes();

    /// Prepares an outcome for the user: see `Reporter::issue`.
    template <class Outcome> Outcome issue(Outcome outcome) const {
        return failed(outcome) ? reporter->issue(std::move(outcome)) : std::move(outcome);
    }

    std::shared_ptr<Reporter> reporter;
    Store store;
    /// Stands in, as dropped, for tables that could not be defined.
    std::vector<std::unique_ptr<Table>> undefined;
    std::uint64_t timeline = 0;
    Commands commands;

private:
    Result<Table*> define(const RowType& type);

    std::deque<Recipe> recipe_storage_;
};

inline Core& core_of(Front& front) { return static_cast<Core&>(front); }

}  // namespace tabula::detail
