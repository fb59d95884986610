#include "save/save_reader.hpp"

#include <algorithm>
#include <limits>

#include "base/text.hpp"
#include "sqlite/file_schema.hpp"

namespace tabula::detail {
namespace {

/// The number that a special cell stands for. A cell that has been edited since is left as it is.
Datum special_value(Datum stored) {
    if (stored.type == ValueType::real) return stored.as.real == 0 ? Datum::real(-0.0) : stored;
    if (stored.type != ValueType::text) return stored;
    if (stored.view() == "NaN") return Datum::real(std::numeric_limits<double>::quiet_NaN());
    const std::optional<Datum> number = parse_number(stored.view());
    return number && number->type == ValueType::large_integer ? *number : stored;
}

Status decode_slots(Datum slots, std::span<std::uint32_t, page_slots> states) {
    if (slots.type != ValueType::bytes || slots.size % 4 != 0 || slots.size > 4 * page_slots)
        return fail(ErrorCode::corrupt, "its slots are damaged");
    std::ranges::fill(states, KeyPage::dead);
    for (std::size_t slot = 0; slot < slots.size / 4; ++slot) {
        const auto byte = [&](unsigned i) {
            return std::uint32_t{static_cast<unsigned char>(slots.as.data[slot * 4 + i])} << (i * 8);
        };
        states[slot] = byte(0) | byte(1) | byte(2) | byte(3);
        if (states[slot] == Entity::max_generation + 1)
            return fail(ErrorCode::corrupt, "it has an impossible generation");
    }
    return {};
}

}  // namespace

Status SaveReader::check_format() {
    TABULA_LET(id, database_.integer("PRAGMA application_id"));
    if (id == recording_application_id)
        return fail(ErrorCode::invalid,
                    "this is a recording and not a save; Recording::load loads one of its frames");
    if (id != application_id) return fail(ErrorCode::invalid, "this SQLite file is not a Tabula save");
    TABULA_LET(version, database_.integer("PRAGMA user_version"));
    if (version >= 1 && version <= format_version) return {};
    return fail(ErrorCode::invalid, "it has save format {}, and this version of Tabula reads formats 1 to {}",
                version, format_version);
}

Result<Metadata> SaveReader::read_metadata() {
    TABULA_TRY(check_format());
    Metadata metadata;
    TABULA_TRY(database_.each("SELECT name, value, is_number FROM tabula_metadata", {}, [&](SqliteRow row) {
        metadata[row.text(0)] = to_value(is_true(row[2]) ? special_value(row[1]) : row[1]);
        return Status();
    }));
    return metadata;
}

Status SaveReader::read_schema(std::vector<std::string>& notes) {
    TABULA_TRY(check_format());
    TABULA_TRY(read_own_tables());
    TABULA_LET(names, list_tables(database_, notes));
    if (names.size() > 2 * max_tables)
        return fail(ErrorCode::limit, "a world has at most {} tables", max_tables);
    is_part = std::ranges::count(names, "tabula_part") != 0;
    for (const std::string& name : names) {
        if (lower(name).starts_with("tabula_")) continue;
        if (const Status read = read_table(name, notes); !read)
            return within(fmt::format("table {}", name), read.error());
    }
    TABULA_LET(listed, database_.integer("SELECT count(*) FROM tabula_tables"));
    reshaped_ = reshaped_ || listed != std::ssize(tables);
    return {};
}

Status SaveReader::add_to_digest(std::string_view table, std::size_t width) {
    std::vector<Datum> values(width);
    return database_.each(fmt::format("SELECT * FROM {}", table), {}, [&](SqliteRow row) {
        row.read(values);
        digest_ += digest_of(mix(0, table), values);
        return Status();
    });
}

Status SaveReader::read_own_tables() {
    constexpr std::pair<std::string_view, std::size_t> widths[] = {
        {"tabula_metadata", 3},    {"tabula_tables", 3},  {"tabula_columns", 6},
        {"tabula_enumerators", 5}, {"tabula_rules", 2},   {"tabula_shapes", 2},
        {"tabula_pages", 3},       {"tabula_content", 3}, {"tabula_special_cells", 3}};
    for (const auto& own : widths) TABULA_TRY(add_to_digest(own.first, own.second));
    TABULA_TRY(database_.each("SELECT patch, checksum FROM tabula_save", {}, [&](SqliteRow row) -> Status {
        if (!std::in_range<unsigned>(to_integer(row[0])))
            return fail(ErrorCode::corrupt, "{} is no patch's number", describe(row[0]));
        patch = static_cast<unsigned>(to_integer(row[0]));
        checksum_ = static_cast<std::uint64_t>(to_integer(row[1])) - patch;
        return {};
    }));
    TABULA_TRY(database_.each("SELECT statement FROM tabula_rules ORDER BY position", {}, [&](SqliteRow row) {
        rules.push_back(row.text(0));
        return Status();
    }));
    return read_content_keys();
}

Status SaveReader::read_content_keys() {
    const auto add = [&](SqliteRow row) {
        content[{row.text(0), row.text(1)}] = Entity::from_id(to_integer(row[2]));
        return Status();
    };
    TABULA_TRY(database_.each("SELECT table_name, unique_key, entity FROM tabula_content", {}, add));
    TABULA_LET(has_digests,
               database_.integer("SELECT 1 FROM sqlite_schema WHERE name = 'tabula_content_digests'"));
    if (has_digests == 0) return {};
    TABULA_TRY(add_to_digest("tabula_content_digests", 3));
    return database_.each("SELECT table_name, digest, entity FROM tabula_content_digests", {}, add);
}

Result<std::optional<ColumnSpec>> SaveReader::read_column(const std::string& table, const std::string& name) {
    std::optional<ColumnSpec> column;
    TABULA_TRY(database_.each(
        "SELECT type, nullable, hidden, default_value FROM tabula_columns WHERE table_name = ? AND name = ?",
        {Datum::text(table), Datum::text(name)}, [&](SqliteRow row) -> Status {
            column = {name, ColumnType::any, is_true(row[1]), {}, is_true(row[2]), to_value(row[3])};
            if (!read_saved_type(row.text(0), *column))
                return fail(ErrorCode::corrupt, "column {} has the unknown type {}", quote(name),
                            describe(row[0]));
            return {};
        }));
    if (!column || kind_of(column->type) != TypeKind::whole) return column;
    TABULA_TRY(
        database_.each("SELECT name, value FROM tabula_enumerators WHERE table_name = ? AND column_name = ? "
                       "ORDER BY position",
                       {Datum::text(table), Datum::text(name)}, [&](SqliteRow row) {
                           column->enumerators.push_back({row.text(0), to_integer(row[1])});
                           return Status();
                       }));
    return column;
}

Status SaveReader::read_table(const std::string& name, std::vector<std::string>& notes) {
    TableSpec& spec = tables.emplace_back(TableSpec{name});
    bool listed = false;
    TABULA_TRY(database_.each("SELECT singleton, hidden_key FROM tabula_tables WHERE name = ?",
                              {Datum::text(name)}, [&](SqliteRow row) {
                                  listed = true;
                                  spec.singleton = is_true(row[0]);
                                  spec.hidden_key = is_true(row[1]);
                                  return Status();
                              }));
    TABULA_LET(columns, list_columns(database_, name, notes));
    if (std::erase_if(columns, [](const FileColumn& column) { return same_name(column.name, key_column); }) ==
        0) {
        if (listed && !spec.singleton) return fail(ErrorCode::corrupt, "its column \"entity\" is gone");
        keyless_.insert(name);
        spec.hidden_key = true;
    }
    std::vector<FileColumn> added;
    for (const FileColumn& column : columns) {
        TABULA_LET(known, read_column(name, column.name));
        known ? spec.columns.push_back(std::move(*known)) : added.push_back(column);
    }
    TABULA_LET(inferred, infer_columns(database_, name, added));
    spec.columns.insert(spec.columns.end(), inferred.begin(), inferred.end());
    if (!listed) {
        notes.push_back(fmt::format("table {} was added to the file after it was saved", name));
        TABULA_LET(declared,
                   list_rules(database_, name, false, [](const std::string& column) { return column; }));
        rules.insert(rules.end(), declared.begin(), declared.end());
    }
    reshaped_ = reshaped_ || !listed || !added.empty();
    return {};
}

Status SaveReader::read_keys(Keys& keys) {
    std::map<std::int64_t, std::vector<std::string>> names;
    TABULA_TRY(database_.each("SELECT shape, table_name FROM tabula_shapes", {}, [&](SqliteRow row) {
        names[to_integer(row[0])].push_back(row.text(1));
        return Status();
    }));
    std::map<std::int64_t, Shape*> shapes;
    return database_.each(
        "SELECT page, shape, slots FROM tabula_pages ORDER BY page", {}, [&](SqliteRow row) -> Status {
            const std::int64_t page = to_integer(row[0]);
            if (page >= keys.max_pages())
                return fail(ErrorCode::limit,
                            "its page {} lies beyond this world's slots; raise WorldOptions::max_entities",
                            page);
            std::uint32_t states[page_slots];
            const Status decoded = page < keys.page_count() ? fail(ErrorCode::corrupt, "it is out of place")
                                                            : decode_slots(row[2], states);
            if (!decoded) return within(fmt::format("page {} of tabula_pages", page), decoded.error());
            Shape*& shape = shapes[to_integer(row[1])];
            if (shape == nullptr) shape = &keys.shape(names[to_integer(row[1])]);
            keys.restore_page(static_cast<std::uint32_t>(page), states, *shape);
            allowance().spend(Allowance::page_cost(static_cast<std::uintmax_t>(page)));
            return {};
        });
}

Status SaveReader::read_rows(const TableSpec& table, FunctionRef<Status(std::span<Datum>)> fn) {
    std::multimap<std::int64_t, std::size_t> special;
    std::map<std::string, std::size_t> places;
    const bool keyless = keyless_.contains(table.name);
    std::string sql = keyless ? "SELECT NULL" : "SELECT entity";
    for (const ColumnSpec& column : table.columns) {
        sql.append(", ").append(quote(column.name));
        places.emplace(column.name, places.size() + 1);
    }
    TABULA_TRY(database_.each("SELECT entity, column_name FROM tabula_special_cells WHERE table_name = ?",
                              {Datum::text(table.name)}, [&](SqliteRow row) {
                                  const auto place = places.find(row.text(1));
                                  if (place != places.end())
                                      special.emplace_hint(special.end(), to_integer(row[0]), place->second);
                                  return Status();
                              }));
    sql += fmt::format(" FROM {} NOT INDEXED{}", quote(table.name), keyless ? "" : " ORDER BY entity");
    TABULA_LET(rows, database_.prepare(sql));
    std::vector<Datum> values(table.columns.size() + 1);
    const std::uint64_t seed = mix(0, table.name);
    auto next = special.begin();
    return rows.each([&] {
        rows.read(values);
        digest_ += digest_of(seed, std::span(values).subspan(keyless ? 1 : 0));
        for (; next != special.end() && next->first <= values[0].as.integer; ++next) {
            if (next->first == values[0].as.integer)
                values[next->second] = special_value(values[next->second]);
        }
        return allowance().is_spent() ? allowance().check() : fn(values);
    });
}

}  // namespace tabula::detail
