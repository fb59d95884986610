// Random queries, each stated as a typed view and as SQL, in a world with indexes and in one without.
// All four must give the same rows in the same order, and the indexes must not make a view touch many more.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <optional>
#include <random>

#include "support.hpp"

namespace test {
namespace {

struct Soldier {
    int hp = 0;
    std::optional<int> team;
    float x = 0, y = 0;
    float sight = 0;
    std::string model;
    Entity leader;
};
TABULA_TABLE(Soldier, "soldier", hp, team, x, y, sight, model, leader);

struct Shield {
    int rating = 0;
};
TABULA_TABLE(Shield, "shield", rating);

class Dice {
public:
    explicit Dice(unsigned seed) : random_(seed) {}

    int below(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }
    template <class Items> const auto& one_of(const Items& items) { return items[random_() % items.size()]; }

    int hp() { return below(300) - 50; }
    int team() { return below(60); }
    /// Halves are exact in every type, and put many points on the edge of a range.
    float coordinate() { return static_cast<float>(below(240) - 120) / 2; }
    /// A view only refers to its texts, so these last.
    const std::string& model() {
        static const std::vector<std::string> models = [] {
            std::vector<std::string> made;
            for (int i = 0; i < 200; ++i)
                made.push_back(fmt::format("{}{}", i % 4 == 0 ? "" : "assets/models/soldier_", i));
            return made;
        }();
        return one_of(models);
    }

private:
    std::mt19937 random_;
};

/// Fills the world, and leaves holes and reused slots in its pages. A leader is older than its followers.
/// The last fifth are local.
std::vector<Entity> raise_army(World& world, unsigned seed, int size) {
    Dice dice(seed);
    std::vector<Entity> army;
    for (int i = 0; i < size; ++i) {
        const Soldier soldier{dice.hp(),
                              dice.below(9) == 0 ? std::nullopt : std::optional(dice.team()),
                              dice.coordinate(),
                              dice.coordinate(),
                              static_cast<float>(dice.below(100) == 0 ? 90 : dice.below(6)),
                              dice.model(),
                              army.empty() || dice.below(4) == 0 ? Entity{} : dice.one_of(army)};
        const Entity entity = i < size - size / 5 ? world.spawn(soldier) : world.spawn_local(soldier);
        if (dice.below(3) == 0) world.set(entity, Shield{dice.below(20)});
        if (dice.below(5) == 0) world.set(entity, Frozen{});
        if (dice.below(30) == 0) world.set(entity, Inactive{});
        if (dice.below(6) == 0) {
            world.destroy(entity);
        } else {
            army.push_back(entity);
        }
    }
    return army;
}

/// One query in both forms. The SQL calls the soldiers of the first query s0, those of the second s1, and
/// so on.
template <class Typed> struct Twin {
    Typed view;
    std::string from;
    std::string where;
    std::string order;

    void also(std::string_view condition) { where += fmt::format(" AND ({})", condition); }
    void first_by(std::string_view keys) { order = fmt::format("{}, {}", keys, order); }
    std::string select(std::string_view columns) const {
        return fmt::format("SELECT {} FROM {} WHERE {} ORDER BY {}", columns, from, where, order);
    }
};

class TwinMaker {
public:
    TwinMaker(World& world, std::span<const Entity> army, unsigned seed)
        : world_(world), army_(army), dice_(seed) {}

    /// Returns the rows on which both forms agree.
    std::string run();
    /// What the view's `explain_analyze` then gave.
    const std::string& analysis() const { return analysis_; }

private:
    using Single = Twin<decltype(std::declval<World&>().query<With<Soldier>>().limit(0))>;

    static std::string slot_of(unsigned query) { return fmt::format("s{}.entity & 0xFFFFFFFF", query); }

