// The public functions that save.
#include <atomic>

#include "base/thread.hpp"
#include "save/replace_file.hpp"
#include "save/save_plan.hpp"

namespace tabula {

using detail::Core;
using detail::Database;
using detail::SavePlan;

namespace {

/// A save's place among its world's saves to one path.
struct Turn {
    Turn(Core& core, const std::filesystem::path& given) {
        std::error_code ignored;
        path = std::filesystem::absolute(given, ignored);
        auto& orders = detail::Archive::of(core).orders;
        std::erase_if(orders, [](const auto& entry) { return entry.second.use_count() == 1; });
        order =
            orders.try_emplace(path.lexically_normal(), std::make_shared<detail::SaveOrder>()).first->second;
        number = ++order->begun;
    }

    std::filesystem::path path;
    std::shared_ptr<detail::SaveOrder> order;
    std::uint64_t number;
};

Status write_file(const SavePlan& plan, const Turn& turn, const SaveOptions& options) {
    const std::lock_guard lock(turn.order->mutex);
    if (turn.order->landed < turn.number) {
        TABULA_TRY(detail::replace_database(
            turn.path, [&](Database& database) { return write_save(plan, options, database); }));
        turn.order->landed = turn.number;
    }
    if (options.progress) options.progress(1);
    return {};
}

}  // namespace

Status save(const World& world, const std::filesystem::path& path, const SaveOptions& options) {
    return detail::attempt(world, "save", detail::path_text(path), [&](Core& core) -> Status {
        TABULA_LET(plan, SavePlan::of(core));
        return write_file(plan, Turn(core, path), options);
    });
}

Result<Bytes> save_to_bytes(const World& world, const SaveOptions& options) {
    return detail::attempt(world, "save", "to memory", [&](Core& core) -> Result<Bytes> {
        TABULA_LET(plan, SavePlan::of(core));
        TABULA_LET(database, Database::in_memory());
        TABULA_TRY(write_save(plan, options, database));
        if (options.progress) options.progress(1);
        return database.serialize();
    });
}

struct BackgroundSave::State {
    State() = default;
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() {
        if (!collected) wait();
    }

    Status wait() {
        if (thread.joinable()) thread.join();
        plan.reset();
        collected = true;
        return error ? reporter->issue(Status(*error)) : Status();
    }

    std::shared_ptr<detail::Reporter> reporter;
    std::optional<SavePlan> plan;
    std::optional<Error> error;
    std::atomic<double> progress = 0;
    std::atomic<bool> done = true;
    bool collected = false;
    std::thread thread;
};

BackgroundSave::BackgroundSave(const World& world, const std::filesystem::path& path, SaveOptions options)
    : state_(std::make_unique<State>()) {
    State& state = *state_;
    state.reporter = detail::core_of(world).own.reporter;
    Result<SavePlan> plan = detail::attempt(world, "save", detail::path_text(path), SavePlan::of);
    if (!plan) {
        state.error = plan.error();
        return;
    }
    state.plan = std::move(*plan);
    state.done = false;
    options.progress = [&state, tell = std::move(options.progress)](double fraction) {
        state.progress = fraction;
        if (tell) tell(fraction);
    };
    auto write = [&state, turn = Turn(detail::core_of(world), path), path, options = std::move(options)] {
        if (const Status saved = write_file(*state.plan, turn, options); !saved)
            state.error =
                detail::within(fmt::format("cannot save {}", detail::path_text(path)), saved.error());
        state.done = true;
    };
    if (Database::allows_threads()) state.thread = detail::try_start_thread(write);
    if (!state.thread.joinable()) write();
}

BackgroundSave::BackgroundSave(BackgroundSave&& other) noexcept = default;
BackgroundSave& BackgroundSave::operator=(BackgroundSave&& other) noexcept = default;
BackgroundSave::~BackgroundSave() = default;

double BackgroundSave::progress() const { return state_->progress; }

bool BackgroundSave::done() const { return state_->done; }

Status BackgroundSave::wait() { return state_->wait(); }

}  // namespace tabula
