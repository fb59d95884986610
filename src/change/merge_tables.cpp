#include "change/merge_tables.hpp"

#include "base/text.hpp"
#include "change/leftovers.hpp"
#include "change/prefabs.hpp"
#include "change/row_keys.hpp"

namespace tabula::detail {
namespace {

Result<Table*> create_like(LiveStore& live, const PartState& part, const Table& source) {
    const Schema& schema = source.schema();
    if (live.store.views.all().contains(lower(schema.name)))
        return fail(ErrorCode::exists, "its table {} has the name of a view", quote(schema.name));
    if (schema.cpp != nullptr) return live.resolve(*schema.cpp);
    if (&source != prefab_table(part.store)) return live.create(source.shared_schema());
    TABULA_TRY(create_prefab_table(live));
    return prefab_table(live.store);
}

/// Without its reference such a column would be copied as numbers, and point at strangers.
Status check_numbers_as_keys(const LiveStore& live, const PartState& part) {
    for (const auto& [name, column] : part.numbers_as_keys) {
        if (part.store.find(name)->size() == 0) continue;
        const Table& target = *live.store.find(name);
        if (!holds_keys(target, *target.schema().find(column)))
            return fail(ErrorCode::mismatch,
                        "{}: column {} refers to an entity where the part was copied; declare that reference "
                        "here too",
                        name, quote(column));
    }
    return {};
}

}  // namespace

Status TablePairs::find(LiveStore& live, const PartState& part, std::vector<std::string>& notes) {
    std::vector<Table*> created;
    for (const auto& [name, source] : part.store.tables()) {
        const Schema& schema = source->schema();
        Table* target = live.store.find(name);
        if (target == nullptr && source->size() != 0) {
            TABULA_LET(made, create_like(live, part, *source));
            target = created.emplace_back(made);
        }
        if (target != nullptr && target->schema().has_layout_of(schema)) {
            pairs_.push_back({source.get(), target});
        } else if (source->size() != 0 && schema.origin == Origin::leftover) {
            TABULA_TRY(pair_leftovers(live, part, {source.get(), target}, notes));
        } else if (source->size() != 0) {
            return fail(ErrorCode::mismatch, "table {} is declared otherwise in this world than in the part",
                        quote(schema.name));
        }
    }
    if (part.file != nullptr && !created.empty()) TABULA_TRY(part.file->add_rules(live, created, notes));
    return check_numbers_as_keys(live, part);
}

Status TablePairs::pair_leftovers(LiveStore& live, const PartState& part, TablePair unlike,
                                  std::vector<std::string>& notes) {
    if (!converted_) converted_.emplace(nullptr, first_local_page);
    const std::string& name = unlike.source->schema().name;
    TABULA_LET(source, unite_leftovers(live, *unlike.target, part.store, *unlike.source, *converted_));
    if (source != nullptr) {
        pairs_.push_back({source, live.store.find(name)});
    } else {
        notes.push_back(fmt::format(
            "{} keeps an unknown column of another type already, so the part's unknown columns are left out",
            name.substr(leftover_prefix.size())));
    }
    return {};
}

}  // namespace tabula::detail
