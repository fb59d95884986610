// A row that counts its copies, and whose copy can be made to throw.
#pragma once

#include <atomic>
#include <stdexcept>

#include <tabula/tabula.hpp>

namespace test {

struct Touchy {
    static inline int copies_left = -1;
    /// A recorder's thread may destroy some.
    static inline std::atomic<int> alive = 0;
    explicit Touchy(int given = 0) : value(given) { ++alive; }
    Touchy(const Touchy& other) : value(other.value) {
        if (copies_left-- == 0) throw std::runtime_error("no more copies");
        ++alive;
    }
    Touchy(Touchy&& other) noexcept : value(other.value) { ++alive; }
    Touchy& operator=(const Touchy&) = default;
    ~Touchy() { --alive; }
    int value;
};
TABULA_TABLE(Touchy, "touchy", value);

}  // namespace test
