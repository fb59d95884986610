// Finding the nearest of many moving points, in a lived-in world.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "harness.hpp"
#include "lived_in.hpp"

namespace bench {
namespace {

using namespace tabula;

/// Every entity has one, in a square so large that about 25 lie within `range` of each.
struct Mover {
    float x, y;
    float dx, dy;
    int worth;
};
/// One in ten has one. It looks for the nearest mover to a spot just ahead of it.
struct Seeker {
    float x, y;
    int found;
};
TABULA_TABLE(Mover, "mover", x, y, dx, dy, worth);
TABULA_TABLE(Seeker, "seeker", x, y, found);

constexpr float range = 1;

struct Field {
    explicit Field(std::size_t count)
        : side(std::sqrt(static_cast<float>(count) * std::numbers::pi_v<float> / 25)) {}

    Mover mover_of(Number number) const {
        return {fraction(number, 13) * side, fraction(number, 14) * side, fraction(number, 15) / 10 - 0.05F,
                fraction(number, 16) / 10 - 0.05F, bits_of(number, 0, 10)};
    }
    static bool seeks(Number number) { return scramble(number, 17) % 10 == 0; }

    float wrap(float at) const { return at < 0 ? at + side : at >= side ? at - side : at; }
    void move(Mover& mover) const {
        mover.x = wrap(mover.x + mover.dx);
        mover.y = wrap(mover.y + mover.dy);
    }
    void aim(Seeker& seeker, const Mover& own) const {
        seeker.x = wrap(own.x + 10 * own.dx);
        seeker.y = wrap(own.y + 10 * own.dy);
    }

    float side;
};

/// Plain arrays, and a grid that is sorted by counting in each frame. A search tests three rows of three
/// cells.
class PlainField {
public:
    /// In the world's order, so that both sides break ties alike.
    PlainField(Field field, World& world)
        : field_(field), width_(static_cast<std::size_t>(field.side / range) + 3) {
        world.query<const Mover, Optional<const Seeker>>().each(
            [&](const Mover& mover, const Seeker* seeker) {
                if (seeker != nullptr) seekers_.push_back({*seeker, movers_.size()});
                movers_.push_back(mover);
            });
        sorted_.resize(movers_.size());
        cells_.resize(movers_.size());
    }

    /// A search may find the seeker's own mover, and a join never does.
    template <bool FindsItself> void frame() {
        starts_.assign(width_ * width_ + 2, 0);
        for (std::size_t i = 0; i < movers_.size(); ++i) {
            field_.move(movers_[i]);
            cells_[i] = cell(movers_[i].x, movers_[i].y);
            ++starts_[cells_[i] + 2];
        }
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        for (std::uint32_t i = 0; i < movers_.size(); ++i)
            sorted_[starts_[cells_[i] + 1]++] = {movers_[i].x, movers_[i].y, i};
        for (auto& [seeker, own] : seekers_) {
            field_.aim(seeker, movers_[own]);
            if (const Mover* nearest = nearest_to<FindsItself>(seeker.x, seeker.y, own))
                seeker.found += nearest->worth;
        }
    }

    double digest() const {
        return std::accumulate(seekers_.begin(), seekers_.end(), 0.0,
                               [](double sum, const auto& entry) { return sum + entry.first.found; });
    }

private:
    struct Entry {
        float x, y;
        std::uint32_t index;
    };

    std::uint32_t cell(float x, float y) const {
        return static_cast<std::uint32_t>((static_cast<unsigned>(y / range) + 1) * width_ +
                                          static_cast<unsigned>(x / range) + 1);
    }

    /// The bits of a squared distance are in its order, so one minimum without a branch finds the index too.
    template <bool FindsItself> const Mover* nearest_to(float x, float y, std::size_t own) const {
        const auto rank = [](float squared, std::uint32_t index) {
            return std::uint64_t{std::bit_cast<std::uint32_t>(squared)} << 32 | index;
        };
        const std::uint64_t none = rank(range * range, 0xFFFFFFFF);
        std::uint64_t best = none;
        for (std::size_t row = 0, at = cell(x, y) - width_; row < 3; ++row, at += width_) {
            for (const Entry& other :
                 std::span(sorted_).subspan(starts_[at - 1], starts_[at + 2] - starts_[at - 1])) {
                const float squared = (other.x - x) * (other.x - x) + (other.y - y) * (other.y - y);
                if (FindsItself || other.index != own) best = std::min(best, rank(squared, other.index));
            }
        }
        return best != none ? &movers_[static_cast<std::uint32_t>(best)] : nullptr;
    }

    Field field_;
    std::size_t width_;
    std::vector<Mover> movers_;
    std::vector<std::pair<Seeker, std::size_t>> seekers_;
    std::vector<std::uint32_t> cells_;
    std::vector<std::uint32_t> starts_;
    std::vector<Entry> sorted_;
};

/// `seek()` gives each seeker the worth of its nearest mover.
template <class Seek> Figures race_the_grid(World& world, std::size_t count, bool finds_itself, Seek seek) {
    const Field field(count);
    const Past past(count);
    const std::vector<Entity> keys = live(past, world, [&](Number number) { return field.mover_of(number); });
    for (const Number number : past.alive) {
        if (Field::seeks(number)) world.set(keys[number], Seeker{});
    }
    PlainField plain(field, world);
    const auto ours = [&] {
        world.query<Mover>().each([&](Mover& mover) { field.move(mover); });
        world.query<Seeker, const Mover>().each(
            [&](Seeker& seeker, const Mover& own) { field.aim(seeker, own); });
        seek();
    };
    return race(
        {ours, [&] { return sum_of<Seeker>(world, [](const Seeker& seeker) { return seeker.found; }); }},
        {{[&] { finds_itself ? plain.frame<true>() : plain.frame<false>(); },
          [&] { return plain.digest(); }}},
        count);
}

Figures nearest(std::size_t count) {
    World world;
    const Point at(&Mover::x, &Mover::y);
    world.spatial_index(at, range);
    return race_the_grid(world, count, true, [&] {
        world.query<Seeker>().each([&](Seeker& seeker) {
            world.query<const Mover>().nearest(at, {seeker.x, seeker.y}, range).each([&](const Mover& mover) {
                seeker.found += mover.worth;
            });
        });
    });
}

Figures targets(std::size_t count) {
    World world;
    const Point at(&Mover::x, &Mover::y);
    world.spatial_index(at, range);
    return race_the_grid(world, count, false, [&] {
        world.query<Seeker>()
            .join(world.query<const Mover>(), nearest_in_range({&Seeker::x, &Seeker::y}, at, range))
            .each([&](Seeker& seeker, const Mover& mover) { seeker.found += mover.worth; });
    });
}

}  // namespace

std::vector<Workload> game_space_workloads() {
    return {
        {"game-nearest", "ns/entity", "a grid rebuilt each frame", 1.5, game_size, nearest},
        {"game-targets", "ns/entity", "a grid rebuilt each frame", 1.0, game_size, targets},
    };
}

}  // namespace bench
