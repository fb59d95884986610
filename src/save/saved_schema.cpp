#include "save/saved_schema.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "sql/parse/parser.hpp"

namespace tabula::detail {
namespace {

template <class Map> void rename_key(Map& map, const std::string& from, const std::string& to) {
    auto entry = map.extract(lower(from));
    if (entry.empty()) return;
    entry.key() = lower(to);
    map.insert(std::move(entry));
}

/// Null if there is none, and const if the tables are.
template <class Tables,
          class Spec = std::conditional_t<std::is_const_v<Tables>, const ColumnSpec, ColumnSpec>>
Spec* find_column(Tables& tables, const std::string& table, const std::string& column) {
    const auto columns = tables.find(lower(table));
    if (columns == tables.end()) return nullptr;
    const auto found = columns->second.find(lower(column));
    return found != columns->second.end() ? &found->second : nullptr;
}

/// The table that an index or a constraint is on. Empty for a view.
std::string_view table_of(const ParsedStatement& rule) {
    if (const auto* create = std::get_if<ParsedCreate>(&rule.body)) return create->table.text;
    if (const auto* alter = std::get_if<ParsedAlter>(&rule.body)) return alter->table.text;
    return {};
}

}  // namespace

SavedSchema::SavedSchema(std::span<const TableSpec> tables, std::vector<std::string> rules)
    : rules_(std::move(rules)) {
    for (const TableSpec& table : tables) {
        for (const ColumnSpec& column : table.columns)
            columns_[lower(table.name)][lower(column.name)] = column;
    }
}

void SavedSchema::rename(Core& core, const Renaming& renaming) {
    // A rule that does not parse is reported when the rules are added.
    for (std::string& rule : rules_) {
        if (const auto parsed = parse_saved_rule(rule)) rule = renamed_in(core.session, **parsed, renaming);
    }
    if (renaming.column.empty()) return rename_key(columns_, renaming.table, renaming.to);
    if (const auto table = columns_.find(lower(renaming.table)); table != columns_.end())
        rename_key(table->second, renaming.column, renaming.to);
}

void SavedSchema::rename_enumerator(const std::string& table, const std::string& column,
                                    const std::string& from, const std::string& to) {
    ColumnSpec* const spec = find_column(columns_, table, column);
    if (spec == nullptr || std::ranges::count(spec->enumerators, from, &Enumerator::name) == 0) return;
    detail::rename_enumerator(spec->enumerators, from, to);
    if (spec->default_value == Value(from)) spec->default_value = to;
    if (spec->flags && spec->default_value.type() == ValueType::text)
        spec->default_value = renamed_flags(spec->default_value.view(), from, to);
}

Status SavedSchema::rename_inside(const std::string& table, const std::string& column,
                                  const JsonRename& rename) {
    ColumnSpec* const spec = find_column(columns_, table, column);
    if (spec == nullptr || spec->type != ColumnType::nested) return {};
    const Result<std::string> type = renamed_type(spec->nested_type, rename);
    const Result<std::string> value = renamed_json(spec->default_value.view(), rename);
    // A text that is no type or no JSON has nothing to rename. One that is past a limit may have.
    for (const Result<std::string>* renamed : {&type, &value}) {
        if (!*renamed && renamed->error().code == ErrorCode::limit) return renamed->error();
    }
    if (type) spec->nested_type = *type;
    if (value) spec->default_value = *value;
    return {};
}

std::size_t SavedSchema::erase_rules(FunctionRef<bool(const ParsedStatement&)> goes) {
    return std::erase_if(rules_, [&](const std::string& rule) {
        const auto parsed = parse_saved_rule(rule);
        return parsed && goes(**parsed);
    });
}

void SavedSchema::drop_column(const std::string& table, const std::string& column) {
    columns_[lower(table)].erase(lower(column));
    erase_rules([&](const ParsedStatement& rule) {
        const auto* alter = std::get_if<ParsedAlter>(&rule.body);
        return alter != nullptr && same_name(alter->table.text, table) && !alter->constraints.empty() &&
               same_name(alter->constraints[0].declared_with.text, column);
    });
}

bool SavedSchema::drop(const ParsedDrop& dropped) {
    const std::string& name = dropped.name.text;
    if (dropped.object == SchemaObject::table) {
        columns_.erase(lower(name));
        erase_rules([&](const ParsedStatement& rule) {
            if (!same_name(table_of(rule), name)) return false;
            rules_of_dropped_[lower(name)].push_back(rule.text);
            return true;
        });
        return false;
    }
    return erase_rules([&](const ParsedStatement& rule) {
               const auto* create = std::get_if<ParsedCreate>(&rule.body);
               return create != nullptr && create->object == dropped.object &&
                      same_name(create->name.text, name);
           }) != 0;
}

std::vector<std::string> SavedSchema::rules_of_dropped(const std::string& table) const {
    const auto found = rules_of_dropped_.find(lower(table));
    return found != rules_of_dropped_.end() ? found->second : std::vector<std::string>();
}

std::vector<std::string> SavedSchema::rules_with_text(const std::string& column,
                                                      const std::string& text) const {
    std::vector<std::string> found;
    for (const std::string& rule : rules_) {
        std::set<std::string> names;
        list_names(rule, names);
        if (names.contains(lower(column)) && rule.find(quote(text, '\'')) != std::string::npos)
            found.push_back(rule);
    }
    return found;
}

const ColumnSpec* SavedSchema::find(const std::string& table, const std::string& column) const {
    return find_column(columns_, table, column);
}

}  // namespace tabula::detail
