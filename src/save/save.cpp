// The public functions that save.
#include "save/background_job.hpp"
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
        TABULA_LET(plan, SavePlan::of(core, options));
        return write_file(plan, Turn(core, path), options);
    });
}

Result<Bytes> save_to_bytes(const World& world, const SaveOptions& options) {
    return detail::attempt(world, "save", "to memory", [&](Core& core) -> Result<Bytes> {
        TABULA_LET(plan, SavePlan::of(core, options));
        TABULA_LET(database, Database::in_memory());
        TABULA_TRY(write_save(plan, options, database));
        if (options.progress) options.progress(1);
        return database.serialize();
    });
}

struct BackgroundSave::State {
    explicit State(const World& world) : job(world) {}

    /// It has the world's memory, and so is freed on the world's thread.
    std::optional<SavePlan> plan;
    detail::BackgroundJob job;
};

BackgroundSave::BackgroundSave(const World& world, const std::filesystem::path& path, SaveOptions options)
    : state_(std::make_unique<State>(world)) {
    Result<SavePlan> plan = detail::attempt(world, "save", detail::path_text(path),
                                            [&](Core& core) { return SavePlan::of(core, options); });
    if (!plan) {
        state_->job.refuse(plan.error());
        return;
    }
    state_->job.watch(options);
    state_->job.start([&plan = state_->plan.emplace(std::move(*plan)),
                       turn = Turn(detail::core_of(world), path), path, options = std::move(options)] {
        const Status saved = write_file(plan, turn, options);
        return saved ? Status()
                     : detail::within(fmt::format("cannot save {}", detail::path_text(path)), saved.error());
    });
}

BackgroundSave::BackgroundSave(BackgroundSave&& other) noexcept = default;
BackgroundSave& BackgroundSave::operator=(BackgroundSave&& other) noexcept = default;
BackgroundSave::~BackgroundSave() = default;

double BackgroundSave::progress() const { return state_->job.progress(); }

bool BackgroundSave::done() const { return state_->job.done(); }

void BackgroundSave::cancel() { state_->job.cancel(); }

Status BackgroundSave::wait() {
    Status outcome = state_->job.wait();
    state_->plan.reset();
    return outcome;
}

}  // namespace tabula
