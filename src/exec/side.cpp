#include "exec/side.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "base/distance.hpp"

namespace tabula::detail {
namespace {

std::vector<unsigned> term_numbers(const SidePlan& side) {
    std::vector<unsigned> numbers(side.term_count);
    std::iota(numbers.begin(), numbers.end(), side.first_term);
    return numbers;
}

void append_slots(Side::Chunk chunk, SlotList& slots) {
    const std::size_t size = slots.size();
    slots.resize(size + chunk.mask.count());
    chunk.mask.each([out = slots.data() + size, first = chunk.page * page_slots](unsigned offset) mutable {
        *out++ = first + offset;
    });
}

}  // namespace

Area::Area(const Region& region, const Context& context, double reach)
    : region_(region), index_(spatial_index_on(*region.point.table, region.point.columns)) {
    const auto number = [&](unsigned i) { return context.parameter(region.first_parameter + i).as.real; };
    const std::vector<const Column*>& columns = region.point.columns;
    if (index_ != nullptr && region.point.table->rules->upkeep.is_touched()) {
        for (std::size_t axis = 0; axis < columns.size(); ++axis)
            shadows_[axis] = &region.point.table->rules->upkeep.shadow_of(*columns[axis]);
    }
    const auto as_column = [&](unsigned axis, double value) -> double {
        const bool is_float = axis < columns.size() && columns[axis]->type == ColumnType::float32;
        return is_float ? narrow_to_float(Datum::real(value)).as.real : value;
    };
    if (region.clause == Clause::box) {
        for (unsigned axis = 0; axis < 3; ++axis) {
            low_[axis] = as_column(axis, number(axis));
            high_[axis] = as_column(axis, number(axis + 3));
        }
        return;
    }
    in_float_ = std::ranges::all_of(region.point.columns,
                                    [](const Column* column) { return column->type == ColumnType::float32; });
    radius_ = number(3);
    if (region.clause == Clause::nearest && reach < radius_) reach_ = reach;
    for (unsigned axis = 0; axis < 3; ++axis) {
        centre_[axis] = number(axis);
        const double middle = in_float_ && !reach_ ? as_column(axis, centre_[axis]) : centre_[axis];
        low_[axis] = middle - with_slack(reach_.value_or(radius_));
        high_[axis] = middle + with_slack(reach_.value_or(radius_));
    }
}

template <class Real> Real Area::square_to(const Coordinates& point) const {
    Real square = 0;
    for (std::size_t axis = 0; axis < region_.point.columns.size(); ++axis) {
        const Real difference = static_cast<Real>(point[axis]) - static_cast<Real>(centre_[axis]);
        square += difference * difference;
    }
    return square;
}

double Area::measure(std::uint32_t slot) const {
    constexpr double outside = std::numeric_limits<double>::quiet_NaN();
    const Table& table = *region_.point.table;
    const std::byte* row = table.find(slot);
    if (row == nullptr) return outside;
    Coordinates point = {};
    for (std::size_t axis = 0; axis < region_.point.columns.size(); ++axis) {
        point[axis] = shadows_[axis] != nullptr ? number_or_nan(shadows_[axis]->value(slot))
                                                : read_number(*region_.point.columns[axis], row);
        if (!(point[axis] >= low_[axis] && point[axis] <= high_[axis])) return outside;
    }
    if (region_.clause == Clause::box) return 0;
    if (radius_ < 0 || !std::ranges::all_of(point, [](double at) { return std::isfinite(at); }))
        return outside;
    const auto square = square_to<double>(point);
    if (reach_ && !is_within(square, *reach_)) return outside;
    const bool inside = in_float_ ? is_within(square_to<float>(point), static_cast<float>(radius_))
                                  : is_within(square, radius_);
    return inside ? square : outside;
}

bool Area::find_candidates(SlotList& slots) const {
    slots.clear();
    return index_ != nullptr && index_->box(low_, high_, worth_an_index(*region_.point.table), slots);
}

Side::Side(const ViewPlan& plan, unsigned index, TupleEvaluator& evaluator, Context& context)
    : plan_(plan.sides[index]),
      index_(index),
      evaluator_(evaluator),
      context_(context),
      scan_({plan.terms.data() + plan_.first_term, plan.terms.data() + plan_.first_term + plan_.term_count},
            term_numbers(plan_), plan_.tests, plan_.paths) {}

void Side::apply_filters(PageJoin& join) {
    slots_.clear();
    join.mask().each([&](unsigned offset) { slots_.push_back(join.index() * page_slots + offset); });
    TupleEvaluator::Slots slots = {};
    slots[index_] = slots_.data();
    const Selection kept = evaluator_.filter(plan_.filters, slots, static_cast<unsigned>(slots_.size()));
    join.mask() = {};
    for (unsigned i = 0; i < kept.size; ++i) join.mask().add(offset_of(slots_[kept[i]]));
}

void Side::scan(FunctionRef<bool(Chunk)> sink, double reach, const PageScan::Quota* quota) {
    const auto visit = [&](PageJoin& join) {
        PageMask& mask = join.mask();
        for (const Region& region : plan_.regions) {
            const Area area(region, context_, reach);
            PageMask(mask).each([&](unsigned offset) {
                if (std::isnan(area.measure(join.index() * page_slots + offset))) mask.remove(offset);
            });
        }
        if (!plan_.filters.empty() && mask.words != 0) apply_filters(join);
        return mask.words == 0 || sink({join.index(), mask});
    };
    spatial_used_ = nullptr;
    for (const Region& region : plan_.regions) {
        const Area area(region, context_, reach);
        if (!area.find_candidates(candidates_)) continue;
        // Sorting and joining a candidate costs a few times more than testing a row of the scan.
        if (estimated_rows() <
                static_cast<double>(candidates_.size() * (plan_.paths.searches.empty() ? 3 : 1)) &&
            candidates_.size() > 16)
            break;
        spatial_used_ = area.index();
        scan_.run(candidates_, context_, visit);
        return;
    }
    reach = std::numeric_limits<double>::infinity();
    scan_.run(context_, visit, quota);
}

void Side::collect(SlotList& slots, std::size_t enough, double reach) {
    slots.clear();
    const auto append = [&](Chunk chunk) {
        append_slots(chunk, slots);
        return slots.size() < enough;
    };
    scan(append, reach);
}

void Side::collect_leading(SlotList& slots, std::size_t wanted) {
    slots.clear();
    const auto append = [&](Chunk chunk) {
        append_slots(chunk, slots);
        return true;
    };
    const auto found = [&] { return slots.size(); };
    const PageScan::Quota quota{wanted, found};
    scan(append, std::numeric_limits<double>::infinity(), &quota);
}

Selection Side::filter(const std::uint32_t* slots, unsigned size) {
    TupleEvaluator::Slots sides = {};
    sides[index_] = slots;
    const Selection kept = evaluator_.filter(plan_.conditions, sides, size);
    picked_.clear();
    for (unsigned i = 0; i < kept.size; ++i) picked_.push_back(static_cast<std::uint16_t>(kept[i]));
    for (const Region& region : plan_.regions) {
        std::erase_if(picked_, [&, area = Area(region, context_)](std::uint16_t i) {
            return std::isnan(area.measure(slots[i]));
        });
    }
    return {static_cast<unsigned>(picked_.size()), picked_.data()};
}

double Side::estimated_rows() const {
    const std::vector<AccessPath>& searches = plan_.paths.searches;
    double rows = !searches.empty() ? searches[0].estimated_rows : std::numeric_limits<double>::infinity();
    for (const Term& term : scan_.terms()) {
        if (term.role == Role::required) rows = std::min(rows, static_cast<double>(term.table->size()));
    }
    return rows;
}

std::string Side::describe(bool scanned) const {
    std::string text;
    for (const Term& term : scan_.terms()) {
        if (term.role == Role::required)
            text.append(text.empty() ? "" : " & ").append(describe_table(*term.table));
    }
    for (const Term& term : scan_.terms()) {
        if (term.role == Role::excluded && term.table->size() != 0)
            text += fmt::format(" without {}", term.table->schema().name);
    }
    const std::string way =
        spatial_used_ != nullptr ? "index " + spatial_used_->spec.name : scan_.describe_way();
    if (scanned && !way.empty()) text += " using " + way;
    if (!plan_.conditions.empty()) text += fmt::format(" where {}", to_string(plan_.conditions, " AND "));
    return plan_.regions.empty() ? text : text + " in a region";
}

}  // namespace tabula::detail
