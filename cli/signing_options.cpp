#include "cli/signing_options.h"

#include "analyzer/output/output.h"
#include "analyzer/support/error.h"
#include "analyzer/support/host.h"
#include "analyzer/support/mapped_file.h"
#include "cli/terminal.h"

namespace tare {
namespace {

// The first line of the file, or else the variable; empty if there is neither.
std::string read_password(const std::string& file, const char* variable) {
  if (file.empty()) return environment_variable(variable).value_or("");
  const Blob content = map_file(file);
  std::string_view text = as_text(content.bytes);
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  return std::string(text.substr(0, text.find_first_of("\r\n")));
}

}  // namespace

void add_signing_options(Command& command, SigningOptions& options) {
  command.option("--keystore", options.key.keystore, "Sign the result with a key from this keystore");
  command.option("--key-alias", options.key.alias, "That key; needed for a bundle, or if there are several");
  command.option("--keystore-password-file", options.keystore_password_file,
                 "A file with the keystore's password; otherwise TARE_KEYSTORE_PASSWORD, or a prompt");
  command.option("--key-password-file", options.key_password_file,
                 "A file with the key's password; otherwise TARE_KEY_PASSWORD, or the keystore's");
}

std::optional<SigningKey> signing_key(const SigningOptions& options, const std::string& output) {
  SigningKey key = options.key;
  if (key.keystore.empty()) {
    if (key.alias.empty() && options.keystore_password_file.empty() && options.key_password_file.empty())
      return std::nullopt;
    throw Error("signing needs --keystore");
  }
  refuse_to_replace(output, {options.keystore_password_file, options.key_password_file});
  key.keystore_password = read_password(options.keystore_password_file, keystore_password_variable);
  key.key_password = read_password(options.key_password_file, key_password_variable);
  if (key.keystore_password.empty() && is_terminal(stdin))
    key.keystore_password = ask_for_secret("Keystore password: ");
  if (key.keystore_password.empty()) {
    throw Error("no keystore password: set {}, or pass --keystore-password-file", keystore_password_variable);
  }
  return key;
}

}  // namespace tare
