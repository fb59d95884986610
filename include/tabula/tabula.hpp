// Everything in the core library. Saving and loading are in <tabula/sqlite.hpp>.
#pragma once

#include <tabula/console.hpp>
#include <tabula/schedule.hpp>
#include <tabula/world.hpp>
