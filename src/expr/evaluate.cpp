#include "expr/evaluate.hpp"

#include <algorithm>
#include <numeric>

#include "expr/function.hpp"
#include "expr/kernels.hpp"
#include "expr/scalar.hpp"

namespace tabula::detail {
namespace {

/// The rows that an AND, OR, CASE or coalesce has not yet decided. Later operands see only those.
class Undecided {
public:
    Undecided(const Expr& expr, Selection selection) : size_(selection.size) {
        expr.pending.resize(std::size_t{size_} * 4);
        rows_ = expr.pending.data();
        places_ = rows_ + size_;
        chosen_rows_ = places_ + size_;
        chosen_places_ = chosen_rows_ + size_;
        for (unsigned i = 0; i < size_; ++i) rows_[i] = static_cast<std::uint16_t>(selection[i]);
        std::iota(places_, places_ + size_, std::uint16_t{0});
    }

    bool empty() const { return size_ == 0; }
    Selection rows() const { return {size_, rows_}; }
    /// Where the result of undecided row `i` goes.
    unsigned place(unsigned i) const { return places_[i]; }

    /// Takes out the rows for which `decided(i)` is true, and returns them.
    template <class Fn> Selection take(Fn decided) {
        unsigned kept = 0;
        unsigned taken = 0;
        for (unsigned i = 0; i < size_; ++i) {
            const bool goes = decided(i);
            chosen_rows_[taken] = rows_[kept] = rows_[i];
            chosen_places_[taken] = places_[kept] = places_[i];
            taken += goes ? 1 : 0;
            kept += goes ? 0 : 1;
        }
        size_ = kept;
        return {taken, chosen_rows_};
    }
    unsigned taken_place(unsigned i) const { return chosen_places_[i]; }

private:
    unsigned size_;
    std::uint16_t* rows_;
    std::uint16_t* places_;
    std::uint16_t* chosen_rows_;
    std::uint16_t* chosen_places_;
};

bool true_at(const Vector& values, unsigned i) {
    if (values.is(ValueType::integer)) return values.cells()[i].integer != 0;
    return !values[i].is_null() && is_true(values[i]);
}

class Evaluator {
public:
    Evaluator(const Batch& batch, Context& context) : batch_(batch), context_(context) {}

    const Vector& operator()(const Expr& expr, Selection selection) const {
        if (selection.size > 1 && expr.is_fixed() && !expr.is_leaf()) {
            expr.result.fill(selection.size, compute(expr, {1})[0]);
            return expr.result;
        }
        return compute(expr, selection);
    }

private:
    const Vector& compute(const Expr& expr, Selection selection) const {
        switch (expr.op) {
        case Op::constant: expr.result.fill(selection.size, expr.value); break;
        case Op::parameter: expr.result.fill(selection.size, context_.parameter(expr.index)); break;
        case Op::column: column(expr, selection); break;
        case Op::key: key(expr, selection); break;
        case Op::field: field(expr, selection); break;
        case Op::held:
            each(expr, selection, [&](unsigned i) { return expr.holder->scratch[selection[i]]; });
            break;
        case Op::enum_number:
        case Op::enumerator: return number_of_name(expr, selection);
        case Op::let: return let(expr, selection);
        case Op::all:
        case Op::any: logic(expr, selection); break;
        case Op::choose: choose(expr, selection); break;
        case Op::coalesce: coalesce(expr, selection); break;
        case Op::call:
        case Op::subquery: call(expr, selection); break;
        default: return expr.args.size() == 1 ? unary(expr, selection) : binary(expr, selection);
        }
        return expr.result;
    }

    template <class Fn> static void each(const Expr& expr, Selection selection, Fn value_at) {
        expr.result.start(selection.size);
        for (unsigned i = 0; i < selection.size; ++i) expr.result.set(i, value_at(i));
    }

