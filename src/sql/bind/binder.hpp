// Resolves a parsed statement against the catalog. After the first error it goes on with NULLs and empty
// queries, so that each rule need not check.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <tabula/detail/function_ref.hpp>

#include "query/bound_query.hpp"
#include "sql/bind/past_table.hpp"
#include "sql/bind/session.hpp"
#include "sql/parse/stack_budget.hpp"
#include "sql/parse/statement_ast.hpp"

namespace tabula::detail {

/// Owns a statement's bound nodes.
struct BoundStatement {
    ExprPool exprs;
    std::deque<BoundQuery> queries;
    /// The same by their numbers.
    std::vector<const BoundQuery*> in_order;
    std::deque<BoundSubquery> subqueries;
    /// The caller's, and then those that carry values into subqueries.
    unsigned parameter_count = 0;
    /// Every table that it reads.
    std::vector<Table*> tables;
    std::deque<PastTable> past_tables;
    /// Whether it holds a copy of a catalog table, and so is good for one run.
    bool reads_catalog = false;
    /// A CHECK is evaluated without operators, so nothing in it may become a subquery.
    bool is_check = false;
    /// The words in double quotes that a script has, and that are taken for texts since they name no column.
    std::vector<std::string_view> quoted_texts;
};

/// A place at which a statement names a table or, if `column` is set, one of its columns.
struct NameUse {
    std::string_view place;
    std::string table;
    std::string column = {};
};

/// Of the aggregates and the window functions.
std::vector<std::string_view> names_of_functions_on_rows();
/// Of every function that a statement can call in this world, in lower case.
TABULA_API std::vector<std::string_view> function_names(Session& session);

class Binder {
public:
    Binder(Session& session, const ParsedStatement& parsed, BoundStatement& bound);

    Result<BoundQuery*> bind(const ParsedQuery& parsed);
    /// Lists the tables and columns that a query names, with those of its views. It lets pass what the world
    /// lacks: a name that is found nowhere counts as a column of each missing table that is in sight.
    std::vector<NameUse> survey(const ParsedQuery& parsed);
    /// The queries that are bound from now on run between the statement's changes to this table or, if that
    /// is null, to any.
    void set_changing(const Table* table) { changing_ = table; }
    /// Fails for a view or a catalog table.
    Result<Table*> changeable_table(const Name& name) const;
    /// For an operator that wants a number or a truth: an enumerator counts as its number, and not as its
    /// name.
    Expr* as_number(Expr* value);

private:
    /// A source, as names see it.
    struct Range {
        std::string name;
        /// Columns that USING or NATURAL merged with an earlier source's.
        std::vector<std::string> merged = {};
        bool needs_qualifier = false;
        /// Empty unless it is a table, or a survey takes it for one.
        std::string table = {};
        bool has_alias = false;
        /// Its place among the query's sources.
        unsigned source = 0;
        /// The tables of a right join are one source, of whose columns each has this many from
        /// `first_column`.
        std::optional<unsigned> column_count = {};
        unsigned first_column = 0;
        /// For each column that such a join has merged with another, the source's column that has the result.
        std::map<int, unsigned> merged_into = {};
    };

    /// A column of one of a scope's ranges.
    struct Found {
        unsigned range;
        /// For a table, `key` or the index among its columns.
        int column;
        /// If so, it is the range's own, and not what USING has made of it.
        bool is_qualified = false;
        static constexpr int key = -1;
    };

    /// An output, as what it can be bound from again.
    struct Output {
        const ParsedExpr* expr;
        Found found;
        Name alias;
    };

    struct Capture {
        Expr* value;
        unsigned parameter;
    };

    /// The names that one SELECT can see.
    struct Scope {
        BoundQuery* query;
        Scope* outer;
        /// The size of `open_` while this SELECT's own expressions are bound.
        std::size_t open_count;
        std::vector<Range> ranges = {};
        std::vector<Output> outputs = {};
        bool sees_aliases = false;
        /// Where aggregates are not allowed, the name of that place.
        std::string_view no_aggregates = {};
        /// What the subquery that is being bound takes from this scope.
        std::vector<Capture>* captures = nullptr;
        bool allows_windows = false;
        std::span<const ParsedWindow* const> named_windows = {};
        std::vector<WindowCall> windows = {};
        /// The arguments and keys of those.
        std::vector<Expr*> window_inputs = {};

        const Source& source_of(unsigned range) const { return query->sources[ranges[range].source]; }
    };

