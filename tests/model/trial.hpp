// The model test that mixes every feature. A string of bytes chooses the steps, so that a seeded test and a
// fuzzer can both drive it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

namespace model {

/// Takes the steps on a world and on a naive model of it, and compares the two after each. It then takes them
/// again without transient rows, indexes or threads, which must give the same keys and checksums.
///
/// Returns an empty text if all agree, and otherwise the steps and what went wrong. It saves to `file`.
std::string run_trial(std::span<const std::uint8_t> choices, const std::filesystem::path& file);

}  // namespace model
