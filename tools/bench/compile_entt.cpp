// The game of compile_tabula.cpp, with only the header that it needs. It has no index and no save, which EnTT
// lacks.
#include <entt/entity/registry.hpp>
#include <map>

namespace {

struct Position {
    float x, y;
};
struct Velocity {
    float x, y;
};
struct Health {
    int hp = 100;
    int team = 0;
};
struct Target {
    entt::entity enemy;
    int damage;
};
struct Frozen {};
struct Clock {
    float dt;
};

void integrate(entt::registry& world) {
    world.view<Position, const Velocity>(entt::exclude<Frozen>)
        .each([dt = world.ctx().get<Clock>().dt](Position& p, const Velocity& v) {
            p.x += v.x * dt;
            p.y += v.y * dt;
        });
}
void attack(entt::registry& world) {
    world.view<const Target>().each([&](entt::entity e, const Target& t) {
        if (!world.valid(t.enemy)) return void(world.remove<Target>(e));
        if (auto* h = world.try_get<Health>(t.enemy)) h->hp -= t.damage;
    });
}
void reap(entt::registry& world) {
    world.view<const Health>().each([&](entt::entity e, const Health& h) {
        if (h.hp <= 0) world.destroy(e);
    });
}

}  // namespace

double play_with_entt() {
    entt::registry world;
    world.ctx().emplace<Clock>();
    const entt::entity orc = world.create();
    world.emplace<Position>(orc, 0.0F, 0.0F);
    world.emplace<Velocity>(orc, 1.0F, 0.0F);
    world.emplace<Health>(orc, 100, 2);
    world.emplace<Target>(world.create(), orc, 30);

    integrate(world);
    attack(world);
    reap(world);

    std::map<int, std::pair<int, double>> teams;
    world.view<const Health, const Position>().each([&](const Health& h, const Position&) {
        ++teams[h.team].first;
        teams[h.team].second += h.hp;
    });
    return teams.begin()->second.second / teams.begin()->second.first;
}
