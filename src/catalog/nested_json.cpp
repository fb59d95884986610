#include "catalog/nested_json.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "base/stack.hpp"
#include "base/text.hpp"
#include "catalog/nested_syntax.hpp"
#include "catalog/nested_values.hpp"

namespace tabula::detail {
namespace {

/// An optional of an optional is in brackets if it has a value, which may be null.
bool needs_brackets(const NestedType& optional) {
    return optional.parts[0].type->known().form == Form::optional;
}

class JsonWriter {
public:
    explicit JsonWriter(std::string& json) : json_(json) {}

    /// The null entity is `null_key`, which is "0" where a null would mean something else.
    void write(const NestedType& type, const void* value, std::string_view null_key = "null") {
        switch (type.form) {
        case Form::scalar: return scalar(type, read_scalar(type, value), null_key);
        case Form::adapted:
            return each_part(type, value, [&](std::size_t, const void* known) {
                write(*type.parts[0].type, known, null_key);
            });
        case Form::optional: return optional(type, value);
        case Form::set:
        case Form::map: return entries(type, value);
        default: break;
        }
        const bool is_object = type.form == Form::record || type.form == Form::variant;
        json_ += is_object ? '{' : '[';
        each_part(type, value, [&](std::size_t part, const void* address) {
            if (is_object) append_json_text(json_, type.parts[part].name);
            if (is_object) json_ += ':';
            write(*type.parts[part].type, address);
            json_ += ',';
        });
        close(is_object ? '}' : ']');
    }

private:
    void close(char bracket) {
        if (json_.back() == ',') json_.pop_back();
        json_ += bracket;
    }

    void optional(const NestedType& type, const void* value) {
        const std::size_t start = json_.size();
        each_part(type, value, [&](std::size_t, const void* held) {
            if (needs_brackets(type)) json_ += '[';
            write(*type.parts[0].type, held, "0");
            if (needs_brackets(type)) json_ += ']';
        });
        if (json_.size() == start) json_ += "null";
    }

    void entries(const NestedType& type, const void* value) {
        const bool is_object = type.form == Form::map && has_names_as_keys(type);
        const bool has_pairs = type.form == Form::map && !is_object;
        json_ += is_object ? '{' : '[';
        for (const NestedEntry& entry : sorted_entries(type, value)) {
            if (has_pairs) json_ += '[';
            const std::size_t key = json_.size();
            write(*type.parts[0].type, entry.first, is_object ? "0" : "null");
            if (is_object && json_[key] != '"') json_.insert(key, 1, '"').push_back('"');
            if (type.form == Form::map) {
                json_ += is_object ? ':' : ',';
                write(*type.parts[1].type, entry.second);
            }
            json_ += has_pairs ? "]," : ",";
        }
        close(is_object ? '}' : ']');
    }

    void scalar(const NestedType& type, Datum value, std::string_view null_key) {
        if (type.names != nullptr) value = type.names->name_of(value, names_);
        NumberText buffer;
        if (value.is_null()) {
            json_ += null_key;
        } else if (value.has_data()) {
            append_json_text(
                json_, value.type == ValueType::text ? value.view() : std::string_view(to_hex(value.view())));
        } else if (value.type == ValueType::real) {
            real(value.as.real, type.column == ColumnType::float32);
        } else if (type.column == ColumnType::boolean) {
            json_ += value.as.integer != 0 ? "true" : "false";
        } else {
            json_ += to_text(value, buffer);
        }
    }

    /// JSON has no infinity, but SQLite reads and writes a number that is too large as one.
    void real(double number, bool is_float) {
        if (!std::isfinite(number)) {
            json_ += std::isnan(number) ? "\"NaN\"" : number < 0 ? "-9e999" : "9e999";
            return;
        }
        NumberText buffer;
        json_ += exact_text(is_float ? shortest_for_float(number, buffer) : number, buffer);
    }

    /// A reader goes through a double and so rounds twice, which a float's fewest digits do not always
    /// survive.
    static double shortest_for_float(double number, NumberText& buffer) {
        const auto narrow = static_cast<float>(number);
        char* const end =
            std::to_chars(buffer.data(), buffer.data() + buffer.size(), narrow, std::chars_format::scientific)
                .ptr;
        const double shortest = to_real(Datum::text({buffer.data(), end}));
        return static_cast<float>(shortest) == narrow ? shortest : number;
    }

    std::string& json_;
    Arena names_;
};

/// Its functions return false after a failure, which is kept with the place where it was found.
class JsonReader {
public:
    explicit JsonReader(JsonDrift* drift) : drift_(drift) {}

    Status run(JsonValue json, const NestedType& type, void* value) {
        if (read(json, type, value)) return {};
        return std::move(*error_);
    }

private:
    /// One step from the whole to the value that is being read. It has a name or else an index.
    struct Step {
        std::optional<std::string_view> name;
        std::size_t index = 0;
        bool is_map_key = false;
    };

