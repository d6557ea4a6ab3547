#include "slimmer/retrace/retrace.h"

#include "analyzer/analyze.h"
#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"
#include "analyzer/support/text.h"
#include "cli/commands.h"
#include "cli/print.h"

namespace tare {
namespace {

struct RetraceOptions {
  std::string pruned;
  std::string trace;
  std::vector<std::string> abis;
};

std::vector<MovedLibrary> read_moved_libraries(const RetraceOptions& options) {
  const AnalysisRequest request{
      .inputs = {options.pruned}, .abis = options.abis, .download_sizes = false, .sizes_only = true};
  Workers workers(1);
  std::vector<MovedLibrary> moved;
  for (const Library& library : analyze(request, workers).libraries) try {
      const Image& image = *library.image;
      if (const auto note = request.wants_abi(library.abi) ? read_move_note(image) : std::nullopt)
        moved.push_back(
            {{std::string(base_name(library.path)), std::string(image.soname)}, image.build_id, *note});
      if (!moved.empty()) moved.back().names.erase("");
    } catch (const Error& error) {
      throw Error("{}: its map of addresses is damaged: {}", library.path, error.what());
    }
  if (moved.empty()) {
    throw Error("{}: it has no map of moved code; name what tare prune wrote, before any stripping",
                options.pruned);
  }
  return moved;
}

ExitCode run_retrace(const RetraceOptions& options) {
  const std::vector<MovedLibrary> libraries = read_moved_libraries(options);
  const Blob trace = map_file(options.trace.empty() || options.trace == "-" ? "/dev/stdin" : options.trace);
  const Retraced result = retrace(as_text(trace.bytes), libraries);
  print(result.text);
  for (const std::string& problem : result.problems) complain(problem);
  if (result.frames == 0) complain(fmt::format("no frame lies in the moved code of {}", options.pruned));
  return result.frames == 0 ? ExitCode::check_failed : ExitCode::done;
}

}  // namespace

void add_retrace_command(CommandLine& command_line) {
  auto options = std::make_shared<RetraceOptions>();
  Command command =
      command_line.command("retrace", "Turn a crash's addresses in a pruned library into the original's");
  command.option("PRUNED", options->pruned, "The library or package that tare prune wrote");
  command.require("PRUNED");
  command.option("FILE", options->trace, "A tombstone or logcat's output; standard input if left out");
  command.option("--abi", options->abis, "The ABI that crashed, if the frames give no build id");
  command.action([options] { return run_retrace(*options); });
}

}  // namespace tare
