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

    /// A later one hides an earlier namesake, which a prepared statement may still hold.
    std::deque<HostFunction> functions;
    /// Where a world shows another's snapshot: the rows of that one's catalog tables.
    std::map<std::string, ResultSet> catalog;
    /// What random() goes on from. It is no part of the world's state.
    std::uint64_t random = 0;

    static Session& of(Core& core) { return attached<Session>(core.session); }
};

/// The CREATE VIEW statements, by name in lower case. Snapshots share them, so a change makes a new map.
struct Views final : Attachment, std::map<std::string, std::shared_ptr<const ParsedStatement>> {
    static const Views& of(const Core& core) {
        static const Views none;
        return core.views != nullptr ? static_cast<const Views&>(*core.views) : none;
    }
    /// Null takes the view away. Call it inside a scope.
    static void set(Core& core, std::string_view name, std::shared_ptr<const ParsedStatement> view);
};

}  // namespace tabula::detail