    bool refuse(std::string_view problem) {
        if (error_) return false;
        std::string path = "$";
        for (const Step& step : path_)
            path += step.name ? fmt::format(".{}", abbreviate(*step.name)) : fmt::format("[{}]", step.index);
        error_ = fail(ErrorCode::mismatch, "at {}: {}", path, problem);
        return false;
    }
    bool misfit(JsonValue json, std::string_view wanted) {
        return refuse(fmt::format("{} is not {}", abbreviate(json.source()), wanted));
    }

    void note(std::set<std::string>& paths, std::string_view last) const {
        // A file could have any number of different names.
        constexpr std::size_t most_paths = 100;
        if (paths.size() == most_paths) return;
        std::string path;
        for (const Step& step : path_) {
            if (step.name) path.append(".").append(step.is_map_key ? "*" : *step.name);
        }
        paths.insert(path.append(abbreviate(last)));
    }

    bool read_at(Step step, JsonValue json, const NestedType& type, void* value) {
        path_.push_back(step);
        const bool is_read = read(json, type, value);
        path_.pop_back();
        return is_read;
    }

    /// Reading takes more of the stack than anything that is later done with the value.
    bool read(JsonValue json, const NestedType& type, void* value) {
        if (stack_room() == 0) {
            error_ = too_deep_for_stack();
            return false;
        }
        switch (type.form) {
        case Form::scalar: return scalar(json, type, value);
        case Form::record: return record(json, type, value);
        case Form::variant: return variant(json, type, value);
        case Form::optional: return optional(json, type, value);
        case Form::map: return map(json, type, value);
        case Form::adapted:
            if (drift_ != nullptr && short_blob(json, type, value)) return true;
            return build_parts(
                       type, value, 1,
                       [&](std::size_t, void* known) { return read(json, *type.parts[0].type, known); }) ||
                   misfit(json, type.name.empty() ? "of the right size" : "a valid " + type.name);
        default: return sequence(json, type, value);
        }
    }

    /// Inlined, it would make each level of a value take several times the stack.
    TABULA_NOINLINE bool scalar(JsonValue json, const NestedType& type, void* value) {
        text_.reset();
        Datum given = json.to_datum(text_);
        if (type.names != nullptr && !json.is_container()) {
            const Result<Datum> number = type.names->value_of(given, type.name.empty() ? "here" : type.name);
            if (!number) return refuse(number.error().message);
            given = *number;
        } else if (type.column == ColumnType::bytes) {
            given = json.type() == JsonType::text ? from_hex(given.view(), text_).value_or(Datum{}) : Datum{};
        } else if (type.column == ColumnType::entity && (json.source() == "0" || json.source() == "\"0\"")) {
            given = {};
        }
        if (!json.is_container() && write_scalar(type, value, given)) return true;
        return refuse(
            fmt::format("{} does not fit the type {}", abbreviate(json.source()), keyword_of(type)));
    }

    bool short_blob(JsonValue json, const NestedType& type, void* value) {
        if (type.length == 0 || json.type() != JsonType::text) return false;
        text_.reset();
        const std::optional<Datum> bytes = from_hex(json.text(text_), text_);
        if (!bytes || !write_short_blob(type, value, *bytes)) return false;
        note(drift_->missing, fmt::format("[{}]", bytes->size));
        return true;
    }

    bool optional(JsonValue json, const NestedType& type, void* value) {
        const bool has_value = json.type() != JsonType::null;
        if (has_value && needs_brackets(type)) {
            if (json.type() != JsonType::array || json.size() != 1)
                return misfit(json, "null or an array of one value");
            json = json.first();
        }
        return build_parts(type, value, has_value ? 1 : 0,
                           [&](std::size_t, void* held) { return read(json, *type.parts[0].type, held); });
    }

    /// Members mostly come in the type's order, so the search starts at `likely`.
    static std::optional<std::size_t> find_part(const NestedType& type, std::string_view name,
                                                std::size_t likely) {
        for (std::size_t i = 0; i < type.parts.size(); ++i) {
            const std::size_t part = (likely + i) % type.parts.size();
            if (type.parts[part].name == name) return part;
        }
        return std::nullopt;
    }

    bool unknown(const NestedType& type, std::string_view name) {
        std::vector<std::string_view> names;
        for (const NestedType::Part& part : type.parts) names.push_back(part.name);
        return refuse(fmt::format("there is no {} {}{}", type.form == Form::record ? "member" : "alternative",
                                  quote(abbreviate(name)), suggest(name, names)));
    }

