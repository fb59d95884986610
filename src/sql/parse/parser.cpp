#include "sql/parse/parser.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "sql/parse/limits.hpp"

namespace tabula::detail {
namespace {

Result<std::unique_ptr<ParsedStatement>> parse_within(std::string_view sql, std::size_t most_bytes,
                                                      std::optional<TextPlace>& error_place) {
    if (sql.size() > most_bytes)
        return fail(ErrorCode::limit, "a statement has at most {} bytes", most_bytes);
    auto statement = std::make_unique<ParsedStatement>();
    statement->text = sql;
    TABULA_TRY(Parser(*statement).run(error_place));
    return statement;
}

}  // namespace

Result<std::unique_ptr<ParsedStatement>> parse(std::string_view sql, std::optional<TextPlace>& place) {
    Result<std::unique_ptr<ParsedStatement>> parsed = parse_within(sql, max_statement_size, place);
    const auto* pragma = parsed ? std::get_if<ParsedPragma>(&(*parsed)->body) : nullptr;
    if (pragma == nullptr || !same_name(pragma->name.text, "tabula") || !pragma->value || (*parsed)->explain)
        return parsed;
    std::optional<TextPlace> inside;
    return parse_within(*pragma->value, max_statement_size, inside);
}

Result<std::unique_ptr<ParsedStatement>> parse(std::string_view sql) {
    std::optional<TextPlace> unused;
    return parse(sql, unused);
}

Result<std::unique_ptr<ParsedStatement>> parse_saved_rule(std::string_view sql) {
    constexpr std::size_t room_for_names = 4096;
    std::optional<TextPlace> unused;
    return parse_within(sql, max_statement_size + room_for_names, unused);
}

Parser::Parser(ParsedStatement& statement)
    : statement_(statement), rest_(statement.text), token_{Token::Kind::end, rest_.substr(0, 0)} {
    advance();
}

Status Parser::run(std::optional<TextPlace>& error_place) {
    while (accept(";")) {
    }
    if (token_.kind != Token::Kind::end) statement();
    if (!at(";") && token_.kind != Token::Kind::end) expected("the end of the statement");
    while (accept(";")) {
    }
    if (token_.kind != Token::Kind::end)
        fail_at(token_.text, fail(ErrorCode::syntax, "only one statement can be run at a time"));
    error_place = error_place_;
    return error_ ? Status(*error_) : Status();
}

void Parser::statement() {
    statement_.explain = accept("EXPLAIN");
    statement_.analyze = statement_.explain && accept("ANALYZE");
    if (statement_.explain && accept("QUERY")) expect("PLAN");
    if (omitted_statement()) return;
    with_ = with();
    auto& body = statement_.body;
    if (at_query()) {
        body = query(with_);
    } else if (at("INSERT") || at("REPLACE")) {
        body = insert();
    } else if (accept("UPDATE")) {
        body = update();
    } else if (accept("DELETE")) {
        body = deletion();
    } else if (accept("SPAWN")) {
        body = spawn();
    } else if (accept("DESTROY")) {
        body = destruction();
    } else if (!with_.empty()) {
        expected("a query or a change");
    } else if (accept("CREATE")) {
        if (at("PREFAB") || at("OR")) {
            body = prefab();
        } else if (std::optional<ParsedCreate> created = create()) {
            body = std::move(*created);
        }
    } else if (accept("DROP")) {
        body = drop();
    } else if (accept("ALTER")) {
        body = alter();
    } else if (accept("PRAGMA")) {
        body = pragma();
    } else {
        transaction_step();
    }
}

void Parser::transaction_step() {
    using Action = ParsedSavepoint::Step;
    auto& body = statement_.body;
    const auto savepoint = [&](Action step) {
        if (step == Action::add || (peek().kind != Token::Kind::end && !is(peek(), ";"))) accept("SAVEPOINT");
        body = ParsedSavepoint{step, name("the name of a savepoint")};
    };
    if (at("SAVEPOINT")) return savepoint(Action::add);
    if (accept("RELEASE")) return savepoint(Action::release);
    if (accept("BEGIN")) {
        body = TransactionStep::begin;
        if (at("DEFERRED") || at("IMMEDIATE") || at("EXCLUSIVE")) advance();
    } else if (accept("COMMIT") || accept("END")) {
        body = TransactionStep::commit;
    } else if (accept("ROLLBACK")) {
        body = TransactionStep::roll_back;
        accept("TRANSACTION");
        if (accept("TO")) savepoint(Action::roll_back);
        return;
    } else {
        expected("a statement");
    }
    if (accept("TRANSACTION") && at_name()) advance();
}

ParsedPragma Parser::pragma() {
    ParsedPragma parsed{table_name("the name of a pragma"), {}};
    const bool has_brackets = accept("(");
    if (!has_brackets && !accept("=")) return parsed;
    const std::string sign(at("-") || at("+") ? advance().text : "");
    if (token_.kind == Token::Kind::end || token_.kind == Token::Kind::symbol) {
        expected("a value");
        return parsed;
    }
    const Token value = advance();
    const bool is_quoted = value.kind == Token::Kind::string || value.kind == Token::Kind::quoted_name;
    parsed.value = sign + (is_quoted ? unquote(value) : std::string(value.text));
    if (has_brackets) expect(")");
    return parsed;
}

/// SQLite's own tables are in the database `main`, and so are all of Tabula's.
Name Parser::table_name(std::string_view what) {
    if (at_name() && is(peek(), ".") && same_name(unquote(token_), "main")) {
        advance();
        advance();
    }
    return name(what);
}

Parser::Nested::Nested(Parser& parser) : parser_(parser) {
    if (parser.depth_ == 0) parser.stack_.start();
    if (++parser.depth_ > max_depth) {
        parser.fail_at(parser.token_.text,
                       fail(ErrorCode::limit, "the statement is nested more than {} deep", max_depth));
    }
    if (parser.stack_.is_spent()) parser.fail_at(parser.token_.text, StackBudget::refusal());
}

Token Parser::advance() {
    const Token taken = token_;
    if (error_) return taken;
    last_ = taken.text;
    token_ = next_token(rest_);
    if (token_.kind == Token::Kind::unterminated)
        fail_at(token_.text, fail(ErrorCode::syntax, "this quote is never closed"));
    if (token_.kind == Token::Kind::illegal)
        fail_at(token_.text, fail(ErrorCode::syntax, "this is not a word, number or operator of SQL"));
    return taken;
}

Token Parser::peek(unsigned ahead) const {
    std::string_view rest = rest_;
    Token token;
    for (; ahead > 0; --ahead) token = next_token(rest);
    return token;
}

bool Parser::is(const Token& token, std::string_view text) {
    return token.text.size() == text.size() &&
           (token.kind == Token::Kind::word || token.kind == Token::Kind::symbol) &&
           same_name(token.text, text);
}

bool Parser::accept(std::string_view text) {
    if (!at(text)) return false;
    advance();
    return true;
}

void Parser::expect(std::string_view text) {
    if (!accept(text)) expected(text.size() == 1 ? quote(text) : std::string(text));
}

void Parser::expected(std::string_view what) {
    if (token_.kind == Token::Kind::end) {
        return fail_at(last_.substr(last_.size()),
                       fail(ErrorCode::syntax, "expected {}, but the statement ends", what));
    }
    fail_at(token_.text,
            fail(ErrorCode::syntax, "expected {}, but found {}", what, quote(abbreviate(token_.text))));
}

void Parser::fail_at(std::string_view place, Error error) {
    if (!error_) error_ = point_at(std::move(error), statement_.text, place, error_place_);
    rest_.remove_prefix(rest_.size());
    token_ = {Token::Kind::end, rest_};
    last_ = rest_;
}

std::string_view Parser::since(std::string_view start) const {
    return {start.data(), std::max(start.data(), last_.data() + last_.size())};
}

bool Parser::is_name(const Token& token) {
    return token.kind == Token::Kind::quoted_name ||
           (token.kind == Token::Kind::word && !is_reserved(token.text));
}

Name Parser::name(std::string_view what) {
    if (!at_name() && token_.kind != Token::Kind::string) {
        expected(what);
        return {};
    }
    const Token token = advance();
    return {unquote(token), token.text};
}

std::vector<Name> Parser::name_list(std::string_view what) {
    std::vector<Name> names;
    expect("(");
    do {
        names.push_back(name(what));
    } while (accept(","));
    expect(")");
    return names;
}

Name Parser::type_name() {
    Name type{"", token_.text};
    while (at_name() && !at("GENERATED"))
        type.text.append(type.text.empty() ? "" : " ").append(unquote(advance()));
    if (!type.text.empty() && accept("(")) {
        do {
            if (!accept("+")) accept("-");
            if (token_.kind != Token::Kind::number) expected("a size");
            advance();
        } while (accept(","));
        expect(")");
    }
    type.place = since(type.place);
    return type;
}

}  // namespace tabula::detail
