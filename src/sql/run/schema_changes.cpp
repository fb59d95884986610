// CREATE, ALTER and DROP. They name things when they run, and happen in one scope of the journal.
#include <algorithm>

#include "base/text.hpp"
#include "rules/mutation.hpp"
#include "sql/bind/views.hpp"
#include "sql/parse/parser.hpp"
#include "sql/run/prepared.hpp"
#include "sql/run/row_writer.hpp"
#include "sql/run/table_definition.hpp"

namespace tabula::detail {
namespace {

/// A column for one of a query's, with its affinity. If a value would not fit that, the column takes any.
ColumnSpec column_for(const OutputColumn& output, std::span<Datum* const> rows, std::size_t place) {
    ColumnSpec column{output.name, ColumnType::any, true};
    const Column* enumeration = output.traits.enumeration;
    const auto is_other_text = [&](const Datum* row) {
        return enum_number(*enumeration, row[place]).type == ValueType::text;
    };
    if (output.affinity == Affinity::numeric || output.affinity == Affinity::integer) {
        column.type = ColumnType::numeric;
    } else if (output.affinity == Affinity::real) {
        column.type = ColumnType::float64;
    } else if (enumeration != nullptr && output.affinity == Affinity::text && !output.traits.several_enums &&
               !output.traits.unconverted && std::ranges::none_of(rows, is_other_text)) {
        column.type = enumeration->type;
        column.enumerators = enumeration->enumerators;
        column.flags = enumeration->flags;
    } else if (output.affinity == Affinity::text) {
        column.type = ColumnType::text;
    }
    const ColumnTrial trial(column);
    if (std::ranges::all_of(rows, [&](const Datum* row) { return trial.fits(row[place]); })) return column;
    return {output.name, ColumnType::any, true};
}

/// Makes it the type that takes whatever SQLite would put in it. Returns false if it is not one of SQLite's.
bool loosen_type(ColumnSpec& column) {
    const bool is_sqlites =
        column.enumerators.empty() && (column.type == ColumnType::int64 ||
                                       column.type == ColumnType::float64 || column.type == ColumnType::text);
    if (is_sqlites) column.type = column.type == ColumnType::int64 ? ColumnType::numeric : ColumnType::any;
    return is_sqlites;
}

class SchemaProgram final : public Program {
public:
    SchemaProgram(Session& session, std::shared_ptr<const ParsedStatement> parsed)
        : Program(session, *parsed), statement_(std::move(parsed)) {}

private:
    Status bind() override {
        if (parsed_.parameter_count != 0)
            return fail(ErrorCode::invalid, "CREATE, ALTER and DROP take no parameters");
        const auto* create = std::get_if<ParsedCreate>(&parsed_.body);
        if (create != nullptr && create->query != nullptr) TABULA_TRY(bind_query(*create));
        const ParsedColumns* columns = create;
        if (const auto* alter = std::get_if<ParsedAlter>(&parsed_.body)) columns = alter;
        for (const ParsedColumn& column :
             columns != nullptr ? std::span(columns->columns) : std::span<const ParsedColumn>()) {
            defaults_.push_back(nullptr);
            if (column.default_value == nullptr) continue;
            if (session_.reads_dump() && !is_constant(*column.default_value)) {
                TABULA_TRY(session_.leave_out(
                    fmt::format("Tabula cannot compute the default of {}", quote(column.name.text))));
                continue;
            }
            TABULA_LET(value, binder_.bind(*column.default_value));
            defaults_.back() = value->outputs[0];
            if (defaults_.back()->varies || !bound_.tables.empty())
                return at(column.name, fail(ErrorCode::invalid, "a default must be a constant"));
        }
        return {};
    }

    /// A binder keeps its first error, so this uses another.
    Status try_binding(const ParsedQuery& query) const {
        BoundStatement bound;
        return Binder(session_, parsed_, bound).bind(query).status();
    }

    bool is_constant(const ParsedQuery& value) const {
        BoundStatement bound;
        const auto query = Binder(session_, parsed_, bound).bind(value);
        return query && !(*query)->outputs[0]->varies && bound.tables.empty();
    }

    bool was_left_out(std::string_view name) const {
        return session_.input.notes != nullptr && session_.names_left_out.contains(lower(name));
    }

