// Joins by distance.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "../demos/sprites.hpp"
#include "harness.hpp"
#include "rows.hpp"

namespace bench {
namespace {

using namespace tabula;
namespace game = demo::sprites;

/// The sprites game as one vector of plain structs.
class PlainSprites {
public:
    explicit PlainSprites(World& world) {
        world
            .query<const game::Position, const game::Velocity, const game::Sprite,
                   Optional<const game::Hazard>>()
            .each([&](const game::Position& p, const game::Velocity& v, const game::Sprite& sprite,
                      const game::Hazard* hazard) {
                objects_.push_back({p, v, sprite});
                if (hazard != nullptr) radii_.push_back(hazard->radius);
            });
        quads.resize(objects_.size());
    }

    /// One pass over the sprites, with the hazards in arrays that the compiler vectorises over.
    void frame() {
        const std::span hazards = std::span(objects_).last(game::hazard_count);
        float x[game::hazard_count];
        float y[game::hazard_count];
        float reach[game::hazard_count];
        for (std::size_t h = 0; h < hazards.size(); ++h) {
            move(hazards[h]);
            x[h] = hazards[h].p.x;
            y[h] = hazards[h].p.y;
            reach[h] = radii_[h] * radii_[h];
            quads[objects_.size() - hazards.size() + h] = quad_of(hazards[h].p, hazards[h].sprite);
        }
        game::Quad* quad = quads.data();
        for (Object& object : std::span(objects_).first(objects_.size() - hazards.size())) {
            move(object);
            const auto touches = [&, p = object.p](std::size_t h) {
                return (p.x - x[h]) * (p.x - x[h]) + (p.y - y[h]) * (p.y - y[h]) <= reach[h];
            };
            int hits = 0;
            for (std::size_t h = 0; h < game::hazard_count; ++h) hits += touches(h) ? 1 : 0;
            for (std::size_t h = 0; hits != 0 && h < game::hazard_count; ++h) {
                if (touches(h)) recoil(object.p, object.v, object.sprite, hazards[h].sprite);
            }
            *quad++ = quad_of(object.p, object.sprite);
        }
    }

    std::vector<game::Quad> quads;

private:
    struct Object {
        game::Position p;
        game::Velocity v;
        game::Sprite sprite;
    };

    static void move(Object& object) {
        game::advance(object.p.x, object.v.dx, game::half_width);
        game::advance(object.p.y, object.v.dy, game::half_height);
    }

    std::vector<Object> objects_;
    std::vector<float> radii_;
};

Figures sprites(std::size_t count) {
    const std::unique_ptr<demo::Game> demo = game::make({count});
    demo->install();
    demo->populate();
    World& world = demo->world;
    PlainSprites plain(world);
    const auto digest = [](const std::vector<game::Quad>& quads) {
        return std::accumulate(quads.begin(), quads.end(), 0.0, [](double sum, const game::Quad& q) {
            return sum + q.x + q.y + q.red + q.image;
        });
    };
    return race({[&] { demo->play_frame(); }, [&] { return digest(world.find<game::DrawBuffer>()->quads); }},
                {{[&] { plain.frame(); }, [&] { return digest(plain.quads); }}}, count);
}

/// Boids in a square so large that about ten lie within 1 of each. Each adds up its neighbours' speeds.
struct Boid {
    float x, y;
    int pull;
};
TABULA_TABLE(Boid, "boid", x, y, pull);

void drift(Boid& boid, const Velocity& v, float side) {
    const auto wrap = [side](float at) { return at < 0 ? at + side : at >= side ? at - side : at; };
    boid = {wrap(boid.x + v.x), wrap(boid.y + v.y), 0};
}

/// Sorted by counting each frame. It visits the boids cell by cell, and tests without branches.
class PlainGrid {
public:
    explicit PlainGrid(float side) : side_(side), width_(static_cast<std::size_t>(side) + 4) {}

    void frame() {
        starts_.assign(width_ * width_ + 2, 0);
        for (std::size_t i = 0; i < boids.size(); ++i) {
            drift(boids[i], velocities[i], side_);
            ++starts_[cell(boids[i].x, boids[i].y) + 2];
        }
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        sorted_.resize(boids.size());
        for (std::uint32_t i = 0; i < boids.size(); ++i)
            sorted_[starts_[cell(boids[i].x, boids[i].y) + 1]++] = {boids[i].x, boids[i].y, i};
        for (const Entry& entry : sorted_) {
            near_.resize(sorted_.size());
            std::size_t found = 0;
            for (std::size_t row = 0, at = cell(entry.x, entry.y) - width_; row < 3; ++row, at += width_) {
                for (const Entry& other :
                     std::span(sorted_).subspan(starts_[at - 1], starts_[at + 2] - starts_[at - 1])) {
                    near_[found] = other.index;
                    found += (entry.x - other.x) * (entry.x - other.x) +
                                         (entry.y - other.y) * (entry.y - other.y) <=
                                     1
                                 ? 1U
                                 : 0U;
                }
            }
            for (const std::uint32_t other : std::span(near_).first(found))
                boids[entry.index].pull += pull_of(velocities[other]);
        }
    }
    static int pull_of(const Velocity& v) { return static_cast<int>(v.x * 1000); }

    std::vector<Boid> boids;
    std::vector<Velocity> velocities;

private:
    struct Entry {
        float x, y;
        std::uint32_t index;
    };
    std::size_t cell(float x, float y) const {
        return (static_cast<std::size_t>(y) + 1) * width_ + static_cast<std::size_t>(x) + 1;
    }

    float side_;
    std::size_t width_;
    std::vector<std::uint32_t> starts_;
    std::vector<Entry> sorted_;
    std::vector<std::uint32_t> near_;
};

Figures neighbours(std::size_t count) {
    const float side = std::sqrt(static_cast<float>(count) * std::numbers::pi_v<float> / 10);
    World world;
    PlainGrid plain(side);
    demo::Random random(1);
    for (std::size_t i = 0; i < count; ++i) {
        plain.boids.push_back({random.between(0, side), random.between(0, side), 0});
        plain.velocities.push_back({random.between(-0.1F, 0.1F), random.between(-0.1F, 0.1F)});
        world.spawn(plain.boids.back(), plain.velocities.back());
    }
    const auto ours = [&] {
        const Point at(&Boid::x, &Boid::y);
        world.query<Boid, const Velocity>().each(
            [side](Boid& boid, const Velocity& v) { drift(boid, v, side); });
        world.query<Boid>()
            .join(world.query<With<Boid>, const Velocity>(), in_range(at, at, 1.0F))
            .each([](Boid& boid, const Velocity& other) { boid.pull += PlainGrid::pull_of(other); });
    };
    const auto add = [](double sum, const Boid& boid) { return sum + std::abs(boid.pull); };
    const auto answer = [&] {
        double sum = 0;
        world.query<const Boid>().each([&](const Boid& boid) { sum = add(sum, boid); });
        return sum;
    };
    return race({ours, answer},
                {{[&] { plain.frame(); },
                  [&] { return std::accumulate(plain.boids.begin(), plain.boids.end(), 0.0, add); }}},
                count);
}

}  // namespace

std::vector<Workload> distance_workloads() {
    return {
        {"sprites", "ns/entity", "one vector of plain structs", 0.9, million, sprites},
        {"neighbours", "ns/entity", "a hand-written grid", 1.3, 100'000, neighbours},
    };
}

}  // namespace bench
