#include "generator.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

namespace test {
std::string Generator::fill(std::string_view pattern, std::initializer_list<std::string> parts) {
    std::string text;
    const std::string* part = parts.begin();
    for (const char c : pattern) c == '$' ? text += * part++ : text += c;
    return text;
}

std::string Generator::integer() {
    return below(8) == 0 ? "NULL" : std::to_string(static_cast<int>(below(14)) - 3);
}

std::string Generator::real() {
    return below(8) == 0 ? "NULL" : fmt::format("{:.2f}", (static_cast<int>(below(40)) - 8) / 4.0);
}

std::string Generator::text() {
    return pick(
        {"NULL", "''", "'a'", "'Ab'", "'abc'", "' b '", "'héé'", "'3'", "'2.5'", "'7up'", "'a%'", "'b_c'"});
}

std::string Generator::any_value() {
    const unsigned kind = below(3);
    return kind == 0 ? integer() : kind == 1 ? real() : text();
}

std::string Generator::row() {
    return fill("$, $, $, $, $", {integer(), integer(), real(), text(), any_value()});
}

std::string Generator::column(std::span<const std::string> aliases, std::string_view names) {
    return fill("$.$", {aliases[below(aliases.size())], std::string(1, names[below(names.size())])});
}

std::string Generator::whole(std::span<const std::string> aliases, int depth) {
    const auto inner = [&] { return whole(aliases, depth - 1); };
    switch (below(depth <= 0 ? 3 : 8)) {
    case 0: return integer();
    case 1:
    case 2: return column(aliases, "ij");
    case 3: return fill("length($)", {words(aliases, depth - 1)});
    case 4: return fill("CAST($ AS INTEGER)", {expr(aliases, depth - 1)});
    case 5: return fill("instr($, $)", {words(aliases, depth - 1), text()});
    default: return fill("($ $ $)", {inner(), pick({"+", "-", "*", "/", "%", "&", "|", ">>"}), inner()});
    }
}

std::string Generator::words(std::span<const std::string> aliases, int depth) {
    const auto inner = [&] { return words(aliases, depth - 1); };
    switch (below(depth <= 0 ? 3 : 10)) {
    case 0: return text();
    case 1:
    case 2: return column(aliases, "s");
    case 3: return fill("($ || $)", {inner(), column(aliases)});
    case 4:
        return fill("$($)", {pick({"upper", "lower", "trim", "ltrim", "rtrim", "hex", "quote"}), inner()});
    case 5: return fill("substr($, $, $)", {inner(), whole(aliases, 0), whole(aliases, 0)});
    case 6: return fill("substr($, $)", {inner(), whole(aliases, 0)});
    case 7: return fill("$($, $)", {pick({"trim", "rtrim"}), inner(), text()});
    case 8: return fill("typeof($)", {expr(aliases, depth - 1)});
    default: return fill("replace($, $, $)", {inner(), text(), text()});
    }
}

std::string Generator::expr(std::span<const std::string> aliases, int depth) {
    const auto inner = [&] { return expr(aliases, depth - 1); };
    switch (below(depth <= 0 ? 3 : 14)) {
    case 0: return any_value();
    case 1:
    case 2: return column(aliases);
    case 3: return whole(aliases, depth);
    case 4: return words(aliases, depth);
    case 5: return condition(aliases, depth - 1);
    case 6: return fill("CASE WHEN $ THEN $ ELSE $ END", {condition(aliases, depth - 1), inner(), inner()});
    case 7:
        return fill("CASE $ WHEN $ THEN $ WHEN $ THEN $ END",
                    {inner(), inner(), inner(), any_value(), inner()});
    case 8: return fill("$($, $)", {pick({"coalesce", "nullif", "min", "max"}), inner(), inner()});
    case 9: return fill("$($)", {pick({"abs", "- ", "round", "+ "}), inner()});
    case 10: return fill("CAST($ AS $)", {column(aliases), pick({"TEXT", "REAL", "NUMERIC", "INTEGER"})});
    case 11: return subquery(aliases, pick({"count(*)", "max(i)", "sum(r)", "min(s)"}));
    default: return fill("($ $ $)", {inner(), pick({"+", "-", "*", "/"}), inner()});
    }
}

std::string Generator::subquery(std::span<const std::string> aliases, std::string_view output,
                                std::string_view outer) {
    const std::string own[] = {fmt::format("q{}", ++aliases_made_)};
    const std::string link =
        below(3) == 0 ? "1" : fill("$ $ $", {column(own), pick({"=", "=", "<"}), column(aliases, outer)});
    return fill("(SELECT $ FROM $ $ WHERE $ AND $)",
                {std::string(output), table(), own[0], link, condition(own, 0)});
}

std::string Generator::condition(std::span<const std::string> aliases, int depth) {
    const auto value = [&] { return expr(aliases, depth - 1); };
    const auto maybe_not = [&] { return std::string(pick({"", "NOT "})); };
    const auto comparison = [&] {
        return std::string(pick({"=", "<>", "<", "<=", ">", ">=", "IS", "IS NOT"}));
    };
    switch (below(depth <= 0 ? 5 : 12)) {
    case 0: return fill("($ $ $)", {value(), comparison(), value()});
    case 1: return fill("($ $ $)", {column(aliases), comparison(), any_value()});
    case 2: return fill("($ $BETWEEN $ AND $)", {value(), maybe_not(), any_value(), value()});
    case 3: return fill("($ $IN ($, $, $))", {value(), maybe_not(), any_value(), value(), any_value()});
    case 4:
        return fill("($ $$)", {words(aliases, depth), maybe_not(),
                               pick({"LIKE 'a%'", "LIKE '%B_'", "LIKE '_é%'", "LIKE 'a!%' ESCAPE '!'",
                                     "GLOB '[a-c]*'", "GLOB '*[^c]'"})});
    case 5: return fill("($ $IN ($, $))", {value(), maybe_not(), row(), row()});
    case 6: return fill("($EXISTS $)", {maybe_not(), subquery(aliases, "1")});
    case 7:
        return fill("($ $IN $)",
                    {column(aliases), maybe_not(), subquery(aliases, pick({"i", "r", "s", "v"}))});
    case 8: return fill("(NOT $)", {condition(aliases, depth - 1)});
    default:
        return fill("($ $ $)",
                    {condition(aliases, depth - 1), pick({"AND", "OR"}), condition(aliases, depth - 1)});
    }
}

std::string Generator::from(std::vector<std::string>& aliases) {
    std::string sql;
    for (unsigned count = 1 + below(3); aliases.size() < count;) {
        const std::string own[] = {fmt::format("a{}", aliases.size())};
        const std::string source =
            below(6) == 0 ? fill("(SELECT * FROM $ ORDER BY j, id LIMIT 9)", {table()}) : table();
        if (aliases.empty()) {
            sql = fill(" FROM $ a0", {source});
            aliases.push_back(own[0]);
            continue;
        }
        const std::string link = below(3) == 0 ? fill("$.id = $", {own[0], column(aliases, "ijv")})
                                               : fill("$ = $", {column(own), column(aliases)});
        aliases.push_back(own[0]);
        sql += fill(" $ $ $ ON $", {pick({"JOIN", "LEFT JOIN"}), source, own[0], link});
        if (below(2) == 0) sql += fill(" AND $", {condition(aliases, 0)});
    }
    if (below(4) != 0) sql += fill(" WHERE $", {condition(aliases, 2)});
    return sql;
}

std::string Generator::with_used_twice() {
    const std::string own[] = {"w"};
    const std::string both[] = {"a", "b"};
    const std::string entry =
        fill("WITH c AS $(SELECT * FROM $ w WHERE $) ",
             {pick({"", "", "MATERIALIZED ", "NOT MATERIALIZED "}), table(), condition(own, 1)});
    const std::span first = std::span(both).first(1);
    const std::span second = std::span(both).last(1);
    switch (below(3)) {
    case 0:
        return entry + fill("SELECT $ FROM c a $ c b ON $ = $",
                            {expr(both, 2), pick({"JOIN", "LEFT JOIN"}), column(first), column(second)});
    case 1:
        return entry + fill("SELECT a.id, (SELECT count(*) FROM c b WHERE $ < $) FROM c a",
                            {column(first), column(second)});
    default:
        return entry + fill("SELECT $ FROM c a UNION ALL SELECT $ FROM c b WHERE b.i IN (SELECT j FROM c)",
                            {expr(first, 1), expr(second, 1)});
    }
}

/// SQLite may or may not convert the values of a compound in FROM to its first part's affinity, and may push
/// a WHERE down into its parts. So these use a compound only where its documentation says what happens.
std::string Generator::mixed_union() {
    const auto some_column = [&] { return std::string(pick({"i", "r", "s", "v"})); };
    const auto compound = [&](const char* op) {
        return fill("SELECT $ AS x FROM $ $ SELECT $ FROM $",
                    {some_column(), table(), op, some_column(), table()});
    };
    // Up to 3.40 a mixed column has its first part's affinity, as here, and since then none. Next to a
    // number, that makes no difference.
    const auto partner = [&] {
        return sqlite3_libversion_number() < 3041000 ? some_column() : std::string(pick({"i", "r"}));
    };
    const char* op = pick({"UNION", "UNION ALL", "INTERSECT", "EXCEPT"});
    switch (below(4)) {
    case 0: return compound("UNION ALL");
    case 2:
        // Without the LIMIT, SQLite may test each part by that part's own affinity.
        return fill("SELECT t.id, count(*) FROM ($ LIMIT 1000) u JOIN $ t ON u.x $ t.$ GROUP BY t.id",
                    {compound("UNION ALL"), table(), pick({"=", "<", ">="}), partner()});
    case 1: return fill("SELECT count(*) FROM ($)", {compound(op)});
    default:
        return fill("SELECT id, $ IN ($) FROM $",
                    {some_column(), compound(pick({"UNION", "UNION ALL"})), table()});
    }
}

Generator::Query Generator::query() {
    std::vector<std::string> aliases;
    const std::string source = from(aliases);
    // Where 1 and 1.0 are equal but differ, either may come first, so these use one type a column.
    const std::string pair = fill("$, $", {whole(aliases, 1), column(aliases, "s")});
    const std::string order =
        fill(" ORDER BY 1 $, 2 $ LIMIT $ OFFSET $", {pick({"", "DESC", "NULLS LAST"}), pick({"", "DESC"}),
                                                     std::to_string(below(30)), std::to_string(below(3))});
    switch (below(9)) {
    case 7: return {with_used_twice(), false};
    case 8: return {mixed_union(), false};
    case 0: return {fill("SELECT $$$$", {pick({"", "DISTINCT "}), pair, source, order}), true};
    case 1:
        return {fill("SELECT $, count($), sum($), avg($), min($), count(DISTINCT $)$ GROUP BY 1, 2 HAVING "
                     "count(*) > $",
                     {pair, column(aliases), column(aliases), column(aliases), column(aliases, "ijrs"),
                      column(aliases), source, std::to_string(below(2))}),
                false};
    case 2:
        return {fill("SELECT count(*), total($), max($)$", {expr(aliases, 1), words(aliases, 1), source}),
                false};
    case 3:
        return {fill("SELECT $$ $ SELECT j, s FROM $$",
                     {pair, source, pick({"UNION", "UNION ALL", "INTERSECT", "EXCEPT"}), table(), order}),
                true};
    default: return {fill("SELECT $, $$", {expr(aliases, 3), expr(aliases, 2), source}), false};
    }
}

}  // namespace test
