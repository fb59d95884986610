// libFuzzer's entry point: the bytes choose the steps of the model test that mixes every feature.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "../model/trial.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::filesystem::path file =
        std::filesystem::temp_directory_path() / ("tabula-model-" + std::to_string(getpid()) + ".db");
    const std::string failure = model::run_trial({data, size}, file);
    std::filesystem::remove(file);
    if (failure.empty()) return 0;
    std::fprintf(stderr, "%s\n", failure.c_str());
    std::abort();
}
