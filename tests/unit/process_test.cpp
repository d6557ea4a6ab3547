#include "slimmer/process/process.h"

#include <csignal>

#include "analyzer/support/error.h"
#include "tests/unit/catch.h"

namespace tare {
namespace {

TEST_CASE("a process gets its arguments and environment as they are") {
  const ProcessResult result = run_process(
      {.arguments = {"sh", "-c", R"(echo "$1 $A ${HOME-unset}"; pwd >&2; exit 3)", "sh", "$(a) b"},
       .environment = {{"A", "set"}, {"HOME", std::nullopt}},
       .directory = "/"});
  CHECK(result.out == "$(a) b set unset\n");
  CHECK(result.err == "/\n");
  CHECK(describe_end(result) == "exited with code 3");
}

TEST_CASE("streamed output comes in order, with its last unfinished line") {
  std::vector<std::string> lines;
  const ProcessResult result =
      run_process({.arguments = {"sh", "-c", "echo a; echo b >&2; printf c"},
                   .on_line = [&](std::string_view line) { lines.emplace_back(line); }});
  CHECK(result.succeeded());
  CHECK(lines == std::vector<std::string>{"a", "b", "c"});
}

TEST_CASE("a crash, a hang and a missing program are told apart") {
  CHECK(run_process({.arguments = {"sh", "-c", "kill -KILL $$"}}).signal == SIGKILL);
  const ProcessResult hung =
      run_process({.arguments = {"sh", "-c", "sleep 60 & wait"}, .timeout = std::chrono::milliseconds(100)});
  CHECK(hung.timed_out);
  CHECK(hung.wall_seconds < 30);
  CHECK_THROWS_AS(run_process({.arguments = {"tare-no-such-program"}}), Error);
}

}  // namespace
}  // namespace tare
