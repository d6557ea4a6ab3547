#include "analyzer/emulator/interpreter.h"

#include <algorithm>

#include "analyzer/emulator/evaluate.h"

namespace tare {
namespace {

// Addresses at which no code can be.
constexpr uint64_t finished = 0xffff'fff0;
constexpr uint64_t abandoned = 0xffff'fff8;

constexpr size_t most_frames = 64;

}  // namespace

Interpreter::Interpreter(const Image& image, unsigned step_limit)
    : lifter_(image), memory_(image), convention_(lifter_.convention()), step_limit_(step_limit) {}

std::optional<uint64_t> Interpreter::stack_argument(unsigned index) const {
  const uint64_t position = index - convention_.arguments.size() + (convention_.link ? 0 : 1);
  const Value stack = values_[convention_.stack_pointer];
  return stack.is_known() ? std::optional(stack.bits + position * memory_.pointer_size()) : std::nullopt;
}

Value Interpreter::argument(unsigned index) {
  const unsigned word = memory_.pointer_size();
  if (index < convention_.arguments.size()) return values_[convention_.arguments[index]].narrowed(word);
  const auto address = stack_argument(index);
  return address ? memory_.read(*address, word) : Value{};
}

void Interpreter::set_argument(unsigned index, Value value) {
  if (index < convention_.arguments.size()) {
    values_[convention_.arguments[index]] = value;
  } else if (const auto address = stack_argument(index)) {
    memory_.write(*address, memory_.pointer_size(), value);
  }
}

Value Interpreter::float_argument() {
  return convention_.float_argument ? values_[*convention_.float_argument] : argument(0);
}

void Interpreter::set_result(Value first, Value second) {
  values_[convention_.result] = first;
  values_[convention_.second_result] = second;
}

void Interpreter::push_frame(const Transfer& transfer, uint64_t return_address) {
  Value& stack = values_[convention_.stack_pointer];
  Frame& frame = frames_.emplace_back(Frame{transfer, return_address, stack, {}, steps_});
  std::ranges::transform(convention_.preserved, frame.preserved.begin(),
                         [&](Slot slot) { return values_[slot]; });
  if (convention_.link) {
    values_[*convention_.link] = Value::of(return_address);
  } else if (stack.is_known()) {
    stack.bits -= memory_.pointer_size();
    memory_.write(stack.bits, memory_.pointer_size(), Value::of(return_address));
  }
}

// Returns from the innermost function without running the rest of it.
uint64_t Interpreter::leave_function(Value first, Value second) {
  const Frame& frame = frames_.back();
  const Value float_value = float_result();
  std::fill(values_.begin(), values_.begin() + slots::zero, Value{});
  for (size_t i = 0; i < convention_.preserved.size(); ++i)
    values_[convention_.preserved[i]] = frame.preserved[i];
  values_[convention_.stack_pointer] = frame.stack_pointer;
  float_result() = float_value;
  set_result(first, second);
  return return_to(frame.return_address);
}

uint64_t Interpreter::pass_over() {
  if (frames_.size() == 1) return abandoned;
  float_result() = {};
  return leave_function({}, {});
}

uint64_t Interpreter::abandon() {
  ++abandoned_functions_;
  return pass_over();
}

uint64_t Interpreter::abandon_branch() {
  return invocation_->explores && frames_.size() == 1 ? pass_over() : abandon();
}

uint64_t Interpreter::return_to(uint64_t address) {
  if (address != frames_.back().return_address) return abandon();
  // The outermost frame stays, for the forks that are still to be explored.
  if (frames_.size() == 1) return finished;
  if (invocation_->on_return) invocation_->on_return(frames_.back().call, values_[convention_.result]);
  frames_.pop_back();
  return address;
}

uint64_t Interpreter::go_to(const Transfer& transfer) {
  if (invocation_->should_enter && !invocation_->should_enter(transfer)) return pass_over();
  const Symbol* import = memory_.import_at(transfer.to);
  if (import == nullptr) return transfer.to;
  auto& model = import_models_[import];
  if (!model) model = model_of_import(import->name);
  if (!model(*this)) return abandon();
  return leave_function(values_[convention_.result], values_[convention_.second_result]);
}

uint64_t Interpreter::call(const Transfer& transfer, uint64_t return_address) {
  push_frame(transfer, return_address);
  return frames_.size() > most_frames ? abandon() : go_to(transfer);
}

// Saves one way of an unknown branch for later; false if the run may not go on.
bool Interpreter::fork(const Block& block, uint64_t other_way) {
  if (!invocation_->explores || frames_.size() > 1 || !forked_branches_.insert(block.last_instruction).second)
    return false;
  forks_.push_back({other_way, values_});
  return true;
}

void Interpreter::forget_result(const Step& step) {
  if (step.sets_flags()) {
    std::fill(&values_[slots::is_equal], &values_[slots::is_less + 1], Value{});
  } else if (step.has_result()) {
    values_[step.result] = {};
  }
}

uint64_t Interpreter::run_block(const Block& block) {
  const unsigned word = memory_.pointer_size();
  steps_ += block.cost;
  for (size_t index = 0; index < block.steps.size(); ++index) {
    const Step& step = block.steps[index];
    values_[slots::immediate].bits = step.immediate;
    const Value a = values_[step.a];
    const auto address = [&] { return Value{a.bits + step.immediate, a.known}.narrowed(word); };
    switch (step.operation) {
      // Most arithmetic is one of these two, and spared the call to evaluate().
      case Operation::move: values_[step.result] = a.narrowed(step.width); break;
      case Operation::add: values_[step.result] = sum(a, values_[step.b], step.width); break;
      case Operation::load:
        values_[step.result] = address().is_known() ? memory_.read(address().bits, step.width) : Value{};
        break;
      case Operation::store:
        if (address().is_known()) memory_.write(address().bits, step.width, values_[step.b]);
        break;
      case Operation::skip_if:
        if (!values_[step.b].is_known()) {
          // A conditional return or call is a branch; anything less just has an unknown result.
          const std::span skipped(&step + 1, step.immediate);
          if (!skipped.empty() && skipped.back().transfers()) {
            if (!fork(block, block.end)) return abandon_branch();
            break;
          }
          for (const Step& each : skipped) forget_result(each);
        }
        if (values_[step.b].number() != 0) index += step.immediate;
        break;
      case Operation::jump_if:
        if (!values_[step.b].is_known()) return fork(block, a.bits) ? block.end : abandon_branch();
        if (values_[step.b].bits != 0) return a.bits;
        break;
      case Operation::jump: return a.is_known() ? go_to({block.last_instruction, a.bits, false}) : abandon();
      // A call to an unknown address goes where there is no code, and so returns an unknown value.
      case Operation::call:
        return call({block.last_instruction, a.number().value_or(finished - 8), true}, block.end);
      case Operation::call_return: return a.is_known() ? return_to(a.bits) : abandon();
      case Operation::trap: return abandon_branch();
      default: evaluate(step, values_.data());
    }
  }
  return block.end;
}

std::optional<Value> Interpreter::run(const Invocation& invocation) {
  invocation_ = &invocation;
  frames_.clear();
  forks_.clear();
  forked_branches_.clear();
  steps_ = 0;
  ran_out_of_steps_ = false;
  abandoned_functions_ = 0;
  values_.fill({});
  values_[slots::zero] = values_[slots::immediate] = Value::of(0);
  values_[slots::thread_pointer] = Value::of(memory_.thread_area());
  values_[convention_.stack_pointer] = Value::of(memory_.fresh_stack());

  std::vector<Value> arguments = invocation.arguments;
  if (invocation.result_address && convention_.result_address) {
    values_[*convention_.result_address] = Value::of(*invocation.result_address);
  } else if (invocation.result_address) {
    arguments.insert(arguments.begin(), Value::of(*invocation.result_address));
  }
  push_frame({0, invocation.function, true}, finished);
  for (unsigned i = 0; i < arguments.size(); ++i) set_argument(i, arguments[i]);

  std::optional<Value> result;
  uint64_t address = invocation.function;
  const uint64_t most_steps = invocation.most_steps * step_limit_ / default_step_limit;
  while (steps_ < most_steps) {
    if (address != finished && address != abandoned) {
      // One callee may not use up the steps of the whole run.
      const bool is_stuck = frames_.size() > 1 && steps_ - frames_[1].steps_at_entry > most_steps / 4;
      ran_out_of_steps_ |= is_stuck;
      address = is_stuck ? abandon() : run_block(lifter_.block_at(address));
      continue;
    }
    if (address == finished && !result) result = values_[convention_.result];
    if (forks_.empty()) break;
    frames_.resize(1);
    address = forks_.back().address;
    values_ = forks_.back().values;
    forks_.pop_back();
  }
  ran_out_of_steps_ |= steps_ >= most_steps;
  return result;
}

}  // namespace tare
