// Building views, keeping their plans, and handing out their rows.
#include <algorithm>
#include <unordered_map>

#include "exec/view_program.hpp"
#include "rules/mutation.hpp"

namespace tabula::detail {

/// A thread's plans, by what a view is apart from its values.
class ViewCache {
public:
    Result<ViewProgram*> program_for(const ViewSpec& spec, const Store& store) {
        // Views are written in source code, so there are few; this bounds what a generated flood can take.
        constexpr std::size_t most_plans = 4096;
        if (std::exchange(version_, store.version()) != store.version() || plans_.size() > most_plans)
            plans_.clear();
        describe_form(spec);
        std::uint64_t digest = 0;
        for (const std::uint64_t word : form_) digest = digest * 0x9E3779B97F4A7C15U + word;
        Entry& entry = plans_[digest];
        if (entry.program == nullptr || entry.form != form_ || entry.program->is_outdated()) {
            TABULA_LET(program, ViewProgram::compile(spec, store.keys));
            entry = {form_, std::move(program)};
        }
        return entry.program.get();
    }

    /// Loops nest, so their lists of matches are a stack.
    Tuples& push() {
        if (depth_ == stack_.size()) stack_.emplace_back();
        return stack_[depth_++];
    }
    void pop() { --depth_; }

private:
    struct Entry {
        std::vector<std::uint64_t> form;
        std::unique_ptr<ViewProgram> program;
    };

    /// A word for each term and each node, without the values. A table's address leaves its low bits free for
    /// flags.
    void describe_form(const ViewSpec& spec) {
        form_.clear();
        for (const Term& term : spec.terms()) {
            form_.push_back(reinterpret_cast<std::uintptr_t>(term.table) | static_cast<unsigned>(term.role) |
                            (term.starts_side ? 4U : 0U));
        }
        for (const Node& node : spec.nodes()) {
            const bool is_value = node.kind == Node::Kind::value;
            form_.push_back(std::uint64_t{is_value ? 0 : node.extent} << 16 | unsigned{node.side} << 8 |
                            static_cast<unsigned>(node.kind));
            if (node.kind == Node::Kind::column)
                form_.push_back(node ? node.table->fingerprint + node.member_size : 0);
        }
    }

