// What could differ with the processor, the standard library or the size of the stack.
#include <fmt/format.h>

#include <bit>
#include <random>
#include <thread>

#include "sql/deep.hpp"
#include "support.hpp"
#include "thread_stacks.hpp"

namespace test {
namespace {

#if defined(TABULA_SANITIZED)
constexpr bool is_sanitized = true;
#else
constexpr bool is_sanitized = false;
#endif

/// Each turn of a nesting is up to four of the 250 levels. A sanitizer's frames are larger.
constexpr int least_depth = is_sanitized || is_web ? 15 : 50;

/// Where a stack cannot be sized it runs on the caller's, which on the web is smaller still. A thread would
/// show nothing more, and MinGW frees doctest's thread-local data before it destroys it.
void on_a_small_stack(const std::function<void()>& fn) {
    if (!ThreadStacks::works) return fn();
    const ThreadStacks stacks(small_stack);
    std::thread(fn).join();
}

/// Runs it deeper and deeper, until it is refused.
int deepest_that_runs(World& world, const Nesting& nesting) {
    int runs = 0;
    for (int refused = 300; refused - runs > 1;) {
        const int depth = (runs + refused) / 2;
        const Result<ResultSet> result = world.sql(nesting.sql(depth));
        CHECK((result.ok() || fails(result, ErrorCode::limit)));
        (result.ok() ? runs : refused) = depth;
    }
    return runs;
}

std::uint64_t bits_of(World& world, std::string_view numeral) {
    return std::bit_cast<std::uint64_t>(world.sql("SELECT CAST(? AS REAL)", {numeral})->rows[0][0].as_real());
}

}  // namespace

TEST_SUITE_BEGIN("sql");

TEST_CASE("the deepest statements run in a small stack, and deeper ones are refused") {
    TestWorld world;
    world.spawn(Health{1, 0});
    on_a_small_stack([&] {
        for (const Nesting& nesting : nestings()) {
            CAPTURE(nesting.sql(1));
            CHECK(deepest_that_runs(world, nesting) >= least_depth);
            CHECK(fails(world.sql(nesting.sql(5000)), ErrorCode::limit));
        }
        for (const Nesting& nesting : wide_nestings()) CHECK(deepest_that_runs(world, nesting) < 20);
    });
}

TEST_CASE("views count toward the depth of a statement that reads them") {
    TestWorld world;
    world.spawn(Health{1, 0});
    REQUIRE_OK(world.sql("CREATE VIEW v0 AS SELECT hp FROM health"));
    on_a_small_stack([&] {
        for (int i = 1; i < 300; ++i) {
            Result<ResultSet> result = world.sql(
                fmt::format("CREATE VIEW v{} AS SELECT DISTINCT hp FROM v{} UNION SELECT 2", i, i - 1));
            if (result.ok()) result = world.sql(fmt::format("SELECT * FROM v{}", i));
            if (result.ok()) continue;
            CHECK(fails(result, ErrorCode::limit, "stack"));
            CHECK(i > 10);
            return;
        }
        FAIL_CHECK("no view was refused");
    });
}

TEST_CASE("the widest join and the longest compound query fit in the stack" * doctest::skip(is_web)) {
    TestWorld world;
    world.spawn(Health{1, 0});
    for (const Nesting& nesting : wide_nestings()) CHECK(rows(world, nesting.sql(1)) == "1");
}

TEST_CASE("a nested value of any depth is kept whole, or refused where the stack is small") {
    TestWorld world;
    REQUIRE_OK(world.sql("CREATE TABLE plan (steps LIST(STRUCT Step(steps list(Step))))"));
    std::string json = "[]";
    for (int levels = 3; levels < 200; levels += 2) {
        json = R"([{"steps":)" + json + "}]";
        REQUIRE_OK(world.sql("DELETE FROM plan"));
        const auto inserted = world.sql("INSERT INTO plan VALUES (?)", {json});
        if (is_web && levels > 20 && !inserted) {
            CHECK(fails(inserted, ErrorCode::limit, "STACK_SIZE"));
            continue;
        }
        REQUIRE_OK(inserted);
        CHECK(rows(world, "SELECT steps FROM plan") == json);
        CHECK(world.snapshot().checksum() == world.checksum());
    }
}

TEST_CASE("a nested type of any depth takes its default, or is refused where the stack is small") {
    std::string type = "optional(int32)";
    std::string json = "1";
    for (int levels = 3; levels < 64; ++levels) {
        type = fmt::format("optional({})", type);
        json = fmt::format("[{}]", json);
        TestWorld world;
        const auto created =
            world.sql(fmt::format("CREATE TABLE box (id, held LIST({}) DEFAULT '[{}]')", type, json));
        if (is_web && levels > 20 && !created) {
            CHECK(fails(created, ErrorCode::limit, "STACK_SIZE"));
            continue;
        }
        REQUIRE_OK(created);
        REQUIRE_OK(world.sql("INSERT INTO box (id) VALUES (1)"));
        REQUIRE_OK(world.sql("INSERT INTO box VALUES (2, '[null]')"));
        CHECK(rows(world, "SELECT held FROM box") == fmt::format("[{}];[null]", json));
    }
}

TEST_CASE("the longest sum fits in the stack" * doctest::skip(is_web || is_sanitized)) {
    TestWorld world;
    CHECK(rows(world, "SELECT 1" + repeated(" + 1", 248)) == "249");
}

TEST_CASE("a compound query of 100 parts fits on every platform") {
    TestWorld world;
    CHECK(rows(world, "SELECT 1" + repeated(" UNION SELECT 1", 99)) == "1");
}

TEST_CASE("a numeral is the nearest double") {
    TestWorld world;
    const std::pair<const char*, double> numerals[] = {
        {"0.1", 0.1},
        {"-0.0", -0.0},
        {".5e1", 5.0},
        {"1e22", 1e22},
        {"1e23", 1e23},
        {"123456789012345e-22", 123456789012345e-22},
        {"9007199254740993.0", 9007199254740992.0},
        {"9007199254740993.00000000000000000001", 9007199254740994.0},
        {"1.7976931348623157e308", 1.7976931348623157e308},
        {"2.2250738585072011e-308", 2.2250738585072011e-308},
        {"3e-324", std::numeric_limits<double>::denorm_min()},
        {"2e-324", 0.0},
        {"0e99999999999999999999", 0.0},
        {"-1e99999999999999999999", -std::numeric_limits<double>::infinity()}};
    for (const auto& [numeral, number] : numerals)
        CHECK(bits_of(world, numeral) == std::bit_cast<std::uint64_t>(number));

    std::mt19937_64 random(1);
    for (int i = 0; i < 2000; ++i) {
        const double tiny_or_huge = std::bit_cast<double>(random() >> 2);
        const double short_one = static_cast<double>(random() % 1'000'000) / 1000;
        for (const double number : {tiny_or_huge, short_one})
            CHECK(bits_of(world, fmt::format("{}", number)) == std::bit_cast<std::uint64_t>(number));
    }
}

TEST_CASE("places and lengths beyond 32 bits do not wrap around") {
    TestWorld world;
    CHECK(rows(world, "SELECT hex(substr(x'010203', 4294967297)), hex(substr(x'010203', 2, 4294967297))") ==
          "|0203");
}

TEST_SUITE_END();
}  // namespace test
