// The rules of the puzzle. Its tables and its board are in schema/blocks.sql.
#include "blocks_screen.hpp"
#include "games.hpp"

namespace demo::blocks {
namespace {

using namespace tabula;

constexpr std::string_view solution = "aDDcRRU!aRRRRRRRRDD";

/// If one block would overlap another or leave the board, they all get their old cells back.
Status shift(World& world, const std::string& letter, int dx, int dy) {
    return world.query<Cell, With<Block>>().where(col(&Block::letter) == letter).each([=](Cell& cell) {
        cell = {cell.x + dx, cell.y + dy};
    });
}

/// Slabs that touch the chosen group join it, with the rest of their own.
void merge(World& world, const std::string& letter) {
    const Point at{&Cell::x, &Cell::y};
    const auto slabs = world.query<With<Cell>, const Block>().where(col(&Block::kind) == BlockKind::slab);
    std::vector<std::optional<std::string>> touched;
    slabs.where(col(&Block::letter) == letter)
        .join(slabs, in_range(at, at, 1))
        .each([&](const Block&, const Block& other) { touched.push_back(other.letter); });
    for (const std::optional<std::string>& other : touched)
        world.query<Block>().where(col(&Block::letter) == other).each([&](Block& block) {
            block.letter = letter;
        });
}

bool detonate(World& world, const std::string& letter) {
    const auto blocks = world.query<const Cell, With<Block>>();
    const Entity bomb =
        blocks.where(col(&Block::letter) == letter && col(&Block::kind) == BlockKind::bomb).first();
    if (!bomb) return false;
    const Cell at = *world.find<Cell>(bomb);
    blocks.within_box({&Cell::x, &Cell::y}, {at.x - 1.0, at.y - 1.0}, {at.x + 1.0, at.y + 1.0})
        .each([&](Entity block, const Cell&) { world.commands().destroy(block); });
    return world.commands().apply().ok();
}

void disband_empty_groups(Query<const Group> groups, Query<const Block> blocks, Commands& commands) {
    groups.left_join(blocks, referring(&Block::letter))
        .each([&](Entity group, Entity, const Group&, const Block* member) {
            if (member == nullptr) commands.destroy(group);
        });
}

void judge(Query<const Road> road, Query<With<Cell>, With<Block>> blocks, Puzzle& puzzle) {
    const auto holes = road.where(col(&Road::broken) == true);
    puzzle.solved = holes.count() ==
                    holes.join(blocks.where(col(&Block::kind) == BlockKind::slab), on(&Road::x, &Cell::x))
                        .where(col(&Road::y) == col(&Cell::y))
                        .count();
}

class Blocks final : public Game {
public:
    using Game::Game;

    Status install() override {
        schedule.add("disband", disband_empty_groups).add("judge", judge);
        return define_tables(world);
    }
    Status populate() override { return add_rows(world); }

    Status play_frame() override {
        if (!screen_ && owns_terminal()) screen_.emplace(world);
        const char key = next_key();
        quit_ = key == 'q';
        if (key == '-' && !earlier_.empty()) {
            if (Status restored = world.restore(earlier_.back()); !restored) return restored;
            earlier_.pop_back();
        } else if (world.lookup(&Group::letter, std::string(1, key))) {
            world.update<Puzzle>([&](Puzzle& puzzle) { puzzle.chosen = std::string(1, key); });
        } else if (std::string_view("LRUD!").find(key) != std::string_view::npos) {
            play(key);
        }
        Status ran = schedule.run();
        if (screen_) screen_->redraw();
        return ran;
    }

    Status finish() override {
        if (!screen_) print_board(world);
        return screen_.reset(), Status();
    }
    bool owns_terminal() const override { return !settings.moves && has_terminal(); }
    bool is_over() const override { return quit_; }

private:
    /// From the script, or the keyboard, or else the solution. 0 is none.
    char next_key() {
        constexpr std::size_t frames_per_key = 4;
        if (settings.moves) return played_ < settings.moves->size() ? (*settings.moves)[played_++] : '\0';
        if (screen_) return screen_->read_key();
        const auto frame = static_cast<std::size_t>(world.find<Puzzle>()->autoplay);
        world.update<Puzzle>([](Puzzle& puzzle) { ++puzzle.autoplay; });
        return frame % frames_per_key == 0 && frame / frames_per_key < solution.size()
                   ? solution[frame / frames_per_key]
                   : '\0';
    }

    void play(char key) {
        const Snapshot before = world.snapshot();
        const std::string letter = world.find<Puzzle>()->chosen;
        const auto axis = [&](char more, char less) { return key == more ? 1 : key == less ? -1 : 0; };
        const bool done = key == '!' ? detonate(world, letter)
                                     : world.lookup(&Group::letter, letter) &&
                                           shift(world, letter, axis('R', 'L'), axis('D', 'U')).ok();
        world.update<Puzzle>([&](Puzzle& puzzle) { ++(done ? puzzle.moves : puzzle.refused); });
        if (!done) return;
        merge(world, letter);
        earlier_.push_back(before);
    }

    std::vector<Snapshot> earlier_;
    std::optional<Screen> screen_;
    std::size_t played_ = 0;
    bool quit_ = false;
};

}  // namespace

std::unique_ptr<Game> make(const Settings& settings) { return std::make_unique<Blocks>(settings); }

}  // namespace demo::blocks
