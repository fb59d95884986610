#pragma once

#include "rows.hpp"

/// From a shared library built with hidden visibility. It uses Velocity and then Position.
[[gnu::visibility("default")]] tabula::Entity plugin_spawn(tabula::World& world, tabula::Entity from_host);

/// From another source file, which has a private struct of its own with the table name "secret".
tabula::Status set_other_secret(tabula::World& world, tabula::Entity entity);
