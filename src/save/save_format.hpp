// What the writer and the reader of saves agree on, beyond schema/save_format.sql.
#pragma once

#include <map>
#include <mutex>
#include <span>

#include <tabula/sqlite.hpp>

#include "save/content_keys.hpp"
#include "sqlite/database.hpp"
#include "sqlite/world_files.hpp"

namespace tabula::detail {

/// No key is so large. SQLite numbers the rows that are added by hand from here, and a load gives them keys.
inline constexpr std::int64_t first_new_row = std::int64_t{0x7FFFFFFF} << 32;

/// A row's share of the file's checksum, which is their sum. The values are as SQLite holds them.
inline std::uint64_t digest_of(std::uint64_t table, std::span<const Datum> values) {
    for (const Datum& value : values) {
        table += static_cast<std::uint64_t>(value.type);
        table = value.has_data() ? mix(table, value.view()) : mix(table, value.as.large);
    }
    return table;
}

/// The column `type` of tabula_columns: "int32", "flags uint8" or "nested list(text)".
std::string saved_type(const ColumnSpec& column);
/// The other way. Returns false if the text is none of those.
bool read_saved_type(std::string_view text, ColumnSpec& column);

/// Keeps a world's earlier save to a path from replacing its later one.
struct SaveOrder {
    std::uint64_t begun = 0;
    /// Held while a file is written.
    std::mutex mutex;
    std::uint64_t landed = 0;
};

/// What saving and loading keep with a world.
struct Archive {
    std::map<unsigned, Patch> patches;
    /// The last loaded save's patch, and those of its content keys that the world had no row for.
    unsigned loaded_patch = 0;
    ContentKeys unclaimed;
    /// Whether it was a part, whose references may be among the session's dormant rules.
    bool loaded_part = false;
    std::map<std::filesystem::path, std::shared_ptr<SaveOrder>> orders;

    unsigned last_patch() const { return patches.empty() ? 0 : patches.rbegin()->first; }
    static Archive& of(Core& core) { return made_once(core.archive); }
};

}  // namespace tabula::detail
