// The public functions that read a save as a part, and merge it.
#include <algorithm>

#include "change/merge.hpp"
#include "rules/mutation.hpp"
#include "save/background_job.hpp"
#include "save/staged_save.hpp"
#include "sqlite/file_rules.hpp"

namespace tabula {
namespace detail {
namespace {

/// A world with the game's tables and patches and none of its rows, which another thread can read a save for.
Result<std::shared_ptr<World>> empty_twin_of(Core& game) {
    auto twin = std::make_shared<World>();
    Core& core = core_of(*twin);
    for (const auto& [name, table] : game.store.tables()) {
        if (table.get() != game.inactive && table->schema().origin != Origin::leftover)
            TABULA_TRY(core.store.add(table->shared_schema()).status());
    }
    Archive::of(core).patches = Archive::of(game).patches;
    Archive::of(core).loaded_patch = Archive::of(game).loaded_patch;
    return twin;
}

/// A tool has no patches, and would save rows of two versions as one.
Status check_same_patch(const Archive& archive, unsigned saved) {
    const unsigned own = std::max(archive.loaded_patch, archive.last_patch());
    if (std::max(saved, archive.last_patch()) == own) return {};
    return fail(ErrorCode::mismatch,
                "it has patch {}, and the world has patch {}; only the game can bring them together", saved,
                own);
}

void drop_singletons(PartState& part) {
    std::vector<Table*> singletons;
    for (const auto& [name, table] : part.store.tables()) {
        if (table->schema().singleton) singletons.push_back(table.get());
    }
    for (Table* table : singletons) part.store.drop(*table);
}

class SavedPart final : public PartFile {
public:
    SavedPart(std::vector<std::string> rules, const Allowance& allowance)
        : rules_(std::move(rules)), allowance_(allowance) {}

    Status add_rules(LiveStore& live, std::span<Table* const> created,
                     std::vector<std::string>& notes) const override {
        FileRules rules{.statements = rules_, .of_save = true, .only = created};
        Allowance allowance = allowance_;
        TABULA_TRY(add_file_rules(core_of(live).session, rules, allowance, notes));
        auto& dormant = core_of(live).session.dormant_rules;
        live.journal.on_undo([&dormant, size = dormant.size()] { dormant.resize(size); });
        for (auto& rule : rules.dormant) {
            if (std::ranges::count(dormant, rule) == 0) dormant.push_back(std::move(rule));
        }
        return {};
    }

