#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <string>

#include "harness.hpp"

namespace {

std::vector<bench::Workload> all_workloads() {
    std::vector<bench::Workload> all;
    for (const auto group :
         {bench::game_loop_workloads, bench::game_row_workloads, bench::game_relation_workloads,
          bench::game_space_workloads, bench::member_workloads, bench::part_workloads,
          bench::recording_workloads, bench::rule_workloads, bench::scan_workloads,
          bench::small_world_workloads, bench::change_workloads, bench::distance_workloads,
          bench::relation_workloads, bench::sql_workloads, bench::time_workloads, bench::file_workloads,
          bench::remote_workloads, bench::compile_workloads}) {
        for (const bench::Workload& workload : group()) all.push_back(workload);
    }
    return all;
}

void report(const bench::Workload& workload, bench::Figures figures, bool json) {
    const double ratio = figures.tabula / figures.baseline;
    if (json) {
        fmt::print(R"({{"workload":"{}","tabula":{:.4g},"baseline":{:.4g},"unit":"{}"}})"
                   "\n",
                   workload.name, figures.tabula, figures.baseline, workload.unit);
    } else {
        const bool judged = workload.target != bench::no_target;
        const char* verdict = ratio <= workload.target ? "met" : "MISSED";
        fmt::print("{:<24}{:>10.4g}{:>10.4g}  {:<13}{:>7.3f}{:>7}  {:<7}{:>12}  {}\n", workload.name,
                   figures.tabula, figures.baseline, workload.unit, ratio,
                   judged ? fmt::to_string(workload.target) : "", judged ? verdict : "", figures.allocations,
                   workload.baseline);
    }
    std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
    const std::vector<bench::Workload> workloads = all_workloads();
    std::vector<std::string> known;
    known.reserve(workloads.size());
    for (const bench::Workload& workload : workloads) known.emplace_back(workload.name);

    CLI::App app("Measures Tabula against its baselines.", "tools/dev bench");
    std::vector<std::string> chosen;
    bool json = false;
    std::size_t entities = 0;
    app.add_option("workload", chosen, "What to run (default: all)")->check(CLI::IsMember(known));
    app.add_flag("--json", json, "One JSON object for each workload");
    app.add_option("--entities", entities, "The world's size, in place of each workload's own")
        ->check(CLI::Range(1000, 20'000'000));
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : 2;
    }

    if (!json) {
        fmt::print("{:<24}{:>10}{:>10}  {:<13}{:>7}{:>7}  {:<7}{:>12}  {}\n", "workload", "tabula",
                   "baseline", "unit", "ratio", "target", "", "allocations", "against");
    }
    for (const bench::Workload& workload : workloads) {
        if (!chosen.empty() && std::ranges::find(chosen, workload.name) == chosen.end()) continue;
        report(workload, workload.run(entities != 0 ? entities : workload.entities), json);
    }
}
