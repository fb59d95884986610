#include "games.hpp"

#include "sprites.hpp"

namespace demo {

std::map<std::string, MakeGame> games_by_name() {
    return {{"sprites", sprites::make},
            {"rollback", rollback::make},
            {"turrets", turrets::make},
            {"blocks", blocks::make},
            {"vehicles", vehicles::make}};
}

}  // namespace demo
