#include "timeline/edit_step.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace tabula::detail {
namespace {

Side other_than(Side side) { return side == before_edit ? after_edit : before_edit; }

bool is_in_edits(const Schema& schema) {
    return !schema.is_transient() && (schema.cpp == nullptr || !schema.cpp->is_event_queue);
}

/// The size of a nested value's JSON stands for that of its memory.
std::size_t heap_bytes_of(const Column& column, const std::byte* cell) {
    Arena text;
    return column.ops->owns_memory ? column.ops->read(cell, text).size : 0;
}

struct TouchedRow {
    const Table* table;
    std::uint32_t slot;
    /// Null if there was none.
    const std::byte* old_row;
};

/// Each row once, as it was before its first change. By the table's name, and then by slot.
std::vector<TouchedRow> touched_rows(std::span<const JournalEntry> entries) {
    std::vector<TouchedRow> rows;
    const auto add = [&](const Table* table, std::uint32_t slot, const void* old_row) {
        if (is_in_edits(table->schema()) && !is_local_slot(slot))
            rows.push_back({table, slot, static_cast<const std::byte*>(old_row)});
    };
    for (const JournalEntry& entry : entries) {
        if (const auto* inserted = std::get_if<RowInserted>(&entry))
            add(inserted->table, inserted->slot, nullptr);
        if (const auto* replaced = std::get_if<RowReplaced>(&entry))
            add(replaced->table, replaced->slot, replaced->old_row);
        if (const auto* removed = std::get_if<RowRemoved>(&entry))
            add(removed->table, removed->slot, removed->old_row);
        const auto* drafted = std::get_if<RowsDrafted>(&entry);
        for (std::size_t i = 0; drafted != nullptr && drafted->is_installed && i < drafted->count; ++i)
            add(drafted->table, drafted->slots()[i], drafted->rows + i * drafted->table->schema().size);
    }
    std::ranges::stable_sort(rows, [](const TouchedRow& a, const TouchedRow& b) {
        return a.table == b.table || a.table->schema().name == b.table->schema().name
                   ? a.slot < b.slot
                   : a.table->schema().name < b.table->schema().name;
    });
    const auto is_same_row = [](const TouchedRow& a, const TouchedRow& b) {
        return a.table == b.table && a.slot == b.slot;
    };
    rows.erase(std::unique(rows.begin(), rows.end(), is_same_row), rows.end());
    return rows;
}

/// The world's table for rows of this schema, which after a load may be another object.
Result<Table*> table_for(const LiveStore& live, const Schema& schema) {
    Table* const table =
        schema.cpp != nullptr ? live.tables.find(schema.cpp->fingerprint) : live.store.find(schema.name);
    if (table != nullptr && table->schema().has_layout_of(schema)) return table;
    return fail(ErrorCode::mismatch, "table {} has been altered or dropped since", quote(schema.name));
}

const std::byte* current_row(const Table& table, Entity entity) {
    return entity && table.page_with(entity) == nullptr ? nullptr : table.find(slot_of_row(entity));
}

}  // namespace

/// Names the first few.
class EditStep::Conflicts {
public:
    void add(const Schema* table, Entity entity, std::string_view what) {
        if (++count_ > most_named) return;
        text_ += count_ > 1 ? "; " : "";
        if (table != nullptr) text_.append(table->name).append(entity ? ", " : "");
        if (entity) text_ += fmt::format("entity {}", entity.id());
        text_.append(": ").append(what);
    }
    void add_changed(const Schema& table, Entity entity, const Column& column) {
        add(&table, entity, column.name + " has changed since");
    }

    Status status() const {
        if (count_ == 0) return {};
        return fail(ErrorCode::mismatch, "{}{}", text_,
                    count_ > most_named ? fmt::format("; and {} more", count_ - most_named) : "");
    }

private:
    static constexpr std::size_t most_named = 5;

    std::string text_;
    std::size_t count_ = 0;
};

EditStep::~EditStep() {
    for (const RowChange& change : rows_) change.schema->destroy(change.row);
    for (const CellChange& change : cells_) {
        for (std::byte* cell : change.cells) {
            if (cell != nullptr) change.column->ops->destroy(cell);
        }
    }
}

Status EditStep::take_from_journal(LiveStore& live, std::span<const Entity> born) {
    const std::vector<TouchedRow> touched = touched_rows(live.journal.entries());
    for (const TouchedRow& row : touched) {
        if (row.table->dropped())
            return fail(ErrorCode::invalid, "an edit cannot alter or drop the table {}",
                        quote(row.table->schema().name));
    }
    take_keys(live, born);
    for (const TouchedRow& row : touched) take_row(*live.keys, *row.table, row.slot, row.old_row);
    return {};
}

