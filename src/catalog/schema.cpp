#include "catalog/schema.hpp"

#include <algorithm>
#include <unordered_set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "catalog/nested_ops.hpp"

namespace tabula::detail {
namespace {

Status check_name(std::string_view what, std::string_view name) {
    if (name.empty() || name.find('\0') != std::string_view::npos) {
        return fail(ErrorCode::invalid, "the name of {} cannot be empty or hold a NUL", what);
    }
    if (name.size() > max_name_size) {
        return fail(ErrorCode::limit, "the name {} is longer than {} bytes", quote(abbreviate(name)),
                    max_name_size);
    }
    return {};
}

Status check_columns(const Schema& schema) {
    if (schema.columns.size() > max_columns)
        return fail(ErrorCode::limit, "it has more than {} columns", max_columns);
    std::unordered_set<std::string> names;
    for (const Column& column : schema.columns) {
        TABULA_TRY(check_name("a column", column.name));
        if (same_name(column.name, key_column)) {
            return fail(ErrorCode::invalid,
                        "the column name \"entity\" is kept for the key; choose another, as with "
                        "TABULA_NAMED(entity, \"target\")");
        }
        if (!names.insert(lower(column.name)).second) {
            return fail(ErrorCode::exists, "it has two columns named {}", quote(column.name));
        }
        for (const Enumerator& enumerator : column.enumerators)
            TABULA_TRY(check_name("an enumerator", enumerator.name));
    }
    return {};
}

Result<SchemaPtr> finish(Schema schema) {
    TABULA_TRY(check_name("a table", schema.name));
    const std::string name = lower(schema.name);
    if (name.starts_with("tabula_") || name.starts_with("sqlite_")) {
        return fail(ErrorCode::invalid, "table {}: names that start with {} are reserved", quote(schema.name),
                    quote(name.substr(0, 7)));
    }
    if (const Status checked = check_columns(schema); !checked) {
        return within(fmt::format("table {}", quote(schema.name)), checked.error());
    }
    if (schema.origin == Origin::leftover) schema.name.insert(0, leftover_prefix);
    schema.name_hash = mix(0, name);
    return std::make_shared<const Schema>(std::move(schema));
}

Error in_table(std::string_view name, const Error& error) {
    return within(fmt::format("table {}", quote(name)), error);
}

/// Puts a column after the others, in a row that has no C++ type.
void lay_out(Schema& schema, Column column) {
    const ColumnOps& ops = *column.ops;
    column.offset = round_up(schema.size, ops.alignment);
    schema.size = column.offset + ops.size;
    schema.alignment = std::max(schema.alignment, ops.alignment);
    schema.trivial = schema.trivial && !ops.owns_memory;
    schema.columns.push_back(std::move(column));
}

void end_layout(Schema& schema) {
    schema.size = round_up(schema.size, schema.alignment);
    schema.boxed = schema.size >= boxed_row_size;
}

/// Calls `fn(ops, offset)` for each member of a run-time row that owns memory.
template <class Fn> void each_owner(const Schema& schema, Fn fn) {
    if (schema.trivial) return;
    for (const Column& column : schema.columns) {
        if (column.ops->owns_memory) fn(*column.ops, column.offset);
    }
}

}  // namespace

Result<SchemaPtr> make_schema(const RowType& type) {
    Schema schema;
    schema.name = type.name.text;
    schema.lifetime = type.name.lifetime;
    schema.singleton = schema.hidden_key = type.singleton;
    schema.cpp = &type;
    schema.size = type.size;
    schema.alignment = type.alignment;
    schema.trivial = type.trivial;
    schema.boxed = type.boxed;
    schema.reuses_rows = type.copy_onto != nullptr && !may_hold_resource(*type.type);
    Result<std::vector<Column>> columns = flatten(*type.type);
    if (!columns) return in_table(schema.name, columns.error());
    schema.columns = std::move(*columns);
    if (type.construct != nullptr && std::ranges::any_of(schema.columns, &Column::nested)) {
        const LooseRow defaults(schema);
        for (const Column& column : schema.columns) {
            if (column.nested() != nullptr) column.described->set_default(defaults.data() + column.offset);
        }
    }
    return finish(std::move(schema));
}

Result<SchemaPtr> make_schema(const TableSpec& spec, Origin origin) {
    Schema schema;
    schema.origin = origin;
    schema.name = spec.name;
    schema.lifetime = spec.lifetime;
    schema.singleton = spec.singleton;
    schema.hidden_key = spec.hidden_key || spec.singleton;
    for (const ColumnSpec& given : spec.columns) {
        Result<Column> column = Column::from_spec(given);
        if (!column) return in_table(schema.name, column.error());
        lay_out(schema, std::move(*column));
    }
    end_layout(schema);
    const LooseRow trial(schema);
    for (const Column& column : schema.columns) {
        if (column.default_value.is_null()) continue;
        const Status fits = write_cell(column, trial.data(), Datum::of(column.default_value));
        if (!fits) return within(fmt::format("a default of table {}", quote(schema.name)), fits.error());
        if (column.nested() != nullptr) column.described->set_default(trial.data() + column.offset);
    }
    return finish(schema);  // a copy, because `trial` still needs it
}

SchemaPtr make_side_schema(std::vector<ColumnSpec> columns) {
    return *make_schema(TableSpec{.name = "side", .columns = std::move(columns), .singleton = true});
}

SchemaPtr make_side_schema(Column column) {
    Schema schema;
    schema.singleton = true;
    column.default_value = {};
    lay_out(schema, std::move(column));
    end_layout(schema);
    return std::make_shared<const Schema>(std::move(schema));
}

const Column* Schema::find(std::string_view column) const {
    const auto found =
        std::ranges::find_if(columns, [&](const Column& c) { return same_name(c.name, column); });
    return found == columns.end() ? nullptr : &*found;
}

Result<const Column*> Schema::column(std::string_view column) const {
    if (const Column* found = find(column)) return found;
    std::vector<std::string_view> names;
    names.reserve(columns.size());
    for (const Column& candidate : columns) names.push_back(candidate.name);
    return fail(ErrorCode::not_found, "no column {} in {}{}", quote(abbreviate(column)), name,
                suggest(column, names));
}

bool Schema::has_layout_of(const Schema& other) const {
    if (this == &other) return true;
    if (cpp != nullptr || other.cpp != nullptr)
        return cpp != nullptr && other.cpp != nullptr && cpp->fingerprint == other.cpp->fingerprint;
    return singleton == other.singleton && lifetime == other.lifetime &&
           std::ranges::equal(columns, other.columns, [&](const Column& a, const Column& b) {
               return a.name == b.name && same_type(a, b);
           });
}

bool same_type(const Column& a, const Column& b) {
    return a.type == b.type && a.nullable == b.nullable && a.nested_type == b.nested_type &&
           same_enumerators(a, b);
}

TableSpec Schema::spec() const {
    return {name, {columns.begin(), columns.end()}, lifetime, singleton, hidden_key};
}

void Schema::construct(void* row) const {
    if (cpp != nullptr && cpp->construct != nullptr) return cpp->construct(row);
    std::memset(row, 0, size);
    if (cpp != nullptr) return;
    for (const Column& column : columns) {
        std::byte* const cell = static_cast<std::byte*>(row) + column.offset;
        column.ops->construct(cell);
        if (column.default_value.is_null()) continue;
        // Reading its JSON again could fail, where the stack is small.
        if (column.nested() == nullptr || !column.described->assign_default(cell))
            write_cell(column, static_cast<std::byte*>(row), Datum::of(column.default_value));
    }
}

void Schema::copy(void* to, const void* from) const {
    if (!trivial && cpp != nullptr) return cpp->copy(to, from);
    std::memcpy(to, from, size);
    each_owner(*this, [&](const ColumnOps& ops, std::size_t offset) {
        ops.copy(static_cast<std::byte*>(to) + offset, static_cast<const std::byte*>(from) + offset);
    });
}

void Schema::move_members(void* to, void* from) const {
    if (cpp != nullptr) return cpp->move(to, from);
    std::memcpy(to, from, size);
    each_owner(*this, [&](const ColumnOps& ops, std::size_t offset) {
        ops.move(static_cast<std::byte*>(to) + offset, static_cast<std::byte*>(from) + offset);
    });
}

void Schema::assign_members(void* to, void* from) const {
    if (cpp != nullptr) return cpp->assign(to, from);
    destroy(to);
    move(to, from);
}

void Schema::destroy(void* row) const {
    if (trivial) return;
    if (cpp != nullptr) return cpp->destroy(row);
    each_owner(*this, [&](const ColumnOps& ops, std::size_t offset) {
        ops.destroy(static_cast<std::byte*>(row) + offset);
    });
}

std::vector<Unlisted> unlisted_in(const Schema& schema) {
    return schema.cpp != nullptr && schema.lifetime == Lifetime::state ? find_unlisted(*schema.cpp->type)
                                                                       : std::vector<Unlisted>();
}

std::vector<std::string> notes_on_unlisted(const Schema& schema) {
    std::vector<std::string> notes;
    for (const auto [type, members] : unlisted_in(schema)) {
        notes.push_back(
            fmt::format("{}: the declaration of {} leaves out {}, which no save holds; list {}, or mark {} "
                        "with TABULA_OMIT",
                        schema.name, type, members == 1 ? "a member" : fmt::format("{} members", members),
                        members == 1 ? "it" : "them", members == 1 ? "it" : "them"));
    }
    return notes;
}

Status check_constructible(const Schema& schema) {
    if (schema.can_construct()) return {};
    return fail(ErrorCode::invalid,
                "rows of table {} cannot be made from values: give its struct a default constructor, or "
                "declare the table transient",
                quote(schema.name));
}

Status check_copyable(const Schema& schema) {
    if (schema.can_copy()) return {};
    return fail(ErrorCode::invalid, "rows of the transient table {} can be changed only from C++",
                quote(schema.name));
}

Status write_cells(const Schema& schema, std::byte* row, std::span<const Cell> cells) {
    TABULA_TRY(write_given_cells(schema, row, cells));
    return check_complete(schema, row);
}

Status write_given_cells(const Schema& schema, std::byte* row, std::span<const Cell> cells) {
    for (const Cell& cell : cells) {
        TABULA_LET(column, schema.column(cell.column));
        if (cell.value.view().size() > max_value_size) {
            return fail(ErrorCode::limit, "a value for {}.{} is longer than {} bytes", schema.name,
                        column->name, max_value_size);
        }
        if (const Status written = write_cell(*column, row, Datum::of(cell.value)); !written) {
            return within(schema.name, written.error());
        }
    }
    return {};
}

Status check_complete(const Schema& schema, const std::byte* row) {
    for (const Column& column : schema.columns) {
        if (!column.nullable && column.ops->is_direct && read_plain(column, row).is_null()) {
            return fail(ErrorCode::constraint, "{}: column {} needs a value", schema.name,
                        quote(column.name));
        }
    }
    return {};
}

void replace_keys(const Schema& schema, std::byte* row, KeyReplacement replacement) {
    for (const Column& column : schema.columns) {
        if (column.ops->has_keys) column.ops->replace_keys(row + column.offset, replacement);
    }
}

LooseRow::LooseRow(const Schema& schema, const void* original)
    : schema_(schema),
      data_(memory_.allocate(schema.size, schema.alignment)),
      spare_(memory_.allocate(schema.size, schema.alignment)) {
    original != nullptr ? schema.copy(data_, original) : schema.construct(data_);
}

ColumnTrial::ColumnTrial(ColumnSpec column)
    : schema_(make_side_schema(*Column::from_spec(std::move(column)))), row_(*schema_) {}

void LooseRow::reset() {
    schema_.construct(spare_);  // first, because it may throw
    schema_.destroy(data_);
    std::swap(data_, spare_);
}

}  // namespace tabula::detail
