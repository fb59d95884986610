// Paths into JSON, as SQLite writes them: $.items[0].name, $."two words" and $[#-1].
#pragma once

#include <optional>

#include "base/json.hpp"
#include "expr/context.hpp"

namespace tabula::detail {

struct JsonStep {
    /// Empty for an index.
    std::optional<std::string_view> name = {};
    std::size_t index = 0;
    /// Whether the index counts back from the array's size.
    bool from_end = false;

    /// Nothing if it lies before the start of an array of that size.
    std::optional<std::size_t> index_in(std::size_t size) const {
        if (!from_end) return index;
        return index <= size ? std::optional(size - index) : std::nullopt;
    }
};

/// How far a path leads.
struct JsonPlace {
    JsonValue value;
    /// The steps from there on, for which the JSON has nothing.
    std::span<const JsonStep> rest;
    /// The array or the object that holds it, unless it is the whole.
    std::optional<JsonValue> parent = {};
};

class JsonPath {
public:
    Status parse(std::string_view text);
    JsonPlace follow(JsonValue whole, Arena& arena) const;
    /// Nothing if the JSON has no value there.
    std::optional<JsonValue> find(JsonValue whole, Arena& arena) const;

private:
    std::vector<JsonStep> steps_;
};

/// Reads SQL's values as JSON and as a path. After a failure, which goes to the context, its functions return
/// false.
class JsonArguments {
public:
    explicit JsonArguments(Context& context) : context_(context) {}

    /// A text must outlive its use here.
    bool read_json(Datum value);
    bool read_path(Datum value);

    JsonDocument document;
    JsonPath path;

private:
    bool passes(const Status& status);

    Context& context_;
    NumberText json_number_;
    NumberText path_number_;
};

}  // namespace tabula::detail
