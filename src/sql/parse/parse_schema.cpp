// CREATE, ALTER and DROP.
#include "base/error.hpp"
#include "catalog/nested_syntax.hpp"
#include "sql/parse/parser.hpp"

namespace tabula::detail {

using ConstraintKind = ParsedConstraint::Kind;

SchemaObject Parser::schema_object() {
    if (accept("INDEX")) return SchemaObject::index;
    if (accept("VIEW")) return SchemaObject::view;
    if (!accept("TABLE")) expected("TABLE, INDEX or VIEW");
    return SchemaObject::table;
}

ParsedCreate Parser::create() {
    ParsedCreate parsed;
    if (accept("CONTENT")) parsed.lifetime = Lifetime::content;
    if (accept("TRANSIENT") || accept("TEMP") || accept("TEMPORARY")) parsed.lifetime = Lifetime::transient;
    parsed.singleton = accept("SINGLETON");
    parsed.index.unique = accept("UNIQUE");
    parsed.index.kind = accept("HASH")      ? IndexKind::hash
                        : accept("SPATIAL") ? IndexKind::spatial
                                            : IndexKind::ordered;
    if ((parsed.index.unique || parsed.index.kind != IndexKind::ordered) && !at("INDEX")) expected("INDEX");
    if ((parsed.singleton || parsed.lifetime == Lifetime::content) && !at("TABLE")) expected("TABLE");
    parsed.object = schema_object();
    if (at("IF") && is(peek(), "NOT")) {
        for (const char* word : {"IF", "NOT", "EXISTS"}) expect(word);
        parsed.if_not_exists = true;
    }
    parsed.name = name("a name");
    if (parsed.object == SchemaObject::index) {
        expect("ON");
        parsed.table = name("a table name");
        parsed.column_names = key_columns();
        if (parsed.index.kind != IndexKind::spatial) return parsed;
        expect("CELL");
        if (token_.kind != Token::Kind::number) expected("the size of a cell");
        parsed.index.cell = to_real(Datum::text(advance().text));
    } else if (parsed.object == SchemaObject::view || at("AS")) {
        if (at("(")) parsed.column_names = name_list("a column name");
        expect("AS");
        parsed.query = query();
    } else {
        table_body(parsed);
    }
    return parsed;
}

/// The direction of a column makes no difference to an index.
std::vector<Name> Parser::key_columns() {
    std::vector<Name> names;
    expect("(");
    do {
        names.push_back(name("a column name"));
        if (!accept("ASC")) accept("DESC");
    } while (accept(","));
    expect(")");
    return names;
}

void Parser::table_body(ParsedColumns& table) {
    expect("(");
    for (bool more = !at(")"); more; more = accept(",") || (token_.kind == Token::Kind::word && !at_name())) {
        if (accept("CONSTRAINT")) name("a name for the constraint");
        if (at_name() || token_.kind == Token::Kind::string) {
            column_definition(table);
        } else if (!constraint(table, nullptr)) {
            expected("a column or a constraint");
        }
    }
    expect(")");
    do {
        if (accept("WITHOUT")) expect("ROWID");
        accept("STRICT");
    } while (accept(","));
}

/// `LIST(8)` and `STRUCT NOT NULL` are types as SQLite takes them: names without a meaning.
bool Parser::at_nested_type() {
    if (token_.kind != Token::Kind::word || !starts_nested_type(token_.text)) return false;
    const bool has_name =
        at("STRUCT") && !is(peek(), "(") && !is_reserved(peek().text) && !is(peek(), "GENERATED");
    const Token inside = peek(has_name ? 3 : 2);
    return is(peek(has_name ? 2 : 1), "(") && inside.kind != Token::Kind::number && !is(inside, "+") &&
           !is(inside, "-");
}

/// The catalog reads it, so this only finds its end.
std::string_view Parser::nested_type() {
    const std::string_view start = token_.text;
    while (!at("(") && token_.kind != Token::Kind::end) advance();
    std::size_t depth = 0;
    do {
        if (token_.kind == Token::Kind::end) {
            expected("the end of the type");
            break;
        }
        if (at("(")) ++depth;
        if (at(")")) --depth;
        advance();
    } while (depth != 0);
    return since(start);
}

void Parser::column_definition(ParsedColumns& table) {
    ParsedColumn& column = table.columns.emplace_back();
    column.name = name("a column name");
    column.flags = at("FLAGS") && is(peek(), "(") && peek(2).kind != Token::Kind::number &&
                   peek(2).kind != Token::Kind::symbol;
    if (at_nested_type()) {
        column.nested_type = nested_type();
    } else if (column.flags || (at("ENUM") && is(peek(), "("))) {
        column.type = name("a type");
        column.enumerators = name_list("an enumerator");
    } else {
        column.type = type_name();
    }
    for (;;) {
        if (accept("CONSTRAINT")) name("a name for the constraint");
        if (accept("NOT")) {
            expect("NULL");
            column.not_null = true;
        } else if (accept("DEFAULT")) {
            ParsedQuery& value = select_from(nullptr);
            value.selects[0].rows.push_back({prefix()});
            column.default_value = &value;
        } else if (at("COLLATE") || at("AS") || at("ON")) {
            fail_at(token_.text,
                    fail(ErrorCode::invalid,
                         "COLLATE, ON CONFLICT and generated columns are not supported in a table"));
        } else if (!accept("NULL") && !constraint(table, &column.name)) {
            return;
        }
    }
}

/// Of the table, or of one `column`. Returns false if none follows.
bool Parser::constraint(ParsedColumns& table, const Name* column) {
    ParsedConstraint made;
    const auto columns = [&] { return column != nullptr ? std::vector{*column} : key_columns(); };
    if (accept("PRIMARY")) {
        expect("KEY");
        made = {ConstraintKind::primary_key, columns()};
        if (!accept("ASC")) accept("DESC");
        accept("AUTOINCREMENT");
    } else if (accept("UNIQUE")) {
        made = {ConstraintKind::unique, columns()};
    } else if (accept("CHECK")) {
        expect("(");
        const std::string_view start = token_.text;
        expr();
        made.condition = since(start);
        expect(")");
    } else if (column != nullptr ? at("REFERENCES") : accept("FOREIGN")) {
        if (column == nullptr) expect("KEY");
        made = {ConstraintKind::reference, columns()};
        reference(made);
    } else {
        return false;
    }
    if (column != nullptr) made.declared_with = *column;
    table.constraints.push_back(std::move(made));
    return true;
}

void Parser::reference(ParsedConstraint& made) {
    expect("REFERENCES");
    made.target = name("a table name, or ENTITY");
    if (at("(")) made.target_columns = name_list("a column name");
    for (;;) {
        if (accept("ACYCLIC")) {
            made.acyclic = true;
            continue;
        }
        if (accept("WAITS")) {
            made.waits = true;
            continue;
        }
        if (accept("OWNER")) {
            made.owner = accept("TARGET")   ? OwningEnd::target
                         : accept("HOLDER") ? OwningEnd::holder
                                            : OwningEnd::none;
            if (made.owner == OwningEnd::none && !accept("NONE")) expected("TARGET, HOLDER or NONE");
            continue;
        }
        if (!accept("ON")) return;
        const bool on_update = accept("UPDATE");
        if (!on_update) expect("DELETE");
        const std::string_view start = token_.text;
        OnDelete action = OnDelete::refuse;
        if (accept("SET")) {
            expect("NULL");
            action = OnDelete::set_null;
        } else if (accept("CASCADE")) {
            action = OnDelete::remove_row;
        } else if (accept("ERASE")) {
            action = OnDelete::erase;
        } else if (accept("DESTROY")) {
            action = OnDelete::destroy_entity;
        } else if (accept("NO") ? !accept("ACTION") : !accept("RESTRICT")) {
            expected("CASCADE, DESTROY, ERASE, SET NULL, RESTRICT or NO ACTION");
        }
        if (on_update && action != OnDelete::refuse)
            fail_at(since(start), fail(ErrorCode::invalid, "a value that is referred to cannot be updated"));
        if (!on_update) made.on_delete = action;
    }
}

ParsedDrop Parser::drop() {
    ParsedDrop parsed;
    parsed.object = schema_object();
    if (at("IF") && is(peek(), "EXISTS")) {
        advance();
        parsed.if_exists = accept("EXISTS");
    }
    parsed.name = name("a name");
    return parsed;
}

ParsedAlter Parser::alter() {
    ParsedAlter parsed;
    expect("TABLE");
    parsed.table = name("a table name");
    const bool adds = accept("ADD");
    const bool renames = !adds && accept("RENAME");
    if (!adds && !renames && !accept("DROP")) expected("ADD, RENAME or DROP");
    const Name label = adds && accept("CONSTRAINT") ? name("a name for the constraint") : Name{};
    if (adds && constraint(parsed, nullptr)) {
        if (label.text.starts_with(column_constraint_prefix))
            parsed.constraints[0].declared_with = {label.text.substr(column_constraint_prefix.size()),
                                                   label.place};
        return parsed;
    }
    accept("COLUMN");
    if (adds) return column_definition(parsed), parsed;
    if (!renames || !at("TO")) parsed.column = name("a column name");
    if (!renames) return parsed;
    expect("TO");
    parsed.new_name = name("the new name");
    return parsed;
}

}  // namespace tabula::detail
