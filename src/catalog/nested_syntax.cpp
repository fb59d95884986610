#include "catalog/nested_syntax.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/stack.hpp"
#include "base/text.hpp"
#include "catalog/column.hpp"

namespace tabula::detail {
namespace {

struct TypeKeyword {
    std::string_view word;
    Form form;
    bool repeats = false;
};

constexpr TypeKeyword type_keywords[] = {{"struct", Form::record},     {"array", Form::array},
                                         {"tuple", Form::tuple},       {"list", Form::list},
                                         {"set", Form::set},           {"multiset", Form::set, true},
                                         {"map", Form::map},           {"multimap", Form::map, true},
                                         {"optional", Form::optional}, {"variant", Form::variant}};

const TypeKeyword* find_type_keyword(std::string_view word) {
    const auto* found = std::ranges::find_if(
        type_keywords, [&](const TypeKeyword& known) { return same_name(known.word, word); });
    return found != std::end(type_keywords) ? found : nullptr;
}

std::optional<ColumnType> find_scalar(std::string_view word) {
    const std::optional<ColumnType> type = parse_type_name(lower(word));
    return type && *type != ColumnType::nested && kind_of(*type) != TypeKind::dynamic ? type : std::nullopt;
}

bool is_word_character(char c) { return is_digit(c) || c == '_' || lower(c) != upper(c); }

std::string spell_name(std::string_view name) {
    const bool is_plain = !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, is_word_character);
    return is_plain ? std::string(name) : quote(name);
}

class TypeWriter {
public:
    std::string text;

    void write(const NestedType& given) {
        const NestedType& type = given.known();
        if (const auto known = names_.find(&type); known != names_.end()) {
            text += known->second;
            return;
        }
        text += keyword_of(type);
        if (type.form == Form::scalar && type.names == nullptr) return;
        if (!type.name.empty()) text.append(" ").append(add_name(type));
        if (type.names != nullptr) return write_enumerators(type);
        text += '(';
        for (const NestedType::Part& part : type.parts) {
            if (&part != type.parts.data()) text += ", ";
            if (type.form == Form::record || type.form == Form::variant)
                text.append(spell_name(part.name)).append(" ");
            write(*part.type);
        }
        text += type.form == Form::array ? fmt::format(", {})", type.length) : ")";
    }

private:
    /// Types from two namespaces may have one name.
    const std::string& add_name(const NestedType& type) {
        std::string name = type.name;
        while (!taken_.insert(name).second) name += '_';
        const bool is_keyword = find_type_keyword(name) != nullptr || find_scalar(name) ||
                                same_name(name, "enum") || same_name(name, "flags");
        return names_[&type] = is_keyword ? quote(name) : spell_name(name);
    }

    void write_enumerators(const NestedType& type) {
        text.append(" ").append(type_name(type.column)).append("(");
        for (const Enumerator& enumerator : type.names->all()) {
            if (&enumerator != type.names->all().data()) text += ", ";
            text += fmt::format("{} = {}", spell_name(enumerator.name), enumerator.value);
        }
        text += ')';
    }

    std::map<const NestedType*, std::string> names_;
    std::set<std::string> taken_;
};

class TypeParser {
public:
    TypeParser(std::string_view text, NestedTypes& types) : whole_(text), rest_(trim(text)), types_(types) {}

    Result<const NestedType*> run() {
        TABULA_LET(parsed, type());
        if (!rest_.empty()) return expected("the end");
        return parsed;
    }

private:
    Error expected(std::string_view what) const {
        return fail(ErrorCode::syntax, "expected {} at character {} of the type {}", what,
                    rest_.data() - whole_.data() + 1, quote(abbreviate(whole_), '\''));
    }

    void skip(std::size_t count) {
        rest_.remove_prefix(count);
        while (!rest_.empty() && is_space(rest_[0])) rest_.remove_prefix(1);
    }
    bool accept(char c) {
        if (!rest_.starts_with(c)) return false;
        skip(1);
        return true;
    }
    Status expect(char c) { return accept(c) ? Status() : expected(fmt::format("\"{}\"", c)); }

