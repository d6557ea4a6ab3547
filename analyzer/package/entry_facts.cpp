#include "analyzer/package/entry_facts.h"

#include "analyzer/ml/model_names.h"
#include "analyzer/package/file_type.h"
#include "analyzer/package/layout.h"
#include "analyzer/support/error.h"

namespace tare {

std::shared_ptr<const EntryFacts> read_entry_facts(std::string_view name, std::string_view type,
                                                   Bytes content) {
  if (type == lfs_pointer || (type == web_page && parse_model_name(name).format != nullptr)) {
    if (const auto stray = describe_stray_file(content)) throw Error("it is {}", *stray);
  }
  EntryFacts facts;
  if (is_manifest(name)) {
    facts.manifest = read_manifest(content);
  } else if (type == "dex") {
    facts.java = read_dex(content);
  } else if (type == "class") {
    facts.java = read_class_file(content);
  } else if (name == "BundleConfig.pb") {
    facts.bundle_config = read_bundle_config(content);
  } else if (name == "toc.pb") {
    facts.split_table = read_split_table(content);
  } else {
    return nullptr;
  }
  return std::make_shared<const EntryFacts>(std::move(facts));
}

}  // namespace tare