    /// A dump may have a view before what it reads, or one that needs what Tabula lacks.
    Status bind_query(const ParsedCreate& create) {
        const Status bound = session_.reads_dump() && create.object == SchemaObject::view
                                 ? try_binding(*create.query)
                                 : Status();
        if (bound) return bind_main(*create.query);
        const std::string& why = bound.error().message;
        session_.input.notes->push_back(fmt::format("view {} cannot be read yet: {}", quote(create.name.text),
                                                    why.substr(0, why.find('\n'))));
        return {};
    }

    Status execute(Sink /*sink*/) override {
        TABULA_TRY(check_idle(*session_.live, "change the schema"));
        const auto change = [&] {
            if (const auto* create = std::get_if<ParsedCreate>(&parsed_.body)) return run(*create);
            if (const auto* alter = std::get_if<ParsedAlter>(&parsed_.body)) return run(*alter);
            return run(std::get<ParsedDrop>(parsed_.body));
        };
        return session_.transaction->run([&] { return session_.live->journal.atomically(change, true); });
    }

    Status add_columns(TableDefinition& definition, const ParsedColumns& parsed) {
        std::vector<Value> values;
        values.reserve(defaults_.size());
        for (const Expr* expr : defaults_)
            values.push_back(expr != nullptr ? to_value(evaluate_fixed(*expr, context_)) : Value());
        TABULA_TRY(context_.status());
        TABULA_TRY(definition.add(parsed, values));
        for (std::size_t i = 0; i < parsed.columns.size(); ++i) {
            if (parsed.columns[i].default_value == nullptr || defaults_[i] != nullptr) continue;
            // Its default was left out, so a row that counts on that holds NULL.
            for (ColumnSpec& column : definition.table.columns)
                column.nullable = column.nullable || same_name(column.name, parsed.columns[i].name.text);
        }
        if (session_.input.is_script || session_.reads_dump()) allow_as_sqlite_does(definition);
        return {};
    }

    /// SQLite lets a table have a default that is not of its column's type, and an action that cannot be
    /// taken.
    void allow_as_sqlite_does(TableDefinition& definition) const {
        std::vector<std::string>& notes = *session_.input.notes;
        for (ColumnSpec& column : definition.table.columns) {
            ColumnSpec bare{column.name, column.type, true};
            if (column.default_value.is_null() || !column.enumerators.empty() || !loosen_type(bare) ||
                ColumnTrial({column.name, column.type, true}).fits(Datum::of(column.default_value)))
                continue;
            column.type = bare.type;
            notes.push_back(fmt::format(
                "the default of {}.{} is not of its type, so it takes any value, and converts none",
                definition.table.name, column.name));
        }
        for (auto& [spec, names] : definition.references) {
            const auto is_not_null = [&, &own = names](const ColumnSpec& column) {
                return !column.nullable && std::ranges::any_of(own, [&](const std::string& name) {
                    return same_name(name, column.name);
                });
            };
            if (spec.on_delete != OnDelete::set_null ||
                std::ranges::none_of(definition.table.columns, is_not_null))
                continue;
            spec.on_delete = OnDelete::refuse;
            notes.push_back(
                fmt::format("{}.{} cannot be NULL, so it refuses the delete that would set it to NULL",
                            definition.table.name, names[0]));
        }
    }

    Result<Table*> create_table(const TableSpec& spec) {
        if (session_.store.views.all().contains(lower(spec.name)))
            return fail(ErrorCode::exists, "view {} already exists", quote(spec.name));
        TABULA_LET(schema, make_schema(spec));
        return session_.live->create(schema);
    }

