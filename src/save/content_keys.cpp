#include "save/content_keys.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "catalog/nested_json.hpp"
#include "catalog/nested_ops.hpp"
#include "catalog/nested_values.hpp"
#include "save/save_format.hpp"
#include "sql/parse/lexer.hpp"

namespace tabula::detail {
namespace {

/// One "name = literal" of a unique key.
struct KeyPart {
    std::string column;
    std::string literal;
};

std::string joined(std::span<const KeyPart> parts) {
    std::string key;
    for (const KeyPart& part : parts)
        key.append(key.empty() ? "" : ", ").append(part.column).append(" = ").append(part.literal);
    return key;
}

/// A digest has no parts.
std::vector<KeyPart> parts_of(std::string_view key) {
    std::vector<KeyPart> parts;
    for (std::size_t sign = key.find(" = "); sign != std::string_view::npos; sign = key.find(" = ")) {
        const std::size_t start = sign + 3;
        std::size_t end = start;
        for (bool quoted = false; end < key.size() && (quoted || key[end] != ','); ++end)
            quoted = quoted != (key[end] == '\'');
        parts.push_back({std::string(key.substr(0, sign)), std::string(key.substr(start, end - start))});
        key.remove_prefix(std::min(end + 2, key.size()));
    }
    return parts;
}

/// The other way from `to_literal`.
Value value_of_literal(std::string_view literal) {
    const Token token = next_token(literal);
    if (token.kind == Token::Kind::string) return unquote(token);
    Arena bytes;
    if (token.kind == Token::Kind::blob)
        return to_value(from_hex(token.text.substr(2, token.text.size() - 3), bytes).value_or(Datum{}));
    return to_value(parse_number(std::string(token.text).append(literal)).value_or(Datum{}));
}

}  // namespace

ContentKey content_key_of(const NamedKey& named) {
    std::vector<KeyPart> parts;
    parts.reserve(named.cells.size());
    for (const auto& [column, value] : named.cells)
        parts.push_back({lower(column), to_literal(Datum::of(value))});
    return {lower(named.table), joined(parts)};
}

NamedKey named_key_of(const ContentKey& key, Entity entity) {
    NamedKey named{entity, key.first, {}};
    for (KeyPart& part : parts_of(key.second))
        named.cells.emplace_back(std::move(part.column), value_of_literal(part.literal));
    return named;
}

UniqueColumns unique_columns(const Table& table) {
    UniqueColumns keys;
    if (table.rules == nullptr) return keys;
    for (const auto& index : table.rules->upkeep.indexes()) {
        if (index->spec.unique)
            keys.insert(index->spec.primary ? keys.begin() : keys.end(), index->spec.columns);
    }
    return keys;
}

void Content::add(Entity entity, const Schema& schema, const UniqueColumns& unique, const std::byte* row) {
    rows_[entity].push_back({&schema, &unique, row});
}

std::vector<Entity> Content::entities() const {
    std::vector<Entity> entities;
    entities.reserve(rows_.size());
    for (const auto& [entity, rows] : rows_) entities.push_back(entity);
    return entities;
}

std::vector<ContentKey> Content::unique_keys(Entity entity) const {
    std::vector<ContentKey> keys;
    for (const Row& row : rows_.at(entity)) {
        for (const std::vector<const Column*>& columns : *row.unique) {
            std::vector<KeyPart> parts;
            for (const Column* column : columns) {
                const Value value = read_value(*column, row.cells);
                if (!value.is_null()) parts.push_back({lower(column->name), to_literal(Datum::of(value))});
            }
            if (parts.size() == columns.size()) keys.emplace_back(lower(row.schema->name), joined(parts));
        }
    }
    return keys;
}

/// Names are left out, so that renaming a table or a column changes nothing.
std::uint64_t Content::digest_of(Entity entity, bool follows) const {
    std::uint64_t sum = 0;
    std::vector<Datum> values;
    Arena text;
    for (const Row& row : rows_.at(entity)) {
        values.clear();
        for (const Column& column : row.schema->columns) {
            if (!column.ops->has_keys) {
                values.push_back(read_cell(column, row.cells, text));
            } else if (const NestedOps* nested = column.nested()) {
                const auto of_key = [&](Entity key) { return follows && key ? digest_of_target(key) : 0; };
                values.push_back(
                    Datum::from_unsigned(hash_nested(nested->type(), row.cells + column.offset, of_key)));
            } else if (follows) {
                const Entity key = key_in(column, row.cells);
                values.push_back(Datum::from_unsigned(key ? digest_of_target(key) : 0));
            }
        }
        sum += detail::digest_of(0, values);
    }
    return sum;
}

std::uint64_t Content::digest_of_target(Entity entity) const {
    if (const auto prefab = prefabs_.find(entity); prefab != prefabs_.end()) return prefab->second;
    if (!rows_.contains(entity)) return static_cast<std::uint64_t>(entity.id());
    const std::vector<ContentKey> keys = unique_keys(entity);
    if (keys.empty()) return digest_of(entity, false);
    std::uint64_t digest = 0;
    for (const KeyPart& part : parts_of(keys[0].second)) digest = mix(digest, part.literal);
    return digest;
}

std::vector<ContentKey> Content::digests(std::span<const Entity> entities) const {
    std::vector<ContentKey> keys;
    std::map<ContentKey, std::size_t> counts;
    for (const Entity entity : entities) {
        ContentKey& key = keys.emplace_back(lower(rows_.at(entity)[0].schema->name),
                                            fmt::format("#{:016x}", digest_of(entity, true)));
        if (const std::size_t count = ++counts[key]; count > 1) key.second += fmt::format("#{}", count);
    }
    return keys;
}

ContentKeys Content::keys() const {
    ContentKeys keys;
    std::vector<Entity> keyless;
    for (const auto& [entity, rows] : rows_) {
        const std::vector<ContentKey> unique = unique_keys(entity);
        for (const ContentKey& key : unique) keys[key] = entity;
        if (unique.empty()) keyless.push_back(entity);
    }
    const std::vector<ContentKey> found = digests(keyless);
    for (std::size_t i = 0; i < keyless.size(); ++i) keys[found[i]] = keyless[i];
    return keys;
}

std::vector<std::string> columns_in(const ContentKeys& keys, std::string_view table) {
    std::set<std::string> columns;
    for (const auto& [key, entity] : keys) {
        if (!same_name(key.first, table)) continue;
        for (KeyPart& part : parts_of(key.second)) columns.insert(std::move(part.column));
    }
    return {columns.begin(), columns.end()};
}

void rename_in(ContentKeys& keys, const Rename& rename) {
    const auto renamed = [&](ContentKey key) {
        if (rename.column.empty()) return ContentKey(lower(rename.to), key.second);
        if (is_digest(key)) return key;
        std::vector<KeyPart> parts = parts_of(key.second);
        for (KeyPart& part : parts) {
            if (!same_name(part.column, rename.column)) continue;
            if (rename.enumerator.empty()) {
                part.column = lower(rename.to);
            } else if (part.literal == quote(rename.enumerator, '\'')) {
                part.literal = quote(rename.to, '\'');
            }
        }
        return ContentKey(key.first, joined(parts));
    };
    ContentKeys changed;
    for (auto key = keys.lower_bound({lower(rename.table), ""});
         key != keys.end() && same_name(key->first.first, rename.table); key = keys.erase(key))
        changed[renamed(key->first)] = key->second;
    keys.merge(changed);
}

}  // namespace tabula::detail
