#include "sql/bind/views.hpp"

#include "base/text.hpp"
#include "sql/bind/binder.hpp"
#include "sql/parse/parser.hpp"

namespace tabula::detail {
namespace {

Status try_to_read(Session& session, const std::string& view) {
    TABULA_LET(parsed, parse(fmt::format("SELECT * FROM {}", quote(view))));
    BoundStatement bound;
    return Binder(session, *parsed, bound).bind(*std::get<const ParsedQuery*>(parsed->body)).status();
}

}  // namespace

void set_view(LiveStore& live, std::string_view name, Views::View view) {
    const auto exchange = [&store = live.store, key = lower(name)](Views::View next) {
        store.outdate_plans();
        return store.views.exchange(key, std::move(next));
    };
    live.journal.on_undo([exchange, old = exchange(std::move(view))] { exchange(old); });
}

std::vector<std::string> readable_views(Session& session) {
    std::vector<std::string> names;
    for (const auto& [name, view] : session.store.views.all()) {
        if (try_to_read(session, name)) names.push_back(name);
    }
    return names;
}

Status check_readable(Session& session, std::span<const std::string> names) {
    for (const std::string& name : names) {
        const Status read = try_to_read(session, name);
        if (read) continue;
        const std::string& message = read.error().message;
        return fail(ErrorCode::constraint, "this would break {}; drop the view {} first",
                    message.substr(0, message.find('\n')), quote(name));
    }
    return {};
}

Status check_unused_by_views(Session& session, std::string_view table, std::string_view column) {
    for (const auto& [name, view] : session.store.views.all()) {
        if (names_column(session, *view, table, column))
            return fail(ErrorCode::constraint, "the view {} reads column {}; drop the view first",
                        quote(name), quote(column));
    }
    return {};
}

Status rename_in_views(Session& session, const Renaming& renaming) {
    // A view's names are looked up through the other views, so none is replaced until all have been read.
    std::vector<std::pair<std::string, Views::View>> renamed;
    for (const auto& [name, view] : session.store.views.all()) {
        const std::string text = renamed_in(session, *view, renaming);
        if (text == view->text) continue;
        TABULA_LET(parsed, parse(text));
        parsed->from_file = view->from_file;
        renamed.emplace_back(name, std::move(parsed));
    }
    for (auto& [name, view] : renamed) set_view(*session.live, name, std::move(view));
    return {};
}

}  // namespace tabula::detail
