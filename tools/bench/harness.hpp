// Times Tabula and its baselines in turn, and checks that they agree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

/// One contestant. Only `run` is timed.
struct Side {
    std::function<void()> run;
    /// A digest of what the runs so far have computed.
    std::function<double()> answer;
    std::function<void()> prepare = [] {};
};

struct Figures {
    double tabula;
    double baseline;
    /// How often Tabula's median run took memory from the heap.
    double allocations = 0;
};

/// Median nanoseconds for each of the `units` in a run. The baseline is the best of those given.
/// Ends the program if any side's answer differs from Tabula's.
Figures race(const Side& tabula, const std::vector<Side>& baselines, std::size_t units);

double median(std::vector<double> samples);
void expect_same(double tabula, double baseline);

/// The heap that is in use, with the allocator's own overhead.
std::size_t heap_bytes();
/// By the calling thread.
std::size_t allocations_so_far();

/// 0 to count - 1 in an order that depends only on `seed`.
std::vector<std::uint32_t> shuffled(std::size_t count, unsigned seed = 1);

struct Workload {
    std::string name;
    std::string_view unit;
    std::string_view baseline;
    double target;
    std::size_t entities;
    std::function<Figures(std::size_t entities)> run;
};

inline constexpr double no_target = 0;
inline constexpr std::size_t million = 1'000'000;

std::vector<Workload> game_loop_workloads();
std::vector<Workload> game_row_workloads();
std::vector<Workload> game_relation_workloads();
std::vector<Workload> game_space_workloads();
std::vector<Workload> member_workloads();
std::vector<Workload> part_workloads();
std::vector<Workload> recording_workloads();
std::vector<Workload> rule_workloads();
std::vector<Workload> scan_workloads();
std::vector<Workload> small_world_workloads();
std::vector<Workload> change_workloads();
std::vector<Workload> sql_workloads();
std::vector<Workload> relation_workloads();
std::vector<Workload> distance_workloads();
std::vector<Workload> time_workloads();
std::vector<Workload> file_workloads();
std::vector<Workload> compile_workloads();
std::vector<Workload> remote_workloads();

}  // namespace bench
