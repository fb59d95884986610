#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tabula/tabula.hpp>

namespace demo {

struct Settings {
    /// By default, the game's own number.
    std::optional<std::size_t> entities;
    std::uint64_t seed = 1;
    unsigned threads = 1;
    /// The frame at which a game with two peers makes them disagree.
    std::optional<std::uint64_t> desync = std::nullopt;
    /// A CSV file of real towers.
    std::string towers = {};
    /// A script for the puzzle, with a character for each frame.
    std::optional<std::string> moves = std::nullopt;
    /// For a game that can stream its map, how many frames its camera takes to cross a chunk.
    std::optional<std::uint64_t> camera = std::nullopt;
};

/// What a window shows.
struct Scene {
    struct Shape {
        /// May be null.
        tabula::Entity entity;
        float x, y, radius;
        std::array<float, 3> colour;
        bool is_round = true;
    };

    /// The middle and the size of what is in view.
    float x = 0, y = 0, width = 1, height = 1;
    /// Later ones lie on top.
    std::vector<Shape> shapes = {};
};

/// A game on a world of its own.
class Game {
public:
    explicit Game(const Settings& given) : settings(given), world({.threads = given.threads}) {}
    virtual ~Game() = default;

    /// Defines the tables and lists the systems.
    virtual tabula::Status install() = 0;
    /// Starts a new game, when none is loaded.
    virtual tabula::Status populate() = 0;
    virtual tabula::Status play_frame() { return schedule.run(); }
    /// After the last frame.
    virtual tabula::Status finish() { return {}; }
    /// SQL whose result is printed then.
    virtual std::string_view summary() const { return ""; }

    virtual Scene scene() { return {}; }

    /// One player's copy of the game. Each run of its schedule is a frame.
    struct Machine {
        tabula::Schedule* schedule;
        /// The number of the last.
        std::function<std::uint64_t()> frame;
    };
    /// For a game with several, once it has been populated or loaded.
    virtual tabula::Result<std::vector<Machine>> peers() { return std::vector<Machine>(); }

    virtual bool uses_history() const { return false; }
    virtual bool owns_terminal() const { return false; }
    virtual bool is_over() const { return false; }

    const Settings settings;
    tabula::World world;
    tabula::Schedule schedule{world};
};

/// SplitMix64. The standard library's distributions differ between compilers, and a checksum must not.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    std::uint64_t next() {
        std::uint64_t bits = state_ += 0x9E3779B97F4A7C15U;
        bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
        bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
        return bits ^ (bits >> 31);
    }
    float between(float low, float high) {
        return low + (high - low) * (static_cast<float>(next() >> 40) / (1 << 24));
    }

    std::uint64_t state() const { return state_; }

private:
    std::uint64_t state_;
};

}  // namespace demo
