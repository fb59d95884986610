// What each kind of rule costs the table that has it, in a lived-in world.
#include <array>
#include <cmath>
#include <string>

#include "harness.hpp"
#include "lived_in.hpp"

namespace bench {
namespace {

using namespace tabula;

/// Every entity has one. No rule reads `ticks`.
struct Subject {
    int id;
    int group;
    float x, y;
    Entity leader;
    int ticks;
};
TABULA_TABLE(Subject, "subject", id, group, x, y, leader, ticks);

struct Rule {
    std::string_view name;
    void (*declare)(World&);
    /// What a frame must do for the rule's work not to be put off.
    void (*use)(World&) = [](World&) {};
};

constexpr std::array rules = {
    Rule{"hash", [](World& world) { world.index(&Subject::group); }},
    Rule{"unique", [](World& world) { world.unique(&Subject::id); }},
    Rule{"ordered", [](World& world) { world.ordered_index(&Subject::x); }},
    Rule{"spatial", [](World& world) { world.spatial_index({&Subject::x, &Subject::y}, 4); },
         [](World& world) {
             world.query<With<Subject>>().nearest({&Subject::x, &Subject::y}, {9, 9}, 4).first();
         }},
    Rule{"reference", [](World& world) { world.reference(&Subject::leader, OnDelete::set_null); }},
    Rule{"hierarchy", [](World& world) { world.hierarchy(&Subject::leader, OnDelete::destroy_entity); }},
    Rule{"check", [](World& world) { world.check(col(&Subject::group) >= 0); }},
    Rule{"hooks",
         [](World& world) {
             world.on_insert<Subject>([](Entity, const Subject&) {});
             world.on_remove<Subject>([](Entity, const Subject&) {});
         }},
};

/// In a frame, a twentieth of the entities are replaced, or get new values in all columns; or a loop writes
/// `ticks`.
enum class Job : std::uint8_t { replace, set, loop };
constexpr std::array job_names = {"replace", "set", "loop"};

class Subjects {
public:
    explicit Subjects(const Past& past)
        : side_(std::sqrt(static_cast<float>(past.alive.size())) * 2), next_(past.numbers) {
        while (leaders_.size() <= past.alive.size() / 100) leaders_.push_back(world.spawn(Life{}));
        keys_ = past.living(live(past, world, [&](Number number) { return subject_of(number); }));
    }

    std::size_t units_of(Job job) const { return job == Job::loop ? keys_.size() : keys_.size() / 20; }

    void play(Job job) {
        if (job == Job::loop) {
            world.query<Subject>().each([](Subject& subject) { ++subject.ticks; });
            return;
        }
        for (std::size_t i = 0; i < units_of(job); ++i, ++next_) {
            Entity& key = keys_[std::uint64_t{scramble(next_, 4)} * keys_.size() >> 32];
            if (job == Job::set) {
                world.set(key, subject_of(next_));
            } else {
                world.destroy(key);
                key = spawn_numbered(world, next_, [&](Number number) { return subject_of(number); });
            }
        }
    }

    double digest() {
        return sum_of<Subject>(world, [](const Subject& subject) { return subject.id + subject.ticks; });
    }

    World world;

private:
    Subject subject_of(Number number) const {
        return {static_cast<int>(number),
                static_cast<int>(scramble(number, 18) % 64),
                fraction(number, 13) * side_,
                fraction(number, 14) * side_,
                leaders_[scramble(number, 19) % leaders_.size()],
                0};
    }

    float side_;
    Number next_;
    std::vector<Entity> leaders_;
    std::vector<Entity> keys_;
};

Figures cost_of(const Rule& rule, Job job, std::size_t count) {
    const Past past(count);
    Subjects ruled(past);
    Subjects plain(past);
    rule.declare(ruled.world);
    const auto ours = [&] {
        ruled.play(job);
        rule.use(ruled.world);
    };
    return race({ours, [&] { return ruled.digest(); }},
                {{[&] { plain.play(job); }, [&] { return plain.digest(); }}}, ruled.units_of(job));
}

}  // namespace

std::vector<Workload> rule_workloads() {
    std::vector<Workload> workloads;
    for (const Rule& rule : rules) {
        for (const Job job : {Job::replace, Job::set, Job::loop}) {
            workloads.push_back(
                {"rule-" + std::string(rule.name) + '-' + job_names[static_cast<std::size_t>(job)], "ns/row",
                 "the same with no rule", no_target, game_size,
                 [&rule, job](std::size_t count) { return cost_of(rule, job, count); }});
        }
    }
    return workloads;
}

}  // namespace bench
