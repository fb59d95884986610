#include "remote/guard.hpp"

#include <algorithm>
#include <random>

#include "base/datum.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "remote/limits.hpp"

namespace tabula::detail {
namespace {

/// In a time that does not tell how much of it was right.
bool is_secret(std::string_view given, std::string_view secret) {
    if (given.size() != secret.size()) return false;
    int difference = 0;
    for (std::size_t i = 0; i < secret.size(); ++i) difference |= given[i] ^ secret[i];
    return difference == 0;
}

/// A web page can make its own name stand for this machine, so a name must be one that the game listed.
/// The port may be any, because of tunnels.
bool is_own_host(std::string_view host, const ServerOptions& options) {
    const std::size_t colon = host.rfind(':');
    if (colon != std::string_view::npos && std::ranges::all_of(host.substr(colon + 1), is_digit))
        host = host.substr(0, colon);
    const bool bracketed = host.starts_with('[') && host.ends_with(']');
    if (bracketed) host = host.substr(1, host.size() - 2);
    const bool is_address =
        !host.empty() && host.find_first_not_of(bracketed ? "0123456789abcdefABCDEF:." : "0123456789.") ==
                             std::string_view::npos;
    const auto is_it = [&](std::string_view name) { return same_name(name, host); };
    return is_it("localhost") || is_it("127.0.0.1") || is_it("::1") || is_it(options.address) ||
           std::ranges::any_of(options.hosts, is_it) ||
           (is_address && (options.address == "0.0.0.0" || options.address == "::"));
}

}  // namespace

std::string make_secret() {
    std::random_device source;
    return fmt::format("{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

std::optional<Refusal> judge(const httplib::Request& request, const ServerOptions& options,
                             std::string_view token) {
    const std::string host = request.get_header_value("Host");
    if (request.get_header_value_count("Host") != 1 || !is_own_host(host, options))
        return Refusal{403, "the Host is not this game's; see ServerOptions::hosts"};
    if (request.has_header("Origin") && (request.get_header_value_count("Origin") != 1 ||
                                         request.get_header_value("Origin") != "http://" + host))
        return Refusal{403, "the Origin is another site's"};
    if (!is_secret(request.get_param_value("token"), token) &&
        !is_secret(request.get_header_value("Authorization"), fmt::format("Bearer {}", token)))
        return Refusal{401, "the token is missing or wrong; use the whole URL that the game gave this time"};
    if (request.method != "GET" && request.method != "POST")
        return Refusal{405, "only GET and POST are served"};
    const std::string length = request.get_header_value("Content-Length");
    if (request.has_header("Transfer-Encoding") || request.has_header("Content-Encoding") ||
        request.is_multipart_form_data() || !std::ranges::all_of(length, is_digit))
        return Refusal{411, "a body must be plain, and have a Content-Length"};
    if (to_real(Datum::text(length)) > max_request_body)
        return Refusal{413, fmt::format("a request has at most {} bytes", max_request_body)};
    return std::nullopt;
}

}  // namespace tabula::detail
