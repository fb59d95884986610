#include "exec/matcher.hpp"

#include <algorithm>

#include "exec/scan.hpp"
#include "index/grid.hpp"

namespace tabula::detail {
namespace {

Matches::Match match_at(const Lane& lane, unsigned i) {
    return {lane.rows != nullptr ? lane.rows[i] : nullptr, lane.keys != nullptr ? lane.keys[i] : 0};
}

/// Knows when what a matcher has built from its source, row addresses included, no longer holds.
class BuildStamp {
public:
    explicit BuildStamp(const Source& source) : source_(source) {}

    /// Whether it must be built again. If so, it counts as built now.
    bool renew(Context& context) {
        if (const BoundQuery* query = source_.query)
            return context.renew(stamp_, query->correlations, query->reads_changing && !query->runs_once);
        return context.renew(stamp_, {}, source_.changing);
    }

private:
    const Source& source_;
    std::uint64_t stamp_ = 0;
};

class KeyMatcher final : public Matcher {
public:
    KeyMatcher(const Table& table, const Expr& probe, Context& context)
        : table_(table), probe_(probe), context_(context) {}

    bool match(const Batch& left, Matches& matches) override {
        const Vector& keys = evaluate(probe_, left, context_);
        for (unsigned i = 0; i < left.size; ++i) {
            Datum key = keys[i];
            if (key.type == ValueType::real) key = prefer_number(key);
            if (key.type != ValueType::integer) continue;
            const Entity entity = Entity::from_id(key.as.integer);
            const Page* page = table_.page_with(entity);
            if (page != nullptr &&
                !matches.add(i, {table_.row(*page, offset_of(entity.slot())), entity.id()}))
                return false;
        }
        return true;
    }

private:
    const Table& table_;
    const Expr& probe_;
    Context& context_;
};

/// Gives slots of a table as matches, in order.
bool add_slots(const Table& table, SlotList& slots, unsigned left, Matches& matches) {
    std::ranges::sort(slots);
    return std::ranges::all_of(slots, [&](std::uint32_t slot) {
        const Page& page = *table.page(page_of(slot));
        return matches.add(
            left, {table.row(page, offset_of(slot)), Entity(slot, page.generations[offset_of(slot)]).id()});
    });
}

class IndexMatcher final : public Matcher {
public:
    IndexMatcher(const Step& step, Context& context) : step_(step), context_(context) {}

    bool match(const Batch& left, Matches& matches) override {
        const IndexPath& path = step_.path;
        const Columns probes = projection_(step_.probes, left, {left.size}, context_);
        // Testing the candidates evaluates these expressions again, perhaps before the batch is done.
        values_.clear();
        texts_.reset();
        for (unsigned i = 0; i < left.size; ++i) {
            for (const Vector* probe : probes.vectors) values_.push_back(keep((*probe)[i], texts_));
        }
        for (unsigned i = 0; i < left.size && context_.proceed(); ++i) {
            const Datum* values = values_.data() + i * probes.vectors.size();
            const Datum low = path.low != nullptr ? values[path.equal.size()] : Datum{};
            const Datum high = path.high != nullptr ? values[probes.vectors.size() - 1] : Datum{};
            slots_.clear();
            if (!find_candidates(path, {values, path.equal.size()}, low, high, path.table->size(), slots_))
                list_slots(*path.table, slots_);
            if (!add_slots(*path.table, slots_, i, matches)) return false;
        }
        return true;
    }

private:
    const Step& step_;
    Context& context_;
    Projection projection_;
    std::vector<Datum> values_;
    Arena texts_;
    SlotList slots_;
};

class DistanceMatcher final : public Matcher {
public:
    DistanceMatcher(const BoundQuery& query, const Step& step, Runtime runtime)
        : step_(step), context_(runtime.context), built_(query.sources[step.source]) {
        if (!step.path) scan_.emplace(query, step, step.build_filters, runtime);
    }

    bool match(const Batch& left, Matches& matches) override {
        read_points(left, false);
        probes_.swap(points_);
        if (scan_ && built_.renew(context_) && !build()) return false;
        for (unsigned i = 0; i < left.size && context_.proceed(); ++i) {
            if (!(scan_ ? from_grid(i, matches) : from_index(i, matches))) return false;
        }
        return true;
    }

private:
    using Point = Grid<double>::Point;

    void read_points(const Batch& batch, bool own) {
        const DistanceTest& test = step_.distance;
        points_.assign(batch.size, {});
        for (std::size_t axis = 0; axis < test.own.size(); ++axis) {
            const Vector& values = evaluate(*(own ? test.own : test.other)[axis], batch, context_);
            for (unsigned i = 0; i < batch.size; ++i) points_[i].at[axis] = number_or_nan(values[i]);
        }
        if (test.radius_is_own != own) return;
        const Vector& radii = evaluate(*test.radius, batch, context_);
        for (unsigned i = 0; i < batch.size; ++i) {
            // Every number is less than a text. The slack covers the rounding of the condition itself.
            const double radius = radii[i].has_data() ? HUGE_VAL : number_or_nan(radii[i]);
            points_[i].radius = with_slack(test.squared ? std::sqrt(radius) : radius);
        }
    }

