#include "analyzer/inventory.h"

#include <iterator>

namespace tare {
namespace {

template <typename Item>
void move_to_end(std::vector<Item>& whole, std::vector<Item>& part) {
  if (whole.empty()) return whole.swap(part);
  whole.insert(whole.end(), std::make_move_iterator(part.begin()), std::make_move_iterator(part.end()));
}

}  // namespace

void append(Inventory& whole, Inventory&& part) {
  for (Entry& entry : part.entries) entry.input += whole.inputs.size();
  for (Library& library : part.libraries) library.input += whole.inputs.size();
  for (const Overhead& row : part.overhead) add_overhead(whole.overhead, row.kind, row.bytes);
  move_to_end(whole.inputs, part.inputs);
  move_to_end(whole.entries, part.entries);
  move_to_end(whole.models, part.models);
  move_to_end(whole.clues, part.clues);
  move_to_end(whole.libraries, part.libraries);
  move_to_end(whole.diagnostics, part.diagnostics);
}

void place_in_archive(Inventory& inside, const std::string& path) {
  const auto place = [&](Location& location) {
    if (location.file != path) location.archives.push_back(path);
  };
  for (Model& model : inside.models) place(model.location);
  for (Library& library : inside.libraries) place(library.location);
}

}  // namespace tare
