// ExecuTorch's initialisers hand arrays of this to register_kernels():
//
//   struct Kernel { const char* name; KernelKey key; OpFunction function; };
//
// where the key is one word, or two before 0.6. The generated arrays are constants, which the relocations
// show. A custom op's is built on the stack, and some compilers fill the generated ones at load too, so the
// initialisers that mention an op's name are run. A delegate hands over its name and an object.
//
// A kernel is unregistered by spoiling the first letter of its name, so that no model can ask for it. Its
// entry stays, since the arrays have fixed lengths, but its function is then never called.
#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "analyzer/ml/clues.h"
#include "analyzer/ml/initialisers.h"
#include "runtimes/executorch/ops.h"
#include "runtimes/executorch/runtime.h"

namespace tare {
namespace {

constexpr size_t longest_name = 128;
constexpr uint64_t most_kernels = 4096;
constexpr char spoilt_letter = '-';

bool is_delegate_name(std::string_view text) {
  return text.ends_with("Backend") && std::isupper(static_cast<uint8_t>(text[0])) != 0 &&
         std::ranges::all_of(text, [](uint8_t c) { return std::isalnum(c) != 0; });
}

std::string_view name_at(const Image& image, uint64_t address) {
  const Bytes bytes = image.bytes_at(address);
  return c_string_at(bytes.first(std::min(bytes.size(), longest_name)), 0);
}

class KernelReader {
 public:
  explicit KernelReader(const Program& program)
      : program_(program), image_(*program.image), word_(image_.pointer_size) {}

  void read_tables() {
    const auto pointer_at = [&](uint64_t address) -> std::optional<uint64_t> {
      const Relocation* relocation = image_.relocation_at(address);
      return relocation == nullptr ? std::nullopt : relocation->target;
    };
    for (const Relocation& relocation : image_.relocations) {
      if (!relocation.target || program_.is_code_at(*relocation.target)) continue;
      const std::string_view name = name_at(image_, *relocation.target);
      if (is_delegate_name(name) && is_variable(pointer_at(relocation.address + word_)))
        delegates_.emplace(name);
      if (!is_executorch_op_name(name)) continue;
      const auto words = kernel_words(relocation.address, pointer_at);
      if (!words) continue;
      const uint64_t slot = relocation.address + (*words - 1) * word_;
      const uint32_t function = program_.atom_at(image_.code_address(*pointer_at(slot)));
      add(*relocation.target, function, {slot, program_.address_of(function)},
          *words * word_ + 2 * relocation.record.size,
          {{program_.atom_at(slot), function},
           {program_.atom_at(relocation.address), program_.atom_at(*relocation.target)}});
    }
  }

  // The runtime is not complete if this mentions an op that it is not seen to register.
  void read_initialiser(uint32_t initialiser, Instance& runtime) {
    std::set<std::string_view> mentioned;
    bool mentions_delegate = false;
    for (const uint32_t atom : program_.uses[initialiser]) {
      if (program_.section_of(atom).role != SectionRole::data) continue;
      const std::string_view name = name_at(image_, program_.address_of(atom));
      if (is_executorch_op_name(name)) mentioned.insert(name);
      mentions_delegate |= is_delegate_name(name);
    }
    if (mentioned.empty() && !mentions_delegate) return;
    Interpreter interpreter(image_, runtime.step_limit);
    watch_calls(program_, interpreter, initialiser, [&](const Transfer&) {
      const auto first = interpreter.argument(0).number();
      return first &&
             (read_delegate(interpreter.memory(), *first) || read_array(interpreter, *first, initialiser));
    });
    // If the registering was inlined, the registry has them now.
    for (const uint32_t atom : program_.uses[initialiser]) {
      if (!program_.section_of(atom).variable) continue;
      for (uint64_t at = program_.address_of(atom); read_kernel(interpreter.memory(), at, initialiser);) {
      }
    }
    const bool has_all = std::ranges::includes(names_, mentioned);
    runtime.complete &= has_all;
    if (interpreter.ran_out_of_steps()) note_run_cut_short(runtime, !has_all);
  }

  void give_to(Instance& runtime) && {
    for (auto& [key, kernel] : kernels_) runtime.registrations.push_back(std::move(kernel));
    runtime.delegates = std::move(delegates_);
  }

 private:
  bool is_variable(std::optional<uint64_t> address) const {
    const uint32_t section = address ? program_.section_at(*address) : no_atom;
    return section != no_atom && image_.sections[section].variable;
  }

