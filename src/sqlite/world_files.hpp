// What saves and imports share.
#pragma once

#include <string>

#include "world/core.hpp"

namespace tabula::detail {

/// "TBLA", which marks a save.
inline constexpr std::int64_t application_id = 0x54424C41;
/// "TBLR", which marks a recording.
inline constexpr std::int64_t recording_application_id = 0x54424C52;
/// The latest of saves. Version 2 adds nested columns, flags, and further clauses of references. A save that
/// has none of them is written as version 1.
inline constexpr std::int64_t format_version = 2;

template <class Options> Status check_not_cancelled(const Options& options) {
    if (options.cancel == nullptr || !*options.cancel) return {};
    return fail(ErrorCode::cancelled, "it was cancelled");
}

/// Tells a job's options how far it has come, and fails if they ask it to stop.
template <class Options> Status report_progress(const Options& options, double fraction) {
    if (options.progress) options.progress(fraction);
    return check_not_cancelled(options);
}

/// Runs `fn(core)` as `checked` does. Its error says what could not be done, and to which file.
template <class Fn>
auto attempt(const World& world, std::string_view action, const std::string& file, Fn fn) {
    return checked(core_of(world), [&](Core& core) {
        auto outcome = fn(core);
        return outcome ? std::move(outcome)
                       : within(fmt::format("cannot {} {}", action, file), outcome.error());
    });
}

}  // namespace tabula::detail
