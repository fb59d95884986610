#include "console/completion.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "expr/builtins.hpp"
#include "sql/bind/catalog_tables.hpp"
#include "sql/bind/definitions.hpp"
#include "sql/bind/recorded_tables.hpp"
#include "sql/bind/session.hpp"
#include "sql/parse/lexer.hpp"

namespace tabula::detail {
namespace {

constexpr std::string_view other_keywords[] = {
    "analyze",  "asc",      "avg",   "begin",     "by",     "cast",    "coalesce",  "filter",
    "full",     "nocase",   "over",  "partition", "pragma", "release", "right",     "savepoint",
    "window",   "conflict", "count", "cross",     "desc",   "destroy", "end",       "explain",
    "inner",    "key",      "left",  "like",      "local",  "offset",  "recursive", "rename",
    "rollback", "spawn",    "sum",   "total",     "view",   "with"};

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view other) { return same_name(word, other); });
}

}  // namespace

Console::Completions complete_sql(Session& session, std::string_view text) {
    std::vector<Token> tokens;
    for (std::string_view rest = text; !rest.empty();) tokens.push_back(next_token(rest));
    std::erase_if(tokens, [](const Token& token) { return token.kind == Token::Kind::end; });
    std::string_view prefix;
    if (!tokens.empty() &&
        tokens.back().text.data() + tokens.back().text.size() == text.data() + text.size()) {
        if (tokens.back().kind != Token::Kind::word && tokens.back().kind != Token::Kind::symbol)
            return {text.size(), {}};
        if (tokens.back().kind == Token::Kind::word) prefix = tokens.back().text;
        if (!prefix.empty()) tokens.pop_back();
    }
    Console::Completions found{text.size() - prefix.size(), {}};
    const auto offer = [&](std::string_view name, std::string spelling) {
        if (same_name(name.substr(0, prefix.size()), prefix)) found.words.push_back(std::move(spelling));
    };
    const auto offer_columns = [&](const Table& table) {
        offer(key_column, std::string(key_column));
        for (const Column& column : table.schema().columns) offer(column.name, sql_name(column.name));
    };
    const auto table_at = [&](const Token& token) {
        return token.kind == Token::Kind::word || token.kind == Token::Kind::quoted_name
                   ? session.store.find(unquote(token))
                   : nullptr;
    };

    const std::string_view before = tokens.empty() ? "" : tokens.back().text;
    const bool wants_table =
        is_among(before, {"from", "join", "into", "update", "table", "spawn", "references", "schema"});
    const Table* qualifier =
        before == "." && tokens.size() > 1 ? table_at(tokens[tokens.size() - 2]) : nullptr;
    if (qualifier != nullptr) {
        offer_columns(*qualifier);
    } else if (!wants_table) {
        // The columns of the tables that the statement names so far or, if it names none, of all.
        const bool names_any = std::ranges::any_of(tokens, table_at);
        for (const auto& [key, table] : session.store.tables()) {
            if (!names_any || std::ranges::count(tokens, table.get(), table_at) != 0) offer_columns(*table);
        }
    }
    if (before != ".") {
        for (const auto& [key, table] : session.store.tables()) offer(key, sql_name(table->schema().name));
        for (const auto& [key, view] : session.store.views.all()) offer(key, sql_name(key));
        for (const std::string_view name : catalog_table_names) offer(name, std::string(name));
        if (session.recording != nullptr) offer(changes_table_name, std::string(changes_table_name));
    }
    if (before != "." && !wants_table) {
        const auto offer_keyword = [&](std::string_view keyword) {
            std::string spelling(keyword);
            if (prefix.empty() || lower(prefix[0]) != prefix[0])
                std::ranges::transform(keyword, spelling.begin(), upper);
            offer(keyword, std::move(spelling));
        };
        std::ranges::for_each(all_reserved_words(), offer_keyword);
        std::ranges::for_each(other_keywords, offer_keyword);
        for (const std::string_view name : builtin_names()) offer(name, std::string(name));
        for (const Session::HostFunction& function : session.functions)
            offer(function.name, function.own_name);
    }
    std::ranges::sort(found.words);
    found.words.erase(std::unique(found.words.begin(), found.words.end()), found.words.end());
    return found;
}

}  // namespace tabula::detail
