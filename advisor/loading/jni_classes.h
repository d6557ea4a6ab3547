#pragma once

#include <string>
#include <vector>

#include "analyzer/inventory.h"
#include "analyzer/package/java_code.h"

namespace tare {

// The classes of its own packages that a JNI library names, and that none of these DEX files defines:
// "a.b.C".
std::vector<std::string> missing_jni_classes(const Library& library,
                                             const std::vector<const JavaCode*>& dex_files);

}  // namespace tare
