// libFuzzer's entry point: changes to the blocks of a recording, which are then sealed again so that they are
// read. Whatever opens must answer every kind of question without harm, and give a world that is intact.
#include <sqlite3.h>

#include <cstdlib>
#include <fstream>
#include <random>

#include <tabula/console.hpp>
#include <tabula/recorder.hpp>

#include "../members/zoo.hpp"
#include "sealed.hpp"

namespace {

using namespace tabula;

struct Tie {
    Entity to;
    int number = 0;
    std::string name;
};
struct Clock {
    double time = 0;
};
TABULA_AUTO(Tie, "tie");
TABULA_AUTO_SINGLETON(Clock, "clock");

/// It has spawns, ends, a rollback and a change of tables.
Bytes true_recording() {
    const std::filesystem::path file =
        std::filesystem::temp_directory_path() / ("tabula-" + std::to_string(std::random_device()()));
    World world;
    world.reference(&Tie::to, OnDelete::destroy_entity);
    world.unique(&Tie::number);
    Entity last = world.spawn(zoo::Zoo{});
    Recorder recorder = *Recorder::start_manual(world);
    Snapshot earlier;
    for (int frame = 1; frame <= 8; ++frame) {
        last = world.spawn(Tie{frame % 2 == 0 || !world.alive(last) ? Entity{} : last, frame, "a"});
        world.set(Clock{frame * 0.5});
        if (frame == 2 && !world.sql("CREATE VIEW ties AS SELECT * FROM tie")) std::abort();
        if (frame == 3) world.destroy(world.lookup(&Tie::number, 2));
        if (frame == 4) earlier = world.snapshot();
        if (frame == 6) world.restore(earlier);
        if (frame == 7 && !world.sql("UPDATE tie SET name = name || 'b'")) std::abort();
        recorder.end_frame();
    }
    recorder.recording().save(file);
    Bytes bytes(static_cast<std::size_t>(std::filesystem::file_size(file)));
    std::ifstream(file, std::ios::binary).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
    std::filesystem::remove(file);
    return bytes;
}

/// The first byte picks a block and one of its columns.
Bytes with_block_changed(const Bytes& file, std::span<const std::uint8_t> changes) {
    sqlite3* database = nullptr;
    sqlite3_open(":memory:", &database);
    auto* copy = static_cast<unsigned char*>(sqlite3_malloc64(file.size()));
    std::memcpy(copy, file.data(), file.size());
    sqlite3_deserialize(database, "main", copy, std::ssize(file), std::ssize(file),
                        SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE);
    const auto change = [](sqlite3_context* context, int, sqlite3_value** values) {
        const auto* old = static_cast<const std::byte*>(sqlite3_value_blob(values[0]));
        const Bytes changed = fuzz::changed_and_sealed(
            {old, old + sqlite3_value_bytes(values[0])},
            *static_cast<std::span<const std::uint8_t>*>(sqlite3_user_data(context)));
        sqlite3_result_blob(context, changed.data(), static_cast<int>(changed.size()), SQLITE_TRANSIENT);
    };
    const std::string column = std::array{"outline", "steps", "keys", "steps"}[changes[0] % 4];
    const std::string sql = "UPDATE tabula_blocks SET " + column + " = changed(" + column +
                            ") WHERE id - 1 = " + std::to_string(changes[0] / 4) +
                            " % (SELECT count(*) FROM tabula_blocks)";
    changes = changes.subspan(1);
    sqlite3_create_function(database, "changed", 1, SQLITE_UTF8, &changes, change, nullptr, nullptr);
    if (sqlite3_exec(database, sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) std::abort();
    sqlite3_int64 size = 0;
    const auto* data = reinterpret_cast<const std::byte*>(
        sqlite3_serialize(database, "main", &size, SQLITE_SERIALIZE_NOCOPY));
    Bytes bytes(data, data + size);
    sqlite3_close(database);
    return bytes;
}

/// Returns whether every question had an answer.
bool ask_everything(Bytes bytes) {
    const Result<Recording> recording = Recording::open(std::move(bytes));
    World tool;
    if (!recording || !recording->show_in(tool)) return false;
    Console console(tool, {});
    console.feed(
        R"(SELECT * FROM tabula_changes; SELECT * FROM tabula_frames; SELECT * FROM tie AS OF FRAME 3; SELECT * FROM ties;
                    .why 1025 tie.name
                    .first SELECT 1 FROM clock WHERE time > 3
                    UPDATE clock SET time = 1; DESTROY SELECT entity FROM tie;
                 )");
    World game;
    game.define<Tie, Clock, zoo::Zoo>();
    const bool is_loaded = recording->load(game, recording->first_frame() + 2).ok();
    if (!game.check_integrity()) std::abort();
    return is_loaded && console.failures() == 0;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const Bytes file = true_recording();
    if (size == 0) return 0;
    // A long input is a whole file.
    const std::span<const std::byte> bytes = std::as_bytes(std::span(data, size));
    const bool is_answered = ask_everything(size > 4096 ? Bytes(bytes.begin(), bytes.end())
                                                        : with_block_changed(file, {data, size}));
    if (size < 5 && !is_answered) std::abort();
    return 0;
}
