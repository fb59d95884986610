// An order that a view keeps from frame to frame must be the one that a sort from nothing gives.
#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "support.hpp"

namespace test {
namespace {

struct Drawn {
    std::int8_t layer = 0;
    bool is_lit = false;
    std::uint16_t image = 0;
    float depth = 0;
    double time = 0;
    std::uint64_t serial = 0;
    Entity owner;
};
struct Hung {
    Entity above;
};
TABULA_TABLE(Drawn, "drawn", layer, is_lit, image, depth, time, serial, owner);
TABULA_TABLE(Hung, "hung", above);

/// A world that is changed in every way between the runs of a view.
class Scene {
public:
    explicit Scene(unsigned seed) : random_(seed) {
        world.hierarchy(&Hung::above, seed % 2 == 0 ? OnDelete::set_null : OnDelete::remove_row);
        for (int i = 0; i < 1300; ++i) spawn();
        saved_ = world.snapshot();
    }

    void change() {
        all_ = world.entities();
        const int choice = below(12);
        if (choice == 0) saved_ = world.snapshot();
        if (choice == 1) REQUIRE_OK(world.restore(saved_));
        if (choice == 2) world.query<Drawn>().each([&](Drawn& row) { row = any_row(); });
        if (choice == 3) {
            CHECK(!world.transaction([&]() -> Status {
                change_some(30);
                check_parents_first();
                return Error{ErrorCode::invalid, "changed my mind"};
            }));
        }
        if (choice > 4) change_some(choice == 5 ? 1500 : below(60));
    }

    /// `rank` gives what a row is sorted by.
    template <class Rank> void check_order(const auto& view, Rank rank, int lowest_layer = -128) {
        std::vector<std::pair<decltype(rank(Drawn{})), Entity>> rows;
        world.query<const Drawn, Without<Frozen>>().each([&](Entity entity, const Drawn& row) {
            if (row.layer >= lowest_layer) rows.emplace_back(rank(row), entity);
        });
        check_rows(view, rows);
    }

    void check_parents_first() {
        std::vector<std::pair<int, Entity>> rows;
        world.query<With<Drawn>, Without<Frozen>>().each(
            [&](Entity entity) { rows.emplace_back(depth_of(entity), entity); });
        check_rows(
            world.query<With<Drawn>, Optional<const Hung>, Without<Frozen>>().parents_first(&Hung::above),
            rows);
    }

    int below(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }

    TestWorld world;

private:
    static void check_rows(const auto& view, auto rows) {
        std::ranges::stable_sort(rows, {}, [](const auto& row) { return row.first; });
        std::size_t right = 0;
        std::size_t count = 0;
        REQUIRE_OK(view.each([&](Entity entity, const auto&) {
            right += count < rows.size() && rows[count].second == entity ? 1U : 0U;
            ++count;
        }));
        REQUIRE(count == rows.size());
        REQUIRE(right == rows.size());
    }

    Entity any_entity() {
        return all_.empty() ? Entity{} : all_[static_cast<std::size_t>(below(static_cast<int>(all_.size())))];
    }
    float any_real() {
        const float special[] = {0.0F, -0.0F, HUGE_VALF, -HUGE_VALF, std::nanf(""), -std::nanf(""), 1e-44F};
        return below(8) == 0 ? special[below(7)] : static_cast<float>(below(60) - 30) / 4;
    }
    Drawn any_row() {
        return {static_cast<std::int8_t>(below(5) * 60 - 120),
                below(2) == 0,
                static_cast<std::uint16_t>(below(3) * 30000),
                any_real(),
                any_real(),
                static_cast<std::uint64_t>(below(4)) << 62,
                below(3) == 0 ? Entity{} : any_entity()};
    }
    void spawn() {
        const Entity parent = any_entity();
        Builder builder;
        builder.add(any_row());
        if (world.alive(parent) && below(6) != 0) builder.add(Hung{parent});
        if (parent.is_local() || below(30) == 0) builder.local();
        all_.push_back(world.spawn(builder));
    }

