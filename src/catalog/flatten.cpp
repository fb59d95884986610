#include "catalog/flatten.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"

namespace tabula::detail {
namespace {

class Flattener {
public:
    /// Arrays that would take more columns than `widest` become one.
    explicit Flattener(std::size_t widest) : widest_(widest) {}

    /// How many columns the type takes. `widest_flattened` is raised to that of each array that could be one.
    std::size_t count(const MemberType& type, std::size_t& widest_flattened) const {
        if (is_one_column(type)) return 1;
        if (type.whole != nullptr) widest_flattened = std::max(widest_flattened, type.width);
        if (type.form == Form::array) return type.length * count(*type.element, widest_flattened);
        std::size_t sum = 0;
        for (const Member& member : type.members)
            sum += member.is_omitted ? 0 : count(*member.type, widest_flattened);
        return sum;
    }

    /// `name` is empty for the row itself.
    Status add(const std::string& name, std::size_t offset, const MemberType& type) {
        if (columns.size() > max_columns) return {};
        if (is_one_column(type)) {
            TABULA_LET(column, Column::from_member(name, offset, type));
            columns.push_back(std::move(column));
            return {};
        }
        for (std::size_t i = 0; i < type.length; ++i)
            TABULA_TRY(add(fmt::format("{}_{}", name, i), offset + i * type.element->size, *type.element));
        for (const Member& member : type.members) {
            if (member.is_omitted) continue;
            TABULA_TRY(add(fmt::format("{}{}{}", name, name.empty() ? "" : "_", member.name),
                           offset + member.offset, *member.type));
        }
        return {};
    }

    std::vector<Column> columns;

private:
    bool is_one_column(const MemberType& type) const {
        return type.form == Form::scalar || type.cell != nullptr ||
               (type.whole != nullptr && type.width > widest_);
    }

    std::size_t widest_;
};

/// Calls `fn` once for the type and for each that is in it, to any depth.
void each_type_in(const MemberType& type, std::set<const MemberType*>& seen,
                  FunctionRef<void(const MemberType&)> fn) {
    if (!seen.insert(&type).second) return;
    fn(type);
    if (type.element != nullptr) each_type_in(*type.element, seen, fn);
    for (const TypeRef part : type.parts) each_type_in(part(), seen, fn);
    for (const Member& member : type.members) {
        if (!member.is_omitted) each_type_in(*member.type, seen, fn);
    }
}

}  // namespace

Result<std::vector<Column>> flatten(const MemberType& row) {
    for (std::size_t widest = max_columns;;) {
        Flattener flattener(widest);
        std::size_t widest_flattened = 0;
        if (flattener.count(row, widest_flattened) > max_columns && widest_flattened != 0) {
            widest = widest_flattened - 1;
            continue;
        }
        TABULA_TRY(flattener.add("", 0, row));
        return std::move(flattener.columns);
    }
}

std::vector<Unlisted> find_unlisted(const MemberType& row) {
    std::set<const MemberType*> seen;
    std::vector<Unlisted> found;
    each_type_in(row, seen, [&](const MemberType& type) {
        if (type.unlisted != 0 && std::ranges::count(found, type.name, &Unlisted::type) == 0)
            found.push_back({type.name, type.unlisted});
    });
    return found;
}

bool may_hold_resource(const MemberType& row) {
    std::set<const MemberType*> seen;
    bool may = false;
    each_type_in(row, seen, [&](const MemberType& type) {
        may = may || type.is_opaque || type.unlisted != 0 ||
              std::ranges::any_of(type.members, &Member::is_omitted);
    });
    return may;
}

}  // namespace tabula::detail
