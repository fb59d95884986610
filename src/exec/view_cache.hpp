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

    /// Loops nest, so their lists of matches are a stack.
    Tuples& push() {
        if (depth_ == stack_.size()) stack_.push_back(std::make_unique<Tuples>());
        return *stack_[depth_++];
    }
    void pop() { --depth_; }

private:
    struct Entry {
        std::vector<std::uint64_t> form;
        std::unique_ptr<ViewProgram> program;
    };

    std::unordered_map<std::uint64_t, Entry> plans_;
    /// By the top bits of its digest, the entry that was last used, or null.
    std::array<Entry*, 256> recent_ = {};
    std::uint64_t version_ = 0;
    std::vector<std::unique_ptr<Tuples>> stack_;
    std::size_t depth_ = 0;
};

}  // namespace tabula::detail
