// When each row was last written, for tables whose rows hold containers.
//
// Other tables only know which pages were written, and a snapshot or a checksum takes those whole. That is
// too slow where each row has memory of its own. So here a write by key also notes its row, and the rest of
// the page is neither copied nor hashed again. Any other write counts for the whole page.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include <tabula/detail/page.hpp>

#include "base/memory.hpp"

namespace tabula::detail {

/// Those of one page. A time is a reading of `RowClock`.
struct RowTimes {
    explicit RowTimes(Allocator* allocator)
        : written(page_slots, 0, HostAllocator<std::uint64_t>(allocator)),
          cell_hashes(HostAllocator<std::uint64_t>(allocator)) {}

    bool was_written_since(std::uint64_t time, unsigned offset) const {
        return std::max(all_written, written[offset]) > time;
    }

    /// Of the look that gave these.
    std::uint64_t now = 0;
    std::uint64_t all_written = 0;
    HostVector<std::uint64_t> written;
    /// A page of them for each nested column, as they were at `hashed`.
    HostVector<std::uint64_t> cell_hashes;
    std::uint64_t hashed = 0;
};

class RowClock {
public:
    explicit RowClock(Allocator* allocator) : allocator_(allocator) {}

    /// False if the page has no times.
    bool note_write(std::uint32_t slot);
    /// The page's times, up to now. Null if it has too few rows to be worth them, or is local. If a loop may
    /// be `writing` it, all its rows count as written both before and after.
    RowTimes* look_at(Page& page, std::uint32_t index, bool writing);
    void forget(std::uint32_t index);
    void forget_all() { pages_.clear(); }

private:
    Allocator* allocator_;
    /// Later than every look so far.
    std::uint64_t now_ = 1;
    std::vector<std::unique_ptr<RowTimes>> pages_;
};

}  // namespace tabula::detail
