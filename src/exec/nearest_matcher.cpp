// The join of each row to its nearest.
//
// It searches the cluster's spatial index outward from each point. If there is none, or once the searches
// have cost more than building a tree of the cluster's points would, it builds that.
#include "exec/matcher.hpp"
#include "exec/nearest_search.hpp"
#include "expr/evaluate.hpp"
#include "expr/points.hpp"
#include "index/point_tree.hpp"

namespace tabula::detail {
namespace {

class NearestMatcher final : public BuildingMatcher {
public:
    NearestMatcher(JoinSources& sources, const Step& step, Runtime& runtime)
        : BuildingMatcher(sources, step, runtime),
          test_(step.distance),
          table_(*sources.plan.query.sources[test_.own[0]->source].table) {
        if (step.spatial_index != nullptr)
            search_.emplace(sources.plan, sources.plan.clusters[step.cluster], step.scan, table_,
                            *step.spatial_index);
    }

    void start(JoinedRows& left, unsigned first) override {
        if (context_.renew(began_, {})) begin_run();
        row_ = first;
        read_points(left, test_.other, probes_);
        each_number(evaluate(*test_.radius, left.batch(), context_), left.size(),
                    [&](unsigned i, double radius) { probes_[i].radius = radius; });
        const std::span<const std::uint32_t> slots = left.slots(test_.other[0]->source);
        for (unsigned i = 0; i < left.size(); ++i) probes_[i].id = slots[i];
    }

    unsigned next(Matches& matches) override {
        for (; row_ < probes_.size() && matches.size() < max_batch; ++row_) {
            if (count_ == 0 || !find_nearest(probes_[row_])) continue;
            for (const Neighbours::Found& found : nearest_.finish()) matches.add(row_, found.slot);
        }
        return row_;
    }

private:
    using Point = RangedPoint<double>;

    void begin_run() {
        const std::int64_t count = evaluate_fixed(*step_.nearest_count, context_).as.integer;
        count_ = static_cast<std::size_t>(
            std::min(static_cast<std::uint64_t>(count), std::uint64_t{table_.size()}));
        uses_index_ = search_ && table_.rules->upkeep.is_current(*step_.spatial_index);
        if (!uses_index_) return;
        // Putting a point in the tree takes about as long as testing so many.
        constexpr std::int64_t work_for_a_tree_point = 100;
        search_->prepare(context_);
        work_left_ = NearestSearch::least_work + work_for_a_tree_point * search_->rows_of_other_ways();
    }

    /// Returns false if the probe is near nothing at all.
    bool find_nearest(const Point& probe) {
        const auto start_search = [&] {
            return nearest_.start(probe.at, probe.radius, count_, test_.in_float);
        };
        if (!start_search()) return false;
        if (uses_index_) {
            // What a search of the tree would take.
            work_left_ += 200 + NearestSearch::work_for_matches(count_);
            if (search_->search(nearest_, work_left_, probe.id)) return true;
            uses_index_ = false;
            start_search();
        }
        if (renew()) build_tree();
        tree_.find_nearest(nearest_, probe.id);
        return true;
    }

    void build_tree() {
        tree_.clear();
        scan([&](JoinedRows& rows) {
            read_points(rows, test_.own, points_);
            const std::span<const std::uint32_t> slots = rows.ids(step_.cluster);
            for (unsigned i = 0; i < rows.size(); ++i) {
                if (points_[i].is_valid()) tree_.add({points_[i].at, 0, slots[i]});
            }
            return true;
        });
        tree_.build();
    }

    void read_points(JoinedRows& rows, std::span<Expr* const> axes, std::vector<Point>& points) {
        points.assign(rows.size(), {});
        for (std::size_t axis = 0; axis < axes.size(); ++axis) {
            each_number(evaluate(*axes[axis], rows.batch(), context_), rows.size(),
                        [&](unsigned i, double at) { points[i].at[axis] = at; });
        }
    }

    const DistanceTest& test_;
    /// That of the cluster's points.
    const Table& table_;
    std::uint64_t began_ = 0;
    std::size_t count_ = 0;

    std::optional<NearestSearch> search_;
    bool uses_index_ = false;
    std::int64_t work_left_ = 0;
    PointTree<double> tree_;
    std::vector<Point> points_;

    /// One for each left row. Its id is the slot of that row's entity.
    std::vector<Point> probes_;
    unsigned row_ = 0;
    Neighbours nearest_;
};

}  // namespace

std::unique_ptr<Matcher> make_nearest_matcher(JoinSources& sources, const Step& step, Runtime& runtime) {
    return std::make_unique<NearestMatcher>(sources, step, runtime);
}

}  // namespace tabula::detail
