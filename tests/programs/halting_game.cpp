// A game that allows no writes. SIGUSR1 makes it stop calling poll(), or go on, as a breakpoint does that
// holds one thread.
#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <thread>

#include <tabula/remote.hpp>

namespace {

std::atomic<bool> is_halted = false;

}  // namespace

int main() {
    tabula::World world;
    if (!world.sql("CREATE TABLE unit (hp INT)") || !world.sql("INSERT INTO unit VALUES (1)")) return 1;
    tabula::Result<tabula::Server> server = tabula::Server::start(world);
    if (!server) return 1;
    std::signal(SIGUSR1, [](int) { is_halted = !is_halted; });
    fmt::print("listening {}\n", server->url());
    std::fflush(stdout);
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
        if (!is_halted) static_cast<void>(server->poll());
    }
}