    Status run(const ParsedCreate& parsed) {
        const std::string& name = parsed.name.text;
        const bool is_index = parsed.object == SchemaObject::index;
        if (is_index
                ? session_.live->rulebook.find_index(name).second != nullptr
                : session_.store.find(name) != nullptr || session_.store.views.all().contains(lower(name))) {
            return parsed.if_not_exists
                       ? Status()
                       : at(parsed.name, fail(ErrorCode::exists, "{} already exists", quote(name)));
        }
        if (is_index) {
            TABULA_LET(table, binder_.changeable_table(parsed.table));
            for (const Name& column : parsed.column_names) {
                if (table->schema().find(column.text) != nullptr || !was_left_out(column.text)) continue;
                session_.names_left_out.insert(lower(name));
                return session_.leave_out(fmt::format("index {} is on a generated column", quote(name)));
            }
            TABULA_LET(columns, find_columns(*table, texts_of(parsed.column_names)));
            IndexSpec spec = parsed.index;
            spec.name = name;
            spec.columns = columns;
            return session_.live->rulebook.add_index(*table, std::move(spec)).status();
        }
        if (parsed.object == SchemaObject::view) {
            TABULA_TRY(make_schema(TableSpec{name}).status());  // the same names are allowed
            if (query_ != nullptr && !parsed.column_names.empty() &&
                parsed.column_names.size() != query_->columns.size()) {
                return at(parsed.name,
                          fail(ErrorCode::invalid, "{} names are given for a query of {} columns",
                               parsed.column_names.size(), query_->columns.size()));
            }
            if (!requoted_.empty()) {
                TABULA_LET(requoted, parse(requoted_));
                set_view(*session_.live, name, std::move(requoted));
                return Status();
            }
            set_view(*session_.live, name, statement_);
            return Status();
        }
        TableDefinition definition{{name, {}, parsed.lifetime, parsed.singleton, true}};
        if (parsed.query != nullptr) return create_from_query(definition.table);
        TABULA_TRY(add_columns(definition, parsed));
        TABULA_LET(table, create_table(definition.table));
        if (session_.reads_dump()) session_.tables_of_dump.insert(lower(name));
        return definition.apply_rules(session_, *table);
    }

    /// A column named entity puts each row on that entity.
    Status create_from_query(TableSpec& spec) {
        if (spec.singleton) return fail(ErrorCode::invalid, "a singleton cannot be made from a query");
        RowBuffer rows(context_);
        TABULA_TRY(run_query([&](Columns batch) {
            rows.append(batch);
            return context_.proceed();
        }));
        std::optional<std::size_t> key;
        for (std::size_t i = 0; i < query_->columns.size(); ++i) {
            if (!key && same_name(query_->columns[i].name, key_column)) {
                key = i;
            } else {
                spec.columns.push_back(column_for(query_->columns[i], rows.rows(), i));
            }
        }
        spec.hidden_key = !key;
        TABULA_LET(table, create_table(spec));
        std::vector<const Column*> columns;
        for (const Column& column : table->schema().columns) columns.push_back(&column);
        if (key) columns.insert(columns.begin() + static_cast<std::ptrdiff_t>(*key), nullptr);
        RowWriter writer(*table, columns);
        Shape& shape = session_.store.shape({&table, 1});
        for (const Datum* values : rows.rows()) {
            TABULA_LET(entity, key ? to_entity(values[*key]) : take_key(*session_.live, shape, Entity{}));
            if (table->page_with(entity) != nullptr)
                return fail(ErrorCode::constraint,
                            "entity {} comes twice; rename the column to copy it as a value", entity.id());
            TABULA_LET(row, writer.make(values));
            TABULA_TRY(set(*session_.live, *table, entity, row));
        }
        return {};
    }

    Result<Table*> run_time_table(const Name& name) {
        const Result<Table*> table = binder_.changeable_table(name);
        if (!table) return at(name, table.error());
        if ((*table)->schema().cpp == nullptr) return *table;
        return at(name, fail(ErrorCode::invalid, "{} is declared in C++, so SQL cannot alter or drop it",
                             quote(name.text)));
    }

    Status run(const ParsedDrop& parsed) {
        const std::string& name = parsed.name.text;
        if (parsed.object == SchemaObject::index) {
            return (parsed.if_exists || was_left_out(name)) &&
                           session_.live->rulebook.find_index(name).second == nullptr
                       ? Status()
                       : session_.live->rulebook.drop_index(name);
        }
        const bool is_view = session_.store.views.all().contains(lower(name));
        if (parsed.if_exists && !is_view && session_.store.find(name) == nullptr) return {};
        if (parsed.object == SchemaObject::view) {
            if (!is_view)
                return at(parsed.name, fail(ErrorCode::not_found, "no view {}", quote(abbreviate(name))));
            set_view(*session_.live, name, nullptr);
            return {};
        }
        TABULA_LET(table, run_time_table(parsed.name));
        return session_.live->drop(*table);
    }

