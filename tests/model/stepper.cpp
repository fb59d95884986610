#include "stepper.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace model {

using namespace tabula;

Stepper::Stepper(std::span<const std::uint8_t> choices, std::filesystem::path file, bool extras,
                 std::string& log)
    : choices_(choices),
      file_(std::move(file)),
      extras_(extras),
      log_(log),
      world_({.on_error = [this](const Error& error) { complaint_ = "unread error: " + error.message; },
              .threads = extras ? 2U : 1U}) {
    declare_rules();
    declare_hooks();
    declare_pack_hooks();
    // With no content at all, a load would take it for unread.
    model_.spawn(world_.spawn(Kind{0}), Rows::of(Kind{0}), 0);
    Builder empty;
    world_.define_prefab("a", empty);
    model_.spawn(world_.prefab("a"), {.typed = {}, .note = {}, .prefab = "a", .inactive = true}, 0);
    model_.note.exists = false;
}

void Stepper::declare_constraints(World& world) {
    world.define<Unit, Name, Part, Aim, Kind, Wears, Glow, Tether, Pack, Alarm>();
    world.check(col(&Unit::hp) >= 0);
    world.unique(&Unit::tag);
    world.reference(&Part::owner, OnDelete::destroy_entity);
    world.reference(&Aim::target, OnDelete::set_null);
    world.reference(&Wears::kind, &Kind::id, OnDelete::remove_row);
    world.reference(&Pack::friends, OnDelete::erase);
}

void Stepper::declare_rules() {
    declare_constraints(world_);
    world_.history().keep(3);
    if (!extras_) return;
    world_.reference(&Tether::to, OnDelete::remove_row);
    world_.ordered_index(&Unit::hp);
    world_.index(&Name::text);
    world_.spatial_index({&Unit::hp, &Unit::tag}, 2);
}

/// A unit may get a name, which gets a glow. It may leave a corpse, which has a name too.
void Stepper::declare_hooks() {
    Commands& commands = world_.commands();
    world_.on_insert<Unit>([&](Entity entity, const Unit& unit) {
        if (!heard_.insert(entity).second) complaint_ = "a hook heard twice of one insert";
        if (unit.hp % 3 != 0) return;
        commands.set(entity, Name{"hooked"});
        hook_commands_.push_back({Command::Action::set, entity, Rows::of(Name{"hooked"})});
    });
    world_.on_remove<Unit>([&](Entity entity, const Unit& unit) {
        if (heard_.erase(entity) == 0) complaint_ = "a hook heard of a removal with no insert";
        if (unit.hp % 4 != 0) return;
        if (const Entity corpse = commands.spawn(Name{"corpse"}))
            hook_commands_.push_back({Command::Action::spawn, corpse, Rows::of(Name{"corpse"})});
    });
    world_.on_insert<Name>([&](Entity entity, const Name&) {
        const Glow glow{++counter_};
        extras_ ? commands.set(entity, glow) : commands.remove<Glow>(entity);
        hook_commands_.push_back(
            {extras_ ? Command::Action::set : Command::Action::remove, entity, Rows::of(glow)});
    });
}

/// No pack is written through a reference, so these can keep a copy of them all.
void Stepper::declare_pack_hooks() {
    const auto expect_known = [this](Entity entity, const Pack& pack) {
        const auto known = heard_packs_.find(entity);
        if (known == heard_packs_.end() || known->second != pack)
            complaint_ = "a hook was given a pack that it had not heard of";
    };
    world_.on_insert<Pack>([this](Entity entity, const Pack& pack) { heard_packs_[entity] = pack; });
    world_.on_replace<Pack>([this, expect_known](Entity entity, const Pack& before, const Pack& after) {
        expect_known(entity, before);
        heard_packs_[entity] = after;
    });
    world_.on_destroy<Pack>([expect_known](Entity entity, const Pack&, const LastRows& rows) {
        expect_known(entity, *rows.find<Pack>());
    });
    world_.on_remove<Pack>([this, expect_known](Entity entity, const Pack& pack) {
        expect_known(entity, pack);
        heard_packs_.erase(entity);
    });
}

std::vector<std::uint64_t> Stepper::run() {
    if (extras_) recorded_.emplace(world_);
    while (!choices_.empty()) step();
    if (recorded_) {
        const std::string wrong = recorded_->compare();
        expect(wrong.empty(), wrong);
    }
    return checksums_;
}

