#include "recorders.hpp"

#include <fmt/format.h>

namespace demo {

using namespace tabula;

Status Recorders::start(Game& game, RecorderOptions options) {
    const Result<std::vector<Game::Machine>> peers = game.peers();
    if (!peers) return peers.error();
    has_peers_ = !peers->empty();
    const std::filesystem::path first = options.file;
    for (std::size_t i = 0; i < std::max<std::size_t>(peers->size(), 1); ++i) {
        if (i != 0)
            options.file.replace_filename(
                fmt::format("{}-peer{}{}", first.stem().string(), i + 1, first.extension().string()));
        options.frame_number = has_peers_ ? (*peers)[i].frame : [this] { return frame; };
        Result<Recorder> started = has_peers_ ? Recorder::start(*(*peers)[i].schedule, options)
                                              : Recorder::start_manual(game.world, options);
        if (!started) return started.error();
        recorders_.push_back(std::move(*started));
        files.push_back(options.file.string());
    }
    return {};
}

void Recorders::end_frame() {
    ++frame;
    if (!has_peers_ && !recorders_.empty()) recorders_[0].end_frame();
}

Status Recorders::end_game() { return has_peers_ ? Status() : stop(); }

Status Recorders::stop() {
    Status first_error;
    for (Recorder& recorder : recorders_) {
        if (Status stopped = recorder.stop(); !stopped && first_error) first_error = std::move(stopped);
    }
    return first_error;
}

}  // namespace demo
