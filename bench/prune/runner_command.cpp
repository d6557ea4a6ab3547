// Writes tare's runner for a library into a folder, and prints the command that starts it, a word to a line.
// sweep.py uses it to make many runs in one process, which `tare verify` does not offer.
#include <iostream>

#include "analyzer/analyze.h"
#include "analyzer/support/error.h"
#include "runtimes/all.h"
#include "slimmer/verify/machine.h"

int main(int argc, char** argv) try {
  using namespace tare;
  if (argc != 4) throw Error("usage: runner_command LIBRARY FOLDER default|old");
  use_runtimes(all_runtimes());
  Workers workers(1);
  const Inventory inventory = analyze({.inputs = {argv[1]}, .download_sizes = false}, workers);
  const Library& library = inventory.libraries.at(0);
  const Machine machine = prepare_machine({argv[1], library.abi, library.android}, {},
                                          std::string_view(argv[3]) == "old", argv[2]);
  if (!machine.obstacle.empty()) throw Error("{}", machine.obstacle);
  for (const std::string& word : machine.runner.arguments) std::cout << word << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