    /// Empty before a name in quotes.
    std::string_view next_word() const {
        return rest_.substr(
            0, static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_word_character) - rest_.begin()));
    }

    Result<std::string> name() {
        if (!rest_.starts_with('"') && !rest_.starts_with('\'')) {
            const std::string_view word = next_word();
            if (word.empty()) return expected("a name");
            skip(word.size());
            return std::string(word);
        }
        std::string text;
        for (std::size_t at = 1; at < rest_.size(); text += rest_[at++]) {
            if (rest_[at] != rest_[0] || (++at < rest_.size() && rest_[at] == rest_[0])) continue;
            skip(at);
            return text;
        }
        return expected("a closed quote");
    }

    Result<std::int64_t> integer() {
        const bool is_negative = rest_.starts_with('-');
        const auto end = std::find_if_not(rest_.begin() + (is_negative ? 1 : 0), rest_.end(), is_digit);
        const std::string_view digits(rest_.begin(), end);
        const std::optional<Datum> number = parse_number(digits);
        if (!number || number->type == ValueType::real) return expected("an integer");
        skip(digits.size());
        return number->as.integer;
    }

    Result<const NestedType*> type() {
        if (depth_ == max_type_depth)
            return fail(ErrorCode::limit, "a type is nested at most {} deep", max_type_depth);
        // Writing the type out again takes more for each level than reading it does.
        constexpr std::size_t more_for_writing = 512;
        if (stack_room() <= depth_ * more_for_writing) return too_deep_for_stack();
        ++depth_;
        const Finally left([&] { --depth_; });
        const std::string_view word = next_word();
        const TypeKeyword* keyword = find_type_keyword(word);
        const std::optional<ColumnType> scalar = find_scalar(word);
        const bool is_enum = same_name(word, "enum") || same_name(word, "flags");
        if (keyword == nullptr && !scalar && !is_enum) return named_type();
        skip(word.size());
        NestedType& made = types_.emplace_back();
        if (scalar) made.make_scalar(*scalar, {}, false);
        if (is_enum) TABULA_TRY(enumeration(made, same_name(word, "flags")));
        if (keyword != nullptr) TABULA_TRY(compound(made, *keyword));
        return &made;
    }

    Result<const NestedType*> named_type() {
        const std::string_view start = rest_;
        const Result<std::string> given = name();
        if (given && named_.contains(*given)) return named_[*given];
        rest_ = start;
        return expected("a type");
    }

    Status optional_name(NestedType& made) {
        if (rest_.starts_with('(') || find_scalar(next_word())) return {};
        TABULA_LET(given, name());
        made.name = given;
        if (named_.emplace(given, &made).second) return {};
        return fail(ErrorCode::exists, "the type {} is declared twice", quote(given));
    }

    /// Without a number, an enumerator follows the last, and a flag is the next bit.
    Status enumeration(NestedType& made, bool flags) {
        TABULA_TRY(optional_name(made));
        const std::optional<ColumnType> given = find_scalar(next_word());
        if (given && kind_of(*given) != TypeKind::whole) return expected("an integer type");
        if (given) skip(next_word().size());
        TABULA_TRY(expect('('));
        std::vector<Enumerator> enumerators;
        std::uint64_t next = flags ? 1 : 0;
        do {
            TABULA_LET(word, name());
            TABULA_LET(value, accept('=') ? integer() : static_cast<std::int64_t>(next));
            enumerators.push_back({word, value});
            next = flags ? std::max<std::uint64_t>(static_cast<std::uint64_t>(value) << 1, 1)
                         : static_cast<std::uint64_t>(value) + 1;
        } while (accept(','));
        made.make_scalar(given.value_or(flags ? ColumnType::uint32 : ColumnType::int32),
                         std::move(enumerators), flags);
        TABULA_TRY(made.names->check());
        return expect(')');
    }

    Status compound(NestedType& made, const TypeKeyword& keyword) {
        made.form = keyword.form;
        made.repeats = keyword.repeats;
        if (made.form == Form::record) TABULA_TRY(optional_name(made));
        TABULA_TRY(expect('('));
        const bool may_be_empty = made.form == Form::record || made.form == Form::tuple;
        if (may_be_empty && accept(')')) return {};
        const bool has_any_number = may_be_empty || made.form == Form::variant;
        std::set<std::string> names;
        do {
            TABULA_TRY(part(made, names));
        } while (has_any_number && accept(','));
        if (made.form == Form::map || made.form == Form::array) TABULA_TRY(expect(','));
        if (made.form == Form::map) TABULA_TRY(part(made, names));
        if (made.form == Form::array) {
            TABULA_LET(length, integer());
            if (length < 1) return expected("a length above zero");
            made.length = static_cast<std::size_t>(std::min<std::int64_t>(length, max_fixed_parts + 1));
        }
        return expect(')');
    }

    Status part(NestedType& made, std::set<std::string>& names) {
        const bool is_named = made.form == Form::record || made.form == Form::variant;
        TABULA_LET(given, is_named ? name() : std::string());
        if (is_named && !names.insert(given).second)
            return fail(ErrorCode::exists, "a type has two members named {}", quote(given));
        TABULA_LET(held, type());
        made.parts.push_back({held, given});
        return {};
    }

    std::string_view whole_;
    std::string_view rest_;
    NestedTypes& types_;
    std::size_t depth_ = 0;
    std::map<std::string, const NestedType*> named_;
};

