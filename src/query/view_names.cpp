#include "query/view_names.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "expr/typed_expr.hpp"
#include "rules/rules.hpp"

namespace tabula::detail {

ViewNames::ViewNames(std::span<const Term> terms) {
    unsigned side = 0;
    for (const Term& term : terms) {
        if (term.starts_side && &term != terms.data()) ++side;
        if (term.role == Role::optional && !term.reads) continue;
        Source source;
        source.table = term.table;
        source.role = term.role;
        source.side = side;
        source.name = term.table->schema().name;
        if (std::ranges::count(sources_, term.table, &Source::table) != 0)
            source.name += std::to_string(source.side + 1);
        if (term.reads) read_.push_back(static_cast<unsigned>(sources_.size()));
        sources_.push_back(std::move(source));
    }
}

unsigned ViewNames::key_source(unsigned side) const {
    const auto found = std::ranges::find_if(
        sources_, [&](const Source& source) { return source.side == side && source.role == Role::required; });
    return static_cast<unsigned>(found - sources_.begin());
}

std::vector<unsigned> ViewNames::sources_read(Sides sides) const {
    std::vector<unsigned> read = read_;
    std::erase_if(read, [&](unsigned source) {
        return sources_[source].side < sides.first || sources_[source].side > sides.last;
    });
    return read;
}

std::string ViewNames::label(unsigned source, std::string_view column) const {
    return sources_.size() == 1 ? std::string(column) : fmt::format("{}.{}", sources_[source].name, column);
}

template <class Wanted> std::optional<unsigned> ViewNames::find_source(Sides sides, Wanted wanted) const {
    for (auto number = static_cast<unsigned>(sources_.size()); number-- > 0;) {
        const Source& source = sources_[number];
        if (source.side >= sides.first && source.side <= sides.last && source.role != Role::excluded &&
            wanted(*source.table))
            return number;
    }
    return std::nullopt;
}

Result<SourceColumns> ViewNames::member(const Node& node, Sides sides) const {
    if (node.side != Node::any_side)
        sides = {std::max<unsigned>(sides.first, node.side), std::min<unsigned>(sides.last, node.side)};
    const std::optional<unsigned> source = find_source(sides, [&](const Table& table) {
        return table.schema().cpp != nullptr && table.schema().cpp->fingerprint == node.table->fingerprint;
    });
    if (!source) {
        return fail(ErrorCode::invalid,
                    "a column of {0} is used where the query lacks that table; add With<...> for {0}",
                    node.table->name.text);
    }
    TABULA_LET(columns, columns_of(node, schema_of(*source)));
    return SourceColumns{*source, std::move(columns)};
}

Result<SourceColumns> ViewNames::column(const Node& node, Sides sides) const {
    TABULA_LET(found, member(node, sides));
    TABULA_TRY(column_of(node, schema_of(found.source)).status());
    return found;
}

Result<SourceColumns> ViewNames::entity_column(const Node& node, Sides sides) const {
    TABULA_LET(found, column(node, sides));
    if (found.columns[0]->type == ColumnType::entity) return found;
    return fail(ErrorCode::invalid, "{}.{} is not an Entity", schema_of(found.source).name,
                found.columns[0]->name);
}

Result<SourceColumns> ViewNames::point(std::span<const Node> axes, Sides sides) const {
    SourceColumns made;
    for (const Node& axis : axes) {
        if (!axis) continue;
        TABULA_LET(found, column(axis, sides));
        if (!found.columns[0]->is_number() || (!made.columns.empty() && found.source != made.source))
            return fail(ErrorCode::invalid, "a point's axes must be number columns of one table");
        made.source = found.source;
        made.columns.push_back(found.columns[0]);
    }
    return made;
}

Result<SourceColumns> ViewNames::target_of(const SourceColumns& from, Sides sides) const {
    const Table& table = *sources_[from.source].table;
    const Column& first = *from.columns[0];
    if (from.columns.size() == 1 && first.type == ColumnType::entity)
        return SourceColumns{key_source(sides.last)};
    static const std::list<Reference> no_references;
    for (const Reference& reference : table.rules != nullptr ? table.rules->references : no_references) {
        if (reference.columns != from.columns || reference.target_index == nullptr) continue;
        const std::optional<unsigned> target =
            find_source(sides, [&](const Table& each) { return &each == reference.target; });
        if (target) return SourceColumns{*target, reference.targets};
        return fail(ErrorCode::invalid, "the query lacks {}, which {} refers to", reference.target_table,
                    first.name);
    }
    if (from.columns.size() != 1) {
        return fail(ErrorCode::invalid,
                    "the columns {} to {} of {} are not one declared reference; name one of them", first.name,
                    from.columns.back()->name, table.schema().name);
    }
    return fail(ErrorCode::invalid, "{}.{} is neither an Entity nor a declared reference",
                table.schema().name, first.name);
}

}  // namespace tabula::detail
