#include "change/change_set.hpp"

#include <algorithm>

#include "change/command_queue.hpp"
#include "change/row_keys.hpp"
#include "rules/cascade.hpp"
#include "rules/give_way.hpp"
#include "rules/mutation.hpp"
#include "storage/offsets.hpp"

namespace tabula::detail {
namespace {

Status give_key(LiveStore& live, const KeyBorn& born, Placement& placement) {
    if (born.key && live.keys->state(born.key.slot()) >= KeyPage::dead)
        live.journal.set_free_state(born.key.slot(), born.key.generation() | KeyPage::dead);
    TABULA_LET(key, take_key(live, *born.shape, born.key));
    placement.born.push_back(key);
    if (born.known_as) placement.keys.add(born.known_as, key);
    return {};
}

Status map_keys(const Table& table, std::byte* row, ColumnList unmapped, const Placement& placement) {
    const auto mapped = [&](Entity key) {
        const KeyRemap::Entry* entry = placement.keys.find(key);
        if (entry == nullptr) entry = placement.other_keys.find(key);
        return entry != nullptr ? entry->to : key;
    };
    return replace_row_keys(table, row, unmapped, mapped);
}

Status map_keys(const RowPut& put, const Placement& placement) {
    return put.maps_keys ? map_keys(*put.table, put.row, put.unmapped, placement) : Status();
}

/// Carries out `RowsCopied`. It is most of a merge, so rows that are only bytes go straight to their cells.
class RowCopier {
public:
    RowCopier(LiveStore& live, Table& table, const Placement& placement)
        : journal_(live.journal), table_(table), placement_(placement), maps_keys_(holds_keys(table)) {}

    Status copy_page(const Table& source, std::uint32_t index, const Page& page) {
        const Schema& schema = table_.schema();
        const bool is_plain = schema.trivial && !maps_keys_;
        for (const unsigned offset : OffsetList(page.present)) {
            const Entity key = new_key_of(Entity(index * page_slots + offset, page.generations[offset]));
            if (!key) continue;
            std::byte* const row = source.row(page, offset);
            if (is_plain) {
                put(key.slot(), row);  // moving such a row leaves it as it is
                continue;
            }
            schema.copy(copy_, row);
            const Finally ended([&] { schema.destroy(copy_); });
            if (maps_keys_) TABULA_TRY(map_keys(table_, copy_, {}, placement_));
            put(key.slot(), copy_);
        }
        return {};
    }

private:
    /// Entities are born in slot order, so the entry after the last is usually the one.
    Entity new_key_of(Entity old) {
        const KeyRemap& keys = placement_.keys;
        const KeyRemap::Entry* const entry =
            next_ != keys.end() && next_->from == old ? next_ : keys.find(old);
        if (entry == nullptr) return {};
        next_ = entry + 1;
        return entry->to;
    }

    void put(std::uint32_t slot, std::byte* row) {
        table_.find(slot) != nullptr ? journal_.replace(table_, slot, row, false)
                                     : journal_.insert(table_, slot, row, false);
    }

    Journal& journal_;
    Table& table_;
    const Placement& placement_;
    const KeyRemap::Entry* next_ = placement_.keys.begin();
    bool maps_keys_;
    Arena memory_;
    std::byte* copy_ = memory_.allocate(table_.schema().size, table_.schema().alignment);
};

/// Carries out each kind of change.
struct Applier {
    LiveStore& live;
    Placement& placement;
    ChangeSet::Kind kind;

    Cascade cascade() const {
        Cascade made(live,
                     kind == ChangeSet::Kind::exact ? Cascade::Reach::as_listed : Cascade::Reach::everything);
        made.spares_twins = kind == ChangeSet::Kind::replacing;
        return made;
    }

    Status operator()(const KeyBorn& born) const { return give_key(live, born, placement); }
    Status operator()(const KeyEnded& ended) const {
        return live.keys->alive(ended.entity) ? cascade().destroy(ended.entity) : Status();
    }

    Status operator()(const SlotFreed& freed) const {
        live.journal.set_free_state(freed.slot, freed.state);
        return {};
    }

    Status operator()(const PageShaped& shaped) const {
        KeyPage* const page = live.keys->page(shaped.page);
        if (page == nullptr || page->shape == nullptr || page->shape == shaped.shape) return {};
        live.journal.on_undo([keys = live.keys, page, old = page->shape] { keys->set_shape(*page, *old); });
        live.keys->set_shape(*page, *shaped.shape);
        return {};
    }

