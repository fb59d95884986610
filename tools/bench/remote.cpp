// What a server costs the game's frames.
#include <fmt/format.h>

#include <algorithm>
#include <future>

#include <tabula/remote.hpp>

#include "../demos/sprites.hpp"
#include "exchange.hpp"
#include "harness.hpp"

namespace bench {
namespace {

using Clock = std::chrono::steady_clock;

std::unique_ptr<demo::Game> start_sprites(std::size_t entities) {
    std::unique_ptr<demo::Game> game = demo::sprites::make({.entities = entities});
    game->install();
    game->populate();
    return game;
}

Figures idle(std::size_t entities) {
    const auto served = start_sprites(entities);
    const auto alone = start_sprites(entities);
    tabula::Server server = *tabula::Server::start(served->world);
    return race(
        {[&] { server.poll() ? served->play_frame() : tabula::Status(); },
         [&] { return static_cast<double>(served->world.checksum()); }},
        {{[&] { alone->play_frame(); }, [&] { return static_cast<double>(alone->world.checksum()); }}},
        entities);
}

/// Frames while a client's query runs, against as many just after, three times over.
Figures busy(std::size_t entities) {
    const auto game = start_sprites(entities);
    tabula::Server server = *tabula::Server::start(game->world);
    const http_client::Address address = *http_client::Address::from_url(server.url());
    constexpr std::size_t pairs = 250'000'000;
    const std::size_t few = std::min(entities, pairs / entities);
    const std::string query = fmt::format(
        R"({{"format": "csv", "sql": "SELECT count(a.x + b.x) FROM (SELECT x FROM position LIMIT {}) a, position b"}})",
        few);
    std::vector<double> frames[2];
    // A frame's cost changes as sprites gather, so both sides play the same hundred again and again.
    const tabula::Snapshot first = game->world.snapshot();
    const auto run_frame = [&](std::vector<double>& times) {
        if (times.size() % 100 == 0) game->world.restore(first);
        const Clock::time_point start = Clock::now();
        if (server.poll()) game->play_frame();
        times.push_back(std::chrono::duration<double, std::nano>(Clock::now() - start).count() /
                        static_cast<double>(entities));
    };
    for (int round = 0; round < 3; ++round) {
        const Clock::time_point start = Clock::now();
        std::future<std::string> answer = std::async(std::launch::async, [&] {
            http_client::Exchange exchange(address, address.request("/sql", query));
            exchange.wait_for(std::chrono::seconds(60));
            return exchange.answer() ? exchange.answer()->body : "";
        });
        while (answer.wait_for(std::chrono::seconds(0)) != std::future_status::ready) run_frame(frames[0]);
        fmt::print(stderr, "the query ran for {:.1f} s\n",
                   std::chrono::duration<double>(Clock::now() - start).count());
        const std::string text = answer.get();
        expect_same(std::atof(text.c_str() + text.find('\n') + 1),
                    static_cast<double>(few * game->world.size()));
        while (frames[1].size() < frames[0].size()) run_frame(frames[1]);
    }
    return {median(frames[0]), median(frames[1])};
}

}  // namespace

std::vector<Workload> remote_workloads() {
    return {{"remote-idle", "ns/entity", "the frame without a server", no_target, 100'000, idle},
            {"remote-query", "ns/entity", "the frame without the query", 1.2, 100'000, busy}};
}

}  // namespace bench
