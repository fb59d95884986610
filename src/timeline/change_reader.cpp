#include <algorithm>

#include <tabula/changes.hpp>

#include "rules/mutation.hpp"
#include "storage/frozen.hpp"

namespace tabula::detail {

struct ChangeReader::State {
    LiveStore& live;
    std::uint64_t fingerprint;
    std::shared_ptr<const FrozenTable> seen;

    std::shared_ptr<const FrozenTable> now() const {
        Table* table = live.tables.find(fingerprint);
        if (table == nullptr) return std::make_shared<const FrozenTable>();
        const Term term = term_to_read(table);
        if (failed(admit(live, &term, 1))) return seen;
        return std::make_shared<const FrozenTable>(
            freeze(live.store, *table, is_read(thread_state_of(live), *table)));
    }
};

ChangeReader::ChangeReader(HotState& hot, const RowType& type)
    : state_(new State{live_store_of(hot), type.fingerprint, std::make_shared<const FrozenTable>()}) {}
ChangeReader::ChangeReader(ChangeReader&& other) noexcept = default;
ChangeReader& ChangeReader::operator=(ChangeReader&& other) noexcept = default;
ChangeReader::~ChangeReader() = default;

void ChangeReader::read(FunctionRef<void(Entity, const void*, const void*)> fn) {
    const std::shared_ptr<const FrozenTable> now = state_->now();
    const std::shared_ptr<const FrozenTable> seen = std::exchange(state_->seen, now);
    Finally unseen([&] { state_->seen = seen; });
    each_difference(*seen, *now, [&](Entity entity, const std::byte* before, const std::byte* after) {
        const auto same_in = [&](const Column& column) { return same_cell(column, before, after); };
        if (before == nullptr || after == nullptr || !std::ranges::all_of(now->schema->columns, same_in))
            fn(entity, before, after);
    });
    unseen.dismiss();
}

void ChangeReader::skip() { state_->seen = state_->now(); }

}  // namespace tabula::detail