    Status operator()(const RowPut& put) const {
        TABULA_TRY(map_keys(put, placement));
        return set_in_scope(live, *put.table, placement.key_of(put.subject), put.row, false);
    }

    Status operator()(const RowsCopied& copied) const {
        TABULA_TRY(check_not_read(live, *copied.table));
        RowCopier copier(live, *copied.table, placement);
        const PageSet& pages = copied.source->occupied();
        for (std::uint32_t index = pages.next(0); index != no_page; index = pages.next(index + 1))
            TABULA_TRY(copier.copy_page(*copied.source, index, *copied.source->page(index)));
        return {};
    }

    Status operator()(const CellsUpdated& updated) const {
        Table& table = *updated.table;
        TABULA_LET(slot, slot_for(live, table, updated.entity));
        std::byte* const row = table.find(slot);
        if (row == nullptr) return {};
        live.journal.remember(table, slot);
        for (const Column* column : updated.columns)
            column->ops->assign(row + column->offset, updated.row + column->offset);
        live.journal.written(table, slot);
        return {};
    }

    Status operator()(const RowDeleted& deleted) const {
        const Entity entity = deleted.entity;
        if (deleted.table->schema().singleton && kind == ChangeSet::Kind::exact) {
            live.journal.remove(*deleted.table, singleton_slot);  // one without a default had none before
            return {};
        }
        if (!live.keys->alive(entity)) return {};
        TABULA_TRY(cascade().remove(*deleted.table, entity));
        const bool ends =
            deleted.ends_bare_key && live.keys->alive(entity) && !has_lasting_rows(*live.keys, entity.slot());
        return ends ? destroy(live, entity) : Status();
    }
};

}  // namespace

std::byte* ChangeSet::own(const Table& table, FunctionRef<void(std::byte*)> construct) {
    const Schema& schema = table.schema();
    std::byte* const row = memory_.allocate(schema.size, schema.alignment);
    construct(row);
    if (!schema.trivial) owned_.emplace_back(table.shared_schema(), row);
    return row;
}

std::byte* ChangeSet::make_row(const Table& table, const void* original) {
    return own(table, [&, &schema = table.schema()](std::byte* row) {
        original != nullptr ? schema.copy(row, original) : schema.construct(row);
    });
}

std::byte* ChangeSet::take_row(const Table& table, void* row) {
    return own(table, [&, &schema = table.schema()](std::byte* taken) { schema.move(taken, row); });
}

ColumnList ChangeSet::keep(ColumnList columns) {
    auto* const kept = memory_.allocate_array<const Column*>(columns.size());
    std::ranges::copy(columns, kept);
    return {kept, columns.size()};
}

void ChangeSet::clear() {
    for (const auto& [schema, row] : owned_) schema->destroy(row);
    owned_.clear();
    changes_.clear();
    births_ = 0;
    memory_.reset();
}

Status apply(LiveStore& live, ChangeSet& changes, Placement& placement) {
    placement.born.clear();
    const auto apply_each = [&]() -> Status {
        const std::size_t first = live.journal.unchecked().size();
        const bool skipped_actions = live.journal.skips_actions;
        live.journal.skips_actions = skipped_actions || changes.kind() == ChangeSet::Kind::exact;
        const Finally as_before([&] { live.journal.skips_actions = skipped_actions; });
        for (const Change& change : changes.changes())
            TABULA_TRY(std::visit(Applier{live, placement, changes.kind()}, change));
        return changes.kind() == ChangeSet::Kind::exact ? give_way(live, first, Yielding::rows_outside_state)
                                                        : Status();
    };
    return live.journal.atomically(apply_each, true);
}

Status enqueue(CommandQueue& queue, ChangeSet& changes, Placement& placement) {
    placement.born.clear();
    const std::size_t start = queue.size();
    Finally undone([&] {
        queue.truncate(start);
        for (const Entity key : placement.born) queue.push(Command::Kind::destroy, key);
    });
    for (const Change& change : changes.changes()) {
        if (const auto* born = std::get_if<KeyBorn>(&change)) {
            TABULA_TRY(give_key(queue.live(), *born, placement));
            continue;
        }
        const auto& put = std::get<RowPut>(change);
        TABULA_TRY(map_keys(put, placement));
        queue.push_row_of_spawn(placement.key_of(put.subject), *put.table, put.row, start);
    }
    undone.dismiss();
    return {};
}

}  // namespace tabula::detail
