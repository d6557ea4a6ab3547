// A library of TVM's is the runtime, a compiled model, or both. The runtime has no kernels. A model's are its
// functions, which the runtime finds among the exports or, in a "system library", in a list that an
// initialiser fills.
#include "analyzer/runtimes/tvm.h"

#include <algorithm>
#include <map>

#include "analyzer/runtimes/clues.h"
#include "analyzer/runtimes/initialisers.h"
#include "analyzer/runtimes/readers.h"

namespace tare {
namespace {

constexpr std::string_view function_prefix = "__tvm_ffi_";

bool marks_model(std::string_view name) {
  return name.ends_with("__tvm_module_ctx") || name.ends_with("__tvm_main__") || tvm_prefix_of(name) ||
         name.ends_with("__tvm_ffi__library_ctx") || name == "__TVMBackendAllocWorkspace" ||
         name == "__TVMAPISetLastError";
}

bool has_symbol(const Image& image, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(image.dynamic_symbols, [&](const Symbol& symbol) {
    return std::ranges::any_of(prefixes,
                               [&](std::string_view prefix) { return symbol.name.starts_with(prefix); });
  });
}

std::optional<Runtime> recognise(const Image& image) {
  Runtime runtime{.name = "tvm"};
  const auto note = [&](const char* feature, bool is_present) {
    if (is_present) runtime.features.insert(feature);
  };
  note("model", std::ranges::any_of(image.dynamic_symbols, [](const Symbol& symbol) {
         return symbol.exported && marks_model(symbol.name);
       }));
  note("c", image.find_export("TVMBackendAllocWorkspace") != nullptr);
  note("jni", has_export_starting(image, {"Java_org_apache_tvm_LibInfo_", "Java_ml_dmlc_tvm_LibInfo_"}));
  note("runtime", runtime.features.contains("c") || has_text(image, {"device_api.cpu"}));
  if (!runtime.features.contains("model") && !runtime.features.contains("runtime")) return std::nullopt;
  // The calling convention that came with 0.21; a library linked in whole may show neither.
  note("ffi", has_symbol(image, {"TVMFFI", "__TVMFFI", "__tvm_ffi_"}));
  note("packed",
       has_symbol(image, {"TVMFuncCall", "__TVMFuncCall", "TVMAPISetLastError", "__TVMAPISetLastError"}));
  if (!runtime.features.contains("runtime")) return runtime;
  runtime.embedded = !runtime.features.contains("c") && !runtime.features.contains("jni");
  note("c++", runtime.embedded);
  note("graph", has_text(image, {"GraphExecutor", "GraphRuntime", "graph_executor", "graph_runtime"}));
  note("vm", has_text(image, {"vm.builtin."}));
  note("rpc", has_text(image, {"tvm.rpc.server."}));
  return runtime;
}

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
void add_listed_functions(const Program& program, Runtime& runtime, Functions& functions) {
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

void map_kernels(const Program& program, Runtime& runtime, Workers& /*workers*/) {
  Functions functions;
  if (runtime.features.contains("model"))
    add_named_functions(program, !runtime.features.contains("runtime"), functions);
  add_listed_functions(program, runtime, functions);
  if (functions.empty()) {
    if (runtime.features.contains("runtime") && !runtime.features.contains("model"))
      runtime.features.insert("no kernels");
    return;
  }
  runtime.features.insert("model");
  const Adjacency referrers = reversed(program.uses);
  for (const auto& [name, atom] : functions) {
    // An export needs no reference, so the first edge only says which function it is.
    Registration kernel{.op = {"", name}, .removable = {.edges = {{atom, atom}}}};
    for (const uint32_t referrer : referrers[atom]) kernel.removable.edges.push_back({referrer, atom});
    kernel.fused_ops = tvm_fused_ops(without_prefix(*program.image, name));
    runtime.registrations.push_back(std::move(kernel));
  }
}

}  // namespace

std::string_view tvm_function_name(std::string_view symbol) {
  return symbol.starts_with(function_prefix) ? symbol.substr(function_prefix.size()) : symbol;
}

const RuntimeReader tvm_reader{recognise, map_kernels};

}  // namespace tare
