// What a statement sees. A live world and a snapshot both offer one, so the binder and the operators need not
// know which they read.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>

#include "expr/function.hpp"
#include "rules/sql_transaction.hpp"
#include "sql/parse/lexer.hpp"
#include "timeline/recorded_past.hpp"
#include "timeline/timeline.hpp"

namespace tabula::detail {

/// Statements of a save that are kept for the next one and are not in force, each after its table's name.
using DormantRules = std::vector<std::pair<std::string, std::string>>;

struct Session {
    struct HostFunction : Function {
        std::string own_name;
        std::function<Value(std::span<const Value>)> body;
    };

    Session(Store& tables, LiveStore* changeable) : store(tables), live(changeable) {
        if (live != nullptr) transaction = std::make_unique<SqlTransaction>(*live, input);
    }
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() = default;

    /// Notes that something is passed over or, unless a console is reading, fails. `what` says why.
    Status leave_out(std::string_view what) const {
        if (input.notes == nullptr) return fail(ErrorCode::invalid, "{}", what);
        input.notes->push_back(fmt::format("{}, so it is left out", what));
        return {};
    }
    /// Whether a console is reading what looks like the dump of a SQLite file.
    bool reads_dump() const {
        return input.notes != nullptr && live != nullptr && transaction->references_are_off;
    }

    Status check_has_recording() const;
    /// Up to now.
    Result<std::shared_ptr<const RecordedPast>> recorded_past() const;
    /// Whether a frame would come from the recording. The history goes first, since a game's own queries may
    /// rest on it.
    bool is_recorded(std::uint64_t frame) const;
    /// It fails if `table` is given and was left out of the recording.
    TABULA_API Result<Snapshot> snapshot_at(std::uint64_t frame, std::string_view table = {}) const;

    Store& store;
    /// Null if it shows a snapshot, which can only be read.
    LiveStore* live;
    SqlLimits limits;
    SqlInput input;
    /// Null for a snapshot.
    std::unique_ptr<SqlTransaction> transaction;
    /// The tables that the dump which is being read has made, in lower case.
    std::set<std::string> tables_of_dump;
    /// The columns and indexes that a console has left out, in lower case.
    std::set<std::string> names_left_out;
    /// The table and the column that a value of the last INSERT did not fit.
    std::optional<std::pair<std::string, std::string>> misfit;
    /// Where the last error lies in its statement's text, if it has a place.
    std::optional<TextPlace> error_place;

    DormantRules dormant_rules;

    /// What AS OF FRAME can read.
    std::function<std::span<const History::Frame>()> frames = [] {
        return std::span<const History::Frame>();
    };
    /// Null if the world has none.
    std::shared_ptr<RecordingSource> recording;
    /// If they are set, they add the rows of tabula_systems and tabula_breaks.
    std::function<void(ResultSet&)> list_systems;
    std::function<void(ResultSet&)> list_breaks;
    /// A later one hides an earlier namesake, which a prepared statement may still hold.
    std::list<HostFunction> functions;
    /// For a snapshot: the rows of its world's catalog tables, where those have been copied.
    std::map<std::string, ResultSet> catalog;
    /// Where patches run, an enum's column takes any value. This gives the enum that it was, or null.
    std::function<const Column*(const Schema&, const Column&)> former_enum;
    /// What random() goes on from. It is no part of the world's state.
    std::uint64_t random = 0;
};

/// If any of these names is a view's, adds every name that a view has in it.
TABULA_API void add_names_in_views(const Views& views, std::set<std::string>& names);

/// Tables that borrow a snapshot's pages, and a session on them.
class SnapshotReader {
public:
    /// Call it once.
    void show(Snapshot snapshot) {
        shown_ = std::move(snapshot);
        for (const FrozenTable& table : state_of(shown_).store.tables) store_.borrow(table);
        if (store_.find("inactive") == nullptr) store_.add(*make_schema(row_type<Inactive>)).ok();
        store_.views = state_of(shown_).views;
    }
    Session& session() { return session_; }

private:
    Snapshot shown_;
    Store store_{nullptr, 0};
    Session session_{store_, nullptr};
};

}  // namespace tabula::detail
