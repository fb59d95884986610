// A tower defence. Its tables, and all its kinds of tower, are in schema/turrets.sql.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "games.hpp"
#include "turrets_schema.hpp"

namespace demo::turrets {
namespace {

using namespace tabula;

constexpr float dt = 1.0F / 60;
constexpr float lane_end = 40;

Point at() { return {&Position::x, &Position::y}; }
float length(float x, float y) { return std::sqrt(x * x + y * y); }
template <class Behaviour> bool is_in_range(const Aim& aim, const Behaviour& behaviour) {
    return aim.distance && *aim.distance >= behaviour.nearest && *aim.distance <= behaviour.farthest;
}

void take_aim(Query<Aim, const Position, const Unit, Optional<const Projectile>> aimers,
              Query<const Position, const Unit, With<Health>> bodies) {
    aimers.each([](Aim& aim, const Position& p, const Unit&, const Projectile* flies) {
        const bool left = aim.at == AimAt::left;
        aim.dx = left ? -p.dy : p.dx;
        aim.dy = left ? p.dx : p.dy;
        aim.distance = aim.at != AimAt::enemy || flies != nullptr ? std::optional(1.0F) : std::nullopt;
    });
    for (const UnitTeam team : {UnitTeam::towers, UnitTeam::creeps}) {
        aimers.where(col(&Aim::at) == AimAt::enemy && col(&Unit::team) == team)
            .join(bodies.where(col(&Unit::team) != team), nearest_in_range(at(), at(), &Aim::sight))
            .each([](Aim& aim, const Position& p, const Unit&, const Projectile*, const Position& enemy,
                     const Unit&) {
                aim.distance = std::max(0.001F, length(enemy.x - p.x, enemy.y - p.y));
                aim.dx = (enemy.x - p.x) / *aim.distance;
                aim.dy = (enemy.y - p.y) / *aim.distance;
            });
    }
}

/// The first behaviour. It turns without sines, which differ between platforms.
void move(Query<Position, const Aim, const Mover> movers) {
    movers.each_parallel([](Position& p, const Aim& aim, const Mover& mover) {
        if (!is_in_range(aim, mover)) return;
        const float most = mover.turn * dt;
        const bool arrives = length(aim.dx - p.dx, aim.dy - p.dy) <= most;
        const float side = p.dx * aim.dy >= p.dy * aim.dx ? most : -most;
        const float dx = arrives ? aim.dx : p.dx - side * p.dy;
        const float dy = arrives ? aim.dy : p.dy + side * p.dx;
        const float size = std::max(0.001F, length(dx, dy));
        const float step = std::min(mover.speed * dt, *aim.distance) / size;
        p = {p.x + dx * step, p.y + dy * step, dx / size, dy / size};
    });
}

/// The second behaviour. A missile's shots count for the tower that launched the missile.
void launch(Query<Launcher, const Aim, const Position, Optional<const Projectile>> launchers,
            Commands& commands) {
    Builder shot;
    launchers.each(
        [&](Entity entity, Launcher& launcher, const Aim& aim, const Position& p, const Projectile* missile) {
            launcher.wait = std::max(0.0F, launcher.wait - dt);
            if (launcher.wait > 0 || !is_in_range(aim, launcher)) return;
            launcher.wait = launcher.cooldown;
            commands.spawn(shot.from(launcher.projectile)
                               .add(p)
                               .add("projectile", {{"tower", missile != nullptr ? missile->tower : entity}}));
        });
}

/// Either shape is a box with round corners.
struct Outline {
    Outline(const Circle* circle, const Box* box)
        : radius(circle != nullptr ? circle->radius : 0), core(box != nullptr ? *box : Box{}) {}
    float radius;
    Box core;
};

template <class Role>
using Colliders = Query<const Position, Optional<const Circle>, Optional<const Box>, With<Role>>;

void collide(Colliders<Sensor> sensors, Colliders<Health> bodies, Query<const Contact> contacts,
             Commands& commands) {
    constexpr float widest_pair = 4;
    std::set<std::pair<Entity, Entity>> touching;
    sensors.join(bodies, in_range(at(), at(), widest_pair))
        .each([&](Entity sensor, Entity body, const Position& p, const Circle* p_circle, const Box* p_box,
                  const Position& q, const Circle* q_circle, const Box* q_box) {
            const Outline a(p_circle, p_box);
            const Outline b(q_circle, q_box);
            const float gap_x = std::max(0.0F, std::abs(p.x - q.x) - a.core.half_width - b.core.half_width);
            const float gap_y = std::max(0.0F, std::abs(p.y - q.y) - a.core.half_height - b.core.half_height);
            if (length(gap_x, gap_y) <= a.radius + b.radius) touching.emplace(sensor, body);
        });
    contacts.each([&](Entity entity, const Contact& contact) {
        if (touching.erase({contact.sensor, contact.body}) == 0) commands.destroy(entity);
    });
    for (const auto& [sensor, body] : touching) commands.spawn(Contact{sensor, body});
}

/// A new contact is an entry, and one that has gone is an exit.
void react(World& world, Changes<Contact>& contacts) {
    contacts.each([&](Entity, const Contact* before, const Contact* after) {
        const Contact& contact = after != nullptr ? *after : *before;
        const Sensor* sensor = world.find<Sensor>(contact.sensor);
        if (sensor == nullptr || !world.has<Health>(contact.body) || (before != nullptr && after != nullptr))
            return;
        if (sensor->slows)
            world.update<Mover>(contact.body,
                                [&](Mover& mover) { mover.speed *= after != nullptr ? 0.5F : 2; });
        const Projectile* found = world.find<Projectile>(contact.sensor);
        if (after == nullptr || found == nullptr || found->life <= 0) return;
        const Projectile shot = *found;
        world.update<Projectile>(contact.sensor, [](Projectile& spent) { spent.life = 0; });
        world.update<Health>(contact.body, [&](Health& health) { health.hp -= shot.damage; });
        if (world.has<Score>(shot.tower))
            world.update<Score>(shot.tower, [&](Score& score) { score.dealt += shot.damage; });
    });
}

void reap(Query<Projectile> shots, Query<const Health, const Position> creeps, Battle& battle,
          Commands& commands) {
    shots.each([&](Entity entity, Projectile& shot) {
        if ((shot.life -= dt) <= 0) commands.destroy(entity);
    });
    creeps.where(col(&Health::hp) <= 0 || col(&Position::x) > lane_end)
        .each([&](Entity entity, const Health& health, const Position&) {
            ++(health.hp <= 0 ? battle.killed : battle.leaked);
            commands.destroy(entity);
        });
}

/// The first creeps fill the lane, and later ones come in at its start.
void send_creeps(Query<const Health> creeps, Battle& battle, Commands& commands) {
    Random random(static_cast<std::uint64_t>(battle.random));
    const float spread = battle.killed + battle.leaked == 0 ? 2 * lane_end : 1;
    for (auto count = static_cast<std::int64_t>(creeps.count()); count < battle.creeps; ++count) {
        const Position start{random.between(0, spread) - lane_end, random.between(-1.5F, 1.5F)};
        commands.clone(random.next() % 4 == 0 ? "wagon" : "runner", start);
    }
    battle.random = static_cast<std::int64_t>(random.state());
}

class Turrets final : public Game {
public:
    using Game::Game;

