// Putting SQL's values into rows.
#pragma once

#include <span>
#include <vector>

#include "rules/live_store.hpp"

namespace tabula::detail {

/// Makes new rows of one table from values for some of its columns.
class RowWriter {
public:
    /// A null column takes a value and ignores it.
    TABULA_API RowWriter(const Table& table, std::vector<const Column*> columns);

    std::size_t width() const { return columns_.size(); }
    /// The row is valid, and may be moved from, until the next call.
    TABULA_API Result<std::byte*> make(const Datum* values);
    /// The column that a value other than NULL did not fit, if `make` last failed for that.
    const Column* misfit() const { return misfit_; }
    /// Says that the row just made will be in the table later, so that the next are numbered after it.
    TABULA_API void note_pending();

private:
    Result<Datum> next_number() const;

    const Table& table_;
    std::vector<const Column*> columns_;
    /// An INTEGER PRIMARY KEY, or null.
    const Index* numbered_ = nullptr;
    /// A column that needs a value and is given none, or null.
    const Column* missing_ = nullptr;
    const Column* misfit_ = nullptr;
    /// A prepared statement may outlive its table, and the row needs the schema to the end.
    SchemaPtr schema_;
    LooseRow row_;
    /// The highest number of such a row.
    std::optional<std::int64_t> pending_;
};

/// Drafts the slots' rows in the journal, with `values[i]` in `columns[i]`.
Status draft_cells(LiveStore& live, Table& table, std::span<const std::uint32_t> slots,
                   std::span<const Column* const> columns, std::span<const Vector* const> values);

/// NULL is the null entity.
Result<Entity> to_entity(Datum value);

}  // namespace tabula::detail
