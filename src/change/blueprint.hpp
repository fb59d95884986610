#pragma once

#include <optional>
#include <string>
#include <vector>

#include "change/command_queue.hpp"

namespace tabula::detail {

/// The rows of an entity to come and, if it is a copy, of those that it owns. Using it empties it.
class Blueprint {
public:
    Blueprint() = default;
    Blueprint(const Blueprint&) = delete;
    Blueprint& operator=(const Blueprint&) = delete;
    ~Blueprint() { clear(); }

    /// A prefab's name, or a key.
    void copy(Value original) { original_ = std::move(original); }
    void add(TypedRow row);
    void add(std::string_view table, std::span<const Cell> cells);

    Result<Entity> spawn(LiveStore& live);
    /// Takes the keys, and leaves the rows to the world's commands.
    Result<Entity> queue(CommandQueue& queue);
    Result<Entity> define_prefab(LiveStore& live, std::string_view name);

private:
    struct NamedRow {
        std::string table;
        std::vector<std::pair<std::string, Value>> cells;
        std::byte* row = nullptr;
    };
    /// An entity to come. Its rows are those from `first` to the next one's.
    struct Newcomer {
        Entity original;
        std::size_t first;
        Entity key = {};
    };

    /// Makes every row, so that `tables_[i]` takes `rows_[i]`.
    Status resolve(LiveStore& live, bool as_prefab);
    Status make_named_rows(LiveStore& live, Entity original);
    Status write_named_rows(const LiveStore& live) const;
    void copy_rows(LiveStore& live, const Newcomer& newcomer, bool inactive);
    std::byte* make_row(Table& table, const std::byte* original);
    Status take_keys(LiveStore& live);
    Status insert_rows(LiveStore& live);
    std::span<Table* const> tables_of(const Newcomer& newcomer) const;
    void clear();

    std::optional<Value> original_;
    /// The type is null in a row that `resolve` made.
    std::vector<TypedRow> rows_;
    std::vector<Table*> tables_;
    std::vector<NamedRow> named_;
    std::vector<Newcomer> newcomers_;
    Arena memory_;
};

}  // namespace tabula::detail
