// A small game for the recorder's tests.
#pragma once

#include <fmt/format.h>

#include <tabula/console.hpp>
#include <tabula/recorder.hpp>

#include "../support.hpp"

namespace test {

struct Tide {
    int level = 0;
};
TABULA_AUTO_SINGLETON(Tide, "tide");

/// Each frame every unit loses a point and moves, and the tide rises.
struct RecordedGame {
    explicit RecordedGame(unsigned threads = 1) : world({.threads = threads}) {
        world.set(Tide{});
        unit = world.spawn(Health{10, 0}, Position{0, 0});
        schedule.add("poison", [](Query<Health> units) { units.each([](Health& health) { --health.hp; }); })
            .add("walk", [](Query<Position> units) { units.each([](Position& at) { at.x += 1; }); })
            .add("rise", [](Tide& tide) { ++tide.level; });
    }

    void play(int frames) {
        for (; frames > 0; --frames) REQUIRE_OK(schedule.run());
    }
    /// What the console prints, errors too.
    std::string ask(std::string_view text) {
        printed.clear();
        console.run_script(text, "");
        std::erase(printed, '\r');
        return printed;
    }

    TestWorld world;
    Schedule schedule{world};
    Entity unit;
    std::string printed;
    Console console{world,
                    {.format = Format::csv, .output = [this](std::string_view text) { printed += text; }}};
};

inline bool says(const std::string& text, std::string_view words) {
    if (text.find(words) == std::string::npos) MESSAGE("the text was: ", text);
    return text.find(words) != std::string::npos;
}

}  // namespace test
