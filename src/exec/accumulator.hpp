#pragma once

#include <string>
#include <vector>

#include "exec/collation_keys.hpp"
#include "exec/row_set.hpp"
#include "exec/sum.hpp"

namespace tabula::detail {

/// One aggregate's running state, for every group.
class Accumulator {
public:
    Accumulator(const Aggregate& aggregate, Context& context) : aggregate_(aggregate), context_(context) {}

    void clear();
    void resize(std::size_t groups);

    /// Adds a batch whose rows belong to these groups; with no `groups`, all belong to group 0.
    /// A minimum or maximum sets `leads[i]` if row i is its best so far, and a sample takes those rows.
    /// `leads` is null in a query that does not need it.
    void add(const Batch& batch, const std::uint32_t* groups, bool* leads);

    /// Valid until the next `clear`.
    Datum result(std::size_t group) const;

private:
    Selection first_seen(const Vector& values, unsigned size, const std::uint32_t* groups);
    void add_numbers(const Vector& values, Selection rows, const std::uint32_t* groups);
    void add_extreme(Datum value, std::uint32_t group, bool* leads);
    void append(Datum value, Datum separator, std::uint32_t group);
    void hold(std::uint32_t group, Datum value);

    const Aggregate& aggregate_;
    Context& context_;
    std::vector<Sum> states_;
    /// For the kinds that keep a value, with the text that it points to.
    std::vector<Datum> values_;
    std::vector<std::string> texts_;
    std::size_t appended_ = 0;
    CollationKeys keys_{{aggregate_.collation}};
    RowSet seen_{context_};
    Vector group_numbers_;
};

}  // namespace tabula::detail
