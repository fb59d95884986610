#include <thread>

#include "commands.hpp"
#include "inputs.hpp"

namespace cli {
namespace {

struct InspectCommand {
    int run() {
        if (const int status = output ? inputs.refuse_output(*output) : 0) return status;
        tabula::World world;
        if (!inputs.read_into(world) || !serve(world)) return exit_failed;
        return finish(!output || succeeded(inputs.save_as(world, *output)));
    }

    bool serve(tabula::World& world) const {
        const StopRequest stop;
        std::optional<tabula::Server> server = listen(world, port, output.has_value());
        if (server) remark("open that URL in a browser; Ctrl-C ends this");
        for (; server && !stop; std::this_thread::sleep_for(std::chrono::milliseconds(5)))
            static_cast<void>(server->poll());
        return server.has_value();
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
           "Allow edits, and save the world here at the end")
        ->type_name("FILE");
    command->inputs.add_options_to(app);
    return [command] { return command->run(); };
}

}  // namespace cli
