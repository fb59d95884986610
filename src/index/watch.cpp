#include "index/watch.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "storage/store.hpp"

namespace tabula::detail {
namespace {

void copy_cell(const Column& to, std::byte* to_row, const Column& from, const std::byte* from_row) {
    from.ops->assign(to_row + to.offset, from_row + from.offset);
}

template <class Bits>
bool any_differs(const std::byte* a, std::size_t a_stride, const std::byte* b, std::size_t b_stride) {
    Bits difference = 0;
    for (unsigned i = 0; i < 64; i += 4, a += 4 * a_stride, b += 4 * b_stride) {
        const auto at = [&](std::size_t n) {
            return load<Bits>(a + n * a_stride) ^ load<Bits>(b + n * b_stride);
        };
        difference |= static_cast<Bits>(at(0) | at(1) | at(2) | at(3));
    }
    return difference != 0;
}

/// Whether a column may differ among 64 neighbouring rows and their shadows.
bool block_may_differ(const Column& column, const std::byte* cells, std::size_t stride,
                      const std::byte* shadows, std::size_t shadow_stride) {
    if (!column.ops->compares_as_bytes) return true;
    switch (column.ops->size) {
    case 1: return any_differs<std::uint8_t>(cells, stride, shadows, shadow_stride);
    case 2: return any_differs<std::uint16_t>(cells, stride, shadows, shadow_stride);
    case 4: return any_differs<std::uint32_t>(cells, stride, shadows, shadow_stride);
    default: return any_differs<std::uint64_t>(cells, stride, shadows, shadow_stride);
    }
}

}  // namespace

Index& Watch::add(IndexSpec spec) {
    return *indexes_.emplace_back(std::make_unique<Index>(std::move(spec), keys_, allocator_));
}

void Watch::remove(const Index& index) {
    std::erase_if(indexes_, [&](const std::unique_ptr<Index>& each) { return each.get() == &index; });
}

void Watch::rebuild(std::span<const Column* const> checked) {
    watched_.assign(checked.begin(), checked.end());
    for (const auto& index : indexes_) {
        index->clear();
        watched_.insert(watched_.end(), index->spec.columns.begin(), index->spec.columns.end());
    }
    std::ranges::sort(watched_);
    watched_.erase(std::unique(watched_.begin(), watched_.end()), watched_.end());
    blank_.reset();
    shadow_.reset();
    if (watched_.empty()) return;

    std::vector<ColumnSpec> columns;
    columns.reserve(watched_.size());
    for (const Column* column : watched_) columns.push_back({column->name, column->type, column->nullable});
    shadow_ = std::make_unique<Table>(make_side_schema(std::move(columns)), keys_, allocator_);
    blank_ = std::make_unique<LooseRow>(shadow_->schema());
    shadows_.assign(table_.schema().columns.size(), nullptr);
    for (std::size_t i = 0; i < watched_.size(); ++i) {
        shadows_[static_cast<std::size_t>(watched_[i] - table_.schema().columns.data())] =
            &shadow_->schema().columns[i];
    }
    each_row(table_, [&](std::uint32_t slot, const std::byte*) { sync(slot); });
}

void Watch::put_back(const Column& column, const std::byte* shadow_row, std::uint32_t slot) {
    table_.page(page_of(slot))->dirty = true;
    copy_cell(column, table_.find(slot), shadow_of(column), shadow_row);
}

std::span<const Datum> Watch::indexed(const Index& index, const std::byte* shadow_row, Values& values) const {
    std::size_t count = 0;
    for (const Column* column : index.spec.columns) values[count++] = indexed(*column, shadow_row);
    return {values.data(), count};
}

bool Watch::differs(const std::byte* row, const std::byte* shadow_row) const {
    return !std::ranges::all_of(watched_, [&](const Column* column) {
        return column->ops->same(row + column->offset, shadow_row + shadow_of(*column).offset);
    });
}

void Watch::sync(std::uint32_t slot) {
    if (shadow_ == nullptr) return;
    const std::byte* row = table_.find(slot);
    std::byte* shadow = shadow_->find(slot);
    Values values;
    for (const auto& index : indexes_) {
        const auto unchanged = [&](const Column* column) {
            return column->ops->same(row + column->offset, shadow + shadow_of(*column).offset);
        };
        if (row != nullptr && shadow != nullptr && std::ranges::all_of(index->spec.columns, unchanged))
            continue;
        if (shadow != nullptr) index->erase(indexed(*index, shadow, values), slot);
        if (row == nullptr) continue;
        std::size_t count = 0;
        for (const Column* column : index->spec.columns) values[count++] = read_raw(*column, row);
        index->insert({values.data(), count}, slot);
    }
    if (row == nullptr) {
        if (shadow != nullptr) shadow_->erase(*shadow_->page(page_of(slot)), slot);
        return;
    }
    if (shadow == nullptr) shadow = shadow_->insert(slot, blank_->data());
    for (const Column* column : watched_) copy_cell(shadow_of(*column), shadow, *column, row);
}

void Watch::set_touched(bool touched) {
    if (std::exchange(touched_, touched) == touched) return;
    for (const auto& index : indexes_) index->set_behind(touched);
}

void Watch::touch_page(std::uint32_t page) {
    set_touched(true);
    touched_pages_.insert(page);
}

void Watch::touch_row(std::uint32_t slot) {
    // Past a point it is cheaper to compare whole pages.
    if (touched_rows_.size() > table_.size() / 32 + 16) return touch_page(page_of(slot));
    set_touched(true);
    touched_rows_.push_back(slot);
}

PageMask Watch::changed_in(std::uint32_t page) const {
    PageMask changed = {};
    const Page* rows = table_.page(page);
    const Page* shadows = shadow_ != nullptr ? shadow_->page(page) : nullptr;
    if (rows == nullptr || shadows == nullptr) return changed;
    for (std::uint32_t left = rows->present.words; left != 0; left &= left - 1) {
        const unsigned first = lowest_bit(left) * 64;
        std::uint64_t bits = rows->present.bits[first / 64];
        if (bits == ~std::uint64_t{0} && !table_.boxed() && !shadow_->boxed() &&
            std::ranges::none_of(watched_, [&](const Column* column) {
                return block_may_differ(*column, table_.row(*rows, first) + column->offset, table_.stride(),
                                        shadow_->row(*shadows, first) + shadow_of(*column).offset,
                                        shadow_->stride());
            })) {
            continue;
        }
        for (; bits != 0; bits &= bits - 1) {
            const unsigned offset = first + lowest_bit(bits);
            if (differs(table_.row(*rows, offset), shadow_->row(*shadows, offset))) changed.add(offset);
        }
    }
    return changed;
}

void Watch::each_changed(FunctionRef<void(std::uint32_t)> fn) {
    for (std::uint32_t page = touched_pages_.next(0); page != no_page; page = touched_pages_.next(page)) {
        touched_pages_.erase(page);
        changed_in(page).each([&](unsigned offset) { fn(page * page_slots + offset); });
    }
    for (const std::uint32_t slot : touched_rows_) {
        if (const std::byte* shadow = shadow_row(slot);
            shadow != nullptr && differs(table_.find(slot), shadow))
            fn(slot);
    }
    touched_rows_.clear();
    set_touched(false);
}

Status Watch::check_integrity() const {
    if (shadow_ == nullptr || touched_) return {};
    bool right = shadow_->size() == table_.size();
    each_row(table_, [&](std::uint32_t slot, const std::byte* row) {
        right = right && shadow_row(slot) != nullptr && !differs(row, shadow_row(slot));
    });
    if (!right)
        return fail(ErrorCode::corrupt, "table {}: a write did not reach its indexes", table_.schema().name);
    for (const auto& index : indexes_) {
        std::size_t entries = 0;
        Values values;
        each_row(*shadow_, [&](std::uint32_t slot, const std::byte* shadow) {
            entries += index->entries_for(indexed(*index, shadow, values));
            right = right && index->holds(indexed(*index, shadow, values), slot);
        });
        if (!right || entries != index->entries())
            return fail(ErrorCode::corrupt, "index {} is wrong", index->spec.name);
    }
    return {};
}

}  // namespace tabula::detail
