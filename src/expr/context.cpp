#include "expr/context.hpp"

#include "base/error.hpp"

namespace tabula::detail {

bool Context::admit_text(std::uint64_t size) {
    if (size > max_value_size)
        fail(detail::fail(ErrorCode::limit, "a text would be longer than {} bytes", max_value_size));
    return admit(size);
}

void Context::add_memory(unsigned node) {
    if (node >= nodes_.size()) nodes_.resize(std::size_t{node} + 1);
    nodes_[node] = std::make_unique<NodeMemory>();
}

void Context::look() {
    const auto now = std::chrono::steady_clock::now();
    if (ticks_ == ticks_per_look) started_ = now;
    if (limits_.cancel != nullptr && limits_.cancel->load(std::memory_order_relaxed)) {
        fail(detail::fail(ErrorCode::cancelled, "the statement was cancelled"));
    } else if (std::chrono::duration<double>(now - started_).count() > limits_.seconds) {
        fail(detail::fail(ErrorCode::limit,
                          "the statement ran for more than {} seconds; see SqlLimits::seconds",
                          limits_.seconds));
    }
}

void Context::out_of_memory() {
    fail(detail::fail(ErrorCode::limit, "the statement needs more than {} bytes; see SqlLimits::bytes",
                      limits_.bytes));
}

}  // namespace tabula::detail
