#include "analyzer/elf/debug_files.h"

#include <libdeflate.h>

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "analyzer/elf/decompress.h"
#include "analyzer/elf/dwarf.h"
#include "analyzer/package/directory.h"
#include "analyzer/package/zip.h"
#include "analyzer/read_library.h"
#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"
#include "analyzer/support/sorted_set.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

constexpr size_t unasked = SIZE_MAX;

Bytes section_named(const Image& image, std::string_view name) {
  const auto found = std::ranges::find(image.sections, name, &Section::name);
  return found == image.sections.end() ? Bytes() : image.bytes_of(*found);
}

// With no build id, either the library names its debug file's checksum, or the two have the same code.
bool is_same_link(const Image& library, const Image& debug) {
  if (library.abi != debug.abi || library.build_id != debug.build_id) return false;
  if (!library.build_id.empty()) return true;
  const Bytes link = section_named(library, ".gnu_debuglink");
  const Bytes file = debug.file.bytes;
  if (link.size() > 4 &&
      load<uint32_t>(link, link.size() - 4) == libdeflate_crc32(0, file.data(), file.size()))
    return true;
  const auto code = std::ranges::find(debug.sections, ".text", &Section::name);
  if (code == debug.sections.end() || code->file_size == 0) return false;
  return as_text(library.bytes_at(code->address)).starts_with(as_text(debug.bytes_of(*code)));
}

std::string describe_id(const std::string& build_id) {
  return build_id.empty() ? "none" : build_id;
}

void add_symbols(Image& image, const Image& source) {
  image.symbols = source.symbols;
  for (Symbol& symbol : image.symbols) symbol.record = {};
  image.name_sources.push_back(source.file);
}

}  // namespace

DebugFiles::DebugFiles(const std::vector<std::string>& paths, const std::vector<Input>& inputs) {
  for (const std::string& path : paths) {
    const size_t source = sources_.size();
    sources_.push_back({path});
    if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) {
      add_file(path, source);
      continue;
    }
    std::vector<Diagnostic> unreadable;
    for (const ListedFile& file : list_directory(path, unreadable)) {
      const std::filesystem::path inside = std::filesystem::path(path) / file.name;
      if (file.name.ends_with("debug-symbols.zip")) {
        add_file(inside.string(), source);
      } else if (!file.name.ends_with(".o")) {
        candidates_.push_back({file.name, source, [inside] { return map_file(inside); }});
      }
    }
  }
  for (const Input& input : inputs) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(input.path, ignored)) continue;
    if (input.kind == InputKind::aab)
      add_file(input.path, unasked, "BUNDLE-METADATA/com.android.tools.build.debugsymbols/");
    if (input.kind == InputKind::library) bare_libraries_.push_back(input.path);
  }
}

void DebugFiles::add_file(const std::string& path, size_t source, std::string_view folder_in_zip) {
  const Blob file = map_file(path);
  if (is_elf(file.bytes)) return candidates_.push_back({path, source, [file] { return Blob(file); }});
  try {
    if (!ends_like_zip(file.bytes)) throw Error("it is neither an ELF file nor a ZIP of debug symbols");
    const auto archive = std::make_shared<const ZipArchive>(read_zip(file));
    for (const ZipEntry& entry : archive->entries) {
      if (entry.is_directory() || !entry.name.starts_with(folder_in_zip)) continue;
      candidates_.push_back({entry.name, source, [archive, &entry] { return unpack(*archive, entry); }});
    }
  } catch (const Error& error) {
    throw Error("{}: {}", path, error.what());
  }
}

