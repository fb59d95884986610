#include "save/json_rename.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/stack.hpp"
#include "catalog/nested_syntax.hpp"

namespace tabula::detail {
namespace {

/// Follows a path down through a value. A state is the set of counts of the path's names that can have been
/// passed.
class PathMatcher {
public:
    using State = std::set<std::size_t>;

    explicit PathMatcher(std::string_view path) {
        while (!path.empty()) {
            names_.push_back(path.substr(1, path.find('.', 1) - 1));
            path.remove_prefix(names_.back().size() + 1);
        }
    }

    State start() const { return with_skips({0}); }
    bool is_at_end(const State& state) const { return state.contains(names_.size()); }

    /// No name stands for one that only a wildcard matches.
    State after(const State& state, std::optional<std::string_view> name) const {
        State next;
        for (const std::size_t passed : state) {
            if (passed == names_.size()) continue;
            if (names_[passed] == "**") next.insert(passed);
            if (names_[passed] == "*" || names_[passed] == name) next.insert(passed + 1);
        }
        return with_skips(std::move(next));
    }

private:
    State with_skips(State state) const {
        for (std::size_t passed = 0; passed < names_.size(); ++passed) {
            if (names_[passed] == "**" && state.contains(passed)) state.insert(passed + 1);
        }
        return state;
    }

    std::vector<std::string_view> names_;
};

class JsonRenamer {
public:
    explicit JsonRenamer(const JsonRename& rename) : rename_(rename), path_(rename.path) {}

    Result<std::string> run(JsonValue whole) {
        write(whole, path_.start());
        if (is_too_deep_) return too_deep_for_stack();
        return std::move(json_);
    }

private:
    void write(JsonValue value, const PathMatcher::State& state) {
        if (value.type() == JsonType::text && !rename_.enumerator.empty() && path_.is_at_end(state))
            return append_json_text(json_, renamed_flags(value.text(text_), rename_.enumerator, rename_.to));
        if (state.empty() || !value.is_container()) {
            json_ += value.source();
            return;
        }
        is_too_deep_ = is_too_deep_ || stack_room() == 0;
        if (is_too_deep_) return;
        json_ += value.source().front();
        for (JsonValue inner = value.first(); inner != value.after(); inner = inner.after()) {
            if (inner != value.first()) json_ += ',';
            if (value.type() == JsonType::array) {
                write(inner, state);
            } else {
                write_member(inner, state);
                inner = inner.after();
            }
        }
        json_ += value.source().back();
    }

    /// Where the path of an enumerator ends at an object, that is a map with the enum as its key.
    void write_member(JsonValue key, const PathMatcher::State& state) {
        const std::string_view name = key.text(text_);
        const PathMatcher::State inner = path_.after(state, name);
        if (rename_.enumerator.empty()) {
            append_json_text(json_, path_.is_at_end(inner) ? rename_.to : name);
        } else {
            append_json_text(json_, path_.is_at_end(state)
                                        ? renamed_flags(name, rename_.enumerator, rename_.to)
                                        : std::string(name));
        }
        json_ += ':';
        write(key.after(), inner);
    }

    const JsonRename& rename_;
    PathMatcher path_;
    std::string json_;
    Arena text_;
    bool is_too_deep_ = false;
};

/// Lists the names that the path leads to, and only then changes them, since a type can be reached in several
/// ways.
class TypeRenamer {
public:
    explicit TypeRenamer(const JsonRename& rename) : rename_(rename), path_(rename.path) {}

    void run(NestedTypes& types) {
        reach(&types.front(), path_.start());
        while (!waiting_.empty()) {
            const auto [type, state] = *waiting_.back();
            waiting_.pop_back();
            visit(*type, state);
        }
        for (NestedType& type : types) {
            for (NestedType::Part& part : type.parts) {
                if (members_.contains(&part)) part.name = rename_.to;
            }
            if (enums_.contains(&type)) rename_enumerator(type);
        }
    }

private:
    using Place = std::pair<const NestedType*, PathMatcher::State>;

    void reach(const NestedType* type, const PathMatcher::State& state) {
        if (const auto [place, is_new] = seen_.emplace(type, state); is_new && !state.empty())
            waiting_.push_back(&*place);
    }

    void visit(const NestedType& type, const PathMatcher::State& state) {
        if (type.names != nullptr && !rename_.enumerator.empty() && path_.is_at_end(state))
            enums_.insert(&type);
        for (const NestedType::Part& part : type.parts) {
            if (type.form == Form::record || type.form == Form::variant) {
                const PathMatcher::State inner = path_.after(state, part.name);
                if (rename_.enumerator.empty() && path_.is_at_end(inner)) members_.insert(&part);
                reach(part.type, inner);
            } else {
                const bool has_name =
                    type.form == Form::map && &part != type.parts.data() && has_names_as_keys(type);
                reach(part.type, has_name ? path_.after(state, std::nullopt) : state);
            }
        }
    }

    void rename_enumerator(NestedType& type) const {
        std::vector<Enumerator> enumerators(type.names->all().begin(), type.names->all().end());
        detail::rename_enumerator(enumerators, rename_.enumerator, rename_.to);
        type.make_scalar(type.column, std::move(enumerators), type.names->are_flags());
    }

    const JsonRename& rename_;
    PathMatcher path_;
    std::set<Place> seen_;
    std::vector<const Place*> waiting_;
    std::set<const NestedType::Part*> members_;
    std::set<const NestedType*> enums_;
};

}  // namespace

Result<std::string> renamed_json(std::string_view json, const JsonRename& rename) {
    JsonDocument document;
    TABULA_TRY(document.parse(json));
    return JsonRenamer(rename).run(document.root());
}

Result<std::string> renamed_type(std::string_view type, const JsonRename& rename) {
    const Result<std::unique_ptr<NestedTypes>> types = parse_nested_type(type, false);
    if (!types) return types.error();
    TypeRenamer(rename).run(**types);
    return to_string((*types)->front());
}

std::string renamed_flags(std::string_view flags, std::string_view from, std::string_view to) {
    std::string renamed;
    for (std::size_t start = 0; start <= flags.size();) {
        const std::string_view flag = flags.substr(start, flags.find('|', start) - start);
        renamed.append(start == 0 ? "" : "|").append(flag == from ? to : flag);
        start += flag.size() + 1;
    }
    return renamed;
}

void rename_enumerator(std::vector<Enumerator>& enumerators, std::string_view from, std::string_view to) {
    const auto old = std::ranges::find(enumerators, from, &Enumerator::name);
    if (old == enumerators.end() || from == to) return;
    if (std::ranges::count(enumerators, to, &Enumerator::name) != 0) {
        enumerators.erase(old);
    } else {
        old->name = to;
    }
}

}  // namespace tabula::detail
