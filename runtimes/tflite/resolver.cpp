// TensorFlow Lite fills an op resolver with calls of two shapes:
//
//   resolver->AddBuiltin(code, Register_X(), first_version, last_version);
//   resolver->AddCustom("name", Register_Y(), first_version, last_version);
//
// where Register_X returns a static TfLiteRegistration, and either version may be left out. Nothing of that
// has a name in a stripped library. So this finds the variables that look like a TfLiteRegistration, runs
// each function that leads to one, and notes every call whose arguments have that shape.
#include "runtimes/tflite/resolver.h"

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/emulator/interpreter.h"
#include "runtimes/tflite/op_codes.h"

namespace tare {
namespace {

constexpr uint64_t largest_getter = 768;  // Register_X, with the guard of its static variable
constexpr uint64_t largest_fragment = 48;
constexpr uint64_t highest_op_code = 1000;
constexpr uint64_t highest_version = 100;

// Without the gap that may follow it in a pruned library.
uint64_t code_size(const Program& program, uint32_t atom) {
  using namespace std::string_view_literals;
  return as_text(program.bytes_of(atom)).find_last_not_of("\0\xcc"sv) + 1;
}

// Those of its functions that are set.
template <typename ReadPointer>
std::vector<uint64_t> kernel_functions(const Program& program, uint64_t address, ReadPointer pointer_at) {
  constexpr unsigned prepare = 2;
  std::vector<uint64_t> functions;
  bool does_work = false;
  for (unsigned field = 0; field < kernel_function_count; ++field) {
    const std::optional<uint64_t> pointer = pointer_at(address + field * program.image->pointer_size);
    if (pointer == 0) continue;
    if (!pointer || !program.is_code_at(*pointer)) return {};
    functions.push_back(*pointer);
    does_work |= field >= prepare;
  }
  return does_work ? functions : std::vector<uint64_t>();
}

std::vector<uint32_t> find_registration_variables(const Program& program) {
  const Image& image = *program.image;
  const auto initial_pointer = [&](uint64_t address) -> std::optional<uint64_t> {
    const Relocation* relocation = image.relocation_at(address);
    return relocation == nullptr ? 0 : relocation->target;
  };
  std::vector<uint32_t> variables;
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    if (program.section_of(atom).variable && program.file_size_of(atom) >= 4 * image.pointer_size &&
        !kernel_functions(program, program.address_of(atom), initial_pointer).empty()) {
      variables.push_back(atom);
    }
  }
  return variables;
}

// The functions that refer to `atoms`: directly, or through getters, stubs and tables of pointers.
std::vector<uint32_t> functions_leading_to(const Program& program, const Adjacency& referrers,
                                           std::vector<uint32_t> atoms) {
  constexpr int most_links = 8;
  std::set<uint32_t> seen;
  std::vector<uint32_t> functions;
  for (int link = 0; link < most_links; ++link) {
    std::vector<uint32_t> next;
    for (const uint32_t atom : atoms) {
      for (const uint32_t referrer : referrers[atom]) {
        if (!seen.insert(referrer).second) continue;
        if (program.section_of(referrer).role == SectionRole::code) functions.push_back(referrer);
        if (!program.is_code(referrer) || code_size(program, referrer) <= largest_getter)
          next.push_back(referrer);
      }
    }
    atoms = std::move(next);
  }
  return functions;
}

class ResolverReader {
 public:
  ResolverReader(const Program& program, unsigned step_limit)
      : program_(program), interpreter_(*program.image, step_limit) {}

  bool ran_out_of_steps() const { return interpreter_.ran_out_of_steps(); }

  // Whether a run that was cut short had long been doing something else, and made every call that adds.
  bool had_stopped_adding() const {
    constexpr uint64_t many_calls = 1000;
    const auto is_unseen_addition = [&](const Reference& each) {
      const bool is_seen = call_times_.contains(each.site) || call_times_.contains(each.site - 1);
      return each.is_call() && !is_seen && adders_.contains(each.target);
    };
    return time_ - time_of_addition_ > many_calls &&
           std::ranges::none_of(program_.references_from(program_.range_of(resolver_)), is_unseen_addition);
  }

