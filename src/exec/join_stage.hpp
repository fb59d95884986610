#pragma once

#include "exec/matcher.hpp"

namespace tabula::detail {

/// Joins one cluster to each batch that it is given: it asks a `Matcher` for pairs, tests them, and in a left
/// join adds the rows that have none.
class JoinStage {
public:
    JoinStage(JoinSources& sources, const Step& step, Runtime& runtime);

    /// The batch must last until `next` is done with it.
    void start(JoinedRows& left);
    /// The next batch of joined rows. Null if there are no more, if the budget is spent, or if the run has
    /// failed.
    JoinedRows* next();

private:
    Matcher& matcher();
    void fetch_matches();
    /// What the matches are not yet known to meet.
    std::span<Expr* const> rechecks() const;
    void show(std::size_t first, unsigned size);
    void keep_and_pad();
    void pad_up_to(unsigned left);

    JoinSources& sources_;
    const Step& step_;
    Runtime& runtime_;
    bool is_left_join_;
    std::unique_ptr<IndexMatcher> searcher_;
    /// Beside a searcher, it is made only when it is needed.
    std::unique_ptr<Matcher> matcher_;

    JoinedRows* left_ = nullptr;
    bool is_searching_ = false;
    Matches matches_;
    /// How many of those have been handed on.
    std::size_t shown_ = 0;
    Matches padded_;
    JoinedRows rows_;
    /// How many rows of the left batch the matcher is done with, and how many have been given a row.
    unsigned done_ = 0;
    unsigned answered_ = 0;
};

}  // namespace tabula::detail
