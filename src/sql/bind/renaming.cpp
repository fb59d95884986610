#include "sql/bind/renaming.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "sql/bind/binder.hpp"
#include "sql/bind/definitions.hpp"
#include "sql/parse/parser.hpp"

namespace tabula::detail {
namespace {

/// The places of the uses lie in `condition`.
std::vector<NameUse> uses_in_check(Session& session, std::string_view table, std::string_view condition) {
    const Result<std::unique_ptr<ParsedStatement>> parsed = parse(check_as_query(table, condition));
    if (!parsed) return {};
    const std::string_view copy =
        std::string_view((*parsed)->text).substr(check_query_start.size(), condition.size());
    BoundStatement bound;
    std::vector<NameUse> uses =
        Binder(session, **parsed, bound).survey(*std::get<const ParsedQuery*>((*parsed)->body));
    std::erase_if(uses, [&](const NameUse& use) { return !lies_in(use.place, copy); });
    for (NameUse& use : uses)
        use.place =
            condition.substr(static_cast<std::size_t>(use.place.data() - copy.data()), use.place.size());
    return uses;
}

void add_uses(const Name& table, std::span<const Name> columns, std::vector<NameUse>& uses) {
    uses.push_back({table.place, table.text});
    for (const Name& column : columns) uses.push_back({column.place, table.text, column.text});
}

std::vector<NameUse> uses_in(Session& session, const ParsedStatement& statement) {
    std::vector<NameUse> uses;
    if (const auto* create = std::get_if<ParsedCreate>(&statement.body)) {
        BoundStatement bound;
        if (create->object == SchemaObject::view)
            return Binder(session, statement, bound).survey(*create->query);
        if (create->object == SchemaObject::index) add_uses(create->table, create->column_names, uses);
    } else if (const auto* alter = std::get_if<ParsedAlter>(&statement.body)) {
        for (const ParsedConstraint& constraint : alter->constraints) {
            add_uses(alter->table, constraint.columns, uses);
            if (constraint.target && !same_name(constraint.target.place, key_column))
                add_uses(constraint.target, constraint.target_columns, uses);
            if (constraint.kind == ParsedConstraint::Kind::check)
                std::ranges::move(uses_in_check(session, alter->table.text, constraint.condition),
                                  std::back_inserter(uses));
        }
    }
    return uses;
}

/// Replacements, by the offset of the part that each replaces.
using Edits = std::map<std::size_t, std::pair<std::size_t, std::string>>;

Edits edits_for(std::string_view text, std::span<const NameUse> uses, const Renaming& renaming) {
    // After REFERENCES, a bare `entity` would mean any entity.
    const std::string name = same_name(renaming.to, key_column) ? quote(renaming.to) : sql_name(renaming.to);
    Edits edits;
    for (const NameUse& use : uses) {
        if (same_name(use.table, renaming.table) && same_name(use.column, renaming.column) &&
            lies_in(use.place, text))
            edits[static_cast<std::size_t>(use.place.data() - text.data())] = {use.place.size(), name};
    }
    return edits;
}

std::string edited(std::string_view text, const Edits& edits) {
    // Quotes may have been all that kept the old name apart from its neighbours.
    const auto gap = [&](std::size_t at) {
        return at < text.size() &&
                       std::string_view(" \t\r\n(),.;=<>+-*/").find(text[at]) == std::string_view::npos
                   ? " "
                   : "";
    };
    std::string result;
    std::size_t done = 0;
    for (const auto& [offset, edit] : edits) {
        result.append(text.substr(done, offset - done)).append(gap(offset - 1)).append(edit.second);
        done = offset + edit.first;
        result.append(gap(done));
    }
    return result.append(text.substr(done));
}

}  // namespace

std::string renamed_in(Session& session, const ParsedStatement& statement, const Renaming& renaming) {
    const std::string_view text = statement.text;
    Edits edits = edits_for(text, uses_in(session, statement), renaming);
    const auto* alter = std::get_if<ParsedAlter>(&statement.body);
    if (alter != nullptr && !alter->constraints.empty() && same_name(alter->table.text, renaming.table)) {
        const Name& owner = alter->constraints[0].declared_with;
        if (owner && same_name(owner.text, renaming.column))
            edits[static_cast<std::size_t>(owner.place.data() - text.data())] = {
                owner.place.size(), quote(std::string(column_constraint_prefix) + renaming.to)};
    }
    return edited(text, edits);
}

std::string with_texts_quoted(const Session& session, std::string_view text,
                              std::span<const std::string_view> words) {
    Edits edits;
    for (const std::string_view word : words) {
        edits[static_cast<std::size_t>(word.data() - text.data())] = {
            word.size(), quote(unquote({Token::Kind::quoted_name, word}), '\'')};
        session.input.notes->push_back(
            fmt::format("no column is called {}, so it is taken for a text", abbreviate(word)));
    }
    return edited(text, edits);
}

std::string renamed_in_check(Session& session, std::string_view table, const std::string& condition,
                             const Renaming& renaming) {
    return edited(condition, edits_for(condition, uses_in_check(session, table, condition), renaming));
}

bool names_column(Session& session, const ParsedStatement& statement, std::string_view table,
                  std::string_view column) {
    return std::ranges::any_of(uses_in(session, statement), [&](const NameUse& use) {
        return same_name(use.table, table) && same_name(use.column, column) &&
               lies_in(use.place, statement.text);
    });
}

bool check_reads(Session& session, std::string_view table, const std::string& condition,
                 std::string_view column) {
    return std::ranges::any_of(uses_in_check(session, table, condition),
                               [&](const NameUse& use) { return same_name(use.column, column); });
}

}  // namespace tabula::detail
