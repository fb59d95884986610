#include "import/table_import.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "rules/cascade.hpp"
#include "rules/mutation.hpp"
#include "sql/bind/views.hpp"

namespace tabula::detail {
namespace {

/// So that "Attack range" finds attack_range, or attackRange.
std::string letters_of(std::string_view name) {
    std::string letters = lower(name);
    std::erase_if(letters, [](char c) {
        return !is_digit(c) && upper(c) == c && static_cast<unsigned char>(c) < 0x80;
    });
    return letters;
}

}  // namespace

Status TableImport::begin(const TableSpec& source) {
    table_ = live_.store.find(source.name);
    if (table_ == live_.inactive)
        return fail(ErrorCode::exists, "the name is that of the built-in tag; rename the table");
    is_new_ = table_ == nullptr;
    TABULA_TRY(is_new_ ? create(source) : match(source));
    const Schema& schema = table_->schema();
    TABULA_TRY(check_not_read(live_, *table_));
    TABULA_TRY(check_constructible(schema));
    const LooseRow fresh(schema);
    for (const Column* column : targets_) {
        const bool has_default =
            column != nullptr && !column->nullable &&
            (schema.cpp != nullptr || !column->default_value.is_null() || column->type == ColumnType::text);
        defaults_.push_back(has_default ? to_value(read_raw(*column, fresh.data())) : Value());
    }
    writer_.emplace(*table_, targets_);
    shape_ = &live_.store.shape({&table_, 1});
    return schema.lifetime == Lifetime::content && !schema.singleton ? choose_key() : Status();
}

Status TableImport::create(TableSpec spec) {
    std::set<std::string> names;
    for (const ColumnSpec& column : spec.columns) names.insert(lower(column.name));
    std::vector<bool> kept;
    for (ColumnSpec& column : spec.columns) {
        if (const auto given = options_.columns.find(column.name); given != options_.columns.end())
            column.name = given->second;
        kept.push_back(!column.name.empty());
        if (!same_name(column.name, key_column)) continue;
        const std::string header = column.name;
        do column.name += '_';
        while (names.contains(lower(column.name)));
        notes_.push_back(fmt::format(R"({0}.{1} is now {0}.{2}, because "entity" is the key)", spec.name,
                                     header, column.name));
    }
    std::erase_if(spec.columns, [](const ColumnSpec& column) { return column.name.empty(); });
    if (live_.store.views.all().contains(lower(spec.name)))
        return fail(ErrorCode::exists, "{} is a view", quote(spec.name));
    TABULA_LET(schema, make_schema(spec));
    TABULA_LET(table, live_.create(schema));
    table_ = table;
    const Column* next = schema->columns.data();
    for (const bool is_kept : kept) targets_.push_back(is_kept ? next++ : nullptr);
    return {};
}

Status TableImport::match(const TableSpec& source) {
    const Schema& schema = table_->schema();
    std::multimap<std::string, const Column*> by_letters;
    for (const Column& column : schema.columns) by_letters.emplace(letters_of(column.name), &column);
    std::string unknown;
    for (const ColumnSpec& header : source.columns) {
        const Column*& target = targets_.emplace_back(schema.find(header.name));
        if (const auto given = options_.columns.find(header.name); given != options_.columns.end()) {
            TABULA_LET(named,
                       given->second.empty() ? Result<const Column*>(nullptr) : schema.column(given->second));
            target = named;
        } else if (const std::string letters = letters_of(header.name);
                   target == nullptr && by_letters.count(letters) == 1) {
            target = by_letters.find(letters)->second;
        } else if (target == nullptr && !header.hidden) {
            unknown.append(unknown.empty() ? "" : ", ").append(quote(header.name));
        }
        const auto rival = std::ranges::find(targets_, target);
        if (target != nullptr && &*rival != &target) {
            return fail(ErrorCode::invalid, "both {} and {} would go to {}.{}",
                        quote(source.columns[static_cast<std::size_t>(rival - targets_.begin())].name),
                        quote(header.name), schema.name, target->name);
        }
    }
    if (std::ranges::count(targets_, nullptr) == std::ssize(targets_))
        return fail(ErrorCode::mismatch, "table {} has none of the columns {}", schema.name,
                    abbreviate(unknown, 200));
    if (!unknown.empty())
        notes_.push_back(fmt::format("{} has no column for {}, so that is left out", schema.name, unknown));
    for (const Column& column : schema.columns) {
        if (!column.hidden && std::ranges::count(targets_, &column) == 0)
            notes_.push_back(fmt::format("{}.{} is not in the file", schema.name, column.name));
    }
    return {};
}

Status TableImport::choose_key() {
    const auto is_given = [&](const Column* column) { return std::ranges::count(targets_, column) != 0; };
    for (const auto& index : table_->rules != nullptr ? table_->rules->upkeep.indexes()
                                                      : std::span<const std::unique_ptr<Index>>()) {
        if (index->spec.unique && std::ranges::all_of(index->spec.columns, is_given) &&
            (key_ == nullptr || index->spec.primary))
            key_ = index.get();
    }
    if (key_ != nullptr || table_->size() == 0) return {};
    return fail(ErrorCode::invalid,
                "to be reloaded, the content table {} needs a unique index on columns that the file has",
                table_->schema().name);
}

Status TableImport::add(std::span<Datum> values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (values[i].is_null()) values[i] = Datum::of(defaults_[i]);
    }
    TABULA_LET(row, writer_->make(values.data()));
    if (table_->schema().singleton) {
        if (!present_.insert(singleton_slot).second)
            return fail(ErrorCode::constraint, "the singleton {} has only one row", table_->schema().name);
        return table_->size() != 0 ? overwrite(singleton_slot, row) : set(live_, *table_, Entity{}, row);
    }
    if (key_ != nullptr) {
        IndexValues key;
        std::size_t size = 0;
        for (const Column* column : key_->spec.columns) {
            if ((key[size++] = read_raw(*column, row)).is_null())
                return fail(ErrorCode::constraint, "the key {} is empty", quote(column->name));
        }
        std::optional<std::uint32_t> known;
        key_->each_equal({key.data(), size}, [&](std::uint32_t slot) {
            known = slot;
            return false;
        });
        if (known && !present_.insert(*known).second)
            return fail(ErrorCode::constraint, "an earlier row has {} = {} too, which must be unique",
                        key_->spec.columns[0]->name, describe(key[0]));
        if (known) return overwrite(*known, row);
    }
    TABULA_LET(entity, take_key(live_, *shape_, Entity{}));
    live_.journal.insert(*table_, entity.slot(), row, false);
    if (key_ != nullptr) present_.insert(entity.slot());
    ++added_;
    return {};
}

