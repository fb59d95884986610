#pragma once

#include <string>
#include <vector>

#include <tabula/builder.hpp>

#include "world/core.hpp"

namespace tabula {

struct Builder::State {
    struct NamedRow {
        std::string table;
        std::vector<std::pair<std::string, Value>> cells;
    };

    State() = default;
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() { clear(); }

    /// Makes the named rows and finds every row's table, so that `tables[i]` takes `rows[i]`.
    Result<detail::Shape*> resolve(detail::Core& core);
    void clear();

    /// The type is null in a row that `resolve` made.
    std::vector<detail::TypedRow> rows;
    std::vector<detail::Table*> tables;
    std::vector<NamedRow> named;
    detail::Arena memory;
};

}  // namespace tabula
