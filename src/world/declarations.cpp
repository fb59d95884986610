// The public functions that declare indexes, constraints and hooks from C++.
#include "expr/typed_expr.hpp"
#include "rules/mutation.hpp"
#include "world/core.hpp"

namespace tabula {
namespace detail {
namespace {

struct TableColumns {
    Table* table = nullptr;
    std::vector<const Column*> columns;
};

Result<TableColumns> resolve_columns(Core& core, std::span<const Node> nodes) {
    TableColumns found;
    for (const Node& node : nodes) {
        if (node.kind != Node::Kind::column || !node) continue;
        TABULA_LET(table, core.resolve(*node.table));
        if (found.table != nullptr && found.table != table) {
            return fail(ErrorCode::invalid, "the columns must be of one table, not of {} and {}",
                        found.table->schema().name, table->schema().name);
        }
        TABULA_LET(columns, columns_of(node, table->schema()));
        found.table = table;
        found.columns.insert(found.columns.end(), columns.begin(), columns.end());
    }
    return found;
}

/// Where the target is an entity or one column, each column of the member refers to it by itself. Where it
/// has several, they refer to those together. `spec` is without its columns and target.
Status declare_reference(Core& core, const Node& from, const Node& to, ReferenceSpec spec) {
    TABULA_LET(own, resolve_columns(core, {&from, 1}));
    TABULA_LET(target, resolve_columns(core, {&to, 1}));
    if (spec.acyclic) TABULA_TRY(column_of(from, own.table->schema()).status());
    const std::size_t width = std::max<std::size_t>(target.columns.size(), 1);
    if (width != 1 && width != own.columns.size()) {
        return fail(ErrorCode::invalid, "this member of {} has {} columns, and its target in {} has {}",
                    own.table->schema().name, own.columns.size(), target.table->schema().name, width);
    }
    return core.journal.atomically([&]() -> Status {
        if (to) {
            spec.target_table = target.table->schema().name;
            for (const Column* column : target.columns) spec.target_columns.push_back(column->name);
            IndexSpec unique{.name = "", .unique = true, .columns = target.columns};
            unique.name = default_index_name(*target.table, unique);
            if (core.rulebook.find_index(unique.name).second == nullptr)
                TABULA_TRY(core.rulebook.add_index(*target.table, unique).status());
        }
        for (std::span left = own.columns; !left.empty(); left = left.subspan(width)) {
            spec.columns.assign(left.data(), left.data() + width);
            TABULA_TRY(core.rulebook.add_reference(*own.table, spec));
        }
        return {};
    });
}

}  // namespace

Status declare_index(HotState& hot, IndexRequest request, std::span<const Node> columns, double cell) {
    return checked(hot, [&](Core& core) -> Status {
        TABULA_LET(found, resolve_columns(core, columns));
        for (const Node& axis : columns) {
            if (request == IndexRequest::spatial && axis)
                TABULA_TRY(column_of(axis, found.table->schema()).status());
        }
        IndexSpec spec{
            .name = "", .unique = request == IndexRequest::unique, .columns = found.columns, .cell = cell};
        if (request == IndexRequest::ordered) spec.kind = IndexKind::ordered;
        if (request == IndexRequest::spatial) spec.kind = IndexKind::spatial;
        spec.name = default_index_name(*found.table, spec);
        return core.rulebook.add_index(*found.table, std::move(spec)).status();
    });
}

Status declare_check(HotState& hot, std::span<const Node> condition) {
    return checked(hot, [&](Core& core) -> Status {
        TABULA_LET(found, resolve_columns(core, condition));
        auto check = std::make_shared<Check>();
        const auto leaf = [&](const Node& node) -> Result<Operand> {
            if (node.kind == Node::Kind::value) return Operand{check->pool.constant(value_of(node))};
            TABULA_LET(columns, columns_of(node, found.table->schema()));
            Operand operand;
            for (const Column* column : columns)
                operand.push_back(check->pool.column(0, *column, column->name));
            return operand;
        };
        TABULA_LET(bound, bind_condition(condition, check->pool, leaf));
        check->condition = bound;
        check->text = to_string(*bound);
        return core.rulebook.add_check(*found.table, std::move(check));
    });
}

Status declare_hook(HotState& hot, const RowType& type, HookKind kind, HookFunction hook,
                    HookConnection* connection) {
    return checked(hot, [&](Core& core) -> Status {
        TABULA_TRY(check_idle(core, "add a hook"));
        TABULA_LET(table, core.resolve(type));
        HookCaller::connect(core.rulebook.add_hook(*table, kind, std::move(hook)), connection);
        return {};
    });
}

Entity look_up(HotState& hot, Node column, Node value) {
    const Table* table = hot.tables.find(column.table->fingerprint);
    if (table == nullptr) return {};
    Datum wanted = value_of(value);
    Core& core = core_of(hot);
    const auto search = [&]() -> Result<Entity> {
        TABULA_LET(found, column_of(column, table->schema()));
        if (found->type == ColumnType::float32) wanted = narrow_to_float(wanted);
        if (found->is_enum()) {
            TABULA_LET(number, enum_value(*found, wanted));
            wanted = number;
        }
        const std::optional<std::uint32_t> slot = first_equal(*table, *found, wanted);
        return slot && !table->schema().singleton ? core.keys->entity(*slot) : Entity{};
    };
    return or_null(core.issue(search()));
}

}  // namespace detail

Status World::drop_index(std::string_view name) {
    return checked(*hot_, [&](detail::Core& core) { return core.rulebook.drop_index(name); });
}

Status World::reference(detail::ColumnArg column, OnDelete on_delete) {
    return checked(*hot_, [&](detail::Core& core) {
        return detail::declare_reference(core, column, detail::no_column, {.on_delete = on_delete});
    });
}

Status World::reference(detail::ColumnArg column, OnDelete on_delete, OwningEnd owner) {
    return checked(*hot_, [&](detail::Core& core) {
        return detail::declare_reference(core, column, detail::no_column,
                                         {.on_delete = on_delete, .declared_owner = owner});
    });
}

Status World::hierarchy(detail::ColumnArg parent, OnDelete on_delete, OwningEnd owner) {
    return checked(*hot_, [&](detail::Core& core) {
        return detail::declare_reference(core, parent, detail::no_column,
                                         {.on_delete = on_delete, .acyclic = true, .declared_owner = owner});
    });
}

Status World::reference(detail::ColumnArg column, detail::ColumnArg target, OnDelete on_delete) {
    return checked(*hot_, [&](detail::Core& core) {
        return detail::declare_reference(core, column, target, {.on_delete = on_delete});
    });
}

Status World::waiting_reference(detail::ColumnArg column, detail::ColumnArg target) {
    return checked(*hot_, [&](detail::Core& core) {
        return detail::declare_reference(core, column, target, {.waits = true});
    });
}

Status World::waiting_reference(detail::ColumnArg column, detail::ColumnArg target, OnDelete on_delete) {
    return checked(*hot_, [&](detail::Core& core) -> Status {
        if (on_delete == OnDelete::refuse)
            return detail::fail(ErrorCode::invalid,
                                "a reference that waits cannot refuse; give no action instead");
        return detail::declare_reference(core, column, target, {.on_delete = on_delete, .waits = true});
    });
}

Status World::hierarchy(detail::ColumnArg parent, OnDelete on_delete) {
    return checked(*hot_, [&](detail::Core& core) {
        return detail::declare_reference(core, parent, detail::no_column,
                                         {.on_delete = on_delete, .acyclic = true});
    });
}

}  // namespace tabula
