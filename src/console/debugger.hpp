// Holds a game between its frames, when a console asks for that or a break's query has a row.
#pragma once

#include <list>

#include "sql/run/prepared.hpp"
#include "world/core.hpp"

namespace tabula::detail {

/// Only the world's thread uses it.
class Debugger final : CauseListener {
public:
    TABULA_API static Debugger& of(Core& core);
    explicit Debugger(Core& core);

    /// Call these two between frames, and answer consoles between them. The second gives whether a frame
    /// runs.
    TABULA_API void end_frame();
    TABULA_API bool begin_frame();
    /// What that last gave.
    bool is_running() const { return is_running_; }
    /// How many frames it has let run, or is about to.
    std::uint64_t frames_begun() const { return frames_; }
    unsigned steps_left() const { return steps_; }
    /// The last that has ended, as the recorder or else the history numbers it.
    std::uint64_t last_frame() const;

    /// Fails unless the game asks before each frame.
    Status check_polled() const;
    TABULA_API void pause(bool paused, unsigned steps = 0);
    bool is_paused() const { return is_paused_; }

    /// Returns its number. A break pauses the game once, and is then only listed.
    Result<std::uint64_t> add_break(std::string_view sql);
    /// Without a number, all of them.
    Status remove_break(std::optional<std::uint64_t> number);

    /// While there are any, they call `begin_frame`, and a console does not.
    unsigned servers = 0;

private:
    struct Break {
        std::uint64_t number;
        std::string text;
        /// Null once it has had a row, or has failed.
        std::unique_ptr<Prepared> query;
        /// The one after which it had the row. Empty if it had one when it was set.
        std::string cause = {};
        /// The one after which the game paused.
        std::optional<std::uint64_t> frame = {};
        std::optional<Error> error = {};
    };

    void after(std::string_view cause) override;
    void test(Break& tested, std::string_view cause);
    void listen_if_needed();
    void list_breaks(ResultSet& result) const;

    Core& core_;
    std::uint64_t frames_ = 0;
    bool is_polled_ = false;
    bool is_paused_ = false;
    bool is_running_ = false;
    unsigned steps_ = 0;
    std::list<Break> breaks_;
    std::uint64_t breaks_set_ = 0;
    bool is_testing_ = false;
};

}  // namespace tabula::detail
