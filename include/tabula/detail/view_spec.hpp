// A refined query as plain data: its tables, and its clauses in the order in which they were given.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <string>

#include <tabula/condition.hpp>
#include <tabula/detail/loop.hpp>

namespace tabula::detail {

inline constexpr unsigned max_sides = 8;
inline constexpr unsigned max_nodes = 128;

/// Ends a clause, whose operands are the nodes since the last one.
enum class Clause : std::uint8_t {
    where,
    within,   ///< three axes, a place, a radius
    box,      ///< three axes, two places
    nearest,  ///< three axes, a place, a range, a count
    ascending,
    descending,
    limit,
    ancestors,  ///< a column, an entity
    parents_first,
    inner_join,  ///< The next query's own clauses follow, and then one of these:
    left_join,
    on_reference,
    on_referrers,
    on_equal,
    on_distance,  ///< three axes each, and a radius
    on_nearest,   ///< the same, and a count
};

class ViewSpec {
public:
    ViewSpec(HotState& hot, std::span<const Term> terms) : hot_(&hot) { add_side(terms); }
    ViewSpec(const ViewSpec& other) { *this = other; }
    /// Copies only what is in use.
    TABULA_API ViewSpec& operator=(const ViewSpec& other);
    ~ViewSpec() = default;

    void add(std::span<const Node> operands) {
        if (operands.size() > max_nodes - node_count_) {
            overflowed_ = true;
            return;
        }
        for (const Node& operand : operands) {
            nodes_[node_count_++] = operand;
            if (operand.kind == Node::Kind::value && operand.side == Node::temporary) [[unlikely]]
                keep_text(nodes_[node_count_ - 1]);
        }
    }
    /// A clause whose operands are made on the spot, and so need not go through memory.
    template <class... Nodes> TABULA_INLINE void add(Clause clause, const Nodes&... operands) {
        if (sizeof...(Nodes) + 1 > max_nodes - node_count_) {
            overflowed_ = true;
            return;
        }
        Node* next = nodes_ + node_count_;
        ((*next++ = operands), ...);
        *next = {Node::Kind::clause, ValueType::null, 0, static_cast<std::uint32_t>(clause), {nullptr}};
        node_count_ += sizeof...(Nodes) + 1;
    }
    void add(std::span<const Node> operands, Clause clause) {
        add(operands);
        add(clause);
    }
    TABULA_API void join(const ViewSpec& right, bool left_join);

    HotState& hot_state() const { return *hot_; }
    std::span<const Term> terms() const { return {terms_, term_count_}; }
    std::span<const Node> nodes() const { return {nodes_, node_count_}; }
    /// Keeps its loops from marking any row as written.
    void make_read_only() {
        for (Term& term : std::span(terms_, term_count_)) term.writes = false;
    }
    /// Whether something did not fit.
    bool overflowed() const { return overflowed_; }

private:
    struct KeptText;

    /// Points the node at a copy of its text.
    TABULA_API void keep_text(Node& node);
    void add_side(std::span<const Term> terms) {
        if (terms.size() > max_terms - term_count_) {
            overflowed_ = true;
            return;
        }
        const unsigned first = term_count_;
        for (const Term& term : terms) terms_[term_count_++] = term;
        terms_[first].starts_side = true;
    }

    HotState* hot_;
    unsigned term_count_ = 0;
    unsigned node_count_ = 0;
    bool overflowed_ = false;
    std::shared_ptr<const KeptText> texts_;
    Term terms_[max_terms];
    union {  // which leaves them unset
        Node nodes_[max_nodes];
    };
};

struct Tuples;

/// Stands for the row that a left join did not find.
inline constexpr std::uint32_t no_slot = 0xFFFFFFFF;

TABULA_INLINE Entity key_at(const Keys& keys, std::uint32_t slot) {
    return slot != no_slot ? keys.entity(slot) : Entity{};
}

/// Finds all of a view's matches, and then hands out their rows a list at a time. So nothing that a
/// callback writes can change which rows it gets.
class ViewLoop : LoopLock {
public:
    /// Both must outlive it.
    TABULA_API ViewLoop(const ViewSpec& spec, RowList* lists);
    TABULA_API ~ViewLoop();

    /// Call it first. Returns how many there are.
    TABULA_API std::size_t find_matches();
    /// Makes one match of all those that differ only in the last side, whose rows it then no longer hands
    /// out.
    TABULA_API void gather_groups();
    /// Of that last side: its terms, and the slots that it had in the match with this number.
    TABULA_API std::span<const Term> group_terms() const;
    TABULA_API std::span<const std::uint32_t> group(std::size_t match) const;

    /// Moves to the next `size()` matches. In a flat step, which only a view without a join has, they lie in
    /// one page, and each list holds the address of its offset 0. In any other, each list holds their rows.
    TABULA_API bool next(bool may_be_flat = true);
    TABULA_INLINE unsigned size() const { return size_; }
    /// Null unless the step is flat.
    TABULA_INLINE const std::uint32_t* flat_slots() const { return flat_slots_; }
    /// The keys that one of the joined queries has in this step, null where a left join found nothing.
    TABULA_API void list_entities(unsigned side, Entity* entities) const;
    /// Where the slots of each side start in this step.
    void list_slots(const std::uint32_t** sides) const;
    TABULA_API Status finish();

private:
    bool take_flat_step();
    void take_listed_step();

    const ViewSpec& spec_;
    /// Those whose rows it hands out.
    std::span<const Term> handed_out_;
    RowList* lists_;
    Tuples* tuples_;
    const std::uint32_t* flat_slots_ = nullptr;
    std::size_t first_ = 0;
    unsigned size_ = 0;
    Status status_;
};

TABULA_API Entity first_match(ViewSpec spec);
TABULA_API std::string explain(const ViewSpec& spec, bool analyzes);

/// How two queries are joined.
struct JoinOn {
    Clause clause;
    unsigned size;
    Node operands[8];
};

}  // namespace tabula::detail
