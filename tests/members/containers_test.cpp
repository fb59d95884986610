// What a container has besides its values: an order, a capacity, and memory that snapshots reuse.
#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <random>
#include <set>

#include <tabula/sqlite.hpp>

#include "../oracle.hpp"

namespace containers {

using tabula::Entity;

struct Chore {
    int urgency;
    std::string name;
};
struct MoreUrgent {
    bool operator()(const Chore& a, const Chore& b) const { return a.urgency > b.urgency; }
};
struct Agenda {
    std::multiset<Chore, MoreUrgent> chores;
};
TABULA_AUTO_STRUCT(Chore);
TABULA_AUTO(Agenda, "agenda");

/// Drops its oldest value when it is full.
class Ring {
public:
    using value_type = int;
    explicit Ring(std::size_t room = 0) : room_(room) {}
    auto begin() const { return values_.begin(); }
    auto end() const { return values_.end(); }
    std::size_t max_size() const { return values_.max_size(); }
    void clear() { values_.clear(); }
    void push_back(int value) {
        values_.push_back(value);
        if (values_.size() > room_) values_.pop_front();
    }

private:
    std::deque<int> values_;
    std::size_t room_;
};
struct Trail {
    Ring steps{2};
};
TABULA_AUTO(Trail, "trail");

struct Cost {
    Entity ware;
    int count;
};
struct Recipe {
    std::vector<Cost> costs;
};
struct Knows {
    Entity recipe;
};
TABULA_AUTO_STRUCT(Cost);
TABULA_AUTO(Recipe, tabula::content("recipe"));
TABULA_AUTO(Knows, "knows");

struct Light {
    std::vector<int> values;
};
struct Boxed {
    std::vector<int> values;
    std::array<std::int64_t, 40> more = {};
};
TABULA_AUTO(Light, "light");
TABULA_AUTO(Boxed, "boxed");

struct Serial {
    explicit Serial(int number) : value(number) {}
    int value;
};
struct Crate {
    std::vector<int> wares;
    Serial serial;
};
TABULA_STRUCT(Serial, value);
TABULA_TABLE(Crate, tabula::content("crate"), wares, serial);

/// The ways in which a row can have a share in something that no column shows.
using Share = std::shared_ptr<int>;
struct Adapted {
    Share share;
};
class Private {
public:
    explicit Private(Share share = {}) : share_(std::move(share)) {}
    int volume = 0;

private:
    Share share_;
};
struct Omitting {
    Share share;
    int volume = 0;
};
struct Unlisting {
    Share share;
    int volume = 0;
};
struct Derived : Omitting {};
struct Dotted {
    Omitting inner;
};
/// The members of a struct cannot be counted past one of these.
struct Pitch {
    explicit Pitch(int given) : value(given) {}
    int value;
};
struct DerivedWithoutDefault : Omitting {
    Pitch pitch;
    std::vector<int> notes;
};
struct UnlistingAfterNoDefault {
    std::vector<int> notes;
    Pitch pitch = Pitch(0);
    Share share;
};
TABULA_AS(Pitch, int, [](const Pitch& pitch) { return pitch.value; }, [](int value) { return Pitch(value); });
TABULA_TABLE(DerivedWithoutDefault, "tune", pitch, notes);
TABULA_TABLE(UnlistingAfterNoDefault, "tune", notes, pitch);
TABULA_STRUCT(Unlisting, volume);
TABULA_STRUCT(Derived, volume);
TABULA_STRUCT(Dotted, inner.volume);
TABULA_AS(Adapted, int, [](const Adapted&) { return 0; }, [](int) { return Adapted{}; });
TABULA_STRUCT(Private, volume);
TABULA_STRUCT(Omitting, volume, TABULA_OMIT(share));
template <class Held> struct Holder {
    std::vector<Held> all;
};
TABULA_AUTO(Holder<Adapted>, "holder");
TABULA_AUTO(Holder<Private>, "holder");
TABULA_AUTO(Holder<Omitting>, "holder");
TABULA_AUTO(Holder<Unlisting>, "holder");
TABULA_AUTO(Holder<Derived>, "holder");
TABULA_AUTO(Holder<Dotted>, "holder");

}  // namespace containers

