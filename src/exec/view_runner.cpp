#include "exec/view_runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <tabula/detail/keys.hpp>

#include "exec/sort.hpp"
#include "world/typed_expr.hpp"

namespace tabula::detail {
namespace {

constexpr std::size_t everything = ~std::size_t{0};

template <class Fn> void each_batch(const Tuples& tuples, Fn fn) {
    for (std::size_t first = 0; first < tuples.size(); first += max_batch) {
        fn(static_cast<std::uint32_t>(first),
           static_cast<unsigned>(std::min<std::size_t>(max_batch, tuples.size() - first)));
    }
}

template <class T, class Less> void sort_first(std::vector<T>& items, std::size_t wanted, Less less) {
    if (wanted >= items.size()) return std::sort(items.begin(), items.end(), less);
    std::partial_sort(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(wanted), items.end(), less);
    items.resize(wanted);
}

}  // namespace

ViewRunner::ViewRunner(std::unique_ptr<ViewPlan> plan, const Keys& keys)
    : plan_(std::move(plan)), keys_(keys), evaluator_(*plan_, context_) {
    for (unsigned side = 0; side < plan_->sides.size(); ++side)
        sides_.emplace_back(*plan_, side, evaluator_, context_);
    for (const ViewStage& stage : plan_->stages) {
        if (stage.side != 0) joins_.emplace_back(stage, sides_[stage.side], keys, context_);
    }
}

std::size_t ViewRunner::count_at(unsigned parameter) const {
    return static_cast<std::size_t>(to_integer(context_.parameter(parameter)));
}

std::size_t ViewRunner::wanted_after(std::size_t stage) const {
    const bool limited = stage + 1 < plan_->stages.size() && plan_->stages[stage + 1].clause == Clause::limit;
    return limited ? count_at(plan_->stages[stage + 1].parameter) : everything;
}

Status ViewRunner::run(std::span<const Node> nodes, Tuples& tuples, std::string* explanation) {
    context_.begin(unlimited);
    context_.resize(nodes.size());
    for (unsigned i = 0; i < nodes.size(); ++i) {
        if (nodes[i].kind == Node::Kind::value) context_.set_parameter(i, value_of(nodes[i]));
    }
    const std::vector<ViewStage>& stages = plan_->stages;
    const auto explain = [&](std::string_view step, bool counted) {
        *explanation +=
            counted ? fmt::format("{} -> {} row{}\n", step, tuples.size(), tuples.size() == 1 ? "" : "s")
                    : fmt::format("{}\n", step);
    };
    // Unless its conditions must be applied to learn its size, the first query streams into a join.
    const bool streams =
        !stages.empty() && stages[0].side != 0 && !stages[0].keeps_unmatched && !sides_[0].has_conditions();
    tuples.sides = 1;
    tuples.left_joined = 0;
    tuples.slots[0].clear();
    if (!streams) start(tuples);
    if (explanation != nullptr) explain(fmt::format("scan {}", sides_[0].describe(true)), !streams);
    for (std::size_t i = 0; i < stages.size(); ++i) {
        if (stages[i].side != 0) {
            ViewJoin& join = joins_[stages[i].side - 1];
            join.run(streams && i == 0 ? &sides_.front() : nullptr, tuples);
            if (explanation != nullptr) explain(join.describe(), true);
        } else if (const std::string_view step = apply(i, tuples); explanation != nullptr) {
            explain(
                fmt::format("{}{}", step,
                            to_string(stages[i].exprs, stages[i].clause == Clause::where ? " AND " : ", ")),
                true);
        }
    }
    if (context_.failed()) tuples.truncate(0);
    return context_.status();
}

/// Lists the first query's rows, or as few of them as the first stage can do with.
void ViewRunner::start(Tuples& tuples) {
    Side& side = sides_.front();
    SlotList& slots = tuples.slots[0];
    if (plan_->stages.empty()) return side.collect(slots, everything);
    const ViewStage& first = plan_->stages[0];
    if (first.clause == Clause::ancestors && !side.has_conditions()) {
        list_ancestors(first);
        for (const Ranked& ancestor : line_) {
            if (side.has_tables(static_cast<std::uint32_t>(ancestor.rank)))
                slots.push_back(static_cast<std::uint32_t>(ancestor.rank));
        }
        return;
    }
    if (plan_->sides[0].paths.ordered) return side.collect_leading(slots, wanted_after(0));
    if (first.clause == Clause::nearest) {
        // Widen the search until it holds enough, so that a long range costs little in a crowd.
        const Area area(first.region, context_);
        const double widest =
            area.index() != nullptr ? area.index()->spec.cell * std::sqrt(side.estimated_rows()) : 0;
        for (double reach = area.index() != nullptr ? area.index()->spec.cell : 0;
             reach < std::min(area.radius(), widest); reach *= 3) {
            side.collect(slots, everything, reach);
            if (slots.size() >= count_at(first.region.first_parameter + 4) || !side.used_spatial_index())
                return;
        }
    }
    side.collect(slots, first.clause == Clause::limit ? count_at(first.parameter) : everything);
}

/// Returns what `explain` calls the stage.
std::string_view ViewRunner::apply(std::size_t index, Tuples& tuples) {
    const ViewStage& stage = plan_->stages[index];
    ranked_.clear();
    switch (stage.clause) {
    case Clause::where: where(stage, tuples); return "where ";
    case Clause::ascending: order(stage, wanted_after(index), tuples); return "order by ";
    case Clause::limit: tuples.truncate(count_at(stage.parameter)); return "limit";
    case Clause::ancestors: ancestors(stage, tuples); return "ancestors";
    case Clause::parents_first: parents_first(stage, tuples); return "parents first";
    default: region(stage, tuples); return stage.clause == Clause::nearest ? "nearest" : "within";
    }
}

void ViewRunner::keep_ranked(std::size_t wanted, Tuples& tuples) {
    sort_first(ranked_, wanted, std::less<>{});
    order_.clear();
    for (const Ranked& entry : ranked_) order_.push_back(entry.tuple);
    tuples.reorder(order_, spare_);
}

void ViewRunner::where(const ViewStage& stage, Tuples& tuples) {
    order_.clear();
    each_batch(tuples, [&](std::uint32_t first, unsigned size) {
        const Selection kept =
            evaluator_.filter(stage.exprs, TupleEvaluator::slots_from(tuples, first), size);
        for (unsigned i = 0; i < kept.size; ++i) order_.push_back(first + kept[i]);
    });
    tuples.reorder(order_, spare_);
}

void ViewRunner::order(const ViewStage& stage, std::size_t wanted, Tuples& tuples) {
    // Under a limit, rows that rank behind as many as are wanted need not be kept.
    std::uint64_t cutoff = ~std::uint64_t{0};
    keys_rows_.clear();
    spare_.clear();
    each_batch(tuples, [&](std::uint32_t first, unsigned size) {
        const Columns keys =
            evaluator_.evaluate(stage.exprs, TupleEvaluator::slots_from(tuples, first), size);
        for (unsigned i = 0; i < size; ++i) {
            const std::uint64_t rank = sort_prefix((*keys.vectors[0])[i], stage.order[0]);
            if (rank > cutoff) continue;
            ranked_.push_back({rank, static_cast<std::uint32_t>(spare_.size())});
            keys_rows_.append(keys, i);
            spare_.push_back(first + i);
        }
        if (wanted >= ranked_.size() / 2 || wanted > max_batch) return;
        std::ranges::nth_element(ranked_, ranked_.begin() + static_cast<std::ptrdiff_t>(wanted));
        const std::uint64_t next = ranked_[wanted].rank;
        std::erase_if(ranked_, [&](const Ranked& entry) { return entry.rank > next; });
        cutoff = next;
        if (ranked_.size() > 4 * max_batch) wanted = everything;  // so many ties that pruning costs more
    });
    sort_first(ranked_, wanted, [&](const Ranked& a, const Ranked& b) {
        const int order =
            a.rank != b.rank ? 0 : compare_rows(keys_rows_[a.tuple], keys_rows_[b.tuple], stage.order);
        return order != 0 ? order < 0 : a < b;
    });
    order_.clear();
    for (const Ranked& entry : ranked_) order_.push_back(spare_[entry.tuple]);
    tuples.reorder(order_, spare_);
}

void ViewRunner::region(const ViewStage& stage, Tuples& tuples) {
    const bool nearest = stage.clause == Clause::nearest;
    const Area area(stage.region, context_);
    for (std::uint32_t i = 0; i < tuples.size(); ++i) {
        const double square = area.measure(tuples.slots[stage.region.point.side][i]);
        if (!std::isnan(square)) ranked_.push_back({nearest ? std::bit_cast<std::uint64_t>(square) : 0, i});
    }
    keep_ranked(nearest ? count_at(stage.region.first_parameter + 4) : everything, tuples);
}

std::uint32_t ViewRunner::parent_of(const ViewStage& stage, std::uint32_t slot) const {
    const std::byte* row = stage.left.table->find(slot);
    const Entity parent = row != nullptr ? load<Entity>(row + stage.left.column->offset) : Entity{};
    return keys_.alive(parent) ? parent.slot() : no_slot;
}

/// Fills `line_` with each ancestor's slot (as the rank) and its distance, sorted by slot.
void ViewRunner::list_ancestors(const ViewStage& stage) {
    const Entity start = Entity::from_id(to_integer(context_.parameter(stage.parameter)));
    line_.clear();
    // A column that is not declared a hierarchy may hold a ring, so the walk is bounded.
    for (std::uint32_t at = keys_.alive(start) ? parent_of(stage, start.slot()) : no_slot;
         at != no_slot && line_.size() <= stage.left.table->size(); at = parent_of(stage, at)) {
        line_.push_back({at, static_cast<std::uint32_t>(line_.size())});
    }
    std::ranges::sort(line_);
    line_.erase(std::ranges::unique(line_, {}, &Ranked::rank).begin(), line_.end());
}

void ViewRunner::ancestors(const ViewStage& stage, Tuples& tuples) {
    list_ancestors(stage);
    for (std::uint32_t i = 0; i < tuples.size(); ++i) {
        const std::uint32_t slot = tuples.slots[stage.left.side][i];
        const auto found = std::ranges::lower_bound(line_, slot, {}, &Ranked::rank);
        if (found != line_.end() && found->rank == slot) ranked_.push_back({found->tuple, i});
    }
    keep_ranked(everything, tuples);
}

void ViewRunner::parents_first(const ViewStage& stage, Tuples& tuples) {
    // `depths_` is zero between runs. Each row is walked once, and a ring ends where it meets itself.
    order_.clear();
    for (std::uint32_t i = 0; i < tuples.size(); ++i) {
        const std::uint32_t slot = tuples.slots[stage.left.side][i];
        const std::size_t known = order_.size();
        std::uint32_t at = slot;
        for (; at != no_slot && depths_[at] == 0; at = parent_of(stage, at)) {
            depths_[at] = 1;
            order_.push_back(at);
        }
        std::uint32_t depth = at != no_slot ? depths_[at] : 0;
        for (std::size_t step = order_.size(); step-- > known;) depths_[order_[step]] = ++depth;
        ranked_.push_back({slot != no_slot ? depths_[slot] : 0, i});
    }
    for (const std::uint32_t slot : order_) depths_[slot] = 0;
    keep_ranked(everything, tuples);
}

}  // namespace tabula::detail
