#pragma once

#include <tabula/detail/hot_state.hpp>

namespace tabula {

/// A row that can be written for as long as this lives, as `World::write` gives it. Indexes are brought up to
/// date and constraints are checked at its end. Until then it counts as a loop over its table.
///
/// It cannot be moved, so that it ends within the callback or the transaction in which it was made.
template <class Row> class [[nodiscard]] WritableRow {
public:
    WritableRow(const WritableRow&) = delete;
    WritableRow& operator=(const WritableRow&) = delete;
    /// An error goes to `WorldOptions::on_error`.
    TABULA_INLINE ~WritableRow() { finish(); }

    /// False if the entity is dead or has no such row, and after `finish`.
    explicit operator bool() const { return row_ != nullptr; }

    /// @{
    /// The row. Without one these end the program with a message.
    TABULA_INLINE Row& operator*() const& { return *operator->(); }
    TABULA_INLINE Row* operator->() const {
        if (row_ == nullptr) [[unlikely]]
            detail::panic("World::write found no row, so there is none to use");
        return row_;
    }
    /// @}
    /// `auto& row = *world.write<Row>(entity)` would outlive this, and its writes would be missed. Write
    /// `auto row = world.write<Row>(entity)`.
    void operator*() const&& = delete;  // Tabula: keep what write() returns in a variable, and use ->

    /// Ends it early. If the row now breaks a constraint, the constrained columns get their old values back.
    TABULA_INLINE Status finish() {
        return std::exchange(row_, nullptr) != nullptr ? lock_.end_in_any_order() : Status();
    }

private:
    friend class World;

    /// `page` is null if there is no row. It then locks nothing, so the game can add the row.
    TABULA_INLINE WritableRow(detail::HotState& hot, detail::Table* table, detail::Page* page,
                              std::uint32_t slot)
        : term_(detail::term_to_write(table)), lock_(hot, &term_, page != nullptr ? 1 : 0) {
        if (page == nullptr || detail::failed(detail::admit(hot, &term_, 1))) [[unlikely]] {
            lock_.end();
            return;
        }
        detail::before_write(hot, *table, *page, slot);
        row_ = detail::row_in<Row>(*page, detail::offset_of(slot));
        detail::assume(row_ != nullptr);
    }

    detail::Term term_;
    detail::LoopLock lock_;
    Row* row_ = nullptr;
};

}  // namespace tabula
