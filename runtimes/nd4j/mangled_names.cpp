#include "runtimes/nd4j/mangled_names.h"

#include <algorithm>
#include <vector>

#include "analyzer/support/text.h"
#include "runtimes/nd4j/ops.h"

namespace tare {
namespace {

bool starts_with_digit(std::string_view text) {
  return !text.empty() && text[0] >= '0' && text[0] <= '9';
}

// Takes "6matmul" off the front, and returns "matmul"; empty if no such name is there.
std::string_view take_name(std::string_view& text) {
  size_t length = 0;
  for (; starts_with_digit(text) && length < text.size(); text.remove_prefix(1))
    length = length * 10 + (text[0] - '0');
  const std::string_view name = length <= text.size() ? text.substr(0, length) : "";
  text.remove_prefix(name.size());
  return name;
}

// `mangled` from libnd4j's outermost namespace on. A lambda's wrapper has the standard library's names first.
std::string_view from_own_namespace(std::string_view mangled) {
  while (!mangled.empty()) {
    if (!starts_with_digit(mangled)) {
      mangled.remove_prefix(1);
      continue;
    }
    const std::string_view start = mangled;
    const std::string_view name = take_name(mangled);
    if (name == "sd" || name == "nd4j" || name == "functions" || name == "simdOps" || name == "randomOps")
      return start;
  }
  return {};
}

std::string_view builtin_type(char code) {
  constexpr std::pair<char, std::string_view> codes[] = {
      {'f', "float32"}, {'d', "double"}, {'b', "bool"},  {'a', "int8"},   {'h', "uint8"},
      {'s', "int16"},   {'t', "uint16"}, {'i', "int32"}, {'j', "uint32"}, {'l', "int64"},
      {'x', "int64"},   {'m', "uint64"}, {'y', "uint64"}};
  const auto* found = std::ranges::find(codes, code, &std::pair<char, std::string_view>::first);
  return found == std::end(codes) ? "" : found->second;
}

// The element types that template arguments start with.
TypeMask leading_types(std::string_view arguments, bool yields_bool) {
  TypeMask mask = 0;
  while (!arguments.empty()) {
    const size_t end = arguments.substr(0, 4).find('_');
    if (arguments[0] == 'S' && end != std::string_view::npos && mask != 0) {
      arguments.remove_prefix(end + 1);  // one of the two 16-bit classes again
      continue;
    }
    const bool is_class = starts_with_digit(arguments);
    const std::string_view type = is_class ? take_name(arguments) : builtin_type(arguments[0]);
    if (!is_class) arguments.remove_prefix(1);
    if (type_mask_of(type) == 0) break;
    // A comparison's result is bool in every build.
    if (!yields_bool || mask == 0 || type != "bool") mask |= type_mask_of(type);
  }
  return mask;
}

}  // namespace

TypeMask type_mask_of(std::string_view type) {
  const auto* found = std::ranges::find(nd4j_numeric_types, type);
  return found == nd4j_numeric_types.end() ? 0 : 1U << (found - nd4j_numeric_types.begin());
}

std::string type_names(TypeMask mask) {
  std::vector<std::string_view> names;
  for (const std::string_view type : nd4j_numeric_types) {
    if ((mask & type_mask_of(type)) != 0) names.push_back(type);
  }
  return join(names, ", ");
}

TypeMask instance_types(std::string_view mangled) {
  std::string_view rest = from_own_namespace(mangled);
  bool yields_bool = false;
  while (starts_with_digit(rest)) {
    yields_bool |= take_name(rest).find("Bool") != std::string_view::npos;
    if (rest.starts_with('I')) return leading_types(rest.substr(1), yields_bool);
    if (rest.starts_with('L')) rest.remove_prefix(1);  // a static function
  }
  return 0;
}

std::string_view name_under_ops(std::string_view mangled) {
  std::string_view rest = from_own_namespace(mangled);
  take_name(rest);
  if (take_name(rest) != "ops") return {};
  if (rest.starts_with('L')) rest.remove_prefix(1);
  const std::string_view name = take_name(rest);
  constexpr std::string_view argument = "INS0_";
  if (name.starts_with("__registrator") && rest.starts_with(argument)) {
    rest.remove_prefix(argument.size());
    return take_name(rest);
  }
  constexpr std::string_view platform = "PLATFORM_";
  const std::string_view inner = name == "platforms" ? take_name(rest) : "";
  if (!inner.starts_with(platform)) return name;
  return inner.substr(platform.size(), inner.rfind("_ENGINE_") - platform.size());
}

bool is_nd4j_template(std::string_view mangled) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"9functions", "3ops7helpers", "Loops", "Methods", "quickSort",
                                              "sparse", "TypeConverter", "8TypeCast", "11arm_compute",
                                              "8arm_gemm", "8winograd", "9depthwise", "ConvolutionUtils",
                                              "templated", "9MmulHelper"},
      [&](std::string_view part) {
        return mangled.starts_with("_Z") && mangled.find(part) != std::string_view::npos;
      });
}

bool is_op_machinery(std::string_view name) {
  return name == "OpRegistrator" || name == "OpDescriptor" || name == "OpTuple" ||
         name.starts_with("Legacy") || name.ends_with("Op");
}

}  // namespace tare
