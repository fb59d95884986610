// Loads a member whose columns have changed shape since the save was written.
//
// An array or a struct is flattened into `tiles_0, tiles_1, ...`, or is the one column `tiles`. A game goes
// from one to the other with TABULA_WHOLE, by making the member a vector or an optional, or by growing wide.
// The names tell which values belong together, so no patch is needed.
#pragma once

#include <map>

#include "catalog/nested_json.hpp"
#include "catalog/schema.hpp"

namespace tabula::detail {

class Reshaping {
public:
    /// Both must outlive it.
    Reshaping(const Schema& saved, const Schema& game);

    bool is_needed() const { return !handled_.empty(); }
    /// Whether it reads this column of the save, or writes this one of the game.
    bool handles(const Column& column) const { return handled_.contains(&column); }

    using Write = FunctionRef<Status(const Column&, Datum)>;
    /// Calls `write` for the game's columns, given a value for each saved one.
    Status convert(std::span<const Datum> values, Write write);
    /// What was converted, and what had no place, as sentences.
    void add_notes(std::vector<std::string>& notes) const;

private:
    /// A part of a member in the save: one column, or else the parts within it.
    struct Part {
        /// Empty for an element.
        std::string name;
        const Column* column = nullptr;
        std::vector<Part> parts = {};
        bool is_bytes = false;
    };

    std::optional<Part> find_flattened(const std::string& name, const NestedType& type);
    std::optional<Part> find_elements(const std::string& name, const NestedType& element);
    Result<std::string> gather_bytes(const Part& part, std::span<const Datum> values) const;
    Status gather_json(const Part& part, std::span<const Datum> values, std::string& json) const;
    Status scatter_bytes(const std::string& name, std::string_view bytes, Write write);
    Status scatter_json(const std::string& name, JsonValue json, Write write);
    Status scatter_value(const std::string& name, Datum value, Write write);
    Datum value_of(const Column& saved, std::span<const Datum> values) const;

    const Schema& saved_;
    const Schema& game_;
    /// The columns that only one side has, by their names in lower case.
    std::map<std::string, const Column*> only_saved_;
    std::map<std::string, const Column*> only_in_game_;
    std::set<const Column*> handled_;
    std::vector<std::pair<const Column*, Part>> gathered_;
    std::vector<const Column*> scattered_;
    std::optional<std::string> first_left_out_;
};

}  // namespace tabula::detail
