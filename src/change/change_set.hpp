// Changes to keys and rows, as a value.
//
// Whoever works out what should change, as a clone, a reload of content, a delta or an undo does, lists it
// here without touching the world. `apply` then puts the whole list in, in order, or none of it. Entities
// that are born get their keys only then, and a `KeyRemap` carries each key that named one in the set over to
// its new one.
#pragma once

#include <variant>
#include <vector>

#include "change/key_mapper.hpp"
#include "rules/live_store.hpp"

namespace tabula::detail {

/// An entity of a change set: one that is alive, or else the `birth`th that the set brings to life.
struct Subject {
    static constexpr std::uint32_t none = 0xFFFFFFFF;

    /// Null for the row of a singleton.
    Entity key = {};
    std::uint32_t birth = none;
};

/// Some columns of a table. They must last as long as the change set.
using ColumnList = std::span<const Column* const>;

struct KeyBorn {
    Shape* shape;
    /// What the set's rows call it, or null.
    Entity known_as;
    /// The key that it must get, even if that has been used. Null for the shape's next.
    Entity key;
};

/// A slot that is not alive gets another such state.
struct SlotFreed {
    std::uint32_t slot;
    std::uint32_t state;
};

/// A page of keys is kept for this shape, if any of them is alive.
struct PageShaped {
    std::uint32_t page;
    Shape* shape;
};

struct KeyEnded {
    Entity entity;
};

/// It replaces the row that the entity has, if any.
struct RowPut {
    Table* table;
    Subject subject;
    std::byte* row;
    /// Whether the keys in it go through the key map, and if so the columns whose keys do not.
    bool maps_keys = false;
    ColumnList unmapped = {};
};

/// A copy of each row of `source` whose entity is in the key map is put, with its keys mapped. The source has
/// the table's layout, and must last until the set is applied.
struct RowsCopied {
    Table* table;
    const Table* source;
};

struct CellsUpdated {
    Table* table;
    Entity entity;
    /// It holds the new values of `columns`. The entity's other cells stay.
    std::byte* row;
    ColumnList columns;
};

struct RowDeleted {
    Table* table;
    Entity entity;
    /// Whether the entity goes too, unless it has other rows that last.
    bool ends_bare_key;
};

using Change =
    std::variant<KeyBorn, KeyEnded, SlotFreed, PageShaped, RowPut, RowsCopied, CellsUpdated, RowDeleted>;

/// It owns the rows of its changes. Their tables must last until it is applied.
class ChangeSet {
public:
    enum class Kind : std::uint8_t {
        /// References take their actions on delete.
        with_cascades,
        /// The same, but a reference to a unique value stays if the set has given that to another row.
        replacing,
        /// It leads from one known state to another, and so lists what those actions did.
        exact,
    };

    explicit ChangeSet(Kind kind = Kind::with_cascades) : kind_(kind) {}
    ChangeSet(const ChangeSet&) = delete;
    ChangeSet& operator=(const ChangeSet&) = delete;
    ~ChangeSet() { clear(); }

    /// A row for a change to hold: a copy of `original`, or one of defaults if that is null.
    TABULA_API std::byte* make_row(const Table& table, const void* original);
    /// The same, moved from `row`.
    TABULA_API std::byte* take_row(const Table& table, void* row);

    /// A copy of the list for a change to hold.
    ColumnList keep(ColumnList columns);

    Subject add_birth(Shape& shape, Entity known_as = {}, Entity key = {}) {
        changes_.emplace_back(KeyBorn{&shape, known_as, key});
        return {.birth = births_++};
    }
    void reserve(std::size_t count) { changes_.reserve(count); }
    template <class OneChange> void add(const OneChange& change) { changes_.emplace_back(change); }

    Kind kind() const { return kind_; }
    std::span<const Change> changes() const { return changes_; }
    /// It keeps its memory.
    TABULA_API void clear();

private:
    std::byte* own(const Table& table, FunctionRef<void(std::byte*)> construct);

    Kind kind_;
    std::vector<Change> changes_;
    std::uint32_t births_ = 0;
    /// The rows that have a destructor.
    std::vector<std::pair<SchemaPtr, std::byte*>> owned_;
    Arena memory_;
};

/// What putting a change set into a world has given.
struct Placement {
    /// The key of each entity that was born, in order.
    std::vector<Entity> born;
    /// From the keys that the set uses to those of the world. It may start with entries, and each birth that
    /// is `known_as` a key adds one.
    KeyMapper keys;
    /// The same for entities that are not the set's own. A key in neither stands for itself.
    KeyMapper other_keys;

    Entity key_of(Subject subject) const {
        return subject.birth != Subject::none ? born[subject.birth] : subject.key;
    }
};

/// Makes the changes in one scope of the journal, and checks constraints at its end. It moves from the rows.
/// A row can name only entities that are born before it in the list. What a cascade has already removed is
/// passed over.
TABULA_API Status apply(LiveStore& live, ChangeSet& changes, Placement& placement);

class CommandQueue;
/// The same for a set that only spawns: it takes the keys now, and leaves the rows to the queue, as one
/// spawn.
Status enqueue(CommandQueue& queue, ChangeSet& changes, Placement& placement);

}  // namespace tabula::detail
