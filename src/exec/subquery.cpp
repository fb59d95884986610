// Queries within expressions. An answer is kept until a value that it depends on changes.
#include "exec/operator.hpp"
#include "exec/row_set.hpp"

namespace tabula::detail {
namespace {

class SubqueryRunner final : public Subquery {
public:
    SubqueryRunner(const BoundSubquery& bound, Runtime& runtime)
        : bound_(bound), context_(runtime.context), query_(make_operator(*bound.query, runtime)) {}

    void answer(std::span<const Vector* const> args, unsigned count, Vector& result, Arena& text) override {
        result.start(count);
        for (unsigned row = 0; row < count; ++row) {
            for (std::size_t i = 0; i < bound_.captures.size(); ++i)
                context_.set_parameter(bound_.captures[i], (*args[i])[row]);
            if (context_.renew(answered_, bound_.query->correlations)) run();
            result.set(row, bound_.kind == BoundSubquery::Kind::in ? contains((*args.back())[row])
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
        has_null_ = false;
        value_ = bound_.kind == BoundSubquery::Kind::exists ? Datum::boolean(false) : Datum{};
        if (!context_.proceed()) return;
        query_->run([&](Columns columns) {
            const Vector& values = *columns.vectors[0];
            if (bound_.kind == BoundSubquery::Kind::in) return add_members(values, columns.size);
            value_ =
                bound_.kind == BoundSubquery::Kind::exists ? Datum::boolean(true) : keep(values[0], text_);
            return false;
        });
    }

    bool add_members(const Vector& values, unsigned count) {
        text_.reset();
        scratch_.start(count);
        for (unsigned i = 0; i < count; ++i)
            scratch_.set(i, apply_affinity(values[i], bound_.affinity, text_));
        has_null_ = has_null_ || scratch_.may_hold(ValueType::null);
        const Vector* column = &scratch_;
        members_.insert({{&column, 1}, count});
        return true;
    }

    Datum contains(Datum value) {
        if (members_.size() == 0) return Datum::boolean(false);
        if (value.is_null()) return {};
        scratch_.fill(1, value);
        const Vector* column = &scratch_;
        if (!is_nan(value) && members_.find({{&column, 1}, 1})[0] != RowSet::absent)
            return Datum::boolean(true);
        return has_null_ ? Datum{} : Datum::boolean(false);
    }

    const BoundSubquery& bound_;
    Context& context_;
    OperatorPtr query_;
    std::uint64_t answered_ = 0;
    Datum value_;
    Arena text_;
    RowSet members_{context_};
    bool has_null_ = false;
    Vector scratch_;
};

}  // namespace

std::unique_ptr<Subquery> make_subquery(const BoundSubquery& subquery, Runtime& runtime) {
    return std::make_unique<SubqueryRunner>(subquery, runtime);
}

}  // namespace tabula::detail
