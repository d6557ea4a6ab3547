// A phone or an emulator, through adb. It needs no root: all that tare puts there lies in one folder under
// /data/local/tmp, which goes with this object.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "slimmer/process/process.h"

namespace tare {

class Device {
 public:
  // With no serial, it is $ANDROID_SERIAL, or else the only one. Throws Error, with what to do, if none
  // serves.
  explicit Device(std::string serial);
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  const std::string& title() const { return title_; }             // "Pixel 7 (API 34)"
  const std::vector<std::string>& abis() const { return abis_; }  // its own first

  // Hold it from the first push of a run to its last pull. Runs that overlapped would spoil each other's
  // times.
  std::unique_lock<std::mutex> reserve() { return std::unique_lock(mutex_); }

  // Each folder here has one there, so that files which belong together stay together.
  std::string folder_for(const std::filesystem::path& folder);

  // To `relative` in the folder that stands for `folder`, unless it is there already. Returns its path there.
  std::string push(const std::filesystem::path& folder, const std::filesystem::path& relative);
  void push_all(const std::vector<std::filesystem::path>& files);  // of one folder
  void pull(const std::string& remote, const std::filesystem::path& file) const;

  ProcessResult shell(const std::string& command,
                      std::optional<std::chrono::milliseconds> timeout = {}) const;

  void remove_files() const;

 private:
  ProcessResult adb(std::vector<std::string> words,
                    std::optional<std::chrono::milliseconds> timeout = {}) const;
  void must(const std::vector<std::string>& words) const;
  void choose();

  std::filesystem::path adb_;
  std::string serial_;
  std::string title_;
  std::vector<std::string> abis_;
  std::string root_;
  std::mutex mutex_;
  std::map<std::filesystem::path, std::string> folders_;
  std::map<std::string, std::string> stamps_;  // of the files that were pushed
};

// For a program that is about to end.
void abandon_device();

}  // namespace tare
