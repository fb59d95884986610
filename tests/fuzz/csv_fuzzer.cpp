// libFuzzer's entry point: any bytes as a CSV file, into a new table and then into a content table.
#include <cstdlib>

#include <tabula/sqlite.hpp>

#include "../rows.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace test;
    World world({.max_entities = 1 << 16});
    world
        .sql(
            "CREATE CONTENT TABLE item (a TEXT PRIMARY KEY, b FLOAT32, c BOOL8 NOT NULL DEFAULT 0, d ENUM "
            "('x', 'y'), e)")
        .ok();
    world.sql("INSERT INTO item (a) VALUES ('1'), ('2')").ok();
    for (const char* table : {"fresh", "item"}) {
        const Snapshot before = world.snapshot();
        const bool imported =
            import_bytes(world, std::as_bytes(std::span(data, size)), {.table = table}).ok();
        if (!world.check_integrity() || (!imported && !diff(before, world.snapshot()).empty())) std::abort();
    }
    return 0;
}
