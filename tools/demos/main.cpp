#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <limits>
#include <map>
#include <thread>

#include "../cli/options.hpp"
#include "games.hpp"
#include "recorders.hpp"
#include "window.hpp"

namespace {

struct Options {
    std::string game;
    demo::Settings settings;
    std::uint64_t frames = std::numeric_limits<std::uint64_t>::max();
    std::optional<std::string> load;
    std::optional<std::uint64_t> from_frame;
    std::optional<std::string> record;
    std::optional<std::uint16_t> port;
    bool has_window = false;
    cli::SqlOptions sql;

    bool is_watched() const { return port || has_window; }
};

/// For the inspector's slider, unless the world is too large or the game keeps a history of its own.
void keep_history(demo::Game& game, std::uint64_t frame) {
    constexpr std::size_t largest = 200'000;
    if (game.uses_history() || game.world.size() > largest) return;
    game.world.history().keep(std::min<std::size_t>(240, 20 * largest / (game.world.size() + 1)));
    game.world.history().record(frame);
}

bool start_recording(demo::Game& game, const Options& options, demo::Recorders& recorders) {
    if (!options.record) return !options.has_window || cli::succeeded(recorders.start(game, {.seconds = 60}));
    // With nobody watching, the frames come as fast as they can, and may as well wait.
    const tabula::Status started = recorders.start(game, {.file = *options.record,
                                                          .max_bytes = std::uint64_t{1} << 30,
                                                          .holds_game_up = !options.is_watched(),
                                                          .metadata = {{"game", options.game}}});
    if (recorders.files.size() > 1)
        cli::remark(fmt::format("recording to {}", fmt::join(recorders.files, " and ")));
    return cli::succeeded(started);
}

void start_paused(tabula::World& world) {
    tabula::Console console(world, {});
    static_cast<void>(console.poll());
    console.feed(".pause\n");
    cli::remark("the game is paused; .resume lets it go on");
}

bool run_frames(demo::Game& game, const Options& options, demo::Recorders& recorders) {
    using Clock = std::chrono::steady_clock;
    const std::uint64_t frames = options.frames;
    const bool shows_progress = isatty(STDERR_FILENO) != 0 && !game.owns_terminal();
    const cli::StopRequest stop;
    std::optional<tabula::Server> server =
        options.port
            ? cli::listen(game.world, {.port = *options.port, .allow_writes = true, .title = options.game})
            : std::nullopt;
    bool ok = server || !options.port;
    std::unique_ptr<demo::Window> window;
    if (ok && options.has_window) {
        tabula::Result<std::unique_ptr<demo::Window>> opened = demo::Window::open(game, options.game);
        ok = opened || cli::succeeded(tabula::Status(opened.error()));
        if (opened) window = std::move(*opened);
    }
    ok = ok && start_recording(game, options, recorders);
    if (ok && options.from_frame && options.is_watched()) start_paused(game.world);
    Clock::time_point shown = Clock::now();
    Clock::time_point due = shown;
    for (std::uint64_t done = 0; done < frames && !stop && ok && !game.is_over();) {
        if (options.is_watched()) {
            std::this_thread::sleep_until(due);
            due = std::max(due + std::chrono::microseconds(1'000'000 / 60), Clock::now());
            bool runs = !server || server->poll();
            if (window) runs = window->draw();
            if (window && window->is_closed()) break;
            if (!runs) continue;
        }
        ok = cli::succeeded(game.play_frame());
        ++done;
        recorders.end_frame();
        if (server && !options.record && !window) keep_history(game, recorders.frame);
        if (!shows_progress || Clock::now() - shown < std::chrono::milliseconds(100)) continue;
        shown = Clock::now();
        double seconds = 0;
        for (const tabula::SystemTiming& system : game.schedule.timings()) seconds += system.last_seconds;
        const bool endless = frames == std::numeric_limits<std::uint64_t>::max();
        fmt::print(stderr, "\rframe {}{}, {:.2f} ms\x1B[K", done,
                   endless ? " (Ctrl-C stops)" : fmt::format(" of {}", frames), seconds * 1e3);
    }
    if (shows_progress) fmt::print(stderr, "\r\x1B[K");
    const bool is_recorded = cli::succeeded(recorders.end_game());
    ok = ok && cli::succeeded(game.finish());
    return cli::succeeded(recorders.stop()) && is_recorded && ok;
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

/// Whether or not it exists.
bool is_same_file(const std::optional<std::string>& a, const std::optional<std::string>& b) {
    namespace fs = std::filesystem;
    std::error_code ignored;
    const auto whole = [&](const std::string& path) {
        return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
    };
    return a && b && (fs::equivalent(*a, *b, ignored) || whole(*a) == whole(*b));
}

bool load_game(tabula::World& world, const Options& options, tabula::Metadata& metadata,
               std::uint64_t& frame) {
    const std::string& file = *options.load;
    if (const tabula::Result<bool> is_recording = tabula::is_recording(file);
        !is_recording || !*is_recording) {
        if (!options.from_frame) return cli::load(world, file, metadata);
        cli::complain(is_recording ? file + " is no recording, so it has no frames"
                                   : is_recording.error().message);
        return false;
    }
    if (is_same_file(options.sql.save, file))
        return cli::complain(fmt::format("that would overwrite {}; choose another name", file)), false;
    const tabula::Result<tabula::Recording> recording = tabula::Recording::open(file);
    if (recording) frame = options.from_frame.value_or(recording->last_frame());
    const tabula::Result<tabula::Report> loaded =
        recording ? recording->load(world, frame) : recording.error();
    if (loaded) metadata = loaded->metadata;
    return cli::succeeded(loaded, file);
}

int run(demo::Game& game, const Options& options) {
    tabula::World& world = game.world;
    if (!cli::succeeded(game.install())) return cli::exit_failed;
    tabula::Metadata metadata = {{"game", options.game}};
    demo::Recorders recorders;
    const bool started =
        options.load ? load_game(world, options, metadata, recorders.frame) : cli::succeeded(game.populate());
    if (const auto saved = metadata.find("game"); saved != metadata.end() && saved->second != options.game)
        return cli::complain(fmt::format("{} is a save of {}", *options.load, saved->second.as_text())),
               cli::exit_failed;
    if (!started || !run_frames(game, options, recorders)) return cli::exit_failed;
    print_timings(world, game.schedule);

    tabula::Console console(world, options.sql.console());
    console.feed(game.summary());
    console.feed(options.sql.sql.value_or(""));
    console.finish();
    const bool saved = !options.sql.save || cli::succeeded(cli::save(world, *options.sql.save, metadata));
    fmt::print("checksum {:016x}\n", world.checksum());
    return cli::finish(saved && console.failures() == 0);
}

void add_options(CLI::App& app, Options& options, const std::map<std::string, demo::MakeGame>& games) {
    const CLI::Validator whole_number(
        [](const std::string& text) {
            const bool digits = !text.empty() && text.size() < 20 &&
                                text.find_first_not_of("0123456789") == std::string::npos;
            return digits ? std::string() : text + " is not a whole number of at most 19 digits";
        },
        "");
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
           "--load", [&](const std::string& file) { options.load = file; },
           "Continue a saved or recorded game")
        ->type_name("FILE");
    app.add_option("--from-frame", options.from_frame, "The frame of that recording (default: its last)")
        ->check(whole_number)
        ->needs("--load")
        ->type_name("FRAME");
    app.add_option_function<std::string>(
           "--record", [&](const std::string& file) { options.record = file; },
           "Record every change, by frame and system")
        ->check([](const std::string& file) { return file.empty() ? "it needs a file name" : ""; })
        ->type_name("FILE");
    app.add_flag("--window", options.has_window,
                 "For turrets, colony and sprites: draw it, with a panel for debugging");
    app.add_option("--listen", options.port, "Serve the console and the inspector (0: any free port)")
        ->check(whole_number)
        ->type_name("PORT");
}

}  // namespace

