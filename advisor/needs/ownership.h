// Whose a model is. An app may hold several copies of a runtime, and the models of SDKs beside its own.
#pragma once

#include <string>

#include "analyzer/inventory.h"

namespace tare {

// A model's ops are kept whatever its standing.
struct Ownership {
  enum class Standing {
    own,       // the library runs it, and it shows what the library is there for
    borrowed,  // the library may run it, but it came with other code and says nothing of the app's models
    foreign,   // another library runs it
  };
  Standing standing = Standing::own;
  std::string reason;  // why it is not the library's own: "it belongs to ML Kit"
};

// `library` is null for a shared runtime that is not among the inputs.
Ownership ownership_of(const Inventory& inventory, const Library* library, const Model& model);

// Whether the library's runtime is there for its own code, so that the app cannot hand it a model.
bool is_private_copy(const Library& library);

// Whether it has a runtime inside it, and nothing shows which models are for that.
bool has_unknown_models(const Inventory& inventory, const Library& library);

}  // namespace tare
