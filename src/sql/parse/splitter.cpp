#include "sql/parse/splitter.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sql/parse/lexer.hpp"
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
        ++fed_;
    }
}

void Splitter::code(char c, Take take) {
    const char held = std::exchange(held_, '\0');
    if ((held == '-' && c == '-') || (held == '/' && c == '*')) {
        state_ = held == '-' ? State::line_comment : State::block_comment;
        statement_.size() == 1 ? statement_.clear() : append(c);
    } else if (c == ';') {
        is_inside_trigger() ? append(c) : end(take);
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
    if (statement_.empty()) {
        first_line_ = line_;
        first_byte_ = fed_;
    }
    if (statement_.size() <= max_statement_size) statement_ += c;
}

bool Splitter::is_inside_trigger() {
    std::string_view rest =
        std::string_view(statement_).substr(std::min(after_semicolon_, statement_.size()));
    const auto next_word = [&] { return lower(next_token(rest).text.substr(0, 10)); };
    if (after_semicolon_ != 0) {
        if (next_word() == "end" && next_word().empty()) return false;
    } else {
        std::string word = next_word();
        while (word == "explain" || word == "query" || word == "plan") word = next_word();
        if (word != "create") return false;
        word = next_word();
        if ((word == "temp" || word == "temporary" ? next_word() : word) != "trigger") return false;
    }
    after_semicolon_ = statement_.size() + 1;
    return true;
}

void Splitter::end(Take take) {
    after_semicolon_ = 0;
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
    return each_placed_statement(script, [&](std::string_view text, std::size_t) { return fn(text); });
}

Status each_placed_statement(std::string_view script, FunctionRef<Status(std::string_view, std::size_t)> fn) {
    Status status;
    Splitter splitter;
    const auto take = [&](std::string_view statement, std::size_t line) {
        if (!status) return;
        if (const Status done = fn(statement, splitter.offset()); !done)
            status = within(fmt::format("line {}", line), done.error());
    };
    splitter.feed(script, take);
    splitter.finish(take);
    return status;
}

}  // namespace tabula::detail
