// The random queries of `Generator::study`.
#include <fmt/format.h>

#include "generator.hpp"

namespace test {

std::string Generator::window_frame() {
    const auto edge = [&](unsigned kind) {
        const std::string offset = std::to_string(below(4));
        if (kind == 0 || kind == 4)
            return std::string(kind == 0 ? "UNBOUNDED PRECEDING" : "UNBOUNDED FOLLOWING");
        return kind == 2 ? "CURRENT ROW" : offset + (kind == 1 ? " PRECEDING" : " FOLLOWING");
    };
    const unsigned start = below(4);
    const unsigned end = std::max(1U, start + below(5 - start));
    return fill(
        "BETWEEN $ AND $ $",
        {edge(start), edge(end), pick({"", "", "", "EXCLUDE CURRENT ROW", "EXCLUDE GROUP", "EXCLUDE TIES"})});
}

/// Where the order of rows that tie would show, the window's order has no ties.
std::string Generator::window_call() {
    const std::string own[] = {"w"};
    const std::string partition = below(2) == 0 ? "" : fill("PARTITION BY $", {column(own, "ijs")});
    const std::string key =
        fill("$ $ $", {column(own, "ijrs"), pick({"", "DESC"}), pick({"", "", "NULLS FIRST", "NULLS LAST"})});
    const std::string filter = below(4) == 0 ? fill(" FILTER (WHERE $)", {condition(own, 0)}) : "";
    // SQLite 3.40 gets min and max wrong where a frame slides over rows that a FILTER leaves out.
    const char* const name =
        filter.empty() ? pick({"count", "sum", "avg", "total", "min", "max"}) : pick({"count", "sum", "avg"});
    const std::string aggregate = fill("$($)$", {name, column(own, "ijr"), filter});
    switch (below(6)) {
    case 0:
        return fill("$() OVER ($ ORDER BY $)",
                    {pick({"rank", "dense_rank", "percent_rank", "cume_dist"}), partition, key});
    case 1: return fill("$ OVER ($)", {below(2) == 0 ? aggregate : "count(*)" + filter, partition});
    case 2:
        return fill("$ OVER ($ ORDER BY $ $ $)",
                    {aggregate, partition, key, pick({"RANGE", "GROUPS"}), window_frame()});
    case 3:
        return fill("$ OVER ($ ORDER BY $, id)",
                    {pick<std::string>({"row_number()", fill("ntile($)", {std::to_string(1 + below(7))}),
                                        "lag(w.s)", "lead(w.i, 2)", "lag(w.v, w.id % 3, w.j)", aggregate}),
                     partition, key});
    default:
        return fill("$ OVER ($ ORDER BY $, id ROWS $)",
                    {pick<std::string>({aggregate, "first_value(w.s)", "last_value(w.v)", "nth_value(w.i, 2)",
                                        "group_concat(w.i, '-')"}),
                     partition, key, window_frame()});
    }
}

std::string Generator::outer_joins() {
    std::vector<std::string> aliases = {"a0"};
    std::string sql = fill(" FROM $ a0", {table()});
    const bool shares = below(3) == 0;
    for (const unsigned count = 2 + below(2); aliases.size() < count;) {
        const std::string own[] = {fmt::format("a{}", aliases.size())};
        const std::string source = below(5) == 0 ? fill("(SELECT * FROM $ WHERE i > 2)", {table()}) : table();
        const std::string link = fill("ON $ = $", {column(own, "ij"), column(aliases, "ij")});
        aliases.push_back(own[0]);
        const std::string kind = pick({"RIGHT", "FULL", "FULL OUTER", "LEFT", "INNER"});
        sql += fill(" $ JOIN $ $ $", {kind, source, own[0], shares ? "USING (j)" : link});
        // SQLite 3.40 takes a constant condition of an inner join for one of the whole query.
        if (!shares && kind != "INNER" && below(2) == 0) sql += fill(" AND $", {condition(aliases, 0)});
    }
    if (below(2) == 0) sql += fill(" WHERE $", {condition(aliases, 1)});
    return fill("SELECT $, $, $$", {shares ? pick({"j", "*"}) : "a1.*", "a0.id", expr(aliases, 1), sql});
}

std::string Generator::row_test() {
    const std::string own[] = {"w"};
    const std::string inner[] = {"x"};
    const auto row_of = [&](std::span<const std::string> aliases) {
        return fill("$, $", {column(aliases, "ij"), column(aliases, "ijs")});
    };
    const auto given = [&] { return fill("($, $)", {integer(), integer()}); };
    const char* const op = pick({"=", "<>", "<", "<=", ">", ">=", "IS", "IS NOT"});
    switch (below(6)) {
    case 0: return fill("($) $ ($)", {row_of(own), op, row_of(own)});
    case 1: return fill("(w.i, w.j) $ IN ($, $, $)", {pick({"", "NOT"}), given(), given(), given()});
    case 2:
        return fill("($) $ IN (SELECT $ FROM $ x WHERE $)",
                    {row_of(own), pick({"", "NOT"}), row_of(inner), table(), condition(inner, 0)});
    case 3:
        return fill("($) $ (SELECT $ FROM $ x WHERE x.id = w.i)", {row_of(own), op, row_of(inner), table()});
    case 4: return fill("($) BETWEEN $ AND $", {row_of(own), given(), given()});
    default: return fill("CASE (w.i, w.j) WHEN $ THEN 1 WHEN (w.j, w.i) THEN 2 END", {given()});
    }
}

/// Of printf. SQLite's versions differ on exact halves, and on the sign of what rounds to zero, so none
/// comes.
std::string Generator::conversion() {
    const std::string own[] = {"w"};
    const std::string size = fill("$$$", {pick({"", "", "-", "+", "0", " "}), pick({"", "", "3", "8"}),
                                          pick({"", "", ".0", ".2", ".5"})});
    switch (below(4)) {
    case 0:
        return fill("'[%$$]', $ * 1237", {pick<std::string>({size, ","}),
                                          pick({"d", "i", "x", "X", "o", "u"}), column(own, "ij")});
    case 1:
        return fill("'[%$$]', ($ + 0.06251237) * $", {size, pick({"f", "e", "E", "g", "G"}),
                                                      column(own, "ijr"), pick({"16", "17", "1001", "3e9"})});
    case 2:
        return fill("'[%$$] 100%%', $",
                    {pick({"", "5", "-5", "!5", "!.2"}), pick({"s", "q", "Q", "w"}), column(own)});
    default: return fill("'%*d|%.*f|%s', $, w.j, 1, w.r", {column(own, "ij")});
    }
}

Generator::Query Generator::with_collation() {
    const std::string name = pick({"NOCASE", "NOCASE", "RTRIM", "BINARY"});
    const auto varied = [&](const char* alias) {
        return fill("CASE $.id % 3 WHEN 0 THEN upper($.s) WHEN 1 THEN $.s || ' ' ELSE $.s END",
                    {alias, alias, alias, alias});
    };
    const std::string value = fill("$ COLLATE $", {varied("w"), name});
    const std::string source = fill(" FROM $ w", {table()});
    switch (below(8)) {
    case 0: return {fill("SELECT id, $ $ $$", {value, pick({"=", "<", ">=", "IS"}), text(), source}), false};
    case 1:
        return {
            fill("SELECT id, $ IN ($, $), $ BETWEEN 'a' AND 'abc'$", {value, text(), text(), value, source}),
            false};
    case 2:
        return {fill("SELECT id, $ n$ ORDER BY n COLLATE $ $, id LIMIT 9",
                     {varied("w"), source, name, pick({"", "DESC"})}),
                true};
    case 3: return {fill("SELECT count(*), min(id)$ GROUP BY $", {source, value}), false};
    case 4:
        return {
            fill(
                "SELECT count(DISTINCT $), lower(trim(max($))), (SELECT count(*) FROM (SELECT DISTINCT $$))$",
                {value, value, value, source, source}),
            false};
    case 5:
        return {fill("SELECT id, $ IN (SELECT $ FROM $ x)$", {value, varied("x"), table(), source}), false};
    case 6: return {fill("SELECT id, rank() OVER (ORDER BY $)$", {value, source}), false};
    default:
        // SQLite 3.40 loses matches of a join by RTRIM.
        return {fill("SELECT w.id, x.id FROM (SELECT id, $ COLLATE NOCASE n$) w JOIN $ x ON w.n = x.s",
                     {varied("w"), source, table()}),
                false};
    }
}

Generator::Query Generator::study() {
    const std::string own[] = {"w"};
    switch (below(9)) {
    case 0:
    case 1:
        return {fill("SELECT id, $, 1 + $ FROM $ w WHERE $",
                     {window_call(), window_call(), table(), condition(own, 0)}),
                false};
    case 2:
        return {fill("SELECT i, sum(count(*)) OVER v, rank() OVER (u ORDER BY sum(j)) FROM $ GROUP BY i "
                     "WINDOW u AS (PARTITION BY i > 3), "
                     "v AS (u ORDER BY i) ORDER BY max(i) OVER u, 1 LIMIT 7",
                     {table()}),
                true};
    case 3:
        return {fill("SELECT s, count(*) FILTER (WHERE $), $($) FILTER (WHERE $) FROM $ w GROUP BY s",
                     {condition(own, 1), pick({"sum", "avg", "min", "count"}), column(own, "ijr"),
                      condition(own, 1), table()}),
                false};
    case 4:
    case 5: return {outer_joins(), false};
    case 6: return {fill("SELECT id, $ FROM $ w", {row_test(), table()}), false};
    case 7: return {fill("SELECT printf($) FROM $ w", {conversion(), table()}), false};
    default: return with_collation();
    }
}

}  // namespace test
