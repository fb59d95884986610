#include "sqlite/file_rules.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "sql/parser.hpp"
#include "sql/prepared.hpp"
#include "sql/session.hpp"

namespace tabula::detail {
namespace {

using ParsedPtr = std::shared_ptr<const ParsedStatement>;

/// Null unless the statement adds a reference.
const ParsedConstraint* reference_in(const ParsedPtr& parsed) {
    const auto* alter = std::get_if<ParsedAlter>(&parsed->body);
    if (alter == nullptr || alter->constraints.empty()) return nullptr;
    return alter->constraints[0].kind == ParsedConstraint::Kind::reference ? alter->constraints.data()
                                                                           : nullptr;
}

Status add_rule(Core& core, const ParsedPtr& parsed, FunctionRef<bool(const Table&)> is_new,
                Allowance& allowance) {
    const auto* create = std::get_if<ParsedCreate>(&parsed->body);
    const auto* alter = std::get_if<ParsedAlter>(&parsed->body);
    if (create != nullptr && create->object == SchemaObject::view && !parsed->explain) {
        // It is bound only when it is read, since it may need tables and functions that only the game has.
        const std::string& name = create->name.text;
        TABULA_TRY(make_schema(TableSpec{name}).status());
        allowance.spend(Views::of(core).size() * 128);
        if (core.store.find(name) == nullptr && !Views::of(core).contains(lower(name)))
            Views::set(core, name, parsed);
        return {};
    }
    const bool adds = create != nullptr
                          ? create->object == SchemaObject::index
                          : alter != nullptr && alter->columns.empty() && !alter->constraints.empty();
    if (!adds || parsed->explain) return fail(ErrorCode::invalid, "it is no index, constraint or view");
    const Table* table = core.store.find(create != nullptr ? create->table.text : alter->table.text);
    if (table == nullptr || !is_new(*table)) return {};
    const ParsedConstraint* reference = reference_in(parsed);
    if (reference != nullptr && !same_name(reference->target.place, key_column))
        TABULA_TRY(core.store.table(reference->target.text).status());
    constexpr std::size_t index_entry = 48;
    allowance.spend((table->size() + core.keys->page_count() + core.rulebook.all().size()) * index_entry +
                    parsed->exprs.size() * (table->size() + 256) * 16);
    TABULA_TRY(allowance.check());
    Prepared prepared(core, parsed);
    TABULA_TRY(prepared.refresh());
    return prepared.collect({}).status();
}

}  // namespace

Status add_file_rules(Core& core, std::span<const std::string> statements,
                      FunctionRef<bool(const Table&)> is_new, bool must_hold, Allowance& allowance,
                      std::vector<std::string>& notes) {
    const auto leave_out = [&](std::string_view statement, const Error& error) {
        notes.push_back(fmt::format("left out {}: {}", abbreviate(statement, 160),
                                    error.message.substr(0, error.message.find('\n'))));
    };
    std::vector<ParsedPtr> rules;
    for (const std::string& statement : statements) {
        allowance.spend(statement.size() * 128);
        TABULA_TRY(allowance.check());
        Result<std::unique_ptr<ParsedStatement>> parsed = parse(statement);
        parsed ? rules.push_back(std::move(*parsed)) : leave_out(statement, parsed.error());
    }
    // A reference needs its target's unique index.
    std::ranges::stable_partition(rules,
                                  [](const ParsedPtr& parsed) { return reference_in(parsed) == nullptr; });
    for (const ParsedPtr& rule : rules) {
        Status added = add_rule(core, rule, is_new, allowance);
        TABULA_TRY(allowance.check());
        if (added) continue;
        if (must_hold && added.error().code == ErrorCode::constraint) return added;
        leave_out(rule->text, added.error());
    }
    return {};
}

}  // namespace tabula::detail
