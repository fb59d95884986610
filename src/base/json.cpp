#include "base/json.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tabula::detail {
namespace {

constexpr std::string_view escape_letters = "\"\\/bfnrt";
constexpr std::string_view escaped_characters = "\"\\/\b\f\n\r\t";

bool is_json_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

/// The number that the four hex digits at the start of the text spell.
std::optional<char32_t> code_unit(std::string_view text) {
    unsigned unit = 0;
    if (text.size() < 4 || std::from_chars(text.data(), text.data() + 4, unit, 16).ptr != text.data() + 4)
        return std::nullopt;
    return unit;
}

Error too_deep() { return fail(ErrorCode::limit, "the JSON is nested more than {} deep", max_json_depth); }
Error too_long() { return fail(ErrorCode::limit, "the JSON is longer than {} bytes", max_json_size); }

/// Calls `fn(character, is_in_string)` for each byte of valid JSON.
template <class Fn> void each_json_byte(std::string_view json, Fn fn) {
    bool in_string = false;
    bool escaped = false;
    for (const char c : json) {
        fn(c, in_string);
        if (c == '"' && !escaped) in_string = !in_string;
        escaped = c == '\\' && !escaped;
    }
}

class JsonScanner {
public:
    JsonScanner(std::string_view text, std::vector<JsonNode>& nodes) : text_(text), nodes_(nodes) {}

    Status run() {
        do {
            if (is_in(JsonType::object)) {
                if (next() != '"' || !scalar()) return expected("a name in double quotes");
                if (!accept(':')) return expected("a colon");
            }
            if (const char c = next(); c == '[' || c == '{') {
                if (depth_ == max_json_depth) return too_deep();
                open(c == '[' ? JsonType::array : JsonType::object);
                if (next() != closer()) continue;
            } else if (!scalar()) {
                return expected("a value");
            }
            while (depth_ != 0 && accept(closer())) close();
            if (depth_ != 0 && !accept(',')) return expected(fmt::format("a comma or {}", closer()));
        } while (depth_ != 0);
        next();
        return at_ == text_.size() ? Status() : expected("the end");
    }

private:
    Error expected(std::string_view what) const {
        return fail(
            ErrorCode::mismatch, "malformed JSON: expected {} at byte {}, {}", what, at_ + 1,
            at_ < text_.size() ? "before " + printable(abbreviate(text_.substr(at_), 20)) : "its end");
    }

    char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }
    /// The next character that is not space.
    char next() {
        while (is_json_space(peek())) ++at_;
        return peek();
    }
    bool accept(char c) {
        if (next() != c) return false;
        ++at_;
        return true;
    }

    bool is_in(JsonType type) const { return depth_ != 0 && nodes_[open_[depth_ - 1]].type == type; }
    char closer() const { return is_in(JsonType::array) ? ']' : '}'; }
    void open(JsonType type) {
        open_[depth_++] = static_cast<std::uint32_t>(nodes_.size());
        nodes_.push_back({type, at_++, 0, 0});
    }
    void close() {
        const std::uint32_t index = open_[--depth_];
        nodes_[index].length = at_ - nodes_[index].start;
        nodes_[index].extent = static_cast<std::uint32_t>(nodes_.size()) - index;
    }

    bool scalar() {
        const std::uint32_t start = at_;
        const std::optional<JsonType> type = peek() == '"'                       ? string()
                                             : peek() == '-' || is_digit(peek()) ? number()
                                                                                 : word();
        if (type) nodes_.push_back({*type, start, at_ - start, 1});
        return type.has_value();
    }

    std::optional<JsonType> word() {
        for (const JsonType type : {JsonType::null, JsonType::falsehood, JsonType::truth}) {
            if (!text_.substr(at_).starts_with(name_of(type))) continue;
            at_ += static_cast<std::uint32_t>(name_of(type).size());
            return type;
        }
        return std::nullopt;
    }

    std::optional<JsonType> string() {
        for (++at_; peek() != '"'; ++at_) {
            if (static_cast<unsigned char>(peek()) < ' ') return std::nullopt;
            if (peek() != '\\') continue;
            ++at_;
            const bool is_escape = peek() == 'u' ? code_unit(text_.substr(at_ + 1)).has_value()
                                                 : escape_letters.find(peek()) != std::string_view::npos;
            if (!is_escape) return std::nullopt;
        }
        ++at_;
        return JsonType::text;
    }

    bool digits() {
        const std::uint32_t start = at_;
        while (is_digit(peek())) ++at_;
        return at_ != start;
    }

