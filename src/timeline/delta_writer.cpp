// Makes a delta by comparing the pages that two snapshots do not share.
#include "base/text.hpp"
#include "storage/checksum.hpp"
#include "timeline/delta_body.hpp"
#include "timeline/timeline.hpp"

namespace tabula {
namespace detail {
namespace {

/// Writes nothing for a table that has not changed.
Status write_table(const FrozenTable& before, const FrozenTable& after, const FrozenStore& keys,
                   WireWriter& out) {
    if (before.pages == after.pages) return {};
    const DeltaColumns format(*after.schema);
    const std::size_t start = out.bytes.size();
    out.text(after.schema->name);
    out.fixed(format.hash, 8);
    const std::size_t header_end = out.bytes.size();
    TABULA_TRY(write_records(before, after, keys, format, out));
    if (out.bytes.size() != header_end) return check_constructible(*after.schema);  // or none could read it
    out.bytes.resize(start);
    return {};
}

Result<Bytes> write_delta(const Snapshot& before, const Snapshot& after) {
    const SnapshotState& old = state_of(before);
    const SnapshotState& now = state_of(after);
    if (now.unfinished != nullptr)
        return fail(ErrorCode::invalid, "the second snapshot is no use: {}", now.unfinished);
    for (const FrozenTable& table : old.store.tables) {
        const FrozenTable* later = now.store.find(table.schema->name);
        if (table.schema->is_lasting() && (later == nullptr || !later->schema->has_layout_of(*table.schema)))
            return fail(ErrorCode::mismatch, "table {} was altered or dropped in between",
                        quote(table.schema->name));
    }
    WireWriter out;
    write_delta_header(out,
                       {old.is_empty() ? std::nullopt : std::optional(before.checksum()), after.checksum()},
                       content_hash(now.store));
    write_key_changes(old.store, now.store, out);
    const FrozenTable none;
    for (const FrozenTable& table : now.store.tables) {
        if (!table.schema->is_lasting()) continue;
        const FrozenTable* earlier = old.store.find(table.schema->name);
        const Status written = write_table(earlier != nullptr ? *earlier : none, table, now.store, out);
        if (!written) return within(table.schema->name, written.error());
    }
    seal(out);
    return std::move(out.bytes);
}

}  // namespace
}  // namespace detail

Result<Bytes> make_delta(const Snapshot& before, const Snapshot& after) {
    Result<Bytes> delta = detail::write_delta(before, after);
    return delta ? std::move(delta) : detail::within("cannot make a delta", delta.error());
}

}  // namespace tabula
