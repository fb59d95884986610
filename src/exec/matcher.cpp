// The joins by key, by index and by hash. Those by distance and to the nearest have files of their own.
#include "exec/matcher.hpp"

#include <algorithm>
#include <numeric>

#include "exec/membership.hpp"
#include "exec/row_set.hpp"
#include "exec/search.hpp"
#include "index/slot_sort.hpp"

namespace tabula::detail {
namespace {

/// Drops the matches, which one table of a cluster has offered, that its other tables rule out.
void keep_members(std::span<const Term> terms, const Table& offering, Matches& matches) {
    for (const Term& term : terms) {
        if (!has_a_say(term, offering)) continue;
        std::size_t kept = 0;
        for (std::size_t i = 0; i < matches.size(); ++i) {
            matches.lefts[kept] = matches.lefts[i];
            matches.rights[kept] = matches.rights[i];
            kept += allows(term, matches.rights[i]) ? 1U : 0U;
        }
        matches.resize(kept);
    }
}

const Table& first_required_table(const Plan& plan, const Step& step) {
    const std::vector<Cluster::Member>& members = plan.clusters[step.cluster].members;
    return *plan.query.sources[std::ranges::find(members, Role::required, &Cluster::Member::role)->source]
                .table;
}

/// It needs only one `next` for a batch, and so can read the probes where they are.
class KeyMatcher final : public Matcher {
public:
    KeyMatcher(const Plan& plan, const Step& step, Context& context)
        : table_(first_required_table(plan, step)),
          terms_(terms_of(plan, plan.clusters[step.cluster])),
          probe_(*step.probes[0]),
          context_(context) {}

    void start(JoinedRows& left, unsigned /*first*/) override { left_ = &left; }

    unsigned next(Matches& matches) override {
        if (probe_.op == Op::column && probe_.column->holds(ColumnType::entity)) {
            match(matches,
                  [rows = left_->batch().rows(probe_.source), offset = probe_.column->offset](unsigned i) {
                      return rows[i] != nullptr ? load<Entity>(rows[i] + offset) : Entity{};
                  });
            return left_->size();
        }
        if (probe_.op == Op::parameter) {
            match(matches,
                  [entity = entity_named_by(context_.parameter(probe_.index))](unsigned) { return entity; });
            return left_->size();
        }
        const Vector& keys = evaluate(probe_, left_->batch(), context_);
        if (keys.is(ValueType::integer)) {
            match(matches, [cells = keys.cells()](unsigned i) { return Entity::from_id(cells[i].integer); });
        } else {
            match(matches, [&](unsigned i) { return entity_named_by(keys[i]); });
        }
        return left_->size();
    }

private:
    template <class EntityAt> void match(Matches& matches, EntityAt entity_at) const {
        const unsigned size = left_->size();
        matches.resize(size);
        std::uint32_t* const lefts = matches.lefts.data();
        std::uint32_t* const rights = matches.rights.data();
        std::size_t found = 0;
        for (unsigned i = 0; i < size; ++i) {
            const Entity entity = entity_at(i);
            if (table_.page_with(entity) == nullptr) continue;
            lefts[found] = i;
            rights[found++] = entity.slot();
        }
        matches.resize(found);
        keep_members(terms_, table_, matches);
    }

    const Table& table_;
    std::vector<Term> terms_;
    const Expr& probe_;
    Context& context_;
    JoinedRows* left_ = nullptr;
};

class SearchingMatcher final : public IndexMatcher {
public:
    SearchingMatcher(const Plan& plan, const Step& step, Context& context)
        : search_(*step.search), terms_(terms_of(plan, plan.clusters[step.cluster])), context_(context) {
        for (const Lookup& lookup : search_.path.lookups) {
            lookup.each_operand([&](Expr* operand) { operands_.push_back(operand); });
            ends_.push_back(operands_.size());
        }
    }

    bool is_affordable() override {
        if (context_.renew(began_, {})) excess_ = 0;
        return excess_ <= search_.patience;
    }
    bool is_stuck() const override { return is_stuck_; }

