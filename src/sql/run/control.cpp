// BEGIN, COMMIT, ROLLBACK, savepoints and PRAGMA.
#include "base/text.hpp"
#include "sql/run/program.hpp"

namespace tabula::detail {
namespace {

std::optional<bool> truth_of_word(std::string_view word) {
    for (const std::string_view yes : {"on", "yes", "true", "1"}) {
        if (same_name(word, yes)) return true;
    }
    for (const std::string_view no : {"off", "no", "false", "0"}) {
        if (same_name(word, no)) return false;
    }
    return std::nullopt;
}

class TransactionProgram final : public Program {
public:
    using Program::Program;

private:
    Status bind() override { return {}; }
    Status execute(Sink /*sink*/) override {
        SqlTransaction& transaction = *session_.transaction;
        if (const auto* savepoint = std::get_if<ParsedSavepoint>(&parsed_.body)) {
            const std::string& name = savepoint->name.text;
            if (savepoint->step == ParsedSavepoint::Step::add) return transaction.add_savepoint(name);
            return savepoint->step == ParsedSavepoint::Step::release ? transaction.release(name)
                                                                     : transaction.roll_back_to(name);
        }
        const TransactionStep step = std::get<TransactionStep>(parsed_.body);
        if (step == TransactionStep::begin) return transaction.begin();
        return step == TransactionStep::commit ? transaction.commit() : transaction.roll_back();
    }
};

class PragmaProgram final : public Program {
public:
    using Program::Program;

private:
    const ParsedPragma& parsed() const { return std::get<ParsedPragma>(parsed_.body); }
    bool is_named(std::string_view name) const { return same_name(parsed().name.text, name); }
    bool is_known() const { return is_named("foreign_keys") || is_named("defer_foreign_keys"); }

    Status bind() override {
        if (is_known() && !parsed().value) columns_ = {{lower(parsed().name.text)}};
        return {};
    }

    Status execute(Sink sink) override {
        SqlTransaction& transaction = *session_.transaction;
        const std::optional<std::string>& value = parsed().value;
        if (!is_known())
            return session_.leave_out(
                fmt::format("PRAGMA {} has no meaning in Tabula", abbreviate(parsed().name.text)));
        if (!value) {
            Datum setting = Datum::boolean(is_named("foreign_keys") ? !transaction.references_are_off
                                                                    : transaction.defers_references);
            RowEmitter().emit(std::array{&setting}, 1, sink);
            return {};
        }
        const std::optional<bool> is_on = truth_of_word(*value);
        if (!is_on)
            return at(parsed().name,
                      fail(ErrorCode::invalid, "it can be ON or OFF, not {}", quote(abbreviate(*value))));
        if (is_named("foreign_keys")) return set_foreign_keys(*is_on);
        transaction.defers_references = *is_on;
        return {};
    }

    Status set_foreign_keys(bool is_on) {
        SqlTransaction& transaction = *session_.transaction;
        if (transaction.was_begun())
            return session_.leave_out("as in SQLite, PRAGMA foreign_keys does nothing inside a transaction");
        Status checked = is_on && transaction.references_are_off ? transaction.stop_waiting() : Status();
        transaction.references_are_off = !is_on;
        session_.tables_of_dump.clear();
        return checked;
    }
};

}  // namespace

ProgramPtr make_control_program(Session& session, const ParsedStatement& parsed) {
    if (std::holds_alternative<ParsedPragma>(parsed.body))
        return std::make_unique<PragmaProgram>(session, parsed);
    if (std::holds_alternative<TransactionStep>(parsed.body) ||
        std::holds_alternative<ParsedSavepoint>(parsed.body))
        return std::make_unique<TransactionProgram>(session, parsed);
    return nullptr;
}

}  // namespace tabula::detail
