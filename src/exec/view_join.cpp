#include "exec/view_join.hpp"

#include <fmt/format.h>

#include <numeric>

#include <tabula/detail/keys.hpp>

#include "expr/scalar.hpp"
#include "world/constraints.hpp"

namespace tabula::detail {
namespace {

std::uint32_t digest_of(std::span<const Datum> values) {
    std::uint64_t digest = 0;
    for (const Datum value : values) digest = digest * 0x100000001B3U + hash(value);
    return static_cast<std::uint32_t>(digest);
}

}  // namespace

void ViewJoin::run(Side* stream, Tuples& tuples) {
    stream_ = stream;
    tuples_ = &tuples;
    index_used_ = nullptr;
    lefts_.clear();
    rights_.clear();
    texts_.reset();
    ids_.resize(max_batch);
    if (stage_.clause == Clause::on_distance) {
        by_distance();
    } else if (stage_.right.column == nullptr) {
        by_key();
    } else if (const Index* index = usable_index(); index == nullptr || !by_index(*index)) {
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
        std::iota(ids_.data(), ids_.data() + size, static_cast<std::uint32_t>(first));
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

/// An index finds the right rows by their values as they are stored, so those must need no conversion.
const Index* ViewJoin::usable_index() const {
    const SideColumns& right = stage_.right;
    const auto is_text = [](const Column* column) { return column->type == ColumnType::text; };
    const bool like_types = std::ranges::equal(stage_.left.columns, right.columns, {}, is_text, is_text);
    if (!like_types && !stage_.left.columns.empty()) return nullptr;
    return hash_index_on(*right.table, right.columns);
}

double ViewJoin::left_rows() const {
    return stream_ != nullptr ? stream_->estimated_rows() : static_cast<double>(tuples_->size());
}

/// The row's values as the other side would hold them. False if one of them can equal nothing.
bool ViewJoin::read_values(bool left, const std::byte* row, std::vector<Datum>& values) {
    if (row == nullptr) return false;
    const SideColumns& own = left ? stage_.left : stage_.right;
    const SideColumns& other = left ? stage_.right : stage_.left;
    const bool refers = stage_.clause == (left ? Clause::on_reference : Clause::on_referrers);
    values.resize(own.columns.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        const Column* opposite = other.columns.empty() ? nullptr : other.columns[i];
        values[i] = read_raw(*own.columns[i], row);
        if (refers) values[i] = as_referred(values[i], opposite, texts_);
        if (stage_.clause == Clause::on_equal && opposite->is_enum())
            values[i] = enum_number(*opposite, values[i]);
        if (values[i].is_null() || is_nan(values[i])) return false;
    }
    return true;
}

void ViewJoin::each_left_with_values(FunctionRef<void(std::uint32_t)> fn) {
    const SideColumns& left = stage_.left;
    each_left([&](const Rows& rows) {
        std::byte* const* addresses = left.column != nullptr ? locate(rows, left, addresses_) : nullptr;
        for (unsigned i = 0; i < rows.size; ++i) {
            if (addresses != nullptr) {
                if (read_values(true, addresses[i], left_values_)) fn(rows.ids[i]);
            } else if (const std::uint32_t slot = rows.slots[left.side][i]; slot != no_slot) {
                left_values_.assign(1, Datum::integer(keys_.entity(slot).id()));
                fn(rows.ids[i]);
            }
        }
    });
}

bool ViewJoin::by_index(const Index& index) {
    // A few values may have most of the rows, of which the right query wants few.
    constexpr double affordable_candidates = 2;
    double budget = right_.estimated_rows();
    each_left_with_values([&](std::uint32_t left) {
        if (budget < 0) return;
        found_.clear();
        budget += affordable_candidates;
        index.each_equal(left_values_, [&](std::uint32_t slot) {
            if (right_.has_tables(slot)) found_.push_back(slot);
            return --budget >= 0;
        });
        add_sorted(left);
    });
    if (budget < 0) {
        lefts_.clear();
        rights_.clear();
        return false;
    }
    method_ = "index ";
    index_used_ = &index;
    filter_rights();
    return true;
}

/// The right rows are sorted into buckets by counting, which keeps each bucket in slot order.
void ViewJoin::by_hash() {
    method_ = "hash";
    const SideColumn& right = stage_.right;
    pairs_.clear();
    each_of(right_, right.side, [&](const Rows& rows) {
        std::byte* const* addresses = locate(rows, right, addresses_);
        for (unsigned i = 0; i < rows.size; ++i) {
            if (read_values(false, addresses[i], right_values_))
                pairs_.emplace_back(digest_of(right_values_), rows.ids[i]);
        }
    });
    const std::size_t mask = std::bit_ceil(pairs_.size() + 1) - 1;
    starts_.assign(mask + 3, 0);
    for (const auto& [digest, slot] : pairs_) ++starts_[(digest & mask) + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    members_.resize(pairs_.size());
    for (const auto& [digest, slot] : pairs_) members_[starts_[(digest & mask) + 1]++] = slot;

    const auto same_value = [](Datum a, Datum b) { return compare(a, b) == 0; };
    each_left_with_values([&](std::uint32_t left) {
        const std::size_t bucket = digest_of(left_values_) & mask;
        for (std::uint32_t at = starts_[bucket]; at < starts_[bucket + 1]; ++at) {
            read_values(false, right.table->find(members_[at]), right_values_);
            if (std::ranges::equal(left_values_, right_values_, same_value)) add(left, members_[at]);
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
