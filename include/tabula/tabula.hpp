// Everything in the core library. Saves are in <tabula/sqlite.hpp>, and the server in <tabula/remote.hpp>.
// Whatever is in tabula::detail, or needs one of its types to be named, may change in any release.
#pragma once

#include <tabula/console.hpp>
#include <tabula/detail/x11.hpp>
#include <tabula/schedule.hpp>
#include <tabula/world.hpp>

/// All of Tabula. Start from `World`.
namespace tabula {}
