// docs/remote.md states these.
#pragma once

#include <chrono>
#include <cstddef>

namespace tabula::detail {

inline constexpr std::size_t max_request_body = std::size_t{1} << 20;
inline constexpr std::size_t max_request_head = std::size_t{1} << 16;
inline constexpr std::size_t max_request_line = std::size_t{1} << 13;
inline constexpr std::size_t max_result_size = std::size_t{64} << 20;
inline constexpr std::size_t max_query_memory = std::size_t{512} << 20;
inline constexpr std::size_t max_clients = 16;
inline constexpr std::size_t max_unfinished_requests = 64;
/// With those that have their answer and have not yet hung up.
inline constexpr std::size_t max_connections = 128;

inline constexpr std::chrono::seconds time_to_send_request(5);
inline constexpr std::chrono::seconds time_to_take_response(30);
inline constexpr std::chrono::seconds time_to_poll(3);
/// Some clients close their sending half as soon as the request is out, and still want the answer.
inline constexpr std::chrono::milliseconds time_before_hang_up(50);
inline constexpr std::chrono::seconds time_to_linger(1);
/// In place of the times to take a response and to linger, once the server is ending.
inline constexpr std::chrono::milliseconds time_to_end(200);
/// How often a thread that waits looks whether it should stop.
inline constexpr std::chrono::milliseconds glance(20);

}  // namespace tabula::detail
