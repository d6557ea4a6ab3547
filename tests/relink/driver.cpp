// Lets the tests see a program's references, and relink with cuts that no runtime's reader would make.
//   relink_driver LIBRARY                prints what was recovered, a line each
//   relink_driver LIBRARY OUTPUT CUT...  call:SITE, slot:SLOT:TARGET, initialiser:SLOT or export:NAME
//                                        cases:NAME:MASK keeps the cases of these values in a function
// Among the cuts, move:SDK moves the code and packs for that API level, and shuffle:SEED reorders it too.
#include <fmt/core.h>

#include <random>

#include "analyzer/emulator/switches.h"
#include "analyzer/output/output.h"
#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"
#include "analyzer/support/text.h"
#include "slimmer/relink/relink.h"

namespace tare {
namespace {

std::string_view name_of(Encoding encoding) {
  switch (encoding) {
    case Encoding::call26: return "call26";
    case Encoding::jump26: return "jump26";
    case Encoding::jump19: return "jump19";
    case Encoding::jump14: return "jump14";
    case Encoding::address21: return "address21";
    case Encoding::literal19: return "literal19";
    case Encoding::page21: return "page21";
    case Encoding::any_in_page: return "any_in_page";
    case Encoding::low12: return "low12";
    case Encoding::call32: return "call32";
    case Encoding::jump32: return "jump32";
    case Encoding::jump8: return "jump8";
    case Encoding::relative32: return "relative32";
    case Encoding::got_relative32: return "got_relative32";
    case Encoding::arm_call: return "arm_call";
    case Encoding::arm_jump: return "arm_jump";
    case Encoding::arm_distance: return "arm_distance";
    case Encoding::pointer: return "pointer";
    case Encoding::table_entry: return "table_entry";
    case Encoding::distance32: return "distance32";
    case Encoding::distance31: return "distance31";
    case Encoding::implied: break;
  }
  return "implied";
}

void print_program(const Program& program) {
  for (const Reference& each : program.references)
    fmt::print("{} {} {}\n", name_of(each.encoding), uint64_t{each.site}, each.target);
  for (const UnwindRecord& record : program.image->unwind_records)
    fmt::print("unwind {} {}\n", record.address, record.exception_table);
  for (const Object& object : program.objects) {
    if (object.is_pinned || object.is_orphan) fmt::print("pinned {} {}\n", object.start, object.end);
  }
}

Cut read_cut(const Image& image, std::string_view text) {
  const std::vector<std::string_view> fields = split(text, ':');
  const auto number = [&](size_t index) -> uint64_t { return std::stoull(std::string(fields.at(index))); };
  if (fields[0] == "call") return SkipCall{number(1)};
  if (fields[0] == "slot") return RedirectSlot{number(1), number(2)};
  if (fields[0] == "initialiser") return DropInitialiser{number(1)};
  const Symbol* symbol = fields[0] == "export" ? image.find_export(fields.at(1)) : nullptr;
  if (symbol == nullptr) throw Error("{}: no such cut", text);
  return DropExport{static_cast<uint32_t>(symbol - image.dynamic_symbols.data())};
}

// Its switches refuse a value by passing it to a function along with this number.
std::vector<Cut> read_case_cuts(const Program& program, std::string_view text) {
  constexpr uint64_t refusal_mark = 7777;
  const std::vector<std::string_view> fields = split(text, ':');
  const uint64_t wanted = std::stoull(std::string(fields.at(2)));
  const std::optional<Flow> flow =
      read_flows(program, std::array{program.image->find_export(fields[1])->address}).front();
  const auto is_refusal = [&](uint32_t value, std::span<const Walk::Call> calls) {
    const std::vector<Value>& arguments = calls.back().arguments;
    return arguments[0].narrowed(4).number() == value && arguments[1].narrowed(4).number() == refusal_mark;
  };
  const SwitchQuery query{.value_count = 32,
                          .is_wanted = [&](uint32_t value) { return (wanted >> value & 1) != 0; },
                          .is_refusal = is_refusal};
  return flow ? drop_cases(program, *flow, query).cuts : std::vector<Cut>();
}

bool read_layout_option(std::string_view text, RelinkOptions& options) {
  const std::vector<std::string_view> fields = split(text, ':');
  if (!is_one_of(fields[0], {"move", "shuffle"})) return false;
  const int number = std::stoi(std::string(fields.at(1)));
  options.layout = RelinkOptions::Layout::code;
  if (fields[0] == "move") options.min_sdk = number;
  if (fields[0] == "shuffle")
    options.reorder = [number](std::span<CodeBlock> blocks) {
      // Padding every function to 16 bytes could take more room than a library has.
      for (CodeBlock& block : blocks) {
        if (block.alignment == 16 && block.start % 16 != 0) block.alignment = 4;
      }
      std::ranges::shuffle(blocks, std::mt19937(number));
    };
  return true;
}

void run(std::span<char*> arguments) {
  if (arguments.empty()) throw Error("usage: relink_driver LIBRARY [OUTPUT CUT...]");
  Workers workers(1);
  const Image image = read_image(map_file(arguments[0]));
  Program program = read_program(image, workers);
  find_objects(program, {}, workers);
  if (arguments.size() == 1) return print_program(program);
  std::vector<Cut> cuts;
  RelinkOptions options{RelinkOptions::Layout::keep};
  for (const std::string_view text : arguments.subspan(2)) {
    if (read_layout_option(text, options)) continue;
    const std::vector<Cut> more =
        text.starts_with("cases:") ? read_case_cuts(program, text) : std::vector{read_cut(image, text)};
    cuts.insert(cuts.end(), more.begin(), more.end());
  }
  Relinked relinked = relink(program, cuts, options);
  if (!relinked.obstacle.empty()) fmt::print("not moved: {}\n", relinked.obstacle);
  const Blob result = make_blob(std::move(relinked.file).finish(".note.test", ""));
  if (relinked.move) {
    const Image moved = read_image(result);
    Program after = read_program(moved, workers);
    find_objects(after, {}, workers);
    check_move(program, *relinked.move, after);
    for (const auto& [from, to, size] : relinked.move->map.runs())
      fmt::print("run {} {} {}\n", from, to, size);
  }
  write_file(arguments[1], result.bytes);
}

}  // namespace
}  // namespace tare

int main(int argc, char** argv) try {
  tare::run({argv + 1, argv + argc});
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
