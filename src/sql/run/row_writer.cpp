#include "sql/run/row_writer.hpp"

#include <algorithm>
#include <limits>

#include "base/text.hpp"
#include "expr/kernels.hpp"

namespace tabula::detail {

RowWriter::RowWriter(const Table& table, std::vector<const Column*> columns)
    : table_(table), columns_(std::move(columns)), schema_(table.shared_schema()), row_(*schema_) {
    const Index* key = table.rules != nullptr ? table.rules->primary_key() : nullptr;
    if (key != nullptr && key->spec.columns.size() == 1 && key->spec.columns[0]->type == ColumnType::int64)
        numbered_ = key;
    if (table.schema().cpp != nullptr) return;
    for (const Column& column : table.schema().columns) {
        const bool gets_value = !column.default_value.is_null() || std::ranges::count(columns_, &column) != 0;
        if (!column.nullable && !gets_value &&
            (numbered_ == nullptr || &column != numbered_->spec.columns[0]))
            missing_ = &column;
    }
}

Result<Datum> RowWriter::next_number() const {
    const Column& column = *numbered_->spec.columns[0];
    const std::optional<std::uint32_t> last = numbered_->ordered().last();
    const Datum highest = last ? read_plain(column, table_.find(*last)) : Datum{};
    const std::int64_t largest = highest.is_null()
                                     ? pending_.value_or(0)
                                     : std::max(highest.as.integer, pending_.value_or(highest.as.integer));
    if (largest != std::numeric_limits<std::int64_t>::max()) return Datum::integer(largest + 1);
    return fail(ErrorCode::limit, "{}.{} has no larger number left", table_.schema().name, column.name);
}

void RowWriter::note_pending() {
    const Datum number =
        numbered_ != nullptr ? read_plain(*numbered_->spec.columns[0], row_.data()) : Datum{};
    if (!number.is_null()) pending_ = std::max(number.as.integer, pending_.value_or(number.as.integer));
}

Result<std::byte*> RowWriter::make(const Datum* values) {
    const std::string& table = table_.schema().name;
    misfit_ = nullptr;
    if (missing_ != nullptr)
        return fail(ErrorCode::constraint, "{}: column {} needs a value", table, quote(missing_->name));
    row_.reset();
    const Column* unnumbered = numbered_ != nullptr ? numbered_->spec.columns[0] : nullptr;
    for (const Column* column : columns_) {
        const Datum value = *values++;
        if (column == nullptr || (column == unnumbered && value.is_null())) continue;
        if (column == unnumbered) unnumbered = nullptr;
        if (const Status written = write_cell(*column, row_.data(), value); !written) {
            misfit_ = value.is_null() ? nullptr : column;
            return within(table, written.error());
        }
    }
    if (unnumbered != nullptr) {
        TABULA_LET(number, next_number());
        TABULA_TRY(write_cell(*unnumbered, row_.data(), number));
    }
    return row_.data();
}

Status draft_cells(LiveStore& live, Table& table, std::span<const std::uint32_t> slots,
                   std::span<const Column* const> columns, std::span<const Vector* const> values) {
    TABULA_TRY(check_copyable(table.schema()));
    std::byte* const rows = live.journal.draft(table, slots);
    const std::size_t stride = table.schema().size;
    const auto count = static_cast<unsigned>(slots.size());
    for (std::size_t at = 0; at < columns.size(); ++at) {
        if (try_scatter(*columns[at], *values[at], count, rows, stride)) continue;
        for (unsigned i = 0; i < count; ++i) {
            if (const Status written = write_cell(*columns[at], rows + i * stride, (*values[at])[i]);
                !written)
                return within(table.schema().name, written.error());
        }
    }
    return {};
}

Result<Entity> to_entity(Datum value) {
    Entity entity;
    if (ops_for(ColumnType::entity, true).write(reinterpret_cast<std::byte*>(&entity), value)) return entity;
    return fail(ErrorCode::mismatch, "{} is not a key", describe(value));
}

}  // namespace tabula::detail
