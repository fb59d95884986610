// Saving and loading three tables, against SQLite used by hand.
#include <fmt/format.h>

#include <filesystem>
#include <optional>

#include <tabula/sqlite.hpp>

#include "harness.hpp"
#include "sqlite_peer.hpp"

namespace bench {
namespace {

namespace fs = std::filesystem;

/// In the working folder, because the temporary one may be in memory.
struct Files {
    ~Files() {
        fs::remove(ours);
        fs::remove(theirs);
    }
    const fs::path ours = "tabula-bench-save.db";
    const fs::path theirs = "tabula-bench-peer.db";
};

double sum_file(const fs::path& path) {
    SqlitePeer file(path.string());
    double total = 0;
    for (const char* table : {"position", "velocity", "health"})
        total += SqlitePeer::sum(file.prepare(fmt::format("SELECT * FROM {}", table)));
    return total;
}

Figures save(std::size_t entities) {
    const Files files;
    tabula::World world;
    populate(world, entities, health_of);
    const auto by_hand = [&] {
        SqlitePeer file(files.theirs.string());
        file.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = FULL; BEGIN");
        file.copy_tables(world);
        file.execute("COMMIT");
    };
    return race({[&] { tabula::save(world, files.ours); }, [&] { return sum_file(files.ours); },
                 [&] { fs::remove(files.ours); }},
                {{by_hand, [&] { return sum_file(files.theirs); }, [&] { fs::remove(files.theirs); }}},
                entities);
}

Figures save_pause(std::size_t entities) {
    const Files files;
    tabula::World world;
    populate(world, entities, health_of);
    std::optional<tabula::BackgroundSave> saving;
    // The last save has ended and freed its snapshot, so every page is copied again.
    const auto settle = [&] { saving.reset(); };
    return race(
        {[&] { saving.emplace(world, files.ours); }, [&] { return settle(), sum_file(files.ours); }, settle},
        {{[&] { tabula::save(world, files.theirs); }, [&] { return sum_file(files.theirs); }, settle}},
        entities);
}

Figures load(std::size_t entities) {
    const Files files;
    std::optional<tabula::World> world(std::in_place);
    populate(*world, entities, health_of);
    tabula::save(*world, files.ours);
    double stepped = 0;
    const auto sum_world = [&] {
        return world
            ->sql(
                "SELECT total(3 * entity + p.x + p.y + v.x + v.y + hp + team) FROM position p JOIN velocity "
                "v USING (entity) JOIN health USING (entity)")
            ->rows[0][0]
            .as_real();
    };
    return race({[&] { tabula::load(*world, files.ours).status(); }, sum_world,
                 [&] { world.emplace().define<Position, Velocity, Health>(); }},
                {{[&] { stepped = sum_file(files.ours); }, [&] { return stepped; }}}, entities);
}

}  // namespace

std::vector<Workload> file_workloads() {
    return {{"save", "ns/entity", "one prepared INSERT a row", 0.8, million, save},
            {"save-pause", "ns/entity", "save", 0.02, million, save_pause},
            {"load", "ns/entity", "stepping through the rows", 1.5, million, load}};
}

}  // namespace bench
