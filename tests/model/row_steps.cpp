// The steps that change rows and tables.
#include <fmt/format.h>

#include <algorithm>

#include "stepper.hpp"

namespace model {

using namespace tabula;
using Action = Command::Action;

namespace {

/// Stands in for the key of a spawn that failed.
Entity unused_key(std::size_t number) { return {static_cast<std::uint32_t>(1'000'000 + number), 0}; }

/// What a clone takes of an entity.
Rows copy_of(Rows rows) {
    rows.get<Glow>().reset();
    rows.get<Tether>().reset();
    rows.prefab.reset();
    return rows;
}

}  // namespace

void Stepper::spawn() {
    with_some_row([&]<class Row>(const Row& row) {
        Result<Entity> spawned = world_.try_spawn(row);
        const Entity entity = spawned ? *spawned : unused_key(0);
        say(fmt::format("spawn {}", entity.id()));
        mirror(std::move(spawned).status(), [&](NaiveWorld& naive) {
            return naive.spawn(entity, Rows::of(row), static_cast<unsigned>(++counter_));
        });
    });
}

void Stepper::set_or_remove() {
    const Entity entity = some_entity();
    const bool removes = one_in(4);
    with_some_row([&]<class Row>(const Row& row) {
        say(fmt::format("{} {}", removes ? "remove from" : "set on", entity.id()));
        mirror(removes ? world_.remove<Row>(entity) : world_.set(entity, row), [&](NaiveWorld& naive) {
            return naive.run({removes ? Action::remove : Action::set, entity, Rows::of(row)});
        });
    });
}

void Stepper::destroy() {
    const Entity entity = some_entity(true);
    say(fmt::format("destroy {}", entity.id()));
    mirror(world_.destroy(entity), [&](NaiveWorld& naive) { return naive.run({Action::destroy, entity}); });
}

void Stepper::toggle_inactive() {
    const Entity entity = some_entity();
    if (!model_.alive(entity) || model_.entities[entity].prefab) return;
    say(fmt::format("toggle Inactive on {}", entity.id()));
    bool& inactive = model_.entities[entity].inactive;
    inactive = !inactive;
    inactive ? world_.set(entity, Inactive{}) : world_.remove<Inactive>(entity);
}

void Stepper::change_transient_rows() {
    const Entity entity = some_entity();
    const Entity target = some_entity();
    const Glow glow{below(100)};
    if (!extras_ || !model_.alive(entity) || !model_.alive(target)) return;
    say(fmt::format("tether {} to {}", entity.id(), target.id()));
    world_.set(entity, Tether{target});
    world_.set(entity, glow);
    model_.entities[entity].get<Tether>() = Tether{target};
    model_.entities[entity].get<Glow>() = glow;
}

void Stepper::change_content() {
    const Kind kind{1 + below(2)};
    // Commands that wait may name a key of an abandoned timeline, which must not become content.
    if (model_.kind(kind.id) || !model_.waiting.empty()) return;
    const Entity entity = world_.spawn(kind);
    say(fmt::format("spawn kind {} as {}", kind.id, entity.id()));
    expect(model_.spawn(entity, Rows::of(kind), static_cast<unsigned>(++counter_)), "its key has been used");
}

void Stepper::queue_command() {
    Commands& commands = world_.commands();
    Command command{static_cast<Action>(below(4)), some_entity()};
    if (one_in(2)) command.action = Action::set;
    const bool clones = command.action == Action::spawn && model_.alive(command.entity) &&
                        model_.family_of(command.entity).size() == 1 && one_in(2);
    with_some_row([&]<class Row>(const Row& row) {
        command.rows = Rows::of(row);
        if constexpr (std::is_same_v<Row, Wears>) {
            if (command.action == Action::set) commands.set(command.entity, "wears", {{"kind", row.kind}});
        } else if (command.action == Action::set) {
            commands.set(command.entity, row);
        }
        if (command.action == Action::remove) commands.remove<Row>(command.entity);
        if (command.action == Action::destroy) commands.destroy(command.entity);
        if (command.action != Action::spawn) return;
        const Entity original = command.entity;
        // The table `note` may be altered while the command waits, and a copied part would share its serial.
        if (!clones || model_.entities[original].note || model_.entities[original].get<Part>()) {
            command.entity = commands.spawn(row);
            return;
        }
        command.entity = commands.clone(original, row);
        Rows copy = copy_of(model_.entities[original]);
        if (model_.entities[original].prefab) copy.inactive = false;
        if (copy.get<Aim>() == Aim{original}) copy.get<Aim>() = Aim{command.entity};
        if (auto& pack = copy.get<Pack>()) std::ranges::replace(pack->friends, original, command.entity);
        copy.add(command.rows);
        command.rows = copy;
    });
    say(fmt::format("queue action {} for {}", static_cast<int>(command.action), command.entity.id()));
    if (command.action == Action::spawn)
        expect(model_.spawn(command.entity, {}, static_cast<unsigned>(++counter_)), "its key has been used");
    model_.waiting.push_back(command);
}

void Stepper::apply_commands() {
    say("apply");
    const auto [local, local_rows] = queue_local_dependant();
    const std::size_t skipped_before = world_.commands().skipped();
    const bool all_applied = world_.commands().apply().ok();
    const std::size_t skipped = world_.commands().skipped() - skipped_before;
    expect(all_applied == (skipped == 0), "the status and the count of skipped commands disagree");

    // What the hooks queued breaks no constraint, so it does not matter in which batches it ran.
    const std::vector<Command> from_hooks = std::exchange(hook_commands_, {});
    const Entities found = read_world();
    const auto birth = static_cast<unsigned>(++counter_);
    std::size_t fitting = 0;
    std::vector<Command> reported;
    for (auto& [naive, left_out] : model_.outcomes_of_apply(transactions_ == 0)) {
        for (const Command& command : from_hooks) {
            if (command.action == Action::spawn) naive.spawn(command.entity, {}, birth);
            if (!naive.run(command)) left_out.push_back(command);
        }
        if (naive.entities != found || left_out.size() != skipped || fitting++ != 0) continue;
        model_ = std::move(naive);
        reported = std::move(left_out);
    }
    expect(fitting != 0,
           fmt::format("it skipped {} commands, and no right choice of them gives this world", skipped));
    for (const Command& command : reported) *command.reported = true;
    if (local) model_.locals[local] = local_rows;
    model_.mend_locals([&](Entity entity) { return model_.alive(entity); });
    if (fitting > 1) knows_what_was_skipped_ = false;
}

void Stepper::run_loop() {
    const int change = below(5) - 2;
    const int kind = below(4);
    say(fmt::format("loop of kind {} with {}", kind, change));
    std::vector<Entity> units;
    for (const auto& [entity, rows] : model_.entities) {
        if (rows.get<Unit>() && !rows.inactive) units.push_back(entity);
    }
    std::ranges::sort(units, {}, &Entity::slot);
    if (kind == 0) {
        const auto reap = [](LoopCommands& later, Entity entity, const Unit& unit) {
            if (unit.hp == 1) later.destroy(entity);
        };
        world_.query<const Unit>().each_parallel(world_.commands(), reap);
        for (const Entity entity : units) {
            if (model_.entities[entity].get<Unit>().value_or(Unit{}).hp == 1)
                model_.waiting.push_back({Action::destroy, entity});
        }
        return;
    }
    const auto heal = [change](Unit& unit) { unit.hp += change; };
    const auto by_range = [&] {
        for (auto [entity, unit] : world_.query<Unit>()) heal(unit);
        // A range-for has no status, so its error goes to the handler.
        return complaint_.find("old values back") != std::string::npos
                   ? Status(Error{ErrorCode::constraint, std::exchange(complaint_, {})})
                   : Status();
    };
    mirror(kind == 3   ? by_range()
           : kind == 1 ? world_.query<Unit>().each(heal)
                       : world_.query<Unit>().each_parallel(heal),
           [&](NaiveWorld& naive) {
               for (const Entity entity : units) {
                   if (std::optional<Unit>& unit = naive.entities[entity].get<Unit>()) heal(*unit);
               }
               return true;
           });
}

/// Through a writable row, or a handle.
void Stepper::write_one_unit() {
    const Entity entity = some_entity();
    const int hp = below(14) - 1;
    const bool by_name = one_in(2);
    if (!world_.has<Unit>(entity)) return;
    say(fmt::format("write hp {} to {}", hp, entity.id()));
    const auto write = [&] {
        if (by_name) return world_.table("unit")->column("hp")->set(entity, hp);
        WritableRow<Unit> unit = world_.write<Unit>(entity);
        unit->hp = hp;
        return unit.finish();
    };
    mirror(write(), [&](NaiveWorld& naive) {
        naive.entities[entity].get<Unit>()->hp = hp;
        return true;
    });
}

void Stepper::send_or_receive() {
    if (!one_in(3)) {
        say("send");
        world_.send(Alarm{model_.alarms.emplace_back(below(100))});
        return;
    }
    say("receive");
    expect(std::ranges::equal(alarms_.receive(), std::exchange(model_.alarms, {}), {}, &Alarm::number),
           "other events came");
}

void Stepper::change_packs_in_sql() {
    const Entity known = some_entity(true);
    const Entity added = some_entity(true);
    say(fmt::format("befriend {} wherever {} is a friend", added.id(), known.id()));
    const char* sql =
        R"(UPDATE pack SET friends = json_set(friends, '$[#]', ?), goods = json_remove(goods, '$.coins')
                         WHERE ? IN (SELECT value FROM json_each(friends)) AND json_array_length(friends) < 6)";
    mirror(world_.sql(sql, {added, known}).status(), [&](NaiveWorld& naive) {
        for (auto& [entity, rows] : naive.entities) {
            std::optional<Pack>& pack = rows.get<Pack>();
            if (!pack || !known || std::ranges::count(pack->friends, known) == 0 || pack->friends.size() >= 6)
                continue;
            pack->friends.push_back(added);
            pack->goods.erase("coins");
        }
        return true;
    });
}

