// Runs a schema in a world of its own, and describes that.
#include <algorithm>

#include <tabula/codegen.hpp>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "codegen/cpp_header.hpp"
#include "sql/bind/definitions.hpp"
#include "sql/parse/parser.hpp"
#include "sql/parse/splitter.hpp"
#include "world/core.hpp"

namespace tabula {
namespace detail {
namespace {

/// What a name means in a struct, where SQL leaves the type open.
std::optional<ColumnType> usual_type(std::string_view name) {
    const std::string type = lower(name);
    if (type.starts_with("bool")) return ColumnType::boolean;
    if (type == "numeric" || type == "decimal") return ColumnType::float64;
    if (type.starts_with("date") || type.starts_with("time") || type == "string") return ColumnType::text;
    return type == "blob" ? std::optional(ColumnType::bytes) : std::nullopt;
}

class SchemaReader {
public:
    explicit SchemaReader(HeaderPlan& plan) : plan_(plan) {}

    Status read(std::string script, const std::vector<std::string>& declared) {
        TABULA_TRY(each_statement(decode_text(std::move(script)).text,
                                  [&](std::string_view statement) { return take(statement); }));
        const Core& core = core_of(world_);
        for (const std::string& name : declared) TABULA_TRY(core.store.table(name).status());
        for (const std::string& name : order_) {
            const Table& table = *core.store.find(name);
            std::ranges::move(rules_of(table, Audience::program), std::back_inserter(plan_.rules));
            if (std::ranges::any_of(declared,
                                    [&](const std::string& other) { return same_name(other, name); }))
                continue;
            for (ColumnSpec& column : plan_.tables.emplace_back(table.schema().spec()).columns)
                column.type = usual_type(type_names_[{name, lower(column.name)}]).value_or(column.type);
        }
        std::ranges::move(views_, std::back_inserter(plan_.rules));
        std::ranges::move(content_, std::back_inserter(plan_.rules));
        return {};
    }

private:
    Status take(std::string_view statement) {
        TABULA_LET(parsed, parse(statement));
        const auto* create = std::get_if<ParsedCreate>(&parsed->body);
        const auto* alter = std::get_if<ParsedAlter>(&parsed->body);
        const auto* drop = std::get_if<ParsedDrop>(&parsed->body);
        const bool takes_away =
            drop != nullptr ? core_of(world_).store.find(drop->name.text) != nullptr ||
                                  core_of(world_).store.views.all().contains(lower(drop->name.text))
                            : alter != nullptr && alter->columns.empty() && alter->constraints.empty();
        if (takes_away ||
            (create != nullptr && create->object == SchemaObject::table && create->query != nullptr))
            return fail(ErrorCode::invalid,
                        "a schema declares its tables as they are; it cannot rename or drop them, or make "
                        "them from a query");
        if (const auto* step = std::get_if<TransactionStep>(&parsed->body);
            (step != nullptr && *step == TransactionStep::roll_back) ||
            std::holds_alternative<ParsedSavepoint>(parsed->body))
            return fail(ErrorCode::invalid,
                        "a schema cannot take statements back with ROLLBACK or a savepoint");
        if (std::holds_alternative<ParsedPragma>(parsed->body))
            return fail(ErrorCode::invalid, "a schema cannot have a PRAGMA");
        TABULA_TRY(world_.sql(statement).status());
        std::string text(statement.ends_with(';') ? statement.substr(0, statement.size() - 1) : statement);
        name_columns(*parsed, text);
        if (alter != nullptr) {
            note_types(alter->table, *alter);
        } else if (create != nullptr && create->object == SchemaObject::table) {
            // IF NOT EXISTS makes no table if a view has the name.
            const bool exists = core_of(world_).store.find(create->name.text) != nullptr;
            if (exists && std::ranges::count(order_, lower(create->name.text)) == 0)
                order_.push_back(lower(create->name.text));
            note_types(create->name, *create);
        } else if (create != nullptr && create->object == SchemaObject::view) {
            views_.push_back(text);
        } else if (changes_content(*parsed)) {
            content_.push_back(text);
        } else if (create == nullptr && drop == nullptr &&
                   !std::holds_alternative<TransactionStep>(parsed->body)) {
            plan_.rows.push_back(text);
        }
        return {};
    }

    /// A struct's table never hides its key, so an INSERT that relied on that must list its columns.
    void name_columns(const ParsedStatement& parsed, std::string& text) const {
        const auto* insert = std::get_if<ParsedInsert>(&parsed.body);
        if (insert == nullptr || insert->rows == nullptr || !insert->columns.empty()) return;
        const Schema& schema = core_of(world_).store.find(insert->table.text)->schema();
        std::vector<const Column*> columns;
        for (const Column& column : schema.columns) columns.push_back(&column);
        const auto end = static_cast<std::size_t>(insert->table.place.data() - parsed.text.data()) +
                         insert->table.place.size();
        if (schema.hidden_key) text.insert(end, fmt::format(" ({})", name_list(columns)));
    }

    /// No save has content, so every world needs these statements.
    bool changes_content(const ParsedStatement& parsed) const {
        const ParsedChange* change = std::get_if<ParsedInsert>(&parsed.body);
        if (change == nullptr) change = std::get_if<ParsedUpdate>(&parsed.body);
        if (change == nullptr) change = std::get_if<ParsedDelete>(&parsed.body);
        return change != nullptr &&
               core_of(world_).store.find(change->table.text)->schema().lifetime == Lifetime::content;
    }

    void note_types(const Name& table, const ParsedColumns& parsed) {
        for (const ParsedColumn& column : parsed.columns)
            type_names_[{lower(table.text), lower(column.name.text)}] = column.type.text;
    }

    HeaderPlan& plan_;
    World world_;
    std::vector<std::string> order_;
    std::vector<std::string> views_;
    std::vector<std::string> content_;
    std::map<std::pair<std::string, std::string>, std::string> type_names_;
};

}  // namespace
}  // namespace detail

Result<std::string> generate_cpp_header(std::string_view schema, const CppHeaderOptions& options) {
    detail::HeaderPlan plan{options.source_name, options.name_space};
    TABULA_TRY(detail::SchemaReader(plan).read(std::string(schema), options.declared));
    return write_header(plan);
}

}  // namespace tabula
