#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include <tabula/codegen.hpp>

#include "commands.hpp"
#include "inputs.hpp"

namespace cli {
namespace {

using namespace tabula;

struct GenCommand {
    Status run() const {
        const Result<std::string> script = read_script(schema);
        if (!script) return script.error();
        const Result<std::string> header = generate_cpp_header(
            *script, {std::filesystem::path(schema).filename().string(), name_space, declared});
        if (!header) return fail(header.error().code, "{}: {}", schema, header.error().message);
        if (output.empty()) {
            SqlOptions().console().output(*header);
            return {};
        }
        if (Status checked = Inputs{{schema}, {}, {}}.check_output(output); !checked) return checked;
        std::ofstream file(output, std::ios::binary);
        return (file << *header).flush() ? Status() : fail(ErrorCode::io, "cannot write {}", output);
    }

    std::string schema;
    std::string output;
    std::string name_space;
    std::vector<std::string> declared;
};

}  // namespace

Command gen_command(CLI::App& app) {
    auto command = std::make_shared<GenCommand>();
    app.add_option("schema", command->schema, "CREATE statements, and any rows and prefabs")
        ->type_name("FILE")
        ->required();
    app.add_option("-o,--output", command->output, "The header (default: standard output)")
        ->type_name("FILE");
    app.add_option("--namespace", command->name_space, "For all that it declares")->type_name("NAME");
    app.add_option("--declared", command->declared, "Tables whose structs the game declares itself")
        ->type_name("TABLE")
        ->delimiter(',')
        ->allow_extra_args(false);
    return [command] { return finish(succeeded(command->run())); };
}

}  // namespace cli