    void start(JoinedRows& left, unsigned first) override {
        row_ = first;
        size_ = left.size();
        is_stuck_ = false;
        const Columns operands = projection_(operands_, left.batch(), {size_}, context_);
        values_.clear();
        texts_.reset();
        for (unsigned i = 0; i < size_; ++i) {
            for (const Vector* operand : operands.vectors) values_.push_back(keep((*operand)[i], texts_));
        }
    }

    unsigned next(Matches& matches) override {
        for (; row_ < size_ && matches.size() < max_batch && excess_ <= search_.patience; ++row_) {
            is_stuck_ = !search_for(row_);
            if (is_stuck_) break;
            excess_ =
                std::max(0.0, excess_ + static_cast<double>(slots_.size()) - search_.affordable_candidates);
            sort_slots(slots_, spare_);
            slots_.erase(std::unique(slots_.begin(), slots_.end()), slots_.end());
            for (const std::uint32_t slot : slots_) matches.add(row_, slot);
        }
        keep_members(terms_, *search_.path.table, matches);
        return row_;
    }

private:
    bool search_for(unsigned row) {
        const AccessPath& path = search_.path;
        const Datum* values = values_.data() + row * operands_.size();
        slots_.clear();
        for (std::size_t i = 0, first = 0; i < ends_.size(); first = ends_[i++]) {
            const std::size_t most = path.table->size() + fewest_worth_an_index;
            if (!search(*path.table, path.lookups[i], {values + first, values + ends_[i]}, context_, most,
                        slots_))
                return false;
        }
        return true;
    }

    const IndexSearch& search_;
    std::vector<Term> terms_;
    Context& context_;
    /// What each lookup needs, and where that of each ends.
    std::vector<Expr*> operands_;
    std::vector<std::size_t> ends_;

    std::uint64_t began_ = 0;
    /// How many candidates this run has had beyond those that it can afford.
    double excess_ = 0;

    unsigned row_ = 0;
    unsigned size_ = 0;
    bool is_stuck_ = false;
    Projection projection_;
    std::vector<Datum> values_;
    Arena texts_;
    SlotList slots_;
    SlotList spare_;
};

class HashMatcher final : public BuildingMatcher {
public:
    HashMatcher(JoinSources& sources, const Step& step, Runtime& runtime)
        : BuildingMatcher(sources, step, runtime) {}

    void start(JoinedRows& left, unsigned first) override {
        if (renew()) build();
        row_ = first;
        given_ = 0;
        groups_.assign(left.size(), RowSet::absent);
        if (members_.empty()) return;
        const Columns probes = projection_(step_.probes, left.batch(), {left.size()}, context_);
        std::copy_n(keys_.find(probes).data(), left.size(), groups_.data());
        for (std::size_t key = 0; key < probes.vectors.size(); ++key) {
            const Vector& values = *probes.vectors[key];
            if (step_.nulls_match[key] || values.is(ValueType::integer)) continue;
            for (unsigned i = 0; i < left.size(); ++i) {
                if (equals_nothing(values[i])) groups_[i] = RowSet::absent;
            }
        }
    }

    unsigned next(Matches& matches) override {
        matches.resize(max_batch);
        if (members_.size() == keys_.size()) return match_unique_keys(matches);
        std::size_t size = 0;
        for (; row_ < groups_.size(); ++row_, given_ = 0) {
            const std::uint32_t group = groups_[row_];
            if (group == RowSet::absent) continue;
            const std::uint32_t end = starts_[group + 1];
            std::uint32_t at = starts_[group] + given_;
            for (; at < end && size < max_batch; ++at, ++size) {
                matches.lefts[size] = row_;
                matches.rights[size] = members_[at];
            }
            given_ = at - starts_[group];
            if (at < end) break;
        }
        matches.resize(size);
        return row_;
    }

private:
    /// Each group has one member, so all the left rows fit into one batch.
    unsigned match_unique_keys(Matches& matches) {
        const std::span<const std::uint32_t> groups = groups_;
        std::uint32_t* const lefts = matches.lefts.data();
        std::uint32_t* const rights = matches.rights.data();
        std::size_t size = 0;
        for (std::uint32_t row = row_; row < groups.size(); ++row) {
            lefts[size] = row;
            rights[size] = groups[row];
            size += groups[row] != RowSet::absent ? 1U : 0U;
        }
        // In a pass with no branch, so that many of its reads wait for memory at once.
        in_blocks(size, [=, members = members_.data()](std::size_t i) { rights[i] = members[rights[i]]; });
        matches.resize(size);
        return row_ = static_cast<unsigned>(groups.size());
    }

