#pragma once

#include <deque>
#include <map>
#include <memory>

#include "expr/function.hpp"
#include "sql/statement_ast.hpp"
#include "world/core.hpp"

namespace tabula::detail {

/// What SQL keeps with a world, beyond its tables.
struct Session final : Attachment {
    struct HostFunction : Function {
        std::string own_name;
        std::function<Value(std::span<const Value>)> body;
    };

    /// The CREATE VIEW statements, by name in lower case.
    std::map<std::string, std::shared_ptr<const ParsedStatement>> views;
    /// A later one hides an earlier namesake, which a prepared statement may still hold.
    std::deque<HostFunction> functions;
    /// What random() goes on from. It is no part of the world's state.
    std::uint64_t random = 0;

    static Session& of(Core& core) {
        if (core.session == nullptr) core.session = std::make_unique<Session>();
        return static_cast<Session&>(*core.session);
    }
};

}  // namespace tabula::detail
