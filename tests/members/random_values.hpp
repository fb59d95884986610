// Random values of any nested type, and a text that shows all their bits. Neither uses Tabula's own walk.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <bitset>
#include <chrono>
#include <cmath>
#include <limits>
#include <queue>
#include <random>
#include <tuple>
#include <variant>

#include <tabula/tabula.hpp>

namespace test {

/// A struct lists its members as `static auto parts(auto& self) { return std::tie(self.a, self.b); }`.
template <class T>
concept HasParts = requires(T& value) { T::parts(value); };

class RandomValues {
public:
    /// Entities are null or one of `keys`.
    RandomValues(unsigned seed, std::vector<tabula::Entity> keys) : random_(seed), keys_(std::move(keys)) {}

    template <class T> T make() {
        T value{};
        fill(value);
        return value;
    }
    std::size_t below(std::size_t end) { return static_cast<std::size_t>(random_() % end); }

private:
    template <class Real, class Bits> void fill_real(Real& value) {
        using Limits = std::numeric_limits<Real>;
        const Real special[] = {-Real{0},
                                Limits::infinity(),
                                -Limits::infinity(),
                                Limits::denorm_min(),
                                Limits::max(),
                                static_cast<Real>(0.1),
                                std::bit_cast<float>(0x15AE43FDU)};
        value = below(3) == 0 ? special[below(std::size(special))]
                              : std::bit_cast<Real>(static_cast<Bits>(random_()));
        if (std::isnan(value) || below(40) == 0) value = Limits::quiet_NaN();
    }
    void fill(float& value) { fill_real<float, std::uint32_t>(value); }
    void fill(double& value) { fill_real<double, std::uint64_t>(value); }
    void fill(bool& value) { value = below(2) == 0; }
    void fill(tabula::Entity& value) {
        value = below(4) == 0 ? tabula::Entity() : keys_[below(keys_.size())];
    }
    void fill(std::monostate& /*value*/) {}
    void fill(std::string& value) {
        constexpr std::string_view pieces[] = {"a",  "0",    "\"", "\\", "\n", "\xFF",    "é",
                                               "😀", "null", " ",  ",",  "'",  {"\0", 1}, "\\u0041"};
        value.clear();
        for (std::size_t left = below(4); left != 0; --left) value += pieces[below(std::size(pieces))];
    }
    template <std::size_t N> void fill(std::bitset<N>& bits) {
        for (int i = 0; i < 3; ++i) bits.set(below(N));
    }
    template <class Rep, class Period> void fill(std::chrono::duration<Rep, Period>& value) {
        value = std::chrono::duration<Rep, Period>(make<Rep>());
    }
    template <class T> void fill(std::queue<T>& queue) { queue = std::queue<T>(make<std::deque<T>>()); }
    template <class T> void fill(std::optional<T>& value) {
        value.reset();
        if (below(3) != 0) value.emplace(make<T>());
    }
    template <class... Ts> void fill(std::variant<Ts...>& value) {
        std::size_t left = below(sizeof...(Ts));
        ((left-- == 0 ? void(value = make<Ts>()) : void()), ...);
    }

    template <class T> void fill(T& value) {
        if constexpr (std::is_enum_v<T>) {
            value = static_cast<T>(below(9));
        } else if constexpr (std::is_integral_v<T>) {
            value = static_cast<T>(below(2) == 0 ? random_() : below(5));
        } else if constexpr (HasParts<T>) {
            std::apply([&](auto&... part) { (fill(part), ...); }, T::parts(value));
        } else if constexpr (requires { value.clear(); }) {
            fill_container(value);
        } else if constexpr (requires { std::begin(value); }) {
            for (auto& element : value) fill(element);
        } else {
            std::apply([&](auto&... part) { (fill(part), ...); }, value);
        }
    }

    template <class T> void fill_container(T& container) {
        const auto elements = [&]<class Element>(std::type_identity<Element>) {
            std::vector<Element> made;
            ++depth_;
            for (std::size_t left = depth_ > 3 ? 0 : below(4); left != 0; --left)
                made.push_back(make<Element>());
            --depth_;
            container = T(made.begin(), made.end());
        };
        if constexpr (requires { typename T::mapped_type; }) {
            elements(std::type_identity<std::pair<typename T::key_type, typename T::mapped_type>>{});
        } else {
            elements(std::type_identity<typename T::value_type>{});
        }
    }

    std::mt19937_64 random_;
    std::vector<tabula::Entity> keys_;
    int depth_ = 0;
};

template <class T> std::string bits_of(const T& value) {
    const auto all = [](const auto&... part) {
        return (std::string("(") + ... + (bits_of(part) + ",")) + ")";
    };
    if constexpr (std::is_floating_point_v<T>) {
        return fmt::format("{:a}", value);
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
        return std::to_string(static_cast<std::uint64_t>(value));
    } else if constexpr (std::is_same_v<T, tabula::Entity>) {
        return fmt::format("#{}", value.id());
    } else if constexpr (std::is_same_v<T, std::monostate>) {
        return "monostate";
    } else if constexpr (HasParts<T>) {
        return std::apply(all, T::parts(value));
    } else if constexpr (requires { value.to_string(); }) {
        return value.to_string();
    } else if constexpr (requires { typename T::period; }) {
        return bits_of(value.count());
    } else if constexpr (requires { value.has_value(); }) {
        return value ? all(*value) : "nothing";
    } else if constexpr (requires { value.index(); }) {
        return std::to_string(value.index()) + std::visit(all, value);
    } else if constexpr (requires { typename T::container_type; }) {
        std::string text;
        for (T queue = value; !queue.empty(); queue.pop()) text += all(queue.front());
        return text;
    } else if constexpr (requires { std::begin(value); }) {
        std::vector<std::string> elements;
        for (auto at = std::begin(value); at != std::end(value); ++at)
            elements.push_back(bits_of<std::iter_value_t<decltype(at)>>(*at));
        if constexpr (requires { typename T::hasher; }) std::ranges::sort(elements);
        std::string text = "[";
        for (const std::string& element : elements) text.append(element).append(",");
        return text + "]";
    } else {
        return std::apply(all, value);
    }
}

}  // namespace test
