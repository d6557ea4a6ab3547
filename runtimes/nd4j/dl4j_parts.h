// What a DL4J network or a SameDiff graph needs, gathered part by part from
// runtimes/nd4j/data/dl4j_parts.tsv.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "analyzer/ml/model.h"

namespace tare {

class Dl4jParts {
 public:
  // A part's setting as text; nothing if it is absent, null or false.
  using Settings = std::function<std::optional<std::string>(const std::string& key)>;

  // False if the table has no such part.
  bool add(std::string_view kind, std::string_view name, const Settings& settings = {});

  // `word` is an op or a type.
  void need(std::string_view word, bool only_to_train = false);
  // `what` is such as "the layer com.example.Mine".
  void lack(const std::string& what, bool only_to_train = false);

  Model finish() const;

 private:
  struct Use {
    std::set<std::string> words;
    std::set<std::string> unknown;
  };

  Use inference_;
  Use training_;  // includes inference_
};

// Whether a network that lists this op may still never run it.
bool is_occasional_dl4j_op(std::string_view op);

}  // namespace tare
