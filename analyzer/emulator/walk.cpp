#include "analyzer/emulator/walk.h"

#include <algorithm>

#include "analyzer/emulator/evaluate.h"

namespace tare {

Walk::Walk(const Program& program) : image_(*program.image), convention_(program.target->convention()) {
  values_[slots::zero] = values_[slots::immediate] = Value::of(0);
}

bool Walk::assume(const Flow::Instruction& instruction, uint64_t number) {
  constexpr uint64_t nowhere = uint64_t{1} << 46;
  if (instruction.steps.empty()) return false;
  const Step& first = instruction.steps.front();
  if (first.a >= slots::first_vector) return false;
  if (first.operation == Operation::load) {
    values_[first.a] = Value::of(nowhere);
    assumed_ = {nowhere + first.immediate, number};
    return true;
  }
  values_[first.a] = Value::of(number);
  return std::ranges::any_of(instruction.steps, &Step::sets_flags);
}

Value Walk::load_from(Value address, unsigned width) {
  if (!address.is_known()) return Value{}.narrowed(width);
  if (assumed_ && assumed_->first == address.bits) return width <= 4 ? Value::of(assumed_->second) : Value{};
  const Segment* segment = image_.segment_at(address.bits);
  const Bytes bytes = image_.bytes_at(address.bits);
  if (segment == nullptr || segment->writable || bytes.size() < sizeof(uint64_t))
    return Value{}.narrowed(width);
  last_constant = {address.bits, address.bits + width};
  return Value::of(load<uint64_t>(bytes, 0)).narrowed(width);
}

void Walk::note_call(Value target) {
  Call& call = calls.emplace_back(Call{target.number()});
  for (const Slot argument : convention_.arguments) call.arguments.push_back(values_[argument]);
  for (Slot slot = 0; slot < slots::zero; ++slot) {
    if (std::ranges::count(convention_.preserved, slot) == 0) values_[slot] = {};
  }
}

bool Walk::run_to_call(uint64_t address) {
  constexpr int most_instructions = 12;
  Decoder decoder(image_.cpu);
  const size_t calls_before = calls.size();
  std::optional<uint64_t> next = address;
  for (int count = 0; count < most_instructions && next && calls.size() == calls_before; ++count) {
    Flow::Instruction instruction{*next};
    instruction.size = decoder.decode(image_.bytes_at(*next), *next, instruction.steps).size;
    next = instruction.size == 0 ? std::nullopt : run(instruction);
  }
  return calls.size() != calls_before;
}

std::optional<uint64_t> Walk::run(const Flow::Instruction& instruction) {
  const std::vector<Step>& steps = instruction.steps;
  for (size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    values_[slots::immediate].bits = step.immediate;
    const Value a = values_[step.a];
    const Value b = values_[step.b];
    switch (step.operation) {
      case Operation::move: values_[step.result] = a.narrowed(step.width); break;
      case Operation::add: values_[step.result] = sum(a, b, step.width); break;
      case Operation::load:
        values_[step.result] = load_from(sum(a, Value::of(step.immediate), 8), step.width);
        break;
      case Operation::store:
        if (assumed_ && a.number() == assumed_->first - step.immediate) assumed_.reset();
        break;
      case Operation::skip_if:
        if (!b.is_known()) return std::nullopt;
        if (b.bits != 0) index += step.immediate;
        break;
      case Operation::jump_if:
        if (!b.is_known()) return std::nullopt;
        if (b.bits != 0) return a.number();
        break;
      case Operation::jump: return a.number();
      case Operation::call: note_call(a); break;
      case Operation::call_return:
      case Operation::trap: return std::nullopt;
      default: evaluate(step, values_.data());
    }
  }
  return instruction.address + instruction.size;
}

}  // namespace tare
