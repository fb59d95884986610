#pragma once

#include <httplib.h>

#include <optional>
#include <string>

#include <tabula/remote.hpp>

namespace tabula::detail {

/// 128 random bits, in hexadecimal.
std::string make_secret();

struct Refusal {
    int status;
    std::string message;
};

/// Judges a request by its head, before its body is read.
std::optional<Refusal> judge(const httplib::Request& request, const ServerOptions& options,
                             std::string_view token);

}  // namespace tabula::detail