    Entity parent_of(Entity entity) const {
        const Hung* hung = world.find<Hung>(entity);
        return hung != nullptr ? hung->above : Entity{};
    }
    int depth_of(Entity entity) const {
        int depth = 0;
        while ((entity = parent_of(entity))) ++depth;
        return depth;
    }

    void reparent(Entity child, Entity parent) {
        Entity above = parent;
        while (above && above != child) above = parent_of(above);
        if (!above) world.set(child, Hung{parent});
    }

    void change_some(int count) {
        for (; count != 0; --count) {
            const Entity entity = any_entity();
            const Entity other = any_entity();
            if (!world.alive(entity) || !world.alive(other)) continue;
            switch (below(8)) {
            case 0: world.destroy(entity); break;
            case 1: spawn(); break;
            case 2:
                world.has<Frozen>(entity) ? world.remove<Frozen>(entity) : world.set(entity, Frozen{});
                break;
            case 3: below(2) == 0 ? world.remove<Hung>(entity) : world.set(entity, Hung{}); break;
            case 4:
            case 5:
                if (entity.is_local() || !other.is_local()) reparent(entity, other);
                break;
            default: world.set(entity, any_row());
            }
        }
    }

    std::mt19937 random_;
    std::vector<Entity> all_;
    Snapshot saved_;
};

/// NaN is the highest.
std::pair<bool, double> rising(double real) { return {std::isnan(real), std::isnan(real) ? 0 : real}; }
std::pair<bool, double> falling(double real) { return {!std::isnan(real), std::isnan(real) ? 0 : -real}; }

}  // namespace

TEST_SUITE_BEGIN("exec");

TEST_CASE("an order by columns is right after any change") {
    Scene scene(1);
    const auto drawn = scene.world.query<const Drawn, Without<Frozen>>();
    for (unsigned frame = 0; frame < seed_count(30); ++frame) {
        CAPTURE(frame);
        const int lowest = scene.below(4) == 0 ? 0 : -100;
        scene.check_order(
            drawn.where(col(&Drawn::layer) >= lowest).order_by(&Drawn::layer).order_by(&Drawn::depth),
            [](const Drawn& row) { return std::pair(row.layer, rising(row.depth)); }, lowest);
        scene.check_order(
            drawn.order_by_descending(&Drawn::is_lit)
                .order_by(&Drawn::image)
                .order_by_descending(&Drawn::time),
            [](const Drawn& row) { return std::tuple(!row.is_lit, row.image, falling(row.time)); });
        if (frame % 3 == 0) {
            scene.check_order(drawn.order_by(&Drawn::serial).order_by_descending(&Drawn::owner),
                              [](const Drawn& row) { return std::pair(row.serial, -row.owner.id()); });
        }
        scene.change();
    }
}

TEST_CASE("parents come first after any change") {
    for (unsigned seed = 1; seed <= seed_count(2); ++seed) {
        Scene scene(seed);
        for (int frame = 0; frame < 40; ++frame) {
            CAPTURE(frame);
            scene.check_parents_first();
            scene.change();
        }
    }
}

TEST_CASE("parents come first in a loop that has changed one") {
    TestWorld world;
    world.hierarchy(&Hung::above, OnDelete::destroy_entity);
    const Entity first = world.spawn(Hung{});
    const Entity second = world.spawn(Hung{});
    const auto view = world.query<With<Hung>>().parents_first(&Hung::above);
    const auto in_order = [&] {
        std::vector<Entity> entities;
        view.each([&](Entity entity) { entities.push_back(entity); });
        return entities;
    };
    CHECK(in_order() == std::vector{first, second});
    world.update<Hung>(first, [&](Hung& hung) {
        hung.above = second;
        CHECK(in_order() == std::vector{second, first});
    });
    CHECK(in_order() == std::vector{second, first});
}

TEST_SUITE_END();

}  // namespace test
