// A long game must not grow. This is a program of its own, because it counts every allocation.
#include <cstdlib>
#include <new>

#include "support.hpp"

namespace {

std::size_t bytes_in_use = 0;

/// Lies just before each block.
struct Header {
    void* start;
    std::size_t size;
};

void* take(std::size_t size, std::size_t alignment) {
    std::size_t room = size + alignment;
    void* const start = std::malloc(sizeof(Header) + room);
    void* block = static_cast<Header*>(start) + 1;
    static_cast<Header*>(std::align(alignment, size, block, room))[-1] = {start, size};
    bytes_in_use += size;
    return block;
}

[[gnu::noinline]] void give_back(void* block) {
    if (block == nullptr) return;
    const Header header = static_cast<Header*>(block)[-1];
    bytes_in_use -= header.size;
    std::free(header.start);
}

}  // namespace

void* operator new(std::size_t size) { return take(size, alignof(std::max_align_t)); }
void* operator new(std::size_t size, std::align_val_t alignment) {
    return take(size, static_cast<std::size_t>(alignment));
}
void operator delete(void* block) noexcept { give_back(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { give_back(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { give_back(block); }
void operator delete(void* block, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
    give_back(block);
}

namespace test {
namespace {

struct Body {
    std::string name;
};
struct Chases {
    Entity target;
};
TABULA_TABLE(Body, transient("body"), name);
TABULA_TABLE(Chases, "chases", target);

}  // namespace

TEST_CASE("memory stays flat over 100,000 frames of hooks, commands, history and scratch tables") {
    TestWorld world;
    world.reference(&Chases::target, OnDelete::set_null);
    world.ordered_index(&Health::hp);
    world.check(col(&Health::hp) >= 0);
    Commands& commands = world.commands();
    world.on_insert<Health>([&](Entity entity, const Health&) {
        commands.set(entity, Body{std::string(50, 'b')});
        commands.set(entity, Label{std::string(50, 'l')});
    });
    Schedule schedule(world);
    schedule.add("age", [](Query<Health> units) { units.each([](Health& health) { --health.hp; }); });
    schedule.add("replace", [](Query<const Health> units, Commands& later) {
        units.where(col(&Health::hp) == 0).each([&](Entity entity, const Health&) { later.destroy(entity); });
        for (int i = 0; i < 5; ++i)
            later.spawn(Health{10, i}, Chases{units.order_by_descending(&Health::hp).first()});
    });

    const auto run = [&](const std::string& sql) { REQUIRE(world.sql(sql).ok()); };
    const auto play = [&](std::uint64_t first, std::uint64_t end) {
        for (std::uint64_t frame = first; frame < end; ++frame) {
            schedule.run();
            world.history().record(frame);
            if (frame % 10 == 5) REQUIRE(world.history().rewind(frame - 2).ok());
            if (frame % 20 != 0) continue;
            const std::string scratch = "scratch" + std::to_string(frame);
            run("CREATE TABLE " + scratch + " AS SELECT hp, text FROM health JOIN label USING (entity)");
            run("CREATE INDEX by_hp ON " + scratch + " (hp)");
            run("ALTER TABLE " + scratch + " ADD more TEXT CHECK (more <> '')");
            run("DROP TABLE " + scratch);
        }
    };
    play(0, 2000);
    const std::size_t early = bytes_in_use;
    play(2000, 102'000);
    MESSAGE("bytes in use: ", early, " and then ", bytes_in_use);
    CHECK(world.size() < 100);
    // A leak of one byte a frame would be more.
    CHECK(bytes_in_use < early + 64 * std::size_t{1024});
}

TEST_CASE("a far key takes no memory for each slot before it, and none in each snapshot") {
    constexpr std::size_t megabyte = 1 << 20;
    const std::size_t at_first = bytes_in_use;
    TestWorld world;
    const Entity near = world.spawn(Chases{}, Health{});
    const Entity far(60'000'000, 0);
    REQUIRE_OK(world.spawn_at(far, Chases{near}));
    const Entity last = world.spawn(Chases{far});
    REQUIRE_OK(world.hierarchy(&Chases::target, OnDelete::set_null));
    std::vector<Entity> in_order;
    world.query<With<Chases>>().parents_first(&Chases::target).each([&](Entity each) {
        in_order.push_back(each);
    });
    CHECK((in_order == std::vector{near, far, last}));
    CHECK_OK(world.sql("UPDATE health SET hp = hp + 1 FROM chases WHERE target = health.entity"));
    const Snapshot first = world.snapshot();
    CHECK(bytes_in_use - at_first < 10 * megabyte);

    const std::size_t with_one = bytes_in_use;
    std::vector<Snapshot> snapshots(20, first);
    for (Snapshot& snapshot : snapshots) snapshot = world.snapshot();
    CHECK(bytes_in_use - with_one < megabyte / 10);

    world.destroy(far);
    CHECK(!diff(first, world.snapshot()).empty());
    REQUIRE_OK(world.restore(first));
    CHECK((first.alive(far) && world.alive(far) && world.checksum() == first.checksum()));
}

}  // namespace test
