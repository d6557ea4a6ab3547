// Tells runner.c what to do with a graph.
#include <fmt/core.h>

#include "analyzer/support/text.h"
#include "runtimes/tensorflow/runtime.h"
#include "runtimes/tensorflow/session_plan.h"
#include "slimmer/verify/runner.h"

namespace tare {
namespace {

bool draws_random_numbers(const TensorflowNode& node) {
  return is_one_of(node.op, {"RandomUniform", "RandomUniformInt", "RandomStandardNormal", "RandomShuffle",
                             "RandomGamma", "RandomPoisson", "RandomPoissonV2", "RandomCrop", "Multinomial",
                             "TruncatedNormal", "ParameterizedTruncatedNormal"});
}

void add_session_plan(const Model& model, Job& job) {
  if (model.format != &graphdef_format) {
    job.settings.emplace_back("saved-model", "1");
    return;
  }
  const std::string_view file = as_text(model.file.bytes);
  std::vector<TensorflowNode> nodes;
  for (protobuf::pbf_reader graph = protobuf::message_in(file); protobuf::seek(graph, protobuf::nested(1));) {
    const char* length = graph.data().data();
    const std::string_view node = protobuf::text_of(graph);
    if (!draws_random_numbers(nodes.emplace_back(read_tensorflow_node(node)))) continue;
    const auto start = static_cast<size_t>(node.data() - file.data());
    job.settings.emplace_back("seed",
                              fmt::format("{} {} {}", length - file.data(), start, start + node.size()));
  }

  std::set<std::string_view> given;
  for (const GivenInput& input : job.inputs) given.insert(input.name);
  const SessionPlan plan = plan_session(nodes, given);
  for (const std::string_view name : plan.initialisers) job.settings.emplace_back("initialise", name);
  for (const std::string_view name : plan.feeds) {
    job.settings.emplace_back("feed", name);
    const auto reshape = std::ranges::find_if(nodes, [&](const TensorflowNode& node) {
      return node.op == "Reshape" && !node.inputs.empty() && node.inputs.front() == name;
    });
    job.settings.emplace_back("or-shape-of", reshape == nodes.end() ? name : reshape->name);
  }
  for (const std::string_view name : plan.fetches) job.settings.emplace_back("fetch", name);
}

}  // namespace

const Runner tensorflow_runner{.entry_point = "Java_org_tensorflow_Session_run",
                               .api_title = "JNI for sessions",
                               .greeting = "Your CPU supports instructions",
                               .add_settings = add_session_plan};

}  // namespace tare
