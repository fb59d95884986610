// Rows that many tests share.
#pragma once

#include <string>

#include <tabula/tabula.hpp>

namespace test {

using namespace tabula;

struct Position {
    float x = 0, y = 0;
    bool operator==(const Position&) const = default;
};
struct Velocity {
    float x = 0, y = 0;
};
struct Health {
    int hp = 100;
    int team = 0;
    bool operator==(const Health&) const = default;
};
struct Label {
    std::string text;
};
struct Frozen {};
struct Clock {
    float dt = 0.5F;
};

TABULA_TABLE(Position, "position", x, y);
TABULA_TABLE(Velocity, "velocity", x, y);
TABULA_TABLE(Health, "health", hp, team);
TABULA_TABLE(Label, "label", text);
TABULA_TABLE(Frozen, "frozen");
TABULA_SINGLETON(Clock, "clock", dt);

}  // namespace test
