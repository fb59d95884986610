// How much a stranger's file may cost to read, so that a small one cannot claim gigabytes or hours. Readers
// spend these costs. The writer of a save adds up the same ones, and makes the file large enough to pay for
// them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include <tabula/detail/page.hpp>
#include <tabula/value.hpp>

#include "base/datum.hpp"
#include "base/error.hpp"

namespace tabula::detail {

class Allowance {
public:
    explicit Allowance(std::uintmax_t file_size)
        : left_(static_cast<std::int64_t>(base + factor * std::min(file_size, std::uintmax_t{1} << 48))) {}

    void spend(std::uintmax_t cost) { left_ -= static_cast<std::int64_t>(cost); }
    /// For a file that is read a piece at a time.
    void earn(std::uintmax_t bytes) { left_ += static_cast<std::int64_t>(factor * bytes); }
    bool is_spent() const { return left_ < 0; }
    Status check() const { return is_spent() ? Status(refusal()) : Status(); }
    static Error refusal() {
        return fail(
            ErrorCode::limit,
            "it claims more than a file of its size can hold: over {} MiB and {} bytes for each of its own",
            base >> 20, factor);
    }

    /// The smallest file that may cost so much.
    static std::uintmax_t size_for(std::uintmax_t cost) {
        return cost > base ? (cost - base) / factor + 1 : 0;
    }

    /// A row of so many values, apart from its text.
    static std::uintmax_t row_cost(std::uintmax_t width) { return (width + 1) * sizeof(Value); }
    /// The page of keys with this number.
    static std::uintmax_t page_cost(std::uintmax_t page) {
        return page_slots * sizeof(std::uint32_t) + page / 8;
    }
    /// A table's list of pages, up to this one.
    static std::uintmax_t directory_cost(std::uintmax_t last_page) { return last_page * entry_size; }
    /// Parsing a statement in Tabula's SQL.
    static std::uintmax_t parsing_cost(std::string_view statement) {
        return std::uintmax_t{statement.size()} * 128;
    }
    /// Adding an index or a constraint with so many expressions to a table, in a world of so many pages and
    /// tables.
    static std::uintmax_t rule_cost(std::uintmax_t expressions, std::uintmax_t rows, std::uintmax_t pages,
                                    std::uintmax_t tables) {
        const std::uintmax_t batch = std::min<std::uintmax_t>(rows, page_slots) * sizeof(Datum);
        return ((expressions == 0 ? rows : 0) + pages + tables) * entry_size + expressions * (rows + batch);
    }

private:
    static constexpr std::uintmax_t base = std::uintmax_t{128} << 20;
    static constexpr std::uintmax_t factor = 256;
    /// Of an index or a directory.
    static constexpr std::uintmax_t entry_size = 48;
    std::int64_t left_;
};

}  // namespace tabula::detail
