// Turns the bits of a page into a list of offsets, a byte at a time and with no branch that depends on one
// bit. A loop over such a list is quicker than one over the bits, whose every word ends in a misprediction.
#pragma once

#include <array>
#include <cstring>

#include <tabula/detail/page.hpp>

namespace tabula::detail {

struct BitsOfBytes {
    /// For each byte, the positions of its bits.
    alignas(16) std::array<std::array<std::uint16_t, 8>, 256> positions;
    std::array<std::uint8_t, 256> counts;
};

inline constexpr BitsOfBytes bits_of_bytes = [] {
    BitsOfBytes table = {};
    for (unsigned byte = 0; byte < 256; ++byte) {
        for (unsigned bits = byte; bits != 0; bits &= bits - 1)
            table.positions[byte][table.counts[byte]++] = static_cast<std::uint16_t>(lowest_bit(bits));
    }
    return table;
}();

/// Writes the offsets of one word's bits, and returns their end. It may write `offsets_slack` more.
TABULA_INLINE std::uint16_t* list_offsets(std::uint64_t bits, unsigned word, std::uint16_t* out) {
    std::array<std::uint16_t, 8> first;
    first.fill(static_cast<std::uint16_t>(word * 64));
    const auto list_byte = [&](std::size_t byte) {
        std::array<std::uint16_t, 8> offsets = bits_of_bytes.positions[byte];
        for (std::size_t i = 0; i < 8; ++i) offsets[i] = static_cast<std::uint16_t>(offsets[i] + first[i]);
        for (std::size_t i = 0; i < 8; ++i) first[i] = static_cast<std::uint16_t>(first[i] + 8);
        std::memcpy(out, offsets.data(), sizeof(offsets));
        out += bits_of_bytes.counts[byte];
    };
    list_byte(bits & 0xFF);
    list_byte(bits >> 8 & 0xFF);
    // Slots are taken from the lowest up, so a page with a few entities ends here.
    if (bits >> 16 == 0) return out;
    list_byte(bits >> 16 & 0xFF);
    list_byte(bits >> 24 & 0xFF);
    list_byte(bits >> 32 & 0xFF);
    list_byte(bits >> 40 & 0xFF);
    list_byte(bits >> 48 & 0xFF);
    list_byte(bits >> 56);
    return out;
}

/// The offsets of a mask, in rising order.
class OffsetList {
public:
    OffsetList() = default;
    explicit OffsetList(const PageMask& mask) { assign(mask); }

    void assign(const PageMask& mask) {
        std::uint16_t* end = offsets_;
        for (std::uint32_t words = mask.words; words != 0; words &= words - 1)
            end = list_offsets(mask.bits[lowest_bit(words)], lowest_bit(words), end);
        size_ = static_cast<std::size_t>(end - offsets_);
    }

    const std::uint16_t* begin() const { return offsets_; }
    const std::uint16_t* end() const { return offsets_ + size_; }
    std::size_t size() const { return size_; }

private:
    std::size_t size_ = 0;
    std::uint16_t offsets_[page_slots + offsets_slack];
};

}  // namespace tabula::detail
