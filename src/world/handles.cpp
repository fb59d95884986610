// The public functions of handles, and of the queries that are made of them.
#include <tabula/handles.hpp>

#include "base/text.hpp"
#include "expr/typed_expr.hpp"
#include "rules/mutation.hpp"
#include "world/core.hpp"

namespace tabula {
namespace detail {
namespace {

Status check_table(const TableLink& link) {
    return link.table->dropped() ? fail(ErrorCode::not_found, "there is no table {} now", quote(link.name))
                                 : Status();
}

Status check_column(const ColumnLink& link) {
    TABULA_TRY(check_table(link));
    return link.column == nullptr ? link.table->schema().column(link.column_name).status() : Status();
}

/// Null if there is none.
std::byte* row_of(const Table& table, Entity entity) {
    if (table.schema().singleton) return entity ? nullptr : table.find(singleton_slot);
    return table.page_with(entity) != nullptr ? table.find(entity.slot()) : nullptr;
}

Status show_cell(const ColumnLink& link, const Column& column, const std::byte* row, bool as_number,
                 FunctionRef<bool(const ResultCell&)> fn) {
    Arena text;
    const Datum value = as_number ? read_raw(column, row, text) : read_cell(column, row, text);
    if (value.is_null() || fn({value.as.large, value.size, value.type})) return {};
    // An enum's name is no number, but its value is.
    if (column.is_enum()) {
        const Datum number = read_raw(column, row, text);
        if (fn({number.as.large, 0, number.type})) return {};
    }
    return fail(ErrorCode::mismatch, "{}.{}: {} does not fit the type that was asked for", link.name,
                column.name, describe(value));
}

Status write(LiveStore& live, const ColumnLink& link, Entity entity, Datum value) {
    TABULA_TRY(check_column(link));
    if (live.in_hook)
        return fail(ErrorCode::busy, "a hook cannot change the world; queue the change in Commands");
    Table& table = *link.table;
    const Term term = term_to_write(&table);
    if (Status allowed = admit(live, &term, 1); failed(allowed)) return allowed;
    std::byte* const row = row_of(table, entity);
    if (row == nullptr) return missing_row(live, entity, link.name);
    const std::uint32_t slot = slot_of_row(entity);
    const auto store = [&] {
        const Status written = write_cell(*link.column, row, value);
        return written ? Status() : within(link.name, written.error());
    };
    TABULA_TRY(check_copyable(table.schema()));
    if (has_hook(table, HookKind::replace)) {
        if (Status alone = live.check_alone(); failed(alone)) return alone;
        return live.journal.atomically([&]() -> Status {
            live.journal.remember(table, slot);
            TABULA_TRY(store());
            live.journal.written(table, slot);
            return {};
        });
    }
    LoopLock lock(live, &term, 1);
    before_write(live, table, *table.page(page_of(slot)), slot);
    TABULA_TRY(store());
    return lock.end();
}

}  // namespace

void read_linked(const ColumnLink& link, Entity entity, bool as_number,
                 FunctionRef<bool(const ResultCell&)> fn) {
    const auto read = [&]() -> Status {
        TABULA_TRY(check_column(link));
        const Term term = term_to_read(link.table);
        if (Status allowed = admit(*link.hot, &term, 1); failed(allowed)) return allowed;
        const std::byte* row = row_of(*link.table, entity);
        return row != nullptr ? show_cell(link, *link.column, row, as_number, fn) : Status();
    };
    live_store_of(*link.hot).issue(read());
}

void read_linked(const ColumnLink& link, const Schema* schema, const void* row, bool as_number,
                 FunctionRef<bool(const ResultCell&)> fn) {
    const auto read = [&]() -> Status {
        if (row == nullptr) return {};
        if (!same_name(schema->name, link.name))
            return fail(ErrorCode::invalid, "a column of {} was asked for in a row of {}", link.name,
                        schema->name);
        // The row may be from before the column was added.
        const Column* column = schema == &link.table->schema() ? link.column : schema->find(link.column_name);
        return column != nullptr ? show_cell(link, *column, static_cast<const std::byte*>(row), as_number, fn)
                                 : Status();
    };
    live_store_of(*link.hot).issue(read());
}

Status write_linked(const ColumnLink& link, Entity entity, const Node& value) {
    return live_store_of(*link.hot).issue(write(live_store_of(*link.hot), link, entity, value_of(value)));
}

Node value_node_of(const Value& value) {
    const Datum datum = Datum::of(value);
    Node node = value_node(datum.has_data() ? datum.view() : "");
    node.type = datum.type;
    if (!datum.has_data()) node.bits = datum.as.large;
    return node;
}

}  // namespace detail

using detail::Core;

Result<TableHandle> World::table(std::string_view name) {
    return checked(*hot_, [&](Core& core) -> Result<TableHandle> {
        TABULA_LET(found, core.store.table(name));
        return TableHandle(core.links.link_to(core, *found));
    });
}

Result<ColumnHandle> TableHandle::column(std::string_view name) const {
    return checked(*link_->hot, [&](Core& core) -> Result<ColumnHandle> {
        TABULA_TRY(detail::check_table(*link_));
        TABULA_LET(found, link_->table->schema().column(name));
        return ColumnHandle(core.links.link_to(*link_, *found));
    });
}

Result<TableChanges> TableHandle::changes() const {
    return checked(*link_->hot, [&](Core&) -> Result<TableChanges> {
        TABULA_TRY(detail::check_table(*link_));
        if (!link_->table->schema().is_transient()) return TableChanges(*link_);
        return detail::fail(ErrorCode::invalid, "the transient table {} has no change feed",
                            detail::quote(link_->name));
    });
}

Result<ColumnSpec> ColumnHandle::spec() const {
    if (Status found = detail::check_column(*link_); detail::failed(found))
        return live_store_of(*link_->hot).issue(std::move(found));
    return ColumnSpec(*link_->column);
}

Result<unsigned> TableQuery::list_terms(detail::Term* terms) const {
    using namespace detail;
    if (with_.size() + without_.size() >= max_terms)
        return fail(ErrorCode::limit, "a query joins at most {} tables", max_terms - 1);
    HotState& hot = *with_[0].link_->hot;
    unsigned count = 0;
    for (const std::vector<TableHandle>* handles : {&with_, &without_}) {
        for (const TableHandle handle : *handles) {
            const TableLink& link = *handle.link_;
            TABULA_TRY(check_table(link));
            if (link.hot != &hot)
                return fail(ErrorCode::invalid, "the tables of a query belong to different worlds");
            if (link.table->schema().singleton)
                return fail(ErrorCode::invalid, "the singleton {} has no entities to query",
                            quote(link.name));
            terms[count++] = {link.table, handles == &with_ ? Role::required : Role::excluded, false, false,
                              false};
        }
    }
    if (std::ranges::count(terms, terms + count, hot.inactive, &Term::table) == 0)
        terms[count++] = {hot.inactive, Role::excluded, false, false, false};
    return count;
}

Status TableQuery::each_run(detail::FunctionRef<bool(std::span<const Entity>)> fn) const {
    detail::HotState& hot = *with_[0].link_->hot;
    detail::Term terms[detail::max_terms];
    Result<unsigned> count = live_store_of(hot).issue(list_terms(terms));
    if (detail::failed(count)) return std::move(count).status();
    detail::Loop loop(hot, terms, *count, nullptr);
    Entity entities[detail::page_slots];
    while (loop.next_page() && fn({entities, loop.list_page_entities(entities)})) {
    }
    return loop.finish();
}

std::size_t TableQuery::count() const {
    detail::HotState& hot = *with_[0].link_->hot;
    detail::Term terms[detail::max_terms];
    const Result<unsigned> count = live_store_of(hot).issue(list_terms(terms));
    return detail::failed(count) ? 0 : detail::Loop(hot, terms, *count, nullptr).count();
}

}  // namespace tabula
