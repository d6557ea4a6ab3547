#pragma once

#include <optional>
#include <string>

#include "cli/command_line.h"
#include "slimmer/repack/signing.h"

namespace tare {

// The options of the commands that write a package.
struct SigningOptions {
  SigningKey key;
  std::string keystore_password_file;
  std::string key_password_file;
};

void add_signing_options(Command& command, SigningOptions& options);

// Nothing if no keystore was named. May ask for its password. Throws Error if `output` is a password file.
std::optional<SigningKey> signing_key(const SigningOptions& options, const std::string& output);

}  // namespace tare
