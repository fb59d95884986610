// Loops over a lived-in world.
#include <array>

#include "harness.hpp"
#include "lived_in.hpp"

namespace bench {
namespace {

using namespace tabula;

/// A dense array for each table of each kind, which is what a library of archetypes holds.
class DenseArrays {
public:
    explicit DenseArrays(const Past& past) {
        for (const Number number : past.alive) {
            Arrays& arrays = kinds_[static_cast<std::size_t>(kind_of(number))];
            with_rows_of(number, [&]<class... Rows>(Rows... rows) {
                (std::get<std::vector<Rows>>(arrays).push_back(rows), ...);
            });
        }
    }

    template <class... Rows, class Fn> void each(Fn fn) {
        for (Arrays& arrays : kinds_) {
            const std::size_t size =
                std::min({std::get<std::vector<std::remove_const_t<Rows>>>(arrays).size()...});
            visit(size, fn, std::get<std::vector<std::remove_const_t<Rows>>>(arrays).data()...);
        }
    }

private:
    template <class... Rows> using ArraysOf = std::tuple<std::vector<Rows>...>;
    using Arrays = ArraysOf<Position, Velocity, Health, Sprite, Life, Spin, Cooldown, Fade, Mana>;

    template <class Fn, class... Rows> static void visit(std::size_t size, Fn fn, Rows*... rows) {
        for (std::size_t i = 0; i < size; ++i) fn(rows[i]...);
    }

