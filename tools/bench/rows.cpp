#include "rows.hpp"

namespace bench {

void integrate(tabula::World& world) {
    world.query<Position, const Velocity>().each([dt = time_step()](Position& p, const Velocity& v) {
        p.x += v.x * dt;
        p.y += v.y * dt;
    });
}

double sum_positions(tabula::World& world) {
    double sum = 0;
    world.query<const Position>().each([&](const Position& p) { sum += double{p.x} + p.y; });
    return sum;
}

}  // namespace bench
