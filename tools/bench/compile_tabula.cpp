// A small game with three systems, an index, a reference, a query in SQL and a save.
#include <tabula/sqlite.hpp>
#include <tabula/tabula.hpp>

namespace {

using namespace tabula;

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
    Entity enemy;
    int damage;
};
struct Frozen {};
struct Clock {
    float dt;
};

TABULA_TABLE(Position, "position", x, y);
TABULA_TABLE(Velocity, "velocity", x, y);
TABULA_TABLE(Health, "health", hp, team);
TABULA_TABLE(Target, "target", enemy, damage);
TABULA_TABLE(Frozen, "frozen");
TABULA_SINGLETON(Clock, "clock", dt);

void integrate(Query<Position, const Velocity, Without<Frozen>> moving, const Clock& clock) {
    moving.each([dt = clock.dt](Position& p, const Velocity& v) {
        p.x += v.x * dt;
        p.y += v.y * dt;
    });
}
void attack(Query<const Target> attackers, Query<Health> victims) {
    attackers.join(victims, on(&Target::enemy)).each([](const Target& t, Health& h) { h.hp -= t.damage; });
}
void reap(Query<const Health> units, Commands& commands) {
    units.where(col(&Health::hp) <= 0).each([&](Entity e, const Health&) { commands.destroy(e); });
}

}  // namespace

double play_with_tabula(const char* save_file) {
    World world;
    world.define<Position, Velocity, Health, Target, Frozen, Clock>();
    world.index(&Health::team);
    world.reference(&Target::enemy, OnDelete::remove_row);
    const Entity orc = world.spawn(Position{0, 0}, Velocity{1, 0}, Health{.team = 2});
    world.spawn(Target{orc, 30});

    Schedule frame{world};
    frame.add("integrate", integrate).add("attack", attack).add("reap", reap).run();

    const auto rows =
        world.sql("SELECT team, count(*), avg(hp) FROM health JOIN position USING (entity) GROUP BY team");
    if (save_file != nullptr) save(world, save_file);
    return rows->rows[0][2].as_real();
}
