#include "save/reshaping.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "catalog/nested_ops.hpp"

namespace tabula::detail {
namespace {

std::map<std::string, const Column*> columns_only_in(const Schema& schema, const Schema& other) {
    std::map<std::string, const Column*> columns;
    for (const Column& column : schema.columns) columns.emplace(lower(column.name), &column);
    for (const Column& column : other.columns) columns.erase(lower(column.name));
    return columns;
}

bool has_parts_of(const std::map<std::string, const Column*>& columns, const std::string& name) {
    const auto next = columns.lower_bound(name + '_');
    return next != columns.end() && next->first.starts_with(name + '_');
}

void append_scalar(std::string& json, Datum value) {
    if (value.is_null()) {
        json += "null";
    } else if (value.type == ValueType::bytes) {
        append_json_text(json, to_hex(value.view()));
    } else if (value.type == ValueType::text) {
        append_json_text(json, value.view());
    } else if (value.type == ValueType::real && !std::isfinite(value.as.real)) {
        json += std::isnan(value.as.real) ? "\"NaN\"" : value.as.real < 0 ? "-9e999" : "9e999";
    } else {
        NumberText buffer;
        json += value.type == ValueType::real ? exact_text(value.as.real, buffer) : to_text(value, buffer);
    }
}

}  // namespace

Reshaping::Reshaping(const Schema& saved, const Schema& game)
    : saved_(saved),
      game_(game),
      only_saved_(columns_only_in(saved, game)),
      only_in_game_(columns_only_in(game, saved)) {
    NestedType blob;
    blob.column = ColumnType::bytes;
    for (const auto& [name, column] : only_in_game_) {
        if (column->nested() == nullptr && column->type != ColumnType::bytes) continue;
        std::optional<Part> part =
            find_flattened(name, column->nested() != nullptr ? column->nested()->type() : blob);
        if (!part) continue;
        gathered_.emplace_back(column, std::move(*part));
        handled_.insert(column);
    }
    std::erase_if(only_in_game_, [&](const auto& entry) { return handles(*entry.second); });
    for (const auto& [name, column] : only_saved_) {
        if ((column->nested() == nullptr && column->type != ColumnType::bytes) ||
            !has_parts_of(only_in_game_, name))
            continue;
        scattered_.push_back(column);
        handled_.insert(column);
        for (const auto& [part_name, part] : only_in_game_) {
            if (part_name.starts_with(name + '_')) handled_.insert(part);
        }
    }
}

std::optional<Reshaping::Part> Reshaping::find_flattened(const std::string& name, const NestedType& type) {
    if (const auto found = only_saved_.find(name); found != only_saved_.end()) {
        Part part{"", found->second};
        handled_.insert(part.column);
        only_saved_.erase(found);
        return part;
    }
    if (!has_parts_of(only_saved_, name)) return std::nullopt;
    const NestedType& value = value_type_of(type);
    if (value.form == Form::array || value.form == Form::list)
        return find_elements(name, *value.parts[0].type);
    if (value.form == Form::scalar && value.column == ColumnType::bytes) {
        std::optional<Part> bytes = find_elements(name, NestedType{});
        if (bytes) bytes->is_bytes = true;
        return bytes;
    }
    if (value.form != Form::record) return std::nullopt;
    Part whole;
    for (const NestedType::Part& member : value.parts) {
        if (std::optional<Part> part = find_flattened(name + '_' + lower(member.name), *member.type))
            whole.parts.emplace_back(std::move(*part)).name = member.name;
    }
    return whole.parts.empty() ? std::nullopt : std::optional(std::move(whole));
}

std::optional<Reshaping::Part> Reshaping::find_elements(const std::string& name, const NestedType& element) {
    Part whole;
    while (std::optional<Part> part = find_flattened(fmt::format("{}_{}", name, whole.parts.size()), element))
        whole.parts.push_back(std::move(*part));
    return whole.parts.empty() ? std::nullopt : std::optional(std::move(whole));
}

Datum Reshaping::value_of(const Column& saved, std::span<const Datum> values) const {
    return values[static_cast<std::size_t>(&saved - saved_.columns.data())];
}

Result<std::string> Reshaping::gather_bytes(const Part& part, std::span<const Datum> values) const {
    std::string bytes;
    for (const Part& element : part.parts) {
        const Datum value = value_of(*element.column, values);
        if (value.type != ValueType::integer || value.as.integer < -128 || value.as.integer > 255)
            return fail(ErrorCode::mismatch, "column {}: {} is not a byte", quote(element.column->name),
                        describe(value));
        bytes += static_cast<char>(value.as.integer);
    }
    return bytes;
}

Status Reshaping::gather_json(const Part& part, std::span<const Datum> values, std::string& json) const {
    if (part.is_bytes) {
        TABULA_LET(bytes, gather_bytes(part, values));
        append_scalar(json, Datum::bytes(bytes));
    } else if (part.column == nullptr) {
        const bool is_object = !part.parts[0].name.empty();
        json += is_object ? '{' : '[';
        for (const Part& inner : part.parts) {
            if (is_object) append_json_text(json, inner.name);
            if (is_object) json += ':';
            TABULA_TRY(gather_json(inner, values, json));
            json += ',';
        }
        json.back() = is_object ? '}' : ']';
    } else if (const Datum value = value_of(*part.column, values);
               part.column->nested() != nullptr && value.type == ValueType::text) {
        json += value.view();
    } else {
        append_scalar(json, value);
    }
    return {};
}

Status Reshaping::scatter_value(const std::string& name, Datum value, Write write) {
    if (const auto found = only_in_game_.find(name); found != only_in_game_.end())
        return write(*found->second, value);
    if (!first_left_out_) first_left_out_ = name;
    return {};
}

Status Reshaping::scatter_bytes(const std::string& name, std::string_view bytes, Write write) {
    // No table has more columns, so one more tells that some are left out.
    for (std::size_t i = 0; i < std::min(bytes.size(), max_columns + 1); ++i) {
        const auto as_its_type = [&](const Column& column, Datum byte) {
            if (column.type == ColumnType::int8) byte = Datum::integer(static_cast<signed char>(bytes[i]));
            return write(column, byte);
        };
        TABULA_TRY(scatter_value(fmt::format("{}_{}", name, i),
                                 Datum::integer(static_cast<unsigned char>(bytes[i])), as_its_type));
    }
    return {};
}

Status Reshaping::scatter_json(const std::string& name, JsonValue json, Write write) {
    Arena text;
    const auto found = only_in_game_.find(name);
    const Column* column = found != only_in_game_.end() ? found->second : nullptr;
    const bool has_parts = column == nullptr && has_parts_of(only_in_game_, name);
    const bool is_blob = has_parts || (column != nullptr && column->type == ColumnType::bytes);
    if (is_blob && json.type() == JsonType::text) {
        if (const std::optional<Datum> bytes = from_hex(json.text(text), text))
            return has_parts ? scatter_bytes(name, bytes->view(), write) : write(*column, *bytes);
    }
    if (has_parts && json.type() == JsonType::null) return {};
    if (!has_parts || !json.is_container()) return scatter_value(name, json.to_datum(text), write);
    std::size_t index = 0;
    for (JsonValue next = json.first(); next != json.after(); next = next.after()) {
        const std::string step = json.type() == JsonType::object
                                     ? lower(std::exchange(next, next.after()).text(text))
                                     : std::to_string(index++);
        TABULA_TRY(scatter_json(fmt::format("{}_{}", name, step), next, write));
    }
    return {};
}

Status Reshaping::convert(std::span<const Datum> values, Write write) {
    for (const auto& [column, part] : gathered_) {
        if (part.is_bytes) {
            TABULA_LET(bytes, gather_bytes(part, values));
            TABULA_TRY(write(*column, Datum::bytes(bytes)));
        } else {
            std::string json;
            TABULA_TRY(gather_json(part, values, json));
            TABULA_TRY(write(*column, Datum::text(json)));
        }
    }
    for (const Column* column : scattered_) {
        const Datum value = value_of(*column, values);
        if (value.is_null()) continue;
        if (value.type == ValueType::bytes) {
            TABULA_TRY(scatter_bytes(lower(column->name), value.view(), write));
            continue;
        }
        NumberText buffer;
        JsonDocument document;
        if (const Status parsed = document.parse(to_text(value, buffer)); !parsed)
            return within(fmt::format("column {}", quote(column->name)), parsed.error());
        TABULA_TRY(scatter_json(lower(column->name), document.root(), write));
    }
    return {};
}

void Reshaping::add_notes(std::vector<std::string>& notes) const {
    for (const auto& [column, part] : gathered_)
        notes.push_back(
            fmt::format("{0}.{1} is read from the save's columns {1}_...", game_.name, column->name));
    for (const Column* column : scattered_) {
        notes.push_back(fmt::format(
            "{0}.{1}_... are read from the save's column {1}; any that it lacks take their defaults",
            game_.name, column->name));
    }
    if (first_left_out_) {
        notes.push_back(fmt::format("values that have no column in the game are left out, such as {}.{}",
                                    game_.name, abbreviate(*first_left_out_)));
    }
}

}  // namespace tabula::detail
