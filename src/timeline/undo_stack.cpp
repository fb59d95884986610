#include <tabula/edit.hpp>

#include <utility>

#include "base/error.hpp"

namespace tabula {

UndoStack::UndoStack(UndoStack&& other) noexcept { *this = std::move(other); }

UndoStack& UndoStack::operator=(UndoStack&& other) noexcept {
    max_bytes_ = other.max_bytes_;
    entries_ = std::exchange(other.entries_, {});
    done_ = std::exchange(other.done_, 0);
    bytes_ = std::exchange(other.bytes_, 0);
    may_join_ = std::exchange(other.may_join_, false);
    return *this;
}

void UndoStack::push(std::string name, Edit edit) {
    may_join_ = !edit.empty();  // a drag whose first step moves nothing is still another drag
    if (edit.empty()) return;
    for (; can_redo(); entries_.pop_back()) bytes_ -= entries_.back().edit.bytes();
    bytes_ += edit.bytes();
    entries_.push_back({std::move(name), std::move(edit)});
    ++done_;
    keep_limit();
}

void UndoStack::push_or_join(std::string name, Edit edit) {
    if (edit.empty()) return;
    if (may_join_ && entries_.back().name == name) {
        Edit& latest = entries_.back().edit;
        const std::size_t others = bytes_ - latest.bytes();
        if (latest.join(std::move(edit)).ok()) {
            bytes_ = others + latest.bytes();
            return keep_limit();
        }
    }
    push(std::move(name), std::move(edit));  // NOLINT(bugprone-use-after-move): a join that fails leaves it
}

void UndoStack::keep_limit() {
    auto first_kept = entries_.begin();
    for (; bytes_ > max_bytes_ && done_ > 1; --done_) bytes_ -= first_kept++->edit.bytes();
    entries_.erase(entries_.begin(), first_kept);
}

// Hooks may use the stack, so these count the change before it is made.

Status UndoStack::undo() {
    if (!can_undo()) return detail::fail(ErrorCode::not_found, "there is nothing to undo");
    may_join_ = false;
    Status undone = entries_[--done_].edit.undo();
    if (detail::failed(undone) && can_redo()) ++done_;
    return undone;
}

Status UndoStack::redo() {
    if (!can_redo()) return detail::fail(ErrorCode::not_found, "there is nothing to redo");
    Status redone = entries_[done_++].edit.redo();
    if (detail::failed(redone) && can_undo()) --done_;
    return redone;
}

void UndoStack::forget_undo() {
    if (!can_undo()) return;
    const auto latest = entries_.begin() + static_cast<std::ptrdiff_t>(--done_);
    bytes_ -= latest->edit.bytes();
    entries_.erase(latest);
    may_join_ = false;
}

void UndoStack::clear() { *this = UndoStack(max_bytes_); }

}  // namespace tabula
