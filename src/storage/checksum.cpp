#include "storage/checksum.hpp"

#include <functional>

#include "base/text.hpp"
#include "catalog/nested_ops.hpp"
#include "catalog/nested_values.hpp"
#include "storage/offsets.hpp"

namespace tabula::detail {
namespace {

std::uint64_t hash_of_name(const Column& column) {
    std::uint64_t hash = 0;
    for (const char c : column.name) hash = mix(hash, static_cast<unsigned char>(lower(c)));
    return hash;
}

/// Sums the hashes of columns. Each is a chain of multiplications, so a few columns take turns, and the
/// processor works on their chains at once.
class ColumnGroup {
public:
    explicit ColumnGroup(std::span<std::byte* const> rows) : rows_(rows) {}

    void add(const Column& column) {
        if (size_ == columns_.size()) finish();
        columns_[size_++] = {&column, hash_of_name(column)};
    }
    std::uint64_t finish() {
        const std::span waiting(columns_.data(), std::exchange(size_, 0));
        const std::size_t turn = waiting.size() > 1 ? 12 : page_slots;
        for (std::size_t first = 0; first < rows_.size(); first += turn) {
            const auto rows = rows_.subspan(first, std::min(turn, rows_.size() - first));
            for (auto& [column, hash] : waiting) hash = column->ops->hash(hash, rows, column->offset);
        }
        for (const auto& [column, hash] : waiting) sum_ += hash;
        return sum_;
    }

private:
    std::span<std::byte* const> rows_;
    std::array<std::pair<const Column*, std::uint64_t>, 4> columns_;
    std::size_t size_ = 0;
    std::uint64_t sum_ = 0;
};

/// What `NestedOps::hash` gives. `known` has a hash for each offset, which is kept up to date.
std::uint64_t hash_changed_cells(const Column& column, const Page& page, std::byte* const* rows,
                                 const RowTimes& times, std::uint64_t* known) {
    const NestedType& type = column.nested()->type();
    std::uint64_t hash = hash_of_name(column);
    page.present.each([&](unsigned offset) {
        if (times.was_written_since(times.hashed, offset))
            known[offset] = hash_nested(type, *rows + column.offset);
        hash = mix(hash, known[offset]);
        ++rows;
    });
    return hash;
}

std::uint64_t hash_of_presence(const Page& page) {
    std::uint64_t hash = 0;
    for (const std::uint64_t word : page.present.bits) hash = mix(hash, word);
    return hash;
}

/// Positions and the like, which most frames write, are only floats.
bool is_direct_floats(const Schema& schema, const Page& page) {
    return !schema.boxed && !page.packed && std::ranges::all_of(schema.columns, [](const Column& column) {
        return column.holds(ColumnType::float32);
    });
}

/// Hashes two such pages at once, since each column is a chain that leaves the processor half idle.
class FloatPages {
public:
    /// The second may be null.
    FloatPages(const Schema& schema, const Page& first, const Page* second)
        : stride_(schema.size), pages_{&first, second} {
        for (std::size_t i = 0; i < 2 && pages_[i] != nullptr; ++i) {
            rows_[i].assign(pages_[i]->present);
            hashes[i] = hash_of_presence(*pages_[i]);
        }
        std::span<const Column> left = schema.columns;
        for (; left.size() >= 2; left = left.subspan(2))
            add_columns(left.data(), std::make_index_sequence<2>{});
        if (!left.empty()) add_columns(left.data(), std::make_index_sequence<1>{});
    }

    /// As `hash_page` gives them.
    std::array<std::uint64_t, 2> hashes = {};

private:
    template <std::size_t... I> void add_columns(const Column* columns, std::index_sequence<I...> /*each*/) {
        using Chains = std::array<std::uint64_t, sizeof...(I)>;
        Chains first = {hash_of_name(columns[I])...};
        Chains second = first;
        const std::size_t places[] = {columns[I].offset...};
        const auto add_row = [&, stride = stride_](Chains& chains, const std::byte* cells,
                                                   std::size_t offset) {
            ((chains[I] = mix(chains[I], real_bits(load<float>(cells + offset * stride + places[I])))), ...);
        };
        const std::byte* const cells[] = {pages_[0]->cells,
                                          pages_[1] != nullptr ? pages_[1]->cells : nullptr};
        const std::size_t shared = std::min(rows_[0].size(), rows_[1].size());
        for (std::size_t row = 0; row < shared; ++row) {
            add_row(first, cells[0], rows_[0].begin()[row]);
            add_row(second, cells[1], rows_[1].begin()[row]);
        }
        for (std::size_t row = shared; row < rows_[0].size(); ++row)
            add_row(first, cells[0], rows_[0].begin()[row]);
        for (std::size_t row = shared; row < rows_[1].size(); ++row)
            add_row(second, cells[1], rows_[1].begin()[row]);
        hashes[0] += (first[I] + ...);
        hashes[1] += (second[I] + ...);
    }