    void column(const Expr& expr, Selection selection) const {
        const Lane& lane = batch_.lanes[expr.source];
        const Column& column = *expr.column;
        const bool named = column.is_enum() && !expr.raw;
        if (!lane.gaps && !named &&
            try_gather(column, lane.rows, selection.picked, selection.size, expr.result))
            return;
        each(expr, selection, [&](unsigned i) {
            const std::byte* row = lane.rows[selection[i]];
            if (row == nullptr) return Datum{};
            return named ? read_cell(column, row) : read_raw(column, row);
        });
    }

    void key(const Expr& expr, Selection selection) const {
        const Lane& lane = batch_.lanes[expr.source];
        if (lane.gaps) {
            return each(expr, selection, [&](unsigned i) {
                return lane.keys[selection[i]] != 0 ? Datum::integer(lane.keys[selection[i]]) : Datum{};
            });
        }
        Payload* out = expr.result.start(selection.size, ValueType::integer);
        if (selection.picked == nullptr) {
            std::memcpy(out, lane.keys, selection.size * sizeof(Payload));
            return;
        }
        for (unsigned i = 0; i < selection.size; ++i) out[i].integer = lane.keys[selection[i]];
    }

    void field(const Expr& expr, Selection selection) const {
        each(expr, selection, [&, rows = batch_.lanes[expr.source].rows](unsigned i) {
            const auto* row = reinterpret_cast<const Datum*>(rows[selection[i]]);
            return row != nullptr ? row[expr.index] : Datum{};
        });
    }

    const Vector& let(const Expr& expr, Selection selection) const {
        const Vector& values = (*this)(*expr.args[0], selection);
        expr.scratch.start(batch_.size);
        for (unsigned i = 0; i < selection.size; ++i) expr.scratch.set(selection[i], values[i]);
        return (*this)(*expr.args[1], selection);
    }

    const Vector& number_of_name(const Expr& expr, Selection selection) const {
        const Vector& values = (*this)(*expr.args[0], selection);
        if (!values.may_hold(ValueType::text)) return values;
        each(expr, selection, [&](unsigned i) {
            if (expr.op == Op::enum_number) return enum_number(*expr.column, values[i]);
            const Result<Datum> number = enum_value(*expr.column, values[i]);
            if (!number) context_.fail(number.error());
            return number ? *number : Datum{};
        });
        return expr.result;
    }

    /// Whether a conversion leaves these values as they are, or as good as that for comparing.
    static bool needs_no_conversion(const Expr& expr, const Vector& values) {
        if (expr.op == Op::convert && expr.affinity != Affinity::text)
            return !values.may_hold(ValueType::text);
        if (expr.op != Op::convert && expr.op != Op::cast) return false;
        return (expr.affinity == Affinity::text && values.is_or_null(ValueType::text)) ||
               (expr.affinity == Affinity::integer && values.is_or_null(ValueType::integer)) ||
               (expr.affinity == Affinity::real && values.is_or_null(ValueType::real));
    }

    const Vector& unary(const Expr& expr, Selection selection) const {
        const Vector& values = (*this)(*expr.args[0], selection);
        if (needs_no_conversion(expr, values)) return values;
        expr.text.reset();
        each(expr, selection,
             [&](unsigned i) { return apply_unary(expr.op, expr.affinity, values[i], expr.text); });
        return expr.result;
    }

    const Vector& binary(const Expr& expr, Selection selection) const {
        const Vector& a = (*this)(*expr.args[0], selection);
        const bool twice = expr.args[0]->op == Op::column && same(*expr.args[0], *expr.args[1]);
        const Vector& b = twice ? a : (*this)(*expr.args[1], selection);
        if (expr.op < Op::is && try_binary(expr.op, a, b, selection.size, expr.result)) return expr.result;
        expr.text.reset();
        each(expr, selection,
             [&](unsigned i) { return apply_binary(expr.op, a[i], b[i], expr.text, context_); });
        return expr.result;
    }

