#include "expr/evaluate.hpp"

#include <algorithm>
#include <numeric>

#include "expr/function.hpp"
#include "expr/kernels.hpp"
#include "expr/points.hpp"
#include "expr/scalar.hpp"
#include "expr/typed_expr.hpp"
#include "index/upkeep.hpp"

namespace tabula::detail {
namespace {

/// The rows that an AND, OR, CASE or coalesce has not yet decided. Later operands see only those.
class Undecided {
public:
    Undecided(std::vector<std::uint16_t>& room, Selection selection) : size_(selection.size) {
        room.resize(std::size_t{size_} * 4);
        rows_ = room.data();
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

/// Computes one node, and through `argument` those below it.
class Evaluator {
public:
    Evaluator(const Expr& expr, const Batch& batch, Context& context)
        : expr_(expr), memory_(context.memory(expr.number)), batch_(batch), context_(context) {}

    const Vector& run(Selection selection) const {
        if (selection.size > 1 && expr_.is_fixed() && !expr_.is_leaf()) {
            memory_.result.fill(selection.size, compute({1})[0]);
            return memory_.result;
        }
        return compute(selection);
    }

private:
    const Vector& argument(std::size_t index, Selection selection) const {
        return Evaluator(*expr_.args[index], batch_, context_).run(selection);
    }

    const Vector& compute(Selection selection) const {
        switch (expr_.op) {
        case Op::constant: memory_.result.fill(selection.size, expr_.value); break;
        case Op::parameter: memory_.result.fill(selection.size, context_.parameter(expr_.index)); break;
        case Op::column: column(selection); break;
        case Op::key: key(selection); break;
        case Op::field: field(selection); break;
        case Op::held: held(selection); break;
        case Op::enum_number:
        case Op::enumerator: return number_of_name(selection);
        case Op::let: return let(selection);
        case Op::all:
        case Op::any: logic(selection); break;
        case Op::choose: choose(selection); break;
        case Op::coalesce: coalesce(selection); break;
        case Op::referred: referred(selection); break;
        case Op::lambda: lambda(selection); break;
        case Op::in_range:
        case Op::square_distance:
        case Op::call:
        case Op::subquery: call(selection); break;
        default: return expr_.args.size() == 1 ? unary(selection) : binary(selection);
        }
        return memory_.result;
    }

    template <class Fn> void each(Selection selection, Fn value_at) const {
        memory_.result.start(selection.size);
        for (unsigned i = 0; i < selection.size; ++i) memory_.result.set(i, value_at(i));
    }

    void column(Selection selection) const {
        if (expr_.as_indexed != nullptr && expr_.as_indexed->is_touched()) return shadow(selection);
        std::byte* const* rows = batch_.rows(expr_.source);
        const Column& column = *expr_.column;
        const bool named = column.is_enum() && !expr_.raw;
        if (!batch_.lanes[expr_.source].gaps && !named &&
            try_gather(column, rows, selection.picked, selection.size, memory_.result))
            return;
        memory_.text.reset();
        each(selection, [&](unsigned i) {
            const std::byte* row = rows[selection[i]];
            if (row == nullptr || (!column.ops->is_direct && !context_.admit(memory_.text.bytes())))
                return Datum{};
            return named ? read_cell(column, row, memory_.text) : read_raw(column, row, memory_.text);
        });
    }

    void shadow(Selection selection) const {
        const Shadow& shadow = expr_.as_indexed->shadow_of(*expr_.column);
        each(selection, [&, keys = batch_.keys(expr_.source)](unsigned i) {
            const Entity entity = Entity::from_id(keys[selection[i]]);
            return entity ? shadow.value(entity.slot(), memory_.text) : Datum{};
        });
    }

    void key(Selection selection) const {
        const std::int64_t* keys = batch_.keys(expr_.source);
        if (batch_.lanes[expr_.source].gaps) {
            return each(selection, [&](unsigned i) {
                return keys[selection[i]] != 0 ? Datum::integer(keys[selection[i]]) : Datum{};
            });
        }
        Payload* out = memory_.result.start(selection.size, ValueType::integer);
        if (selection.picked == nullptr) {
            std::memcpy(out, keys, selection.size * sizeof(Payload));
            return;
        }
        for (unsigned i = 0; i < selection.size; ++i) out[i].integer = keys[selection[i]];
    }

    void field(Selection selection) const {
        each(selection, [&, rows = batch_.rows(expr_.source)](unsigned i) {
            const auto* row = reinterpret_cast<const Datum*>(rows[selection[i]]);
            return row != nullptr ? row[expr_.index] : Datum{};
        });
    }

    void referred(Selection selection) const {
        const Vector& values = argument(0, selection);
        memory_.text.reset();
        each(selection, [&](unsigned i) { return as_referred(values[i], expr_.column, memory_.text); });
    }

    void held(Selection selection) const {
        const Vector& values = context_.memory(expr_.holder->number).held;
        each(selection, [&](unsigned i) { return values[selection[i]]; });
    }

    const Vector& let(Selection selection) const {
        const Vector& values = argument(0, selection);
        memory_.held.start(batch_.size);
        for (unsigned i = 0; i < selection.size; ++i) memory_.held.set(selection[i], values[i]);
        return argument(1, selection);
    }

    const Vector& number_of_name(Selection selection) const {
        const Vector& values = argument(0, selection);
        if (!values.may_hold(ValueType::text)) return values;
        each(selection, [&](unsigned i) {
            if (expr_.op == Op::enum_number) return enum_number(*expr_.column, values[i]);
            const Result<Datum> number = enum_value(*expr_.column, values[i]);
            if (!number) context_.fail(number.error());
            return number ? *number : Datum{};
        });
        return memory_.result;
    }

    /// Whether a conversion leaves these values as they are, or as good as that for comparing.
    bool needs_no_conversion(const Vector& values) const {
        if (expr_.op == Op::convert && expr_.affinity != Affinity::text)
            return !values.may_hold(ValueType::text);
        if (expr_.op != Op::convert && expr_.op != Op::cast) return false;
        return (expr_.affinity == Affinity::text && values.is_or_null(ValueType::text)) ||
               (expr_.affinity == Affinity::integer && values.is_or_null(ValueType::integer)) ||
               (expr_.affinity == Affinity::real && values.is_or_null(ValueType::real));
    }

    const Vector& unary(Selection selection) const {
        const Vector& values = argument(0, selection);
        if (needs_no_conversion(values)) return values;
        memory_.text.reset();
        each(selection,
             [&](unsigned i) { return apply_unary(expr_.op, expr_.affinity, values[i], memory_.text); });
        return memory_.result;
    }

    const Vector& binary(Selection selection) const {
        const Vector& a = argument(0, selection);
        const bool twice = expr_.args[0]->op == Op::column && same(*expr_.args[0], *expr_.args[1]);
        const Vector& b = twice ? a : argument(1, selection);
        if (expr_.op < Op::is && try_binary(expr_.op, a, b, selection.size, memory_.result))
            return memory_.result;
        memory_.text.reset();
        each(selection,
             [&](unsigned i) { return apply_binary(expr_.op, a[i], b[i], memory_.text, context_); });
        return memory_.result;
    }

    void logic(Selection selection) const {
        const bool decisive = expr_.op == Op::any;
        each(selection, [&](unsigned) { return Datum::boolean(!decisive); });
        Undecided undecided(memory_.pending, selection);
        for (std::size_t at = 0; at < expr_.args.size() && !undecided.empty(); ++at) {
            const Vector& values = argument(at, undecided.rows());
            for (unsigned i = 0; i < undecided.rows().size && values.may_hold(ValueType::null); ++i) {
                if (values[i].is_null()) memory_.result.set(undecided.place(i), {});
            }
            const Selection decided = undecided.take([&](unsigned i) {
                return values.type_at(i) != ValueType::null && true_at(values, i) == decisive;
            });
            for (unsigned i = 0; i < decided.size; ++i)
                memory_.result.set(undecided.taken_place(i), Datum::boolean(decisive));
        }
    }

    void choose(Selection selection) const {
        memory_.result.start(selection.size);
        Undecided undecided(memory_.pending, selection);
        for (std::size_t at = 0; !undecided.empty(); at += 2) {
            const bool is_else = at + 1 == expr_.args.size();
            const Vector* condition = is_else ? nullptr : &argument(at, undecided.rows());
            const Selection chosen =
                undecided.take([&](unsigned i) { return is_else || true_at(*condition, i); });
            if (chosen.size == 0) continue;
            const Vector& values = argument(is_else ? at : at + 1, chosen);
            for (unsigned i = 0; i < chosen.size; ++i)
                memory_.result.set(undecided.taken_place(i), values[i]);
        }
    }

    void coalesce(Selection selection) const {
        memory_.result.start(selection.size);
        Undecided undecided(memory_.pending, selection);
        for (std::size_t at = 0; !undecided.empty(); ++at) {
            const Vector& values = argument(at, undecided.rows());
            undecided.take([&, last = at + 1 == expr_.args.size()](unsigned i) {
                if (values[i].is_null() && !last) return false;
                memory_.result.set(undecided.place(i), values[i]);
                return true;
            });
        }
    }

    /// Inlined, its arrays would be on the stack once for each level of an expression.
    TABULA_NOINLINE void lambda(Selection selection) const {
        std::uint64_t words[1 + max_closure_words];
        const std::int64_t* keys[max_sources];
        std::byte* const* rows[max_sources];
        const std::span<Expr* const> args = expr_.args;
        const std::size_t first_row = expr_.index + expr_.lambda_keys;
        std::ranges::transform(args.first(expr_.index), words,
                               [&](const Expr* word) { return context_.parameter(word->index).as.large; });
        std::ranges::transform(args.subspan(expr_.index, expr_.lambda_keys), keys,
                               [&](const Expr* key) { return batch_.keys(key->source); });
        std::ranges::transform(args.subspan(first_row), rows,
                               [&](const Expr* key) { return batch_.rows(key->source); });
        memory_.text.reset();
        memory_.result.start(selection.size);
        const auto give = [&](unsigned i, const Node& value) {
            memory_.result.set(i, keep(value_of(value), memory_.text));
        };
        const auto run = reinterpret_cast<LambdaRunner>(static_cast<std::uintptr_t>(words[0]));
        if (run({words + 1, selection.size, selection.picked, rows, keys, &memory_.result.cells()->integer,
                 give}))
            memory_.result.start(selection.size, ValueType::integer);
    }

    void call(Selection selection) const {
        memory_.text.reset();
        const std::size_t count = expr_.args.size();
        const std::span vectors(memory_.text.allocate_array<const Vector*>(count), count);
        for (std::size_t i = 0; i < count; ++i) vectors[i] = &argument(i, selection);
        if (expr_.op == Op::in_range)
            return test_range(vectors, expr_.in_float, selection.size, memory_.result);
        if (expr_.op == Op::square_distance) return measure_squares(vectors, selection.size, memory_.result);
        if (expr_.op == Op::subquery) {
            return context_.subqueries[expr_.index]->answer(vectors, selection.size, memory_.result,
                                                            memory_.text);
        }
        if (expr_.function->call_on_batch != nullptr && expr_.args[0]->is_fixed() && context_.proceed() &&
            expr_.function->call_on_batch(vectors, selection.size, memory_.result))
            return;
        const std::span args(memory_.text.allocate_array<Datum>(count), count);
        each(selection, [&](unsigned row) {
            for (std::size_t i = 0; i < count; ++i) args[i] = (*vectors[i])[row];
            if (expr_.function->strict && std::ranges::any_of(args, &Datum::is_null)) return Datum{};
            return context_.proceed() ? expr_.function->call({args, memory_.text, context_, *expr_.function})
                                      : Datum{};
        });
    }

    const Expr& expr_;
    NodeMemory& memory_;
    const Batch& batch_;
    Context& context_;
};

}  // namespace

const Vector& evaluate(const Expr& expr, const Batch& batch, Selection selection, Context& context) {
    return Evaluator(expr, batch, context).run(selection);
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
