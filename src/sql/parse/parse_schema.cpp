// CREATE, ALTER and DROP.
#include "base/error.hpp"
#include "base/text.hpp"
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

std::optional<ParsedCreate> Parser::create() {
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
    parsed.name = table_name("a name");
    if (parsed.object == SchemaObject::index) {
        expect("ON");
        parsed.table = table_name();
        const bool is_plain = !at("(") || at_plain_key_columns();
        if (is_plain) parsed.column_names = key_columns();
        if (!is_plain || at("WHERE")) {
            const std::string_view start = token_.text;
            skip_to_end();
            omit(start,
                 fmt::format("index {} {}, which Tabula cannot have", quote(abbreviate(parsed.name.text)),
                             is_plain ? "has a WHERE" : "is on an expression"),
                 parsed.name.text);
            return std::nullopt;
        }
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
        omit_collation();
        if (!accept("ASC")) accept("DESC");
    } while (accept(","));
    accept("AUTOINCREMENT");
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
    const auto is_omitted = [&](const Name& column) {
        return std::ranges::any_of(statement_.omissions, [&](const Omission& each) {
            return !each.name.empty() && same_name(each.name, column.text);
        });
    };
    std::erase_if(table.constraints, [&](const ParsedConstraint& each) {
        return std::ranges::any_of(each.columns, is_omitted);
    });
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
    skip_brackets();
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
    const std::size_t earlier_constraints = table.constraints.size();
    std::string_view generated;
    bool lacks_its_default = false;
    for (;;) {
        if (accept("CONSTRAINT")) name("a name for the constraint");
        if (accept("NOT")) {
            expect("NULL");
            column.not_null = true;
        } else if (accept("DEFAULT")) {
            default_value(column);
            lacks_its_default = column.default_value == nullptr;
        } else if (at("COLLATE")) {
            omit_collation();
        } else if (at("GENERATED") || at("AS")) {
            generated = token_.text;
            if (accept("GENERATED")) expect("ALWAYS");
            expect("AS");
            at("(") ? skip_brackets() : expect("(");
            if (!accept("STORED")) accept("VIRTUAL");
        } else if (!accept("NULL") && !constraint(table, &column.name)) {
            break;
        }
        omit_conflict_clause();
    }
    // A row that counts on the default then holds NULL.
    if (lacks_its_default) column.not_null = false;
    if (generated.empty()) return;
    omit(generated,
         fmt::format("column {} is generated, which Tabula cannot do", quote(abbreviate(column.name.text))),
         column.name.text);
    table.columns.pop_back();
    table.constraints.resize(earlier_constraints);
}

/// As in SQLite, a word that could be a name is a text here.
void Parser::default_value(ParsedColumn& column) {
    const std::string_view start = token_.text;
    if (accept("CURRENT_TIME") || accept("CURRENT_DATE") || accept("CURRENT_TIMESTAMP"))
        return omit(start, fmt::format("the default {} needs a clock, which Tabula does not have", start));
    const bool is_word = at_name() && !is(peek(), "(") && !at("TRUE") && !at("FALSE");
    ParsedQuery& value = select_from(nullptr);
    value.selects[0].rows.push_back({is_word ? literal(name("a default").text, start) : prefix()});
    column.default_value = &value;
}

/// Of the table, or of one `column`. Returns false if none follows.
bool Parser::constraint(ParsedColumns& table, const Name* column) {
    ParsedConstraint made;
    const auto columns = [&] { return column != nullptr ? std::vector{*column} : key_columns(); };
    if (accept("PRIMARY")) {
        expect("KEY");
        made = {ConstraintKind::primary_key, columns()};
        if (!accept("ASC")) accept("DESC");
        omit_conflict_clause();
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
    omit_conflict_clause();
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
        if (accept("MATCH")) {
            name("a way to match");  // it makes no difference in SQLite either
            continue;
        }
        if (at("DEFERRABLE") || (at("NOT") && is(peek(), "DEFERRABLE"))) {
            const bool is_deferrable = !accept("NOT");
            advance();
            if (!accept("INITIALLY") || accept("IMMEDIATE")) continue;
            expect("DEFERRED");
            made.is_deferred = is_deferrable;
            continue;
        }
        if (!accept("ON")) return;
        if (accept("DELETE")) {
            made.on_delete = reference_action();
            continue;
        }
        if (!accept("UPDATE")) expected("DELETE or UPDATE");
        if (at("ERASE") || at("DESTROY")) expected("CASCADE, SET NULL, SET DEFAULT, RESTRICT or NO ACTION");
        const OnDelete action = reference_action();
        made.on_update = action == OnDelete::remove_row    ? OnUpdate::cascade
                         : action == OnDelete::set_null    ? OnUpdate::set_null
                         : action == OnDelete::set_default ? OnUpdate::set_default
                                                           : OnUpdate::refuse;
    }
}

OnDelete Parser::reference_action() {
    if (accept("SET")) {
        if (accept("DEFAULT")) return OnDelete::set_default;
        if (!accept("NULL")) expected("NULL or DEFAULT");
        return OnDelete::set_null;
    }
    if (accept("CASCADE")) return OnDelete::remove_row;
    if (accept("ERASE")) return OnDelete::erase;
    if (accept("DESTROY")) return OnDelete::destroy_entity;
    if (accept("NO") ? !accept("ACTION") : !accept("RESTRICT"))
        expected("CASCADE, DESTROY, ERASE, SET NULL, SET DEFAULT, RESTRICT or NO ACTION");
    return OnDelete::refuse;
}

ParsedDrop Parser::drop() {
    ParsedDrop parsed;
    parsed.object = schema_object();
    if (at("IF") && is(peek(), "EXISTS")) {
        advance();
        parsed.if_exists = accept("EXISTS");
    }
    parsed.name = table_name("a name");
    return parsed;
}

ParsedAlter Parser::alter() {
    ParsedAlter parsed;
    expect("TABLE");
    parsed.table = table_name();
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
    if (adds) {
        column_definition(parsed);
        if (parsed.columns.empty())
            fail_at(last_, fail(ErrorCode::invalid, "a generated column cannot be added"));
        return parsed;
    }
    if (!renames || !at("TO")) parsed.column = name("a column name");
    if (!renames) return parsed;
    expect("TO");
    parsed.new_name = name("the new name");
    return parsed;
}

}  // namespace tabula::detail
