// Bit operations keep track of which bits are known. Arithmetic gives a result only from whole operands.
#include <bit>
#include <cmath>

#include "analyzer/emulator/evaluate.h"

namespace tare {
namespace {

int64_t as_signed(uint64_t bits, unsigned width) {
  const unsigned spare = 64 - 8 * width;
  return static_cast<int64_t>(bits << spare) >> spare;
}

double as_float(uint64_t bits, unsigned width) {
  return width == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

Value of_float(double number, unsigned width) {
  return Value::of(width == 4 ? std::bit_cast<uint32_t>(static_cast<float>(number))
                              : std::bit_cast<uint64_t>(number));
}

Value flag(bool is_known, bool is_set) {
  return is_known ? Value::of(is_set ? 1 : 0) : Value{0, ~uint64_t{1}};
}

// One bit that is known to differ settles it.
Value equals(Value a, Value b) {
  const bool differs = ((a.bits ^ b.bits) & a.known & b.known) != 0;
  return flag(differs || (a.is_known() && b.is_known()), !differs);
}

Value shift(Operation operation, Value a, uint64_t count, unsigned width) {
  const auto move = [&](uint64_t bits) -> uint64_t {
    if (operation == Operation::shift_left) return bits << count;
    if (operation == Operation::shift_right) return bits >> count;
    if (operation == Operation::shift_right_signed) return as_signed(bits, width) >> count;
    const uint64_t turn = count % (8 * width);
    return turn == 0 ? bits : bits >> turn | bits << (8 * width - turn);
  };
  return {move(a.bits), ~move(~a.known)};
}

Value calculate_float(Operation operation, double a, double b, unsigned width) {
  switch (operation) {
    case Operation::float_to_integer:
      if (!(a > -0x1p63 && a < 0x1p64)) return {};
      return Value::of(a < 0 ? static_cast<int64_t>(a) : static_cast<uint64_t>(a));
    case Operation::float_to_other_width: return of_float(a, width == 4 ? 8 : 4);
    case Operation::float_add: return of_float(a + b, width);
    case Operation::float_subtract: return of_float(a - b, width);
    case Operation::float_multiply: return of_float(a * b, width);
    case Operation::float_divide: return of_float(a / b, width);
    case Operation::float_ceiling: return of_float(std::ceil(a), width);
    default: return of_float(std::floor(a), width);
  }
}

Value calculate(Operation operation, uint64_t a, uint64_t b, unsigned width) {
  switch (operation) {
    case Operation::subtract: return Value::of(a - b);
    case Operation::multiply: return Value::of(a * b);
    case Operation::multiply_high: return Value::of((static_cast<__uint128_t>(a) * b) >> (8 * width));
    case Operation::divide: return b == 0 ? Value{} : Value::of(a / b);
    case Operation::divide_signed:
      if (as_signed(b, width) == -1) return Value::of(-a);
      return b == 0 ? Value{} : Value::of(as_signed(a, width) / as_signed(b, width));
    case Operation::count_leading_zeros: return Value::of(std::countl_zero(a) - (64 - 8 * width));
    case Operation::count_trailing_zeros: return Value::of(a == 0 ? 8 * width : std::countr_zero(a));
    default: return Value::of(std::popcount(a));
  }
}

void compare(Operation operation, Value a, Value b, unsigned width, Value* values) {
  const bool is_known = a.is_known() && b.is_known();
  if (operation == Operation::compare_floats) {
    const double left = as_float(a.bits, width);
    const double right = as_float(b.bits, width);
    values[slots::is_equal] = flag(is_known, left == right);
    values[slots::is_negative] = values[slots::is_below] = values[slots::is_less] =
        flag(is_known, left < right);
    return;
  }
  const bool is_sum = operation == Operation::compare_sum;
  const uint64_t result = Value::of(is_sum ? a.bits + b.bits : a.bits - b.bits).narrowed(width).bits;
  const __int128_t left = as_signed(a.bits, width);
  const __int128_t right = as_signed(b.bits, width);
  values[slots::is_equal] = is_sum ? flag(is_known, result == 0) : equals(a, b);
  values[slots::is_negative] = flag(is_known, as_signed(result, width) < 0);
  values[slots::is_below] = flag(is_known, is_sum ? result < a.bits : a.bits < b.bits);
  values[slots::is_less] = flag(is_known, (is_sum ? left + right : left - right) < 0);
}

}  // namespace

void evaluate(const Step& step, Value* values) {
  const unsigned width = step.width;
  const Value a = values[step.a].narrowed(width);
  const Value b = values[step.b].narrowed(width);
  Value& target = values[step.result];
  Value result;
  switch (step.operation) {
    case Operation::move: result = a; break;
    case Operation::add: result = sum(a, b, width); break;
    case Operation::bit_and:
      result = {a.bits & b.bits, (a.known & b.known) | (a.known & ~a.bits) | (b.known & ~b.bits)};
      break;
    case Operation::bit_or: result = {a.bits | b.bits, (a.known & b.known) | a.bits | b.bits}; break;
    case Operation::bit_xor: result = {(a.bits ^ b.bits) & a.known & b.known, a.known & b.known}; break;
    case Operation::equals: result = equals(a, b); break;
    case Operation::select:
      if (values[step.c].is_known()) result = values[step.c].bits != 0 ? a : b;
      break;
    case Operation::shift_left:
    case Operation::shift_right:
    case Operation::shift_right_signed:
    case Operation::rotate_right:
      if (const Value count = values[step.b].narrowed(1); count.is_known()) {
        result = shift(step.operation, a, count.bits % (width == 8 ? 64 : 32), width);
      }
      break;
    case Operation::sign_extend:
      target = {static_cast<uint64_t>(as_signed(a.bits, width)),
                static_cast<uint64_t>(as_signed(a.known, width))};
      return;
    case Operation::compare:
    case Operation::compare_sum:
    case Operation::compare_floats: return compare(step.operation, a, b, width, values);
    case Operation::float_from_signed:
    case Operation::float_from_unsigned:
      if (const Value whole = values[step.a]; whole.is_known()) {
        const bool is_signed = step.operation == Operation::float_from_signed;
        result = of_float(
            is_signed ? static_cast<double>(as_signed(whole.bits, 8)) : static_cast<double>(whole.bits),
            width);
      }
      break;
    default:
      if (!a.is_known() || !b.is_known()) break;
      if (step.operation >= Operation::float_to_integer) {
        target = calculate_float(step.operation, as_float(a.bits, width), as_float(b.bits, width), width);
        return;
      }
      result = calculate(step.operation, a.bits, b.bits, width);
  }
  target = result.narrowed(width);
}

}  // namespace tare
