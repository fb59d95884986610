// libFuzzer's entry point: any bytes as JSON, for each kind of nested column and for SQL's functions. What
// follows a line break is a type, which the JSON is tried on too. A value that is taken must come back from
// its own text.
#include <cstdlib>

#include "../members/zoo.hpp"

namespace {

using namespace tabula;

void try_cell(World& world, Entity entity, std::string_view table, std::string_view name,
              std::string_view json) {
    const ColumnHandle column = *world.table(table)->column(name);
    const std::uint64_t before = world.checksum();
    if (!column.set(entity, json)) {
        if (world.checksum() != before) std::abort();
        return;
    }
    const std::uint64_t after = world.checksum();
    if (!column.set(entity, column.get<Value>(entity).value_or(Value())) || world.checksum() != after)
        std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string_view text(reinterpret_cast<const char*>(data), size);
    const std::string_view json = text.substr(0, text.find('\n'));
    const std::string rest(text.substr(std::min(size, json.size() + 1)));
    World world;
    const Entity entity = world.spawn(zoo::Zoo{});
    for (const TableSpec& table : world.tables()) {
        for (const ColumnSpec& column : table.columns) {
            if (column.type == ColumnType::nested || column.flags)
                try_cell(world, entity, table.name, column.name, json);
        }
    }
    if (world.define(
            {"loose", {{.name = "x", .type = ColumnType::nested, .nullable = true, .nested_type = rest}}})) {
        world.set(entity, "loose");
        try_cell(world, entity, "loose", "x", json);
    }
    world
        .sql("SELECT json_set(?1, ?2, json(?1)), json_remove(?1, ?2), ?1 ->> ?2, e.* FROM json_each(?1) AS e",
             {json, rest})
        .ok();
    return 0;
}
