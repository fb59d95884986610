// What a world knows of its edits: which of them its state has come from, and which slots they keep.
//
// That is a fact about the state, so snapshots share it and a restore takes it back. Without it, an undo
// after a load or a restore could write to a stranger who has the same key, or free a slot that another edit
// keeps.
#pragma once

#include <atomic>
#include <memory>
#include <set>
#include <vector>

#include <tabula/detail/keys.hpp>

namespace tabula::detail {

/// Keys that an edit can bring back. Their slots are retired meanwhile.
struct KeptKeys {
    explicit KeptKeys(std::vector<Entity> kept) : keys(std::move(kept)) {}

    const std::vector<Entity> keys;
    /// Whether the edit has ended or turned. A snapshot from before then still has the slots retired.
    std::atomic<bool> is_given_up = false;
};

class EditLedger {
public:
    /// Each recording, undo and redo gets the next.
    using Stamp = std::uint64_t;
    struct Stamps {
        Stamp first = 0;
        Stamp end = 0;
    };
    using KeptSet = std::set<std::shared_ptr<KeptKeys>>;

    /// What a snapshot has of it. Nothing changes what it points to.
    struct Copy {
        /// Tells the ledger from those of other worlds. Null until there has been an edit.
        std::shared_ptr<const void> identity;
        /// The stamps that the state has come from, in order. The pointers may be null.
        std::shared_ptr<const std::vector<Stamps>> earlier;
        Stamps latest;
        std::shared_ptr<KeptSet> kept;
    };

    Stamp next_stamp();
    /// Whether the state has come from the one that had just got the stamp.
    bool descends_from(Stamp stamp) const;

    void add(std::shared_ptr<KeptKeys> kept);
    /// For keys that have come back.
    void remove(const std::shared_ptr<KeptKeys>& kept);
    /// Frees the slots, if they are kept in this state. With null `keys` it leaves that to `free_given_up`,
    /// and then any thread may call it.
    void give_up(const std::shared_ptr<KeptKeys>& kept, Keys* keys);
    /// Frees the slots that are kept for no edit any more.
    void free_given_up(Keys& keys);
    /// In no order.
    TABULA_API std::vector<Entity> kept_keys() const;

    Copy share() const;
    TABULA_API void go_back_to(const Copy& copy);
    /// For a state that comes from elsewhere.
    void forget_all() { go_back_to({}); }

private:
    KeptSet& own_set();

    Copy now_;
    /// Whether a snapshot may have `now_.kept`.
    mutable bool is_shared_ = false;
    std::atomic<bool> may_have_given_up_ = false;
};

}  // namespace tabula::detail
