#include "plan/access.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "plan/costs.hpp"

namespace tabula::detail {
namespace {

/// What is assumed before the values are known.
constexpr double members_of_a_subquery = 25;
constexpr double kept_by_a_bound = 0.3;

using Tests = std::vector<ColumnTest>;

bool is_set(const ColumnTest& test) { return test.op == Op::subquery; }
bool is_low_bound(const ColumnTest& test) { return test.op == Op::greater || test.op == Op::greater_equal; }
bool is_high_bound(const ColumnTest& test) { return test.op == Op::less || test.op == Op::less_equal; }

void add_tests(std::span<Expr* const> conditions, unsigned source, SourceSet known, Tests& tests) {
    for (Expr* condition : conditions) {
        const std::optional<ColumnTest> test = as_index_test(*condition, source);
        // A join searches once for each row, and a whole set each time would seldom pay.
        if (test && (is_set(*test) ? known == 0 : (test->value->sources & ~known) == 0))
            tests.push_back(*test);
    }
}

/// A test that gives the column, or else the key, one value. Failing that, and if `may_be_set`, one that
/// gives it a set of them.
std::optional<ColumnTest> equality_on(const Column* column, const Tests& tests, bool may_be_set) {
    std::optional<ColumnTest> set;
    for (const ColumnTest& test : tests) {
        if ((test.column->op == Op::key ? nullptr : test.column->column) != column) continue;
        if (test.op == Op::equal || test.op == Op::is) return test;
        if (is_set(test) && may_be_set) set = test;
    }
    return set;
}

double searches_in(const Lookup& lookup) {
    return std::ranges::any_of(lookup.equal, is_set) ? members_of_a_subquery : 1;
}

/// As much of the index as the tests can use, which may be nothing.
Lookup lookup_in(const Table& table, const Index& index, const Tests& tests) {
    const std::vector<const Column*>& columns = index.spec.columns;
    Lookup lookup{&index};
    for (const Column* column : columns) {
        const std::optional<ColumnTest> test =
            equality_on(column, tests, std::ranges::none_of(lookup.equal, is_set));
        if (!test) break;
        lookup.equal.push_back(*test);
    }
    const std::size_t given = lookup.equal.size();
    if (given < columns.size() && index.spec.kind != IndexKind::ordered) return {};
    for (const ColumnTest& test : tests) {
        if (given == columns.size() || test.column->column != columns[given] || reads_name(*test.column))
            continue;
        if (is_low_bound(test)) lookup.low = test;
        if (is_high_bound(test)) lookup.high = test;
    }
    const std::size_t distinct = given == 0 ? 1 : std::max<std::size_t>(index.distinct(given), 1);
    lookup.estimated_rows = static_cast<double>(table.size()) / static_cast<double>(distinct) *
                            searches_in(lookup) * (lookup.low ? kept_by_a_bound : 1) *
                            (lookup.high ? kept_by_a_bound : 1);
    return lookup;
}

Lookup spatial_lookup(const Table& table, const Index& index) {
    // A cell or two of neighbours, however large the table.
    constexpr double most_candidates = 30;
    const double rows = std::min(static_cast<double>(table.size()) * kept_by_a_distance, most_candidates);
    return {.index = &index, .estimated_rows = rows};
}

std::optional<Lookup> box_in(const Table& table, const Index& index, const Tests& tests) {
    Lookup lookup = spatial_lookup(table, index);
    for (const Column* axis : index.spec.columns) {
        for (const auto is_bound : {is_low_bound, is_high_bound}) {
            const auto found = std::ranges::find_if(tests, [&](const ColumnTest& test) {
                return test.column->column == axis && is_bound(test) && !reads_name(*test.column);
            });
            if (found == tests.end()) return std::nullopt;
            lookup.box.push_back(*found);
        }
    }
    return lookup;
}

/// The lookup for a ball around the other point, if a spatial index has the axes of the own one.
std::optional<Lookup> ball_in(const Table& table, const DistanceTest& test) {
    std::vector<const Column*> axes;
    for (const Expr* axis : test.own)
        axes.push_back(axis->op == Op::column && !reads_name(*axis) ? axis->column : nullptr);
    const Index* index = spatial_index_on(table, axes);
    if (index == nullptr || test.radius_is_own) return std::nullopt;
    Lookup lookup = spatial_lookup(table, *index);
    lookup.ball = test;
    return lookup;
}

/// Takes the radius from a condition that keeps the same point near the same centre.
std::optional<Lookup> outward_lookup(const Table& table, const Expr& key, std::span<Expr* const> conditions) {
    const auto same_value = [](const Expr* a, const Expr* b) {
        return same(a->op == Op::narrow ? *a->args[0] : *a, *b);
    };
    const std::optional<DistanceTest> measured = as_distance(key, key.sources);
    for (const Expr* condition : conditions) {
        const std::optional<DistanceTest> test =
            measured ? as_distance_test(*condition, key.sources) : std::nullopt;
        if (!test || condition->sources != key.sources ||
            !std::ranges::equal(test->own, measured->own, same_value) ||
            !std::ranges::equal(test->other, measured->other, same_value))
            continue;
        DistanceTest ball = *test;
        ball.other = measured->other;
        return ball_in(table, ball);
    }
    return std::nullopt;
}

/// All that leave out some rows.
std::vector<Lookup> lookups_for(const Table& table, const Tests& tests) {
    std::vector<Lookup> lookups;
    if (const std::optional<ColumnTest> key = equality_on(nullptr, tests, true);
        key && !table.schema().singleton) {
        Lookup& lookup = lookups.emplace_back(Lookup{nullptr, {*key}});
        lookup.estimated_rows = searches_in(lookup);
    }
    for (const auto& index : indexes_of(table)) {
        if (index->spec.kind == IndexKind::held_keys) continue;
        if (index->spec.kind == IndexKind::spatial) {
            if (std::optional<Lookup> box = box_in(table, *index, tests)) lookups.push_back(std::move(*box));
            continue;
        }
        Lookup lookup = lookup_in(table, *index, tests);
        if (!lookup.equal.empty() || lookup.low || lookup.high) lookups.push_back(std::move(lookup));
    }
    return lookups;
}

/// Adds a lookup for each alternative of an OR. Returns false if one of them has none.
bool add_alternatives(Expr* condition, unsigned source, SourceSet known, const Tests& shared,
                      AccessPath& path) {
    if (condition->op == Op::any) {
        return std::ranges::all_of(condition->args, [&](Expr* alternative) {
            return add_alternatives(alternative, source, known, shared, path);
        });
    }
    std::vector<Expr*> conjuncts;
    split_conjuncts(condition, conjuncts);
    Tests tests;
    add_tests(conjuncts, source, known, tests);
    if (tests.empty()) return false;
    tests.insert(tests.end(), shared.begin(), shared.end());
    std::vector<Lookup> lookups = lookups_for(*path.table, tests);
    std::erase_if(lookups, [&](const Lookup& lookup) {
        bool is_its_own = false;
        lookup.each_test([&](const ColumnTest& test) {
            is_its_own |= std::ranges::count(conjuncts, test.condition) != 0;
        });
        return !is_its_own;
    });
    if (lookups.empty()) return false;
    path.lookups.push_back(std::move(*std::ranges::min_element(lookups, {}, &Lookup::estimated_rows)));
    path.estimated_rows += path.lookups.back().estimated_rows;
    return true;
}

}  // namespace

void add_access_paths(const Table& table, unsigned source, std::span<Expr* const> conditions, SourceSet known,
                      std::vector<AccessPath>& paths) {
    // Each alternative of an OR looks through the other tests, so that must not grow with the statement.
    constexpr std::size_t most_shared = 32;
    Tests tests;
    add_tests(conditions, source, known, tests);
    for (const Lookup& lookup : lookups_for(table, tests))
        paths.push_back({&table, {lookup}, lookup.estimated_rows});
    tests.resize(std::min(tests.size(), most_shared));
    for (Expr* condition : conditions) {
        AccessPath path{&table};
        if (condition->op == Op::any && add_alternatives(condition, source, known, tests, path))
            paths.push_back(std::move(path));
        const bool is_known = (condition->sources & ~(known | source_bit(source))) == 0;
        const std::optional<DistanceTest> test =
            is_known ? as_distance_test(*condition, source_bit(source)) : std::nullopt;
        if (const std::optional<Lookup> ball = test ? ball_in(table, *test) : std::nullopt)
            paths.push_back({&table, {*ball}, ball->estimated_rows});
    }
    // The key needs no index, so trying it first keeps an added index from ever costing more.
    std::ranges::stable_sort(paths, {}, [](const AccessPath& path) {
        const auto is_index = [](const Lookup& lookup) { return lookup.index != nullptr; };
        return std::pair(std::ranges::any_of(path.lookups, is_index), path.estimated_rows);
    });
}

std::optional<OrderedPath> ordered_path(const Table& table, const Expr& key,
                                        std::span<Expr* const> conditions, bool descending,
                                        bool skips_nulls) {
    if (const std::optional<Lookup> outward = outward_lookup(table, key, conditions); outward && !descending)
        return OrderedPath{&table, *outward, false, skips_nulls};
    if (key.op != Op::column || reads_name(key)) return std::nullopt;
    Tests tests;
    add_tests(conditions, key.source, 0, tests);
    std::erase_if(tests, is_set);
    std::optional<OrderedPath> best;
    for (const auto& index : indexes_of(table)) {
        if (index->spec.kind != IndexKind::ordered) continue;
        Lookup lookup = lookup_in(table, *index, tests);
        if (!lookup.is_ordered() || lookup.equal.size() == index->spec.columns.size() ||
            index->spec.columns[lookup.equal.size()] != key.column)
            continue;
        if (!best || lookup.estimated_rows < best->lookup.estimated_rows)
            best = OrderedPath{&table, std::move(lookup), descending, skips_nulls};
    }
    return best;
}

double cost_of_search(const AccessPath& path) {
    double cost = 0;
    for (const Lookup& lookup : path.lookups) {
        const double rows = std::max(1.0, lookup.estimated_rows);
        cost += rows * (lookup.index != nullptr ? candidate_cost : key_cost);
        if (lookup.is_ordered()) cost += searches_in(lookup) * descent_cost;
        if (lookup.is_spatial()) cost += spatial_cost;
    }
    return cost;
}

std::string describe_path(const AccessPath& path) {
    std::vector<const Index*> named;
    std::string text;
    for (const Lookup& lookup : path.lookups) {
        if (std::ranges::count(named, lookup.index) != 0) continue;
        named.push_back(lookup.index);
        text.append(text.empty() ? "" : " or ");
        text.append(lookup.index != nullptr ? "index " + lookup.index->spec.name : "the key");
    }
    return text;
}

std::string describe_table(const Table& table) {
    const std::size_t room = std::size_t{table.occupied_count()} * page_slots;
    const std::string fill = table.occupied_count() > 1
                                 ? fmt::format(", pages {}% full", (table.size() * 100 + room / 2) / room)
                                 : "";
    return fmt::format("{} ({} row{}{})", table.schema().name, table.size(), table.size() == 1 ? "" : "s",
                       fill);
}

}  // namespace tabula::detail