void EditStep::take_keys(LiveStore& live, std::span<const Entity> born) {
    std::vector<Entity> taken(born.begin(), born.end());
    for (const JournalEntry& entry : live.journal.entries()) {
        if (const auto* new_key = std::get_if<KeyTaken>(&entry)) taken.push_back(new_key->entity);
        if (const auto* released = std::get_if<KeyReleased>(&entry))
            keys_.push_back({released->entity, before_edit, released->shape->shared_from_this()});
    }
    std::erase_if(taken, [](Entity key) { return key.is_local(); });
    std::ranges::sort(taken);
    std::erase_if(keys_, [&](const KeyChange& change) {
        return change.key.is_local() || std::ranges::binary_search(taken, change.key);
    });
    for (const Entity key : taken) {
        if (live.keys->alive(key)) {
            keys_.push_back(
                {key, after_edit, live.keys->page(page_of(key.slot()))->shape->shared_from_this()});
        } else {
            live.journal.set_free_state(key.slot(), Keys::successor(key));  // it came and went
        }
    }
    std::ranges::sort(keys_, {}, &KeyChange::slot);
}

const EditStep::KeyChange* EditStep::change_of(std::uint32_t slot) const {
    const auto found = std::ranges::lower_bound(keys_, slot, {}, &KeyChange::slot);
    return found != keys_.end() && found->slot() == slot ? &*found : nullptr;
}

void EditStep::take_row(const Keys& keys, const Table& table, std::uint32_t slot, const std::byte* old_row) {
    const std::byte* const new_row = table.find(slot);
    if (old_row == nullptr && new_row == nullptr) return;
    const KeyChange* const change = change_of(slot);
    const Entity entity = table.schema().singleton ? Entity{}
                          : change != nullptr      ? change->key
                                                   : keys.entity(slot);
    if (new_row == nullptr) return keep_row(table, entity, before_edit, old_row);
    if (old_row == nullptr) return keep_row(table, entity, after_edit, new_row);
    for (const Column& column : table.schema().columns) {
        if (!same_cell(column, old_row, new_row))
            keep_cells(table.shared_schema(), entity, column, old_row + column.offset,
                       new_row + column.offset);
    }
}

void EditStep::keep_row(const Table& table, Entity entity, Side side, const std::byte* row) {
    const Schema& schema = table.schema();
    std::byte* const kept = memory_.allocate(schema.size, schema.alignment);
    schema.copy(kept, row);
    rows_.push_back({table.shared_schema(), entity, side, kept});
    for (const Column& column : schema.columns) heap_bytes_ += heap_bytes_of(column, kept + column.offset);
}

void EditStep::keep_cells(const SchemaPtr& schema, Entity entity, const Column& column,
                          const std::byte* before, const std::byte* after) {
    // Listed first, so that a copy that throws leaks nothing.
    CellChange& change = cells_.emplace_back(CellChange{schema, entity, &column, {}});
    for (const Side side : {before_edit, after_edit}) {
        const std::byte* const cell = side == before_edit ? before : after;
        std::byte* const kept = memory_.allocate(column.ops->size, column.ops->alignment);
        column.ops->copy(kept, cell);
        change.cells[side] = kept;
        heap_bytes_ += heap_bytes_of(column, cell);
    }
}

bool EditStep::CellChange::operator<(const CellChange& other) const {
    if (schema != other.schema && schema->name != other.schema->name)
        return schema->name < other.schema->name;
    if (entity != other.entity)
        return std::pair(entity.slot(), entity) < std::pair(other.entity.slot(), other.entity);
    return std::less<>()(column, other.column);
}

const EditStep::CellChange* EditStep::find_cell(const CellChange& same, std::size_t count) const {
    const CellChange* const end = cells_.data() + count;
    const CellChange* const found = std::lower_bound(cells_.data(), end, same);
    return found != end && !(same < *found) ? found : nullptr;
}

void EditStep::check_keys(const LiveStore& live, Side from, Conflicts& conflicts) const {
    // How many of each ending entity's rows are the edit's.
    std::vector<std::size_t> known_rows(keys_.size());
    for (const RowChange& row : rows_) {
        const KeyChange* const change =
            row.entity && row.side == from ? change_of(row.entity.slot()) : nullptr;
        if (change != nullptr) ++known_rows[static_cast<std::size_t>(change - keys_.data())];
    }
    for (std::size_t i = 0; i < keys_.size(); ++i) {
        const Entity key = keys_[i].key;
        if (keys_[i].side != from) {
            if (live.keys->state(key.slot()) != KeyPage::retired)
                conflicts.add(
                    nullptr, key,
                    live.keys->alive(key) ? "it has come back since" : "its slot is no longer kept");
            continue;
        }
        if (!live.keys->alive(key)) {
            conflicts.add(nullptr, key, "it has been destroyed since");
            continue;
        }
        std::size_t count = 0;
        for (const auto [table, page] : live.keys->page(page_of(key.slot()))->residents)
            count += page->has(offset_of(key.slot())) && is_in_edits(table->schema()) ? 1U : 0U;
        if (count > known_rows[i]) conflicts.add(nullptr, key, "it has gained a row since");
    }
}

