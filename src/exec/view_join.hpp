#pragma once

#include <string>
#include <tuple>

#include "exec/side.hpp"
#include "index/grid.hpp"

namespace tabula::detail {

/// Joins one more query to a view's matches. Whatever the method, the result is in the order of the left
/// rows and then of the right slots.
class ViewJoin {
public:
    ViewJoin(const ViewStage& stage, Side& right, const Keys& keys, Context& context)
        : stage_(stage), right_(right), keys_(keys), context_(context) {}

    /// With `stream` the left rows are that query's, and never listed; otherwise they are `tuples`.
    void run(Side* stream, Tuples& tuples);
    /// How the last run went.
    std::string describe() const;

private:
    /// Up to a batch of one side's rows.
    struct Rows {
        unsigned size;
        /// What the result calls them: slots, or places among the tuples.
        const std::uint32_t* ids;
        TupleEvaluator::Slots slots;
        /// If they are one page's, its mask.
        const Side::Chunk* chunk;
    };
    using RowSink = FunctionRef<void(const Rows&)>;

    /// An estimate, if they are streamed.
    double left_rows() const;
    void each_left(RowSink sink);
    void each_of(Side& side, unsigned index, RowSink sink);
    std::byte* const* locate(const Rows& rows, const SideColumn& column,
                             std::vector<std::byte*>& addresses) const;
    void add(std::uint32_t left, std::uint32_t right) {
        lefts_.push_back(left);
        rights_.push_back(right);
    }
    void add_sorted(std::uint32_t left);

    // By value (view_join.cpp)
    void by_key();
    /// Gives up, and returns false, once it has had more candidates than a hash would have rows.
    bool by_index(const Index& index);
    void by_hash();
    const Index* usable_index() const;
    bool read_values(bool left, const std::byte* row, std::vector<Datum>& values);
    /// Calls `fn(id)` with the row's values in `left_values_`.
    void each_left_with_values(FunctionRef<void(std::uint32_t)> fn);
    void filter_rights();
    void emit(Tuples& tuples);

    // By distance (view_distance.cpp)
    void by_distance();
    template <class Real> void by_distance(Grid<Real>& grid);
    template <class Real> void near_through_index(const Index& index);
    template <class Real> void near_with_left_grid(Grid<Real>& grid);
    template <class Real>
    std::span<typename Grid<Real>::Point> points_of(const Rows& rows, bool left, const Grid<Real>* near);
    double mean_radius(bool left);

    const ViewStage& stage_;
    Side& right_;
    const Keys& keys_;
    Context& context_;
    Side* stream_ = nullptr;
    const Tuples* tuples_ = nullptr;
    std::string_view method_;
    const Index* index_used_ = nullptr;

    SlotList lefts_;
    SlotList rights_;

    // Scratch, kept so that a steady frame allocates nothing.
    SlotList ids_;
    SlotList found_;
    SlotList starts_;
    SlotList members_;
    SlotList spare_;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs_;
    std::vector<Datum> left_values_;
    std::vector<Datum> right_values_;
    Arena texts_;
    std::vector<std::byte*> addresses_;
    std::vector<std::byte*> radii_;
    std::tuple<std::vector<Grid<float>::Point>, std::vector<Grid<double>::Point>> points_;
    Grid<float> float_grid_;
    Grid<double> double_grid_;
};

}  // namespace tabula::detail
