#include "exec/sorter.hpp"

#include <algorithm>
#include <utility>

#include "base/radix_sort.hpp"

#include "base/wide.hpp"

namespace tabula::detail {
namespace {

int compare_values(Datum a, Datum b, const SortKey& key) {
    if (a.is_null() != b.is_null()) return a.is_null() == key.nulls_first ? -1 : 1;
    if (key.descending) std::swap(a, b);
    return key.collation == Collation::binary ? compare(a, b) : compare_collated(a, b, key.collation);
}

TABULA_NOINLINE std::uint64_t collated_prefix(Datum value, Collation collation) {
    Arena folded;
    return order_prefix(collation_key(value, collation, folded));
}

std::uint64_t sort_prefix(Datum value, const SortKey& key) {
    if (value.is_null()) return key.nulls_first ? 0 : ~std::uint64_t{0};
    const std::uint64_t prefix =
        key.collation == Collation::binary ? order_prefix(value) : collated_prefix(value, key.collation);
    return key.descending ? ~prefix : prefix;
}

}  // namespace

int compare_rows(const Datum* a, const Datum* b, std::span<const SortKey> order) {
    for (const SortKey& key : order) {
        if (const int result = compare_values(a[key.column], b[key.column], key); result != 0) return result;
    }
    return 0;
}

void Sorter::start(std::uint64_t wanted) {
    wanted_ = wanted;
    rows_.clear();
    entries_.clear();
    arrived_ = 0;
    prefixes_decide_ = order_.size() <= 1;
    cutoff_ = nullptr;
}

void Sorter::enter(const Datum* row) {
    const Datum first = order_.empty() ? Datum{} : row[order_[0].column];
    prefixes_decide_ = prefixes_decide_ && fits_order_prefix(first);
    entries_.push_back({order_.empty() ? 0 : sort_prefix(first, order_[0]),
                        static_cast<std::uint32_t>(rows_.size() - 1), arrived_++});
}

void Sorter::add(std::span<const Datum> row) { enter(rows_.append(row)); }

Selection Sorter::add(Columns columns) {
    const Selection kept = cutoff_ != nullptr ? not_behind_cutoff(columns) : Selection{columns.size};
    for (unsigned i = 0; i < kept.size && !context_.failed(); ++i) enter(rows_.append(columns, kept[i]));
    if (entries_.size() >= 2 * wanted_ + 64) prune(columns.vectors.size());
    return kept;
}

Selection Sorter::not_behind_cutoff(Columns columns) {
    const SortKey& key = order_.front();
    const Vector& first = *columns.vectors[key.column];
    const Datum cutoff = cutoff_[key.column];
    picked_.resize(columns.size);
    const auto all_but = [&](auto is_behind) {
        unsigned size = 0;
        for (unsigned i = 0; i < columns.size; ++i) {
            if (!is_behind(i)) picked_[size++] = static_cast<std::uint16_t>(i);
        }
        return Selection{size, picked_.data()};
    };
    const auto typed = [&]<class T>(T limit) {
        const auto cell = [cells = first.cells()](std::size_t i) { return std::bit_cast<T>(cells[i].large); };
        const auto mostly_none = [&](auto is_behind) {
            const bool has_any = with_wide_vectors([=, size = columns.size] {
                std::int64_t ahead = 0;
                in_blocks(size, [=, &ahead](std::size_t i) { ahead |= is_behind(i) ? 0 : 1; });
                return ahead != 0;
            });
            return has_any ? all_but(is_behind) : Selection{0, picked_.data()};
        };
        if (key.descending) return mostly_none([=](std::size_t i) { return cell(i) < limit; });
        return mostly_none([=](std::size_t i) { return cell(i) > limit; });
    };
    if (first.is(cutoff.type) && cutoff.type == ValueType::real) return typed(cutoff.as.real);
    if (first.is(cutoff.type) && cutoff.type == ValueType::integer) return typed(cutoff.as.integer);
    return all_but([&](unsigned i) { return compare_values(first[i], cutoff, key) > 0; });
}

/// The rows that stay are numbered anew in their order, so their numbers still settle ties.
void Sorter::prune(std::size_t width) {
    finish();
    spare_.clear();
    for (Entry& entry : entries_) {
        cutoff_ = spare_.append({rows_[entry.row], width});
        entry.row = static_cast<std::uint32_t>(spare_.size() - 1);
    }
    rows_.swap(spare_);
}

void Sorter::finish(std::uint64_t skipped) {
    const auto comes_first = [&](const Entry& a, const Entry& b) {
        if (a.prefix != b.prefix) return a.prefix < b.prefix;
        const int order = prefixes_decide_ ? 0 : compare_rows(rows_[a.row], rows_[b.row], order_);
        return order != 0 ? order < 0 : a.row < b.row;
    };
    const auto wanted = static_cast<std::size_t>(std::min<std::uint64_t>(wanted_, entries_.size()));
    const auto end = [&] { return entries_.begin() + static_cast<std::ptrdiff_t>(wanted); };
    const auto unwanted = static_cast<std::ptrdiff_t>(std::min<std::uint64_t>(skipped, wanted));
    const auto begin = [&] { return entries_.begin() + unwanted; };
    if (static_cast<std::size_t>(end() - begin()) < std::max(fewest_to_count, entries_.size() / 16)) {
        if (unwanted != 0) std::ranges::nth_element(entries_, begin(), comes_first);
        std::nth_element(begin(), end(), entries_.end(), comes_first);
        std::sort(begin(), end(), comes_first);
    } else {
        radix_sort(entries_, spare_entries_, starts_, [](const Entry& entry) { return entry.prefix; });
        for (auto first = entries_.begin(); !prefixes_decide_ && first < end();) {
            const auto last = std::find_if(first, entries_.end(),
                                           [&](const Entry& entry) { return entry.prefix != first->prefix; });
            std::sort(std::exchange(first, last), last, comes_first);
        }
    }
    entries_.resize(wanted);
    entries_.erase(entries_.begin(), begin());
}

std::span<Datum*> Sorter::rows() {
    sorted_rows_.resize(entries_.size());
    std::ranges::transform(entries_, sorted_rows_.begin(),
                           [&](const Entry& entry) { return rows_[entry.row]; });
    return sorted_rows_;
}

std::span<const std::uint32_t> Sorter::arrivals() {
    sorted_arrivals_.resize(entries_.size());
    std::ranges::transform(entries_, sorted_arrivals_.begin(), &Entry::arrival);
    return sorted_arrivals_;
}

}  // namespace tabula::detail