Status EditStep::check_unchanged(const LiveStore& live, Side from) const {
    Conflicts conflicts;
    check_keys(live, from, conflicts);
    for (const auto& [schema, entity, side, kept] : rows_) {
        TABULA_LET(table, table_for(live, *schema));
        const bool key_changes = entity && change_of(entity.slot()) != nullptr;
        const std::byte* const row = current_row(*table, entity);
        if (key_changes && !live.keys->alive(entity)) continue;
        if (entity && !live.keys->alive(entity)) {
            conflicts.add(nullptr, entity, "it has been destroyed since");
        } else if ((row != nullptr) != (side == from)) {
            conflicts.add(schema.get(), entity,
                          row != nullptr ? "a row has been added since" : "the row has gone since");
        } else if (row != nullptr) {
            for (const Column& column : schema->columns) {
                if (!same_cell(column, row, kept)) conflicts.add_changed(*schema, entity, column);
            }
        }
    }
    for (const auto& [schema, entity, column, cells] : cells_) {
        TABULA_LET(table, table_for(live, *schema));
        const std::byte* const row = current_row(*table, entity);
        if (row == nullptr) {
            conflicts.add(schema.get(), entity, "the row has gone since");
        } else if (!column->ops->same(row + column->offset, cells[from])) {
            conflicts.add_changed(*schema, entity, *column);
        }
    }
    return conflicts.status();
}

Status EditStep::list_changes(LiveStore& live, Side side, ChangeSet& changes) const {
    for (const KeyChange& change : keys_) {
        if (change.side == side) {
            changes.add_birth(live.keys->shape(change.shape->tables), {}, change.key);
        } else {
            changes.add(KeyEnded{change.key});
            changes.add(SlotFreed{change.slot(), KeyPage::retired});
        }
    }
    for (const RowChange& change : rows_) {
        TABULA_LET(table, table_for(live, *change.schema));
        if (change.side == side) {
            changes.add(RowPut{table, {change.entity}, changes.make_row(*table, change.row)});
        } else {
            changes.add(RowDeleted{table, change.entity, false});
        }
    }
    for (std::span<const CellChange> left = cells_; !left.empty();) {
        const CellChange& first = left.front();
        TABULA_LET(table, table_for(live, *first.schema));
        std::byte* const row = changes.make_row(*table, current_row(*table, first.entity));
        std::vector<const Column*> columns;
        for (; !left.empty() && left.front().schema == first.schema && left.front().entity == first.entity;
             left = left.subspan(1)) {
            const Column* const column = columns.emplace_back(left.front().column);
            column->ops->assign(row + column->offset, left.front().cells[side]);
        }
        changes.add(CellsUpdated{table, first.entity, row, changes.keep(columns)});
    }
    return {};
}

Status EditStep::go_to(LiveStore& live, Side side) const {
    TABULA_TRY(check_unchanged(live, other_than(side)));
    ChangeSet changes(ChangeSet::Kind::exact);
    TABULA_TRY(list_changes(live, side, changes));
    Placement placement;
    return apply(live, changes, placement);
}

void EditStep::list_absent_keys(Side side, std::vector<Entity>& keys) const {
    for (const KeyChange& change : keys_) {
        if (change.side != side) keys.push_back(change.key);
    }
}

Status EditStep::check_followed_by(const EditStep& later) const {
    Conflicts conflicts;
    for (const CellChange& theirs : later.cells_) {
        const CellChange* const ours = find_cell(theirs, cells_.size());
        if (ours != nullptr && !ours->column->ops->same(ours->cells[after_edit], theirs.cells[before_edit]))
            conflicts.add_changed(*ours->schema, ours->entity, *ours->column);
    }
    return conflicts.status();
}

bool EditStep::absorb(const EditStep& later) {
    if (!keys_.empty() || !rows_.empty() || !later.keys_.empty() || !later.rows_.empty()) return false;
    const std::size_t known = cells_.size();
    for (const CellChange& theirs : later.cells_) {
        const Column& column = *theirs.column;
        if (const CellChange* const ours = find_cell(theirs, known)) {
            heap_bytes_ -= std::min(heap_bytes_, heap_bytes_of(column, ours->cells[after_edit]));
            column.ops->assign(ours->cells[after_edit], theirs.cells[after_edit]);
            heap_bytes_ += heap_bytes_of(column, ours->cells[after_edit]);
        } else {
            keep_cells(theirs.schema, theirs.entity, column, theirs.cells[before_edit],
                       theirs.cells[after_edit]);
        }
    }
    std::inplace_merge(cells_.begin(), cells_.begin() + static_cast<std::ptrdiff_t>(known), cells_.end());
    return true;
}

bool EditStep::brings_back_keys(Side side) const {
    return std::ranges::any_of(keys_, [&](const KeyChange& change) { return change.side == side; });
}

std::size_t EditStep::bytes() const {
    return sizeof(*this) + keys_.capacity() * sizeof(KeyChange) + rows_.capacity() * sizeof(RowChange) +
           cells_.capacity() * sizeof(CellChange) + memory_.bytes() + heap_bytes_;
}

}  // namespace tabula::detail
