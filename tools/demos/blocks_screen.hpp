#pragma once

#include "blocks_schema.hpp"
#include "terminal.hpp"

namespace demo::blocks {

/// To standard error.
void print_board(tabula::World& world);

/// Has the terminal while it lives.
class Screen {
public:
    explicit Screen(tabula::World& world);
    Screen(const Screen&) = delete;
    Screen& operator=(const Screen&) = delete;
    ~Screen();

    /// As a script would spell it, or 0 if none comes within a frame.
    static char read_key();
    /// Draws only what the change feeds report. Their first report is everything.
    void redraw();

private:
    tabula::World& world_;
    tabula::Changes<Cell> cells_{world_};
    tabula::Changes<Block> blocks_{world_};
    tabula::Changes<Road> road_{world_};
    tabula::Changes<Puzzle> puzzle_{world_};
    RawKeys keys_;
};

}  // namespace demo::blocks
