#include "reports/audit/overview_json.h"

#include "reports/format/names.h"

namespace tare {
namespace {

Json outlook_json(const DeviceOutlook& device) {
  return {{"app", text_or_null(device.app)},
          {"abi", text_or_null(device.abi)},
          {"download_bytes", or_null(device.download_bytes)},
          {"download_bytes_after_prune", or_null(device.after_prune)},
          {"download_bytes_after_slimming", or_null(device.after_slimming)},
          {"download_bytes_after_all_levers", or_null(device.after_all_levers)}};
}

Json action_json(const Action& action) {
  return {{"id", action.id},
          {"title", action.title},
          {"detail", action.detail},
          {"abi", text_or_null(action.abi)},
          {"bytes", action.saving.bytes},
          {"download_bytes", or_null(action.saving.download_bytes)},
          {"basis", name_of(action.basis)},
          {"command", text_or_null(action.command)},
          {"command_goes_in", text_or_null(action.command.empty() ? "" : action.command_place)},
          {"conditional", action.is_conditional},
          {"bytes_after", action.bytes_after},
          {"download_bytes_after", or_null(action.download_bytes_after)}};
}

Json shipment_json(const Shipment& today) {
  return {{"name", today.name},
          {"abi", text_or_null(today.abi)},
          {"measure", today.is_file_size ? "file" : "uncompressed"},
          {"bytes", today.bytes},
          {"download_bytes", or_null(today.download_bytes)}};
}

}  // namespace

Json overview_json(const Overview& overview) {
  const AuditVerdict& verdict = overview.verdict;
  return {{"health", verdict.health == Health::good     ? "good"
                     : verdict.health == Health::unsure ? "unsure"
                                                        : "broken"},
          {"headline", verdict.headline},
          {"reason", text_or_null(verdict.reason)},
          {"not_checked", verdict.unchecked},
          {"today", overview.today ? shipment_json(*overview.today) : Json()},
          {"devices", json_array(overview.devices, outlook_json)},
          {"actions", json_array(overview.actions, action_json)}};
}

}  // namespace tare