    std::optional<JsonType> number() {
        JsonType type = JsonType::integer;
        if (peek() == '-') ++at_;
        if (peek() == '0') {
            ++at_;
        } else if (!digits()) {
            return std::nullopt;
        }
        if (peek() == '.') {
            ++at_;
            if (!digits()) return std::nullopt;
            type = JsonType::real;
        }
        if (lower(peek()) != 'e') return type;
        ++at_;
        if (peek() == '+' || peek() == '-') ++at_;
        return digits() ? std::optional(JsonType::real) : std::nullopt;
    }

    std::string_view text_;
    std::vector<JsonNode>& nodes_;
    std::uint32_t at_ = 0;
    /// The nodes of the arrays and objects that have not ended yet.
    std::uint32_t open_[max_json_depth];
    std::size_t depth_ = 0;
};

/// Takes \uXXXX off the text, and a second if the two are a surrogate pair.
char32_t take_escaped_character(std::string_view& text) {
    const char32_t unit = code_unit(text.substr(2)).value_or(0);
    text.remove_prefix(6);
    const char32_t low = text.starts_with("\\u") ? code_unit(text.substr(2)).value_or(0) : 0;
    if ((unit & 0xFC00) != 0xD800 || (low & 0xFC00) != 0xDC00) return unit;
    text.remove_prefix(6);
    return 0x10000 + ((unit & 0x3FF) << 10) + (low & 0x3FF);
}

}  // namespace

std::string_view name_of(JsonType type) {
    constexpr std::string_view names[] = {"null", "false", "true",  "integer",
                                          "real", "text",  "array", "object"};
    return names[static_cast<unsigned>(type)];
}

std::size_t JsonValue::size() const {
    std::size_t nodes = 0;
    for (JsonValue inner = first(); inner != after(); inner = inner.after()) ++nodes;
    return type() == JsonType::object ? nodes / 2 : nodes;
}

std::string_view JsonValue::text(Arena& arena) const {
    std::string_view rest = source().substr(1, source().size() - 2);
    if (rest.find('\\') == std::string_view::npos) return rest;
    std::string plain;
    while (!rest.empty()) {
        if (rest.starts_with("\\u")) {
            append_character(plain, take_escaped_character(rest));
        } else if (rest[0] == '\\') {
            plain += escaped_characters[escape_letters.find(rest[1])];
            rest.remove_prefix(2);
        } else {
            plain += rest[0];
            rest.remove_prefix(1);
        }
    }
    return arena.copy(plain);
}

Datum JsonValue::to_datum(Arena& arena) const {
    switch (type()) {
    case JsonType::null: return {};
    case JsonType::falsehood:
    case JsonType::truth: return Datum::boolean(type() == JsonType::truth);
    case JsonType::integer:
    case JsonType::real: return parse_number(source()).value_or(Datum{});
    case JsonType::text: return Datum::text(text(arena));
    default: break;
    }
    std::string json;
    append_minified(json, source());
    return Datum::text(arena.copy(json));
}

std::optional<JsonValue> JsonValue::member(std::string_view name, Arena& arena) const {
    if (type() != JsonType::object) return std::nullopt;
    for (JsonValue key = first(); key != after(); key = key.after().after()) {
        if (key.text(arena) == name) return key.after();
    }
    return std::nullopt;
}

std::optional<JsonValue> JsonValue::element(std::size_t index) const {
    if (type() != JsonType::array) return std::nullopt;
    for (JsonValue inner = first(); inner != after(); inner = inner.after()) {
        if (index-- == 0) return inner;
    }
    return std::nullopt;
}

Status JsonDocument::parse(std::string_view text) {
    text_ = text;
    nodes_.clear();
    return text.size() > max_json_size ? too_long() : JsonScanner(text, nodes_).run();
}

void append_json_text(std::string& json, std::string_view text) {
    json += '"';
    for (const char c : text) {
        if (static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\') {
            json += c;
        } else if (const std::size_t known = escaped_characters.find(c); known != std::string_view::npos) {
            json.append(1, '\\').append(1, escape_letters[known]);
        } else {
            fmt::format_to(std::back_inserter(json), "\\u{:04x}", static_cast<unsigned>(c));
        }
    }
    json += '"';
}

void append_minified(std::string& json, std::string_view source) {
    each_json_byte(source, [&](char c, bool is_in_string) {
        if (is_in_string || !is_json_space(c)) json += c;
    });
}

Status check_json_limits(std::string_view json) {
    if (json.size() > max_json_size) return too_long();
    if (json.size() <= 2 * max_json_depth) return {};
    std::size_t depth = 0;
    std::size_t deepest = 0;
    each_json_byte(json, [&](char c, bool is_in_string) {
        if (!is_in_string && (c == '[' || c == '{')) deepest = std::max(deepest, ++depth);
        if (!is_in_string && (c == ']' || c == '}')) --depth;
    });
    return deepest > max_json_depth ? too_deep() : Status();
}

}  // namespace tabula::detail
