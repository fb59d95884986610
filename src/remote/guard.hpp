#pragma once

#include <optional>
#include <string>

#include <tabula/remote.hpp>

#include "remote/http.hpp"

namespace tabula::detail {

/// 128 random bits, in hexadecimal.
std::string make_secret();

/// Judges a request by its head, before its body is read. Nothing if it may go on.
std::optional<HttpResponse> refusal_of(const HttpRequest& request, const ServerOptions& options,
                                       std::string_view token);

}  // namespace tabula::detail
