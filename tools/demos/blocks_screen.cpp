#include "blocks_screen.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cstdio>
#include <set>

namespace demo::blocks {
namespace {

using namespace tabula;

constexpr int width = 14;
constexpr int height = 7;

/// Three characters.
std::string picture_of(World& world, int x, int y) {
    const Entity entity =
        world.query<With<Cell>, With<Block>>().where(col(&Cell::x) == x && col(&Cell::y) == y).first();
    if (const Block* block = world.find<Block>(entity)) {
        const char letter =
            block->letter && std::isalpha(static_cast<unsigned char>((*block->letter)[0])) != 0
                ? (*block->letter)[0]
                : ' ';
        return block->kind == BlockKind::rock   ? "###"
               : block->kind == BlockKind::bomb ? fmt::format("({})", letter)
                                                : fmt::format("[{}]", letter);
    }
    const Road* road =
        world.find<Road>(world.query<const Road>().where(col(&Road::x) == x && col(&Road::y) == y).first());
    return road == nullptr ? " . " : road->broken ? "___" : "===";
}

std::string describe(const Puzzle& puzzle) {
    return fmt::format(
        "{} moves, {} refused. {}", puzzle.moves, puzzle.refused,
        puzzle.solved ? "The road is whole!" : fmt::format("Group {:.1} is chosen.", puzzle.chosen));
}

}  // namespace

void print_board(World& world) {
    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x)
            fmt::print(stderr, "{}{}", picture_of(world, x, y), x + 1 == width ? "\n" : "");
    }
    fmt::print(stderr, "{}\n", describe(*world.find<Puzzle>()));
}

Screen::Screen(World& world) : world_(world) {
    fmt::print("{}\x1B[{}A", std::string(height + 3, '\n'),
               height + 3);  // room, before any place is remembered
    fmt::print(
        "Fill the holes (___) in the road with slabs. A letter chooses a group, and the arrows move it.\n"
        "Space sets off a bomb, u undoes, and q quits.\n\x1B"
        "7\x1B[?25l");
    for (int y = 0; y < height; ++y) fmt::print("{}\n", " .  .  .  .  .  .  .  .  .  .  .  .  .  . ");
}

Screen::~Screen() {
    fmt::print(
        "\x1B"
        "8\x1B[{}B\x1B[?25h\n",
        height);
    std::fflush(stdout);
}

char Screen::read_key() {
    const char key = RawKeys::read_byte();
    if (key != '\x1B') return key == ' ' ? '!' : key == 'u' ? '-' : key;
    const char arrow = RawKeys::read_byte() != 0 ? RawKeys::read_byte() : '\0';
    return arrow >= 'A' && arrow <= 'D' ? "UDRL"[arrow - 'A'] : '\0';
}

void Screen::redraw() {
    std::set<std::pair<int, int>> stale;
    const auto mark = [&](Entity, const auto* before, const auto* after) {
        for (const auto* place : {before, after})
            place != nullptr ? void(stale.emplace(place->x, place->y)) : void();
    };
    cells_.each(mark);
    road_.each(mark);
    blocks_.each([&](Entity entity, const Block*, const Block*) {
        mark(entity, world_.find<Cell>(entity), world_.find<Cell>(entity));
    });
    const auto print_at = [](int column, int row, std::string_view text) {
        fmt::print(
            "\x1B"
            "8{}\x1B[{}G{}",
            row == 0 ? "" : fmt::format("\x1B[{}B", row), column + 1, text);
    };
    for (const auto& [x, y] : stale) {
        if (x >= 0 && x < width && y >= 0 && y < height) print_at(3 * x, y, picture_of(world_, x, y));
    }
    puzzle_.each(
        [&](Entity, const Puzzle*, const Puzzle* now) { print_at(0, height, describe(*now) + "\x1B[K"); });
    std::fflush(stdout);
}

}  // namespace demo::blocks
