// The JSON functions, against SQLite.
#include <fmt/format.h>

#include <random>

#include "../oracle.hpp"

namespace test {
namespace {

class JsonMaker {
public:
    explicit JsonMaker(unsigned seed) : random_(seed) {}

    std::string document(int depth = 0) {
        const unsigned kind = depth > 2 ? 0 : below(depth == 0 ? 9 : 4);
        if (kind == 0 || (depth > 0 && kind == 1))
            return pick({"0", "-7", "1.5", "2e3", "true", "false", "null", R"("a b")",
                         R"("\u00e9\n\ud83d\ude00")", "\"\""});
        const bool is_array = kind % 2 == 0;
        std::string text = is_array ? "[ " : "{";
        for (unsigned i = 0, count = below(4); i < count; ++i)
            text += fmt::format("{}{}{}", i == 0 ? "" : ", ",
                                is_array ? "" : fmt::format("\"{}\" : ", "abc"[i]), document(depth + 1));
        return text + (is_array ? "]" : "\n}");
    }

    /// Versions of SQLite differ on a change to the whole, and on a [#] that makes an array. So a change has
    /// `fewest_steps`.
    std::string path(unsigned fewest_steps = 0) {
        std::string text = "'$";
        for (unsigned left = std::max(fewest_steps, below(3)); left != 0; --left)
            text += pick({".a", ".b", ".\"c\"", "[0]", "[1]", "[#-1]", text.size() == 2 ? "[#]" : "[2]"});
        return text + "'";
    }

    std::string value() {
        return pick({"1", "0.5", "NULL", "'[1]'", "'say \"hi\"'", "json('[ 1 ]')", "j -> '$'",
                     "json_extract(j, '$.a')", "json_array(n, 'x')", "json_object('k', j)"});
    }

    std::string query() {
        switch (below(9)) {
        case 0:
            return fmt::format("SELECT j -> {0}, j ->> {0}, json_extract(j, {0}), json_type(j, {0}) FROM doc",
                               path());
        case 1:
            return fmt::format("SELECT j -> 'a' ->> 0, j ->> 1, json_extract(j, {}, {}), json(j) FROM doc",
                               path(), path());
        case 2: return fmt::format("SELECT json_array_length(j), json_array_length(j, {}) FROM doc", path());
        case 3:
            return fmt::format("SELECT json_{}(j, {}, {}) FROM doc", pick({"set", "insert", "replace"}),
                               path(1), value());
        case 4: return fmt::format("SELECT json_remove(j, {}), json_quote({}) FROM doc", path(), value());
        case 5:
            return fmt::format(
                "SELECT n, key, value, type, json_array(value) FROM doc {} json_each(j, {}) WHERE n > 1",
                pick({"JOIN", "LEFT JOIN"}), path());
        case 6:
            return "SELECT n, a.fullkey, b.key, b.value FROM doc, json_each(j) AS a LEFT JOIN "
                   "json_each(doc.j, a.fullkey) AS b ON b.type <> 'null'";
        case 7:
            return "SELECT n, (SELECT count(*) FROM json_each(j) WHERE type = 'integer'), 0 IN (SELECT value "
                   "FROM json_each(j)) FROM doc";
        default:
            return "SELECT e.key, sum(other.n), max(e.atom) FROM doc, json_each(doc.j) AS e JOIN doc AS "
                   "other ON other.n = e.key GROUP BY 1";
        }
    }

    unsigned below(unsigned end) { return static_cast<unsigned>(random_() % end); }

private:
    std::string pick(std::initializer_list<const char*> texts) {
        return texts.begin()[below(static_cast<unsigned>(texts.size()))];
    }

    std::mt19937 random_;
};

}  // namespace

TEST_SUITE_BEGIN("sql");

TEST_CASE("random JSON and paths give what SQLite gives") {
    for (unsigned seed = 0; seed < seed_count(10); ++seed) {
        JsonMaker maker(seed);
        TestWorld world;
        Oracle sqlite;
        std::string insert = "INSERT INTO doc VALUES (0, NULL)";
        for (int n = 1; n < 12; ++n) insert += fmt::format(", ({}, '{}')", n, maker.document());
        for (const std::string& statement : {std::string("CREATE TABLE doc (n INTEGER, j TEXT)"), insert}) {
            REQUIRE_OK(world.sql(statement));
            sqlite.run(statement);
        }
        for (int i = 0; i < 40; ++i) check_agreement(world, sqlite, maker.query());
    }
}

TEST_CASE("damaged JSON is valid exactly where SQLite says so") {
    TestWorld world;
    Oracle sqlite;
    JsonMaker maker(1);
    for (unsigned i = 0; i < seed_count(600); ++i) {
        std::string text = maker.document();
        text[maker.below(static_cast<unsigned>(text.size()))] = "[]{},:\"\\0-.eu x"[maker.below(15)];
        check_agreement(world, sqlite, fmt::format("SELECT json_valid('{}')", text));
    }
}

TEST_CASE("json_each goes on over many batches, and bad JSON names its cause") {
    TestWorld world;
    std::string numbers = "[0";
    for (int i = 1; i < 3000; ++i) numbers += fmt::format(",{}", i);
    world.sql("CREATE TABLE doc (j TEXT)").ok();
    REQUIRE_OK(world.sql("INSERT INTO doc VALUES (?1), ('[]'), (?1)", {numbers + "]"}));
    CHECK(rows(world, "SELECT count(*), sum(value) FROM doc LEFT JOIN json_each(j)") == "6001|8997000");
    CHECK(world.sql("SELECT value FROM json_each(?) WHERE key > 2997", {numbers + "]"})->rows.size() == 2);
    CHECK(fails(world.sql("SELECT '[1 2]' -> 0"), ErrorCode::mismatch, "expected a comma or ] at byte 4"));
    CHECK(fails(world.sql("SELECT json_extract('[]', '$[x]')"), ErrorCode::invalid, "malformed at '[x]'"));
    CHECK(fails(world.sql("SELECT json(?)", {std::string(201, '[')}), ErrorCode::limit, "200 deep"));
    CHECK(fails(world.sql("SELECT json_array(x'00')"), ErrorCode::mismatch, "blob"));
    CHECK(fails(world.sql("SELECT * FROM json_tree('[]')"), ErrorCode::invalid, "json_each"));
}

TEST_SUITE_END();
}  // namespace test
