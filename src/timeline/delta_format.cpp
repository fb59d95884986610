#include "timeline/delta_format.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tabula {
namespace detail {
namespace {

/// "TBD"
constexpr std::uint64_t delta_mark = 0x444254;
constexpr std::uint64_t delta_version = 1;
constexpr std::size_t seal_size = 8;

/// The first byte of a cell that has no fixed size.
enum class CellTag : std::uint8_t { null, whole, negative, real, text, bytes };

std::uint64_t fixed_bits_of(const Column& column, Datum value) {
    return column.type == ColumnType::float32
               ? std::bit_cast<std::uint32_t>(static_cast<float>(value.as.real))
               : value.as.large;
}

Datum from_bits(const Column& column, std::uint64_t bits) {
    switch (column.type) {
    case ColumnType::float32: return Datum::real(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
    case ColumnType::float64: return Datum::real(std::bit_cast<double>(bits));
    case ColumnType::int8: return Datum::integer(static_cast<std::int8_t>(bits));
    case ColumnType::int16: return Datum::integer(static_cast<std::int16_t>(bits));
    case ColumnType::int32: return Datum::integer(static_cast<std::int32_t>(bits));
    case ColumnType::int64: return Datum::integer(static_cast<std::int64_t>(bits));
    default: return Datum::from_unsigned(bits);
    }
}

std::uint64_t seal_of(std::span<const std::byte> bytes) {
    std::uint64_t hash = bytes.size();
    for (WireReader in(bytes); in.left() != 0;)
        hash = mix(hash, in.fixed(std::min<std::size_t>(in.left(), 8)));
    return hash;
}

}  // namespace

void write_tagged(WireWriter& out, Datum value) {
    const auto tag = [&](CellTag kind) { out.fixed(static_cast<std::uint64_t>(kind), 1); };
    if (value.is_null()) {
        tag(CellTag::null);
    } else if (value.has_data()) {
        tag(value.type == ValueType::text ? CellTag::text : CellTag::bytes);
        out.text(value.view());
    } else if (value.type == ValueType::real) {
        tag(CellTag::real);
        out.fixed(value.as.large, 8);
    } else {
        const bool is_negative = value.type == ValueType::integer && value.as.integer < 0;
        tag(is_negative ? CellTag::negative : CellTag::whole);
        out.number(is_negative ? ~value.as.large : value.as.large);
    }
}

std::optional<Datum> read_tagged(WireReader& in) {
    switch (static_cast<CellTag>(in.fixed(1))) {
    case CellTag::null: return Datum{};
    case CellTag::whole: return Datum::from_unsigned(in.number());
    case CellTag::negative: return Datum::integer(static_cast<std::int64_t>(~in.number()));
    case CellTag::real: return Datum::real(std::bit_cast<double>(in.fixed(8)));
    case CellTag::text: return Datum::text(in.text());
    case CellTag::bytes: return Datum::bytes(in.text());
    }
    return std::nullopt;
}

DeltaColumns::DeltaColumns(const Schema& schema) : hash(schema.singleton ? 1 : 0) {
    for (const Column& column : schema.columns) columns.push_back(&column);
    std::ranges::sort(columns, {}, [](const Column* column) { return lower(column->name); });
    for (const Column* column : columns) {
        cells.push_back(
            {column->ops, column->offset, column->ops->compares_as_bytes && column->ops->size == 4});
        hash = mix(mix(mix(hash, lower(column->name)), type_name(column->type)), column->nullable ? 1U : 0U);
        hash = mix(hash, column->nested_type);
        std::uint64_t names = 0;
        for (const Enumerator& name : column->enumerators)
            names += mix(mix(0, name.name), static_cast<std::uint64_t>(name.value));
        hash = mix(hash, names);
    }
}

std::size_t fixed_size_of(const Column& column) {
    if (column.nullable || !column.is_number()) return 0;
    return with_type(column.type, []<class T>(std::type_identity<T>) { return sizeof(T); });
}

void skip_delta_cell(WireReader& in, const Column& column) {
    if (const std::size_t size = fixed_size_of(column)) {
        in.take(size);
    } else if (!read_tagged(in)) {
        in.give_up();
    }
}

void write_delta_cell(WireWriter& out, const Column& column, Datum value) {
    const std::size_t size = fixed_size_of(column);
    size != 0 ? out.fixed(fixed_bits_of(column, value), size) : write_tagged(out, value);
}

Status read_delta_cell(WireReader& in, const Column& column, std::byte* row) {
    const std::size_t size = fixed_size_of(column);
    const std::optional<Datum> value = size != 0 ? from_bits(column, in.fixed(size)) : read_tagged(in);
    if (!value || in.failed()) return fail(ErrorCode::corrupt, "column {} has no value", quote(column.name));
    return write_cell(column, row, *value);
}

void write_delta_header(WireWriter& out, const DeltaChecksums& checksums, std::uint64_t content) {
    out.fixed(delta_mark, 3);
    out.fixed(delta_version, 1);
    out.fixed(checksums.before ? 1 : 0, 1);
    out.fixed(checksums.before.value_or(0), 8);
    out.fixed(checksums.after, 8);
    out.fixed(content, 8);
}

void seal(WireWriter& out) { out.fixed(seal_of(out.bytes), seal_size); }

std::optional<std::span<const std::byte>> unsealed(std::span<const std::byte> bytes) {
    if (bytes.size() < seal_size) return std::nullopt;
    const std::span<const std::byte> sealed = bytes.first(bytes.size() - seal_size);
    if (WireReader(bytes.last(seal_size)).fixed(seal_size) != seal_of(sealed)) return std::nullopt;
    return sealed;
}

Result<OpenedDelta> open_delta(std::span<const std::byte> bytes) {
    if (bytes.size() > max_delta_size)
        return fail(ErrorCode::limit, "it has {} bytes, and a delta has at most {}", bytes.size(),
                    max_delta_size);
    const std::span<const std::byte> sealed = bytes.first(bytes.size() - std::min(bytes.size(), seal_size));
    WireReader in(sealed);
    if (in.fixed(3) != delta_mark) return fail(ErrorCode::corrupt, "these bytes are not a delta");
    if (const std::uint64_t version = in.fixed(1); version != delta_version && !in.failed())
        return fail(ErrorCode::invalid, "it has format {}, and this Tabula reads format {}", version,
                    delta_version);
    const bool has_base = in.fixed(1) != 0;
    DeltaChecksums checksums;
    checksums.before = in.fixed(8);
    checksums.after = in.fixed(8);
    const std::uint64_t content = in.fixed(8);
    if (!has_base) checksums.before.reset();
    if (in.failed() || !unsealed(bytes)) return fail(ErrorCode::corrupt, "it is damaged or cut short");
    return OpenedDelta{checksums, content, in};
}

}  // namespace detail

Result<DeltaChecksums> read_delta_checksums(std::span<const std::byte> delta) {
    const Result<detail::OpenedDelta> opened = detail::open_delta(delta);
    if (!opened) return detail::within("cannot read the delta", opened.error());
    return opened->checksums;
}

}  // namespace tabula
