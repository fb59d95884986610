#include <tabula/detail/panel_state.hpp>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "console/debugger.hpp"
#include "console/questions.hpp"
#include "sql/bind/definitions.hpp"

namespace tabula::detail {
namespace {

constexpr double seconds_between_looks = 0.2;

Result<ResultSet> rows_for(Session& session, const std::string& text) {
    TABULA_TRY(session.live->check_alone());
    TABULA_LET(question, question_of(session, text));
    TABULA_LET(query, parse_plain_query(question ? question->sql : text));
    Prepared prepared(session, query);
    TABULA_TRY(prepared.refresh());
    return prepared.collect(question ? question->parameters : std::vector<Value>());
}

/// For the rows of `.why`, whose last column is the new value.
std::vector<float> plot_of(const ResultSet& changes) {
    constexpr std::size_t points = 240;
    std::vector<std::pair<double, float>> values;
    for (const std::vector<Value>& row : changes.rows) {
        if (Datum::of(row.back()).is_number() && std::abs(row.back().as_real()) < 1e30)
            values.emplace_back(row[0].as_real(), static_cast<float>(row.back().as_real()));
    }
    std::vector<float> plot;
    for (std::size_t point = 0, at = 0; point < points && values.size() > 1; ++point) {
        const double frame =
            std::lerp(values.front().first, values.back().first, static_cast<double>(point) / (points - 1));
        while (at + 1 < values.size() && values[at + 1].first <= frame) ++at;
        plot.push_back(values[at].second);
    }
    return plot;
}

}  // namespace

void PanelRows::ask(World& world, std::string question, std::optional<double> seconds) {
    constexpr double longest_look = 0.25;
    constexpr double seconds_after_error = 2;
    const auto now = std::chrono::steady_clock::now();
    const double age = std::chrono::duration<double>(now - asked_at_).count();
    if (question == question_ && (!seconds || age < (error.empty() ? *seconds : seconds_after_error))) return;
    question_ = std::move(question);
    asked_at_ = now;
    Session& session = core_of(world).session;
    const SqlLimits usual = session.limits;
    const Finally as_before([&] { session.limits = usual; });
    if (seconds) session.limits.seconds = std::min(usual.seconds, longest_look);
    Result<ResultSet> rows = rows_for(session, question_);
    error = rows ? "" : printable(rows.error().message, true);
    result = rows ? std::move(*rows) : ResultSet();
}

PanelState::PanelState(World& world)
    : world_(world),
      console_(world, {.output = [this](std::string_view text) { print(text); }, .max_rows = page_rows}) {}

bool PanelState::poll() { return console_.poll(); }

bool PanelState::is_paused() const { return Debugger::of(core_of(world_)).is_paused(); }

std::string PanelState::status() {
    if (core_of(world_).session.transaction->is_open()) return "waiting for COMMIT or ROLLBACK";
    if (!is_paused()) return "running";
    const std::uint64_t frame = Debugger::of(core_of(world_)).last_frame();
    breaks_.ask(
        world_,
        fmt::format(
            "SELECT ': break ' || number || coalesce(' failed: ' || error, ' had a row after ' || system, "
            "' has a row') FROM tabula_breaks WHERE frame = {} ORDER BY number DESC",
            frame),
        seconds_between_looks);
    return fmt::format("paused after frame {}{}", frame,
                       breaks_.result.rows.empty() ? "" : text_of(breaks_.result.rows[0][0]));
}

void PanelState::print(std::string_view text) {
    constexpr std::size_t longest = std::size_t{1} << 18;
    transcript += text;
    if (transcript.size() > longest) transcript.erase(0, transcript.find('\n', transcript.size() - longest));
    has_new_output = true;
}

void PanelState::enter(std::string_view line) {
    constexpr std::size_t most_entered = 100;
    if (trim(line).empty()) return;
    std::erase(entered_, line);
    if (entered_.size() == most_entered) entered_.erase(entered_.begin());
    entered_.emplace_back(line);
    recalled_ = entered_.size();
    print(fmt::format("> {}\n", printable(line)));
    console_.feed(line);
    console_.finish();
}

std::string PanelState::recall(bool earlier) {
    recalled_ =
        earlier ? recalled_ - std::min<std::size_t>(recalled_, 1) : std::min(recalled_ + 1, entered_.size());
    return recalled_ < entered_.size() ? entered_[recalled_] : "";
}

std::string PanelState::completed(std::string_view text) const {
    const Console::Completions found = console_.complete(text);
    if (found.words.empty()) return std::string(text);
    std::string shared = found.words[0];
    for (const std::string& word : found.words)
        shared.erase(std::ranges::mismatch(shared, word).in1, shared.end());
    return shared.size() < text.size() - found.start ? std::string(text)
                                                     : std::string(text.substr(0, found.start)) + shared;
}

const PanelRows& PanelState::tables() {
    tables_.ask(world_, ".tables", seconds_between_looks);
    if (table.empty() && !tables_.result.rows.empty()) {
        const auto size_of = [](const std::vector<Value>& row) { return row.back().as_integer(); };
        table = std::ranges::max(tables_.result.rows, {}, size_of)[0].as_text();
    }
    return tables_;
}

const PanelRows& PanelState::table_rows() {
    const Table* const shown = core_of(world_).store.find(table);
    const bool hides_key = shown != nullptr && shown->schema().hidden_key && !shown->schema().singleton;
    table_rows_.ask(
        world_,
        fmt::format("SELECT {}* FROM {} WHERE (\n{}\n) LIMIT {} OFFSET {}", hides_key ? "entity, " : "",
                    quote(table), trim(filter).empty() ? "1" : filter, page_rows, page * page_rows),
        seconds_between_looks);
    return table_rows_;
}

const PanelRows& PanelState::entity_cells() {
    entity_cells_.ask(world_, fmt::format(".entity {}", entity.id()), seconds_between_looks);
    return entity_cells_;
}

const PanelRows& PanelState::history() {
    const bool is_new = history_.is_forgotten();
    history_.ask(world_, ".why " + cell, std::nullopt);
    if (is_new) plot = plot_of(history_.result);
    return history_;
}

void PanelState::open_table(std::string name) {
    table = std::move(name);
    filter.clear();
    page = 0;
}

void PanelState::open_entity(Entity key) {
    entity = key;
    wanted_tab = Tab::entity;
}

void PanelState::open_history(Entity key, std::string_view table_name, std::string_view column) {
    cell = key ? std::to_string(key.id()) : "";
    if (!column.empty())
        cell += fmt::format("{}{}.{}", key ? " " : "", sql_name(table_name), sql_name(column));
    wanted_tab = Tab::history;
    history_.forget();
}

std::string PanelState::text_of(const Value& value) {
    constexpr std::size_t longest = 200;
    const Datum datum = Datum::of(value);
    if (datum.is_null()) return "NULL";
    if (datum.type == ValueType::bytes)
        return abbreviate(fmt::format("x'{}'", to_hex(datum.view().substr(0, longest))), longest);
    // Most reals in a game are floats, which need fewer digits.
    if (datum.type == ValueType::real && std::abs(datum.as.real) < 1e30 &&
        static_cast<float>(datum.as.real) == datum.as.real)
        return fmt::format("{}", static_cast<float>(datum.as.real));
    return printable(abbreviate(value.as_text(), longest));
}

}  // namespace tabula::detail
