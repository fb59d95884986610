// Rows that an operator keeps: arrays of Datum whose addresses never change.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <tabula/detail/function_ref.hpp>

#include "expr/evaluate.hpp"

namespace tabula::detail {

/// A batch of a query's results.
struct Columns {
    std::span<const Vector* const> vectors;
    unsigned size = 0;
};

/// Takes a batch, which is valid only during the call. Returns false when it wants no more.
using Sink = FunctionRef<bool(Columns)>;

/// Its memory counts against the run's limit.
class RowBuffer {
public:
    explicit RowBuffer(Context& context) : context_(context) {}
    RowBuffer(const RowBuffer&) = delete;
    RowBuffer& operator=(const RowBuffer&) = delete;
    ~RowBuffer() { context_.held_bytes -= charged_; }

    std::size_t size() const { return rows_.size(); }
    Datum* operator[](std::size_t row) const { return rows_[row]; }
    std::span<Datum*> rows() { return rows_; }

    /// Copies one row, with its text.
    Datum* append(Columns columns, unsigned row);
    Datum* append(std::span<const Datum> values);
    void append(Columns columns);
    void clear();
    void swap(RowBuffer& other) noexcept;

private:
    Datum* add(Datum* row);

    Context& context_;
    std::size_t charged_ = 0;
    std::vector<Datum*> rows_;
    Arena memory_;
};

/// Turns kept rows back into batches.
class RowEmitter {
public:
    /// The first `width` values of each row. Returns what the sink last returned.
    bool emit(std::span<Datum* const> rows, std::size_t width, Sink sink);
    /// The selected rows of a batch.
    bool emit(Columns columns, Selection selection, Sink sink);

private:
    template <class ValueAt> bool emit(unsigned size, std::size_t width, ValueAt value_at, Sink sink);

    std::vector<Vector> vectors_;
    std::vector<const Vector*> addresses_;
};

/// Evaluates a list of expressions.
class Projection {
public:
    Columns operator()(std::span<Expr* const> exprs, const Batch& batch, Selection selection,
                       Context& context) {
        vectors_.resize(exprs.size());
        for (std::size_t i = 0; i < exprs.size(); ++i)
            vectors_[i] = &evaluate(*exprs[i], batch, selection, context);
        return {vectors_, selection.size};
    }

private:
    std::vector<const Vector*> vectors_;
};

}  // namespace tabula::detail
