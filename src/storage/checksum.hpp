#pragma once

#include <cstdint>

#include "storage/store.hpp"

namespace tabula::detail {

/// These hash values and never addresses or padding, so the result is the same on every platform.
std::uint64_t hash_page(const Table& table, const Page& page);
std::uint64_t hash_page(const KeyPage& keys);

/// Hashes the dirty pages and marks them clean. While `writing`, they stay dirty, because a running loop
/// may still write them.
std::uint64_t checksum(Store& store, bool writing);

}  // namespace tabula::detail
