// A loop whose pages are split among jobs.
#include <algorithm>
#include <atomic>
#include <deque>

#include <tabula/commands.hpp>
#include <tabula/detail/loop.hpp>

#include "rules/live_store.hpp"

namespace tabula::detail {

/// The workers of one thread's parallel loops.
class Team {
public:
    using RunShare = FunctionRef<void(Share, LoopCommands&)>;

    void run(LiveStore& live, Workspace& owner, std::span<const Term> terms, Commands* commands,
             RunShare run_share) {
        // Several shares for each thread even out their work, and long ones keep the prefetching going.
        constexpr std::size_t shares_per_thread = 16;
        const std::size_t share_size =
            std::clamp<std::size_t>(pages.size() / (live.jobs.threads() * shares_per_thread), 1, 16);
        outputs_.resize((pages.size() + share_size - 1) / share_size);
        const auto width = static_cast<unsigned>(std::min<std::size_t>(live.jobs.threads(), outputs_.size()));
        while (members_.size() < width) members_.emplace_back(live);

        std::atomic<std::size_t> next = 0;
        const auto take_shares = [&](unsigned index) {
            Member& member = members_[index];
            member.permit = {terms, true, owner.permit};
            const Zone zone(live.profiler, "parallel loop");
            const Reporter::Capture capture(*member.own.reporter, owner.reporter->system(), member.errors);
            for (std::size_t share = 0; (share = next.fetch_add(1)) < outputs_.size();) {
                const Marks before = member.marks();
                const Share left = Share(pages).subspan(share * share_size);
                run_share(left.first(std::min(share_size, left.size())), member.commands);
                outputs_[share] = {&member, before, member.marks()};
            }
        };
        const Finally emptied([&] {
            for (Member& member : members_) {
                member.commands.clear();
                member.errors.clear();
            }
        });
        live.jobs.run(width, [&](unsigned index) -> ThreadState& { return members_[index]; }, take_shares);

        for (const auto& [member, first, last] : outputs_) {
            for (std::size_t i = first.errors; i < last.errors; ++i)
                owner.reporter->report(member->errors[i]);
            if (commands != nullptr) member->commands.pass_on(first.commands, last.commands, *commands);
        }
    }

    SlotList pages;

private:
    struct Marks {
        std::size_t commands;
        std::size_t errors;
    };
    struct Member : Worker {
        using Worker::Worker;
        Marks marks() const { return {commands.size(), errors.size()}; }
        LoopCommands commands;
    };
    /// What one share left with the member that ran it.
    struct Output {
        Member* member;
        Marks first;
        Marks last;
    };

    std::deque<Member> members_;
    std::vector<Output> outputs_;
};

Status split_loop(HotState& hot, std::span<const Term> terms, Commands* commands,
                  FunctionRef<void(Share, LoopCommands&)> run_share) {
    Loop loop(hot, terms.data(), static_cast<unsigned>(terms.size()), nullptr);
    Workspace& workspace = *thread_state_of(hot).workspace;
    Team& team = made_once(workspace.team);
    team.pages.clear();
    while (loop.next_page()) team.pages.push_back(loop.page());
    team.run(live_store_of(hot), workspace, terms, commands, run_share);
    return loop.finish();
}

}  // namespace tabula::detail
