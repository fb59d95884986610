// Tables, columns, queries, feeds and commands by name.
#include <tabula/sqlite.hpp>

#include "../every_type.hpp"

namespace test {
namespace {

ColumnHandle column_of(World& world, std::string_view table, std::string_view column) {
    return *world.table(table)->column(column);
}

}  // namespace

TEST_SUITE_BEGIN("world");

TEST_CASE("a handle stores and gives each value as the calls by name do") {
    TestWorld world;
    const Entity ours = world.spawn(Everything{});
    const Entity theirs = world.spawn(Everything{});
    const TableSpec table = world.tables().front();
    for (const ColumnSpec& spec : table.columns) {
        const ColumnHandle column = column_of(world, "Everything", spec.name);
        const auto store = [&](const auto& value) {
            CAPTURE(spec.name);
            CHECK(column.set(ours, value).ok() == world.set(theirs, "everything", {{spec.name, value}}).ok());
            const Value expected =
                world.find(theirs, "everything")->at(static_cast<std::size_t>(&spec - table.columns.data()));
            CHECK(column.get<Value>(ours).value_or(Value()) == expected);
            if (expected.type() == ValueType::integer)
                CHECK(column.get<std::int64_t>(ours) == expected.as_integer());
            if (expected.type() == ValueType::real) CHECK(column.get<double>(ours) == expected.as_real());
        };
        std::apply([&](const auto&... values) { (store(values), ...); },
                   std::tuple(1, -7LL, 1LL << 40, UINT64_MAX, 0.1, 2.0F, 1e300, true, "angry",
                              std::string("12"), Value(2.5), ours, std::nullopt));
    }
}

TEST_CASE("a handle tells a missing row from a value that does not fit") {
    TestWorld world;
    const Entity entity = world.spawn(Everything{});
    const ColumnHandle mood = column_of(world, "everything", "mood");
    REQUIRE_OK(mood.set(entity, elsewhere::Mood::angry));
    CHECK((mood.get<int>(entity) == 7 && mood.get<std::string>(entity) == "angry"));
    CHECK(mood.read_text(entity, [](std::string_view name) { CHECK(name == "angry"); }));
    CHECK(mood.spec()->enumerators.size() == 2);
    CHECK(!mood.get<int>(world.spawn()));
    CHECK(fails(mood.set(world.spawn(), 0), ErrorCode::not_found));
    CHECK(world.take_errors().empty());
    CHECK(!mood.get<bool>(entity));
    CHECK(world.take_errors().at(0).code == ErrorCode::mismatch);
    CHECK(fails(world.table("everything")->column("mod"), ErrorCode::not_found, "did you mean \"mood\""));
    world.define<Clock>();
    REQUIRE_OK(column_of(world, "clock", "dt").set({}, 0.25));
    CHECK(column_of(world, "clock", "dt").get<float>({}) == 0.25F);
}

TEST_CASE("a write through a handle is indexed, checked, undone and seen by the checksum") {
    TestWorld world;
    const Entity orc = world.spawn(Health{1});
    const ColumnHandle hp = column_of(world, "health", "hp");
    const std::uint64_t checksum = world.checksum();
    hp.set(orc, 2);
    CHECK(world.checksum() != checksum);
    world.unique(&Health::hp);
    const Entity elf = world.spawn(Health{3});
    CHECK(fails(hp.set(elf, 2), ErrorCode::constraint));
    REQUIRE_OK(hp.set(elf, 4));
    CHECK(!world.transaction([&] { return hp.set(elf, 5), Status(Error{ErrorCode::invalid, "undo"}); }));
    CHECK(world.lookup(&Health::hp, 4) == elf);
}

TEST_CASE("handles, queries and feeds follow a name through an alteration, a load and a drop") {
    TestWorld world;
    REQUIRE_OK(world.sql("CREATE TABLE mana (entity, school TEXT, points INT32)"));
    world.define<Frozen>();
    const std::vector<Entity> all = *world.spawn_many(4, Health{});
    for (const Entity entity : all) world.set(entity, "mana", {{"points", entity.id()}});
    world.set(all[1], Frozen{});
    world.set(all[2], Inactive{});
    const TableHandle mana = *world.table("mana");
    const ColumnHandle points = *mana.column("points");
    const TableQuery casters({mana, *world.table("health")}, {*world.table("frozen")});
    TableChanges feed = *mana.changes();
    const auto changes = [&] {
        std::string text;
        feed.each([&](Entity, SeenRow before, SeenRow after) {
            text += std::to_string(points.get<int>(before).value_or(0)) + ">" +
                    std::to_string(points.get<int>(after).value_or(0)) + " ";
        });
        return text;
    };
    CHECK(changes() == "0>1 0>2 0>3 0>4 ");
    REQUIRE_OK(casters.each([&](Entity entity) {
        points.set(entity, *points.get<int>(entity) * 10);
        CHECK(fails(world.remove(entity, "mana"), ErrorCode::busy));
    }));
    CHECK(changes() == "1>10 4>40 ");

    const Bytes saved = *save_to_bytes(world);
    REQUIRE_OK(world.sql("ALTER TABLE mana DROP school"));
    CHECK(points.get<int>(all[3]) == 40);
    CHECK(changes() == "10>10 2>2 3>3 40>40 ");
    REQUIRE_OK(world.drop("mana"));
    CHECK(fails(points.set(all[0], 1), ErrorCode::not_found, "no table \"mana\""));
    CHECK(fails(casters.each([](Entity) {}), ErrorCode::not_found));
    CHECK(changes() == "10>0 2>0 3>0 40>0 ");
    REQUIRE_OK(load(world, saved));
    CHECK((casters.count() == 2 && mana.size() == 4 && mana.contains(all[2]) &&
           points.get<double>(all[0]) == 10));
}

TEST_CASE("a handle reaches a singleton's row by the null entity alone") {
    TestWorld world;
    world.define<Clock>();
    const Entity first = world.spawn(Health{});
    const TableHandle clock = *world.table("clock");
    const ColumnHandle dt = *clock.column("dt");
    CHECK((clock.contains({}) && !clock.contains(first)));
    CHECK_OK(dt.set({}, 2.0F));
    CHECK(!dt.set(first, 3.0F).ok());
    CHECK((dt.get<float>({}) == 2 && !dt.get<float>(first)));
}

TEST_CASE("a command by name changes only its own cells, when it is applied") {
    TestWorld world;
    world.define<Label, Frozen>();
    const Entity orc = world.spawn(Health{1, 1}, Position{});
    Commands& commands = world.commands();
    commands.set(orc, "health", {{"hp", 50}});
    commands.set(orc, "label", {{"text", std::string(50, 'x')}});
    commands.set(orc, "frozen");
    commands.remove(orc, "position");
    commands.set(orc, "health", {{"hp", "much"}});
    commands.remove(orc, "helth");
    CHECK((world.take_errors().size() == 2 && commands.size() == 4 && commands.skipped() == 2));
    world.set(orc, Health{2, 7});
    CHECK(!world.transaction([&] { return commands.apply(), Status(Error{ErrorCode::invalid, "undo"}); }));
    REQUIRE_OK(commands.apply());
    CHECK(rows(world,
               "SELECT hp, team, length(text) FROM health JOIN label USING (entity) JOIN frozen USING "
               "(entity)") == "50|7|50");
    CHECK(!world.has<Position>(orc));
}

TEST_SUITE_END();
}  // namespace test
