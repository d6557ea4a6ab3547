#include "analyzer/cpu/target.h"

namespace tare {

const Target& target_of(Cpu cpu) {
  static constexpr Target unknown;
  switch (cpu) {
    case Cpu::arm64: return arm64_target;
    case Cpu::arm: return arm_target;
    case Cpu::x86_64: return x86_64_target;
    case Cpu::x86: return x86_target;
    case Cpu::other: break;
  }
  return unknown;
}

}  // namespace tare
