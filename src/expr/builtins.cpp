#include "expr/builtins.hpp"

#include <algorithm>

namespace tabula::detail {
namespace {

Datum type_of(const Call& call) {
    constexpr std::string_view names[] = {"null", "integer", "integer", "real", "text", "blob"};
    return Datum::text(names[static_cast<unsigned>(call[0].type)]);
}

Datum is_local_key(const Call& call) {
    const Datum id = prefer_number(call[0]);
    return Datum::boolean(id.type == ValueType::integer && Entity::from_id(id.as.integer).is_local());
}

Datum null_if(const Call& call) { return compare(call[0], call[1]) == 0 ? Datum{} : call[0]; }

/// Among equal values SQLite's min() gives the last and its max() the first.
template <bool Largest> Datum extreme(const Call& call) {
    Datum best = call[0];
    for (const Datum value : call.args) {
        if ((compare(best, value) < 0) == Largest) best = value;
    }
    return best;
}

constexpr Function general_functions[] = {
    {"typeof", 1, 1, false, type_of},
    {"is_local", 1, 1, true, is_local_key},
    {"nullif", 2, 2, false, null_if},
    {"min", 2, Function::any_count, true, extreme<false>},
    {"max", 2, Function::any_count, true, extreme<true>},
};

std::array<std::span<const Function>, 4> families() {
    return {general_functions, number_functions(), text_functions(), json_functions()};
}

}  // namespace

bool takes_numbers(const Function& function) {
    return std::ranges::any_of(number_functions(),
                               [&](const Function& known) { return &known == &function; });
}

bool gives_an_argument(const Function& function) {
    return function.call == null_if || function.call == extreme<false> || function.call == extreme<true>;
}

std::vector<std::string_view> builtin_names() {
    std::vector<std::string_view> names;
    for (const std::span<const Function> family : families()) {
        for (const Function& function : family) {
            if (!function.is_operator()) names.push_back(function.name);
        }
    }
    return names;
}

const Function* find_builtin(std::string_view name) {
    for (const std::span<const Function> family : families()) {
        if (const auto found = std::ranges::find(family, name, &Function::name); found != family.end())
            return &*found;
    }
    return nullptr;
}

}  // namespace tabula::detail
