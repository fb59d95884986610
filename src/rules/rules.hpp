// What has been declared about a table beyond its columns: indexes, constraints and hooks.
#pragma once

#include <algorithm>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <tabula/condition.hpp>
#include <tabula/hooks.hpp>

#include "catalog/on_update.hpp"
#include "expr/expr.hpp"
#include "index/upkeep.hpp"

namespace tabula::detail {

struct Rules;

/// A condition that no row may make false. Its source 0 is the table.
struct Check {
    ExprPool pool;
    Expr* condition = nullptr;
    std::string text;
    /// Whether `text` would parse into the same condition. That of a C++ expression is only for people.
    bool is_sql = false;
    /// The column in whose definition it stands, and with which it is dropped. Empty if it is the table's.
    std::string declared_with;

    /// Those that the condition reads, each once.
    std::vector<const Column*> columns() const;
};

struct ReferenceSpec {
    std::vector<const Column*> columns = {};
    /// Empty if the target is any live entity.
    std::string target_table = {};
    /// Empty for the table's primary key or, if it has none, its entity.
    std::vector<std::string> target_columns = {};
    OnDelete on_delete = OnDelete::refuse;
    bool acyclic = false;
    /// As in `Check`.
    std::string declared_with = {};
    /// Empty if the action on delete decides.
    std::optional<OwningEnd> declared_owner = {};
    /// Whether it may hold a value that no row has. `OnDelete::refuse` then stands for no action.
    bool waits = false;
    OnUpdate on_update = OnUpdate::refuse;
    /// Whether SQL's BEGIN puts off its check until COMMIT.
    bool is_deferred = false;
};

struct Reference : ReferenceSpec {
    Rules* owner = nullptr;
    const Index* index = nullptr;
    /// Its place among the references of its owner.
    std::size_t number = 0;
    /// Null while the table does not exist, or has no unique index on those columns.
    Table* target = nullptr;
    /// Null if the reference holds an entity.
    const Index* target_index = nullptr;
    /// That index's columns, in the order of the reference's own.
    std::vector<const Column*> targets = {};

    /// Whether its column is nested. Each key in that refers to any live entity.
    bool is_nested() const { return columns[0]->kind() == TypeKind::nested; }
    bool holds_entity() const {
        return target_table.empty() || (target != nullptr && target_index == nullptr);
    }
    bool only_waits() const { return waits && on_delete == OnDelete::refuse; }
    OwningEnd owning_end() const {
        if (!holds_entity()) return OwningEnd::none;
        return declared_owner.value_or(on_delete == OnDelete::destroy_entity ? OwningEnd::target
                                                                             : OwningEnd::none);
    }
};

struct Hook {
    HookKind kind;
    HookFunction function;
    bool is_connected = true;
    bool is_running = false;
};

struct Rules {
    Rules(Table& ruled, Keys& keys, Allocator* allocator) : table(ruled), upkeep(ruled, keys, allocator) {}

    Table& table;
    IndexUpkeep upkeep;
    std::vector<std::shared_ptr<Check>> checks;
    std::list<Reference> references;
    /// References whose target is this table.
    std::vector<const Reference*> incoming;
    /// Those that are disconnected stay until the next is added.
    std::vector<std::shared_ptr<Hook>> hooks;

    /// For each column that constraints read, how many do.
    std::map<const Column*, std::size_t> constrained;

    bool has_hooks() const {
        return !hooks.empty() &&
               std::ranges::any_of(hooks, [](const auto& hook) { return hook->is_connected; });
    }
    bool has_hook(HookKind kind) const {
        return !hooks.empty() && std::ranges::any_of(hooks, [&](const auto& hook) {
            return hook->is_connected && hook->kind == kind;
        });
    }
    bool has_constraints() const { return !constrained.empty() || !checks.empty(); }

    /// Null if there is none.
    const Index* primary_key() const {
        for (const auto& index : upkeep.indexes()) {
            if (index->spec.primary) return index.get();
        }
        return nullptr;
    }
    /// The index that finds rows by just these columns, or null. It may be behind a running loop.
    const Index* hash_index_on(std::span<const Column* const> columns) const {
        for (const auto& index : upkeep.indexes()) {
            if (index->is_hashed() && std::ranges::equal(index->spec.columns, columns)) return index.get();
        }
        return nullptr;
    }
};

inline bool has_hook(const Table& table, HookKind kind) {
    return table.rules != nullptr && table.rules->has_hook(kind);
}

/// All of a table's indexes.
inline std::span<const std::unique_ptr<Index>> indexes_of(const Table& table) {
    return table.rules != nullptr ? table.rules->upkeep.indexes() : std::span<const std::unique_ptr<Index>>();
}

/// The spatial index on exactly these columns, or null. It may be behind a running loop.
inline const Index* spatial_index_on(const Table& table, std::span<const Column* const> axes) {
    for (const auto& index : indexes_of(table)) {
        if (index->spec.kind == IndexKind::spatial && std::ranges::equal(index->spec.columns, axes))
            return index.get();
    }
    return nullptr;
}

}  // namespace tabula::detail
