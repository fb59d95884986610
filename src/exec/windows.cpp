// Window functions. The rows are kept, and for each function they are sorted and walked a partition at a
// time.
#include "exec/windows.hpp"

#include <algorithm>

#include "exec/sorter.hpp"
#include "exec/sum.hpp"
#include "exec/window_frames.hpp"

namespace tabula::detail {
namespace {

/// What an aggregate knows of some rows.
struct Summary {
    Sum sum;
    Datum extreme;
};

/// Aggregates a range of rows that only moves forwards, in a constant time for each row. Nothing is ever
/// taken out of a sum, so a huge real leaves no trace when it has passed.
class SlidingAggregate {
public:
    SlidingAggregate(const WindowCall& call, std::span<Datum* const> rows) : call_(call), rows_(rows) {}

    Summary over(RowRange range) {
        if (range.size() == 0) return {};
        if (range.first >= end_) {
            middle_ = end_ = range.first;
            newer_ = {};
        }
        for (; end_ < range.end; ++end_) newer_ = joined(newer_, of_row(end_));
        if (range.first > middle_) {
            older_.assign(1, {});
            for (std::size_t row = end_; row-- > range.first;)
                older_.push_back(joined(of_row(row), older_.back()));
            middle_ = end_;
            newer_ = {};
        }
        return range.first == middle_ ? newer_ : joined(older_[middle_ - range.first], newer_);
    }

    Summary joined(Summary earlier, const Summary& later) const {
        earlier.sum.add(later.sum);
        if (later.extreme.is_null()) return earlier;
        const int order = compare_collated(later.extreme, earlier.extreme, call_.collation);
        if (earlier.extreme.is_null() || (call_.aggregate == AggregateKind::minimum ? order < 0 : order > 0))
            earlier.extreme = later.extreme;
        return earlier;
    }

private:
    Summary of_row(std::size_t row) const {
        const Datum value = rows_[row][call_.args[0]];
        Summary summary;
        if (call_.aggregate >= AggregateKind::minimum) {
            summary.extreme = value;
        } else if (call_.aggregate == AggregateKind::count) {
            summary.sum.count = value.is_null() ? 0 : 1;
        } else {
            summary.sum.add(value);
        }
        return summary;
    }

    const WindowCall& call_;
    std::span<Datum* const> rows_;
    /// `newer_` is of the rows from `middle_` to `end_`, and `older_[n]` of the n rows before `middle_`.
    std::size_t middle_ = 0;
    std::size_t end_ = 0;
    Summary newer_;
    std::vector<Summary> older_;
};

/// One function on one partition. Ask it for the rows in order.
class WindowFunction {
public:
    WindowFunction(const WindowCall& call, const Partition& partition, Context& context, Arena& text)
        : call_(call),
          partition_(partition),
          rows_(partition.rows()),
          context_(context),
          text_(text),
          pieces_{{{call, rows_}, {call, rows_}, {call, rows_}}} {}

    Datum value_for(std::size_t row) {
        using Kind = WindowCall::Kind;
        const auto share = [](std::size_t part, std::size_t whole) {
            return Datum::real(whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole));
        };
        switch (call_.kind) {
        case Kind::row_number: return Datum::from_unsigned(row + 1);
        case Kind::rank: return Datum::from_unsigned(partition_.peers_of(row).first + 1);
        case Kind::dense_rank: return Datum::from_unsigned(partition_.group_of(row) + 1);
        case Kind::percent_rank: return share(partition_.peers_of(row).first, rows_.size() - 1);
        case Kind::cume_dist: return share(partition_.peers_of(row).end, rows_.size());
        case Kind::ntile: return tile_of(row);
        case Kind::lag:
        case Kind::lead: return neighbour_of(row);
        case Kind::aggregate: return aggregate(partition_.frame_of(row));
        default: return value_in_frame(row);
        }
    }

private:
    Datum argument(std::size_t row, std::size_t place) const { return rows_[row][call_.args[place]]; }

    /// Zero if it is not an integer from 1 up. The run has then failed.
    std::uint64_t count_in(Datum given) const {
        const Datum count = prefer_number(given);
        if (count.type == ValueType::integer && count.as.integer > 0) return count.as.large;
        context_.fail(
            fail(ErrorCode::mismatch, "{} needs an integer from 1 up, not {}", call_.label, describe(given)));
        return 0;
    }

    /// The first tiles have a row more than the others.
    Datum tile_of(std::size_t row) const {
        const std::uint64_t tiles = count_in(argument(0, 0));
        if (tiles == 0) return {};
        const std::uint64_t size = rows_.size() / tiles;
        const std::uint64_t larger = rows_.size() % tiles;
        const std::uint64_t in_larger = larger * (size + 1);
        return Datum::from_unsigned(1 +
                                    (row < in_larger ? row / (size + 1) : larger + (row - in_larger) / size));
    }

    Datum neighbour_of(std::size_t row) const {
        const Datum offset = call_.args.size() > 1 ? prefer_number(argument(row, 1)) : Datum::integer(1);
        // A place before the first wraps round, and so lies after the last.
        const std::uint64_t place =
            call_.kind == WindowCall::Kind::lead ? row + offset.as.large : row - offset.as.large;
        if (offset.type == ValueType::integer && place < rows_.size())
            return argument(static_cast<std::size_t>(place), 0);
        return call_.args.size() > 2 ? argument(row, 2) : Datum{};
    }

