#include <algorithm>

#include <tabula/changes.hpp>
#include <tabula/detail/links.hpp>

#include "rules/mutation.hpp"
#include "storage/differences.hpp"

namespace tabula::detail {

struct ChangeReader::State {
    LiveStore& live;
    /// It has this, or else the fingerprint of a C++ table.
    const TableLink* link;
    std::uint64_t fingerprint;
    std::shared_ptr<const FrozenTable> seen = std::make_shared<const FrozenTable>();
    const Schema* before = nullptr;
    const Schema* after = nullptr;

    std::shared_ptr<const FrozenTable> now() const {
        Table* table = link != nullptr ? link->table : live.tables.find(fingerprint);
        if (table == nullptr || table->dropped() || table->schema().is_transient())
            return std::make_shared<const FrozenTable>();
        const Term term = term_to_read(table);
        if (failed(admit(live, &term, 1))) return seen;
        return std::make_shared<const FrozenTable>(
            freeze(live.store, *table, all_pages, is_read(thread_state_of(live), *table)));
    }
};

ChangeReader::ChangeReader(HotState& hot, const RowType& type)
    : state_(new State{live_store_of(hot), nullptr, type.fingerprint}) {}
ChangeReader::ChangeReader(const TableLink& link) : state_(new State{live_store_of(*link.hot), &link, 0}) {}
ChangeReader::ChangeReader(ChangeReader&& other) noexcept = default;
ChangeReader& ChangeReader::operator=(ChangeReader&& other) noexcept = default;
ChangeReader::~ChangeReader() = default;

void ChangeReader::read(FunctionRef<void(Entity, const void*, const void*)> fn) {
    const std::shared_ptr<const FrozenTable> now = state_->now();
    const std::shared_ptr<const FrozenTable> seen = std::exchange(state_->seen, now);
    Finally unseen([&] { state_->seen = seen; });
    const bool is_comparable =
        seen->schema != nullptr && now->schema != nullptr && seen->schema->has_layout_of(*now->schema);
    each_difference(*seen, *now, [&](Entity entity, const std::byte* before, const std::byte* after) {
        const auto same_in = [&](const Column& column) { return same_cell(column, before, after); };
        if (before != nullptr && after != nullptr && is_comparable &&
            std::ranges::all_of(now->schema->columns, same_in))
            return;
        state_->before = seen->schema.get();
        state_->after = now->schema.get();
        fn(entity, before, after);
    });
    unseen.dismiss();
}

const Schema* ChangeReader::schema_before() const { return state_->before; }
const Schema* ChangeReader::schema_after() const { return state_->after; }

void ChangeReader::skip() { state_->seen = state_->now(); }

}  // namespace tabula::detail
