// .dump: a world as a script, in an order that depends on its names and rows alone.
//
// What SQLite cannot read, such as an enum's names, goes in `PRAGMA tabula`, which SQLite passes over. The
// statement for SQLite follows, with IF NOT EXISTS, and so does nothing in Tabula.
#include "console/dump.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "change/row_keys.hpp"
#include "console/portable_sql.hpp"
#include "sql/bind/definitions.hpp"
#include "sql/run/prepared.hpp"

namespace tabula::detail {
namespace {

class Dumper {
public:
    Dumper(const Session& session, std::string_view only)
        : session_(session), store_(session.store), only_(only) {}

    Result<std::string> run() {
        list_tables();
        if (!only_.empty() && tables_.empty() && !store_.views.all().contains(lower(only_))) {
            TABULA_TRY(store_.table(only_).status());
            return fail(ErrorCode::invalid, "{} is transient, and so is in no dump", quote(only_));
        }
        text_ = "PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\n";
        add_bare_keys();
        // Those without keys come last, or their rows would take the keys that later rows name.
        for (const bool with_keys : {true, false}) {
            for (const Table* table : tables_) {
                if (shows_key(*table) == with_keys) TABULA_TRY(add_table(*table, with_keys));
            }
        }
        for (const auto& [name, view] : store_.views.all()) {
            if (is_wanted(name)) add_view(name);
        }
        return text_ + "COMMIT;\n";
    }

private:
    bool is_wanted(std::string_view name) const { return only_.empty() || same_name(name, only_); }

    void list_tables() {
        for (const auto& [name, table] : store_.tables()) {
            if (!table->schema().is_lasting()) continue;
            const bool is_unused =
                table.get() == session_.live->inactive && table->size() == 0 && only_.empty();
            if (is_wanted(name) && !is_unused) tables_.push_back(table.get());
            if (!holds_keys(*table)) continue;
            each_row(*table, state_pages, [&, &holder = *table](std::uint32_t, const std::byte* row) {
                each_row_key(holder, row, [&](Entity key) { held_keys_.insert(key); });
            });
        }
    }

    std::size_t count_lasting_rows(std::uint32_t slot) const {
        const auto has_it = [&](const KeyPage::Resident& resident) {
            return resident.page->has(offset_of(slot)) && resident.table->schema().is_lasting();
        };
        return static_cast<std::size_t>(
            std::ranges::count_if(store_.keys.page(page_of(slot))->residents, has_it));
    }

    /// A hidden key is written only if something else knows one of the entities by it.
    bool shows_key(const Table& table) const {
        if (table.schema().singleton) return false;
        bool is_needed = !table.schema().hidden_key || table.schema().columns.empty();
        each_row(table, state_pages, [&](std::uint32_t slot, const std::byte*) {
            is_needed =
                is_needed || count_lasting_rows(slot) > 1 || held_keys_.contains(store_.keys.entity(slot));
        });
        return is_needed;
    }

    void add(std::string_view statement) { text_.append(statement).append(";\n"); }
    void add_for_tabula(std::string_view statement) { add("PRAGMA tabula = " + quote(statement, '\'')); }

    /// An entity without rows is made with one, which it then loses.
    void add_bare_keys() {
        for (const Entity key : held_keys_) {
            if (!only_.empty() || !store_.keys.alive(key) || key.is_local() ||
                count_lasting_rows(key.slot()) != 0)
                continue;
            add_for_tabula(fmt::format("INSERT INTO inactive VALUES ({})", key.id()));
            add_for_tabula(fmt::format("DELETE FROM inactive WHERE entity = {}", key.id()));
        }
    }

    Status add_table(const Table& table, bool with_keys) {
        const std::string name = quote(table.schema().name);
        const PortableTable portable = portable_table(table, with_keys);
        if (!portable.is_exact)
            add_for_tabula(create_statement(table, "IF NOT EXISTS " + name, Audience::program));
        add(portable.statement);
        TABULA_TRY(add_rows(table, with_keys));
        for (const auto& index : indexes_of(table)) {
            const IndexSpec& spec = index->spec;
            if (spec.implied) continue;
            const std::string index_name = "IF NOT EXISTS " + quote(spec.name);
            if (spec.kind != IndexKind::ordered) add_for_tabula(create_statement(table, spec, index_name));
            add(fmt::format("CREATE {}INDEX {} ON {} ({})", spec.unique ? "UNIQUE " : "", index_name, name,
                            name_list(spec.columns, [](std::string_view column) { return quote(column); })));
        }
        return {};
    }

