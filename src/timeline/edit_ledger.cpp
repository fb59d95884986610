#include "timeline/edit_ledger.hpp"

#include <algorithm>

namespace tabula::detail {

EditLedger::Stamp EditLedger::next_stamp() {
    if (now_.identity == nullptr) now_.identity = std::make_shared<char>();
    return now_.latest.end++;
}

bool EditLedger::descends_from(Stamp stamp) const {
    if (stamp >= now_.latest.first) return true;
    if (now_.earlier == nullptr) return false;
    const auto stamps = std::ranges::upper_bound(*now_.earlier, stamp, {}, &Stamps::end);
    return stamps != now_.earlier->end() && stamp >= stamps->first;
}

EditLedger::KeptSet& EditLedger::own_set() {
    if (std::exchange(is_shared_, false) && now_.kept != nullptr)
        now_.kept = std::make_shared<KeptSet>(*now_.kept);
    if (now_.kept == nullptr) now_.kept = std::make_shared<KeptSet>();
    return *now_.kept;
}

void EditLedger::add(std::shared_ptr<KeptKeys> kept) { own_set().insert(std::move(kept)); }

void EditLedger::remove(const std::shared_ptr<KeptKeys>& kept) {
    kept->is_given_up = true;
    own_set().erase(kept);
}

void EditLedger::give_up(const std::shared_ptr<KeptKeys>& kept, Keys* keys) {
    kept->is_given_up = true;
    if (keys == nullptr) may_have_given_up_ = true;
    if (keys == nullptr || now_.kept == nullptr || !now_.kept->contains(kept)) return;
    for (const Entity key : kept->keys) {
        if (keys->state(key.slot()) == KeyPage::retired)
            keys->set_free_state(key.slot(), Keys::successor(key));
    }
    remove(kept);
}

void EditLedger::free_given_up(Keys& keys) {
    if (!may_have_given_up_.exchange(false) || now_.kept == nullptr) return;
    for (const std::shared_ptr<KeptKeys>& kept : KeptSet(*now_.kept)) {
        if (kept->is_given_up) give_up(kept, &keys);
    }
}

std::vector<Entity> EditLedger::kept_keys() const {
    std::vector<Entity> all;
    if (now_.kept == nullptr) return all;
    for (const std::shared_ptr<KeptKeys>& kept : *now_.kept)
        all.insert(all.end(), kept->keys.begin(), kept->keys.end());
    return all;
}

EditLedger::Copy EditLedger::share() const {
    is_shared_ = true;
    return now_;
}

void EditLedger::go_back_to(const Copy& copy) {
    const bool is_own = copy.identity == now_.identity;
    now_.latest.first = now_.latest.end;
    now_.earlier = is_own ? copy.earlier : nullptr;
    if (is_own && copy.latest.first != copy.latest.end) {
        std::vector<Stamps> stamps = copy.earlier != nullptr ? *copy.earlier : std::vector<Stamps>();
        stamps.push_back(copy.latest);
        now_.earlier = std::make_shared<const std::vector<Stamps>>(std::move(stamps));
    }
    now_.kept = is_own ? copy.kept : nullptr;
    is_shared_ = true;
    may_have_given_up_ = true;
    if (is_own || copy.kept == nullptr) return;
    // Another world's edits cannot bring their keys back here.
    for (const std::shared_ptr<KeptKeys>& theirs : *copy.kept) {
        const auto ours = std::make_shared<KeptKeys>(theirs->keys);
        ours->is_given_up = true;
        add(ours);
    }
}

}  // namespace tabula::detail
