// A row with a column of every kind, partly in types that belong to someone else.
#pragma once

#include <array>
#include <optional>

#include "support.hpp"

namespace elsewhere {
struct Vec2 {
    float x = 0, y = 0;
};
enum class Mood : std::uint8_t { calm, angry = 7 };
}  // namespace elsewhere

TABULA_STRUCT(elsewhere::Vec2, x, y);
TABULA_ENUM(elsewhere::Mood, calm, angry);

namespace test {

struct Base {
    bool flag = false;
};

struct Everything : Base {
    std::int8_t i8 = 0;
    std::int16_t i16 = 0;
    std::int32_t i32 = 0;
    long long i64 = 0;
    std::uint8_t u8 = 0;
    std::uint16_t u16 = 0;
    std::uint32_t u32 = 0;
    std::uint64_t u64 = 0;
    float f32 = 0;
    double f64 = 0;
    std::string text;
    Bytes bytes;
    elsewhere::Mood mood = elsewhere::Mood::calm;
    Entity other;
    std::optional<int> maybe;
    std::optional<std::string> nickname;
    std::optional<elsewhere::Mood> last_mood;
    elsewhere::Vec2 pos;
    std::uint8_t color[2] = {};
    std::array<elsewhere::Vec2, 1> path = {};
    int undescribed = 42;
};
TABULA_TABLE(Everything, "everything", flag, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, text, bytes,
             mood, other, maybe, nickname, last_mood, pos, color, path);

}  // namespace test
