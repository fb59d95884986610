#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <limits>
#include <map>
#include <thread>

#include "../cli/options.hpp"
#include "games.hpp"

namespace {

struct Options {
    std::string game;
    demo::Settings settings;
    std::uint64_t frames = std::numeric_limits<std::uint64_t>::max();
    std::optional<std::string> load;
    std::optional<std::uint16_t> port;
    cli::SqlOptions sql;
};

/// For the inspector's slider, unless the world is too large or the game keeps a history of its own.
void keep_history(demo::Game& game, std::uint64_t frame) {
    constexpr std::size_t largest = 200'000;
    if (game.uses_history() || game.world.size() > largest) return;
    game.world.history().keep(std::min<std::size_t>(240, 20 * largest / (game.world.size() + 1)));
    game.world.history().record(frame);
}

bool run_frames(demo::Game& game, const Options& options) {
    using Clock = std::chrono::steady_clock;
    const std::uint64_t frames = options.frames;
    const bool shows_progress = isatty(STDERR_FILENO) != 0 && !game.owns_terminal();
    const cli::StopRequest stop;
    std::optional<tabula::Server> server =
        options.port
            ? cli::listen(game.world, {.port = *options.port, .allow_writes = true, .title = options.game})
            : std::nullopt;
    bool ok = server || !options.port;
    Clock::time_point shown = Clock::now();
    Clock::time_point due = shown;
    for (std::uint64_t done = 0; done < frames && !stop && ok && !game.is_over();) {
        if (server) {  // somebody may be watching
            std::this_thread::sleep_until(due);
            due = std::max(due + std::chrono::microseconds(1'000'000 / 60), Clock::now());
            if (!server->poll()) continue;
        }
        ok = cli::succeeded(game.play_frame());
        ++done;
        if (server) keep_history(game, done);
        if (!shows_progress || Clock::now() - shown < std::chrono::milliseconds(100)) continue;
        shown = Clock::now();
        double seconds = 0;
        for (const tabula::SystemTiming& system : game.schedule.timings()) seconds += system.last_seconds;
        const bool endless = frames == std::numeric_limits<std::uint64_t>::max();
        fmt::print(stderr, "\rframe {}{}, {:.2f} ms\x1B[K", done,
                   endless ? " (Ctrl-C stops)" : fmt::format(" of {}", frames), seconds * 1e3);
    }
    if (shows_progress) fmt::print(stderr, "\r\x1B[K");
    return ok && cli::succeeded(game.finish());
}

void print_timings(const tabula::World& world, const tabula::Schedule& frame) {
    const std::uint64_t runs = frame.timings().back().runs;
    if (runs == 0) return;
    fmt::print(stderr, "{} frames of {} entities, mean times:\n", runs, world.size());
    double total = 0;
    for (const tabula::SystemTiming& system : frame.timings()) {
        total += system.total_seconds;
        fmt::print(stderr, "  {:<12}{:>9.3f} ms\n", system.name,
                   system.total_seconds * 1e3 / static_cast<double>(runs));
    }
    fmt::print(stderr, "  {:<12}{:>9.3f} ms\n", "whole frame", total * 1e3 / static_cast<double>(runs));
}

int run(demo::Game& game, const Options& options) {
    tabula::World& world = game.world;
    if (!cli::succeeded(game.install())) return cli::exit_failed;
    tabula::Metadata metadata = {{"game", options.game}};
    const bool started =
        options.load ? cli::load(world, *options.load, metadata) : cli::succeeded(game.populate());
    if (const auto saved = metadata.find("game"); saved != metadata.end() && saved->second != options.game)
        return cli::complain(fmt::format("{} is a save of {}", *options.load, saved->second.as_text())),
               cli::exit_failed;
    if (!started || !run_frames(game, options)) return cli::exit_failed;
    print_timings(world, game.schedule);

    tabula::Console console(world, options.sql.console());
    console.feed(game.summary());
    console.feed(options.sql.sql.value_or(""));
    console.finish();
    const bool saved = !options.sql.save || cli::succeeded(cli::save(world, *options.sql.save, metadata));
    fmt::print("checksum {:016x}\n", world.checksum());
    return cli::finish(saved && console.failures() == 0);
}

}  // namespace

int main(int argc, char** argv) {
    std::signal(SIGXFSZ, SIG_IGN);  // so that a limit on file size is an error like a full disk
    const std::map<std::string, demo::MakeGame> games = demo::games_by_name();
    const CLI::Validator whole_number(
        [](const std::string& text) {
            const bool digits = !text.empty() && text.size() < 20 &&
                                text.find_first_not_of("0123456789") == std::string::npos;
            return digits ? std::string() : text + " is not a whole number of at most 19 digits";
        },
        "");

    CLI::App app("Runs a small game on Tabula, then SQL on its world, and prints its checksum.",
                 "tabula-demo");
    Options options;
    app.add_option("game", options.game, "Which game")->required()->check(CLI::IsMember(games));
    app.add_option("--entities", options.settings.entities, "How many, in a new game")
        ->check(whole_number)
        ->check(CLI::Range(0, 50'000'000));
    app.add_option("--frames", options.frames, "How many to run (default: until interrupted)")
        ->check(whole_number);
    app.add_option("--seed", options.settings.seed, "For a new game")->check(whole_number);
    app.add_option("--threads", options.settings.threads, "How many the systems may use (default: 1)")
        ->check(whole_number)
        ->check(CLI::Range(1, 64));
    app.add_option("--desync", options.settings.desync, "For rollback: make the peers disagree at this frame")
        ->check(whole_number)
        ->type_name("FRAME");
    app.add_option("--camera", options.settings.camera,
                   "For colony: stream the map around a camera that crosses a chunk in so many frames")
        ->check(whole_number)
        ->check(CLI::PositiveNumber)
        ->type_name("FRAMES");
    app.add_option("--towers", options.settings.towers, "For turrets: a CSV file of towers to rank")
        ->type_name("FILE");
    app.add_option_function<std::string>(
           "--moves", [&](const std::string& keys) { options.settings.moves = keys; },
           "For blocks: a letter chooses a group, L R U D move it, ! sets off a bomb and - undoes")
        ->check([](const std::string& keys) {
            return keys.find_first_not_of("abcLRUD!- ") == std::string::npos
                       ? ""
                       : "use only a b c L R U D ! and -";
        })
        ->type_name("KEYS");
    app.add_option_function<std::string>(
           "--load", [&](const std::string& file) { options.load = file; }, "Continue a saved game")
        ->type_name("FILE");
    app.add_option("--listen", options.port, "Serve the console and the inspector (0: any free port)")
        ->check(whole_number)
        ->type_name("PORT");
    options.sql.add_to(app);
    if (const std::optional<int> status = cli::parse(app, argc, argv)) return *status;
    for (const auto& [option, game] : {std::pair("--desync", "rollback"),
                                       {"--towers", "turrets"},
                                       {"--moves", "blocks"},
                                       {"--camera", "colony"}}) {
        if (app.count(option) != 0 && options.game != game)
            return cli::complain(fmt::format("{} is only for {}", option, game)), cli::exit_wrong_call;
    }
    if (options.settings.moves && app.count("--frames") + app.count("--listen") == 0)
        options.frames = options.settings.moves->size();
    return run(*games.at(options.game)(options.settings), options);
}
