#include "expr/json_path.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tabula::detail {
namespace {

/// These take a step off the text, after its dot or its bracket. They return false if it is malformed.
bool take_name(std::string_view& text, JsonStep& step) {
    const bool is_quoted = text.starts_with('"');
    const std::size_t end = is_quoted ? text.find('"', 1) : std::min(text.find_first_of(".["), text.size());
    if (end == std::string_view::npos || end == 0) return false;
    step.name = is_quoted ? text.substr(1, end - 1) : text.substr(0, end);
    text.remove_prefix(is_quoted ? end + 1 : end);
    return true;
}

bool take_index(std::string_view& text, JsonStep& step) {
    const std::size_t end = text.find(']');
    if (end == std::string_view::npos) return false;
    std::string_view digits = text.substr(0, end);
    text.remove_prefix(end + 1);
    step.from_end = digits == "#" || digits.starts_with("#-");
    if (digits == "#") return true;
    if (step.from_end) digits.remove_prefix(2);
    if (digits.empty() || !std::ranges::all_of(digits, is_digit)) return false;
    step.index = ~std::size_t{0};  // which a number that is too large leaves
    std::from_chars(digits.data(), digits.data() + digits.size(), step.index);
    return true;
}

}  // namespace

Status JsonPath::parse(std::string_view text) {
    steps_.clear();
    if (!text.starts_with('$'))
        return fail(ErrorCode::invalid, "the JSON path {} does not start with $",
                    describe(Datum::text(text)));
    for (std::string_view rest = text.substr(1); !rest.empty();) {
        const std::string_view start = rest;
        rest.remove_prefix(1);
        JsonStep& step = steps_.emplace_back();
        if (start[0] == '.' ? !take_name(rest, step) : start[0] != '[' || !take_index(rest, step)) {
            return fail(ErrorCode::invalid, "the JSON path {} is malformed at {}",
                        describe(Datum::text(text)), describe(Datum::text(start)));
        }
        if (steps_.size() > max_json_depth)
            return fail(ErrorCode::limit, "a JSON path has at most {} steps", max_json_depth);
    }
    return {};
}

JsonPlace JsonPath::follow(JsonValue whole, Arena& arena) const {
    JsonPlace place{whole, steps_};
    while (!place.rest.empty()) {
        const JsonStep& step = place.rest[0];
        std::optional<JsonValue> inner;
        if (step.name) {
            inner = place.value.member(*step.name, arena);
        } else if (const auto index = step.index_in(step.from_end ? place.value.size() : 0)) {
            inner = place.value.element(*index);
        }
        if (!inner) break;
        place = {*inner, place.rest.subspan(1), place.value};
    }
    return place;
}

std::optional<JsonValue> JsonPath::find(JsonValue whole, Arena& arena) const {
    const JsonPlace place = follow(whole, arena);
    return place.rest.empty() ? std::optional(place.value) : std::nullopt;
}

bool JsonArguments::passes(const Status& status) {
    if (!status) context_.fail(status.error());
    return !context_.failed();
}

bool JsonArguments::read_json(Datum value) {
    const std::string_view text = to_text(value, json_number_);
    // A value and its comma take at least two bytes.
    return context_.admit(std::uint64_t{text.size()} / 2 * sizeof(JsonNode)) && passes(document.parse(text));
}

bool JsonArguments::read_path(Datum value) { return passes(path.parse(to_text(value, path_number_))); }

}  // namespace tabula::detail
