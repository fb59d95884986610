// Keys as they are pressed. A system without POSIX terminals has no terminal, and the puzzle plays itself.
#pragma once

#include <memory>

namespace demo {

bool has_terminal();

/// While it lives, keys are neither shown nor held back until the end of a line.
class RawKeys {
public:
    RawKeys();
    RawKeys(const RawKeys&) = delete;
    RawKeys& operator=(const RawKeys&) = delete;
    ~RawKeys();

    /// 0 if none comes within a frame, and 'q' once the input has ended.
    static char read_byte();

private:
    struct UsualMode;
    std::unique_ptr<UsualMode> usual_;
};

}  // namespace demo
