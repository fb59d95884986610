// A small game's tables, and what Tabula should make of each change to them, worked out on a map of structs.
//
// Nothing here has an index, a journal or a page. A change is undone by keeping a copy of the whole value.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include <tabula/tabula.hpp>

namespace model {

using tabula::Entity;

/// `hp` is not negative, and `tag` is unique.
struct Unit {
    int hp = 0;
    std::optional<int> tag;
    bool operator==(const Unit&) const = default;
};
struct Name {
    std::string text;
    bool operator==(const Name&) const = default;
};
/// Its entity is destroyed with its owner. No two parts of one owner have the same `serial`.
struct Part {
    Entity owner;
    int serial = 0;
    bool operator==(const Part&) const = default;
};
/// It is set to null when its target goes.
struct Aim {
    Entity target;
    bool operator==(const Aim&) const = default;
};
/// Content, with a unique `id`. Its entities have no other rows.
struct Kind {
    int id = 0;
    bool operator==(const Kind&) const = default;
};
/// The row goes with its kind.
struct Wears {
    int kind = 0;
    bool operator==(const Wears&) const = default;
};
/// A friend that goes is erased from the list.
struct Pack {
    std::vector<Entity> friends;
    std::map<std::string, std::variant<int, std::vector<float>>> goods;
    bool operator==(const Pack&) const = default;
};
struct Alarm {
    int number = 0;
};
struct Glow {
    int colour = 0;
    bool operator==(const Glow&) const = default;
};
/// The row goes with its target.
struct Tether {
    Entity to;
    bool operator==(const Tether&) const = default;
};

TABULA_TABLE(Unit, "unit", hp, tag);
TABULA_TABLE(Name, "name", text);
TABULA_TABLE(Part, "part", owner, serial);
TABULA_TABLE(Aim, "aim", target);
TABULA_TABLE(Kind, tabula::content("kind"), id);
TABULA_TABLE(Wears, "wears", kind);
TABULA_AUTO(Pack, "pack");
TABULA_EVENT(Alarm, "alarm");
TABULA_TABLE(Glow, tabula::transient("glow"), colour);
TABULA_TABLE(Tether, tabula::transient("tether"), to);

/// One entity's.
struct Rows {
    template <class... Row> using Maybe = std::tuple<std::optional<Row>...>;

    template <class Row> static Rows of(Row row) {
        Rows rows;
        rows.get<Row>() = std::move(row);
        return rows;
    }
    template <class Row> std::optional<Row>& get() { return std::get<std::optional<Row>>(typed); }
    template <class Row> const std::optional<Row>& get() const { return std::get<std::optional<Row>>(typed); }
    /// Takes each row that `other` has.
    void add(const Rows& other);
    /// Loses each row that `other` has.
    void remove(const Rows& other);
    bool operator==(const Rows&) const = default;

    Maybe<Unit, Name, Part, Aim, Kind, Wears, Glow, Tether, Pack> typed;
    /// In the run-time table `note`, where it is below `note_limit`.
    std::optional<int> note;
    std::optional<std::string> prefab;
    bool inactive = false;
};
inline constexpr int note_limit = 200;

using Entities = std::map<Entity, Rows>;

/// What SQL has made of the table `note`.
struct NoteSchema {
    bool exists = true;
    std::string column = "amount";
    bool has_extra_column = false;
    bool operator==(const NoteSchema&) const = default;
};

struct Command {
    enum class Action : std::uint8_t { spawn, set, remove, destroy };
    Action action;
    Entity entity;
    Rows rows = {};
    /// An undo does not take this back, so every copy of the command shares it.
    std::shared_ptr<bool> reported = std::make_shared<bool>(false);
};

struct NaiveWorld {
    bool has_waiting_state() const;
    bool alive(Entity entity) const { return entities.contains(entity); }
    /// Returns false if the key has been alive before in this timeline.
    bool spawn(Entity entity, Rows rows, unsigned birth);
    /// With all that follows from it.
    void destroy(Entity entity);
    /// Returns false if it is skipped because its entity is dead.
    bool run(const Command& command);

    /// Whether the entity's rows, in the tables that `written` has, keep the constraints.
    bool keeps_constraints(Entity entity, const Rows& written) const;
    bool keeps_constraints() const;

    /// Each way in which applying the waiting commands may end, and which are skipped on that way. A command
    /// may be skipped only if it breaks a constraint at its turn, and only if the batch as a whole does.
    std::vector<std::pair<NaiveWorld, std::vector<Command>>> outcomes_of_apply(bool checks) const;

    /// The entity and all that it owns.
    std::vector<Entity> family_of(Entity head) const;
    /// Null if there is none.
    Entity prefab(const std::string& name) const;
    Entity kind(int id) const;

    /// What a restore of `past` makes of this world.
    NaiveWorld restored(NaiveWorld past) const;

    /// Has the local entities' references act on each entity that does not last.
    void mend_locals(const std::function<bool(Entity)>& lasts);

    Entities entities;
    /// A number for each recording, undo and redo that this state has come from.
    std::set<int> edit_marks;
    /// They have rows of `Part`, `Aim` and `Wears`.
    Entities locals;
    /// Tells apart the entities that have had one key in different timelines.
    std::map<Entity, unsigned> births;
    std::set<Entity> ever_alive;
    NoteSchema note;
    std::vector<Command> waiting;
    /// The numbers of the events that have not been received.
    std::vector<int> alarms;
};

}  // namespace model
