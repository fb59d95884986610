#include "peer.hpp"

namespace bench {

void Peer::integrate() {
    const auto step = [dt = time_step()](Position& p, const Velocity& v) {
        p.x += v.x * dt;
        p.y += v.y * dt;
    };
    if (grouped) {
        registry.group<Position, Velocity>().each(step);
    } else {
        registry.view<Position, const Velocity>().each(step);
    }
}

double Peer::sum_positions() {
    double sum = 0;
    registry.view<const Position>().each([&](const Position& p) { sum += double{p.x} + p.y; });
    return sum;
}

}  // namespace bench
