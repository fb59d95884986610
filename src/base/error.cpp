#include "base/error.hpp"

#include <cstdio>
#include <cstdlib>

namespace tabula::detail {

struct Failure {
    Error error;
    std::shared_ptr<Reporter> reporter;
    bool read = false;
};

namespace {

void print(std::string_view message) {
    std::fprintf(stderr, "tabula: %.*s\n", static_cast<int>(message.size()), message.data());
}

}  // namespace

void panic(std::string_view message) {
    print(message);
    std::abort();
}

Error within(std::string_view place, const Error& error) {
    return fail(error.code, "{}: {}", place, error.message);
}

void Reporter::adopt(Failure& failure) {
    if (!system().empty() && failure.reporter == nullptr) {
        failure.error = within(fmt::format("system \"{}\"", capture_->system_), failure.error);
    }
    failure.reporter = shared_from_this();
    failure.read = false;
}

void Reporter::report(const Error& error) {
    if (capture_ != nullptr) {
        capture_->unread_.push_back(error);
    } else if (handler_) {
        handler_(error);
    } else {
        print(error.message);
    }
}

Reporter::Capture::Capture(Reporter& reporter, std::string_view system, std::vector<Error>& unread)
    : reporter_(reporter), outer_(std::exchange(reporter.capture_, this)), system_(system), unread_(unread) {}

Reporter::Capture::~Capture() { reporter_.capture_ = outer_; }

}  // namespace tabula::detail

namespace tabula {

Status::Status(Error error) : failure_(new detail::Failure{std::move(error), nullptr}) {}

const Error& Status::read(detail::Failure* failure) {
    if (failure == nullptr) detail::panic("error() was called on a result that succeeded");
    failure->read = true;
    return failure->error;
}

void Status::release(detail::Failure* failure) noexcept {
    const std::unique_ptr<detail::Failure> owned(failure);
    if (!owned->read && owned->reporter != nullptr) owned->reporter->report(owned->error);
}

}  // namespace tabula
