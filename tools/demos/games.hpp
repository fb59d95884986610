#pragma once

#include <map>

#include <tabula/sqlite.hpp>

#include "game.hpp"

namespace demo {

using MakeGame = std::unique_ptr<Game> (*)(const Settings& settings);

std::map<std::string, MakeGame> games_by_name();

}  // namespace demo

namespace demo::blocks {
std::unique_ptr<Game> make(const Settings& settings);
}
namespace demo::colony {
std::unique_ptr<Game> make(const Settings& settings);
}
namespace demo::rollback {
std::unique_ptr<Game> make(const Settings& settings);
}
namespace demo::turrets {
std::unique_ptr<Game> make(const Settings& settings);
}
namespace demo::vehicles {
std::unique_ptr<Game> make(const Settings& settings);
}
