// How long the compiler takes over one small game. Both versions are also linked in, to check that they
// agree.
#include <fmt/format.h>

#include <cstdlib>

#include "harness.hpp"

double play_with_tabula(const char* save_file);
double play_with_entt();

namespace bench {
namespace {

void compile_file(const char* name) {
    if (std::system(fmt::format("{}{}", COMPILE_COMMAND, name).c_str()) != 0) std::exit(1);
}

Figures compile(std::size_t /*entities*/) {
    constexpr std::size_t nanoseconds_in_a_millisecond = 1'000'000;
    return race({[] { compile_file("compile_tabula.cpp"); }, [] { return play_with_tabula(nullptr); }},
                {{[] { compile_file("compile_entt.cpp"); }, play_with_entt}}, nanoseconds_in_a_millisecond);
}

}  // namespace

std::vector<Workload> compile_workloads() { return {{"compile", "ms", "EnTT", 1.0, 0, compile}}; }

}  // namespace bench
