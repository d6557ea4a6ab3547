#pragma once

#include "analyzer/elf/image.h"

namespace tare {

// The file offset of .eh_frame, as the index at `index` (.eh_frame_hdr) gives it.
std::optional<uint64_t> find_unwind_table(const Image& image, Extent index);

// Fills image.unwind_records from the .eh_frame at `table`, whose size may be an upper bound, and returns the
// size that it really has. Throws Error at a bad record, keeping those before it.
uint64_t read_unwind_table(Image& image, Extent table, Extent index);

// A pointer in a record of .eh_frame. Offsets count from the start of that table.
struct FramePointer {
  uint64_t offset = 0;
  uint8_t encoding = 0;
  uint64_t target = 0;  // 0 if there is none
};

struct FrameRecord {
  Extent extent;
  uint64_t common = 0;   // the offset of its common record, which is its own if it is one
  FramePointer subject;  // its function, or a common record's personality routine
  uint64_t code_size = 0;
  FramePointer exception_table;
};

// All the records of the .eh_frame at `table`, in their order. Throws Error at a bad one.
std::vector<FrameRecord> read_frame_records(const Image& image, Extent table);

// The same as read_unwind_table(), from 32-bit ARM's .ARM.exidx.
void read_arm_unwind_index(Image& image, Extent index);

}  // namespace tare
