// Two ships shoot at asteroids. A frame depends only on the world, which holds the players' inputs too.
#pragma once

#include "game.hpp"

namespace demo::asteroids {

/// The bits of an input. Weapon n has the bit `fire << n`.
enum Button : std::uint8_t { left = 1, right = 2, thrust = 4, fire = 8 };

struct Inputs {
    std::uint8_t player[2];
};
struct Match {
    std::uint64_t seed;
    std::uint64_t frame;
    std::uint64_t random;
    std::uint64_t asteroids;
    /// Of the square arena, whose edges wrap around.
    float side;
};
struct Body {
    float x, y, dx, dy;
};
struct Ship {
    std::uint8_t player;
    float aim_x, aim_y;
    int score;
};
struct Weapon {
    tabula::Entity ship;
    int slot;
    int reload;
    int cooldown;
    float speed;
};
struct Bullet {
    tabula::Entity ship;
    int frames_left;
};
struct Asteroid {
    float radius;
};

TABULA_SINGLETON(Inputs, "inputs", player);
TABULA_SINGLETON(Match, "game", seed, frame, random, asteroids, side);
TABULA_TABLE(Body, "body", x, y, dx, dy);
TABULA_TABLE(Ship, "ship", player, aim_x, aim_y, score);
TABULA_TABLE(Weapon, "weapon", ship, slot, reload, cooldown, speed);
TABULA_TABLE(Bullet, "bullet", ship, frames_left);
TABULA_TABLE(Asteroid, "asteroid", radius);

tabula::Status install(tabula::World& world, tabula::Schedule& schedule);
tabula::Status populate(tabula::World& world, const Settings& settings);

}  // namespace demo::asteroids
