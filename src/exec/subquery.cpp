// Queries within expressions. An answer is kept until a value that it depends on changes.
#include "exec/operator.hpp"
#include "exec/row_set.hpp"
#include "expr/scalar.hpp"

namespace tabula::detail {
namespace {

class SubqueryRunner final : public Subquery {
public:
    SubqueryRunner(const BoundSubquery& bound, Runtime& runtime)
        : bound_(bound), context_(runtime.context), query_(make_operator(*bound.query, runtime)) {
        for (const Vector& values : scratch_) addresses_.push_back(&values);
    }

    void answer(std::span<const Vector* const> args, unsigned count, Vector& result, Arena& text) override {
        result.start(count);
        for (unsigned row = 0; row < count; ++row) {
            for (std::size_t i = 0; i < bound_.captures.size(); ++i)
                context_.set_parameter(bound_.captures[i], (*args[i])[row]);
            if (context_.renew(answered_, bound_.query->correlations)) run();
            result.set(row, bound_.kind == BoundSubquery::Kind::in ? contains(args.last(width()), row)
                                                                   : keep(value_, text));
        }
    }

    std::span<Datum* const> members() override {
        if (context_.renew(answered_, bound_.query->correlations)) run();
        return members_.rows().rows();
    }

private:
    void run() {
        text_.reset();
        members_.clear();
        with_nulls_.clear();
        has_null_ = false;
        value_ = bound_.kind == BoundSubquery::Kind::exists ? Datum::boolean(false) : Datum{};
        if (!context_.proceed()) return;
        query_->run([&](Columns columns) {
            if (bound_.kind == BoundSubquery::Kind::in) return add_members(columns);
            value_ = bound_.kind == BoundSubquery::Kind::exists
                         ? Datum::boolean(true)
                         : keep((*columns.vectors[bound_.column])[0], text_);
            return false;
        });
    }

    std::size_t width() const { return bound_.conversions.size(); }

    bool add_members(Columns columns) {
        text_.reset();
        for (std::size_t column = 0; column < width(); ++column) {
            const auto [affinity, collation] = bound_.conversions[column];
            const Vector& values = *columns.vectors[column];
            Vector& converted = scratch_[column];
            converted.start(columns.size);
            for (unsigned i = 0; i < columns.size; ++i) {
                const Datum value = apply_affinity(values[i], affinity, text_);
                converted.set(
                    i, collation == Collation::binary ? value : collation_key(value, collation, text_));
            }
            has_null_ = has_null_ || converted.may_hold(ValueType::null);
        }
        const Columns converted{addresses_, columns.size};
        const Selection fresh = members_.insert_new(converted);
        for (unsigned i = 0; has_null_ && width() > 1 && i < fresh.size; ++i) {
            if (std::ranges::any_of(scratch_,
                                    [&](const Vector& values) { return values[fresh[i]].is_null(); }))
                with_nulls_.append(converted, fresh[i]);
        }
        return true;
    }

    Datum contains(std::span<const Vector* const> sought, unsigned row) {
        if (members_.size() == 0) return Datum::boolean(false);
        bool has_null = false;
        bool has_nan = false;
        for (std::size_t column = 0; column < width(); ++column) {
            const Datum value = (*sought[column])[row];
            has_null = has_null || value.is_null();
            has_nan = has_nan || is_nan(value);
            scratch_[column].fill(1, value);
        }
        if (!has_null && !has_nan && members_.find({addresses_, 1})[0] != RowSet::absent)
            return Datum::boolean(true);
        if (!has_null && !has_null_) return Datum::boolean(false);
        const auto may_be_it = [&](const Datum* member) {
            return std::ranges::all_of(scratch_, [&](const Vector& own) {
                const Datum theirs = *member++;
                return own[0].is_null() || theirs.is_null() || holds(Op::equal, own[0], theirs);
            });
        };
        const bool is_unknown =
            width() == 1 ||
            (context_.proceed() &&
             std::ranges::any_of((has_null ? members_.rows() : with_nulls_).rows(), may_be_it));
        return is_unknown ? Datum{} : Datum::boolean(false);
    }

    const BoundSubquery& bound_;
    Context& context_;
    OperatorPtr query_;
    std::uint64_t answered_ = 0;
    Datum value_;
    Arena text_;
    RowSet members_{context_};
    bool has_null_ = false;
    /// For a row value, the members that have a NULL.
    RowBuffer with_nulls_{context_};
    std::vector<Vector> scratch_ = std::vector<Vector>(width());
    std::vector<const Vector*> addresses_;
};

}  // namespace

std::unique_ptr<Subquery> make_subquery(const BoundSubquery& subquery, Runtime& runtime) {
    return std::make_unique<SubqueryRunner>(subquery, runtime);
}

}  // namespace tabula::detail
