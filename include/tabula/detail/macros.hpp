// The preprocessor's part of the declaration macros.
#pragma once

#include <cstddef>

#include <tabula/detail/declaration.hpp>

// Applies a macro to each of up to 256 arguments.
#define TABULA_DETAIL_PARENS ()
#define TABULA_DETAIL_SCAN3(...) __VA_ARGS__
#define TABULA_DETAIL_SCAN2(...) \
    TABULA_DETAIL_SCAN3(TABULA_DETAIL_SCAN3(TABULA_DETAIL_SCAN3(TABULA_DETAIL_SCAN3(__VA_ARGS__))))
#define TABULA_DETAIL_SCAN1(...) \
    TABULA_DETAIL_SCAN2(TABULA_DETAIL_SCAN2(TABULA_DETAIL_SCAN2(TABULA_DETAIL_SCAN2(__VA_ARGS__))))
#define TABULA_DETAIL_SCAN0(...) \
    TABULA_DETAIL_SCAN1(TABULA_DETAIL_SCAN1(TABULA_DETAIL_SCAN1(TABULA_DETAIL_SCAN1(__VA_ARGS__))))
#define TABULA_DETAIL_SCAN(...) TABULA_DETAIL_SCAN0(TABULA_DETAIL_SCAN0(TABULA_DETAIL_SCAN0(__VA_ARGS__)))
#define TABULA_DETAIL_AGAIN() TABULA_DETAIL_STEP
#define TABULA_DETAIL_STEP(macro, first, ...) \
    macro(first) __VA_OPT__(TABULA_DETAIL_AGAIN TABULA_DETAIL_PARENS(macro, __VA_ARGS__))
#define TABULA_DETAIL_EACH(macro, ...) __VA_OPT__(TABULA_DETAIL_SCAN(TABULA_DETAIL_STEP(macro, __VA_ARGS__)))

#if defined(__GNUC__)
// offsetof works on every struct without virtual bases, though the standard promises less.
#define TABULA_DETAIL_ALLOW_OFFSETOF \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Winvalid-offsetof\"")
#define TABULA_DETAIL_END_ALLOW _Pragma("GCC diagnostic pop")
#else
#define TABULA_DETAIL_ALLOW_OFFSETOF
#define TABULA_DETAIL_END_ALLOW
#endif

// An entry of a list is a member, or (member, name, use) as TABULA_NAMED and its like give it.
#define TABULA_DETAIL_UNWRAP(...) ~, __VA_ARGS__
#define TABULA_DETAIL_ENTRY(entry) TABULA_DETAIL_EXPANDED(TABULA_DETAIL_UNWRAP entry, entry, #entry, listed)
#define TABULA_DETAIL_EXPANDED(...) TABULA_DETAIL_MEMBER(__VA_ARGS__, )
// The member is named only in a template, so that a mistake is no error here, deep inside the macros.
#define TABULA_DETAIL_MEMBER(unused, member, name, use, ...)                                                                     \
    , ::tabula::detail::describe_member<TabulaSelf, ::tabula::detail::MemberUse::use>( \
        name, #member, \
        []<class TabulaOwner>(::TabulaTag<TabulaOwner>) \
            -> ::tabula::detail::MemberAt<decltype(TabulaOwner::member), sizeof(TabulaOwner::member)> { \
            return {offsetof(TabulaOwner, member), requires { ::tabula::detail::own_member<TabulaOwner>(&TabulaOwner::member); } \
    }                                                                                                                            \
    ;                                                                                                                            \
    })

// `how` is `listing` or `finding`.
#define TABULA_DETAIL_DECLARE(how, as, Type, name, ...)                      \
    TABULA_DETAIL_ALLOW_OFFSETOF                                             \
    [[maybe_unused]] constexpr auto tabula_describe(::TabulaTag<Type>) {     \
        using TabulaSelf [[maybe_unused]] = Type;                            \
        return ::tabula::detail::declare_by_##how<Type>(                     \
            {::tabula::detail::Declared::as, name, #Type, __FILE__}, [] {    \
                return ::tabula::detail::list_entries(                       \
                    0 TABULA_DETAIL_EACH(TABULA_DETAIL_ENTRY, __VA_ARGS__)); \
            });                                                              \
    }                                                                        \
    TABULA_DETAIL_END_ALLOW                                                  \
    static_assert(true)

// The names need no macro each, so there can be thousands.
#define TABULA_DETAIL_ENUM(are_flags, Type, ...)                                                  \
    [[maybe_unused]] constexpr auto tabula_describe(::TabulaTag<Type>) {                          \
        using TabulaSelf = Type;                                                                  \
        __VA_OPT__(using enum TabulaSelf;)                                                        \
        return ::tabula::detail::declare_enum<TabulaSelf>(#Type, #__VA_ARGS__,                    \
                                                          are_flags __VA_OPT__(, {__VA_ARGS__})); \
    }                                                                                             \
    static_assert(true)
