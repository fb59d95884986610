#include "rules/give_way.hpp"

#include "rules/cascade.hpp"

namespace tabula::detail {

Status give_way(LiveStore& live, std::size_t first, Yielding rows) {
    Journal& journal = live.journal;
    // The list grows, since a row that is mended is checked again.
    for (std::size_t next = first; next < journal.unchecked().size(); ++next) {
        const RowId row = journal.unchecked()[next];
        if (rows == Yielding::rows_outside_state ? row.is_state() : !row.is_local()) continue;
        const std::optional<Violation> violation = journal.check({&row, 1});
        if (!violation) continue;
        Cascade cascade(live, Cascade::Reach::outside_state);
        if (violation->dangling != nullptr) {
            TABULA_TRY(cascade.mend_row(*violation->dangling, row.slot));
        } else if (rows != Yielding::dangling_local_rows && !row.table->schema().singleton) {
            TABULA_TRY(cascade.remove(*row.table, live.keys->entity(row.slot)));
            live.issue<Status>(fail(ErrorCode::constraint,
                                    "{}; it is no part of the state, so the row is removed",
                                    violation->error.message));
        }
    }
    return {};
}

Status give_way_after_loops(LiveStore& live) {
    Journal& journal = live.journal;
    return journal.atomically([&] {
        const std::size_t first = journal.unchecked().size();
        for (const auto& rules : live.rulebook.all()) {
            if (!rules->has_constraints()) continue;
            each_row(rules->table, local_pages, [&](std::uint32_t slot, const std::byte*) {
                journal.must_check({&rules->table, slot});
            });
        }
        return give_way(live, first, Yielding::local_rows);
    });
}

}  // namespace tabula::detail
