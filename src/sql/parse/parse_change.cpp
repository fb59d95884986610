// INSERT, UPDATE, DELETE, SPAWN and DESTROY. Each finds its rows with a query that is put together here.
#include "base/error.hpp"
#include "sql/parse/parser.hpp"

namespace tabula::detail {
namespace {

void add_output(ParsedQuery& query, const ParsedExpr* expr) {
    query.selects[0].outputs.push_back({expr, {}, {}, expr->place});
}

}  // namespace

ParsedQuery& Parser::select_from(const ParsedSource* source) {
    ParsedQuery& made = statement_.queries.emplace_back();
    made.with = with_;
    made.selects.emplace_back().place = last_;
    if (source != nullptr) made.selects[0].from.push_back(*source);
    return made;
}

ParsedSource Parser::target() {
    ParsedSource source;
    source.table = table_name();
    source.place = source.table.place;
    source.is_target = true;
    if (accept("AS")) source.alias = name("a name");
    return source;
}

ParsedQuery& Parser::select_entities(const ParsedSource& source) {
    ParsedExpr* key = node(ParsedExpr::Kind::column, source.place);
    key->table = source.alias ? source.alias : source.table;
    key->name = {"entity", source.place};
    ParsedQuery& made = select_from(&source);
    made.selects[0].no_aggregates = true;
    add_output(made, key);
    return made;
}

std::vector<Name> Parser::assignments(ParsedQuery& values) {
    std::vector<Name> columns;
    do {
        const std::vector<Name> names =
            at("(") ? name_list("a column name") : std::vector{name("a column name")};
        expect("=");
        for (const ParsedExpr* value : parts_of(expr(), names.size())) add_output(values, value);
        columns.insert(columns.end(), names.begin(), names.end());
    } while (accept(","));
    return columns;
}

void Parser::returning(ParsedChange& change, const ParsedSource& source) {
    change.table = source.table;
    if (!accept("RETURNING")) return;
    ParsedQuery& made = select_from(&source);
    made.selects[0].outputs = outputs();
    made.selects[0].no_aggregates = true;
    change.returning = &made;
}

OnConflict Parser::or_clause() {
    if (!accept("OR") || accept("ABORT")) return OnConflict::abort;
    if (accept("IGNORE")) return OnConflict::ignore;
    if (!accept("REPLACE")) expected("IGNORE, REPLACE or ABORT");
    return OnConflict::replace;
}

ParsedInsert Parser::insert() {
    ParsedInsert parsed;
    parsed.on_conflict = is(advance(), "REPLACE") ? OnConflict::replace : or_clause();
    expect("INTO");
    const ParsedSource table = target();
    if (at("(")) parsed.columns = name_list("a column name");
    if (accept("DEFAULT")) {
        expect("VALUES");
    } else {
        if (!at_query()) expected("VALUES or SELECT");
        parsed.rows = query(with_);
    }
    if (accept("ON")) upsert(parsed, table);
    returning(parsed, table);
    return parsed;
}

void Parser::upsert(ParsedInsert& parsed, const ParsedSource& table) {
    expect("CONFLICT");
    if (at("(")) parsed.conflict_columns = name_list("a column name");
    expect("DO");
    parsed.on_conflict = accept("NOTHING") ? OnConflict::ignore : OnConflict::update;
    if (parsed.on_conflict == OnConflict::ignore) return;
    expect("UPDATE");
    expect("SET");
    ParsedQuery& update = select_from(&table);
    update.selects[0].no_aggregates = true;
    ParsedSource& excluded = update.selects[0].from.emplace_back(table);
    excluded.alias = {"excluded", table.place};
    excluded.needs_qualifier = true;
    parsed.updated_columns = assignments(update);
    add_output(update, accept("WHERE") ? expr() : literal(true, last_));
    parsed.update = &update;
}

ParsedUpdate Parser::update() {
    ParsedUpdate parsed;
    parsed.on_conflict = or_clause();
    const ParsedSource table = target();
    expect("SET");
    ParsedQuery& rows = select_entities(table);
    parsed.columns = assignments(rows);
    if (accept("FROM")) from(rows.selects[0].from);
    if (accept("WHERE")) rows.selects[0].where = expr();
    parsed.rows = &rows;
    returning(parsed, table);
    return parsed;
}

ParsedDelete Parser::deletion() {
    ParsedDelete parsed;
    expect("FROM");
    const ParsedSource table = target();
    ParsedQuery& rows = select_entities(table);
    if (accept("WHERE")) rows.selects[0].where = expr();
    parsed.rows = &rows;
    returning(parsed, table);
    return parsed;
}

ParsedSpawn Parser::spawn() {
    ParsedSpawn parsed;
    ParsedQuery& values = select_from(nullptr);
    // A table may be called "local" too.
    const Token next = peek();
    parsed.is_local = (is(next, "LIKE") || is_name(next)) && accept("LOCAL");
    parsed.copies = accept("LIKE");
    add_output(values, parsed.copies ? expr() : literal(true, last_));
    for (bool more = parsed.copies ? accept(",") : at_name(); more; more = accept(",")) {
        ParsedSpawn::Row& row = parsed.rows.emplace_back(ParsedSpawn::Row{name("a table name"), {}});
        if (!accept("(")) continue;
        if (!at(")")) row.columns = assignments(values);
        expect(")");
    }
    if (accept("FROM")) from(values.selects[0].from);
    if (accept("WHERE")) values.selects[0].where = expr();
    parsed.values = &values;
    return parsed;
}

ParsedSpawn Parser::prefab() {
    const bool replaces = accept("OR");
    if (replaces) expect("REPLACE");
    expect("PREFAB");
    const Name given = name("a name");
    expect("AS");
    ParsedSpawn parsed = spawn();
    parsed.prefab = given;
    parsed.replaces = replaces;
    return parsed;
}

ParsedDestroy Parser::destruction() {
    if (at_query()) return {query(with_)};
    ParsedQuery& entities = select_from(nullptr);
    do {
        entities.selects[0].rows.push_back({expr()});
    } while (accept(","));
    return {&entities};
}

}  // namespace tabula::detail