    Single soldiers(unsigned query) {
        const auto any = col(&Soldier::hp) > -99;
        const auto among = [&](std::string_view rows) {
            return fmt::format("s{}.entity IN (SELECT entity FROM {})", query, rows);
        };
        Single made{world_.query<With<Soldier>>().where(any), fmt::format("soldier s{}", query),
                    "NOT " + among("inactive"), slot_of(query)};
        const int choice = dice_.below(4);
        if (choice == 0) {
            made.view = world_.query<With<Soldier>, Without<Frozen>>().where(any);
            made.also("NOT " + among("frozen"));
        } else if (choice == 1) {
            const int least = dice_.below(20);
            made.view = world_.query<With<Soldier>, With<Shield>>().where(col(&Shield::rating) >= least);
            if (query == 0) made.from += " JOIN shield ON shield.entity = s0.entity";
            made.also(query == 0 ? fmt::format("rating >= {}", least)
                                 : among(fmt::format("shield WHERE rating >= {}", least)));
        }
        return made;
    }

    /// A condition on one of the joined queries. `named` is which, unless the view is that query alone.
    template <class Typed> void filter(Twin<Typed>& twin, unsigned query, bool named = false) {
        const auto own = [&](Col column) { return named ? column.of(query) : column; };
        const auto both = [&](const Typed& view, std::string_view condition, const auto&... values) {
            twin.view = view;
            twin.also(
                fmt::format(fmt::runtime(condition), values..., fmt::arg("s", fmt::format("s{}", query))));
        };
        const Typed& view = twin.view;
        const Col hp = own(col(&Soldier::hp));
        const Col team = own(col(&Soldier::team));
        const Col model = own(col(&Soldier::model));
        const Col x = own(col(&Soldier::x));
        const Point place{x, own(col(&Soldier::y))};
        const int a = dice_.hp();
        const int t = dice_.team();
        const std::string& m = dice_.model();
        const std::string& n = dice_.model();
        const Place at{dice_.coordinate(), dice_.coordinate()};
        const Entity leader = dice_.one_of(army_);
        switch (dice_.below(13)) {
        case 0: return both(view.where(team == t), "{s}.team = {0}", t);
        case 1: return both(view.where(hp > a && hp <= a + 9), "{s}.hp BETWEEN {0} + 1 AND {0} + 9", a);
        case 2: return both(view.where(hp < a), "{s}.hp < {0}", a);
        case 3: return both(view.where(model == m), "{s}.model = '{0}'", m);
        case 4:
            return both(view.where(model > m && model < n), "{s}.model > '{0}' AND {s}.model < '{1}'", m, n);
        case 5: return both(view.where(team == t && x >= at.x), "{s}.team = {0} AND {s}.x >= {1}", t, at.x);
        case 6: return both(view.where(hp == a || hp == t || hp == a), "{s}.hp IN ({0}, {1}, {0})", a, t);
        case 7:
            return both(view.where(team == t || model == m), "{s}.team IS {0} OR {s}.model = '{1}'", t, m);
        case 8: return both(view.where(is_null(team)), "{s}.team IS NULL");
        case 9: return both(view.where(!(hp % 3 == team)), "NOT {s}.hp % 3 = {s}.team");
        case 10:
            return both(view.within(place, at, t), "distance({s}.x, {s}.y, {0}, {1}) <= {2}", at.x, at.y, t);
        case 11:
            return both(view.within_box(place, at, {at.x + t, at.y + 9}),
                        "{s}.x BETWEEN {0} AND {0} + {2} AND {s}.y BETWEEN {1} AND {1} + 9", at.x, at.y, t);
        default:
            return both(view.children_of(own(col(&Soldier::leader)), leader), "{s}.leader = {0}",
                        leader.id());
        }
    }

    void keep_first(Single& twin, int count) {
        twin.view = twin.view.limit(static_cast<std::size_t>(count));
        twin.also(fmt::format("s0.entity IN ({} LIMIT {})", twin.select("s0.entity"), count));
    }

