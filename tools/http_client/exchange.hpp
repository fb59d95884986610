// The client's side of the game's server, for `tabula attach`, the benchmark and the tests.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace http_client {

/// What a game's URL says.
struct Address {
    /// Nothing unless it is like http://127.0.0.1:PORT/?token=...
    static std::optional<Address> from_url(const std::string& url);

    /// The bytes of a POST with the token, or of a GET if there is no body.
    std::string request(std::string_view path, const std::optional<std::string>& body) const;

    std::string host;
    std::uint16_t port;
    std::string token;
};

struct Answer {
    unsigned status;
    std::string body;
};

/// A connection that sends some bytes and reads one answer. It moves on only inside `wait_for`, and ending
/// it hangs up.
class Exchange {
public:
    Exchange(const Address& address, std::string bytes);
    Exchange(Exchange&& other) noexcept;
    Exchange& operator=(Exchange&& other) noexcept;
    ~Exchange();

    /// Returns whether it is over, with an answer or without.
    bool wait_for(std::chrono::milliseconds time);
    /// Closes the sending half once the bytes are out. The game takes that as a wish to cancel, and answers.
    void stop_sending();

    bool has_connected() const;
    bool has_sent() const;
    /// Nothing until a whole answer has come.
    std::optional<Answer>& answer();

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace http_client
