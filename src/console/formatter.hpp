#pragma once

#include <memory>
#include <span>
#include <string>

#include <tabula/console.hpp>

#include "exec/row_buffer.hpp"
#include "query/bound_query.hpp"

namespace tabula::detail {

/// Turns one statement's result into text. Nothing is shown until the end, since the statement may fail.
class Formatter {
public:
    Formatter() = default;
    Formatter(const Formatter&) = delete;
    Formatter& operator=(const Formatter&) = delete;
    virtual ~Formatter() = default;

    virtual void add(Columns batch) = 0;
    virtual std::size_t bytes() const = 0;
    virtual std::string finish() = 0;
};

std::unique_ptr<Formatter> make_formatter(Format format, std::span<const OutputColumn> columns,
                                          std::size_t max_rows);

/// With its quotes. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

}  // namespace tabula::detail
