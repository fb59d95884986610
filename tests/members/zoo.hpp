// A row with every kind of nested and adapted member.
#pragma once

#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "random_values.hpp"

namespace zoo {

using tabula::Entity;

enum class Good : std::uint8_t { log, stone, berry };
enum class Effect : std::uint32_t { burning = 1, wet = 2, stunned = 4, soaked_and_stunned = 6 };
TABULA_ENUM(Good, log, stone, berry);
TABULA_FLAGS(Effect, burning, wet, stunned, soaked_and_stunned);

struct Spot {
    float x = 0, y = 0;
    static auto parts(auto& self) { return std::tie(self.x, self.y); }
};
struct Idle {
    static auto parts(auto& /*self*/) { return std::tie(); }
};
struct Walk {
    Spot to;
    Entity follows;
    double speed = 1;
    static auto parts(auto& self) { return std::tie(self.to, self.follows, self.speed); }
};
struct Plan {
    std::int8_t step = 0;
    std::vector<Plan> then;
    static auto parts(auto& self) { return std::tie(self.step, self.then); }
};
TABULA_AUTO_STRUCT(Spot);
TABULA_AUTO_STRUCT(Idle);
TABULA_STRUCT(Walk, to, follows, speed);
TABULA_AUTO_STRUCT(Plan);

class Uuid {
public:
    Uuid() = default;
    explicit Uuid(std::uint64_t bits) : bits_(bits) {}
    std::uint64_t bits() const { return bits_; }
    auto operator<=>(const Uuid&) const = default;
    static auto parts(auto& self) { return std::tie(self.bits_); }

private:
    std::uint64_t bits_ = 0;
};
TABULA_AS(Uuid, std::uint64_t, &Uuid::bits, [](std::uint64_t bits) { return Uuid(bits); });

/// Its text is made each time that it is asked for.
struct Backwards {
    std::string letters;
    static auto parts(auto& self) { return std::tie(self.letters); }
};
inline std::string reversed(const std::string& text) { return {text.rbegin(), text.rend()}; }
TABULA_AS(
    Backwards, std::string, [](const Backwards& word) { return reversed(word.letters); },
    [](const std::string& text) { return Backwards{reversed(text)}; });

template <class Kind> struct Strong {
    Entity key;
    static auto parts(auto& self) { return std::tie(self.key); }
};
template <class Kind>
TABULA_AS(Strong<Kind>, Entity, &Strong<Kind>::key, [](Entity key) { return Strong<Kind>{key}; });

struct Zoo {
    std::vector<Spot> path;
    std::variant<Idle, Walk, std::monostate, std::string, std::vector<int>> state;
    std::map<std::string, float> needs;
    std::unordered_map<Good, std::vector<std::uint64_t>> stock;
    std::map<std::pair<int, bool>, std::optional<std::optional<Entity>>> grid;
    std::multimap<std::uint8_t, Effect> marks;
    std::unordered_multiset<std::int16_t> rolls;
    std::set<Uuid, std::greater<>> seen;
    std::unordered_map<Entity, Strong<Spot>> friends;
    std::optional<Walk> errand;
    std::tuple<bool, std::deque<double>, std::list<tabula::Bytes>, std::array<Good, 2>> bundle;
    std::forward_list<std::vector<bool>> masks;
    std::queue<Backwards> orders;
    std::bitset<100> unlocked;
    std::vector<std::uint8_t> pixels;
    std::array<std::int16_t, 2100> heights = {};
    std::uint8_t tiles[40] = {};
    Plan plan;
    std::chrono::milliseconds cooldown{};
    Uuid id;
    Backwards name;
    std::optional<Backwards> nickname;
    Strong<Walk> home;
    Effect effects{};

    static auto parts(auto& z) {
        return std::tie(z.path, z.state, z.needs, z.stock, z.grid, z.marks, z.rolls, z.seen, z.friends,
                        z.errand, z.bundle, z.masks, z.orders, z.unlocked, z.pixels, z.heights, z.tiles,
                        z.plan, z.cooldown, z.id, z.name, z.nickname, z.home, z.effects);
    }
};
TABULA_AUTO(Zoo, "zoo", TABULA_WHOLE(tiles));

}  // namespace zoo
