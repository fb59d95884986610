#include "harness.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <random>

namespace bench {
namespace {

using Clock = std::chrono::steady_clock;

struct Samples {
    std::vector<double> times;
    std::vector<double> allocations;
};

void run_once(const Side& side, Samples& samples) {
    side.prepare();
    const std::size_t allocations_before = allocations_so_far();
    const Clock::time_point start = Clock::now();
    side.run();
    const Clock::time_point end = Clock::now();
    samples.allocations.push_back(static_cast<double>(allocations_so_far() - allocations_before));
    samples.times.push_back(std::chrono::duration<double, std::nano>(end - start).count());
}

}  // namespace

double median(std::vector<double> samples) {
    std::ranges::sort(samples);
    return samples[samples.size() / 2];
}

Figures race(const Side& tabula, const std::vector<Side>& baselines, std::size_t units) {
    constexpr std::size_t fewest_rounds = 7;
    constexpr std::size_t most_rounds = 501;
    std::vector<const Side*> sides = {&tabula};
    for (const Side& baseline : baselines) sides.push_back(&baseline);
    Samples warm_up;
    for (const Side* side : sides) run_once(*side, warm_up);

    std::vector<Samples> samples(sides.size());
    const Clock::time_point deadline = Clock::now() + std::chrono::seconds(1);
    for (std::size_t round = 0; round < fewest_rounds || (round < most_rounds && Clock::now() < deadline);
         ++round) {
        for (std::size_t i = 0; i < sides.size(); ++i) run_once(*sides[i], samples[i]);
    }

    double best = HUGE_VAL;
    for (std::size_t i = 1; i < sides.size(); ++i) {
        expect_same(tabula.answer(), sides[i]->answer());
        best = std::min(best, median(samples[i].times));
    }
    return {median(samples[0].times) / static_cast<double>(units), best / static_cast<double>(units),
            median(samples[0].allocations)};
}

void expect_same(double tabula, double baseline) {
    // The sides may add up their rows in different orders.
    if (std::abs(tabula - baseline) <= 1e-9 * std::abs(baseline)) return;
    fmt::print(stderr, "error: Tabula computed {} and the baseline {}\n", tabula, baseline);
    std::exit(1);
}

std::size_t heap_bytes() {
    const auto info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

std::vector<std::uint32_t> shuffled(std::size_t count, unsigned seed) {
    std::vector<std::uint32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), std::mt19937(seed));
    return order;
}

}  // namespace bench
