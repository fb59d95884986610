// Range-for, writable rows, const and moved worlds, lambdas in views, and totals.
#include <random>

#include "../support.hpp"

namespace test {
namespace {

struct Burden {
    Entity bearer;
    int weight = 0;
    std::optional<float> worth;
};
struct Hefty {
    int number = 0;
    char padding[300] = {};
};
struct Titled {
    std::string title;
    Entity lord;
};
TABULA_AUTO(Titled, "titled");
TABULA_AUTO(Burden, "burden");
TABULA_AUTO(Hefty, "bulky", TABULA_OMIT(padding));

/// Full, holed and packed pages, with boxed and optional rows.
void set_out(World& world, unsigned seed) {
    std::mt19937 random(seed);
    const auto one_in = [&](unsigned n) { return random() % n == 0; };
    const std::vector<Entity> all = *world.spawn_many(2500, Position{}, Health{});
    for (const Entity entity : all) {
        const int number = static_cast<int>(random() % 1000);
        world.set(entity, Health{number, number % 3});
        if (entity.slot() > 700 && one_in(4 + seed % 2 * 200)) {
            world.destroy(entity);
            continue;
        }
        if (one_in(90)) world.set(entity, Velocity{static_cast<float>(number), 0});
        if (one_in(7)) world.set(entity, Hefty{number});
        if (one_in(2)) world.set(entity, Frozen{});
        if (one_in(3))
            world.spawn(Burden{all[random() % 40], number, one_in(2) ? std::nullopt : std::optional(0.5F)});
    }
}

using Addresses = std::vector<std::pair<std::int64_t, const void*>>;

template <class Range> void check_range_against_each(const Range& range) {
    const auto note = [](Addresses& seen, const auto&... given) {
        const auto one = [&]<class T>(const T& value) {
            if constexpr (std::is_same_v<T, Entity>) {
                seen.emplace_back(value.id(), nullptr);
            } else if constexpr (std::is_pointer_v<T>) {
                seen.emplace_back(0, value);
            } else {
                seen.emplace_back(0, &value);
            }
        };
        (one(given), ...);
    };
    Addresses by_range;
    for (const auto match : range) std::apply([&](const auto&... given) { note(by_range, given...); }, match);
    Addresses by_each;
    [&]<class... Given>(std::tuple<Given...>*) {
        range.each([&](Given... given) { note(by_each, given...); });
    }(static_cast<decltype(*range.begin())*>(nullptr));
    CHECK(!by_each.empty());
    CHECK((by_range == by_each));
}

}  // namespace

TEST_SUITE_BEGIN("exec");

TEST_CASE("range-for gives the rows that each does") {
    for (unsigned seed = 0; seed < seed_count(2); ++seed) {
        TestWorld world;
        set_out(world, seed);
        check_range_against_each(world.query<Position, const Health>());
        check_range_against_each(world.query<const Velocity, Health, Without<Frozen>>());
        check_range_against_each(
            world.query<Health, Optional<const Hefty>, Optional<Frozen>, Optional<Velocity>>());
        check_range_against_each(world.query<Frozen>());
        check_range_against_each(world.query<Health>().where(col(&Health::hp) > 100).order_by(&Health::team));
        check_range_against_each(
            world.query<const Health>().left_join(world.query<Burden>(), referring(&Burden::bearer)));
    }
}

TEST_CASE("a view keeps the texts that were temporaries") {
    TestWorld world;
    const auto long_name = [](char letter) { return std::string(100, letter); };
    const Entity first = world.spawn(Titled{long_name('a'), {}});
    const Entity second = world.spawn(Titled{long_name('b'), first});
    const auto all = world.query<const Titled>();
    std::vector<Entity> found;
    for (auto [entity, row] : all.where(col(&Titled::title) == long_name('b'))) found.push_back(entity);
    for (auto [entity, other, row, other_row] :
         all.where(long_name('a') < col(&Titled::title))
             .join(all.where(col(&Titled::title) <= long_name('a')), on(&Titled::lord)))
        found.push_back(other);
    CHECK(found == std::vector{second, first});
}

TEST_CASE("no write of a range-for is missed, however it is left") {
    TestWorld world;
    world.index(&Health::hp);
    const std::vector<Entity> all = *world.spawn_many(3, Health{});
    const std::uint64_t checksum = world.checksum();
    for (auto [entity, health] : world.query<Health>()) {
        health.hp = 1;
        CHECK(fails(world.remove<Health>(entity), ErrorCode::busy));
        break;
    }
    CHECK(world.lookup(&Health::hp, 1) == all[0]);
    CHECK(world.checksum() != checksum);
    const auto fail_half_way = [&] {
        for (auto [entity, health] : world.query<Health>().where(col(&Health::hp) > 1)) throw health.hp = 2;
    };
    CHECK_THROWS(fail_half_way());
    CHECK(world.lookup(&Health::hp, 2) == all[1]);

    world.check(col(&Health::hp) >= 0);
    for (auto [entity, health] : world.query<Health>()) health.hp = -1;
    CHECK(world.take_errors().at(0).code == ErrorCode::constraint);
    CHECK(rows(world, "SELECT hp FROM health") == "1;2;100");
}

TEST_CASE("a writable row is indexed, checked and undone like any other write") {
    TestWorld world;
    world.unique(&Health::hp);
    const Entity orc = world.spawn(Health{1});
    const Entity elf = world.spawn(Health{2});
    world.write<Health>(orc)->hp += 10;
    CHECK(world.lookup(&Health::hp, 11) == orc);
    {
        WritableRow<Health> health = world.write<Health>(elf);
        health->hp = 11;
        CHECK(fails(world.destroy(orc), ErrorCode::busy));
        CHECK(fails(health.finish(), ErrorCode::constraint));
        CHECK(!health);
    }
    CHECK(world.find<Health>(elf)->hp == 2);
    CHECK(!world.transaction([&] {
        world.write<Health>(elf)->team = 5;
        world.write<Clock>()->dt = 2;
        return Status(Error{ErrorCode::invalid, "undo"});
    }));
    CHECK((world.find<Health>(elf)->team == 0 && world.find<Clock>()->dt == 0.5F));

    if (const auto position = world.write<Position>(orc)) {
        FAIL("it has no position");
    } else {
        CHECK_OK(world.set(orc, Position{}));
    }
}

TEST_CASE("writable rows may end in any order") {
    TestWorld world;
    world.index(&Health::hp);
    world.index(&Burden::weight);
    const Entity orc = world.spawn(Health{});
    const Entity sack = world.spawn(Burden{orc, 1, {}});
    const auto weigh = [](const WritableRow<Burden>& burden) {
        burden->weight = 7;
        return burden->bearer;
    };
    const auto health = world.write<Health>(weigh(world.write<Burden>(sack)));
    CHECK(world.lookup(&Burden::weight, 7) == sack);
    CHECK_OK(world.remove<Burden>(sack));
    for (int hp = 1; hp < 4; ++hp) {
        CHECK(world.query<const Health>().where(col(&Health::hp) == hp).count() == 0);
        health->hp = hp;
        CHECK(world.query<const Health>().where(col(&Health::hp) == hp).count() == 1);
    }
}

TEST_CASE("a const world can be queried, and a moved one takes its queries and schedules along") {
    World first;
    const Entity orc = first.spawn(Health{5});
    CHECK(std::as_const(first).query<const Health, Without<Frozen>>().sum(&Health::hp) == 5);
    int removed = 0;
    World second;
    second.on_remove<Health>([&](Entity, const Health&) { ++removed; });
    second.spawn(Health{});
    {
        const auto query = first.query<Health>();
        Schedule schedule(first);
        schedule.add("heal", [&](World& world) { world.write<Health>(orc)->hp += 1; });
        std::vector<World> worlds;
        worlds.push_back(std::move(first));
        worlds.emplace_back();
        second = std::move(worlds[0]);
        CHECK(removed == 1);
        CHECK_OK(schedule.run());
        CHECK(query.maximum(&Health::hp) == 6);
    }
}

TEST_CASE("a lambda in where or order_by gives what the same expression does") {
    TestWorld world;
    set_out(world, 1);
    const auto keys = [](const auto& view) {
        std::vector<Entity> found;
        for (const auto match : view) found.push_back(std::get<0>(match));
        return found;
    };
    const auto units = world.query<Health, With<Position>, Optional<const Hefty>>();
    for (const int most : {100, 600}) {
        const auto weak =
            units.where([most](const Health& health, const Hefty*) { return health.hp < most; });
        CHECK(keys(weak.order_by_descending([](const Health& health, const Hefty*) { return health.team; })
                       .limit(50)) ==
              keys(units.where(col(&Health::hp) < most).order_by_descending(&Health::team).limit(50)));
    }
    CHECK(keys(units.order_by([](const Health&, const Hefty* bulky) {
              return bulky != nullptr ? std::optional(bulky->number) : std::nullopt;
          })) == keys(units.order_by(&Hefty::number)));
    CHECK(keys(units.order_by([](const Health& health, auto) {
              return std::string(static_cast<std::size_t>(health.hp), 'x');
          })) == keys(units.order_by(&Health::hp)));

    const auto heavy =
        world.query<const Burden>().where([](const Burden& burden) { return burden.weight > 500; });
    const auto pairs = world.query<const Health>().left_join(heavy, referring(&Burden::bearer));
    CHECK(pairs
              .where([](Entity, Entity load, const Health& health, const Burden* burden) {
                  return load && burden->weight > health.hp;
              })
              .count() == pairs.where(col(&Burden::weight) > col(&Health::hp)).count());
    CHECK(pairs.where([](const Health&, const Burden* burden) { return burden != nullptr; }).count() ==
          std::stoul(rows(world, "SELECT count(*) FROM burden WHERE weight > 500")));
}

TEST_CASE("a lambda may run other views and may throw, but cannot take rows away") {
    TestWorld world;
    world.spawn_many(3, Health{}).ok();
    const auto matching = [&](auto condition) { return world.query<const Health>().where(condition); };
    const auto all = [&](const Health&) { return world.query<const Velocity>().count() == 0; };
    CHECK(matching([&](const Health&) { return matching(all).count() == 3; }).count() == 3);
    CHECK_THROWS(matching([](const Health&) -> bool { throw 1; }).order_by(&Health::hp).count());
    CHECK(matching([](const Health&) { return true; }).order_by(&Health::hp).count() == 3);
    CHECK(!matching([&](Entity entity, const Health&) { return world.destroy(entity).ok(); }).exists());
}

TEST_CASE("totals are those of SQL, also for each left row") {
    TestWorld world;
    set_out(world, 0);
    const auto burdens = world.query<Burden>();
    CHECK(std::to_string(burdens.sum(&Burden::weight)) == rows(world, "SELECT sum(weight) FROM burden"));
    CHECK(burdens.sum(&Burden::worth) == world.sql("SELECT sum(worth) FROM burden")->rows[0][0].as_real());
    CHECK(burdens.where(col(&Burden::weight) < 0).minimum(&Burden::weight) == std::nullopt);
    CHECK(std::to_string(*burdens.maximum([](const Burden& burden) { return -burden.weight; })) ==
          rows(world, "SELECT -min(weight) FROM burden"));

    const auto bearers = world.query<Health>().where(col(&Health::hp) < 300);
    const auto grouped = [](const auto& view) {
        std::string text;
        view.each_group([&](Entity entity, Health&, const auto& group) {
            text.append(text.empty() ? "" : ";")
                .append(std::to_string(entity.id()))
                .append("|")
                .append(std::to_string(group.count()));
            text.append("|")
                .append(std::to_string(group.sum(&Burden::weight)))
                .append("|")
                .append(std::to_string(group.maximum(&Burden::weight).value_or(-1)));
        });
        return text;
    };
    const auto in_sql = [&](const std::string& join, const std::string& order) {
        return rows(
            world,
            "SELECT h.entity, count(weight), ifnull(sum(weight), 0), ifnull(max(weight), -1) FROM health h " +
                join + " burden b ON bearer = h.entity WHERE hp < 300 GROUP BY 1 ORDER BY " + order);
    };
    CHECK(grouped(bearers.left_join(burdens, referring(&Burden::bearer))) == in_sql("LEFT JOIN", "1"));
    CHECK(grouped(bearers.join(burdens, referring(&Burden::bearer)).order_by_descending(&Burden::weight)) ==
          in_sql("JOIN", "4 DESC, 1"));
}

TEST_SUITE_END();
}  // namespace test
