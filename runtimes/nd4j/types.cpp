// Most of libnd4j is templates, instantiated for every element type or pair of types, and nearly all hidden.
// A stripped library still names many: each parallel loop is a lambda, whose run-time type information spells
// out the function around it. Those names are carried up to the callers and down to the callees. What a
// switch on a type calls, and is still unnamed then, is an instance too, of types unknown.
#include "runtimes/nd4j/types.h"

#include <algorithm>
#include <unordered_map>

#include <map>
#include "analyzer/ml/clues.h"
#include "analyzer/support/sorted_set.h"
#include "runtimes/nd4j/mangled_names.h"
#include "runtimes/nd4j/ops.h"

namespace tare {
namespace {

bool names_a_loop(std::string_view mangled) {
  return mangled.find("9functions") != std::string_view::npos;
}

class TypeMapper {
 public:
  explicit TypeMapper(const Program& program)
      : program_(program),
        image_(*program.image),
        users_(reversed(program.uses)),
        types_(program.atoms.size()),
        is_settled_(program.atoms.size()) {
    for (const uint32_t atom : exported_atoms(program)) is_settled_[atom] = true;
  }

  void map(Instance& runtime) {
    read_symbols(image_.dynamic_symbols);
    read_symbols(image_.symbols);
    read_type_information();
    const std::vector<uint32_t> switches = find_switches();
    for (const uint32_t atom : switches) is_settled_[atom] = true;
    const auto is_loop = [](const Symbol& symbol) { return !symbol.exported && names_a_loop(symbol.name); };
    if (image_.symbols.size() <= image_.dynamic_symbols.size() * 2 ||
        std::ranges::none_of(image_.symbols, is_loop)) {
      carry_up();
      mark_unnamed(switches);
    }
    carry_down();
    for (const std::string_view type : nd4j_numeric_types) {
      if ((loop_types_ & type_mask_of(type)) != 0) runtime.element_types.emplace_back(type);
    }
    runtime.atom_types = std::move(types_);
  }

 private:
  void settle(uint32_t atom, TypeMask mask) {
    types_[atom] = mask;
    is_settled_[atom] = true;
  }

  // Any code may use NDArray::e<double>, but only an instance uses a loop or a lambda.
  void name(uint64_t address, TypeMask mask, bool types_its_users) {
    const uint32_t atom = program_.atom_at(address);
    if (atom == no_atom || mask == 0) return;
    settle(atom, mask);
    if (types_its_users) frontier_.push_back(atom);
  }

  void read_symbols(const std::vector<Symbol>& symbols) {
    for (const Symbol& symbol : symbols) {
      const TypeMask mask = symbol.located ? instance_types(symbol.name) : 0;
      if (mask == 0) continue;
      if (names_a_loop(symbol.name)) loop_types_ |= mask;
      name(symbol.address, mask,
           names_a_loop(symbol.name) || symbol.name.find("Ops") != std::string_view::npos);
    }
  }

  // A type_info has its name in its second word, and a vtable points at it from just before its functions.
  void read_type_information() {
    std::unordered_map<uint64_t, TypeMask> by_type_info;
    for (const Relocation& pointer : image_.relocations) {
      if (!pointer.target || program_.is_code_at(*pointer.target)) continue;
      const Bytes bytes = image_.bytes_at(*pointer.target);
      if (bytes.empty() || (bytes[0] != 'N' && bytes[0] != 'Z' && bytes[0] != '*')) continue;
      const std::string_view text = c_string_at(bytes, 0);
      const TypeMask mask = instance_types(text);
      if (mask == 0) continue;
      if (names_a_loop(text)) loop_types_ |= mask;
      const uint64_t type_info = pointer.address - image_.pointer_size;
      by_type_info[type_info] = mask;
      name(type_info, mask, true);
    }
    for (const Relocation& pointer : image_.relocations) {
      const auto found = pointer.target ? by_type_info.find(*pointer.target) : by_type_info.end();
      // The GOT points at a type_info too, and its next slot is another's.
      if (found != by_type_info.end() && !is_slot(program_.atom_at(pointer.address + image_.pointer_size)))
        name(pointer.address + image_.pointer_size, found->second, true);
    }
  }

