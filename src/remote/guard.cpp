#include "remote/guard.hpp"

#include <algorithm>
#include <random>

#include "base/error.hpp"
#include "base/text.hpp"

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

std::optional<HttpResponse> refusal_of(const HttpRequest& request, const ServerOptions& options,
                                       std::string_view token) {
    const std::string_view host = request.header("Host");
    if (request.count_headers("Host") != 1 || !is_own_host(host, options))
        return HttpResponse::error(403, "the Host is not this game's; see ServerOptions::hosts");
    const std::size_t origins = request.count_headers("Origin");
    if (origins > 1 || (origins == 1 && request.header("Origin") != fmt::format("http://{}", host)))
        return HttpResponse::error(403, "the Origin is another site's");
    if (!is_secret(request.parameter("token"), token) &&
        !is_secret(request.header("Authorization"), fmt::format("Bearer {}", token))) {
        return HttpResponse::error(
            401, "the token is missing or wrong; use the whole URL that the game gave this time");
    }
    if (request.method != "GET" && request.method != "POST")
        return HttpResponse::error(405, "only GET and POST are served");
    return std::nullopt;
}

}  // namespace tabula::detail
