// Tanks and helicopters. Their tables and prefabs are in schema/vehicles.sql.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <glm/glm.hpp>
#include <glm/gtc/quaternion.hpp>
#include <map>

#include "games.hpp"
#include "vehicles_schema.hpp"

TABULA_STRUCT(glm::vec3, x, y, z);
TABULA_STRUCT(glm::quat, x, y, z, w);

namespace demo::vehicles {
namespace {

using namespace tabula;

struct Transform {
    glm::vec3 position{0};
    glm::quat rotation{1, 0, 0, 0};
};
struct Pose {
    glm::vec3 position{0};
    glm::quat rotation{1, 0, 0, 0};
};
TABULA_TABLE(Transform, "transform", position, rotation);
TABULA_TABLE(Pose, "pose", position, rotation);

constexpr float dt = 1.0F / 60;
constexpr glm::vec3 forward(1, 0, 0);

/// Stands in for a physics engine, which gives out handles and must get each back once.
struct Physics {
    std::int64_t create() { return bodies.emplace(++made, glm::vec3(0)).first->first; }
    void destroy(std::int64_t handle) { freed += bodies.erase(handle); }

    std::map<std::int64_t, glm::vec3> bodies;
    std::int64_t made = 0;
    std::size_t freed = 0;
};

void weigh(Query<Vehicle> vehicles, Query<const Cargo> cargo, Query<const Item> items) {
    vehicles.each([](Vehicle& vehicle) { vehicle.load = 0; });
    vehicles.join(cargo, referring(&Cargo::carrier))
        .join(items, on(&Cargo::item))
        .each([](Vehicle& vehicle, const Cargo& held, const Item& item) {
            vehicle.load += item.weight * static_cast<float>(held.count);
        });
}

/// A small turn about the vertical, without sines, which differ between platforms.
void turn(Query<Transform, const Turns> turning) {
    turning.each_parallel([](Transform& t, const Turns& turns) {
        t.rotation = glm::normalize(t.rotation * glm::quat(1, 0, 0, turns.rate * dt / 2));
    });
}

void drive(Query<Transform, const Drives, const Vehicle> driving) {
    driving.each_parallel([](Transform& t, const Drives& drives, const Vehicle& vehicle) {
        t.position += t.rotation * forward * (drives.speed * dt / (1 + vehicle.load / 2000));
    });
}

void fly(Query<Transform, const Flies> flying) {
    flying.each_parallel([](Transform& t, const Flies& flies) {
        t.position += t.rotation * forward * (flies.speed * dt);
        t.position.z += (flies.altitude - t.position.z) * dt;
    });
}

void place(Query<Pose, const Transform, Optional<const Mount>> parts, Query<const Pose> poses) {
    parts.parents_first(&Mount::parent).each([&](Pose& pose, const Transform& t, const Mount* mount) {
        const auto parent = mount != nullptr ? poses.get(mount->parent) : std::nullopt;
        const Pose base = parent ? std::get<0>(*parent) : Pose{};
        pose = {base.position + base.rotation * t.position, base.rotation * t.rotation};
    });
}

/// A gun is fed by the vehicle that it is part of, or mounted on.
void shoot(World& world) {
    const Point at{col(&Pose::position, &glm::vec3::x), col(&Pose::position, &glm::vec3::y),
                   col(&Pose::position, &glm::vec3::z)};
    const auto vehicles = world.query<Vehicle, With<Pose>, Optional<const Armour>>();
    world.query<Gun, const Pose>().each([&](Entity owner, Gun& gun, const Pose& pose) {
        if (gun.wait > 0) return void(--gun.wait);
        while (const Mount* mount = world.find<Mount>(owner)) owner = mount->parent;
        const Entity magazine = world.query<const Cargo>()
                                    .where(col(&Cargo::carrier) == owner &&
                                           col(&Cargo::item) == gun.ammunition && col(&Cargo::count) > 0)
                                    .first();
        if (!magazine || !world.has<Vehicle>(owner)) return;
        const int damage = world.find<Item>(world.lookup(&Item::id, gun.ammunition))->damage;
        const glm::vec3 from = pose.position;
        vehicles.where(col(&Vehicle::team) != world.find<Vehicle>(owner)->team)
            .nearest(at, {from.x, from.y, from.z}, gun.reach)
            .each([&](Vehicle& target, const Armour* armour) {
                target.hp -= std::max(1, damage - (armour != nullptr ? armour->plates : 0));
                world.update<Cargo>(magazine, [](Cargo& held) { --held.count; });
                gun.wait = gun.reload;
                ++gun.shots;
            });
    });
}

/// A wreck takes its turret, its cargo and its physics body with it.
void scrap(Query<const Vehicle> vehicles, Commands& commands) {
    vehicles.where(col(&Vehicle::hp) <= 0).each([&](Entity wreck, const Vehicle&) {
        commands.destroy(wreck);
    });
}

/// This is all that it takes to make a gunship.
void refit(Query<Vehicle, With<Flies>, Without<Gun>> helicopters, Commands& commands) {
    helicopters.limit(helicopters.count() / 2).each([&](Entity helicopter, Vehicle& vehicle) {
        vehicle.kind = "gunship";
        commands.set(helicopter, Gun{.ammunition = "rocket", .reach = 40, .reload = 30});
        commands.spawn(Cargo{helicopter, "rocket", 16});
    });
}

class Vehicles final : public Game {
public:
    using Game::Game;

