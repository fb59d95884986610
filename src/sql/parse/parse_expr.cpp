#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sql/parse/limits.hpp"
#include "sql/parse/parser.hpp"

namespace tabula::detail {
namespace {

enum Precedence : std::uint8_t {
    of_or = 1,
    of_and,
    of_not,
    of_equality,
    of_order,
    of_bits,
    of_sum,
    of_product,
    of_concatenation,
    of_collation,
    of_sign
};

struct Infix {
    std::string_view text;
    Op op;
    int precedence;
};

constexpr Infix infixes[] = {{"OR", Op::any, of_or},
                             {"AND", Op::all, of_and},
                             {"=", Op::equal, of_equality},
                             {"==", Op::equal, of_equality},
                             {"<>", Op::not_equal, of_equality},
                             {"!=", Op::not_equal, of_equality},
                             {"<", Op::less, of_order},
                             {"<=", Op::less_equal, of_order},
                             {">", Op::greater, of_order},
                             {">=", Op::greater_equal, of_order},
                             {"&", Op::bit_and, of_bits},
                             {"|", Op::bit_or, of_bits},
                             {"<<", Op::shift_left, of_bits},
                             {">>", Op::shift_right, of_bits},
                             {"+", Op::add, of_sum},
                             {"-", Op::subtract, of_sum},
                             {"*", Op::multiply, of_product},
                             {"/", Op::divide, of_product},
                             {"%", Op::remainder, of_product},
                             {"||", Op::concatenate, of_concatenation},
                             {"->", Op::call, of_concatenation},
                             {"->>", Op::call, of_concatenation}};

Bytes from_hex(std::string_view digits) {
    Bytes bytes(digits.size() / 2);
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        unsigned value = 0;
        std::from_chars(digits.data() + 2 * i, digits.data() + 2 * i + 2, value, 16);
        bytes[i] = static_cast<std::byte>(value);
    }
    return bytes;
}

}  // namespace

ParsedExpr* Parser::node(ParsedExpr::Kind kind, std::string_view start, std::vector<const ParsedExpr*> args) {
    ParsedExpr& made = statement_.exprs.emplace_back();
    made.kind = kind;
    made.place = since(start);
    for (const ParsedExpr* arg : args) made.depth = std::max(made.depth, arg->depth + 1);
    made.args = std::move(args);
    if (made.depth > max_depth)
        fail_at(last_, fail(ErrorCode::limit, "the expression is nested more than {} deep", max_depth));
    if (statement_.exprs.size() > max_expressions) {
        fail_at(last_,
                fail(ErrorCode::limit, "a statement has at most {} values and operators", max_expressions));
    }
    return &made;
}

ParsedExpr* Parser::operation(Op op, std::string_view start, std::vector<const ParsedExpr*> args) {
    ParsedExpr* made = node(ParsedExpr::Kind::operation, start, std::move(args));
    made->op = op;
    return made;
}

ParsedExpr* Parser::literal(Value value, std::string_view start) {
    ParsedExpr* made = node(ParsedExpr::Kind::literal, start);
    made->value = std::move(value);
    return made;
}

std::vector<const ParsedExpr*> Parser::expr_list() {
    std::vector<const ParsedExpr*> list;
    do {
        list.push_back(expr());
    } while (accept(","));
    return list;
}

/// Takes operators that bind at least as tightly as `lowest`.
const ParsedExpr* Parser::expr(int lowest) {
    const Nested nested(*this);
    const std::string_view start = token_.text;
    const ParsedExpr* left = prefix();
    while (token_.kind != Token::Kind::end) {
        if (lowest <= of_collation && accept("COLLATE")) {
            const Collation given = collation();
            ParsedExpr* const collated = node(ParsedExpr::Kind::collate, start, {left});
            collated->collation = given;
            left = collated;
            continue;
        }
        const Infix* infix =
            std::ranges::find_if(infixes, [&](const Infix& known) { return at(known.text); });
        if (infix == std::end(infixes)) {
            const ParsedExpr* tested = lowest <= of_equality ? predicate(left) : nullptr;
            if (tested == nullptr) break;
            left = tested;
            continue;
        }
        if (infix->precedence < lowest) break;
        std::vector<const ParsedExpr*> args = {left};
        // A chain of ANDs or ORs is one node, so its length does not count as depth.
        while (accept(infix->text)) {
            args.push_back(expr(infix->precedence + 1));
            if (infix->precedence > of_and) break;
        }
        if (is_comparison(infix->op) && args.size() == 2) {
            left = comparison(infix->op, start, args[0], args[1]);
            continue;
        }
        ParsedExpr* const made = operation(infix->op, start, std::move(args));
        if (infix->op == Op::call) {
            made->kind = ParsedExpr::Kind::call;
            made->name = {std::string(infix->text), made->place};
        }
        left = made;
    }
    return left;
}

