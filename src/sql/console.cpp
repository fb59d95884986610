#include <tabula/console.hpp>

#include "base/text.hpp"
#include "sql/formatter.hpp"
#include "sql/prepared.hpp"
#include "sql/splitter.hpp"

namespace tabula {

struct Console::State {
    Result<std::string> answer(std::string_view statement) const {
        TABULA_LET(prepared, detail::Prepared::make(detail::core_of(world), statement));
        const auto formatter = detail::make_formatter(options.format, prepared->columns());
        TABULA_TRY(prepared->run({}, [&](detail::Columns batch) { return formatter->add(batch), true; }));
        return formatter->finish();
    }

    void run(std::string_view statement, std::size_t line) {
        const Result<std::string> text = answer(statement);
        if (text) return print(*text);
        ++failures;
        const std::string& message = text.error().message;
        if (options.format == Format::jsonl)
            return print(fmt::format("{{\"error\":{}}}\n", detail::json_string(message)));
        notify(fmt::format("error{}: {}\n", line > 1 ? fmt::format(" in the statement at line {}", line) : "",
                           detail::printable(message, true)));
    }

    void print(std::string_view text) const {
        if (options.output && !text.empty()) options.output(text);
    }
    void notify(std::string_view text) const { options.errors ? options.errors(text) : print(text); }

    World& world;
    ConsoleOptions options;
    detail::Splitter splitter = {};
    std::size_t failures = 0;
};

Console::Console(World& world, ConsoleOptions options) : state_(new State{world, std::move(options)}) {}

Console::~Console() = default;

void Console::feed(std::string_view text) {
    state_->splitter.feed(
        text, [&](std::string_view statement, std::size_t line) { state_->run(statement, line); });
}

void Console::finish() {
    state_->splitter.finish(
        [&](std::string_view statement, std::size_t line) { state_->run(statement, line); });
}

bool Console::waiting() const { return state_->splitter.waiting(); }

std::size_t Console::failures() const { return state_->failures; }

}  // namespace tabula
