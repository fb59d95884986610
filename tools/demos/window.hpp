// What --window does.
#pragma once

#include "game.hpp"

namespace demo {

/// It shows a game, with Tabula's panel beside it. The game must outlive it.
class Window {
public:
    /// Fails if there is no screen, or this build has no SDL2 or Dear ImGui.
    static tabula::Result<std::unique_ptr<Window>> open(Game& game, const std::string& title);
    virtual ~Window() = default;

    /// Takes the user's input, and draws once. Returns whether to run the next frame.
    virtual bool draw() = 0;
    virtual bool is_closed() const = 0;
};

}  // namespace demo
