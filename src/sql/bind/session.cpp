#include "sql/bind/session.hpp"

#include <algorithm>

#include "sql/parse/statement_ast.hpp"

namespace tabula::detail {

Status Session::check_has_recording() const {
    if (recording != nullptr) return {};
    return fail(ErrorCode::not_found,
                "this world has no recording; start a Recorder, or open a recording's file");
}

Result<std::shared_ptr<const RecordedPast>> Session::recorded_past() const {
    TABULA_TRY(check_has_recording());
    if (live != nullptr) recording->catch_up();
    return recording->past();
}

bool Session::is_recorded(std::uint64_t frame) const {
    return recording != nullptr && !std::ranges::binary_search(frames(), frame, {}, &History::Frame::number);
}

Result<Snapshot> Session::snapshot_at(std::uint64_t frame, std::string_view table) const {
    if (!is_recorded(frame)) return detail::snapshot_at(frames(), frame);
    TABULA_LET(past, recorded_past());
    if (!table.empty()) TABULA_TRY(past->check_recorded(table));
    TABULA_LET(state, past->at(frame));
    return snapshot_to_read(std::move(state), store.views.share());
}

void add_names_in_views(const Views& views, std::set<std::string>& names) {
    if (std::ranges::none_of(views.all(), [&](const auto& view) { return names.contains(view.first); }))
        return;
    for (const auto& [name, view] : views.all()) list_names(view->text, names);
}

}  // namespace tabula::detail
