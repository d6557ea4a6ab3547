#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/inventory.h"

namespace tare {

// One op that a slim build must keep.
struct Need {
  OpId op;
  // The op's own versions, or the opsets in which it last changed. Empty means every version.
  std::set<int> versions;
  // Element types that its nodes read or write, in the runtime's spelling. Empty means any.
  std::set<std::string> types;
  std::vector<std::string> needed_by;       // paths of the models that name it
  std::optional<std::string> kept_because;  // why it stays, if no model names it
  std::vector<const ModelOp*> uses;         // into the inventory's models; empty if `types` is
};

// The union of what the models need from one runtime.
struct Needs {
  // False with no readable model of the library's own, or with an unreadable one that nothing stands in for.
  // `ops` is then only a part of what is needed, and must not become a whitelist.
  bool known = false;
  std::vector<Need> ops;                 // sorted, one per op
  std::vector<const Model*> models;      // the readable ones, --ops files included
  std::vector<const Model*> unreadable;  // those that make `known` false
  // Unreadable too, but the user passed something that may cover them.
  std::vector<const Model*> stood_in_for;

  const Need* find(const OpId& op) const;
};

// Needs while they are gathered: a union in which "every version" and "any type" absorb the rest.
class NeedTable {
 public:
  // One of ops_for_runtime(). Its types limit the need only if `limits_types` and they are all known.
  void add(const Model& model, const ModelOp& op, const std::set<int>& versions, bool limits_types);
  // An op that no model need name, with any type.
  void keep(const OpId& op, const std::set<int>& versions, const std::string& reason);

  const std::map<OpId, Need>& so_far() const { return needs_; }
  std::vector<Need> sorted() &&;

 private:
  Need& widen(const OpId& op, const std::set<int>& versions, const ModelOp* typed_use);

  std::map<OpId, Need> needs_;
};

// With a `library` (one of the inventory's) the answer is for it
// alone; without, it holds for every library of that runtime in the inventory, and also if there is none.
// The result points into `inventory`.
Needs find_needs(const Inventory& inventory, const Runtime& runtime, const Library* library = nullptr);
Needs find_needs(const Inventory& inventory, const Library& library);

// The model's ops that take a kernel, named as this runtime names them.
std::vector<ModelOp> ops_for_runtime(const Model& model, const Runtime& runtime);

}  // namespace tare
