#include "cli/releases.h"

#include <filesystem>

#include "advisor/rules/review.h"
#include "analyzer/ml/op_lists/plain_text.h"
#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"
#include "reports/audit/audit_report.h"
#include "reports/diff/read_report.h"

namespace tare {

std::optional<Snapshot> read_saved_report(const std::string& path) {
  std::error_code ignored;  // map_file() gives the cause
  if (std::filesystem::is_directory(path, ignored)) return std::nullopt;
  const Blob file = map_file(path);
  const std::string_view text = as_text(file.bytes);
  using namespace std::string_view_literals;
  const size_t first = text.find_first_not_of(" \t\r\n\0\xef\xbb\xbf\xff\xfe"sv);  // in any encoding
  if (first == std::string_view::npos || text[first] != '{') {
    if (std::filesystem::is_fifo(path, ignored))
      throw Error("{}: only a JSON report can come through a pipe", path);
    return std::nullopt;
  }
  try {
    Snapshot snapshot = read_report(utf8_text(file.bytes));  // Windows PowerShell's > writes UTF-16
    snapshot.source = path;
    return snapshot;
  } catch (const Error& error) {
    throw Error("{}: {}", path, error.what());
  }
}

Snapshot audit_release(const std::string& path, SharedOptions options, Workers& workers) {
  options.request.inputs = {path};
  const auto inventory = std::make_shared<const Inventory>(analyze(options.request, workers));
  const Advice advice = review(*inventory, {options.min_sdk}, workers);
  Snapshot snapshot = read_report(audit_json(*inventory, advice, options.request.exact));
  snapshot.source = path;
  snapshot.inventory = inventory;
  return snapshot;
}

void measure_like(const std::optional<Snapshot>& saved, SharedOptions& options) {
  if (saved && saved->download_method == "zlib-9") options.request.exact = true;
}

std::optional<Snapshot> read_baseline(const std::string& path, SharedOptions& options, Workers& workers) {
  if (path.empty()) return std::nullopt;
  std::optional<Snapshot> saved = read_saved_report(path);
  measure_like(saved, options);
  if (saved) return saved;
  SharedOptions sizes_only = options;
  sizes_only.request.map_kernels = false;
  return audit_release(path, sizes_only, workers);
}

}  // namespace tare
