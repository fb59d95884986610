#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "expr/builtins.hpp"
#include "expr/pattern.hpp"
#include "expr/printf.hpp"

namespace tabula::detail {
namespace {

constexpr std::size_t max_pattern_size = 1000;

std::string_view text_of(const Call& call, std::size_t arg) {
    return call[arg].is_null() ? "" : apply_affinity(call[arg], Affinity::text, call.text).view();
}

Datum give(const Call& call, std::string_view text) { return Datum::text(call.text.copy(text)); }
Datum count(std::size_t number) { return Datum::integer(static_cast<std::int64_t>(number)); }

/// The rest of the text after so many characters.
std::string_view skip_characters(std::string_view text, std::int64_t characters) {
    for (; characters > 0 && !text.empty(); --characters) take_character(text);
    return text;
}

Datum length(const Call& call) {
    const std::string_view text = text_of(call, 0);
    return count(call[0].type == ValueType::bytes ? text.size()
                                                  : count_characters(text.substr(0, text.find('\0'))));
}

template <char (*Change)(char)> Datum change_case(const Call& call) {
    const std::string_view text = text_of(call, 0);
    char* changed = call.text.allocate_array<char>(text.size());
    std::ranges::transform(text, changed, Change);
    return Datum::text({changed, text.size()});
}

Datum substring(const Call& call) {
    constexpr std::int64_t far = std::int64_t{1} << 40;
    const std::string_view text = text_of(call, 0);
    const bool bytes = call[0].type == ValueType::bytes;
    const std::int64_t position = std::clamp(to_integer(call[1]), -far, far);
    const std::int64_t span = call.args.size() > 2 ? std::clamp(to_integer(call[2]), -far, far) : 2 * far;
    // Positions count from 1, or from the end if negative. A negative span reaches backwards.
    const std::int64_t anchor = position < 0 ? position + length(call).as.integer : position - 1;
    const std::int64_t first = std::max<std::int64_t>(std::min(anchor, anchor + span), 0);
    const std::int64_t size = std::max<std::int64_t>(std::max(anchor, anchor + span) - first, 0);
    if (bytes) {
        const auto within_text = [&](std::int64_t offset) {
            return static_cast<std::size_t>(std::min(offset, static_cast<std::int64_t>(text.size())));
        };
        return Datum::bytes(text.substr(within_text(first), within_text(size)));
    }
    const std::string_view rest = skip_characters(text, first);
    return Datum::text(rest.substr(0, rest.size() - skip_characters(rest, size).size()));
}

template <bool Left, bool Right> Datum trim_ends(const Call& call) {
    std::string_view text = text_of(call, 0);
    const std::string_view unwanted = call.args.size() > 1 ? text_of(call, 1) : " ";
    const auto match = [&](auto touches) {
        for (std::string_view rest = unwanted; !rest.empty();) {
            const std::string_view from = rest;
            take_character(rest);
            const std::string_view character = from.substr(0, from.size() - rest.size());
            if (touches(character)) return character.size();
        }
        return std::size_t{0};
    };
    for (std::size_t size = Left; size != 0; text.remove_prefix(size))
        size = match([&](auto c) { return text.starts_with(c); });
    for (std::size_t size = Right; size != 0; text.remove_suffix(size))
        size = match([&](auto c) { return text.ends_with(c); });
    return Datum::text(text);
}

Datum replace(const Call& call) {
    if (call[0].is_null() || call[1].is_null()) return {};
    std::string_view text = text_of(call, 0);
    const std::string_view from = text_of(call, 1);
    if (from.empty()) return call[0];
    if (call[2].is_null()) return {};
    const std::string_view to = text_of(call, 2);
    std::uint64_t size = text.size();
    for (std::size_t at = text.find(from); at != std::string_view::npos;
         at = text.find(from, at + from.size())) {
        size = size + to.size() - from.size();
    }
    char* const result = call.context.allocate_text(call.text, size);
    if (result == nullptr) return {};
    for (char* out = result;;) {
        const std::size_t at = text.find(from);
        out = std::ranges::copy(text.substr(0, at), out).out;
        if (at == std::string_view::npos) return Datum::text({result, out});
        out = std::ranges::copy(to, out).out;
        text.remove_prefix(at + from.size());
    }
}

Datum position_of(const Call& call) {
    const std::string_view text = text_of(call, 0);
    const std::size_t at = text.find(text_of(call, 1));
    if (at == std::string_view::npos) return count(0);
    const bool bytes = call[0].type == ValueType::bytes && call[1].type == ValueType::bytes;
    return count(1 + (bytes ? at : count_characters(text.substr(0, at))));
}

/// Hex and quoting at most double a text.
bool can_double(const Call& call) { return call.context.admit_text(std::uint64_t{call[0].size} * 2 + 3); }

Datum hex(const Call& call) { return can_double(call) ? give(call, to_hex(text_of(call, 0))) : Datum{}; }

Datum quote_value(const Call& call) { return can_double(call) ? give(call, to_literal(call[0])) : Datum{}; }

Datum from_code_points(const Call& call) {
    std::string text;
    for (const Datum value : call.args) {
        const std::int64_t code = to_integer(value);
        append_character(text, code < 0 || code > 0x10FFFF ? U'\uFFFD' : static_cast<char32_t>(code));
    }
    return give(call, text);
}

Datum first_code_point(const Call& call) {
    std::string_view text = text_of(call, 0);
    return text.empty() ? Datum{} : Datum::integer(take_character(text));
}

/// The sqlite3 shell writes control characters so in its dumps.
Datum from_escapes(const Call& call) {
    std::string text;
    for (std::string_view rest = text_of(call, 0); !rest.empty();) {
        if (rest[0] != '\\' || rest.starts_with("\\\\")) {
            text += rest[0];
            rest.remove_prefix(rest[0] == '\\' ? 2 : 1);
            continue;
        }
        const char kind = rest.size() > 1 ? rest[1] : ' ';
        rest.remove_prefix(kind == 'u' || kind == 'U' || kind == '+' ? 2 : 1);
        const std::size_t digits = kind == 'U' ? 8 : kind == '+' ? 6 : 4;
        std::uint32_t code = 0;
        if (rest.size() < digits ||
            std::from_chars(rest.data(), rest.data() + digits, code, 16).ptr != rest.data() + digits ||
            code > 0x10FFFF) {
            call.context.fail(
                fail(ErrorCode::invalid, "unistr() found a wrong escape in {}", describe(call[0])));
            return {};
        }
        append_character(text, code);
        rest.remove_prefix(digits);
    }
    return give(call, text);
}

template <Collation Kind> Datum key_of_collation(const Call& call) {
    return collation_key(call[0], Kind, call.text);
}

template <bool Like> Datum match_pattern(const Call& call) {
    // As in Debian's and most builds of SQLite, bytes match nothing.
    if (call[0].type == ValueType::bytes || call[1].type == ValueType::bytes) return Datum::boolean(false);
    if (std::ranges::any_of(call.args, &Datum::is_null)) return {};
    const std::string_view pattern = text_of(call, 0);
    std::string_view escape = call.args.size() > 2 ? text_of(call, 2) : "";
    if (pattern.size() > max_pattern_size) {
        call.context.fail(fail(ErrorCode::limit, "a pattern has at most {} bytes", max_pattern_size));
        return {};
    }
    if (call.args.size() > 2 && count_characters(escape) != 1) {
        call.context.fail(fail(ErrorCode::invalid, "ESCAPE needs one character, not {}", describe(call[2])));
        return {};
    }
    if (!Like) return Datum::boolean(matches_glob(pattern, text_of(call, 1)));
    return Datum::boolean(matches_like(
        pattern, text_of(call, 1), escape.empty() ? std::nullopt : std::optional(take_character(escape))));
}

bool match_plain_like(std::span<const Vector* const> args, unsigned count, Vector& result) {
    if (args.size() != 2 || !args[0]->is(ValueType::text) || !args[1]->is(ValueType::text)) return false;
    const std::optional<PlainLike> pattern = PlainLike::of(args[0]->text_at(0));
    if (!pattern) return false;
    // A run looks at its time limit only between batches, so long texts must go row by row.
    constexpr std::uint64_t most_comparisons = 1 << 20;
    std::uint64_t comparisons = 0;
    Payload* const truths = result.start(count, ValueType::integer);
    for (unsigned i = 0; i < count; ++i) {
        const std::string_view text = args[1]->text_at(i);
        comparisons += std::uint64_t{text.size()} * args[0]->text_at(0).size();
        if (comparisons > most_comparisons) return false;
        truths[i].integer = pattern->matches(text) ? 1 : 0;
    }
    return true;
}

constexpr Function on_text[] = {
    {"length", 1, 1, true, length},
    {"lower", 1, 1, true, change_case<lower>},
    {"upper", 1, 1, true, change_case<upper>},
    {"substr", 2, 3, true, substring},
    {"substring", 2, 3, true, substring},
    {"trim", 1, 2, true, trim_ends<true, true>},
    {"ltrim", 1, 2, true, trim_ends<true, false>},
    {"rtrim", 1, 2, true, trim_ends<false, true>},
    {"replace", 3, 3, false, replace},
    {"instr", 2, 2, true, position_of},
    {"hex", 1, 1, false, hex},
    {"quote", 1, 1, false, quote_value},
    {"char", 0, Function::any_count, false, from_code_points},
    {"unicode", 1, 1, true, first_code_point},
    {"unistr", 1, 1, true, from_escapes},
    {"printf", 1, Function::any_count, false, format_values},
    {"format", 1, Function::any_count, false, format_values},
    {"like", 2, 3, false, match_pattern<true>, false, match_plain_like},
    {"glob", 2, 2, false, match_pattern<false>},
};

}  // namespace

std::span<const Function> text_functions() { return on_text; }

const Function& key_function(Collation collation) {
    static constexpr Function without_case = {"nocase", 1, 1, true, key_of_collation<Collation::nocase>};
    static constexpr Function without_spaces = {"rtrim", 1, 1, true, key_of_collation<Collation::rtrim>};
    return collation == Collation::nocase ? without_case : without_spaces;
}

}  // namespace tabula::detail
