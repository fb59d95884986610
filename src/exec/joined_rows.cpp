#include "exec/joined_rows.hpp"

#include <algorithm>
#include <numeric>

#include "base/simd.hpp"
#include "base/wide.hpp"
#include "storage/offsets.hpp"

namespace tabula::detail {
namespace {

/// For a mask with a few bits in each word. It lists eight at a time whether or not there are so many, since
/// a branch on each would often be mispredicted.
TABULA_INLINE void list_few_slots(std::uint32_t first, const PageMask& mask, std::uint32_t* slots) {
    for (std::uint32_t words = mask.words; words != 0; words &= words - 1) {
        const std::uint32_t first_of_word = first + lowest_bit(words) * 64;
        std::uint64_t bits = mask.bits[lowest_bit(words)];
        std::uint32_t* out = std::exchange(slots, slots + count_bits(bits));
        const auto list_one = [&] {
            *out++ = first_of_word + lowest_bit(bits | std::uint64_t{1} << 63);
            bits &= bits - 1;
        };
        do {
            TABULA_UNROLL
            for (unsigned i = 0; i < 4; ++i) {
                list_one();
                list_one();
            }
        } while (bits != 0);
    }
}

/// Appends the `size` slots of a mask.
void list_slots(std::uint32_t page, const PageMask& mask, unsigned size, SlotList& list) {
    const std::size_t before = list.size();
    list.resize(before + size + offsets_slack);
    with_wide_vectors([&, first = page * page_slots, slots = &list[before]] {
        if (size == page_slots)
            return in_blocks(page_slots,
                             [=](std::size_t i) { slots[i] = first + static_cast<std::uint32_t>(i); });
        if (size <= 8 * count_bits(mask.words)) return list_few_slots(first, mask, slots);
        const OffsetList offsets(mask);
        in_blocks(offsets.size(), [=, from = offsets.begin()](std::size_t i) { slots[i] = first + from[i]; });
    });
    list.resize(before + size);
}

/// The page must have a row at each offset.
void list_keys(const Page& page, std::uint32_t index, const PageMask& mask, unsigned size,
               std::int64_t* keys) {
    const auto key_at = [generations = page.generations, first = index * page_slots](std::size_t offset) {
        return Entity(first + static_cast<std::uint32_t>(offset), generations[offset]).id();
    };
    if (size == page_slots) return in_blocks(page_slots, [=](std::size_t i) { keys[i] = key_at(i); });
    mask.each([&](unsigned offset) { *keys++ = key_at(offset); });
}

std::int64_t key_of(const Table& table, std::uint32_t slot) {
    const Page* page = table.page(page_of(slot));
    const bool has_row = page != nullptr && page->has(offset_of(slot));
    return has_row ? Entity(slot, page->generations[offset_of(slot)]).id() : 0;
}

template <class T> void compact(T* values, Selection kept) {
    for (unsigned i = 0; values != nullptr && i < kept.size; ++i) values[i] = values[kept.picked[i]];
}

}  // namespace

JoinedRows::JoinedRows(const JoinSources& sources)
    : sources_(sources), lanes_(sources.plan.query.sources.size()), rooms_(lanes_.size()) {
    for (const Cluster& cluster : sources.plan.clusters) {
        for (const auto [number, role] : cluster.members) {
            const Source& source = sources.plan.query.sources[number];
            const bool is_singleton = source.table != nullptr && !source.has_keys();
            lanes_[number].gaps = role != Role::required || source.left_joined || is_singleton;
        }
    }
}

void JoinedRows::start(unsigned cluster, unsigned size) {
    own_cluster_ = cluster;
    size_ = size;
    mask_ = nullptr;
    earlier_ = nullptr;
    origins_ = nullptr;
    for (std::size_t i = 0; i < lanes_.size(); ++i) {
        lanes_[i].rows = nullptr;
        lanes_[i].keys = nullptr;
        rooms_[i].known_ids = nullptr;
    }
}

void JoinedRows::show_page(unsigned cluster, std::uint32_t page, const PageMask& mask) {
    start(cluster, with_wide_vectors([&] { return mask.count(); }));
    page_ = page;
    mask_ = &mask;
}

void JoinedRows::show(unsigned cluster, std::span<std::uint32_t> ids, JoinedRows* earlier,
                      std::uint32_t* origins) {
    start(cluster, static_cast<unsigned>(ids.size()));
    rooms_[cluster].known_ids = ids.data();
    earlier_ = earlier;
    origins_ = origins;
}

void JoinedRows::show_lists(std::span<SlotList> lists, std::size_t first, unsigned size) {
    start(0, size);
    for (std::size_t cluster = 0; cluster < lists.size(); ++cluster)
        rooms_[cluster].known_ids = lists[cluster].data() + first;
}

std::span<const std::uint32_t> JoinedRows::ids(unsigned cluster) {
    Room& room = rooms_[cluster];
    if (room.known_ids != nullptr) return {room.known_ids, size_};
    if (mask_ != nullptr) {
        room.ids.clear();
        list_slots(page_, *mask_, size_, room.ids);
    } else {
        fit(room.ids, size_);
        in_blocks(size_, [ids = room.ids.data(), from = earlier_->ids(cluster).data(),
                          origins = origins_](std::size_t i) { ids[i] = from[origins[i]]; });
    }
    room.known_ids = room.ids.data();
    return room.ids;
}

void JoinedRows::append_slots(unsigned source, SlotList& list) {
    mask_ != nullptr ? list_slots(page_, *mask_, size_, list) : append(list, slots(source));
}

std::span<const std::uint32_t> JoinedRows::slots(unsigned source) {
    const Plan& plan = sources_.plan;
    const unsigned cluster = plan.cluster_of_source[source];
    const std::span<const std::uint32_t> found = ids(cluster);
    if (plan.clusters[cluster].kind == Cluster::Kind::tables) return found;
    const SlotList& side = sources_.input->slots[plan.query.sources[source].side];
    SlotList& slots = rooms_[source].slots;
    fit(slots, size_);
    for (std::size_t i = 0; i < found.size(); ++i) slots[i] = side[found[i]];
    return slots;
}

void JoinedRows::fill_rows(unsigned source) {
    fit(rooms_[source].rows, size_);
    std::byte** const rows = rooms_[source].rows.data();
    lanes_[source].rows = rows;
    if (Table* table = sources_.plan.query.sources[source].table) {
        if (mask_ != nullptr) {
            table->locate(table->page(page_), *mask_, rows);
        } else {
            table->locate(slots(source), rows, !lanes_[source].gaps, false);
        }
        return;
    }
    const unsigned cluster = sources_.plan.cluster_of_source[source];
    const RowBuffer& kept = *sources_.query_rows[cluster];
    std::ranges::transform(ids(cluster), rows, [&](std::uint32_t id) {
        return id != no_slot ? reinterpret_cast<std::byte*>(kept[id]) : nullptr;
    });
}

void JoinedRows::fill_keys(unsigned source) {
    fit(rooms_[source].keys, size_);
    std::int64_t* const keys = rooms_[source].keys.data();
    lanes_[source].keys = keys;
    const Source& read = sources_.plan.query.sources[source];
    if (!read.has_keys()) {
        std::fill_n(keys, size_, 0);
    } else if (mask_ != nullptr && !lanes_[source].gaps) {
        list_keys(*read.table->page(page_), page_, *mask_, size_, keys);
    } else {
        std::ranges::transform(slots(source), keys,
                               [&](std::uint32_t slot) { return key_of(*read.table, slot); });
    }
}

void JoinedRows::drop_failing(std::span<Expr* const> conditions, Context& context) {
    fit(picked_, size_);
    retain(filter(conditions, batch(), picked_.data(), context));
}

void JoinedRows::drop_first(unsigned count) {
    picked_.resize(size_ - count);
    std::iota(picked_.begin(), picked_.end(), static_cast<std::uint16_t>(count));
    retain({size_ - count, picked_.data()});
}

void JoinedRows::retain(Selection kept) {
    if (kept.size == size_) return;
    if (kept.size != 0) ids(own_cluster_);
    mask_ = nullptr;
    size_ = kept.size;
    compact(origins_, kept);
    for (std::size_t i = 0; i < lanes_.size(); ++i) {
        Room& room = rooms_[i];
        compact(room.known_ids, kept);
        if (lanes_[i].rows != nullptr) compact(room.rows.data(), kept);
        if (lanes_[i].keys != nullptr) compact(room.keys.data(), kept);
    }
}

}  // namespace tabula::detail
