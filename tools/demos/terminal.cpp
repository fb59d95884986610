#include "terminal.hpp"

#if __has_include(<termios.h>) && !defined(__EMSCRIPTEN__)
#include <poll.h>
#include <termios.h>
#include <unistd.h>

namespace demo {

bool has_terminal() { return isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0; }

struct RawKeys::UsualMode : termios {};

RawKeys::RawKeys() : usual_(std::make_unique<UsualMode>()) {
    tcgetattr(STDIN_FILENO, usual_.get());
    UsualMode raw = *usual_;
    raw.c_lflag &= ~tcflag_t{ICANON | ECHO};
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

RawKeys::~RawKeys() { tcsetattr(STDIN_FILENO, TCSANOW, usual_.get()); }

char RawKeys::read_byte() {
    pollfd input = {STDIN_FILENO, POLLIN, 0};
    char byte = 0;
    return poll(&input, 1, 1000 / 60) <= 0 || read(STDIN_FILENO, &byte, 1) == 1 ? byte : 'q';
}

}  // namespace demo
#else
namespace demo {

bool has_terminal() { return false; }

struct RawKeys::UsualMode {};

RawKeys::RawKeys() = default;
RawKeys::~RawKeys() = default;

char RawKeys::read_byte() { return 'q'; }

}  // namespace demo
#endif