    std::size_t stride_;
    std::array<const Page*, 2> pages_;
    std::array<OffsetList, 2> rows_;
};

std::uint64_t share_of(const Schema& schema, std::uint32_t page, std::uint64_t hash) {
    return mix(mix(schema.name_hash, page), hash);
}

}  // namespace

std::uint64_t hash_page(const Schema& schema, const Page& page, RowTimes* times) {
    if (is_direct_floats(schema, page)) return FloatPages(schema, page, nullptr).hashes[0];
    // The hashes of the columns are added, so that their order does not matter.
    std::uint64_t hash = hash_of_presence(page);
    std::byte* rows[page_slots];
    std::size_t count = 0;
    page.present.each([&, stride = schema.cell_size(), boxed = schema.boxed](unsigned offset) {
        std::byte* cell = page.cells + (page.packed ? count : offset) * stride;
        rows[count++] = boxed ? load<std::byte*>(cell) : cell;
    });
    std::size_t kept = 0;
    ColumnGroup group({rows, count});
    for (const Column& column : schema.columns) {
        if (times == nullptr || column.nested() == nullptr) {
            group.add(column);
            continue;
        }
        if (times->cell_hashes.size() == kept) times->cell_hashes.resize(kept + page_slots);
        hash += hash_changed_cells(column, page, rows, *times, &times->cell_hashes[kept]);
        kept += page_slots;
    }
    hash += group.finish();
    if (times != nullptr) times->hashed = times->now;
    return hash;
}

std::uint64_t hash_page(const KeyPage& keys) {
    std::uint64_t hash = 0;
    for (unsigned offset = 0; offset < page_slots; ++offset) {
        const std::uint64_t state = keys.state(offset);
        if (state != KeyPage::dead) hash += mix(mix(0, (state << 32) | offset), keys.index);
    }
    return keys.shape != nullptr ? mix(hash, keys.shape->hash) : hash;
}

namespace {

bool is_content(const Schema& schema) { return schema.lifetime == Lifetime::content; }

template <class Copy, class... Schemas>
std::uint64_t hash_of_copy(const Copy& copy, const Schemas&... schema) {
    std::uint64_t hash = copy.hash.load(std::memory_order_relaxed);
    if (hash == 0) copy.hash.store(hash = hash_page(schema..., copy.page), std::memory_order_relaxed);
    return hash;
}

template <class Counts> std::uint64_t sum_of_tables(Store& store, bool writing, Counts counts) {
    std::uint64_t sum = 0;
    for (const auto& entry : store.tables()) {
        Table& table = *entry.second;
        if (!std::invoke(counts, table.schema())) continue;
        Page* unpaired = nullptr;
        each_page(table, state_pages, [&](std::uint32_t index, Page& page) {
            table.note_writes(page, index, writing);
            if (page.hash != 0 || !is_direct_floats(table.schema(), page)) return;
            if (unpaired == nullptr) {
                unpaired = &page;
                return;
            }
            const FloatPages pair(table.schema(), page, unpaired);
            page.hash = pair.hashes[0];
            std::exchange(unpaired, nullptr)->hash = pair.hashes[1];
        });
        each_page(table, state_pages, [&](std::uint32_t index, Page& page) {
            if (page.hash == 0)
                page.hash = hash_page(table.schema(), page, table.row_times(page, index, writing));
            sum += share_of(table.schema(), index, page.hash);
        });
    }
    return sum;
}

template <class Counts> std::uint64_t sum_of_tables(const FrozenStore& frozen, Counts counts) {
    std::uint64_t sum = 0;
    for (const FrozenTable& table : frozen.tables) {
        if (!std::invoke(counts, *table.schema)) continue;
        const PageCopy* unpaired = nullptr;
        for (const auto& copy : table.pages) {
            if (copy->hash.load(std::memory_order_relaxed) != 0 ||
                !is_direct_floats(*table.schema, copy->page))
                continue;
            if (unpaired == nullptr) {
                unpaired = copy.get();
                continue;
            }
            const FloatPages pair(*table.schema, copy->page, &unpaired->page);
            copy->hash.store(pair.hashes[0], std::memory_order_relaxed);
            std::exchange(unpaired, nullptr)->hash.store(pair.hashes[1], std::memory_order_relaxed);
        }
        for (const auto& copy : table.pages)
            sum += share_of(*table.schema, copy->index, hash_of_copy(*copy, *table.schema));
    }
    return sum;
}

}  // namespace

std::uint64_t checksum(Store& store, bool writing) {
    std::uint64_t sum = 0;
    store.keys.each_state_page([&](KeyPage& keys) {
        store.keys.note_writes(keys);
        if (keys.hash == 0) keys.hash = hash_page(keys);
        sum += keys.hash;
    });
    return mix(0, sum + sum_of_tables(store, writing, &Schema::is_checksummed));
}

std::uint64_t checksum(const FrozenStore& frozen) {
    std::uint64_t sum = 0;
    for (const auto& copy : frozen.keys) sum += hash_of_copy(*copy);
    return mix(0, sum + sum_of_tables(frozen, &Schema::is_checksummed));
}

std::uint64_t content_hash(Store& store) { return sum_of_tables(store, false, is_content); }

std::uint64_t content_hash(const FrozenStore& frozen) { return sum_of_tables(frozen, is_content); }

}  // namespace tabula::detail
