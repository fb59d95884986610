/// @file
/// Lets rows hold glm's vectors, quaternions and matrices. Include it before the declarations that use them.
///
/// A member `pos` that is a vec3 gives the columns pos_x, pos_y and pos_z, and a quaternion has a w too. A
/// matrix is an array of its columns: `m_3_x` is `m[3].x`.
#pragma once

#include <glm/glm.hpp>
#include <glm/gtc/quaternion.hpp>

#include <tabula/declare.hpp>

/// @cond
namespace tabula::detail {

template <class T>
constexpr std::array<Member, 4> glm_components(std::size_t x, std::size_t y, std::size_t z, std::size_t w) {
    const MemberType* type = &member_type<T>;
    return {{{"x", "x", x, type}, {"y", "y", y, type}, {"z", "z", z, type}, {"w", "w", w, type}}};
}

template <class T>
inline constexpr auto vector_components = glm_components<T>(0, sizeof(T), 2 * sizeof(T), 3 * sizeof(T));

/// Where w lies depends on glm's version and settings.
template <class Quaternion>
inline constexpr auto quaternion_components = glm_components<typename Quaternion::value_type>(
    offsetof(Quaternion, x), offsetof(Quaternion, y), offsetof(Quaternion, z), offsetof(Quaternion, w));

template <glm::length_t Length, class T, glm::qualifier Q> struct LibraryType<glm::vec<Length, T, Q>> {
    static constexpr void describe(MemberType& type) {
        constexpr const char* names[] = {"vec1", "vec2", "vec3", "vec4"};
        describe_members(type, std::span(vector_components<T>).first(static_cast<std::size_t>(Length)));
        type.name = names[Length - 1];
    }
};

template <class T, glm::qualifier Q> struct LibraryType<glm::qua<T, Q>> {
    static constexpr void describe(MemberType& type) {
        describe_members(type, quaternion_components<glm::qua<T, Q>>);
        type.name = "quat";
    }
};

template <glm::length_t Columns, glm::length_t Rows, class T, glm::qualifier Q>
struct LibraryType<glm::mat<Columns, Rows, T, Q>> {
    static constexpr void describe(MemberType& type) {
        describe_array<glm::mat<Columns, Rows, T, Q>, glm::vec<Rows, T, Q>>(type);
    }
};

}  // namespace tabula::detail
/// @endcond
