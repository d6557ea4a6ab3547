// Models of the C and C++ library functions that registering code calls. They serve one thread that never
// frees: locks succeed, destructors do nothing, and any hash will do.
#include <algorithm>
#include <map>

#include "analyzer/emulator/cxx_strings.h"
#include "analyzer/emulator/evaluate.h"
#include "analyzer/emulator/interpreter.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

// The arguments of one call, as far as they are known.
struct Call {
  Interpreter& interpreter;
  Memory& memory;
  std::array<Value, 5> arguments;
  Value float_argument;

  bool has(unsigned count) const {
    return std::all_of(arguments.begin(), arguments.begin() + count,
                       [](Value value) { return value.is_known(); });
  }
  uint64_t operator[](unsigned index) const { return arguments[index].bits; }
  void give(uint64_t result) const {
    interpreter.set_result(Value::of(result).narrowed(memory.pointer_size()));
  }
};

struct Model {
  unsigned known_arguments;  // without these, the result is unknown
  void (*run)(const Call&);
};

void compare_bytes(const Call& call) {
  const auto left = call.memory.text_at(call[0], call[2]);
  const auto right = call.memory.text_at(call[1], call[2]);
  if (left && right) call.give(static_cast<int64_t>(left->compare(*right)));
}

void round_float(const Call& call, Operation operation, uint8_t width) {
  std::array<Value, 2> values{call.float_argument, Value::of(0)};
  evaluate({operation, width, 0, 0, 1}, values.data());
  call.interpreter.float_result() = values[0];
}

// libstdc++'s ordered containers link nodes through this. A tree that is never balanced is still in order.
void insert_tree_node(const Call& call) {
  const uint64_t word = call.memory.pointer_size();
  const uint64_t node = call[1], parent = call[2], header = call[3];
  const uint64_t up = word, left = 2 * word, right = 3 * word;
  const uint64_t side = call[0] % 256 != 0 ? left : right;
  const auto link = [&](uint64_t field, uint64_t target) {
    call.memory.write(field, word, Value::of(target));
  };
  constexpr uint64_t black = 1;
  link(node, black), link(node + up, parent), link(node + left, 0), link(node + right, 0);
  if (parent == header) {
    link(header + up, node), link(header + left, node), link(header + right, node);
    return;
  }
  link(parent + side, node);
  if (call.memory.pointer_at(header + side) == parent) link(header + side, node);
}

// The node before or after one in such a tree. The header stands for the end.
void step_in_tree(const Call& call, bool forwards) {
  constexpr int deepest = 64;
  const uint64_t word = call.memory.pointer_size();
  const auto follow = [&](uint64_t node, uint64_t field) {
    return call.memory.pointer_at(node + field * word).value_or(0);
  };
  const uint64_t up = 1, ahead = forwards ? 3 : 2, behind = forwards ? 2 : 3;
  const auto is_header = [&](uint64_t node) {
    return call.memory.read(node, 4).bits == 0;
  };  // the only red one
  uint64_t node = call[0];
  if (is_header(node)) return call.give(follow(node, 3));
  if (follow(node, ahead) != 0) {
    node = follow(node, ahead);
    for (int depth = 0; depth < deepest && follow(node, behind) != 0; ++depth) node = follow(node, behind);
    return call.give(node);
  }
  for (int depth = 0;
       depth < deepest && !is_header(follow(node, up)) && follow(follow(node, up), ahead) == node; ++depth) {
    node = follow(node, up);
  }
  call.give(follow(node, up));
}

