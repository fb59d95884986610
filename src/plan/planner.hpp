#pragma once

#include "plan/plan.hpp"

namespace tabula::detail {

/// Appends the query's plan, made for the tables' present sizes. `plans` must hold those of all the queries
/// with lower numbers. For `is_repeatable`, see `Plan`.
void plan_query(const BoundQuery& query, bool is_repeatable, Plans& plans);

/// The sizes for which plans were made.
class PlannedSizes {
public:
    void add(const Table& table) { magnitudes_.emplace_back(&table, magnitude_of(table)); }
    /// Whether no table has since grown or shrunk about eightfold.
    bool still_hold() const {
        return std::ranges::all_of(magnitudes_, [](const auto& planned) {
            return std::abs(magnitude_of(*planned.first) - planned.second) < 3;
        });
    }

private:
    static int magnitude_of(const Table& table) { return static_cast<int>(std::bit_width(table.size())); }

    std::vector<std::pair<const Table*, int>> magnitudes_;
};

}  // namespace tabula::detail
