#include "slimmer/verify/place_files.h"

#include <algorithm>
#include <set>

#include "advisor/needs/neighbours.h"
#include "analyzer/elf/image.h"
#include "analyzer/output/output.h"
#include "analyzer/package/unpack_budget.h"
#include "analyzer/package/zip.h"
#include "analyzer/support/mapped_file.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view archive_mark = "!/";

std::string_view folder_of(std::string_view path) {
  return path.substr(0, path.size() - base_name(path).size());
}

bool is_on_disk(const std::string& location) {
  std::error_code ignored;
  return fs::is_regular_file(location, ignored);
}

// A file's path from the current folder, through any archives.
std::string location_of(const Inventory& inventory, const std::string& path) {
  const auto entry = std::ranges::find(inventory.entries, path, &Entry::path);
  if (entry == inventory.entries.end()) return path;
  const Input& input = inventory.inputs[entry->input];
  if (input.kind == InputKind::library || input.kind == InputKind::model) return path;
  return fmt::format("{}{}{}", input.path, input.kind == InputKind::directory ? "/" : archive_mark, path);
}

// Nothing if an archive on the way has no such entry.
std::optional<Blob> read_from_archives(const std::string& location, const Limits& limits) {
  size_t end = location.find(archive_mark);
  while (end != std::string::npos && !is_on_disk(location.substr(0, end)))
    end = location.find(archive_mark, end + 1);
  if (end == std::string::npos) return std::nullopt;
  Blob file = map_file(location.substr(0, end));
  const uint64_t budget = unpack_budget(file.bytes.size(), limits);
  while (end != std::string::npos) {
    const size_t start = end + archive_mark.size();
    end = location.find(archive_mark, start);
    const ZipArchive archive = read_zip(file);
    const auto entry =
        std::ranges::find(archive.entries, location.substr(start, end - start), &ZipEntry::name);
    if (entry == archive.entries.end()) return std::nullopt;
    if (!share_budget(archive.entries, budget)[entry - archive.entries.begin()]) refuse_to_unpack();
    file = unpack(archive, *entry);
  }
  return file;
}

// Returns why not, if the weights cannot be put into `folder`.
std::string unpack_weights(const std::string& model_location, const std::string& name, const Limits& limits,
                           const fs::path& folder) {
  const fs::path relative = fs::path(name).lexically_normal();
  if (relative.is_absolute() || !relative.has_filename() || *relative.begin() == "..")
    return fmt::format("its weights are in {}, which is no file in the model's own folder", name);
  std::optional<Blob> weights;
  try {
    weights = read_from_archives(std::string(folder_of(model_location)) + relative.string(), limits);
  } catch (const Error& error) {
    return fmt::format("its weights in {} cannot be unpacked: {}", name, error.what());
  }
  if (!weights) return fmt::format("its weights are in {}, which is not beside it", name);
  write_file(folder / relative, weights->bytes);
  return {};
}

// One in the same folder comes first, but a bundle's other modules serve too.
const Library* find_needed(const Inventory& inventory, const Library& user, std::string_view name) {
  const Library* found = nullptr;
  for (const Library* other : neighbours_of(inventory, user)) {
    if (base_name(other->path) == name && (!found || folder_of(other->path) == folder_of(user.path)))
      found = other;
  }
  return found;
}

}  // namespace

LibraryFile place_library(const Inventory& inventory, const Library& library, const fs::path& folder) {
  LibraryFile file{location_of(inventory, library.path), library.abi, library.android};
  if (is_on_disk(file.path.string())) return file;
  file.path = folder / base_name(library.path);
  std::set<std::string_view> names = {base_name(library.path)};
  for (std::vector<const Library*> pending = {&library}; !pending.empty();) {
    const Library& next = *pending.back();
    pending.pop_back();
    write_file(folder / base_name(next.path), next.image->file.bytes);
    for (const std::string_view name : next.image->needed) {
      const Library* needed = find_needed(inventory, next, name);
      if (needed && names.insert(name).second) pending.push_back(needed);
    }
  }
  return file;
}

LibraryFile place_replacement(const LibraryFile& original, Bytes content, const fs::path& folder) {
  LibraryFile file = original;
  file.path = folder / original.path.filename();
  if (!original.binding.empty()) file.binding = folder / original.binding.filename();
  write_file(file.path, content);
  std::error_code ignored;
  for (const auto& beside : fs::directory_iterator(fs::absolute(original.path).parent_path(), ignored)) {
    const fs::path link = folder / beside.path().filename();
    if (link.filename().string().find(".so") == std::string::npos) continue;
    std::error_code refused;  // as Windows does to most users
    fs::create_symlink(beside.path(), link, refused);
    if (refused && !fs::exists(link, ignored)) fs::copy_file(beside.path(), link, ignored);
  }
  return file;
}

std::vector<fs::path> files_loaded_with(const fs::path& library) {
  std::vector<fs::path> files = {library};
  for (size_t i = 0; i < files.size(); ++i) {
    try {
      const Image image = read_image(map_file(files[i]));
      for (const std::string_view name : image.needed) {
        const fs::path file = library.parent_path() / base_name(name);
        if (std::ranges::count(files, file) == 0) files.push_back(file);
      }
    } catch (const Error&) {
      continue;  // the system's, or one that the loader will complain of
    }
  }
  return files;
}

ModelFile place_model(const Inventory& inventory, const Model& model, const Limits& limits,
                      const fs::path& folder) {
  const std::string location = model.is_given ? model.path : location_of(inventory, model.path);
  if (is_on_disk(location)) return {location};
  ModelFile file{folder / ".tare-model"};
  for (const auto& [name, size] : model.external_files) {
    if (file.obstacle.empty()) file.obstacle = unpack_weights(location, name, limits, folder);
  }
  write_file(file.path, model.file.bytes);
  return file;
}

}  // namespace tare
