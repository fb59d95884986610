#pragma once

#include "exec/matcher.hpp"

namespace tabula::detail {

/// Joins one cluster to each batch that it is given: it asks a `Matcher` for pairs, tests them, and in a left
/// join adds the rows that have none.
class JoinStage {
public:
    JoinStage(JoinSources& sources, const Step& step, Runtime& runtime);

    /// Returns false if the sink did, or if the run has failed.
    bool push(JoinedRows& left, RowSink sink);

private:
    Matcher& matcher();
    /// Takes the matcher's next pairs through to the sink. `rechecks` is what they are not yet known to meet.
    bool advance(Matcher& matcher, std::span<Expr* const> rechecks, JoinedRows& left, RowSink sink);
    void show(JoinedRows& left, std::size_t first, unsigned size);
    void keep_and_pad(std::span<Expr* const> rechecks, JoinedRows& left);
    void pad_up_to(unsigned left);

    JoinSources& sources_;
    const Step& step_;
    Runtime& runtime_;
    bool is_left_join_;
    std::unique_ptr<IndexMatcher> searcher_;
    /// Beside a searcher, it is made only when it is needed.
    std::unique_ptr<Matcher> matcher_;

    Matches matches_;
    Matches padded_;
    JoinedRows rows_;
    /// How many rows of the left batch the matcher is done with, and how many have been given a row.
    unsigned done_ = 0;
    unsigned answered_ = 0;
};

}  // namespace tabula::detail
