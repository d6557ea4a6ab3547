#include "analyzer/cpu/x86/operands.h"

#include <array>

#include "analyzer/cpu/x86/x86.h"

namespace tare {
namespace {

constexpr unsigned parts_per_vector = 4;

// Capstone's names for each general register, in the order of their numbers.
constexpr x86_reg first_registers[8][5] = {
    {X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH},
    {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH},
    {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH},
    {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH},
    {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL},
    {X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL},
    {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
    {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL},
};

constexpr auto slot_by_name = [] {
  std::array<Slot, X86_REG_ENDING> table{};
  table.fill(slots::unknown);
  for (Slot number = 0; number < 8; ++number) {
    for (const x86_reg name : first_registers[number]) table[name] = number;
    for (const x86_reg first : {X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B})
      table[first + number] = 8 + number;
  }
  for (Slot number = 0; number < 16; ++number) {
    table[X86_REG_XMM0 + number] = table[X86_REG_YMM0 + number] =
        slots::first_vector + parts_per_vector * number;
  }
  table[X86_REG_INVALID] = slots::zero;
  return table;
}();

bool is_second_byte(x86_reg name) {
  return name == X86_REG_AH || name == X86_REG_BH || name == X86_REG_CH || name == X86_REG_DH;
}

}  // namespace

CallingConvention x86_64_convention() {
  using namespace x86;
  return {{destination, source, data, counter, 8, 9},
          accumulator,
          data,
          stack_pointer,
          {},
          {},
          {3, frame_pointer, 12, 13, 14, 15},
          slots::first_vector,
          slots::first_vector};
}

CallingConvention x86_convention() {
  using namespace x86;
  return {{}, accumulator,       data, stack_pointer, {}, {}, {3, frame_pointer, source, destination},
          {}, slots::float_stack};
}

bool X86Operands::is_vector(unsigned index) const {
  return index < count() && (*this)[index].type == X86_OP_REG && width(index) >= 16;
}

bool X86Operands::are_same_register(unsigned first, unsigned second) const {
  return (*this)[first].type == X86_OP_REG && (*this)[second].type == X86_OP_REG &&
         (*this)[first].reg == (*this)[second].reg;
}

Slot X86Operands::address(unsigned index) const {
  const x86_op_mem& memory = (*this)[index].mem;
  if (memory.base == X86_REG_RIP) return out_.nearby(instruction_.address + instruction_.size + memory.disp);
  Slot sum = slot_by_name[memory.base];
  if (memory.index != X86_REG_INVALID) {
    sum =
        out_.apply(Operation::add, word_, sum,
                   out_.apply_constant(Operation::multiply, word_, slot_by_name[memory.index], memory.scale));
  }
  if (memory.segment == X86_REG_FS || memory.segment == X86_REG_GS)
    sum = out_.apply(Operation::add, word_, sum, slots::thread_pointer);
  return memory.disp == 0 ? sum : out_.apply_constant(Operation::add, word_, sum, memory.disp);
}

Slot X86Operands::read(unsigned index, unsigned part) const {
  const cs_x86_op& operand = (*this)[index];
  if (index >= count()) return slots::unknown;
  if (operand.type == X86_OP_IMM) return out_.constant(operand.imm);
  if (8 * part >= operand.size) return slots::zero;
  const unsigned size = std::min(operand.size - 8 * part, 8U);
  if (operand.type == X86_OP_MEM) return out_.load(size, address(index), 8 * part);
  const Slot slot = slot_by_name[operand.reg];
  if (slot == slots::unknown) return slot;
  return is_second_byte(operand.reg) ? out_.extract_bits(slot, 8, 8) : out_.copy(slot + part, size);
}

void X86Operands::write_register(Slot target, unsigned size, Slot value) const {
  if (size >= 4) return out_.assign(target, value, std::min(size, 8U));
  out_.assign(target, out_.insert_bits(target, value, 0, 8 * size));
}

void X86Operands::write(unsigned index, Slot value, unsigned part) const {
  const cs_x86_op& operand = (*this)[index];
  if (8 * part >= operand.size) return;
  if (operand.type == X86_OP_MEM) {
    return out_.store(std::min(operand.size - 8 * part, 8U), address(index), 8 * part, value);
  }
  if (operand.type != X86_OP_REG || slot_by_name[operand.reg] >= slots::is_equal) return;
  const Slot slot = slot_by_name[operand.reg];
  if (is_second_byte(operand.reg)) return out_.assign(slot, out_.insert_bits(slot, value, 8, 8));
  write_register(slot + part, operand.size, value);
}

}  // namespace tare