void Stepper::run_sql() {
    const int number = below(12);
    const auto both = [&](const std::string& sql,
                          const std::function<void(NaiveWorld&, Entity, const Unit&)>& for_unit) {
        say(sql);
        mirror(world_.sql(sql).status(), [&](NaiveWorld& naive) {
            for (const auto& [entity, rows] : model_.entities) {
                if (const std::optional<Unit>& unit = rows.get<Unit>()) for_unit(naive, entity, *unit);
            }
            return true;
        });
    };
    switch (below(model_.note.exists ? 6 : 3)) {
    case 0:
        return both(fmt::format("UPDATE unit SET hp = hp - 2, tag = (tag + 1) % 5 WHERE hp >= {}", number),
                    [&](NaiveWorld& naive, Entity entity, Unit unit) {
                        if (unit.hp < number) return;
                        unit.hp -= 2;
                        if (unit.tag) unit.tag = (*unit.tag + 1) % 5;
                        naive.entities[entity].get<Unit>() = unit;
                    });
    case 1:
        return both(
            fmt::format("DELETE FROM name WHERE entity IN (SELECT entity FROM unit WHERE hp = {})", number),
            [&](NaiveWorld& naive, Entity entity, const Unit& unit) {
                if (unit.hp == number) naive.entities[entity].get<Name>().reset();
            });
    case 2:
        return both(fmt::format("DESTROY SELECT entity FROM unit WHERE hp = {}", number),
                    [&](NaiveWorld& naive, Entity entity, const Unit& unit) {
                        if (unit.hp == number) naive.destroy(entity);
                    });
    default:
        return both(fmt::format("INSERT INTO note (entity, {0}) SELECT entity, hp FROM unit WHERE hp >= {1} "
                                "ON CONFLICT (entity) DO UPDATE "
                                "SET {0} = 2 * (SELECT n.{0} FROM note n WHERE n.entity = excluded.entity) + "
                                "50 RETURNING (SELECT count(*) FROM note)",
                                model_.note.column, number),
                    [&](NaiveWorld& naive, Entity entity, const Unit& unit) {
                        std::optional<int>& note = naive.entities[entity].note;
                        if (unit.hp >= number) note = note ? 2 * *note + 50 : unit.hp;
                    });
    }
}