    std::unordered_map<std::uint64_t, Entry> plans_;
    std::uint64_t version_ = 0;
    std::vector<std::uint64_t> form_;
    std::deque<Tuples> stack_;
    std::size_t depth_ = 0;
};

namespace {

ViewCache& plans_of(ThreadState& thread) { return made_once(thread.workspace->views); }

Result<ViewProgram*> program_for(const ViewSpec& spec) {
    LiveStore& live = live_store_of(spec.hot_state());
    if (spec.overflowed()) {
        return fail(ErrorCode::limit,
                    "a view has at most {} tables and {} columns, values, operators and clauses", max_terms,
                    max_nodes);
    }
    for (const Term& term : spec.terms()) {
        if (term.table->dropped()) return dropped_table(live, *term.table);
        if (!term.table->uses(live.store.keys))
            return fail(ErrorCode::invalid, "the joined queries belong to different worlds");
    }
    TABULA_TRY(admit(live, spec.terms().data(), static_cast<unsigned>(spec.terms().size())));
    return plans_of(thread_state_of(live)).program_for(spec, live.store);
}

Status find_matches(const ViewSpec& spec, Tuples& tuples) {
    tuples.clear();
    TABULA_LET(program, program_for(spec));
    return program->run(spec.nodes(), tuples);
}

}  // namespace

ViewSpec& ViewSpec::operator=(const ViewSpec& other) {
    if (this == &other) return *this;
    hot_ = other.hot_;
    overflowed_ = other.overflowed_;
    std::copy_n(other.terms_, term_count_ = other.term_count_, terms_);
    std::copy_n(other.nodes_, node_count_ = other.node_count_, nodes_);
    return *this;
}

void ViewSpec::add_side(std::span<const Term> terms) {
    if (terms.size() > max_terms - term_count_) {
        overflowed_ = true;
        return;
    }
    std::ranges::copy(terms, terms_ + term_count_);
    terms_[term_count_].starts_side = true;
    term_count_ += static_cast<unsigned>(terms.size());
}

void ViewSpec::add(std::span<const Node> operands) {
    if (operands.size() > max_nodes - node_count_) {
        overflowed_ = true;
        return;
    }
    std::ranges::copy(operands, nodes_ + node_count_);
    node_count_ += static_cast<unsigned>(operands.size());
}

void ViewSpec::add(std::span<const Node> operands, Clause clause) {
    const Node end = {Node::Kind::clause, ValueType::null, 0, static_cast<std::uint32_t>(clause), {nullptr}};
    add(operands);
    add({&end, 1});
}

void ViewSpec::join(const ViewSpec& right, bool left_join) {
    overflowed_ = overflowed_ || right.overflowed_;
    add_side(right.terms());
    add({}, left_join ? Clause::left_join : Clause::inner_join);
    add(right.nodes());
}

ViewLoop::ViewLoop(const ViewSpec& spec, RowList* lists)
    : LoopLock(spec.hot_state(), spec.terms().data(), static_cast<unsigned>(spec.terms().size())),
      lists_(lists),
      tuples_(&plans_of(thread_).push()),
      status_(live_store_of(hot_).issue(find_matches(spec, *tuples_))) {}

ViewLoop::~ViewLoop() { plans_of(thread_).pop(); }

std::size_t ViewLoop::count() const { return tuples_->size(); }

bool ViewLoop::next() {
    first_ += size_;
    const unsigned size = size_ =
        static_cast<unsigned>(std::min<std::size_t>(list_rows, tuples_->size() - first_));
    if (size == 0) return false;
    if (thread_.unsettled) take_rows_back(thread_);
    RowList* list = lists_;
    unsigned side = 0;
    for (const Term& term : terms()) {
        if (term.starts_side && &term != terms().data()) ++side;
        const std::uint32_t* slots = tuples_->slots[side].data() + first_;
        if (!term.reads) continue;
        std::byte** rows = *list++;
        const bool all_there = term.role == Role::required && !tuples_->is_left_joined(side);
        term.table->locate({slots, size}, rows, all_there, term.writes);
        if (!term.writes || (term.table->rules == nullptr && hot_.scopes == 0)) continue;
        for (unsigned i = 0; i < size; ++i) {
            if (rows[i] != nullptr && (i == 0 || slots[i] != slots[i - 1]))
                hand_out_row(hot_, *term.table, slots[i]);
        }
    }
    return true;
}

void ViewLoop::list_entities(unsigned side, Entity* entities) const {
    for (const std::uint32_t slot : std::span(tuples_->slots[side]).subspan(first_, size_)) {
        ::new (entities++) Entity(slot != no_slot ? hot_.keys->entity(slot) : Entity{});
    }
}

Status ViewLoop::finish() { return failed(status_) ? std::move(status_) : end(); }

Entity first_match(ViewSpec spec) {
    spec.add(operand(1).nodes, Clause::limit);
    ViewCache& plans = plans_of(thread_state_of(spec.hot_state()));
    Tuples& tuples = plans.push();
    const Status reported = live_store_of(spec.hot_state()).issue(find_matches(spec, tuples));
    plans.pop();
    return tuples.size() != 0 ? spec.hot_state().keys->entity(tuples.slots[0][0]) : Entity{};
}

std::string explain(const ViewSpec& spec, bool analyzes) {
    const auto describe_plan = [&]() -> Result<std::string> {
        TABULA_LET(program, program_for(spec));
        return program->explain(spec.nodes(), analyzes);
    };
    Result<std::string> text = describe_plan();
    return text ? std::move(*text)
                : live_store_of(spec.hot_state()).issue(Status(text.error())).error().message;
}

}  // namespace tabula::detail
