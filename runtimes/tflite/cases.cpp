// A kernel switches on a tensor's type, and reports any that it does not support. XNNPACK's delegate switches
// on a node's op, and leaves any that it does not know to the kernels. Both already have a way to refuse.
#include "runtimes/tflite/cases.h"

#include <algorithm>

#include "analyzer/emulator/switches.h"
#include "analyzer/ml/clues.h"
#include "analyzer/program/mark.h"
#include "analyzer/support/sorted_set.h"
#include "analyzer/support/text.h"
#include "runtimes/tflite/op_codes.h"

namespace tare {
namespace {

// By their TfLiteType, which is not the schema's number.
constexpr std::string_view tensor_types[] = {"",        "float32", "int32",      "uint8",     "int64",
                                             "string",  "bool",    "int16",      "complex64", "int8",
                                             "float16", "float64", "complex128", "uint64",    "resource",
                                             "variant", "uint32",  "uint16",     "int4",      "bfloat16"};

// Nothing if some are unknown. Kernels make scratch tensors of their own too: of floats and 32-bit integers,
// and for a quantised op of any integers.
std::optional<std::set<std::string, std::less<>>> types_in_use(const Needs& needs) {
  std::set<std::string, std::less<>> types{"float32", "int32"};
  for (const Need& need : needs.ops) {
    if (need.needed_by.empty()) return std::nullopt;
  }
  for (const Model* model : needs.models) {
    for (const ModelOp& op : model->ops) {
      if (!op.all_types_known) return std::nullopt;
      types.insert(op.types.begin(), op.types.end());
    }
  }
  const auto is_quantised = [](const std::string& type) {
    return is_one_of(type, {"int2", "int4", "uint4", "int8", "uint8", "int16"});
  };
  if (std::ranges::any_of(types, is_quantised)) types.insert({"int8", "uint8", "int16", "int64"});
  return types;
}

// The last call is the report. It has the type's number, or its name from the call before.
bool reports_unsupported_type(const Image& image, uint32_t type, std::span<const Walk::Call> calls) {
  const auto text_of = [&](Value value) {
    return value.is_known() ? c_string_at(image.bytes_at(value.bits), 0) : "";
  };
  const auto is_type = [&](Value value) { return value.narrowed(4).number() == type; };
  const std::vector<Value>& arguments = calls.back().arguments;
  const std::string_view format = text_of(arguments[1]);
  const auto says = [&](std::string_view part) { return format.find(part) != std::string_view::npos; };
  if (!says("upport")) return false;
  if (calls.size() > 1) return says("%s") && is_type(calls.front().arguments[0]);
  return (says("ype") || says("float32")) && says("%d") && is_type(arguments[2]);
}

// The kept kernels that reach each function which only kernels reach.
std::map<uint64_t, std::set<OpId>> kernels_behind(const Library& library, const PrunePlan& plan,
                                                  const std::vector<uint32_t>& functions) {
  const Program& program = *library.program;
  const std::vector<Registration>& kernels = library.runtime->registrations;
  std::vector<Cut> cuts;
  for (const Registration& kernel : kernels) kernel.removable.append_omitted_edges(cuts);
  Liveness core = mark(program, cuts, Goal::explain);
  std::map<uint64_t, std::set<OpId>> users;
  for (size_t i = 0; i < kernels.size(); ++i) {
    if (plan.is_removed[i]) continue;
    std::vector<uint32_t> starts;
    for (const uint64_t address : kernels[i].removable.needs) {
      if (program.is_code_at(address)) starts.push_back(program.atom_at(address));
    }
    for (const uint32_t atom : core.beyond(starts)) {
      if (std::ranges::binary_search(functions, atom)) users[program.address_of(atom)].insert(kernels[i].op);
    }
  }
  return users;
}

void drop_type_cases(const Library& library, const Needs& needs, PrunePlan& plan) {
  const auto types = types_in_use(needs);
  if (!types) return;
  const Program& program = *library.program;
  const SwitchQuery query{.value_count = 32,
                          .is_wanted =
                              [&](uint32_t type) {
                                return type == 0 || type >= std::size(tensor_types) ||
                                       types->contains(tensor_types[type]);
                              },
                          .is_refusal =
                              [&](uint32_t type, std::span<const Walk::Call> calls) {
                                return reports_unsupported_type(*program.image, type, calls);
                              }};
  const auto users = kernels_behind(library, plan, users_of_text(program, "upport"));
  std::vector<uint64_t> functions;
  functions.reserve(users.size());
  for (const auto& [function, ops] : users) functions.push_back(function);
  const std::vector<std::optional<Flow>> flows = read_flows(program, functions);
  for (size_t i = 0; i < flows.size(); ++i) {
    if (!flows[i]) continue;
    const DroppedCases dropped = drop_cases(program, *flows[i], query);
    plan.cuts.insert(plan.cuts.end(), dropped.cuts.begin(), dropped.cuts.end());
    for (const OpId& op : users.at(functions[i])) {
      for (const uint32_t type : dropped.values) plan.removed_types[op].emplace(tensor_types[type]);
    }
  }
}

void drop_xnnpack_cases(const Library& library, PrunePlan& plan) {
  const Program& program = *library.program;
  const std::vector<Registration>& kernels = library.runtime->registrations;
  std::set<int> removed;
  for (size_t i = 0; i < kernels.size(); ++i) {
    const auto code =
        kernels[i].op.domain == "builtin" ? tflite_builtin_code(kernels[i].op.name) : std::nullopt;
    if (code && plan.is_removed[i]) removed.insert(*code);
  }
  // The field is TfLiteRegistration::builtin_code.
  const SwitchQuery query{
      .field_offset = uint64_t{5} * program.image->pointer_size,
      .value_count = 256,
      .is_wanted = [&](uint32_t code) { return !removed.contains(static_cast<int>(code)); },
      .fewest_cases = 12};
  // Whichever of its visitors were inlined, the switch is in one of them or in their caller.
  const std::vector<uint32_t> visitors = users_of_text(program, "failed to delegate ");
  std::vector<uint64_t> functions;
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    const auto is_visitor = [&](uint32_t each) { return std::ranges::binary_search(visitors, each); };
    if (program.is_code(atom) &&
        std::ranges::count_if(program.uses[atom], is_visitor) + (is_visitor(atom) ? 4 : 0) > 4)
      functions.push_back(program.address_of(atom));
  }
  for (const std::optional<Flow>& flow : read_flows(program, sorted_set(std::move(functions)))) {
    if (flow) std::ranges::copy(drop_cases(program, *flow, query).cuts, std::back_inserter(plan.cuts));
  }
}

}  // namespace

void drop_tflite_cases(const Library& library, const Needs& needs, PrunePlan& plan) {
  drop_type_cases(library, needs, plan);
  if (library.runtime->features.contains(feature::xnnpack) && !plan.dropped_parts.contains(feature::xnnpack))
    drop_xnnpack_cases(library, plan);
}

}  // namespace tare
