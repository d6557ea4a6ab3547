#include "runtimes/tflite/kernel_selection.h"

#include <algorithm>

#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtimes/files.h"

namespace tare {
namespace {

struct Kernel {
  std::string function;
  int first_version = 1;
  int last_when_tested = 0;
  int last_recently = 0;
};

std::map<OpId, Kernel> upstream_kernels() {
  const auto number = [](std::string_view text) { return std::stoi(std::string(text)); };
  std::map<OpId, Kernel> kernels;
  for (const auto& row : runtime_table("tflite/data/kernels.tsv")) {
    kernels[{std::string(row[0]), std::string(row[1])}] = {std::string(row[2]), number(row[3]),
                                                           number(row[4]), number(row[5])};
  }
  return kernels;
}

// The last version of the op in the originals; 0 if none is known to have it.
int shipped_version(const OpId& op, const Draft& draft) {
  int last = 0;
  for (const Library* library : draft.originals) {
    for (const Registration& registration : library->runtime->registrations)
      if (registration.op == op) last = std::max(last, registration.last_version.value_or(1));
  }
  return last;
}

int last_version(const Need& need, const Kernel& kernel, const Draft& draft, bool is_recent) {
  if (!need.versions.empty()) return std::max(*need.versions.rbegin(), kernel.first_version);
  if (const int shipped = shipped_version(need.op, draft); shipped != 0) return shipped;
  if (is_recent) return kernel.last_recently;
  return std::max(kernel.last_when_tested, kernel.first_version);
}

// An op for which upstream has no kernel is someone else's to supply, or the end of the recipe.
void account_for_foreign_op(const OpId& op, Draft& draft) {
  if (op.domain == "builtin")
    throw Error("{} is needed, and is no op that TensorFlow Lite has a kernel for", op.name);
  if (shipped_version(op, draft) != 0) {
    throw Error(
        "the app's library has its own kernel for {}, which a rebuild of upstream's source would lose",
        display_name(op));
  }
  draft.recipe.notes.push_back(display_name(op) +
                               (op.domain == "flex"
                                    ? " runs in the Flex library, which has a recipe of its own."
                                    : " is not one of TensorFlow Lite's kernels: the app must go on "
                                      "registering it itself."));
}

// Writes selected_ops.cc, and returns the needs that it registers.
std::vector<const Need*> select_ops(Draft& draft, std::string_view folder, bool is_recent) {
  const std::map<OpId, Kernel> kernels = upstream_kernels();
  std::vector<const Need*> selected;
  Fields fields{.texts = {{"folder", std::string(folder)}}};
  for (const Need& need : draft.needs.ops) {
    const auto found = kernels.find(need.op);
    if (found == kernels.end()) {
      account_for_foreign_op(need.op, draft);
      continue;
    }
    const Kernel& kernel = found->second;
    const bool builtin = need.op.domain == "builtin";
    fields.lists[need.op.domain].push_back(kernel.function);
    fields.lists["calls"].push_back(fmt::format(
        fmt::runtime(builtin ? "AddBuiltin(BuiltinOperator_{}, ops::builtin::{}(), {}, {})"
                             : "AddCustom(\"{}\", ops::custom::{}(), {}, {})"),
        need.op.name, kernel.function, kernel.first_version, last_version(need, kernel, draft, is_recent)));
    selected.push_back(&need);
  }
  draft.files["selected_ops.cc"] = render("tflite/selected_ops.cc.in", fields);
  return selected;
}

// The names that follow "kTfLite" in the runtime's own enumeration; none if some op's types are unknown.
std::set<std::string> kept_types(const std::vector<const Need*>& needs) {
  // Kernels use these two for scratch tensors and shapes, whatever the model has.
  std::set<std::string> kept{"Float32", "Int32"};
  for (const Need* need : needs) {
    if (need->types.empty()) return {};
    for (std::string type : need->types) {
      const size_t capitals = type.starts_with("uint") || type.starts_with("bfloat") ? 2 : 1;
      for (size_t i = 0; i < capitals; ++i) type[i] = static_cast<char>(std::toupper(type[i]));
      if (type.find('_') != std::string::npos) return {};  // a type too new to spell
      kept.insert(type);
    }
  }
  return kept;
}

}  // namespace

bool needs_recent_kernels(const Needs& needs) {
  return std::ranges::any_of(upstream_kernels(), [&](const auto& each) {
    const Need* need = needs.find(each.first);
    return need != nullptr &&
           (need->versions.empty() ? 1 : *need->versions.rbegin()) > each.second.last_when_tested;
  });
}

void write_kernel_selection(Draft& draft, std::string_view folder, bool is_recent) {
  const std::vector<const Need*> selected = select_ops(draft, folder, is_recent);
  std::set<std::string> types;
  if (draft.pulls("dtypes") && draft.pulls("ops")) types = kept_types(selected);
  if (types.empty()) draft.recipe.levers.erase("dtypes");
  // TFLite never throws, and upstream's own releases are built without exceptions.
  if (draft.pulls("components")) draft.flags.compile.emplace_back("-fno-exceptions");
  if (draft.pulls("unwind")) {
    draft.flags.compile.insert(draft.flags.compile.end(),
                               {"-fno-unwind-tables", "-fno-asynchronous-unwind-tables"});
  }

  draft.defines = {"-DCMAKE_BUILD_TYPE=Release"};
  draft.add_switch("TFLITE_ENABLE_XNNPACK", draft.keeps(feature::xnnpack));
  draft.add_switch("TARE_SELECT_OPS", draft.pulls("ops"));
  draft.defines.push_back("-DTARE_TYPES=" + join(types, ";"));
  for (const char* name : {"select_kernels.cmake", "type_filter.cmake"})
    draft.files[name] = recipe_template(fmt::format("tflite/{}.in", name));
  draft.files["type_filter.h"] =
      render("tflite/type_filter.h.in", {.texts = {{"folder", std::string(folder)}}});
}

}  // namespace tare