namespace test {

TEST_SUITE_BEGIN("members");

TEST_CASE("a multiset keeps the order of its ties, which is part of the checksum") {
    using namespace containers;
    TestWorld world;
    const Entity ann = world.spawn(Agenda{{{1, "mine"}, {1, "eat"}, {2, "flee"}}});
    TestWorld tool;
    REQUIRE_OK(load(tool, *save_to_bytes(world)));
    CHECK(tool.checksum() == world.checksum());
    TestWorld game;
    game.define<Agenda>();
    REQUIRE_OK(load(game, *save_to_bytes(tool)));
    std::string names;
    for (const Chore& chore : game.find<Agenda>(ann)->chores) names += chore.name;
    CHECK(names == "fleemineeat");
    game.set(ann, Agenda{{{1, "eat"}, {1, "mine"}, {2, "flee"}}});
    CHECK(game.checksum() != world.checksum());
}

TEST_CASE("a container gets its capacity from the row's default, and loses no value in silence") {
    using namespace containers;
    TestWorld world;
    world.spawn(Trail{});
    CHECK(rows(world, "UPDATE trail SET steps = '[1,2]' RETURNING steps") == "[1,2]");
    CHECK(fails(world.sql("UPDATE trail SET steps = '[1,2,3]'"), ErrorCode::mismatch, "cannot hold so many"));
}

TEST_CASE("content without a key is matched by the values beside the keys in a container") {
    using namespace containers;
    TestWorld old;
    old.spawn(Recipe{{{{}, 1}}});
    const Entity player = old.spawn(Knows{old.spawn(Recipe{{{{}, 50}}})});
    TestWorld game;
    game.define<Knows>();
    game.spawn(Recipe{{{{}, 50}}});
    game.spawn(Recipe{{{{}, 1}}});
    REQUIRE_OK(load(game, *save_to_bytes(old)));
    CHECK(game.find<Recipe>(game.find<Knows>(player)->recipe)->costs.at(0).count == 50);
}

TEST_CASE_TEMPLATE("a ring of snapshots keeps each one's containers while pages fill and empty", Row,
                   containers::Light, containers::Boxed) {
    std::mt19937 random(5);
    TestWorld world;
    const std::vector<Entity> all = *world.spawn_many(1500, Health{});
    std::map<Entity, std::vector<int>> rows_now;
    std::deque<std::pair<Snapshot, decltype(rows_now)>> ring;
    for (unsigned frame = 0; frame < 40; ++frame) {
        const unsigned share_kept = frame % 20 < 10 ? 90 : 3;
        for (int change = 0; change < 900; ++change) {
            const Entity entity = all[random() % all.size()];
            if (random() % 100 < share_kept) {
                world.set(entity, Row{rows_now[entity] = std::vector(random() % 6, change)});
            } else if (rows_now.erase(entity) != 0) {
                world.remove<Row>(entity);
            }
        }
        ring.emplace_back(world.snapshot(), rows_now);
        if (ring.size() > 3) ring.pop_front();
        const auto& [snapshot, rows_then] = ring.front();
        CHECK(std::ranges::all_of(all, [&, &copy = snapshot, &wanted = rows_then](Entity entity) {
            const Row* row = copy.template find<Row>(entity);
            return wanted.contains(entity) ? row != nullptr && row->values == wanted.at(entity)
                                           : row == nullptr;
        }));
    }
}

TEST_CASE_TEMPLATE("a few writes to containers reach each snapshot and checksum, by any path", Row,
                   containers::Light, containers::Boxed) {
    std::mt19937 random(6);
    TestWorld world;
    const std::vector<Entity> all = *world.spawn_many(300, Row{});
    const std::string table = std::is_same_v<Row, containers::Light> ? "light" : "boxed";
    std::deque<Snapshot> ring = {world.snapshot()};
    // The integrity check hashes each page and its latest copy anew.
    const auto look = [&] {
        if (random() % 3 != 0) world.checksum();
        if (random() % 3 != 0) ring.push_back(world.snapshot());
        if (ring.size() > 3) ring.pop_front();
    };
    for (int step = 0; step < 400; ++step) {
        const Entity entity = all[random() % all.size()];
        const auto grow = [&](Row& row) { row.values.push_back(step); };
        switch (random() % 10) {
        case 0: world.set(entity, Row{{step}}); break;
        case 1: world.update<Row>(entity, grow); break;
        case 2: world.template query<Row>().each(grow); break;
        case 3:
            REQUIRE_OK(world.sql("UPDATE " + table + " SET \"values\" = '[7]' WHERE entity = ?", {entity}));
            break;
        case 4:
            world.remove<Row>(entity);
            world.set(entity, Row{{step, step}});
            break;
        case 5: {
            const auto row = world.write<Row>(entity);
            world.checksum();
            const Snapshot unfinished = world.snapshot();
            grow(*row);
            break;
        }
        case 6:
            CHECK(!world.transaction([&] {
                world.update<Row>(entity, grow);
                world.checksum();
                return Status(Error{ErrorCode::invalid, "undo"});
            }));
            break;
        case 7: world.restore(ring.front()); break;
        case 8: REQUIRE_OK(load(world, *save_to_bytes(world))); break;
        default: world.commands().set(entity, Row{{-step}}); world.commands().apply();
        }
        look();
        REQUIRE_OK(world.check_integrity());
    }
}

TEST_CASE("a row with a container needs no default constructor") {
    using containers::Crate;
    TestWorld world;
    const Entity crate = world.spawn(Crate{{}, containers::Serial(3)});
    Snapshot latest;
    for (std::size_t frame = 1; frame < 4; ++frame) {
        world.write<Crate>(crate)->wares.push_back(7);
        latest = world.snapshot();
        CHECK(latest.find<Crate>(crate)->wares.size() == frame);
    }
}

TEST_CASE("a row without a default constructor has no default for a reference to take") {
    TestWorld world;
    world.define<containers::Crate>();
    REQUIRE_OK(world.sql("CREATE CONTENT TABLE batch (id INT32 UNIQUE)"));
    for (const std::string event : {"UPDATE", "DELETE"}) {
        const auto added =
            world.sql("ALTER TABLE crate ADD FOREIGN KEY (serial_value) REFERENCES batch (id) ON " + event +
                      " SET DEFAULT");
        CHECK(fails(added, ErrorCode::invalid, "default constructor"));
    }
}

namespace {

/// `make_row` makes a row that holds the share that it is given.
void check_that_a_share_is_let_go(const auto& make_row) {
    const auto share = std::make_shared<int>();
    TestWorld world;
    world.spawn(make_row(nullptr));
    const Entity holder = world.spawn(make_row(share));
    Snapshot latest = world.snapshot();
    world.destroy(holder);
    CHECK(share.use_count() == 2);
    latest = world.snapshot();
    CHECK(share.use_count() == 1);
}

}  // namespace

TEST_CASE("a share that lies beside a member without a default is let go with its last snapshot") {
    const containers::Pitch pitch(1);
    check_that_a_share_is_let_go(
        [&](const containers::Share& held) { return containers::DerivedWithoutDefault{{held}, pitch, {}}; });
    check_that_a_share_is_let_go(
        [&](const containers::Share& held) { return containers::UnlistingAfterNoDefault{{}, pitch, held}; });
}

TEST_CASE_TEMPLATE("what a row has a share in is let go with the last snapshot that has the row", Held,
                   containers::Adapted, containers::Private, containers::Omitting, containers::Unlisting,
                   containers::Derived, containers::Dotted) {
    check_that_a_share_is_let_go(
        [](const containers::Share& held) { return containers::Holder<Held>{{Held{{held}}}}; });
}

TEST_SUITE_END();
}  // namespace test