void Stepper::step() {
    struct Weighted {
        void (Stepper::*take)();
        int weight;
    };
    constexpr Weighted steps[] = {{&Stepper::spawn, 12},
                                  {&Stepper::set_or_remove, 12},
                                  {&Stepper::destroy, 4},
                                  {&Stepper::toggle_inactive, 2},
                                  {&Stepper::change_transient_rows, 4},
                                  {&Stepper::change_content, 2},
                                  {&Stepper::queue_command, 14},
                                  {&Stepper::apply_commands, 12},
                                  {&Stepper::run_loop, 4},
                                  {&Stepper::write_one_unit, 3},
                                  {&Stepper::send_or_receive, 3},
                                  {&Stepper::run_sql, 7},
                                  {&Stepper::change_packs_in_sql, 2},
                                  {&Stepper::change_schema, 2},
                                  {&Stepper::copy_family, 4},
                                  {&Stepper::redefine_prefab, 1},
                                  {&Stepper::run_transaction, 5},
                                  {&Stepper::run_between_begin_and_end, 2},
                                  {&Stepper::take_snapshot, 4},
                                  {&Stepper::restore, 3},
                                  {&Stepper::record_or_rewind, 3},
                                  {&Stepper::change_locals, 6},
                                  {&Stepper::copy_part, 4},
                                  {&Stepper::merge_part, 5},
                                  {&Stepper::record_edit, 6},
                                  {&Stepper::undo_or_redo, 8},
                                  {&Stepper::feed_follower, 4},
                                  {&Stepper::save, 2},
                                  {&Stepper::load, 1}};
    // The model's work grows with the square of the one, and with two to the power of the other.
    constexpr std::size_t most_entities = 40;
    constexpr std::size_t most_waiting = 10;

    int choice = below(141);
    const Weighted* chosen =
        std::ranges::find_if(steps, [&](const Weighted& each) { return (choice -= each.weight) < 0; });
    if (model_.waiting.size() >= most_waiting) {
        apply_commands();
    } else if (model_.entities.size() >= most_entities) {
        destroy();
    } else {
        (this->*chosen->take)();
    }
    take_hook_commands();
    if (recorded_) recorded_->end_frame();
    compare();
}

int Stepper::below(std::size_t count) {
    if (choices_.empty()) return 0;
    const std::size_t choice = choices_.front();
    choices_ = choices_.subspan(1);
    return static_cast<int>(choice % count);
}

Entity Stepper::some_entity(bool any) {
    std::vector<Entity> candidates = one_in(8) ? known_ : world_.entities();
    std::erase_if(candidates, [&](Entity entity) {
        return entity.is_local() || entity == model_.kind(0) || (!any && world_.has<Kind>(entity));
    });
    return candidates.empty() ? Entity{} : candidates[static_cast<std::size_t>(below(candidates.size()))];
}

Unit Stepper::some_unit() {
    const int hp = below(14) - 1;
    return {hp, one_in(2) ? std::optional(below(5)) : std::nullopt};
}

Pack Stepper::some_pack() {
    Pack pack;
    for (int left = below(4); left != 0; --left) pack.friends.push_back(some_entity(true));
    if (one_in(2)) pack.goods["coins"] = below(9);
    if (one_in(2))
        pack.goods["route"] =
            std::vector(static_cast<std::size_t>(below(3)), 0.1F * static_cast<float>(below(9)));
    return pack;
}

void Stepper::say(const std::string& line) {
    log_.append(static_cast<std::size_t>(transactions_ + (in_begin_ ? 1 : 0)) * 2, ' ').append(line) += '\n';
}

void Stepper::expect(bool holds, const std::string& what) {
    if (!holds) throw Disagreement(what);
}

void Stepper::mirror(const Status& outcome, const std::function<bool(NaiveWorld&)>& change) {
    NaiveWorld changed = model_;
    const bool allowed = change(changed) && (transactions_ != 0 || changed.keeps_constraints());
    expect(outcome.ok() == allowed,
           allowed && !outcome ? "it failed: " + outcome.error().message : "it should have failed");
    if (allowed) model_ = std::move(changed);
}

void Stepper::take_hook_commands() {
    for (const Command& command : std::exchange(hook_commands_, {})) {
        if (command.action == Command::Action::spawn)
            expect(model_.spawn(command.entity, {}, static_cast<unsigned>(++counter_)),
                   "a hook got a used key");
        model_.waiting.push_back(command);
    }
}

