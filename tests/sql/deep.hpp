// For tests of how much stack a statement takes.
#pragma once

#include <string>
#include <vector>

namespace test {

inline std::string repeated(std::string_view text, int times) {
    std::string all;
    for (int i = 0; i < times; ++i) all += text;
    return all;
}

/// A statement is `start`, `open` many times, `middle`, and `close` as many times.
struct Nesting {
    std::string start, open, middle, close;

    std::string sql(int depth) const {
        return start + repeated(open, depth) + middle + repeated(close, depth);
    }
};

/// Each way to nest, over the table health.
inline std::vector<Nesting> nestings() {
    const std::string where = "SELECT hp FROM health WHERE ";
    const std::string plain = "SELECT hp FROM health";
    return {
        {where, "(", "hp", ")"},
        {where, "NOT ", "hp", ""},
        {where, "", "hp", " + hp"},
        {where, "abs(", "hp", ")"},
        {where, "coalesce(NULL, ", "hp", ")"},
        {where, "CAST(", "hp", " AS TEXT)"},
        {where, "CASE WHEN hp THEN ", "hp", " END"},
        {where, "hp IN (2, ", "hp", ")"},
        {where, "hp > 0 AND (hp < 0 OR ", "hp", ")"},
        {where, "", "hp", " BETWEEN 0 AND 9"},
        {where, "(SELECT ", "hp", ")"},
        {where, "(SELECT max(hp) FROM health WHERE ", "hp", ")"},
        {where, "EXISTS (SELECT 1 FROM health WHERE ", "hp", ")"},
        {where, "hp IN (SELECT DISTINCT hp FROM health WHERE ", "hp", " GROUP BY 1 ORDER BY 1 LIMIT 5)"},
        {where, "(SELECT 1 FROM health a LEFT JOIN health b ON a.hp = b.hp AND ", "1", ")"},
        {"", "SELECT * FROM (", plain, ")"},
        {"", "SELECT DISTINCT max(hp) AS hp FROM (", plain, ") GROUP BY hp ORDER BY 1 LIMIT 5"},
        {"", "SELECT a.hp FROM (", plain, " LIMIT 5) a JOIN health b ON a.hp = b.hp"},
        {"", "SELECT 1 AS hp UNION SELECT * FROM (", plain, ")"},
        {"", "WITH w AS (", plain, ") SELECT * FROM w"},
        {"", "WITH RECURSIVE r(hp) AS (SELECT * FROM (", "SELECT 1",
         ") UNION SELECT hp FROM r) SELECT * FROM r"},
        {"SELECT 1 FROM ", "(", "health", ")"},
        {"EXPLAIN ", "SELECT hp FROM (", plain, " ORDER BY 1 LIMIT 5)"},
        {"EXPLAIN SELECT hp FROM health WHERE ", "abs(", "hp", ")"},
        {"EXPLAIN SELECT hp FROM health WHERE ", "", "hp", " + hp"},
        {"EXPLAIN ", "SELECT hp FROM (", plain, " LIMIT 5)"},
        {"UPDATE health SET hp = ", "(SELECT ", "hp", ")"},
        {"", "WITH w AS (", plain, ") SELECT DISTINCT hp FROM w GROUP BY 1 UNION SELECT 1 ORDER BY 1"},
    };
}

/// Each level is as wide as a query may be.
inline std::vector<Nesting> wide_nestings() {
    std::string joins = " LIMIT 1) t";
    for (int i = 1; i < 64; ++i) {
        const std::string name = "t" + std::to_string(i);
        joins += " JOIN health " + name + " ON " + name + ".hp = t.hp";
    }
    return {{"", "SELECT t.hp FROM (", "SELECT hp FROM health", joins},
            {"", "SELECT * FROM (", "SELECT hp FROM health",
             ")" + repeated(" UNION SELECT 1 EXCEPT SELECT 2", 249)}};
}

}  // namespace test
