#include <algorithm>
#include <vector>

#include "analyzer/package/java_code.h"
#include "analyzer/support/error.h"

namespace tare {
namespace {

// Class files alone are big-endian.
uint64_t read_number(Reader& reader, int size) {
  uint64_t number = 0;
  for (const uint8_t byte : reader.read_bytes(size)) number = number << 8 | byte;
  return number;
}

// The body of each constant, by index. Those that refer to a method are added to `methods` too.
std::vector<Bytes> read_constants(Reader& reader, std::vector<Bytes>& methods) {
  enum : uint8_t { text = 1, long_integer = 5, double_float = 6, method = 10, interface_method = 11 };
  constexpr uint8_t size_by_tag[] = {0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};
  std::vector<Bytes> constants(read_number(reader, 2));
  for (size_t i = 1; i < constants.size(); ++i) {
    const auto tag = reader.read<uint8_t>();
    if (tag != text && (tag >= std::size(size_by_tag) || size_by_tag[tag] == 0))
      throw Error("a class file with a constant of unknown kind {}", tag);
    constants[i] = reader.read_bytes(tag == text ? read_number(reader, 2) : size_by_tag[tag]);
    if (tag == method || tag == interface_method) methods.push_back(constants[i]);
    if (tag == long_integer || tag == double_float) ++i;  // each takes two indices
  }
  return constants;
}

std::string_view outer_name(std::string_view name) {
  const size_t last = name.rfind('/');
  return name.substr(0, last == std::string_view::npos ? 0 : last);
}

std::string dotted(std::string_view name) {
  std::string text(name);
  std::ranges::replace(text, '/', '.');
  return text;
}

}  // namespace

void JavaCode::add_call(std::string_view caller, std::string_view callee, std::string_view method) {
  if (std::max({caller.size(), callee.size(), method.size()}) > longest_java_name) return;
  for (const std::string_view platform : {"java", "android", "kotlin", "dalvik", "["}) {
    if (callee.starts_with(platform)) return;
  }
  const std::string_view from = outer_name(caller);
  const std::string_view to = outer_name(callee);
  if (from == to || outer_name(from) == to || from == outer_name(to)) return;
  const auto [call, is_new] = outside_calls.try_emplace(dotted(callee).append(".").append(method));
  // A caller that is no descendant either says more.
  if (is_new || (!from.starts_with(to) && call->second.starts_with(dotted(to))))
    call->second = dotted(caller);
}

std::string package_of_class(std::string_view name) {
  const size_t last = name.rfind('/');
  if (last == std::string_view::npos) return "(default package)";
  return dotted(name.substr(0, last));
}

JavaCode read_class_file(Bytes file) {
  Reader reader(file, 8);
  std::vector<Bytes> methods;
  const std::vector<Bytes> constants = read_constants(reader, methods);
  const auto read_constant = [&](Reader& from) {
    const uint64_t index = read_number(from, 2);
    if (index >= constants.size()) throw Error("a class file with no name");
    return constants[index];
  };
  reader.skip(2);  // access flags
  Reader this_class(read_constant(reader));
  const std::string_view name = as_text(read_constant(this_class));
  reader.skip(2);                           // superclass
  reader.skip(2 * read_number(reader, 2));  // interfaces

  const uint64_t fields = read_number(reader, 2);
  for (uint64_t i = 0; i < fields; ++i) {
    reader.skip(6);  // flags, name and type
    for (uint64_t attributes = read_number(reader, 2); attributes > 0; --attributes) {
      reader.skip(2);
      reader.skip(read_number(reader, 4));
    }
  }
  JavaCode code{{{package_of_class(name), {1, read_number(reader, 2), fields, file.size()}}}};
  for (const Bytes method : methods) {
    Reader reference(method);
    Reader owner(read_constant(reference));
    Reader name_and_type(read_constant(reference));
    code.add_call(name, as_text(read_constant(owner)), as_text(read_constant(name_and_type)));
  }
  return code;
}

}  // namespace tare
