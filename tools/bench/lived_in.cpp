#include "lived_in.hpp"

#include <algorithm>
#include <random>

namespace bench {

Past::Past(std::size_t count) {
    std::mt19937 random(1);
    const auto spawn = [&](std::size_t how_many) {
        for (; how_many != 0; --how_many) {
            events.push_back({numbers, true});
            alive.push_back(numbers++);
        }
        std::ranges::shuffle(alive, random);
    };
    const auto destroy = [&](std::size_t how_many) {
        for (; how_many != 0; --how_many, alive.pop_back()) events.push_back({alive.back(), false});
    };
    const std::size_t most = count * 10 / 9;
    spawn(most);
    destroy(most / 3);
    spawn(most / 3);
    destroy(most - count);
}

}  // namespace bench
