// What the world's thread hands to the recorder's.
#pragma once

#include <variant>

#include "record/format.hpp"
#include "storage/frozen.hpp"

namespace tabula::detail {

/// The copies of what one cause has written.
struct TakenStep {
    std::uint64_t moment = 0;
    std::string cause = {};
    /// Null unless it has changed. If it has, all its tables are below.
    std::shared_ptr<const RecordedCatalog> catalog = {};
    /// Null unless they have changed.
    std::shared_ptr<const FrozenKeys> keys = {};
    std::size_t entities = 0;
    /// Each with its place in the catalog.
    std::vector<std::pair<std::size_t, std::shared_ptr<const FrozenTable>>> tables = {};
};

struct TakenMark {
    /// It has no entities or checksum yet.
    Mark mark;
    /// The seconds of play so far.
    double time = 0;
};

struct TakenBatch {
    std::vector<std::variant<TakenStep, TakenMark>> entries;
    /// Roughly, the memory that they hold.
    std::size_t bytes = 0;
};

}  // namespace tabula::detail