    Status install() override {
        constexpr int refit_frame = 20;
        schedule.add("refit", refit).when([](const Clock& clock) { return clock.frame == refit_frame; });
        schedule.add("weigh", weigh)
            .add("turn", turn)
            .add("drive", drive)
            .add("fly", fly)
            .add("place", place)
            .add("shoot", shoot)
            .add("scrap", scrap);
        // A load drops every body, and this makes them again like any that are new.
        schedule.add("embody", [this](Query<With<Collider>, Without<Body>> bare, Commands& commands) {
            bare.each([&](Entity entity) { commands.set(entity, Body{physics_->create()}); });
        });
        schedule.add("physics", [this](Query<const Body, const Pose> bodies) {
            bodies.each(
                [&](const Body& body, const Pose& pose) { physics_->bodies[body.handle] = pose.position; });
        });
        schedule.add("tick", [](Clock& clock) { ++clock.frame; });
        world.define<Transform, Pose>();
        world.on_remove<Body>(
            [physics = physics_](Entity, const Body& body) { physics->destroy(body.handle); });
        if (Status defined = define_tables(world); !defined) return defined;
        return world.spatial_index({col(&Pose::position, &glm::vec3::x), col(&Pose::position, &glm::vec3::y),
                                    col(&Pose::position, &glm::vec3::z)},
                                   40);
    }

    Status populate() override {
        if (Status added = add_rows(world); !added) return added;
        Random random(settings.seed);
        const std::size_t count = settings.entities.value_or(60);
        const float edge = 15 * std::sqrt(static_cast<float>(count));
        Builder builder;
        for (std::size_t i = 0; i < count; ++i) {
            const glm::vec3 position{random.between(-edge, edge), random.between(-edge, edge), 0};
            const glm::quat rotation =
                glm::normalize(glm::quat{random.between(0.01F, 1), 0, 0, random.between(-1, 1)});
            world.spawn(builder.from(i % 3 == 0 ? "helicopter" : "tank")
                            .add(Transform{position, rotation})
                            .add("vehicle", {{"team", i % 2}}));
        }
        return {};
    }

    Status finish() override {
        fmt::print(stderr, "physics: {} bodies made, {} freed, {} live\n", physics_->made, physics_->freed,
                   physics_->bodies.size());
        return {};
    }

private:
    /// Shared with the hook, which also runs when the world ends.
    std::shared_ptr<Physics> physics_ = std::make_shared<Physics>();
};

}  // namespace

std::unique_ptr<Game> make(const Settings& settings) { return std::make_unique<Vehicles>(settings); }

}  // namespace demo::vehicles
