#include "remote/script.hpp"

#include <algorithm>
#include <chrono>
#include <random>

#include "base/text.hpp"
#include "remote/limits.hpp"
#include "sql/bind/catalog_tables.hpp"
#include "sql/bind/session.hpp"
#include "sql/parse/parser.hpp"
#include "sql/parse/splitter.hpp"
#include "sql/run/prepared.hpp"
#include "timeline/timeline.hpp"

namespace tabula::detail {
namespace {

class Script {
public:
    Script(Core& core, const ServerOptions& options, GameThread& game, const ScriptRequest& request,
           const std::atomic<bool>& abandoned)
        : core_(core), options_(options), game_(game), request_(request), abandoned_(abandoned) {}

    Result<std::string> run(bool& forbidden) {
        if (trim(request_.sql).starts_with('.')) return run_command();
        TABULA_TRY(parse_all());
        const bool writes = std::ranges::any_of(statements_, [](const auto& parsed) {
            return !parsed->explain && !is_query(*parsed) && !step_in(*parsed);
        });
        forbidden = writes && (!options_.allow_writes || request_.read_only || request_.frame);
        if (forbidden) {
            return fail(ErrorCode::invalid, "{}",
                        !options_.allow_writes ? "this game does not allow writes"
                        : request_.frame       ? "an earlier frame can only be read"
                                               : "only a query can be run here");
        }
        // A plan is shown as the game would have it, with its indexes.
        const bool on_snapshot =
            request_.frame || std::ranges::all_of(statements_, [](const auto& parsed) {
                return step_in(*parsed) || (is_query(*parsed) && parsed->analyze == parsed->explain);
            });
        Status status = on_snapshot ? read() : Status();
        // A snapshot has no transient tables, and none of the game's functions.
        if (!on_snapshot ||
            (!status && status.error().code == ErrorCode::not_found && !bound_ && !request_.frame))
            status = game_.call([&] { return run_live(); }, abandoned_);
        if (!status) return status;
        return std::move(output_);
    }

private:
    static const TransactionStep* step_in(const ParsedStatement& parsed) {
        return std::get_if<TransactionStep>(&parsed.body);
    }

    Result<std::string> run_command() {
        TABULA_TRY(game_.call(
            [&]() -> Status {
                TABULA_LET(shown, answer(core_.session, trim(request_.sql), request_.style));
                output_ = std::move(shown);
                return Status();
            },
            abandoned_));
        return std::move(output_);
    }

    Status parse_all() {
        std::optional<Error> error;
        const Status parsed_all = each_statement(request_.sql, [&](std::string_view text) -> Status {
            Result<std::unique_ptr<ParsedStatement>> parsed = parse(text);
            if (!parsed) return *(error = parsed.error());
            statements_.push_back(std::move(*parsed));
            return Status();
        });
        if (!parsed_all) return statements_.empty() ? *error : parsed_all.error();
        const auto steps = std::ranges::count_if(
            statements_, [](const auto& parsed) { return step_in(*parsed) != nullptr; });
        if (steps == 0) {
            list_names(request_.sql, names_);
            return Status();
        }
        const TransactionStep* first = step_in(*statements_.front());
        const TransactionStep* last = step_in(*statements_.back());
        if (steps != 2 || first == nullptr || last == nullptr || *first != TransactionStep::begin ||
            *last == TransactionStep::begin)
            return fail(ErrorCode::invalid,
                        "a transaction must be a whole request, from BEGIN to COMMIT or ROLLBACK");
        undoes_ = *last == TransactionStep::roll_back;
        list_names(request_.sql, names_);
        return Status();
    }

    /// On the game's thread. Only the tables that the text names are copied.
    Status capture(Session& reader) {
        const Views::Map& views = core_.store.views.all();
        if (std::ranges::any_of(views, [&](const auto& view) { return names_.contains(view.first); })) {
            for (const auto& [name, view] : views) list_names(view->text, names_);
        }
        TABULA_LET(snapshot, request_.frame ? core_.timeline.history.at(*request_.frame)
                                            : core_.timeline.snapshot(&names_));
        snapshot_ = snapshot;
        if (names_.contains("frame")) {
            const std::span<const History::Frame> frames = core_.session.frames();
            reader.frames = [copy = std::vector(frames.begin(), frames.end())] { return std::span(copy); };
        }
        for (const std::string_view name : catalog_table_names) {
            if (names_.contains(std::string(name)))
                reader.catalog[std::string(name)] = *read_catalog_table(core_.session, name);
        }
        return {};
    }

    Status read() {
        SnapshotReader reader;
        TABULA_TRY(game_.call([&] { return capture(reader.session()); }, abandoned_));
        reader.session().random = std::random_device()();
        reader.show(std::exchange(snapshot_, {}));
        return run_all(reader.session(), {options_.read_seconds, max_query_memory, &abandoned_});
    }

    Status run_live() {
        SqlTransaction& transaction = *core_.session.transaction;
        TABULA_TRY(transaction.begin());
        const Finally undone([&] { transaction.abandon(); });
        TABULA_TRY(run_all(core_.session, {options_.write_seconds, max_query_memory, &abandoned_}));
        if (abandoned_) return request_cancelled();
        return undoes_ ? Status() : transaction.commit();
    }

    Status run_all(Session& session, const SqlLimits& limits) {
        const auto start = std::chrono::steady_clock::now();
        const auto seconds_left = [&] {
            return limits.seconds -
                   std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        };
        output_.clear();
        std::span<const Value> parameters = request_.parameters;
        for (const std::shared_ptr<const ParsedStatement>& parsed : statements_) {
            Prepared statement(session,
                               step_in(*parsed) != nullptr ? std::make_shared<ParsedStatement>() : parsed);
            bound_ = false;
            TABULA_TRY(statement.refresh());
            bound_ = true;
            // The last statement gets all that are left, and complains of too many.
            const std::size_t taken = &parsed == &statements_.back()
                                          ? parameters.size()
                                          : std::min<std::size_t>(parameters.size(), parsed->parameter_count);
            const Result<std::string> shown =
                show(statement, parameters.first(taken), request_.style,
                     {seconds_left(), limits.bytes, limits.cancel},
                     max_result_size - std::min(output_.size(), max_result_size));
            if (seconds_left() < 0) {
                return fail(
                    ErrorCode::limit,
                    "it ran for more than {} seconds, and changed nothing; see ServerOptions::{}_seconds",
                    limits.seconds, session.live == nullptr ? "read" : "write");
            }
            if (!shown)
                return shown.error().code == ErrorCode::cancelled ? request_cancelled() : shown.error();
            output_ += *shown;
            parameters = parameters.subspan(taken);
        }
        return {};
    }

    Core& core_;
    const ServerOptions& options_;
    GameThread& game_;
    const ScriptRequest& request_;
    const std::atomic<bool>& abandoned_;
    std::vector<std::shared_ptr<const ParsedStatement>> statements_;
    std::set<std::string> names_;
    bool undoes_ = false;
    /// Whether the last statement's names were found.
    bool bound_ = true;
    Snapshot snapshot_;
    std::string output_;
};

}  // namespace

Result<std::string> run_script(Core& core, const ServerOptions& options, GameThread& game,
                               const ScriptRequest& request, const std::atomic<bool>& abandoned,
                               bool& forbidden) {
    return Script(core, options, game, request, abandoned).run(forbidden);
}

}  // namespace tabula::detail
