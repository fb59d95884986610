#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include <tabula/detail/config.hpp>
#include <tabula/detail/x11.hpp>

namespace tabula {

/// The kind of an error. Test this, and not the message.
enum class ErrorCode : std::uint8_t {
    invalid,     ///< The request makes no sense as given.
    not_found,   ///< No such table, column, row or file.
    exists,      ///< The name or key is taken.
    dead,        ///< The entity is not alive.
    busy,        ///< It cannot be done inside this loop, transaction or job.
    mismatch,    ///< A value does not fit its column.
    constraint,  ///< The change would break a constraint.
    limit,       ///< A stated limit was reached.
    syntax,      ///< The SQL cannot be parsed.
    cancelled,   ///< It was asked to stop, as by `SqlLimits::cancel`.
    io,          ///< The operating system refused.
    corrupt,     ///< A file, or the world itself, is damaged.
};

/// Why a call failed.
struct Error {
    ErrorCode code;       ///< For programs.
    std::string message;  ///< For people. Its wording may change in any release.
};

class Status;
template <class T> class Result;

namespace detail {
struct Failure;
class Reporter;
/// Tests an outcome that is only being passed on, so that it does not count as read.
inline bool failed(const Status& status);
template <class T> bool failed(const Result<T>& result) { return !result.value_; }
}  // namespace detail

/// Success, or an error. An error from a world is never lost: if the status is destroyed without having
/// been tested or read, the error goes to `WorldOptions::on_error`, or comes back from `Schedule::run`.
class Status {
public:
    Status() = default;
    /// A failure. A status that is made without an error is a success.
    TABULA_COLD TABULA_API Status(Error error);
    /// `other` is left a success, so the error is reported only once.
    Status(Status&& other) noexcept : failure_(std::exchange(other.failure_, nullptr)) {}
    /// An unread error that this status had is reported first.
    Status& operator=(Status&& other) noexcept {
        const Status old(std::move(*this));
        failure_ = std::exchange(other.failure_, nullptr);
        return *this;
    }
    TABULA_INLINE ~Status() {
        if (failure_ != nullptr) release(failure_);
    }

    /// Whether it succeeded. Asking counts as reading the error.
    bool ok() const {
        if (failure_ == nullptr) return true;
        read(failure_);
        return false;
    }
    /// The same as `ok`.
    explicit operator bool() const { return ok(); }

    /// The status must have failed.
    const Error& error() const { return read(failure_); }

private:
    friend class detail::Reporter;
    friend bool detail::failed(const Status& status);
    TABULA_COLD TABULA_API static const Error& read(detail::Failure* failure);
    TABULA_COLD TABULA_API static void release(detail::Failure* failure) noexcept;

    detail::Failure* failure_ = nullptr;
};

inline bool detail::failed(const Status& status) { return status.failure_ != nullptr; }

/// A value, or the error that prevented it. Errors behave as in `Status`.
template <class T> class [[nodiscard]] Result {
public:
    /// A success.
    Result(T value) : value_(std::move(value)) {}
    /// A failure.
    Result(Error error) : status_(std::move(error)) {}
    /// `failed` must hold an error.
    Result(Status failed) : status_(std::move(failed)) {}

    /// Whether it has a value. Asking counts as reading the error.
    bool ok() const { return status_.ok(); }
    /// The same as `ok`.
    explicit operator bool() const { return ok(); }
    /// The result must have failed.
    const Error& error() const { return status_.error(); }
    /// The outcome without the value.
    Status status() && { return std::move(status_); }

    /// @{
    /// The value. On a failed result these end the program with the error's message.
    T& operator*() & { return checked(*this); }
    const T& operator*() const& { return checked(*this); }
    T operator*() && { return std::move(checked(*this)); }
    T* operator->() { return &checked(*this); }
    const T* operator->() const { return &checked(*this); }
    /// @}

private:
    friend bool detail::failed<>(const Result& result);
    template <class Self> static auto& checked(Self& self) {
        if (!self.value_) detail::panic(self.error().message);
        return *self.value_;
    }

    Status status_;
    std::optional<T> value_;
};

}  // namespace tabula
