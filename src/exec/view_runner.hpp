#pragma once

#include <deque>
#include <memory>
#include <string>

#include "exec/view_join.hpp"
#include "storage/slot_map.hpp"

namespace tabula::detail {

/// Runs a view's plan with new values, stage by stage, and keeps its buffers for the next time.
class ViewRunner {
public:
    ViewRunner(std::unique_ptr<ViewPlan> plan, const Keys& keys);

    /// `nodes` are the view's, which hold its values. If it fails, there are no matches.
    Status run(std::span<const Node> nodes, Tuples& tuples, std::string* explanation);

private:
    struct Ranked {
        std::uint64_t rank;
        std::uint32_t tuple;
        auto operator<=>(const Ranked&) const = default;
    };

    std::size_t count_at(unsigned parameter) const;
    /// The limit that comes straight after a stage, if any.
    std::size_t wanted_after(std::size_t stage) const;
    void start(Tuples& tuples);
    std::string_view apply(std::size_t index, Tuples& tuples);

    void where(const ViewStage& stage, Tuples& tuples);
    void order(const ViewStage& stage, std::size_t wanted, Tuples& tuples);
    void region(const ViewStage& stage, Tuples& tuples);
    void list_ancestors(const ViewStage& stage);
    void ancestors(const ViewStage& stage, Tuples& tuples);
    void parents_first(const ViewStage& stage, Tuples& tuples);
    std::uint32_t parent_of(const ViewStage& stage, std::uint32_t slot) const;
    /// Keeps the first `wanted` of `ranked_`, in order.
    void keep_ranked(std::size_t wanted, Tuples& tuples);

    std::unique_ptr<ViewPlan> plan_;
    const Keys& keys_;
    Context context_;
    TupleEvaluator evaluator_;
    std::deque<Side> sides_;
    /// One for each side but the first.
    std::deque<ViewJoin> joins_;

    std::vector<Ranked> ranked_;
    std::vector<Ranked> line_;
    SlotList order_;
    SlotList spare_;
    SlotMap<std::uint32_t> depths_;
    RowBuffer keys_rows_{context_};
};

}  // namespace tabula::detail
