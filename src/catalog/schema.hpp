#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <tabula/detail/describe.hpp>

#include "catalog/flatten.hpp"

namespace tabula::detail {

inline constexpr std::size_t max_name_size = 255;
inline constexpr std::string_view key_column = "entity";

enum class Origin : std::uint8_t {
    game,
    /// A load brought it, and the next load takes it away.
    save,
    /// It holds the saved columns that the game's table lacks. It is in no shape and no checksum.
    leftover,
};
/// Followed by the name of the game's table.
inline constexpr std::string_view leftover_prefix = "tabula_kept_";

/// What a table is, however it was declared: its columns, and how its rows are made, moved and ended.
struct Schema {
    std::string name;
    /// Of the name in lower case.
    std::uint64_t name_hash = 0;
    std::vector<Column> columns;
    Lifetime lifetime = Lifetime::state;
    bool singleton = false;
    bool hidden_key = false;
    Origin origin = Origin::game;

    /// Null for a table that was declared at run time.
    const RowType* cpp = nullptr;
    std::size_t size = 0;
    std::size_t alignment = 1;
    bool trivial = true;
    bool boxed = false;
    /// Whether a snapshot copies into the rows of one that has ended. A resource must not linger in those.
    bool reuses_rows = false;

    /// Null if there is none.
    TABULA_API const Column* find(std::string_view column) const;
    /// The error suggests a near name.
    TABULA_API Result<const Column*> column(std::string_view column) const;
    TABULA_API TableSpec spec() const;
    bool is_transient() const { return lifetime == Lifetime::transient; }
    /// Whether every machine that has the state has its rows too.
    bool is_lasting() const { return !is_transient() && origin != Origin::leftover; }
    bool is_checksummed() const { return lifetime == Lifetime::state && origin != Origin::leftover; }

    std::size_t cell_size() const { return boxed ? sizeof(void*) : size; }
    std::size_t cell_alignment() const { return boxed ? alignof(void*) : alignment; }
    /// Whether rows of the other table can stand in this one as they are.
    TABULA_API bool has_layout_of(const Schema& other) const;

    bool can_construct() const { return trivial || cpp == nullptr || cpp->construct != nullptr; }
    bool can_copy() const { return trivial || cpp == nullptr || cpp->copy != nullptr; }

    /// These make a row in raw memory: with its defaults, as a copy, or by moving.
    void construct(void* row) const;
    void copy(void* to, const void* from) const;
    void move(void* to, void* from) const { trivial ? copy_bytes(to, from, size) : move_members(to, from); }
    /// Moves into a row that exists.
    void assign(void* to, void* from) const {
        trivial ? copy_bytes(to, from, size) : assign_members(to, from);
    }
    TABULA_API void destroy(void* row) const;

private:
    TABULA_API void move_members(void* to, void* from) const;
    TABULA_API void assign_members(void* to, void* from) const;
};

using SchemaPtr = std::shared_ptr<const Schema>;

TABULA_API Result<SchemaPtr> make_schema(const RowType& type);
TABULA_API Result<SchemaPtr> make_schema(const TableSpec& spec, Origin origin = Origin::game);

/// For a Table that keeps something for each slot, outside any catalog and apart from the keys.
SchemaPtr make_side_schema(std::vector<ColumnSpec> columns);
/// The same with one column, whose cells are of the type of this one's.
SchemaPtr make_side_schema(Column column);

/// The structs of a saved table whose declarations leave members out, without saying that this is meant.
std::vector<Unlisted> unlisted_in(const Schema& schema);
/// The same as sentences.
TABULA_API std::vector<std::string> notes_on_unlisted(const Schema& schema);

/// Fails if rows of this table cannot be made from values.
TABULA_API Status check_constructible(const Schema& schema);

/// Fails if the journal could not keep its rows, so that only C++ may change them.
Status check_copyable(const Schema& schema);

/// Stores named values in a row.
Status write_given_cells(const Schema& schema, std::byte* row, std::span<const Cell> cells);
/// Fails if a column that cannot be NULL has been given no value.
Status check_complete(const Schema& schema, const std::byte* row);
/// Both of those.
Status write_cells(const Schema& schema, std::byte* row, std::span<const Cell> cells);

/// Replaces each key in the row that is not null with what `replacement` gives for it.
TABULA_API void replace_keys(const Schema& schema, std::byte* row, KeyReplacement replacement);

/// A row outside any table.
class LooseRow {
public:
    /// A copy of `original`, or a row of defaults if that is null.
    TABULA_API explicit LooseRow(const Schema& schema, const void* original = nullptr);
    LooseRow(const LooseRow&) = delete;
    LooseRow& operator=(const LooseRow&) = delete;
    ~LooseRow() { schema_.destroy(data_); }

    std::byte* data() const { return data_; }
    /// Back to the defaults.
    TABULA_API void reset();

private:
    const Schema& schema_;
    Arena memory_;
    std::byte* data_;
    std::byte* spare_;
};

/// Tells whether values would fit a column, before a table is made with it.
class ColumnTrial {
public:
    TABULA_API explicit ColumnTrial(ColumnSpec column);
    bool fits(Datum value) const { return write_cell(schema_->columns[0], row_.data(), value).ok(); }

private:
    SchemaPtr schema_;
    LooseRow row_;
};

/// Whether the two columns hold the same values in the same way.
bool same_type(const Column& a, const Column& b);

}  // namespace tabula::detail
