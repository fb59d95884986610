#include "exec/view_cache.hpp"

#include "base/error.hpp"

namespace tabula::detail {
namespace {

/// What a view is apart from its values.
class ViewForm {
public:
    explicit ViewForm(const ViewSpec& spec) {
        std::size_t size = 0;
        std::uint64_t sum = 0;
        const auto add = [&](std::uint64_t word) {
            words_[size++] = word;
            sum = std::rotl(sum, 7) + word;
        };
        // A table's address leaves its low bits free for flags.
        for (const Term& term : spec.terms()) {
            add(std::uint64_t{reinterpret_cast<std::uintptr_t>(term.table)} << 1 |
                static_cast<unsigned>(term.role) | (term.starts_side ? 4U : 0U) | (term.reads ? 8U : 0U));
        }
        for (const Node& node : spec.nodes()) {
            if (node.kind == Node::Kind::value) {
                add(static_cast<unsigned>(Node::Kind::value));
                continue;
            }
            add(std::uint64_t{node.extent} << 16 | unsigned{node.side} << 8 |
                static_cast<unsigned>(node.kind));
            if (node.kind == Node::Kind::column) add(node ? node.table->fingerprint + node.member_size : 0);
        }
        size_ = size;
        digest_ = sum * 0x9E3779B97F4A7C15U;
    }

    std::span<const std::uint64_t> words() const { return {words_, size_}; }
    std::uint64_t digest() const { return digest_; }
    bool is(std::span<const std::uint64_t> other) const {
        return other.size() == size_ && std::memcmp(other.data(), words_, size_ * sizeof(std::uint64_t)) == 0;
    }

private:
    std::uint64_t words_[max_terms + 2 * max_nodes];
    std::size_t size_;
    std::uint64_t digest_;
};

}  // namespace

Result<ViewProgram*> ViewCache::program_for(const ViewSpec& spec, const Store& store) {
    if (is_running_) return innermost().program_for(spec, store);
    // Views are written in source code, so there are few; this bounds what a generated flood can take.
    constexpr std::size_t most_plans = 4096;
    if (std::exchange(version_, store.version()) != store.version() || plans_.size() > most_plans) {
        plans_.clear();
        recent_ = {};
    }
    const ViewForm form(spec);
    Entry*& entry = recent_[static_cast<std::size_t>(form.digest() >> 56)];
    if (entry != nullptr && form.is(entry->form) && !entry->program->is_outdated())
        return entry->program.get();

    std::uint64_t key = 0;
    for (const std::uint64_t word : form.words()) key = mix(key, word);
    entry = &plans_[key];
    if (!form.is(entry->form) || entry->program->is_outdated()) {
        TABULA_LET(program, ViewProgram::compile(spec, store.keys));
        *entry = {{form.words().begin(), form.words().end()}, std::move(program)};
    }
    return entry->program.get();
}

}  // namespace tabula::detail