Entities Stepper::read_world(bool locals) {
    Entities entities;
    for (const Entity entity : world_.entities()) {
        if (entity.is_local() != locals) continue;
        Rows& rows = entities[entity];
        const auto read = [&]<class Row>(std::optional<Row>& row) {
            if (const Row* found = world_.find<Row>(entity)) row = *found;
        };
        std::apply([&](auto&... row) { (read(row), ...); }, rows.typed);
        rows.inactive = world_.has<Inactive>(entity);
    }
    if (locals) return entities;
    const auto rows_of = [&](const char* sql) {
        const Result<ResultSet> result = world_.sql(sql);
        expect(result.ok(), result ? "" : result.error().message);
        return result->rows;
    };
    for (const auto& row : rows_of("SELECT entity, name FROM prefab"))
        entities[row[0].as_entity()].prefab = row[1].as_text();
    if (!model_.note.exists) return entities;
    for (const auto& row : rows_of("SELECT * FROM noted"))
        entities[row[0].as_entity()].note = static_cast<int>(row[1].as_integer());
    return entities;
}

/// What views keep from step to step, and the spatial index, must have followed every change.
void Stepper::compare_orders() {
    std::vector<Entity> units;
    for (const auto& [entity, rows] : model_.entities) {
        if (rows.get<Unit>() && !rows.inactive) units.push_back(entity);
    }
    const auto unit_of = [&](Entity entity) { return *model_.entities.at(entity).get<Unit>(); };
    const auto entities_of = [](const auto& view) {
        std::vector<Entity> found;
        view.each([&](Entity entity) { found.push_back(entity); });
        return found;
    };
    const auto all_units = world_.query<With<Unit>>();
    std::ranges::sort(units, {}, [&](Entity entity) { return std::pair(unit_of(entity).hp, entity.slot()); });
    expect(entities_of(all_units.order_by(&Unit::hp)) == units, "a view gives another order");

    std::erase_if(units, [&](Entity entity) { return !unit_of(entity).tag; });
    const auto square_of = [](Unit unit) { return unit.hp * unit.hp + *unit.tag * *unit.tag; };
    std::ranges::sort(units, {},
                      [&](Entity entity) { return std::pair(square_of(unit_of(entity)), entity.slot()); });
    units.resize(std::min<std::size_t>(units.size(), 3));
    expect(entities_of(all_units.nearest({&Unit::hp, &Unit::tag}, {0, 0}, 1e6, 3)) == units,
           "others are nearest");
}

void Stepper::compare() {
    expect(complaint_.empty(), complaint_);
    const Entities found = read_world();
    const auto [real, naive] = std::ranges::mismatch(found, model_.entities);
    expect(found == model_.entities, fmt::format("the world differs at entity {}, where the model has {}",
                                                 real != found.end() ? real->first.id() : 0,
                                                 naive != model_.entities.end() ? naive->first.id() : 0));
    expect(read_world(true) == model_.locals, "the local entities differ");
    expect((world_.commands().size() == 0) == model_.waiting.empty(), "other commands are waiting");

    std::set<Entity> units;
    std::map<Entity, Pack> packs;
    std::vector<Entity> weak;
    for (const auto& [entity, rows] : model_.entities) {
        if (std::ranges::count(known_, entity) == 0) known_.push_back(entity);
        const std::optional<Unit>& unit = rows.get<Unit>();
        if (unit) units.insert(entity);
        if (const auto& pack = rows.get<Pack>()) packs[entity] = *pack;
        if (unit && unit->hp < 4 && !rows.inactive) weak.push_back(entity);
    }
    std::ranges::sort(weak, {}, &Entity::slot);
    std::vector<Entity> viewed;
    world_.query<const Unit>().where(col(&Unit::hp) < 4).each([&](Entity entity, const Unit&) {
        viewed.push_back(entity);
    });
    expect(viewed == weak, "a view gives other rows");
    viewed.clear();
    for (const auto [entity, unit] :
         world_.query<const Unit>().where([](const Unit& any) { return any.hp < 4; }))
        viewed.push_back(entity);
    expect(viewed == weak, "a view with a lambda gives other rows");
    compare_orders();
    checksums_.push_back(world_.checksum());
    if (!in_scope())
        expect(heard_ == units && heard_packs_ == packs, "the hooks have not heard of every change");
    constexpr std::size_t steps_between_slow_checks = 16;
    if (transactions_ != 0 || (checksums_.size() % steps_between_slow_checks != 0 && !choices_.empty()))
        return;
    const Status intact = world_.check_integrity();
    expect(intact.ok(), intact ? "" : intact.error().message);
}

}  // namespace model
