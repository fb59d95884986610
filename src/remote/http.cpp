#include "remote/http.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace tabula::detail {
namespace {

/// Takes what comes before `mark` off the text, and the mark too.
std::string_view take_until(std::string_view& text, char mark) {
    const std::string_view taken = text.substr(0, text.find(mark));
    text.remove_prefix(std::min(taken.size() + 1, text.size()));
    return taken;
}

/// A percent sign that no two hexadecimal digits follow stands for itself.
std::string percent_decoded(std::string_view text) {
    std::string decoded;
    while (!text.empty()) {
        unsigned char byte = 0;
        const bool escaped =
            text.size() >= 3 && text[0] == '%' &&
            std::from_chars(text.data() + 1, text.data() + 3, byte, 16).ptr == text.data() + 3;
        decoded += escaped ? static_cast<char>(byte) : text[0];
        text.remove_prefix(escaped ? 3 : 1);
    }
    return decoded;
}

}  // namespace

void HttpRequest::set_target(std::string_view target) {
    std::string_view rest = take_until(target, '#');
    path = percent_decoded(take_until(rest, '?'));
    while (!rest.empty()) {
        std::string_view pair = take_until(rest, '&');
        const std::string_view name = take_until(pair, '=');
        parameters.emplace_back(percent_decoded(name), percent_decoded(pair));
    }
}

std::size_t HttpRequest::count_headers(std::string_view name) const {
    return static_cast<std::size_t>(
        std::ranges::count_if(headers, [&](const auto& field) { return same_name(field.first, name); }));
}

std::string_view HttpRequest::header(std::string_view name) const {
    const auto found =
        std::ranges::find_if(headers, [&](const auto& field) { return same_name(field.first, name); });
    return found != headers.end() ? found->second : std::string_view();
}

std::string_view HttpRequest::parameter(std::string_view name) const {
    const auto found = std::ranges::find(parameters, name, &HttpFields::value_type::first);
    return found != parameters.end() ? found->second : std::string_view();
}

std::optional<std::size_t> HttpRequest::stated_body_size() const {
    const std::string_view length = header("Content-Length");
    if (count_headers("Transfer-Encoding") != 0 || count_headers("Content-Encoding") != 0 ||
        header("Content-Type").starts_with("multipart/form-data") || !std::ranges::all_of(length, is_digit))
        return std::nullopt;
    std::size_t size = 0;
    const std::errc error = std::from_chars(length.data(), length.data() + length.size(), size).ec;
    return error == std::errc::result_out_of_range ? std::numeric_limits<std::size_t>::max() : size;
}

HttpResponse HttpResponse::json(unsigned status, const nlohmann::json& body) {
    return {status, "application/json",
            body.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n'};
}

HttpResponse HttpResponse::error(unsigned status, std::string_view message) {
    return json(status, {{"error", message}});
}

}  // namespace tabula::detail
