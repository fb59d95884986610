#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include <tabula/world.hpp>

namespace tabula {

enum class Format : std::uint8_t {
    table,  ///< Aligned, for people.
    csv,
    jsonl,  ///< One line of JSON for each statement, errors included.
};

struct ConsoleOptions {
    Format format = Format::table;
    /// Takes results, in whole lines.
    std::function<void(std::string_view)> output = {};
    /// Takes errors and notices. If it is not set they go to `output`.
    std::function<void(std::string_view)> errors = {};
};

/// SQL text in, formatted results out. An error does not stop the statements after it.
class Console {
public:
    /// The world must outlive the console.
    Console(World& world, ConsoleOptions options);
    Console(const Console&) = delete;
    Console& operator=(const Console&) = delete;
    ~Console();

    /// Takes any piece of text, and runs each statement whose semicolon has come.
    void feed(std::string_view text);
    /// Runs what is left, though it lacks a semicolon.
    void finish();

    /// Whether a statement has begun and not ended.
    bool waiting() const;
    /// How many statements have failed.
    std::size_t failures() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tabula
