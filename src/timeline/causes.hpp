// Who is changing the world: a system, a console, a load, a restore, or else the game itself.
//
// Nothing is done for each write. Instead, whenever the cause changes, a recorder copies the pages that have
// been written, and breaks run their queries. With neither, a change of cause costs one test.
#pragma once

#include <optional>
#include <string>

#include "rules/live_store.hpp"

namespace tabula {
class Schedule;
}

namespace tabula::detail {

inline constexpr std::string_view game_cause = "game";

/// Where in a recording a snapshot was taken.
struct RecordedMoment {
    /// It stands for the recorder. Null if none was running.
    std::shared_ptr<const void> recorder;
    /// The last frame that had ended.
    std::uint64_t frame = 0;
    /// Empty in a gap.
    std::optional<std::uint64_t> moment;
};

/// A recorder's side on the world's thread.
class ChangeTap {
public:
    /// Puts all that has changed since the last call down to `cause`.
    virtual void take(std::string_view cause, bool is_being_written) = 0;
    /// The same for one of several systems that have overlapped, and the tables that it may have written.
    /// They count in the order of `place`, before whatever is taken next.
    virtual void take_overlapped(std::size_t place, std::string_view system,
                                 std::span<const Term> tables) = 0;
    virtual void frame_has_run(const Schedule& schedule) = 0;
    virtual RecordedMoment now() const = 0;
    /// After the changes of a restore have been taken.
    virtual void gone_back_to(const RecordedMoment& moment) = 0;

protected:
    ~ChangeTap() = default;
};

/// Looks at the world after each cause, while it is at rest.
class CauseListener {
public:
    virtual void after(std::string_view cause) = 0;

protected:
    ~CauseListener() = default;
};

/// Returns `fn()`, and calls `after()` even if that throws, since a system that throws is the one to be
/// found.
template <class Fn, class After> auto run_and_then(const Fn& fn, const After& after) {
    Finally thrown([&] { after(); });
    auto outcome = fn();
    thrown.dismiss();
    after();
    return outcome;
}

class Causes {
public:
    explicit Causes(const LiveStore& live) : live_(live) {}

    /// Runs `fn()`, whose changes are those of `cause`, and returns what it does.
    template <class Fn> auto put_down_to(std::string_view cause, Fn fn) {
        settle();
        return go_on_as(cause, fn);
    }
    /// The same, where nothing has changed since `settle`.
    template <class Fn> auto go_on_as(std::string_view cause, Fn fn) {
        if (!is_watched()) return fn();
        std::string outer = std::exchange(current_, cause);
        ++depth_;
        const Finally as_before([&] {
            --depth_;
            current_ = std::move(outer);
        });
        return run_and_then(fn, [&] { settle(); });
    }
    /// The cause from now on, until `end_marks` or the end of the `put_down_to` that it is in.
    void mark(std::string_view cause) {
        settle();
        current_ = cause;
    }
    void end_marks() {
        settle();
        if (depth_ == 0) current_ = game_cause;
    }

    /// Ends a stretch of the present cause.
    void settle() {
        if (is_watched()) tell();
    }
    /// The same for the recorder alone.
    TABULA_API void take() const;

    ChangeTap* tap = nullptr;
    /// While there is one, no systems overlap.
    CauseListener* listener = nullptr;

private:
    bool is_watched() const {
        return (tap != nullptr || listener != nullptr) && live_.running_jobs == nullptr;
    }
    TABULA_API void tell();

    const LiveStore& live_;
    std::string current_{game_cause};
    unsigned depth_ = 0;
};

/// Whether a loop or a callback that writes is running.
TABULA_API bool is_being_written(const LiveStore& live);

}  // namespace tabula::detail