    bool build() {
        grid_.clear(step_.distance.own.size());
        rows_.clear();
        const auto add = [&](const Batch& batch) {
            const Lane& lane = batch.lanes[step_.source];
            read_points(batch, true);
            for (unsigned i = 0; i < batch.size; ++i) {
                points_[i].id = static_cast<std::uint32_t>(rows_.size());
                rows_.push_back(match_at(lane, i));
            }
            grid_.add(points_);
            return true;
        };
        if (!scan_->run(add, true)) return false;
        double reach = 0;
        for (const Point& probe : probes_) reach += std::isfinite(probe.radius) ? std::abs(probe.radius) : 0;
        grid_.build(reach / static_cast<double>(probes_.size()));
        return true;
    }

    bool from_grid(unsigned left, Matches& matches) {
        const Point& probe = probes_[left];
        if (!grid_.bounds(probe.radius).hold(probe.at[0], probe.at[1])) return true;
        slots_.clear();
        spare_.clear();
        grid_.join({&probe, 1}, spare_, slots_);
        return std::ranges::all_of(slots_, [&](std::uint32_t id) { return matches.add(left, rows_[id]); });
    }

    bool from_index(unsigned left, Matches& matches) {
        const Point& probe = probes_[left];
        const Table& table = *step_.path.table;
        slots_.clear();
        if (!is_current(table, *step_.path.index) ||
            !step_.path.index->around(probe.at, probe.radius, table.size(), slots_))
            list_slots(table, slots_);
        return add_slots(table, slots_, left, matches);
    }

    const Step& step_;
    Context& context_;
    std::optional<Scan> scan_;
    BuildStamp built_;
    Grid<double> grid_;
    std::vector<Matches::Match> rows_;
    std::vector<Point> points_;
    std::vector<Point> probes_;
    SlotList slots_;
    SlotList spare_;
};

class HashMatcher final : public Matcher {
public:
    HashMatcher(const BoundQuery& query, const Step& step, Runtime runtime)
        : step_(step),
          context_(runtime.context),
          scan_(query, step, step.build_filters, runtime),
          built_(query.sources[step.source]) {}

    bool match(const Batch& left, Matches& matches) override {
        if (built_.renew(context_) && !build()) return false;
        if (entries_.empty()) return true;
        const Columns probes = projection_(step_.probes, left, {left.size}, context_);
        const std::span<const std::uint32_t> groups = keys_.find(probes);
        for (unsigned i = 0; i < left.size; ++i) {
            if (groups[i] == RowSet::absent || !can_equal(probes, i)) continue;
            for (std::uint32_t at = chains_[groups[i]].first; at != RowSet::absent; at = entries_[at].next) {
                if (!matches.add(i, entries_[at].match)) return false;
            }
        }
        return true;
    }

private:
    struct Entry {
        Matches::Match match;
        std::uint32_t next;
    };
    struct Chain {
        std::uint32_t first;
        std::uint32_t last;
    };

    static bool can_equal(Columns keys, unsigned row) {
        return std::ranges::all_of(keys.vectors, [&](const Vector* key) {
            return key->is(ValueType::integer) || (!(*key)[row].is_null() && !is_nan((*key)[row]));
        });
    }

    bool build() {
        keys_.clear();
        entries_.clear();
        chains_.clear();
        const auto add = [&](const Batch& batch) {
            const Lane& lane = batch.lanes[step_.source];
            const std::span<const std::uint32_t> groups =
                keys_.insert(projection_(step_.build_keys, batch, {batch.size}, context_));
            for (unsigned i = 0; i < batch.size; ++i) {
                const auto entry = static_cast<std::uint32_t>(entries_.size());
                entries_.push_back({match_at(lane, i), RowSet::absent});
                if (groups[i] == chains_.size()) {
                    chains_.push_back({entry, entry});
                } else {
                    entries_[std::exchange(chains_[groups[i]].last, entry)].next = entry;
                }
            }
            return true;
        };
        return scan_.run(add, true);
    }

    const Step& step_;
    Context& context_;
    Scan scan_;
    BuildStamp built_;
    Projection projection_;
    RowSet keys_{context_};
    std::vector<Entry> entries_;
    /// For each key, its entries in the order of the scan.
    std::vector<Chain> chains_;
};

}  // namespace

std::unique_ptr<Matcher> make_matcher(const BoundQuery& query, const Step& step, Runtime runtime) {
    if (step.method == Method::key) {
        return std::make_unique<KeyMatcher>(*query.sources[step.source].table, *step.probes[0],
                                            runtime.context);
    }
    if (step.method == Method::index) return std::make_unique<IndexMatcher>(step, runtime.context);
    if (step.method == Method::distance) return std::make_unique<DistanceMatcher>(query, step, runtime);
    return std::make_unique<HashMatcher>(query, step, runtime);
}

}  // namespace tabula::detail
