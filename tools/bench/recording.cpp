// What a recorder costs the game's frames.
#include <fmt/format.h>
#include <unistd.h>

#include <tabula/recorder.hpp>

#include "../demos/games.hpp"
#include "harness.hpp"

namespace bench {
namespace {

/// A run is many frames, and ends when the recorder's thread has packed them all. So the time holds its key
/// frames, and any wait for it.
Figures record(std::size_t creeps) {
    constexpr std::size_t frames = 240;
    const auto start_turrets = [&] {
        std::unique_ptr<demo::Game> game = demo::turrets::make({.entities = creeps});
        game->install();
        game->populate();
        return game;
    };
    const auto recorded = start_turrets();
    const auto plain = start_turrets();
    const std::filesystem::path file = fmt::format("bench-{}.rec", getpid());
    tabula::Recorder recorder =
        *tabula::Recorder::start(recorded->schedule, {.file = file, .holds_game_up = true});
    const auto play = [](demo::Game& game) {
        for (std::size_t frame = 0; frame < frames; ++frame) game.play_frame();
    };
    const Side ours = {[&] {
                           play(*recorded);
                           recorder.recording();
                       },
                       [&] { return static_cast<double>(recorded->world.checksum()); }};
    const Side theirs = {[&] { play(*plain); }, [&] { return static_cast<double>(plain->world.checksum()); }};
    const Figures figures = race(ours, {theirs}, frames);
    recorder.stop();
    tabula::World tool;
    const bool is_shown = tabula::Recording::open(file)->show_in(tool).ok();
    expect_same(is_shown ? static_cast<double>(tool.checksum()) : 0, theirs.answer());
    std::filesystem::remove(file);
    return figures;
}

}  // namespace

std::vector<Workload> recording_workloads() {
    return {{"record", "ns/frame", "the same, not recorded", 1.25, 2000, record}};
}

}  // namespace bench
