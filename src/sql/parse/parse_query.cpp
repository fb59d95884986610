#include <algorithm>

#include "base/error.hpp"
#include "sql/parse/limits.hpp"
#include "sql/parse/parser.hpp"

namespace tabula::detail {

bool Parser::at_query() const { return at("SELECT") || at("VALUES") || at("WITH"); }

const ParsedQuery* Parser::query(std::vector<ParsedNamedQuery> earlier) {
    const Nested nested(*this);
    ParsedQuery& parsed = statement_.queries.emplace_back();
    const std::size_t earlier_windows = statement_.windows.size();
    parsed.with = std::move(earlier);
    for (ParsedNamedQuery& entry : with()) parsed.with.push_back(std::move(entry));
    parsed.selects.push_back(select());
    while (const std::optional<SetOp> op = set_op()) {
        parsed.set_ops.push_back(*op);
        parsed.selects.push_back(select());
        if (parsed.selects.size() > max_compound_parts) {
            fail_at(last_,
                    fail(ErrorCode::limit, "a compound query has at most {} parts", max_compound_parts));
        }
    }
    parsed.order = order_by();
    parsed.has_windows = statement_.windows.size() != earlier_windows;
    if (accept("LIMIT")) {
        parsed.limit = expr();
        if (accept("OFFSET")) {
            parsed.offset = expr();
        } else if (accept(",")) {
            parsed.offset = std::exchange(parsed.limit, expr());
        }
    }
    return &parsed;
}

std::vector<ParsedNamedQuery> Parser::with() {
    std::vector<ParsedNamedQuery> entries;
    if (!accept("WITH")) return entries;
    accept("RECURSIVE");
    do {
        ParsedNamedQuery& entry = entries.emplace_back();
        entry.name = name("a name for the query");
        if (at("(")) entry.columns = name_list("a column name");
        expect("AS");
        if (at("NOT") || at("MATERIALIZED")) {
            entry.materialized = !accept("NOT");
            expect("MATERIALIZED");
        }
        expect("(");
        entry.query = query();
        expect(")");
    } while (accept(","));
    return entries;
}

std::optional<SetOp> Parser::set_op() {
    if (accept("UNION")) return accept("ALL") ? SetOp::union_all : SetOp::union_distinct;
    if (accept("INTERSECT")) return SetOp::intersect;
    if (accept("EXCEPT")) return SetOp::except;
    return std::nullopt;
}

ParsedSelect Parser::select() {
    ParsedSelect parsed;
    parsed.place = token_.text;
    if (accept("VALUES")) {
        do {
            const std::string_view start = token_.text;
            expect("(");
            parsed.rows.push_back(expr_list());
            expect(")");
            if (parsed.rows.back().size() != parsed.rows.front().size()) {
                fail_at(since(start), fail(ErrorCode::invalid, "this row has {} values, and the first has {}",
                                           parsed.rows.back().size(), parsed.rows.front().size()));
            }
        } while (accept(","));
        return parsed;
    }
    expect("SELECT");
    parsed.distinct = !accept("ALL") && accept("DISTINCT");
    parsed.outputs = outputs();
    if (accept("FROM")) from(parsed.from);
    if (accept("WHERE")) parsed.where = expr();
    if (accept("GROUP")) {
        expect("BY");
        parsed.group_by = expr_list();
    }
    if (accept("HAVING")) parsed.having = expr();
    if (at_window_clause()) parsed.windows = window_clause();
    return parsed;
}

std::vector<ParsedOutput> Parser::outputs() {
    std::vector<ParsedOutput> list;
    do {
        ParsedOutput& output = list.emplace_back();
        const std::string_view start = token_.text;
        if (at_name() && is(peek(), ".") && is(peek(2), "*")) {
            output.table = name("a table name");
            advance();
        }
        if (!accept("*")) output.expr = expr();
        output.place = since(start);
        if (output.expr != nullptr) output.alias = alias();
    } while (accept(","));
    return list;
}

Name Parser::alias() {
    constexpr std::string_view join_words[] = {"NATURAL", "LEFT",  "RIGHT", "FULL",
                                               "INNER",   "CROSS", "OUTER", "INDEXED"};
    if (accept("AS")) return name("a name");
    if ((!at_name() && token_.kind != Token::Kind::string) || at_window_clause()) return {};
    return std::ranges::any_of(join_words, [&](std::string_view word) { return at(word); }) ? Name{}
                                                                                            : name("a name");
}

void Parser::from(std::vector<ParsedSource>& sources) {
    const Nested nested(*this);
    source(sources, {});
    for (;;) {
        if (accept(",")) {
            source(sources, {});
            continue;
        }
        ParsedSource joined;
        joined.natural = accept("NATURAL");
        joined.left = at("LEFT") || at("FULL");
        joined.right = at("RIGHT") || at("FULL");
        const bool is_outer = joined.left || joined.right;
        if (is_outer || at("INNER") || at("CROSS")) {
            advance();
            if (is_outer) accept("OUTER");
        } else if (!joined.natural && !at("JOIN")) {
            return;
        }
        expect("JOIN");
        source(sources, joined);
    }
}

void Parser::source(std::vector<ParsedSource>& sources, const ParsedSource& joined) {
    ParsedSource parsed;
    parsed.place = token_.text;
    const std::size_t first = sources.size();
    bool is_group = false;
    if (!accept("(")) {
        parsed.table = table_name();
        if (accept("(")) {
            parsed.arguments = expr_list();
            expect(")");
        }
    } else {
        is_group = !at_query();
        if (is_group) {
            from(sources);
        } else {
            parsed.query = query();
        }
        expect(")");
    }
    if (is_group && sources.size() == first + 1) {
        parsed = std::move(sources.back());
        sources.pop_back();
        is_group = false;
    }
    const auto at_frame = [&] {
        return parsed.table && parsed.frame == nullptr && at("AS") && is(peek(), "OF") &&
               is(peek(2), "FRAME");
    };
    const auto frame = [&] {
        if (at_frame() && accept("AS") && accept("OF") && accept("FRAME")) parsed.frame = expr();
    };
    frame();
    if (const Name given = alias()) parsed.alias = given;
    frame();
    parsed.left = joined.left;
    parsed.right = joined.right;
    parsed.natural = joined.natural;
    if (!is(peek(), "CONFLICT") && accept("ON")) {
        parsed.on = expr();
    } else if (accept("USING")) {
        parsed.shared = name_list("a column name");
    }
    if (!is_group) return sources.push_back(std::move(parsed));

    // The tables of a bracketed inner join simply join the list.
    const bool has_right_join = std::ranges::any_of(std::span(sources).subspan(first), &ParsedSource::right);
    if (joined.left || joined.right || joined.natural || !parsed.shared.empty() || parsed.alias ||
        (first != 0 && has_right_join) || (parsed.on != nullptr && (sources.back().left || has_right_join))) {
        return fail_at(
            parsed.place,
            fail(ErrorCode::invalid, "a bracketed join is not supported here; write (SELECT ... FROM ...)"));
    }
    const ParsedExpr*& on = sources.back().on;
    if (parsed.on != nullptr) on = on != nullptr ? operation(Op::all, on->place, {on, parsed.on}) : parsed.on;
}

std::vector<ParsedOrder> Parser::order_by() {
    std::vector<ParsedOrder> keys;
    if (!accept("ORDER")) return keys;
    expect("BY");
    do {
        const ParsedExpr* const key = expr();
        const bool descending = !accept("ASC") && accept("DESC");
        bool nulls_first = !descending;
        if (accept("NULLS")) {
            nulls_first = accept("FIRST");
            if (!nulls_first) expect("LAST");
        }
        keys.push_back({key, descending, nulls_first});
    } while (accept(","));
    return keys;
}

}  // namespace tabula::detail