void Stepper::change_schema() {
    NoteSchema& note = model_.note;
    const auto run = [&](const std::string& sql) {
        say(sql);
        const Status ran = world_.sql(sql).status();
        expect(ran.ok(), ran ? "" : ran.error().message);
    };
    const int choice = below(5);
    // An altered table's rows are checked at once, even in a transaction.
    if (!model_.keeps_constraints()) return;
    if (!note.exists) {
        run(fmt::format("CREATE TABLE note (entity, amount INTEGER CHECK (amount < {}))", note_limit));
        run("CREATE VIEW noted AS SELECT note.entity, amount FROM note");
        note = {};
    } else if (choice == 0) {
        run("DROP VIEW noted");
        run("DROP TABLE note");
        note = {.exists = false};
        for (auto& [entity, rows] : model_.entities) rows.note.reset();
    } else if (choice < 3) {
        const std::string name = note.column == "amount" ? "worth" : "amount";
        run(fmt::format("ALTER TABLE note RENAME {} TO {}", std::exchange(note.column, name), name));
    } else {
        run(note.has_extra_column ? "ALTER TABLE note DROP extra"
                                  : "ALTER TABLE note ADD extra TEXT DEFAULT 'x' CHECK (extra <> '')");
        note.has_extra_column = !note.has_extra_column;
    }
}

