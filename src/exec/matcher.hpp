// The join methods. Each finds the rows of one source that match the rows joined so far.
#pragma once

#include <memory>

#include "exec/lanes.hpp"

namespace tabula::detail {

/// Collects matches, and hands them on whenever there are enough for a batch.
class Matches {
public:
    struct Match {
        std::byte* row;
        std::int64_t key;
    };

    /// Says that row `left` of the batch matches. Returns false when no more are wanted.
    bool add(unsigned left, Match match) {
        lefts_.push_back(static_cast<std::uint16_t>(left));
        matches_.push_back(match);
        return matches_.size() < max_batch || flush();
    }

protected:
    ~Matches() = default;
    virtual bool flush() = 0;

    std::vector<std::uint16_t> lefts_;
    std::vector<Match> matches_;
};

class Matcher {
public:
    Matcher() = default;
    Matcher(const Matcher&) = delete;
    Matcher& operator=(const Matcher&) = delete;
    virtual ~Matcher() = default;

    /// Returns false as soon as `matches` does.
    virtual bool match(const Batch& left, Matches& matches) = 0;
};

std::unique_ptr<Matcher> make_matcher(const BoundQuery& query, const Step& step, Runtime runtime);

}  // namespace tabula::detail
