// A request and its answer as the routes see them, free of the HTTP library's types.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tabula::detail {

using HttpFields = std::vector<std::pair<std::string, std::string>>;

struct HttpRequest {
    /// Fills `path` and `parameters` from a target such as "/sql?token=1f".
    void set_target(std::string_view target);

    std::size_t count_headers(std::string_view name) const;
    /// The first of that name, or an empty text.
    std::string_view header(std::string_view name) const;
    std::string_view parameter(std::string_view name) const;
    /// What the headers say of the body. None unless it is plain, and its length is a number.
    std::optional<std::size_t> stated_body_size() const;

    std::string method;
    std::string path;
    HttpFields parameters;
    HttpFields headers;
    std::string body;
};

struct HttpResponse {
    static HttpResponse json(unsigned status, const nlohmann::json& body);
    /// With the body {"error": message}.
    static HttpResponse error(unsigned status, std::string_view message);

    unsigned status;
    std::string_view content_type;
    std::string body;
};

}  // namespace tabula::detail
