#include "record/recording_file.hpp"

#include "save/replace_file.hpp"
#include "sqlite/world_files.hpp"

namespace tabula::detail {
namespace {

constexpr std::uint64_t recording_page_size = 16384;

Datum as_blob(std::span<const std::byte> bytes) {
    return Datum::bytes({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

std::span<const std::byte> bytes_in(Datum value) {
    return value.type == ValueType::bytes ? std::as_bytes(std::span(value.view()))
                                          : std::span<const std::byte>();
}

Status insert_block(Database& database, const Block& block) {
    const Bytes outline = write_outline(block);
    if (outline.size() + block.keys.size() + block.steps.size() >= max_value_size)
        return fail(ErrorCode::limit, "one step has more than {} bytes", max_value_size);
    return database.each(
        "INSERT INTO tabula_blocks VALUES (?, ?, ?, ?)",
        {Datum::integer(block.id), as_blob(outline), as_blob(block.keys), as_blob(block.steps)},
        [](SqliteRow) { return Status(); });
}

}  // namespace

Status RecordingFile::create(const std::filesystem::path& path, bool is_closed,
                             FunctionRef<Status(AddBlock)> fill) {
    return replace_database(path, [&](Database& database) -> Status {
        TABULA_TRY(database.execute(fmt::format(
            R"(PRAGMA page_size = {}; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
               PRAGMA application_id = {}; PRAGMA user_version = {};
               BEGIN;
               CREATE TABLE tabula_recording (is_closed INTEGER NOT NULL);
               INSERT INTO tabula_recording VALUES ({:d});
               CREATE TABLE tabula_blocks (id INTEGER PRIMARY KEY, outline BLOB, keys BLOB, steps BLOB))",
            recording_page_size, recording_application_id, recording_version, is_closed)));
        TABULA_TRY(fill([&](const Block& block) { return insert_block(database, block); }));
        return database.execute("COMMIT");
    });
}

Result<std::shared_ptr<RecordingFile>> RecordingFile::open_to_append(const std::filesystem::path& path,
                                                                     std::uint64_t max_bytes) {
    constexpr std::uint64_t most_pages = 0x3FFFFFFF;
    TABULA_LET(database, Database::open_to_write(path, true));
    // A journal that rolls back leaves one file to send, and takes no second copy of what is appended.
    TABULA_TRY(database.execute(
        fmt::format("PRAGMA journal_mode = DELETE; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF; "
                    "PRAGMA max_page_count = {}",
                    std::min(max_bytes / recording_page_size, most_pages))));
    std::error_code ignored;
    return std::make_shared<RecordingFile>(std::move(database), std::filesystem::absolute(path, ignored));
}

Result<std::shared_ptr<RecordingFile>> RecordingFile::open_to_read(const std::filesystem::path& path) {
    TABULA_LET(database, Database::open_to_read(path));
    std::error_code ignored;
    return checked(
        std::make_shared<RecordingFile>(std::move(database), std::filesystem::absolute(path, ignored)));
}

Result<std::shared_ptr<RecordingFile>> RecordingFile::open_to_read(Bytes bytes) {
    TABULA_LET(database, Database::open_to_read(bytes));
    return checked(std::make_shared<RecordingFile>(std::move(database), "", std::move(bytes)));
}

Result<std::shared_ptr<RecordingFile>> RecordingFile::checked(std::shared_ptr<RecordingFile> file) {
    TABULA_LET(id, file->database_.integer("PRAGMA application_id"));
    if (id != recording_application_id) return fail(ErrorCode::invalid, "this is not a recording");
    TABULA_LET(version, file->database_.integer("PRAGMA user_version"));
    if (version != recording_version)
        return fail(ErrorCode::invalid, "it has format {}, and this Tabula reads format {}", version,
                    recording_version);
    // Or a game that is still recording could not write.
    TABULA_TRY(file->database_.execute("COMMIT"));
    return file;
}

std::unique_lock<std::mutex> RecordingFile::use() {
    std::unique_lock lock(mutex_);
    database_.allowance() = allowance_;
    return lock;
}

Result<std::vector<BlockPtr>> RecordingFile::read_outlines() {
    const auto lock = use();
    std::vector<BlockPtr> blocks;
    TABULA_TRY(database_.each("SELECT rowid, outline FROM tabula_blocks ORDER BY rowid", {},
                              [&](SqliteRow row) -> Status {
                                  const std::int64_t id = to_integer(row[0]);
                                  const Block* const before = blocks.empty() ? nullptr : blocks.back().get();
                                  if (before != nullptr && id - 1 != before->id)
                                      return fail(ErrorCode::corrupt, "block {} is missing", before->id + 1);
                                  Result<Block> block = read_outline(bytes_in(row[1]), before);
                                  if (!block) return within(fmt::format("block {}", id), block.error());
                                  block->id = id;
                                  blocks.push_back(std::make_shared<const Block>(std::move(*block)));
                                  return {};
                              }));
    if (blocks.empty()) return fail(ErrorCode::corrupt, "it has no frames");
    return blocks;
}

Result<Bytes> RecordingFile::read(std::int64_t block, Part part) {
    const auto lock = use();
    std::optional<Bytes> found;
    TABULA_TRY(database_.each(
        fmt::format("SELECT {} FROM tabula_blocks WHERE rowid = ?", part == Part::keys ? "keys" : "steps"),
        {Datum::integer(block)}, [&](SqliteRow row) {
            const std::span<const std::byte> bytes = bytes_in(row[0]);
            found.emplace(bytes.begin(), bytes.end());
            return Status();
        }));
    if (!found)
        return fail(ErrorCode::not_found,
                    "the recorder has dropped it since, to stay within its limit; open the recording again");
    return std::move(*found);
}

Result<std::int64_t> RecordingFile::first_block() {
    const auto lock = use();
    return database_.integer("SELECT min(rowid) FROM tabula_blocks");
}

Result<bool> RecordingFile::is_closed() {
    const auto lock = use();
    TABULA_LET(closed, database_.integer("SELECT is_closed FROM tabula_recording"));
    return closed != 0;
}

Status RecordingFile::drop_and_append(std::int64_t first_kept, std::span<const BlockPtr> blocks) {
    const auto lock = use();
    const auto change = [&]() -> Status {
        TABULA_TRY(
            database_.execute(fmt::format("BEGIN; DELETE FROM tabula_blocks WHERE id < {}", first_kept)));
        for (const BlockPtr& block : blocks) TABULA_TRY(insert_block(database_, *block));
        return database_.execute("COMMIT");
    };
    Status changed = change();
    if (!changed) database_.execute("ROLLBACK").ok();  // SQLite may have done so by itself
    return changed;
}

Result<std::uint64_t> RecordingFile::used_bytes() {
    const auto lock = use();
    TABULA_LET(pages, database_.integer("PRAGMA page_count"));
    TABULA_LET(free, database_.integer("PRAGMA freelist_count"));
    return static_cast<std::uint64_t>(pages - free) * recording_page_size;
}

Status RecordingFile::close_recording() {
    const auto lock = use();
    return database_.execute("UPDATE tabula_recording SET is_closed = 1");
}

}  // namespace tabula::detail
