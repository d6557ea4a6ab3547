// A second reading of the code, for pruning. The scanners aim at the exact set of references, and may miss
// one where a compiler did something rare. These readers may instead name addresses that the code never uses,
// which only keeps a few more bytes. Pruning follows both.
#pragma once

#include <vector>

#include "analyzer/program/program.h"

namespace tare {

// The instruction at `site` may use any of the `size` bytes at `target`.
struct Mention {
  uint64_t site;
  uint64_t target;
  uint64_t size = 1;
};

// A function, or a stretch of code that may be one.
struct Code {
  const Program& program;
  uint64_t address;
  Bytes bytes;

  uint64_t end() const { return address + bytes.size(); }
  bool holds(uint64_t target) const { return target - address < bytes.size(); }
  bool starts_an_atom(uint64_t target) const {
    const uint32_t atom = program.atom_at(target);
    return atom != no_atom && program.address_of(atom) == target;
  }
};

struct CodeReader {
  void (*find_mentions)(const Code& code, std::vector<Mention>& mentions);
  // Whether its last instruction, before any padding, surely does not lead on to the next.
  bool (*stops)(const Code& code);
  bool (*is_padding)(Bytes bytes);
};

extern const CodeReader arm64_code_reader, arm_code_reader, x86_64_code_reader, x86_code_reader;

inline const CodeReader& reader_for(Cpu cpu) {
  if (cpu == Cpu::arm64) return arm64_code_reader;
  if (cpu == Cpu::arm) return arm_code_reader;
  return cpu == Cpu::x86 ? x86_code_reader : x86_64_code_reader;
}

}  // namespace tare
