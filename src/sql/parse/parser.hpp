// Recursive descent over SQLite's grammar. After the first error the parser sees only the end of the text,
// so every rule winds down without checks of its own.
#pragma once

#include <map>
#include <memory>

#include "sql/parse/lexer.hpp"
#include "sql/parse/stack_budget.hpp"
#include "sql/parse/statement_ast.hpp"

namespace tabula::detail {

/// One statement, with or without a semicolon. For `PRAGMA tabula = '...'`, which SQLite passes over, it is
/// the statement in the quotes.
TABULA_API Result<std::unique_ptr<ParsedStatement>> parse(std::string_view sql);
/// The same, and an error sets `place`.
TABULA_API Result<std::unique_ptr<ParsedStatement>> parse(std::string_view sql,
                                                          std::optional<TextPlace>& place);
/// The same for a rule that a save holds. It is written as a statement of its own, which can be a little
/// longer than the one that declared it.
TABULA_API Result<std::unique_ptr<ParsedStatement>> parse_saved_rule(std::string_view sql);

class Parser {
public:
    explicit Parser(ParsedStatement& statement);
    Status run(std::optional<TextPlace>& error_place);

private:
    /// Counts a level of nesting while it lives.
    class Nested {
    public:
        explicit Nested(Parser& parser);
        Nested(const Nested&) = delete;
        Nested& operator=(const Nested&) = delete;
        ~Nested() { --parser_.depth_; }

    private:
        Parser& parser_;
    };

    // Tokens (parser.cpp). `text` is a keyword in upper case, or a symbol.
    Token advance();
    Token peek(unsigned ahead = 1) const;
    static bool is(const Token& token, std::string_view text);
    bool at(std::string_view text) const { return is(token_, text); }
    bool accept(std::string_view text);
    void expect(std::string_view text);
    void expected(std::string_view what);
    void fail_at(std::string_view place, Error error);
    /// From `start` to the end of the last token taken.
    std::string_view since(std::string_view start) const;

    static bool is_name(const Token& token);
    bool at_name() const { return is_name(token_); }
    Name name(std::string_view what);
    std::vector<Name> name_list(std::string_view what);
    Name type_name();
    void statement();
    Name table_name(std::string_view what = "a table name");
    void transaction_step();
    ParsedPragma pragma();

    // What SQLite has and Tabula lacks (parse_omissions.cpp)
    void omit(std::string_view start, std::string what, std::string name = {});
    /// Passes over the whole statement if it is of such a kind.
    bool omitted_statement();
    void skip_to_end();
    void skip_brackets();
    void omit_collation();
    void omit_conflict_clause();
    bool at_plain_key_columns() const;

    // Queries (parse_query.cpp)
    bool at_query() const;
    const ParsedQuery* query(std::vector<ParsedNamedQuery> earlier = {});
    std::vector<ParsedNamedQuery> with();
    std::optional<SetOp> set_op();
    ParsedSelect select();
    std::vector<ParsedOutput> outputs();
    Name alias();
    void from(std::vector<ParsedSource>& sources);
    /// `joined` says how it joins, and is otherwise empty.
    void source(std::vector<ParsedSource>& sources, const ParsedSource& joined);
    std::vector<ParsedOrder> order_by();

    // Windows (parse_window.cpp)
    void filter_and_window(ParsedExpr& call);
    bool at_window_clause() const;
    std::vector<const ParsedWindow*> window_clause();
    ParsedWindow& window();
    void window_frame(ParsedWindow& window);
    WindowFrame::Edge frame_edge(const ParsedExpr*& offset);

    // Row values (parse_row.cpp)
    /// Of two values, or of two rows.
    const ParsedExpr* comparison(Op op, std::string_view start, const ParsedExpr* left,
                                 const ParsedExpr* right);
    std::vector<const ParsedExpr*> parts_of(const ParsedExpr* row, std::size_t width);

    // Changes (parse_change.cpp)
    ParsedQuery& select_from(const ParsedSource* source);
    ParsedQuery& select_entities(const ParsedSource& source);
    ParsedSource target();
    std::vector<Name> assignments(ParsedQuery& values);
    void returning(ParsedChange& change, const ParsedSource& source);
    OnConflict or_clause();
    ParsedInsert insert();
    void upsert(ParsedInsert& parsed, const ParsedSource& table);
    ParsedUpdate update();
    ParsedDelete deletion();
    ParsedSpawn spawn();
    ParsedSpawn prefab();
    ParsedDestroy destruction();

    // The schema (parse_schema.cpp)
    SchemaObject schema_object();
    /// Nothing if it is omitted.
    std::optional<ParsedCreate> create();
    std::vector<Name> key_columns();
    void table_body(ParsedColumns& table);
    bool at_nested_type();
    std::string_view nested_type();
    void column_definition(ParsedColumns& table);
    bool constraint(ParsedColumns& table, const Name* column);
    void default_value(ParsedColumn& column);
    void reference(ParsedConstraint& made);
    OnDelete reference_action();
    ParsedDrop drop();
    ParsedAlter alter();

    // Expressions (parse_expr.cpp)
    const ParsedExpr* expr(int lowest = 0);
    std::vector<const ParsedExpr*> expr_list();
    ParsedExpr* node(ParsedExpr::Kind kind, std::string_view start, std::vector<const ParsedExpr*> args = {});
    ParsedExpr* operation(Op op, std::string_view start, std::vector<const ParsedExpr*> args);
    ParsedExpr* literal(Value value, std::string_view start);
    const ParsedExpr* prefix();
    Collation collation();
    const ParsedExpr* predicate(const ParsedExpr* left);
    const ParsedExpr* is_test(const ParsedExpr* left);
    const ParsedExpr* in_test(const ParsedExpr* left);
    const ParsedExpr* primary();
    const ParsedExpr* number();
    const ParsedExpr* parameter();
    const ParsedExpr* subquery(ParsedExpr::Kind kind, std::string_view start,
                               std::vector<const ParsedExpr*> args = {});
    const ParsedExpr* case_expr();
    const ParsedExpr* named();

    ParsedStatement& statement_;
    std::string_view rest_;
    Token token_;
    std::string_view last_;
    unsigned depth_ = 0;
    StackBudget stack_;
    /// The WITH before the statement.
    std::vector<ParsedNamedQuery> with_;
    std::map<std::string_view, unsigned> named_parameters_;
    std::optional<Error> error_;
    std::optional<TextPlace> error_place_;
};

}  // namespace tabula::detail