    Status add_constraint(const ParsedAlter& parsed) {
        const Result<Table*> table = binder_.changeable_table(parsed.table);
        if (!table) return at(parsed.table, table.error());
        TableDefinition definition{(*table)->schema().spec()};
        TABULA_TRY(add_columns(definition, parsed));
        return definition.apply_rules(session_, **table);
    }

    /// Makes a new table with the same entities, in place of the old one.
    Status run(const ParsedAlter& parsed) {
        if (parsed.columns.empty() && !parsed.constraints.empty()) return add_constraint(parsed);
        TABULA_LET(old, run_time_table(parsed.table));
        const Schema& before = old->schema();
        TableDefinition definition = TableDefinition::of(*old);
        const Column* changed = nullptr;
        if (parsed.column) {
            const Result<const Column*> column = before.column(parsed.column.text);
            if (!column) return at(parsed.column, column.error());
            changed = *column;
        }
        const std::vector<std::string> views =
            parsed.columns.empty() ? readable_views(session_) : std::vector<std::string>();
        if (!parsed.columns.empty()) {
            TABULA_TRY(add_columns(definition, parsed));
        } else if (parsed.loosens) {
            loosen_type(definition.table.columns[static_cast<std::size_t>(changed - before.columns.data())]);
        } else if (!parsed.new_name) {
            TABULA_TRY(check_unused_by_views(session_, before.name, parsed.column.text));
            TABULA_TRY(definition.drop_column(session_, parsed.column.text));
        } else {
            const Renaming renaming{before.name, parsed.column.text, parsed.new_name.text};
            definition.rename(session_, renaming);
            TABULA_TRY(rename_in_views(session_, renaming));
            session_.live->rulebook.retarget(*old, changed, renaming.to);
        }

        // The old table steps aside with its rows, so that no cascade fires.
        session_.live->withdraw(*old);
        TABULA_LET(table, create_table(definition.table));
        TABULA_TRY(move_rows(*old, *table, parsed.new_name || parsed.loosens ? nullptr : changed));
        TABULA_TRY(definition.apply_rules(session_, *table));
        return check_readable(session_, views);
    }

    Status move_rows(Table& old, Table& table, const Column* dropped) {
        std::vector<const Column*> columns;
        for (std::size_t i = 0; i < old.schema().columns.size() - (dropped != nullptr ? 1 : 0); ++i)
            columns.push_back(&table.schema().columns[i]);
        RowWriter writer(table, columns);
        SlotList slots;
        std::vector<Datum> values;
        Arena text;
        list_slots(old, slots);
        for (const std::uint32_t slot : slots) {
            values.clear();
            text.reset();
            for (const Column& column : old.schema().columns) {
                if (&column != dropped) values.push_back(read_raw(column, old.find(slot), text));
            }
            TABULA_LET(row, writer.make(values.data()));
            table.schema().singleton ? session_.live->journal.replace(table, slot, row, false)
                                     : session_.live->journal.insert(table, slot, row, false);
            session_.live->journal.remove(old, slot);
        }
        return {};
    }

    std::shared_ptr<const ParsedStatement> statement_;
    /// For each column that is being declared; null if it has none.
    std::vector<const Expr*> defaults_;
};

}  // namespace

Result<bool> loosen_column(Session& session, const std::string& table, const std::string& column) {
    ColumnSpec loosened = *session.store.find(table)->schema().find(column);
    if (!loosen_type(loosened)) return false;
    TABULA_LET(parsed, parse(fmt::format("ALTER TABLE {} DROP COLUMN {}", quote(table), quote(column))));
    std::get<ParsedAlter>(parsed->body).loosens = true;
    Prepared alter(session, std::move(parsed));
    TABULA_TRY(alter.refresh());
    TABULA_TRY(alter.collect({}).status());
    return true;
}

ProgramPtr make_schema_program(Session& session, const std::shared_ptr<const ParsedStatement>& parsed) {
    const auto& body = parsed->body;
    if (!std::holds_alternative<ParsedCreate>(body) && !std::holds_alternative<ParsedAlter>(body) &&
        !std::holds_alternative<ParsedDrop>(body))
        return nullptr;
    return std::make_unique<SchemaProgram>(session, parsed);
}

}  // namespace tabula::detail
