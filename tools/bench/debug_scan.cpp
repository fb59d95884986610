// Built with -O0. Its rows and entity type are its own, so that the linker cannot hand either side
// an optimised copy of a template from another file.
#include "debug_scan.hpp"

#include <entt/entity/registry.hpp>

#include "rows.hpp"

namespace bench {
namespace {

struct Place {
    float x, y;
};
struct Speed {
    float x, y;
};
TABULA_TABLE(Place, "place", x, y);
TABULA_TABLE(Speed, "speed", x, y);

enum class Id : std::uint32_t {};
using Registry = entt::basic_registry<Id>;

}  // namespace

Figures scan_debug(std::size_t count) {
    tabula::World world;
    Registry viewed;
    Registry grouped;
    grouped.group<Place, Speed>();
    for (std::size_t i = 0; i < count; ++i) {
        const Place place{position_of(i).x, position_of(i).y};
        const Speed speed{velocity_of(i).x, velocity_of(i).y};
        world.spawn(place, speed);
        for (Registry* registry : {&viewed, &grouped}) {
            const Id entity = registry->create();
            registry->emplace<Place>(entity, place);
            registry->emplace<Speed>(entity, speed);
        }
    }
    const auto step = [dt = time_step()](Place& p, const Speed& v) {
        p.x += v.x * dt;
        p.y += v.y * dt;
    };
    const auto sum = [](auto query) {
        double total = 0;
        query.each([&](const Place& p) { total += double{p.x} + p.y; });
        return total;
    };
    return race(
        {[&] { world.query<Place, const Speed>().each(step); },
         [&] { return sum(world.query<const Place>()); }},
        {{[&] { viewed.view<Place, const Speed>().each(step); }, [&] { return sum(viewed.view<Place>()); }},
         {[&] { grouped.group<Place, Speed>().each(step); }, [&] { return sum(grouped.view<Place>()); }}},
        count);
}

}  // namespace bench
