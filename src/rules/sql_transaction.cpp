#include "rules/sql_transaction.hpp"

#include "base/text.hpp"
#include "rules/mutation.hpp"

namespace tabula::detail {
namespace {

Error no_transaction() { return fail(ErrorCode::invalid, "no transaction is open"); }

}  // namespace

Status SqlTransaction::check_may_step() const {
    TABULA_TRY(check_idle(live_, "begin or end a transaction"));
    if (live_.scopes == (is_open() ? 1 : 0)) return {};
    return fail(ErrorCode::busy,
                "BEGIN, COMMIT, ROLLBACK and savepoints cannot be used inside World::transaction");
}

void SqlTransaction::open() {
    scope_ = live_.journal.begin();
    live_.journal.postponement = {&postponed_};
    first_line_ = input_.line;
}

Journal::Scope SqlTransaction::take_scope() {
    live_.journal.postponement = {};
    postponed_.clear();
    complete_ = 0;
    marks_.clear();
    defers_references = false;
    return std::exchange(scope_, std::nullopt).value_or(Journal::Scope{});
}

void SqlTransaction::add_mark(std::optional<std::string> savepoint) {
    if (!is_open()) open();
    marks_.push_back({std::move(savepoint), live_.journal.here(), postponed_.size()});
}

void SqlTransaction::undo_to(const Mark& mark) {
    live_.journal.undo_to(mark.point);
    postponed_.resize(mark.postponed);
}

Result<std::size_t> SqlTransaction::find_mark(std::string_view savepoint) const {
    TABULA_TRY(check_may_step());
    for (std::size_t place = marks_.size(); place-- > 0;) {
        const std::optional<std::string>& name = marks_[place].savepoint;
        if (name && same_name(*name, savepoint)) return place;
    }
    return fail(ErrorCode::not_found, "no savepoint {}", quote(abbreviate(savepoint)));
}

Status SqlTransaction::begin() {
    TABULA_TRY(check_may_step());
    if (was_begun()) return fail(ErrorCode::invalid, "a transaction is already open");
    add_mark(std::nullopt);
    return {};
}

Status SqlTransaction::add_savepoint(std::string name) {
    TABULA_TRY(check_may_step());
    add_mark(std::move(name));
    return {};
}

Status SqlTransaction::commit() {
    TABULA_TRY(check_may_step());
    if (!was_begun()) return no_transaction();
    if (!input_.is_script) {
        if (const Status checked = check_postponed(); !checked)
            return within("cannot commit", checked.error());
    }
    marks_.clear();
    defers_references = false;
    return close_if_complete();
}

Status SqlTransaction::release(std::string_view savepoint) {
    TABULA_LET(place, find_mark(savepoint));
    if (place == 0) return commit();
    marks_.resize(place);
    return {};
}

Status SqlTransaction::roll_back() {
    TABULA_TRY(check_may_step());
    if (!was_begun()) return no_transaction();
    undo_to(marks_.front());
    marks_.clear();
    defers_references = false;
    return close_if_complete();
}

Status SqlTransaction::roll_back_to(std::string_view savepoint) {
    TABULA_LET(place, find_mark(savepoint));
    marks_.resize(place + 1);
    undo_to(marks_.back());
    return {};
}

void SqlTransaction::abandon() {
    if (is_open()) live_.journal.roll_back(take_scope());
}

Status SqlTransaction::close_if_complete() {
    while (complete_ < postponed_.size() && !live_.journal.check({&postponed_[complete_], 1})) ++complete_;
    return complete_ == postponed_.size() ? live_.journal.commit(take_scope()) : Status();
}

Status SqlTransaction::check_postponed() {
    for (const RowId row : std::span(postponed_).subspan(complete_)) {
        while (const std::optional<Violation> violation = live_.journal.check({&row, 1})) {
            if (!references_are_off || input_.notes == nullptr || violation->dangling == nullptr ||
                row.table->schema().cpp != nullptr)
                return violation->error;
            input_.notes->push_back(fmt::format(
                "{}; foreign keys are off, so the rows stay, and the reference is dropped with its actions",
                violation->error.message));
            live_.rulebook.drop_reference(*violation->dangling);
        }
    }
    return {};
}

Status SqlTransaction::run(FunctionRef<Status()> change) {
    const bool is_lenient = references_are_off || defers_references || input_.is_script;
    if (!is_lenient && !is_open()) return change();
    const bool may_wait = input_.is_script || (references_are_off && input_.notes != nullptr);
    if (may_wait && live_.unguarded()) open();
    Status status;
    {
        Journal& journal = live_.journal;
        const Finally ended([&] { journal.postponement.takes_all = journal.skips_actions = false; });
        journal.postponement.takes_all = is_lenient;
        journal.skips_actions = references_are_off;
        status = change();
    }
    if (is_open() && !was_begun() && check_may_step()) TABULA_TRY(close_if_complete());
    return status;
}

Status SqlTransaction::stop_waiting() {
    if (!is_open() || was_begun()) return {};
    TABULA_TRY(check_may_step());
    const Status checked = check_postponed();
    if (checked) return live_.journal.commit(take_scope());
    abandon();
    return fail(checked.error().code, "{}; the statements from line {} on are undone",
                checked.error().message, first_line_);
}

}  // namespace tabula::detail