const std::map<std::string_view, Model>& models() {
  static const auto table = [] {
    std::map<std::string_view, Model> by_name;
    const auto on = [&](std::initializer_list<std::string_view> names, unsigned known,
                        void (*run)(const Call&)) {
      for (const std::string_view name : names) by_name[name] = {known, run};
    };
    using In = const Call&;
    on({"malloc", "_Znwm", "_Znam", "_Znwj", "_Znaj", "_ZnwjRKSt9nothrow_t", "_ZnwmRKSt9nothrow_t",
        "_ZnwmSt11align_val_t"},
       1, [](In call) { call.give(call.memory.allocate(call[0])); });
    on({"calloc"}, 2, [](In call) {
      const uint64_t block = call.memory.allocate(call[0] * call[1]);
      call.memory.fill(block, call[0] * call[1], Value::of(0));
      call.give(block);
    });
    on({"memcpy", "memmove", "__memcpy_chk", "__memmove_chk", "__aeabi_memcpy", "__aeabi_memcpy4",
        "__aeabi_memcpy8", "__aeabi_memmove", "__aeabi_memmove4", "__aeabi_memmove8"},
       3, [](In call) { call.memory.copy(call[0], call[1], call[2]), call.give(call[0]); });
    on({"memset", "__memset_chk"}, 1, [](In call) {
      if (call.arguments[2].is_known()) call.memory.fill(call[0], call[2], call.arguments[1]);
      call.give(call[0]);
    });
    on({"__aeabi_memclr", "__aeabi_memclr4", "__aeabi_memclr8"}, 2,
       [](In call) { call.memory.fill(call[0], call[1], Value::of(0)); });
    on({"__aeabi_memset", "__aeabi_memset4", "__aeabi_memset8"}, 2,
       [](In call) { call.memory.fill(call[0], call[1], call.arguments[2]); });
    on({"__aeabi_uidiv", "__aeabi_uidivmod"}, 2, [](In call) {
      if (call[1] != 0)
        call.interpreter.set_result(Value::of(call[0] / call[1]), Value::of(call[0] % call[1]));
    });
    on({"memcmp", "bcmp"}, 3, compare_bytes);
    on({"strcmp"}, 2, [](In call) {
      const auto left = call.memory.c_string_at(call[0]), right = call.memory.c_string_at(call[1]);
      if (left && right) call.give(static_cast<int64_t>(left->compare(*right)));
    });
    on({"strlen", "__strlen_chk"}, 1, [](In call) {
      if (const auto text = call.memory.c_string_at(call[0])) call.give(text->size());
    });
    on({"ceilf"}, 0, [](In call) { round_float(call, Operation::float_ceiling, 4); });
    on({"ceil"}, 0, [](In call) { round_float(call, Operation::float_ceiling, 8); });
    on({"floor"}, 0, [](In call) { round_float(call, Operation::float_floor, 8); });

    on({"__cxa_guard_acquire"}, 1,
       [](In call) { call.give(call.memory.read(call[0], 1).bits == 0 ? 1 : 0); });
    on({"__cxa_guard_release"}, 1, [](In call) { call.memory.write(call[0], 1, Value::of(1)); });
    on({"__cxa_atexit", "pthread_mutex_lock", "pthread_mutex_unlock", "pthread_cond_broadcast"}, 0,
       [](In call) { call.give(0); });
    on({"syscall", "gettid"}, 0, [](In call) { call.give(1); });

    on({"_ZSt11_Hash_bytesPKvmm"}, 0, [](In call) { call.give(0); });
    on({"_ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashEmmm"}, 0,
       [](In call) { call.interpreter.set_result(Value::of(0), Value::of(0)); });
    on({"_ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm"}, 2, [](In call) { call.give(call[1] + 1); });
    on({"_ZNSt6__ndk112__next_primeEm", "_ZNSt6__ndk112__next_primeEj", "_ZNSt3__112__next_primeEm"}, 1,
       [](In call) { call.give(call[0] | 1); });
    on({"_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_"}, 0, insert_tree_node);
    on({"_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base",
        "_ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base"},
       1, [](In call) { step_in_tree(call, true); });
    on({"_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base",
        "_ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base"},
       1, [](In call) { step_in_tree(call, false); });
    return by_name;
  }();
  return table;
}