/// Refuses a type whose smallest value has no end, or is too large. A container can be empty, so it ends
/// there.
class SmallestValue {
public:
    Status check(const NestedTypes& types) {
        for (const NestedType& type : types) {
            const Measure measure = of(type, 0);
            if (measure.depth > max_type_depth) {
                return fail(ErrorCode::limit,
                            "a type holds itself outside a container, or is nested more than {} deep",
                            max_type_depth);
            }
            if (measure.parts > max_fixed_parts)
                return fail(ErrorCode::limit, "a type has at most {} parts outside its containers",
                            max_fixed_parts);
        }
        return {};
    }

private:
    struct Measure {
        std::uint64_t parts = 1;
        std::size_t depth = 1;
    };

    Measure of(const NestedType& type, std::size_t depth) {
        if (const auto known = known_.find(&type); known != known_.end()) return known->second;
        if (depth > max_type_depth) return {1, depth};
        Measure whole;
        if (type.form == Form::list || type.form == Form::optional || type.is_keyed()) return whole;
        std::uint64_t parts = 0;
        for (const NestedType::Part& part : type.parts) {
            const Measure inner = of(*part.type, depth + 1);
            parts += inner.parts * std::max<std::uint64_t>(type.length, 1);
            whole.depth = std::max(whole.depth, inner.depth + 1);
            if (whole.depth > max_type_depth) break;
        }
        whole.parts = std::clamp<std::uint64_t>(parts, 1, max_fixed_parts + 1);
        return known_[&type] = whole;
    }

    std::map<const NestedType*, Measure> known_;
};

}  // namespace

std::string_view keyword_of(const NestedType& type) {
    if (type.names != nullptr) return type.names->are_flags() ? "flags" : "enum";
    for (const TypeKeyword& keyword : type_keywords) {
        if (keyword.form == type.form && keyword.repeats == type.repeats) return keyword.word;
    }
    return type_name(type.column);
}

std::string to_string(const NestedType& type) {
    TypeWriter writer;
    writer.write(type);
    return std::move(writer.text);
}

Result<std::unique_ptr<NestedTypes>> parse_nested_type(std::string_view text, bool is_optional) {
    if (text.size() > max_type_size)
        return fail(ErrorCode::limit, "a type is at most {} bytes long", max_type_size);
    auto types = std::make_unique<NestedTypes>();
    if (is_optional) types->emplace_back().form = Form::optional;
    TABULA_LET(parsed, TypeParser(text, *types).run());
    if (is_optional) types->front().parts.push_back({parsed});
    TABULA_TRY(SmallestValue().check(*types));
    find_traits(*types);
    return types;
}

bool starts_nested_type(std::string_view word) { return find_type_keyword(word) != nullptr; }

}  // namespace tabula::detail
