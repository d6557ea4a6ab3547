// A linker lays object files out one after another, so a component's code lies in a few long stretches.
// Single votes mislead, since inlining carries strings into other components' functions. So a stretch scores
// the votes for its component, less a fixed price and a price for each byte, and one pass finds the best set
// of stretches.
#include "analyzer/program/components/link_order.h"

#include <algorithm>

namespace tare {
namespace {

constexpr double price_of_stretch = 3;
constexpr double price_of_byte = 1.0 / 65536;

// The best explanation of the code up to one vote, among those whose last stretch ends with it.
struct Step {
  double score = 0;
  const Vote* vote = nullptr;
  uint32_t first_atom = 0;  // of that stretch
  size_t before = 0;        // the step that ends the stretch before; 0 is the start
};

}  // namespace

std::vector<Stretch> find_stretches(std::span<const Vote> votes, size_t component_count) {
  std::vector<Step> steps(1);
  std::vector<size_t> latest(component_count);
  size_t best = 0;
  size_t best_before_atom = 0;
  for (const Vote& vote : votes) {
    if (steps.back().vote == nullptr || steps.back().vote->atom != vote.atom) best_before_atom = best;
    Step step{steps[best_before_atom].score - price_of_stretch, &vote, vote.atom, best_before_atom};
    if (const Step& open = steps[latest[vote.component]]; open.vote != nullptr) {
      const double score =
          open.score - price_of_byte * static_cast<double>(vote.address - open.vote->address);
      if (score >= step.score) step = {score, &vote, open.first_atom, open.before};
    }
    step.score += vote.weight;
    latest[vote.component] = steps.size();
    if (step.score > steps[best].score) best = steps.size();
    steps.push_back(step);
  }

  std::vector<Stretch> stretches;
  for (size_t index = best; index != 0; index = steps[index].before)
    stretches.push_back({steps[index].vote->component, steps[index].first_atom, steps[index].vote->atom});
  std::ranges::reverse(stretches);
  return stretches;
}

}  // namespace tare
