#include "record/replayer.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "timeline/delta_body.hpp"

namespace tabula::detail {

Status Replayer::enter(const Block& block, std::size_t bytes) {
    allowance_.earn(bytes);
    if (!block.key && block.catalog == catalog_) return {};
    if (block.key) store_ = std::make_unique<Store>(nullptr, first_local_page);
    if (block.catalog != catalog_) TABULA_TRY(read_catalog(*block.catalog));
    catalog_ = block.catalog;
    return make_tables();
}

Status Replayer::read_catalog(const RecordedCatalog& catalog) {
    const Result<CatalogContent> content = catalog.read();
    if (!content) return within("its list of tables", content.error());
    tables_.clear();
    for (SchemaPtr schema : content->tables) {
        const std::size_t place = tables_.size();
        if (scope_.in_own_types && !catalog.own_tables.empty() && catalog.own_tables[place]->can_construct())
            schema = catalog.own_tables[place];
        Played& played = tables_.emplace_back(Played{schema});
        if ((!scope_.tables || scope_.tables->contains(lower(schema->name))) &&
            !(scope_.entity && schema->singleton))
            played.format.emplace(*schema);
    }
    return {};
}

/// A table keeps its rows from one catalog to the next, if it is laid out alike.
Status Replayer::make_tables() {
    std::set<const Table*> staying;
    for (Played& played : tables_) {
        played.table = store_->find(played.schema->name);
        played.last_page = 0;
        if (played.table != nullptr && !played.table->schema().has_layout_of(*played.schema))
            played.table = nullptr;
        if (played.table != nullptr) staying.insert(played.table);
    }
    std::vector<Table*> going;
    for (const auto& [name, table] : store_->tables()) {
        if (!staying.contains(table.get())) going.push_back(table.get());
    }
    for (Table* table : going) {
        table->clear();
        store_->drop(*table);
    }
    store_->free_dropped([](const Table&) { return false; });
    for (Played& played : tables_) {
        if (played.table != nullptr || !played.format) continue;
        TABULA_LET(added, store_->add(played.schema));
        added->clear();  // a singleton's defaults
        played.table = added;
    }
    return {};
}

Status Replayer::play(WireReader& in, ChangeVisitor* visitor) {
    visitor_ = visitor;
    if (WireReader keys(in.blob()); keys.left() != 0) {
        TABULA_TRY(read_key_changes(
            keys, store_->keys,
            [&](std::uint32_t slot, std::uint32_t state, Shape* shape) {
                return change_slot(slot, state, shape);
            },
            [&](std::uint32_t index, Shape& shape) {
                KeyPage* const page = store_->keys.page(index);
                if (page != nullptr && page->shape != nullptr && page->shape != &shape)
                    store_->keys.set_shape(*page, shape);
            }));
        if (keys.failed()) return malformed_at(keys);
    }
    while (const std::uint64_t number = in.number()) {
        if (number > tables_.size()) return malformed_at(in);
        Played& played = tables_[static_cast<std::size_t>(number - 1)];
        const WireReader records(in.blob());
        if (played.table == nullptr) continue;
        if (const Status read = play_records(played, records); !read)
            return within(played.schema->name, read.error());
    }
    return in.failed() ? malformed_at(in) : Status();
}

Status Replayer::change_slot(std::uint32_t slot, std::uint32_t state, Shape* shape) {
    Keys& keys = store_->keys;
    // Blocks that do not touch the one entity are skipped, so others in its slot are taken for none.
    if (scope_.entity && slot != scope_.entity->slot()) return {};
    if (scope_.entity && state != scope_.entity->generation()) state = KeyPage::dead;
    const std::uint32_t old = keys.state(slot);
    if (state == old) return {};
    if (const std::uint32_t index = page_of(slot); keys.page(index) == nullptr) {
        allowance_.spend(Allowance::page_cost(index) +
                         Allowance::directory_cost(index - std::min(index, keys.page_count())));
        TABULA_TRY(allowance_.check());
    }
    const bool is_born = state < KeyPage::dead;
    if (old < KeyPage::dead) {
        KeyPage& page = *keys.page(page_of(slot));
        // Backwards, because a table leaves the list when it loses its last row here.
        for (std::size_t i = page.residents.size(); i-- > 0;) {
            if (page.residents[i].page->has(offset_of(slot)))
                remove_row(*page.residents[i].table, {slot, old});
        }
        if (visitor_ != nullptr) visitor_->key({slot, old}, false);
        keys.release(page, offset_of(slot), is_born ? KeyPage::dead : state);
    } else if (!is_born) {
        keys.set_free_state(slot, state);
    }
    if (is_born) keys.take_at({slot, state}, *shape);
    if (is_born && visitor_ != nullptr) visitor_->key({slot, state}, true);
    return {};
}

void Replayer::remove_row(Table& table, Entity entity) {
    const std::uint32_t slot = slot_of_row(entity);
    if (visitor_ != nullptr) visitor_->row(table.schema(), entity, table.find(slot), nullptr);
    table.erase(*table.page(page_of(slot)), slot);
}

Status Replayer::play_records(Played& played, WireReader in) {
    Table& table = *played.table;
    const bool is_singleton = played.schema->singleton;
    for (RecordReader record(in, *played.format, is_singleton ? 1 : first_local_slot); record.next();) {
        const std::uint32_t slot = record.slot();
        if (scope_.entity && slot > scope_.entity->slot()) break;
        if (scope_.entity && (slot != scope_.entity->slot() || !store_->keys.alive(*scope_.entity))) {
            record.skip_cells();
            continue;
        }
        const std::uint32_t state = is_singleton ? 0 : store_->keys.state(slot);
        if (state >= KeyPage::dead || (table.find(slot) == nullptr) != (record.kind() == RowRecord::insert))
            return malformed_at(in);
        const Entity entity = is_singleton ? Entity{} : Entity(slot, state);
        if (record.kind() == RowRecord::remove) {
            remove_row(table, entity);
        } else {
            TABULA_TRY(record.kind() == RowRecord::insert ? insert_row(played, entity, record)
                                                          : update_row(table, entity, record));
        }
    }
    return in.failed() ? malformed_at(in) : Status();
}

Status Replayer::insert_row(Played& played, Entity entity, RecordReader& record) {
    const std::uint32_t slot = slot_of_row(entity);
    if (page_of(slot) > played.last_page) {
        allowance_.spend(
            Allowance::directory_cost(page_of(slot) - std::exchange(played.last_page, page_of(slot))));
        TABULA_TRY(allowance_.check());
    }
    const LooseRow row(*played.schema);
    TABULA_TRY(record.read_cells(row.data()));
    const std::byte* const inserted = played.table->insert(slot, row.data());
    if (visitor_ != nullptr) visitor_->row(*played.schema, entity, nullptr, inserted);
    return {};
}

Status Replayer::update_row(Table& table, Entity entity, RecordReader& record) {
    const std::uint32_t slot = slot_of_row(entity);
    std::byte* const row = table.find(slot);
    table.mark_written(*table.page(page_of(slot)), slot);
    if (visitor_ == nullptr) return record.read_cells(row);
    const LooseRow before(table.schema(), row);
    TABULA_TRY(record.read_cells(row));
    visitor_->row(table.schema(), entity, before.data(), row);
    return {};
}

}  // namespace tabula::detail
