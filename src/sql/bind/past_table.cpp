#include "sql/bind/past_table.hpp"

#include "base/text.hpp"
#include "expr/evaluate.hpp"

namespace tabula::detail {

PastTable::PastTable(Session& session, const Table& live, const Expr& frame)
    : session_(session), frame_(frame), table_(live.shared_schema(), session.store.keys, nullptr) {
    each_page(live, state_pages, [&](std::uint32_t index, const Page& page) { table_.borrow(index, page); });
}

Status PastTable::open(Context& context) {
    const Datum frame = prefer_number(evaluate_fixed(frame_, context));
    TABULA_TRY(context.status());
    if (frame.type != ValueType::large_integer && (frame.type != ValueType::integer || frame.as.integer < 0))
        return fail(ErrorCode::mismatch, "AS OF FRAME needs a frame's number, not {}", describe(frame));
    TABULA_LET(snapshot, session_.snapshot_at(frame.as.large, table_.schema().name));
    const Status shown = show(snapshot);
    return shown ? Status() : within(fmt::format("frame {}", frame.as.large), shown.error());
}

Status PastTable::show(const Snapshot& snapshot) {
    close();
    const Schema& schema = table_.schema();
    if (schema.is_transient())
        return fail(ErrorCode::invalid, "{} is transient, so the history does not hold it",
                    quote(schema.name));
    const FrozenTable* frozen = state_of(snapshot).store.find(schema.name);
    if (frozen == nullptr) return {};
    if (!frozen->schema->has_layout_of(schema))
        return fail(ErrorCode::mismatch, "table {} has been altered since", quote(schema.name));
    shown_ = snapshot;
    frozen->show_in(table_);
    return {};
}

void PastTable::close() {
    table_.clear();
    shown_ = {};
}

}  // namespace tabula::detail
