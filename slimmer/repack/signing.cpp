#include "slimmer/repack/signing.h"

#include <algorithm>

#include "analyzer/support/error.h"
#include "analyzer/support/host.h"
#include "analyzer/support/spelling.h"
#include "analyzer/support/text.h"
#include "slimmer/process/process.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view signature_folder = "meta-inf/";

bool is_jar_signature(std::string_view path) {
  const std::string name = lower_case(path);
  if (name != std::string(signature_folder).append(base_name(name))) return false;
  return base_name(name).starts_with("sig-") || name.ends_with(".sf") || name.ends_with(".rsa") ||
         name.ends_with(".dsa") || name.ends_with(".ec");
}

// The SDK keeps apksigner off the PATH, in a folder for each version.
std::optional<fs::path> newest_in_android_sdk(std::string_view tool) {
  std::optional<fs::path> newest;
  for (const fs::path& sdk : android_sdk_folders()) {
    std::error_code absent;
    for (const auto& version : fs::directory_iterator(sdk / "build-tools", absent)) {
      const auto program = find_program((version.path() / tool).string());
      if (program && (!newest || *newest < *program)) newest = program;
    }
  }
  return newest;
}

std::vector<std::string> apksigner_arguments(const SigningKey& key, const fs::path& input,
                                             const fs::path& output) {
  std::vector<std::string> words = {"sign",
                                    "--ks",
                                    fs::absolute(key.keystore).string(),
                                    "--ks-pass",
                                    fmt::format("env:{}", keystore_password_variable),
                                    "--key-pass",
                                    fmt::format("env:{}", key_password_variable)};
  if (!key.alias.empty()) words.insert(words.end(), {"--ks-key-alias", key.alias});
  if (key.min_sdk) words.insert(words.end(), {"--min-sdk-version", std::to_string(*key.min_sdk)});
  words.insert(words.end(), {"--out", output.string(), input.string()});
  return words;
}

std::vector<std::string> jarsigner_arguments(const SigningKey& key, const fs::path& input,
                                             const fs::path& output) {
  return {"-keystore",      fs::absolute(key.keystore).string(),
          "-storepass:env", keystore_password_variable,
          "-keypass:env",   key_password_variable,
          "-signedjar",     output.string(),
          input.string(),   key.alias};
}

// A Java tool's words, without its stack trace.
std::string complaint_of(const ProcessResult& result) {
  const std::string output = result.err + result.out;
  std::vector<std::string> lines;
  for (const std::string_view line : split(output, '\n')) {
    if (!trim(line).empty() && !line.starts_with('\t')) lines.push_back(printable(trim(line)));
  }
  return join(lines, "; ");
}

}  // namespace

bool is_signature_entry(const ZipArchive& archive, InputKind kind, std::string_view name) {
  if (is_jar_signature(name)) return true;
  if (kind != InputKind::apk && kind != InputKind::aab) return false;
  if (lower_case(name) == std::string(signature_folder) + "manifest.mf") {
    return std::ranges::any_of(archive.entries, is_jar_signature, &ZipEntry::name);
  }
  return name == "stamp-cert-sha256" ||
         name == "BUNDLE-METADATA/com.android.tools.build.bundletool/code_transparency_signed.jwt";
}

fs::path find_signer(InputKind kind, const SigningKey& key) {
  if (kind != InputKind::apk && kind != InputKind::aab)
    throw Error("--keystore signs an APK or an app bundle, and this is neither");
  if (!fs::is_regular_file(key.keystore)) throw Error("{}: no such keystore", key.keystore);
  if (kind == InputKind::aab) {
    if (key.alias.empty()) throw Error("signing a bundle needs --key-alias");
    if (const auto found = find_program("jarsigner")) return *found;
    throw Error("jarsigner is not on the PATH: it comes with the JDK");
  }
  if (const auto found = find_program("apksigner")) return *found;
  if (const auto found = newest_in_android_sdk("apksigner")) return *found;
  throw Error("apksigner is neither on the PATH nor under ANDROID_HOME: it comes with the SDK's build tools");
}

std::optional<std::string> sign_package(const fs::path& signer, const SigningKey& key, const fs::path& input,
                                        const fs::path& output) {
  const bool is_apksigner = signer.stem() == "apksigner";
  Process process{.arguments = is_apksigner ? apksigner_arguments(key, input, output)
                                            : jarsigner_arguments(key, input, output)};
  std::vector<std::string> launcher = {signer.string()};
  // cmd would take parts of a file's name for commands, so the batch file is passed over.
  if (lower_case(signer.extension().string()) == ".bat") {
    const auto home = environment_variable("JAVA_HOME");
    launcher = {home ? *home + "/bin/java" : "java", "-jar",
                (signer.parent_path() / "lib/apksigner.jar").string()};
  }
  process.arguments.insert(process.arguments.begin(), launcher.begin(), launcher.end());
  process.environment[keystore_password_variable] = key.keystore_password;
  process.environment[key_password_variable] =
      key.key_password.empty() ? key.keystore_password : key.key_password;
  const ProcessResult result = run_process(process);
  if (result.succeeded()) return std::nullopt;
  return fmt::format("{} {}: {}", signer.filename().string(), describe_end(result), complaint_of(result));
}

}  // namespace tare
