// The statements other than queries, as parsed.
#pragma once

#include <variant>

#include <tabula/condition.hpp>

#include "catalog/on_update.hpp"
#include "index/index.hpp"
#include "sql/parse/ast.hpp"

namespace tabula::detail {

/// What every change has. `returning` selects from the table, and is bound but never run as a query.
struct ParsedChange {
    Name table;
    const ParsedQuery* returning = nullptr;
};

enum class OnConflict : std::uint8_t { abort, ignore, replace, update };

struct ParsedInsert : ParsedChange {
    std::vector<Name> columns;
    /// Null for DEFAULT VALUES.
    const ParsedQuery* rows = nullptr;
    OnConflict on_conflict = OnConflict::abort;
    std::vector<Name> conflict_columns;
    std::vector<Name> updated_columns;
    /// Selects the new values, and then the WHERE, from the table and `excluded`.
    const ParsedQuery* update = nullptr;
};

struct ParsedUpdate : ParsedChange {
    OnConflict on_conflict = OnConflict::abort;
    std::vector<Name> columns;
    /// Selects the entity and then the new values.
    const ParsedQuery* rows = nullptr;
};

struct ParsedDelete : ParsedChange {
    /// Selects the entities.
    const ParsedQuery* rows = nullptr;
};

struct ParsedSpawn {
    struct Row {
        Name table;
        std::vector<Name> columns;
    };
    std::vector<Row> rows;
    /// Selects what to copy, or a constant, and then every row's values, once for each entity.
    const ParsedQuery* values = nullptr;
    bool is_local = false;
    bool copies = false;
    /// For CREATE PREFAB.
    Name prefab;
    bool replaces = false;
};

struct ParsedDestroy {
    const ParsedQuery* entities = nullptr;
};

struct ParsedColumn {
    Name name;
    Name type;
    std::vector<Name> enumerators;
    bool flags = false;
    /// Empty unless the column is nested.
    std::string_view nested_type;
    bool not_null = false;
    const ParsedQuery* default_value = nullptr;
};

struct ParsedConstraint {
    enum class Kind : std::uint8_t { primary_key, unique, check, reference };

    Kind kind = Kind::check;
    std::vector<Name> columns = {};
    std::string_view condition = {};
    Name target = {};
    std::vector<Name> target_columns = {};
    OnDelete on_delete = OnDelete::refuse;
    OnUpdate on_update = OnUpdate::refuse;
    bool is_deferred = false;
    bool acyclic = false;
    bool waits = false;
    std::optional<OwningEnd> owner = {};
    /// The column in whose definition it stands.
    Name declared_with = {};
};

/// A constraint that is added under the name "column hp" counts as part of that column's definition. Saves
/// record it in this way.
inline constexpr std::string_view column_constraint_prefix = "column ";

struct ParsedColumns {
    std::vector<ParsedColumn> columns;
    std::vector<ParsedConstraint> constraints;
};

enum class SchemaObject : std::uint8_t { table, index, view };

struct ParsedCreate : ParsedColumns {
    SchemaObject object = SchemaObject::table;
    Name name;
    bool if_not_exists = false;
    Lifetime lifetime = Lifetime::state;
    bool singleton = false;
    /// Of a view, or of CREATE TABLE ... AS.
    const ParsedQuery* query = nullptr;
    /// Of a view or an index.
    std::vector<Name> column_names;
    Name table;
    IndexSpec index;
};

struct ParsedDrop {
    SchemaObject object = SchemaObject::table;
    Name name;
    bool if_exists = false;
};

/// With `columns` or `constraints` it adds one. Otherwise it renames `column` (or the table) or, with no
/// `new_name`, drops it.
struct ParsedAlter : ParsedColumns {
    Name table;
    Name column;
    Name new_name;
    /// In place of dropping the column, it lets it hold any value. No SQL says so.
    bool loosens = false;
};

enum class TransactionStep : std::uint8_t { begin, commit, roll_back };

struct ParsedSavepoint {
    enum class Step : std::uint8_t { add, release, roll_back };

    Step step;
    Name name;
};

struct ParsedPragma {
    Name name;
    std::optional<std::string> value;
};

/// Something of SQLite's that Tabula lacks, and that the parser has passed over.
struct Omission {
    std::string_view place;
    std::string what;
    /// That of a column or an index, which later statements may use.
    std::string name;
};

/// Owns a statement's text and nodes. It never moves, because places point into it.
struct ParsedStatement {
    std::string text;
    std::deque<ParsedExpr> exprs;
    std::deque<ParsedQuery> queries;
    std::deque<ParsedWindow> windows;
    unsigned parameter_count = 0;

    /// For a view: whether it came with a save.
    bool from_file = false;
    bool explain = false;
    bool analyze = false;
    std::vector<Omission> omissions;
    /// It holds nothing if the text has no statement.
    std::variant<std::monostate, const ParsedQuery*, ParsedInsert, ParsedUpdate, ParsedDelete, ParsedSpawn,
                 ParsedDestroy, ParsedCreate, ParsedDrop, ParsedAlter, TransactionStep, ParsedSavepoint,
                 ParsedPragma>
        body;
};

/// Null unless the statement adds a reference.
inline const ParsedConstraint* reference_in(const ParsedStatement& parsed) {
    const auto* alter = std::get_if<ParsedAlter>(&parsed.body);
    if (alter == nullptr || alter->constraints.empty()) return nullptr;
    return alter->constraints[0].kind == ParsedConstraint::Kind::reference ? alter->constraints.data()
                                                                           : nullptr;
}

}  // namespace tabula::detail
