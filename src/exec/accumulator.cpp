#include "exec/accumulator.hpp"

namespace tabula::detail {

void Accumulator::clear() {
    states_.clear();
    values_.clear();
    texts_.clear();
    appended_ = 0;
    seen_.clear();
}

void Accumulator::resize(std::size_t groups) {
    states_.resize(groups);
    if (aggregate_.kind >= AggregateKind::minimum) values_.resize(groups);
}

Selection Accumulator::first_seen(const Vector& values, unsigned size, const std::uint32_t* groups) {
    const Vector* key[] = {&values, &group_numbers_};
    key[0] = keys_({key, size}).vectors[0];
    if (groups == nullptr) return seen_.insert_new({{key, 1}, size});
    Payload* numbers = group_numbers_.start(size, ValueType::integer);
    for (unsigned i = 0; i < size; ++i) numbers[i].integer = groups[i];
    return seen_.insert_new({key, size});
}

void Accumulator::add(const Batch& batch, const std::uint32_t* groups, bool* leads) {
    const AggregateKind kind = aggregate_.kind;
    if (kind == AggregateKind::count_rows) {
        if (groups == nullptr) states_[0].count += batch.size;
        for (unsigned i = 0; groups != nullptr && i < batch.size; ++i) ++states_[groups[i]].count;
        return;
    }
    const Vector& values = evaluate(*aggregate_.args[0], batch, context_);
    const Selection rows =
        aggregate_.distinct ? first_seen(values, batch.size, groups) : Selection{batch.size};
    if (kind >= AggregateKind::sum && kind <= AggregateKind::average)
        return add_numbers(values, rows, groups);
    const Vector* separators =
        aggregate_.args.size() > 1 ? &evaluate(*aggregate_.args[1], batch, context_) : nullptr;
    for (unsigned at = 0; at < rows.size; ++at) {
        const unsigned i = rows[at];
        const std::uint32_t group = groups != nullptr ? groups[i] : 0;
        const Datum value = values[i];
        if (kind == AggregateKind::sample) {
            if (states_[group].count++ == 0 || (leads != nullptr && leads[i])) hold(group, value);
        } else if (kind == AggregateKind::minimum || kind == AggregateKind::maximum) {
            add_extreme(value, group, leads != nullptr ? leads + i : nullptr);
        } else if (!value.is_null()) {
            if (kind == AggregateKind::concatenation)
                append(value, separators != nullptr ? (*separators)[i] : Datum::text(","), group);
            ++states_[group].count;
        }
    }
}

void Accumulator::add_numbers(const Vector& values, Selection rows, const std::uint32_t* groups) {
    const auto each = [&](auto add_row) {
        if (groups != nullptr) {
            for (unsigned at = 0; at < rows.size; ++at) add_row(states_[groups[rows[at]]], rows[at]);
            return;
        }
        Sum state = states_[0];  // a copy, which can stay in registers
        for (unsigned at = 0; at < rows.size; ++at) add_row(state, rows[at]);
        states_[0] = state;
    };
    const Payload* cells = values.cells();
    if (values.is(ValueType::integer)) return each([&](Sum& sum, unsigned i) { sum.add(cells[i].integer); });
    if (values.is(ValueType::real)) return each([&](Sum& sum, unsigned i) { sum.add(cells[i].real); });
    each([&](Sum& sum, unsigned i) { sum.add(values[i]); });
}

void Accumulator::add_extreme(Datum value, std::uint32_t group, bool* leads) {
    bool better = states_[group].count == 0;
    if (!value.is_null()) {
        Datum best = values_[group];
        if (best.has_data()) best.as.data = texts_[group].data();
        const int order =
            best.has_data() ? compare_collated(value, best, aggregate_.collation) : compare(value, best);
        better = better || (aggregate_.kind == AggregateKind::minimum ? order < 0 : order > 0);
        if (better) hold(group, value);
        ++states_[group].count;
    }
    if (leads != nullptr) *leads = better;
}

void Accumulator::append(Datum value, Datum separator, std::uint32_t group) {
    NumberText buffer;
    if (states_[group].count == 0) {
        hold(group, Datum::text(""));
    } else {
        texts_[group] += to_text(separator, buffer);
    }
    std::string& text = texts_[group];
    text += to_text(value, buffer);
    appended_ += value.size + separator.size + std::size_t{1};
    if (!context_.admit_text(text.size()) || !context_.admit(appended_)) text.clear();
}

void Accumulator::hold(std::uint32_t group, Datum value) {
    values_[group] = value;
    if (!value.has_data()) return;
    texts_.resize(values_.size());
    texts_[group] = value.view();
}

Datum Accumulator::result(std::size_t group) const {
    if (aggregate_.kind < AggregateKind::minimum)
        return states_[group].result(aggregate_.kind, aggregate_.label, context_);
    return values_[group].has_data() ? Datum::text(texts_[group], values_[group].type) : values_[group];
}

}  // namespace tabula::detail
