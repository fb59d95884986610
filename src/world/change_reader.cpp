#include <algorithm>

#include <tabula/changes.hpp>

#include "storage/frozen.hpp"
#include "world/mutation.hpp"

namespace tabula::detail {

struct ChangeReader::State {
    Core& core;
    std::uint64_t fingerprint;
    std::shared_ptr<const FrozenTable> seen;

    std::shared_ptr<const FrozenTable> now() const {
        Table* table = core.tables.find(fingerprint);
        if (table == nullptr) return std::make_shared<const FrozenTable>();
        const Term term{table, Role::required, true, false, false};
        if (failed(admit(core, &term, 1))) return seen;
        return std::make_shared<const FrozenTable>(
            freeze(core.store, *table, is_read(thread_state_of(core), *table)));
    }
};

ChangeReader::ChangeReader(World& world, const RowType& type)
    : state_(new State{core_of(world), type.fingerprint, std::make_shared<const FrozenTable>()}) {}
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
