// Here tare starts only adb and the signers, whose output can wait until they have ended. Ctrl-C reaches
// every process of the console, so there are none to stop.
#ifdef _WIN32

#include <llvm/Support/Program.h>

#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"
#include "analyzer/support/scratch.h"
#include "slimmer/process/launching.h"

namespace tare {

ProcessResult run_process(const Process& process) {
  const TemporaryDirectory scratch;
  const std::string out = (scratch.path() / "out").string();
  const std::string err = process.on_line ? out : (scratch.path() / "err").string();
  const std::vector<std::string> variables = child_environment(process);
  const std::vector<llvm::StringRef> environment(variables.begin(), variables.end());
  const std::vector<llvm::StringRef> arguments(process.arguments.begin(), process.arguments.end());
  const std::optional<llvm::StringRef> streams[] = {"", out, err};
  const auto limit =
      std::chrono::ceil<std::chrono::seconds>(process.timeout.value_or(std::chrono::seconds(0)));

  const auto start = std::chrono::steady_clock::now();
  std::string cause;
  bool has_not_started = false;
  ProcessResult result;
  result.exit_code = llvm::sys::ExecuteAndWait(program_to_run(process).string(), arguments, environment,
                                               streams, limit.count(), 0, &cause, &has_not_started);
  if (has_not_started) throw Error("{}: cannot start it: {}", process.arguments.front(), cause);
  const auto took = std::chrono::steady_clock::now() - start;
  result.wall_seconds = std::chrono::duration<double>(took).count();
  result.timed_out = process.timeout && took >= limit;
  result.out = as_text(map_file(out).bytes);
  if (process.on_line) {
    deliver_lines(result.out += '\n', process.on_line);
  } else {
    result.err = as_text(map_file(err).bytes);
  }
  return result;
}

void abandon_processes(int /*signal*/) {}

}  // namespace tare

#endif