    std::array<Arrays, kind_count> kinds_;
};

struct Queries {
    template <class... Rows, class Fn> void each(Fn fn) { world.query<Rows...>().each(fn); }
    World& world;
};

template <class Loops> void run_ten_systems(Loops& loops) {
    const float dt = time_step();
    loops.template each<Position, const Velocity>([&](Position& p, const Velocity& v) {
        p.x += v.x * dt;
        p.y += v.y * dt;
    });
    loops.template each<Velocity>([&](Velocity& v) { v.y -= 9.8F * dt; });
    loops.template each<Health>([&](Health& health) { health.hp += health.team; });
    loops.template each<Life>([&](Life& life) { --life.frames; });
    loops.template each<Spin>([&](Spin& spin) { spin.angle += spin.speed * dt; });
    loops.template each<Cooldown>([&](Cooldown& cooldown) { cooldown.seconds -= dt; });
    loops.template each<Fade>([&](Fade& fade) { fade.alpha -= fade.rate * dt; });
    loops.template each<Mana>([&](Mana& mana) { mana.points += mana.regeneration * dt; });
    loops.template each<Sprite, const Position>(
        [&](Sprite& sprite, const Position& p) { sprite.depth = p.y; });
    loops.template each<Sprite, const Health>(
        [&](Sprite& sprite, const Health& health) { sprite.image = health.hp >> 4; });
}

template <class Loops> double digest_of_systems(Loops& loops) {
    double sum = 0;
    loops.template each<const Position>([&](const Position& p) { sum += digest_of_position(p); });
    loops.template each<const Life>([&](const Life& life) { sum += life.frames; });
    loops.template each<const Spin>([&](const Spin& spin) { sum += spin.angle; });
    loops.template each<const Cooldown>([&](const Cooldown& cooldown) { sum += cooldown.seconds; });
    loops.template each<const Fade>([&](const Fade& fade) { sum += fade.alpha; });
    loops.template each<const Mana>([&](const Mana& mana) { sum += mana.points; });
    loops.template each<const Sprite>(
        [&](const Sprite& sprite) { sum += double{sprite.depth} + sprite.image; });
    return sum;
}

Figures systems(std::size_t count) {
    const Past past(count);
    World world;
    live(past, world);
    Queries queries{world};
    DenseArrays arrays(past);
    const auto side = [](auto& loops) -> Side {
        return {[&] { run_ten_systems(loops); }, [&] { return digest_of_systems(loops); }};
    };
    return race(side(queries), {side(arrays)}, count);
}

/// Each entity has a position, a velocity and any of eight traits. That makes 256 kinds.
constexpr std::size_t traits = 8;
template <std::size_t N> struct Trait {
    float x, y;
};
#define BENCH_TRAIT(n) TABULA_TABLE(Trait<n>, "trait" #n, x, y);
BENCH_TRAIT(0)
BENCH_TRAIT(1)
BENCH_TRAIT(2)
BENCH_TRAIT(3)
BENCH_TRAIT(4)
BENCH_TRAIT(5)
BENCH_TRAIT(6)
BENCH_TRAIT(7)

template <class Fn> void each_row_of_kind(Number number, Fn fn) {
    fn(position_of(number));
    fn(velocity_of(number));
    repeat<traits>([&](auto trait) {
        if ((scramble(number, 0) >> trait & 1) != 0) fn(Trait<trait>{velocity_of(number).x, 1});
    });
}

/// One loop moves everything, and 32 join two traits each. `loop(a, b, step)` runs one, on the types of a and
/// b.
template <class Loop> void run_33_loops(Loop loop) {
    const float dt = time_step();
    const auto step = [&](auto& written, const auto& read) {
        written.x += read.y * dt;
        written.y -= dt;
    };
    loop(Position{}, Velocity{}, step);
    repeat<4 * traits>([&](auto n) { loop(Trait<n / 4>{}, Trait<(n / 4 + n % 4 + 1) % traits>{}, step); });
}

Figures kinds(std::size_t count) {
    const Past past(count);
    World world;
    Builder builder;
    past.replay(
        [&](Number number) {
            each_row_of_kind(number, [&](auto row) { builder.add(row); });
            return world.spawn(builder);
        },
        [&](Entity entity) { world.destroy(entity); });
    Registry registry;
    past.replay(
        [&](Number number) {
            const PeerEntity entity = registry.create();
            each_row_of_kind(number, [&]<class Row>(Row row) { registry.emplace<Row>(entity, row); });
            return entity;
        },
        [&](PeerEntity entity) { registry.destroy(entity); });

    const auto ours = [&] {
        run_33_loops([&]<class A, class B>(A, B, auto step) {
            world.query<A, const B>().each([&](A& a, const B& b) { step(a, b); });
        });
    };
    const auto theirs = [&] {
        run_33_loops([&]<class A, class B>(A, B, auto step) {
            registry.view<A, const B>().each([&](A& a, const B& b) { step(a, b); });
        });
    };
    const auto digest = [](auto& owner) {
        double sum = sum_of<Position>(owner, digest_of_position);
        repeat<traits>(
            [&](auto n) { sum += sum_of<Trait<n>>(owner, [](const auto& trait) { return trait.x; }); });
        return sum;
    };
    return race({ours, [&] { return digest(world); }}, {{theirs, [&] { return digest(registry); }}}, count);
}

Figures filter(std::size_t count) {
    World world;
    live(Past(count), world);
    double sums[2] = {};
    const auto with_where = [&] {
        float sum = 0;
        world.query<const Health, const Position>()
            .where(col(&Health::hp) < 10)
            .each([&](const Health&, const Position& p) { sum += p.x; });
        sums[0] = sum;
    };
    const auto with_if = [&] {
        float sum = 0;
        world.query<const Health, const Position>().each([&](const Health& health, const Position& p) {
            if (health.hp < 10) sum += p.x;
        });
        sums[1] = sum;
    };
    return race({with_where, [&] { return sums[0]; }}, {{with_if, [&] { return sums[1]; }}}, count);
}

}  // namespace

std::vector<Workload> game_loop_workloads() {
    return {
        {"game-systems", "ns/entity", "dense arrays for each kind", 1.5, game_size, systems},
        {"game-kinds", "ns/entity", "EnTT view", 0.7, game_size, kinds},
        {"game-filter", "ns/entity", "a plain loop with an if", 0.9, game_size, filter},
    };
}

}  // namespace bench
