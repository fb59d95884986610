// Rollback netcode for the asteroids game, with both peers in one process.
#pragma once

#include "game.hpp"

namespace demo::rollback {

std::unique_ptr<Game> make(const Settings& settings);

}  // namespace demo::rollback
