// An order by columns, mended from the last run's.
//
// Each row's columns are packed into words that sort as they do. A run packs only the pages that have been
// written. It compares the words with the last run's, sorts the rows that are new or have changed, and merges
// them into what is left of the old order.
#include <algorithm>
#include <limits>
#include <utility>

#include "base/radix_sort.hpp"
#include "base/simd.hpp"
#include "exec/orderer.hpp"
#include "rules/mutation.hpp"
#include "storage/slot_map.hpp"

namespace tabula::detail {
namespace {

/// An unsigned number of the same size and in the same order. NaN is the highest, and the two zeros tie.
template <class T> auto ordered_bits(T value) {
    if constexpr (std::is_same_v<T, Entity>) {
        return static_cast<std::uint64_t>(value.id());
    } else if constexpr (std::is_floating_point_v<T>) {
        using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
        constexpr Bits sign = Bits{1} << (8 * sizeof(T) - 1);
        constexpr auto infinity = std::bit_cast<Bits>(std::numeric_limits<T>::infinity());
        const auto bits = std::bit_cast<Bits>(value);
        const Bits magnitude = bits & ~sign;
        const Bits negative = Bits{0} - (bits >> (8 * sizeof(T) - 1));
        return magnitude > infinity ? ~Bits{0} : sign + ((magnitude ^ negative) - negative);
    } else if constexpr (std::is_signed_v<T>) {
        using Bits = std::make_unsigned_t<T>;
        return static_cast<Bits>(static_cast<Bits>(value) ^ static_cast<Bits>(std::numeric_limits<T>::min()));
    } else {
        return value;
    }
}

/// Where one column of the order goes among a row's words.
struct OrderPart {
    using Pack = void (*)(const OrderPart& part, std::span<std::byte* const> rows, std::uint64_t* words);