    void build() {
        keys_.clear();
        members_.clear();
        scanned_.clear();
        scan([&](JoinedRows& rows) {
            add_rows(rows);
            return true;
        });
        if (context_.failed()) members_.clear();
        // For a later frame, in which two rows share a key.
        starts_.reserve(std::bit_ceil(keys_.size() + 2));
        scanned_.lefts.reserve(members_.capacity());
        scanned_.rights.reserve(members_.capacity());
        if (members_.size() > keys_.size()) group_members();
    }

    /// Until a key comes twice, each row's group is its own number, and so is not listed.
    void add_rows(JoinedRows& rows) {
        const std::span<const std::uint32_t> groups =
            keys_.insert(projection_(step_.build_keys, rows.batch(), {rows.size()}, context_));
        const std::size_t before = members_.size();
        append(members_, rows.ids(step_.cluster));
        if (members_.size() == keys_.size()) return;
        if (scanned_.lefts.empty()) {
            scanned_.lefts.resize(before);
            std::iota(scanned_.lefts.begin(), scanned_.lefts.end(), 0U);
        }
        append(scanned_.lefts, groups);
    }

    /// Counting sorts the rows by their keys, and leaves those of each key in order.
    void group_members() {
        append(scanned_.rights, members_);
        starts_.assign(keys_.size() + 2, 0);
        for (const std::uint32_t group : scanned_.lefts) ++starts_[group + 2];
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        for (std::size_t i = 0; i < scanned_.size(); ++i)
            members_[starts_[scanned_.lefts[i] + 1]++] = scanned_.rights[i];
    }

    Projection projection_;
    /// The different keys. Its number for one is called a group.
    RowSet keys_{context_};
    /// The group and the id of each row, if two share a key.
    Matches scanned_;
    /// The ids, group by group, and where those of each group start.
    SlotList members_;
    SlotList starts_;

    /// For each left row.
    SlotList groups_;
    unsigned row_ = 0;
    /// How many matches that row has had.
    std::uint32_t given_ = 0;
};

}  // namespace

bool BuildingMatcher::renew() {
    const std::vector<Cluster::Member>& members = plan_.clusters[step_.cluster].members;
    const std::vector<Source>& sources = plan_.query.sources;
    if (const BoundQuery* query = sources[members[0].source].query)
        return context_.renew(built_, query->correlations, query->reads_changing && !query->runs_once);
    const auto is_changing = [&](Cluster::Member member) { return sources[member.source].changing; };
    return context_.renew(built_, {}, std::ranges::any_of(members, is_changing));
}

void BuildingMatcher::scan(RowSink add) {
    scan_.run(add, true);
    if (!runtime_.analysis) return;
    StepReport& report = runtime_.analysis->steps[&step_];
    report.has_built = true;
    report.scanned_through = scan_.describe_way();
}

std::unique_ptr<Matcher> make_key_matcher(const Plan& plan, const Step& step, Context& context) {
    return std::make_unique<KeyMatcher>(plan, step, context);
}

std::unique_ptr<IndexMatcher> make_index_matcher(const Plan& plan, const Step& step, Context& context) {
    return std::make_unique<SearchingMatcher>(plan, step, context);
}

std::unique_ptr<Matcher> make_hash_matcher(JoinSources& sources, const Step& step, Runtime& runtime) {
    return std::make_unique<HashMatcher>(sources, step, runtime);
}

}  // namespace tabula::detail
