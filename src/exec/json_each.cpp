#include "exec/json_each.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "expr/json_path.hpp"

namespace tabula::detail {
namespace {

constexpr std::size_t json_each_width = std::size(json_each_columns);

/// Goes through the values of one JSON text at a time.
class JsonCursor {
public:
    explicit JsonCursor(Context& context) : given_(context) {}

    /// The JSON, and perhaps a path. Their text must last until the next `open`.
    void open(std::span<const Datum> arguments) {
        next_.reset();
        index_ = 0;
        if (std::ranges::any_of(arguments, &Datum::is_null)) return;
        const Datum path = arguments.size() > 1 ? arguments[1] : Datum::text("$");
        if (!given_.read_json(arguments[0]) || !given_.read_path(path)) return;
        path_ = path.view();
        whole_ = given_.path.find(given_.document.root(), text_);
        if (whole_ && (!whole_->is_container() || whole_->first() != whole_->after()))
            next_ = whole_->is_container() ? whole_->first() : whole_;
    }

    bool has_more() const { return next_.has_value(); }

    void append_next(RowBuffer& rows) {
        text_.reset();
        JsonValue value = *next_;
        Datum key;
        full_key_ = path_;
        if (whole_->type() == JsonType::array) {
            key = Datum::from_unsigned(index_++);
            fmt::format_to(std::back_inserter(full_key_), "[{}]", key.as.integer);
        } else if (whole_->type() == JsonType::object) {
            key = Datum::text(value.text(text_));
            full_key_.append(".").append(is_plain_name(key.view()) ? key.view() : value.source());
            value = value.after();
        }
        const Datum plain = value.to_datum(text_);
        const Datum row[json_each_width] = {key,
                                            plain,
                                            Datum::text(name_of(value.type())),
                                            value.is_container() ? Datum{} : plain,
                                            Datum::integer(value.nodes_after(given_.document.root())),
                                            {},
                                            Datum::text(full_key_),
                                            Datum::text(path_),
                                            value.is_container() ? plain : Datum{}};
        rows.append(row);
        next_ = value.after() != whole_->after() ? std::optional(value.after()) : std::nullopt;
    }

private:
    static bool is_plain_name(std::string_view name) {
        const auto is_letter = [](char c) { return lower(c) != upper(c); };
        return !name.empty() && is_letter(name[0]) &&
               std::ranges::all_of(name, [&](char c) { return is_letter(c) || is_digit(c); });
    }

    JsonArguments given_;
    std::string_view path_;
    std::optional<JsonValue> whole_;
    /// In an object it is a name.
    std::optional<JsonValue> next_;
    std::size_t index_ = 0;
    std::string full_key_;
    Arena text_;
};

class JsonEach final : public Operator {
public:
    JsonEach(const BoundQuery& query, Context& context) : query_(query), context_(context) {}

    bool run(Sink sink) override {
        Datum arguments[2];
        std::ranges::transform(query_.outputs, arguments,
                               [&](const Expr* expr) { return evaluate_fixed(*expr, context_); });
        for (cursor_.open({arguments, query_.outputs.size()}); cursor_.has_more();) {
            rows_.clear();
            while (cursor_.has_more() && rows_.size() < max_batch && !context_.failed())
                cursor_.append_next(rows_);
            if (!context_.proceed() || !emitter_.emit(rows_.rows(), json_each_width, sink)) return false;
        }
        return !context_.failed();
    }

private:
    const BoundQuery& query_;
    Context& context_;
    JsonCursor cursor_{context_};
    RowBuffer rows_{context_};
    RowEmitter emitter_;
};

/// Nothing else evaluates its arguments, so it can read them where they are.
class JsonEachMatcher final : public Matcher {
public:
    JsonEachMatcher(JoinSources& sources, const Step& step, Context& context)
        : step_(step), context_(context) {
        sources.query_rows[step.cluster] = &rows_;
    }

    void start(JoinedRows& left, unsigned first) override {
        arguments_ = projection_(step_.probes, left.batch(), {left.size()}, context_);
        row_ = first;
        open_row();
    }

    unsigned next(Matches& matches) override {
        rows_.clear();
        while (row_ < arguments_.size && rows_.size() < max_batch && !context_.failed()) {
            if (cursor_.has_more()) {
                matches.add(row_, static_cast<std::uint32_t>(rows_.size()));
                cursor_.append_next(rows_);
            } else if (++row_ < arguments_.size) {
                open_row();
            }
        }
        return row_;
    }

private:
    void open_row() {
        Datum values[2];
        std::ranges::transform(arguments_.vectors, values,
                               [&](const Vector* column) { return (*column)[row_]; });
        cursor_.open({values, arguments_.vectors.size()});
    }

    const Step& step_;
    Context& context_;
    Projection projection_;
    Columns arguments_;
    unsigned row_ = 0;
    JsonCursor cursor_{context_};
    RowBuffer rows_{context_};
};

}  // namespace

OperatorPtr make_json_each(const BoundQuery& query, Context& context) {
    return std::make_unique<JsonEach>(query, context);
}

std::unique_ptr<Matcher> make_json_each_matcher(JoinSources& sources, const Step& step, Context& context) {
    return std::make_unique<JsonEachMatcher>(sources, step, context);
}

}  // namespace tabula::detail
