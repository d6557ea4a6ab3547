// ONNX has one function for each version of an op, which returns its schema. Each ends in the same four
// setters: of the name, the domain, the version, and the source file. The environment registers them in long
// rows of three calls: build one, hand it on, destroy it. With all three skipped, the row just goes on.
#include "runtimes/onnxruntime/prune/schema_builders.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "analyzer/emulator/decoder.h"
#include "analyzer/ml/clues.h"
#include "runtimes/onnxruntime/prune/landmarks.h"

namespace tare {
namespace {

std::string_view literal_at(const Program& program, uint64_t address) {
  return c_string_at(program.image->bytes_at(address), 0);
}

bool is_schema_file(std::string_view text) {
  return text.ends_with("defs.cc") || text.ends_with("/old.cc") || text.ends_with("_deprecated_operators.cc");
}

std::vector<uint32_t> users_of_schema_files(const Program& program) {
  std::vector<bool> is_file(program.atoms.size());
  for (const uint64_t address : find_text(*program.image, std::string_view(".cc\0", 4))) {
    const uint32_t atom = program.atom_at(address);
    if (atom != no_atom) is_file[atom] = is_schema_file(literal_at(program, program.address_of(atom)));
  }
  std::vector<uint32_t> users;
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    if (std::ranges::any_of(program.uses[atom], [&](uint32_t used) { return is_file[used]; }))
      users.push_back(atom);
  }
  return users;
}

// For each call of the function in turn, the addresses that are formed since the one before.
std::vector<std::vector<uint64_t>> addresses_before_calls(const Program& program, uint32_t function) {
  std::vector<std::vector<uint64_t>> calls(1);
  for (const Reference& reference : program.references_from(program.range_of(function))) {
    if (reference.certainty != Certainty::sure || reference.encoding == Encoding::page21) continue;
    if (reference.is_call()) {
      calls.emplace_back();
    } else if (!program.is_code_at(reference.target)) {
      calls.back().push_back(reference.target);
    }
  }
  return calls;
}

// Empty if the function does not build just one schema in the usual way.
std::string_view name_built_by(const Program& program, uint32_t function) {
  constexpr size_t setters_after_name = 3;
  const std::vector<std::vector<uint64_t>> calls = addresses_before_calls(program, function);
  const auto names_file = [&](const std::vector<uint64_t>& addresses) {
    return addresses.size() == 1 && is_schema_file(literal_at(program, addresses.front()));
  };
  const size_t file = std::ranges::find_if(calls, names_file) - calls.begin();
  if (std::ranges::count_if(calls, names_file) != 1 || file < setters_after_name) return {};
  const auto name = calls.begin() + static_cast<ptrdiff_t>(file - setters_after_name);
  const bool fits = name[0].size() == 1 && name[1].size() <= 1 && name[2].empty();
  return fits ? literal_at(program, name->front()) : "";
}

class RowReader {
 public:
  explicit RowReader(const Program& program) : program_(program), decoder_(program.image->cpu) {}

  // The three calls that start with this one to a builder; none if the code there does anything else.
  std::vector<Cut> calls_from(const Reference& call) {
    constexpr int longest_row = 16;
    uint64_t address = call_instruction(program_, call);
    const uint64_t thumb_bit = address - program_.image->code_address(address);
    std::vector<Cut> cuts;
    decoder_.end_run();
    for (int count = 0; count < longest_row; ++count) {
      const Bytes code = program_.image->bytes_at(address - thumb_bit);
      steps_.clear();
      const Decoder::Instruction instruction = decoder_.decode(code, address, steps_);
      if (instruction.is_conditional || does({Operation::jump, Operation::call_return, Operation::trap}))
        break;
      if (does({Operation::call})) {
        if (program_.target->skip_call(code, address).size() != instruction.size) break;
        cuts.emplace_back(SkipCall{address});
        const uint32_t callee = callee_at({address - thumb_bit, address - thumb_bit + instruction.size});
        if (callee != no_atom && is_fragment(callee)) break;
        if (cuts.size() == 3) return destroys(callee, call) ? cuts : std::vector<Cut>();
      } else if (does({Operation::store})) {
        break;
      }
      address += instruction.size;
    }
    return {};
  }

 private:
  bool does(std::initializer_list<Operation> operations) const {
    return std::ranges::find_first_of(steps_, operations, {}, &Step::operation) != steps_.end();
  }

  uint32_t callee_at(AddressRange instruction) const {
    const std::span references = program_.references_from(instruction);
    const auto call = std::ranges::find_if(references, &Reference::is_call);
    return call == references.end() ? no_atom : program_.atom_at(call->target);
  }

  // What a compiler outlines may also set up the next row.
  bool is_fragment(uint32_t function) const {
    constexpr uint64_t longest_fragment = 64;
    return program_.atoms[function].size <= longest_fragment;
  }

  // A builder destroys a schema of its own.
  bool destroys(uint32_t callee, const Reference& call_to_builder) const {
    return std::ranges::count(program_.uses[program_.atom_at(call_to_builder.target)], callee) != 0;
  }

  const Program& program_;
  Decoder decoder_;
  std::vector<Step> steps_;
};

}  // namespace

std::map<std::string, std::vector<Cut>> find_schema_cuts(const Program& program) {
  // Where arguments go on the stack, a builder pops one, so its call cannot be skipped.
  if (program.target->convention().arguments.empty()) return {};
  std::unordered_map<uint32_t, std::string_view> builders;
  std::vector<bool> is_builder(program.atoms.size());
  std::set<std::string_view> staying;
  for (const uint32_t function : users_of_schema_files(program)) {
    if (const std::string_view name = name_built_by(program, function); !name.empty()) {
      builders[function] = name;
      is_builder[function] = true;
      continue;
    }
    for (const Reference& reference : program.references_from(program.range_of(function))) {
      if (!program.is_code_at(reference.target)) staying.insert(literal_at(program, reference.target));
    }
  }

  std::map<std::string, std::vector<Cut>> cuts;
  RowReader reader(program);
  for (uint32_t caller = 0; caller < program.atoms.size(); ++caller) {
    if (std::ranges::none_of(program.uses[caller], [&](uint32_t used) { return is_builder[used]; })) continue;
    for (const Reference& reference : program.references_from(program.range_of(caller))) {
      const auto builder = builders.find(program.function_at(reference.target));
      if (builder == builders.end() || builder->first == caller) continue;
      const std::vector<Cut> row = reference.is_call() ? reader.calls_from(reference) : std::vector<Cut>();
      if (row.empty()) staying.insert(builder->second);
      std::ranges::copy(row, std::back_inserter(cuts[std::string(builder->second)]));
    }
  }
  std::erase_if(cuts, [&](const auto& entry) { return staying.contains(entry.first); });
  return cuts;
}

}  // namespace tare
