#include "index/upkeep.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "storage/store.hpp"

namespace tabula::detail {

IndexUpkeep::IndexUpkeep(Table& table, Keys& keys, Allocator* allocator)
    : table_(table), keys_(keys), allocator_(allocator), watched_(table.schema().columns.size()) {}

const Index& IndexUpkeep::add(IndexSpec spec) {
    std::vector<const Shadow*> shadows;
    shadows.reserve(spec.columns.size());
    for (const Column* column : spec.columns) {
        shadows.push_back(&watch(*column));
        if (spec.kind == IndexKind::spatial) ++watched_[number_of(*column)].spatial_users;
    }
    Index& index = *indexes_.emplace_back(
        std::make_unique<Index>(std::move(spec), std::move(shadows), keys_, allocator_));
    fill(index);
    return index;
}

void IndexUpkeep::remove(const Index& index) {
    for (const Column* column : index.spec.columns) {
        if (index.spec.kind == IndexKind::spatial) --watched_[number_of(*column)].spatial_users;
        unwatch(*column);
    }
    indexes_.erase(std::ranges::find(indexes_, &index, &std::unique_ptr<Index>::get));
}

void IndexUpkeep::fill(Index& index) const {
    each_row(table_, [&](std::uint32_t slot, const std::byte* row) { index.insert(slot, row); });
}

const Shadow& IndexUpkeep::watch(const Column& column) {
    Watched& watched = watched_[number_of(column)];
    if (watched.users++ == 0) {
        watched.shadow = std::make_unique<Shadow>(table_, column, keys_, allocator_);
        shadows_.push_back(watched.shadow.get());
    }
    return *watched.shadow;
}

void IndexUpkeep::unwatch(const Column& column) {
    Watched& watched = watched_[number_of(column)];
    if (--watched.users != 0) return;
    std::erase(shadows_, watched.shadow.get());
    watched.shadow.reset();
}

void IndexUpkeep::sync(std::uint32_t slot) {
    const std::byte* row = table_.find(slot);
    if (had_row(slot)) {
        row != nullptr ? update_row(slot, row) : remove_row(slot);
    } else if (row != nullptr) {
        add_row(slot, row);
    }
}

void IndexUpkeep::add_row(std::uint32_t slot, const std::byte* row) {
    for (const auto& index : indexes_) index->insert(slot, row);
    for (Shadow* shadow : shadows_) shadow->add(slot, row);
}

void IndexUpkeep::update_row(std::uint32_t slot, const std::byte* row) {
    for (const auto& index : indexes_) {
        if (index->differs(slot, row)) index->update(slot, row);
    }
    for (Shadow* shadow : shadows_) shadow->update(slot, row);
}

void IndexUpkeep::remove_row(std::uint32_t slot) {
    for (const auto& index : indexes_) index->erase(slot);
    for (Shadow* shadow : shadows_) shadow->erase(slot);
}

void IndexUpkeep::sync_all() {
    for (Shadow* shadow : shadows_) shadow->copy_all();
    for (const auto& index : indexes_) {
        index->clear();
        fill(*index);
    }
}

bool IndexUpkeep::differs(std::uint32_t slot) const {
    const std::byte* row = table_.find(slot);
    return std::ranges::any_of(shadows_, [&](const Shadow* shadow) { return shadow->differs(slot, row); });
}

void IndexUpkeep::set_touched(bool touched) {
    if (std::exchange(touched_, touched) == touched) return;
    for (const auto& index : indexes_) index->set_behind(touched);
}

void IndexUpkeep::touch(RowOrPage rows) {
    set_touched(true);
    unseen_.add(rows);
}

void IndexUpkeep::hold(RowOrPage rows, unsigned depth) {
    set_touched(true);
    holds_.push_back({rows, depth});
}

void IndexUpkeep::release(unsigned depth) {
    const auto first = std::ranges::lower_bound(holds_, depth, {}, &Hold::depth);
    for (const Hold& hold : std::span(first, holds_.end())) unseen_.add(hold.rows);
    holds_.erase(first, holds_.end());
}

void IndexUpkeep::compare_column(const Column& column, RowOrPage rows) {
    Watched& watched = watched_[number_of(column)];
    if (watched.is_behind) return;
    if (rows.is_page) {
        PageMask changed = {};
        watched.shadow->find_changes(page_of(rows.first_slot), changed);
        watched.is_behind = changed.words != 0;
    } else if (const std::byte* row = table_.find(rows.first_slot)) {
        watched.is_behind = watched.shadow->differs(rows.first_slot, row);
    }
}

bool IndexUpkeep::is_behind(const Index& index, bool skips_held) {
    const std::lock_guard lock(comparing_);
    unseen_.drain([&](RowOrPage rows) {
        for (const Shadow* shadow : shadows_) compare_column(shadow->column(), rows);
        seen_.add(rows);
    });
    return std::ranges::any_of(index.spec.columns, [&](const Column* column) {
        const Watched& watched = watched_[number_of(*column)];
        for (std::size_t i = 0; i < holds_.size() && !skips_held && !watched.is_behind; ++i)
            compare_column(*column, holds_[i].rows);
        return watched.is_behind;
    });
}

bool IndexUpkeep::is_only_spatial(const Shadow& shadow) const {
    const Watched& watched = watched_[number_of(shadow.column())];
    return watched.users == watched.spatial_users;
}

void IndexUpkeep::each_changed_in_page(std::uint32_t page, FunctionRef<void(std::uint32_t)> fn) {
    PageMask changed = {};
    for (const Shadow* shadow : shadows_) {
        if (!is_only_spatial(*shadow)) shadow->find_changes(page, changed);
    }
    changed.each([&](unsigned offset) { fn(page * page_slots + offset); });

    PageMask moved = {};
    for (const Shadow* shadow : shadows_) {
        if (!is_only_spatial(*shadow)) continue;
        if (shadow->seems_all_changed(page)) {
            moved = table_.page(page)->present;
            break;
        }
        shadow->find_changes(page, moved);
    }
    if (moved.words != 0) moves_.push_back({page, moved});
}

void IndexUpkeep::sync_moves() {
    std::size_t count = 0;
    for (const Moves& moves : moves_) count += moves.rows.count();
    for (const auto& index : indexes_) {
        SpatialIndex* const spatial = index->spatial();
        if (spatial == nullptr) continue;
        if (count > table_.size() / 4) {
            spatial->update_all();
            continue;
        }
        for (const Moves& moves : moves_) {
            moves.rows.each([&](unsigned offset) {
                const std::uint32_t slot = moves.page * page_slots + offset;
                spatial->update(slot, table_.find(slot));
            });
        }
    }
    for (const Moves& moves : moves_) {
        for (Shadow* shadow : shadows_) {
            if (is_only_spatial(*shadow)) shadow->update(moves.page, moves.rows);
        }
    }
    moves_.clear();
}

void IndexUpkeep::each_changed(FunctionRef<void(std::uint32_t)> fn) {
    release(0);
    seen_.drain([&](RowOrPage rows) { unseen_.add(rows); });
    unseen_.drain([&](RowOrPage rows) {
        const std::uint32_t first = rows.first_slot;
        if (rows.is_page) {
            each_changed_in_page(page_of(first), fn);
        } else if (had_row(first) && differs(first)) {
            fn(first);
        }
    });
    if (!moves_.empty()) sync_moves();
    for (const Shadow* shadow : shadows_) watched_[number_of(shadow->column())].is_behind = false;
    set_touched(false);
}

Status IndexUpkeep::check_integrity() const {
    if (shadows_.empty() || touched_) return {};
    bool right =
        std::ranges::all_of(shadows_, [&](const Shadow* shadow) { return shadow->size() == table_.size(); });
    each_row(table_,
             [&](std::uint32_t slot, const std::byte*) { right = right && had_row(slot) && !differs(slot); });
    if (!right)
        return fail(ErrorCode::corrupt, "table {}: a write did not reach its indexes", table_.schema().name);
    for (const auto& index : indexes_) {
        if (!index->is_intact(table_)) return fail(ErrorCode::corrupt, "index {} is wrong", index->spec.name);
    }
    return {};
}

std::size_t IndexUpkeep::bytes() const {
    std::size_t total = 0;
    for (const Shadow* shadow : shadows_) total += shadow->bytes();
    for (const auto& index : indexes_) total += index->bytes();
    return total;
}

}  // namespace tabula::detail
