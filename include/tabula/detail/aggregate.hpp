// What C++20 can find out about an aggregate by itself: how many members it has, and their places and names.
#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include <tabula/detail/containers.hpp>

namespace tabula::detail {

inline constexpr std::size_t max_found_members = 64;

// TABULA_DETAIL_UP_TO_n(f) is f(1), ..., f(n). Neither a structured binding nor a list of empty braces can
// come from a pack, so each count has its own lines.
#define TABULA_DETAIL_UP_TO_1(f) f(1)
#define TABULA_DETAIL_UP_TO_2(f) TABULA_DETAIL_UP_TO_1(f), f(2)
#define TABULA_DETAIL_UP_TO_3(f) TABULA_DETAIL_UP_TO_2(f), f(3)
#define TABULA_DETAIL_UP_TO_4(f) TABULA_DETAIL_UP_TO_3(f), f(4)
#define TABULA_DETAIL_UP_TO_5(f) TABULA_DETAIL_UP_TO_4(f), f(5)
#define TABULA_DETAIL_UP_TO_6(f) TABULA_DETAIL_UP_TO_5(f), f(6)
#define TABULA_DETAIL_UP_TO_7(f) TABULA_DETAIL_UP_TO_6(f), f(7)
#define TABULA_DETAIL_UP_TO_8(f) TABULA_DETAIL_UP_TO_7(f), f(8)
#define TABULA_DETAIL_UP_TO_9(f) TABULA_DETAIL_UP_TO_8(f), f(9)
#define TABULA_DETAIL_UP_TO_10(f) TABULA_DETAIL_UP_TO_9(f), f(10)
#define TABULA_DETAIL_UP_TO_11(f) TABULA_DETAIL_UP_TO_10(f), f(11)
#define TABULA_DETAIL_UP_TO_12(f) TABULA_DETAIL_UP_TO_11(f), f(12)
#define TABULA_DETAIL_UP_TO_13(f) TABULA_DETAIL_UP_TO_12(f), f(13)
#define TABULA_DETAIL_UP_TO_14(f) TABULA_DETAIL_UP_TO_13(f), f(14)
#define TABULA_DETAIL_UP_TO_15(f) TABULA_DETAIL_UP_TO_14(f), f(15)
#define TABULA_DETAIL_UP_TO_16(f) TABULA_DETAIL_UP_TO_15(f), f(16)
#define TABULA_DETAIL_UP_TO_17(f) TABULA_DETAIL_UP_TO_16(f), f(17)
#define TABULA_DETAIL_UP_TO_18(f) TABULA_DETAIL_UP_TO_17(f), f(18)
#define TABULA_DETAIL_UP_TO_19(f) TABULA_DETAIL_UP_TO_18(f), f(19)
#define TABULA_DETAIL_UP_TO_20(f) TABULA_DETAIL_UP_TO_19(f), f(20)
#define TABULA_DETAIL_UP_TO_21(f) TABULA_DETAIL_UP_TO_20(f), f(21)
#define TABULA_DETAIL_UP_TO_22(f) TABULA_DETAIL_UP_TO_21(f), f(22)
#define TABULA_DETAIL_UP_TO_23(f) TABULA_DETAIL_UP_TO_22(f), f(23)
#define TABULA_DETAIL_UP_TO_24(f) TABULA_DETAIL_UP_TO_23(f), f(24)
#define TABULA_DETAIL_UP_TO_25(f) TABULA_DETAIL_UP_TO_24(f), f(25)
#define TABULA_DETAIL_UP_TO_26(f) TABULA_DETAIL_UP_TO_25(f), f(26)
#define TABULA_DETAIL_UP_TO_27(f) TABULA_DETAIL_UP_TO_26(f), f(27)
#define TABULA_DETAIL_UP_TO_28(f) TABULA_DETAIL_UP_TO_27(f), f(28)
#define TABULA_DETAIL_UP_TO_29(f) TABULA_DETAIL_UP_TO_28(f), f(29)
#define TABULA_DETAIL_UP_TO_30(f) TABULA_DETAIL_UP_TO_29(f), f(30)
#define TABULA_DETAIL_UP_TO_31(f) TABULA_DETAIL_UP_TO_30(f), f(31)
#define TABULA_DETAIL_UP_TO_32(f) TABULA_DETAIL_UP_TO_31(f), f(32)
#define TABULA_DETAIL_UP_TO_33(f) TABULA_DETAIL_UP_TO_32(f), f(33)
#define TABULA_DETAIL_UP_TO_34(f) TABULA_DETAIL_UP_TO_33(f), f(34)
#define TABULA_DETAIL_UP_TO_35(f) TABULA_DETAIL_UP_TO_34(f), f(35)
#define TABULA_DETAIL_UP_TO_36(f) TABULA_DETAIL_UP_TO_35(f), f(36)
#define TABULA_DETAIL_UP_TO_37(f) TABULA_DETAIL_UP_TO_36(f), f(37)
#define TABULA_DETAIL_UP_TO_38(f) TABULA_DETAIL_UP_TO_37(f), f(38)
#define TABULA_DETAIL_UP_TO_39(f) TABULA_DETAIL_UP_TO_38(f), f(39)
#define TABULA_DETAIL_UP_TO_40(f) TABULA_DETAIL_UP_TO_39(f), f(40)
#define TABULA_DETAIL_UP_TO_41(f) TABULA_DETAIL_UP_TO_40(f), f(41)
#define TABULA_DETAIL_UP_TO_42(f) TABULA_DETAIL_UP_TO_41(f), f(42)
#define TABULA_DETAIL_UP_TO_43(f) TABULA_DETAIL_UP_TO_42(f), f(43)
#define TABULA_DETAIL_UP_TO_44(f) TABULA_DETAIL_UP_TO_43(f), f(44)
#define TABULA_DETAIL_UP_TO_45(f) TABULA_DETAIL_UP_TO_44(f), f(45)
#define TABULA_DETAIL_UP_TO_46(f) TABULA_DETAIL_UP_TO_45(f), f(46)
#define TABULA_DETAIL_UP_TO_47(f) TABULA_DETAIL_UP_TO_46(f), f(47)
#define TABULA_DETAIL_UP_TO_48(f) TABULA_DETAIL_UP_TO_47(f), f(48)
#define TABULA_DETAIL_UP_TO_49(f) TABULA_DETAIL_UP_TO_48(f), f(49)
#define TABULA_DETAIL_UP_TO_50(f) TABULA_DETAIL_UP_TO_49(f), f(50)
#define TABULA_DETAIL_UP_TO_51(f) TABULA_DETAIL_UP_TO_50(f), f(51)
#define TABULA_DETAIL_UP_TO_52(f) TABULA_DETAIL_UP_TO_51(f), f(52)
#define TABULA_DETAIL_UP_TO_53(f) TABULA_DETAIL_UP_TO_52(f), f(53)
#define TABULA_DETAIL_UP_TO_54(f) TABULA_DETAIL_UP_TO_53(f), f(54)
#define TABULA_DETAIL_UP_TO_55(f) TABULA_DETAIL_UP_TO_54(f), f(55)
#define TABULA_DETAIL_UP_TO_56(f) TABULA_DETAIL_UP_TO_55(f), f(56)
#define TABULA_DETAIL_UP_TO_57(f) TABULA_DETAIL_UP_TO_56(f), f(57)
#define TABULA_DETAIL_UP_TO_58(f) TABULA_DETAIL_UP_TO_57(f), f(58)
#define TABULA_DETAIL_UP_TO_59(f) TABULA_DETAIL_UP_TO_58(f), f(59)
#define TABULA_DETAIL_UP_TO_60(f) TABULA_DETAIL_UP_TO_59(f), f(60)
#define TABULA_DETAIL_UP_TO_61(f) TABULA_DETAIL_UP_TO_60(f), f(61)
#define TABULA_DETAIL_UP_TO_62(f) TABULA_DETAIL_UP_TO_61(f), f(62)
#define TABULA_DETAIL_UP_TO_63(f) TABULA_DETAIL_UP_TO_62(f), f(63)
#define TABULA_DETAIL_UP_TO_64(f) TABULA_DETAIL_UP_TO_63(f), f(64)
#define TABULA_DETAIL_EACH_COUNT(f)                                                                          \
    f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12) f(13) f(14) f(15) f(16) f(17) f(18) f(19) \
        f(20) f(21) f(22) f(23) f(24) f(25) f(26) f(27) f(28) f(29) f(30) f(31) f(32) f(33) f(34) f(35)      \
            f(36) f(37) f(38) f(39) f(40) f(41) f(42) f(43) f(44) f(45) f(46) f(47) f(48) f(49) f(50) f(51)  \
                f(52) f(53) f(54) f(55) f(56) f(57) f(58) f(59) f(60) f(61) f(62) f(63) f(64)

