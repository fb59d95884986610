#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "expr/function.hpp"
#include "world/core.hpp"

namespace tabula::detail {

/// What SQL keeps with a world, beyond its tables.
struct Session final : Attachment {
    struct HostFunction : Function {
        std::string own_name;
        std::function<Value(std::span<const Value>)> body;
    };

    /// A later one hides an earlier namesake, which a prepared statement may still hold.
    std::deque<HostFunction> functions;
    /// Where a world shows another's snapshot: the rows of that one's catalog tables.
    std::map<std::string, ResultSet> catalog;
    /// Where patches run, an enum's column takes any value. This gives the enum that it was, or null.
    std::function<const Column*(const Schema&, const Column&)> former_enum;
    /// What random() goes on from. It is no part of the world's state.
    std::uint64_t random = 0;

    static Session& of(Core& core) { return attached<Session>(core.session); }
};

}  // namespace tabula::detail
