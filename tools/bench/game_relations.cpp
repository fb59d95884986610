// References, hierarchies and orders in a lived-in world.
#include <algorithm>
#include <bit>
#include <climits>

#include "harness.hpp"
#include "lived_in.hpp"

namespace bench {
namespace {

using namespace tabula;

struct Attack {
    Entity victim;
    int damage;
};
TABULA_TABLE(Attack, "attack", victim, damage);

Figures attack(std::size_t count) {
    struct PeerAttack {
        PeerEntity victim;
        int damage;
    };
    const Past past(count);
    World world;
    LivedInPeer<PeerAttack> peer;
    const std::vector<Entity> keys = live(past, world);
    const std::vector<PeerEntity> peer_keys = peer.live(past);
    world.reference(&Attack::victim, OnDelete::remove_row);
    std::vector<Number> fighters;
    std::ranges::copy_if(past.alive, std::back_inserter(fighters),
                         [&](Number number) { return world.has<Health>(keys[number]); });
    for (const Number number : fighters) {
        const Number victim = fighters[scramble(number, 5) % fighters.size()];
        const int damage = bits_of(number, 0, 2) + 1;
        world.set(keys[number], Attack{keys[victim], damage});
        peer.storage<PeerAttack>().emplace(peer_keys[number], peer_keys[victim], damage);
    }
    const auto ours = [&] {
        world.query<const Attack>()
            .join(world.query<Health>(), on(&Attack::victim))
            .each([&](const Attack& attack, Health& health) { health.hp -= attack.damage; });
    };
    const auto theirs = [&] {
        auto& healths = peer.storage<Health>();
        for (const PeerAttack& attack : peer.storage<PeerAttack>()) {
            if (healths.contains(attack.victim)) healths.get(attack.victim).hp -= attack.damage;
        }
    };
    return race({ours, [&] { return sum_of<Health>(world, digest_of_health); }},
                {{theirs, [&] { return sum_of<Health>(peer.registry, digest_of_health); }}}, count);
}

/// The living form trees of 16, by their places in `Past::alive`. Each tree has the same ranks, and a node's
/// parent always has a lower one, in whichever tree. So there is never a ring.
constexpr std::size_t tree_size = 16;

/// The place of a parent for a node that is not a root, in the tree that starts at `root`.
std::size_t parent_in(std::size_t root, std::size_t child, Number draw) {
    return root + scramble(draw, 6) % (child % tree_size);
}

/// In each call, `reparent(child, parent)` gets the places of a hundredth of the nodes and of their new
/// parents.
class Reparenting {
public:
    explicit Reparenting(std::size_t count) : trees_(count / tree_size) {}

    template <class Fn> void operator()(Fn reparent) {
        for (std::size_t i = 0; i < trees_ * tree_size / 100; ++i, ++draw_) {
            const std::size_t child =
                scramble(draw_, 7) % trees_ * tree_size + scramble(draw_, 8) % (tree_size - 1) + 1;
            reparent(child, parent_in(scramble(draw_, 9) % trees_ * tree_size, child, draw_));
        }
    }

private:
    std::size_t trees_;
    Number draw_ = 0;
};

/// A rotation and scale as a complex number, and a shift.
struct Transform {
    float a, b, x, y;
};
[[gnu::always_inline]] inline Transform operator*(const Transform& outer, const Transform& inner) {
    return {outer.a * inner.a - outer.b * inner.b, outer.a * inner.b + outer.b * inner.a,
            outer.x + outer.a * inner.x - outer.b * inner.y, outer.y + outer.b * inner.x + outer.a * inner.y};
}
struct Local {
    Transform value;
};
struct Global {
    Transform value;
};
struct Parent {
    Entity entity_above;
};
TABULA_STRUCT(Transform, a, b, x, y);
TABULA_TABLE(Local, "local", value);
TABULA_TABLE(Global, "global", value);
TABULA_TABLE(Parent, "parent", entity_above);

constexpr auto local_of = [](Number number) { return Local{{0.8F, 0.6F, fraction(number, 10), 1}}; };
constexpr auto global_of = [](Number number) { return Global{local_of(number).value}; };
double digest_of_global(const Global& global) { return double{global.value.x} + global.value.y; }

/// Keeps a list of the children in which each comes after its parent. A child that gets a parent from later
/// in the list is mended in passing: it waits, with what hangs from it, until the end, and stays there.
class PeerHierarchy {
public:
    explicit PeerHierarchy(const Past& past)
        : keys_(past.living(peer.live(past, local_of, global_of))), nodes_(keys_.size()) {
        for (std::uint32_t place = 0; place < keys_.size(); ++place) {
            nodes_[place].own = keys_[place];
            if (place % tree_size == 0) continue;
            reparent(place, parent_in(place - place % tree_size, place, place));
            nodes_[place].placed = 0;
            list_.push_back(place);
        }
    }

    void reparent(std::size_t child, std::size_t parent) {
        nodes_[child].parent = static_cast<std::uint32_t>(parent);
    }

    void propagate() {
        auto& globals = peer.storage<Global>();
        const auto& locals = peer.storage<Local>();
        const unsigned frame = ++frame_;
        std::uint32_t* done = list_.data();
        const auto visit = [&](std::uint32_t place) {
            Node& node = nodes_[place];
            const Node& parent = nodes_[node.parent];
            if (parent.placed < frame) return waiting_.push_back(place);
            if (globals.contains(parent.own))
                globals.get(node.own).value = globals.get(parent.own).value * locals.get(node.own).value;
            node.placed = frame;
            *done++ = place;
        };
        for (const std::uint32_t place : list_) visit(place);
        while (!waiting_.empty()) {
            retried_.swap(waiting_);
            for (const std::uint32_t place : retried_) visit(place);
            retried_.clear();
        }
    }

