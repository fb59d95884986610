// SQLite's JSON functions.
//
// SQLite marks a text that a JSON function made, and puts it into other JSON without quotes. Here the binder
// does that: it turns each value that is to go into JSON into its JSON text first.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "expr/builtins.hpp"
#include "expr/json_path.hpp"

namespace tabula::detail {
namespace {

Datum give_json(const Call& call, std::string_view source) {
    if (!call.context.admit_text(source.size()) || !call.context.admit(call.text.bytes() + source.size()))
        return {};
    std::string json;
    append_minified(json, source);
    return Datum::text(call.text.copy(json));
}

/// Of an argument that the binder has made JSON.
std::string_view json_of(Datum value) { return value.is_null() ? "null" : value.view(); }

Datum quoted_value(const Call& call, Datum value) {
    if (value.type == ValueType::bytes)
        call.context.fail(fail(ErrorCode::mismatch, "JSON cannot hold a blob; use hex()"));
    if (equals_nothing(value)) return Datum::text("null");
    if (value.type == ValueType::real && std::isinf(value.as.real))
        return Datum::text(value.as.real < 0 ? "-9e999" : "9e999");
    // SQLite keeps only 15 digits of a real, which would change a value that is written back.
    if (value.is_number()) return Datum::text(call.text.copy(to_literal(value)));
    std::string json;
    append_json_text(json, value.view());
    return give_json(call, json);
}

Datum json_quote(const Call& call) { return quoted_value(call, call[0]); }

Datum json_valid(const Call& call) {
    NumberText buffer;
    return Datum::boolean(JsonDocument().parse(to_text(call[0], buffer)).ok());
}

/// Calls `fn` with the value at the path in the second argument, if there is one.
template <class Fn> Datum with_json_at(const Call& call, std::optional<Datum> path, Fn fn) {
    JsonArguments given(call.context);
    if (!given.read_json(call[0]) || (path && !given.read_path(*path))) return {};
    const std::optional<JsonValue> found = given.path.find(given.document.root(), call.text);
    return found ? keep(fn(*found), call.text) : Datum{};
}

std::optional<Datum> optional_path(const Call& call) {
    return call.args.size() > 1 ? std::optional(call[1]) : std::nullopt;
}

/// The right side of an arrow may be just a name or an index.
Datum arrow_path(const Call& call) {
    const std::string_view text = apply_affinity(call[1], Affinity::text, call.text).view();
    if (text.starts_with('$')) return Datum::text(text);
    const std::string path = !text.empty() && is_digit(text[0]) ? fmt::format("$[{}]", text)
                             : text.starts_with('[')            ? fmt::format("${}", text)
                                                                : fmt::format("$.{}", text);
    return Datum::text(call.text.copy(path));
}

Datum json_minified(const Call& call) {
    return with_json_at(call, {}, [&](JsonValue value) { return give_json(call, value.source()); });
}

Datum json_arrow(const Call& call) {
    return with_json_at(call, arrow_path(call),
                        [&](JsonValue value) { return give_json(call, value.source()); });
}

Datum json_long_arrow(const Call& call) {
    return with_json_at(call, arrow_path(call), [&](JsonValue value) { return value.to_datum(call.text); });
}

Datum json_type(const Call& call) {
    return with_json_at(call, optional_path(call),
                        [](JsonValue value) { return Datum::text(name_of(value.type())); });
}

Datum json_array_length(const Call& call) {
    return with_json_at(call, optional_path(call), [](JsonValue value) {
        return Datum::from_unsigned(value.type() == JsonType::array ? value.size() : 0);
    });
}

/// With several paths it gives an array of their values.
template <bool AsJson> Datum json_extract(const Call& call) {
    if (call.args.size() == 2) {
        return with_json_at(call, call[1], [&](JsonValue value) {
            const Datum plain = value.to_datum(call.text);
            return AsJson && !value.is_container() && !plain.is_null() ? quoted_value(call, plain) : plain;
        });
    }
    JsonArguments given(call.context);
    if (!given.read_json(call[0])) return {};
    std::string json;
    for (const Datum path : call.args.subspan(1)) {
        if (!given.read_path(path) || !call.context.admit(json.size())) return {};
        const std::optional<JsonValue> found = given.path.find(given.document.root(), call.text);
        json.append(json.empty() ? "[" : ",").append(found ? found->source() : "null");
    }
    return give_json(call, json + ']');
}

Datum json_array(const Call& call) {
    std::string json = "[";
    for (const Datum value : call.args) json.append(json.size() == 1 ? "" : ",").append(json_of(value));
    return give_json(call, json + ']');
}

Datum json_object(const Call& call) {
    std::string json = "{";
    for (std::size_t i = 0; i < call.args.size(); i += 2) {
        if (i + 1 == call.args.size() || call[i].type != ValueType::text) {
            call.context.fail(fail(ErrorCode::invalid, "json_object() takes pairs of a text and a value"));
            return {};
        }
        if (i != 0) json += ',';
        append_json_text(json, call[i].view());
        json.append(":").append(json_of(call[i + 1]));
    }
    return give_json(call, json + '}');
}

/// Some of a JSON text, and what takes its place.
struct Splice {
    std::string_view old;
    std::string text;
};

/// Adds the value at the end of a container, inside what the rest of the path calls for. Nothing if that is
/// not the very next index of an array, or a name in an object.
std::optional<Splice> addition(const JsonPlace& place, std::string_view value) {
    std::string opening;
    std::string closing;
    std::size_t size = place.value.size();
    if (place.value.type() != (place.rest[0].name ? JsonType::object : JsonType::array)) return std::nullopt;
    if (size != 0) opening = ",";
    for (const JsonStep& step : place.rest) {
        if (&step != place.rest.data()) {
            opening += step.name ? '{' : '[';
            closing.insert(0, 1, step.name ? '}' : ']');
            size = 0;
        }
        if (!step.name && step.index_in(size) != size) return std::nullopt;
        if (!step.name) continue;
        append_json_text(opening, *step.name);
        opening += ':';
    }
    const std::string_view source = place.value.source();
    return Splice{source.substr(source.size() - 1, 0), opening.append(value).append(closing)};
}

/// The container without one of its values.
Splice removal(JsonValue container, JsonValue removed) {
    const bool has_names = container.type() == JsonType::object;
    std::string kept;
    for (JsonValue inner = container.first(); inner != container.after(); inner = inner.after()) {
        const std::string_view name = has_names ? std::exchange(inner, inner.after()).source() : "";
        if (inner != removed)
            kept.append(kept.empty() ? "" : ",")
                .append(name)
                .append(has_names ? ":" : "")
                .append(inner.source());
    }
    return {container.source().substr(1, container.source().size() - 2), kept};
}

enum class JsonEdit : std::uint8_t { set, insert, replace, remove };

template <JsonEdit Edit> Datum json_edit(const Call& call) {
    constexpr std::size_t step = Edit == JsonEdit::remove ? 1 : 2;
    if ((call.args.size() - 1) % step != 0)
        call.context.fail(fail(ErrorCode::invalid, "{}() takes JSON, and then pairs of a path and a value",
                               call.function.name));
    if (call[0].is_null()) return {};
    std::string json(apply_affinity(call[0], Affinity::text, call.text).view());
    JsonArguments given(call.context);
    for (std::size_t at = 1; given.read_json(Datum::text(json)); at += step) {
        if (at == call.args.size()) return give_json(call, json);
        if (call[at].is_null()) continue;
        if (!given.read_path(call[at])) break;
        const JsonPlace place = given.path.follow(given.document.root(), call.text);
        std::optional<Splice> splice;
        if (!place.rest.empty()) {
            if (Edit == JsonEdit::set || Edit == JsonEdit::insert)
                splice = addition(place, json_of(call[at + 1]));
        } else if (Edit == JsonEdit::remove) {
            if (!place.parent) break;
            splice = removal(*place.parent, place.value);
        } else if (Edit != JsonEdit::insert) {
            splice = {place.value.source(), std::string(json_of(call[at + 1]))};
        }
        if (splice)
            json.replace(static_cast<std::size_t>(splice->old.data() - json.data()), splice->old.size(),
                         splice->text);
    }
    return {};
}

constexpr Function json_family[] = {
    {"json", 1, 1, true, json_minified},
    {"->", 2, 2, true, json_arrow},
    {"->>", 2, 2, true, json_long_arrow},
    {"json_array", 0, Function::any_count, false, json_array},
    {"json_array_length", 1, 2, true, json_array_length},
    {"json_extract", 2, Function::any_count, true, json_extract<false>},
    {"json_insert", 1, Function::any_count, false, json_edit<JsonEdit::insert>},
    {"json_object", 0, Function::any_count, false, json_object},
    {"json_quote", 1, 1, false, [](const Call& call) { return Datum::text(json_of(call[0])); }},
    {"json_remove", 1, Function::any_count, true, json_edit<JsonEdit::remove>},
    {"json_replace", 1, Function::any_count, false, json_edit<JsonEdit::replace>},
    {"json_set", 1, Function::any_count, false, json_edit<JsonEdit::set>},
    {"json_type", 1, 2, true, json_type},
    {"json_valid", 1, 1, false, json_valid},
};

constexpr Function value_as_json = {"json_quote", 1, 1, true, json_quote};
constexpr Function extract_as_json = {"json_extract", 2, Function::any_count, true, json_extract<true>};

bool is_json_function(const Function& function, std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, function.name) != 0 && find_builtin(function.name) == &function;
}

}  // namespace

std::span<const Function> json_functions() { return json_family; }

bool puts_into_json(const Function& function, std::size_t argument) {
    if (is_json_function(function, {"json_set", "json_insert", "json_replace"}))
        return argument != 0 && argument % 2 == 0;
    return is_json_function(function, {"json_array", "json_quote"}) ||
           (is_json_function(function, {"json_object"}) && argument % 2 == 1);
}

const Function* giving_json(const Function& function) {
    if (is_json_function(function, {"json_extract"})) return &extract_as_json;
    const bool gives_json =
        is_json_function(function, {"json", "->", "json_array", "json_insert", "json_object", "json_quote",
                                    "json_remove", "json_replace", "json_set"});
    return gives_json ? &function : nullptr;
}

const Function& json_of_value() { return value_as_json; }

}  // namespace tabula::detail
