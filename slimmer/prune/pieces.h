// The parts of a library that pruning may blank. An atom ends wherever anything points, which is right for
// pricing, but code reaches the middle of a table from its start, so an atom with no reference may be in use.
// A piece is instead a whole object whose bounds are known by its shape. What is in no piece always stays.
#pragma once

#include <span>
#include <vector>

#include "analyzer/program/evidence.h"
#include "slimmer/prune/mentions.h"

namespace tare {

struct Piece {
  enum class Kind : uint8_t {
    code,
    text,       // one C string
    constants,  // never blanked, but a table of distances in it may keep other pieces
    object,     // a vtable, a type's description, a GOT slot or a kernel's registration
    // Relocated data between two objects. Whatever it is, it stays or goes as one.
    unknown,
  };

  uint64_t start;
  uint64_t end;
  Kind kind;
  bool is_bounded = true;  // false: code with no unwind record, or an object that may be part of a table
};

inline bool is_exception_section(std::string_view name) {
  return name.starts_with(".gcc_except_table") || name.starts_with(".ARM.extab");
}

inline Code code_of(const Program& program, const Piece& piece) {
  return {program, piece.start, slice(program.image->bytes_at(piece.start), 0, piece.end - piece.start)};
}

std::vector<Piece> cut_code(const Program& program, const std::vector<AddressRange>& functions);

// Appends the pieces of a section of constants, or of relocated data. `mentioned` is sorted, and so is
// `registrations`: the addresses of TensorFlow Lite's kernel variables.
void cut_constants(const Image& image, const Section& section, std::span<const uint64_t> mentioned,
                   std::vector<Piece>& pieces);
void cut_relocated_data(const Program& program, const Section& section, std::span<const uint64_t> mentioned,
                        std::span<const uint64_t> registrations, std::vector<Piece>& pieces);

}  // namespace tare
