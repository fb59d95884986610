// The operations of columns that are not direct: those that are nested, and scalars held through an adapter.
#pragma once

#include <memory>

#include "catalog/nested_json.hpp"

namespace tabula::detail {

class SpareCell;

/// What the two kinds share. Their cells are made, copied and searched for keys as their type says.
class DescribedOps : public ColumnOps {
public:
    const NestedTypes& types() const { return *types_; }
    /// Of a cell.
    const NestedType& type() const { return types_->front(); }
    /// Of a cell that is not NULL, past any adapters.
    const NestedType& value_type() const;
    bool is_optional() const { return type().known().form == Form::optional; }

    void assign(std::byte* to, const std::byte* from) const final { cells_.assign(to, from); }
    void each_key(const std::byte* cell, FunctionRef<void(Entity)> fn) const final;
    void replace_keys(std::byte* cell, KeyReplacement replacement) const override;
    void construct(std::byte* cell) const final { cells_.construct(cell); }
    void copy(std::byte* to, const std::byte* from) const final { cells_.copy(to, from); }
    void move(std::byte* to, std::byte* from) const final { cells_.move(to, from); }
    void destroy(std::byte* cell) const final { cells_.destroy(cell); }

    /// New values of a C++ type start as copies of this cell, and so have what the row's default gives the
    /// member: the values that a text leaves out, or a ring buffer's capacity. Call it once, before any use.
    void set_default(const std::byte* cell);
    /// Gives a cell that value. Returns false if there is none.
    bool assign_default(std::byte* cell) const;

protected:
    DescribedOps(TypeKind values, std::unique_ptr<NestedTypes> types);
    ~DescribedOps();

    /// Calls `fn` with a cell's value, as `value_type()`, unless it is NULL.
    void with_value(const std::byte* cell, FunctionRef<void(const void*)> fn) const;
    /// Makes the cell NULL, or else has `fill` write a new value. If that or an adapter refuses, the cell is
    /// unchanged.
    bool replace(std::byte* cell, bool is_null, FunctionRef<bool(void*)> fill) const;

private:
    std::unique_ptr<NestedTypes> types_;
    const CellFunctions& cells_;
    /// Null for the type's own.
    std::unique_ptr<SpareCell> default_;
};

class NestedOps final : public DescribedOps {
public:
    explicit NestedOps(std::unique_ptr<NestedTypes> types)
        : DescribedOps(TypeKind::nested, std::move(types)) {}

    Datum read(const std::byte* cell, Arena& text) const override;
    bool write(std::byte* cell, Datum value) const override { return write_json(cell, value, nullptr).ok(); }
    /// The same, with the reason for a refusal. `drift` is as for `read_json`.
    TABULA_API Status write_json(std::byte* cell, Datum value, JsonDrift* drift) const;
    bool same(const std::byte* a, const std::byte* b) const override;
    std::uint64_t hash(std::uint64_t hash, std::span<std::byte* const> rows,
                       std::size_t offset) const override;
};

/// To all but C++ it is a column of the scalar's type, with the same values and the same checksum.
class AdaptedOps final : public DescribedOps {
public:
    AdaptedOps(const ColumnOps& plain, std::unique_ptr<NestedTypes> types)
        : DescribedOps(plain.kind, std::move(types)), plain_(plain) {}

    Datum read(const std::byte* cell, Arena& text) const override;
    bool write(std::byte* cell, Datum value) const override;
    bool same(const std::byte* a, const std::byte* b) const override;
    void replace_keys(std::byte* cell, KeyReplacement replacement) const override;
    std::uint64_t hash(std::uint64_t hash, std::span<std::byte* const> rows,
                       std::size_t offset) const override;

private:
    const ColumnOps& plain_;
};

/// The type of a column's values, past its adapters and past one optional.
TABULA_API const NestedType& value_type_of(const NestedType& cell);

}  // namespace tabula::detail
