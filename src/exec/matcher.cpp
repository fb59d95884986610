#include "exec/matcher.hpp"

#include <algorithm>

#include "exec/scan.hpp"

namespace tabula::detail {
namespace {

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

class HashMatcher final : public Matcher {
public:
    HashMatcher(const BoundQuery& query, const Step& step, Runtime runtime)
        : step_(step), context_(runtime.context), scan_(query, step, step.build_filters, runtime) {
        if (const BoundQuery* input = query.sources[step.source].query) correlations_ = input->correlations;
    }

    bool match(const Batch& left, Matches& matches) override {
        if (context_.renew(built_, correlations_) && !build()) return false;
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
                entries_.push_back(
                    {{lane.rows != nullptr ? lane.rows[i] : nullptr, lane.keys != nullptr ? lane.keys[i] : 0},
                     RowSet::absent});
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
    std::span<const unsigned> correlations_;
    std::uint64_t built_ = 0;
    Projection projection_;
    RowSet keys_;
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
    return std::make_unique<HashMatcher>(query, step, runtime);
}

}  // namespace tabula::detail
