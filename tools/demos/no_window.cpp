// In place of window.cpp, for a build without its libraries.
#include "window.hpp"

tabula::Result<std::unique_ptr<demo::Window>> demo::Window::open(Game& /*game*/,
                                                                 const std::string& /*title*/) {
    return tabula::Error{tabula::ErrorCode::invalid,
                         "this build has no window; install SDL2 and Dear ImGui, and build again"};
}
