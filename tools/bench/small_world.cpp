// Many tables, shapes and queries over few entities, where the cost of starting a loop is what counts.
#include <entt/entity/registry.hpp>

#include "harness.hpp"
#include "rows.hpp"

namespace bench {
namespace {

template <std::size_t N> struct Part {
    float x, y;
};
#define BENCH_PART(n) TABULA_TABLE(Part<(n) - 1000>, "part" #n, x, y);
#define BENCH_TEN(macro, n)                                                                         \
    macro(n##0) macro(n##1) macro(n##2) macro(n##3) macro(n##4) macro(n##5) macro(n##6) macro(n##7) \
        macro(n##8) macro(n##9)
#define BENCH_TEN_PARTS(n) \
    BENCH_PART(n##0)       \
    BENCH_PART(n##1)       \
    BENCH_PART(n##2)       \
    BENCH_PART(n##3)       \
    BENCH_PART(n##4) BENCH_PART(n##5) BENCH_PART(n##6) BENCH_PART(n##7) BENCH_PART(n##8) BENCH_PART(n##9)
BENCH_TEN(BENCH_TEN_PARTS, 10)
BENCH_TEN(BENCH_TEN_PARTS, 11)

constexpr std::size_t tables = 200;
constexpr std::size_t shapes = 100;
constexpr std::size_t common_tables = 4;
constexpr std::size_t tables_in_shape = 5;

/// Each shape has one of a few common tables, and four of the rest. Query n joins shape n's first two.
constexpr std::size_t table_of(std::size_t shape, std::size_t which) {
    if (which == 0) return shape % common_tables;
    return common_tables + (shape * 2 + (which - 1) * 37) % (tables - common_tables);
}

bool shape_has(std::size_t shape, std::size_t table) {
    for (std::size_t which = 0; which < tables_in_shape; ++which) {
        if (table_of(shape, which) == table) return true;
    }
    return false;
}

template <std::size_t Query> using Written = Part<table_of(Query, 0)>;
template <std::size_t Query> using Read = Part<table_of(Query, 1)>;

Figures small_world(std::size_t count) {
    tabula::World world;
    entt::registry registry;
    tabula::Builder builder;
    for (const std::uint32_t i : shuffled(count)) {
        const entt::entity entity = registry.create();
        repeat<tables>([&](auto table) {
            if (!shape_has(i % shapes, table)) return;
            const Part<table> part{velocity_of(i).x, velocity_of(i).y};
            builder.add(part);
            registry.emplace<Part<table>>(entity, part);
        });
        world.spawn(builder);
    }

    // Both sides make their queries once, and keep them as a game's list of systems would.
    std::vector<std::function<void()>> ours;
    std::vector<std::function<void()>> theirs;
    repeat<shapes>([&]<std::size_t N>(std::integral_constant<std::size_t, N>) {
        const auto step = [dt = time_step()](Written<N>& p, const Read<N>& v) {
            p.x += v.x * dt;
            p.y += v.y * dt;
        };
        ours.emplace_back([step, query = world.query<Written<N>, const Read<N>>()] { query.each(step); });
        theirs.emplace_back([step, view = registry.view<Written<N>, const Read<N>>()] { view.each(step); });
    });

    constexpr std::size_t frames = 20;
    const auto run = [](const std::vector<std::function<void()>>& systems) {
        for (std::size_t frame = 0; frame < frames; ++frame) {
            for (const auto& system : systems) system();
        }
    };
    const auto sum = [](auto query_for) {
        double total = 0;
        repeat<common_tables>([&]<std::size_t N>(std::integral_constant<std::size_t, N>) {
            query_for(Part<N>{}).each([&](const Part<N>& p) { total += double{p.x} + p.y; });
        });
        return total;
    };
    return race(
        {[&] { run(ours); }, [&] { return sum([&]<class T>(T) { return world.query<const T>(); }); }},
        {{[&] { run(theirs); }, [&] { return sum([&]<class T>(T) { return registry.view<const T>(); }); }}},
        frames);
}

}  // namespace

std::vector<Workload> small_world_workloads() {
    return {{"small-world", "ns/frame", "EnTT view", 0.6, 2000, small_world}};
}

}  // namespace bench
