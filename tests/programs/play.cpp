// Plays a demo game on any platform, with no command line library and no server: play GAME SAVE [ENTITIES].
// It saves after 11 frames, and prints the checksum after 24.
#include <fmt/format.h>

#include <cstdio>

#include "../../tools/demos/games.hpp"

namespace {

tabula::Status play_frames(demo::Game& game, int count) {
    for (int frame = 0; frame < count; ++frame) {
        if (tabula::Status played = game.play_frame(); !played) return played;
    }
    return game.finish();
}

tabula::Status play(demo::Game& game, const char* save_path) {
    if (tabula::Status installed = game.install(); !installed) return installed;
    if (tabula::Status populated = game.populate(); !populated) return populated;
    if (tabula::Status played = play_frames(game, 11); !played) return played;
    if (tabula::Status saved = tabula::BackgroundSave(game.world, save_path).wait(); !saved) return saved;
    return play_frames(game, 13);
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