    Datum value_in_frame(std::size_t row) const {
        const FramePieces frame = partition_.frame_of(row);
        std::uint64_t number = call_.kind == WindowCall::Kind::nth_value ? count_in(argument(row, 1)) : 1;
        if (call_.kind == WindowCall::Kind::last_value)
            number = frame[0].size() + frame[1].size() + frame[2].size();
        for (const RowRange piece : frame) {
            if (number != 0 && number <= piece.size())
                return argument(piece.first + static_cast<std::size_t>(number) - 1, 0);
            number -= std::min<std::uint64_t>(number, piece.size());
        }
        return {};
    }

    Datum aggregate(const FramePieces& frame) {
        if (call_.aggregate == AggregateKind::concatenation) return concatenation(frame);
        Summary summary = pieces_[0].over(frame[0]);
        for (std::size_t i = 1; i < frame.size(); ++i)
            summary = pieces_[i].joined(summary, pieces_[i].over(frame[i]));
        return call_.aggregate >= AggregateKind::minimum
                   ? summary.extreme
                   : summary.sum.result(call_.aggregate, call_.label, context_);
    }

    Datum concatenation(const FramePieces& frame) {
        if (frame == last_frame_) return last_text_;
        last_frame_ = frame;
        std::optional<std::string> joined;
        NumberText buffer;
        for (const RowRange piece : frame) {
            for (std::size_t row = piece.first; row < piece.end && context_.proceed(); ++row) {
                if (argument(row, 0).is_null()) continue;
                if (joined) *joined += call_.args.size() > 1 ? to_text(argument(row, 1), buffer) : ",";
                if (!joined) joined.emplace();
                *joined += to_text(argument(row, 0), buffer);
                if (!context_.admit_text(joined->size()) || !context_.admit(text_.bytes() + joined->size()))
                    return {};
            }
        }
        return last_text_ = joined ? Datum::text(text_.copy(*joined)) : Datum{};
    }

    const WindowCall& call_;
    const Partition& partition_;
    std::span<Datum* const> rows_;
    Context& context_;
    Arena& text_;
    std::array<SlidingAggregate, 3> pieces_;
    FramePieces last_frame_ = {};
    Datum last_text_;
};

class Windows final : public Operator {
public:
    Windows(const BoundQuery& query, Runtime& runtime)
        : query_(query), context_(runtime.context), input_(make_operator(*query.parts[0], runtime)) {}

    bool run(Sink sink) override {
        rows_.clear();
        text_.reset();
        if (!input_->run([&](Columns columns) { return keep_rows(columns); })) return false;
        const std::size_t inputs = query_.parts[0]->columns.size();
        for (std::size_t i = query_.windows.size(); i-- > 0 && context_.proceed();) {
            const WindowCall& call = query_.windows[i];
            if (!call.keys.empty()) sort_by(call.keys);
            compute(call, inputs + i);
        }
        return context_.proceed() && emitter_.emit(rows_.rows(), query_.columns.size(), sink);
    }

private:
    bool keep_rows(Columns columns) {
        std::vector<Datum> row(query_.columns.size());
        for (unsigned i = 0; i < columns.size; ++i) {
            std::ranges::transform(columns.vectors, row.begin(),
                                   [&](const Vector* values) { return (*values)[i]; });
            rows_.append(row);
        }
        return context_.proceed();
    }

    /// The sorter copies what it is given, so it gets only the keys.
    void sort_by(std::span<const SortKey> keys) {
        std::vector<SortKey> order(keys.begin(), keys.end());
        for (unsigned i = 0; i < order.size(); ++i) order[i].column = i;
        Sorter sorter(order, context_);
        sorter.start();
        const std::vector<Datum*> unsorted(rows_.rows().begin(), rows_.rows().end());
        std::vector<Datum> values(keys.size());
        for (const Datum* row : unsorted) {
            std::ranges::transform(keys, values.begin(), [&](const SortKey& key) { return row[key.column]; });
            sorter.add(values);
            if (context_.failed()) return;
        }
        sorter.finish();
        std::ranges::transform(sorter.arrivals(), rows_.rows().begin(),
                               [&](std::uint32_t row) { return unsorted[row]; });
    }

    void compute(const WindowCall& call, std::size_t column) {
        Partition partition(call, context_);
        const std::span<const SortKey> keys(call.keys.data(), call.partition_keys);
        for (std::span<Datum*> left = rows_.rows(); !left.empty() && context_.proceed();) {
            std::size_t size = 1;
            while (size < left.size() && compare_rows(left[0], left[size], keys) == 0) ++size;
            partition.assign(left.first(size));
            WindowFunction function(call, partition, context_, text_);
            for (std::size_t row = 0; row < size && context_.proceed(); ++row)
                left[row][column] = function.value_for(row);
            left = left.subspan(size);
        }
    }

    const BoundQuery& query_;
    Context& context_;
    OperatorPtr input_;
    RowBuffer rows_{context_};
    Arena text_;
    RowEmitter emitter_;
};

}  // namespace

OperatorPtr make_windows(const BoundQuery& query, Runtime& runtime) {
    return std::make_unique<Windows>(query, runtime);
}

}  // namespace tabula::detail
