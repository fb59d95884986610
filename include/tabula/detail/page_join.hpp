#pragma once

#include <cstdint>

#include <tabula/detail/table.hpp>

namespace tabula::detail {

enum class Role : std::uint8_t { required, optional, excluded };

/// One table of a join on the key.
struct Term {
    Table* table;
    Role role;
    /// Whether the loop hands out the rows, and whether it lets them be changed.
    bool reads;
    bool writes;
    /// In a join of queries, whether it is the first table of one.
    bool starts_side;
};

/// The term of a query that only reads the table.
inline Term term_to_read(Table* table, Role role = Role::required) {
    return {.table = table, .role = role, .reads = true, .writes = false, .starts_side = false};
}

TABULA_INLINE Term term_to_write(Table* table) {
    return {.table = table, .role = Role::required, .reads = true, .writes = true, .starts_side = false};
}

/// A join on the key: walks the pages in order, and gives the matching offsets of each.
class PageJoin {
public:
    /// There are at most 64 terms, and at least one is required. `pages` has room for one page a term, where
    /// it keeps those of the terms that are not excluded. Both must outlive the join, and no row may come or
    /// go.
    TABULA_API PageJoin(const Term* terms, unsigned count, Page** pages);

    /// Moves to the next page that has a match.
    TABULA_API bool next();
    /// Moves to a given page; false if nothing there matches.
    TABULA_API bool seek(std::uint32_t index);

    /// The page that `next` will try first, if that is known yet; otherwise this one.
    std::uint32_t upcoming() const {
        return candidates_ != 0 ? (next_word_ - 1) * 64 + lowest_bit(candidates_) : index_;
    }

    TABULA_INLINE std::uint32_t index() const { return index_; }
    /// Only the words named in `words` are valid.
    TABULA_INLINE const PageMask& mask() const { return mask_; }
    TABULA_INLINE PageMask& mask() { return mask_; }

private:
    bool find_candidates();

    const Term* terms_;
    Page** pages_;
    const PageSet* driver_ = nullptr;
    std::uint64_t candidates_ = 0;
    /// A bit for each term. An excluded table that is empty has none.
    std::uint64_t required_ = 0;
    std::uint64_t optional_ = 0;
    std::uint64_t excluded_ = 0;
    std::uint32_t next_word_ = 0;
    std::uint32_t index_ = 0;
    PageMask mask_;
};

/// Whether a live entity satisfies every term.
TABULA_INLINE bool matches(const Term* terms, unsigned count, Entity entity) {
    for (unsigned i = 0; i < count; ++i) {
        if (terms[i].table->dropped()) return false;
        if (terms[i].role == Role::optional) continue;
        if ((terms[i].table->page_with(entity) != nullptr) != (terms[i].role == Role::required)) return false;
    }
    return true;
}

/// The rows of an entity that matches, for each term that reads.
inline void find_rows(const Term* terms, unsigned count, Entity entity, std::byte** rows) {
    for (unsigned i = 0; i < count; ++i) {
        if (terms[i].reads) *rows++ = terms[i].table->find(entity.slot());
    }
}

}  // namespace tabula::detail
