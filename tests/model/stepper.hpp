// Takes one random step at a time, on a world and on its naive model. A new feature adds a step here.
#pragma once

#include <deque>
#include <functional>
#include <span>
#include <stdexcept>

#include <tabula/sqlite.hpp>

#include "naive_log.hpp"
#include "naive_world.hpp"

namespace model {

using tabula::Status;

struct Disagreement : std::runtime_error {
    using std::runtime_error::runtime_error;
};

class Stepper {
public:
    /// `extras` are the things that may change no key or checksum: transient rows, local entities, indexes,
    /// threads and a recorder.
    Stepper(std::span<const std::uint8_t> choices, std::filesystem::path file, bool extras, std::string& log);

    /// Until the choices run out. Returns the checksum after each step, or throws a Disagreement.
    std::vector<std::uint64_t> run();

private:
    /// The world at some moment, with a snapshot or a save of it.
    struct Moment {
        NaiveWorld model;
        std::uint64_t checksum;
        tabula::Snapshot snapshot = {};
        bool restorable = true;
        tabula::Bytes save = {};
    };

    /// An edit, with the state rows before it and after it.
    struct Recorded {
        tabula::Edit edit;
        std::array<Entities, 2> sides;
        std::map<Entity, unsigned> births;
        NoteSchema note;
        /// Of its recording, or its last undo or redo.
        int mark;
    };

    /// A part, with the rows of its entities and of all those that were outside it.
    struct Copied {
        tabula::WorldPart part;
        Entities members;
        NaiveWorld source;
    };

    // Choosing, comparing and hooks (stepper.cpp)
    static void declare_constraints(tabula::World& world);
    void declare_rules();
    void declare_hooks();
    void declare_pack_hooks();
    void step();
    int below(std::size_t count);
    bool one_in(std::size_t count) { return below(count) == 1; }
    /// Mostly a live one. Never content, unless `any` is set.
    Entity some_entity(bool any = false);
    /// Calls `fn` with a state row of one of the game's types. Now and then it breaks a constraint.
    template <class Fn> void with_some_row(Fn fn);
    Unit some_unit();
    Pack some_pack();
    void say(const std::string& line);
    static void expect(bool holds, const std::string& what);
    /// Has the model try a change that must be whole or not at all, and expects the world's outcome.
    void mirror(const Status& outcome, const std::function<bool(NaiveWorld&)>& change);
    /// Moves what hooks have queued to the model's queue.
    void take_hook_commands();
    /// Either the local entities or the others.
    Entities read_world(bool locals = false);
    void compare();
    void compare_orders();
    bool in_scope() const { return transactions_ != 0 || in_begin_; }

    // Rows, commands, loops and SQL (row_steps.cpp)
    void spawn();
    void set_or_remove();
    void destroy();
    void toggle_inactive();
    void change_transient_rows();
    void change_content();
    void queue_command();
    void apply_commands();
    void run_loop();
    void write_one_unit();
    void send_or_receive();
    void run_sql();
    void change_packs_in_sql();
    void change_schema();
    void copy_family();
    void redefine_prefab();

    // Transactions and time (time_steps.cpp)
    void run_transaction();
    void run_between_begin_and_end();
    void take_snapshot();
    void restore();
    void record_or_rewind();
    void finish_restore(const Status& outcome, const Moment& moment);
    void save();
    void load();
    void apply_hook_commands_to_transient_rows();

    // Local entities, parts, edits and deltas (part_steps.cpp)
    void change_locals();
    /// Queues the spawn of a local entity that refers to those of waiting commands. It may give null.
    std::pair<Entity, Rows> queue_local_dependant();
    void copy_part();
    void merge_part();
    void record_edit();
    void undo_or_redo();
    /// `births` has those of the entities that have come back.
    void take_world_as_it_is(const std::map<Entity, unsigned>& births);
    void feed_follower();

    std::span<const std::uint8_t> choices_;
    std::filesystem::path file_;
    bool extras_;
    std::string& log_;
    std::vector<std::uint64_t> checksums_;

    NaiveWorld model_;
    /// Keys that have been alive in any timeline.
    std::vector<Entity> known_;
    /// Gives out serials and births.
    int counter_ = 0;
    int transactions_ = 0;
    bool in_begin_ = false;
    /// If not, the model cannot tell which commands a ROLLBACK would bring back.
    bool knows_what_was_skipped_ = true;
    std::deque<Moment> snapshots_;
    std::deque<Moment> saves_;
    std::map<std::uint64_t, Moment> frames_;
    std::deque<Copied> parts_;
    std::deque<Recorded> edits_;
    std::optional<tabula::World> follower_;
    tabula::Snapshot followed_;
    NoteSchema followed_note_;

    std::vector<Command> hook_commands_;
    /// The entities that have a Unit, as far as the hooks have heard.
    std::set<Entity> heard_;
    std::map<Entity, Pack> heard_packs_;
    std::string complaint_;
    /// After all that its hooks use, since its end fires them.
    tabula::World world_;
    tabula::EventReader<Alarm> alarms_{world_, "stepper"};
    /// Each step is a frame.
    std::optional<NaiveLog> recorded_;
};

template <class Fn> void Stepper::with_some_row(Fn fn) {
    switch (below(8)) {
    case 0: return fn(Name{"a name too long to fit in a string " + std::to_string(below(4))});
    case 1:
    case 2: return fn(Part{some_entity(true), ++counter_});
    case 3: return fn(Aim{some_entity(true)});
    case 4: return fn(Wears{below(3)});
    case 5: return fn(some_pack());
    default: return fn(some_unit());
    }
}

}  // namespace model
