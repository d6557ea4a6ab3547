// Functions get the same names in every model, so names alone do not show that a graph and a library were
// compiled together. But a function has its shapes and types built in, and reports a tensor that differs
// through TVMAPISetLastError. The graph executor calls it as
//
//   int function(TVMValue* arguments, int* type_codes, int count);
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "analyzer/emulator/interpreter.h"
#include "analyzer/support/text.h"
#include "runtimes/tvm/kernels.h"

namespace tare {
namespace {

constexpr uint64_t tensor_type_code = 7;
// The CPU, CUDA, OpenCL and Vulkan.
constexpr uint64_t devices[] = {1, 2, 4, 7};

// A DLTensor. Its data is left unknown, which ends the run where the computing begins.
uint64_t make_tensor(Memory& memory, const TvmTensor& tensor, TvmType type, uint64_t device) {
  constexpr uint64_t alignment = 256;
  constexpr uint64_t struct_size = 48;
  const unsigned word = memory.pointer_size();
  const uint64_t shape = memory.allocate(8 * tensor.shape.size() + 8);
  for (size_t i = 0; i < tensor.shape.size(); ++i) memory.write(shape + 8 * i, 8, Value::of(tensor.shape[i]));
  const uint64_t address = memory.allocate(struct_size);
  memory.fill(address, struct_size, Value::of(0));
  memory.write(address, word, Value::of((memory.allocate(2 * alignment) / alignment + 1) * alignment));
  memory.write(address + word, 4, Value::of(device));
  memory.write(address + word + 8, 4, Value::of(tensor.shape.size()));
  memory.write(address + word + 12, 4, Value::of(std::bit_cast<uint32_t>(type)));
  memory.write(address + word + 16, word, Value::of(shape));
  return address;
}

// The words of the check that failed, if one did.
std::optional<std::string> try_call(Interpreter& interpreter, const Program& program, uint32_t function,
                                    const TvmCall& call, uint64_t device) {
  Memory& memory = interpreter.memory();
  memory.reset();
  const uint64_t count = call.arguments.size();
  const uint64_t values = memory.allocate(8 * count + 8);
  const uint64_t codes = memory.allocate(4 * count + 4);
  for (uint64_t i = 0; i < count; ++i) {
    const auto type = parse_tvm_type(call.arguments[i].type);
    if (!type) return std::nullopt;
    memory.write(values + 8 * i, 8, Value::of(make_tensor(memory, call.arguments[i], *type, device)));
    memory.write(codes + 4 * i, 4, Value::of(tensor_type_code));
  }
  std::optional<std::string> message;
  const auto should_enter = [&](const Transfer& transfer) {
    if (!transfer.is_call) return true;
    const auto first = interpreter.argument(0).number();
    const std::string_view text = first ? c_string_at(program.image->bytes_at(*first), 0) : "";
    if (text.starts_with("Assert fail")) message = text;
    // 32-bit x86 calls a few instructions to learn its own address.
    const uint32_t callee = program.atom_at(transfer.to);
    return callee == function || (callee != no_atom && program.atoms[callee].size <= 16);
  };
  const auto result = interpreter.run({.function = program.entry_of(function),
                                       .arguments = {Value::of(values), Value::of(codes), Value::of(count)},
                                       .most_steps = 20'000,
                                       .should_enter = should_enter});
  return result && result->narrowed(4).number() == UINT32_MAX ? message : std::nullopt;
}

bool is_about(std::string_view message, std::initializer_list<std::string_view> subjects) {
  return std::ranges::any_of(
      subjects, [&](std::string_view subject) { return message.find(subject) != std::string_view::npos; });
}

}  // namespace

std::optional<std::string> find_refused_call(const Program& program, const Instance& runtime,
                                             const TvmParts& model) {
  Interpreter interpreter(*program.image);
  for (const TvmCall& call : model.calls) {
    const auto kernel = std::ranges::find(runtime.registrations, OpId{"", call.function}, &Registration::op);
    if (kernel == runtime.registrations.end()) continue;
    for (const uint64_t device : devices) {
      const auto message = try_call(interpreter, program, kernel->removable.edges.front().to, call, device);
      if (message && is_about(*message, {"dev_type", "device_type"})) continue;
      if (!message || !is_about(*message, {"num_args", ".ndim", ".dtype", "shape["})) break;
      std::vector<std::string> arguments;
      arguments.reserve(call.arguments.size());
      for (const TvmTensor& argument : call.arguments) arguments.push_back(describe(argument));
      return fmt::format("{} refuses the graph's {} with \"{}\"", call.function, join(arguments, ", "),
                         *message);
    }
  }
  return std::nullopt;
}

}  // namespace tare
