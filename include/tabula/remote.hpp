// A console and an inspector on a running game, over HTTP. Link with tabula-remote.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <tabula/detail/x11.hpp>
#include <tabula/world.hpp>

namespace tabula {

/// Where a server listens, and what its clients may do.
struct ServerOptions {
    /// 0 takes any that is free.
    std::uint16_t port = 0;
    /// What to listen on. Nothing is encrypted, so choose another only on a network that you trust.
    std::string address = "127.0.0.1";
    /// Names, beyond localhost and its own address, by which a client may call this machine.
    std::vector<std::string> hosts = {};
    /// Whether clients may change the world.
    bool allow_writes = false;
    /// How long a write may hold a frame before it is undone.
    double write_seconds = 0.25;
    /// How long a query on a snapshot may run.
    double read_seconds = 30;
    /// What the inspector calls the world: the name of the game, or of a file.
    std::string title = {};
    /// Turn it off for a world that stands still, such as a file's. The inspector then offers no pause.
    bool has_frames = true;
    /// If it is set, the inspector has a Save button, which calls it inside `poll()`.
    std::function<Status()> save = {};
    /// What the inspector says beside that button, such as where the edits go.
    std::string save_note = {};
};

/// Serves one world, which must outlive it. Ending it cancels the queries that are running.
class Server {
public:
    /// Listens at once, on a thread of its own. Fails if the address or the port cannot be had.
    TABULA_API static Result<Server> start(World& world, ServerOptions options = {});
    /// `other` may then only be assigned to or destroyed.
    TABULA_API Server(Server&& other) noexcept;
    /// Ends this server first.
    TABULA_API Server& operator=(Server&& other) noexcept;
    TABULA_API ~Server();

    /// For a browser or `tabula attach`. It carries the token, so whoever has it can read the world.
    TABULA_API const std::string& url() const;

    /// Call it between frames. It takes snapshots for the queries that are waiting, and runs the writes.
    /// Returns whether to run the next frame, which is false while a client has paused the game.
    [[nodiscard]] TABULA_API bool poll();

    /// Whether a client has changed the world since the start, or since it last had it saved. Call it on the
    /// thread that calls `poll()`.
    TABULA_API bool has_unsaved_edits() const;

private:
    struct State;
    TABULA_API explicit Server(std::unique_ptr<State> state);

    std::unique_ptr<State> state_;
};

}  // namespace tabula
