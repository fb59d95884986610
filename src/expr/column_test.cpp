#include "expr/column_test.hpp"

#include <functional>

#include "expr/scalar.hpp"

namespace tabula::detail {
namespace {

/// Packs 64 bytes, each 0 or 1, into a word.
std::uint64_t pack(const std::uint8_t* flags) {
    std::uint64_t bits = 0;
    for (unsigned group = 0; group < 8; ++group) {
        const auto bytes =
            load<std::uint64_t>(reinterpret_cast<const std::byte*>(flags) + std::size_t{group} * 8);
        constexpr std::uint64_t gather =
            std::endian::native == std::endian::little ? 0x0102040810204080U : 0x8040201008040201U;
        bits |= (bytes * gather >> 56) << (group * 8);
    }
    return bits;
}

template <class Passes> void keep_rows(const Table& table, const Page& page, PageMask& mask, Passes passes) {
    const std::size_t stride = table.stride();
    for (std::uint32_t left = mask.words; left != 0; left &= left - 1) {
        const unsigned word = lowest_bit(left);
        std::uint64_t kept = 0;
        if (count_bits(mask.bits[word]) > 16 && page.present.bits[word] == ~std::uint64_t{0} &&
            !table.boxed()) {
            const std::byte* row = table.row(page, word * 64);
            std::uint8_t flags[64];
            for (unsigned i = 0; i < 64; i += 4, row += 4 * stride) {
                prefetch(row, 4096);  // pages mostly follow each other in their slab
                flags[i] = passes(row);
                flags[i + 1] = passes(row + stride);
                flags[i + 2] = passes(row + 2 * stride);
                flags[i + 3] = passes(row + 3 * stride);
            }
            kept = pack(flags) & mask.bits[word];
        } else {
            for (std::uint64_t bits = mask.bits[word]; bits != 0; bits &= bits - 1) {
                const unsigned bit = lowest_bit(bits);
                kept |= std::uint64_t{passes(table.row(page, word * 64 + bit))} << bit;
            }
        }
        mask.bits[word] = kept;
        mask.words ^= (kept == 0 ? 1U : 0U) << word;
    }
}

/// Compares in the type `Wide`, which holds both sides exactly.
template <class T, class Wide>
void keep_compared(Op op, std::size_t offset, Wide value, const Table& table, const Page& page,
                   PageMask& mask) {
    const auto keep = [&](auto test) {
        keep_rows(table, page, mask, [=](const std::byte* row) {
            return test(static_cast<Wide>(load<T>(row + offset)), value);
        });
    };
    switch (op) {
    case Op::equal: return keep(std::equal_to<>{});
    case Op::not_equal: return keep(std::not_equal_to<>{});
    case Op::less: return keep(std::less<>{});
    case Op::less_equal: return keep(std::less_equal<>{});
    case Op::greater: return keep(std::greater<>{});
    default: return keep(std::greater_equal<>{});
    }
}

bool is_column_or_key(const Expr& expr, unsigned source) {
    return (expr.op == Op::column || expr.op == Op::key) && expr.source == source;
}

std::optional<ColumnTest> with_column_first(Expr& condition, unsigned source) {
    for (const unsigned side : {0U, 1U}) {
        const Expr* column = condition.args[side];
        Expr* value = condition.args[1 - side];
        if (!is_column_or_key(*column, source) || (value->sources & source_bit(source)) != 0 || value->varies)
            continue;
        return ColumnTest{column, side == 0 ? condition.op : mirror(condition.op), value, &condition};
    }
    return std::nullopt;
}

}  // namespace

std::optional<ColumnTest> as_column_test(Expr& condition, unsigned source) {
    return is_comparison(condition.op) ? with_column_first(condition, source) : std::nullopt;
}

std::optional<ColumnTest> as_index_test(Expr& condition, unsigned source) {
    if (condition.op == Op::is) return with_column_first(condition, source);
    if (condition.is_membership && condition.args.size() == 1 && is_column_or_key(*condition.args[0], source))
        return ColumnTest{condition.args[0], Op::subquery, &condition, &condition};
    return as_column_test(condition, source);
}

void narrow(const ColumnTest& test, Datum value, const Table& table, const Page& page, PageMask& mask) {
    const Column& column = *test.column->column;
    const bool named = column.is_enum() && !test.column->raw;
    const bool done = !named && column.ops->compares_as_bytes &&
                      with_type(column.type, [&]<class T>(std::type_identity<T>) {
                          if constexpr (std::is_floating_point_v<T>) {
                              if (!value.is_number() || compare(value, Datum::real(to_real(value))) != 0)
                                  return false;
                              keep_compared<T>(test.op, column.offset, to_real(value), table, page, mask);
                              return true;
                          } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, std::uint64_t>) {
                              if (value.type != ValueType::integer) return false;
                              keep_compared<T>(test.op, column.offset, value.as.integer, table, page, mask);
                              return true;
                          } else {
                              return false;
                          }
                      });
    if (done) return;
    keep_rows(table, page, mask, [&](const std::byte* row) {
        return holds(test.op, named ? read_cell(column, row) : read_raw(column, row), value);
    });
}

}  // namespace tabula::detail
