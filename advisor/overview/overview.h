// What a reader needs first: whether the app works, what it costs to download, and what to do about that.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "advisor/overview/routes.h"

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

// What the user ships: a whole file, or what one phone gets of a bundle.
struct Shipment {
  std::string name;
  std::string abi;           // of that phone; empty for a whole file
  bool is_file_size = true;  // a bundle has no file that a phone gets, so its bytes are uncompressed
  uint64_t bytes = 0;
  std::optional<uint64_t> download_bytes;
};

struct Action {
  std::string id;  // "prune", "rebuild", "optional-parts", or a finding's rule
  std::string title;
  std::string detail;
  std::string abi;  // of the device that `saving` is for; empty if it is that of the whole of the inputs
  Saving saving;    // if nothing else were done
  Basis basis = Basis::predicted;
  std::string command;          // empty if `detail` is all there is to say
  std::string command_place;    // as Finding::snippet_place
  bool is_conditional = false;  // as a Finding's
  // The shipment once this action, and those before it, are taken.
  uint64_t bytes_after = 0;
  std::optional<uint64_t> download_bytes_after;
};

struct Overview {
  AuditVerdict verdict;
  Routes routes;
  std::optional<Shipment> today;
  std::vector<DeviceOutlook> devices;  // arm64-v8a first, as most phones are
  std::vector<Action> actions;         // the best three, in the order to take them
};

AuditVerdict verdict_of(const Inventory& inventory, const Advice& advice);

Overview overview_of(const Inventory& inventory, const Advice& advice, Routes routes);

}  // namespace tare
