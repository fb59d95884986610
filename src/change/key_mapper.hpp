#pragma once

#include <tabula/part.hpp>

namespace tabula::detail {

/// A `KeyRemap` that is being filled.
class KeyMapper : public KeyRemap {
public:
    /// Does nothing, and returns false, if it has an entry for `from`.
    bool add(Entity from, Entity to);
    /// Makes room for so many entries in all.
    void reserve(std::size_t count);
    /// It keeps its memory.
    void clear();
};

}  // namespace tabula::detail