  // Whether some path through it came to its end.
  bool read(uint32_t function, std::vector<Addition>& additions) {
    resolver_ = function;
    getters_.clear();
    const auto should_enter = [&](const Transfer& transfer) {
      call_times_[transfer.from] = ++time_;
      if (const uint64_t site = own_site(transfer)) last_own_site_ = site;
      const uint32_t callee = program_.function_at(transfer.to);
      if (callee == no_atom || is_fragment(callee)) return true;
      // Deeper down, a leftover register could pass for a kernel. A helper is read in its own turn.
      const uint32_t caller = program_.atom_at(transfer.from);
      const bool is_from_resolver = caller == resolver_ || (caller != no_atom && is_fragment(caller));
      if (auto addition = is_from_resolver ? read_addition(transfer.to) : std::nullopt) {
        additions.push_back(std::move(*addition));
        time_of_addition_ = time_;
        return false;
      }
      return code_size(program_, callee) <= largest_getter;
    };
    // The getter is the outermost call that led to the variable's address, not a later one that left it be.
    const auto on_return = [&](const Transfer& call, Value result) {
      const uint32_t callee = program_.atom_at(call.to);
      if (!result.is_known() || callee == no_atom) return;
      const auto [known, is_new] = getters_.try_emplace(result.bits);
      if (is_new && !functions_at(result.bits).empty()) forget_code_field(result.bits);
      if (is_new || known->second.is_used || known->second.time > call_times_[call.from])
        known->second = {{program_.atom_at(call.from), callee}, ++time_, own_site(call)};
    };
    const auto result = interpreter_.run({.function = program_.entry_of(function),
                                          .most_steps = 400'000,
                                          .explores = true,
                                          .should_enter = should_enter,
                                          .on_return = on_return});
    read_inlined_additions(additions);
    return result.has_value();
  }

 private:
  // A PLT stub, or a few instructions that the compiler moved out of line, which may yet set an argument.
  bool is_fragment(uint32_t atom) const { return code_size(program_, atom) <= largest_fragment; }

  uint64_t own_site(const Transfer& transfer) const {
    if (program_.atom_at(transfer.from) != resolver_) return 0;
    return transfer.from | (program_.entry_of(resolver_) - program_.address_of(resolver_));
  }

  std::vector<uint64_t> functions_at(uint64_t variable) {
    return kernel_functions(program_, variable,
                            [&](uint64_t at) { return interpreter_.memory().pointer_at(at); });
  }

  uint64_t code_field(uint64_t variable) const {
    return variable + kernel_function_count * program_.image->pointer_size;
  }
  void forget_code_field(uint64_t variable) { interpreter_.memory().write(code_field(variable), 4, {}); }

  // Until mid-2018 AddBuiltin was inlined, and wrote the op's code into the kernel itself, after its
  // functions. A function that fetches several kernels and does neither is a resolver of some other kind, and
  // is told of as an addition with no op.
  void read_inlined_additions(std::vector<Addition>& additions) {
    constexpr size_t fewest_in_a_resolver = 3;
    std::vector<Addition> found;
    for (const auto& [variable, getter] : getters_) {
      const std::vector<uint64_t> functions =
          getter.is_used ? std::vector<uint64_t>() : functions_at(variable);
      if (functions.empty() || is_constant(variable) || getter.call.from != resolver_) continue;
      Addition& addition = found.emplace_back(
          Addition{.edges = edges_to(variable, functions), .has_kernel = true, .resolver = resolver_});
      const auto code = interpreter_.memory().read(code_field(variable), 4).number();
      if (code && *code <= highest_op_code)
        addition.op = OpId{"builtin", tflite_builtin_name(static_cast<int>(*code))};
      if (addition.op && addition.op->name == "CUSTOM") found.pop_back();  // its name went elsewhere
    }
    if (found.size() >= fewest_in_a_resolver) std::ranges::move(found, std::back_inserter(additions));
  }

  bool is_constant(uint64_t address) const {
    const uint32_t section = program_.section_at(address);
    return section != no_atom && !program_.image->sections[section].variable;
  }

  std::optional<OpId> read_op() {
    const Value argument = interpreter_.argument(1);
    // In a tiny library, a name's address can be as low as a code.
    const uint32_t section = program_.section_at(argument.bits);
    const bool is_address = section != no_atom && program_.image->sections[section].role == SectionRole::data;
    if (const auto code = argument.narrowed(4).number(); code && *code <= highest_op_code && !is_address) {
      return OpId{"builtin", tflite_builtin_name(static_cast<int>(*code))};
    }
    const auto name = argument.is_known() ? interpreter_.memory().c_string_at(argument.bits) : std::nullopt;
    const auto is_visible = [](char c) { return c >= ' ' && c <= '~'; };
    if (!name || name->empty() || !std::ranges::all_of(*name, is_visible)) return std::nullopt;
    return OpId{"custom", *name};
  }

