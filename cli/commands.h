#pragma once

#include "cli/command_line.h"

namespace tare {

void add_audit_command(CommandLine& command_line);
void add_size_command(CommandLine& command_line);
void add_ops_command(CommandLine& command_line);
void add_why_command(CommandLine& command_line);
void add_diff_command(CommandLine& command_line);
void add_prune_command(CommandLine& command_line);
void add_retrace_command(CommandLine& command_line);
void add_repack_command(CommandLine& command_line);
void add_verify_command(CommandLine& command_line);
void add_recipe_command(CommandLine& command_line);
void add_build_command(CommandLine& command_line);
void add_completion_command(CommandLine& command_line);

}  // namespace tare
