// Building views, and handing out their rows.
#include <algorithm>

#include "exec/view_cache.hpp"
#include "rules/mutation.hpp"

namespace tabula::detail {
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

/// How many of the slots lie in the page of the first, before any that does not.
std::size_t length_of_run(std::span<const std::uint32_t> slots) {
    constexpr std::size_t block = 16;
    std::size_t length = 0;
    for (; length + block <= slots.size(); length += block) {
        std::uint32_t differing = 0;
        for (std::size_t i = 0; i < block; ++i) differing |= slots[length + i] ^ slots[0];
        if (differing >= page_slots) break;
    }
    while (length < slots.size() && page_of(slots[length]) == page_of(slots[0])) ++length;
    return length;
}

}  // namespace

/// One text, and those that its view had before.
struct ViewSpec::KeptText {
    std::string text;
    std::shared_ptr<const KeptText> earlier;
    /// Those of a view that was joined.
    std::shared_ptr<const KeptText> joined;
};

void ViewSpec::keep_text(Node& node) {
    texts_ = std::make_shared<const KeptText>(KeptText{{node.data, node.extent}, texts_, nullptr});
    node.data = texts_->text.data();
    node.side = 0;
}

ViewSpec& ViewSpec::operator=(const ViewSpec& other) {
    if (this == &other) return *this;
    hot_ = other.hot_;
    overflowed_ = other.overflowed_;
    texts_ = other.texts_;
    std::copy_n(other.terms_, term_count_ = other.term_count_, terms_);
    std::copy_n(other.nodes_, node_count_ = other.node_count_, nodes_);
    return *this;
}

void ViewSpec::join(const ViewSpec& right, bool left_join) {
    overflowed_ = overflowed_ || right.overflowed_;
    if (right.texts_ != nullptr)
        texts_ = std::make_shared<const KeptText>(KeptText{{}, texts_, right.texts_});
    add_side(right.terms());
    add(left_join ? Clause::left_join : Clause::inner_join);
    add(right.nodes());
}

ViewLoop::ViewLoop(const ViewSpec& spec, RowList* lists)
    : LoopLock(spec.hot_state(), spec.terms().data(), static_cast<unsigned>(spec.terms().size())),
      spec_(spec),
      handed_out_(spec.terms()),
      lists_(lists),
      tuples_(&plans_of(thread_).take_tuples()) {}

ViewLoop::~ViewLoop() { plans_of(thread_).give_back(*tuples_); }

std::size_t ViewLoop::find_matches() {
    const auto run = [&]() -> Status {
        tuples_->clear();
        TABULA_LET(program, program_for(spec_));
        return plans_of(thread_).running(*program, [&] { return program->run(spec_.nodes(), *tuples_); });
    };
    status_ = live_store_of(hot_).issue(run());
    return tuples_->size();
}

void ViewLoop::gather_groups() {
    handed_out_ = terms().first(terms().size() - group_terms().size());
    detail::gather_groups(*tuples_,
                          static_cast<unsigned>(std::ranges::count(handed_out_, true, &Term::starts_side)));
}

std::span<const Term> ViewLoop::group_terms() const {
    std::size_t first = terms().size() - 1;
    while (!terms()[first].starts_side) --first;
    return terms().subspan(first);
}

std::span<const std::uint32_t> ViewLoop::group(std::size_t match) const {
    return std::span(tuples_->members)
        .subspan(tuples_->starts[match], tuples_->starts[match + 1] - tuples_->starts[match]);
}

bool ViewLoop::next(bool may_be_flat) {
    first_ += size_;
    size_ = static_cast<unsigned>(std::min<std::size_t>(list_rows, tuples_->size() - first_));
    if (size_ == 0) return false;
    if (thread_.unsettled) take_rows_back(thread_);
    flat_slots_ = nullptr;
    // A step that ends with the page of its first rows needs to look up only that one.
    constexpr std::size_t shortest_run = 8;
    const std::size_t run = length_of_run({tuples_->slots[0].data() + first_, size_});
    if (run >= shortest_run) size_ = static_cast<unsigned>(run);
    if (!may_be_flat || run != size_ || tuples_->is_joined() || !take_flat_step()) take_listed_step();
    return true;
}

bool ViewLoop::take_flat_step() {
    const std::span<const std::uint32_t> slots(tuples_->slots[0].data() + first_, size_);
    const std::uint32_t index = page_of(slots[0]);
    RowList* list = lists_;
    for (const Term& term : handed_out_) {
        if (!term.reads) continue;
        Page* const page = term.table->page(index);
        if (term.table->boxed() || (page != nullptr && (page->packed || term.role != Role::required)))
            return false;
        (*list++)[0] = page != nullptr ? page->cells : nullptr;
    }
    for (const Term& term : handed_out_) {
        Page* const page = term.writes ? term.table->page(index) : nullptr;
        if (page == nullptr) continue;
        page->mark_written();
        if (term.table->rules == nullptr && hot_.scopes == 0) continue;
        for (const std::uint32_t slot : slots) hand_out_row(hot_, *term.table, slot);
    }
    flat_slots_ = slots.data();
    return true;
}

void ViewLoop::take_listed_step() {
    const unsigned size = size_;
    RowList* list = lists_;
    unsigned side = 0;
    for (const Term& term : handed_out_) {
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
}

void ViewLoop::list_entities(unsigned side, Entity* entities) const {
    for (const std::uint32_t slot : std::span(tuples_->slots[side]).subspan(first_, size_)) {
        ::new (entities++) Entity(key_at(*hot_.keys, slot));
    }
}

void ViewLoop::list_slots(const std::uint32_t** sides) const {
    for (const SlotList& side : tuples_->slots) {
        if (side.empty()) break;
        *sides++ = side.data() + first_;
    }
}

Status ViewLoop::finish() {
    Status ended = end_in_any_order();
    return std::move(failed(status_) ? status_ : ended);
}

Entity first_match(ViewSpec spec) {
    spec.add(operand(1).nodes, Clause::limit);
    ViewLoop loop(spec, nullptr);
    if (loop.find_matches() == 0) return {};
    const std::uint32_t* sides[max_sides];
    loop.list_slots(sides);
    return spec.hot_state().keys->entity(*sides[0]);
}

std::string explain(const ViewSpec& spec, bool analyzes) {
    const auto describe_plan = [&]() -> Result<std::string> {
        const LoopLock lock(spec.hot_state(), spec.terms().data(),
                            static_cast<unsigned>(spec.terms().size()));
        TABULA_LET(program, program_for(spec));
        return plans_of(thread_state_of(spec.hot_state())).running(*program, [&] {
            return program->explain(spec.nodes(), analyzes);
        });
    };
    Result<std::string> text = describe_plan();
    if (text) return std::move(*text);
    return live_store_of(spec.hot_state()).issue(Status(text.error())).error().message;
}

}  // namespace tabula::detail