const ParsedExpr* Parser::prefix() {
    const std::string_view start = token_.text;
    if (accept("NOT")) return operation(Op::logical_not, start, {expr(of_not)});
    if (accept("~")) return operation(Op::bit_not, start, {expr(of_sign)});
    if (accept("+")) return node(ParsedExpr::Kind::plus, start, {expr(of_sign)});
    if (!accept("-")) return primary();
    if (token_.kind == Token::Kind::number && token_.text.find_first_of("xX") == std::string_view::npos) {
        const std::string negative = std::string("-").append(advance().text);
        return literal(to_value(to_number(Datum::text(negative))), start);
    }
    return operation(Op::negate, start, {expr(of_sign)});
}

Collation Parser::collation() {
    const Name given = name("the name of a collation");
    const std::optional<Collation> known = collation_named(given.text);
    if (!known)
        fail_at(given.place, fail(ErrorCode::not_found, "the collations are BINARY, NOCASE and RTRIM"));
    return known.value_or(Collation::binary);
}

/// IS, IN, BETWEEN, LIKE and their kin; null if none follows.
const ParsedExpr* Parser::predicate(const ParsedExpr* left) {
    const std::string_view start = left->place;
    if (accept("IS")) return is_test(left);
    if (accept("ISNULL")) return operation(Op::is, start, {left, literal({}, last_)});
    if (accept("NOTNULL")) return operation(Op::is_not, start, {left, literal({}, last_)});

    const Token word = at("NOT") ? peek() : token_;
    // REGEXP is no reserved word, so without a pattern after it, it is an alias.
    const bool is_regexp = is(word, "REGEXP") && (at("NOT") || peek().kind == Token::Kind::string);
    const bool is_pattern = is(word, "LIKE") || is(word, "GLOB") || is_regexp;
    if (!is(word, "IN") && !is(word, "BETWEEN") && !is_pattern && !(at("NOT") && is(word, "NULL")))
        return nullptr;
    const bool negated = accept("NOT");
    advance();
    const ParsedExpr* test = nullptr;
    if (is(word, "NULL")) {
        test = operation(Op::is, start, {left, literal({}, last_)});
    } else if (is(word, "IN")) {
        test = in_test(left);
    } else if (is_pattern) {
        std::vector<const ParsedExpr*> args = {expr(of_order), left};
        if (accept("ESCAPE")) args.push_back(expr(of_order));
        ParsedExpr* call = node(ParsedExpr::Kind::call, start, std::move(args));
        call->name = {lower(word.text), word.text};
        test = call;
    } else {
        const ParsedExpr* low = expr(of_not);
        expect("AND");
        const ParsedExpr* high = expr(of_order);
        test = left->kind != ParsedExpr::Kind::row
                   ? node(ParsedExpr::Kind::between, start, {left, low, high})
                   : operation(Op::all, start,
                               {comparison(Op::greater_equal, start, left, low),
                                comparison(Op::less_equal, start, left, high)});
    }
    return negated ? operation(Op::logical_not, start, {test}) : test;
}

const ParsedExpr* Parser::is_test(const ParsedExpr* left) {
    bool negated = accept("NOT");
    if (accept("DISTINCT")) {
        expect("FROM");
        negated = !negated;
    } else if (at("TRUE") || at("FALSE")) {
        // x IS TRUE asks whether NOT x is 0, and x IS FALSE whether it is 1.
        const ParsedExpr* wanted = literal(at("FALSE"), token_.text);
        advance();
        return operation(negated ? Op::is_not : Op::is, left->place,
                         {operation(Op::logical_not, left->place, {left}), wanted});
    }
    return comparison(negated ? Op::is_not : Op::is, left->place, left, expr(of_order));
}

const ParsedExpr* Parser::in_test(const ParsedExpr* left) {
    const bool is_row = left->kind == ParsedExpr::Kind::row;
    const std::vector<const ParsedExpr*> sought = is_row ? left->args : std::vector{left};
    if (at_name()) {
        ParsedQuery& whole_table = statement_.queries.emplace_back();
        ParsedSelect& select = whole_table.selects.emplace_back();
        select.place = select.outputs.emplace_back().place = select.from.emplace_back().place = token_.text;
        select.from.back().table = name("a table name");
        ParsedExpr* test = node(ParsedExpr::Kind::in_query, left->place, sought);
        test->query = &whole_table;
        return test;
    }
    expect("(");
    if (at_query()) return subquery(ParsedExpr::Kind::in_query, left->place, sought);
    std::vector<const ParsedExpr*> args;
    if (!at(")")) args = expr_list();
    expect(")");
    if (is_row && args.empty()) return literal(false, left->place);
    if (is_row) {
        for (const ParsedExpr*& item : args) item = comparison(Op::equal, left->place, left, item);
        return args.size() == 1 ? args[0] : operation(Op::any, left->place, std::move(args));
    }
    args.insert(args.begin(), left);
    return node(ParsedExpr::Kind::in_list, left->place, std::move(args));
}