    LivedInPeer<Local, Global> peer;

private:
    struct Node {
        PeerEntity own = {};
        std::uint32_t parent = 0;
        /// The last frame in which it got its transform. A root always has it.
        unsigned placed = UINT_MAX;
    };

    std::vector<PeerEntity> keys_;
    std::vector<Node> nodes_;
    std::vector<std::uint32_t> list_;
    std::vector<std::uint32_t> waiting_;
    std::vector<std::uint32_t> retried_;
    unsigned frame_ = 0;
};

Figures hierarchy(std::size_t count) {
    const Past past(count);
    World world;
    const std::vector<Entity> keys = past.living(live(past, world, local_of, global_of));
    world.hierarchy(&Parent::entity_above, OnDelete::destroy_entity);
    for (std::size_t place = 0; place < keys.size(); ++place) {
        if (place % tree_size == 0) continue;
        world.set(keys[place],
                  Parent{keys[parent_in(place - place % tree_size, place, static_cast<Number>(place))]});
    }
    const auto ours = [&, reparenting = Reparenting(count)]() mutable {
        reparenting(
            [&](std::size_t child, std::size_t parent) { world.set(keys[child], Parent{keys[parent]}); });
        world.query<Global, const Local, const Parent>()
            .parents_first(&Parent::entity_above)
            .each([&](Global& global, const Local& local, const Parent& parent) {
                if (const auto* above = world.find<Global>(parent.entity_above))
                    global.value = above->value * local.value;
            });
    };
    PeerHierarchy peer(past);
    const auto theirs = [&, reparenting = Reparenting(count)]() mutable {
        reparenting([&](std::size_t child, std::size_t parent) { peer.reparent(child, parent); });
        peer.propagate();
    };
    return race({ours, [&] { return sum_of<Global>(world, digest_of_global); }},
                {{theirs, [&] { return sum_of<Global>(peer.peer.registry, digest_of_global); }}}, count);
}

/// A digest of the order in which sprites are drawn. Those that tie count alike.
struct Canvas {
    void draw(const Sprite& sprite) {
        digest = digest * 31 + static_cast<std::uint32_t>(sprite.layer) +
                 std::bit_cast<std::uint32_t>(sprite.depth);
    }
    std::uint32_t digest = 0;
};

/// Before each frame, and outside its time, so many percent of the sprites get another depth.
Figures sorted(std::size_t count, unsigned percent_changed) {
    const Past past(count);
    World world;
    LivedInPeer peer;
    std::vector<Entity> keys = past.living(live(past, world));
    std::vector<PeerEntity> peer_keys = past.living(peer.live(past));
    std::erase_if(keys, [&](Entity key) { return !world.has<Sprite>(key); });
    std::erase_if(peer_keys, [&](PeerEntity key) { return !peer.storage<Sprite>().contains(key); });
    const auto changes = [&](auto set_depth) {
        return [&keys, percent_changed, set_depth, draw = Number{0}]() mutable {
            for (std::size_t i = 0; i < keys.size() * percent_changed / 100; ++i, ++draw)
                set_depth(scramble(draw, 11) % keys.size(), fraction(draw, 12));
        };
    };

    double digests[2] = {};
    const auto ours = [&] {
        Canvas canvas;
        world.query<const Sprite>()
            .order_by(&Sprite::layer)
            .order_by(&Sprite::depth)
            .each([&](const Sprite& sprite) { canvas.draw(sprite); });
        digests[0] = canvas.digest;
    };
    struct Entry {
        std::uint64_t key;
        const Sprite* sprite;
    };
    const auto theirs = [&, list = std::vector<Entry>()]() mutable {
        list.clear();
        // Layers and depths are not negative, so their bits are in their order.
        for (const Sprite& sprite : peer.storage<Sprite>())
            list.push_back(
                {static_cast<std::uint64_t>(sprite.layer) << 32 | std::bit_cast<std::uint32_t>(sprite.depth),
                 &sprite});
        std::sort(list.begin(), list.end(), [](const Entry& a, const Entry& b) { return a.key < b.key; });
        Canvas canvas;
        for (const Entry& entry : list) canvas.draw(*entry.sprite);
        digests[1] = canvas.digest;
    };
    const auto our_changes = changes([&](std::size_t place, float depth) {
        world.update<Sprite>(keys[place], [&](Sprite& sprite) { sprite.depth = depth; });
    });
    const auto their_changes = changes(
        [&](std::size_t place, float depth) { peer.storage<Sprite>().get(peer_keys[place]).depth = depth; });
    return race({ours, [&] { return digests[0]; }, our_changes},
                {{theirs, [&] { return digests[1]; }, their_changes}}, count);
}

}  // namespace

std::vector<Workload> game_relation_workloads() {
    return {
        {"game-attack", "ns/entity", "EnTT", 1.0, game_size, attack},
        {"game-hierarchy", "ns/entity", "EnTT, with a list kept parents first", 1.0, game_size, hierarchy},
        {"game-sorted", "ns/entity", "std::sort", 0.4, game_size,
         [](std::size_t count) { return sorted(count, 10); }},
        {"game-sorted-still", "ns/entity", "std::sort", 0.1, game_size,
         [](std::size_t count) { return sorted(count, 0); }},
    };
}

}  // namespace bench
