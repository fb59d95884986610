// What the library offers to tools that have no world of their own.
#include <tabula/codegen.hpp>

#include "support.hpp"

namespace test {
namespace {

class Switchboard final : public Console::Backend {
public:
    explicit Switchboard(std::vector<Kind>& kinds) : kinds_(kinds) {}

    Result<std::string> answer(const Request& request) override {
        kinds_.push_back(request.kind());
        if (request.kind() == Kind::other) return Error{ErrorCode::invalid, "only queries"};
        return std::string(request.format == Format::csv ? "csv\n" : "table\n");
    }
    Console::Completions complete(std::string_view /*text*/) override { return {0, {"orc"}}; }

private:
    std::vector<Kind>& kinds_;
};

}  // namespace

TEST_CASE("a console hands each statement to its backend" * doctest::test_suite("sql")) {
    using Kind = Console::Backend::Kind;
    std::vector<Kind> kinds;
    std::string output;
    Console console(
        std::make_unique<Switchboard>(kinds),
        {.output = [&](std::string_view text) { output += text; }, .errors = [](std::string_view) {}});
    console.feed("BEGIN; SELECT 1;\n.format csv\n.tables\nDELETE FROM t; SELEC; ROLLBACK;");
    CHECK((kinds ==
           std::vector{Kind::begin, Kind::query, Kind::command, Kind::other, Kind::other, Kind::roll_back}));
    CHECK(output == "table\ntable\ncsv\ncsv\n");
    CHECK(console.failures() == 2);
    CHECK((console.complete("o").words == std::vector<std::string>{"orc"}));
    CHECK(escape_controls("a\x1B[2J\nb") == "a\\x1B[2J\nb");
}

TEST_CASE("an empty snapshot has the built-in table, and can only be read" * doctest::test_suite("sql")) {
    CHECK(Snapshot().sql("SELECT count(*) FROM inactive")->rows[0][0] == Value(0));
    CHECK(fails(Snapshot().sql("DELETE FROM inactive"), ErrorCode::invalid, "only be read"));
}

TEST_CASE("generate_cpp_header describes a schema, or says what is wrong with it" *
          doctest::test_suite("sql")) {
    const std::string schema =
        "CREATE TABLE health (entity, hp INT32 NOT NULL); CREATE TABLE pose (entity, x REAL)";
    const Result<std::string> header =
        generate_cpp_header(schema, {.name_space = "game", .declared = {"pose"}});
    REQUIRE_OK(header);
    CHECK(header->find("namespace game") != std::string::npos);
    CHECK(header->find("struct Health") != std::string::npos);
    CHECK(header->find("struct Pose") == std::string::npos);
    CHECK(fails(generate_cpp_header(schema, {.declared = {"post"}}), ErrorCode::not_found, "post"));
    CHECK(fails(generate_cpp_header("BEGIN; CREATE TABLE t (a INT); ROLLBACK"), ErrorCode::invalid,
                "ROLLBACK"));
    CHECK_OK(generate_cpp_header("CREATE VIEW v AS SELECT 1; CREATE TABLE IF NOT EXISTS v (a INT)"));
}

}  // namespace test