    /// An entry of WITH.
    struct NamedQuery {
        const ParsedNamedQuery* parsed;
        Scope* outer;
        /// The entries that it can see, itself included.
        NamedQuery* next;
        NamedQuery* visible = nullptr;
        bool expanding = false;
        /// While its recursive parts are bound.
        BoundQuery* recursion = nullptr;
        std::size_t open_count = 0;
        /// The size of `open_`, and the value of `repeats_`, at the WITH.
        std::size_t declared_open_count = 0;
        unsigned declared_repeats = 0;
    };

    /// How far inside the statement something lies.
    struct Depth {
        /// Expressions and queries.
        unsigned levels = 0;
        /// Expressions and operators, as `StackBudget` counts them.
        unsigned steps = 0;
    };

    /// What is known of the queries that have been bound.
    struct Traits {
        /// One calls a function such as random().
        bool varies = false;
        /// One is recursive, so its rows may have no end.
        bool recurs = false;
        Depth deepest = {};
    };

    /// An entry of WITH as it was bound for its first use. `deepest` counts from there.
    struct Expansion : Traits {
        BoundQuery* query = nullptr;
    };

    /// Counts a level of nesting while it lives.
    class Nested {
    public:
        Nested(Binder& binder, std::string_view place, unsigned steps);
        Nested(const Nested&) = delete;
        Nested& operator=(const Nested&) = delete;
        ~Nested() { binder_.depth_ = outer_; }

    private:
        Binder& binder_;
        Depth outer_;
    };

    // Names (bind_names.cpp)
    /// Records the error, and returns a NULL to go on with.
    Expr* fail_at(std::string_view place, Error error);
    /// Notes that the statement goes this far below the present depth, and fails if that is too deep.
    void reach(Depth below, std::string_view place);
    static void each_column(const Scope& scope, unsigned range,
                            FunctionRef<void(Found, std::string_view name, bool hidden)> fn);
    static std::optional<Found> find_in(const Scope& scope, unsigned range, std::string_view name);
    static std::string_view name_of(const Scope& scope, Found found);
    static bool is_merged(const Range& range, std::string_view name);
    std::optional<Found> find(const Scope& scope, const ParsedExpr& column);
    Expr* column_expr(const Scope& scope, Found found);
    Expr* column(const ParsedExpr& parsed, Scope& scope);
    bool is_text_in_quotes(const ParsedExpr& column, const Scope& scope);
    Expr* capture(Scope& owner, Found found);
    void correlate(std::size_t open_count, unsigned parameter);
    void note_qualifier(const Range& range, const Name& qualifier);
    void note_column(const Scope& scope, Found found, const ParsedExpr& parsed);
    void note_unknown_column(const Scope& scope, const ParsedExpr& parsed);
    Expr* no_such_column(const ParsedExpr& parsed, const Scope& scope);

    // Expressions (bind_expr.cpp)
    Expr* expr(const ParsedExpr& parsed, Scope& scope);
    Expr* expr_in(std::string_view clause, const ParsedExpr& parsed, Scope& scope);
    std::vector<Expr*> exprs(std::span<const ParsedExpr* const> parsed, Scope& scope);
    Expr* operation(const ParsedExpr& parsed, Scope& scope);
    Expr* arithmetic(Op op, Expr* a, Expr* b);
    Expr* with_names_of(const Column& enumeration, Expr* value);
    Expr* between(const ParsedExpr& parsed, Scope& scope);
    void test_range_in_float(Expr* measure, std::span<Expr*> radii);
    Expr* condition_in(std::string_view clause, const ParsedExpr& parsed, Scope& scope);
    Expr* choose(std::vector<Expr*> args);
    Expr* one_of_its_arguments(Expr* expr);
    Expr* compare(Op op, Expr* a, Expr* b);
    /// What a value is compared as.
    Expr* collated(Expr* value, Collation collation);
    Expr* converted(Expr* value, Affinity affinity);
    Expr* without_affinity(Expr* value);
    Expr* reuse(Expr* value, FunctionRef<Expr*(FunctionRef<Expr*()>)> body);
    Expr* in_list(const ParsedExpr& parsed, Scope& scope);
    Expr* simple_case(const ParsedExpr& parsed, Scope& scope);
    Expr* subquery(const ParsedExpr& parsed, Scope& scope);
    Expr* subquery_expr(BoundSubquery bound, std::vector<Expr*> args, std::span<Expr* const> sought);
    Expr* call(const ParsedExpr& parsed, Scope& scope);
    Expr* as_json(Expr* value, const Scope& scope);
    const Function* find_function(const std::string& name) const;
    bool check_arity(const ParsedExpr& parsed, std::size_t fewest, std::size_t most);

