// What the world's thread hands to the recorder's, and gets back once it is packed.
//
// A step holds the copies that it replaces, so most end on the thread that made them. If the recorder's
// thread freed them, it would keep taking the lock of the game's heap.
#pragma once

#include <variant>

#include "record/format.hpp"
#include "storage/frozen.hpp"

namespace tabula::detail {

struct TakenPage {
    /// A place in the catalog.
    std::size_t table = 0;
    CopyChange<PageCopy> change;
};

/// The copies of what one cause has written.
struct TakenStep {
    std::uint64_t moment = 0;
    std::string cause = {};
    /// Null unless it has changed. If it has, all the pages of its tables are below.
    std::shared_ptr<const RecordedCatalog> catalog = {};
    std::vector<CopyChange<KeyCopy>> keys = {};
    /// It counts only if the keys have changed.
    std::size_t entities = 0;
    std::vector<TakenPage> pages = {};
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
