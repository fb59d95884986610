// What the journal logs: one type for each kind of change, with all that is needed to undo it.
#pragma once

#include <span>
#include <variant>

#include <tabula/detail/keys.hpp>
#include <tabula/detail/table.hpp>

namespace tabula::detail {

struct RowInserted {
    Table* table;
    std::uint32_t slot;
    Entity entity;
    /// Where an undo moves the row back to, or null.
    void* origin;
};

struct RowReplaced {
    Table* table;
    std::uint32_t slot;
    void* old_row;
    /// Where an undo moves the new row back to, or null.
    void* origin;
    /// If so, the game writes the row through a reference, and no hook is told.
    bool is_handed_out = false;
};

enum class Removal : std::uint8_t {
    asked_for,
    with_entity,
    /// Its reference's target went. Its entity may go too, later in the same change.
    by_reference,
};

struct RowRemoved {
    Table* table;
    std::uint32_t slot;
    Entity entity;
    void* old_row;
    Removal why;
};

/// Changed copies of some rows. Once they are installed, `rows` holds the rows that they replaced.
struct RowsDrafted {
    Table* table;
    std::byte* rows;
    const std::uint32_t* first_slot;
    std::uint32_t count;
    bool is_installed;

    std::span<const std::uint32_t> slots() const { return {first_slot, count}; }
};

struct KeyTaken {
    Entity entity;
    /// As `Keys::state` gave it.
    std::uint32_t state_before;
};

struct KeyReleased {
    Entity entity;
    /// That of its page, which loses it with its last key.
    Shape* shape;
};

struct FreeStateSet {
    std::uint32_t slot;
    std::uint32_t state_before;
};

/// Any other change, such as one of the schema.
struct OtherChange {
    /// Its place among the journal's functions that undo.
    std::size_t undo;
};

using JournalEntry = std::variant<RowInserted, RowReplaced, RowRemoved, RowsDrafted, KeyTaken, KeyReleased,
                                  FreeStateSet, OtherChange>;

}  // namespace tabula::detail