  bool is_slot(uint32_t atom) const {
    return atom == no_atom || program_.atoms[atom].size <= image_.pointer_size;
  }

  // Every switch on a type ends in the same error.
  std::vector<uint32_t> find_switches() const {
    std::vector<uint32_t> switches;
    for (const uint64_t address : find_text(image_, "Unknown dtype")) {
      const uint32_t text = program_.atom_at(address);
      if (text != no_atom) switches.insert(switches.end(), users_[text].begin(), users_[text].end());
    }
    return sorted_set(std::move(switches));
  }

  // A function is an instance for the types that all its named callees have in common.
  void carry_up() {
    constexpr int most_hops = 6;
    for (int hop = 0; hop < most_hops; ++hop) {
      std::unordered_map<uint32_t, TypeMask> common;
      for (const uint32_t atom : frontier_) {
        for (const uint32_t user : users_[atom]) {
          if (!is_settled_[user] && (program_.is_code(user) || is_slot(user)))
            common.try_emplace(user, types_[atom]).first->second &= types_[atom];
        }
      }
      frontier_.clear();
      for (const auto& [atom, mask] : common) {
        settle(atom, mask);
        if (mask != 0) frontier_.push_back(atom);
      }
    }
  }

  void mark_unnamed(const std::vector<uint32_t>& switches) {
    for (const uint32_t atom : switches) {
      for (const uint32_t callee : program_.uses[atom]) {
        if (!is_settled_[callee] && program_.section_of(callee).role == SectionRole::code &&
            users_[callee].size() <= most_switches_per_instance)
          settle(callee, unnamed_types);
      }
    }
  }

  // Anything else goes with the types that all its users have in common.
  void carry_down() {
    constexpr TypeMask unreached = UINT16_MAX;
    std::vector<uint32_t> pending;
    for (uint32_t atom = 0; atom < types_.size(); ++atom) {
      if (is_settled_[atom] || users_[atom].empty()) {
        pending.push_back(atom);
      } else {
        types_[atom] = unreached;
      }
    }
    while (!pending.empty()) {
      const uint32_t atom = pending.back();
      pending.pop_back();
      for (const uint32_t used : program_.uses[atom]) {
        const TypeMask common = types_[used] & types_[atom];
        if (is_settled_[used] || common == types_[used]) continue;
        types_[used] = common;
        pending.push_back(used);
      }
    }
    std::ranges::replace(types_, unreached, TypeMask{0});
  }

  // A function that more switches call is a utility, such as the one that reads an array's type.
  static constexpr size_t most_switches_per_instance = 8;

  const Program& program_;
  const Image& image_;
  Adjacency users_;
  std::vector<TypeMask> types_;
  std::vector<bool> is_settled_;
  std::vector<uint32_t> frontier_;  // named atoms whose users are yet to be named after them
  TypeMask loop_types_ = 0;
};

}  // namespace

void map_nd4j_types(const Program& program, Instance& runtime) {
  TypeMapper(program).map(runtime);
}

TypeGroups group_by_nd4j_types(const Program& program) {
  Instance runtime;
  map_nd4j_types(program, runtime);
  TypeGroups groups{.names = {"[no dtype]", "[instances for unnamed dtypes]"}, .first_inferred = 2};
  std::map<TypeMask, uint32_t> numbers{{0, 0}, {unnamed_types, 1}};
  for (const TypeMask mask : runtime.atom_types) {
    const auto [number, is_new] = numbers.try_emplace(mask, groups.names.size());
    if (is_new) groups.names.push_back(type_names(mask));
    groups.group_of_atom.push_back(number->second);
  }
  return groups;
}

}  // namespace tare
