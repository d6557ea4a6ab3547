// A KernelDef begins alike in every version:
//
//   std::string op_name; int since_version_start, since_version_end; std::string domain, provider;
//
// The containers after that differ by version and standard library, but each type constraint is a heap node
// with a name and a vector of type objects side by side, and the nodes can be found by following pointers.
// A type object starts with its kind; a virtual method gives its element type, and a primitive type holds
// ONNX's number for it. None of that needs RTTI, which minimal builds lack. Only the map types do.
#include "runtimes/onnxruntime/kernel_def.h"

#include <algorithm>
#include <climits>
#include <set>

#include "analyzer/elf/demangle.h"
#include "analyzer/support/text.h"
#include "runtimes/onnxruntime/models/types.h"

namespace tare {
namespace {

// DataTypeImpl::GeneralType.
enum Kind : uint64_t { non_tensor = 1, tensor, sequence, sparse_tensor, optional, primitive };

constexpr size_t most_nodes = 64;
constexpr uint64_t most_types = 256;

bool is_identifier(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c > ' ' && c < 0x7f; });
}

std::string map_element_name(std::string_view cxx_name) {
  if (cxx_name.starts_with("long")) return "int64";
  if (cxx_name.starts_with("float")) return "float";
  if (cxx_name.starts_with("double")) return "double";
  return cxx_name.starts_with("std::") ? "string" : "";
}

// What follows the first comma outside angle brackets.
std::string_view second_argument(std::string_view arguments) {
  int depth = 0;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i] == ',' && depth == 0) return trim(arguments.substr(i + 1));
    depth += arguments[i] == '<' ? 1 : arguments[i] == '>' ? -1 : 0;
  }
  return {};
}

}  // namespace

std::optional<uint64_t> KernelDefReader::kind_of(uint64_t type) {
  if (memory_.pointer_at(type).value_or(0) == 0) return std::nullopt;
  const auto kind = memory_.read(type + memory_.pointer_size(), 4).number();
  return kind && *kind >= non_tensor && *kind <= primitive ? kind : std::nullopt;
}

