// Reads a delta into a change set, and applies that. The bytes are not trusted.
#include <algorithm>

#include "base/text.hpp"
#include "change/change_set.hpp"
#include "change/prefabs.hpp"
#include "storage/checksum.hpp"
#include "timeline/delta_body.hpp"
#include "timeline/timeline.hpp"

namespace tabula::detail {
namespace {

/// Any other singleton always has its row.
bool may_be_unset(const Schema& schema) {
    return schema.singleton && schema.cpp != nullptr && schema.cpp->construct == nullptr && schema.size != 0;
}

class DeltaReader {
public:
    DeltaReader(LiveStore& live, const OpenedDelta& delta, ChangeSet& changes)
        : live_(live), in_(delta.body), is_whole_(!delta.checksums.before), changes_(changes) {}

    /// Inside a scope.
    Status run() {
        changes_.reserve(std::min<std::size_t>(in_.left() / 8, 1 << 16));
        if (is_whole_) empty_the_world();
        TABULA_TRY(read_key_changes(
            in_, *live_.keys,
            [&](std::uint32_t slot, std::uint32_t state, Shape* shape) {
                change_slot(slot, state, shape);
                return Status();
            },
            [&](std::uint32_t page, Shape& shape) { changes_.add(PageShaped{page, &shape}); }));
        for (std::string last; in_.left() != 0 && !in_.failed();) {
            const std::string name = lower(in_.text());
            if (name <= last) return malformed();
            if (name == prefab_table_name && live_.store.find(name) == nullptr)
                TABULA_TRY(create_prefab_table(live_));  // the leader's first prefab made it
            TABULA_LET(table, live_.store.table(name));
            if (const Status read = read_table(*table); !read)
                return within(table->schema().name, read.error());
            last = name;
        }
        return in_.failed() ? malformed() : Status();
    }

    /// Whether a key that has ended may come again, as after a restore.
    bool goes_back() const { return goes_back_; }

private:
    Status malformed() const { return malformed_at(in_); }

    void empty_the_world() {
        for (const auto& [name, table] : live_.store.tables()) {
            if (table->schema().is_lasting() && may_be_unset(table->schema()) && table->size() != 0)
                changes_.add(RowDeleted{table.get(), {}, false});
        }
        live_.keys->each_state_page([&](const KeyPage& keys) {
            for (unsigned offset = 0; offset < page_slots; ++offset) {
                if (keys.is_alive(offset)) changes_.add(KeyEnded{keys.entity(offset)});
                if (keys.state(offset) != KeyPage::dead)
                    changes_.add(SlotFreed{keys.index * page_slots + offset, KeyPage::dead});
            }
        });
    }

    void change_slot(std::uint32_t slot, std::uint32_t state, Shape* shape) {
        const std::uint32_t old = is_whole_ ? KeyPage::dead : live_.keys->state(slot);
        const bool is_alive = state < KeyPage::dead;
        const std::uint32_t next_generation = old < KeyPage::dead ? old + 1 : old - KeyPage::dead;
        // An edit retires a slot for a while, and then frees it or brings its key back.
        goes_back_ =
            goes_back_ || (old == KeyPage::retired ? is_alive : (state & ~KeyPage::dead) < next_generation);
        if (old < KeyPage::dead) changes_.add(KeyEnded{Entity(slot, old)});
        if (is_alive) {
            changes_.add_birth(*shape, {}, Entity(slot, state));
        } else {
            changes_.add(SlotFreed{slot, state});
        }
        changed_slots_.emplace_back(slot, state);
    }

    /// The key that the slot will have, or null, and whether it has had it all along.
    std::pair<Entity, bool> key_at(std::uint32_t slot) const {
        const auto changed = std::ranges::lower_bound(changed_slots_, std::pair(slot, 0U));
        const bool is_changed = changed != changed_slots_.end() && changed->first == slot;
        const std::uint32_t state = is_changed  ? changed->second
                                    : is_whole_ ? KeyPage::dead
                                                : live_.keys->state(slot);
        return {state < KeyPage::dead ? Entity(slot, state) : Entity{}, !is_changed};
    }

