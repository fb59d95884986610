// Random nested values go through every path that a column has, and come back with the same bits.
#include <tabula/sqlite.hpp>

#include "../oracle.hpp"
#include "zoo.hpp"

namespace test {
namespace {

using zoo::Zoo;

struct Stocked : TestWorld {
    explicit Stocked(unsigned seed) : keys(*spawn_many(4, Health{})), values(seed, keys) {
        for (const Entity key : keys) set(key, values.make<Zoo>());
    }

    std::vector<Entity> keys;
    RandomValues values;
};

std::string all_bits(World& world) {
    std::string text;
    world.query<const Zoo>().each([&](const Zoo& row) { text += bits_of(row); });
    return text;
}

std::string zoo_columns(const World& world) {
    std::string names;
    for (const TableSpec& table : world.tables()) {
        for (const ColumnSpec& column : table.columns) {
            if (table.name == "zoo") names.append(names.empty() ? "" : ", ").append(column.name);
        }
    }
    return names;
}

}  // namespace

TEST_SUITE_BEGIN("members");

TEST_CASE("nested values come back from a save, also after a tool without their types has saved it again") {
    for (unsigned seed = 0; seed < seed_count(12); ++seed) {
        CAPTURE(seed);
        Stocked world(seed);
        TestWorld tool;
        REQUIRE_OK(load(tool, *save_to_bytes(world), {.refuse_edited = true}));
        CHECK(tool.checksum() == world.checksum());
        CHECK(diff(world.snapshot(), tool.snapshot()).empty());
        TestWorld game;
        game.define<Zoo, Health>();
        const Result<Report> report = load(game, *save_to_bytes(tool));
        REQUIRE_OK(report);
        CHECK(report->notes.empty());
        CHECK(all_bits(game) == all_bits(world));
        CHECK(game.checksum() == world.checksum());
    }
}

TEST_CASE("nested values come back from SQL, from cells by name, from a patch and from a prefab") {
    for (unsigned seed = 0; seed < seed_count(6); ++seed) {
        CAPTURE(seed);
        Stocked world(seed);
        const std::string bits = all_bits(world);
        const std::string columns = zoo_columns(world);
        REQUIRE_OK(world.sql("CREATE TABLE spare AS SELECT entity AS owner, " + columns + " FROM zoo"));
        world.clear<Zoo>();
        REQUIRE_OK(
            world.sql(fmt::format("INSERT INTO zoo (entity, {0}) SELECT owner, {0} FROM spare", columns)));
        CHECK(all_bits(world) == bits);

        const std::vector<Value> values = *world.find(world.keys[0], "zoo");
        const TableSpec table = world.tables().back();
        std::vector<Cell> cells;
        for (const ColumnSpec& column : table.columns) cells.push_back({column.name, values[cells.size()]});
        world.remove<Zoo>(world.keys[0]);
        REQUIRE_OK(world.set(world.keys[0], "zoo", cells));
        CHECK(all_bits(world) == bits);

        TestWorld game;
        game.define<Zoo, Health>();
        add_patch(game,
                  {.number = 1,
                   .sql = "UPDATE zoo SET path = json(path), needs = json_set(needs), state = state -> '$'"});
        REQUIRE_OK(load(game, *save_to_bytes(world)));
        CHECK(all_bits(game) == bits);

        Builder builder;
        REQUIRE_OK(world.define_prefab("animal", builder.add(*world.find<Zoo>(world.keys[1]))));
        CHECK(bits_of(*world.find<Zoo>(world.clone("animal"))) == bits_of(*world.find<Zoo>(world.keys[1])));
    }
}

TEST_CASE("nested values come back from the cells of a CSV file") {
    for (unsigned seed = 0; seed < seed_count(6); ++seed) {
        Stocked world(seed);
        std::string csv = "path,grid,errand,effects\n";
        const ResultSet result = *world.sql("SELECT path, grid, errand, effects FROM zoo");
        for (const auto& row : result.rows) {
            for (const Value& cell : row) {
                csv += '"';
                for (const char c : cell.as_text()) csv.append(c == '"' ? 2 : 1, c);
                csv += &cell == &row.back() ? "\"\n" : "\",";
            }
        }
        TestWorld game;
        game.define<Zoo>();
        REQUIRE_OK(import_bytes(game, std::as_bytes(std::span(csv)), {.table = "zoo"}));
        const auto some_bits = [](World& of) {
            std::string text;
            of.query<const Zoo>().each(
                [&](const Zoo& z) { text += bits_of(std::tie(z.path, z.grid, z.errand, z.effects)); });
            return text;
        };
        CHECK(some_bits(game) == some_bits(world));
    }
}

TEST_CASE(
    "the checksum, a feed and diff all see exactly the changes to a nested value, and a restore undoes "
    "them") {
    for (unsigned seed = 0; seed < seed_count(3); ++seed) {
        Stocked world(seed);
        Changes<Zoo> feed(world);
        const auto change_member = [&]<std::size_t I>(std::integral_constant<std::size_t, I>) {
            CAPTURE(I);
            feed.skip();
            const Snapshot before = world.snapshot();
            const std::string bits = all_bits(world);
            const std::uint64_t checksum = world.checksum();
            const Zoo other = world.values.make<Zoo>();
            world.update<Zoo>(world.keys[0], [&](Zoo& row) {
                if constexpr (!std::is_array_v<
                                  std::remove_reference_t<decltype(std::get<I>(Zoo::parts(row)))>>)
                    std::get<I>(Zoo::parts(row)) = std::get<I>(Zoo::parts(other));
            });
            const bool changed = all_bits(world) != bits;
            bool heard = false;
            feed.each([&](Entity, const Zoo*, const Zoo*) { heard = true; });
            CHECK(heard == changed);
            CHECK((world.checksum() != checksum) == changed);
            CHECK(diff(before, world.snapshot()).empty() != changed);
            REQUIRE_OK(world.restore(before));
            CHECK(all_bits(world) == bits);
        };
        [&]<std::size_t... I>(std::index_sequence<I...>) {
            (change_member(std::integral_constant<std::size_t, I>{}), ...);
        }(std::make_index_sequence<std::tuple_size_v<decltype(Zoo::parts(std::declval<Zoo&>()))>>{});
    }
}

TEST_CASE("an unordered container counts the same however it was filled, and every NaN as one") {
    TestWorld first;
    TestWorld second;
    Zoo ours;
    Zoo theirs;
    theirs.rolls.reserve(500);
    for (std::int16_t i = 0; i < 50; ++i) {
        ours.rolls.insert(i);
        theirs.rolls.insert(static_cast<std::int16_t>(49 - i));
    }
    ours.path = {{std::bit_cast<float>(0x7FC00000U), 1}};
    theirs.path = {{std::bit_cast<float>(0xFFC00123U), 1}};
    first.spawn(ours);
    second.spawn(theirs);
    CHECK(first.checksum() == second.checksum());
    CHECK(diff(first.snapshot(), second.snapshot()).empty());
}

TEST_CASE("SQLite finds in a save what Tabula finds in the live world") {
    TempFolder folder;
    for (unsigned seed = 0; seed < seed_count(4); ++seed) {
        Stocked world(seed);
        REQUIRE_OK(save(world, folder / "zoo.db"));
        Oracle sqlite(folder / "zoo.db");
        for (const char* query :
             {"SELECT json_valid(state), json_valid(grid), json_valid(needs), json_valid(bundle) FROM zoo",
              "SELECT entity, key, value ->> 'y' FROM zoo, json_each(zoo.path)",
              "SELECT key, json_array_length(value) FROM zoo, json_each(stock)",
              "SELECT errand IS NULL, errand -> '$.to', length(tiles), heights ->> 2099, effects || '' FROM "
              "zoo"})
            check_agreement(world, sqlite, query);
    }
}

TEST_CASE("a save of format 2 loads, with the checksum that it had") {
    Stocked world(2);
    if (const char* path = std::getenv("TABULA_WRITE_FIXTURE")) REQUIRE_OK(save(world, path));
    TestWorld game;
    game.define<Zoo, Health>();
    REQUIRE_OK(load(game, TABULA_FIXTURES "/version_2.db", {.refuse_edited = true}));
    CHECK(all_bits(game) == all_bits(world));
    CHECK(game.checksum() == 10675874985576520418U);
}

TEST_SUITE_END();
}  // namespace test
