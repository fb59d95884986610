#include "storage/checksum.hpp"

#include <cmath>

#include "base/text.hpp"

namespace tabula::detail {
namespace {

constexpr std::uint64_t nan_bits = 0x7FF8000000000000U;

std::uint64_t real_bits(double number) {
    return std::isnan(number) ? nan_bits : std::bit_cast<std::uint64_t>(number);
}

std::uint64_t mix_datum(std::uint64_t hash, Datum value) {
    hash = mix(hash, static_cast<std::uint64_t>(value.type));
    if (value.has_data()) return mix(hash, value.view());
    return mix(hash, value.type == ValueType::real ? real_bits(value.as.real) : value.as.large);
}

template <class T> std::uint64_t scalar_bits(T value) {
    if constexpr (std::is_floating_point_v<T>) {
        return real_bits(value);
    } else if constexpr (std::is_same_v<T, Entity>) {
        return static_cast<std::uint64_t>(value.id());
    } else {
        return static_cast<std::uint64_t>(value);
    }
}

std::uint64_t hash_column(const Column& column, std::span<std::byte* const> rows) {
    std::uint64_t hash = 0;
    for (const char c : column.name) hash = mix(hash, static_cast<unsigned char>(lower(c)));
    with_member_type(column, [&]<class T>(std::type_identity<T>) {
        for (const std::byte* row : rows) {
            if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, Entity>) {
                hash = mix(hash, scalar_bits(load<T>(row + column.offset)));
            } else {
                hash = mix_datum(hash, read_raw(column, row));
            }
        }
    });
    return hash;
}

}  // namespace

std::uint64_t hash_page(const Table& table, const Page& page) {
    std::byte* rows[page_slots];
    const unsigned count = table.locate(&page, page.present, rows);
    std::uint64_t hash = 0;
    for (const std::uint64_t word : page.present.bits) hash = mix(hash, word);
    // A sum, so that the order of the columns does not matter.
    for (const Column& column : table.schema().columns) hash += hash_column(column, {rows, count});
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

std::uint64_t checksum(Store& store, bool writing) {
    std::uint64_t sum = 0;
    for (std::uint32_t index = 0; index < store.keys.page_count(); ++index) {
        KeyPage* keys = store.keys.page(index);
        if (keys == nullptr) continue;
        if (std::exchange(keys->dirty, false)) keys->hash = hash_page(*keys);
        sum += keys->hash;
    }
    for (const auto& entry : store.tables()) {
        const Table& table = *entry.second;
        if (table.schema().lifetime != Lifetime::state) continue;
        each_page(table, [&](std::uint32_t index, Page& page) {
            if (page.dirty) page.hash = hash_page(table, page);
            page.dirty = page.dirty && writing;
            sum += mix(mix(table.schema().name_hash, index), page.hash);
        });
    }
    return mix(0, sum);
}

}  // namespace tabula::detail
