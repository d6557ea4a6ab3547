// zlib at level 9 defines the figure, but does 12 MB/s on machine code. libdeflate at a low level is ten
// times as fast, and its output is a few percent larger. So libdeflate measures everything, in parallel
// chunks, and a sample of windows that both compress measures the difference. Windows are drawn in proportion
// to the chunks' compressed sizes, and the sample grows until its standard error is well under the 1%
// allowed, or zlib may as well do it all.
#include "analyzer/package/download_size.h"

#define ZLIB_CONST
#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "analyzer/support/error.h"
#include "analyzer/support/per_thread.h"

namespace tare {
namespace {

constexpr uint64_t gzip_wrapper = 18;
constexpr uint64_t history = 32 << 10;  // how far back deflate looks for a match
constexpr uint64_t window = 32 << 10;
constexpr uint64_t chunk_size = 1 << 20;
constexpr size_t first_sample = 16;
constexpr double allowed_standard_error = 0.003;
// Beyond this ratio, block headers outweigh a window's data, and deflated data can be deflated again.
constexpr uint64_t repetitive_ratio = 16;

Bytes part(Bytes bytes, uint64_t start, uint64_t most) {
  return bytes.subspan(start, std::min<uint64_t>(most, bytes.size() - start));
}

Bytes history_before(Bytes bytes, uint64_t start) {
  return bytes.first(start).last(std::min(start, history));
}

uint64_t zlib_size(Bytes bytes, Bytes dictionary = {}) {
  z_stream stream{};
  if (deflateInit2(&stream, 9, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  if (!dictionary.empty()) deflateSetDictionary(&stream, dictionary.data(), dictionary.size());
  std::array<uint8_t, 1 << 15> discarded;
  uint64_t size = 0;
  for (int status = Z_OK; status == Z_OK; size += discarded.size() - stream.avail_out) {
    if (stream.avail_in == 0) {  // zlib counts input in 32 bits
      stream.next_in = bytes.data();
      stream.avail_in = std::min<uint64_t>(bytes.size(), 1 << 30);
      bytes = bytes.subspan(stream.avail_in);
    }
    stream.next_out = discarded.data();
    stream.avail_out = discarded.size();
    status = deflate(&stream, bytes.empty() ? Z_FINISH : Z_NO_FLUSH);
  }
  deflateEnd(&stream);
  return size;
}

template <int Level = 3>
uint64_t fast_size(Bytes bytes) {
  if (bytes.empty()) return 0;
  // Kept per thread: fresh pages for each call would cost a tenth of the time.
  const auto& compressor = per_thread([] {
    return std::shared_ptr<libdeflate_compressor>(allocated(libdeflate_alloc_compressor(Level)),
                                                  libdeflate_free_compressor);
  });
  auto& discarded = per_thread([&] {
    return std::vector<uint8_t>(libdeflate_deflate_compress_bound(compressor.get(), history + chunk_size));
  });
  return libdeflate_deflate_compress(compressor.get(), bytes.data(), bytes.size(), discarded.data(),
                                     discarded.size());
}

// libdeflate takes no dictionary, so its size for a part is what the part adds to the history before it.
uint64_t fast_size_of_part(Bytes bytes, uint64_t start, uint64_t most) {
  const Bytes before = history_before(bytes, start);
  const uint64_t with_part = fast_size(part(bytes, start - before.size(), before.size() + most));
  return with_part - std::min(fast_size(before), with_part - 1);
}

uint64_t zlib_size_of_part(Bytes bytes, uint64_t start, uint64_t most) {
  return zlib_size(part(bytes, start, most), history_before(bytes, start));
}

uint64_t sum_over(size_t count, Workers& workers, const std::function<uint64_t(size_t)>& term) {
  std::vector<uint64_t> terms(count);
  workers.for_each(count, [&](size_t i) { terms[i] = term(i); });
  return std::reduce(terms.begin(), terms.end());
}

uint64_t parts_in(uint64_t size, uint64_t part_size) {
  return (size + part_size - 1) / part_size;
}

uint64_t zlib_size_in_parallel(Bytes bytes, Workers& workers) {
  return sum_over(parts_in(bytes.size(), chunk_size), workers,
                  [&](size_t i) { return zlib_size_of_part(bytes, i * chunk_size, chunk_size); });
}

// By what fraction zlib's output is larger, judged from one window. `ends` are the running totals of the
// chunks' fast sizes. Multiples of the golden ratio spread evenly however many are taken.
double sample_difference(Bytes bytes, const std::vector<uint64_t>& ends, size_t draw) {
  const double position = std::fmod((draw + 0.5) * std::numbers::phi, 1.0) * ends.back();
  const size_t index = std::ranges::upper_bound(ends, static_cast<uint64_t>(position)) - ends.begin();
  const uint64_t begin = index == 0 ? 0 : ends[index - 1];
  const double weight = ends[index] - begin;
  const uint64_t windows = parts_in(part(bytes, index * chunk_size, chunk_size).size(), window);
  const uint64_t start =
      index * chunk_size + window * static_cast<uint64_t>((position - begin) / weight * windows);
  const double fast = fast_size_of_part(bytes, start, window);
  return (zlib_size_of_part(bytes, start, window) - fast) * windows / weight;
}

uint64_t estimate(Bytes bytes, std::vector<uint64_t>& fast_sizes, Workers& workers) {
  if (bytes.size() <= chunk_size) return zlib_size(bytes);
  std::vector<uint64_t> ends(parts_in(bytes.size(), chunk_size));
  workers.for_each(ends.size(),
                   [&](size_t i) { ends[i] = fast_size_of_part(bytes, i * chunk_size, chunk_size); });
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  if (ends.back() * repetitive_ratio < bytes.size()) return zlib_size(bytes);

  std::vector<double> differences;
  for (size_t count = first_sample; count * window < bytes.size() * 2 / 3; count += count / 2) {
    const size_t drawn = differences.size();
    differences.resize(count);
    workers.for_each(count - drawn,
                     [&](size_t i) { differences[drawn + i] = sample_difference(bytes, ends, drawn + i); });
    const double mean = std::accumulate(differences.begin(), differences.end(), 0.0) / count;
    double squares = 0;
    for (const double difference : differences) squares += (difference - mean) * (difference - mean);
    if (std::sqrt(squares / (count - 1) / count) <= allowed_standard_error) {
      std::adjacent_difference(ends.begin(), ends.end(), std::back_inserter(fast_sizes));
      return std::llround(ends.back() * (1 + mean));
    }
  }
  return zlib_size_in_parallel(bytes, workers);
}

// Well-deflated data shrinks by about a percent, so a sixteenth of each stretch tells how much.
uint64_t estimate_deflated(Bytes bytes, Workers& workers) {
  constexpr uint64_t stretch = 256 << 10;
  return sum_over(parts_in(bytes.size(), stretch), workers, [&](size_t i) {
    const uint64_t whole = part(bytes, i * stretch, stretch).size();
    const uint64_t sample = std::min(whole, stretch / 16);
    return zlib_size_of_part(bytes, i * stretch + (whole - sample) / 2, sample) * whole / sample;
  });
}

}  // namespace

Download measure_download(Bytes bytes, bool exact, Workers& workers) {
  Download download;
  download.bytes = gzip_wrapper + (exact ? zlib_size(bytes) : estimate(bytes, download.fast_sizes, workers));
  return download;
}

uint64_t download_size(Bytes bytes, bool exact, Workers& workers) {
  return measure_download(bytes, exact, workers).bytes;
}

// Each chunk's size is known, so of each only the lesser part is compressed: what goes, or what stays. What
// goes lies mostly together, so that is little.
uint64_t download_saving(Bytes bytes, const Download& download,
                         std::span<const std::pair<uint64_t, uint64_t>> gone, Workers& workers) {
  std::vector<uint8_t> going;
  std::vector<uint8_t> staying;
  uint64_t saved = 0;
  for (size_t index = 0; index < download.fast_sizes.size(); ++index) {
    const uint64_t first = index * chunk_size;
    const uint64_t last = first + part(bytes, first, chunk_size).size();
    const auto begin =
        std::ranges::upper_bound(gone, first, {}, [](const auto& range) { return range.second; });
    const auto end = std::ranges::lower_bound(gone, last, {}, [](const auto& range) { return range.first; });
    std::vector<uint64_t> borders{first};  // between them, stretches stay and go in turn
    uint64_t gone_bytes = 0;
    for (const auto& [start, stop] : std::span(begin, end)) {
      borders.insert(borders.end(), {std::max(start, first), std::min(stop, last)});
      gone_bytes += std::min(stop, last) - std::max(start, first);
    }
    borders.push_back(last);
    const bool mostly_goes = 2 * gone_bytes > last - first;
    if (mostly_goes) saved += download.fast_sizes[index];
    std::vector<uint8_t>& lesser = mostly_goes ? staying : going;
    for (size_t at = mostly_goes ? 0 : 1; at + 1 < borders.size(); at += 2)
      lesser.insert(lesser.end(), bytes.data() + borders[at], bytes.data() + borders[at + 1]);
  }
  const auto size_of = [&](Bytes parts) {
    constexpr uint64_t piece = chunk_size / 2;
    return sum_over(parts_in(parts.size(), piece), workers,
                    [&](size_t i) { return fast_size(part(parts, i * piece, piece)); });
  };
  saved += size_of(going);
  saved -= std::min(saved, size_of(staying));
  const double whole = std::reduce(download.fast_sizes.begin(), download.fast_sizes.end());
  return std::min<uint64_t>(std::llround(saved / whole * download.bytes), download.bytes);
}

// Past a few chunks, the fastest level measures everything, and an eighth of each chunk says how far off it
// is.
uint64_t code_download_size(Bytes bytes, Workers& workers) {
  constexpr int nearest_level = 6;  // to zlib's size
  const bool is_sampled = bytes.size() > 3 * chunk_size;
  return gzip_wrapper + sum_over(parts_in(bytes.size(), chunk_size), workers, [&](size_t i) {
           const Bytes whole = part(bytes, i * chunk_size, chunk_size);
           if (!is_sampled || whole.size() < chunk_size) return fast_size<nearest_level>(whole);
           const Bytes sample = whole.subspan(chunk_size / 2, chunk_size / 8);
           return fast_size<1>(whole) * fast_size<nearest_level>(sample) / fast_size<1>(sample);
         });
}

uint64_t share_of_download(const ZipArchive& archive, const ZipEntry& entry, uint64_t alone, bool exact,
                           Workers& workers) {
  if (entry.method == zip::stored) return alone - gzip_wrapper;
  const Bytes data = archive.file.bytes.subspan(entry.data_offset, entry.stored_bytes);
  return exact ? zlib_size(data) : estimate_deflated(data, workers);
}

uint64_t estimate_download_size(const ZipArchive& archive,
                                const std::vector<std::optional<uint64_t>>& entry_download_sizes,
                                Workers& workers) {
  const Bytes file = archive.file.bytes;
  if (file.size() <= chunk_size) return download_size(file, false, workers);

  uint64_t total = 0;
  std::vector<std::pair<uint64_t, uint64_t>> measured = {{file.size(), 0}};  // offset and size
  for (size_t i = 0; i < archive.entries.size(); ++i) {
    const ZipEntry& entry = archive.entries[i];
    const std::optional<uint64_t> alone = entry_download_sizes[i];
    // A small entry shares history with its neighbours, so its own figure does not carry over.
    if (!alone || entry.stored_bytes < 8 * history) continue;
    if (entry.method == zip::stored) {
      total += *alone - gzip_wrapper;
    } else if (entry.stored_bytes < *alone + *alone / 10 && entry.bytes < *alone * repetitive_ratio) {
      total += estimate_deflated(file.subspan(entry.data_offset, entry.stored_bytes), workers);
    } else {
      continue;
    }
    measured.emplace_back(entry.data_offset, entry.stored_bytes);
  }
  if (total == 0) return download_size(file, false, workers);

  std::ranges::sort(measured);
  std::vector<uint8_t> rest;
  uint64_t cursor = 0;
  for (const auto& [offset, size] : measured) {
    rest.insert(rest.end(), file.begin() + cursor, file.begin() + offset);
    cursor = offset + size;
  }
  return total + download_size(rest, false, workers);
}

}  // namespace tare
