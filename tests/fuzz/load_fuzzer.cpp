// libFuzzer's entry point: any bytes as a save. Few random bytes get past SQLite, so input that is no
// database is a script, with which SQLite edits a real save.
#include <sqlite3.h>

#include <cstdlib>
#include <cstring>

#include <tabula/sqlite.hpp>

#include "../rows.hpp"

namespace test {
namespace {

void install(World& world) {
    world.define<Health, Position, Label, Frozen, Clock>();
    world.unique(&Label::text);
    world.sql("CREATE CONTENT TABLE item (id INTEGER PRIMARY KEY)").ok();
    world.sql("INSERT INTO item VALUES (1), (2)").ok();
}

Bytes real_save() {
    World world;
    install(world);
    world.destroy(world.spawn(Health{}, Position{}));
    world.spawn(Health{}, Position{-0.0F, 1}, Label{"orc"}, Frozen{});
    Console(world, {}).run_script(
        R"(CREATE TABLE t (entity, a UNIQUE CHECK (a > 0), b ENUM ('x', 'y'), c ENTITY REFERENCES ENTITY ACYCLIC,
        d REFERENCES item, e LIST(STRUCT(k entity, f FLAGS(p, q))) DEFAULT '[{"k":null,"f":"q"}]' REFERENCES ENTITY ON DELETE ERASE); CREATE VIEW v AS SELECT * FROM t; SPAWN t(a = 1, b = 'x', d = 1); SPAWN t(a = 18446744073709551615);)",
        "setup");
    return *save_to_bytes(world, {{{"name", "seed"}}});
}

Bytes edited(const Bytes& save, const std::string& script) {
    sqlite3* database = nullptr;
    sqlite3_open(":memory:", &database);
    auto* copy =
        static_cast<unsigned char*>(std::memcpy(sqlite3_malloc64(save.size()), save.data(), save.size()));
    sqlite3_deserialize(database, "main", copy, std::ssize(save), std::ssize(save),
                        SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE);
    sqlite3_limit(database, SQLITE_LIMIT_ATTACHED, 0);  // no files
    sqlite3_limit(database, SQLITE_LIMIT_LENGTH, 1 << 16);
    sqlite3_set_authorizer(
        database,
        [](void*, int action, const char*, const char*, const char*, const char*) {
            return action == SQLITE_PRAGMA ? SQLITE_DENY : SQLITE_OK;
        },
        nullptr);
    sqlite3_progress_handler(database, 20'000, [](void*) { return 1; }, nullptr);
    sqlite3_exec(database, script.c_str(), nullptr, nullptr, nullptr);
    sqlite3_int64 size = 0;
    const auto* data =
        reinterpret_cast<std::byte*>(sqlite3_serialize(database, "main", &size, SQLITE_SERIALIZE_NOCOPY));
    Bytes bytes(data, data + size);
    sqlite3_close(database);
    return bytes;
}

}  // namespace
}  // namespace test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace test;
    static const Bytes save = real_save();
    const std::string text(reinterpret_cast<const char*>(data), size);
    const Bytes file = text.starts_with("SQLite") ? Value(text).as_bytes() : edited(save, text);
    World world;
    if (size % 3 > 0) install(world);
    if (size % 3 > 1)
        add_patch(world, {1, {{.table = "t", .column = "a", .to = "z"}}, "UPDATE health SET hp = hp + 1"});
    const Snapshot before = world.snapshot();
    const bool loaded = load(world, file).ok();
    if (!world.check_integrity() || (!loaded && !diff(before, world.snapshot()).empty())) std::abort();
    // What loads must save, and load again as it was.
    const std::uint64_t checksum = world.checksum();
    if (loaded && (load(world, *save_to_bytes(world))->edited || world.checksum() != checksum)) std::abort();
    return 0;
}
