// The ops of one source are defined in one initialiser, each as
//   Register(OpDefBuilder("Add").Input("x: T").SetShapeFn(...))
// with the builder on the stack. A first run, which enters nothing, finds the builders by what is registered.
// A second passes over their methods, reads the names, and follows all the rest.
#include "runtimes/tensorflow/op_definitions.h"

#include <algorithm>
#include <map>

#include "analyzer/emulator/cxx_strings.h"
#include "analyzer/ml/clues.h"
#include "analyzer/ml/initialisers.h"
#include "runtimes/tensorflow/node.h"
#include "runtimes/tensorflow/side_effects.h"

namespace tare {
namespace {

bool leads_to(const Program& program, uint32_t from, const std::vector<uint32_t>& functions, int calls) {
  return std::ranges::count(functions, from) != 0 ||
         (calls > 0 && std::ranges::any_of(program.uses[from], [&](uint32_t used) {
            return program.is_code(used) && leads_to(program, used, functions, calls - 1);
          }));
}

// Of the functions that lead to this text, the one that initialisers call most.
uint32_t find_registrar(const Program& program, std::span<const uint32_t> initialisers,
                        std::string_view text) {
  constexpr int most_calls = 2;
  const std::vector<uint32_t> users = users_of_text(program, text);
  std::map<uint32_t, size_t> counts;
  for (const uint32_t initialiser : initialisers) {
    for (const Reference& each : program.references_from(program.range_of(initialiser))) {
      if (each.is_call()) ++counts[program.function_at(each.target)];
    }
  }
  std::erase_if(counts, [&](const auto& each) {
    return each.first == no_atom || !leads_to(program, each.first, users, most_calls);
  });
  const auto most = std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; });
  return most == counts.end() ? no_atom : most->first;
}

class DefinitionReader {
 public:
  DefinitionReader(const Program& program, std::span<const uint32_t> initialisers)
      : program_(program),
        interpreter_(*program.image),
        memory_(interpreter_.memory()),
        effects_(program, interpreter_),
        registrar_(find_registrar(program, initialisers, "Op with name ")) {
    for (const std::string_view text : {"Duplicated gradient for ", "Existing gradient for "})
      gradient_registrars_.insert(find_registrar(program, initialisers, text));
  }

  // Each word that may be the name of an op that it defines. Nothing if it does anything else.
  std::optional<std::set<std::string>> read(uint32_t initialiser) {
    if (std::ranges::none_of(program_.uses[initialiser], [&](uint32_t used) {
          return used == registrar_ || gradient_registrars_.contains(used);
        }))
      return std::nullopt;
    builders_.clear(), names_.clear();
    has_new_name_ = has_nameless_op_ = false;
    run(initialiser, [&](const Transfer& call) { return finds_builder(call); });
    const bool has_finished = run(initialiser, [&](const Transfer& call) { return reads_names(call); });
    if (!has_finished || has_nameless_op_ || !effects_.were_absent()) return std::nullopt;
    return names_;
  }

 private:
  // A call that is passed over returns its first argument, as the builder's methods do.
  bool run(uint32_t initialiser, const std::function<bool(const Transfer&)>& should_enter) {
    constexpr uint64_t most_steps = 2'000'000;
    effects_.start();
    std::optional<Value> result;
    return interpreter_
        .run({.function = program_.entry_of(initialiser),
              .most_steps = most_steps,
              .explores = true,
              .should_enter =
                  [&](const Transfer& call) {
                    if (should_enter(call)) return true;
                    result = interpreter_.argument(0);
                    return false;
                  },
              .on_return =
                  [&](const Transfer&, Value) {
                    if (result) interpreter_.set_result(*std::exchange(result, std::nullopt));
                  }})
        .has_value();
  }

  uint64_t number(unsigned argument) { return interpreter_.argument(argument).number().value_or(0); }

  // Before version 2 the builder is the second argument, after the static object that receives it.
  bool finds_builder(const Transfer& call) {
    constexpr uint64_t largest_thunk = 16;
    const uint32_t callee = program_.function_at(call.to);
    if (!enters_function(program_, call) || callee == no_atom) return true;
    if (callee != registrar_) return program_.atoms[callee].size <= largest_thunk;
    const uint64_t builder = memory_.is_on_stack(number(0)) ? number(0) : number(1);
    if (memory_.is_on_stack(builder)) builders_.insert(builder);
    return false;
  }

  bool is_in_builder(uint64_t address) const {
    const uint64_t size = 48 * uint64_t{memory_.pointer_size()};
    const auto after = builders_.upper_bound(address);
    return after != builders_.begin() && address - *std::prev(after) < size;
  }

  bool reads_names(const Transfer& call) {
    // Only a builder's own members are unknown.
    if (call.is_call && memory_.import_at(call.to) == nullptr && !program_.is_code_at(call.to)) return false;
    if (!enters_function(program_, call)) return effects_.should_enter(call);
    const uint32_t callee = program_.function_at(call.to);
    if (callee != no_atom && gradient_registrars_.contains(callee)) return false;
    if (callee == registrar_) {
      has_nameless_op_ |= !std::exchange(has_new_name_, false);
      return false;
    }
    if (!is_in_builder(number(0))) return effects_.should_enter(call);
    if (builders_.contains(number(0))) note_names();
    return false;
  }

  void note_names() {
    using enum StringLayout;
    const uint64_t text = number(1);
    for (const std::optional<std::string>& word :
         {memory_.c_string_at(text), read_string(memory_, libcxx, text),
          read_string(memory_, libstdcxx, text), read_string(memory_, copy_on_write, text)}) {
      if (word && is_tensorflow_name(*word)) has_new_name_ |= names_.insert(*word).second;
    }
  }

  const Program& program_;
  Interpreter interpreter_;
  Memory& memory_;
  SideEffects effects_;
  uint32_t registrar_;
  std::set<uint32_t> gradient_registrars_;

  // Of one initialiser.
  std::set<uint64_t> builders_;
  std::set<std::string> names_;
  bool has_new_name_ = false;
  bool has_nameless_op_ = false;
};

}  // namespace

std::vector<Cut> drop_definitions_but(const Program& program, const std::set<std::string>& ops) {
  const std::vector<uint32_t> initialisers = initialisers_of(program);
  DefinitionReader reader(program, initialisers);
  std::vector<Cut> cuts;
  for (const uint32_t initialiser : initialisers) {
    const auto names = reader.read(initialiser);
    if (names && std::ranges::none_of(*names, [&](const std::string& name) { return ops.contains(name); }))
      std::ranges::copy(drop_initialiser(program, initialiser), std::back_inserter(cuts));
  }
  return cuts;
}

}  // namespace tare
