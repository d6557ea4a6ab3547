#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tare {

// `error` is for what surely stops the app from installing or being published, a library from loading, or a
// model from running.
enum class Severity { note, warning, error };

// Bytes that a fix takes out of one entry. Claims on one part of it overlap: see total_saving.h.
struct Claim {
  enum class Part { file, debug_information, symbols, relocations, exports, code };
  size_t entry = 0;  // index into Inventory::entries
  Part part = Part::file;
  uint64_t bytes = 0;  // uncompressed
  uint64_t download_bytes = 0;
};

constexpr const char* gradle_file = "app/build.gradle.kts";
constexpr const char* linker_flags = "the library's linker flags";

struct Finding {
  std::string rule;
  Severity severity = Severity::note;
  std::string path;
  std::string message;
  std::string fix;
  std::vector<std::string> evidence;   // the facts behind the message, one a line
  std::optional<std::string> snippet;  // the fix as a command, or as lines for a build file
  std::optional<std::string> abi;      // if it is about one
  std::vector<Claim> claims;           // none if the fix saves nothing, or an unknown amount
  // The fix rests on something that only the app's developer knows, so its saving is in no total.
  bool is_conditional = false;
  std::string action;      // the fix as a title, for a reader who is no developer; empty if the rule has one
  bool may_break = false;  // it would be an error, if it were certain
  std::string snippet_place;  // the file or the like that the snippet goes in; empty for a command
};

}  // namespace tare