    Status install() override {
        schedule.add("aim", take_aim).add("move", move).add("launch", launch).add("collide", collide);
        schedule.add("react", [this](World& live) { react(live, *contacts_); })
            .add("reap", reap)
            .add("creeps", send_creeps);
        Status defined = define_tables(world);
        if (!defined || settings.towers.empty()) return defined;
        return import_file(world, settings.towers, {.table = "tower_kind"}).status();
    }

    Status populate() override {
        if (Status added = add_rows(world); !added) return added;
        world.set(Battle{.random = static_cast<std::int64_t>(settings.seed),
                         .creeps = static_cast<std::int64_t>(settings.entities.value_or(100))});
        for (const float x : {-15.0F, 15.0F}) world.clone("mud", Position{x, 0});
        if (!settings.towers.empty()) return build_real_towers();
        const char* kinds[] = {"archer", "cannon", "mage", "spinner", "silo", "tank"};
        for (int i = 0; i < 24; ++i) {
            const float side = i % 12 < 6 ? 1 : -1;
            world.clone(kinds[i % 6], Position{static_cast<float>(i * 13 % 24) * 2.8F - 32,
                                               side * static_cast<float>(5 + i % 3 * 2), 0, -side});
        }
        return {};
    }

    Status play_frame() override {
        if (!contacts_) contacts_.emplace(world).skip();  // a save's contacts have had their effect
        return schedule.run();
    }

    Scene scene() override {
        Scene scene{.width = 2 * lane_end + 4, .height = 30};
        add_shapes<With<Sensor>, Without<Projectile>>(scene, {0.27F, 0.21F, 0.15F});
        add_shapes<With<Launcher>, Without<Projectile>>(scene, {0.38F, 0.69F, 1});
        add_shapes<With<Health>>(scene, {0.94F, 0.41F, 0.35F});
        add_shapes<With<Projectile>>(scene, {0.94F, 0.88F, 0.42F});
        return scene;
    }

    std::string_view summary() const override {
        return settings.towers.empty() ? "" : "SELECT * FROM best_towers;";
    }

private:
    template <class... Terms> void add_shapes(Scene& scene, std::array<float, 3> colour) {
        world.query<const Position, Optional<const Circle>, Optional<const Box>, Terms...>().each(
            [&](Entity entity, const Position& at, const Circle* circle, const Box* box) {
                const float radius = circle != nullptr ? circle->radius
                                     : box != nullptr  ? box->half_width
                                                       : 0.9F;
                scene.shapes.push_back({entity, at.x, at.y, radius, colour, circle != nullptr});
            });
    }

    /// Each is a mage with its own numbers and its own fireball. A hundred of the file's units are one here.
    Status build_real_towers() {
        std::vector<TowerKind> kinds;
        world.query<const TowerKind>().each([&](const TowerKind& kind) { kinds.push_back(kind); });
        Builder builder;
        for (std::size_t i = 0; i < kinds.size(); ++i) {
            const TowerKind& kind = kinds[i];
            const std::string shot = fmt::format("shot_{}", kind.id);
            const float damage = kind.attack_enabled ? (kind.dmg_min + kind.dmg_max) / 2 : 0;
            const float range = kind.attack_range / 100;
            const float side = i % 2 == 0 ? 1 : -1;
            builder.from("fireball")
                .add(Mover{.speed = kind.missile_speed / 100, .turn = 200})
                .add(Projectile{.damage = damage});
            if (Status defined = world.define_prefab(shot, builder); !defined) return defined;
            world.clone("mage", Unit{kind.name_english}, Aim{.sight = range},
                        Launcher{.projectile = shot, .cooldown = kind.attack_cd, .farthest = range},
                        Position{(static_cast<float>(i) / static_cast<float>(kinds.size()) - 0.5F) * 64,
                                 side * 3, 0, -side});
        }
        // Creeps that outlast any tower, so that all of them have something to shoot at.
        return world.sql("UPDATE health SET hp = 1e7").status();
    }

    std::optional<Changes<Contact>> contacts_;
};

}  // namespace

std::unique_ptr<Game> make(const Settings& settings) { return std::make_unique<Turrets>(settings); }

}  // namespace demo::turrets
