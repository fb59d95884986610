#include "sql/bind/recorded_tables.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "expr/context.hpp"

namespace tabula::detail {
namespace {

enum ChangeColumn : unsigned { frame_field, system_field, table_field, entity_field, column_field };

/// Keeps the frames that could pass `frame op value`.
void narrow_frames(ChangeFilter& filter, Op op, Datum value) {
    constexpr double largest_exact = 1e15;
    if (!value.is_number() || !(std::abs(to_real(value)) < largest_exact)) return;
    const double bound = std::max(0.0, to_real(value));
    if (op != Op::less && op != Op::less_equal)
        filter.first_frame = std::max(filter.first_frame, static_cast<std::uint64_t>(bound));
    if (op != Op::greater && op != Op::greater_equal)
        filter.last_frame = std::min(filter.last_frame, static_cast<std::uint64_t>(bound));
}

/// Makes the rows of tabula_changes. The query tests its conditions again, so this may give too many.
class ChangeRows final : public ChangeVisitor {
public:
    ChangeRows(std::span<const StreamCondition> conditions, Context& context, RowTaker take)
        : context_(context), take_(take) {
        for (const auto& [column, op, value] : conditions) {
            if (column == frame_field) narrow_frames(filter, op, value);
            if (op != Op::equal) continue;
            const Datum number = prefer_number(value);
            if (column == entity_field && number.type == ValueType::integer)
                filter.entity = Entity::from_id(number.as.integer);
            if (value.type != ValueType::text) continue;
            if (column == table_field) filter.table = lower(value.view());
            if (column == column_field) column_ = value.view();
            if (column == system_field) system_ = value.view();
        }
    }

    bool begin(const RecordedStep& step) override {
        step_ = step;
        is_wanted_ = !system_ || step.cause == *system_;
        return wants_more_ && context_.proceed();
    }

    void key(Entity entity, bool is_born) override { add_presence("tabula_keys", entity, is_born); }

    void row(const Schema& table, Entity entity, const std::byte* before, const std::byte* after) override {
        if (!is_wanted_) return;
        const bool stays = before != nullptr && after != nullptr;
        if (!stays && entity) add_presence(table.name, entity, after != nullptr);
        for (const Column& column : table.columns) {
            if ((column_ && column.name != *column_) || (stays && same_cell(column, before, after))) continue;
            text_.reset();
            const Datum old = before != nullptr ? read_cell(column, before, text_) : Datum();
            const Datum now = after != nullptr ? read_cell(column, after, text_) : Datum();
            if (!old.is_null() || !now.is_null()) add(table.name, entity, column.name, old, now);
        }
    }

    ChangeFilter filter;

private:
    void add_presence(std::string_view table, Entity entity, bool has_come) {
        const Datum key = Datum::integer(entity.id());
        if (is_wanted_ && (!column_ || *column_ == key_column))
            add(table, entity, key_column, has_come ? Datum() : key, has_come ? key : Datum());
    }

    void add(std::string_view table, Entity entity, std::string_view column, Datum old, Datum now) {
        const Datum row[] = {Datum::from_unsigned(step_.frame),
                             Datum::text(step_.cause),
                             Datum::text(table),
                             entity ? Datum::integer(entity.id()) : Datum(),
                             Datum::text(column),
                             old,
                             now,
                             Datum::from_unsigned(step_.moment),
                             Datum::boolean(step_.is_replaced)};
        wants_more_ = wants_more_ && take_(row);
    }

    Context& context_;
    RowTaker take_;
    std::optional<std::string> column_;
    std::optional<std::string> system_;
    RecordedStep step_;
    bool is_wanted_ = true;
    bool wants_more_ = true;
    Arena text_;
};

/// Those of the recording, and any others that the history has.
void stream_frames(const RecordedPast& past, std::span<const History::Frame> kept, RowTaker take) {
    const auto take_kept_before = [&](std::optional<std::uint64_t> end) {
        for (; !kept.empty() && (!end || kept[0].number <= *end); kept = kept.subspan(1)) {
            const Datum row[] = {Datum::from_unsigned(kept[0].number),
                                 Datum::from_unsigned(kept[0].snapshot.size()),
                                 {},
                                 Datum::boolean(false)};
            if (kept[0].number != end && !take(row)) return false;
        }
        return true;
    };
    for (const RecordedFrame& frame : past.frames()) {
        const std::string checksum = fmt::format("{:016x}", frame.checksum);
        const Datum row[] = {Datum::from_unsigned(frame.number),
                             frame.has_ended ? Datum::from_unsigned(frame.entities) : Datum(),
                             frame.has_ended ? Datum::text(checksum) : Datum(),
                             Datum::boolean(frame.follows_gap)};
        if (!take_kept_before(frame.number) || !take(row)) return;
    }
    take_kept_before({});
}

}  // namespace

bool is_recorded_table(const Session& session, std::string_view name) {
    return same_name(name, changes_table_name) ||
           (session.recording != nullptr && same_name(name, "tabula_frames"));
}

Status bind_recorded_table(Session& session, std::string_view name, BoundQuery& query) {
    TABULA_TRY(session.check_has_recording());
    query.kind = BoundQuery::Kind::streamed;
    query.stream_name = lower(name);
    if (!same_name(name, changes_table_name)) {
        query.columns = {{"frame", Affinity::integer}, {"entities"}, {"checksum"}, {"follows_gap"}};
        query.stream = [&session](std::span<const StreamCondition>, Context&, RowTaker take) -> Status {
            TABULA_LET(past, session.recorded_past());
            stream_frames(*past, session.frames(), take);
            return {};
        };
        return {};
    }
    query.columns = {
        {"frame", Affinity::integer},  {"system", Affinity::text},      {"table_name", Affinity::text},
        {"entity", Affinity::integer}, {"column_name", Affinity::text}, {"old", Affinity::blob},
        {"new", Affinity::blob},       {"step", Affinity::integer},     {"replaced", Affinity::integer}};
    query.stream = [&session](std::span<const StreamCondition> conditions, Context& context,
                              RowTaker take) -> Status {
        TABULA_LET(past, session.recorded_past());
        ChangeRows rows(conditions, context, take);
        if (rows.filter.table && session.store.find(*rows.filter.table) != nullptr)
            TABULA_TRY(past->check_recorded(*rows.filter.table));
        return past->each_change(rows.filter, rows);
    };
    return {};
}

void pass_conditions_to_streams(BoundQuery& query, std::deque<BoundQuery>& all) {
    for (unsigned number = 0; number < query.sources.size(); ++number) {
        const Source& source = query.sources[number];
        if (source.query == nullptr || source.query->kind != BoundQuery::Kind::streamed) continue;
        BoundQuery& streamed =
            *std::ranges::find_if(all, [&](const BoundQuery& each) { return &each == source.query; });
        const auto pass = [&](const Expr& field, Op op, Expr* value) {
            if (field.op != Op::field || field.source != number || !value->is_fixed()) return;
            streamed.compared.emplace_back(field.index, op);
            streamed.outputs.push_back(value);
        };
        // A row that a left join makes up in place of a skipped one fails the same condition.
        for (const std::vector<Expr*>* conditions : {&std::as_const(query.conditions), &source.on}) {
            for (const Expr* condition : *conditions) {
                if (!is_comparison(condition->op) || condition->op == Op::not_equal) continue;
                pass(*condition->args[0], condition->op, condition->args[1]);
                pass(*condition->args[1], mirror(condition->op), condition->args[0]);
            }
        }
        streamed.correlations = query.correlations;
        streamed.reads_changing = query.reads_changing;
    }
}

}  // namespace tabula::detail
