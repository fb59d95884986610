// Random SQL over the tables t0, t1 and t2, each with the columns id, i, j, r, s and v.
#pragma once

#include <random>
#include <span>
#include <string>
#include <vector>

namespace test {

class Generator {
public:
    explicit Generator(unsigned seed) : random_(seed) {}

    struct Query {
        std::string sql;
        bool ordered;
    };

    unsigned below(std::size_t count) { return static_cast<unsigned>(random_() % count); }
    template <class T> T pick(std::initializer_list<T> options) {
        return options.begin()[below(options.size())];
    }

    std::string integer();
    std::string real();
    std::string text();
    std::string any_value();
    /// Values for (i, j, r, s, v).
    std::string row();
    std::string table() { return std::string("t").append(std::to_string(below(3))); }

    /// Over the tables with these aliases.
    std::string expr(std::span<const std::string> aliases, int depth);
    std::string condition(std::span<const std::string> aliases, int depth);
    /// Over one of the tables, and perhaps one of the `outer` columns of a table with these aliases.
    std::string subquery(std::span<const std::string> aliases, std::string_view output,
                         std::string_view outer = "ijrsv");
    Query query();
    /// One with a window function, a FILTER, printf, a collation, a row value, or a right or full join.
    Query study();

private:
    /// Puts the parts in for each `$`. They are in braces so that they are drawn in order under every
    /// compiler.
    static std::string fill(std::string_view pattern, std::initializer_list<std::string> parts);
    std::string window_frame();
    std::string window_call();
    std::string outer_joins();
    std::string row_test();
    std::string conversion();
    Query with_collation();
    std::string column(std::span<const std::string> aliases, std::string_view names = "ijrsv");
    std::string whole(std::span<const std::string> aliases, int depth);
    std::string words(std::span<const std::string> aliases, int depth);
    std::string with_used_twice();
    std::string mixed_union();
    std::string from(std::vector<std::string>& aliases);

    std::mt19937 random_;
    unsigned aliases_made_ = 0;
};

}  // namespace test
