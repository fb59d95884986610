#include "sprites.hpp"

#include <cmath>

namespace demo::sprites {
namespace {

using namespace tabula;

void move(Query<Position, Velocity> moving) {
    moving.each_parallel([](Position& p, Velocity& v) {
        advance(p.x, v.dx, half_width);
        advance(p.y, v.dy, half_height);
    });
}

void avoid(Query<Position, Velocity, Sprite, Avoider> avoiders,
           Query<With<Position>, With<Hazard>, const Sprite> hazards) {
    const Point position(&Position::x, &Position::y);
    avoiders.join(hazards, in_range(position, position, &Hazard::radius))
        .each([](Position& p, Velocity& v, Sprite& sprite, const Sprite& hazard) {
            recoil(p, v, sprite, hazard);
        });
}

void draw(Query<const Position, const Sprite> visible, DrawBuffer& buffer) {
    buffer.quads.resize(visible.count());
    Quad* next = buffer.quads.data();
    visible.each([&](const Position& p, const Sprite& sprite) { *next++ = quad_of(p, sprite); });
}

/// By rejection, because sine and cosine differ between platforms and a square root does not.
Velocity random_velocity(Random& random, float slowest, float fastest) {
    for (;;) {
        const Velocity v{random.between(-1, 1), random.between(-1, 1)};
        const float length = std::sqrt(v.dx * v.dx + v.dy * v.dy);
        if (length > 1 || length < 0.01F) continue;
        const float scale = random.between(slowest, fastest) / length;
        return {v.dx * scale, v.dy * scale};
    }
}

Position random_position(Random& random, float fraction) {
    return {random.between(-half_width, half_width) * fraction,
            random.between(-half_height, half_height) * fraction};
}

class Sprites final : public Game {
public:
    using Game::Game;
    Status install() override;
    Status populate() override;
    Scene scene() override;
};

Scene Sprites::scene() {
    Scene scene{.width = 2 * half_width, .height = 2 * half_height};
    for (const auto [entity, at, sprite] : world.query<const Position, const Sprite>())
        scene.shapes.push_back(
            {entity, at.x, at.y, sprite.scale / 4, {sprite.red, sprite.green, sprite.blue}});
    return scene;
}

Status Sprites::install() {
    schedule.add("move", move).add("avoid", avoid).add("draw", draw);
    return world.define<Position, Velocity, Sprite, Hazard, Avoider, DrawBuffer>();
}

Status Sprites::populate() {
    constexpr int images = 5;
    Random random(settings.seed);
    for (std::size_t i = 0; i < settings.entities.value_or(1'000'000); ++i) {
        const Position p = random_position(random, 1);
        const Velocity v = random_velocity(random, 0.5F, 0.7F);
        Result<Entity> sprite =
            world.try_spawn(p, v, Sprite{1, 1, 1, 1, static_cast<int>(random.next() % images)}, Avoider{});
        if (!sprite) return std::move(sprite).status();
    }
    for (int i = 0; i < hazard_count; ++i) {
        const Position p = random_position(random, 0.2F);
        const Velocity v = random_velocity(random, 0.1F, 0.2F);
        const Sprite look{random.between(0.5F, 1), random.between(0.5F, 1), random.between(0.5F, 1), 2,
                          images};
        Result<Entity> hazard = world.try_spawn(p, v, look, Hazard{1.3F});
        if (!hazard) return std::move(hazard).status();
    }
    return {};
}

}  // namespace

std::unique_ptr<Game> make(const Settings& settings) { return std::make_unique<Sprites>(settings); }

}  // namespace demo::sprites
