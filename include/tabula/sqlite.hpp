// Saves, which are SQLite files, and designers' data. Link with tabula-sqlite.
#pragma once

#include <atomic>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <tabula/detail/x11.hpp>
#include <tabula/world.hpp>

namespace tabula {

/// What a game's menu shows of a save: its name, the time played, a picture.
using Metadata = std::map<std::string, Value>;
/// Called now and then with a fraction from 0 to 1, on the thread that does the work. It must leave the
/// world alone.
using Progress = std::function<void(double)>;

/// What a load or an import did that its user may want to know.
struct Report {
    /// Sentences for people, such as what was left out and why.
    std::vector<std::string> notes;
    /// Whether a save's content differs from its checksum, because it was edited or damaged.
    bool edited = false;
    /// What the save was given. Empty for an import.
    Metadata metadata;
};

// Saving

/// What may be given to a save.
struct SaveOptions {
    /// It can be read back without a load, by `read_metadata`.
    Metadata metadata = {};
    /// May be empty.
    Progress progress = {};
    /// Setting this, from any thread, soon ends the save with `ErrorCode::cancelled`, unless it is done by
    /// then.
    const std::atomic<bool>* cancel = nullptr;
    /// Saves only these entities and all that they own, as `World::copy_part` takes them, and no singleton.
    std::optional<std::vector<Entity>> only = {};
};

/// Writes the keys and every state table to a new file, and then puts that in the place of `path`.
/// Whatever goes wrong, `path` holds the old save or the new one.
TABULA_API Status save(const World& world, const std::filesystem::path& path,
                       const SaveOptions& options = {});
/// The bytes of such a file.
TABULA_API Result<Bytes> save_to_bytes(const World& world, const SaveOptions& options = {});

/// Takes a snapshot, and saves that on a thread of its own while the game goes on. It may outlive the world.
/// If SQLite is built or set for one thread, the constructor does the whole save.
class BackgroundSave {
public:
    /// Call it between frames. A save that is refused says so through `wait`.
    TABULA_API BackgroundSave(const World& world, const std::filesystem::path& path,
                              SaveOptions options = {});
    /// `other` may then only be assigned to or destroyed.
    TABULA_API BackgroundSave(BackgroundSave&& other) noexcept;
    /// Waits for this save first.
    TABULA_API BackgroundSave& operator=(BackgroundSave&& other) noexcept;
    /// Waits. An error that was not collected goes to `WorldOptions::on_error`.
    TABULA_API ~BackgroundSave();

