#include "remote/script.hpp"

#include <algorithm>
#include <chrono>
#include <random>

#include "base/text.hpp"
#include "console/questions.hpp"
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
    Script(ScriptTarget& target, const ScriptRequest& request, const std::atomic<bool>& abandoned,
           ScriptReport& report)
        : core_(target.core),
          options_(target.options),
          game_(target.game),
          edited_(target.edited),
          request_(request),
          abandoned_(abandoned),
          report_(report) {}

    Result<std::string> run() {
        if (trim(request_.sql).starts_with('.')) return run_command();
        TABULA_TRY(parse_all());
        const bool writes =
            std::ranges::any_of(statements_, [](const auto& parsed) { return is_write(*parsed); });
        report_.forbidden = writes && (!options_.allow_writes || request_.read_only || request_.frame);
        if (report_.forbidden) {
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
            status = game_.call(
                [&] { return core_.timeline.causes.put_down_to("console", [&] { return run_live(); }); },
                abandoned_);
        if (!status) return status;
        return std::move(output_);
    }

private:
    static const TransactionStep* step_in(const ParsedStatement& parsed) {
        return std::get_if<TransactionStep>(&parsed.body);
    }

    static bool is_write(const ParsedStatement& parsed) {
        return !parsed.explain && !is_query(parsed) && step_in(parsed) == nullptr;
    }

    /// `place` lies within the statement that starts at `offset`.
    void blame(std::size_t offset, const std::optional<TextPlace>& place) {
        if (place) report_.error_place = {offset + place->offset, place->size};
    }

    /// A command that reads the past may take long, so it runs on this thread.
    Result<std::string> search_past() {
        list_names(request_.sql, names_);
        names_.insert("frame");
        SnapshotReader reader;
        TABULA_TRY(show_in(reader));
        reader.session().limits = {options_.read_seconds, max_result_size, &abandoned_};
        Result<std::string> shown = answer(reader.session(), trim(request_.sql), request_.style);
        return !shown && shown.error().code == ErrorCode::cancelled ? request_cancelled() : std::move(shown);
    }

    Result<std::string> run_command() {
        if (const std::string_view name = command_name(trim(request_.sql));
            name == ".why" || name == ".first")
            return search_past();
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
        const auto add = [&](std::string_view text, std::size_t offset) -> Status {
            std::optional<TextPlace> place;
            Result<std::unique_ptr<ParsedStatement>> parsed = parse(text, place);
            blame(offset, place);
            if (!parsed) return *(error = parsed.error());
            if (request_.explain) {
                (*parsed)->explain = true;
                (*parsed)->analyze = request_.analyze;
            }
            statements_.push_back(std::move(*parsed));
            offsets_.push_back(offset);
            return Status();
        };
        const Status parsed_all = each_placed_statement(request_.sql, add);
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
        const std::set<std::string> no_names;
        add_names_in_views(core_.store.views, names_);
        snapshot_ = core_.timeline.snapshot(request_.frame ? &no_names : &names_);
        if (request_.frame || names_.contains("frame") || names_.contains("tabula_frames")) {
            const std::span<const History::Frame> frames = core_.session.frames();
            reader.frames = [copy = std::vector(frames.begin(), frames.end())] { return std::span(copy); };
        }
        reader.recording = core_.session.recording;
        if (reader.recording != nullptr) reader.recording->catch_up();
        for (const std::string_view name : catalog_table_names) {
            // An earlier frame counts its own rows.
            if (names_.contains(std::string(name)) && !(request_.frame && name == "tabula_tables"))
                reader.catalog[std::string(name)] = *read_catalog_table(core_.session, name);
        }
        return {};
    }

    Status show_in(SnapshotReader& reader) {
        Session& session = reader.session();
        TABULA_TRY(game_.call([&] { return capture(session); }, abandoned_));
        session.random = std::random_device()();
        Snapshot shown = std::exchange(snapshot_, {});
        if (request_.frame) {
            session.store.views = state_of(shown).views;
            TABULA_LET(earlier, session.snapshot_at(*request_.frame));
            shown = earlier;
        }
        reader.show(std::move(shown));
        return {};
    }

    Status read() {
        SnapshotReader reader;
        TABULA_TRY(show_in(reader));
        return run_all(reader.session(), {options_.read_seconds, max_query_memory, &abandoned_});
    }

    Status run_live() {
        SqlTransaction& transaction = *core_.session.transaction;
        TABULA_TRY(transaction.begin());
        const Finally undone([&] { transaction.abandon(); });
        TABULA_TRY(run_all(core_.session, {options_.write_seconds, max_query_memory, &abandoned_}));
        if (abandoned_) return request_cancelled();
        if (undoes_) {
            report_.changed_rows.reset();
            return Status();
        }
        TABULA_TRY(transaction.commit());
        edited_ = edited_ || has_changed_;
        return Status();
    }

    Status run_all(Session& session, const SqlLimits& limits) {
        const auto start = std::chrono::steady_clock::now();
        const auto seconds_left = [&] {
            return limits.seconds -
                   std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        };
        output_.clear();
        report_.error_place.reset();
        std::span<const Value> parameters = request_.parameters;
        for (std::size_t i = 0; i < statements_.size(); ++i) {
            const std::shared_ptr<const ParsedStatement>& parsed = statements_[i];
            Prepared statement(session,
                               step_in(*parsed) != nullptr ? std::make_shared<ParsedStatement>() : parsed);
            bound_ = false;
            session.error_place.reset();
            if (Status refreshed = statement.refresh(); !refreshed) {
                blame(offsets_[i], session.error_place);
                return refreshed;
            }
            bound_ = true;
            // The last statement gets all that are left, and complains of too many.
            const std::size_t taken = i + 1 == statements_.size()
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
            if (is_write(*parsed)) count_changes(statement.changed_rows());
        }
        return {};
    }

    /// A change to the schema has no number of rows.
    void count_changes(std::optional<std::size_t> rows) {
        if (rows) report_.changed_rows = report_.changed_rows.value_or(0) + *rows;
        has_changed_ = has_changed_ || rows != 0;
    }

    Core& core_;
    const ServerOptions& options_;
    GameThread& game_;
    bool& edited_;
    const ScriptRequest& request_;
    const std::atomic<bool>& abandoned_;
    ScriptReport& report_;
    std::vector<std::shared_ptr<const ParsedStatement>> statements_;
    /// Where each starts in the request's text.
    std::vector<std::size_t> offsets_;
    bool has_changed_ = false;
    std::set<std::string> names_;
    bool undoes_ = false;
    /// Whether the last statement's names were found.
    bool bound_ = true;
    Snapshot snapshot_;
    std::string output_;
};

}  // namespace

Result<std::string> run_script(ScriptTarget& target, const ScriptRequest& request,
                               const std::atomic<bool>& abandoned, ScriptReport& report) {
    return Script(target, request, abandoned, report).run();
}

}  // namespace tabula::detail
