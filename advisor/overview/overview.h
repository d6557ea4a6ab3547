// What a reader needs first: whether the app works, what it costs to download, and what to do about that.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "advisor/rules/advice.h"

namespace tare {

enum class Health { good, unsure, broken };

struct AuditVerdict {
  Health health = Health::good;
  std::string headline;                // "No errors", "Not checked", "Check" or "Will break"
  std::string reason;                  // empty if broken: the findings say why
  std::vector<std::string> unchecked;  // what the inputs gave no means to check
};

// What one kind of device downloads. A route that is not open has no size.
struct DeviceOutlook {
  std::string app;  // its path, if the inputs hold several
  std::string abi;  // empty if the app has no native code
  std::optional<uint64_t> download_bytes;
  std::optional<uint64_t> after_prune;
  std::optional<uint64_t> after_slimming;    // the Rebuild and every sure fix, overlaps counted once
  std::optional<uint64_t> after_all_levers;  // and then the rest of each library's ladder
};

// Its savings are those of one device, and overlap with other actions'.
struct Action {
  std::string id;  // "prune", "rebuild", "optional-parts", or a finding's rule
  std::string title;
  std::string detail;
  std::string abi;  // empty if the saving is that of the whole of the inputs
  Saving saving;
  Basis basis = Basis::predicted;
  std::string command;          // empty if `detail` is all there is to say
  bool is_conditional = false;  // as a Finding's
};

struct Overview {
  AuditVerdict verdict;
  std::vector<DeviceOutlook> devices;  // arm64-v8a first, as most phones are
  std::vector<Action> actions;         // the best three: pruning if it leads, then by download saving
};

// What the default recipe gives for some libraries.
struct Rebuild {
  Saving saving{0, 0};
  Basis basis = Basis::predicted;  // the least sure of the libraries'
  std::string leaves_out = "ops";  // or "ops and types"
  std::vector<Sign> signs;         // with any, the saving is conditional
};

// Whether to suggest pruning before a rebuild. It takes no compiler, so it leads unless it only blanks the
// code, and leaves the file nearly as large.
inline bool pruning_leads(const Saving& pruning, const Saving& rebuild) {
  return pruning.bytes != 0 && pruning.bytes >= rebuild.bytes / 4;
}

// What to run next, with the same inputs.
struct NextCommands {
  std::string recipe;
  std::function<std::string(const Library&)> prune;
};

AuditVerdict verdict_of(const Inventory& inventory, const Advice& advice);

// `libraries` are indices into the inventory's, and are those of one device.
Rebuild rebuild_of(const Inventory& inventory, const Advice& advice, const std::vector<size_t>& libraries);

Overview overview_of(const Inventory& inventory, const Advice& advice, const NextCommands& commands);

}  // namespace tare
