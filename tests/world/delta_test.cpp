// A follower that is fed by deltas.
#include <fstream>
#include <random>

#include "../every_type.hpp"
#include "../members/zoo.hpp"

namespace test {
namespace {

struct Leash {
    Entity holder;
    int number = 0;
};
struct Shadow {
    Entity of;
};
struct Breed {
    int speed = 0;
};
struct Tiles {
    std::array<int, 70> heights = {};
    std::array<std::uint8_t, 70> kinds = {};
};
struct Samples {
    std::array<float, 64> values = {};
};
struct Sign {
    int height = 0;
    std::int64_t reads = 0;
    std::string text;
};
TABULA_AUTO(Sign, "sign");
TABULA_AUTO(Samples, "samples");
TABULA_AUTO(Tiles, "tiles");
TABULA_AUTO(Breed, content("breed"));
TABULA_AUTO(Leash, "leash");
TABULA_AUTO(Shadow, transient("shadow"));

void declare_followed(World& world) {
    world.define<Position, Health, Label, Frozen, Clock, Leash, Breed, Tiles, Everything, zoo::Zoo>();
    world.reference(&Leash::holder, OnDelete::destroy_entity);
    world.unique(&Leash::number);
}

struct Followed {
    Followed() {
        declare_followed(leader);
        declare_followed(follower);
    }

    Bytes next_delta() {
        const Snapshot now = leader.snapshot();
        return *make_delta(std::exchange(sent, now), now);
    }
    void catch_up() {
        REQUIRE_OK(follower.apply_delta(next_delta()));
        REQUIRE(follower.checksum() == leader.checksum());
    }

