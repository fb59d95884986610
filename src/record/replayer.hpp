// Plays a recording's steps onto a store of its own, which has no rules and no journal. It can keep to some
// tables or to one entity, and then only passes over the rest. The bytes are not trusted.
#pragma once

#include <deque>

#include "record/format.hpp"
#include "sqlite/allowance.hpp"
#include "timeline/recorded_past.hpp"

namespace tabula::detail {

class RecordReader;

struct ReplayScope {
    std::optional<Entity> entity = {};
    /// In lower case.
    std::optional<std::set<std::string>> tables = {};
    /// Whether rows are those of the game's own structs, where the recorder knows them.
    bool in_own_types = false;
};

class Replayer {
public:
    explicit Replayer(ReplayScope scope) : scope_(std::move(scope)) {}

    /// Before the steps of a block, which have so many bytes. The first must start a stretch.
    Status enter(const Block& block, std::size_t bytes);
    /// Reads a step from after its cause. `visitor` may be null.
    Status play(WireReader& in, ChangeVisitor* visitor);

    FrozenStore state() const { return freeze(*store_, false, scope_.tables ? &*scope_.tables : nullptr); }

private:
    /// A table of the catalog.
    struct Played {
        SchemaPtr schema;
        /// These are empty if it is out of the scope.
        std::optional<DeltaColumns> format = {};
        Table* table = nullptr;
        std::uint32_t last_page = 0;
    };

    Status read_catalog(const RecordedCatalog& catalog);
    Status make_tables();
    Status change_slot(std::uint32_t slot, std::uint32_t state, Shape* shape);
    void remove_row(Table& table, Entity entity);
    Status play_records(Played& played, WireReader in);
    Status insert_row(Played& played, Entity entity, RecordReader& record);
    Status update_row(Table& table, Entity entity, RecordReader& record);

    const ReplayScope scope_;
    std::unique_ptr<Store> store_;
    std::shared_ptr<const RecordedCatalog> catalog_;
    std::deque<Played> tables_;
    Allowance allowance_{0};
    /// For the step that is being played.
    ChangeVisitor* visitor_ = nullptr;
};

}  // namespace tabula::detail
