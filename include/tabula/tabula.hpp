// All that a game needs of the core library. Saves are in <tabula/sqlite.hpp>, the server is in
// <tabula/remote.hpp>, and the maker of headers in <tabula/codegen.hpp>. Whatever is in tabula::detail, or
// needs one of its types to be named, may change in any release.
#pragma once

#include <tabula/console.hpp>
#include <tabula/detail/x11.hpp>
#include <tabula/schedule.hpp>
#include <tabula/world.hpp>

/// All of Tabula. Start from `World`.
namespace tabula {}
