#include "sql/run/table_definition.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "expr/function.hpp"
#include "sql/bind/binder.hpp"
#include "sql/bind/definitions.hpp"
#include "sql/parse/parser.hpp"

namespace tabula::detail {
namespace {

/// Tabula's own names are exact. Any other name means what it means to SQLite, where INT8 has eight bytes.
ColumnType column_type(std::string_view name) {
    for (unsigned type = 0; type <= static_cast<unsigned>(ColumnType::any); ++type) {
        if (same_name(name, sql_type_names[type])) return static_cast<ColumnType>(type);
    }
    switch (affinity_of(name)) {
    case Affinity::integer: return ColumnType::int64;
    case Affinity::real: return ColumnType::float64;
    case Affinity::text: return ColumnType::text;
    case Affinity::numeric: return ColumnType::numeric;
    default: return ColumnType::any;
    }
}

Status add_enumerators(const ParsedColumn& parsed, ColumnSpec& column) {
    constexpr std::size_t most_flags = 63;
    const std::size_t count = parsed.enumerators.size();
    if (count == 0) return {};
    if (parsed.flags && count > most_flags)
        return fail(ErrorCode::limit, "column {} has more than {} flags", quote(column.name), most_flags);
    column.flags = parsed.flags;
    column.type = parsed.flags && count > 31 ? ColumnType::int64 : ColumnType::int32;
    for (const Name& enumerator : parsed.enumerators) {
        const std::int64_t place = std::ssize(column.enumerators);
        column.enumerators.push_back({enumerator.text, parsed.flags ? std::int64_t{1} << place : place});
    }
    return {};
}

template <class Spec> TableDefinition::ByName<Spec> by_name(Spec spec) {
    std::vector<std::string> names;
    for (const Column* column : std::exchange(spec.columns, {})) names.push_back(column->name);
    return {std::move(spec), std::move(names)};
}

Result<std::shared_ptr<Check>> bind_check(Session& session, const Table& table,
                                          const std::string& condition) {
    struct BoundCheck : Check {
        std::unique_ptr<ParsedStatement> parsed;
        BoundStatement bound;
    };
    auto check = std::make_shared<BoundCheck>();
    TABULA_LET(parsed, parse(check_as_query(table.schema().name, condition)));
    check->parsed = std::move(parsed);
    check->bound.is_check = true;
    Binder binder(session, *check->parsed, check->bound);
    TABULA_LET(query, binder.bind(*std::get<const ParsedQuery*>(check->parsed->body)));
    if (!check->bound.quoted_texts.empty()) {
        const std::string_view copy =
            std::string_view(check->parsed->text).substr(check_query_start.size(), condition.size());
        return bind_check(session, table, with_texts_quoted(session, copy, check->bound.quoted_texts));
    }
    bool plain = check->bound.parameter_count == 0 && !query->grouped && !query->reads_windows();
    walk(*query->outputs[0], [&](const Expr& node) {
        plain = plain && node.op != Op::subquery && (node.op != Op::call || !node.function->varies);
    });
    if (!plain)
        return fail(ErrorCode::invalid,
                    "CHECK ({}) may use only the row's columns and functions that do not vary",
                    abbreviate(condition));
    check->condition = binder.as_number(query->outputs[0]);
    check->text = condition;
    check->is_sql = true;
    return std::shared_ptr<Check>(check);
}

}  // namespace

std::vector<std::string> texts_of(std::span<const Name> names) {
    std::vector<std::string> texts;
    for (const Name& name : names) texts.push_back(name.text);
    return texts;
}

Result<std::vector<const Column*>> find_columns(const Table& table, std::span<const std::string> names) {
    std::vector<const Column*> columns;
    for (const std::string& name : names) {
        TABULA_LET(column, table.schema().column(name));
        columns.push_back(column);
    }
    return columns;
}

TableDefinition TableDefinition::of(const Table& table) {
    TableDefinition definition{table.schema().spec()};
    if (table.rules == nullptr) return definition;
    for (const auto& index : table.rules->upkeep.indexes()) {
        if (index->spec.unique || !index->spec.implied) definition.indexes.push_back(by_name(index->spec));
    }
    for (const Reference& reference : table.rules->references)
        definition.references.push_back(by_name<ReferenceSpec>(reference));
    for (const auto& check : table.rules->checks)
        definition.checks.push_back({check->text, check->declared_with});
    return definition;
}

Status TableDefinition::add(const ParsedColumns& parsed, std::span<const Value> defaults) {
    for (std::size_t i = 0; i < parsed.columns.size(); ++i) {
        const ParsedColumn& column = parsed.columns[i];
        if (same_name(column.name.text, key_column) && table.hidden_key && table.columns.empty()) {
            table.hidden_key = false;
            continue;
        }
        const bool is_hidden =
            same_name(column.name.text, "rowid") && same_name(column.type.text, hidden_rowid_type);
        ColumnSpec& added = table.columns.emplace_back(ColumnSpec{
            column.name.text, column_type(column.type.text), !column.not_null, {}, is_hidden, defaults[i]});
        TABULA_TRY(add_enumerators(column, added));
        added.nested_type = column.nested_type;
        if (!added.nested_type.empty()) added.type = ColumnType::nested;
    }
    for (const ParsedConstraint& constraint : parsed.constraints) {
        using Kind = ParsedConstraint::Kind;
        std::vector<std::string> names = texts_of(constraint.columns);
        if (constraint.kind == Kind::check) {
            checks.push_back({std::string(constraint.condition), constraint.declared_with.text});
        } else if (constraint.kind == Kind::reference) {
            const std::string target =
                same_name(constraint.target.place, key_column) ? "" : constraint.target.text;
            references.push_back({{{},
                                   target,
                                   texts_of(constraint.target_columns),
                                   constraint.on_delete,
                                   constraint.acyclic,
                                   constraint.declared_with.text,
                                   constraint.owner,
                                   constraint.waits,
                                   constraint.on_update,
                                   constraint.is_deferred},
                                  names});
        } else if (std::ranges::none_of(
                       names, [](const std::string& name) { return same_name(name, key_column); })) {
            const bool primary = constraint.kind == Kind::primary_key;
            indexes.push_back({{.name = "",
                                .kind = IndexKind::ordered,
                                .unique = true,
                                .implied = true,
                                .primary = primary},
                               names});
            for (ColumnSpec& column : table.columns) {
                if (primary && names.size() == 1 && same_name(column.name, names[0]) &&
                    column.type == ColumnType::int64)
                    column.nullable = false;
            }
        }
    }
    return {};
}

void TableDefinition::rename(Session& session, const Renaming& renaming) {
    const std::string& from = renaming.column.empty() ? renaming.table : renaming.column;
    const auto rename = [&](std::string& name) { name = same_name(name, from) ? renaming.to : name; };
    for (Condition& check : checks) check.text = renamed_in_check(session, table.name, check.text, renaming);
    if (renaming.column.empty()) {
        for (auto& reference : references) rename(reference.spec.target_table);
        table.name = renaming.to;
        return;
    }
    for (ColumnSpec& column : table.columns) rename(column.name);
    for (Condition& check : checks) rename(check.declared_with);
    for (auto& index : indexes) std::ranges::for_each(index.names, rename);
    for (auto& reference : references) {
        std::ranges::for_each(reference.names, rename);
        rename(reference.spec.declared_with);
        if (same_name(reference.spec.target_table, table.name))
            std::ranges::for_each(reference.spec.target_columns, rename);
    }
}

Status TableDefinition::drop_column(Session& session, const std::string& name) {
    const auto is_it = [&](const std::string& other) { return same_name(other, name); };
    std::erase_if(checks, [&](const Condition& check) { return is_it(check.declared_with); });
    std::erase_if(references, [&](const auto& reference) { return is_it(reference.spec.declared_with); });
    const auto uses_it = [&](const auto& rule) { return std::ranges::any_of(rule.names, is_it); };
    if (std::ranges::any_of(indexes, uses_it) || std::ranges::any_of(references, uses_it))
        return fail(ErrorCode::constraint, "column {} is part of an index or a reference", quote(name));
    for (const Condition& check : checks) {
        if (check_reads(session, table.name, check.text, name))
            return fail(ErrorCode::constraint, "column {} is needed by CHECK ({})", quote(name),
                        abbreviate(check.text));
    }
    std::erase_if(table.columns, [&](const ColumnSpec& column) { return is_it(column.name); });
    return {};
}

Status TableDefinition::apply_rules(Session& session, Table& made) const {
    for (auto [spec, names] : indexes) {
        TABULA_LET(columns, find_columns(made, names));
        spec.columns = columns;
        if (spec.primary && made.rules != nullptr && made.rules->primary_key() != nullptr)
            return fail(ErrorCode::invalid, "table {} has more than one primary key", quote(table.name));
        if (spec.implied) spec.name = default_index_name(made, spec);
        TABULA_TRY(session.live->rulebook.add_index(made, std::move(spec)).status());
    }
    for (const Condition& condition : checks) {
        const Result<std::shared_ptr<Check>> bound = bind_check(session, made, condition.text);
        session.error_place.reset();  // it lies in a text that was made here
        if (!bound && bound.error().code == ErrorCode::not_found && session.reads_dump()) {
            TABULA_TRY(session.leave_out(
                fmt::format("{}: Tabula cannot compute CHECK ({})", table.name, abbreviate(condition.text))));
            continue;
        }
        if (!bound) return bound.error();
        const std::shared_ptr<Check>& check = *bound;
        check->declared_with = condition.declared_with;
        TABULA_TRY(session.live->rulebook.add_check(made, check));
    }
    for (auto [spec, names] : references) {
        TABULA_LET(columns, find_columns(made, names));
        spec.columns = columns;
        TABULA_TRY(session.live->rulebook.add_reference(made, std::move(spec)));
    }
    return {};
}

}  // namespace tabula::detail
