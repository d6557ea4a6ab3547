// Prunes one library for many models, reading it only once. sweep.py drives it, a line at a time:
//   runner FOLDER default|old   ->  the command that starts the runner on that CPU
//   plan MODEL                  ->  a number for the set of kernels that the model keeps
//   prune NUMBER OUTPUT [shrink] ->  the bytes blanked
// Fields are separated by tabs. An answer starts with "ok" or "error".
#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "advisor/savings/prune_offer.h"
#include "analyzer/analyze.h"
#include "analyzer/output/output.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtimes/all.h"
#include "slimmer/prune/library_pruner.h"
#include "slimmer/verify/machine.h"

namespace tare {
namespace {

class Driver {
 public:
  explicit Driver(const std::string& path)
      : inventory_(analyze({.inputs = {path}, .download_sizes = false}, workers_)),
        library_(inventory_.libraries.at(0)) {}

  std::string answer(const std::vector<std::string_view>& words) {
    const std::string argument(words.at(1));
    if (words[0] == "plan") return std::to_string(plan(argument));
    if (words[0] == "runner") {
      const Machine machine = prepare_machine({library_.path, library_.abi, library_.android}, {},
                                              words.at(2) == "old", argument);
      if (!machine.obstacle.empty()) throw Error("{}", machine.obstacle);
      return join(machine.runner.arguments, "\t");
    }
    const PrunedLibrary pruned = prune_kernels(library_, plans_.at(std::stoul(argument)), words.size() > 3);
    write_file(words.at(2), pruned.file.bytes);
    return std::to_string(pruned.note.blanked_bytes);
  }

 private:
  size_t plan(const std::string& model) {
    inventory_.models = analyze({.models = {model}, .download_sizes = false}, workers_).models;
    const Coverage coverage = cover(inventory_, library_);
    if (!coverage.known) throw Error("the model cannot be read");
    if (const auto obstacle = prune_obstacle(library_, coverage)) throw Error("{}", *obstacle);
    PrunePlan made = plan_pruning(library_, find_needs(inventory_, library_), coverage);
    const size_t number = std::ranges::find(plans_, made.cuts, &PrunePlan::cuts) - plans_.begin();
    if (number == plans_.size()) plans_.push_back(std::move(made));
    return number;
  }

  Workers workers_{1};
  Inventory inventory_;
  const Library& library_;
  std::vector<PrunePlan> plans_;
};

}  // namespace
}  // namespace tare

int main(int argc, char** argv) try {
  if (argc != 2) throw tare::Error("usage: prune_driver LIBRARY");
  tare::use_runtimes(tare::all_runtimes());
  tare::Driver driver(argv[1]);
  for (std::string line; std::getline(std::cin, line);) {
    try {
      const std::string answer = driver.answer(tare::split(line, '\t'));
      std::cout << "ok\t" << answer << '\n' << std::flush;
    } catch (const tare::Error& error) {
      std::cout << "error\t" << tare::printable(error.what()) << '\n' << std::flush;
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
