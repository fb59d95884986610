#pragma once

#include <fmt/format.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tabula/result.hpp>

/// Returns from the enclosing function if a Status failed.
#define TABULA_TRY(expression) TABULA_TRY_AS(__COUNTER__, expression)
#define TABULA_TRY_AS(number, expression) TABULA_TRY_NAMED(number, expression)
#define TABULA_TRY_NAMED(number, expression)                                                        \
    do {                                                                                            \
        if (::tabula::Status tried_##number = (expression); !tried_##number) return tried_##number; \
    } while (false)

/// Declares `name` as the value of a Result, or returns its error from the enclosing function.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared
#define TABULA_LET(name, expression)                              \
    auto name##_result = (expression);                            \
    if (!name##_result) return std::move(name##_result).status(); \
    auto& name = *name##_result
// NOLINTEND(bugprone-macro-parentheses)

namespace tabula::detail {

template <class... Args> Error fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
    return {code, fmt::format(format, std::forward<Args>(args)...)};
}

/// The same error, with `place` and a colon before its message.
TABULA_API Error within(std::string_view place, const Error& error);

/// Where a world's errors go when nobody looked at them.
class Reporter : public std::enable_shared_from_this<Reporter> {
public:
    explicit Reporter(std::function<void(const Error&)> handler) : handler_(std::move(handler)) {}

    /// Marks a status that is about to reach the user as unread, and as this world's.
    Status issue(Status status) {
        if (status.failure_ != nullptr) adopt(*status.failure_);
        return status;
    }
    template <class T> Result<T> issue(Result<T> result) {
        if (result.ok()) return result;
        return issue(std::move(result).status());
    }

    TABULA_API void report(const Error& error);

    /// While it lives, errors name `system`, unless that is empty, and unread ones are kept in `unread`.
    class Capture {
    public:
        Capture(Reporter& reporter, std::string_view system, std::vector<Error>& unread);
        Capture(const Capture&) = delete;
        Capture& operator=(const Capture&) = delete;
        ~Capture();

    private:
        friend class Reporter;
        Reporter& reporter_;
        Capture* outer_;
        std::string_view system_;
        std::vector<Error>& unread_;
    };

    /// The system that errors now name, if any.
    std::string_view system() const { return capture_ != nullptr ? capture_->system_ : std::string_view(); }

    /// For statuses that outlive the world: the handler may refer to things that are gone by then.
    void detach() { handler_ = nullptr; }

private:
    TABULA_API void adopt(Failure& failure);

    std::function<void(const Error&)> handler_;
    Capture* capture_ = nullptr;
};

}  // namespace tabula::detail
