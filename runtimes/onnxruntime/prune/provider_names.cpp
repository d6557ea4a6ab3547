// An app asks for a provider by name. Newer releases look the name up in a table, and switch on the number in
// its row: the row gets the number of a provider that the build lacks. Older ones compare it with each name
// in turn: that comparison is made to fail.
#include "runtimes/onnxruntime/prune/provider_names.h"

#include <algorithm>

#include "analyzer/emulator/flow.h"
#include "analyzer/emulator/interpreter.h"
#include "runtimes/onnxruntime/prune/landmarks.h"

namespace tare {
namespace {

// Only WebAssembly builds have it.
constexpr std::string_view absent_name = "WEBNN";

bool is_text_at(const Image& image, uint64_t address, std::string_view text) {
  const std::string_view there = as_text(image.bytes_at(address));
  return there.size() > text.size() && there.starts_with(text) && there[text.size()] == 0;
}

// The first pointer to this text that `fits`, given its address.
template <typename Fits>
std::optional<uint64_t> find_pointer_to(const Image& image, std::string_view text, Fits fits) {
  for (const Relocation& slot : image.relocations) {
    if (slot.target && is_text_at(image, *slot.target, text) && fits(slot.address)) return slot.address;
  }
  return std::nullopt;
}

// A row is a number, the brief name and the full one.
std::optional<uint64_t> find_name_row(const Image& image, std::string_view brief) {
  const auto name = find_pointer_to(image, brief, [&](uint64_t slot) {
    const Relocation* next = image.relocation_at(slot + image.pointer_size);
    return image.relocation_at(slot - image.pointer_size) == nullptr && next != nullptr && next->target &&
           c_string_at(image.bytes_at(*next->target), 0).ends_with("ExecutionProvider");
  });
  return name ? std::optional(*name - image.pointer_size) : std::nullopt;
}

// Whether the function may call `callee` when it is given this name. It takes both ways at what it cannot
// decide.
bool may_call(const Program& program, Interpreter& interpreter, uint64_t function, std::string_view name,
              uint32_t callee) {
  Memory& memory = interpreter.memory();
  const uint64_t text = memory.allocate(name.size() + 1);
  for (size_t i = 0; i <= name.size(); ++i)
    memory.write(text + i, 1, Value::of(i < name.size() ? name[i] : 0));
  bool is_called = false;
  const auto should_enter = [&](const Transfer& transfer) {
    const uint32_t target = program.atom_at(transfer.to);
    is_called |= target == callee;
    return target == no_atom || !transfer.is_call || program.section_of(target).role == SectionRole::stubs;
  };
  const Value none = Value::of(0);
  interpreter.run({.function = function,
                   .arguments = {Value(), Value::of(text), none, none, none},
                   .explores = true,
                   .should_enter = should_enter});
  return is_called || interpreter.ran_out_of_steps();
}

std::vector<Cut> renumber_row(const Program& program, uint64_t function, const Reference& call,
                              const ProviderNames& names, uint64_t row) {
  constexpr uint8_t number_size = 4;
  const std::optional<uint64_t> absent_row = find_name_row(*program.image, absent_name);
  if (!absent_row) return {};
  Interpreter interpreter(*program.image);
  const auto creates = [&](std::string_view name) {
    return may_call(program, interpreter, function, name, program.atom_at(call.target));
  };
  // A compiler could have read the table itself, and gone straight from the name to its case.
  if (!creates(names.brief)) return {};
  interpreter.memory().copy(row, *absent_row, number_size);
  const uint64_t site = call_instruction(program, call);
  if (creates(names.brief) || creates(names.full) ||
      program.target->skip_call(program.image->bytes_at(program.image->code_address(site)), site).empty())
    return {};
  return {RedirectCase{row, *absent_row, number_size}, SkipCall{site}};
}

std::vector<Cut> fail_comparison(const Program& program, uint32_t function, const Reference& call,
                                 std::string_view name) {
  const std::span references = program.references_from(program.range_of(function));
  const auto mention = std::ranges::find_if(
      references, [&](const Reference& each) { return is_text_at(*program.image, each.target, name); });
  const std::optional<Flow> flow = read_flows(program, std::array{program.address_of(function)}).front();
  if (mention == references.end() || !flow) return {};
  const std::vector<Flow::Instruction>& code = flow->instructions;
  const auto branch = std::ranges::find_if(code, [&](const Flow::Instruction& each) {
    return each.address > mention->site && each.next.size() > 1;
  });
  if (branch == code.end()) return {};
  const auto index = static_cast<uint32_t>(branch - code.begin());
  for (const uint32_t closed : branch->next) {
    const std::vector<AddressRange> lost = flow->lost_without({{index, closed}});
    const std::string settled = program.target->settle_branch(
        program.image->bytes_at(branch->address).first(branch->size), closed == index + 1);
    if (settled.empty() ||
        std::ranges::none_of(lost, [&](const AddressRange& range) { return range.holds(call.site); }))
      continue;
    std::vector<Cut> cuts{Overwrite{branch->address, settled}};
    for (const AddressRange& range : lost) cuts.emplace_back(DropCode{range});
    return cuts;
  }
  return {};
}

}  // namespace

std::vector<Cut> refuse_provider(const Program& program, const ProviderNames& names) {
  const std::optional<uint64_t> entry = find_api_entry(program, OrtApiEntry::append_execution_provider);
  const uint32_t function = entry ? program.function_at(*entry) : no_atom;
  const std::span<const Relocation> factory = find_methods(program, names.factory);
  if (function == no_atom || factory.empty()) return {};
  std::vector<Reference> calls;
  std::ranges::copy_if(references_of(program, function), std::back_inserter(calls),
                       [&](const Reference& each) {
                         const uint32_t callee = each.is_call() ? program.function_at(each.target) : no_atom;
                         return callee != no_atom && sets_vtable(program, callee, factory, 2);
                       });
  if (calls.size() != 1) return {};
  const std::optional<uint64_t> row = find_name_row(*program.image, names.brief);
  return row ? renumber_row(program, *entry, calls.front(), names, *row)
             : fail_comparison(program, function, calls.front(), names.brief);
}

// A row is a name, its length, and whether the build has it. The flag is copied from a row that says no.
std::vector<Cut> unlist_provider(const Program& program, std::string_view full_name) {
  const Image& image = *program.image;
  const auto flag_of = [&](std::string_view name, uint8_t value) -> std::optional<uint64_t> {
    const auto row = find_pointer_to(image, name, [&](uint64_t slot) {
      const Bytes rest = image.bytes_at(slot + image.pointer_size);
      return rest.size() > image.pointer_size && image.relocation_at(slot + image.pointer_size) == nullptr &&
             load<uint32_t>(rest, 0) == name.size() && rest[image.pointer_size] == value;
    });
    return row ? std::optional(*row + uint64_t{2} * image.pointer_size) : std::nullopt;
  };
  const std::optional<uint64_t> listed = flag_of(full_name, 1), absent = flag_of("DmlExecutionProvider", 0);
  if (!listed || !absent) return {};
  return {RedirectCase{*listed, *absent, 1}};
}

}  // namespace tare
