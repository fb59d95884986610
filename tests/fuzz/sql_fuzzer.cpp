// libFuzzer's entry point: any text through the console, after which the world must be intact.
#include <cstdlib>

#include "../rows.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace test;
    World world({.max_entities = 1 << 16});
    world.set_sql_limits({.seconds = 0.05, .bytes = 1 << 24});
    world.define<Velocity, Frozen, Clock>();
    for (int i = 0; i < 5; ++i)
        world.spawn(Health{i, i % 2}, Position{static_cast<float>(i), 1}, Label{"orc"});
    world.index(&Health::team);
    const std::string_view text(reinterpret_cast<const char*>(data), size);
    Console console(world, {static_cast<Format>(size % 3)});
    console.feed(text);
    console.finish();
    console.complete(text);
    if (!world.check_integrity()) std::abort();
    return 0;
}
