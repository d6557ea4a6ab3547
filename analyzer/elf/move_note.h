// A second note in the section of prune_note.h, in a library whose code was moved. It leads back to the
// original's addresses, so that the original's symbols can explain a crash.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "analyzer/elf/address_map.h"
#include "analyzer/elf/image.h"

namespace tare {

struct MoveNote {
  std::string original_build_id;  // as Image::build_id
  AddressMap to_original;
};

// Nothing if there is none. Throws Error if it is damaged.
std::optional<MoveNote> read_move_note(const Image& image);

std::string write_move_note(const MoveNote& note);

// What a new build id is made of.
std::array<uint8_t, 16> hash_of_file(Bytes file);

}  // namespace tare
