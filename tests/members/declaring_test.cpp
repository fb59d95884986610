// The ways to declare members, and what each looks like from SQL.
#include <sstream>

#include <tabula/sqlite.hpp>

#include "../oracle.hpp"
#include "zoo.hpp"

#if __has_include(<glm/glm.hpp>)
#include <tabula/glm.hpp>
#endif

inline std::string state_of(const std::mt19937& engine) { return (std::ostringstream() << engine).str(); }
inline std::optional<std::mt19937> engine_from(const std::string& state) {
    std::mt19937 engine;
    return std::istringstream(state) >> engine ? std::optional(engine) : std::nullopt;
}
TABULA_AS(std::mt19937, std::string, state_of, engine_from);

namespace test {
namespace {

using namespace zoo;

struct Pedlar {
    Position at;
    std::vector<int> wares;
};
TABULA_TABLE(Pedlar, "pedlar", TABULA_NAMED(at.x, "x"), TABULA_NAMED(at.y, "y"));

#define TEN_NAMES(stem) \
    stem##0, stem##1, stem##2, stem##3, stem##4, stem##5, stem##6, stem##7, stem##8, stem##9
#define HUNDRED_NAMES(s)                                                                                  \
    TEN_NAMES(s##0), TEN_NAMES(s##1), TEN_NAMES(s##2), TEN_NAMES(s##3), TEN_NAMES(s##4), TEN_NAMES(s##5), \
        TEN_NAMES(s##6), TEN_NAMES(s##7), TEN_NAMES(s##8), TEN_NAMES(s##9)
#define THOUSAND_NAMES(s)                                                                                    \
    HUNDRED_NAMES(s##0), HUNDRED_NAMES(s##1), HUNDRED_NAMES(s##2), HUNDRED_NAMES(s##3), HUNDRED_NAMES(s##4), \
        HUNDRED_NAMES(s##5), HUNDRED_NAMES(s##6), HUNDRED_NAMES(s##7), HUNDRED_NAMES(s##8),                  \
        HUNDRED_NAMES(s##9)
enum class Sound : std::uint16_t { THOUSAND_NAMES(a), THOUSAND_NAMES(b) };
TABULA_ENUM(Sound, THOUSAND_NAMES(a), THOUSAND_NAMES(b));

class Badge {
public:
    explicit Badge(int number) : number_(number) {}
    int number() const { return number_; }

private:
    int number_;
};
TABULA_AS(Badge, int, &Badge::number, [](int number) { return Badge(number); });

struct Tether {
    float ends[2];
    Badge badge;
    Entity entity;
    Sound sound;
    const int* cache;
};
TABULA_AUTO(Tether, "tether", TABULA_NAMED(entity, "target"), TABULA_OMIT(cache));

struct Shuffler {
    std::mt19937 engine;
};
TABULA_AUTO_SINGLETON(Shuffler, "dice");

struct Pouch {
    int coins = 0;
    int gems = 0;
};
struct Forgetful : Health {
    std::vector<Pouch> pouches;
    std::string inventory;
    int scratch = 0;
    unsigned bits : 3 = 0;
};
TABULA_STRUCT(Pouch, coins);
TABULA_TABLE(Forgetful, "forgetful", hp, pouches, TABULA_OMIT(bits));

struct Citizen {
    Uuid id;
    Backwards name;
    std::optional<Entity> spouse;
    Strong<Walk> parent;
    zoo::Effect effects{};
};
TABULA_AUTO(Citizen, "citizen");

struct Terrain {
    std::uint8_t tiles[4096];
    float heights[1500];
    float moisture[600];
};
TABULA_AUTO(Terrain, "terrain");

#if __has_include(<glm/glm.hpp>)
struct Pose {
    glm::vec3 at;
    glm::quat turn;
    glm::mat2 skew;
    std::vector<glm::ivec2> trail;
};
TABULA_AUTO(Pose, "pose");
#endif

}  // namespace

TEST_SUITE_BEGIN("members");

TEST_CASE("an aggregate needs no list, and takes exceptions") {
    TestWorld world;
    const Entity tether = world.spawn(Tether{{1, 2}, Badge(7), Entity(), Sound::b999, nullptr});
    CHECK(world.sql("SELECT * FROM tether")->columns ==
          std::vector<std::string>{"entity", "ends_0", "ends_1", "badge", "target", "sound"});
    CHECK(rows(world, "SELECT ends_1, badge, sound FROM tether") == "2.0|7|b999");
    REQUIRE_OK(world.sql("UPDATE tether SET badge = badge + 1, sound = 'a500', target = entity"));
    const Tether& row = *world.find<Tether>(tether);
    CHECK((row.badge.number() == 8 && row.sound == Sound::a500 && row.entity == tether));
    CHECK(rows(world, "SELECT count(*) FROM tabula_unlisted") == "0");
}

TEST_CASE("members that a list leaves out are told of, unless that is meant") {
    TestWorld world;
    world.define<Forgetful>();
    CHECK(rows(world, "SELECT * FROM tabula_unlisted") == "forgetful|Forgetful|2;forgetful|Pouch|1");
    const std::vector<std::string> notes = load(world, *save_to_bytes(world))->notes;
    REQUIRE(notes.size() == 2);
    CHECK(notes[0].find("Forgetful leaves out 2 members") != std::string::npos);
}

TEST_CASE("a list of parts of one member does not hide that others are left out") {
    TestWorld world;
    world.define<Pedlar>();
    CHECK(rows(world, "SELECT count(*) FROM tabula_unlisted") == "1");
}

TEST_CASE("json_set keeps every digit of a real") {
    TestWorld world;
    CHECK(rows(world, "SELECT json_set('[]', '$[0]', 0.1 + 0.2, '$[1]', 0.5)") ==
          "[0.30000000000000004,0.5]");
}

TEST_CASE("a random engine goes on from a save, and its adapter can refuse a value") {
    TestWorld world;
    world.update<Shuffler>([](Shuffler& dice) { dice.engine.discard(1000); });
    TestWorld game;
    game.define<Shuffler>();
    REQUIRE_OK(load(game, *save_to_bytes(world)));
    CHECK(game.find<Shuffler>()->engine == world.find<Shuffler>()->engine);
    CHECK(fails(game.sql("UPDATE dice SET engine = 'six'"), ErrorCode::mismatch, "mt19937"));
}

TEST_CASE("an adapted member is indexed, searched and constrained as the type that it is held through") {
    TestWorld world;
    REQUIRE_OK(world.unique(&Citizen::id));
    REQUIRE_OK(world.ordered_index(&Citizen::name));
    REQUIRE_OK(world.reference(&Citizen::spouse, OnDelete::set_null));
    REQUIRE_OK(world.hierarchy(&Citizen::parent, OnDelete::destroy_entity));
    const std::string long_name(40, 'x');
    const Entity ann = world.spawn(Citizen{Uuid(UINT64_MAX), {"a" + long_name}, {}, {}});
    const Entity bob = world.spawn(Citizen{Uuid(2), {"b" + long_name}, ann, {}});
    const Entity cid = world.spawn(Citizen{Uuid(3), {"c"}, {}, {ann}});
    CHECK(world.lookup(&Citizen::id, Uuid(UINT64_MAX)) == ann);
    CHECK(world.lookup(&Citizen::name, Backwards{"b" + long_name}) == bob);
    CHECK(world.query<const Citizen>().where(col(&Citizen::id) == Uuid(3)).first() == cid);
    CHECK(rows(world, "SELECT entity FROM citizen WHERE name > 'x' ORDER BY name DESC") == "2;1");
    CHECK(world.query<const Citizen>()
              .join(world.query<const Citizen>(), on(col(&Citizen::spouse).of(0)))
              .first() == bob);
    CHECK(world.query<const Citizen>().ancestors_of(&Citizen::parent, cid).first() == ann);
    CHECK(fails(world.query<Citizen>().each([](Citizen& one) { one.id = Uuid(5); }), ErrorCode::constraint,
                "unique"));
    CHECK(world.find<Citizen>(bob)->id == Uuid(2));
    world.destroy(ann);
    CHECK(!world.find<Citizen>(bob)->spouse.has_value());
    CHECK(!world.alive(cid));
}

TEST_CASE("flags are shown by their names, and found whatever their order") {
    TestWorld world;
    world.index(&Citizen::effects);
    for (const unsigned bits : {0U, 3U, 6U, 66U, 64U})
        world.spawn(Citizen{{}, {}, {}, {}, static_cast<zoo::Effect>(bits)});
    CHECK(rows(world, "SELECT effects FROM citizen") == ";burning|wet;wet|stunned;wet|64;64");
    CHECK(rows(world, "SELECT entity FROM citizen WHERE effects = 'wet | burning'") == "2");
    CHECK(rows(world, "SELECT entity FROM citizen WHERE effects IN ('soaked_and_stunned', 0)") == "1;3");
    CHECK(rows(world, "SELECT count(*) FROM citizen WHERE effects & 'wet'") == "3");
    CHECK(
        rows(world, "UPDATE citizen SET effects = effects | 'stunned' WHERE entity = 2 RETURNING effects") ==
        "burning|wet|stunned");
    CHECK(fails(world.sql("UPDATE citizen SET effects = 'wet|burnin'"), ErrorCode::mismatch,
                "did you mean \"burning\""));
    CHECK(rows(world, "UPDATE citizen SET effects = effects & ~'wet' WHERE entity = 2 RETURNING effects") ==
          "burning|stunned");
    CHECK(rows(world, "SELECT entity FROM citizen WHERE effects & ('burning' | 'stunned')") == "2;3");
    CHECK(fails(world.sql("SELECT effects | 'wett' FROM citizen"), ErrorCode::mismatch,
                "did you mean \"wet\""));
    zoo::Effect read{};
    REQUIRE_OK(
        world.prepare("SELECT effects FROM citizen WHERE entity = 4")->each({}, [&](zoo::Effect effects) {
            read = effects;
        }));
    CHECK(read == static_cast<zoo::Effect>(66));
}

TEST_CASE("the longest arrays are one column each, until the table fits") {
    TestWorld world;
    const Entity map = world.spawn(Terrain{{0, 255}, {0.5F}, {}});
    CHECK(rows(world, "SELECT type FROM tabula_columns WHERE table_name = 'terrain' LIMIT 3") ==
          "bytes;array(float32, 1500);float32");
    CHECK(rows(world, "SELECT hex(substr(tiles, 1, 2)), heights ->> 0 FROM terrain") == "00FF|0.5");
    REQUIRE_OK(world.sql("ALTER TABLE terrain ADD CHECK (heights ->> 0 < 1)"));
    CHECK(fails(world.update<Terrain>(map, [](Terrain& terrain) { terrain.heights[0] = 2; }),
                ErrorCode::constraint));
    CHECK(world.find<Terrain>(map)->heights[0] == 0.5F);
    CHECK(fails(world.sql("UPDATE terrain SET tiles = x'00'"), ErrorCode::mismatch, "tiles"));
}

#if __has_include(<glm/glm.hpp>)
TEST_CASE("glm's types are flattened") {
    TestWorld world;
    world.spawn(Pose{{1, 2, 3}, glm::angleAxis(0.0F, glm::vec3(0, 0, 1)), {5, 6, 7, 8}, {{4, 5}}});
    CHECK(rows(world, "SELECT at_z, turn_w, turn_x, skew_1_x, trail FROM pose") ==
          R"(3.0|1.0|0.0|7.0|[{"x":4,"y":5}])");
}
#endif

TEST_CASE("JSON that does not fit is refused with its place, and the row is unchanged") {
    TestWorld world;
    world.spawn(Zoo{});
    const std::uint64_t checksum = world.checksum();
    const std::pair<const char*, const char*> mistakes[] = {
        {R"(path = '[{"x":1,"y":2},{"x":"east"}]')", "at $[1].x: \"east\" does not fit the type float32"},
        {R"(path = '[{"xx":1}]')", "no member \"xx\" (did you mean \"x\"?)"},
        {R"(path = '[{"x":1,"x":2}]')", "given twice"},
        {"path = '[1,'", "malformed JSON: expected a value at byte 4"},
        {"path = NULL", "cannot be NULL"},
        {R"(state = '{"Wolk":{}}')", "did you mean \"Walk\""},
        {R"(stock = '{"logs":[]}')", "did you mean \"log\""},
        {R"(needs = '{"a":1,"a":2}')", "a key is given twice"},
        {"heights = '[1,2]'", "has 2 values, and not 2100"},
        {"unlocked = '[100]'", "'[100]' is not a valid"},
        {"rolls = '[40000]'", "does not fit the type int16"}};
    for (const auto& [assignment, words] : mistakes) {
        const std::string message = outcome(world.sql(fmt::format("UPDATE zoo SET {}", assignment)));
        CHECK_MESSAGE(message.find(words) != std::string::npos, message);
    }
    CHECK(world.checksum() == checksum);
}

TEST_CASE("a value that is too deep to be read back is not saved") {
    TestWorld world;
    const Entity deep = world.spawn(Zoo{});
    const auto deepen = [&](int levels) {
        world.update<Zoo>(deep, [&](Zoo& row) {
            for (int i = 0; i < levels; ++i) row.plan = {1, {row.plan}};
        });
    };
    deepen(99);
    CHECK_OK(load(world, *save_to_bytes(world)));
    deepen(1);
    CHECK(fails(save_to_bytes(world), ErrorCode::limit, "nested more than 200 deep"));
}

TEST_CASE("SQL and scripts declare nested columns and flags by their text") {
    TestWorld world;
    REQUIRE_OK(world.sql(
        "CREATE TABLE spell (runes SET(ENUM(fire, 'ice cold')) NOT NULL DEFAULT '[]', "
        "cost STRUCT Cost(mana float32, more LIST(Cost)), marks FLAGS(known, banned), size LIST(8))"));
    REQUIRE_OK(world.sql(
        R"(INSERT INTO spell VALUES ('["ice cold", "fire"]', '{"more": [], "mana": 0.1}', 'banned|known', '5'))"));
    CHECK(rows(world, "SELECT * FROM spell") ==
          R"(["fire","ice cold"]|{"mana":0.1,"more":[]}|known|banned|5)");
    CHECK(fails(world.sql(R"(UPDATE spell SET runes = '["fire", "fire"]')"), ErrorCode::mismatch, "twice"));
    CHECK(fails(world.sql(R"(UPDATE spell SET cost = '{"mana": 1}')"), ErrorCode::mismatch,
                "\"more\" needs a value"));
    REQUIRE_OK(world.sql("ALTER TABLE spell ADD notes MAP(text, bytes)"));
    CHECK(rows(world, "SELECT cost ->> 'mana', notes IS NULL FROM spell") == "0.1|1");

    const auto define = [&](std::string type) {
        return world.define(
            {"other", {{.name = "x", .type = ColumnType::nested, .nested_type = std::move(type)}}});
    };
    CHECK(fails(define("list(flaot)"), ErrorCode::syntax, "expected a type at character 6"));
    CHECK(fails(define("struct A(next A)"), ErrorCode::limit, "holds itself"));
    CHECK(fails(define("array(array(int8, 100000), 100000)"), ErrorCode::limit, "at most"));
    std::string deep;
    for (int i = 0; i < 100; ++i) deep += "list(";
    CHECK(fails(define(deep), ErrorCode::limit, "deep"));
    CHECK(fails(define(""), ErrorCode::invalid, "nested_type"));
}

TEST_SUITE_END();
}  // namespace test
