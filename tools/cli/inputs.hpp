// The files that a command reads into one world.
#pragma once

#include <tabula/recorder.hpp>

#include "options.hpp"

namespace cli {

struct Inputs {
    std::vector<std::string> files;
    tabula::ImportOptions import;
    /// Those of the save, once it is read.
    tabula::Metadata metadata;
    /// Saves to merge, once the files are read.
    std::vector<std::string> parts = {};
    bool updates = false;
    /// Once it is read, if one of the files is a recording.
    std::optional<tabula::Recording> recording = {};

    /// Adds the options that say how to read a CSV file.
    void add_options_to(CLI::App& app);
    void add_merge_options_to(CLI::App& app);
    /// Prints any notes and errors, and returns whether all went well.
    bool read_into(tabula::World& world);
    /// Fails if the file is an input, or its folder is missing.
    tabula::Status check_output(std::string_view file) const;
    /// The same, printed and as an exit status.
    int refuse_output(std::string_view file) const;
    /// Names the content tables, since no game will supply them again.
    tabula::Status save_as(tabula::World& world, const std::string& file) const;

private:
    bool read_whole_world(tabula::World& world, const std::string& file);
};

tabula::Result<std::string> read_script(const std::string& path);

}  // namespace cli
