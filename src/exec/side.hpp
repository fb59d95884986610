#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "exec/page_scan.hpp"
#include "exec/tuples.hpp"

namespace tabula::detail {

/// A region with its numbers filled in.
class Area {
public:
    /// For `nearest`, `reach` can stand in for a larger range.
    Area(const Region& region, const Context& context,
         double reach = std::numeric_limits<double>::infinity());

    /// The square of the distance from the centre, or NaN if the slot's row is not inside.
    /// Through a spatial index it sees the values from before any running loop.
    double measure(std::uint32_t slot) const;
    /// Returns false if there is no index, or it would not help.
    bool find_candidates(SlotList& slots) const;

    double radius() const { return radius_; }
    const Index* index() const { return index_; }

private:
    template <class Real> Real square_to(const Coordinates& point) const;

    const Region& region_;
    const Index* index_;
    /// Those of the axes, if a running loop may have left the index behind.
    const Shadow* shadows_[3] = {};
    Coordinates centre_ = {};
    Coordinates low_ = {};
    Coordinates high_ = {};
    double radius_ = 0;
    /// Set if it is less than the radius.
    std::optional<double> reach_;
    bool in_float_ = false;
};

/// Finds the rows of one of a view's queries.
class Side {
public:
    /// The matches in one page.
    struct Chunk {
        std::uint32_t page;
        const PageMask& mask;
    };

    Side(const ViewPlan& plan, unsigned index, TupleEvaluator& evaluator, Context& context);

    /// In slot order, until `sink` returns false. It keeps to `reach` only if it `used_spatial_index`.
    void scan(FunctionRef<bool(Chunk)> sink, double reach = std::numeric_limits<double>::infinity(),
              const PageScan::Quota* quota = nullptr);
    void collect(SlotList& slots, std::size_t enough, double reach = std::numeric_limits<double>::infinity());
    /// For a view that starts with an order: lists at least the rows that come first in it.
    void collect_leading(SlotList& slots, std::size_t wanted);

    /// Whether a slot has the tables that the query wants and no others.
    bool has_tables(std::uint32_t slot) const {
        for (const Term& term : scan_.terms()) {
            const Page* page = term.table->page(page_of(slot));
            if (term.role != Role::optional &&
                (page != nullptr && page->has(offset_of(slot))) != (term.role == Role::required))
                return false;
        }
        return true;
    }
    bool has_tables(Entity entity) const {
        const std::span<const Term> terms = scan_.terms();
        return std::ranges::all_of(terms, [&](const Term& term) {
            return term.role == Role::optional ||
                   (term.table->page_with(entity) != nullptr) == (term.role == Role::required);
        });
    }
    bool has_conditions() const { return !plan_.conditions.empty() || !plan_.regions.empty(); }
    /// Those of up to a batch of slots that meet the conditions.
    Selection filter(const std::uint32_t* slots, unsigned size);

    bool used_spatial_index() const { return spatial_used_ != nullptr; }

    /// An upper bound, or an estimate if there is an index.
    double estimated_rows() const;
    /// With `scanned`, it says how the last scan went.
    std::string describe(bool scanned) const;

private:
    void apply_filters(PageJoin& join);

    const SidePlan& plan_;
    unsigned index_;
    TupleEvaluator& evaluator_;
    Context& context_;
    PageScan scan_;
    const Index* spatial_used_ = nullptr;
    SlotList candidates_;
    SlotList slots_;
    std::vector<std::uint16_t> picked_;
};

}  // namespace tabula::detail
