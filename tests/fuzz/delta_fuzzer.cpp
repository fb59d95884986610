// libFuzzer's entry point: changes to a delta, which is then sealed again so that they are read. A follower
// must reach the checksum that the delta names, or else stay as it was.
#include <cstdlib>

#include "../members/zoo.hpp"
#include "sealed.hpp"

namespace {

using namespace tabula;

struct Link {
    Entity to;
    int number = 0;
    std::string name;
};
struct Tick {
    double time = 0;
};
TABULA_AUTO(Link, "link");
TABULA_AUTO_SINGLETON(Tick, "tick");

void set_up(World& world) {
    world.define<Link, Tick, zoo::Zoo>();
    world.reference(&Link::to, OnDelete::destroy_entity);
    world.unique(&Link::number);
    Entity last;
    for (int number = 0; number < 8; ++number)
        last = world.spawn(Link{number % 2 == 0 ? Entity{} : last, number, "a"});
    world.spawn(zoo::Zoo{});
}

/// One from the state that `set_up` gives, and one that is whole.
std::array<Bytes, 2> true_deltas() {
    World world;
    set_up(world);
    const Snapshot before = world.snapshot();
    world.destroy(world.lookup(&Link::number, 0));
    world.remove<Link>(world.lookup(&Link::number, 7));
    world.set(world.lookup(&Link::number, 2), Link{{}, 20, "b"});
    world.spawn(Link{{}, 0, "c"}, zoo::Zoo{});
    world.spawn(Link{{}, 1, "d"});
    world.set(Tick{1});
    return {*make_delta(before, world.snapshot()), *make_delta({}, world.snapshot())};
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const std::array<Bytes, 2> deltas = true_deltas();
    if (size == 0) return 0;
    World world;
    set_up(world);
    const std::uint64_t before = world.checksum();
    if (world.apply_delta(std::as_bytes(std::span(data, size))).ok()) return 0;
    const Bytes delta = fuzz::changed_and_sealed(deltas[data[0] % 2], {data + 1, size - 1});
    const bool is_applied = world.apply_delta(delta).ok();
    if (size < 5 && !is_applied) std::abort();
    if (world.checksum() != (is_applied ? read_delta_checksums(delta)->after : before) ||
        !world.check_integrity())
        std::abort();
    return 0;
}
