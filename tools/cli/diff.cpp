#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "commands.hpp"
#include "desync.hpp"
#include "inputs.hpp"

namespace cli {
namespace {

using tabula::Difference;
using tabula::Value;

struct Side {
    using Outline = std::map<std::pair<std::string, std::string>, Value>;

    /// Each by its table and what it is, since a name that was made up may differ.
    void add_rules(Outline& cells) {
        const auto add = [&](const char* catalog, const char* query) {
            const tabula::ResultSet rules = *world.sql(query);
            for (const std::vector<Value>& row : rules.rows) cells[{catalog, row[0].as_text()}] = row[1];
        };
        add("tabula_indexes",
            R"(SELECT printf('%s (%s)', table_name, columns), group_concat(DISTINCT description)
            FROM (SELECT *, iif(is_primary, 'primary ', iif(is_unique, 'unique ', '')) || kind || coalesce(', cell ' || cell, '')
                  AS description FROM tabula_indexes ORDER BY description)
            GROUP BY 1)");
        add("tabula_references",
            R"(SELECT printf('%s (%s) -> %s (%s)', table_name, columns, coalesce(target_table, 'any'), target_columns),
            printf('on delete %s, on update %s, owner %s%s%s%s', on_delete, on_update, owner, iif(waits, ', waits', ''),
                   iif(deferred, ', deferred', ''), iif(acyclic, ', acyclic', '')) FROM tabula_references)");
        add("tabula_checks", "SELECT printf('%s: %s', table_name, condition), 'present' FROM tabula_checks");
    }

    /// What is not in any row: metadata, and which tables, columns, indexes and constraints there are.
    Outline outline() {
        Outline cells;
        for (const auto& [name, value] : inputs.metadata) cells[{"tabula_metadata", name}] = value;
        for (const tabula::TableSpec& table : world.tables())
            cells[{"tabula_tables", table.name}] = "present";
        const tabula::ResultSet columns = *world.sql(
            "SELECT table_name || '.' || name, type || iif(nullable, '', ' not null') FROM tabula_columns");
        for (const std::vector<Value>& row : columns.rows)
            cells[{"tabula_columns", row[0].as_text()}] = row[1];
        add_rules(cells);
        return cells;
    }

    Inputs inputs{{""}, {}, {}};
    tabula::World world;
};

struct DiffCommand {
    std::vector<Difference> differences() {
        auto old_cells = before.outline();
        auto new_cells = after.outline();
        for (const auto& [place, value] : new_cells) old_cells[place];
        std::vector<Difference> found;
        for (const auto& [place, value] : old_cells) {
            if (value != new_cells[place])
                found.push_back({place.first, {}, place.second, value, new_cells[place]});
        }
        std::ranges::move(tabula::diff(before.world.snapshot(), after.world.snapshot(), limit + 1),
                          std::back_inserter(found));
        return found;
    }

    int run() {
        if (!before.inputs.read_into(before.world) || !after.inputs.read_into(after.world))
            return exit_failed;
        if (!before.inputs.recording || !after.inputs.recording)
            return show(differences(),
                        R"(a AS "table", b AS entity, c AS "column", d AS "before", e AS "after")");
        const tabula::Recording& a = *before.inputs.recording;
        const tabula::Recording& b = *after.inputs.recording;
        const tabula::Result<std::optional<Desync>> found =
            find_desync({a, before.world}, {b, after.world}, limit + 1);
        if (!found) return complain(found.error().message), exit_failed;
        const Desync desync = found->value_or(Desync());
        if (!*found)
            remark(fmt::format("they agree in every frame that both have, from {} to {}",
                               std::max(a.first_frame(), b.first_frame()),
                               std::min(a.last_frame(), b.last_frame())));
        if (*found && desync.system.empty()) remark("they do not both show the system that made them part");
        return show(desync.cells,
                    R"(frame, system, a AS "table", b AS entity, c AS "column", d AS a, e AS b)", desync);
    }

    int show(std::vector<Difference> found, std::string_view columns, const Desync& desync = {}) const {
        if (found.size() > limit)
            remark(fmt::format("there are more than these {} differences; raise --limit to see them", limit));
        found.resize(std::min(found.size(), limit));
        tabula::World shown;
        shown.sql("CREATE TABLE difference (frame, system, a, b, c, d, e)").ok();
        tabula::Statement insert =
            *shown.prepare("INSERT INTO difference VALUES (?, nullif(?, ''), ?, ?, ?, ?, ?)");
        for (const Difference& cell : found) {
            const tabula::Result<tabula::ResultSet> inserted = insert.run(
                {desync.frame, desync.system, cell.table, cell.entity, cell.column, cell.before, cell.after});
            if (!inserted) return complain(inserted.error().message), exit_failed;
        }
        tabula::Console console(shown, options.console());
        console.feed(fmt::format("SELECT {} FROM difference;", columns));
        return finish(console.failures() == 0);
    }

    Side before;
    Side after;
    SqlOptions options;
    std::size_t limit = 1000;
};

}  // namespace

Command diff_command(CLI::App& app) {
    auto command = std::make_shared<DiffCommand>();
    app.add_option("before", command->before.inputs.files[0], "A save, or a recording")
        ->type_name("FILE")
        ->required();
    app.add_option("after", command->after.inputs.files[0], "Another")->type_name("FILE")->required();
    app.add_option("--limit", command->limit, "The most differences to list")
        ->check(CLI::Range(1, 10'000'000))
        ->capture_default_str();
    command->options.add_format_to(app);
    return [command] { return command->run(); };
}

}  // namespace cli