    Result<Entity> stand_in_for(LiveStore& live, std::span<const NamedKey* const> names) const override {
        ContentKeys& unclaimed = Archive::of(core_of(live)).unclaimed;
        for (const NamedKey* named : names) {
            const auto known = unclaimed.find(content_key_of(*named));
            if (known != unclaimed.end() && live.keys->alive(known->second)) return known->second;
        }
        TABULA_LET(key, take_key(live, live.keys->shape({names[0]->table}), Entity{}));
        for (const NamedKey* named : names) {
            unclaimed[content_key_of(*named)] = key;
            live.journal.on_undo([&unclaimed, name = content_key_of(*named)] { unclaimed.erase(name); });
        }
        return key;
    }

private:
    std::vector<std::string> rules_;
    Allowance allowance_;
};

template <class Source>
Result<std::shared_ptr<PartState>> read_part_from(Core& game, const Source& source,
                                                  const LoadOptions& options) {
    TABULA_LET(database, Database::open_to_read(source));
    auto part = std::make_shared<PartState>();
    StagedSave save(database);
    TABULA_TRY(save.read(game, part->store, Stager::Purpose::merge, options));
    TABULA_TRY(check_same_patch(Archive::of(game), save.file.patch));
    drop_singletons(*part);

    std::vector<Entity> content;
    for (const auto& [key, entity] : save.file.content) {
        content.push_back(entity);
        if (!is_digest(key)) part->named.push_back(named_key_of(key, entity));
    }
    part->list_entities(content);
    // Those are left where rows were deleted from the file, or were transient. In a part they were chosen.
    if (!save.file.is_part || save.report.edited || save.patched) part->drop_bare_keys();
    part->notes = std::move(save.report.notes);
    part->file = std::make_unique<SavedPart>(std::move(save.file.rules), save.file.allowance());
    if (options.progress) options.progress(1);
    return part;
}

template <class Source>
Result<WorldPart> read_part_now(const World& world, const Source& source, const std::string& name,
                                const LoadOptions& options) {
    return attempt(world, "read", name, [&](Core& core) -> Result<WorldPart> {
        TABULA_LET(part, read_part_from(core, source, options));
        return make_part(std::move(part));
    });
}

template <class Source>
Result<MergeReport> merge_from(World& world, const Source& source, const std::string& name,
                               const MergeOptions& options) {
    return attempt(world, "merge", name, [&](Core& core) -> Result<MergeReport> {
        TABULA_LET(part, read_part_from(core, source, {}));
        return merge_part(core, *part, options);
    });
}

}  // namespace
}  // namespace detail

Result<WorldPart> read_part(const World& world, const std::filesystem::path& path,
                            const LoadOptions& options) {
    return detail::read_part_now(world, path, detail::path_text(path), options);
}

Result<WorldPart> read_part(const World& world, std::span<const std::byte> bytes,
                            const LoadOptions& options) {
    return detail::read_part_now(world, bytes, detail::save_in_memory, options);
}

Result<MergeReport> merge(World& world, const std::filesystem::path& path, const MergeOptions& options) {
    return detail::merge_from(world, path, detail::path_text(path), options);
}

Result<MergeReport> merge(World& world, std::span<const std::byte> bytes, const MergeOptions& options) {
    return detail::merge_from(world, bytes, detail::save_in_memory, options);
}

struct BackgroundRead::State {
    explicit State(const World& world) : job(world) {}
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() { job.cancel(); }

    template <class Source>
    void start(const World& world, Source source, std::string name, LoadOptions options) {
        Result<std::shared_ptr<World>> twin = detail::attempt(world, "read", name, detail::empty_twin_of);
        if (!twin) return job.refuse(twin.error());
        job.watch(options);
        job.start([this, twin = std::move(*twin), source = std::move(source), name = std::move(name),
                   options = std::move(options)]() -> Status {
            auto read = detail::read_part_from(detail::core_of(*twin), source, options);
            if (!read) return detail::within(fmt::format("cannot read {}", name), read.error());
            part = detail::make_part(std::move(*read));
            return {};
        });
    }

    WorldPart part;
    detail::BackgroundJob job;
};

BackgroundRead::BackgroundRead(const World& world, const std::filesystem::path& path, LoadOptions options)
    : state_(std::make_unique<State>(world)) {
    std::error_code ignored;  // the game may change its working folder meanwhile
    state_->start(world, std::filesystem::absolute(path, ignored), detail::path_text(path),
                  std::move(options));
}

BackgroundRead::BackgroundRead(const World& world, Bytes bytes, LoadOptions options)
    : state_(std::make_unique<State>(world)) {
    state_->start(world, std::move(bytes), detail::save_in_memory, std::move(options));
}

BackgroundRead::BackgroundRead(BackgroundRead&& other) noexcept = default;
BackgroundRead& BackgroundRead::operator=(BackgroundRead&& other) noexcept = default;
BackgroundRead::~BackgroundRead() = default;

double BackgroundRead::progress() const { return state_->job.progress(); }

bool BackgroundRead::done() const { return state_->job.done(); }

void BackgroundRead::cancel() { state_->job.cancel(); }

Result<WorldPart> BackgroundRead::wait() {
    if (Status outcome = state_->job.wait(); detail::failed(outcome)) return outcome;
    return state_->part;
}

}  // namespace tabula
