// libnd4j's build takes a list of preprocessor guards, checks none of them, and adds nothing that they depend
// on. The op list never removes the legacy loops, which are most of the library: only the type list does.
#include "runtimes/nd4j/needs.h"

#include <algorithm>
#include <map>

#include "advisor/needs/missing_ops.h"
#include "advisor/needs/need_rules.h"
#include "advisor/savings/saving_rules.h"
#include "advisor/savings/savings.h"
#include "analyzer/support/text.h"
#include "runtimes/nd4j/dl4j_parts.h"
#include "runtimes/nd4j/mangled_names.h"
#include "runtimes/nd4j/ops.h"
#include "runtimes/nd4j/prune.h"
#include "runtimes/nd4j/runtime.h"

namespace tare {
namespace {

// Upstream's later scripts insist on these: shapes and indices are integers, and scalars start as floats.
const std::set<std::string> minimum_types = {"float32", "int32", "int64"};

void close_needs(const Instance* /*library*/, NeedTable& table) {
  std::multimap<std::string, std::string> ops_by_guard;
  for (const OpId& op : nd4j_ops()) ops_by_guard.emplace(nd4j_guard_of(op.name), op.name);
  std::vector<std::string> pending;
  for (const auto& [op, need] : table.so_far()) pending.push_back(op.name);
  const auto keep = [&](const std::string& op, const std::string& reason) {
    if (table.so_far().contains({"", op})) return;
    table.keep({"", op}, {}, reason);
    pending.push_back(op);
  };
  for (size_t next = 0; next < pending.size();) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): `pending` grows below
    const std::string op = pending[next++];
    for (const std::string_view callee : nd4j_ops_called_by(op)) keep(std::string(callee), op + " calls it");
    for (const std::string& guard : nd4j_guards_for(op)) {
      const auto [first, last] = ops_by_guard.equal_range(guard);
      for (auto each = first; each != last; ++each) keep(each->second, "it is compiled along with " + op);
    }
  }
}

std::optional<Mismatch> check_op(const Instance& runtime, const Model& model, const ModelOp& op) {
  auto mismatch = check_presence(runtime, model, op);
  if (mismatch && model.format == &dl4j_format && is_occasional_dl4j_op(op.op.name))
    return Mismatch{Gap::op, "which only some calls run", false};
  if (mismatch && !is_nd4j_op(op.op.name)) return Mismatch{Gap::custom_op, mismatch->reason, false};
  return mismatch;
}

// bool is listed wherever a mask or a comparison may come up, so its absence proves nothing.
std::optional<std::string> why_refused(const Model& model, const Instance& runtime) {
  std::vector<std::string> lacking;
  for (const std::string& type : model.types) {
    if (type != "bool" && type_mask_of(type) != 0 && std::ranges::count(runtime.element_types, type) == 0)
      lacking.push_back(type);
  }
  if (lacking.empty() || runtime.element_types.empty()) return std::nullopt;
  return "the library was built without the type " + join(lacking, ", ");
}

// The rest go with their op. What is exported stays even if nothing uses it, and the JNI library, which
// imports every op, is rebuilt too.
bool stays_exported(std::string_view symbol) {
  const std::string_view name = name_under_ops(symbol);
  return name.empty() || is_op_machinery(name);
}

// Instances that no name gives the types of are taken to go in the same proportion as the named ones.
std::optional<Basis> remove_types(const Library& library, const Needs& needs, Removal& removal) {
  const std::vector<uint16_t>& types = library.runtime->atom_types;
  const auto wanted = nd4j_datatypes(needs);
  if (!wanted || types.empty()) return std::nullopt;
  TypeMask kept = 0;
  for (const std::string& type : *wanted) kept |= type_mask_of(type);

  const Program& program = *library.program;
  const auto remove = [&](uint32_t atom) {
    removal.is_removed[atom] = true;
    removal.bytes += program.file_size_of(atom);
    return program.file_size_of(atom);
  };
  uint64_t named = 0;
  uint64_t dropped = 0;
  std::vector<uint32_t> unnamed;
  for (uint32_t atom = 0; atom < types.size(); ++atom) {
    if (types[atom] == 0 || removal.is_removed[atom]) continue;
    if (types[atom] == unnamed_types) {
      unnamed.push_back(atom);
      continue;
    }
    named += program.file_size_of(atom);
    if ((types[atom] & ~kept) != 0) dropped += remove(atom);
  }
  if (dropped == 0) return std::nullopt;
  double owed = 0;
  uint64_t guessed = 0;
  for (const uint32_t atom : unnamed) {
    owed += static_cast<double>(program.file_size_of(atom) * dropped) / static_cast<double>(named);
    if (owed > static_cast<double>(guessed)) guessed += remove(atom);
  }
  return guessed > dropped / 2 ? Basis::rough : Basis::predicted;
}

std::string_view why_models_are_not_all(const Needs& needs) {
  if (std::ranges::any_of(needs.models, [](const Model* model) { return is_verbose_log(*model); })) return {};
  return "the app's own calls on arrays may need other ops and types; the verbose log of a run, passed with "
         "--ops, shows those";
}

}  // namespace

std::set<std::string> nd4j_operations(const Needs& needs) {
  std::set<std::string> guards;
  for (const Need& need : needs.ops) guards.merge(nd4j_guards_for(need.op.name));
  return guards;
}

std::optional<std::set<std::string>> nd4j_datatypes(const Needs& needs) {
  std::set<std::string> types = minimum_types;
  for (const Model* model : needs.models) {
    // A list of names beside a model adds ops to it, not types.
    if (model->types.empty() && !model->is_op_list()) return std::nullopt;
    types.insert(model->types.begin(), model->types.end());
  }
  const bool is_stated =
      std::ranges::any_of(needs.models, [](const Model* each) { return !each->types.empty(); });
  return is_stated ? std::optional(types) : std::nullopt;
}

const NeedRules nd4j_needs{.close_needs = close_needs,
                           .check_op = check_op,
                           .why_unloadable = why_refused,
                           .fix_for_unloadable = [](const Instance&) -> std::string_view {
                             return "Rebuild the library for these models with tare recipe.";
                           },
                           .why_models_are_not_all = why_models_are_not_all};

const SavingRules nd4j_savings{
    .can_be_pruned = true,
    .has_orphans = true,
    .narrow_kernels = keep_called_nd4j_ops,
    .cut_deeper = drop_nd4j_types,
    .has_lever_effects = true,
    .is_kernel_export = [](const Instance&, std::string_view symbol) { return is_nd4j_template(symbol); },
    .has_one_importer = true,
    .is_needed_by_tare =
        [](std::string_view symbol) { return symbol.find("execCustomOp2") != std::string_view::npos; },
    .stays_exported = stays_exported,
    .remove_types = remove_types};

}  // namespace tare
