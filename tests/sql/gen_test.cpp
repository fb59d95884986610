#include "armoury.hpp"
#include "support.hpp"

namespace test {

TEST_SUITE_BEGIN("sql");

TEST_CASE("a generated header has the schema's types, defaults, rules and rows") {
    const armoury::WeaponKind kind;
    CHECK(kind.name == "the \"old\" one, é\\");
    CHECK(kind.school == armoury::WeaponKindSchool::frost);
    CHECK(kind.reach == 0.1F);
    CHECK(kind.cursed);
    CHECK(kind.price == std::optional<double>());
    CHECK(kind.icon == Bytes{std::byte{0}, std::byte{255}});

    TestWorld world;
    REQUIRE_OK(armoury::define_tables(world));
    CHECK(world.query<armoury::WeaponKind>().count() == 1);
    REQUIRE_OK(armoury::add_rows(world));
    CHECK(world.find<armoury::Forge>()->heat == 900);
    const Entity sword = world.clone("sword");
    CHECK(world.has<armoury::Polished>(sword));
    CHECK(world.find<armoury::Weapon>(sword)->wear == UINT64_MAX);
    CHECK(rows(world, "SELECT DISTINCT name FROM armed") == "sword");
    CHECK(rows(world, "SELECT lifetime FROM tabula_tables WHERE name = 'weapon_kind'") == "content");
    CHECK(
        fails(world.set(sword, armoury::Weapon{.kind = 2}), ErrorCode::constraint, "no row of weapon_kind"));
    CHECK(fails(world.sql("UPDATE weapon_kind SET reach = 0"), ErrorCode::constraint, "CHECK"));
}

TEST_CASE("a generated header has the schema's nested types and flags") {
    using namespace armoury;
    TestWorld world;
    REQUIRE_OK(armoury::define_tables(world));
    REQUIRE_OK(armoury::add_rows(world));
    const Recipe& recipe = *world.find<Recipe>(world.query<const Recipe>().first());
    CHECK(recipe.traits == (RecipeTraits::rare | RecipeTraits::holy));
    CHECK(recipe.cost.parts.at(0).gold == 1);
    CHECK(recipe.stock.at(Ore::tin) == std::tuple(0.5F, std::optional<std::string>("a")));
    CHECK(std::get<Heat>(recipe.step.value()).to == 900);
    CHECK(recipe.seen.contains({1, 2}));
    CHECK(rows(world, "SELECT cost ->> 'gold' FROM recipe") == "5");
}

TEST_SUITE_END();
}  // namespace test
