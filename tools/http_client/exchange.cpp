#include "exchange.hpp"

#include <fmt/format.h>

#include <regex>
#include <utility>  // Boost 1.74 needs it, and does not include it

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>

namespace http_client {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using SocketError = boost::system::error_code;

std::optional<Address> Address::from_url(const std::string& url) {
    constexpr std::size_t longest = 1000;
    const std::regex form(R"(http://(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+)):(\d{1,5})/?\?token=(\w+)(?:#.*)?)");
    std::smatch parts;
    if (url.size() > longest || !std::regex_match(url, parts, form)) return std::nullopt;
    const int port = std::stoi(parts[3]);
    if (!std::in_range<std::uint16_t>(port)) return std::nullopt;
    return Address{parts[parts[1].matched ? 1 : 2], static_cast<std::uint16_t>(port), parts[4]};
}

std::string Address::request(std::string_view path, const std::optional<std::string>& body) const {
    const std::string name = host.find(':') != std::string::npos ? fmt::format("[{}]", host) : host;
    const std::string rest = body ? fmt::format("Content-Length: {}\r\n\r\n{}", body->size(), *body) : "\r\n";
    return fmt::format("{} {} HTTP/1.1\r\nHost: {}:{}\r\nAuthorization: Bearer {}\r\n{}",
                       body ? "POST" : "GET", path, name, port, token, rest);
}

struct Exchange::State {
    /// The server may refuse a request before all of it is out, so this reads while it writes.
    void send_and_receive() {
        // Twice the largest result that a game gives.
        constexpr std::uint64_t longest_answer = std::uint64_t{128} << 20;
        connected = true;
        SocketError ignored;
        socket.set_option(tcp::no_delay(true), ignored);
        asio::async_write(socket, asio::buffer(bytes), [this](SocketError, std::size_t) {
            sent = true;
            close_sending_if_asked();
        });
        parser.body_limit(longest_answer);
        http::async_read(socket, received, parser, [this](SocketError error, std::size_t) {
            if (!error) answer = Answer{parser.get().result_int(), std::move(parser.get().body())};
            socket.close(error);
        });
    }

    void close_sending_if_asked() {
        SocketError ignored;
        if (sent && stops_sending) socket.shutdown(tcp::socket::shutdown_send, ignored);
    }

    std::string bytes;
    boost::beast::flat_buffer received;
    http::response_parser<http::string_body> parser;
    std::optional<Answer> answer;
    bool connected = false;
    bool sent = false;
    bool stops_sending = false;
    /// After the buffers, so that no wait outlives them.
    asio::io_context events{1};
    tcp::socket socket{events};
};

Exchange::Exchange(const Address& address, std::string bytes) : state_(std::make_unique<State>()) {
    state_->bytes = std::move(bytes);
    SocketError unknown_host;
    const auto endpoints = tcp::resolver(state_->events)
                               .resolve(address.host, std::to_string(address.port),
                                        tcp::resolver::numeric_service, unknown_host);
    asio::async_connect(state_->socket, endpoints,
                        [state = state_.get()](SocketError error, const tcp::endpoint&) {
                            if (!error) state->send_and_receive();
                        });
}

Exchange::Exchange(Exchange&& other) noexcept = default;
Exchange& Exchange::operator=(Exchange&& other) noexcept = default;
Exchange::~Exchange() = default;

bool Exchange::wait_for(std::chrono::milliseconds time) {
    state_->events.poll();
    state_->events.run_for(time);
    return state_->events.stopped();
}

void Exchange::stop_sending() {
    state_->stops_sending = true;
    state_->close_sending_if_asked();
}

bool Exchange::has_connected() const { return state_->connected; }

bool Exchange::has_sent() const { return state_->sent; }

std::optional<Answer>& Exchange::answer() { return state_->answer; }

}  // namespace http_client
