#include "record/format.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "save/save_format.hpp"
#include "timeline/delta_body.hpp"

namespace tabula::detail {
namespace {

constexpr std::uint64_t outline_has_key = 1;
constexpr std::uint64_t outline_has_catalog = 2;

void write_table(WireWriter& out, const Schema& table) {
    out.text(table.name);
    out.number((table.lifetime == Lifetime::content ? 1U : 0U) | (table.singleton ? 2U : 0U) |
               (table.hidden_key ? 4U : 0U));
    out.number(table.columns.size());
    for (const Column& column : table.columns) {
        out.text(column.name);
        out.text(saved_type(column));
        out.number((column.nullable ? 1U : 0U) | (column.hidden ? 2U : 0U));
        out.number(column.enumerators.size());
        for (const Enumerator& enumerator : column.enumerators) {
            out.text(enumerator.name);
            out.fixed(static_cast<std::uint64_t>(enumerator.value), 8);
        }
    }
}

Result<SchemaPtr> read_table(WireReader& in) {
    TableSpec table{std::string(in.text())};
    const std::uint64_t traits = in.number();
    table.lifetime = (traits & 1) != 0 ? Lifetime::content : Lifetime::state;
    table.singleton = (traits & 2) != 0;
    table.hidden_key = (traits & 4) != 0;
    for (std::uint64_t left = in.number(); left != 0 && !in.failed(); --left) {
        ColumnSpec& column = table.columns.emplace_back(ColumnSpec{std::string(in.text())});
        if (!read_saved_type(in.text(), column) || table.columns.size() > max_columns)
            return malformed_at(in);
        const std::uint64_t flags = in.number();
        column.nullable = (flags & 1) != 0;
        column.hidden = (flags & 2) != 0;
        for (std::uint64_t names = in.number(); names != 0 && !in.failed(); --names) {
            const std::string name(in.text());
            column.enumerators.push_back({name, static_cast<std::int64_t>(in.fixed(8))});
        }
    }
    if (in.failed()) return malformed_at(in);
    // Every world has this tag, as a C++ table.
    if (table.name == row_type<Inactive>.name.text && table.columns.empty())
        return make_schema(row_type<Inactive>);
    return make_schema(table, Origin::save);
}

void write_mark(WireWriter& out, const Mark& mark, std::uint64_t& moment) {
    out.number(static_cast<std::uint64_t>(mark.kind));
    out.number(mark.moment - std::exchange(moment, mark.moment));
    out.number(mark.frame);
    if (mark.has_target()) {
        out.number(mark.target);
        out.number(mark.target_frame);
    } else if (mark.ends_frame()) {
        out.number(mark.entities);
        out.fixed(mark.checksum, 8);
    }
}

Mark read_mark(WireReader& in, std::uint64_t& moment) {
    Mark mark;
    const std::uint64_t kind = in.number();
    const std::uint64_t gap = in.number();
    if (kind > static_cast<std::uint64_t>(Mark::Kind::restore) || gap > ~moment) in.give_up();
    if (in.failed()) return mark;
    mark.kind = static_cast<Mark::Kind>(kind);
    mark.moment = moment += gap;
    mark.frame = in.number();
    if (mark.has_target()) {
        mark.target = in.number();
        mark.target_frame = in.number();
        if (mark.target >= mark.moment) in.give_up();
    } else if (mark.ends_frame()) {
        mark.entities = in.number();
        mark.checksum = in.fixed(8);
    }
    return mark;
}

}  // namespace

std::shared_ptr<const RecordedCatalog> RecordedCatalog::of(CatalogContent content) {
    WireWriter out;
    out.number(content.is_partial ? 1 : 0);
    out.number(content.patch);
    out.number(content.tables.size());
    for (const SchemaPtr& table : content.tables) write_table(out, *table);
    out.number(content.rules.size());
    for (const std::string& rule : content.rules) out.text(rule);
    out.number(content.metadata.size());
    for (const auto& [name, value] : content.metadata) {
        out.text(name);
        write_tagged(out, Datum::of(value));
    }
    return std::make_shared<const RecordedCatalog>(
        RecordedCatalog{std::move(out.bytes), std::move(content.tables)});
}

Result<CatalogContent> RecordedCatalog::read() const {
    WireReader in(bytes);
    CatalogContent content;
    content.is_partial = in.number() != 0;
    content.patch = static_cast<unsigned>(in.number());
    for (std::uint64_t left = in.number(); left != 0 && !in.failed(); --left) {
        TABULA_LET(table, read_table(in));
        if (content.tables.size() == max_tables ||
            (!content.tables.empty() && lower(table->name) <= lower(content.tables.back()->name)))
            return malformed_at(in);
        content.tables.push_back(std::move(table));
    }
    for (std::uint64_t left = in.number(); left != 0 && !in.failed(); --left)
        content.rules.emplace_back(in.text());
    for (std::uint64_t left = in.number(); left != 0 && !in.failed(); --left) {
        const std::string name(in.text());
        const std::optional<Datum> value = read_tagged(in);
        if (!value) return malformed_at(in);
        content.metadata[name] = to_value(*value);
    }
    if (in.failed()) return malformed_at(in);
    return content;
}

Bytes write_outline(const Block& block) {
    WireWriter out;
    out.number((block.key ? outline_has_key : 0) | (block.states_catalog ? outline_has_catalog : 0));
    if (block.states_catalog) out.blob(block.catalog->bytes);
    std::uint64_t moment = block.first_moment;
    out.number(moment);
    if (block.key) write_mark(out, *block.key, moment);
    out.number(block.marks.size());
    for (const Mark& mark : block.marks) write_mark(out, mark, moment);
    out.number(block.last_moment);
    seal(out);
    return std::move(out.bytes);
}

Result<Block> read_outline(std::span<const std::byte> bytes, const Block* before) {
    TABULA_LET(content, check_seal(bytes));
    WireReader in(content);
    const std::uint64_t parts = in.number();
    Block block{.catalog = before != nullptr ? before->catalog : nullptr,
                .states_catalog = (parts & outline_has_catalog) != 0};
    if (block.states_catalog) {
        const std::span<const std::byte> stated = in.blob();
        if (block.catalog == nullptr || !std::ranges::equal(stated, block.catalog->bytes))
            block.catalog =
                std::make_shared<const RecordedCatalog>(RecordedCatalog{{stated.begin(), stated.end()}});
    }
    std::uint64_t moment = block.first_moment = in.number();
    if ((parts & outline_has_key) != 0) block.key = read_mark(in, moment);
    for (std::uint64_t left = in.number(); left != 0 && !in.failed(); --left)
        block.marks.push_back(read_mark(in, moment));
    block.last_moment = in.number();
    const bool is_good_key = block.key && block.states_catalog && block.key->ends_frame() &&
                             block.key->moment == block.first_moment;
    const bool follows = before == nullptr ? is_good_key : block.first_moment >= before->last_moment;
    if (in.failed() || !follows || (block.key && !is_good_key) || block.last_moment < moment)
        return malformed_at(in);
    return block;
}

Bytes write_keys(std::span<const Entity> keys) {
    WireWriter out;
    std::uint32_t slot = 0;
    for (const Entity key : keys) {
        out.number(key.slot() - std::exchange(slot, key.slot()));
        out.number(key.generation());
    }
    seal(out);
    return std::move(out.bytes);
}

Result<bool> lists_key(std::span<const std::byte> bytes, Entity entity) {
    TABULA_LET(content, check_seal(bytes));
    WireReader in(content);
    for (std::uint64_t slot = 0; in.left() != 0 && !in.failed() && slot <= entity.slot();) {
        slot += in.number();
        if (in.number() == entity.generation() && slot == entity.slot()) return true;
    }
    return false;
}

Result<std::span<const std::byte>> check_seal(std::span<const std::byte> bytes) {
    if (const std::optional<std::span<const std::byte>> content = unsealed(bytes)) return *content;
    return fail(ErrorCode::corrupt, "it is damaged or cut short");
}

}  // namespace tabula::detail
