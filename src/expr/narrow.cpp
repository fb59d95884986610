#include "expr/narrow.hpp"

#include <limits>

#include "base/simd.hpp"
#include "base/wide.hpp"
#include "expr/scalar.hpp"

#ifdef TABULA_AVX2
#include <immintrin.h>
#endif

namespace tabula::detail {
namespace {

/// Every comparison with a number, in one form. It passes the numbers from `low` to `high`, or all others.
template <class T> struct Interval {
    T low;
    T high;
    /// For reals, an end that is left out, or else NaN.
    T open_end;
    bool is_inverted;

    bool has(T cell) const {
        if constexpr (std::is_floating_point_v<T>) {
            return (low <= cell ? 1 : 0) & (cell <= high ? 1 : 0) & (cell != open_end ? 1 : 0);
        } else {
            using Unsigned = std::make_unsigned_t<T>;
            const auto above_low = [&](T number) {
                return static_cast<Unsigned>(static_cast<Unsigned>(number) - static_cast<Unsigned>(low));
            };
            return above_low(cell) <= above_low(high);
        }
    }
};

template <class Real> Interval<Real> reals_where(Op op, Real value) {
    constexpr Real infinity = std::numeric_limits<Real>::infinity();
    constexpr Real none = std::numeric_limits<Real>::quiet_NaN();
    switch (op) {
    case Op::less: return {-infinity, value, value, false};
    case Op::less_equal: return {-infinity, value, none, false};
    case Op::greater: return {value, infinity, value, false};
    case Op::greater_equal: return {value, infinity, none, false};
    default: return {value, value, none, op == Op::not_equal};
    }
}

template <class T> Interval<T> integers_where(Op op, std::int64_t value) {
    constexpr T lowest = std::numeric_limits<T>::min();
    constexpr T highest = std::numeric_limits<T>::max();
    if (!std::in_range<T>(value))
        return {lowest, highest, 0, !holds(op, Datum::integer(0), Datum::integer(value))};
    const auto number = static_cast<T>(value);
    switch (op) {
    case Op::less: return {number, highest, 0, true};
    case Op::less_equal: return {lowest, number, 0, false};
    case Op::greater: return {lowest, number, 0, true};
    case Op::greater_equal: return {number, highest, 0, false};
    default: return {number, number, 0, op == Op::not_equal};
    }
}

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

/// Pages mostly follow each other in their slab, so this far ahead lies what is needed soon.
constexpr std::size_t bytes_ahead = 4096;

#ifdef TABULA_SSE2
/// Four cells of four bytes. A `Stride` of zero stands for any.
template <std::size_t Stride> TABULA_INLINE __m128 four_cells(const std::byte* first, std::size_t stride) {
    const auto bytes_at = [&](std::size_t offset) {
        return _mm_loadu_ps(reinterpret_cast<const float*>(first + offset));
    };
    if constexpr (Stride == 4) return bytes_at(0);
    if constexpr (Stride == 8) return _mm_shuffle_ps(bytes_at(0), bytes_at(12), _MM_SHUFFLE(3, 1, 2, 0));
    const auto cell = [&](std::size_t i) { return load<std::int32_t>(first + i * stride); };
    return _mm_castsi128_ps(_mm_setr_epi32(cell(0), cell(1), cell(2), cell(3)));
}

/// The processor compares only with a sign. Adding `shift` makes the lowest number of an interval the lowest
/// of all.
struct SignedRange {
    std::int32_t shift;
    std::int32_t high;
};
template <class T> TABULA_INLINE SignedRange as_signed_range(const Interval<T>& interval) {
    const std::uint32_t shift = 0x80000000U - static_cast<std::uint32_t>(interval.low);
    return {static_cast<std::int32_t>(shift),
            static_cast<std::int32_t>(static_cast<std::uint32_t>(interval.high) + shift)};
}

/// All ones in each lane that lies outside.
template <class T> TABULA_INLINE __m128i lanes_outside(const Interval<T>& interval, __m128 cells) {
    if constexpr (std::is_same_v<T, float>) {
        const __m128 beyond = _mm_or_ps(_mm_cmpnle_ps(_mm_set1_ps(interval.low), cells),
                                        _mm_cmpnle_ps(cells, _mm_set1_ps(interval.high)));
        return _mm_castps_si128(_mm_or_ps(beyond, _mm_cmpeq_ps(cells, _mm_set1_ps(interval.open_end))));
    } else {
        const SignedRange range = as_signed_range(interval);
        return _mm_cmpgt_epi32(_mm_add_epi32(_mm_castps_si128(cells), _mm_set1_epi32(range.shift)),
                               _mm_set1_epi32(range.high));
    }
}

template <std::size_t Stride, class T>
TABULA_INLINE std::uint64_t inside_by_fours(const Interval<T>& interval, const std::byte* cell,
                                            std::size_t stride) {
    std::uint64_t outside = 0;
    for (unsigned first = 0; first < 64; first += 16, cell += 16 * stride) {
        const auto four = [&](std::size_t i) {
            if (Stride == 0 || i * Stride % 64 == 0) prefetch(cell + i * stride, bytes_ahead);
            return lanes_outside(interval, four_cells<Stride>(cell + i * stride, stride));
        };
        const __m128i flags =
            _mm_packs_epi16(_mm_packs_epi32(four(0), four(4)), _mm_packs_epi32(four(8), four(12)));
        outside |= std::uint64_t{static_cast<unsigned>(_mm_movemask_epi8(flags))} << first;
    }
    return ~outside;
}
#endif

#ifdef TABULA_AVX2
/// The same for a `Stride` of 4 or 8.
template <std::size_t Stride, class T>
TABULA_AVX2 TABULA_INLINE std::uint64_t inside_by_eights(const Interval<T>& interval, const std::byte* cell) {
    std::uint64_t outside = 0;
#pragma GCC unroll 8
    for (unsigned first = 0; first < 64; first += 8, cell += 8 * Stride) {
        if (first * Stride % 64 == 0) prefetch(cell, bytes_ahead);
        __m256 cells = _mm256_loadu_ps(reinterpret_cast<const float*>(cell));
        if constexpr (Stride == 8) {
            const __m256 later = _mm256_loadu_ps(reinterpret_cast<const float*>(cell + 28));
            const __m256d pairs = _mm256_castps_pd(_mm256_shuffle_ps(cells, later, _MM_SHUFFLE(3, 1, 2, 0)));
            cells = _mm256_castpd_ps(_mm256_permute4x64_pd(pairs, _MM_SHUFFLE(3, 1, 2, 0)));
        }
        __m256 lanes;
        if constexpr (std::is_same_v<T, float>) {
            const __m256 beyond =
                _mm256_or_ps(_mm256_cmp_ps(_mm256_set1_ps(interval.low), cells, _CMP_NLE_UQ),
                             _mm256_cmp_ps(cells, _mm256_set1_ps(interval.high), _CMP_NLE_UQ));
            lanes = _mm256_or_ps(beyond, _mm256_cmp_ps(cells, _mm256_set1_ps(interval.open_end), _CMP_EQ_OQ));
        } else {
            const SignedRange range = as_signed_range(interval);
            lanes = _mm256_castsi256_ps(_mm256_cmpgt_epi32(
                _mm256_add_epi32(_mm256_castps_si256(cells), _mm256_set1_epi32(range.shift)),
                _mm256_set1_epi32(range.high)));
        }
        outside |= std::uint64_t{static_cast<unsigned>(_mm256_movemask_ps(lanes))} << first;
    }
    return ~outside;
}

/// All the cells of the mask's words must have memory.
template <std::size_t Stride, class T>
TABULA_AVX2 void keep_by_eights(const Interval<T> interval, const std::byte* cells, PageMask& mask) {
    const std::uint64_t inversion = interval.is_inverted ? ~std::uint64_t{0} : 0;
    std::uint32_t words = mask.words;
    for (std::uint32_t left = words; left != 0; left &= left - 1) {
        const std::size_t word = lowest_bit(left);
        mask.bits[word] &= inversion ^ inside_by_eights<Stride>(interval, cells + word * 64 * Stride);
        words ^= (mask.bits[word] == 0 ? 1U : 0U) << word;
    }
    mask.words = words;
}
#endif

/// A bit for each of 64 cells of type `T`, which are compared as `Wide`.
template <class T, class Wide>
TABULA_INLINE std::uint64_t inside(const Interval<Wide>& interval, const std::byte* cell,
                                   std::size_t stride) {
#ifdef TABULA_SSE2
    if constexpr (sizeof(Wide) == 4) {
        return stride == 4   ? inside_by_fours<4>(interval, cell, 4)
               : stride == 8 ? inside_by_fours<8>(interval, cell, 8)
                             : inside_by_fours<0>(interval, cell, stride);
    }
#endif
    std::uint8_t flags[64];
    for (unsigned i = 0; i < 64; i += 4, cell += 4 * stride) {
        prefetch(cell, bytes_ahead);
        flags[i] = interval.has(load<T>(cell));
        flags[i + 1] = interval.has(load<T>(cell + stride));
        flags[i + 2] = interval.has(load<T>(cell + 2 * stride));
        flags[i + 3] = interval.has(load<T>(cell + 3 * stride));
    }
    return pack(flags);
}

/// `passing(word, bits)` gives those of a word's bits that stay.
template <class Passing> TABULA_INLINE void keep_bits(PageMask& mask, Passing passing) {
    std::uint32_t words = mask.words;
    for (std::uint32_t left = words; left != 0; left &= left - 1) {
        const unsigned word = lowest_bit(left);
        const std::uint64_t kept = mask.bits[word] &= passing(word, mask.bits[word]);
        words ^= (kept == 0 ? 1U : 0U) << word;
    }
    mask.words = words;
}

template <class Passes>
std::uint64_t test_each_row(const Table& table, const Page& page, unsigned word, std::uint64_t bits,
                            Passes row_passes) {
    std::uint64_t found = 0;
    each_bit(bits, [&](unsigned bit) {
        found |= std::uint64_t{row_passes(table.row(page, word * 64 + bit))} << bit;
    });
    return found;
}

/// Fewer rows in a word are quicker to test one by one.
bool has_more_than_four(std::uint64_t bits) {
    for (unsigned i = 0; i < 4; ++i) bits &= bits - 1;
    return bits != 0;
}

template <class T, class Wide>
void keep_inside(const Interval<Wide> interval, std::size_t offset, const Table& table, const Page& page,
                 PageMask& mask) {
    // The cells of the holes are read too, and what they give is dropped.
    const std::size_t words_in_one_piece =
        page.packed || table.boxed() ? 0 : table.cells_with_memory(page) / 64;
    const std::byte* const cells = page.cells + offset;
    const std::size_t stride = table.stride();
#ifdef TABULA_AVX2
    if constexpr (sizeof(Wide) == 4) {
        if (mask.words != 0 && mask.words >> words_in_one_piece == 0 &&
            has_more_than_four(mask.bits[lowest_bit(mask.words)]) && has_avx2()) {
            if (stride == 4) return keep_by_eights<4>(interval, cells, mask);
            if (stride == 8) return keep_by_eights<8>(interval, cells, mask);
        }
    }
#endif
    const std::uint64_t inversion = interval.is_inverted ? ~std::uint64_t{0} : 0;
    const auto is_inside = [&](const std::byte* row) { return interval.has(load<T>(row + offset)); };
    keep_bits(mask, [&](unsigned word, std::uint64_t bits) {
        return inversion ^ (has_more_than_four(bits) && word < words_in_one_piece
                                ? inside<T>(interval, cells + std::size_t{word} * 64 * stride, stride)
                                : test_each_row(table, page, word, bits, is_inside));
    });
}

/// Returns false unless the value can be compared with a `T` without the rules of SQL.
template <class T>
bool narrow_as(Op op, Datum value, std::size_t offset, const Table& table, const Page& page, PageMask& mask) {
    if constexpr (std::is_floating_point_v<T>) {
        if (!value.is_number() || compare(value, Datum::real(to_real(value))) != 0) return false;
        const double number = to_real(value);
        if (std::abs(number) <= std::numeric_limits<T>::max() && static_cast<T>(number) == number) {
            keep_inside<T>(reals_where(op, static_cast<T>(number)), offset, table, page, mask);
        } else {
            keep_inside<T>(reals_where(op, number), offset, table, page, mask);
        }
        return true;
    } else if constexpr (std::is_same_v<T, bool>) {
        return narrow_as<std::uint8_t>(op, value, offset, table, page, mask);
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, std::uint64_t>) {
        if (value.type != ValueType::integer) return false;
        keep_inside<T>(integers_where<T>(op, value.as.integer), offset, table, page, mask);
        return true;
    } else {
        return false;
    }
}

bool reads_names(const ColumnTest& test) { return test.column->column->is_enum() && !test.column->raw; }

}  // namespace

bool passes_test(const ColumnTest& test, Datum value, const std::byte* row) {
    const Column& column = *test.column->column;
    Arena text;
    return holds(test.op, reads_names(test) ? read_cell(column, row, text) : read_raw(column, row, text),
                 value);
}

void narrow(const ColumnTest& test, Datum value, const Table& table, const Page& page, PageMask& mask) {
    const Column& column = *test.column->column;
    const auto as_its_type = [&]<class T>(std::type_identity<T>) {
        return narrow_as<T>(test.op, value, column.offset, table, page, mask);
    };
    if (!reads_names(test) && column.ops->compares_as_bytes && with_type(column.type, as_its_type)) return;
    keep_bits(mask, [&](unsigned word, std::uint64_t bits) {
        return test_each_row(table, page, word, bits,
                             [&](const std::byte* row) { return passes_test(test, value, row); });
    });
}

}  // namespace tabula::detail
