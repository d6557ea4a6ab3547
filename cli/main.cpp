#include <llvm/Support/ErrorHandling.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>

#include "cli/commands.h"
#include "runtimes/all.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif
#ifdef _WIN32
#include <llvm/Support/InitLLVM.h>
#endif

namespace {

[[noreturn]] void end_out_of_memory() {
  std::fputs("tare: out of memory\n", stderr);
  std::_Exit(static_cast<int>(tare::ExitCode::bad_input));
}

// Memory may run out where no exception can pass, as in a destructor.
[[noreturn]] void end_on_stray_exception() {
  try {
    if (const std::exception_ptr stray = std::current_exception()) std::rethrow_exception(stray);
  } catch (const std::bad_alloc&) {
    end_out_of_memory();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tare: internal error: %s\n", error.what());
  }
  std::abort();
}

}  // namespace

int main(int argc, char** argv) {
#ifdef _WIN32
  const llvm::InitLLVM arguments_in_utf8(argc, argv);
#endif
  std::set_terminate(end_on_stray_exception);
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { end_out_of_memory(); });
#ifdef __GLIBC__
  // Each pass frees tables that the next would only fault in again.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
#endif
  tare::use_runtimes(tare::all_runtimes());
  tare::CommandLine command_line;
  tare::add_audit_command(command_line);
  tare::add_size_command(command_line);
  tare::add_ops_command(command_line);
  tare::add_why_command(command_line);
  tare::add_diff_command(command_line);
  tare::add_prune_command(command_line);
  tare::add_retrace_command(command_line);
  tare::add_repack_command(command_line);
  tare::add_verify_command(command_line);
  tare::add_recipe_command(command_line);
  tare::add_build_command(command_line);
  tare::add_completion_command(command_line);
  return static_cast<int>(command_line.run(argc, argv));
}
