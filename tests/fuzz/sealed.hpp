// Changes bytes that end with a hash of themselves, so that a reader gets past the hash.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>

#include <tabula/value.hpp>

namespace fuzz {

/// As docs/delta-format.md has it.
inline void seal(tabula::Bytes& bytes) {
    std::uint64_t hash = bytes.size();
    for (std::size_t at = 0; at < bytes.size(); at += 8) {
        std::uint64_t word = 0;
        std::memcpy(&word, &bytes[at], std::min<std::size_t>(8, bytes.size() - at));
        hash = (hash + word + 0x632BE59BD9B4E019U) * 0x9E3779B97F4A7C15U;
        hash ^= hash >> 29;
    }
    for (unsigned i = 0; i < 8; ++i) bytes.push_back(static_cast<std::byte>(hash >> (8 * i)));
}

/// Each four bytes of the input are an action, a place and a byte.
inline tabula::Bytes changed_and_sealed(tabula::Bytes bytes, std::span<const std::uint8_t> changes) {
    bytes.resize(bytes.size() - 8);
    for (; changes.size() >= 4 && !bytes.empty(); changes = changes.subspan(4)) {
        const auto at = bytes.begin() + (changes[1] * 256 + changes[2]) % std::ssize(bytes);
        switch (changes[0] % 8) {
        case 0: bytes.erase(at, bytes.end()); break;
        case 1: bytes.erase(at); break;
        case 2: bytes.insert(at, std::byte{changes[3]}); break;
        default: *at = std::byte{changes[3]};
        }
    }
    seal(bytes);
    return bytes;
}

}  // namespace fuzz
