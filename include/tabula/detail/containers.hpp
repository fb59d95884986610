// Recognises containers and the other standard types that have parts, and gives the way to those parts.
//
// It goes by what a type can do and not by its name. So a game pays for no standard header that it does not
// include itself, and the containers of other libraries work too.
#pragma once

#include <array>
#include <cstddef>
#include <iterator>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <tabula/detail/member_type.hpp>

namespace tabula::detail {

template <class... Ts> struct Types {
    template <class... Us> Types<Ts..., Us...> operator+(Types<Us...>) const;
};

template <class T> struct ArrayOf {};
template <class T, std::size_t N> struct ArrayOf<T[N]> {
    using Element = T;
};
template <class T, std::size_t N> struct ArrayOf<std::array<T, N>> {
    using Element = T;
};

template <class T> inline constexpr bool is_optional = false;
template <class T> inline constexpr bool is_optional<std::optional<T>> = true;

template <class T>
concept FixedArray = requires { typename ArrayOf<T>::Element; };

template <class T>
concept Container = requires(T& container) {
    typename T::value_type;
    container.begin() != container.end();
    container.clear();
    container.max_size();
};
template <class T>
concept Keyed = Container<T> && requires { typename T::key_type; };
template <class T>
concept Map = Keyed<T> && requires { typename T::mapped_type; };
template <class T>
concept GrowsAtBack =
    Container<T> && requires(T& list, typename T::value_type element) { list.push_back(std::move(element)); };
/// As std::forward_list does.
template <class T>
concept GrowsAtFront = Container<T> && requires(T& list) {
    list.before_begin();
    list.reverse();
};

/// A value to write the parts of. It is defined in describe.hpp.
template <class T> T make_default();

template <class T> struct ListParts {
    using Element = typename T::value_type;
    using Parts = Types<Element>;
    static constexpr Form form = Form::list;

    static void each(const void* value, ReadPart read) {
        // std::vector<bool> has no address for an element.
        static constexpr bool truths[] = {false, true};
        for (const Element& element : *static_cast<const T*>(value)) {
            if constexpr (std::is_same_v<Element, bool>) {
                read(0, &truths[element ? 1 : 0]);
            } else {
                read(0, std::addressof(element));
            }
        }
    }

    static bool build(void* value, std::size_t count, WritePart fill) {
        T& list = *static_cast<T*>(value);
        if (count > list.max_size()) return false;
        list.clear();
        if constexpr (requires { list.reserve(count); }) list.reserve(count);
        for (std::size_t i = 0; i < count; ++i) {
            auto element = make_default<Element>();
            if (!fill(0, std::addressof(element))) return false;
            add(list, std::move(element));
        }
        if constexpr (!GrowsAtBack<T>) list.reverse();
        // A ring buffer drops what it has no room for.
        return static_cast<std::size_t>(std::distance(list.begin(), list.end())) == count;
    }

    static bool rewrite(void* value, WritePart change) {
        T& list = *static_cast<T*>(value);
        std::vector<Element> kept;
        for (auto&& entry : list) {
            Element element = std::move(entry);
            if (change(0, std::addressof(element))) kept.push_back(std::move(element));
        }
        list.clear();
        for (auto&& element : kept) add(list, std::move(element));
        if constexpr (!GrowsAtBack<T>) list.reverse();
        return true;
    }

    static std::pair<const void*, std::size_t> elements(const void* value)
        requires requires(const T& list) { static_cast<const Element*>(list.data()); }
    {
        return {static_cast<const T*>(value)->data(), static_cast<const T*>(value)->size()};
    }

private:
    static void add(T& list, Element&& element) {
        if constexpr (GrowsAtBack<T>) {
            list.push_back(std::move(element));
        } else {
            list.push_front(std::move(element));
        }
    }
};

template <class T> struct SetParts {
    using Key = typename T::key_type;
    using Parts = Types<Key>;
    static constexpr Form form = Form::set;

    static void each(const void* value, ReadPart read) {
        for (const Key& key : *static_cast<const T*>(value)) read(0, std::addressof(key));
    }

    static bool build(void* value, std::size_t count, WritePart fill) {
        T& set = *static_cast<T*>(value);
        set.clear();
        for (std::size_t i = 0; i < count; ++i) {
            auto key = make_default<Key>();
            if (!fill(0, std::addressof(key))) return false;
            set.insert(std::move(key));
        }
        return set.size() == count;
    }

    static bool rewrite(void* value, WritePart change) {
        T& set = *static_cast<T*>(value);
        std::vector<Key> kept;
        for (Key key : set) {
            if (change(0, std::addressof(key))) kept.push_back(std::move(key));
        }
        set.clear();
        for (auto&& key : kept) set.insert(std::move(key));
        return true;
    }
};

template <class T> struct MapParts {
    using Entry = std::pair<typename T::key_type, typename T::mapped_type>;
    using Parts = Types<typename T::key_type, typename T::mapped_type>;
    static constexpr Form form = Form::map;

    static void each(const void* value, ReadPart read) {
        for (const auto& entry : *static_cast<const T*>(value)) {
            read(0, std::addressof(entry.first));
            read(1, std::addressof(entry.second));
        }
    }

    static bool build(void* value, std::size_t count, WritePart fill) {
        T& map = *static_cast<T*>(value);
        map.clear();
        for (std::size_t i = 0; i < count; ++i) {
            auto entry = make_default<Entry>();
            if (!fill(0, std::addressof(entry.first)) || !fill(1, std::addressof(entry.second))) return false;
            map.emplace(std::move(entry.first), std::move(entry.second));
        }
        return map.size() == count;
    }

    static bool rewrite(void* value, WritePart change) {
        T& map = *static_cast<T*>(value);
        std::vector<Entry> kept;
        for (auto&& old : map) {
            Entry entry(old.first, std::move(old.second));
            if (change(0, std::addressof(entry.first)) && change(1, std::addressof(entry.second)))
                kept.push_back(std::move(entry));
        }
        map.clear();
        for (Entry& entry : kept) map.emplace(std::move(entry.first), std::move(entry.second));
        return true;
    }
};

template <class T> struct OptionalParts {
    using Parts = Types<typename T::value_type>;
    static constexpr Form form = Form::optional;

    static void each(const void* value, ReadPart read) {
        if (const T& optional = *static_cast<const T*>(value)) read(0, std::addressof(*optional));
    }

    static bool build(void* value, std::size_t count, WritePart fill) {
        T& optional = *static_cast<T*>(value);
        optional.reset();
        return count == 0 ||
               fill(0, std::addressof(optional.emplace(make_default<typename T::value_type>())));
    }

    static bool rewrite(void* value, WritePart change) {
        T& optional = *static_cast<T*>(value);
        if (optional && !change(0, std::addressof(*optional))) optional.reset();
        return true;
    }
};

template <class T, class Indexes, class... Ts> struct TupleParts;
template <class T, std::size_t... I, class... Ts> struct TupleParts<T, std::index_sequence<I...>, Ts...> {
    using Parts = Types<Ts...>;
    static constexpr Form form = Form::tuple;

    static T made() { return T(make_default<Ts>()...); }
    static void each([[maybe_unused]] const void* value, [[maybe_unused]] ReadPart read) {
        (read(I, std::addressof(std::get<I>(*static_cast<const T*>(value)))), ...);
    }
    static bool build(void* value, std::size_t /*count*/, WritePart fill) { return rewrite(value, fill); }
    static bool rewrite([[maybe_unused]] void* value, [[maybe_unused]] WritePart change) {
        return (change(I, std::addressof(std::get<I>(*static_cast<T*>(value)))) && ...);
    }
};

/// A variant that an exception has left without a value has no parts.
template <class T, class Indexes, class... Ts> struct VariantParts;
template <class T, std::size_t... I, class... Ts> struct VariantParts<T, std::index_sequence<I...>, Ts...> {
    using Parts = Types<Ts...>;
    static constexpr Form form = Form::variant;

    static T made() { return T(std::in_place_index<0>, make_default<std::variant_alternative_t<0, T>>()); }
    static void each(const void* value, ReadPart read) {
        const T* variant = static_cast<const T*>(value);
        ((variant->index() == I ? read(I, std::get_if<I>(variant)) : void()), ...);
    }
    static bool build(void* value, std::size_t alternative, WritePart fill) {
        T& variant = *static_cast<T*>(value);
        return (
            (alternative == I && fill(I, std::addressof(variant.template emplace<I>(make_default<Ts>())))) ||
            ...);
    }
    static bool rewrite(void* value, WritePart change) {
        T* variant = static_cast<T*>(value);
        return ((variant->index() != I || change(I, std::get_if<I>(variant))) && ...);
    }
};

/// Only its result's type is used.
template <class T> auto parts_for(T* /*value*/) {
    if constexpr (Map<T>) {
        return MapParts<T>{};
    } else if constexpr (Keyed<T>) {
        return SetParts<T>{};
    } else if constexpr (GrowsAtBack<T> || GrowsAtFront<T>) {
        return ListParts<T>{};
    }
}
template <class T> OptionalParts<std::optional<T>> parts_for(std::optional<T>*);
template <class A, class B>
TupleParts<std::pair<A, B>, std::index_sequence<0, 1>, A, B> parts_for(std::pair<A, B>*);
template <class... Ts>
TupleParts<std::tuple<Ts...>, std::index_sequence_for<Ts...>, Ts...> parts_for(std::tuple<Ts...>*);
template <class... Ts>
VariantParts<std::variant<Ts...>, std::index_sequence_for<Ts...>, Ts...> parts_for(std::variant<Ts...>*);

/// One of the structs above, or void.
template <class T> using PartsOf = decltype(detail::parts_for(static_cast<T*>(nullptr)));

template <class Parts> constexpr PartAccess make_access() {
    PartAccess access{Parts::each, Parts::build, Parts::rewrite};
    if constexpr (requires { Parts::elements(nullptr); }) access.elements = Parts::elements;
    return access;
}
template <class Parts> inline constexpr PartAccess part_access = make_access<Parts>();

}  // namespace tabula::detail
