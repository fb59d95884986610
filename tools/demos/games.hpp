#pragma once

#include <tabula/sqlite.hpp>

#include "game.hpp"

namespace demo::blocks {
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
