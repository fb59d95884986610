#include "exec/lanes.hpp"

namespace tabula::detail {
namespace {

template <class T> void gather_array(T* to, const T* from, Selection picked) {
    if (to == nullptr) return;
    for (unsigned i = 0; i < picked.size; ++i) to[i] = from[picked.picked[i]];
}

}  // namespace

Lanes::Lanes(const BoundQuery& query, SourceSet sources) : query_(query), lanes_(query.sources.size()) {
    for (; sources != 0; sources &= sources - 1) {
        const unsigned index = lowest_bit(sources);
        const Source& source = query.sources[index];
        if (source.needs_rows || source.needs_keys) used_ |= source_bit(index);
        lanes_[index].gaps =
            source.left_joined || (source.table != nullptr && source.table->schema().singleton);
    }
}

void Lanes::grow(unsigned size) {
    capacity_ = std::bit_ceil(size);
    memory_.reset();
    picked_ = memory_.allocate_array<std::uint16_t>(capacity_);
    for (SourceSet left = used_; left != 0; left &= left - 1) {
        const unsigned index = lowest_bit(left);
        if (query_.sources[index].needs_rows)
            lanes_[index].rows = memory_.allocate_array<std::byte*>(capacity_);
        if (query_.sources[index].needs_keys)
            lanes_[index].keys = memory_.allocate_array<std::int64_t>(capacity_);
    }
}

void Lanes::gather(const Batch& from, Selection picked, SourceSet sources) {
    for (SourceSet left = used_ & sources; left != 0; left &= left - 1) {
        const unsigned index = lowest_bit(left);
        gather_array(lanes_[index].rows, from.lanes[index].rows, picked);
        gather_array(lanes_[index].keys, from.lanes[index].keys, picked);
    }
}

unsigned Lanes::keep(std::span<Expr* const> conditions, unsigned size, Context& context) {
    kept_ = filter(conditions, batch(size), picked_, context);
    if (kept_.size != size) gather(batch(size), kept_, used_);
    return kept_.size;
}

}  // namespace tabula::detail