int main(int argc, char** argv) {
    std::signal(SIGXFSZ, SIG_IGN);  // so that a limit on file size is an error like a full disk
    const std::map<std::string, demo::MakeGame> games = demo::games_by_name();
    CLI::App app("Runs a small game on Tabula, then SQL on its world, and prints its checksum.",
                 "tabula-demo");
    Options options;
    add_options(app, options, games);
    options.sql.add_to(app);
    if (const std::optional<int> status = cli::parse(app, argc, argv)) return *status;
    for (const auto& [option, game] : {std::pair("--desync", "rollback"),
                                       {"--towers", "turrets"},
                                       {"--moves", "blocks"},
                                       {"--camera", "colony"}}) {
        if (app.count(option) != 0 && options.game != game)
            return cli::complain(fmt::format("{} is only for {}", option, game)), cli::exit_wrong_call;
    }
    if (is_same_file(options.record, options.sql.save) || is_same_file(options.record, options.load))
        return cli::complain("--record needs a file of its own"), cli::exit_wrong_call;
    if (options.has_window && options.game != "turrets" && options.game != "colony" &&
        options.game != "sprites")
        return cli::complain("--window is only for turrets, colony and sprites"), cli::exit_wrong_call;
    if (options.has_window && options.game == "sprites" && !options.settings.entities)
        options.settings.entities = 20'000;
    if (options.settings.moves && app.count("--frames") + app.count("--listen") == 0)
        options.frames = options.settings.moves->size();
    return run(*games.at(options.game)(options.settings), options);
}
