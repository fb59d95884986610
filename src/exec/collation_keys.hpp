#pragma once

#include <algorithm>

#include "base/collation.hpp"
#include "exec/row_buffer.hpp"

namespace tabula::detail {

/// Makes rows that are equal under their columns' collations equal in their bytes, as a `RowSet` needs.
class CollationKeys {
public:
    explicit CollationKeys(std::vector<Collation> collations) : collations_(std::move(collations)) {}

    /// It has a column for each collation, and is valid until the next call.
    Columns operator()(Columns columns) {
        const auto own = columns.vectors.first(collations_.size());
        if (std::ranges::count(collations_, Collation::binary) == std::ssize(collations_))
            return {own, columns.size};
        text_.reset();
        keys_.resize(own.size());
        addresses_.clear();
        for (std::size_t column = 0; column < own.size(); ++column) {
            keys_[column].start(columns.size);
            for (unsigned row = 0; row < columns.size; ++row)
                keys_[column].set(row, collation_key((*own[column])[row], collations_[column], text_));
            addresses_.push_back(&keys_[column]);
        }
        return {addresses_, columns.size};
    }

private:
    std::vector<Collation> collations_;
    std::vector<Vector> keys_;
    std::vector<const Vector*> addresses_;
    Arena text_;
};

}  // namespace tabula::detail
