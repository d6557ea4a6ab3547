#pragma once

#include "analyzer/package/zip.h"
#include "analyzer/support/bytes.h"
#include "analyzer/support/workers.h"

namespace tare {

// The size of `bytes` under gzip at level 9, which is how APK Analyzer defines a download size: to the byte
// if `exact`, otherwise a fast estimate within 1%. The thread count never changes the result.
uint64_t download_size(Bytes bytes, bool exact, Workers& workers);

struct Download {
  uint64_t bytes = 0;
  std::vector<uint64_t> fast_sizes;  // of each chunk, that the estimate came from; none if it is exact
};

// The same, with what it takes to estimate the size of a copy that lacks some parts.
Download measure_download(Bytes bytes, bool exact, Workers& workers);

// How much less that copy is to download. `gone` are ranges of offsets, in order. `fast_sizes` is not empty.
uint64_t download_saving(Bytes bytes, const Download& download,
                         std::span<const std::pair<uint64_t, uint64_t>> gone, Workers& workers);

// The size by libdeflate alone, in half the time: within 1% on machine code, but up to 5% off on other data.
uint64_t code_download_size(Bytes bytes, Workers& workers);

// The same estimate for a whole archive, reusing the download sizes of its entries, where known.
uint64_t estimate_download_size(const ZipArchive& archive,
                                const std::vector<std::optional<uint64_t>>& entry_download_sizes,
                                Workers& workers);

// What an entry's data adds to its archive's download size, given the entry's own.
uint64_t share_of_download(const ZipArchive& archive, const ZipEntry& entry, uint64_t alone, bool exact,
                           Workers& workers);

}  // namespace tare
