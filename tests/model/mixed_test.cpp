#include <algorithm>
#include <random>

#include "../support.hpp"
#include "trial.hpp"

namespace test {

TEST_CASE("every feature at once agrees with a naive model" * doctest::test_suite("model")) {
    const TempFolder folder;
    for (unsigned seed = 1; seed <= seed_count(12); ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        std::vector<std::uint8_t> choices(2000);
        std::ranges::generate(choices, [&] { return static_cast<std::uint8_t>(random()); });
        REQUIRE(model::run_trial(choices, folder / "save.db") == "");
    }
}

}  // namespace test
