// An editor's undo: actions that can be taken back one by one, while the rest of the world goes on.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <tabula/detail/function_ref.hpp>
#include <tabula/result.hpp>

namespace tabula {

namespace detail {

struct Timeline;
struct EditState;

/// The outcome of a function that returns void or a Status.
template <class Fn> Status status_of(Fn& fn) {
    if constexpr (std::is_void_v<std::invoke_result_t<Fn&>>) {
        fn();
        return {};
    } else {
        return Status(fn());
    }
}

}  // namespace detail

/// What one action did to a world, as `World::edit` gives it. It may outlive its world.
///
/// While it could bring an entity back, it keeps that entity's slot from other spawns. That is part of the
/// world's state, so the checksum changes when such an edit ends.
class Edit {
public:
    /// One that changed nothing.
    TABULA_API Edit();
    /// `other` is left with no changes.
    TABULA_API Edit(Edit&& other) noexcept;
    /// This one ends first.
    TABULA_API Edit& operator=(Edit&& other) noexcept;
    TABULA_API ~Edit();

    /// Takes back the action's changes, and no others. What it destroyed comes back under the same key, which
    /// starts a new timeline. It fails, and changes nothing, if one of its cells has changed since, if the
    /// result would break a constraint, or if the world has been loaded or restored to a time before it.
    TABULA_API Status undo();
    /// The same forwards, after an undo.
    TABULA_API Status redo();
    /// Makes a later edit of the same world part of this one, as for the steps of a drag. Neither may be
    /// undone, and nothing else may have changed their cells in between. If it fails, `later` is unchanged.
    TABULA_API Status join(Edit&& later);

    /// Whether the action changed nothing.
    TABULA_API bool empty() const;
    /// Whether `redo` is next, and not `undo`.
    TABULA_API bool is_undone() const;
    /// About how much memory it holds.
    TABULA_API std::size_t bytes() const;

private:
    friend struct detail::Timeline;

    std::shared_ptr<detail::EditState> state_;
};

/// The edits behind an editor's Undo and Redo.
class UndoStack {
public:
    /// Past `max_bytes` it forgets its oldest edits, but never the latest.
    explicit UndoStack(std::size_t max_bytes = std::size_t{64} << 20) : max_bytes_(max_bytes) {}
    /// `other` is left empty.
    TABULA_API UndoStack(UndoStack&& other) noexcept;
    /// This one's edits end.
    TABULA_API UndoStack& operator=(UndoStack&& other) noexcept;
    ~UndoStack() = default;

    /// Adds an edit, and forgets those that were undone. An empty one is passed over.
    TABULA_API void push(std::string name, Edit edit);
    /// Joins an edit to the latest if that has this name and nothing has been undone since, and else pushes
    /// it.
    TABULA_API void push_or_join(std::string name, Edit edit);

    /// As `Edit::undo` for the latest edit that is not undone. If it fails, that edit stays.
    TABULA_API Status undo();
    /// The same for the one that was last undone.
    TABULA_API Status redo();
    /// Forgets the edit that `undo` would try, such as one that is refused, and leaves its changes in the
    /// world.
    TABULA_API void forget_undo();
    /// Forgets every edit.
    TABULA_API void clear();

    /// Whether there is an edit to undo.
    bool can_undo() const { return done_ != 0; }
    /// Whether there is one to redo.
    bool can_redo() const { return done_ != entries_.size(); }
    /// For a menu. Empty if there is nothing to undo.
    std::string_view undo_name() const { return can_undo() ? entries_[done_ - 1].name : std::string_view(); }
    /// The same for a redo.
    std::string_view redo_name() const { return can_redo() ? entries_[done_].name : std::string_view(); }
    /// The sum of its edits' `bytes`.
    std::size_t bytes() const { return bytes_; }

private:
    struct Entry {
        std::string name;
        Edit edit;
    };

    void keep_limit();

    std::size_t max_bytes_ = 0;
    std::vector<Entry> entries_;
    /// How many of them are not undone.
    std::size_t done_ = 0;
    std::size_t bytes_ = 0;
    bool may_join_ = false;
};

}  // namespace tabula
