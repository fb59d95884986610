#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <tabula/world.hpp>

namespace tabula {

/// How a console writes results.
enum class Format : std::uint8_t {
    table,  ///< Aligned, for people.
    csv,    ///< A header, and then a record for each row.
    jsonl,  ///< One line of JSON for each statement, errors included.
};

/// Where a console's text goes, and in what form.
struct ConsoleOptions {
    /// The first format. A command can change it.
    Format format = Format::table;
    /// Takes results, in whole lines.
    std::function<void(std::string_view)> output = {};
    /// Takes errors and notices. If it is not set they go to `output`.
    std::function<void(std::string_view)> errors = {};
    /// If not zero, a table shows only so many rows, counts the rest, and cuts long cells short.
    std::size_t max_rows = 0;
};

/// SQL text in, formatted results out, for a game's own overlay. An error does not stop the statements
/// after it. A line that starts with a dot is a command: see ".help".
class Console {
public:
    /// The world must outlive the console.
    TABULA_API Console(World& world, ConsoleOptions options);
    class Backend;
    /// For a world that is somewhere else, such as in another process. The backend must not be null.
    TABULA_API Console(std::unique_ptr<Backend> backend, ConsoleOptions options);
    Console(const Console&) = delete;
    Console& operator=(const Console&) = delete;
    TABULA_API ~Console();

    /// Takes any piece of text, and runs each statement whose semicolon has come.
    TABULA_API void feed(std::string_view text);
    /// Runs what is left, though it lacks a semicolon. Foreign keys that were turned off are on again after
    /// it.
    TABULA_API void finish();
    /// Forgets what is left.
    TABULA_API void discard();
    /// Runs the bytes of a script file up to its first error, which names `source`. What is being fed waits.
    TABULA_API void run_script(std::string_view script, std::string_view source);

    /// For ".pause" and ".break", call it once a frame, between frames. Returns whether to run the next one,
    /// which it does not while a BEGIN is open. In a game with a `Server`, it only repeats what
    /// `Server::poll` last gave.
    [[nodiscard]] TABULA_API bool poll();

    /// Whether a statement has begun and not ended.
    TABULA_API bool waiting() const;
    /// How many statements have failed.
    TABULA_API std::size_t failures() const;

    /// The words that could end a piece of text.
    struct Completions {
        /// Where the word that they replace starts.
        std::size_t start = 0;
        /// Whole words, and not only their endings.
        std::vector<std::string> words;
    };
    /// For the last word of `text`: keywords, functions, tables, columns and commands, sorted.
    TABULA_API Completions complete(std::string_view text) const;

    /// `usage` is like ".save FILE". The command gets the rest of its line. It takes the place of a built-in
    /// command about the world that has its name.
    TABULA_API void add_command(std::string usage, std::string help,
                                std::function<Status(std::string_view argument)> run);

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Answers a console's statements in place of a world.
class Console::Backend {
public:
    /// What a request would do.
    enum class Kind : std::uint8_t {
        command,    ///< One that is about the world, such as ".tables" or ".why".
        query,      ///< It only reads.
        begin,      ///< BEGIN.
        commit,     ///< COMMIT.
        roll_back,  ///< ROLLBACK.
        other,      ///< Any other statement, or text that is none.
    };
    /// One statement or command.
    struct Request {
        /// Valid until `answer` returns.
        std::string_view text;
        /// The form that the result should have.
        Format format;
        /// As in `ConsoleOptions`.
        std::size_t max_rows;

        /// It parses the text.
        TABULA_API Kind kind() const;
    };

    Backend() = default;
    Backend(const Backend&) = delete;
    Backend& operator=(const Backend&) = delete;
    virtual ~Backend() = default;

    /// The result, as text for the console's output.
    virtual Result<std::string> answer(const Request& request) = 0;
    /// The words of SQL that could end the text. The console adds its commands. By default there are none.
    virtual Completions complete(std::string_view text) { return {text.size(), {}}; }
    /// If so, the console drops the statements that it has been fed and has not yet run.
    virtual bool is_cancelled() const { return false; }
};

/// The text with each control character but the line feed spelt out as an escape sequence of C++, so that it
/// cannot steer a terminal.
TABULA_API std::string escape_controls(std::string_view text);

}  // namespace tabula
