// The join methods. Each finds the rows of one cluster that match the rows joined so far.
#pragma once

#include <memory>

#include "exec/scan.hpp"

namespace tabula::detail {

/// Pairs of a row of the left batch and an id in the cluster, in the order of the one and then of the other.
/// Only a join to the nearest has another order for the latter.
struct Matches {
    SlotList lefts;
    SlotList rights;

    std::size_t size() const { return lefts.size(); }
    void resize(std::size_t size) {
        fit(lefts, size);
        fit(rights, size);
    }
    void clear() {
        lefts.clear();
        rights.clear();
    }
    void add(std::uint32_t left, std::uint32_t right) {
        lefts.push_back(left);
        rights.push_back(right);
    }
};

class Matcher {
public:
    Matcher() = default;
    Matcher(const Matcher&) = delete;
    Matcher& operator=(const Matcher&) = delete;
    virtual ~Matcher() = default;

    /// Gets ready to match the rows from `first` on. It copies what it needs of them, because testing the
    /// first matches may evaluate the same expressions again.
    virtual void start(JoinedRows& left, unsigned first) = 0;
    /// Fills the empty `matches` with about a batch. Returns how many of the left rows have now had all
    /// theirs.
    virtual unsigned next(Matches& matches) = 0;
};

/// Searches an index for each row. An estimate goes by the mean, and a few values may have most of the rows.
/// So it gives up, in favour of the step's hash or grid, once the index has given too many candidates.
class IndexMatcher : public Matcher {
public:
    /// Ask it before each batch, and before each `next`.
    virtual bool is_affordable() = 0;
    /// Whether the index could not answer for the next row of this batch.
    virtual bool is_stuck() const = 0;
};

/// Builds a hash or a grid from the rows of its cluster, and keeps it for as long as it holds.
class BuildingMatcher : public Matcher {
protected:
    BuildingMatcher(JoinSources& sources, const Step& step, Runtime& runtime)
        : step_(step),
          context_(runtime.context),
          plan_(sources.plan),
          runtime_(runtime),
          scan_(sources, step, runtime) {}

    /// Whether it must be built again. If so, it counts as built now.
    bool renew();
    void scan(RowSink add);

    const Step& step_;
    Context& context_;

private:
    const Plan& plan_;
    Runtime& runtime_;
    Scan scan_;
    std::uint64_t built_ = 0;
};

std::unique_ptr<Matcher> make_key_matcher(const Plan& plan, const Step& step, Context& context);
std::unique_ptr<IndexMatcher> make_index_matcher(const Plan& plan, const Step& step, Context& context);
std::unique_ptr<Matcher> make_hash_matcher(JoinSources& sources, const Step& step, Runtime& runtime);
std::unique_ptr<Matcher> make_distance_matcher(JoinSources& sources, const Step& step, Runtime& runtime);
std::unique_ptr<Matcher> make_nearest_matcher(JoinSources& sources, const Step& step, Runtime& runtime);

}  // namespace tabula::detail
