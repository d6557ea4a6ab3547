#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace tare {

// While it lives, one line on stderr says what is being done and for how long. On a terminal it shows after
// the first second, and is erased at the end. A log gets it every ten seconds, or not at all.
class Progress {
 public:
  enum class Audience { terminals, logs_too };

  explicit Progress(const std::string& step, Audience audience = Audience::terminals);
  ~Progress();

 private:
  void show(const std::string& step);
  void log(const std::string& step);

  std::mutex mutex_;
  std::condition_variable ended_;
  bool has_ended_ = false;
  std::thread thread_;
};

// The result of `work`, with a Progress while it runs.
auto with_progress(const std::string& step, const auto& work,
                   Progress::Audience audience = Progress::Audience::terminals) {
  const Progress progress(step, audience);
  return work();
}

}  // namespace tare
