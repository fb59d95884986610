// Row values such as (x, y). What is asked of a row is asked of its parts, so the binder never sees one.
#include "base/error.hpp"
#include "sql/parse/parser.hpp"

namespace tabula::detail {

std::vector<const ParsedExpr*> Parser::parts_of(const ParsedExpr* row, std::size_t width) {
    std::vector<const ParsedExpr*> parts = row->kind == ParsedExpr::Kind::row ? row->args : std::vector{row};
    if (row->kind == ParsedExpr::Kind::scalar_query) {
        parts.clear();
        for (unsigned column = 0; column < width; ++column) {
            ParsedExpr* const part = node(ParsedExpr::Kind::scalar_query, row->place);
            *part = *row;
            part->part = column;
            part->width = static_cast<unsigned>(width);
            parts.push_back(part);
        }
    }
    if (parts.size() != width) {
        fail_at(row->place,
                fail(ErrorCode::invalid, "this needs {} values, and has {}", width, parts.size()));
        parts.resize(width, row);
    }
    return parts;
}

const ParsedExpr* Parser::comparison(Op op, std::string_view start, const ParsedExpr* left,
                                     const ParsedExpr* right) {
    const ParsedExpr* const row = left->kind == ParsedExpr::Kind::row ? left : right;
    if (row->kind != ParsedExpr::Kind::row) return operation(op, start, {left, right});
    const std::vector<const ParsedExpr*> lefts = parts_of(left, row->args.size());
    const std::vector<const ParsedExpr*> rights = parts_of(right, row->args.size());
    const auto of_part = [&](Op test, std::size_t i) {
        return operation(test, start, {lefts[i], rights[i]});
    };
    if (op < Op::less || op > Op::greater_equal) {
        std::vector<const ParsedExpr*> tests;
        tests.reserve(lefts.size());
        for (std::size_t i = 0; i < lefts.size(); ++i) tests.push_back(of_part(op, i));
        return operation(op == Op::equal || op == Op::is ? Op::all : Op::any, start, std::move(tests));
    }
    // The first parts that differ decide.
    const Op strict = op == Op::less || op == Op::less_equal ? Op::less : Op::greater;
    const ParsedExpr* rest = of_part(op, lefts.size() - 1);
    for (std::size_t i = lefts.size() - 1; i-- > 0;)
        rest = operation(Op::any, start,
                         {of_part(strict, i), operation(Op::all, start, {of_part(Op::equal, i), rest})});
    return rest;
}

}  // namespace tabula::detail