    /// A type without C++ has no defaults. That also keeps its values as small as their text.
    bool record(JsonValue json, const NestedType& type, void* value) {
        if (json.type() != JsonType::object) return misfit(json, "an object");
        const std::size_t first = members_.size();
        members_.resize(first + type.parts.size());
        const Finally ended([&] { members_.resize(first); });
        std::size_t next = 0;
        for (JsonValue key = json.first(); key != json.after(); key = key.after().after()) {
            const std::string_view name = key.text(names_);
            const std::optional<std::size_t> part = find_part(type, name, next++);
            if (!part && (drift_ == nullptr || type.cpp == nullptr)) return unknown(type, name);
            if (!part) {
                note(drift_->unknown, fmt::format(".{}", name));
            } else if (std::exchange(members_[first + *part], key.after())) {
                return refuse(fmt::format("the member {} is given twice", quote(name)));
            }
        }
        return build_parts(type, value, 0, [&](std::size_t part, void* member) {
            const std::string& name = type.parts[part].name;
            if (const auto given = members_[first + part])
                return read_at({name}, *given, *type.parts[part].type, member);
            if (type.cpp == nullptr) return refuse(fmt::format("the member {} needs a value", quote(name)));
            if (drift_ != nullptr) note(drift_->missing, '.' + name);
            return true;
        });
    }

    bool variant(JsonValue json, const NestedType& type, void* value) {
        if (json.type() != JsonType::object || json.size() != 1)
            return misfit(json, "an object with the name of one alternative");
        const std::string_view name = json.first().text(names_);
        const std::optional<std::size_t> alternative = find_part(type, name, 0);
        if (!alternative) return unknown(type, name);
        return build_parts(type, value, *alternative, [&](std::size_t part, void* held) {
            return read_at({name}, json.first().after(), *type.parts[part].type, held);
        });
    }

    bool sequence(JsonValue json, const NestedType& type, void* value) {
        if (json.type() != JsonType::array) return misfit(json, "an array");
        const std::size_t size = json.size();
        const std::size_t wanted = type.form == Form::array   ? type.length
                                   : type.form == Form::tuple ? type.parts.size()
                                                              : size;
        if (size > wanted || (size < wanted && (drift_ == nullptr || type.cpp == nullptr)))
            return refuse(fmt::format("the array has {} values, and not {}", size, wanted));
        if (size < wanted) note(drift_->missing, fmt::format("[{}]", size));
        JsonValue next = json.first();
        std::size_t index = 0;
        const auto fill = [&](std::size_t part, void* element) {
            return index == size ||
                   read_at({{}, index++}, std::exchange(next, next.after()), *type.parts[part].type, element);
        };
        return finish_container(type, value, build_parts(type, value, size, fill));
    }

    bool map(JsonValue json, const NestedType& type, void* value) {
        const bool is_object = json.type() == JsonType::object;
        if (!is_object && json.type() != JsonType::array)
            return misfit(json, "an object or an array of pairs");
        JsonValue next = json.first();
        Step step;
        const auto fill = [&](std::size_t part, void* address) {
            if (part == 0 && is_object) step = {next.text(names_), 0, true};
            if (part == 0 && !is_object) {
                if (next.type() != JsonType::array || next.size() != 2)
                    return misfit(next, "a key and a value");
                next = next.first();
            }
            const Step here = step;
            step.index += part;
            return read_at(here, std::exchange(next, next.after()), *type.parts[part].type, address);
        };
        return finish_container(type, value, build_parts(type, value, json.size(), fill));
    }

    bool finish_container(const NestedType& type, const void* value, bool is_built) {
        if (is_built && type.cpp == nullptr && type.is_keyed() && !type.repeats)
            is_built = !has_twins(type, sorted_entries(type, value));
        return is_built ||
               refuse(type.is_keyed() ? "a key is given twice" : "the container cannot hold so many values");
    }

    JsonDrift* drift_;
    std::vector<Step> path_;
    /// What the JSON gives for each member of the structs that are being read.
    std::vector<std::optional<JsonValue>> members_;
    Arena names_;
    Arena text_;
    std::optional<Error> error_;
};

}  // namespace

std::optional<Datum> from_hex(std::string_view digits, Arena& arena) {
    char* const bytes = arena.allocate_array<char>(digits.size() / 2);
    for (std::size_t at = 0; at < digits.size(); at += 2) {
        unsigned byte = 0;
        const char* const first = digits.data() + at;
        if (at + 1 == digits.size() || std::from_chars(first, first + 2, byte, 16).ptr != first + 2)
            return std::nullopt;
        bytes[at / 2] = static_cast<char>(byte);
    }
    return Datum::bytes({bytes, digits.size() / 2});
}

void append_json(std::string& json, const NestedType& type, const void* value) {
    JsonWriter(json).write(type, value);
}

bool write_short_blob(const NestedType& type, void* value, Datum bytes) {
    if (type.form != Form::adapted || bytes.type != ValueType::bytes || bytes.size >= type.length)
        return false;
    std::ranges::copy(bytes.view(), static_cast<char*>(value));
    return true;
}

Status read_json(JsonValue json, const NestedType& type, void* value, JsonDrift* drift) {
    return JsonReader(drift).run(json, type, value);
}

}  // namespace tabula::detail
