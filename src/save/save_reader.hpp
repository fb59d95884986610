#pragma once

#include <set>

#include "save/saved_world.hpp"

namespace tabula::detail {

/// A save file, which may have been edited in any way that SQLite allows.
class SaveReader final : public SavedWorld {
public:
    explicit SaveReader(Database& database) : database_(database) {}

    /// Each of these first checks that it is a save, of a format that is known.
    Result<Metadata> read_metadata();
    /// Sets `tables` and the members below.
    Status read_schema(std::vector<std::string>& notes);

    Status read_keys(Keys& keys) override;
    Status read_rows(const TableSpec& table, FunctionRef<Status(std::span<Datum>)> fn) override;

    /// Known once every table's rows have been read.
    bool edited() const { return reshaped_ || digest_ != checksum_; }
    Allowance& allowance() const { return database_.allowance(); }

    unsigned patch = 0;
    bool is_part = false;
    std::vector<std::string> rules;
    ContentKeys content;

private:
    Status check_format();
    Status add_to_digest(std::string_view table, std::size_t width);
    Status read_own_tables();
    Status read_content_keys();
    Status read_table(const std::string& name, std::vector<std::string>& notes);
    Result<std::optional<ColumnSpec>> read_column(const std::string& table, const std::string& name);

    Database& database_;
    std::uint64_t checksum_ = 0;
    std::uint64_t digest_ = 0;
    /// Whether a table or a column has been added or dropped.
    bool reshaped_ = false;
    std::set<std::string> keyless_;
};

}  // namespace tabula::detail
