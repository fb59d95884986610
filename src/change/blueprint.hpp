#pragma once

#include <optional>
#include <string>
#include <vector>

#include "change/change_set.hpp"
#include "change/command_queue.hpp"

namespace tabula::detail {

/// The rows of an entity to come and, if it is a copy, of those that it owns. Using it turns it into a
/// `ChangeSet`, applies that, and empties it.
class Blueprint {
public:
    Blueprint() = default;
    Blueprint(const Blueprint&) = delete;
    Blueprint& operator=(const Blueprint&) = delete;
    ~Blueprint() { clear(); }

    /// A prefab's name, or a key.
    void copy(Value original) { original_ = std::move(original); }
    void make_local() { range_ = KeyRange::local; }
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
        /// The columns of those cells, once the table is known.
        std::vector<const Column*> columns = {};
    };
    /// An entity to come. Its rows are those of `puts_` from `first` to the next one's.
    struct Newcomer {
        Entity original;
        std::size_t first;
    };

    /// Makes every row, and lists who gets it.
    Status make_rows(LiveStore& live, bool as_prefab);
    Status make_named_rows(LiveStore& live, Entity original);
    Status write_named_cells();
    void copy_rows(LiveStore& live, Entity original, std::size_t first, bool inactive);
    bool has_row_in(const Table* table, std::size_t first) const;
    /// Adds the births and the rows to `changes_`. The first entity is `existing`, unless that is null.
    void list_changes(Store& store, Entity existing);
    std::span<RowPut> rows_of(const Newcomer& newcomer);
    void clear();

    std::optional<Value> original_;
    KeyRange range_ = KeyRange::state;
    std::vector<TypedRow> typed_;
    std::vector<NamedRow> named_;
    Arena memory_;

    std::vector<RowPut> puts_;
    std::vector<Newcomer> newcomers_;
    std::vector<Table*> tables_;
    ChangeSet changes_;
    Placement placement_;
};

}  // namespace tabula::detail
