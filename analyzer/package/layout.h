// What the names inside a package mean. Files are recognised by content; names only say what kind of
// package holds them, and what was lost when one cannot be read.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/ml/model.h"
#include "analyzer/package/kinds.h"
#include "analyzer/package/zip.h"

namespace tare {

InputKind package_kind(const ZipArchive& archive);

// Entry::category of the file `name` in a package of this kind; `unplaced` if that is no Android package.
Category category_in(InputKind kind, std::string_view name);

// The ABI whose folder holds the file `name`, in a package of this kind; empty if none does.
std::string abi_in(InputKind kind, std::string_view name);

constexpr std::string_view abi_folders[] = {"arm64-v8a", "armeabi-v7a", "x86_64", "x86",
                                            "riscv64",   "armeabi",     "mips",   "mips64"};

bool is_android_abi(std::string_view name);

// A package's manifest, or that of a bundle's module.
bool is_manifest(std::string_view name);

// The manifest that speaks for a whole package: a bundle's is its base module's.
bool is_main_manifest(std::string_view name);

// A bundle's debug symbols and mapping files, which no device receives.
bool is_bundle_metadata(std::string_view name);

bool is_named_like_dex(std::string_view name);
bool is_named_like_library(std::string_view path);
bool is_named_like_archive(std::string_view path);

// For a file that could not be opened: an unreadable model, if its name or place suggests one.
std::optional<Model> suspected_model(const std::string& path, uint64_t bytes);

}  // namespace tare
