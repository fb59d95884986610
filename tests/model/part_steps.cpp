// The steps that spawn local entities, that copy and merge parts, that record, undo and redo edits, and that
// feed a follower.
#include <fmt/format.h>

#include <algorithm>

#include "stepper.hpp"

namespace model {

using namespace tabula;

namespace {

constexpr std::size_t most_locals = 12;

Entities without_transient_rows(Entities entities) {
    for (auto& [entity, rows] : entities) {
        rows.get<Glow>().reset();
        rows.get<Tether>().reset();
    }
    return entities;
}

std::optional<Rows> rows_in(const Entities& entities, Entity entity) {
    return entities.contains(entity) ? std::optional(entities.at(entity)) : std::nullopt;
}

std::set<Entity> differing(const Entities& a, const Entities& b) {
    std::set<Entity> found;
    for (const Entities* side : {&a, &b}) {
        for (const auto& [entity, rows] : *side) {
            if (rows_in(a, entity) != rows_in(b, entity)) found.insert(entity);
        }
    }
    return found;
}

}  // namespace

void Stepper::change_locals() {
    std::array targets = {some_entity(true), some_entity(true)};
    const auto place = static_cast<std::size_t>(below(most_locals));
    const Entity other = place < model_.locals.size()
                             ? std::next(model_.locals.begin(), static_cast<int>(place))->first
                             : Entity{};
    const int choice = below(4);
    const Wears wears{below(3)};
    const int serial = ++counter_;
    if (!extras_) return;
    if (other && choice == 0) {
        say(fmt::format("destroy the local {}", other.id()));
        world_.destroy(other);
        model_.locals.erase(other);
        return model_.mend_locals([](Entity) { return true; });
    }
    for (Entity& target : targets) target = model_.alive(target) ? target : Entity{};
    if (other) targets.at(choice == 1 ? 0 : 1) = other;
    if (model_.locals.size() == most_locals) return;
    const Entity entity = world_.spawn_local(Part{targets[0], serial}, Aim{targets[1]});
    say(fmt::format("spawn the local {}, of {} and aimed at {}", entity.id(), targets[0].id(),
                    targets[1].id()));
    Rows& rows = model_.locals[entity] = Rows::of(Part{targets[0], serial});
    rows.get<Aim>() = Aim{targets[1]};
    if (!model_.kind(wears.kind)) return;
    world_.set(entity, wears);
    rows.get<Wears>() = wears;
}

std::pair<Entity, Rows> Stepper::queue_local_dependant() {
    if (!extras_ || model_.waiting.empty() || model_.locals.size() == most_locals) return {};
    const Part part{model_.waiting.front().entity, 0};
    const Aim aim{model_.waiting.back().entity};
    Rows rows = Rows::of(part);
    rows.get<Aim>() = aim;
    return {world_.commands().spawn_local(part, aim), rows};
}

/// In memory or by way of a save. It may then unload the part.
void Stepper::copy_part() {
    const std::vector<Entity> chosen = {some_entity()};
    const bool saves = one_in(3) && !in_scope() && !model_.has_waiting_state();
    const bool unloads = one_in(2);
    if (!model_.alive(chosen[0])) return;
    Entities members;
    for (const Entity member : model_.family_of(chosen[0])) members[member] = model_.entities[member];
    // A prefab is matched by its name, and a second copy of an owned head would share its serial.
    if (std::ranges::any_of(members, [](const auto& member) { return member.second.prefab.has_value(); }) ||
        members[chosen[0]].get<Part>().value_or(Part{}).owner)
        return;
    const auto is_waiting_spawn = [&](const Command& command) {
        return command.action == Command::Action::spawn && members.contains(command.entity);
    };
    if (std::ranges::any_of(model_.waiting, is_waiting_spawn)) return;
    say(fmt::format("{} the part of {}", saves ? "save" : "copy", chosen[0].id()));
    const Result<WorldPart> part =
        saves ? read_part(world_, *save_to_bytes(world_, {.only = chosen})) : world_.copy_part(chosen);
    expect(part.ok(), part ? "" : part.error().message);
    parts_.push_back({*part, without_transient_rows(members), model_});
    if (parts_.size() > 4) parts_.pop_front();
    if (!unloads) return;
    say("and unload it");
    mirror(world_.unload(chosen),
           [&](NaiveWorld& naive) { return naive.run({Command::Action::destroy, chosen[0]}); });
}

void Stepper::merge_part() {
    if (parts_.empty()) return;
    const Copied& copied = parts_[static_cast<std::size_t>(below(parts_.size()))];
    if (copied.source.note != model_.note) return;
    say(fmt::format("merge the part with {}", copied.members.begin()->first.id()));
    const auto keep_if_alive = [&](Entity key) { return model_.alive(key) ? key : Entity{}; };
    Result<MergeReport> merged = world_.merge(copied.part, {.map_outside = keep_if_alive});
    const auto new_key = [&](Entity key) {
        // Where the merge failed, any key that is not in use will do.
        if (copied.members.contains(key))
            return merged ? merged->keys[key] : Entity(key.slot() + 1'000'000, 0);
        const Rows outside = rows_in(copied.source.entities, key).value_or(Rows{});
        const auto& kind = outside.get<Kind>();
        const Entity named = kind             ? model_.kind(kind->id)
                             : outside.prefab ? model_.prefab(*outside.prefab)
                                              : Entity{};
        return kind || outside.prefab ? named : keep_if_alive(key);
    };
    mirror(merged ? Status() : merged.error(), [&](NaiveWorld& naive) {
        return std::ranges::all_of(copied.members, [&](const auto& member) {
            Rows rows = member.second;
            if (auto& part = rows.get<Part>()) part->owner = new_key(part->owner);
            if (auto& aim = rows.get<Aim>()) aim->target = new_key(aim->target);
            if (auto& wears = rows.get<Wears>(); wears && !model_.kind(wears->kind)) wears.reset();
            if (auto& pack = rows.get<Pack>()) {
                std::erase_if(pack->friends, [&](Entity key) { return key && !new_key(key); });
                std::ranges::transform(pack->friends, pack->friends.begin(), new_key);
            }
            return naive.spawn(new_key(member.first), rows, static_cast<unsigned>(++counter_));
        });
    });
}

void Stepper::take_world_as_it_is(const std::map<Entity, unsigned>& births) {
    expect(world_.commands().apply().ok(), "the hooks' commands failed");
    hook_commands_.clear();
    model_.entities = read_world();
    model_.mend_locals([&](Entity entity) { return model_.alive(entity); });
    for (const auto& [entity, rows] : model_.entities) {
        model_.ever_alive.insert(entity);
        model_.births.try_emplace(
            entity, births.contains(entity) ? births.at(entity) : static_cast<unsigned>(++counter_));
    }
}

/// The other steps test what these changes do. This one only tests that they can be taken back.
void Stepper::record_edit() {
    if (in_scope() || !model_.waiting.empty()) return;
    say("record an edit");
    const Entities before = without_transient_rows(model_.entities);
    Result<Edit> edit = world_.edit([&] {
        for (int count = 1 + below(3); count > 0; --count) {
            const Entity entity = some_entity();
            switch (below(6)) {
            case 0: world_.destroy(entity).ok(); break;
            case 1: with_some_row([&](auto row) { world_.commands().spawn(row); }); break;
            case 2: world_.sql("UPDATE unit SET hp = hp + 1 WHERE hp < 3").ok(); break;
            case 3: world_.remove<Unit>(entity).ok(); break;
            case 4:
                world_
                    .merge(parts_.empty() || parts_[0].source.note != model_.note ? WorldPart()
                                                                                  : parts_[0].part)
                    .ok();
                break;
            default: with_some_row([&](auto row) { world_.set(entity, row).ok(); });
            }
        }
    });
    if (!edit) return say("refused");
    take_world_as_it_is({});
    edits_.push_back({std::move(*edit),
                      {before, without_transient_rows(model_.entities)},
                      model_.births,
                      model_.note,
                      ++counter_});
    model_.edit_marks.insert(counter_);
    if (edits_.size() > 4) edits_.pop_front();
}

void Stepper::undo_or_redo() {
    if (edits_.empty() || !model_.waiting.empty()) return;
    Recorded& recorded = edits_[static_cast<std::size_t>(below(edits_.size()))];
    const bool redoes = recorded.edit.is_undone();
    say(redoes ? "redo" : "undo");
    const Entities& from = recorded.sides[redoes ? 0 : 1];
    const Entities& to = recorded.sides[redoes ? 1 : 0];
    const Entities now = without_transient_rows(model_.entities);
    std::set<Entity> touched = differing(from, to);
    const std::set<Entity> changed_since = differing(from, now);
    const bool is_untouched_since =
        std::ranges::none_of(touched, [&](Entity entity) { return changed_since.contains(entity); });
    NaiveWorld naive;
    naive.entities = now;
    for (const Entity entity : touched) {
        naive.entities.erase(entity);
        if (to.contains(entity)) naive.entities.emplace(entity, to.at(entity));
    }

    const Status outcome = redoes ? recorded.edit.redo() : recorded.edit.undo();
    const bool is_in_past = model_.edit_marks.contains(recorded.mark);
    if (in_scope() || (!is_in_past && !recorded.edit.empty()) ||
        (is_untouched_since && !naive.keeps_constraints()))
        expect(!outcome, "it should have failed");
    if (!outcome) {
        // A later edit may hold a slot, and the model does not see what came and went within this one.
        const bool must_work =
            !in_scope() && is_in_past && changed_since.empty() && &recorded == &edits_.back();
        return expect(!must_work || recorded.note != model_.note, outcome.error().message);
    }
    model_.edit_marks.insert(recorded.mark = ++counter_);
    take_world_as_it_is(recorded.births);
    for (const Entity entity : differing(without_transient_rows(model_.entities), naive.entities)) {
        expect(touched.contains(entity) && changed_since.contains(entity),
               fmt::format("entity {} is wrong", entity.id()));
    }
}

void Stepper::feed_follower() {
    if (in_scope() || model_.has_waiting_state()) return;
    say("feed the follower");
    const Snapshot now = world_.snapshot();
    if (!follower_ || followed_note_ != model_.note) {
        followed_note_ = model_.note;
        followed_ = {};
        declare_constraints(follower_.emplace());
        for (const TableSpec& table : world_.tables()) {
            if (!follower_->table(table.name).ok()) follower_->define(table);
        }
    }
    const Result<Bytes> delta = make_delta(one_in(8) ? Snapshot() : followed_, now);
    const Status applied = delta ? follower_->apply_delta(*delta) : delta.error();
    expect(applied.ok(), applied ? "" : applied.error().message);
    expect(diff(follower_->snapshot(), now).empty() && follower_->check_integrity(), "the follower differs");
    followed_ = now;
}

}  // namespace model