/// Columns that the file lacks keep their values.
Status TableImport::overwrite(std::uint32_t slot, const std::byte* row) {
    const std::byte* old = table_->find(slot);
    if (std::ranges::all_of(targets_, [&](const Column* column) {
            return column == nullptr || same_cell(*column, old, row);
        }))
        return {};
    if (!table_->schema().can_copy())
        return fail(ErrorCode::invalid, "the transient singleton {} can be changed only from C++",
                    table_->schema().name);
    const LooseRow changed(table_->schema(), old);
    for (const Column* column : targets_) {
        if (column != nullptr) TABULA_TRY(write_cell(*column, changed.data(), read_raw(*column, row)));
    }
    live_.journal.replace(*table_, slot, changed.data(), false);
    ++changed_;
    return {};
}

Status TableImport::finish() {
    std::vector<Entity> gone;
    if (key_ != nullptr) {
        each_row(*table_, [&](std::uint32_t slot, const std::byte*) {
            if (!present_.contains(slot)) gone.push_back(live_.keys->entity(slot));
        });
    }
    for (const Entity entity : gone) {
        if (!live_.keys->alive(entity)) continue;  // a cascade came first
        TABULA_TRY(remove(live_, *table_, entity));
        if (live_.keys->alive(entity) && !has_lasting_rows(*live_.keys, entity.slot()))
            TABULA_TRY(destroy(live_, entity));
    }
    if (table_->size() != added_ || changed_ != 0 || !gone.empty())
        notes_.push_back(fmt::format("{}: {} rows added, {} changed, {} removed", table_->schema().name,
                                     added_, changed_, gone.size()));
    return {};
}

}  // namespace tabula::detail
