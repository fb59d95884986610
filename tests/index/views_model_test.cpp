// Typed queries with indexes, without them, and in a naive model, under writes through every path.
#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include <tabula/sqlite.hpp>

#include "support.hpp"

namespace test {
namespace {

struct Unit {
    int hp = 0;
    std::optional<int> team;
    float x = 0, y = 0, z = 0;
    float sight = 0;
    std::string name;
    Entity target;
};
TABULA_TABLE(Unit, "unit", hp, team, x, y, z, sight, name, target);

using Pair = std::pair<Entity, Entity>;
using Pairs = std::vector<Pair>;

class Trial {
public:
    explicit Trial(unsigned seed) : random_(seed) {
        indexed_.index(&Unit::team);
        indexed_.index(&Unit::name, &Unit::hp);
        indexed_.ordered_index(&Unit::hp);
        indexed_.ordered_index(&Unit::name);
        indexed_.ordered_index(&Unit::team, &Unit::x);
        indexed_.spatial_index(flat_, 4);
        indexed_.spatial_index(solid_, 10);
        indexed_.reference(&Unit::target, OnDelete::set_null);
    }

    void write() {
        const Unit unit = any_unit();
        const Entity entity = any_entity();
        const int choice = entity ? below(1000) : 0;
        const bool frozen = below(4) == 0;
        if (choice < 450) {
            Entity added;
            both([&](World& world) {
                added = choice % 2 == 0 ? world.spawn(unit) : world.commands().spawn(unit);
                if (frozen) world.commands().set(added, Frozen{});
            });
            model_[added.slot()] = {added, unit, frozen};
        } else if (choice < 600) {
            destroy(entity);
        } else if (choice < 620) {
            travel();
        } else if (choice < 980) {
            both([&](World& world) {
                if (choice % 4 == 0) world.set(entity, unit);
                if (choice % 4 == 1) world.update<Unit>(entity, [&](Unit& row) { row = unit; });
                if (choice % 4 == 2) world.commands().set(entity, unit);
                if (choice % 4 == 3)
                    world.transaction(
                        [&] { world.query<Unit>().update(entity, [&](Unit& row) { row = unit; }); });
            });
            model_.at(entity.slot()).unit = unit;
        } else if (choice < 999) {
            write_in_loop(choice, entity);
        } else {
            const TempFolder folder;
            REQUIRE_OK(save(plain_, folder / "a.db"));
            REQUIRE_OK(load(indexed_, folder / "a.db"));
        }
    }

    void verify() {
        REQUIRE_OK(indexed_.check_integrity());
        REQUIRE(indexed_.checksum() == plain_.checksum());
        filters();
        joins();
    }

private:
    struct Entry {
        Entity entity;
        Unit unit;
        bool frozen;
    };

    struct Moment {
        Snapshot indexed;
        Snapshot plain;
        std::map<std::uint32_t, Entry> model;
    };

    int below(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }
    float coordinate() {
        return below(200) == 0   ? std::nanf("")
               : below(300) == 0 ? 1e30F
                                 : static_cast<float>(below(400) - 200) / 2;
    }

    Entity any_entity() {
        const auto found =
            model_.lower_bound(static_cast<std::uint32_t>(below(static_cast<int>(model_.size()) + 9)));
        return found != model_.end() ? found->second.entity : Entity{};
    }
    Unit any_unit() {
        return {below(500) - 100,
                below(9) == 0 ? std::nullopt : std::optional(below(40)),
                coordinate(),
                coordinate(),
                coordinate() / 9,
                static_cast<float>(below(12) - 1),
                std::string("a long shared prefix").substr(0, static_cast<std::size_t>(below(20))) +
                    std::to_string(below(30)),
                any_entity()};
    }

    template <class Fn> void both(Fn fn) {
        for (World* world : {&indexed_, &plain_}) {
            fn(*world);
            REQUIRE_OK(world->commands().apply());
        }
    }

    void destroy(Entity entity) {
        both([&](World& world) { world.destroy(entity); });
        model_.erase(entity.slot());
        // The indexed world does this by its reference.
        for (auto& [slot, entry] : model_) {
            if (entry.unit.target != entity) continue;
            entry.unit.target = {};
            plain_.set(entry.entity, entry.unit);
        }
    }

