#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>

#include <tabula/detail/hot_state.hpp>

namespace tabula {

namespace detail {
class Blueprint;
}

/// Collects the rows of an entity whose tables are known only at run time, so that it is spawned whole
/// and lands among its like. Spawning empties the builder, which can then be used again.
class Builder {
public:
    TABULA_API Builder();
    Builder(const Builder&) = delete;
    Builder& operator=(const Builder&) = delete;
    TABULA_API ~Builder();

    /// Starts from a copy of an entity, or of the prefab with this name, and of the entities that it owns.
    /// A row that is added replaces the copied one, and a row by names only its named columns.
    TABULA_API Builder& from(Entity original);
    /// The same for a prefab.
    TABULA_API Builder& from(std::string_view prefab);

    /// Makes the entity local, as `World::spawn_local` does, with all that is copied for it.
    TABULA_API Builder& local();

    /// A second row for the same table replaces the first.
    template <detail::NotAName Row> Builder& add(Row row) {
        if constexpr (detail::expect_table<Row>()) push(detail::typed(row));
        return *this;
    }
    /// A row by names. Mistakes in it are reported by the spawn.
    TABULA_API Builder& add(std::string_view table, std::span<const Cell> cells = {});
    /// The same, for cells in braces.
    Builder& add(std::string_view table, std::initializer_list<Cell> cells) {
        return add(table, std::span(cells));
    }

private:
    friend class World;
    friend class Commands;
    TABULA_API void push(detail::TypedRow row);

    std::unique_ptr<detail::Blueprint> state_;
};

}  // namespace tabula
