#include "sqlite/file_rules.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "sql/bind/views.hpp"
#include "sql/parse/parser.hpp"
#include "sql/run/prepared.hpp"

namespace tabula::detail {
namespace {

using ParsedPtr = std::shared_ptr<const ParsedStatement>;

bool calls_missing_function(Session& session, const ParsedStatement& parsed) {
    const std::vector<std::string_view> known = function_names(session);
    return std::ranges::any_of(parsed.exprs, [&](const ParsedExpr& expr) {
        return expr.kind == ParsedExpr::Kind::call && std::ranges::count(known, lower(expr.name.text)) == 0;
    });
}

Status add_rule(Session& session, const ParsedPtr& parsed, FileRules& rules, Allowance& allowance) {
    const auto* create = std::get_if<ParsedCreate>(&parsed->body);
    const auto* alter = std::get_if<ParsedAlter>(&parsed->body);
    if (create != nullptr && create->object == SchemaObject::view && !parsed->explain) {
        // It is bound only when it is read, since it may need tables and functions that only the game has.
        const std::string& name = create->name.text;
        TABULA_TRY(make_schema(TableSpec{name}).status());
        if (session.store.find(name) == nullptr && !session.store.views.all().contains(lower(name)))
            set_view(*session.live, name, parsed);
        return {};
    }
    const bool adds = create != nullptr
                          ? create->object == SchemaObject::index
                          : alter != nullptr && alter->columns.empty() && !alter->constraints.empty();
    if (!adds || parsed->explain) return fail(ErrorCode::invalid, "it is no index, constraint or view");
    TABULA_LET(table, session.store.table(create != nullptr ? create->table.text : alter->table.text));
    if (rules.of_save && table->schema().origin != Origin::save) return {};
    if (!rules.only.empty() && std::ranges::count(rules.only, table) == 0) return {};
    const auto keep_dormant = [&] {
        rules.dormant.emplace_back(table->schema().name, parsed->text);
        return Status();
    };
    const ParsedConstraint* reference = reference_in(*parsed);
    if (reference != nullptr && !same_name(reference->target.place, key_column) &&
        session.store.find(reference->target.text) == nullptr)
        return rules.of_save ? keep_dormant() : session.store.table(reference->target.text).status();
    if (rules.of_save && calls_missing_function(session, *parsed)) return keep_dormant();
    allowance.spend(Allowance::rule_cost(parsed->exprs.size(), table->size(), session.store.keys.page_count(),
                                         session.live->rulebook.all().size()));
    TABULA_TRY(allowance.check());
    Prepared prepared(session, parsed);
    TABULA_TRY(prepared.refresh());
    Status added = prepared.collect({}).status();
    const bool points_outside =
        rules.of_part && reference != nullptr && !added && added.error().code == ErrorCode::constraint;
    return points_outside ? keep_dormant() : std::move(added);
}

}  // namespace

Status add_file_rules(Session& session, FileRules& rules, Allowance& allowance,
                      std::vector<std::string>& notes) {
    const auto leave_out = [&](std::string_view statement, const Error& error) {
        // Another build, with more room on its stack, can still use it.
        const bool kept = rules.of_save && error.code == ErrorCode::limit;
        if (kept) rules.dormant.emplace_back("", statement);
        notes.push_back(
            fmt::format("{} {}: {}", kept ? "kept for later saves, but not in force:" : "left out",
                        abbreviate(statement, 160), error.message.substr(0, error.message.find('\n'))));
    };
    std::vector<ParsedPtr> statements;
    for (const std::string& statement : rules.statements) {
        allowance.spend(Allowance::parsing_cost(statement));
        TABULA_TRY(allowance.check());
        Result<std::unique_ptr<ParsedStatement>> parsed = parse_saved_rule(statement);
        if (parsed) (*parsed)->from_file = true;
        parsed ? statements.push_back(std::move(*parsed)) : leave_out(statement, parsed.error());
    }
    // A reference needs its target's unique index.
    std::ranges::stable_partition(statements,
                                  [](const ParsedPtr& parsed) { return reference_in(*parsed) == nullptr; });
    for (const ParsedPtr& rule : statements) {
        Status added = add_rule(session, rule, rules, allowance);
        TABULA_TRY(allowance.check());
        if (added) continue;
        if (rules.of_save && added.error().code == ErrorCode::constraint) return added;
        leave_out(rule->text, added.error());
    }
    return {};
}

}  // namespace tabula::detail