// The new text of a string, for the members that construct or assign. `member` is the end of a mangled name.
std::optional<std::string> text_after(std::string_view member, StringLayout layout, const Call& call) {
  if (is_one_of(member,
                {"6assignEPKc", "aSEPKc", "17__assign_externalEPKc", "C1EPKcRKS3_", "C1EPKcRKSaIcE"})) {
    return call.has(2) ? call.memory.c_string_at(call[1]) : std::nullopt;
  }
  if (is_one_of(member, {"6assignEPKcm", "6__initEPKcm", "17__assign_externalEPKcm", "C1EPKcmRKSaIcE",
                         "C1EPKcmRKS3_", "25__init_copy_ctor_externalEPKcm"})) {
    return call.has(3) ? call.memory.text_at(call[1], call[2]) : std::nullopt;
  }
  if (is_one_of(member, {"aSERKS5_", "C1ERKS5_", "9_M_assignERKS4_", "C1ERKS4_", "C1EOS4_", "aSEOS4_",
                         "C1ERKSs", "6assignERKSs", "4swapERSs", "4swapERS4_"})) {
    return call.has(2) ? read_string(call.memory, layout, call[1]) : std::nullopt;
  }
  if (member == "10_M_replaceEmmPKcm" && call.has(5)) {
    auto text = read_string(call.memory, layout, call[0]);
    const auto piece = call.memory.text_at(call[3], call[4]);
    if (text && piece && call[1] <= text->size()) return text->replace(call[1], call[2], *piece);
  }
  return std::nullopt;
}

std::string usual_spelling(std::string_view mangled_member) {
  std::string member(mangled_member);
  if (member.ends_with("Kcj")) member.back() = 'm';  // size_t's two names
  if (member.starts_with("C2")) member[1] = '1';     // a constructor's two names
  return member;
}

void model_string_member(std::string_view member, StringLayout layout, const Call& call) {
  if (!call.has(1) || member.starts_with('D') || member == "10_M_disposeEv" || member.starts_with("4_Rep"))
    return;
  if (member == "9_M_createERmm") {
    if (const auto capacity = call.memory.pointer_at(call[1])) call.give(call.memory.allocate(*capacity + 1));
  } else if (const auto text = text_after(member, layout, call)) {
    const auto old_text =
        member.starts_with("4swap") ? read_string(call.memory, layout, call[0]) : std::nullopt;
    if (old_text) write_string(call.memory, layout, call[1], *old_text);
    write_string(call.memory, layout, call[0], *text);
    call.give(call[0]);
  } else {
    // Left as it was, the string would pass for a true one.
    call.memory.fill(call[0], size_of_string(call.memory, layout), {});
  }
}

constexpr std::pair<std::string_view, StringLayout> string_classes[] = {
    {"_ZNSt6__ndk112basic_stringIcNS_11char_traitsIcEENS_9allocatorIcEEE", StringLayout::libcxx},
    {"_ZNSt3__112basic_stringIcNS_11char_traitsIcEENS_9allocatorIcEEE", StringLayout::libcxx},
    {"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE", StringLayout::libstdcxx},
    {"_ZNSs", StringLayout::copy_on_write},
};

// Its results are unknown until a model gives them.
Call begin_call(Interpreter& interpreter) {
  Call call{interpreter, interpreter.memory(), {}, interpreter.float_argument()};
  for (unsigned i = 0; i < call.arguments.size(); ++i) call.arguments[i] = interpreter.argument(i);
  interpreter.set_result({});
  interpreter.float_result() = {};
  return call;
}

}  // namespace

bool is_understood_import(std::string_view name) {
  return models().contains(name) ? name != "syscall"
                                 : is_one_of(name, {"free", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "__aeabi_atexit"});
}

ImportModel model_of_import(std::string_view name) {
  if (const auto found = models().find(name); found != models().end()) {
    return [model = found->second](Interpreter& interpreter) {
      if (const Call call = begin_call(interpreter); call.has(model.known_arguments)) model.run(call);
      return true;
    };
  }
  const bool returns =
      !is_one_of(name, {"abort", "__stack_chk_fail", "__cxa_throw", "_Unwind_Resume", "_ZSt9terminatev"}) &&
      name.find("__throw_") == std::string_view::npos;
  for (const auto& string_class : string_classes) {
    if (!returns || !name.starts_with(string_class.first)) continue;
    return [member = usual_spelling(name.substr(string_class.first.size())),
            layout = string_class.second](Interpreter& interpreter) {
      model_string_member(member, layout, begin_call(interpreter));
      return true;
    };
  }
  return [returns](Interpreter& interpreter) {
    begin_call(interpreter);
    return returns;
  };
}

}  // namespace tare