    /// Takes snapshots, or goes back or forward to some.
    void travel() {
        if (moments_.empty() || below(3) != 0)
            return moments_.push_back({indexed_.snapshot(), plain_.snapshot(), model_});
        const Moment& moment = *(moments_.end() - 1 - below(std::min(static_cast<int>(moments_.size()), 3)));
        REQUIRE_OK(indexed_.restore(moment.indexed));
        REQUIRE_OK(plain_.restore(moment.plain));
        REQUIRE_OK(indexed_.check_integrity());
        model_ = moment.model;
    }

    void write_in_loop(int choice, Entity entity) {
        const auto change = [](Unit& unit) {
            unit.hp += 7;
            unit.x += 1;
        };
        const int team = below(40);
        both([&](World& world) {
            const auto units = world.query<Unit>();
            if (choice % 3 == 0) units.where(col(&Unit::team) == team).each(change);
            if (choice % 6 == 4)
                CHECK_OK(
                    world.sql("UPDATE unit SET hp = hp + 7, x = coalesce(x + 1, x) WHERE team = ?", {team}));
            if (choice % 6 == 1) units.each([&](Unit& unit) { unit.team == team ? change(unit) : void(); });
            if (choice % 3 != 2) return;
            CHECK(!world.transaction([&]() -> Status {
                units.each(change);
                CHECK_OK(world.sql("UPDATE unit SET name = name || '!', team = hp % 7"));
                world.destroy(entity);
                world.commands().spawn(Unit{});
                return Error{ErrorCode::invalid, "changed my mind"};
            }));
        });
        for (auto& [slot, entry] : model_) {
            if (choice % 3 != 2 && entry.unit.team == team) change(entry.unit);
        }
    }

    /// `make(all, unfrozen)` is the view, and `keep` says the same of one entry. `rank` orders and `most`
    /// limits.
    template <class Make, class Keep, class Rank = int (*)(const Unit&)>
    void check_rows(
        Make make, Keep keep, Rank rank = [](const Unit&) { return 0; }, std::size_t most = SIZE_MAX) {
        std::vector<Entity> expected;
        for (const auto& [slot, entry] : model_) {
            if (!entry.frozen && keep(entry.unit)) expected.push_back(entry.entity);
        }
        std::ranges::stable_sort(expected, {},
                                 [&](Entity entity) { return rank(model_.at(entity.slot()).unit); });
        expected.resize(std::min(expected.size(), most));
        both([&](World& world) {
            std::vector<Entity> got;
            const auto view = make(world.query<With<Unit>, Without<Frozen>>());
            REQUIRE_OK(view.each([&](Entity entity) { got.push_back(entity); }));
            REQUIRE_MESSAGE((got == expected), view.explain());
            REQUIRE(view.first() == (expected.empty() ? Entity{} : expected[0]));
        });
    }

    void filters() {
        const Unit u = any_unit();
        const int team = below(40);
        const auto hp = col(&Unit::hp);
        const Place at{u.x, u.y, u.z};
        const auto square = [&](const Unit& o) { return std::pow(o.x - at.x, 2) + std::pow(o.y - at.y, 2); };
        check_rows([&](auto q) { return q.where(col(&Unit::team) == team); },
                   [&](const Unit& o) { return o.team == team; });
        check_rows([&](auto q) { return q.where(hp > u.hp && u.hp + 9.5 >= hp); },
                   [&](const Unit& o) { return o.hp > u.hp && o.hp <= u.hp + 9; });
        check_rows([&](auto q) { return q.where(col(&Unit::name) == u.name).where(hp != 3); },
                   [&](const Unit& o) { return o.name == u.name && o.hp != 3; });
        check_rows(
            [&](auto q) { return q.where(col(&Unit::name) >= u.name && col(&Unit::name) < "a long 3"); },
            [&](const Unit& o) { return o.name >= u.name && o.name < "a long 3"; });
        check_rows([&](auto q) { return q.where(col(&Unit::team) == team && col(&Unit::x) < u.x); },
                   [&](const Unit& o) { return o.team == team && o.x < u.x; });
        check_rows(
            [&](auto q) {
                return q.where(is_null(col(&Unit::team)) || hp % 7 == 0)
                    .order_by_descending(hp)
                    .order_by(&Unit::name)
                    .limit(20);
            },
            [&](const Unit& o) { return !o.team || o.hp % 7 == 0; },
            [](const Unit& o) { return std::pair(-o.hp, o.name); }, 20);
        check_rows([&](auto q) { return q.within(flat_, at, 9); },
                   [&](const Unit& o) { return square(o) <= 81; });
        check_rows([&](auto q) { return q.within_box(solid_, at, {at.x + 20, at.y + 9, at.z + 9}); },
                   [&](const Unit& o) {
                       return o.x >= at.x && o.x <= at.x + 20 && o.y >= at.y && o.y <= at.y + 9 &&
                              o.z >= at.z && o.z <= at.z + 9;
                   });
        check_rows([&](auto q) { return q.where(hp > 200).nearest(flat_, at, 60, 5); },
                   [&](const Unit& o) { return o.hp > 200 && square(o) <= 3600; }, square, 5);
        check_rows([&](auto q) { return q.children_of(&Unit::target, u.target); },
                   [&](const Unit& o) { return u.target && o.target == u.target; });
    }

