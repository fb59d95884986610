// Plays a demo game on any platform, with no command line library and no server: play GAME SAVE [ENTITIES].
// It saves after 11 frames, and prints the checksum after 24.
#include <fmt/format.h>

#include <cstdio>

#include "../../tools/demos/games.hpp"

namespace {

tabula::Status play(demo::Game& game, const char* save_path) {
    if (tabula::Status installed = game.install(); !installed) return installed;
    tabula::Status status = game.populate();
    for (int frame = 1; frame <= 24 && status; ++frame) {
        status = game.play_frame();
        if (status && frame == 11) status = game.finish();
        if (status && frame == 11) status = tabula::BackgroundSave(game.world, save_path).wait();
    }
    return status ? game.finish() : status;
}

}  // namespace

int main(int argc, char** argv) {
    demo::Settings settings;
    settings.threads = 2;
    if (argc > 3) settings.entities = std::stoul(argv[3]);
    const std::unique_ptr<demo::Game> game = demo::games_by_name().at(argv[1])(settings);
    if (const tabula::Status played = play(*game, argv[2]); !played) {
        fmt::print(stderr, "{}\n", played.error().message);
        return 1;
    }
    fmt::print("checksum {:016x}\n", game->world.checksum());
}
