// Columns and conditions, as queries, indexes and constraints take them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

#include <tabula/detail/describe.hpp>

namespace tabula {
namespace detail {

/// One step of an expression in postfix order. It owns nothing, so building a condition never allocates.
struct Node {
    enum class Kind : std::uint8_t {
        column,
        value,
        negate,
        logical_not,
        add,
        subtract,
        multiply,
        divide,
        remainder,
        bit_and,
        equal,
        not_equal,
        less,
        less_equal,
        greater,
        greater_equal,
        is,
        all,
        any,
        lambda,  ///< follows the values that hold one, as detail/lambda.hpp lists them
        clause,
    };
    static constexpr std::uint8_t any_side = 0xFF;
    static constexpr std::uint8_t temporary = 1;

    Kind kind;
    ValueType type;
    /// For a column: which of a join's queries it belongs to. For a text: `temporary` if it is about to end.
    std::uint8_t side;
    /// A member's offset in its row, or the size of a text.
    std::uint32_t extent;
    union {
        const RowType* table;
        const char* data;
        std::uint64_t bits;
    };
    /// A member stands for every column that starts within its size.
    std::uint32_t member_size = 0;

    explicit operator bool() const { return table != nullptr; }
};

inline constexpr Node no_column = {Node::Kind::column, ValueType::null, Node::any_side, 0, {nullptr}};

template <class T> Node value_node(const T& value) {
    Node node = {Node::Kind::value, ValueType::integer, 0, 0, {nullptr}};
    if constexpr (is_optional<T>) {
        return value ? value_node(*value) : value_node(std::nullopt);
    } else if constexpr (std::is_same_v<T, std::nullopt_t>) {
        node.type = ValueType::null;
    } else if constexpr (AdaptedByGame<T>) {
        using Given = decltype(std::invoke(adapter<T>.to, value));
        constexpr bool lasts = std::is_trivially_copyable_v<KnownAs<T>> || std::is_reference_v<Given> ||
                               std::is_same_v<Given, std::string_view>;
        static_assert(
            lasts,
            "Tabula: a condition only refers to its text. Convert this value first, and keep the result");
        if constexpr (std::is_trivially_copyable_v<KnownAs<T>>) {
            return value_node(static_cast<KnownAs<T>>(std::invoke(adapter<T>.to, value)));
        } else {
            return value_node(std::invoke(adapter<T>.to, value));
        }
    } else if constexpr (std::is_same_v<T, Entity>) {
        return value ? value_node(value.id()) : value_node(std::nullopt);
    } else if constexpr (std::is_enum_v<T>) {
        return value_node(static_cast<std::underlying_type_t<T>>(value));
    } else if constexpr (std::is_integral_v<T>) {
        node.bits = static_cast<std::uint64_t>(value);
        if (std::is_unsigned_v<T> && (node.bits >> 63) != 0) node.type = ValueType::large_integer;
    } else if constexpr (std::is_floating_point_v<T>) {
        node.type = ValueType::real;
        node.bits = std::bit_cast<std::uint64_t>(static_cast<double>(value));
    } else if constexpr (std::is_same_v<T, Bytes>) {
        node = value_node(std::string_view(reinterpret_cast<const char*>(value.data()), value.size()));
        node.type = ValueType::bytes;
    } else {
        static_assert(std::is_convertible_v<T, std::string_view>,
                      "Tabula: a column cannot be compared with this type");
        const std::string_view text = value;
        node.type = ValueType::text;
        node.data = text.data();
        node.extent = static_cast<std::uint32_t>(text.size());
    }
    return node;
}

/// Some matches of a view, for a lambda of the game's to judge.
struct LambdaBatch {
    /// The bytes of its closure.
    const std::uint64_t* closure;
    unsigned size;
    /// Where each match lies in the arrays below. Null for the first `size`.
    const std::uint16_t* picked;
    /// An array of addresses for each row that the lambda takes, and one of ids for each key.
    std::byte* const* const* rows;
    const std::int64_t* const* keys;
    /// A condition writes a 0 or a 1 for each match, and returns true. Any other lambda gives its values one
    /// by one.
    std::int64_t* truths;
    FunctionRef<void(unsigned, const Node&)> give;
};
using LambdaRunner = bool (*)(const LambdaBatch&);

inline constexpr std::size_t max_closure_words = 16;

}  // namespace detail

/// An expression over columns and values. As in SQL, a comparison with NULL is neither true nor false.
/// Like a string_view, it only refers to the texts in it. A view copies those that were temporary strings.
template <std::size_t N> struct Expression {
    /// Its steps. Only Tabula reads them.
    std::array<detail::Node, N> nodes;
};

/// A member of a table's struct: one column or, if it is a struct or an array, several.
struct Col : Expression<1> {
    /// In a join of a table with itself: this column in the join's first (0), second (1), ... query.
    Col of(unsigned query) const {
        Col chosen = *this;
        chosen.nodes[0].side = static_cast<std::uint8_t>(query < 0xFE ? query : 0xFE);
        return chosen;
    }
};

/// The column that `get(row)` returns a reference to: `col<Body>([](auto& b) -> auto& { return b.at[1]; })`.
/// A pointer to an inherited member works too: `col<Position>(&Vec2::x)`.
template <class Row, class Get, class... Path> Col col(Get get, Path... path) {
    static_assert(detail::Described<Row>,
                  "Tabula: this member's struct is not a table. Write col<Table>(...)");
    // Only addresses are taken, so no row is needed.
    union Storage {
        Storage() {}
        ~Storage() {}
        Row row;
    } storage;
    const auto* member = [&] {
        if constexpr (std::is_member_object_pointer_v<Get>) {
            return &((storage.row.*get).*....*path);
        } else {
            return &get(storage.row);
        }
    }();
    const auto offset = static_cast<std::uint32_t>(reinterpret_cast<const char*>(member) -
                                                   reinterpret_cast<const char*>(&storage));
    return {{{{{detail::Node::Kind::column,
                ValueType::null,
                detail::Node::any_side,
                offset,
                {&detail::row_type<Row>},
                sizeof(*member)}}}}};
}

/// `col(&Health::hp)`, or a path into nested structs: `col(&Transform::position, &Vec3::x)`.
template <int = 0, class Member, class Row, class... Path> Col col(Member Row::* member, Path... path) {
    return col<Row>(member, path...);
}

namespace detail {

/// Where a function takes a column, a plain pointer to a member will do.
struct ColumnArg {
    ColumnArg(const Col& column) : node(column.nodes[0]) {}
    template <class Member, class Row> ColumnArg(Member Row::* member) : ColumnArg(col(member)) {}
    operator const Node&() const { return node; }

