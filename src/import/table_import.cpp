#include "import/table_import.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "rules/mutation.hpp"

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

std::uint64_t digest_of_key(const Index& key, const std::byte* row) {
    std::uint64_t digest = 0;
    IndexValues room;
    for (const Datum value : key.values_in(row, room)) digest = mix(digest, hash(value));
    return digest;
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
        if (column != nullptr) given_.push_back(column);
        const bool has_default =
            column != nullptr && !column->nullable &&
            (schema.cpp != nullptr || !column->default_value.is_null() || column->type == ColumnType::text);
        defaults_.push_back(has_default ? read_value(*column, fresh.data()) : Value());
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
    for (const auto& index : indexes_of(*table_)) {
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
        if (table_->size() != 0) return overwrite(singleton_slot, row);
        changes_.add(RowPut{table_, {}, changes_.take_row(*table_, row)});
        return {};
    }
    if (key_ != nullptr) {
        TABULA_LET(known, match_key(row));
        if (known) return overwrite(*known, row);
    }
    writer_->note_pending();
    std::byte* const kept = changes_.take_row(*table_, row);
    const Subject newcomer = changes_.add_birth(*shape_);
    changes_.add(RowPut{table_, newcomer, kept});
    if (key_ != nullptr) new_rows_.emplace(digest_of_key(*key_, kept), kept);
    ++added_;
    return flush_if_due();
}

Result<std::optional<std::uint32_t>> TableImport::match_key(const std::byte* row) {
    IndexValues room;
    const std::span<const Datum> key = key_->values_in(row, room);
    for (std::size_t i = 0; i < key.size(); ++i) {
        if (key[i].is_null())
            return fail(ErrorCode::constraint, "the key {} is empty", quote(key_->spec.columns[i]->name));
    }
    std::optional<std::uint32_t> known;
    key_->each_equal(key, [&](std::uint32_t slot) {
        known = slot;
        return false;
    });
    const auto has_same_key = [&](const auto& earlier) {
        IndexValues other;
        return std::ranges::equal(key, key_->values_in(earlier.second, other),
                                  [](Datum a, Datum b) { return !is_nan(a) && compare(a, b) == 0; });
    };
    const auto [first, last] = new_rows_.equal_range(digest_of_key(*key_, row));
    if (known ? present_.insert(*known).second : std::none_of(first, last, has_same_key)) return known;
    return fail(ErrorCode::constraint, "an earlier row has {} = {} too, which must be unique",
                key_->spec.columns[0]->name, describe(key[0]));
}

/// Columns that the file lacks keep their values.
Status TableImport::overwrite(std::uint32_t slot, std::byte* row) {
    const Schema& schema = table_->schema();
    const std::byte* old = table_->find(slot);
    if (std::ranges::all_of(given_, [&](const Column* column) { return same_cell(*column, old, row); }))
        return {};
    if (!schema.can_copy())
        return fail(ErrorCode::invalid, "the transient singleton {} can be changed only from C++",
                    schema.name);
    const Entity entity = schema.singleton ? Entity{} : live_.keys->entity(slot);
    changes_.add(CellsUpdated{table_, entity, changes_.take_row(*table_, row), given_});
    ++changed_;
    return flush_if_due();
}

/// A large file must not be held twice. And if the keys run out, the error must come with the row that gets
/// none.
Status TableImport::flush_if_due() {
    const bool has_a_spare_page = live_.keys->page_count() < live_.keys->max_pages();
    return has_a_spare_page && changes_.changes().size() < page_slots ? Status() : flush();
}

Status TableImport::flush() {
    TABULA_TRY(apply(live_, changes_, placement_));
    if (key_ != nullptr) {
        for (const Entity entity : placement_.born) present_.insert(entity.slot());
    }
    new_rows_.clear();
    changes_.clear();
    return {};
}

Status TableImport::finish() {
    TABULA_TRY(flush());
    if (key_ != nullptr) {
        each_row(*table_, state_pages, [&](std::uint32_t slot, const std::byte*) {
            if (!present_.contains(slot)) changes_.add(RowDeleted{table_, live_.keys->entity(slot), true});
        });
    }
    const std::size_t removed = changes_.changes().size();
    TABULA_TRY(flush());
    if (table_->size() != added_ || changed_ != 0 || removed != 0)
        notes_.push_back(fmt::format("{}: {} rows added, {} changed, {} removed", table_->schema().name,
                                     added_, changed_, removed));
    return {};
}

}  // namespace tabula::detail