    Status read_table(Table& table) {
        const Schema& schema = table.schema();
        const DeltaColumns format(schema);
        if (in_.fixed(8) != format.hash || !schema.is_lasting())
            return fail(ErrorCode::mismatch, "the table is declared otherwise where the delta was made");
        TABULA_TRY(check_constructible(schema));
        const std::uint64_t slots =
            schema.singleton ? 1 : std::uint64_t{live_.keys->max_pages()} * page_slots;
        ColumnList updated;
        for (RecordReader record(in_, format, slots); record.next();) {
            if (record.kind() == RowRecord::update) updated = changes_.keep(record.columns());
            TABULA_TRY(read_record(table, record, updated));
        }
        return {};
    }

    Status read_record(Table& table, RecordReader& record, ColumnList columns) {
        const std::uint32_t slot = record.slot();
        const RowRecord kind = record.kind();
        const bool is_singleton = table.schema().singleton;
        const auto [entity, is_old] = is_singleton ? std::pair(Entity{}, true) : key_at(slot);
        if (!entity && !is_singleton) return malformed();
        if (kind != RowRecord::insert && (!is_old || is_whole_ || table.find(slot) == nullptr))
            return fail(ErrorCode::mismatch, "entity {} has no row here", entity.id());
        if (kind == RowRecord::remove) {
            if (is_singleton && !may_be_unset(table.schema()))
                return fail(ErrorCode::invalid, "the row of a singleton cannot be removed");
            changes_.add(RowDeleted{&table, entity, false});
            return {};
        }
        std::byte* const row = changes_.make_row(table, nullptr);
        TABULA_TRY(record.read_cells(row));
        if (kind == RowRecord::insert) {
            changes_.add(RowPut{&table, {entity}, row});
        } else {
            changes_.add(CellsUpdated{&table, entity, row, columns});
        }
        return {};
    }

    LiveStore& live_;
    WireReader in_;
    bool is_whole_;
    ChangeSet& changes_;
    /// In order, each with its new state.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> changed_slots_;
    bool goes_back_ = false;
};

Status check_result(Store& store, const OpenedDelta& delta) {
    if (checksum(store, false) != delta.checksums.after)
        return fail(ErrorCode::mismatch,
                    "it does not give the checksum that it names; both worlds must define the same tables");
    if (content_hash(store) != delta.content)
        return fail(ErrorCode::mismatch, "this world's content tables differ from those where it was made");
    return {};
}

Status follow(Timeline& timeline, std::span<const std::byte> bytes) {
    LiveStore& live = timeline.live;
    TABULA_TRY(timeline.check_at_rest());
    TABULA_LET(delta, open_delta(bytes));
    const bool is_whole = !delta.checksums.before;
    if (const std::uint64_t own = is_whole ? 0 : checksum(live.store, false);
        own != delta.checksums.before.value_or(0)) {
        return fail(ErrorCode::mismatch, "it starts from the checksum {:016x}, and this world has {:016x}",
                    delta.checksums.before.value_or(0), own);
    }
    const auto change = [&]() -> Status {
        ChangeSet changes(ChangeSet::Kind::exact);
        DeltaReader reader(live, delta, changes);
        TABULA_TRY(reader.run());
        std::shared_ptr<const Lineage> lineage;
        if (is_whole) {
            lineage = std::make_shared<const Lineage>();
        } else if (reader.goes_back()) {
            lineage = std::make_shared<const Lineage>(freeze(live.store, false), *timeline.lineage,
                                                      *timeline.lineage);
        }
        Placement placement;
        TABULA_TRY(apply(live, changes, placement));
        TABULA_TRY(check_result(live.store, delta));
        if (lineage == nullptr) return {};
        timeline.start_anew(std::move(lineage));
        timeline.edits.forget_all();
        return {};
    };
    return timeline.queue.with_state_fixed([&] { return live.journal.atomically(change); },
                                           [&](Entity) { return is_whole; });
}

}  // namespace

Status Timeline::apply_delta(std::span<const std::byte> bytes) {
    const Zone zone(live.profiler, "delta");
    const Status status = follow(*this, bytes);
    if (status) return {};
    if (live.unguarded()) {
        live.forget_recipes();
        // Or refused deltas could fill the memory with these.
        live.keys->forget_unused_shapes();
        live.keys->forget_unused_pages();
    }
    return within("cannot apply the delta", status.error());
}

}  // namespace tabula::detail