// GetElementType's place in the vtable varies, so each likely method is asked in turn.
std::optional<uint64_t> KernelDefReader::element_of(uint64_t type) {
  constexpr unsigned destructors = 2, most_methods = 8;
  const uint64_t vtable = *memory_.pointer_at(type);
  // The methods before it are slow to run, and it has the same place in every type of one kind.
  unsigned& first_slot = element_slots_.try_emplace(kind_of(type).value_or(0), destructors).first->second;
  for (unsigned slot = first_slot; slot < most_methods; ++slot) {
    const auto method = memory_.pointer_at(vtable + slot * memory_.pointer_size());
    if (method.value_or(0) == 0) break;
    const auto result =
        interpreter_.run({.function = *method, .arguments = {Value::of(type)}, .most_steps = 200'000});
    if (result && result->is_known() && result->bits != type &&
        memory_.block_containing(result->bits) == nullptr && kind_of(result->bits)) {
      first_slot = slot;
      return result->bits;
    }
  }
  return std::nullopt;
}

// From a name such as "onnxruntime::NonTensorType<std::vector<std::map<long, float, ...".
std::string KernelDefReader::name_from_type_info(uint64_t type) {
  const uint64_t word = memory_.pointer_size();
  const uint64_t type_info = memory_.pointer_at(*memory_.pointer_at(type) - word).value_or(0);
  const auto mangled = memory_.c_string_at(memory_.pointer_at(type_info + word).value_or(0));
  const std::string name = type_info != 0 && mangled ? demangle("_ZTS" + *mangled) : "";
  const size_t map = name.find("map<");
  if (map == std::string::npos) return "";
  const std::string_view arguments = std::string_view(name).substr(map + 4);
  const std::string key = map_element_name(arguments);
  const std::string value = map_element_name(second_argument(arguments));
  if (key.empty() || value.empty()) return "";
  const std::string result = "map(" + key + ",tensor(" + value + "))";
  return name.find("vector<") < map ? "seq(" + result + ")" : result;
}

// Empty if it cannot be told.
std::string KernelDefReader::name_of(uint64_t type, int depth) {
  if (const auto found = type_names_.find(type); found != type_names_.end()) return found->second;
  const auto kind = kind_of(type);
  if (!kind || depth > 3) return "";
  std::string name;
  if (kind == primitive) {
    name = onnx_element_type(onnx_tensor_type(memory_.read(type + 3 * memory_.pointer_size(), 4).bits));
  } else if (kind == non_tensor) {
    name = name_from_type_info(type);
  } else if (const auto element = element_of(type)) {
    const std::string inner = name_of(*element, depth + 1);
    const char* opening = kind == tensor     ? "tensor("
                          : kind == sequence ? "seq(tensor("
                          : kind == optional ? "optional("
                                             : "sparse_tensor(";
    if (!inner.empty()) name = opening + inner + (kind == sequence ? "))" : ")");
  }
  return type_names_[type] = name;
}

// Nothing if this is no std::vector.
std::optional<std::vector<uint64_t>> KernelDefReader::read_pointers(uint64_t vector) {
  const uint64_t word = memory_.pointer_size();
  const auto begin = memory_.pointer_at(vector);
  const auto end = memory_.pointer_at(vector + word);
  if (!begin || !end || *end - *begin > most_types * word) return std::nullopt;
  std::vector<uint64_t> pointers;
  for (uint64_t element = *begin; element < *end; element += word)
    pointers.push_back(memory_.pointer_at(element).value_or(0));
  return pointers;
}

void KernelDefReader::read_constraints(Memory::Block block, StringLayout layout, KernelDef& definition) {
  const uint64_t word = memory_.pointer_size();
  const uint64_t string_size = size_of_string(memory_, layout);
  std::vector<Memory::Block> nodes{block};
  std::set<uint64_t> seen{block.address};
  for (size_t next = 0; next < nodes.size() && next < most_nodes; ++next) {
    const Memory::Block node = nodes[next];
    for (uint64_t at = node.address; at + word <= node.address + node.size; at += word) {
      const bool has_room = next > 0 && at + string_size + 3 * word <= node.address + node.size;
      const auto name = has_room ? read_string(memory_, layout, at) : std::nullopt;
      const auto types =
          name && !name->empty() && is_identifier(*name) ? read_pointers(at + string_size) : std::nullopt;
      if (types) {
        // Old versions hold two lists under one name: all the types, and those that the build enabled.
        const auto [entry, is_new] = definition.constraints.try_emplace(*name, *types);
        if (!is_new && types->size() < entry->second.size()) entry->second = *types;
        break;
      }
      const Memory::Block* target = memory_.block_containing(memory_.pointer_at(at).value_or(0));
      if (target != nullptr && target->address > block.address && seen.insert(target->address).second) {
        nodes.push_back(*target);
      }
    }
  }
}

std::optional<Registration> KernelDefReader::read_header(Memory::Block block, StringLayout layout) {
  const uint64_t string_size = size_of_string(memory_, layout);
  if (block.size < 3 * string_size + 8) return std::nullopt;
  const auto provider = read_string(memory_, layout, block.address + 2 * string_size + 8);
  if (!provider || !provider->ends_with("ExecutionProvider")) return std::nullopt;
  const auto name = read_string(memory_, layout, block.address);
  const auto first = memory_.read(block.address + string_size, 4).number();
  const auto last = memory_.read(block.address + string_size + 4, 4).number();
  const auto domain = read_string(memory_, layout, block.address + string_size + 8);
  if (!name || name->empty() || !first || !last || !domain || *first > *last || *last > INT_MAX ||
      !is_identifier(*name + *domain + *provider)) {
    return std::nullopt;
  }
  return Registration{.op = {domain->empty() ? "ai.onnx" : *domain, *name},
                      .first_version = static_cast<int>(*first),
                      .last_version = *last == INT_MAX ? std::nullopt : std::optional<int>(*last),
                      .provider = *provider};
}

std::optional<KernelDef> KernelDefReader::read(Memory::Block block) {
  for (const auto layout : {StringLayout::libcxx, StringLayout::libstdcxx, StringLayout::copy_on_write}) {
    if (auto header = read_header(block, layout)) {
      KernelDef definition{std::move(*header)};
      read_constraints(block, layout, definition);
      return definition;
    }
  }
  return std::nullopt;
}

Registration KernelDefReader::describe(const KernelDef& definition) {
  Registration registration = definition.header;
  for (const auto& [constraint, types] : definition.constraints) {
    std::vector<std::string>& names = registration.types[constraint];
    for (const uint64_t type : types) names.push_back(name_of(type));
    if (std::ranges::count(names, "") != 0) names.clear();
  }
  return registration;
}

}  // namespace tare
