// Types that Tabula holds through another: those of TABULA_AS, and a few of the standard library.
#pragma once

#include <bit>
#include <cstring>
#include <functional>
#include <string>

#include <tabula/detail/containers.hpp>

/// Global, so that argument-dependent lookup finds a declaration made either in the global namespace or
/// in the type's own.
template <class T> struct TabulaTag {};

namespace tabula::detail {

/// `from` gives the type, or an optional of it if there are values that it refuses.
template <class KnownType, class To, class From> struct Adapter {
    using Known = KnownType;
    std::string_view name;
    To to;
    From from;
};

template <class Known, class To, class From> constexpr auto adapt(std::string_view name, To to, From from) {
    return Adapter<Known, To, From>{name, to, from};
}

template <class T>
concept AdaptedByGame = requires { tabula_adapt(TabulaTag<T>{}); };

template <class T>
concept Described = requires { tabula_describe(TabulaTag<T>{}); };

/// An enum that the game has given names is no byte.
template <class T>
concept Byte = std::is_same_v<T, unsigned char> || std::is_same_v<T, char> ||
               (std::is_same_v<T, std::byte> && !Described<T>);

template <class T>
concept ByteArray = FixedArray<T> && Byte<typename ArrayOf<T>::Element>;

template <class T>
concept Bitset = requires(T& bits) {
    bits.test(0);
    bits.to_ullong();
    typename std::integral_constant<std::size_t, T().size()>;
};

/// std::queue and std::stack. The order in a priority queue's container is not the game's to keep.
template <class T>
concept ContainerAdaptor = requires(T& queue) {
    typename T::container_type;
    queue.pop();
} && !requires { typename T::value_compare; };

template <class T> struct Unwrapped : T {
    static const typename T::container_type& container(const T& wrapper) { return wrapper.*&Unwrapped::c; }
};

template <class T> constexpr auto adapt_bitset() {
    using Places = std::vector<std::uint32_t>;
    const auto to = [](const T& bits) {
        Places places;
        for (std::uint32_t place = 0; place < bits.size(); ++place) {
            if (bits[place]) places.push_back(place);
        }
        return places;
    };
    const auto from = [](const Places& places) {
        std::optional<T> bits(std::in_place);
        for (const std::uint32_t place : places) {
            if (place >= bits->size()) return std::optional<T>();
            (*bits)[place] = true;
        }
        return bits;
    };
    return adapt<Places>("bitset", to, from);
}

/// `Known` is std::string or Bytes.
template <class T, class Known> constexpr auto adapt_bytes() {
    const auto to = [](const T& bytes) {
        Known known(static_cast<std::size_t>(std::distance(bytes.begin(), bytes.end())), {});
        auto next = known.begin();
        for (const auto byte : bytes) *next++ = static_cast<typename Known::value_type>(byte);
        return known;
    };
    const auto from = [](const Known& known) {
        const auto* first = reinterpret_cast<const typename T::value_type*>(known.data());
        return known.size() <= T().max_size() ? std::optional<T>(std::in_place, first, first + known.size())
                                              : std::optional<T>();
    };
    return adapt<Known>("", to, from);
}

/// Returns void if the type has none.
template <class T> constexpr auto find_adapter() {
    if constexpr (AdaptedByGame<T>) {
        return tabula_adapt(TabulaTag<T>{});
    } else if constexpr (Described<T> || std::is_same_v<T, std::string> || std::is_same_v<T, Bytes>) {
        return;
    } else if constexpr (Bitset<T>) {
        return adapt_bitset<T>();
    } else if constexpr (ContainerAdaptor<T>) {
        using Inner = typename T::container_type;
        return adapt<Inner>("", &Unwrapped<T>::container, [](const Inner& inner) { return T(inner); });
    } else if constexpr (GrowsAtBack<T> || GrowsAtFront<T>) {
        if constexpr (Byte<typename T::value_type>)
            return adapt_bytes<T,
                               std::conditional_t<requires(T text) { text.c_str(); }, std::string, Bytes>>();
    }
}

template <class T>
concept Adapted = !std::is_void_v<decltype(find_adapter<T>())>;

template <Adapted T> inline constexpr auto adapter = find_adapter<T>();
template <Adapted T> using KnownAs = typename decltype(adapter<T>)::Known;

/// False if the type has an adapter whose functions do not fit it.
template <class T> inline constexpr bool has_conversions = true;
template <Adapted T>
inline constexpr bool has_conversions<T> = requires(T& value, const KnownAs<T>& known) {
    static_cast<KnownAs<T>>(std::invoke(adapter<T>.to, std::as_const(value)));
    requires std::is_same_v<decltype(std::invoke(adapter<T>.from, known)), std::optional<T>> ||
                 requires { value = std::invoke(adapter<T>.from, known); };
};

template <Adapted T> struct AdaptedParts {
    using Known = KnownAs<T>;
    using Parts = Types<Known>;
    static constexpr Form form = Form::adapted;

    static void each(const void* value, ReadPart read) {
        decltype(auto) given = std::invoke(adapter<T>.to, *static_cast<const T*>(value));
        if constexpr (std::is_same_v<std::remove_cvref_t<decltype(given)>, Known>) {
            read(0, std::addressof(given));
        } else {
            const auto known = static_cast<Known>(given);
            read(0, std::addressof(known));
        }
    }

    static bool build(void* value, std::size_t /*count*/, WritePart fill) {
        auto known = make_default<Known>();
        return fill(0, std::addressof(known)) && store(*static_cast<T*>(value), known);
    }

    static bool rewrite(void* value, WritePart change) {
        auto known = static_cast<Known>(std::invoke(adapter<T>.to, *static_cast<const T*>(value)));
        return change(0, std::addressof(known)) && store(*static_cast<T*>(value), known);
    }

private:
    static bool store(T& value, const Known& known) {
        auto made = std::invoke(adapter<T>.from, known);
        if constexpr (std::is_same_v<decltype(made), std::optional<T>>) {
            if (made) value = std::move(*made);
            return made.has_value();
        } else {
            value = std::move(made);
            return true;
        }
    }
};

/// A fixed array of bytes as a blob.
template <ByteArray T> struct BlobParts {
    using Parts = Types<Bytes>;
    static constexpr Form form = Form::adapted;

    static void each(const void* value, ReadPart read) {
        const Bytes bytes(static_cast<const std::byte*>(value),
                          static_cast<const std::byte*>(value) + sizeof(T));
        read(0, &bytes);
    }
    static bool build(void* value, std::size_t /*count*/, WritePart fill) {
        Bytes bytes;
        if (!fill(0, &bytes) || bytes.size() != sizeof(T)) return false;
        std::memcpy(value, bytes.data(), sizeof(T));
        return true;
    }
    static bool rewrite(void* /*value*/, WritePart /*change*/) { return true; }
};

}  // namespace tabula::detail
