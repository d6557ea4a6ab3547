#include "advisor/overview/actions.h"

#include <algorithm>
#include <map>

#include "advisor/rules/op_rules.h"
#include "advisor/savings/ladder.h"
#include "advisor/savings/optional_parts.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

// What to do about a finding, for a reader who is no developer. Any other rule goes by its message.
constexpr std::pair<std::string_view, std::string_view> action_titles[] = {
    {"desktop-natives", "Leave out the libraries built for desktop computers"},
    {"duplicate-files", "Ship each repeated file once"},
    {"duplicate-runtime", "Ship one copy of the ML runtime"},
    {"extra-abis", "Send each phone only its own libraries"},
    {"model-without-runtime", "Remove the model that nothing seems to run"},
    {"needless-exports", "Hide the library symbols that nothing uses"},
    {"repeated-libcxx", "Share one copy of the C++ library"},
    {"runtime-without-model", "Remove the ML runtime that has no model"},
    {"unpacked-relocations", "Pack the libraries' relocation tables"},
    {"unstripped-library", "Strip debug symbols from the libraries"},
};

std::string action_title(const Finding& finding) {
  for (const auto& [rule, title] : action_titles) {
    if (rule == finding.rule) return std::string(title);
  }
  return finding.action.empty() ? finding.message : finding.action;
}

constexpr std::string_view models_first =
    "The app may run models that tare has not seen. To get the command, audit it again with --model for "
    "each, and --all-models.";

// The libraries that one command serves. A runtime of its own comes before one inside a larger library.
std::vector<std::optional<Route>> first_run(std::vector<std::optional<Route>> routes,
                                            const Inventory& inventory) {
  std::optional<std::pair<std::pair<bool, bool>, std::string>> first;
  for (size_t i = 0; i < routes.size(); ++i) {
    const Library& library = inventory.libraries[i];
    const std::optional<Route>& route = routes[i];
    if (!route) continue;
    const std::pair rank(library.runtime->embedded, library.abi != "arm64-v8a");
    if (!first || rank < first->first) first = {rank, route->command};
  }
  for (std::optional<Route>& route : routes) {
    if (route && first && route->command != first->second) route.reset();
  }
  return routes;
}

void add_route(Action action, const std::vector<std::optional<Route>>& routes, const Inventory& inventory,
               std::vector<Candidate>& candidates) {
  std::vector<Claim> claims = claims_of(routes, inventory);
  if (claims.empty()) return;
  std::string caution;
  for (size_t i = 0; i < routes.size(); ++i) {
    const std::optional<Route>& route = routes[i];
    if (!route) continue;
    action.basis = std::max(action.basis, route->after.basis);
    action.is_conditional |= !route->is_ready() || inventory.libraries[i].runtime->embedded;
    action.command = route->is_ready() ? route->command : "";
    caution = route->needs_models ? std::string(models_first) : route->caution;
  }
  if (!caution.empty()) action.detail += " " + caution;
  candidates.push_back({std::move(action), std::move(claims), true});
}

// Conditional, since only the developer knows what the app turns on.
void add_optional_parts(const Inventory& inventory, const Advice& advice,
                        std::vector<std::optional<Route>> routes, std::vector<Candidate>& candidates) {
  std::map<std::string, std::string> names;
  std::string command;
  for (size_t i = 0; i < routes.size(); ++i) {
    std::optional<Route>& route = routes[i];
    if (!route) continue;
    if (!route->is_ready()) return;
    std::vector<OptionalPart> parts = advice.libraries[i].prunable_parts;
    std::erase_if(parts,
                  [](const OptionalPart& part) { return part.runs_by_default || !part.requests.empty(); });
    // One that any ABI cannot lose would stop the whole run.
    std::erase_if(parts, [&](const OptionalPart& part) {
      for (size_t other = 0; other < routes.size(); ++other) {
        if (routes[other] && inventory.libraries[other].runtime->features.contains({part.name}) &&
            std::ranges::count(advice.libraries[other].prunable_parts, part.name, &OptionalPart::name) == 0)
          return true;
      }
      return false;
    });
    for (const OptionalPart& part : parts) names[part.name] = part.component;
    if (!parts.empty()) route->after = without_parts(route->after, parts);
    command = route->command;
  }
  if (names.empty()) return;
  std::vector<std::string> flags;
  std::vector<std::string> titles;
  for (const auto& [flag, title] : names) flags.push_back(flag), titles.push_back(title);
  candidates.push_back({{.id = "optional-parts",
                         .title = "Prune it without " + join(titles, " or "),
                         .detail = "Do this only if the app never turns " +
                                   std::string(titles.size() == 1 ? "it" : "them") + " on.",
                         .command = command + " --drop " + join(flags, ","),
                         .is_conditional = true},
                        claims_of(routes, inventory),
                        true});
}

void add_fixes(const Advice& advice, const std::vector<size_t>& entries, std::vector<Candidate>& candidates) {
  std::map<std::pair<std::string_view, bool>, std::vector<const Finding*>> groups;
  for (const Finding& finding : advice.findings) {
    if (!finding.claims.empty() && !is_left_to_routes(finding))
      groups[{finding.rule, finding.is_conditional}].push_back(&finding);
  }
  for (const auto& [key, findings] : groups) {
    // A fix may name its file, so the one told is the one that matters most.
    const Finding& first = **std::ranges::max_element(findings, {}, [&](const Finding* finding) {
      const Claim& claim = finding->claims.front();
      return std::pair(std::ranges::binary_search(entries, claim.entry), claim.download_bytes);
    });
    Candidate& candidate = candidates.emplace_back(Candidate{{.id = first.rule,
                                                              .title = action_title(first),
                                                              .detail = first.fix,
                                                              .command = first.snippet.value_or(""),
                                                              .command_place = first.snippet_place,
                                                              .is_conditional = first.is_conditional}});
    for (const Finding* finding : findings)
      std::ranges::copy(finding->claims, std::back_inserter(candidate.claims));
  }
}

}  // namespace

std::vector<Claim> claims_of(const std::vector<std::optional<Route>>& routes, const Inventory& inventory) {
  std::vector<Claim> claims;
  for (size_t i = 0; i < routes.size(); ++i) {
    const Library& library = inventory.libraries[i];
    if (const std::optional<Route>& route = routes[i])
      std::ranges::copy(claim_on(inventory, library, Claim::Part::code, saving_at(library, route->after)),
                        std::back_inserter(claims));
  }
  return claims;
}

std::vector<Candidate> list_candidates(const Inventory& inventory, const Advice& advice, const Routes& routes,
                                       const std::vector<size_t>& entries) {
  std::vector<Candidate> candidates;
  const std::vector<std::optional<Route>> pruned = first_run(routes.pruned, inventory);
  add_route({.id = "prune",
             .title = "Prune the ML runtime",
             .detail = "This takes out the ops that your models do not use, with no compiler."},
            pruned, inventory, candidates);
  add_route(
      {.id = "rebuild",
       .title = candidates.empty() ? "Rebuild the ML runtime" : "Rebuild the runtime, in place of pruning it",
       .detail = "This writes a recipe for a smaller build from its source, which takes the NDK."},
      first_run(routes.rebuilt, inventory), inventory, candidates);
  add_optional_parts(inventory, advice, pruned, candidates);
  add_fixes(advice, entries, candidates);
  return candidates;
}

}  // namespace tare
