#include <algorithm>

#include "base/text.hpp"
#include "storage/differences.hpp"
#include "timeline/timeline.hpp"

namespace tabula {
namespace detail {
namespace {

class Differ {
public:
    explicit Differ(std::size_t most) : most_(most) {}

    std::vector<Difference> run(const FrozenStore& before, const FrozenStore& after) {
        each_different_key_page(before, after,
                                [&](std::uint32_t page, const KeyCopy* old, const KeyCopy* now) {
                                    compare_keys(page, old, now);
                                });
        std::vector<std::string> names;
        for (const FrozenStore* store : {&before, &after}) {
            for (const FrozenTable& table : store->tables) names.push_back(lower(table.schema->name));
        }
        std::ranges::sort(names);
        names.erase(std::unique(names.begin(), names.end()), names.end());
        const FrozenTable none;
        for (const std::string& name : names) {
            const auto side = [&](const FrozenStore& store) {
                return store.find(name) != nullptr ? store.find(name) : &none;
            };
            if (found_.size() < most_) compare_tables(*side(before), *side(after));
        }
        return std::move(found_);
    }

private:
    struct ColumnPair {
        const Column* before;
        const Column* after;
    };

    void add(std::string_view table, Entity entity, std::string_view column, Value before, Value after) {
        if (before != after && found_.size() < most_)
            found_.push_back(
                {std::string(table), entity, std::string(column), std::move(before), std::move(after)});
    }

    static Value shape_of(const KeyCopy* keys) {
        if (keys == nullptr || keys->page.shape == nullptr) return {};
        std::string names;
        for (const std::string& name : keys->page.shape->tables)
            names.append(names.empty() ? "" : ", ").append(name);
        return names;
    }

    void compare_keys(std::uint32_t page, const KeyCopy* before, const KeyCopy* after) {
        constexpr std::string_view table = "tabula_keys";
        for (unsigned offset = 0; offset < page_slots; ++offset) {
            const std::uint32_t slot = page * page_slots + offset;
            const std::uint32_t old_state = before != nullptr ? before->page.state(offset) : KeyPage::dead;
            const std::uint32_t new_state = after != nullptr ? after->page.state(offset) : KeyPage::dead;
            if (old_state == new_state) continue;
            if (old_state < KeyPage::dead)
                add(table, {slot, old_state}, key_column, Entity(slot, old_state), {});
            if (new_state < KeyPage::dead)
                add(table, {slot, new_state}, key_column, {}, Entity(slot, new_state));
            if (old_state >= KeyPage::dead && new_state >= KeyPage::dead)
                add(table, {slot, 0}, "next_generation", old_state - KeyPage::dead,
                    new_state - KeyPage::dead);
        }
        if (!shape_of(before).is_null() && !shape_of(after).is_null())
            add(table, {page * page_slots, 0}, "shape", shape_of(before), shape_of(after));
    }

    static std::vector<ColumnPair> pair_columns(const Schema* before, const Schema* after) {
        std::vector<ColumnPair> pairs;
        for (const Column& column :
             before != nullptr ? std::span(before->columns) : std::span<const Column>())
            pairs.push_back({&column, after != nullptr ? after->find(column.name) : nullptr});
        for (const Column& column :
             after != nullptr ? std::span(after->columns) : std::span<const Column>()) {
            if (before == nullptr || before->find(column.name) == nullptr)
                pairs.push_back({nullptr, &column});
        }
        return pairs;
    }

    /// It spares writing out a nested value. False if it cannot tell.
    static bool is_unchanged(const ColumnPair& pair, const std::byte* old_row, const std::byte* new_row) {
        return pair.before != nullptr && pair.before == pair.after && old_row != nullptr &&
               new_row != nullptr && same_cell(*pair.before, old_row, new_row);
    }

    /// Every NaN is the same, as in the checksum.
    static Value value_in(const Column* column, const std::byte* row) {
        Value value = column != nullptr && row != nullptr ? read_value(*column, row) : Value();
        if (is_nan(Datum::of(value))) value = std::numeric_limits<double>::quiet_NaN();
        return value;
    }

    void compare_tables(const FrozenTable& before, const FrozenTable& after) {
        const std::string& table = (after.schema != nullptr ? after : before).schema->name;
        const std::vector<ColumnPair> columns = pair_columns(before.schema.get(), after.schema.get());
        each_difference(before, after,
                        [&](Entity entity, const std::byte* old_row, const std::byte* new_row) {
                            if (found_.size() >= most_) return;
                            add(table, entity, key_column, old_row != nullptr ? entity : Entity{},
                                new_row != nullptr ? entity : Entity{});
                            for (const ColumnPair& pair : columns) {
                                if (is_unchanged(pair, old_row, new_row)) continue;
                                add(table, entity, (pair.after != nullptr ? pair.after : pair.before)->name,
                                    value_in(pair.before, old_row), value_in(pair.after, new_row));
                            }
                        });
    }

    std::size_t most_;
    std::vector<Difference> found_;
};

}  // namespace
}  // namespace detail

std::vector<Difference> diff(const Snapshot& before, const Snapshot& after, std::size_t most) {
    return detail::Differ(most).run(detail::state_of(before).store, detail::state_of(after).store);
}

}  // namespace tabula
