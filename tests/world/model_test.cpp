// Random operations on a world and on a map of plain structs.
#include <map>
#include <random>
#include <set>

#include "support.hpp"

namespace test {
namespace {

struct Bulky {
    int value = 0;
    char padding[300] = {};
};
TABULA_TABLE(Bulky, "bulky", value);

struct Model {
    std::optional<int> health, label, bulky;
    bool frozen = false;
    bool inactive = false;
};

class Fuzzer {
public:
    explicit Fuzzer(unsigned seed) : random_(seed) { world_.define<Health, Label, Bulky, Frozen>(); }

    /// Takes a snapshot, or goes back or forward to one.
    void travel() {
        if (moments_.empty() || random_() % 3 != 0) {
            moments_.push_back({world_.snapshot(), model_, keys_, ever_});
            return;
        }
        const Moment& moment =
            moments_[moments_.size() - 1 - random_() % std::min<std::size_t>(moments_.size(), 4)];
        REQUIRE_OK(world_.restore(moment.snapshot));
        REQUIRE(world_.checksum() == moment.snapshot.checksum());
        model_ = moment.model;
        keys_ = moment.keys;
        ever_ = moment.ever;
    }

    /// Rows are added with the chance `fill` in 100, so phases push pages across the packing thresholds.
    void step(unsigned fill, bool growing) {
        const int value = static_cast<int>(random_() % 1000);
        const auto choice = static_cast<unsigned>(random_() % 100);
        if (choice < (growing ? 30U : 2U) || keys_.empty()) return spawn(value);
        const Entity entity = keys_[random_() % keys_.size()];
        const auto found = model_.find(entity.slot());
        if (found == model_.end() || found->second.first != entity) return check_dead(entity);
        if (choice < (growing ? 33U : 12U)) {
            world_.destroy(entity);
            model_.erase(found);
            return;
        }
        Model& model = found->second.second;
        const bool add = random_() % 100 < fill;
        const auto change = [&]<class Row>(auto& expected, auto present, Row row) {
            add ? world_.set(entity, std::move(row)) : world_.remove<Row>(entity);
            expected = add ? present : decltype(present){};
        };
        change(model.health, std::optional(value), Health{value, 0});
        if (choice % 2 == 0) change(model.label, std::optional(value), label(value));
        if (choice % 3 == 0) change(model.bulky, std::optional(value), Bulky{value});
        if (choice % 5 == 0) change(model.frozen, true, Frozen{});
        if (choice % 31 == 0) change(model.inactive, true, Inactive{});
    }

    void verify() {
        REQUIRE_OK(world_.check_integrity());
        world_.checksum();
        REQUIRE(world_.size() == model_.size());
        using Seen = std::vector<std::tuple<Entity, int, int>>;
        Seen joined;
        Seen optional;
        Seen runs;
        world_.query<Health, const Label, Without<Frozen>>().each(
            [&](Entity entity, Health& health, const Label& text) {
                joined.emplace_back(entity, health.hp++, std::stoi(text.text));
            });
        world_.query<const Label, Optional<const Bulky>, Optional<const Health>, IncludeInactive>().each(
            [&](Entity entity, const Label&, const Bulky* bulky, const Health* health) {
                optional.emplace_back(entity, bulky != nullptr ? bulky->value : -1,
                                      health != nullptr ? health->hp : -1);
            });
        world_.query<const Health, Frozen>().each_run(
            [&](std::span<const Entity> entities, std::span<const Health> healths) {
                for (std::size_t i = 0; i < entities.size(); ++i)
                    runs.emplace_back(entities[i], healths[i].hp, 0);
            });

        Seen expected[3];
        for (auto& [slot, entry] : model_) {
            auto& [entity, model] = entry;
            if (model.health && model.label && !model.frozen && !model.inactive)
                expected[0].emplace_back(entity, (*model.health)++, *model.label);
            if (model.label)
                expected[1].emplace_back(entity, model.bulky.value_or(-1), model.health.value_or(-1));
            if (model.health && model.frozen && !model.inactive)
                expected[2].emplace_back(entity, *model.health, 0);
            const auto* health = world_.find<Health>(entity);
            REQUIRE((health != nullptr ? health->hp : -1) == model.health.value_or(-1));
        }
        REQUIRE((joined == expected[0]));
        REQUIRE((optional == expected[1]));
        REQUIRE((runs == expected[2]));
        REQUIRE(world_.query<Health, Frozen>().count() == runs.size());
        REQUIRE(rows(world_, "SELECT count(*) FROM label LEFT JOIN bulky USING (entity)") ==
                std::to_string(optional.size()));
    }

private:
    static Label label(int value) { return {std::to_string(value) + " is too long to fit inside a string"}; }

    void spawn(int value) {
        const bool whole = value % 3 == 0;
        const Entity entity = whole ? world_.spawn(Health{value, 0}, label(value)) : world_.spawn();
        REQUIRE(ever_.insert(entity).second);
        REQUIRE(model_.try_emplace(entity.slot(), entity, whole ? Model{value, value, {}} : Model{}).second);
        keys_.push_back(entity);
    }

    void check_dead(Entity entity) {
        REQUIRE(!world_.alive(entity));
        REQUIRE(!world_.has<Health>(entity));
        REQUIRE(!world_.set(entity, Frozen{}));
        if (random_() % 2 == 0) std::erase(keys_, entity);
    }

    TestWorld world_;
    std::mt19937 random_;
    std::map<std::uint32_t, std::pair<Entity, Model>> model_;
    std::vector<Entity> keys_;
    std::set<Entity> ever_;
    struct Moment {
        Snapshot snapshot;
        decltype(model_) model;
        std::vector<Entity> keys;
        std::set<Entity> ever;
    };
    std::vector<Moment> moments_;
};

}  // namespace

TEST_CASE("random operations agree with a naive model" * doctest::test_suite("world")) {
    for (unsigned seed = 1; seed <= 3; ++seed) {
        CAPTURE(seed);
        Fuzzer fuzzer(seed);
        for (const unsigned fill : {5U, 100U, 20U, 0U, 60U, 100U, 0U, 10U}) {
            for (int i = 1; i <= 8000; ++i) {
                fuzzer.step(fill, fill == 5 || fill == 100);
                if (i % 400 == 0 && seed != 1) fuzzer.travel();
                if (i % 800 == 0) fuzzer.verify();
            }
        }
    }
}

}  // namespace test
