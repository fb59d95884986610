#include <filesystem>
#include <thread>

#include "commands.hpp"
#include "inputs.hpp"

namespace cli {
namespace {

struct InspectCommand {
    int run() {
        if (const int status = output ? inputs.refuse_output(*output) : 0) return status;
        tabula::World world;
        if (!inputs.read_into(world)) return exit_failed;
        const std::optional<bool> has_unsaved_edits = serve(world);
        if (!has_unsaved_edits) return exit_failed;
        // With nothing new to write, a file that is there may hold the edits of an earlier run.
        const bool saves = output && (*has_unsaved_edits || !output_exists());
        return finish(!saves || succeeded(inputs.save_as(world, *output)));
    }

    bool output_exists() const {
        std::error_code ignored;
        return output && std::filesystem::exists(*output, ignored);
    }

    tabula::ServerOptions server_options(tabula::World& world) const {
        tabula::ServerOptions options{.port = port, .has_frames = false};
        for (const std::string& file : inputs.files)
            options.title +=
                (options.title.empty() ? "" : ", ") + std::filesystem::path(file).filename().string();
        if (!output) return options;
        options.allow_writes = true;
        options.save = [this, &world, file = *output] { return inputs.save_as(world, file); };
        options.save_note =
            fmt::format("Edits are written to {} by Save, and when tabula inspect ends.", *output);
        if (output_exists())
            options.save_note +=
                " That replaces the file that was there at the start, which is not what this page shows.";
        return options;
    }

    /// Until it is interrupted. Gives whether there are unsaved edits then, or nothing if it cannot listen.
    std::optional<bool> serve(tabula::World& world) const {
        const StopRequest stop;
        const tabula::ServerOptions options = server_options(world);
        std::optional<tabula::Server> server = listen(world, options);
        if (!server) return std::nullopt;
        remark("open that URL in a browser; Ctrl-C ends this");
        if (output) remark(options.save_note);
        for (; !stop; std::this_thread::sleep_for(std::chrono::milliseconds(5)))
            static_cast<void>(server->poll());
        return server->has_unsaved_edits();
    }

    Inputs inputs;
    std::optional<std::string> output;
    std::uint16_t port = 0;
};

}  // namespace

Command inspect_command(CLI::App& app) {
    auto command = std::make_shared<InspectCommand>();
    app.add_option("input", command->inputs.files, "A save, any SQLite file, a CSV file or a .sql script")
        ->type_name("FILE")
        ->required();
    app.add_option("--listen", command->port, "The port (default: any that is free)")->type_name("PORT");
    app.add_option_function<std::string>(
           "--save", [command = command.get()](const std::string& file) { command->output = file; },
           "Allow edits, and save them here with the Save button and at the end")
        ->type_name("FILE");
    command->inputs.add_options_to(app);
    return [command] { return command->run(); };
}

}  // namespace cli
