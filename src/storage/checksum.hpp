#pragma once

#include <cstdint>

#include "storage/frozen.hpp"

namespace tabula::detail {

/// These hash values and never addresses or padding, so the result is the same on every platform. With
/// `times`, nested cells that are unchanged are not hashed again.
std::uint64_t hash_page(const Schema& schema, const Page& page, RowTimes* times = nullptr);
std::uint64_t hash_page(const KeyPage& keys);

/// These hash only the pages whose hash is not known. For `writing`, see `Table::note_writes`.
TABULA_API std::uint64_t checksum(Store& store, bool writing);
TABULA_API std::uint64_t checksum(const FrozenStore& frozen);
/// The same for the rows of the content tables, which the checksum leaves out.
std::uint64_t content_hash(Store& store);
std::uint64_t content_hash(const FrozenStore& frozen);

}  // namespace tabula::detail
