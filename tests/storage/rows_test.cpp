// Awkward row types, through every layout that a page can have.
#include <memory>

#include <tabula/sqlite.hpp>

#include "support.hpp"

namespace test {
namespace {

template <std::size_t N> struct alignas(N) Aligned {
    int value = 0;
};
TABULA_TABLE(Aligned<32>, "aligned32", value);
TABULA_TABLE(Aligned<64>, "aligned64", value);
TABULA_TABLE(Aligned<256>, "aligned256", value);

struct Anchored {
    explicit Anchored(int number) : value(std::make_unique<int>(number)) {}
    Anchored(Anchored&& other) noexcept : value(std::move(other.value)) { CHECK(other.self == &other); }
    Anchored& operator=(Anchored&&) = delete;
    ~Anchored() { CHECK(self == this); }

    const Anchored* self = this;
    std::unique_ptr<int> value;
};
TABULA_TABLE(Anchored, transient("anchored"));

struct Large {
    std::string name;
    std::array<int, 100> values = {};
};
TABULA_TABLE(Large, "large", name, values);

}  // namespace

TEST_SUITE_BEGIN("storage");

TEST_CASE_TEMPLATE("over-aligned rows are aligned on every path", Row, Aligned<32>, Aligned<64>,
                   Aligned<256>) {
    TestWorld world;
    Builder builder;
    for (int i = 0; i < 300; ++i) {
        world.spawn(Row{i});
        world.spawn(builder.add(Health{}).add(Row{i}));
        const Entity later = world.spawn(Position{});
        if (i % 7 == 0) world.commands().set(later, Row{i});
    }
    world.commands().apply();
    const TempFolder folder;
    REQUIRE_OK(save(world, folder / "a.db"));
    for (int round = 0; round < 2; ++round) {
        int sum = 0;
        world.query<const Row>().each([&](const Row& row) {
            CHECK(reinterpret_cast<std::uintptr_t>(&row) % alignof(Row) == 0);
            sum += row.value;
        });
        CHECK(sum == 2 * 44850 + 6321);
        REQUIRE_OK(load(world, folder / "a.db"));
    }
}

TEST_CASE("a move-only row keeps its address true while its page grows, unpacks and packs") {
    TestWorld world;
    const std::vector<Entity> entities = *world.spawn_many(1024, Position{});
    const auto check_rows = [&](std::size_t count) {
        bool intact = world.query<Anchored>().count() == count;
        world.query<const Anchored>().each([&](Entity entity, const Anchored& row) {
            intact = intact && row.self == &row && *row.value == static_cast<int>(entity.slot());
        });
        REQUIRE(intact);
    };
    for (std::size_t i = 0; i < 1024; ++i) {
        const Entity entity = entities[i * 389 % 1024];
        world.set(entity, Anchored(-1));
        world.set(entity, Anchored(static_cast<int>(entity.slot())));
        check_rows(i + 1);
    }
    for (std::size_t i = 0; i < 1024; ++i) {
        world.remove<Anchored>(entities[i * 613 % 1024]);
        check_rows(1023 - i);
    }
}

TEST_CASE("large rows stay where they are while their page changes") {
    TestWorld world;
    const std::vector<Entity> entities = *world.spawn_many(1024, Position{});
    world.set(entities[1000], Large{"first", {1, 2, 3}});
    const auto* first = world.find<Large>(entities[1000]);
    for (std::size_t i = 0; i < 1000; ++i) world.set(entities[i], Large{"other"});
    world.set(entities[1000], Large{"replaced", {4, 5, 6}});
    CHECK(world.find<Large>(entities[1000]) == first);
    CHECK(rows(world, "SELECT name, values_2 FROM large WHERE values_0 > 0") == "replaced|6");
}

TEST_CASE("pages come from the host's allocator, and a thin table takes little") {
    CountingAllocator allocator;
    {
        TestWorld world({.allocator = &allocator});
        const std::vector<Entity> entities = *world.spawn_many(102'400, Position{});
        const std::size_t dense = allocator.bytes;
        CHECK(dense >= entities.size() * sizeof(Position));
        for (std::size_t i = 0; i < entities.size(); i += 100) world.set(entities[i], Health{});
        CHECK(allocator.bytes - dense < entities.size() * sizeof(Health) / 10);
    }
    CHECK(allocator.bytes == 0);
}

TEST_SUITE_END();
}  // namespace test
