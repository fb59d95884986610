// Two peers in one process, which predict each other's inputs, and restore and replay when they were wrong.
// Each has sparks of its own, as local entities. A spectator joins late, and follows by deltas alone.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "asteroids.hpp"
#include "games.hpp"

namespace demo::rollback {
namespace {

using namespace tabula;
using asteroids::Match;

constexpr std::uint64_t longest_delay = 8;
constexpr std::uint64_t spectator_joins_at = 20;
constexpr std::size_t kept_frames = longest_delay + 4;

/// Stand-ins for two players, who hold their buttons for a few frames, and for the network between them.
std::uint8_t buttons_at(const Match& match, unsigned player, std::uint64_t frame) {
    return static_cast<std::uint8_t>(Random(match.seed * 977 + (frame + player) / 7 * 2 + player).next() %
                                     64);
}
std::uint64_t arrival_of(const Match& match, unsigned player, std::uint64_t frame) {
    return frame + Random(match.seed * 613 + frame * 2 + player).next() % (longest_delay + 1);
}

struct Spark {
    int frames_left;
};
TABULA_AUTO(Spark, transient("spark"));

/// An asteroid bursts into so many sparks. They have bodies, and so move with everything else.
Status add_sparks(World& world, Schedule& schedule, int count) {
    schedule.add("fade", [](Query<Spark> sparks, Commands& commands) {
        for (auto [entity, spark] : sparks) {
            if (--spark.frames_left <= 0) commands.destroy(entity);
        }
    });
    const auto burst = [count, random = Random(static_cast<std::uint64_t>(count))](
                           World& own, Entity, const asteroids::Asteroid&, const LastRows& rows) mutable {
        const asteroids::Body* body = rows.find<asteroids::Body>();
        for (int i = 0; i < count && body != nullptr; ++i) {
            own.commands().spawn_local(
                asteroids::Body{body->x, body->y, random.between(-1, 1), random.between(-1, 1)}, Spark{90});
        }
    };
    return world.on_destroy<asteroids::Asteroid>(burst);
}

/// One player's machine. The history's frame n is the world before the inputs of frame n.
class Peer {
public:
    Peer(World& world, Schedule& schedule, unsigned player)
        : world_(world), schedule_(schedule), player_(player), confirmed_(match().frame) {
        world_.history().keep(kept_frames);
        world_.history().record(confirmed_);
    }

    /// Takes the other player's inputs that have arrived by `now`. If one was guessed wrongly, it goes back
    /// and replays.
    Status receive(std::uint64_t now) {
        const std::uint64_t present = match().frame;
        std::uint64_t first_wrong = present;
        for (; confirmed_ < present && arrival_of(match(), 1 - player_, confirmed_) <= now; ++confirmed_) {
            latest_ = buttons_at(match(), 1 - player_, confirmed_);
            if (std::exchange(theirs_[confirmed_ % kept_frames], latest_) != latest_)
                first_wrong = std::min(first_wrong, confirmed_);
        }
        if (first_wrong == present) return {};
        Status status = world_.history().rewind(first_wrong);
        for (; status && match().frame < present; ++replayed) status = simulate();
        return status;
    }

    /// Runs one frame, guessing that the other player still holds the same buttons.
    Status simulate() {
        const std::uint64_t frame = match().frame;
        if (frame >= confirmed_) theirs_[frame % kept_frames] = latest_;
        asteroids::Inputs inputs{};
        inputs.player[player_] = buttons_at(match(), player_, frame);
        inputs.player[1 - player_] = theirs_[frame % kept_frames];
        world_.set(inputs);
        Status status = schedule_.run();
        world_.history().record(frame + 1);
        return status;
    }

    /// The history up to this frame rests on no guess.
    std::uint64_t confirmed() const { return confirmed_; }
    const Match& match() const { return *world_.find<Match>(); }

    std::uint64_t replayed = 0;

private:
    World& world_;
    Schedule& schedule_;
    unsigned player_;
    std::uint64_t confirmed_;
    std::uint8_t latest_ = 0;
    std::array<std::uint8_t, kept_frames> theirs_ = {};
};

class Rollback final : public Game {
public:
    using Game::Game;

