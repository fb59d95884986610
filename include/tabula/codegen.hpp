// What `tabula gen` does, for a build tool or an editor that would rather make a call.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <tabula/result.hpp>

namespace tabula {

/// How `generate_cpp_header` writes its header.
struct CppHeaderOptions {
    /// What the header's first comment calls the schema, such as the name of its file.
    std::string source_name = "a schema";
    /// For all that it declares. By default, the global one.
    std::string name_space = {};
    /// Tables whose structs the game declares itself.
    std::vector<std::string> declared = {};
};

/// The text of a C++ header with a struct for each table that a SQL script creates, and functions that give a
/// world the script's rules and rows. `schema` is the bytes of the script.
TABULA_API Result<std::string> generate_cpp_header(std::string_view schema,
                                                   const CppHeaderOptions& options = {});

}  // namespace tabula