    /// By key or, where that is not written, by the primary key if there is one.
    static SlotList rows_in_order(const Table& table, bool with_keys) {
        SlotList slots;
        each_row(table, state_pages, [&](std::uint32_t slot, const std::byte*) { slots.push_back(slot); });
        const Index* const primary =
            table.rules != nullptr && !with_keys ? table.rules->primary_key() : nullptr;
        if (primary == nullptr) return slots;
        std::ranges::stable_sort(slots, [&](std::uint32_t a, std::uint32_t b) {
            Arena text;
            for (const Column* column : primary->spec.columns) {
                if (const int order = compare(read_raw(*column, table.find(a), text),
                                              read_raw(*column, table.find(b), text));
                    order != 0)
                    return order < 0;
            }
            return false;
        });
        return slots;
    }

    Status add_rows(const Table& table, bool with_keys) {
        const Schema& schema = table.schema();
        if (schema.singleton && schema.columns.empty()) return {};
        // Tabula's `VALUES` alone would leave out a hidden key or column.
        std::string names;
        if ((with_keys && schema.hidden_key) || std::ranges::any_of(schema.columns, &Column::hidden)) {
            names = with_keys ? "entity" : "";
            for (const Column& column : schema.columns)
                names.append(names.empty() ? "" : ", ").append(quote(column.name));
            names = fmt::format(" ({})", names);
        }
        const std::string start = fmt::format(
            "{} INTO {}{} VALUES (", schema.singleton ? "REPLACE" : "INSERT", quote(schema.name), names);
        Arena text;
        for (const std::uint32_t slot : rows_in_order(table, with_keys)) {
            text.reset();
            std::string values = with_keys ? std::to_string(store_.keys.entity(slot).id()) : "";
            for (const Column& column : schema.columns)
                values.append(values.empty() ? "" : ", ")
                    .append(portable_literal(read_cell(column, table.find(slot), text)));
            text_.append(start).append(values).append(");\n");
            if (text_.size() > session_.limits.bytes)
                return fail(ErrorCode::limit,
                            "the dump needs more than {} bytes; dump one table at a time, or save the world",
                            session_.limits.bytes);
        }
        return {};
    }

    /// After the views that it names.
    void add_view(const std::string& first) {
        const Views::Map& views = store_.views.all();
        for (std::vector<std::string> waiting = {first}; !waiting.empty();) {
            const std::string name = waiting.back();
            const ParsedStatement& view = *views.at(name);
            std::set<std::string> words;
            list_names(view.text, words);
            if (seen_views_.insert(name).second) {
                std::ranges::copy_if(words, std::back_inserter(waiting), [&](const std::string& word) {
                    return views.contains(word) && !seen_views_.contains(word) && only_.empty();
                });
                continue;
            }
            waiting.pop_back();
            if (!written_views_.insert(name).second) continue;
            const auto reads_history = [](const ParsedQuery& query) {
                return std::ranges::any_of(query.selects, [](const ParsedSelect& select) {
                    return std::ranges::any_of(
                        select.from, [](const ParsedSource& source) { return source.frame != nullptr; });
                });
            };
            const std::string_view statement = without_end(view.text);
            std::ranges::any_of(view.queries, reads_history) ? add_for_tabula(statement) : add(statement);
        }
    }

    /// Up to its last token, since a comment after that could swallow a semicolon.
    static std::string_view without_end(std::string_view statement) {
        std::string_view rest = statement;
        std::size_t size = 0;
        for (Token token = next_token(rest); token.kind != Token::Kind::end; token = next_token(rest)) {
            if (token.text != ";") size = statement.size() - rest.size();
        }
        return statement.substr(0, size);
    }

    const Session& session_;
    const Store& store_;
    std::string_view only_;
    std::vector<const Table*> tables_;
    /// Those that cells hold.
    std::set<Entity> held_keys_;
    std::set<std::string> seen_views_;
    std::set<std::string> written_views_;
    std::string text_;
};

}  // namespace

Result<std::string> dump(const Session& session, std::string_view only) {
    return Dumper(session, only).run();
}

}  // namespace tabula::detail
