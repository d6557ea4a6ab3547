// TVM names a function after the ops fused into it, joined by underscores, which many ops have in their own
// names too. So at each word the longest known name is taken, and an unknown word is an op by itself. Numbers
// tell functions apart: Relay puts one at the end, and Relax one after each op.
#include <algorithm>
#include <cctype>
#include <set>
#include <span>

#include "analyzer/support/text.h"
#include "runtimes/files.h"
#include "runtimes/tvm/kernels.h"

namespace tare {
namespace {

constexpr size_t most_words = 8;

bool is_known(std::string_view name) {
  static const auto names = [] {
    std::set<std::string_view> result;
    for (const auto& row : runtime_table("tvm/data/ops.tsv")) result.insert(row[0]);
    return result;
  }();
  return names.contains(name);
}

// "conv2d1" is conv2d, "log21" log2.
std::string_view without_number(std::string_view name) {
  while (!name.empty() && !is_known(name) && std::isdigit(static_cast<uint8_t>(name.back())) != 0)
    name.remove_suffix(1);
  return name;
}

bool is_filler(std::string_view word) {
  return word == "fuse" || word == "fused" || word == "nn" || word == "image" || word == "vision" ||
         word == "tir" || word == "relax" || without_number(word).empty();
}

// Relay cuts a long name, in the middle of an op as a rule, and ends it with a hash and an underscore.
bool is_hash(std::string_view word) {
  return word.size() >= 12 && word.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace

std::vector<std::string> tvm_fused_ops(std::string_view function) {
  if (const size_t start = function.find("_fused_"); function.starts_with("tvmgen_"))
    function = start == std::string_view::npos ? "" : function.substr(start);
  else if (!function.starts_with("fuse"))
    return {std::string(without_number(function))};

  std::vector<std::string_view> words = split(function, '_');
  std::erase(words, "");
  if (const auto hash = std::ranges::find_if(words, is_hash); hash != words.end() && hash != words.begin())
    words.erase(hash - 1, words.end());
  std::vector<std::string> ops;
  for (size_t at = 0, count = 0; at < words.size(); at += count) {
    const auto name = [&] {
      return std::string(without_number(join(std::span(words).subspan(at, count), "_")));
    };
    count = std::min(most_words, words.size() - at);
    while (count > 1 && !is_known(name())) --count;
    if (count > 1 || !is_filler(words[at])) ops.push_back(name());
  }
  return ops;
}

}  // namespace tare