/// After the opening bracket.
const ParsedExpr* Parser::subquery(ParsedExpr::Kind kind, std::string_view start,
                                   std::vector<const ParsedExpr*> args) {
    const ParsedQuery* inner = query();
    expect(")");
    ParsedExpr* made = node(kind, start, std::move(args));
    made->query = inner;
    return made;
}

const ParsedExpr* Parser::primary() {
    const std::string_view start = token_.text;
    switch (token_.kind) {
    case Token::Kind::number: return number();
    case Token::Kind::parameter: return parameter();
    case Token::Kind::string: return literal(unquote(advance()), start);
    case Token::Kind::blob: return literal(from_hex(advance().text.substr(2, start.size() - 3)), start);
    default: break;
    }
    if (accept("NULL")) return literal({}, start);
    if (at("CASE")) return case_expr();
    if (accept("EXISTS")) {
        expect("(");
        return subquery(ParsedExpr::Kind::exists, start);
    }
    if (accept("(")) {
        if (at_query()) return subquery(ParsedExpr::Kind::scalar_query, start);
        std::vector<const ParsedExpr*> inner = expr_list();
        expect(")");
        return inner.size() == 1 ? inner[0] : node(ParsedExpr::Kind::row, start, std::move(inner));
    }
    if (at("CAST") && is(peek(), "(")) {
        advance();
        advance();
        const ParsedExpr* operand = expr();
        expect("AS");
        Name type = type_name();
        expect(")");
        ParsedExpr* cast = node(ParsedExpr::Kind::cast, start, {operand});
        cast->name = std::move(type);
        return cast;
    }
    if (at_name()) return named();
    expected("an expression");
    return literal({}, start);
}

const ParsedExpr* Parser::number() {
    const std::string_view text = advance().text;
    if (text.find_first_of("xX") == std::string_view::npos)
        return literal(to_value(to_number(Datum::text(text))), text);
    std::uint64_t bits = 0;
    if (std::from_chars(text.data() + 2, text.data() + text.size(), bits, 16).ec != std::errc{}) {
        fail_at(text, fail(ErrorCode::syntax, "this number has more than 64 bits"));
    }
    return literal(static_cast<std::int64_t>(bits), text);
}

const ParsedExpr* Parser::parameter() {
    const std::string_view text = advance().text;
    std::int64_t position = statement_.parameter_count + 1;
    if (text[0] != '?') {
        position = named_parameters_.try_emplace(text, static_cast<unsigned>(position)).first->second;
    } else if (text.size() > 1) {
        position = to_integer(Datum::text(text.substr(1)));
    }
    ParsedExpr* made = node(ParsedExpr::Kind::parameter, text);
    if (position < 1 || position > max_parameters) {
        fail_at(text, fail(ErrorCode::limit, "parameters are numbered from 1 to {}", max_parameters));
        return made;
    }
    made->parameter = static_cast<unsigned>(position) - 1;
    statement_.parameter_count = std::max(statement_.parameter_count, made->parameter + 1);
    return made;
}

const ParsedExpr* Parser::case_expr() {
    const std::string_view start = advance().text;
    std::vector<const ParsedExpr*> args;
    const ParsedExpr* const operand = at("WHEN") ? nullptr : expr();
    const bool simple = operand != nullptr && operand->kind != ParsedExpr::Kind::row;
    if (simple) args.push_back(operand);
    do {
        expect("WHEN");
        const ParsedExpr* const test = expr();
        args.push_back(operand == nullptr || simple ? test
                                                    : comparison(Op::equal, test->place, operand, test));
        expect("THEN");
        args.push_back(expr());
    } while (at("WHEN"));
    args.push_back(accept("ELSE") ? expr() : literal({}, last_));
    expect("END");
    return node(simple ? ParsedExpr::Kind::simple_case : ParsedExpr::Kind::searched_case, start,
                std::move(args));
}

/// A column or a call.
const ParsedExpr* Parser::named() {
    const std::string_view start = token_.text;
    Name first = name("a name");
    if (!accept("(")) {
        Name table;
        if (accept(".")) table = std::exchange(first, name("a column name"));
        ParsedExpr* column = node(ParsedExpr::Kind::column, start);
        column->table = std::move(table);
        column->name = std::move(first);
        return column;
    }
    const bool star = accept("*");
    const bool distinct = !star && !accept("ALL") && accept("DISTINCT");
    std::vector<const ParsedExpr*> args;
    if (!star && !at(")")) args = expr_list();
    expect(")");
    ParsedExpr* call = node(ParsedExpr::Kind::call, start, std::move(args));
    call->name = std::move(first);
    call->star = star;
    call->distinct = distinct;
    filter_and_window(*call);
    return call;
}

}  // namespace tabula::detail
