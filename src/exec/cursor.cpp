#include <tabula/detail/cursor.hpp>

#include <numeric>

#include "rules/live_store.hpp"

namespace tabula::detail {
namespace {

constexpr auto all_offsets = [] {
    std::array<std::uint16_t, page_slots> offsets = {};
    std::iota(offsets.begin(), offsets.end(), std::uint16_t{0});
    return offsets;
}();

/// One that is not open. It is made if there is none.
template <class Cursor> Cursor& idle_cursor(std::vector<std::unique_ptr<Cursor>>& cursors) {
    for (const std::unique_ptr<Cursor>& cursor : cursors) {
        if (!cursor->loop) return *cursor;
    }
    return *cursors.emplace_back(std::make_unique<Cursor>());
}

template <class Cursor> void close(Cursor& cursor) {
    const Status reported = cursor.loop->finish();
    cursor.loop.reset();
}

}  // namespace

/// Room for the lists of so many terms. It only grows.
class RowLists {
public:
    RowList* with_room(std::size_t count) {
        if (count > count_) lists_ = std::make_unique_for_overwrite<RowList[]>(count_ = count);
        return lists_.get();
    }

private:
    std::unique_ptr<RowList[]> lists_;
    std::size_t count_ = 0;
};

struct LoopCursor {
    Term terms[max_terms];
    RowLists lists;
    std::optional<Loop> loop;
    Stretch stretch = {};
    /// Whether the loop's flat step has offsets after its full words, which have not been given yet.
    bool has_offsets_left = false;
    std::uint16_t listed_offsets[list_rows];
};

struct ViewCursor {
    std::optional<ViewSpec> spec;
    RowLists lists;
    std::optional<ViewLoop> loop;
    ViewStretch stretch = {};
};

struct Cursors {
    std::vector<std::unique_ptr<LoopCursor>> of_loops;
    std::vector<std::unique_ptr<ViewCursor>> of_views;
};

LoopCursor* open_cursor(HotState& hot, const Term* terms, unsigned count) {
    LoopCursor& cursor = idle_cursor(made_once(thread_state_of(hot).workspace->cursors).of_loops);
    std::copy_n(terms, count, cursor.terms);
    RowList* const lists = cursor.lists.with_room(count);
    cursor.loop.emplace(hot, cursor.terms, count, lists);
    cursor.stretch.lists = lists;
    cursor.has_offsets_left = false;
    return &cursor;
}

const Stretch* next_stretch(LoopCursor* cursor) {
    Loop& loop = *cursor->loop;
    Stretch& stretch = cursor->stretch;
    const auto show = [&](const std::uint16_t* offsets, std::size_t size) {
        stretch.offsets = offsets;
        stretch.end = offsets + size;
        return &stretch;
    };
    if (std::exchange(cursor->has_offsets_left, false)) return show(loop.offsets(), loop.size());
    if (!loop.next()) return nullptr;
    stretch.keys = &loop.keys();
    stretch.is_flat = loop.flat();
    if (!loop.flat()) return show(cursor->listed_offsets, loop.list_offsets(cursor->listed_offsets));
    if (loop.first_word() == loop.end_word()) return show(loop.offsets(), loop.size());
    cursor->has_offsets_left = loop.size() != 0;
    return show(all_offsets.data() + std::size_t{64} * loop.first_word(),
                std::size_t{64} * (loop.end_word() - loop.first_word()));
}

void close_cursor(LoopCursor* cursor) { close(*cursor); }

ViewCursor* open_cursor(const ViewSpec& spec) {
    ViewCursor& cursor =
        idle_cursor(made_once(thread_state_of(spec.hot_state()).workspace->cursors).of_views);
    RowList* const lists = cursor.lists.with_room(spec.terms().size());
    // It is open before it matches, since a lambda of the view may open another.
    cursor.loop.emplace(cursor.spec.emplace(spec), lists);
    Finally unwound([&] { cursor.loop.reset(); });
    cursor.loop->find_matches();
    unwound.dismiss();
    cursor.stretch.lists = lists;
    cursor.stretch.keys = spec.hot_state().keys;
    return &cursor;
}

const ViewStretch* next_stretch(ViewCursor* cursor) {
    ViewLoop& loop = *cursor->loop;
    if (!loop.next(false)) return nullptr;
    cursor->stretch.size = loop.size();
    loop.list_slots(cursor->stretch.slots);
    return &cursor->stretch;
}

void close_cursor(ViewCursor* cursor) { close(*cursor); }

}  // namespace tabula::detail