    void rank(Single& twin) {
        const auto leaders_of = [](std::string_view entity) {
            return fmt::format(
                "WITH RECURSIVE up(e, step) AS (SELECT leader, 0 FROM soldier WHERE entity = {} "
                "UNION ALL SELECT leader, step + 1 FROM up JOIN soldier ON entity = e)",
                entity);
        };
        const Place at{dice_.coordinate(), dice_.coordinate()};
        const Entity follower = dice_.one_of(army_);
        const int count = dice_.below(9);
        switch (dice_.below(9)) {
        case 0: twin.view = twin.view.order_by(&Soldier::model); return twin.first_by("s0.model");
        case 1: twin.view = twin.view.order_by_descending(&Soldier::hp); return twin.first_by("s0.hp DESC");
        case 2:
            twin.view = twin.view.order_by(&Soldier::team).order_by_descending(&Soldier::x);
            return twin.first_by("s0.team, s0.x DESC");
        case 3:
            twin.view =
                twin.view.nearest({&Soldier::x, &Soldier::y}, at, 30, static_cast<std::size_t>(count));
            twin.also(fmt::format("distance(s0.x, s0.y, {}, {}) <= 30", at.x, at.y));
            twin.first_by(fmt::format("pow(s0.x - {}, 2) + pow(s0.y - {}, 2)", at.x, at.y));
            return keep_first(twin, count);
        case 4:
            twin.view = twin.view.ancestors_of(&Soldier::leader, follower);
            twin.also(
                fmt::format("s0.entity IN ({} SELECT e FROM up)", leaders_of(fmt::to_string(follower.id()))));
            return twin.first_by(fmt::format("({} SELECT step FROM up WHERE e = s0.entity)",
                                             leaders_of(fmt::to_string(follower.id()))));
        case 5:
            twin.view = twin.view.parents_first(&Soldier::leader);
            return twin.first_by(fmt::format("({} SELECT count(*) FROM up)", leaders_of("s0.entity")));
        default: return;
        }
    }

    /// How a query is joined to the one before it, in both forms.
    auto link(unsigned query) {
        const auto left = [&](auto member) { return col(member).of(query - 1); };
        const Point here{left(&Soldier::x), left(&Soldier::y)};
        const Point there{&Soldier::x, &Soldier::y};
        const std::array links = {
            std::pair(on(left(&Soldier::leader)), "{0}.leader = {1}.entity"),
            std::pair(referring(&Soldier::leader), "{0}.entity = {1}.leader"),
            std::pair(on(left(&Soldier::hp), &Soldier::team), "{0}.hp = {1}.team"),
            std::pair(on(left(&Soldier::sight), &Soldier::hp), "{0}.sight = {1}.hp"),
            std::pair(on(left(&Soldier::model), &Soldier::model), "{0}.model = {1}.model"),
            std::pair(in_range(here, there, 2.5), "distance({0}.x, {0}.y, {1}.x, {1}.y) <= 2.5"),
            std::pair(in_range(here, there, left(&Soldier::sight)),
                      "distance({0}.x, {0}.y, {1}.x, {1}.y) <= {0}.sight"),
            std::pair(in_range(here, there, &Soldier::sight),
                      "distance({0}.x, {0}.y, {1}.x, {1}.y) <= {1}.sight")};
        const auto& [typed, sql] = dice_.one_of(links);
        return std::pair(
            typed, fmt::format(fmt::runtime(sql), fmt::format("s{}", query - 1), fmt::format("s{}", query)));
    }

    template <class Typed> auto join(const Twin<Typed>& left, unsigned query) {
        Single right = soldiers(query);
        if (dice_.below(2) == 0) filter(right, query);
        const auto [how, condition] = link(query);
        const bool keeps_unmatched = dice_.below(3) == 0;
        auto view = keeps_unmatched ? left.view.left_join(right.view, how) : left.view.join(right.view, how);
        return Twin<decltype(view)>{
            view,
            fmt::format("{} {}JOIN {} ON {} AND {}", left.from, keeps_unmatched ? "LEFT " : "", right.from,
                        condition, right.where),
            left.where, fmt::format("{}, {}", left.order, right.order)};
    }