std::shared_ptr<const Image> DebugFiles::try_candidate(Candidate& candidate, const Image& image) {
  if (candidate.is_useless || candidate.build_id.value_or(image.build_id) != image.build_id) return nullptr;
  Source unowned;
  Source& source = candidate.source == unasked ? unowned : sources_[candidate.source];
  try {
    const Blob file = candidate.open();
    candidate.is_useless = !is_elf(file.bytes);
    if (candidate.is_useless) return nullptr;
    auto debug = std::make_shared<const Image>(read_image(file));
    candidate.build_id = debug->build_id;
    if (!is_same_link(image, *debug)) {
      if (source.complaint.empty())
        source.complaint =
            fmt::format("the build id of {} is {}", base_name(candidate.name), describe_id(debug->build_id));
      return nullptr;
    }
    if (debug->symbols.empty() && !has_dwarf(*debug)) throw Error("it is stripped too");
    source.is_used = true;
    return debug;
  } catch (const Error& error) {
    candidate.is_useless = true;
    source.complaint = fmt::format("{}: {}", base_name(candidate.name), error.what());
    return nullptr;
  }
}

std::shared_ptr<const Image> DebugFiles::find(const std::string& path, const Image& image) {
  wanted_ids_.push_back(describe_id(image.build_id));
  const std::string_view linked = c_string_at(section_named(image, ".gnu_debuglink"), 0);
  if (!linked.empty() && std::ranges::count(bare_libraries_, path) != 0) {
    const std::filesystem::path beside = std::filesystem::path(path).parent_path() / base_name(linked);
    if (std::error_code ignored; std::filesystem::is_regular_file(beside, ignored))
      candidates_.push_back({beside.string(), unasked, [beside] { return map_file(beside); }});
  }

  // Each may be a gigabyte to unpack, so the likeliest are opened first, and the search ends at the first
  // that has DWARF or the library's name.
  const auto is_namesake = [&](const Candidate& each) {
    return base_name(each.name).starts_with(base_name(path));
  };
  std::vector<size_t> order(candidates_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) {
    return std::pair(is_namesake(candidates_[i]),
                     candidates_[i].name.find(image.abi + "/") != std::string::npos);
  });
  std::shared_ptr<const Image> best;
  for (const size_t i : order) {
    if (best && !is_namesake(candidates_[i])) break;
    std::shared_ptr<const Image> debug = try_candidate(candidates_[i], image);
    if (debug && has_dwarf(*debug)) return debug;
    if (debug && !best) best = std::move(debug);
  }
  return best;
}

std::vector<Diagnostic> DebugFiles::unused() const {
  std::vector<Diagnostic> diagnostics;
  for (const Source& source : sources_) {
    // One that was never opened lost only to a file that came before it.
    const auto is_unopened = [&](const Candidate& each) {
      return each.source == static_cast<size_t>(&source - sources_.data()) && !each.build_id &&
             !each.is_useless;
    };
    if (source.is_used || wanted_ids_.empty() || std::ranges::any_of(candidates_, is_unopened)) continue;
    diagnostics.push_back(
        {source.path, fmt::format("it matches no library ({}; wanted: {})",
                                  source.complaint.empty() ? "it holds no ELF file" : source.complaint,
                                  join_some(sorted_set(wanted_ids_), 3))});
  }
  return diagnostics;
}

NamedImage add_names(const std::string& path, const std::shared_ptr<const Image>& image, DebugFiles* files,
                     std::vector<Diagnostic>& diagnostics) {
  NamedImage named{image, files == nullptr || image->is_object ? nullptr : files->find(path, *image)};
  const Bytes packed = section_named(*image, ".gnu_debugdata");
  const bool debug_has_more = named.debug && named.debug->symbols.size() > image->symbols.size();
  if (!debug_has_more && (packed.empty() || !image->symbols.empty())) return named;
  try {
    Image copy = *image;
    if (debug_has_more) {
      add_symbols(copy, *named.debug);
    } else {
      add_symbols(copy, read_image(decompress_xz(packed)));
    }
    named.image = std::make_shared<const Image>(std::move(copy));
  } catch (const Error& error) {
    diagnostics.push_back(
        {path, fmt::format("the names in its .gnu_debugdata cannot be read: {}", error.what())});
  }
  return named;
}

}  // namespace tare
