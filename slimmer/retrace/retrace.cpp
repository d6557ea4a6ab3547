// A frame of a tombstone, of logcat or of the Play Console reads
//   #01 pc 00000000001c2f08  /data/app/.../base.apk!libfoo.so (offset 0x4000) (name+12) (BuildId: 0a1b...)
// where the address is the library's own, and all after the path may be missing.
#include "slimmer/retrace/retrace.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/support/text.h"

namespace tare {
namespace {

// The views point into its line.
struct Frame {
  std::string_view digits;
  uint64_t address = 0;
  std::string_view file_name;
  std::string_view build_id;
};

std::string_view leading_digits(std::string_view text) {
  return text.substr(0, text.find_first_not_of("0123456789abcdefABCDEF"));
}

std::optional<Frame> read_frame(std::string_view line) {
  constexpr std::string_view before_address = " pc ", before_id = "(BuildId: ";
  const size_t start = line.find(before_address, std::min(line.find('#'), line.size()));
  if (start == line.npos) return std::nullopt;
  std::string_view rest = trim(line.substr(start + before_address.size()));
  if (rest.starts_with("0x")) rest.remove_prefix(2);
  Frame frame{leading_digits(rest)};
  const std::string_view digits = frame.digits;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), frame.address, 16).ec != std::errc())
    return std::nullopt;
  rest = trim(rest.substr(frame.digits.size()));
  const std::string_view path = rest.substr(0, rest.find(" ("));
  frame.file_name = path.substr(path.find_last_of("/!") + 1);
  if (const size_t id = rest.rfind(before_id); id != rest.npos)
    frame.build_id = leading_digits(rest.substr(id + before_id.size()));
  return frame;
}

const MovedLibrary* library_of(const Frame& frame, std::span<const MovedLibrary> libraries,
                               std::set<std::string>& problems) {
  const std::string id = lower_case(frame.build_id);
  const auto same_id = std::ranges::find(libraries, id, &MovedLibrary::build_id);
  if (!id.empty() && same_id != libraries.end()) return &*same_id;
  const auto has_name = [&](const MovedLibrary& each) { return each.names.contains(frame.file_name); };
  const auto named = std::ranges::count_if(libraries, has_name);
  constexpr size_t digits_of_32_bits = 8;
  if (named == 0 || (id.empty() && frame.digits.size() == digits_of_32_bits)) return nullptr;
  if (id.empty() && named == 1) return &*std::ranges::find_if(libraries, has_name);
  problems.insert(
      id.empty() ? fmt::format("{}: its frames give no build id, so name the ABI with --abi", frame.file_name)
                 : fmt::format("{}: the frames with build id {} are of another build", frame.file_name, id));
  return nullptr;
}

std::string retraced_line(std::string_view line, std::span<const MovedLibrary> libraries, Retraced& result) {
  std::string text(line);
  const std::optional<Frame> frame = read_frame(line);
  const MovedLibrary* library = frame ? library_of(*frame, libraries, result.problems) : nullptr;
  if (library == nullptr) return text;
  const std::optional<uint64_t> address = library->note.to_original.find(frame->address);
  if (!address) {
    result.problems.insert(
        fmt::format("{}: {:#x} lies in none of its functions", frame->file_name, frame->address));
    return text;
  }
  const auto replace = [&](std::string_view part, const std::string& with) {
    if (!part.empty()) text.replace(part.data() - line.data(), part.size(), with);
  };
  replace(frame->build_id, printable(library->note.original_build_id));
  replace(frame->digits, fmt::format("{:0{}x}", *address, frame->digits.size()));
  ++result.frames;
  return text;
}

}  // namespace

Retraced retrace(std::string_view trace, std::span<const MovedLibrary> libraries) {
  Retraced result;
  std::vector<std::string> lines;
  for (const std::string_view line : split(trace, '\n'))
    lines.push_back(retraced_line(line, libraries, result));
  result.text = join(lines, "\n");
  return result;
}

}  // namespace tare