    template <class Typed, std::size_t... Queries>
    std::string finish(Twin<Typed>& twin, std::index_sequence<Queries...> queries) {
        const auto query = static_cast<unsigned>(dice_.below(sizeof...(Queries)));
        if (dice_.below(3) == 0) filter(twin, query, true);
        if (dice_.below(3) == 0) {
            twin.view = twin.view.order_by_descending(col(&Soldier::hp).of(query) % 5);
            twin.first_by(fmt::format("s{}.hp % 5 DESC", query));
        }
        return compare(twin, queries);
    }

    template <std::size_t> using Key = Entity;

    template <class Typed, std::size_t... Queries>
    std::string compare(const Twin<Typed>& twin, std::index_sequence<Queries...> /*queries*/) {
        std::vector<std::string> matches;
        REQUIRE_OK(twin.view.each([&](Key<Queries>... keys) {
            matches.push_back(fmt::to_string(fmt::join(std::array{keys.id()...}, "|")));
        }));
        const std::array columns = {fmt::format("ifnull(s{}.entity, 0)", Queries)...};
        const std::string sql = twin.select(fmt::to_string(fmt::join(columns, ", ")));
        std::string typed = fmt::to_string(fmt::join(matches, ";"));
        analysis_ = twin.view.explain_analyze();
        INFO(sql, "\n", analysis_);
        REQUIRE(typed == rows(world_, sql));
        return typed;
    }

    World& world_;
    std::span<const Entity> army_;
    Dice dice_;
    std::string analysis_;
};

std::string TwinMaker::run() {
    if (dice_.below(12) == 0) {
        const auto everyone = world_.query<With<Soldier>, IncludeInactive>();
        auto pairs = join(Twin<decltype(everyone)>{everyone, "soldier s0", "1", slot_of(0)}, 1);
        return finish(pairs, std::index_sequence<0, 1>{});
    }
    Single single = soldiers(0);
    const int joins = dice_.below(3);
    for (int steps = dice_.below(3); steps > 0; --steps) filter(single, 0);
    rank(single);
    if (joins == 0) return compare(single, std::index_sequence<0>{});
    if (dice_.below(8) != 0) keep_first(single, dice_.below(40));
    auto pairs = join(single, 1);
    if (joins == 1) return finish(pairs, std::index_sequence<0, 1>{});
    pairs.view = pairs.view.limit(30);
    pairs.also(fmt::format("s0.entity || ' ' || ifnull(s1.entity, '') IN ({} LIMIT 30)",
                           pairs.select("s0.entity || ' ' || ifnull(s1.entity, '')")));
    auto triples = join(pairs, 2);
    return finish(triples, std::index_sequence<0, 1, 2>{});
}

}  // namespace

TEST_CASE("a typed view and its SQL give the same rows, with indexes and without" *
          doctest::test_suite("exec")) {
    unsigned with_rows = 0;
    const unsigned queries = seed_count(120);
    for (const int size : {40, 1500}) {
        TestWorld plain;
        TestWorld indexed;
        indexed.index(&Soldier::team);
        indexed.ordered_index(&Soldier::hp);
        indexed.ordered_index(&Soldier::model);
        indexed.ordered_index(&Soldier::team, &Soldier::x);
        indexed.ordered_index(&Shield::rating);
        indexed.spatial_index({&Soldier::x, &Soldier::y}, 4);
        indexed.hierarchy(&Soldier::leader, OnDelete::set_null);
        plain.define<Shield, Frozen>();
        indexed.define<Frozen>();
        const std::vector<Entity> army = raise_army(plain, 1, size);
        REQUIRE((raise_army(indexed, 1, size) == army));
        for (unsigned seed = 0; seed < queries; ++seed) {
            CAPTURE(size);
            CAPTURE(seed);
            TwinMaker without(plain, army, seed);
            TwinMaker with(indexed, army, seed);
            const std::string found = without.run();
            REQUIRE(with.run() == found);
            INFO(without.analysis(), with.analysis());
            CHECK(rows_touched(with.analysis()) <= 3 * rows_touched(without.analysis()));
            with_rows += found.empty() ? 0U : 1U;
        }
    }
    CHECK(with_rows > queries / 2);
}

}  // namespace test
