// Finds the table and the columns that a member of a struct stands for in a view.
#pragma once

#include <tabula/detail/view_spec.hpp>

#include "query/bound_query.hpp"

namespace tabula::detail {

/// The joined queries, first to last, in which a member may be looked for.
struct Sides {
    unsigned first;
    unsigned last;
};

/// Columns of one source. With none, it stands for the source's key.
struct SourceColumns {
    unsigned source = 0;
    std::vector<const Column*> columns = {};
};

class ViewNames {
public:
    explicit ViewNames(std::span<const Term> terms);

    /// One for each term but those of `IncludeInactive`, which change nothing. A table that an earlier side
    /// has too is named by its side, as in "health2".
    const std::vector<Source>& sources() const { return sources_; }
    /// The source that gives the key of a side.
    unsigned key_source(unsigned side) const;
    /// The sources of these sides whose rows a callback gets, in order.
    std::vector<unsigned> sources_read(Sides sides) const;
    /// What plans call a column of a source.
    std::string label(unsigned source, std::string_view column) const;

    /// In the latest of these sides that has the member's table.
    Result<SourceColumns> member(const Node& node, Sides sides) const;
    /// The same where only one column has a meaning.
    Result<SourceColumns> column(const Node& node, Sides sides) const;
    Result<SourceColumns> entity_column(const Node& node, Sides sides) const;
    /// `axes` are three nodes, of which the last may be empty.
    Result<SourceColumns> point(std::span<const Node> axes, Sides sides) const;
    /// What a reference points at, in one of these sides.
    Result<SourceColumns> target_of(const SourceColumns& from, Sides sides) const;

private:
    template <class Wanted> std::optional<unsigned> find_source(Sides sides, Wanted wanted) const;
    const Schema& schema_of(unsigned source) const { return sources_[source].table->schema(); }

    std::vector<Source> sources_;
    std::vector<unsigned> read_;
};

}  // namespace tabula::detail
