#include "catalog/nested_ops.hpp"

#include <tabula/detail/describe.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "catalog/nested_values.hpp"

namespace tabula::detail {
namespace {

CellTraits traits_of(TypeKind kind, const NestedType& type) {
    return {.kind = kind,
            .size = type.cpp != nullptr ? type.cpp->size : sizeof(LooseValue),
            .alignment = type.cpp != nullptr ? type.cpp->alignment : alignof(LooseValue),
            .has_keys = type.has_keys};
}

/// Goes down through adapters and one optional to the value, which `fill` writes.
bool build_wrapped(const NestedType& type, void* value, bool has_optional, bool is_null,
                   FunctionRef<bool(void*)> fill) {
    const bool is_optional = has_optional && type.form == Form::optional;
    if (type.form != Form::adapted && !is_optional) return fill(value);
    return build_parts(type, value, is_optional && is_null ? 0 : 1, [&](std::size_t, void* inner) {
        return build_wrapped(*type.parts[0].type, inner, has_optional && !is_optional, is_null, fill);
    });
}

}  // namespace

/// A cell outside any row. A small one needs no allocation.
class SpareCell {
public:
    /// A copy of `original`, or a new cell if that is null.
    explicit SpareCell(const ColumnOps& ops, const std::byte* original = nullptr) : ops_(ops) {
        if (ops.size > sizeof(room_) || ops.alignment > alignof(std::max_align_t))
            cell_ = memory_.allocate(ops.size, ops.alignment);
        original != nullptr ? ops.copy(cell_, original) : ops.construct(cell_);
    }
    SpareCell(const SpareCell&) = delete;
    SpareCell& operator=(const SpareCell&) = delete;
    ~SpareCell() { ops_.destroy(cell_); }

    std::byte* get() const { return cell_; }

private:
    const ColumnOps& ops_;
    alignas(std::max_align_t) std::byte room_[128];
    Arena memory_;
    std::byte* cell_ = room_;
};

const NestedType& value_type_of(const NestedType& cell) {
    const NestedType& known = cell.known();
    return known.form == Form::optional ? known.parts[0].type->known() : known;
}

DescribedOps::DescribedOps(TypeKind values, std::unique_ptr<NestedTypes> types)
    : ColumnOps(traits_of(values, types->front())),
      types_(std::move(types)),
      cells_(type().cpp != nullptr ? *type().cpp->cell : cell_functions<LooseValue>) {}

DescribedOps::~DescribedOps() = default;

void DescribedOps::set_default(const std::byte* cell) { default_ = std::make_unique<SpareCell>(*this, cell); }

bool DescribedOps::assign_default(std::byte* cell) const {
    if (default_ != nullptr) assign(cell, default_->get());
    return default_ != nullptr;
}

const NestedType& DescribedOps::value_type() const { return value_type_of(type()); }

void DescribedOps::each_key(const std::byte* cell, FunctionRef<void(Entity)> fn) const {
    each_nested_key(type(), cell, fn);
}

void DescribedOps::replace_keys(std::byte* cell, KeyReplacement replacement) const {
    replace_nested_keys(type(), cell, replacement);
}

void DescribedOps::with_value(const std::byte* cell, FunctionRef<void(const void*)> fn) const {
    with_known(type(), cell, [&](const NestedType& known, const void* value) {
        if (known.form != Form::optional) return fn(value);
        each_part(known, value, [&](std::size_t, const void* held) {
            with_known(*known.parts[0].type, held, [&](const NestedType&, const void* inner) { fn(inner); });
        });
    });
}

bool DescribedOps::replace(std::byte* cell, bool is_null, FunctionRef<bool(void*)> fill) const {
    const SpareCell fresh(*this, default_ != nullptr && type().cpp != nullptr ? default_->get() : nullptr);
    if (!build_wrapped(type(), fresh.get(), is_optional(), is_null, fill)) return false;
    destroy(cell);
    move(cell, fresh.get());
    return true;
}

Datum NestedOps::read(const std::byte* cell, Arena& text) const {
    std::string json;
    with_value(cell, [&](const void* value) { append_json(json, value_type(), value); });
    // A longer one would not fit a Datum. This is still too long for a save, which so refuses it.
    return json.empty() ? Datum{} : Datum::text(text.copy(std::string_view(json).substr(0, max_value_size)));
}

Status NestedOps::write_json(std::byte* cell, Datum value, JsonDrift* drift) const {
    if (value.is_null() && !is_optional()) return fail(ErrorCode::constraint, "it cannot be NULL");
    NumberText buffer;
    JsonDocument document;
    if (!value.is_null()) TABULA_TRY(document.parse(to_text(value, buffer)));
    Status status;
    const auto fill = [&](void* inner) {
        status = read_json(document.root(), value_type(), inner, drift);
        return !failed(status);
    };
    if (replace(cell, value.is_null(), fill) || failed(status)) return status;
    return fail(ErrorCode::mismatch, "{} is not a valid value of its type", describe(value));
}

bool NestedOps::same(const std::byte* a, const std::byte* b) const {
    return compare_nested(type(), a, b) == 0;
}

std::uint64_t NestedOps::hash(std::uint64_t hash, std::span<std::byte* const> rows,
                              std::size_t offset) const {
    for (const std::byte* row : rows) hash = mix(hash, hash_nested(type(), row + offset));
    return hash;
}

Datum AdaptedOps::read(const std::byte* cell, Arena& text) const {
    Datum result;
    with_value(cell, [&](const void* value) { result = keep(read_scalar(value_type(), value), text); });
    return result;
}

bool AdaptedOps::write(std::byte* cell, Datum value) const {
    return replace(cell, value.is_null(),
                   [&](void* inner) { return write_scalar(value_type(), inner, value); });
}

bool AdaptedOps::same(const std::byte* a, const std::byte* b) const {
    return compare_nested(type(), a, b) == 0;
}

/// An optional entity is NULL only by being empty.
void AdaptedOps::replace_keys(std::byte* cell, KeyReplacement replacement) const {
    DescribedOps::replace_keys(cell, [&](Entity old) {
        const std::optional<Entity> key = replacement(old);
        return key == Entity{} ? std::nullopt : key;
    });
}

std::uint64_t AdaptedOps::hash(std::uint64_t hash, std::span<std::byte* const> rows,
                               std::size_t offset) const {
    const SpareCell copy(plain_);
    std::byte* const cell = copy.get();
    Arena text;
    for (const std::byte* row : rows) {
        text.reset();
        plain_.write(cell, read(row + offset, text));
        hash = plain_.hash(hash, {&cell, 1}, 0);
    }
    return hash;
}

}  // namespace tabula::detail
