#include "games.hpp"

#include "sprites.hpp"

namespace demo {

std::map<std::string, MakeGame> games_by_name() {
    return {{"sprites", sprites::make},  {"rollback", rollback::make},
            {"turrets", turrets::make},  {"blocks", blocks::make},
#if defined(TABULA_DEMO_HAS_LUA)
            {"colony", colony::make},
#endif
            {"vehicles", vehicles::make}};
}

}  // namespace demo
