// Each template is reached through a switch on an array's type, which prints any type that it does not know
// and throws "bad data type". The cases of the unwanted types are sent there.
#include "runtimes/nd4j/prune.h"

#include <algorithm>

#include <numeric>
#include "analyzer/cpu/target.h"
#include "analyzer/elf/prune_note.h"
#include "analyzer/emulator/switches.h"
#include "analyzer/ml/clues.h"
#include "analyzer/program/mark.h"
#include "analyzer/support/sorted_set.h"
#include "runtimes/nd4j/mangled_names.h"
#include "runtimes/nd4j/needs.h"

namespace tare {
namespace {

// By their sd::DataType.
constexpr std::string_view data_types[] = {"",       "bool",   "",       "float16", "",      "float32",
                                           "double", "int8",   "int16",  "int32",   "int64", "uint8",
                                           "uint16", "uint32", "uint64", "",        "",      "bfloat16"};

bool prints_unknown_type(const Image& image, uint32_t type, std::span<const Walk::Call> calls) {
  const std::vector<Value>& arguments = calls.back().arguments;
  // glibc's checked printf takes a flag first.
  for (const size_t format : {0, 1}) {
    if (calls.size() == 1 && arguments[format].is_known() &&
        as_text(image.bytes_at(arguments[format].bits)).starts_with("[ERROR] Unknown dtype"))
      return arguments[format + 1].narrowed(4).number() == type;
  }
  return false;
}

// It converts between types, as castTo() does, which an app may ask of any array.
bool is_conversion(std::string_view symbol) {
  return symbol.starts_with("_ZN19NativeOpExecutioner16execTransformAnyE");
}

// With the function of its threads, which it names through a vtable.
std::vector<uint32_t> find_conversions(const Program& program) {
  std::vector<uint32_t> atoms = exported_atoms(program, is_conversion);
  for (int hop = 0; hop < 2; ++hop) {
    for (const uint32_t atom : std::vector(atoms)) {
      std::ranges::copy_if(program.uses[atom], std::back_inserter(atoms), [&](uint32_t used) {
        return program.section_of(used).role != SectionRole::stubs;
      });
    }
  }
  return atoms;
}

std::vector<uint64_t> find_switching_functions(const Program& program) {
  const std::vector<uint32_t> printing = users_of_text(program, "[ERROR] Unknown dtype");
  const std::vector<uint32_t> throwing = users_of_text(program, "bad data type");
  std::vector<bool> refuses(program.atoms.size());
  std::vector<uint64_t> functions;
  for (const uint32_t atom : printing) {
    refuses[atom] = std::ranges::binary_search(throwing, atom);
    if (refuses[atom]) functions.push_back(program.address_of(atom));
  }
  // GCC moves the refusal to a part of its own.
  for (const Reference& each : program.references) {
    const uint32_t target =
        each.is_jump() || each.encoding == Encoding::table_entry ? program.atom_at(each.target) : no_atom;
    if (target != no_atom && refuses[target] && program.is_code_at(each.site))
      functions.push_back(program.address_of(program.atom_at(each.site)));
  }
  // An accessor of one element has nothing behind its cases, and any thread may call it.
  std::vector<uint64_t> spared;
  for (const Symbol& symbol : program.image->dynamic_symbols) {
    for (const std::string_view name : {"7NDArray1eI", "7NDArray1pI", "7NDArray1eE", "7NDArray1pE"}) {
      if (symbol.located && symbol.name.find(name) != std::string_view::npos)
        spared.push_back(symbol.address);
    }
  }
  for (const uint32_t atom : find_conversions(program)) spared.push_back(program.address_of(atom));
  std::ranges::sort(spared);
  std::erase_if(functions, [&](uint64_t each) { return std::ranges::binary_search(spared, each); });
  return sorted_set(std::move(functions));
}

// The legacy loops switch on each thread of the pool, where an exception would end the process. So their
// callers get a check as they read an array's type. Its code takes the place of a function that is dead.
std::vector<Cut> refuse_before_threads_start(const Program& program, const Liveness& liveness,
                                             uint32_t refused) {
  constexpr uint8_t not_supported = 95;  // ENOTSUP
  const Image& image = *program.image;
  const Symbol* reader = image.find_export("_ZN2sd12ArrayOptions8dataTypeEPKx");
  const Symbol* thrower = image.find_export("_ZNSt6__ndk120__throw_system_errorEiPKc");
  const std::vector<uint64_t> messages = find_text(image, "bad data type");
  if (reader == nullptr || thrower == nullptr || messages.empty() || program.functions.empty()) return {};

  std::vector<Cut> cuts;
  uint64_t check = 0;
  // From the middle, a call reaches both ends of the code.
  const uint64_t middle = std::midpoint(program.functions.front().start, program.functions.back().start);
  for (auto each = std::ranges::lower_bound(program.functions, middle, {}, &AddressRange::start);
       each != program.functions.end() && cuts.empty(); ++each) {
    check = each->start;
    if (!liveness.is_dead(check) || program.section_of(program.atom_at(check)).role != SectionRole::code)
      continue;
    const std::string start = program.target->checked_call(check, reader->address, refused);
    cuts = replace_function(program, check,
                            start + program.target->tail_call({check + start.size(), thrower->address,
                                                               not_supported, messages.front()}));
  }
  if (cuts.empty()) return {};
  for (const uint64_t address : {check, reader->address, thrower->address, messages.front()})
    cuts.emplace_back(Keep{address});
  const uint32_t read = program.atom_at(reader->address);
  for (const uint32_t caller : exported_atoms(program, [](std::string_view name) {
         return name.starts_with("_ZN19NativeOpExecutioner") && !is_conversion(name);
       })) {
    for (const Reference& call : program.references_from(program.range_of(caller))) {
      const uint32_t callee = call.is_call() ? program.atom_at(call.target) : no_atom;
      if (callee == no_atom || behind_stub(program, callee) != read) continue;
      const uint64_t site = call.site - (call.encoding == Encoding::call32 ? 1 : 0);
      cuts.emplace_back(Overwrite{site, program.target->direct_call(site, check)});
    }
  }
  return cuts;
}

// Without the exports that only the library itself uses.
std::vector<Cut> without_insides(const Library& library, std::vector<Cut> cuts,
                                 bool (*is_inside)(std::string_view)) {
  for (const Root& root : library.program->roots) {
    if (root.kind == Root::Kind::exported && is_inside(library.image->dynamic_symbols[root.site].name))
      cuts.emplace_back(DropExport{static_cast<uint32_t>(root.site)});
  }
  cuts.emplace_back(DropOrphans{});
  return cuts;
}

}  // namespace

void keep_called_nd4j_ops(const Library& library, const Needs& /*needs*/, const Coverage& /*coverage*/,
                          std::vector<bool>& kept) {
  const Program& program = *library.program;
  const std::vector<Registration>& ops = library.runtime->registrations;
  std::vector<Cut> cuts = without_insides(library, {}, [](std::string_view symbol) {
    const std::string_view name = name_under_ops(symbol);
    return !name.empty() && !is_op_machinery(name);
  });
  for (const Root& root : program.roots) {
    if (root.kind == Root::Kind::initialiser) cuts.emplace_back(DropInitialiser{root.site});
  }
  for (size_t i = 0; i < ops.size(); ++i) {
    for (const uint64_t method : kept[i] ? ops[i].removable.needs : std::vector<uint64_t>())
      cuts.emplace_back(Keep{method});
  }
  const Liveness liveness = mark(program, cuts, Goal::explain);
  for (size_t i = 0; i < ops.size(); ++i) {
    kept[i] = kept[i] || ops[i].removable.cuts.empty() ||
              std::ranges::any_of(ops[i].removable.needs,
                                  [&](uint64_t method) { return !liveness.is_dead(method); });
  }
}

void drop_nd4j_types(const Library& library, const Needs& needs, PrunePlan& plan) {
  const Program& program = *library.program;
  std::optional<std::set<std::string>> wanted = nd4j_datatypes(needs);
  if (!wanted || program.target->settle_branch == nullptr) return;
  wanted->insert({"", "bool"});
  // A log shows no legacy op, and Java's literals make arrays of doubles.
  if (std::ranges::any_of(needs.models, [](const Model* model) { return is_verbose_log(*model); }))
    wanted->insert("double");
  uint32_t refused = 0;
  for (uint32_t type = 0; type < std::size(data_types); ++type)
    refused |= wanted->contains(std::string(data_types[type])) ? 0 : 1U << type;
  const SwitchQuery query{
      .field_offset = std::nullopt,
      .value_count = 64,
      .is_wanted = [&](uint32_t type) { return type >= 32 || (refused >> type & 1) == 0; },
      .is_refusal =
          [&](uint32_t type, std::span<const Walk::Call> calls) {
            return prints_unknown_type(*program.image, type, calls);
          }};

  // In batches, since a flow takes a hundred times the room of its code.
  constexpr size_t batch_size = 512;
  const Liveness before = mark(program, without_insides(library, plan.cuts, is_nd4j_template), Goal::rewrite);
  std::vector<uint64_t> functions = find_switching_functions(program);
  std::erase_if(functions, [&](uint64_t each) {
    return before.is_dead(each) || std::ranges::any_of(plan.cuts, [&](const Cut& cut) {
             const auto* patch = std::get_if<Overwrite>(&cut);
             return patch != nullptr && patch->address == each;
           });
  });
  std::set<uint32_t> dropped_types;
  for (std::span rest = functions; !rest.empty(); rest = rest.subspan(std::min(rest.size(), batch_size))) {
    for (const std::optional<Flow>& flow :
         read_flows(program, rest.first(std::min(rest.size(), batch_size)))) {
      DroppedCases dropped = flow ? drop_cases(program, *flow, query) : DroppedCases();
      std::ranges::move(dropped.cuts, std::back_inserter(plan.cuts));
      dropped_types.merge(dropped.values);
    }
  }
  if (dropped_types.empty()) return;
  for (const uint32_t type : dropped_types) plan.removed_types[every_op].emplace(data_types[type]);
  std::ranges::copy(refuse_before_threads_start(program, before, refused), std::back_inserter(plan.cuts));
}

}  // namespace tare