    Node node;
};

template <std::size_t N> Expression<N> as_expression(const Expression<N>& expression) { return expression; }

template <class T>
concept IsExpression = requires(const T& value) { as_expression(value); };

template <class T> auto operand(const T& value) {
    if constexpr (IsExpression<T>) {
        return as_expression(value);
    } else {
        return Expression<1>{{value_node(value)}};
    }
}

/// As the type that a forwarding reference deduces: a std::string or the like, which ends with the
/// expression.
template <class T>
concept TemporaryText = !std::is_reference_v<T> && !std::is_trivially_destructible_v<T>;

template <class T> Expression<1> temporary_operand(const T& value) {
    Node node = value_node(value);
    if (node.type == ValueType::text || node.type == ValueType::bytes) node.side = Node::temporary;
    return {{node}};
}

template <std::size_t... N>
Expression<(1 + ... + N)> apply(Node::Kind kind, const Expression<N>&... operands) {
    Expression<(1 + ... + N)> result;
    Node* next = result.nodes.data();
    ((std::memcpy(next, operands.nodes.data(), N * sizeof(Node)), next += N), ...);
    *next = {kind, ValueType::null, 0, 0, {nullptr}};
    return result;
}

}  // namespace detail

// Not a `requires` clause: clang looks at that too late when std::ranges::less asks about two pointers.
#define TABULA_DETAIL_OPERATOR(symbol, kind)                                                    \
    template <class A, class B,                                                                 \
              std::enable_if_t<detail::IsExpression<A> || detail::IsExpression<B>, int> = 0>    \
    auto operator symbol(const A& a, const B& b) {                                              \
        return detail::apply(detail::Node::Kind::kind, detail::operand(a), detail::operand(b)); \
    }
// A range-for reads its view after the temporaries that made it have ended, so the view must know of them.
#define TABULA_DETAIL_COMPARISON(symbol, kind)                                                            \
    TABULA_DETAIL_OPERATOR(symbol, kind)                                                                  \
    template <class A, class B,                                                                           \
              std::enable_if_t<detail::IsExpression<A> && detail::TemporaryText<B>, int> = 0>             \
    auto operator symbol(const A& a, B&& b) {                                                             \
        return detail::apply(detail::Node::Kind::kind, detail::operand(a), detail::temporary_operand(b)); \
    }                                                                                                     \
    template <class A, class B,                                                                           \
              std::enable_if_t<detail::TemporaryText<A> && detail::IsExpression<B>, int> = 0>             \
    auto operator symbol(A&& a, const B& b) {                                                             \
        return detail::apply(detail::Node::Kind::kind, detail::temporary_operand(a), detail::operand(b)); \
    }
TABULA_DETAIL_OPERATOR(+, add)
TABULA_DETAIL_OPERATOR(-, subtract)
TABULA_DETAIL_OPERATOR(*, multiply)
TABULA_DETAIL_OPERATOR(/, divide)
TABULA_DETAIL_OPERATOR(%, remainder)
TABULA_DETAIL_OPERATOR(&, bit_and)
TABULA_DETAIL_COMPARISON(==, equal)
TABULA_DETAIL_COMPARISON(!=, not_equal)
TABULA_DETAIL_COMPARISON(<, less)
TABULA_DETAIL_COMPARISON(<=, less_equal)
TABULA_DETAIL_COMPARISON(>, greater)
TABULA_DETAIL_COMPARISON(>=, greater_equal)
TABULA_DETAIL_OPERATOR(&&, all)
TABULA_DETAIL_OPERATOR(||, any)
#undef TABULA_DETAIL_COMPARISON
#undef TABULA_DETAIL_OPERATOR

/// The negated number. Expressions and values also combine by + - * / % & == != < <= > >= && and ||.
template <std::size_t N> auto operator-(const Expression<N>& a) {
    return detail::apply(detail::Node::Kind::negate, a);
}
/// SQL's NOT: it is neither true nor false where `a` is NULL.
template <std::size_t N> auto operator!(const Expression<N>& a) {
    return detail::apply(detail::Node::Kind::logical_not, a);
}

/// True for an empty optional, a null entity, and a column of a row that is absent.
template <std::size_t N> auto is_null(const Expression<N>& a) {
    return detail::apply(detail::Node::Kind::is, a, detail::operand(std::nullopt));
}

/// Two or three number columns of one table that make a position.
struct Point {
    /// In a plane.
    Point(detail::ColumnArg x, detail::ColumnArg y) : axes{x.node, y.node, detail::no_column} {}
    /// In space.
    Point(detail::ColumnArg x, detail::ColumnArg y, detail::ColumnArg z) : axes{x.node, y.node, z.node} {}
    /// Only Tabula reads them.
    detail::Node axes[3];
};

/// A place, to go with a `Point`.
struct Place {
    double x = 0;  ///< Along the point's first column.
    double y = 0;  ///< Along its second.
    double z = 0;  ///< Along its third, if it has one.
};

/// What happens to a row when the target of its reference goes.
enum class OnDelete : std::uint8_t {
    refuse,          ///< The target cannot go.
    set_null,        ///< The reference becomes NULL.
    remove_row,      ///< The row goes, and its entity stays.
    destroy_entity,  ///< The row's entity goes, with all its rows.
    erase,           ///< In a nested column: the element that holds the key goes from its container.
    set_default,     ///< The reference takes its column's default, which must have a target too.
};

/// Which end of a reference owns the other. What an entity owns is part of it, and is cloned with it. That is
/// apart from what happens on a delete: a missile dies with its target, and is no part of it.
enum class OwningEnd : std::uint8_t {
    none,    ///< Neither end.
    target,  ///< The target owns the row's entity, as a tank owns a turret that refers to it.
    holder,  ///< The row's entity owns the target, as a bag owns the items that it lists.
};

}  // namespace tabula
