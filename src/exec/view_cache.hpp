// A thread's programs for views. A view is written where it is used, and may be used thousands of times in a
// frame, so finding its program must take only a few nanoseconds.
#pragma once

#include <array>
#include <memory>
#include <unordered_map>

#include "exec/view_program.hpp"
#include "storage/store.hpp"

namespace tabula::detail {

class ViewCache {
public:
    /// The program for all views of this one's form. It is valid until the next call.
    Result<ViewProgram*> program_for(const ViewSpec& spec, const Store& store);

    /// Calls `run()`, which runs the program. The game's lambdas in it may run other views, which then get
    /// their programs from a cache of their own. If one of them throws, no program that it left half way is
    /// used again.
    template <class Run> auto running(const ViewProgram& program, Run run) {
        if (!program.calls_back()) return run();
        ViewCache& cache = innermost();
        cache.is_running_ = true;
        const Finally ended([&] { cache.is_running_ = false; });
        Finally unwound([&] { cache.version_ = 0; });
        auto outcome = run();
        unwound.dismiss();
        return outcome;
    }

    /// A list for a loop's matches, until it is given back.
    Tuples& take_tuples() {
        if (spare_.empty()) return tuples_.emplace_back();
        Tuples* const tuples = spare_.back();
        spare_.pop_back();
        return *tuples;
    }
    void give_back(Tuples& tuples) { spare_.push_back(&tuples); }

private:
    struct Entry {
        std::vector<std::uint64_t> form;
        std::unique_ptr<ViewProgram> program;
    };

    ViewCache& innermost() { return is_running_ ? made_once(inner_).innermost() : *this; }

    std::unordered_map<std::uint64_t, Entry> plans_;
    /// By the top bits of its digest, the entry that was last used, or null.
    std::array<Entry*, 256> recent_ = {};
    std::uint64_t version_ = 0;
    bool is_running_ = false;
    std::shared_ptr<ViewCache> inner_;
    std::deque<Tuples> tuples_;
    std::vector<Tuples*> spare_;
};

}  // namespace tabula::detail