    TestWorld leader;
    TestWorld follower;
    Snapshot sent;
};

}  // namespace

TEST_SUITE_BEGIN("world");

TEST_CASE("a follower gets every type of value, and then gives out the same keys") {
    Followed pair;
    const std::vector<Entity> keys = *pair.leader.spawn_many(1500, Position{}, Health{});
    RandomValues values(1, keys);
    for (int round = 0; round < 6; ++round) {
        Everything all;
        all.i8 = static_cast<std::int8_t>(-round);
        all.i64 = std::numeric_limits<long long>::min() + round;
        all.u64 = ~std::uint64_t{0} - static_cast<unsigned>(round);
        all.f32 = round % 2 == 0 ? -0.0F : std::numeric_limits<float>::infinity();
        all.text = std::string(static_cast<std::size_t>(round), '\0');
        all.maybe = round % 2 == 0 ? std::optional(-round) : std::nullopt;
        all.other = keys[values.below(keys.size())];
        pair.leader.set(keys[0], all);
        pair.leader.set(keys[1], values.make<zoo::Zoo>());
        pair.leader.set(Clock{static_cast<float>(round)});
        for (int i = 0; i < 300; ++i) pair.leader.destroy(keys[2 + values.below(keys.size() - 2)]);
        pair.leader.destroy(pair.leader.spawn(Label{"brief"}));
        pair.leader.spawn_many(100, Health{round}, Position{}).ok();
        round % 2 == 0 ? pair.leader.set(keys[0], Frozen{}) : pair.leader.remove<Frozen>(keys[0]);
        pair.catch_up();
        CHECK(bits_of(*pair.follower.find<zoo::Zoo>(keys[1])) ==
              bits_of(*pair.leader.find<zoo::Zoo>(keys[1])));
    }
    CHECK(pair.follower.timeline() == 1);
    CHECK(pair.follower.spawn(Label{}) == pair.leader.spawn(Label{}));
    CHECK(pair.follower.spawn(Health{}, Position{}) == pair.leader.spawn(Health{}, Position{}));
}

TEST_CASE("a follower gets a change to any column of a wide table, and only that cell is sent") {
    Followed pair;
    const std::vector<Entity> keys = *pair.leader.spawn_many(3, Tiles{});
    pair.catch_up();
    for (std::size_t i = 0; i < Tiles{}.heights.size(); ++i) {
        ++pair.leader.write<Tiles>(keys[0])->heights[i];
        ++pair.leader.write<Tiles>(keys[1])->heights[i];
        ++pair.leader.write<Tiles>(keys[2])->kinds[i];
        const Bytes delta = pair.next_delta();
        CHECK(delta.size() < sizeof(Tiles) / 3);
        REQUIRE_OK(pair.follower.apply_delta(delta));
        REQUIRE(pair.follower.checksum() == pair.leader.checksum());
    }
}

TEST_CASE("a follower gets the same columns changed in row after row, whatever lies between them") {
    Followed pair;
    pair.leader.define<Samples, Sign>();
    pair.follower.define<Samples, Sign>();
    const std::vector<Entity> keys = *pair.leader.spawn_many(3000, Sign{}, Samples{});
    pair.catch_up();
    std::size_t bytes = 0;
    for (const std::size_t step : {1U, 2U, 31U, 32U, 33U, 34U, 700U}) {
        CAPTURE(step);
        for (std::size_t i = 0; i < keys.size(); i += step) {
            pair.leader.update<Samples>(keys[i], [&](Samples& samples) {
                for (float& value : samples.values) value += static_cast<float>(i + 1);
            });
            if (!pair.leader.has<Sign>(keys[i])) {
                pair.leader.set(keys[i], Sign{});
            } else if (i % 401 == 400) {
                pair.leader.remove<Sign>(keys[i]);
            } else if (i % 97 < 3) {
                pair.leader.write<Sign>(keys[i])->text += '!';
            } else if (i % 89 < 3) {
                ++pair.leader.write<Sign>(keys[i])->reads;
            } else {
                ++pair.leader.write<Sign>(keys[i])->height;
            }
        }
        const Bytes delta = pair.next_delta();
        bytes += delta.size();
        REQUIRE_OK(pair.follower.apply_delta(delta));
        REQUIRE(pair.follower.checksum() == pair.leader.checksum());
    }
    // A record that named its columns again would apply as well, and be longer.
    CHECK(bytes == 1'279'261);
}

TEST_CASE("a delta runs no cascade again, and a follower's hooks reach only transient tables") {
    Followed pair;
    pair.follower.reference(&Shadow::of, OnDelete::refuse);
    pair.follower.on_insert<Leash>([](World& world, Entity dog, const Leash& leash) {
        world.commands().set(dog, Shadow{leash.holder});
        world.commands().set(dog, Health{});
    });
    const Entity first = pair.leader.spawn(Position{});
    const Entity second = pair.leader.spawn(Position{});
    const Entity dog = pair.leader.spawn(Leash{first});
    pair.catch_up();
    CHECK((pair.follower.has<Shadow>(dog) && !pair.follower.has<Health>(dog)));
    pair.leader.set(dog, Leash{second});
    pair.leader.destroy(first);
    pair.catch_up();
    CHECK((pair.follower.alive(dog) && !pair.follower.has<Shadow>(dog)));
}

TEST_CASE("a follower goes back with a leader that restores, and a whole state replaces any other") {
    Followed pair;
    const Entity first = pair.leader.spawn(Position{});
    const Snapshot early = pair.leader.snapshot();
    pair.leader.destroy(first);
    pair.leader.spawn(Health{});  // the same page, with another shape
    pair.leader.spawn(Label{});
    pair.follower.spawn_many(3000, Health{}).ok();
    pair.catch_up();
    REQUIRE_OK(pair.leader.restore(early));
    pair.catch_up();
    CHECK((pair.follower.alive(first) && pair.follower.timeline() == 2));
}

TEST_CASE("a wrong base, another schema or damaged bytes leave the follower unchanged") {
    Followed pair;
    const Entity orc = pair.leader.spawn(Health{});
    pair.catch_up();
    const std::uint64_t base = pair.follower.checksum();
    pair.leader.set(orc, Health{-1});
    pair.leader.spawn(Label{"new"});
    const Bytes delta = pair.next_delta();
    CHECK((read_delta_checksums(delta)->before == base &&
           read_delta_checksums(delta)->after == pair.leader.checksum()));

    for (std::size_t at = 0; at < delta.size(); ++at) {
        Bytes damaged = delta;
        damaged[at] ^= std::byte{4};
        CHECK(!pair.follower.apply_delta(damaged).ok());
        CHECK(fails(pair.follower.apply_delta(std::span(delta).first(at)), ErrorCode::corrupt));
    }
    pair.leader.set(orc, Health{2});
    CHECK(
        fails(pair.follower.apply_delta(pair.next_delta()), ErrorCode::mismatch, "starts from the checksum"));
    pair.follower.check(col(&Health::hp) >= 0);
    CHECK(fails(pair.follower.apply_delta(delta), ErrorCode::constraint));
    CHECK(pair.follower.checksum() == base);

    const Bytes whole = *make_delta({}, pair.sent);
    TestWorld other;
    CHECK(fails(other.apply_delta(whole), ErrorCode::not_found, "no table \"clock\""));
    other.define<Clock, Label>();
    other.define({"health", {{"hp", ColumnType::int64}, {"team", ColumnType::int32}}});
    CHECK(fails(other.apply_delta(whole), ErrorCode::mismatch, "declared otherwise"));
    CHECK(fails(TestWorld({.max_entities = 1}).apply_delta(whole), ErrorCode::limit, "max_entities"));
    REQUIRE_OK(pair.leader.drop("label"));
    CHECK(fails(make_delta(pair.sent, pair.leader.snapshot()), ErrorCode::mismatch, "altered or dropped"));
}

TEST_CASE("a world without the game's types follows by the tables' declarations") {
    Followed pair;
    pair.leader.set(pair.leader.spawn(Everything{}), RandomValues(2, {Entity{}}).make<zoo::Zoo>());
    TestWorld tool;
    for (const TableSpec& table : pair.leader.tables()) {
        if (!tool.table(table.name).ok()) tool.define(table);
    }
    REQUIRE_OK(tool.apply_delta(pair.next_delta()));
    CHECK(tool.checksum() == pair.leader.checksum());
}

TEST_CASE("a follower with other content refuses a delta, and takes a whole state") {
    Followed pair;
    const Entity collie = pair.leader.spawn(Breed{3});
    pair.catch_up();
    pair.follower.set(collie, Breed{4});
    pair.leader.spawn(Position{});
    CHECK(fails(pair.follower.apply_delta(pair.next_delta()), ErrorCode::mismatch, "content"));
    pair.sent = {};
    pair.catch_up();
    CHECK(pair.follower.find<Breed>(collie)->speed == 3);
}

TEST_CASE("a delta brings the leader's first prefab") {
    Followed pair;
    pair.leader.define_prefab("dog", Builder().add(Health{3}));
    pair.catch_up();
    CHECK(pair.follower.clone("dog") == pair.leader.clone("dog"));
}

TEST_CASE("a follower starts a new timeline for the leader's undo, and not for the end of an edit") {
    Followed pair;
    const Entity dog = pair.leader.spawn(Position{});
    Edit edit = *pair.leader.edit([&] { pair.leader.destroy(dog); });
    pair.catch_up();
    std::uint64_t expected = pair.follower.timeline();
    SUBCASE("an undo") { expected += edit.undo() ? 1U : 0U; }
    SUBCASE("its end") { edit = {}; }
    pair.catch_up();
    CHECK(pair.follower.timeline() == expected);
}

TEST_CASE("a refused delta leaves no page of keys behind") {
    Followed pair;
    pair.leader.spawn_at(Entity(5'000'000, 3), Health{-1});
    pair.follower.check(col(&Health::hp) >= 0);
    CHECK(fails(pair.follower.apply_delta(pair.next_delta()), ErrorCode::constraint));
    TestWorld small({.max_entities = 1024});
    declare_followed(small);
    CHECK_OK(small.restore(pair.follower.snapshot()));
    CHECK(pair.follower.spawn(Health{}) == small.spawn(Health{}));
}

TEST_CASE("a delta of format 1 applies, and gives the checksum that it did") {
    Followed pair;
    const Entity dog = pair.leader.spawn(Everything{}, Breed{2}, Label{"Rex"});
    pair.leader.destroy(pair.leader.spawn(Position{}));
    pair.leader.spawn(Leash{dog, 1}, zoo::Zoo{});
    pair.leader.set(Clock{0.5F});
    if (const char* path = std::getenv("TABULA_WRITE_DELTA")) {
        const Bytes delta = pair.next_delta();
        std::ofstream(path, std::ios::binary)
            .write(reinterpret_cast<const char*>(delta.data()), std::ssize(delta));
    }
    std::ifstream file(TABULA_FIXTURES "/version_1.delta", std::ios::binary);
    const std::string bytes(std::istreambuf_iterator<char>(file), {});
    REQUIRE_OK(pair.follower.apply_delta(std::as_bytes(std::span(bytes))));
    CHECK(diff(pair.follower.snapshot(), pair.leader.snapshot()).empty());
}

TEST_SUITE_END();
}  // namespace test
