// Reading where a piece of code came from out of its mangled name or its source path.
#pragma once

#include <string>
#include <string_view>

namespace tare {

// Whether this starts as the mangled name of a nested or local type does.
bool starts_name(std::string_view text);

// The namespaces and name at the start of a mangled name, up to any template arguments, and without anonymous
// and inline namespaces: "N3ruy12_GLOBAL__N_14TaskE" gives "ruy::Task". Far cheaper than demangling.
std::string qualified_name(std::string_view mangled);

// From the first nested name among the template arguments that is not the standard library's; or empty.
std::string_view first_foreign_argument(std::string_view mangled);

// Whether an outermost scope names a project, and not the standard library, a class or a commonplace.
bool is_project_namespace(std::string_view name);

// A file that is compiled. Headers do not count, as their code ends up wherever they are included.
bool is_source_path(std::string_view text);

// "ruy" for "external/ruy/ruy/ctx.cc"; empty if the path does not tell.
std::string_view project_of_path(std::string_view path);

}  // namespace tare
