// Worlds at the limits that the manual states. Each must open from its own save.
#include <fmt/format.h>

#include <tabula/sqlite.hpp>

#include "support.hpp"

namespace test {
namespace {

void check_round_trip(World& world) {
    const Result<Bytes> bytes = save_to_bytes(world);
    REQUIRE_OK(bytes);
    TestWorld loaded({.max_entities = std::size_t{1} << 31});
    const Result<Report> report = load(loaded, *bytes, {.refuse_edited = true});
    REQUIRE_OK(report);
    CHECK(report->notes.empty());
    CHECK(loaded.checksum() == world.checksum());
    CHECK(rows(loaded, "SELECT count(*) FROM tabula_tables") ==
          rows(world, "SELECT count(*) FROM tabula_tables"));
}

void add_rows(World& world, int count) {
    REQUIRE_OK(
        world.sql(fmt::format("CREATE TABLE t AS WITH RECURSIVE n(a) AS (SELECT 1 UNION ALL SELECT a + 1 "
                              "FROM n WHERE a < {}) SELECT a % 2 AS a FROM n",
                              count)));
}

}  // namespace

TEST_CASE("a save opens again" * doctest::test_suite("limits")) {
    TestWorld world({.max_entities = std::size_t{1} << 31});
    SUBCASE("with many views") {
        add_rows(world, 1);
        for (int i = 0; i < 20'000; ++i)
            REQUIRE_OK(world.sql(fmt::format("CREATE VIEW v{0} AS SELECT a FROM t WHERE a = {0}", i)));
    }
    SUBCASE("with the most tables") {
        while (world.define(TableSpec{fmt::format("t{}", world.size()), {{"a", ColumnType::int8}}}))
            world.set(world.spawn(), fmt::format("t{}", world.size()));
        CHECK(world.tables().size() == 4096);
    }
    SUBCASE("with the most columns, and the longest names") {
        TableSpec spec{std::string(255, 't')};
        for (int i = 0; i < 1999; ++i)
            spec.columns.push_back({fmt::format("{:c<255}", fmt::format("c{}", i)),
                                    ColumnType::text,
                                    true,
                                    {},
                                    false,
                                    std::string(999, '\'')});
        REQUIRE_OK(world.define(spec));
        world.set(world.spawn(), spec.name);
    }
    SUBCASE("with many checks on many small rows") {
        add_rows(world, 100'000);
        for (int i = 0; i < 80; ++i)
            REQUIRE_OK(world.sql(fmt::format("ALTER TABLE t ADD CHECK (a < {})", i + 2)));
    }
    SUBCASE("with a very long check") {
        add_rows(world, 1024);
        std::string list = "0";
        for (int i = 1; i < 20'000; ++i) list += fmt::format(",{}", i);
        REQUIRE_OK(world.sql(fmt::format("ALTER TABLE t ADD CHECK (a IN ({}))", list)));
    }
    SUBCASE("with a check in the longest statement") {
        const std::string head = "CREATE TABLE t (a CHECK (a <> '";
        REQUIRE_OK(world.sql(head + std::string((std::size_t{16} << 20) - head.size() - 3, 'x') + "'))"));
    }
    SUBCASE("with keys spread over all the slots") {
        for (std::uint32_t slot = 0; slot < (1U << 31); slot += 1U << 19)
            REQUIRE_OK(world.spawn_at(Entity(slot, 0), Health{}));
    }
    SUBCASE("with a long value") { world.spawn(Label{std::string(std::size_t{100} << 20, 'x')}); }
    check_round_trip(world);
}

}  // namespace test
