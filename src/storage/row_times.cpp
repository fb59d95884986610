#include "storage/row_times.hpp"

namespace tabula::detail {

bool RowClock::note_write(std::uint32_t slot) {
    if (page_of(slot) >= pages_.size() || pages_[page_of(slot)] == nullptr) return false;
    pages_[page_of(slot)]->written[offset_of(slot)] = now_;
    return true;
}

RowTimes* RowClock::look_at(Page& page, std::uint32_t index, bool writing) {
    if (page.packed || page.count < page_slots / 16 || index >= first_local_page) {
        forget(index);
        return nullptr;
    }
    if (index >= pages_.size()) pages_.resize(index + 1);
    std::unique_ptr<RowTimes>& times = pages_[index];
    const bool is_new = times == nullptr;
    if (is_new) times = std::make_unique<RowTimes>(allocator_);
    if (is_new || (page.unnoted & Page::any_row) != 0) times->all_written = now_;
    if (!writing) page.unnoted &= Page::by_table | Page::by_views;
    times->now = now_++;
    return times.get();
}

void RowClock::forget(std::uint32_t index) {
    if (index < pages_.size()) pages_[index].reset();
}

}  // namespace tabula::detail
