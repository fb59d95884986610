// What scripts for SQLite hold and Tabula lacks. The parser passes over it and lists it. A console then makes
// a note of each, and any other caller gets an error.
#include "base/error.hpp"
#include "base/text.hpp"
#include "sql/parse/parser.hpp"

namespace tabula::detail {

void Parser::omit(std::string_view start, std::string what, std::string name) {
    statement_.omissions.push_back({since(start), std::move(what), std::move(name)});
}

void Parser::skip_to_end() {
    while (token_.kind != Token::Kind::end && !at(";")) advance();
}

void Parser::skip_brackets() {
    std::size_t depth = 0;
    do {
        if (token_.kind == Token::Kind::end) return expected("a closing bracket");
        if (at("(")) ++depth;
        if (at(")")) --depth;
        advance();
    } while (depth != 0);
}

bool Parser::omitted_statement() {
    const std::string_view start = token_.text;
    if (at("ANALYZE") || at("VACUUM") || at("REINDEX")) {
        advance();
        omit(start, fmt::format("{} has nothing to do in Tabula", start));
        skip_to_end();
        return true;
    }
    if (!at("CREATE") && !at("DROP")) return false;
    const bool creates = at("CREATE");
    const Token kind = peek(is(peek(), "TEMP") || is(peek(), "TEMPORARY") ? 2 : 1);
    const bool is_trigger = is(kind, "TRIGGER");
    if (!is_trigger && !is(kind, "VIRTUAL")) return false;
    while (token_.kind != Token::Kind::end && !accept(is_trigger ? "TRIGGER" : "TABLE")) advance();
    if (at("IF")) {
        for (const char* word : {"IF", "NOT", "EXISTS"}) accept(word);
    }
    const std::string named = quote(abbreviate(table_name("a name").text));
    omit(start, fmt::format("{} is a {}, which Tabula does not have", named,
                            is_trigger ? "trigger" : "virtual table"));
    skip_to_end();
    // A trigger's body has semicolons of its own, and END after the last.
    while (creates && is_trigger && token_.kind != Token::Kind::end) {
        advance();
        if (accept("END")) return true;
        skip_to_end();
    }
    if (creates && is_trigger) expected("the END of the trigger");
    return true;
}

void Parser::omit_collation() {
    const std::string_view start = token_.text;
    if (accept("COLLATE") && !same_name(name("the name of a collation").text, "binary"))
        omit(start, "COLLATE works in a query, and not in a table or an index");
}

void Parser::omit_conflict_clause() {
    const std::string_view start = token_.text;
    if (!at("ON") || !is(peek(), "CONFLICT")) return;
    advance();
    advance();
    if (!is(advance(), "ABORT")) omit(start, "ON CONFLICT works in an INSERT, and not in a table");
}

/// Whether only names follow in the brackets, each perhaps with a collation and a direction.
bool Parser::at_plain_key_columns() const {
    std::string_view rest = rest_;
    for (Token token = token_; !is(token, ")");) {
        if (const Token column = next_token(rest); !is_name(column) && column.kind != Token::Kind::string)
            return column.kind == Token::Kind::end || is(column, ")");  // the error comes later
        token = next_token(rest);
        if (is(token, "COLLATE")) {
            next_token(rest);
            token = next_token(rest);
        }
        if (is(token, "ASC") || is(token, "DESC")) token = next_token(rest);
        if (!is(token, ",") && !is(token, ")")) return token.kind == Token::Kind::end;
    }
    return true;
}

}  // namespace tabula::detail
