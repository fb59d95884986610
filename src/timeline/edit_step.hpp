// What one scope of the journal has changed, with the values on both sides, so that it can go either way.
//
// Going to a side makes a change set. That is refused unless the world still has the other side's values. A
// slot whose key is only on the other side is retired meanwhile, so that no spawn takes it.
#pragma once

#include <array>

#include "change/change_set.hpp"

namespace tabula::detail {

/// It indexes the arrays below.
enum Side : std::uint8_t { before_edit, after_edit };

class EditStep {
public:
    EditStep() = default;
    EditStep(const EditStep&) = delete;
    EditStep& operator=(const EditStep&) = delete;
    ~EditStep();

    /// Call it at the end of the outermost scope, which `keeps_slots`. `born` are keys that were taken just
    /// before that began.
    Status take_from_journal(LiveStore& live, std::span<const Entity> born);
    /// Inside a scope.
    Status go_to(LiveStore& live, Side side) const;
    /// Adds the keys whose slots it needs kept while the world is on this side.
    void list_absent_keys(Side side, std::vector<Entity>& keys) const;
    /// Fails if a cell that both change had been changed again before the later step.
    Status check_followed_by(const EditStep& later) const;
    /// Becomes the sum of itself and the next step, if both only change cells. False if not.
    bool absorb(const EditStep& later);

    bool empty() const { return keys_.empty() && rows_.empty() && cells_.empty(); }
    bool brings_back_keys(Side side) const;
    std::size_t bytes() const;

private:
    /// A key that only one side has.
    struct KeyChange {
        Entity key;
        Side side;
        /// Of its page.
        std::shared_ptr<const Shape> shape;

        std::uint32_t slot() const { return key.slot(); }
    };
    /// A row that only one side has.
    struct RowChange {
        SchemaPtr schema;
        Entity entity;
        Side side;
        std::byte* row;
    };
    struct CellChange {
        SchemaPtr schema;
        Entity entity;
        const Column* column;
        std::array<std::byte*, 2> cells;

        /// By the table's name, then by slot, and then by column.
        bool operator<(const CellChange& other) const;
    };
    class Conflicts;

    void take_keys(LiveStore& live, std::span<const Entity> born);
    void take_row(const Keys& keys, const Table& table, std::uint32_t slot, const std::byte* old_row);
    void keep_row(const Table& table, Entity entity, Side side, const std::byte* row);
    void keep_cells(const SchemaPtr& schema, Entity entity, const Column& column, const std::byte* before,
                    const std::byte* after);
    /// Among the first `count`. Null if there is none.
    const CellChange* find_cell(const CellChange& same, std::size_t count) const;
    /// Null if the slot has one key throughout.
    const KeyChange* change_of(std::uint32_t slot) const;

    Status check_unchanged(const LiveStore& live, Side from) const;
    void check_keys(const LiveStore& live, Side from, Conflicts& conflicts) const;
    Status list_changes(LiveStore& live, Side side, ChangeSet& changes) const;

    /// By slot.
    std::vector<KeyChange> keys_;
    /// By the table's name, and then by slot.
    std::vector<RowChange> rows_;
    /// In order.
    std::vector<CellChange> cells_;
    Arena memory_;
    /// Of the texts and containers in the rows and cells.
    std::size_t heap_bytes_ = 0;
};

}  // namespace tabula::detail
