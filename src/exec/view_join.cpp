#include "exec/view_join.hpp"

#include <fmt/core.h>

#include <numeric>

#include <tabula/detail/keys.hpp>

#include "expr/scalar.hpp"
#include "world/constraints.hpp"

namespace tabula::detail {

void ViewJoin::run(Side* stream, Tuples& tuples) {
    stream_ = stream;
    tuples_ = &tuples;
    index_used_ = nullptr;
    lefts_.clear();
    rights_.clear();
    ids_.resize(max_batch);
    if (stage_.clause == Clause::on_distance) {
        by_distance();
    } else if (stage_.right.column == nullptr) {
        by_key();
    } else if (const Index* index = hash_index_on(*stage_.right.table, *stage_.right.column)) {
        by_index(*index);
    } else {
        by_hash();
    }
    emit(tuples);
}

std::string ViewJoin::describe() const {
    const bool scanned = index_used_ == nullptr && stage_.right.column != nullptr;
    return fmt::format("{}join {} by {}{}", stage_.keeps_unmatched ? "left " : "", right_.describe(scanned),
                       method_, index_used_ != nullptr ? index_used_->spec.name : "");
}

void ViewJoin::each_of(Side& side, unsigned index, RowSink sink) {
    side.scan([&](Side::Chunk chunk) {
        std::uint32_t* out = ids_.data();
        const std::uint32_t first = chunk.page * page_slots;
        for (std::uint32_t words = chunk.mask.words; words != 0; words &= words - 1) {
            const std::uint32_t word = lowest_bit(words);
            std::uint64_t bits = chunk.mask.bits[word];
            if (bits == ~std::uint64_t{0}) {
                for (std::uint32_t i = 0; i < 64; ++i) out[i] = first + word * 64 + i;
                out += 64;
                continue;
            }
            for (; bits != 0; bits &= bits - 1) *out++ = first + word * 64 + lowest_bit(bits);
        }
        Rows rows{static_cast<unsigned>(out - ids_.data()), ids_.data(), {}, &chunk};
        rows.slots[index] = ids_.data();
        sink(rows);
        return true;
    });
}

void ViewJoin::each_left(RowSink sink) {
    if (stream_ != nullptr) return each_of(*stream_, 0, sink);
    for (std::size_t first = 0; first < tuples_->size(); first += max_batch) {
        const auto size = static_cast<unsigned>(std::min<std::size_t>(max_batch, tuples_->size() - first));
        std::iota(ids_.begin(), ids_.begin() + size, static_cast<std::uint32_t>(first));
        sink({size, ids_.data(), TupleEvaluator::slots_from(*tuples_, first), nullptr});
    }
}

std::byte* const* ViewJoin::locate(const Rows& rows, const SideColumn& column,
                                   std::vector<std::byte*>& addresses) const {
    addresses.resize(max_batch);
    const Table& table = *column.table;
    if (rows.chunk != nullptr) {
        table.locate(table.page(rows.chunk->page), rows.chunk->mask, addresses.data());
    } else {
        for (unsigned i = 0; i < rows.size; ++i) addresses[i] = table.find(rows.slots[column.side][i]);
    }
    return addresses.data();
}

void ViewJoin::add_sorted(std::uint32_t left) {
    std::ranges::sort(found_);
    for (const std::uint32_t slot : found_) add(left, slot);
}

void ViewJoin::by_key() {
    method_ = "key";
    each_left([&, offset = stage_.left.column->offset](const Rows& rows) {
        std::byte* const* addresses = locate(rows, stage_.left, addresses_);
        std::size_t size = lefts_.size();
        lefts_.resize(size + rows.size);
        rights_.resize(size + rows.size);
        for (unsigned i = 0; i < rows.size; ++i) {
            const Entity target = addresses[i] != nullptr ? load<Entity>(addresses[i] + offset) : Entity{};
            if (!right_.has_tables(target)) continue;
            lefts_[size] = rows.ids[i];
            rights_[size++] = target.slot();
        }
        lefts_.resize(size);
        rights_.resize(size);
    });
    filter_rights();
}

void ViewJoin::each_left_value(FunctionRef<void(std::uint32_t, Datum)> fn) {
    const SideColumn& left = stage_.left;
    each_left([&](const Rows& rows) {
        std::byte* const* addresses = left.column != nullptr ? locate(rows, left, addresses_) : nullptr;
        for (unsigned i = 0; i < rows.size; ++i) {
            const std::uint32_t slot = rows.slots[left.side][i];
            if (addresses == nullptr ? slot == no_slot : addresses[i] == nullptr) continue;
            const Datum value = addresses != nullptr ? read_raw(*left.column, addresses[i])
                                                     : Datum::integer(keys_.entity(slot).id());
            if (!value.is_null() && !is_nan(value)) fn(rows.ids[i], value);
        }
    });
}

void ViewJoin::by_index(const Index& index) {
    method_ = "index ";
    index_used_ = &index;
    each_left_value([&](std::uint32_t left, Datum value) {
        found_.clear();
        each_equal(stage_.right.table->rules->watch, index, {&value, 1}, [&](std::uint32_t slot) {
            if (right_.has_tables(slot)) found_.push_back(slot);
            return true;
        });
        add_sorted(left);
    });
    filter_rights();
}

/// The right rows are sorted into buckets by counting, which keeps each bucket in slot order.
void ViewJoin::by_hash() {
    method_ = "hash";
    const SideColumn& right = stage_.right;
    pairs_.clear();
    each_of(right_, right.side, [&](const Rows& rows) {
        std::byte* const* addresses = locate(rows, right, addresses_);
        for (unsigned i = 0; i < rows.size; ++i) {
            const Datum value = addresses[i] != nullptr ? read_raw(*right.column, addresses[i]) : Datum{};
            if (!value.is_null() && !is_nan(value))
                pairs_.emplace_back(static_cast<std::uint32_t>(hash(value)), rows.ids[i]);
        }
    });
    const std::size_t mask = std::bit_ceil(pairs_.size() + 1) - 1;
    starts_.assign(mask + 3, 0);
    for (const auto& [digest, slot] : pairs_) ++starts_[(digest & mask) + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    members_.resize(pairs_.size());
    for (const auto& [digest, slot] : pairs_) members_[starts_[(digest & mask) + 1]++] = slot;

    each_left_value([&](std::uint32_t left, Datum value) {
        const std::size_t bucket = hash(value) & mask;
        for (std::uint32_t at = starts_[bucket]; at < starts_[bucket + 1]; ++at) {
            if (compare(read_raw(*right.column, right.table->find(members_[at])), value) == 0)
                add(left, members_[at]);
        }
    });
}

/// Methods that probe apply the right query's conditions to what they found, and never scan it.
void ViewJoin::filter_rights() {
    if (!right_.has_conditions()) return;
    std::size_t size = 0;
    for (std::size_t first = 0; first < rights_.size(); first += max_batch) {
        const Selection kept = right_.filter(
            &rights_[first], static_cast<unsigned>(std::min<std::size_t>(max_batch, rights_.size() - first)));
        for (unsigned i = 0; i < kept.size; ++i, ++size) {
            lefts_[size] = lefts_[first + kept[i]];
            rights_[size] = rights_[first + kept[i]];
        }
    }
    lefts_.resize(size);
    rights_.resize(size);
}

void ViewJoin::emit(Tuples& tuples) {
    if (stream_ != nullptr) {
        tuples.slots[0].swap(lefts_);
    } else if (!stage_.keeps_unmatched) {
        tuples.reorder(lefts_, spare_);
    } else {
        found_.clear();
        members_.clear();
        for (std::size_t left = 0, at = 0; left < tuples.size(); ++left) {
            const bool matched = at < lefts_.size() && lefts_[at] == left;
            do {
                found_.push_back(static_cast<std::uint32_t>(left));
                members_.push_back(matched ? rights_[at++] : no_slot);
            } while (at < lefts_.size() && lefts_[at] == left);
        }
        tuples.reorder(found_, spare_);
        tuples.left_joined |= 1U << tuples.sides;
        rights_.assign(members_.begin(), members_.end());
    }
    tuples.slots[tuples.sides++].swap(rights_);
}

}  // namespace tabula::detail
