#include "sql/bind/views.hpp"

#include "base/text.hpp"
#include "sql/bind/binder.hpp"
#include "sql/parse/parser.hpp"

namespace tabula::detail {
namespace {

using ViewPtr = std::shared_ptr<const ParsedStatement>;

/// Returns the view that had the name, or null.
ViewPtr exchange_view(Core& core, const std::string& key, ViewPtr view) {
    if (core.views == nullptr || core.views_are_shared) core.views = std::make_shared<Views>(Views::of(core));
    core.views_are_shared = false;
    auto& views = static_cast<Views&>(*core.views);
    ViewPtr old = std::exchange(views[key], std::move(view));
    if (views[key] == nullptr) views.erase(key);
    core.store.outdate_plans();
    return old;
}

Status try_to_read(Core& core, const std::string& view) {
    TABULA_LET(parsed, parse(fmt::format("SELECT * FROM {}", quote(view))));
    BoundStatement bound;
    return Binder(core, *parsed, bound).bind(*std::get<const ParsedQuery*>(parsed->body)).status();
}

}  // namespace

void Views::set(Core& core, std::string_view name, std::shared_ptr<const ParsedStatement> view) {
    const std::string key = lower(name);
    core.journal.on_undo(
        [&core, key, old = exchange_view(core, key, std::move(view))] { exchange_view(core, key, old); });
}

std::vector<std::string> readable_views(Core& core) {
    std::vector<std::string> names;
    for (const auto& [name, view] : Views::of(core)) {
        if (try_to_read(core, name)) names.push_back(name);
    }
    return names;
}

Status check_readable(Core& core, std::span<const std::string> names) {
    for (const std::string& name : names) {
        const Status read = try_to_read(core, name);
        if (read) continue;
        const std::string& message = read.error().message;
        return fail(ErrorCode::constraint, "this would break {}; drop the view {} first",
                    message.substr(0, message.find('\n')), quote(name));
    }
    return {};
}

Status check_unused_by_views(Core& core, std::string_view table, std::string_view column) {
    for (const auto& [name, view] : Views::of(core)) {
        if (names_column(core, *view, table, column))
            return fail(ErrorCode::constraint, "the view {} reads column {}; drop the view first",
                        quote(name), quote(column));
    }
    return {};
}

Status rename_in_views(Core& core, const Renaming& renaming) {
    // A view's names are looked up through the other views, so none is replaced until all have been read.
    std::vector<std::pair<std::string, ViewPtr>> renamed;
    for (const auto& [name, view] : Views::of(core)) {
        const std::string text = renamed_in(core, *view, renaming);
        if (text == view->text) continue;
        TABULA_LET(parsed, parse(text));
        parsed->from_file = view->from_file;
        renamed.emplace_back(name, std::move(parsed));
    }
    for (auto& [name, view] : renamed) Views::set(core, name, std::move(view));
    return {};
}

}  // namespace tabula::detail