/// As a clone, or as a new prefab.
void Stepper::copy_family() {
    const std::string name(1, static_cast<char>('a' + below(3)));
    const Entity prefab = model_.prefab(name);
    const Entity original = prefab && one_in(2) ? prefab : some_entity();
    const bool as_prefab = !prefab && one_in(2);
    if (!model_.alive(original)) return;
    const Part own_part{some_entity(), ++counter_};
    Builder builder;
    builder.from(original).add(own_part);
    say(fmt::format("copy {}{}", original.id(), as_prefab ? " as the prefab " + name : ""));
    Result<Entity> head = [&]() -> Result<Entity> {
        if (!as_prefab) return world_.try_spawn(builder);
        Status defined = world_.define_prefab(name, builder);
        return defined ? Result<Entity>(world_.prefab(name)) : std::move(defined);
    }();

    // Each member's copy is the part with its serial that its owner's copy has.
    const std::vector<Entity> family = model_.family_of(original);
    std::map<Entity, Entity> copies = {{original, head ? *head : unused_key(0)}};
    for (const Entity member : std::span(family).subspan(1)) {
        const Part part = model_.entities[member].get<Part>().value_or(Part{});
        Entity& copy = copies[member] = unused_key(copies.size());
        for (const Entity entity : world_.entities()) {
            const Part* found = world_.find<Part>(entity);
            if (found != nullptr && !model_.alive(entity) && *found == Part{copies[part.owner], part.serial})
                copy = entity;
        }
    }
    mirror(std::move(head).status(), [&](NaiveWorld& naive) {
        const auto remap = [&](Entity& key) { key = copies.contains(key) ? copies[key] : key; };
        return std::ranges::all_of(family, [&](Entity member) {
            Rows rows = copy_of(model_.entities[member]);
            if (auto& part = rows.get<Part>()) remap(part->owner);
            if (auto& aim = rows.get<Aim>()) remap(aim->target);
            if (auto& pack = rows.get<Pack>()) std::ranges::for_each(pack->friends, remap);
            rows.inactive = as_prefab || (rows.inactive && !model_.entities[original].prefab);
            if (member == original) rows.get<Part>() = own_part;
            if (member == original && as_prefab) rows.prefab = name;
            return naive.spawn(copies[member], rows, static_cast<unsigned>(++counter_));
        });
    });
}

void Stepper::redefine_prefab() {
    const std::string name(1, static_cast<char>('a' + below(3)));
    const Entity prefab = model_.prefab(name);
    const Unit unit = some_unit();
    if (!prefab) return;
    say("redefine the prefab " + name);
    mirror(world_.define_prefab(name, Builder().add(unit)), [&](NaiveWorld& naive) {
        for (const Entity member : model_.family_of(prefab)) {
            if (member != prefab) naive.destroy(member);
        }
        if (!naive.alive(prefab)) return false;  // it was a part of its own part
        Rows& rows = naive.entities[prefab];
        rows.typed = {unit, {}, {}, {}, {}, {}, rows.get<Glow>(), rows.get<Tether>(), {}};
        rows.note.reset();
        return true;
    });
}

}  // namespace model