    /// From 0 to 1.
    TABULA_API double progress() const;
    /// Whether `wait` would return at once.
    TABULA_API bool done() const;
    /// Asks it to stop. Unless it is done by then, `wait` says so and the old file stays.
    TABULA_API void cancel();
    /// The outcome. It also frees the snapshot.
    TABULA_API Status wait();

private:
    struct State;
    std::unique_ptr<State> state_;
};

// Loading

/// What may be given to a load, and to the reading of a part.
struct LoadOptions {
    /// Fails where the report would say `edited`.
    bool refuse_edited = false;
    /// May be empty.
    Progress progress = {};
    /// Setting this, from any thread, soon ends the reading with `ErrorCode::cancelled`, unless it is done by
    /// then.
    const std::atomic<bool>* cancel = nullptr;
};

/// Replaces the world's entities and state with a save's, and starts a new timeline. Tables that the world
/// lacks become run-time tables, so define the game's own first. If it fails, the world is unchanged.
TABULA_API Result<Report> load(World& world, const std::filesystem::path& path,
                               const LoadOptions& options = {});
/// The same for the bytes of a save.
TABULA_API Result<Report> load(World& world, std::span<const std::byte> bytes,
                               const LoadOptions& options = {});

/// A save's metadata. It reads nothing else, and so does not test the checksum.
TABULA_API Result<Metadata> read_metadata(const std::filesystem::path& path);
/// The same for the bytes of a save.
TABULA_API Result<Metadata> read_metadata(std::span<const std::byte> bytes);

/// Whether a file was written by `save`.
TABULA_API Result<bool> is_save(const std::filesystem::path& path);

/// Gives a new name to the last of these that is set. `column` may be a member that has several columns.
struct Rename {
    /// The table's old name.
    std::string table;
    /// The column's old name, or a path to a member inside a nested column: "state.Walk.target".
    std::string column = {};
    /// The enumerator's old name.
    std::string enumerator = {};
    /// The new name.
    std::string to;
};

/// What brings an older save up to one version of the game. It runs on the save's own tables.
struct Patch {
    /// From 1 up. A save notes the highest number that its game had, and a load applies the later ones.
    unsigned number = 0;
    /// In order. One whose table or column is not in the save does nothing.
    std::vector<Rename> renames = {};
    /// A script, which runs after the renames.
    std::string sql = {};
};

/// Add every patch before the first save or load.
TABULA_API Status add_patch(World& world, Patch patch);

// Merging

/// Reads the entities of a part or a whole save, for `World::merge`. It applies the world's patches and
/// converts the rows to the world's tables, as a load does, and leaves the world alone.
TABULA_API Result<WorldPart> read_part(const World& world, const std::filesystem::path& path,
                                       const LoadOptions& options = {});
/// The same for the bytes of a save.
TABULA_API Result<WorldPart> read_part(const World& world, std::span<const std::byte> bytes,
                                       const LoadOptions& options = {});

/// `read_part` and `World::merge` in one. If it fails, the world is unchanged.
TABULA_API Result<MergeReport> merge(World& world, const std::filesystem::path& path,
                                     const MergeOptions& options = {});
/// The same for the bytes of a save.
TABULA_API Result<MergeReport> merge(World& world, std::span<const std::byte> bytes,
                                     const MergeOptions& options = {});

/// Does `read_part` on a thread of its own while the game goes on. It may outlive the world. The rows'
/// default constructors run on that thread. If SQLite is built or set for one thread, the constructor does it
/// all.
class BackgroundRead {
public:
    /// It takes note of the world's tables and patches as they are now.
    TABULA_API BackgroundRead(const World& world, const std::filesystem::path& path,
                              LoadOptions options = {});
    /// The same for the bytes of a save, which it keeps.
    TABULA_API BackgroundRead(const World& world, Bytes bytes, LoadOptions options = {});
    /// `other` may then only be assigned to or destroyed.
    TABULA_API BackgroundRead(BackgroundRead&& other) noexcept;
    /// Ends this one first, as the destructor does.
    TABULA_API BackgroundRead& operator=(BackgroundRead&& other) noexcept;
    /// Cancels it, and waits. Any other error that was not collected goes to `WorldOptions::on_error`.
    TABULA_API ~BackgroundRead();

    /// From 0 to 1.
    TABULA_API double progress() const;
    /// Whether `wait` would return at once.
    TABULA_API bool done() const;
    /// Asks it to stop. Unless it is done by then, `wait` says so.
    TABULA_API void cancel();
    /// The part, or why there is none.
    TABULA_API Result<WorldPart> wait();

private:
    struct State;
    std::unique_ptr<State> state_;
};

// Importing

/// What may be given to an import.
struct ImportOptions {
    /// The table that a CSV file goes to. By default it is named after the file.
    std::string table = {};
    /// The column for each header that does not name its own. An empty name leaves the header out.
    std::map<std::string, std::string> columns = {};
    /// What parts the cells. This and the next two are for CSV, and are found from the file where they are 0.
    char delimiter = 0;
    /// A point or a comma.
    char decimal_mark = 0;
    /// The line with the columns' names, counted from 1.
    std::size_t header_line = 0;
    /// May be empty.
    Progress progress = {};
    /// Setting this, from any thread, soon ends the import with `ErrorCode::cancelled`, unless it is done by
    /// then.
    const std::atomic<bool>* cancel = nullptr;
    /// If so, every line of a CSV file is a row, from `header_line` on. Its cells go to the table's columns
    /// in their order or, in a new table, to `column_1`, `column_2` and so on.
    bool no_header = false;
    /// If so, cells beyond the header get columns of their own, and a cell whose quotes are wrong is taken as
    /// it is written. Otherwise either is an error.
    bool loose = false;
};

/// Reads a CSV file, or each table of any SQLite file. A table that the world lacks is made, one that it has
/// gains the rows, and a content table is reloaded by its unique key. If it fails, the world is unchanged.
TABULA_API Result<Report> import_file(World& world, const std::filesystem::path& path,
                                      const ImportOptions& options = {});
/// The same for a file's bytes. For CSV, `options.table` must be set.
TABULA_API Result<Report> import_bytes(World& world, std::span<const std::byte> bytes,
                                       const ImportOptions& options = {});

}  // namespace tabula
