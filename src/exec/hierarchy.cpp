// A column that is not declared a hierarchy may hold a ring, so each walk here ends where it meets itself.
#include "exec/hierarchy.hpp"

#include <tabula/detail/keys.hpp>

#include "exec/row_buffer.hpp"
#include "exec/search.hpp"
#include "storage/slot_map.hpp"

namespace tabula::detail {
namespace {

class HierarchyWalk final : public Subquery {
public:
    HierarchyWalk(const HierarchyStep& step, const Keys& keys, Context& context)
        : step_(step), keys_(keys), context_(context) {}

    void answer(std::span<const Vector* const> args, unsigned count, Vector& result,
                Arena& /*text*/) override {
        renew();
        Payload* answers = result.start(count, ValueType::integer);
        for (unsigned i = 0; i < count; ++i) {
            const Entity entity = entity_named_by((*args[0])[i]);
            answers[i].integer = entity ? answer_for(entity) : 0;
        }
    }

    std::span<Datum* const> members() override {
        renew();
        return ancestors_.rows();
    }

private:
    std::int64_t answer_for(Entity entity) {
        switch (step_.kind) {
        case HierarchyStep::Kind::is_ancestor: return levels_[entity.slot()] != 0 ? 1 : 0;
        case HierarchyStep::Kind::steps_up: return levels_[entity.slot()];
        default: return depth_of(entity);
        }
    }

    Entity parent_of(Entity entity) const {
        const std::byte* row = step_.table->find(entity.slot());
        const Entity parent = row != nullptr ? key_in(*step_.parent, row) : Entity{};
        return keys_.alive(parent) ? parent : Entity{};
    }

    /// Goes up from an entity as far as one that has been visited, and returns that one's level, or else 0.
    std::uint32_t visit_upwards(Entity at) {
        for (; at && levels_[at.slot()] == 0; at = parent_of(at)) {
            levels_[at.slot()] = 1;
            visited_.push_back(at);
        }
        return at ? levels_[at.slot()] : 0;
    }

    void renew() {
        if (!context_.renew(walked_, {})) return;
        for (const Entity entity : visited_) levels_[entity.slot()] = 0;
        visited_.clear();
        ancestors_.clear();
        if (step_.kind == HierarchyStep::Kind::depth) return;
        const Entity start = entity_named_by(context_.parameter(step_.start));
        if (keys_.alive(start)) visit_upwards(parent_of(start));
        for (const Entity ancestor : visited_) {
            const Datum key = Datum::integer(ancestor.id());
            ancestors_.append({&key, 1});
            levels_[ancestor.slot()] = static_cast<std::uint32_t>(ancestors_.size());
        }
    }

    std::uint32_t depth_of(Entity entity) {
        const std::size_t known = visited_.size();
        std::uint32_t depth = visit_upwards(entity);
        for (std::size_t i = visited_.size(); i-- > known;) levels_[visited_[i].slot()] = ++depth;
        return levels_[entity.slot()];
    }

    const HierarchyStep& step_;
    const Keys& keys_;
    Context& context_;
    std::uint64_t walked_ = 0;
    /// For each entity that this run has visited, its depth or else its steps above the start, from 1.
    SlotMap<std::uint32_t> levels_;
    std::vector<Entity> visited_;
    RowBuffer ancestors_{context_};
};

}  // namespace

std::unique_ptr<Subquery> make_hierarchy_step(const HierarchyStep& step, const Keys& keys, Context& context) {
    return std::make_unique<HierarchyWalk>(step, keys, context);
}

}  // namespace tabula::detail
