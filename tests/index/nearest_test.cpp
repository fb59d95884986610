// `nearest` and the join to the nearest, while the points move, against a loop over all pairs.
#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "support.hpp"

namespace test {
namespace {

template <class Axis> struct Lookout {
    Axis x = 0, y = 0, z = 0;
    int team = 0;
    float sight = 0;
};
TABULA_TABLE(Lookout<float>, "float_lookout", x, y, z, team, sight);
TABULA_TABLE(Lookout<double>, "double_lookout", x, y, z, team, sight);
TABULA_TABLE(Lookout<int>, "int_lookout", x, y, z, team, sight);

using NearPairs = std::vector<std::pair<Entity, Entity>>;

enum class Spread : std::uint8_t { even, crowded, far_apart };

template <class Axis> class NearestTrial {
public:
    using Row = Lookout<Axis>;

    /// A `cell` of zero stands for no index.
    NearestTrial(Spread spread, bool is_solid, double cell)
        : spread_(spread),
          is_solid_(is_solid),
          at_(is_solid ? Point(&Row::x, &Row::y, &Row::z) : Point(&Row::x, &Row::y)) {
        if (cell != 0) world_.spatial_index(at_, cell);
        for (int i = 0; i < 250; ++i) spawn();
    }

    void play_frame() {
        world_.query<Row>().each([&](Row& row) {
            const int choice = below(8);
            if (choice == 0) row.y = coordinate();
            if (choice > 3) row.x += static_cast<Axis>(std::is_integral_v<Axis> ? 1 : 0.25);
        });
        change_rows(20);
    }

    /// So few that an index follows them one by one, until they add up.
    void nudge_a_few() {
        world_.query<Row>().each([&](Row& row) {
            if (below(40) == 0) row.x += static_cast<Axis>(std::is_integral_v<Axis> ? 1 : 0.25);
        });
        change_rows(6);
    }

    void change_rows(int count) {
        const std::vector<Entity> all = world_.entities();
        for (int i = 0; i < count; ++i) {
            const Entity entity = all[static_cast<std::size_t>(below(static_cast<int>(all.size())))];
            if (i % 2 == 0) world_.destroy(entity);
            if (world_.alive(entity)) world_.set(entity, any_row());
            if (i % 2 == 0) spawn();
        }
        REQUIRE_OK(world_.check_integrity());
    }

    void check_searches() {
        for (int i = 0; i < 6; ++i) {
            const Row from = any_row();
            const double range = i == 0 ? HUGE_VAL : from.sight;
            const auto count = static_cast<std::size_t>(i % 3 == 0 ? 1 : below(12));
            std::vector<Entity> found;
            const auto view =
                world_.query<With<Row>, Without<Frozen>>()
                    .where(col(&Row::team) != 0)
                    .nearest(at_, {double(from.x), double(from.y), double(from.z)}, range, count);
            view.each([&](Entity entity) { found.push_back(entity); });
            REQUIRE_MESSAGE(found == nearest_to(from, range, count, {}), view.explain());
        }
    }

    void check_a_box() {
        const Row from = any_row();
        const Place low = {double(from.x), double(from.y), double(from.z)};
        const Place high = {low.x + below(30), low.y + below(4), low.z + below(4)};
        std::vector<Entity> expected;
        world_.query<const Row>().each([&](Entity entity, const Row& row) {
            if (low.x <= row.x && row.x <= high.x && low.y <= row.y && row.y <= high.y &&
                (!is_solid_ || (low.z <= row.z && row.z <= high.z)))
                expected.push_back(entity);
        });
        std::vector<Entity> found;
        world_.query<With<Row>>().within_box(at_, low, high).each([&](Entity entity) {
            found.push_back(entity);
        });
        REQUIRE(found == expected);
    }

    void check_join(std::size_t count) {
        NearPairs inner;
        NearPairs outer;
        world_.query<const Row>().each([&](Entity entity, const Row& row) {
            if (row.team != 1) return;
            const std::vector<Entity> nearest = nearest_to(row, row.sight, count, entity);
            for (const Entity other : nearest) outer.push_back(inner.emplace_back(entity, other));
            if (nearest.empty()) outer.emplace_back(entity, Entity{});
        });
        const auto left = world_.query<With<Row>>().where(col(&Row::team) == 1);
        const auto right = world_.query<With<Row>, Without<Frozen>>();
        const auto how = nearest_in_range(at_, at_, &Row::sight, count);
        REQUIRE(pairs_of(left.join(right.where(col(&Row::team) != 0), how)) == inner);
        REQUIRE(pairs_of(left.left_join(right.where(col(&Row::team) + 1 != 1), how)) == outer);
    }

private:
    int below(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }

    /// On a coarse lattice, so that many distances tie.
    Axis coordinate() {
        if constexpr (!std::is_integral_v<Axis>) {
            if (below(100) == 0)
                return below(2) == 0 ? std::numeric_limits<Axis>::quiet_NaN() : Axis(HUGE_VALF);
        }
        const int step = below(spread_ == Spread::crowded ? 3 : 40) - 20;
        return static_cast<Axis>(spread_ == Spread::far_apart ? step * (1 << below(22)) : step);
    }
    Row any_row() {
        return {coordinate(), coordinate(), coordinate(), below(4),
                below(9) == 0 ? 1e7F : static_cast<float>(below(12) - 1)};
    }
    void spawn() {
        const Entity entity = below(4) == 0 ? world_.spawn_local(any_row()) : world_.spawn(any_row());
        if (below(5) == 0) world_.set(entity, Frozen{});
    }

    template <class Real> Real square_between(const Row& a, const Row& b) const {
        const Real dx = Real(a.x) - Real(b.x);
        const Real dy = Real(a.y) - Real(b.y);
        const Real dz = is_solid_ ? Real(a.z) - Real(b.z) : 0;
        // Rounded one by one, whatever the compiler would like to fuse.
        const volatile Real squares[] = {dx * dx, dy * dy, dz * dz};
        return squares[0] + squares[1] + squares[2];
    }

    std::vector<Entity> nearest_to(const Row& from, double range, std::size_t count, Entity except) {
        std::vector<std::pair<double, Entity>> in_range;
        world_.query<const Row, Without<Frozen>>().each([&](Entity entity, const Row& row) {
            const double square = square_between<double>(row, from);
            const bool is_near = std::is_same_v<Axis, float>
                                     ? square_between<float>(row, from) <= float(range) * float(range)
                                     : std::sqrt(square) <= range;
            if (row.team != 0 && entity != except && range >= 0 && std::isfinite(square) && is_near)
                in_range.emplace_back(square, entity);
        });
        std::ranges::stable_sort(in_range, {}, [](const auto& entry) { return entry.first; });
        std::vector<Entity> nearest;
        for (std::size_t i = 0; i < std::min(count, in_range.size()); ++i)
            nearest.push_back(in_range[i].second);
        return nearest;
    }

    static NearPairs pairs_of(const auto& view) {
        NearPairs pairs;
        view.each([&](Entity a, Entity b) { pairs.emplace_back(a, b); });
        return pairs;
    }

    Spread spread_;
    bool is_solid_;
    Point at_;
    std::mt19937 random_{7};
    TestWorld world_;
};

}  // namespace

TEST_SUITE_BEGIN("index");

TEST_CASE_TEMPLATE("the nearest are the same with any index as with none", Axis, float, double, int) {
    int trials = 0;
    for (const Spread spread : {Spread::even, Spread::crowded, Spread::far_apart}) {
        for (const double cell : {0.0, 0.3, 4.0, 1e6}) {
            CAPTURE(++trials);
            NearestTrial<Axis> trial(spread, (trials + trials / 4) % 2 == 0, cell);
            for (const std::size_t count : {1U, 3U, 0U, 1U}) {
                trial.check_searches();
                trial.check_join(count);
                trial.play_frame();
            }
        }
    }
}

TEST_CASE_TEMPLATE("a spatial index follows a few changes between searches", Axis, float, int) {
    int trials = 0;
    for (const Spread spread : {Spread::even, Spread::crowded, Spread::far_apart}) {
        for (const double cell : {0.3, 4.0}) {
            CAPTURE(++trials);
            NearestTrial<Axis> trial(spread, (trials + trials / 3) % 2 == 0, cell);
            for (int frame = 0; frame < 16; ++frame) {
                trial.check_searches();
                trial.check_a_box();
                trial.nudge_a_few();
            }
        }
    }
}

TEST_CASE("the nearest is exact where floats cannot tell the points apart") {
    TestWorld world;
    const Point at(&Position::x, &Position::y);
    world.spatial_index(at, 4);
    std::vector<Entity> line;
    line.reserve(200);
    for (int i = 0; i < 200; ++i) line.push_back(world.spawn(Position{1e7F + static_cast<float>(i), 0}));
    const auto nearest_to = [&](double x, double y) {
        return world.query<With<Position>>().nearest(at, {1e7 + x, y}, 1e5).first();
    };
    for (std::size_t i = 0; i < 199; i += 9) {
        for (const double y : {0.0, 30.0}) {
            CHECK(nearest_to(static_cast<double>(i) + 0.4999, y) == line[i]);
            CHECK(nearest_to(static_cast<double>(i) + 0.5001, y) == line[i + 1]);
        }
    }
}

TEST_CASE("of many points at one distance, those in the lowest slots are the nearest") {
    TestWorld world;
    const Point at(&Position::x, &Position::y);
    world.spatial_index(at, 4);
    // The tied ones lie in two cells, and all before the one that is a little nearer.
    for (int i = 0; i < 300; ++i) world.spawn(Position{i % 2 == 0 ? 5.0F : 3.0F, 1});
    const Entity nearer = world.spawn(Position{4.9999F, 1});
    const std::vector<Entity> all = world.entities();
    std::vector<Entity> found;
    world.query<With<Position>>().nearest(at, {4, 1}, 9, 4).each([&](Entity one) { found.push_back(one); });
    CHECK(found == std::vector{nearer, all[0], all[1], all[2]});
}

TEST_CASE("a radius whose square overflows takes in every point, with an index or without") {
    const Point at(&Position::x, &Position::y);
    TestWorld world;
    for (int i = 0; i < 500; ++i) world.spawn(Position{-1000 - static_cast<float>(i), 50});
    world.spawn(Position{3e19F, 0}, Health{});
    SUBCASE("without") {}
    SUBCASE("with") { world.spatial_index(at, 1e20); }

    const auto all = world.query<With<Position>>();
    const auto far = world.query<With<Position>, With<Health>>();
    CHECK(all.within(at, {3e19, 0}, 2e19).count() == 501);
    CHECK(far.join(all, in_range(at, at, 2e19)).count() == 501);
    CHECK(all.join(far, in_range(at, at, 2e19)).count() == 501);
    CHECK(rows(world, "SELECT count(*) FROM position WHERE distance(x, y, 1e999, 0) <= 1e999") == "501");
}

TEST_CASE("a join to the nearest") {
    TestWorld world;
    const Point at(&Position::x, &Position::y);
    const Entity first = world.spawn(Position{0, 0}, Health{1, 1});
    const Entity second = world.spawn(Position{5, 0}, Health{2, 2});
    const Entity third = world.spawn(Position{3, 0}, Health{3, 1});
    const auto units = world.query<With<Position>, With<Health>>();
    const auto closest = units.join(units, nearest_in_range(at, at, 10));
    const auto pairs_of = [](const auto& view) {
        NearPairs pairs;
        view.each([&](Entity a, auto... rest)
                      requires(sizeof...(rest) > 0)
                  { pairs.emplace_back(a, std::array{rest...}.back()); });
        return pairs;
    };

    SUBCASE("applies a later condition to the nearest, and does not look further") {
        CHECK(pairs_of(closest) == NearPairs{{first, third}, {second, third}, {third, second}});
        CHECK(pairs_of(closest.where(col(&Health::team) == 2)) == NearPairs{{third, second}});
        CHECK(pairs_of(closest.order_by(&Health::hp).limit(2)) == NearPairs{{third, second}, {first, third}});
        CHECK(pairs_of(closest.limit(1)) == NearPairs{{first, third}});
    }
    SUBCASE("chains with other joins, and keeps the nearest first") {
        const auto self = on(&Health::hp, &Health::hp);
        const auto two = nearest_in_range(at, at, 10, 2);
        const NearPairs expected = {{first, third},  {first, second}, {second, third},
                                    {second, first}, {third, second}, {third, first}};
        CHECK(pairs_of(units.join(units, self).join(units, two)) == expected);
        CHECK(pairs_of(units.join(units, two).join(units, self)) == expected);
        CHECK(pairs_of(closest.join(units, nearest_in_range(at, at, 10))) ==
              NearPairs{{first, second}, {second, second}, {third, third}});
    }
    SUBCASE("takes its radius from the left") {
        const auto view = world.query<With<Position>>().join(units, nearest_in_range(at, at, &Health::hp));
        CHECK(!view.each([](Entity, Entity) { FAIL("it has a match"); }).ok());
    }
    SUBCASE("uses a spatial index, unless a running loop has moved a point") {
        CHECK(closest.explain().find("by nearest with a tree") != std::string::npos);
        world.spatial_index(at, 4);
        CHECK(closest.explain_analyze().find("by nearest using index position_x_y_spatial") !=
              std::string::npos);
        world.update<Position>(second, [&](Position& position) {
            position.x = -1;
            CHECK(pairs_of(closest) == NearPairs{{first, second}, {second, first}, {third, first}});
        });
    }
}

TEST_SUITE_END();

}  // namespace test
