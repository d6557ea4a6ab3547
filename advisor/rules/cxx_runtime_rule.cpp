#include <fmt/core.h>

#include <algorithm>

#include "advisor/rules/app_rules.h"
#include "analyzer/ml/clues.h"
#include "analyzer/program/components/components.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

// About what the NDK's stripped libc++_shared.so takes on a 64-bit ABI.
constexpr uint64_t shared_runtime_bytes = 1'300'000;
constexpr uint64_t shared_runtime_download = 420'000;

// Only libc++abi, which every static libc++ brings, has this message.
bool has_static_runtime(const AppLibrary& each) {
  return !each.is_shared_cxx_runtime() && has_text(each.image(), {"%s exception of type %s"});
}

Claim measure_copy(const AppRuleInput& input, const AppLibrary& each) {
  const std::shared_ptr<const Program> program = program_of(each, input.workers);
  const Components components = find_components(*program);
  const size_t wanted = std::ranges::find(components.names, "libc++") - components.names.begin();
  std::vector<uint32_t> atoms;
  for (uint32_t atom = 0; atom < program->atoms.size(); ++atom) {
    if (components.of_atom[atom] == wanted) atoms.push_back(atom);
  }
  return claim_on_atoms(each, *program, atoms, input.workers);
}

std::optional<Finding> check_abi(const AppRuleInput& input, const std::string& abi) {
  std::vector<const AppLibrary*> copies;
  const AppLibrary* shared = nullptr;
  for (const AppLibrary& each : input.libraries) {
    if (each.entry->abi != abi || !each.is_loaded()) continue;
    if (each.image().soname == "libc++_shared.so") shared = &each;
    if (has_static_runtime(each)) copies.push_back(&each);
  }
  if (copies.size() + (shared != nullptr ? 1 : 0) < 2) return std::nullopt;

  Finding finding{.rule = "repeated-libcxx",
                  .path = input.app.path,
                  .snippet = "-DANDROID_STL=c++_shared",
                  .abi = abi,
                  .is_conditional = true,
                  .snippet_place = "each library's CMake arguments"};
  finding.claims.resize(copies.size());
  input.workers.for_each(copies.size(),
                         [&](size_t i) { finding.claims[i] = measure_copy(input, *copies[i]); });
  uint64_t total = 0;
  for (size_t i = 0; i < copies.size(); ++i) {
    total += finding.claims[i].bytes;
    finding.evidence.push_back(fmt::format("{} has libc++ linked in: about {}", copies[i]->entry->path,
                                           human_size(finding.claims[i].bytes)));
  }
  shorten(finding.evidence);
  finding.message = fmt::format("libc++ is linked into {} of {}{}, taking about {}",
                                copies.size() == 1 ? "a library" : with_commas(copies.size()) + " libraries",
                                abi, shared != nullptr ? " beside libc++_shared.so" : "", human_size(total));
  finding.fix = "If you build them, build each with -DANDROID_STL=c++_shared.";
  if (shared != nullptr) {
    finding.evidence.push_back(shared->entry->path + " ships anyway");
    finding.fix += " libc++_shared.so must come from the newest NDK that any of them uses.";
  } else if (total <= shared_runtime_bytes) {
    finding.fix =
        "Link them into one library if they are yours. libc++_shared.so would take more than the copies do.";
    finding.snippet.reset();
    finding.claims.clear();
    return finding;
  } else {
    // The one shared copy is paid for out of each claim in proportion.
    for (Claim& claim : finding.claims) {
      claim.download_bytes -= std::min(claim.download_bytes, shared_runtime_download * claim.bytes / total);
      claim.bytes -= shared_runtime_bytes * claim.bytes / total;
    }
    total -= shared_runtime_bytes;
    finding.evidence.push_back(
        fmt::format("libc++_shared.so will add about {}", human_size(shared_runtime_bytes)));
  }
  finding.severity = severity_of_waste(total);
  return finding;
}

}  // namespace

std::vector<Finding> static_cxx_runtimes(const AppRuleInput& input) {
  if (input.app.kind == AppKind::files) return {};
  std::vector<Finding> findings;
  for (const DeviceShare& device : input.app.abis) {
    if (auto finding = check_abi(input, device.abi)) findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace tare
