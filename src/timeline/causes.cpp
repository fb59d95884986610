#include "timeline/causes.hpp"

#include <algorithm>

namespace tabula::detail {

void Causes::take() const {
    if (tap != nullptr && live_.running_jobs == nullptr) tap->take(current_, is_being_written(live_));
}

void Causes::tell() {
    take();
    if (listener != nullptr && live_.unguarded()) listener->after(current_);
}

bool is_being_written(const LiveStore& live) {
    for (const LoopLink* loop = live.loop_lock; loop != nullptr; loop = loop->outer()) {
        if (std::ranges::any_of(loop->terms(), &Term::writes)) return true;
    }
    return false;
}

}  // namespace tabula::detail