  std::optional<Addition> read_addition(uint64_t callee) {
    const auto variable = interpreter_.argument(2).number();
    const std::vector<uint64_t> functions = variable ? functions_at(*variable) : std::vector<uint64_t>();
    Addition addition{
        .adder = callee, .op = read_op(), .has_kernel = !functions.empty(), .resolver = resolver_};
    // A vtable looks like a kernel too, but is a constant.
    if (addition.has_kernel && addition.op && !is_constant(*variable)) adders_.insert(callee);
    if (!adders_.contains(callee) || variable == 0) return std::nullopt;

    for (unsigned i = 0; i < 2; ++i) {
      const auto version = interpreter_.argument(3 + i).narrowed(4).number();
      if (version && *version >= 1 && *version <= highest_version) addition.versions[i] = *version;
    }
    // Left on the stack, they would pass for the arguments of the next call.
    for (unsigned i = 1; i < 5; ++i) interpreter_.set_argument(i, {});
    if (!addition.has_kernel) return addition;
    addition.edges = edges_to(*variable, functions);
    addition.variable = *variable;
    addition.functions = functions;
    addition.site = last_own_site_;
    if (const auto getter = getters_.find(*variable); getter != getters_.end()) {
      getter->second.is_used = true;
      addition.getter_site = getter->second.site;
    }
    return addition;
  }

  bool holds_other_kernels(uint32_t variable, const std::set<uint32_t>& functions) const {
    return variable != no_atom && std::ranges::any_of(program_.uses[variable], [&](uint32_t target) {
             return program_.is_code(target) && !functions.contains(target);
           });
  }

  // The call to the getter or, where that was inlined, the resolver's own references to the kernel.
  std::vector<Edge> edges_to(uint64_t variable, const std::vector<uint64_t>& functions) const {
    Edge getter{resolver_, program_.atom_at(variable)};
    std::set<uint32_t> targets;
    if (const auto found = getters_.find(variable); found != getters_.end()) {
      getter = found->second.call;
    } else {
      for (const uint64_t function : functions) targets.insert(program_.atom_at(function));
      // Variables that the compiler merged are all reached from one address, so the kernel's own pointers go.
      if (holds_other_kernels(getter.to, targets)) getter.from = getter.to;
    }
    targets.insert(getter.to);
    std::vector<Edge> edges;
    if (getter.from == no_atom) return edges;
    for (const uint32_t target : program_.uses[getter.from]) {
      if (targets.contains(target)) edges.push_back({getter.from, target});
    }
    if (!edges.empty()) return edges;
    // The call went through a pointer: a slot of the GOT, or a row of a table.
    for (const uint32_t holder : program_.uses[getter.from]) {
      if (program_.is_code(holder) || !std::ranges::binary_search(program_.uses[holder], getter.to)) continue;
      const bool is_slot = program_.atoms[holder].size <= program_.image->pointer_size;
      edges.push_back(is_slot ? Edge{getter.from, holder} : Edge{holder, getter.to});
    }
    return edges;
  }

  const Program& program_;
  Interpreter interpreter_;
  uint32_t resolver_ = no_atom;
  struct Getter {
    Edge call;
    uint64_t time;  // of its return
    uint64_t site;
    bool is_used = false;
  };
  std::map<uint64_t, Getter> getters_;       // by the pointer that each returned
  std::map<uint64_t, uint64_t> call_times_;  // by call site
  uint64_t time_ = 0;
  uint64_t time_of_addition_ = 0;
  uint64_t last_own_site_ = 0;
  std::set<uint64_t> adders_;
};

}  // namespace

std::vector<Addition> find_additions(const Program& program, unsigned step_limit,
                                     const std::function<void(bool)>& on_cut) {
  std::vector<Addition> additions;
  ResolverReader reader(program, step_limit);
  for (const uint32_t function :
       functions_leading_to(program, reversed(program.uses), find_registration_variables(program))) {
    const size_t earlier = additions.size();
    const bool has_returned = reader.read(function, additions);
    if (on_cut && reader.ran_out_of_steps())
      on_cut(!has_returned && additions.size() > earlier && !reader.had_stopped_adding());
  }
  return additions;
}

// One that does has nothing to do for an empty range. Any other runs the same either way.
bool takes_version_range(const Program& program, uint64_t adder) {
  const auto steps_up_to = [&](uint64_t last_version) {
    Interpreter interpreter(*program.image);
    interpreter.run({.function = adder,
                     .arguments = {{}, {}, {}, Value::of(2), Value::of(last_version)},
                     .most_steps = 10'000,
                     .explores = true});
    return interpreter.steps_of_last_run();
  };
  return steps_up_to(1) != steps_up_to(2);
}

}  // namespace tare
