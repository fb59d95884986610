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

/// As GLSL has them. A variant's types go by these.
using VectorNames = std::array<std::string_view, 4>;
template <class T>
inline constexpr VectorNames vector_names =
    std::is_same_v<T, double> ? VectorNames{"dvec1", "dvec2", "dvec3", "dvec4"}
    : std::is_same_v<T, bool> ? VectorNames{"bvec1", "bvec2", "bvec3", "bvec4"}
    : std::is_unsigned_v<T>   ? VectorNames{"uvec1", "uvec2", "uvec3", "uvec4"}
    : std::is_integral_v<T>   ? VectorNames{"ivec1", "ivec2", "ivec3", "ivec4"}
                              : VectorNames{"vec1", "vec2", "vec3", "vec4"};

template <glm::length_t Length, class T, glm::qualifier Q> struct LibraryType<glm::vec<Length, T, Q>> {
    static constexpr void describe(MemberType& type) {
        describe_members(type, std::span(vector_components<T>).first(static_cast<std::size_t>(Length)));
        type.name = vector_names<T>[static_cast<std::size_t>(Length) - 1];
    }
};

template <class T, glm::qualifier Q> struct LibraryType<glm::qua<T, Q>> {
    static constexpr void describe(MemberType& type) {
        describe_members(type, quaternion_components<glm::qua<T, Q>>);
        type.name = std::is_same_v<T, double> ? "dquat" : "quat";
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
