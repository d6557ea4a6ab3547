// The few edits that take kernels out of a runtime's registry, and so make their code unreachable.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "analyzer/inventory.h"

namespace tare {

struct Unregistration {
  std::vector<bool> is_removed;             // per registration; one that cannot be taken out safely stays
  std::map<uint64_t, std::string> patches;  // new instructions, by address
  std::map<uint64_t, uint64_t> redirects;   // a relocated pointer's address, and its new target
  // A function, and an address that it still works out but now passes to nobody.
  std::vector<std::pair<uint64_t, uint64_t>> unused_addresses;
  std::vector<uint64_t> needed;  // what must stay, whether or not a reference to it is seen
};

// What one library's registering code was found to be.
struct Registry {
  std::vector<uint64_t> variables;  // sorted: TensorFlow Lite's kernel variables
  // Takes a flag for each registration.
  std::function<Unregistration(const std::vector<bool>& kept)> unregister;
  // Whether the kernels that a pruned copy registers are made of the same functions as before. May be unset.
  std::function<bool(const Program& pruned)> has_same_kernels;
};

// The library must outlive the result.
Registry read_tflite_registry(const Library& library);
Registry read_onnxruntime_registry(const Library& library);

}  // namespace tare
