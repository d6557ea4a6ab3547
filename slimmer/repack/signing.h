#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/package/kinds.h"
#include "analyzer/package/zip.h"

namespace tare {

inline constexpr const char* keystore_password_variable = "TARE_KEYSTORE_PASSWORD";
inline constexpr const char* key_password_variable = "TARE_KEY_PASSWORD";

struct SigningKey {
  std::string keystore;
  std::string alias;  // may be empty for an APK, if the keystore has one key
  std::string keystore_password;
  std::string key_password;    // empty: the keystore's
  std::optional<int> min_sdk;  // for an APK whose manifest apksigner cannot read
};

// Whether the entry is part of a signature or digest list that no longer holds once the package changes.
bool is_signature_entry(const ZipArchive& archive, InputKind kind, std::string_view name);

// apksigner for an APK, jarsigner for a bundle. Throws Error if this kind takes no signature, or the tool,
// the keystore or a needed alias is missing.
std::filesystem::path find_signer(InputKind kind, const SigningKey& key);

// The tool's complaint if it fails. Passwords reach it through its environment, never its command line.
std::optional<std::string> sign_package(const std::filesystem::path& signer, const SigningKey& key,
                                        const std::filesystem::path& input,
                                        const std::filesystem::path& output);

}  // namespace tare
