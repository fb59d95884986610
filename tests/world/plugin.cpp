#include "plugin.hpp"

tabula::Entity plugin_spawn(tabula::World& world, tabula::Entity from_host) {
    const tabula::Entity entity = world.spawn(test::Velocity{3, 4});
    world.set(entity, test::Position{world.find<test::Position>(from_host)->x * 10, 0});
    return entity;
}
