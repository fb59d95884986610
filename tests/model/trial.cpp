#include "trial.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "stepper.hpp"

namespace model {

std::string run_trial(std::span<const std::uint8_t> choices, const std::filesystem::path& file) {
    std::string log;
    try {
        const std::vector<std::uint64_t> with_extras = Stepper(choices, file, true, log).run();
        log.clear();
        const std::vector<std::uint64_t> plain = Stepper(choices, file, false, log).run();
        if (plain == with_extras) return "";
        return fmt::format(
            "{}transient rows, local entities, indexes, threads or a recorder changed the checksum of step "
            "{}",
            log, std::ranges::mismatch(plain, with_extras).in1 - plain.begin() + 1);
    } catch (const Disagreement& disagreement) {
        return log + disagreement.what();
    }
}

}  // namespace model
