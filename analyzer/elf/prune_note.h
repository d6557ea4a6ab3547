// The note that `tare prune` leaves in a library: an ELF note in a section of its own, which is not loaded.
#pragma once

#include <optional>
#include <set>
#include <string>

#include <map>
#include "analyzer/elf/image.h"
#include "analyzer/ml/op_id.h"

namespace tare {

inline constexpr const char* prune_note_section = ".note.tare";

// In PruneNote::removed_types, for the types that went from the whole library.
inline const OpId every_op{"", "*"};

struct PruneNote {
  std::string tare_version;
  std::set<OpId> kept_ops;
  std::set<OpId> removed_ops;
  uint64_t blanked_bytes = 0;
  std::map<OpId, std::set<std::string>> removed_types;  // of ops that stay
  std::set<OpId> removed_schemas;                       // the ops that a model can no longer even name
  std::set<std::string> dropped_parts;                  // as --drop names them
};

// Nothing if there is none, or it is damaged.
std::optional<PruneNote> read_prune_note(const Image& image);

// The section's content.
std::string write_prune_note(const PruneNote& note);

}  // namespace tare
