#include "runtimes/flex/op_names.h"

#include "analyzer/support/text.h"
#include "runtimes/flex/runtime.h"
#include "runtimes/tensorflow/node.h"
#include "runtimes/tensorflow/ops.h"
#include "runtimes/tflite/op_codes.h"

namespace tare {
namespace {

std::string objection_to_marked(const WrittenName& written) {
  const std::string_view marked = marked_flex_name(written);
  if (!is_tensorflow_name(marked) || known_tensorflow_ops().find_or_keep(marked)) return {};
  return known_tensorflow_ops().objection_to(marked, "custom:Flex");
}

}  // namespace

std::string_view marked_flex_name(const WrittenName& written) {
  std::string_view name = written.name;
  const std::string domain = lower_case(written.domain);
  if (domain != "flex" && domain != "custom" && !domain.empty()) return {};
  if (name.starts_with(flex_prefix)) return name.substr(flex_prefix.size());
  if (domain == "flex") return name;
  if (!domain.empty() || !lower_case(name).starts_with("flex")) return {};
  name.remove_prefix(flex_prefix.size());
  return known_tensorflow_ops().find(name) ? name : std::string_view();
}

std::optional<OpId> resolve_flex(const WrittenName& written) {
  std::string_view name = written.name;
  const std::string_view domain = written.domain;
  const std::string_view marked = marked_flex_name(written);
  if (marked.empty())
    return domain.empty() ? in_domain("flex", known_tensorflow_ops().find(name)) : std::nullopt;
  if (!is_tensorflow_name(marked)) return std::nullopt;
  if (lower_case(domain) == "custom") return OpId{"flex", std::string(marked)};
  return in_domain("flex", known_tensorflow_ops().find_or_keep(marked));
}

const Vocabulary flex_vocabulary{.all_ops = tensorflow_ops,
                                 .known = known_tensorflow_ops,
                                 .resolve = resolve_flex,
                                 .hint = "; write an op of your own as flex:NAME",
                                 .objection_to = objection_to_marked};

}  // namespace tare
