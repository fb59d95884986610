#include "asteroids.hpp"

#include <cmath>

namespace demo::asteroids {
namespace {

using namespace tabula;

void steer(Query<Ship, Body> ships, const Inputs& inputs) {
    ships.each([&](Ship& ship, Body& body) {
        // Turning needs no sine, which would differ between platforms.
        const unsigned buttons = inputs.player[ship.player % 2];
        const float turn = ((buttons & left) != 0 ? 0.08F : 0) - ((buttons & right) != 0 ? 0.08F : 0);
        const float x = ship.aim_x - ship.aim_y * turn;
        const float y = ship.aim_y + ship.aim_x * turn;
        ship.aim_x = x / std::sqrt(x * x + y * y);
        ship.aim_y = y / std::sqrt(x * x + y * y);
        const float push = (buttons & thrust) != 0 ? 0.02F : 0;
        body.dx = body.dx * 0.98F + ship.aim_x * push;
        body.dy = body.dy * 0.98F + ship.aim_y * push;
    });
}

void cool(Query<Weapon> weapons) {
    weapons.each([](Weapon& weapon) { weapon.cooldown -= weapon.cooldown > 0 ? 1 : 0; });
}

void move(Query<Body> bodies, const Match& match) {
    bodies.each_parallel([side = match.side](Body& body) {
        const auto wrap = [side](float at) { return at < 0 ? at + side : at >= side ? at - side : at; };
        body.x = wrap(body.x + body.dx);
        body.y = wrap(body.y + body.dy);
    });
}

void shoot(Query<Weapon> weapons, Query<const Ship, const Body> ships, const Inputs& inputs,
           Commands& commands) {
    weapons.where(col(&Weapon::cooldown) == 0)
        .join(ships, on(&Weapon::ship))
        .each([&](Weapon& weapon, const Ship& ship, const Body& body) {
            if ((inputs.player[ship.player % 2] & fire << weapon.slot) == 0) return;
            weapon.cooldown = weapon.reload;
            commands.spawn(Body{body.x, body.y, ship.aim_x * weapon.speed, ship.aim_y * weapon.speed},
                           Bullet{weapon.ship, 60});
        });
}

void hit(Query<const Bullet, With<Body>> bullets, Query<With<Asteroid>, With<Body>> rocks, Query<Ship> ships,
         Commands& commands) {
    const Point at(&Body::x, &Body::y);
    bullets.join(rocks, in_range(at, at, &Asteroid::radius))
        .each([&](Entity shot, Entity rock, const Bullet& bullet) {
            ships.update(bullet.ship, [](Ship& ship) { ++ship.score; });
            commands.destroy(shot);
            commands.destroy(rock);
        });
}

void expire(Query<Bullet> bullets, Commands& commands) {
    bullets.each_parallel(commands, [](LoopCommands& later, Entity shot, Bullet& bullet) {
        if (--bullet.frames_left <= 0) later.destroy(shot);
    });
}

void replenish(Query<With<Asteroid>> rocks, Match& match, Commands& commands) {
    Random random(match.random);
    for (std::size_t count = rocks.count(); count < match.asteroids; ++count) {
        const Body body{random.between(0, match.side), random.between(0, match.side),
                        random.between(-0.2F, 0.2F), random.between(-0.2F, 0.2F)};
        if (!commands.spawn(body, Asteroid{random.between(1, 4)})) break;
    }
    match.random = random.state();
    ++match.frame;
}

}  // namespace

Status install(World& world, Schedule& schedule) {
    schedule.add("steer", steer).add("cool", cool).add("move", move).add("shoot", shoot);
    schedule.add("hit", hit).add("expire", expire).add("replenish", replenish);
    world.define<Inputs, Match, Body, Ship, Weapon, Bullet, Asteroid>();
    world.unique(&Weapon::ship, &Weapon::slot);
    world.check(col(&Weapon::slot) >= 0 && col(&Weapon::slot) < 3);
    world.reference(&Bullet::ship, OnDelete::destroy_entity);
    return world.reference(&Weapon::ship, OnDelete::destroy_entity);
}

Status populate(World& world, const Settings& settings) {
    const std::size_t asteroids = settings.entities.value_or(200);
    const float side = 20 * std::sqrt(static_cast<float>(asteroids + 25));
    for (std::uint8_t player = 0; player < 2; ++player) {
        const Entity ship =
            world.spawn(Ship{player, 0, 1, 0}, Body{side * (player == 0 ? 0.25F : 0.75F), side / 2, 0, 0});
        for (int slot = 0; slot < 3; ++slot)
            world.spawn(Weapon{ship, slot, 6 + 9 * slot, 0, 1.0F + 0.5F * static_cast<float>(slot)});
    }
    return world.set(Match{settings.seed, 0, settings.seed, asteroids, side});
}

}  // namespace demo::asteroids