    /// The left rows are those with an hp below `bound`; the right ones, those not frozen with an odd hp.
    template <class Matches> void check_join(const auto& how, int bound, Matches matches) {
        Pairs inner;
        Pairs outer;
        for (const auto& [slot, left] : model_) {
            if (left.unit.hp >= bound) continue;
            const std::size_t before = inner.size();
            for (const auto& [other, right] : model_) {
                if (!right.frozen && (right.unit.hp & 1) == 1 && matches(left, right))
                    outer.push_back(inner.emplace_back(left.entity, right.entity));
            }
            if (inner.size() == before) outer.emplace_back(left.entity, Entity{});
        }
        both([&](World& world) {
            const auto all = world.query<With<Unit>>();
            const auto right = world.query<With<Unit>, Without<Frozen>>().where((col(&Unit::hp) & 1) == 1);
            const auto check = [&](const auto& view, const Pairs& expected) {
                Pairs got;
                REQUIRE_OK(view.each([&](Entity a, Entity b) { got.emplace_back(a, b); }));
                REQUIRE_MESSAGE((got == expected), view.explain());
            };
            check(all.where(col(&Unit::hp) < bound).join(right, how), inner);
            check(all.where(col(&Unit::hp) < bound).left_join(right, how), outer);
            if (bound > -50) check(all.join(right, how).where(col(&Unit::hp).of(0) < bound), inner);
        });
    }

    void joins() {
        const int bound = below(2) == 0 ? -98 : -30;
        const auto near = [](const Unit& a, const Unit& b, float radius, bool solid) {
            const float dz = solid ? a.z - b.z : 0;
            return radius >= 0 &&
                   (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + dz * dz <= radius * radius;
        };
        using E = const Entry&;
        check_join(on(&Unit::target), bound, [](E a, E b) { return a.unit.target == b.entity; });
        check_join(referring(&Unit::target), bound, [](E a, E b) { return b.unit.target == a.entity; });
        check_join(on(&Unit::sight, &Unit::team), bound,
                   [](E a, E b) { return b.unit.team == static_cast<int>(a.unit.sight); });
        check_join(in_range(flat_, flat_, 5), bound,
                   [&](E a, E b) { return near(a.unit, b.unit, 5, false); });
        check_join(in_range(solid_, solid_, &Unit::sight), bound,
                   [&](E a, E b) { return near(a.unit, b.unit, b.unit.sight, true); });
        check_join(in_range(flat_, flat_, col(&Unit::sight).of(0)), bound,
                   [&](E a, E b) { return near(a.unit, b.unit, a.unit.sight, false); });
    }

    const Point flat_{&Unit::x, &Unit::y};
    const Point solid_{&Unit::x, &Unit::y, &Unit::z};
    std::mt19937 random_;
    TestWorld indexed_;
    TestWorld plain_;
    std::map<std::uint32_t, Entry> model_;
    std::vector<Moment> moments_;
};

}  // namespace

TEST_CASE("typed queries give the same rows with indexes, without, and in a model" *
          doctest::test_suite("index")) {
    for (unsigned seed = 1; seed <= 2; ++seed) {
        CAPTURE(seed);
        Trial trial(seed);
        for (int step = 1; step <= 4500; ++step) {
            trial.write();
            if (step % (step < 100 ? 10 : 300) == 0) trial.verify();
        }
    }
}

}  // namespace test
