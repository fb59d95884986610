#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <tabula/detail/function_ref.hpp>
#include <tabula/result.hpp>

namespace tabula::detail {

/// Cuts a stream of SQL into statements, and commands that run from a dot to the end of the line, looking at
/// each byte once however the stream is chunked.
class Splitter {
public:
    using Take = FunctionRef<void(std::string_view statement, std::size_t line)>;

    /// For `take`: how many bytes had been fed before the statement.
    std::size_t offset() const { return first_byte_; }

    /// Calls `take` for each statement that ends in `text`, from its first token on and with the number of
    /// that token's line. Of a statement over the size limit it keeps just enough to be refused.
    void feed(std::string_view text, Take take);
    void finish(Take take);

    /// Whether a statement or a block comment is open.
    bool waiting() const { return !statement_.empty() || state_ == State::block_comment; }

private:
    enum class State : std::uint8_t { code, quoted, line_comment, block_comment, command };

    void code(char c, Take take);
    void append(char c);
    void end(Take take);
    /// At a semicolon: whether it lies within the body of a trigger.
    bool is_inside_trigger();

    std::string statement_;
    /// In a trigger, where the text after its last semicolon starts. Zero in any other statement.
    std::size_t after_semicolon_ = 0;
    State state_ = State::code;
    char closing_quote_ = 0;
    /// A '-' or '/' that may start a comment, or a '*' that may end one.
    char held_ = 0;
    std::size_t line_ = 1;
    std::size_t first_line_ = 1;
    std::size_t fed_ = 0;
    std::size_t first_byte_ = 0;
};

/// Calls `fn` for each statement of a script, until that fails. The error then names the line.
TABULA_API Status each_statement(std::string_view script, FunctionRef<Status(std::string_view)> fn);
/// The same, and `fn` is also told at which byte of the script the statement starts.
TABULA_API Status each_placed_statement(std::string_view script,
                                        FunctionRef<Status(std::string_view, std::size_t)> fn);

}  // namespace tabula::detail
