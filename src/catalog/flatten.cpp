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

void add_unlisted(const MemberType& type, std::set<const MemberType*>& seen, std::vector<Unlisted>& found) {
    if (!seen.insert(&type).second) return;
    if (type.unlisted != 0 && std::ranges::count(found, type.name, &Unlisted::type) == 0)
        found.push_back({type.name, type.unlisted});
    if (type.element != nullptr) add_unlisted(*type.element, seen, found);
    for (const TypeRef part : type.parts) add_unlisted(part(), seen, found);
    for (const Member& member : type.members) {
        if (!member.is_omitted) add_unlisted(*member.type, seen, found);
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
    add_unlisted(row, seen, found);
    return found;
}

}  // namespace tabula::detail
