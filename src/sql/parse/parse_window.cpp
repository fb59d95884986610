// FILTER, OVER and WINDOW. None of their words is reserved, so each is known by what follows it.
#include "base/error.hpp"
#include "sql/parse/parser.hpp"

namespace tabula::detail {

void Parser::filter_and_window(ParsedExpr& call) {
    if (at("FILTER") && is(peek(), "(")) {
        for (const char* word : {"FILTER", "(", "WHERE"}) expect(word);
        call.filter = expr();
        expect(")");
    }
    if (at("OVER") && (is(peek(), "(") || is_name(peek()))) {
        advance();
        ParsedWindow& over = at("(") ? window() : statement_.windows.emplace_back();
        if (over.place.empty()) over.base = name("the name of a window");
        call.window = &over;
    }
    call.place = since(call.place);
}

bool Parser::at_window_clause() const { return at("WINDOW") && is_name(peek()) && is(peek(2), "AS"); }

std::vector<const ParsedWindow*> Parser::window_clause() {
    std::vector<const ParsedWindow*> windows;
    expect("WINDOW");
    do {
        Name given = name("a name for the window");
        expect("AS");
        ParsedWindow& defined = window();
        defined.name = std::move(given);
        windows.push_back(&defined);
    } while (accept(","));
    return windows;
}

ParsedWindow& Parser::window() {
    ParsedWindow& parsed = statement_.windows.emplace_back();
    const std::string_view start = token_.text;
    const auto at_frame = [&] { return at("ROWS") || at("RANGE") || at("GROUPS"); };
    expect("(");
    if (at_name() && !at("PARTITION") && !at_frame()) parsed.base = name("the name of a window");
    if (accept("PARTITION")) {
        expect("BY");
        parsed.partition = expr_list();
    }
    parsed.order = order_by();
    if (at_frame()) window_frame(parsed);
    expect(")");
    parsed.place = since(start);
    return parsed;
}

void Parser::window_frame(ParsedWindow& window) {
    using Edge = WindowFrame::Edge;
    using Exclusion = WindowFrame::Exclusion;
    using Unit = WindowFrame::Unit;
    WindowFrame& frame = window.frame.emplace();
    frame.unit = at("ROWS") ? Unit::rows : at("RANGE") ? Unit::range : Unit::groups;
    const std::string_view start = advance().text;
    const bool has_end = accept("BETWEEN");
    frame.edges[0] = frame_edge(window.offsets[0]);
    if (has_end) {
        expect("AND");
        frame.edges[1] = frame_edge(window.offsets[1]);
    }
    if (frame.edges[0] > frame.edges[1] || frame.edges[0] == Edge::unbounded_following ||
        frame.edges[1] == Edge::unbounded_preceding)
        fail_at(since(start), fail(ErrorCode::invalid, "this frame ends before it starts"));

    if (!accept("EXCLUDE")) return;
    if (accept("NO")) return expect("OTHERS");
    frame.exclusion = accept("GROUP")  ? Exclusion::group
                      : accept("TIES") ? Exclusion::ties
                                       : Exclusion::current_row;
    if (frame.exclusion == Exclusion::current_row && !(accept("CURRENT") && accept("ROW")))
        expected("CURRENT ROW, GROUP, TIES or NO OTHERS");
}

WindowFrame::Edge Parser::frame_edge(const ParsedExpr*& offset) {
    using Edge = WindowFrame::Edge;
    if (accept("CURRENT")) {
        expect("ROW");
        return Edge::current_row;
    }
    if (!accept("UNBOUNDED")) offset = expr();
    if (accept("PRECEDING")) return offset != nullptr ? Edge::preceding : Edge::unbounded_preceding;
    if (!accept("FOLLOWING")) expected("PRECEDING or FOLLOWING");
    return offset != nullptr ? Edge::following : Edge::unbounded_following;
}

}  // namespace tabula::detail