    unsigned source;
    const Table* table;
    std::size_t offset;
    bool descending;
    std::size_t word;
    /// Whether it is the first in its word. A later one shifts those before it up.
    bool leads;
    Pack pack;
};

template <class T>
void pack_column(const OrderPart& part, std::span<std::byte* const> rows, std::uint64_t* words) {
    constexpr unsigned bits = 8 * sizeof(T);
    const std::uint64_t flip = part.descending ? ~std::uint64_t{0} >> (64 - bits) : 0;
    const auto packed = [=, offset = part.offset](std::size_t i) {
        return ordered_bits(load<T>(rows[i] + offset)) ^ flip;
    };
    if (part.leads) {
        in_blocks(rows.size(), [=](std::size_t i) { words[i] = packed(i); });
    } else {
        in_blocks(rows.size(), [=](std::size_t i) { words[i] = words[i] << (bits % 64) | packed(i); });
    }
}

template <std::size_t Words> class KeptOrder final : public Orderer {
public:
    KeptOrder(std::vector<OrderPart> parts, LiveStore& live) : parts_(std::move(parts)), live_(live) {}

    bool start() override {
        now_.resize(0);
        now_.pages.clear();
        next_old_page_ = 0;
        same_rows_ = 0;
        trusts_stamps_ = std::ranges::none_of(
            parts_, [&](const OrderPart& part) { return may_be_held_for_writing(live_, *part.table); });
        return true;
    }

    void add(JoinedRows& rows) override {
        const std::size_t first = std::max(same_rows_, now_.size());
        const SeenPage* old = rows.mask() != nullptr && trusts_stamps_ ? note_page(rows, first) : nullptr;
        if (old != nullptr && now_.size() == 0 && old->first == first) {
            same_rows_ += rows.size();
            return;
        }
        take_same_rows();
        if (old != nullptr) return now_.append(before_, old->first, rows.size());
        now_.resize(first + rows.size());
        std::copy_n(rows.slots(parts_[0].source).data(), rows.size(), &now_.slots[first]);
        for (const OrderPart& part : parts_)
            part.pack(part, {rows.batch().rows(part.source), rows.size()}, &now_.words[part.word][first]);
    }

    void finish(SlotList& sorted) override {
        if (now_.size() != 0 || same_rows_ != before_.size()) {
            take_same_rows();
            if (now_.slots != before_.slots || now_.words != before_.words) {
                find_changes();
                sort_arrivals();
                merge_arrivals();
            }
            std::swap(now_, before_);
        }
        append(sorted, slots_in_order_);
    }

private:
    using Key = std::array<std::uint64_t, Words>;
    struct Entry {
        Key key;
        std::uint32_t slot;

        bool operator<(const Entry& other) const {
            for (std::size_t word = 0; word < Words; ++word) {
                if (key[word] != other.key[word]) return key[word] < other.key[word];
            }
            return slot < other.slot;
        }
    };
    struct SeenPage {
        std::uint32_t index;
        /// The highest among the tables of the order's columns.
        std::uint64_t stamp;
        PageMask matches;
        /// The place of its first match among those of the run.
        std::size_t first;
    };
    /// The matches of one run, in slot order.
    struct Matched {
        /// Those that came as a whole.
        std::vector<SeenPage> pages;
        SlotList slots;
        std::array<UnsetVector<std::uint64_t>, Words> words;

        std::size_t size() const { return slots.size(); }
        void resize(std::size_t size) {
            slots.resize(size);
            for (auto& list : words) list.resize(size);
        }
        void append(const Matched& other, std::size_t first, std::size_t count) {
            const std::size_t end = size();
            resize(end + count);
            std::copy_n(other.slots.data() + first, count, slots.data() + end);
            for (std::size_t word = 0; word < Words; ++word)
                std::copy_n(other.words[word].data() + first, count, words[word].data() + end);
        }
        Key key(std::size_t i) const {
            Key found;
            for (std::size_t word = 0; word < Words; ++word) found[word] = words[word][i];
            return found;
        }
    };

    /// Returns the page as the last run saw it, if it has the same matches and none has been written since.
    const SeenPage* note_page(const JoinedRows& rows, std::size_t first) {
        std::uint64_t stamp = 0;
        for (const OrderPart& part : parts_)
            stamp = std::max(stamp, live_.write_clock.stamp_of(*part.table->page(rows.page()),
                                                               live_.running_jobs != nullptr));
        now_.pages.push_back({rows.page(), stamp, *rows.mask(), first});
        const std::vector<SeenPage>& old_pages = before_.pages;
        while (next_old_page_ < old_pages.size() && old_pages[next_old_page_].index < rows.page())
            ++next_old_page_;
        if (next_old_page_ == old_pages.size()) return nullptr;
        const SeenPage& old = old_pages[next_old_page_];
        return old.index == rows.page() && old.stamp == stamp && old.matches == *rows.mask() ? &old : nullptr;
    }

    void take_same_rows() { now_.append(before_, 0, std::exchange(same_rows_, 0)); }

    /// A row that has changed both departs and arrives.
    void find_changes() {
        arrivals_.resize(now_.size() + 1);
        departures_.resize(before_.size() + 1);
        std::size_t arrived = 0;
        std::size_t departed = 0;
        std::size_t at = 0;
        std::size_t old = 0;
        while (at < now_.size() && old < before_.size()) {
            const Entry entry{now_.key(at), now_.slots[at]};
            const std::uint32_t old_slot = before_.slots[old];
            arrivals_[arrived] = entry;
            departures_[departed] = old_slot;
            if (entry.slot == old_slot) [[likely]] {
                std::uint64_t difference = 0;
                for (std::size_t word = 0; word < Words; ++word)
                    difference |= entry.key[word] ^ before_.words[word][old];
                arrived += difference != 0 ? 1 : 0;
                departed += difference != 0 ? 1 : 0;
                ++at;
                ++old;
            } else if (entry.slot < old_slot) {
                ++arrived;
                ++at;
            } else {
                ++departed;
                ++old;
            }
        }
        for (; at < now_.size(); ++at) arrivals_[arrived++] = {now_.key(at), now_.slots[at]};
        for (; old < before_.size(); ++old) departures_[departed++] = before_.slots[old];
        arrivals_.resize(arrived);
        departures_.resize(departed);
    }

    void sort_arrivals() {
        if (arrivals_.size() < fewest_to_count / 2) return std::sort(arrivals_.begin(), arrivals_.end());
        for (std::size_t word = Words; word-- > 0;)
            radix_sort(arrivals_, spare_, starts_, [word](const Entry& entry) { return entry.key[word]; });
    }

    void merge_arrivals() {
        for (const std::uint32_t slot : departures_) has_departed_[slot] = 1;
        spare_.resize(in_order_.size() + 1);
        std::size_t stayed = 0;
        for (const Entry& entry : in_order_) {
            spare_[stayed] = entry;
            stayed += 1U - has_departed_.get(entry.slot);
        }
        for (const std::uint32_t slot : departures_) has_departed_[slot] = 0;

        // It sorts behind any row.
        spare_[stayed].key.fill(~std::uint64_t{0});
        spare_[stayed].slot = no_slot;
        in_order_.resize(now_.size());
        const Entry* old = spare_.data();
        Entry* out = in_order_.data();
        for (const Entry& arrival : arrivals_) {
            while (*old < arrival) *out++ = *old++;
            *out++ = arrival;
        }
        std::copy(old, std::as_const(spare_).data() + stayed, out);
        slots_in_order_.resize(in_order_.size());
        std::ranges::transform(in_order_, slots_in_order_.begin(), &Entry::slot);
    }

    std::vector<OrderPart> parts_;
    LiveStore& live_;
    Matched before_;
    UnsetVector<Entry> in_order_;
    SlotList slots_in_order_;

    /// The run that is under way. As long as its matches are just the first of the last run's, they are only
    /// counted.
    Matched now_;
    std::size_t same_rows_ = 0;
    std::size_t next_old_page_ = 0;
    bool trusts_stamps_ = false;

    // Kept for their memory.
    UnsetVector<Entry> arrivals_;
    SlotList departures_;
    SlotMap<std::uint8_t> has_departed_;
    UnsetVector<Entry> spare_;
    SlotList starts_;
};

OrderPart::Pack packer_for(const Column& column) {
    if (!column.ops->compares_as_bytes) return nullptr;
    return with_type(column.type, []<class T>(std::type_identity<T>) -> OrderPart::Pack {
        if constexpr (std::is_same_v<T, bool>) {
            return pack_column<std::uint8_t>;
        } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, Entity>) {
            return pack_column<T>;
        } else {
            return nullptr;
        }
    });
}

}  // namespace

std::unique_ptr<Orderer> make_kept_order(const BoundQuery& query, HotState& hot) {
    std::vector<OrderPart> parts;
    std::size_t words = 0;
    std::size_t bytes_left = 0;
    for (const SortKey& key : query.order) {
        const Expr& expr = *query.outputs[key.column];
        if (expr.op != Op::column || query.sources[expr.source].role != Role::required) return nullptr;
        const OrderPart::Pack pack = packer_for(*expr.column);
        if (pack == nullptr) return nullptr;
        const bool leads = expr.column->ops->size > bytes_left;
        words += leads ? 1 : 0;
        bytes_left = (leads ? sizeof(std::uint64_t) : bytes_left) - expr.column->ops->size;
        parts.push_back({expr.source, query.sources[expr.source].table, expr.column->offset, key.descending,
                         words - 1, leads, pack});
    }
    if (words == 1) return std::make_unique<KeptOrder<1>>(std::move(parts), live_store_of(hot));
    if (words == 2) return std::make_unique<KeptOrder<2>>(std::move(parts), live_store_of(hot));
    return nullptr;
}

}  // namespace tabula::detail
