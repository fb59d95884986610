#pragma once

#include <pthread.h>

#include <cstddef>

namespace test {

/// The stack that the manual states.
inline constexpr std::size_t small_stack = std::size_t{512} << 10;

/// While it lives, new threads have a stack of this size. Only glibc lets a program say so.
class ThreadStacks {
public:
    ThreadStacks(const ThreadStacks&) = delete;
    ThreadStacks& operator=(const ThreadStacks&) = delete;
#if defined(__GLIBC__) && !defined(TABULA_SANITIZED)
    static constexpr bool works = true;

    explicit ThreadStacks(std::size_t bytes) {
        pthread_getattr_default_np(&usual_);
        pthread_attr_t sized;
        pthread_attr_init(&sized);
        pthread_attr_setstacksize(&sized, bytes);
        pthread_setattr_default_np(&sized);
        pthread_attr_destroy(&sized);
    }
    ~ThreadStacks() {
        pthread_setattr_default_np(&usual_);
        pthread_attr_destroy(&usual_);
    }

private:
    pthread_attr_t usual_ = {};
#else
    static constexpr bool works = false;

    explicit ThreadStacks(std::size_t /*bytes*/) {}
#endif
};

}  // namespace test
