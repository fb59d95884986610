#pragma once

#include <tabula/host.hpp>

namespace tabula::detail {

/// A zone of the host's profiler, if there is one, for as long as it lives.
class Zone {
public:
    Zone(Profiler* profiler, std::string_view name) : profiler_(profiler) {
        if (profiler_ != nullptr) profiler_->begin(name);
    }
    Zone(const Zone&) = delete;
    Zone& operator=(const Zone&) = delete;
    ~Zone() {
        if (profiler_ != nullptr) profiler_->end();
    }

private:
    Profiler* profiler_;
};

}  // namespace tabula::detail
