// What --record does.
#pragma once

#include <tabula/recorder.hpp>

#include "game.hpp"

namespace demo {

/// A recorder for a game's world, or for each of its peers. The game must outlive it.
class Recorders {
public:
    /// The state after the Nth frame is frame N. `options.file` is that of the first peer.
    tabula::Status start(Game& game, tabula::RecorderOptions options);
    /// After each `play_frame`.
    void end_frame();
    /// After the last, and before `finish`. Peers go on, since they may still replay frames.
    tabula::Status end_game();
    tabula::Status stop();

    /// The number of the last. Set it before the start, for a game that goes on from a recorded frame.
    std::uint64_t frame = 0;
    /// The files, in the order of the peers.
    std::vector<std::string> files;

private:
    std::vector<tabula::Recorder> recorders_;
    bool has_peers_ = false;
};

}  // namespace demo
