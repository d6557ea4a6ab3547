// A library of TVM's is the runtime, a compiled model, or both. The runtime has no kernels. A model's are its
// functions, which the runtime finds among the exports or, in a "system library", in a list that an
// initialiser fills.
#include "runtimes/tvm/kernels.h"

#include <algorithm>
#include <map>

#include "analyzer/ml/clues.h"
#include "analyzer/ml/initialisers.h"
#include "runtimes/tvm/runtime.h"

namespace tare {
namespace {

constexpr std::string_view function_prefix = "__tvm_ffi_";

bool is_fused(std::string_view name) {
  return name.starts_with("fuse_") || name.starts_with("fused_") || name.starts_with("tvmgen_");
}

using Functions = std::map<std::string, uint32_t>;

void add_named_functions(const Program& program, bool is_model_alone, Functions& functions) {
  const Image& image = *program.image;
  std::vector<std::string_view> prefixes;
  for (const Symbol& symbol : image.dynamic_symbols) {
    if (const auto prefix = tvm_prefix_of(symbol.name); prefix && !prefix->empty())
      prefixes.push_back(*prefix);
  }
  for (const Symbol& symbol : image.dynamic_symbols) {
    const uint32_t atom = symbol.exported ? program.function_at(symbol.pointer()) : no_atom;
    const std::string_view name = tvm_function_name(symbol.name);
    if (atom == no_atom || name.empty() || name.starts_with('_') || name.ends_with("_compute_")) continue;
    const auto is_prefix = [&](std::string_view prefix) { return name.starts_with(prefix); };
    const bool is_bridge = name.starts_with("Java_") || name.starts_with("JNI_") || name.starts_with("TVM");
    if (name != symbol.name || is_fused(name) || std::ranges::any_of(prefixes, is_prefix) ||
        (is_model_alone && !is_bridge))
      functions.emplace(name, atom);
  }
}

// A system library's initialiser calls the runtime with each function's name and address.
void add_listed_functions(const Program& program, Instance& runtime, Functions& functions) {
  const auto text_of = [&](uint64_t address) { return c_string_at(program.image->bytes_at(address), 0); };
  for (const uint32_t initialiser : initialisers_of(program)) {
    const bool lists_functions = std::ranges::any_of(program.uses[initialiser], [&](uint32_t atom) {
      if (program.section_of(atom).role != SectionRole::data) return false;
      const std::string_view text = text_of(program.address_of(atom));
      return (marks_model(text) && !text.starts_with("__TVM")) || is_fused(tvm_function_name(text));
    });
    if (!lists_functions) continue;
    Interpreter interpreter(*program.image, runtime.step_limit);
    watch_calls(program, interpreter, initialiser, [&](const Transfer& transfer) {
      if (program.atom_at(transfer.from) != initialiser) return true;
      const auto text = interpreter.argument(0).number();
      const uint32_t function = program.function_at(interpreter.argument(1).number().value_or(0));
      const std::string_view name = text ? tvm_function_name(text_of(*text)) : "";
      // The runtime lists its own functions too, under names such as runtime.RuntimeEnabled.
      if (function != no_atom && !name.empty() && !name.starts_with('_') &&
          name.find('.') == std::string_view::npos)
        functions.emplace(name, function);
      return true;
    });
    if (interpreter.ran_out_of_steps()) note_run_cut_short(runtime, true);
  }
}

// The system library's prefix is no op.
std::string_view without_prefix(const Image& image, std::string_view name) {
  for (const Symbol& symbol : image.dynamic_symbols) {
    const auto prefix = tvm_prefix_of(symbol.name);
    if (prefix && !prefix->empty() && name.starts_with(*prefix)) return name.substr(prefix->size());
  }
  return name;
}

}  // namespace

std::string_view tvm_function_name(std::string_view symbol) {
  return symbol.starts_with(function_prefix) ? symbol.substr(function_prefix.size()) : symbol;
}

void read_tvm_kernels(const Program& program, Instance& runtime, Workers& /*workers*/) {
  Functions functions;
  if (runtime.features.contains(feature::compiled_model))
    add_named_functions(program, !runtime.features.contains(feature::runtime), functions);
  add_listed_functions(program, runtime, functions);
  if (functions.empty()) {
    if (runtime.features.contains(feature::runtime) && !runtime.features.contains(feature::compiled_model))
      runtime.features.insert(feature::no_kernels);
    return;
  }
  runtime.features.insert(feature::compiled_model);
  const Adjacency referrers = reversed(program.uses);
  for (const auto& [name, atom] : functions) {
    // An export needs no reference, so the first edge only says which function it is.
    Registration kernel{.op = {"", name}, .removable = {.edges = {{atom, atom}}}};
    for (const uint32_t referrer : referrers[atom]) kernel.removable.edges.push_back({referrer, atom});
    kernel.fused_ops = tvm_fused_ops(without_prefix(*program.image, name));
    runtime.registrations.push_back(std::move(kernel));
  }
}

bool marks_model(std::string_view name) {
  return name.ends_with("__tvm_module_ctx") || name.ends_with("__tvm_main__") || tvm_prefix_of(name) ||
         name.ends_with("__tvm_ffi__library_ctx") || name == "__TVMBackendAllocWorkspace" ||
         name == "__TVMAPISetLastError";
}

}  // namespace tare