    // Aggregates and window functions (bind_aggregate.cpp)
    /// Null if the call is neither.
    Expr* call_on_rows(const ParsedExpr& parsed, Scope& scope);
    std::vector<Expr*> aggregated(const ParsedExpr& parsed, AggregateKind kind, Scope& scope);
    Expr* aggregate(const ParsedExpr& parsed, AggregateKind kind, Scope& scope);
    Expr* window_call(const ParsedExpr& parsed, WindowCall call, Scope& scope);
    ParsedWindow whole_window(const ParsedWindow& parsed, std::span<const ParsedWindow* const> named);
    void bind_window(const ParsedWindow& parsed, WindowCall& call, Scope& scope);
    Expr* over_groups(Expr* expr, BoundQuery& bound);
    Expr* over_windows(Expr* expr, Scope& scope, std::vector<Expr*>& results);
    void put_windows_between(Scope& scope);

    // Queries (bind_query.cpp)
    BoundQuery* open();
    BoundQuery* close(BoundQuery* query);
    BoundQuery* query(const ParsedQuery& parsed, Scope* outer, NamedQuery* self = nullptr);
    void compound(const ParsedQuery& parsed, BoundQuery& bound, Scope* outer, NamedQuery* self);
    void select(const ParsedSelect& parsed, std::span<const ParsedOrder> order, BoundQuery& bound,
                Scope* outer);
    void values(const ParsedSelect& parsed, Scope& scope);
    void outputs(std::span<const ParsedOutput> parsed, Scope& scope);
    void add_output(Scope& scope, Output output, std::string name);
    Expr* output_expr(const Output& output, Scope& scope);
    std::optional<unsigned> ordinal(const ParsedExpr& parsed, std::size_t count, std::string_view clause);
    Expr* group_key(const ParsedExpr& parsed, Scope& scope);
    SortKey sort_key(const ParsedOrder& parsed, Scope& scope);
    std::optional<unsigned> output_named(const ParsedExpr& parsed, Scope& scope);
    unsigned compound_order_column(const ParsedExpr& parsed, const ParsedQuery& whole,
                                   const BoundQuery& bound);
    void note_compound_order(const ParsedExpr& parsed, const ParsedQuery& whole);

    // FROM (bind_from.cpp)
    void from(std::span<const ParsedSource> parsed, Scope& scope);
    Source source(const ParsedSource& parsed, Scope& scope, Range& range);
    BoundQuery* json_each(const ParsedSource& parsed, Scope& scope);
    BoundQuery* recorded_table(const Name& name);
    Table* past_table(const ParsedSource& parsed);
    BoundQuery* expand_view(const ParsedCreate& view, const Name& reference);
    BoundQuery* constant_rows(const ResultSet& rows);
    void rename_columns(BoundQuery& bound, std::span<const Name> names);
    /// The columns that USING or NATURAL pairs: of an earlier range, and of this one.
    using SharedColumns = std::vector<std::pair<Found, Found>>;
    SharedColumns join_shared(const ParsedSource& parsed, unsigned range, Scope& scope,
                              std::vector<Expr*>& conditions);
    static Range range_of_source(const ParsedSource& parsed);
    static void add_source(Source source, Scope& scope);

    // RIGHT and FULL joins (bind_right_join.cpp)
    void right_join(std::span<const ParsedSource> parsed, Scope& scope);
    std::vector<Range> output_every_column(Scope& scope);
    std::vector<Range> right_join_part(const ParsedSource& parsed, std::array<Source, 2> sides,
                                       std::vector<Range> ranges, bool is_unmatched, Scope& whole);

    // WITH (bind_with.cpp)
    BoundQuery* use(NamedQuery& named, const Name& reference);
    Expansion expand(NamedQuery& named);
    BoundQuery* current_row(const NamedQuery& named);

    Session& session_;
    const ParsedStatement& parsed_;
    BoundStatement& bound_;
    ExprPool& pool_;
    /// The queries being bound, from the outermost in.
    std::vector<BoundQuery*> open_;
    NamedQuery* named_ = nullptr;
    std::optional<const Table*> changing_;
    /// By the entry's query.
    std::map<const ParsedQuery*, Expansion> expansions_;
    /// Since the innermost expansion began.
    Traits seen_;
    /// How many of the open queries may run many times: subqueries in expressions, and recursive parts.
    unsigned repeats_ = 0;
    Depth depth_;
    StackBudget stack_;
    /// Set during a survey.
    std::optional<std::vector<NameUse>> uses_;
    std::optional<Error> error_;
    /// Whether the error already says in which view it lies.
    bool error_names_view_ = false;
};

}  // namespace tabula::detail
