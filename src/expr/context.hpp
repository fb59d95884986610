#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <tabula/options.hpp>

#include "expr/vector.hpp"

namespace tabula::detail {

class Index;

/// Answers a subquery for `count` rows. `args` holds what the expression's arguments gave.
class Subquery {
public:
    Subquery() = default;
    Subquery(const Subquery&) = delete;
    Subquery& operator=(const Subquery&) = delete;
    virtual ~Subquery() = default;
    virtual void answer(std::span<const Vector* const> args, unsigned count, Vector& result, Arena& text) = 0;
    /// For an IN that reads nothing of its own query's row: its different values, each as a row of one.
    virtual std::span<Datum* const> members() = 0;
};

/// Where one node of an expression works on the current batch.
struct NodeMemory {
    Vector result;
    /// What a `let` holds.
    Vector held;
    Arena text;
    /// The rows that an AND, OR, CASE or coalesce has yet to decide.
    std::vector<std::uint16_t> pending;
};

inline constexpr SqlLimits unlimited = {1e18, ~std::size_t{0}};

/// What one run of a statement shares: its parameters, the results of its expressions, and its first error.
class Context {
public:
    /// The caller's parameters come first. The rest carry an outer query's values into a subquery.
    void resize(std::size_t parameters) {
        parameters_.resize(parameters);
        stamps_.resize(parameters);
    }
    Datum parameter(unsigned index) const { return parameters_[index]; }
    void set_parameter(unsigned index, Datum value) {
        // Copied as a whole, it would be read back across the stores that have just made it, which stalls.
        Datum& parameter = parameters_[index];
        parameter.as = value.as;
        parameter.size = value.size;
        parameter.type = value.type;
        stamps_[index] = ++clock_;
    }

    /// For the node with this `Expr::number`. It lasts as long as the context.
    NodeMemory& memory(unsigned node) {
        if (node >= nodes_.size() || nodes_[node] == nullptr) [[unlikely]]
            add_memory(node);
        return *nodes_[node];
    }

    /// Outdates everything that earlier runs computed.
    void begin(const SqlLimits& limits) {
        began_ = ++clock_;
        error_.reset();
        limits_ = limits;
        ticks_ = 0;
        asked_indexes.clear();
    }

    /// Says that the statement has changed a table, whose rows may have moved.
    void note_write() { written_ = ++clock_; }

    /// Whether something that was computed at `stamp` from these parameters, and perhaps from a table that
    /// the statement is `changing`, must be computed again. If so, it is stamped as computed now.
    bool renew(std::uint64_t& stamp, std::span<const unsigned> parameters, bool changing = false) {
        bool stale = stamp < began_ || (changing && stamp < written_);
        for (const unsigned index : parameters) stale = stale || stamp < stamps_[index];
        if (stale) stamp = clock_;
        return stale;
    }

    /// After an error expressions give NULL, and operators stop at their next batch.
    void fail(Error error) {
        if (!error_) error_ = std::move(error);
    }
    bool failed() const { return error_.has_value(); }
    /// Call it for each piece of work. It looks at the flag that cancels, and now and then at the clock.
    bool proceed() {
        if (++ticks_ % ticks_per_look == 0 || (limits_.cancel != nullptr && *limits_.cancel)) look();
        return !error_;
    }

    /// Whether the run can have `extra` bytes beyond those that it holds. If not, it has failed.
    bool admit(std::uint64_t extra) {
        if (!has_room(extra)) out_of_memory();
        return proceed();
    }
    bool has_room(std::uint64_t extra) const { return held_bytes + extra <= limits_.bytes; }
    /// What the statement's buffers hold. They keep it up to date.
    std::size_t held_bytes = 0;
    std::uint64_t* random = nullptr;
    Status status() const { return error_ ? Status(*error_) : Status(); }

    /// Whether a value of this size may be made. If not, the run has failed.
    bool admit_text(std::uint64_t size);
    /// Null if it may not.
    char* allocate_text(Arena& arena, std::uint64_t size) {
        if (!admit_text(size) || !admit(arena.bytes() + size)) return nullptr;
        return arena.allocate_array<char>(static_cast<std::size_t>(size));
    }

    std::vector<Subquery*> subqueries;
    /// Those that this run has compared with the rows that a loop around it holds.
    std::vector<const Index*> asked_indexes;

private:
    static constexpr unsigned ticks_per_look = 64;
    void add_memory(unsigned node);
    void look();
    void out_of_memory();

    SqlLimits limits_ = unlimited;
    std::uint64_t ticks_ = 0;
    /// Set at the first look, so that a short run never reads the clock.
    std::chrono::steady_clock::time_point started_;
    std::vector<std::unique_ptr<NodeMemory>> nodes_;
    std::vector<Datum> parameters_;
    std::vector<std::uint64_t> stamps_;
    std::uint64_t clock_ = 0;
    std::uint64_t began_ = 0;
    std::uint64_t written_ = 0;
    std::optional<Error> error_;
};

}  // namespace tabula::detail
