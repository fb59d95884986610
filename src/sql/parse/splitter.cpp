#include "sql/parse/splitter.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sql/parse/limits.hpp"

namespace tabula::detail {

void Splitter::feed(std::string_view text, Take take) {
    for (const char c : text) {
        if (state_ == State::code) {
            code(c, take);
        } else if (state_ == State::command) {
            if (c == '\n') state_ = State::code;
            c == '\n' ? end(take) : append(c);
        } else {
            if (!statement_.empty()) append(c);
            const bool ends = state_ == State::quoted         ? c == closing_quote_
                              : state_ == State::line_comment ? c == '\n' || c == '\r'
                                                              : held_ == '*' && c == '/';
            held_ = state_ == State::block_comment && c == '*' ? c : '\0';
            if (ends) state_ = State::code;
        }
        if (c == '\n') ++line_;
    }
}

void Splitter::code(char c, Take take) {
    const char held = std::exchange(held_, '\0');
    if ((held == '-' && c == '-') || (held == '/' && c == '*')) {
        state_ = held == '-' ? State::line_comment : State::block_comment;
        statement_.size() == 1 ? statement_.clear() : append(c);
    } else if (c == ';') {
        end(take);
    } else if (!statement_.empty() || !is_space(c)) {
        if (c == '.' && statement_.empty()) state_ = State::command;
        append(c);
        if (statement_ == byte_order_mark) statement_.clear();
        if (c == '-' || c == '/') held_ = c;
        if (c == '\'' || c == '"' || c == '`' || c == '[') {
            state_ = State::quoted;
            closing_quote_ = c == '[' ? ']' : c;
        }
    }
}

void Splitter::append(char c) {
    if (statement_.empty()) first_line_ = line_;
    if (statement_.size() <= max_statement_size) statement_ += c;
}

void Splitter::end(Take take) {
    const std::string statement = std::exchange(statement_, {});
    if (!statement.empty()) take(statement, first_line_);
}

void Splitter::finish(Take take) {
    state_ = State::code;
    held_ = 0;
    line_ = 1;
    end(take);
}

Status each_statement(std::string_view script, FunctionRef<Status(std::string_view)> fn) {
    Status status;
    const auto take = [&](std::string_view statement, std::size_t line) {
        if (!status) return;
        if (const Status done = fn(statement); !done)
            status = within(fmt::format("line {}", line), done.error());
    };
    Splitter splitter;
    splitter.feed(script, take);
    splitter.finish(take);
    return status;
}

}  // namespace tabula::detail
