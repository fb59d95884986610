#include "exec/matcher.hpp"

#include <algorithm>

#include "exec/scan.hpp"
#include "exec/search.hpp"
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

/// Gives slots of a table as matches, in order and each once.
bool add_slots(const Table& table, SlotList& slots, unsigned left, Matches& matches) {
    std::ranges::sort(slots);
    slots.erase(std::unique(slots.begin(), slots.end()), slots.end());
    return std::ranges::all_of(slots, [&](std::uint32_t slot) {
        const Page& page = *table.page(page_of(slot));
        return matches.add(
            left, {table.row(page, offset_of(slot)), Entity(slot, page.generations[offset_of(slot)]).id()});
    });
}

class DistanceMatcher final : public Matcher {
public:
    DistanceMatcher(const BoundQuery& query, const Step& step, Runtime runtime)
        : step_(step), source_(query.sources[step.source]), context_(runtime.context), built_(source_) {
        if (step.spatial_index == nullptr) scan_.emplace(query, step, step.build_filters, runtime);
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
        const Table& table = *source_.table;
        slots_.clear();
        if (!can_use(table, *step_.spatial_index, context_) ||
            !step_.spatial_index->around(probe.at, probe.radius, table.size(), slots_))
            list_slots(table, slots_);
        return add_slots(table, slots_, left, matches);
    }

    const Step& step_;
    const Source& source_;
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

    bool match(const Batch& left, Matches& matches) override { return match_from(0, left, matches); }

    bool match_from(unsigned first, const Batch& left, Matches& matches) {
        if (built_.renew(context_) && !build()) return false;
        if (entries_.empty()) return true;
        const std::span<const std::uint32_t> groups = groups_of(left);
        for (unsigned i = first; i < left.size; ++i) {
            if (groups[i] == RowSet::absent) continue;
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

    /// For each row, the number of its key, or `absent` if it matches nothing.
    std::span<const std::uint32_t> groups_of(const Batch& left) {
        const Columns probes = projection_(step_.probes, left, {left.size}, context_);
        const std::span<const std::uint32_t> found = keys_.find(probes);
        groups_.assign(found.begin(), found.begin() + left.size);
        for (std::size_t key = 0; key < probes.vectors.size(); ++key) {
            const Vector& values = *probes.vectors[key];
            if (step_.nulls_match[key] || values.is(ValueType::integer)) continue;
            for (unsigned i = 0; i < left.size; ++i) {
                if (values[i].is_null() || is_nan(values[i])) groups_[i] = RowSet::absent;
            }
        }
        return groups_;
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
    std::vector<std::uint32_t> groups_;
};

/// Searches the step's path for each row. An estimate goes by the mean, and a few values may have most of the
/// rows. So it turns to a hash on all the join's columns once the index has given too many candidates.
class IndexMatcher final : public Matcher {
public:
    IndexMatcher(const BoundQuery& query, const Step& step, Runtime runtime)
        : query_(query), step_(step), runtime_(runtime) {
        for (const Lookup& lookup : step.probe_path.lookups) {
            lookup.each_test([&](const ColumnTest& test) { operands_.push_back(test.value); });
            ends_.push_back(operands_.size());
        }
    }

    bool match(const Batch& left, Matches& matches) override {
        const Table& table = *step_.probe_path.table;
        if (runtime_.context.renew(began_, {})) excess_ = 0;
        if (has_cost_too_much()) return by_hash(0, left, matches);
        read_operands(left);
        for (unsigned i = 0; i < left.size && runtime_.context.proceed(); ++i) {
            if (has_cost_too_much() || !search_for(i)) return by_hash(i, left, matches);
            excess_ =
                std::max(0.0, excess_ + static_cast<double>(slots_.size()) - step_.affordable_candidates);
            if (!add_slots(table, slots_, i, matches)) return false;
        }
        return true;
    }

private:
    /// A table that the statement changes would have to be hashed again for each run.
    bool has_cost_too_much() const {
        return excess_ > static_cast<double>(step_.probe_path.table->size()) &&
               !query_.sources[step_.source].changing;
    }

    /// Into memory of its own, because testing the candidates evaluates them again before the batch is done.
    void read_operands(const Batch& left) {
        const Columns operands = projection_(operands_, left, {left.size}, runtime_.context);
        values_.clear();
        texts_.reset();
        for (unsigned i = 0; i < left.size; ++i) {
            for (const Vector* operand : operands.vectors) values_.push_back(keep((*operand)[i], texts_));
        }
    }

    bool search_for(unsigned row) {
        const AccessPath& path = step_.probe_path;
        const Datum* values = values_.data() + row * operands_.size();
        slots_.clear();
        for (std::size_t i = 0, first = 0; i < ends_.size(); first = ends_[i++]) {
            if (!search(*path.table, path.lookups[i], {values + first, values + ends_[i]}, runtime_.context,
                        path.table->size() + 1, slots_))
                return false;
        }
        return true;
    }

    bool by_hash(unsigned first, const Batch& left, Matches& matches) {
        if (!hash_) hash_.emplace(query_, step_, runtime_);
        return hash_->match_from(first, left, matches);
    }

    const BoundQuery& query_;
    const Step& step_;
    Runtime runtime_;
    /// The values of each lookup's tests, and where those of each end.
    std::vector<Expr*> operands_;
    std::vector<std::size_t> ends_;
    std::optional<HashMatcher> hash_;

    std::uint64_t began_ = 0;
    /// How many candidates this run has had beyond those that it can afford.
    double excess_ = 0;
    Projection projection_;
    std::vector<Datum> values_;
    Arena texts_;
    SlotList slots_;
};

}  // namespace

std::unique_ptr<Matcher> make_matcher(const BoundQuery& query, const Step& step, Runtime runtime) {
    if (step.method == Method::key) {
        return std::make_unique<KeyMatcher>(*query.sources[step.source].table, *step.probes[0],
                                            runtime.context);
    }
    if (step.method == Method::index) return std::make_unique<IndexMatcher>(query, step, runtime);
    if (step.method == Method::distance) return std::make_unique<DistanceMatcher>(query, step, runtime);
    return std::make_unique<HashMatcher>(query, step, runtime);
}

}  // namespace tabula::detail