  template <typename ReadPointer>
  std::optional<unsigned> kernel_words(uint64_t address, ReadPointer pointer_at) const {
    for (const unsigned words : {3U, 4U}) {
      const std::optional<uint64_t> pointer = pointer_at(address + (words - 1) * word_);
      if (pointer && *pointer != 0 && program_.is_code_at(*pointer)) return words;
    }
    return std::nullopt;
  }

  // `use` is how the registering code or table holds the function's address.
  void add(uint64_t name_address, uint32_t function, IgnoreAddress use, uint64_t site_bytes,
           std::vector<Edge> edges) {
    std::erase_if(edges, [](const Edge& edge) { return edge.from == no_atom || edge.to == no_atom; });
    const std::string_view name = name_at(image_, name_address);
    names_.insert(name);
    const Registration kernel{.op = {"", std::string(name)},
                              .removable = {.edges = std::move(edges), .site_bytes = site_bytes}};
    Removable& removable = kernels_.try_emplace({name, function}, kernel).first->second.removable;
    removable.cuts.emplace_back(Overwrite{name_address, {spoilt_letter}});
    removable.follow_ups.emplace_back(use);
    removable.needs = {program_.address_of(function)};
  }

  // Its function may be gone, so only the next entry's name tells its length.
  bool skip_spoilt_kernel(Memory& memory, uint64_t& address) const {
    const auto name_in = [&](uint64_t at) { return name_at(image_, memory.pointer_at(at).value_or(0)); };
    const auto is_name = [](std::string_view text) { return text.find("::") != std::string_view::npos; };
    if (!name_in(address).starts_with(spoilt_letter) || !is_name(name_in(address))) return false;
    address += (is_name(name_in(address + 3 * word_)) ? 3 : 4) * word_;
    return true;
  }

  // Moves `address` past the kernel that is there, if one is.
  bool read_kernel(Memory& memory, uint64_t& address, uint32_t initialiser) {
    const auto pointer_at = [&](uint64_t at) { return memory.pointer_at(at); };
    if (skip_spoilt_kernel(memory, address)) return true;
    const uint64_t name = pointer_at(address).value_or(0);
    const auto words =
        is_executorch_op_name(name_at(image_, name)) ? kernel_words(address, pointer_at) : std::nullopt;
    if (!words) return false;
    address += *words * word_;
    const uint32_t function = program_.atom_at(image_.code_address(*pointer_at(address - word_)));
    // The initialiser has the function's address, or loads it from the GOT.
    Edge edge{initialiser, function};
    for (const uint32_t atom : program_.uses[initialiser]) {
      if (!program_.is_code(atom) && std::ranges::binary_search(program_.uses[atom], function))
        edge.from = atom;
    }
    const uint32_t held = edge.from == initialiser ? function : edge.from;
    const bool is_in_got = program_.section_of(held).name.starts_with(".got");
    add(name, function, {program_.address_of(initialiser), program_.address_of(is_in_got ? held : function)},
        0, {edge});
    return true;
  }

  bool read_array(Interpreter& interpreter, uint64_t address, uint32_t initialiser) {
    // register_kernel() takes no count.
    uint64_t count = interpreter.argument(1).number().value_or(1);
    if (count == 0 || count > most_kernels) count = 1;
    const uint64_t start = address;
    while (count > 0 && read_kernel(interpreter.memory(), address, initialiser)) --count;
    return address != start;
  }

  bool read_delegate(Memory& memory, uint64_t address) {
    const std::string_view name = name_at(image_, memory.pointer_at(address).value_or(0));
    if (!is_delegate_name(name) || memory.pointer_at(address + word_).value_or(0) == 0) return false;
    delegates_.emplace(name);
    return true;
  }

  const Program& program_;
  const Image& image_;
  uint64_t word_;
  std::map<std::pair<std::string_view, uint32_t>, Registration> kernels_;
  std::set<std::string_view> names_;
  std::set<std::string> delegates_;
};

}  // namespace

void read_executorch_kernels(const Program& program, Instance& runtime, Workers& /*workers*/) {
  KernelReader reader(program);
  reader.read_tables();
  for (const uint32_t initialiser : initialisers_of(program)) reader.read_initialiser(initialiser, runtime);
  std::move(reader).give_to(runtime);
  if (runtime.delegates.contains("XnnpackBackend")) runtime.features.insert(feature::xnnpack);
  if (runtime.delegates.contains("VulkanBackend")) runtime.features.insert(feature::gpu);
  if (runtime.registrations.empty() && !runtime.delegates.empty())
    runtime.features.insert(Features{feature::no_kernels, feature::cxx});
}

}  // namespace tare
