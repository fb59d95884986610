#include "prompt.hpp"

#include <fmt/format.h>
#include <histedit.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "inputs.hpp"

namespace cli {
namespace {

std::atomic<bool> interrupt_flag = false;

void catch_interrupts() {
    struct sigaction action = {};
    action.sa_handler = [](int) { interrupt_flag = true; };
    sigaction(SIGINT, &action, nullptr);
}

class Prompt {
public:
    explicit Prompt(tabula::Console& console)
        : console_(console), editor_(el_init("tabula", stdin, stdout, stderr)), history_(history_init()) {
        const char* home = std::getenv("HOME");
        history_file_ = home != nullptr ? std::string(home) + "/.tabula_history" : "";
        history(history_, &event_, H_SETSIZE, 1000);
        history(history_, &event_, H_SETUNIQUE, 1);
        history(history_, &event_, H_LOAD, history_file_.c_str());
        el_set(editor_, EL_CLIENTDATA, this);
        el_set(editor_, EL_EDITOR, "emacs");
        el_set(editor_, EL_SIGNAL, 1);
        el_set(editor_, EL_HIST, history, history_);
        el_set(
            editor_, EL_PROMPT,
            +[](EditLine* editor) { return of(editor).console_.waiting() ? "   ...> " : "tabula> "; });
        el_set(
            editor_, EL_ADDFN, "complete", "Complete a word",
            +[](EditLine* editor, int) { return of(editor).complete(); });
        el_set(editor_, EL_BIND, "^I", "complete", nullptr);
        el_set(editor_, EL_BIND, "^R", "em-inc-search-prev", nullptr);
        el_source(editor_, nullptr);
    }
    Prompt(const Prompt&) = delete;
    Prompt& operator=(const Prompt&) = delete;
    ~Prompt() {
        el_end(editor_);
        history_end(history_);
    }

    /// Returns false at the end of the input.
    bool take_line() {
        interrupt_flag = false;
        int size = 0;
        const char* line = el_gets(editor_, &size);
        if (line == nullptr || interrupt_flag) {
            std::puts("");
            console_.discard();
            entry_.clear();
            return interrupt_flag;
        }
        entry_ += line;
        console_.feed(line);
        if (console_.waiting()) return true;
        console_.discard();  // so that each entry's lines count from 1
        entry_.erase(entry_.find_last_not_of(" \n") + 1);
        if (!entry_.empty()) {
            history(history_, &event_, H_ENTER, entry_.c_str());
            history(history_, &event_, H_SAVE, history_file_.c_str());
        }
        entry_.clear();
        return true;
    }

private:
    static Prompt& of(EditLine* editor) {
        void* self = nullptr;
        el_get(editor, EL_CLIENTDATA, &self);
        return *static_cast<Prompt*>(self);
    }

    /// Types as much as all the candidates share, or else lists them.
    unsigned char complete() {
        const LineInfo* line = el_line(editor_);
        const std::string text = entry_ + std::string(line->buffer, line->cursor);
        const auto [start, words] = console_.complete(text);
        if (words.empty()) return CC_ERROR;
        const std::string typed = text.substr(start);
        const std::string shared(words.front().begin(),
                                 std::ranges::mismatch(words.front(), words.back()).in1);
        if (words.size() == 1 || shared.size() > typed.size()) {
            el_deletestr(editor_, static_cast<int>(std::mbstowcs(nullptr, typed.c_str(), 0)));
            el_insertstr(editor_, shared.c_str());
            return CC_REFRESH;
        }
        constexpr std::size_t most_listed = 100;
        std::string list = "\n";
        for (std::size_t i = 0; i < std::min(words.size(), most_listed); ++i)
            list.append(words[i]).append("  ");
        std::ranges::replace_if(
            list.begin() + 1, list.end(), [](char c) { return static_cast<unsigned char>(c) < ' '; }, '?');
        std::puts(list.append(words.size() > most_listed ? "..." : "").c_str());
        return CC_REDISPLAY;
    }

    tabula::Console& console_;
    EditLine* editor_;
    ::History* history_;
    HistEvent event_ = {};
    std::string history_file_;
    /// The lines of the statement being typed.
    std::string entry_;
};

void run_prompt(tabula::Console& console) {
    std::setlocale(LC_CTYPE, "");
    if (MB_CUR_MAX == 1) std::setlocale(LC_CTYPE, "C.UTF-8");
    catch_interrupts();

    bool quits = false;
    console.add_command(".quit", "Leave, as Ctrl-D does",
                        [&](std::string_view) { return quits = true, tabula::Status(); });
    std::puts("Type SQL, or .help for commands. Tab completes, Ctrl-C cancels and Ctrl-D leaves.");
    for (Prompt prompt(console); !quits && prompt.take_line();) {
    }
    std::signal(SIGINT, SIG_DFL);
}

bool is_interactive(const SqlOptions& options) {
    return !options.sql && isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0;
}

}  // namespace

const std::atomic<bool>& interrupted() { return interrupt_flag; }

DeferredInterrupt::DeferredInterrupt() {
    sigaction(SIGINT, nullptr, &usual_);
    if (ends_program()) catch_interrupts();
}

DeferredInterrupt::~DeferredInterrupt() {
    if (!ends_program()) return;
    sigaction(SIGINT, &usual_, nullptr);
    if (interrupt_flag) std::raise(SIGINT);
}

tabula::ConsoleOptions console_options(const SqlOptions& options) {
    tabula::ConsoleOptions shown = options.console();
    shown.max_rows = is_interactive(options) ? 200 : 0;
    return shown;
}

void run_console(tabula::Console& console, const SqlOptions& options) {
    static constexpr int deepest = 16;
    console.add_command(
        ".read FILE", "Run a script", [&console, depth = 0](std::string_view file) mutable -> tabula::Status {
            if (depth == deepest)
                return tabula::Error{tabula::ErrorCode::limit,
                                     fmt::format("scripts read each other more than {} deep", deepest)};
            tabula::Result<std::string> script = read_script(std::string(file));
            if (!script) return std::move(script).status();
            ++depth;
            console.run_script(*script, file);
            --depth;
            return {};
        });
    if (is_interactive(options)) return run_prompt(console);
    if (options.sql) console.feed(*options.sql);
    std::array<char, 1 << 16> buffer;
    for (ssize_t size = 0; !options.sql && (size = read(STDIN_FILENO, buffer.data(), buffer.size())) > 0;)
        console.feed({buffer.data(), static_cast<std::size_t>(size)});
    console.finish();
}

}  // namespace cli
