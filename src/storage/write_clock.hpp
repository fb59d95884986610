// Tells a view whether a page has been written since the view last looked.
//
// A write only sets a flag in its page. The first view to see the flag clears it and stamps the page with the
// next number, so any number of views can each compare the stamp with the one that they saw.
#pragma once

#include <mutex>

#include <tabula/detail/page.hpp>

namespace tabula::detail {

class WriteClock {
public:
    /// It is never zero, and each write makes it higher than any before. Nobody may be holding the page's
    /// rows for writing. `is_shared` says that other threads may be asking too.
    std::uint64_t stamp_of(Page& page, bool is_shared) {
        const auto lock = is_shared ? std::unique_lock(mutex_) : std::unique_lock<std::mutex>();
        if ((page.unnoted & Page::by_views) != 0) {
            page.unnoted &= Page::by_table | Page::any_row;
            page.stamp = ++now_;
        }
        return page.stamp;
    }

private:
    std::uint64_t now_ = 0;
    std::mutex mutex_;
};

}  // namespace tabula::detail
