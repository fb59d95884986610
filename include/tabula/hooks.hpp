// What goes with a hook: the connection that can end it, and the rows of an entity that is being destroyed.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <tabula/declare.hpp>
#include <tabula/detail/function_ref.hpp>

namespace tabula {

namespace detail {

enum class HookKind : std::uint8_t { insert, replace, remove, destroy };

/// The last argument is the new row for a replacement, the `LastRows` for a destroy, and else null.
using HookFunction = std::function<void(Entity, const void* row, const void* other)>;

struct Hook;
class HookCaller;

}  // namespace detail

/// The hooks that were added with it last only as long as it does. So an object whose hooks use it can hold
/// one as a member. It may outlive its worlds.
class HookConnection {
public:
    HookConnection() = default;
    /// `other` is left with no hooks.
    HookConnection(HookConnection&& other) noexcept = default;
    /// This one's own hooks are disconnected first.
    HookConnection& operator=(HookConnection&& other) noexcept {
        if (this == &other) return *this;
        disconnect();
        hooks_.swap(other.hooks_);
        return *this;
    }
    ~HookConnection() { disconnect(); }

    /// None of its hooks is called again. A hook may do this too. Afterwards it can take new hooks.
    TABULA_API void disconnect();

private:
    friend class detail::HookCaller;

    std::vector<std::weak_ptr<detail::Hook>> hooks_;
};

/// All the rows that an entity had when it was destroyed. It is valid during the hook.
class LastRows {
public:
    /// Null if the entity had no row in this table.
    template <class Row> const Row* find() const {
        static_assert(detail::expect_table<Row>());
        return static_cast<const Row*>(find_(detail::row_type<Row>));
    }

private:
    friend class detail::HookCaller;
    explicit LastRows(detail::FunctionRef<const void*(const detail::RowType&)> find_row) : find_(find_row) {}

    detail::FunctionRef<const void*(const detail::RowType&)> find_;
};

}  // namespace tabula
