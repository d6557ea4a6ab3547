// The other half of slimmer/runner/records.c.
#include "slimmer/verify/read_run.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"
#include "analyzer/support/text.h"
#include "slimmer/verify/runner.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

using Record = std::vector<Blob>;

// A record that a crash cut short is dropped.
std::vector<Record> read_records(const Blob& file) {
  std::vector<Record> records;
  Record record;
  for (uint64_t offset = 0; file.bytes.size() - offset >= 8;) {
    const auto size = load<uint64_t>(file.bytes, offset);
    offset += 8;
    if (size == UINT64_MAX) {
      if (record.size() >= 2) records.push_back(record);
      record.clear();
    } else if (size <= file.bytes.size() - offset) {
      record.push_back(file.part(offset, size));
      offset += size;
    } else {
      break;
    }
  }
  return records;
}

Tensor tensor_in(const Record& record) {
  Tensor tensor{
      std::string(as_text(record[1].bytes)), std::string(as_text(record.at(2).bytes)), {}, record.at(4)};
  for (Reader axes(record[3].bytes); !axes.at_end();) tensor.shape.push_back(axes.read<int64_t>());
  return tensor;
}

void add_to_graph(GraphRun& graph, std::string_view kind, const Record& record) {
  if (kind == "input") graph.inputs.push_back(tensor_in(record));
  if (kind == "output") graph.outputs.push_back(tensor_in(record));
  if (kind == "nanoseconds") {
    const uint64_t time = std::stoull(std::string(as_text(record[1].bytes)));
    graph.fastest_nanoseconds = std::min(time, graph.fastest_nanoseconds.value_or(time));
  }
}

// A runtime may repeat itself for every tensor, over many lines.
std::string one_line(std::string_view message) {
  constexpr size_t longest = 400;
  const std::string line = join(split(trim(message), '\n'), " ");
  return line.size() <= longest ? line : line.substr(0, line.rfind(' ', longest)) + " ...";
}

// What a library says last before it dies is usually the cause.
std::string last_words(const ProcessResult& result) {
  std::string_view last;
  for (const std::string_view line : split(result.err, '\n')) {
    const bool is_routine = trim(line).empty() || line.starts_with("qemu: uncaught") ||
                            line.starts_with("INFO:") ||
                            std::ranges::any_of(runnable_runtimes(), [&](const Runtime* each) {
                              return !each->runner->greeting.empty() &&
                                     line.find(each->runner->greeting) != std::string_view::npos;
                            });
    if (!is_routine) last = line;
  }
  return last.empty() ? "" : "; its last message was: " + one_line(last);
}

// A full disk says nothing about the library, and must not pass for a model that the original cannot run.
void check_records_were_written(const ProcessResult& result, const fs::path& records) {
#ifdef SIGXFSZ
  if (result.signal == SIGXFSZ) throw Error("{}: {}", records.string(), std::strerror(EFBIG));
#endif
  constexpr std::string_view mark = "cannot write the results: ";
  const size_t at = result.err.rfind(mark);
  if (at != std::string::npos)
    throw Error("{}: {}", records.string(), one_line(result.err.substr(at + mark.size())));
}

void interpret(const std::vector<Record>& records, const ProcessResult& result, Run& run) {
  std::string stage;
  bool guessed = false;
  for (const Record& record : records) {
    const std::string_view kind = as_text(record[0].bytes);
    const std::string text(as_text(record[1].bytes));
    if (kind == "stage") stage = text;
    if (kind == "version") run.version = text;
    if (kind == "unknown-import") run.unknown_imports.insert(text);
    if (kind == "foreign-import") run.foreign_imports.insert(text);
    if (kind == "guessed") guessed = true;
    if (kind == "accepted" || kind == "refused") run.answers.push_back({kind == "accepted", one_line(text)});
    if (kind == "graph") run.graphs.push_back({text});
    if (!run.graphs.empty()) add_to_graph(run.graphs.back(), kind, record);
    if (kind == "gave-up") {
      run.message = text;
      return;
    }
    if (kind == "failed") {
      run.ending = Ending::failed;
      run.message = fmt::format("failed while {}: {}", stage, one_line(text));
      run.may_fit_other_size = guessed;
      return;
    }
    if (kind == "done" && result.succeeded()) {
      run.ending = Ending::done;
      return;
    }
  }
  if (stage.empty()) {
    run.message = fmt::format("tare's runner {} before it began{}", describe_end(result), last_words(result));
    return;
  }
  run.ending = Ending::failed;
  run.message = fmt::format("{} while {}: it {}{}", result.timed_out ? "hung" : "crashed", stage,
                            describe_end(result), last_words(result));
}

}  // namespace

Run read_run(const ProcessResult& result, const fs::path& records) {
  check_records_were_written(result, records);
  Run run{.records = map_file(records)};
  interpret(read_records(run.records), result, run);
  return run;
}

}  // namespace tare