/// Whether the aggregate has at least so many bases and members. Empty braces fit a member of any type, and
/// unlike a value they count an array as one.
template <std::size_t N> struct Initialisers;

#define TABULA_DETAIL_BRACES(n) \
    {                           \
    }
#define TABULA_DETAIL_INITIALISERS(n)                                                  \
    template <> struct Initialisers<n> {                                               \
        template <class T, class... More>                                              \
        static constexpr bool fit =                                                    \
            requires { T{TABULA_DETAIL_UP_TO_##n(TABULA_DETAIL_BRACES), More{}...}; }; \
    };
TABULA_DETAIL_EACH_COUNT(TABULA_DETAIL_INITIALISERS)

/// The bases and members of an aggregate, as far as `max_found_members`, or up to one that has no default.
template <class T, std::size_t Known = 0> constexpr std::size_t count_initialisers() {
    if constexpr (Known != max_found_members) {
        if constexpr (Initialisers<Known + 1>::template fit<T>) return count_initialisers<T, Known + 1>();
    }
    return Known;
}

/// These convert to any type, to the bases of `T`, and to nothing. No conversion is ever run.
template <std::size_t> struct AnyMember {
    template <class Type> operator Type() const { panic("a member was made"); }
};
template <class T> struct AnyBase {
    template <class Base>
        requires(std::is_base_of_v<Base, T> && !std::is_same_v<Base, T>)
    operator Base() const {
        panic("a base was made");
    }
};
struct NoMember {};

/// A member such as a std::any takes what is meant for a base, but then it takes anything.
template <class T, class... Found> constexpr std::size_t count_bases() {
    if constexpr (requires { T{Found{}..., AnyBase<T>{}}; } && !requires { T{Found{}..., NoMember{}}; }) {
        return count_bases<T, Found..., AnyBase<T>>();
    } else {
        return sizeof...(Found);
    }
}

template <class T, std::size_t... I> constexpr bool takes_values(std::index_sequence<I...> /*values*/) {
    return requires { T{AnyMember<I>{}...}; };
}

template <class T, std::size_t... I, std::size_t... J>
constexpr bool takes_braces_between(std::index_sequence<I...> /*before*/,
                                    std::index_sequence<J...> /*after*/) {
    return requires { T{AnyMember<I>{}..., {}, AnyMember<J>{}...}; };
}

/// The most values that it can be made from. Each element of a built-in array takes one.
template <class T, std::size_t Most = max_found_members> constexpr std::size_t count_values() {
    if constexpr (Most == 0 || takes_values<T>(std::make_index_sequence<Most>{})) {
        return Most;
    } else {
        return count_values<T, Most - 1>();
    }
}

/// How many of its `Values` the member that starts at `First` takes: braces in their place leave room for the
/// rest.
template <class T, std::size_t Values, std::size_t First, std::size_t Taken = 1>
constexpr std::size_t values_taken() {
    if constexpr (First + Taken > Values) {
        return 1;  // it has no default
    } else if constexpr (takes_braces_between<T>(std::make_index_sequence<First>{},
                                                 std::make_index_sequence<Values - First - Taken>{})) {
        return Taken;
    } else {
        return values_taken<T, Values, First, Taken + 1>();
    }
}

template <class T, std::size_t Values, std::size_t First = 0> constexpr std::size_t count_by_values() {
    if constexpr (Values == max_found_members) {
        return max_found_members;
    } else if constexpr (First == Values) {
        return 0;
    } else {
        return 1 + count_by_values<T, Values, First + values_taken<T, Values, First>()>();
    }
}

/// Whether `count_initialisers` has missed some.
template <class T> constexpr bool has_uncounted_initialisers() {
    constexpr std::size_t count = count_initialisers<T>();
    if constexpr (count == 0) {
        return !std::is_empty_v<T>;
    } else {
        return Initialisers<count>::template fit<T, AnyMember<0>>;
    }
}

/// The exact count, or `max_found_members`. Where a member has no default it takes longer to compile.
template <class T> constexpr std::size_t count_members() {
    if constexpr (has_uncounted_initialisers<T>()) {
        return count_by_values<T, count_values<T>()>();
    } else {
        return count_initialisers<T>();
    }
}

/// How many members the type is known to declare itself.
template <class T> constexpr std::size_t count_own_members() {
    if constexpr (!std::is_aggregate_v<T> || std::is_union_v<T>) {
        return 0;
    } else {
        constexpr std::size_t all = count_initialisers<T>();
        constexpr std::size_t bases = count_bases<T>();
        return all > bases ? all - bases : 0;
    }
}

/// Stands in for an object at compile time, where only its addresses are needed.
template <class T> union Placeholder {
    constexpr Placeholder() : bytes{} {}
    constexpr ~Placeholder() {}
    char bytes[sizeof(T)];
    T value;
};
template <class T> inline constexpr Placeholder<T> placeholder;

/// A tuple of the addresses of the members of an aggregate that has `N`, or void if one is a bit-field.
template <std::size_t N> struct MemberAddresses;

#define TABULA_DETAIL_NAME(n) member##n
#define TABULA_DETAIL_ADDRESS(n) __builtin_addressof(member##n)
#define TABULA_DETAIL_ADDRESSES(n)                                                                  \
    template <> struct MemberAddresses<n> {                                                         \
        template <class T> static constexpr auto of(const T& object) {                              \
            const auto& [TABULA_DETAIL_UP_TO_##n(TABULA_DETAIL_NAME)] = object;                     \
            if constexpr (requires { std::tuple{TABULA_DETAIL_UP_TO_##n(TABULA_DETAIL_ADDRESS)}; }) \
                return std::tuple{TABULA_DETAIL_UP_TO_##n(TABULA_DETAIL_ADDRESS)};                  \
        }                                                                                           \
    };
TABULA_DETAIL_EACH_COUNT(TABULA_DETAIL_ADDRESSES)

/// Some compilers take the address of a member as a template's argument only inside a struct.
template <class T> struct Address {
    const T* of;
};

template <auto Member> constexpr std::string_view signature_naming() {
#if defined(__GNUC__)
    return __PRETTY_FUNCTION__;
#else
    return __FUNCSIG__;
#endif
}

struct Sample {
    int known_member;
};

/// The compiler writes the member's name into the signature, and the same text after it as for any other.
template <auto Member> constexpr std::string_view name_of_member() {
    constexpr std::string_view known = "known_member";
    constexpr std::string_view sample =
        signature_naming<Address<int>{&placeholder<Sample>.value.known_member}>();
    std::string_view signature = signature_naming<Member>();
    signature.remove_suffix(sample.size() - sample.rfind(known) - known.size());
    return signature.substr(signature.find_last_of(":.>") + 1);
}

/// Searches from `likely` on, and then from the start.
template <class T> constexpr std::size_t offset_of_member(const void* member, std::size_t likely) {
    std::size_t offset = likely % sizeof(T);
    while (static_cast<const void*>(&placeholder<T>.bytes[offset]) != member)
        offset = (offset + 1) % sizeof(T);
    return offset;
}

}  // namespace tabula::detail