    Status install() override {
        if (Status status = asteroids::install(world, schedule); !status) return status;
        if (Status status = asteroids::install(spectator_, spectator_schedule_); !status) return status;
        if (Status status = asteroids::install(other_, other_schedule_); !status) return status;
        if (Status status = add_sparks(world, schedule, 12); !status) return status;
        other_schedule_
            .add("desync",
                 [](Query<asteroids::Weapon> weapons) {
                     weapons.limit(1).each([](asteroids::Weapon& weapon) { ++weapon.reload; });
                 })
            .when([at = settings.desync](const Match& match) { return match.frame == at; });
        return add_sparks(other_, other_schedule_, 5);
    }
    Status populate() override { return asteroids::populate(world, settings); }

    bool uses_history() const override { return true; }

    Result<std::vector<Machine>> peers() override {
        if (Status joined = join(); !joined) return joined;
        return std::vector<Machine>{{&schedule, [this] { return peers_[0].match().frame; }},
                                    {&other_schedule_, [this] { return peers_[1].match().frame; }}};
    }

    Status play_frame() override {
        if (Status joined = join(); !joined) return joined;
        for (Peer& peer : peers_) {
            if (Status status = peer.simulate(); !status) return status;
        }
        return exchange(peers_[0].match().frame - 1);
    }

    Status finish() override {
        if (peers_.empty()) return {};
        Status status = exchange(peers_[0].match().frame + longest_delay);
        if (status)
            fmt::print(stderr, "the peers agree up to frame {}, and replayed {} frames\n", compared_ - 1,
                       peers_[0].replayed + peers_[1].replayed);
        if (status)
            fmt::print(stderr, "they have {} and {} sparks of their own\n",
                       world.query<const Spark>().count(), other_.query<const Spark>().count());
        if (status && bytes_sent_ != 0)
            fmt::print(stderr, "the spectator has the checksum {:016x}, from {} bytes of deltas\n",
                       spectator_.checksum(), bytes_sent_);
        return status;
    }

private:
    /// The second player joins with a snapshot of the first one's world.
    Status join() {
        if (!peers_.empty()) return {};
        if (Status joined = other_.restore(world.snapshot()); !joined) return joined;
        peers_.emplace_back(world, schedule, 0);
        peers_.emplace_back(other_, other_schedule_, 1);
        compared_ = peers_[0].confirmed();
        return {};
    }

    Status exchange(std::uint64_t now) {
        for (Peer& peer : peers_) {
            if (Status status = peer.receive(now); !status) return status;
        }
        for (; compared_ <= std::min(peers_[0].confirmed(), peers_[1].confirmed()); ++compared_) {
            const Snapshot ours = *world.history().at(compared_);
            const Snapshot theirs = *other_.history().at(compared_);
            if (ours.checksum() == theirs.checksum()) {
                if (Status shown = show_to_spectator(ours); !shown) return shown;
                continue;
            }
            std::string message = fmt::format("the peers disagree at frame {}:", compared_);
            for (const Difference& cell : diff(ours, theirs, 10)) {
                message += fmt::format("\n  {}, entity {}: {} is {} and {}", cell.table, cell.entity.id(),
                                       cell.column, cell.before.as_text(), cell.after.as_text());
            }
            return Error{ErrorCode::mismatch, message};
        }
        return {};
    }

    /// The first delta starts from an empty snapshot, and so has the whole state.
    Status show_to_spectator(const Snapshot& agreed) {
        if (compared_ < spectator_joins_at) return {};
        const Result<Bytes> packet = make_delta(std::exchange(shown_, agreed), agreed);
        if (!packet) return packet.error();
        bytes_sent_ += packet->size();
        return spectator_.apply_delta(*packet);
    }

    World spectator_;
    /// It is never run.
    Schedule spectator_schedule_{spectator_};
    Snapshot shown_;
    std::size_t bytes_sent_ = 0;
    World other_{{.threads = settings.threads}};
    Schedule other_schedule_{other_};
    std::vector<Peer> peers_;
    /// The first frame whose checksums have not been compared.
    std::uint64_t compared_ = 0;
};

}  // namespace

std::unique_ptr<Game> make(const Settings& settings) { return std::make_unique<Rollback>(settings); }

}  // namespace demo::rollback
