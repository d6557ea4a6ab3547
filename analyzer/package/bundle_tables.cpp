#include "analyzer/package/bundle_tables.h"

#include "analyzer/support/error.h"
#include "analyzer/support/protobuf.h"

namespace tare {
namespace {

using namespace protobuf;

// Keys in bundletool's config.proto and commands.proto.
enum ConfigKey { config_optimizations = nested(2), config_compression = nested(3) };
enum CompressionKey { compression_glob = nested(1) };
enum OptimizationsKey { optimizations_libraries = nested(2) };
enum LibrariesKey { libraries_enabled = number(1), libraries_alignment = number(2) };
enum ResultKey { result_variant = nested(1), result_slice_set = nested(3) };
enum VariantKey { variant_set = nested(2), variant_number = number(3) };
enum SetKey { set_apk = nested(2) };
enum ApkKey { apk_path = nested(2), apk_split_metadata = nested(3) };

enum Alignment { alignment_4k = 1, alignment_64k = 3 };

}  // namespace

BundleConfig read_bundle_config(Bytes file) try {
  const pbf_reader message = message_in(as_text(file));
  BundleConfig config;
  for (pbf_reader reader = first_message(message, config_compression); seek(reader, compression_glob);)
    config.uncompressed_globs.emplace_back(text_of(reader));
  const pbf_reader libraries =
      first_message(first_message(message, config_optimizations), optimizations_libraries);
  if (first_number(libraries, libraries_enabled) != 0) {
    const int64_t alignment = first_number(libraries, libraries_alignment);
    // Left unset, it is 16 KB from bundletool 1.17 on, and it is Play's bundletool that makes the APKs.
    config.library_alignment = alignment == alignment_64k ? 65536 : alignment == alignment_4k ? 4096 : 16384;
  }
  return config;
} catch (const protozero::exception&) {
  throw Error("it is no bundle configuration");
}

SplitTable read_split_table(Bytes file) try {
  const pbf_reader message = message_in(as_text(file));
  SplitTable table;
  int64_t newest = 0;
  for (const pbf_reader& variant : all_messages(message, result_variant)) {
    std::vector<std::string> paths;
    for (const pbf_reader& set : all_messages(variant, variant_set)) {
      for (const pbf_reader& apk : all_messages(set, set_apk)) {
        if (has_field(apk, apk_split_metadata)) paths.emplace_back(first_text(apk, apk_path));
      }
    }
    const int64_t rank = first_number(variant, variant_number);
    if (paths.empty() || rank < newest) continue;
    newest = rank;
    table.newest_splits = std::move(paths);
  }
  if (table.newest_splits.empty()) return table;
  for (const pbf_reader& set : all_messages(message, result_slice_set)) {
    for (const pbf_reader& apk : all_messages(set, set_apk))
      table.newest_splits.emplace_back(first_text(apk, apk_path));
  }
  return table;
} catch (const protozero::exception&) {
  throw Error("it is no table of APKs");
}

}  // namespace tare
