#include "world/builder.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace tabula {

using detail::Table;

Builder::Builder() : state_(std::make_unique<State>()) {}

Builder::~Builder() = default;

void Builder::push(detail::TypedRow row) {
    const detail::RowType& type = *row.type;
    const auto known = std::ranges::find(state_->rows, type.fingerprint,
                                         [](const auto& other) { return other.type->fingerprint; });
    if (known != state_->rows.end() && !type.trivial) return type.assign(known->row, row.row);
    void* kept =
        known != state_->rows.end() ? known->row : state_->memory.allocate(type.size, type.alignment);
    if (type.trivial) {
        std::memcpy(kept, row.row, type.size);
    } else {
        type.move(kept, row.row);
    }
    if (known == state_->rows.end()) state_->rows.push_back({&type, kept});
}

Builder& Builder::add(std::string_view table, std::span<const Cell> cells) {
    std::erase_if(state_->named,
                  [&](const State::NamedRow& row) { return detail::same_name(row.table, table); });
    State::NamedRow& row = state_->named.emplace_back(State::NamedRow{std::string(table), {}});
    for (const Cell& cell : cells) row.cells.emplace_back(cell.column, cell.value);
    return *this;
}

Result<detail::Shape*> Builder::State::resolve(detail::Core& core) {
    for (const detail::TypedRow& row : rows) {
        TABULA_LET(table, core.resolve(*row.type));
        tables.push_back(table);
    }
    for (NamedRow& given : named) {
        TABULA_LET(table, core.store.table(given.table));
        const detail::Schema& schema = table->schema();
        if (schema.singleton || std::ranges::find(tables, table) != tables.end()) {
            return detail::fail(ErrorCode::invalid, "a new entity cannot get this row: {} is {}",
                                detail::quote(schema.name),
                                schema.singleton ? "a singleton" : "given both by type and by name");
        }
        TABULA_TRY(check_constructible(schema));
        std::byte* row = memory.allocate(schema.size, schema.alignment);
        schema.construct(row);
        rows.push_back({nullptr, row});
        tables.push_back(table);
        std::vector<Cell> cells;
        cells.reserve(given.cells.size());
        for (auto& [column, value] : given.cells) cells.push_back({column, std::move(value)});
        TABULA_TRY(write_cells(schema, row, cells));
    }
    return &core.store.shape(tables);
}

void Builder::State::clear() {
    for (std::size_t i = 0; i < rows.size(); ++i) {
        if (rows[i].type == nullptr) {
            tables[i]->schema().destroy(rows[i].row);
        } else if (!rows[i].type->trivial) {
            rows[i].type->destroy(rows[i].row);
        }
    }
    rows.clear();
    tables.clear();
    named.clear();
    memory.reset();
}

}  // namespace tabula
