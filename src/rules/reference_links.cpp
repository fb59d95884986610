#include "rules/reference_links.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace tabula::detail {
namespace {

/// By the name of the owner, so that cascades do not depend on the order in which tables were declared.
template <class Pointer> void insert_in_order(std::vector<Pointer>& references, Reference& added) {
    const auto place_of = [](const Reference* reference) {
        return std::pair(std::string_view(reference->owner->table.schema().name), reference->number);
    };
    references.insert(std::ranges::upper_bound(references, place_of(&added), {}, place_of), &added);
}

/// The index's columns in the order of the names; empty unless it has just those.
std::vector<const Column*> columns_named(const Index& index, std::span<const std::string> names) {
    std::vector<const Column*> columns;
    for (const std::string& name : names) {
        const auto found = std::ranges::find_if(
            index.spec.columns, [&](const Column* column) { return same_name(column->name, name); });
        if (found != index.spec.columns.end()) columns.push_back(*found);
    }
    if (names.size() != columns.size() || !std::ranges::is_permutation(columns, index.spec.columns))
        columns.clear();
    return columns;
}

void link_reference(Reference& reference, Rules& target) {
    if (target.table.schema().singleton || !may_refer(reference.owner->table, target.table)) return;
    const std::vector<std::string>& names = reference.target_columns;
    const Index* index = names.empty() ? target.primary_key() : nullptr;
    std::vector<const Column*> targets =
        index != nullptr ? index->spec.columns : std::vector<const Column*>();
    for (const auto& candidate : target.upkeep.indexes()) {
        std::vector<const Column*> named = columns_named(*candidate, names);
        if (!candidate->spec.unique || named.empty()) continue;
        index = candidate.get();
        targets = std::move(named);
    }
    const bool to_key =
        index == nullptr && (names.empty() || (names.size() == 1 && same_name(names[0], key_column)));
    if (reference.columns.size() != (to_key ? 1 : targets.size())) return;
    reference.target = &target.table;
    reference.target_index = index;
    reference.targets = std::move(targets);
    insert_in_order(target.incoming, reference);
}

void forget_target(Reference& reference) {
    reference.target = nullptr;
    reference.target_index = nullptr;
    reference.targets.clear();
}

}  // namespace

bool may_refer(const Table& table, const Table& target) {
    return !target.schema().is_transient() || table.schema().is_transient();
}

std::span<Reference* const> ReferenceLinks::naming(std::string_view table) const {
    const auto found = by_target_.find(lower(table));
    return found != by_target_.end() ? std::span(found->second) : std::span<Reference* const>();
}

void ReferenceLinks::add(Reference& reference, Rules* target) {
    if (reference.target_table.empty()) return insert_in_order(to_entities_, reference);
    insert_in_order(by_target_[lower(reference.target_table)], reference);
    if (target != nullptr) link_reference(reference, *target);
}

void ReferenceLinks::remove(Reference& reference) {
    if (reference.target_table.empty()) {
        std::erase(to_entities_, &reference);
        return;
    }
    if (reference.target != nullptr) std::erase(reference.target->rules->incoming, &reference);
    forget_target(reference);
    const auto namesakes = by_target_.find(lower(reference.target_table));
    std::erase(namesakes->second, &reference);
    if (namesakes->second.empty()) by_target_.erase(namesakes);
}

void ReferenceLinks::relink(std::string_view table, Rules* target) {
    for (Reference* reference : naming(table)) {
        if (reference->target != nullptr) reference->target->rules->incoming.clear();
        forget_target(*reference);
    }
    if (target == nullptr) return;
    for (Reference* reference : naming(table)) link_reference(*reference, *target);
}

}  // namespace tabula::detail
