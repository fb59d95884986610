#include "naive_world.hpp"

#include <algorithm>

namespace model {
namespace {

using Outcomes = std::vector<std::pair<NaiveWorld, std::vector<Command>>>;

void list_outcomes(NaiveWorld world, std::span<const Command> left, std::vector<Command> skipped,
                   Outcomes& outcomes) {
    for (; !left.empty(); left = left.subspan(1)) {
        const Command& command = left.front();
        NaiveWorld without = world;
        if (!world.run(command)) {
            skipped.push_back(command);
        } else if (command.action <= Command::Action::set && !*command.reported &&
                   !world.keeps_constraints(command.entity, command.rows)) {
            if (command.action == Command::Action::spawn) without.destroy(command.entity);
            skipped.push_back(command);
            list_outcomes(std::move(without), left.subspan(1), skipped, outcomes);
            skipped.pop_back();
        }
    }
    if (world.keeps_constraints()) outcomes.emplace_back(std::move(world), skipped);
}

}  // namespace

void Rows::add(const Rows& other) {
    const auto take = []<class Row>(std::optional<Row>& own, const std::optional<Row>& given) {
        if (given) own = given;
    };
    std::apply(
        [&](const auto&... given) { (take(std::get<std::decay_t<decltype(given)>>(typed), given), ...); },
        other.typed);
    take(note, other.note);
    take(prefab, other.prefab);
    inactive = inactive || other.inactive;
}

void Rows::remove(const Rows& other) {
    const auto lose = [&]<class Row>(const std::optional<Row>& given) {
        if (given) get<Row>().reset();
    };
    std::apply([&](const auto&... given) { (lose(given), ...); }, other.typed);
}

bool NaiveWorld::spawn(Entity entity, Rows rows, unsigned birth) {
    entities[entity] = std::move(rows);
    births[entity] = birth;
    return ever_alive.insert(entity).second;
}

void NaiveWorld::destroy(Entity entity) {
    if (!alive(entity)) return;
    const std::optional<Kind> gone_kind = entities[entity].get<Kind>();
    entities.erase(entity);
    std::vector<Entity> owned;
    for (auto& [other, rows] : entities) {
        if (const auto& part = rows.get<Part>(); part && part->owner == entity) owned.push_back(other);
        if (rows.get<Aim>() == Aim{entity}) rows.get<Aim>() = Aim{};
        if (auto& pack = rows.get<Pack>()) std::erase(pack->friends, entity);
        if (rows.get<Tether>() == Tether{entity}) rows.get<Tether>().reset();
        if (gone_kind && rows.get<Wears>() == Wears{gone_kind->id}) rows.get<Wears>().reset();
    }
    for (const Entity part : owned) destroy(part);
    mend_locals([&](Entity other) { return alive(other); });
}

void NaiveWorld::mend_locals(const std::function<bool(Entity)>& lasts) {
    const auto is_gone = [&](Entity key) {
        return key && !(key.is_local() ? locals.contains(key) : lasts(key));
    };
    const auto has_lost_owner = [&](const auto& local) {
        return is_gone(local.second.template get<Part>().value_or(Part{}).owner);
    };
    while (std::erase_if(locals, has_lost_owner) != 0) continue;
    for (auto& [entity, rows] : locals) {
        if (auto& aim = rows.get<Aim>(); aim && is_gone(aim->target)) aim = Aim{};
        if (auto& wears = rows.get<Wears>(); wears && !kind(wears->kind)) wears.reset();
    }
}

bool NaiveWorld::has_waiting_state() const {
    return std::ranges::any_of(waiting, [](const Command& command) {
        Rows lasting = command.rows;
        lasting.get<Glow>().reset();
        lasting.get<Tether>().reset();
        return command.action == Command::Action::destroy || lasting != Rows{};
    });
}

bool NaiveWorld::run(const Command& command) {
    if (*command.reported) {
        if (command.action == Command::Action::spawn) destroy(command.entity);
        return true;
    }
    if (command.action == Command::Action::destroy) {
        destroy(command.entity);
        return true;
    }
    if (!alive(command.entity)) return false;
    Rows& rows = entities[command.entity];
    command.action == Command::Action::remove ? rows.remove(command.rows) : rows.add(command.rows);
    return true;
}

bool NaiveWorld::keeps_constraints(Entity entity, const Rows& written) const {
    const auto is_null_or_alive = [&](Entity target) { return !target || alive(target); };
    if (const auto& unit = written.get<Unit>()) {
        const auto is_rival = [&](const auto& other) {
            const std::optional<Unit>& rival = other.second.template get<Unit>();
            return other.first != entity && rival && rival->tag == unit->tag;
        };
        if (unit->hp < 0 || (unit->tag && std::ranges::any_of(entities, is_rival))) return false;
    }
    if (const auto& pack = written.get<Pack>(); pack && !std::ranges::all_of(pack->friends, is_null_or_alive))
        return false;
    const auto& part = written.get<Part>();
    const auto& aim = written.get<Aim>();
    const auto& wears = written.get<Wears>();
    return (!part || is_null_or_alive(part->owner)) && (!aim || is_null_or_alive(aim->target)) &&
           (!wears || kind(wears->kind)) && written.note.value_or(0) < note_limit;
}

bool NaiveWorld::keeps_constraints() const {
    return std::ranges::all_of(
        entities, [&](const auto& entry) { return keeps_constraints(entry.first, entry.second); });
}

Outcomes NaiveWorld::outcomes_of_apply(bool checks) const {
    NaiveWorld start = *this;
    start.waiting.clear();
    NaiveWorld with_all = start;
    std::vector<Command> dead;
    for (const Command& command : waiting) {
        if (!with_all.run(command)) dead.push_back(command);
    }
    if (!checks || with_all.keeps_constraints()) return {{with_all, dead}};
    Outcomes outcomes;
    list_outcomes(start, waiting, {}, outcomes);
    return outcomes;
}

std::vector<Entity> NaiveWorld::family_of(Entity head) const {
    const bool only_inactive = entities.at(head).prefab.has_value();
    std::vector<Entity> family = {head};
    for (std::size_t next = 0; next < family.size(); ++next) {
        for (const auto& [entity, rows] : entities) {
            const auto& part = rows.get<Part>();
            if (part && part->owner == family[next] && entity != head && (rows.inactive || !only_inactive))
                family.push_back(entity);
        }
    }
    return family;
}

Entity NaiveWorld::prefab(const std::string& name) const {
    const auto found =
        std::ranges::find_if(entities, [&](const auto& entry) { return entry.second.prefab == name; });
    return found != entities.end() ? found->first : Entity{};
}

Entity NaiveWorld::kind(int id) const {
    const auto found = std::ranges::find_if(
        entities, [&](const auto& entry) { return entry.second.template get<Kind>() == Kind{id}; });
    return found != entities.end() ? found->first : Entity{};
}

NaiveWorld NaiveWorld::restored(NaiveWorld past) const {
    const auto lasts = [&](Entity entity) {
        return alive(entity) && past.alive(entity) && births.at(entity) == past.births.at(entity);
    };
    for (auto& [entity, rows] : past.entities) {
        const Rows now = lasts(entity) ? entities.at(entity) : Rows{};
        const auto& tether = now.get<Tether>();
        rows.get<Glow>() = now.get<Glow>();
        rows.get<Tether>() = tether && lasts(tether->to) ? tether : std::nullopt;
    }
    past.waiting.clear();
    past.locals = locals;
    past.mend_locals(lasts);
    return past;
}

}  // namespace model
