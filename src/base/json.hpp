// Reads JSON into a flat list of nodes, and writes its strings and numbers.
//
// Nested columns and SQL's JSON functions share this reader. It does not recurse, and it leaves strings and
// numbers as they are written until someone asks for them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tabula/result.hpp>

#include "base/datum.hpp"

namespace tabula::detail {

inline constexpr std::size_t max_json_size = std::size_t{1} << 28;
/// Of arrays and objects inside each other.
inline constexpr std::size_t max_json_depth = 200;

enum class JsonType : std::uint8_t { null, falsehood, truth, integer, real, text, array, object };

/// As SQL's json_type() gives it.
std::string_view name_of(JsonType type);

struct JsonNode {
    JsonType type;
    /// Its place in the text.
    std::uint32_t start;
    std::uint32_t length;
    /// How many nodes it has, with itself. Those inside it follow it, and in an object each name is one.
    std::uint32_t extent;
};

/// One value of a document. It is valid while the document and its text are unchanged.
class JsonValue {
public:
    JsonValue(const JsonNode* node, const char* text) : node_(node), text_(text) {}

    JsonType type() const { return node_->type; }
    bool is_container() const { return type() >= JsonType::array; }
    /// As it is written.
    std::string_view source() const { return {text_ + node_->start, node_->length}; }
    /// Of an array or an object.
    std::size_t size() const;

    /// The nodes inside it go from `first` up to `after`, and each one's `after` is the next.
    JsonValue first() const { return {node_ + 1, text_}; }
    JsonValue after() const { return {node_ + node_->extent, text_}; }
    bool operator==(const JsonValue&) const = default;
    std::ptrdiff_t nodes_after(JsonValue earlier) const { return node_ - earlier.node_; }

    /// Of a string, without its escapes. It may lie in `arena`.
    TABULA_API std::string_view text(Arena& arena) const;
    /// As SQL takes it: true is 1, and an array or an object is its JSON.
    TABULA_API Datum to_datum(Arena& arena) const;

    /// Of an object, the first with this name.
    std::optional<JsonValue> member(std::string_view name, Arena& arena) const;
    std::optional<JsonValue> element(std::size_t index) const;

private:
    const JsonNode* node_;
    const char* text_;
};

class JsonDocument {
public:
    /// The error names the byte at which the text stops being JSON.
    TABULA_API Status parse(std::string_view text);
    JsonValue root() const { return {nodes_.data(), text_.data()}; }

private:
    std::string_view text_;
    std::vector<JsonNode> nodes_;
};

/// With its quotes. Bytes that are not UTF-8 stay as they are, as in SQLite.
TABULA_API void append_json_text(std::string& json, std::string_view text);
/// Without the space between its tokens.
void append_minified(std::string& json, std::string_view source);
/// Fails if the reader would refuse this JSON for its size or its depth.
TABULA_API Status check_json_limits(std::string_view json);

}  // namespace tabula::detail
