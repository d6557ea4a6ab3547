// A kernel is unregistered by turning two calls of the resolver into no-ops: the one that adds it, and the
// one that fetches it. An op goes only if each of its calls serves no other op that stays.
#include <algorithm>
#include <memory>
#include <optional>
#include <set>

#include "analyzer/cpu/bit_patterns.h"
#include "analyzer/runtimes/tflite_resolver.h"
#include "analyzer/support/sorted_set.h"
#include "slimmer/prune/unregister.h"

namespace tare {
namespace {

using namespace std::string_view_literals;

// A call becomes a no-op of the same length, and a tail call a return.
struct Replacement {
  Pattern call;  // of the first four bytes
  std::string_view instead;
};

constexpr Replacement arm64_replacements[] = {
    {{0xfc000000, 0x94000000}, "\x1f\x20\x03\xd5"sv},  // bl
    {{0xfffffc1f, 0xd63f0000}, "\x1f\x20\x03\xd5"sv},  // blr
    {{0xfc000000, 0x14000000}, "\xc0\x03\x5f\xd6"sv},  // b
    {{0xfffffc1f, 0xd61f0000}, "\xc0\x03\x5f\xd6"sv},  // br
};
constexpr Replacement arm_replacements[] = {
    {{0xff000000, 0xeb000000}, "\x00\x00\xa0\xe1"sv},  // bl
    {{0xfe000000, 0xfa000000}, "\x00\x00\xa0\xe1"sv},  // blx
    {{0xfffffff0, 0xe12fff30}, "\x00\x00\xa0\xe1"sv},  // blx, to a register
    {{0xff000000, 0xea000000}, "\x1e\xff\x2f\xe1"sv},  // b
    {{0xfffffff0, 0xe12fff10}, "\x1e\xff\x2f\xe1"sv},  // bx
};
constexpr Replacement thumb_replacements[] = {
    {{0xc000f800, 0xc000f000}, "\xaf\xf3\x00\x80"sv},  // bl, blx
    {{0xff87, 0x4780}, "\x00\xbf"sv},                  // blx, to a register
    {{0xd000f800, 0x9000f000}, "\x70\x47\x00\xbf"sv},  // b.w
    {{0xff87, 0x4700}, "\x70\x47"sv},                  // bx; NOLINT(modernize-raw-string-literal)
};
constexpr Replacement x86_replacements[] = {
    {{0xff, 0xe8}, "\x0f\x1f\x44\x00\x00"sv},          // call
    {{0xffff, 0x15ff}, "\x66\x0f\x1f\x44\x00\x00"sv},  // call, through the GOT
    {{0xffff, 0xe867}, "\x66\x0f\x1f\x44\x00\x00"sv},  // what a linker relaxes that to
    {{0xf8ff, 0xd0ff}, "\x66\x90"sv},                  // call, to a register
    {{0xf8ffff, 0xd0ff41}, "\x0f\x1f\x00"sv},          // the same for r8 to r15
    {{0xff, 0xe9}, "\xc3\xcc\xcc\xcc\xcc"sv},          // jmp
};

// Empty if the instruction at `site` is none of those, such as a conditional call.
std::string without_call(const Image& image, uint64_t site) {
  std::span<const Replacement> replacements = x86_replacements;
  if (image.cpu == Cpu::arm64) replacements = arm64_replacements;
  if (image.cpu == Cpu::arm && site % 2 == 0) replacements = arm_replacements;
  if (image.cpu == Cpu::arm && site % 2 != 0) replacements = thumb_replacements;
  const Bytes code = image.bytes_at(image.code_address(site));
  for (const auto& [call, instead] : replacements) {
    if (code.size() >= 6 && call.matches(load<uint32_t>(code, 0))) return std::string(instead);
  }
  return {};
}

// The ops that have to stay: those that are wanted, and those whose calls cannot go without them.
std::set<OpId> staying_ops(const Image& image, const std::vector<Addition>& additions, std::set<OpId> ops) {
  for (const Addition& addition : additions) {
    if (addition.op && (addition.site == 0 || without_call(image, addition.site).empty()))
      ops.insert(*addition.op);
  }
  for (size_t before = SIZE_MAX; before != ops.size();) {
    before = ops.size();
    std::set<uint64_t> sites;
    for (const Addition& addition : additions) {
      if (!addition.op || ops.contains(*addition.op)) sites.insert(addition.site);
    }
    for (const Addition& addition : additions) {
      if (addition.op && sites.contains(addition.site)) ops.insert(*addition.op);
    }
  }
  return ops;
}

Unregistration unregister(const Library& library, const std::vector<Addition>& additions,
                          const std::vector<bool>& kept) {
  const Program& program = *library.program;
  const Image& image = *library.image;
  const std::vector<Registration>& kernels = library.runtime->registrations;
  std::set<OpId> wanted;
  for (size_t i = 0; i < kernels.size(); ++i) {
    if (kept[i]) wanted.insert(kernels[i].op);
  }
  const std::set<OpId> staying = staying_ops(image, additions, std::move(wanted));
  const auto stays = [&](const Addition& addition) { return !addition.op || staying.contains(*addition.op); };

  Unregistration edits;
  for (const Registration& kernel : kernels) edits.is_removed.push_back(!staying.contains(kernel.op));
  std::set<uint64_t> needed_getters;
  for (const Addition& addition : additions) {
    if (!stays(addition)) continue;
    needed_getters.insert(addition.getter_site);
    edits.needed.push_back(addition.variable);
    edits.needed.insert(edits.needed.end(), addition.functions.begin(), addition.functions.end());
  }
  for (const Addition& addition : additions) {
    if (stays(addition)) continue;
    edits.patches[image.code_address(addition.site)] = without_call(image, addition.site);
    if (addition.getter_site == 0) {
      const uint64_t resolver = program.address_of(addition.resolver);
      edits.unused_addresses.emplace_back(resolver, addition.variable);
      for (const uint64_t function : addition.functions)
        edits.unused_addresses.emplace_back(resolver, function);
    } else if (const std::string patch = without_call(image, addition.getter_site);
               !patch.empty() && !needed_getters.contains(addition.getter_site)) {
      edits.patches[image.code_address(addition.getter_site)] = patch;
    }
  }
  return edits;
}

}  // namespace

Registry read_tflite_registry(const Library& library) {
  const unsigned step_limit = library.runtime->step_limit;
  const auto additions =
      std::make_shared<const std::vector<Addition>>(find_additions(*library.program, step_limit));
  Registry registry;
  for (const Addition& addition : *additions) {
    if (addition.has_kernel) registry.variables.push_back(addition.variable);
  }
  registry.variables = sorted_set(std::move(registry.variables));
  registry.unregister = [&library, additions](const std::vector<bool>& kept) {
    return unregister(library, *additions, kept);
  };
  registry.has_same_kernels = [additions, step_limit](const Program& pruned) {
    return std::ranges::all_of(find_additions(pruned, step_limit), [&](const Addition& now) {
      return std::ranges::any_of(*additions, [&](const Addition& before) {
        return before.site == now.site && before.op == now.op && before.functions == now.functions;
      });
    });
  };
  return registry;
}

}  // namespace tare
