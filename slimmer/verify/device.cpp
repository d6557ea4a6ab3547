#include "slimmer/verify/device.h"

#include <algorithm>
#include <atomic>
#include <random>

#include <utility>
#include "analyzer/support/error.h"
#include "analyzer/support/host.h"
#include "analyzer/support/text.h"
#include "slimmer/verify/machine.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds patience_for_answers(60);

// A signal's handler has no other way to it.
std::atomic<const Device*> device_in_use = nullptr;

fs::path find_adb() {
  if (const auto program = find_program("adb")) return *program;
  for (const fs::path& sdk : android_sdk_folders()) {
    if (const auto program = find_program((sdk / "platform-tools/adb").string())) return *program;
  }
  throw Error(
      "--device needs adb, which is neither on the PATH nor under ANDROID_HOME: it comes with the SDK's "
      "platform tools");
}

std::string last_line_of(const ProcessResult& result) {
  const std::string_view text = trim(trim(result.err).empty() ? result.out : result.err);
  return text.empty() ? "it " + describe_end(result) : std::string(text.substr(text.rfind('\n') + 1));
}

}  // namespace

Device::Device(std::string serial) : adb_(find_adb()), serial_(std::move(serial)) {
  choose();
  const ProcessResult answer =
      shell("getprop ro.product.cpu.abilist; getprop ro.product.model; getprop ro.build.version.sdk",
            patience_for_answers);
  const std::vector<std::string_view> lines = split(answer.out, '\n');
  if (!answer.succeeded() || lines.size() < 3)
    throw Error("{} does not answer: {}", serial_, last_line_of(answer));
  if (trim(lines[0]).empty())
    throw Error("{} is older than Android 5, or has not finished starting", serial_);
  for (const std::string_view abi : split(trim(lines[0]), ',')) abis_.emplace_back(abi);
  title_ = fmt::format("{} (API {})", trim(lines[1]), trim(lines[2]));
  std::random_device random;
  root_ = fmt::format("/data/local/tmp/tare-{:08x}{:08x}", random(), random());
  device_in_use = this;
}

Device::~Device() {
  if (device_in_use.exchange(nullptr) != nullptr) remove_files();
}

void Device::choose() {
  const ProcessResult list =
      run_process({.arguments = {adb_.string(), "devices"}, .timeout = patience_for_answers});
  if (!list.succeeded()) throw Error("adb cannot list the devices: {}", last_line_of(list));
  std::map<std::string, std::string> states;
  std::vector<std::string> serials;
  for (const std::string_view line : split(list.out, '\n')) {
    const std::vector<std::string_view> cells = split(trim(line), '\t');
    if (cells.size() == 2) states[serials.emplace_back(cells[0])] = cells[1];
  }
  if (serials.empty())
    throw Error(
        "no device is connected: start an emulator, or plug in a phone that has USB debugging turned on");
  if (serial_.empty()) serial_ = environment_variable("ANDROID_SERIAL").value_or("");
  if (serial_.empty() && serials.size() > 1)
    throw Error("{} devices are connected; name one, as in --device {}. They are {}", serials.size(),
                shell_word(serials.front()), join(serials, ", "));
  if (serial_.empty()) serial_ = serials.front();
  if (!states.contains(serial_))
    throw Error("no device is called {}; adb lists {}", serial_, join(serials, ", "));
  const std::string& state = states.at(serial_);
  if (state == "unauthorized")
    throw Error("{} has not authorised this computer: unlock it, and accept \"Allow USB debugging\"",
                serial_);
  if (state != "device")
    throw Error("{} is not ready: adb says \"{}\". Plug it in again, or wait until it has started", serial_,
                state);
}

ProcessResult Device::adb(std::vector<std::string> words,
                          std::optional<std::chrono::milliseconds> timeout) const {
  words.insert(words.begin(), {adb_.string(), "-s", serial_});
  return run_process({.arguments = std::move(words), .timeout = timeout});
}

void Device::must(const std::vector<std::string>& words) const {
  if (device_in_use == nullptr) throw Error("interrupted");
  const ProcessResult result = adb(words);
  if (!result.succeeded()) throw Error("{}: adb {} failed: {}", serial_, words.front(), last_line_of(result));
}

ProcessResult Device::shell(const std::string& command,
                            std::optional<std::chrono::milliseconds> timeout) const {
  return adb({"shell", command}, timeout);
}

std::string Device::folder_for(const fs::path& folder) {
  const auto [found, is_new] =
      folders_.try_emplace(fs::absolute(folder), fmt::format("{}/{}", root_, folders_.size()));
  if (is_new) must({"shell", "mkdir -p " + found->second});
  return found->second;
}

std::string Device::push(const fs::path& folder, const fs::path& relative) {
  const std::string remote = folder_for(folder) + "/" + relative.generic_string();
  const std::string stamp = stamp_of(folder / relative);
  if (std::exchange(stamps_[remote], stamp) != stamp)
    must({"push", fs::canonical(folder / relative).string(), remote});
  return remote;
}

void Device::push_all(const std::vector<fs::path>& files) {
  constexpr size_t most_at_once = 100;  // for the length of a command on Windows
  for (size_t first = 0; first < files.size(); first += most_at_once) {
    std::vector<std::string> words = {"push"};
    for (size_t i = first; i < std::min(files.size(), first + most_at_once); ++i)
      words.push_back(files[i].string());
    words.push_back(folder_for(files.front().parent_path()) + "/");
    must(words);
  }
}

void Device::pull(const std::string& remote, const fs::path& file) const {
  must({"pull", remote, file.string()});
}

void Device::remove_files() const try {
  shell("rm -rf " + root_, patience_for_answers);
} catch (const Error&) {
  return;  // adb has gone, and there is no other way to the device
}

void abandon_device() {
  if (const Device* device = device_in_use.exchange(nullptr)) device->remove_files();
}

}  // namespace tare