    void logic(const Expr& expr, Selection selection) const {
        const bool decisive = expr.op == Op::any;
        each(expr, selection, [&](unsigned) { return Datum::boolean(!decisive); });
        Undecided undecided(expr, selection);
        for (const Expr* arg : expr.args) {
            if (undecided.empty()) break;
            const Vector& values = (*this)(*arg, undecided.rows());
            for (unsigned i = 0; i < undecided.rows().size && values.may_hold(ValueType::null); ++i) {
                if (values[i].is_null()) expr.result.set(undecided.place(i), {});
            }
            const Selection decided = undecided.take([&](unsigned i) {
                return values.type_at(i) != ValueType::null && true_at(values, i) == decisive;
            });
            for (unsigned i = 0; i < decided.size; ++i)
                expr.result.set(undecided.taken_place(i), Datum::boolean(decisive));
        }
    }

    void choose(const Expr& expr, Selection selection) const {
        expr.result.start(selection.size);
        Undecided undecided(expr, selection);
        for (std::size_t at = 0; !undecided.empty(); at += 2) {
            const bool is_else = at + 1 == expr.args.size();
            const Vector* condition = is_else ? nullptr : &(*this)(*expr.args[at], undecided.rows());
            const Selection chosen =
                undecided.take([&](unsigned i) { return is_else || true_at(*condition, i); });
            if (chosen.size == 0) continue;
            const Vector& values = (*this)(*expr.args[is_else ? at : at + 1], chosen);
            for (unsigned i = 0; i < chosen.size; ++i) expr.result.set(undecided.taken_place(i), values[i]);
        }
    }

    void coalesce(const Expr& expr, Selection selection) const {
        expr.result.start(selection.size);
        Undecided undecided(expr, selection);
        for (std::size_t at = 0; !undecided.empty(); ++at) {
            const Vector& values = (*this)(*expr.args[at], undecided.rows());
            undecided.take([&, last = at + 1 == expr.args.size()](unsigned i) {
                if (values[i].is_null() && !last) return false;
                expr.result.set(undecided.place(i), values[i]);
                return true;
            });
        }
    }

    void call(const Expr& expr, Selection selection) const {
        expr.text.reset();
        const std::size_t count = expr.args.size();
        const std::span vectors(expr.text.allocate_array<const Vector*>(count), count);
        for (std::size_t i = 0; i < count; ++i) vectors[i] = &(*this)(*expr.args[i], selection);
        if (expr.op == Op::subquery) {
            return context_.subqueries[expr.index]->answer(vectors, selection.size, expr.result, expr.text);
        }
        const std::span args(expr.text.allocate_array<Datum>(count), count);
        each(expr, selection, [&](unsigned row) {
            for (std::size_t i = 0; i < count; ++i) args[i] = (*vectors[i])[row];
            if (expr.function->strict && std::ranges::any_of(args, &Datum::is_null)) return Datum{};
            return context_.proceed() ? expr.function->call({args, expr.text, context_, *expr.function})
                                      : Datum{};
        });
    }

    const Batch& batch_;
    Context& context_;
};

}  // namespace

const Vector& evaluate(const Expr& expr, const Batch& batch, Selection selection, Context& context) {
    return Evaluator(batch, context)(expr, selection);
}

Selection filter(std::span<Expr* const> conditions, const Batch& batch, std::uint16_t* picked,
                 Context& context) {
    Selection selection{batch.size};
    for (const Expr* condition : conditions) {
        if (selection.size == 0) break;
        const Vector& truth = evaluate(*condition, batch, selection, context);
        unsigned kept = 0;
        const auto keep_if = [&](auto passes) {
            for (unsigned i = 0; i < selection.size; ++i) {
                picked[kept] = static_cast<std::uint16_t>(selection[i]);
                kept += passes(i) ? 1U : 0U;
            }
        };
        if (truth.is(ValueType::integer)) {
            keep_if([cells = truth.cells()](unsigned i) { return cells[i].integer != 0; });
        } else {
            keep_if([&](unsigned i) { return true_at(truth, i); });
        }
        if (kept != selection.size) selection = {kept, picked};
    }
    return selection;
}

}  // namespace tabula::detail
