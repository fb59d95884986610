#pragma once

#include <cstddef>
#include <cstdint>

#include <tabula/tabula.hpp>

namespace demo {

struct Settings {
    std::size_t entities = 1'000'000;
    std::uint64_t seed = 1;
};

/// What `tabula-demo` needs to know of a game.
struct Game {
    /// Defines the tables and lists the systems.
    tabula::Status (*install)(tabula::World& world, tabula::Schedule& frame);
    /// Starts a new game, when none is loaded.
    tabula::Status (*populate)(tabula::World& world, const Settings& settings);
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

private:
    std::uint64_t state_;
};

}  // namespace demo
