// Drives an x86_64 Android library as an app does: from a JVM, through the runtime's own Java classes.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/inventory.h"
#include "slimmer/verify/launch.h"

namespace tare {

constexpr std::string_view jvm_abi = "x86_64";

// The library that has the JNI functions of this one's runtime: itself, or one that links to it. Null if
// none.
const Library* find_binding(const Inventory& inventory, const Library& library);

// Puts that library beside `file`, which place_library() gave for this `folder`. False if there is none.
bool place_binding(const Inventory& inventory, const Library& library, LibraryFile& file,
                   const std::filesystem::path& folder);

// The classes of the inputs that are AARs, and then those of `classpath`, which names JARs, AARs and their
// folders. Throws Error if one of those is neither.
std::vector<Blob> read_jars(const Inventory& inventory, const std::vector<std::string>& classpath);

// A runtime's Java driver, compiled against those classes.
struct JavaDriver {
  std::string obstacle;  // if not empty, why there is none
  std::filesystem::path java;
  std::filesystem::path folder;
  std::string classpath;  // from a link to that folder
};

// `folder` must outlive the result.
JavaDriver compile_driver(const Library& library, const std::vector<Blob>& jars,
                          const std::filesystem::path& folder);

// As launch(), on the graphs and inputs of an `earlier` run that had Job::records_inputs.
Run launch_java(const JavaDriver& driver, const LibraryFile& library, const Job& job, const Run& earlier);

// Changes whenever the JDK does.
std::string describe_java();

}  // namespace tare
