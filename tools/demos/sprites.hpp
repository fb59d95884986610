// Sprites that bounce around a box and turn away from hazards, after the workload in Aras Pranckevičius's
// talk on data-oriented design.
#pragma once

#include <vector>

#include "game.hpp"

namespace demo::sprites {

struct Position {
    float x, y;
};
struct Velocity {
    float dx, dy;
};
struct Sprite {
    float red, green, blue;
    float scale;
    int image;
};
struct Hazard {
    float radius;
};
struct Avoider {};

/// What a renderer would upload.
struct Quad {
    float x, y, scale;
    float red, green, blue;
    float image;
};
struct DrawBuffer {
    std::vector<Quad> quads;
};

TABULA_TABLE(Position, "position", x, y);
TABULA_TABLE(Velocity, "velocity", dx, dy);
TABULA_TABLE(Sprite, "sprite", red, green, blue, scale, image);
TABULA_TABLE(Hazard, "hazard", radius);
TABULA_TABLE(Avoider, "avoider");
TABULA_SINGLETON(DrawBuffer, tabula::transient("draw_buffer"));

inline constexpr float half_width = 80;
inline constexpr float half_height = 50;
inline constexpr float dt = 1.0F / 60;
inline constexpr int hazard_count = 20;

/// One frame along one axis, with a bounce at either wall.
inline void advance(float& position, float& velocity, float wall) {
    position += velocity * dt;
    if (position < -wall || position > wall) [[unlikely]] {
        position = position < 0 ? -wall : wall;
        velocity = -velocity;
    }
}

/// What a sprite does on touching a hazard.
inline void recoil(Position& p, Velocity& v, Sprite& sprite, const Sprite& hazard) {
    v = {-v.dx, -v.dy};
    p = {p.x + v.dx * dt * 1.1F, p.y + v.dy * dt * 1.1F};
    sprite = {hazard.red, hazard.green, hazard.blue, sprite.scale, sprite.image};
}

inline Quad quad_of(const Position& p, const Sprite& sprite) {
    return {p.x, p.y, sprite.scale, sprite.red, sprite.green, sprite.blue, static_cast<float>(sprite.image)};
}

std::unique_ptr<Game> make(const Settings& settings);

}  // namespace demo::sprites
