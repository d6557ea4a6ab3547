#include "cli/progress.h"

#include <fmt/core.h>

#include <chrono>
#include <cstdio>

#include "cli/terminal.h"

namespace tare {

Progress::Progress(const std::string& step, Audience audience) {
  if (is_interactive(stderr)) {
    thread_ = std::thread([this, step] { show(step); });
  } else if (audience == Audience::logs_too) {
    thread_ = std::thread([this, step] { log(step); });
  }
}

Progress::~Progress() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
  }
  ended_.notify_one();
  thread_.join();
}

// The cursor rests at the line's start, so that a message or a prompt simply writes over it.
void Progress::show(const std::string& step) {
  std::unique_lock lock(mutex_);
  int seconds = 0;
  while (!ended_.wait_for(lock, std::chrono::seconds(1), [this] { return has_ended_; }))
    std::fputs(fmt::format("{}... {} s\033[K\r", step, ++seconds).c_str(), stderr);
  if (seconds > 0) std::fputs("\033[K", stderr);
}

void Progress::log(const std::string& step) {
  constexpr std::chrono::seconds interval(10);
  std::unique_lock lock(mutex_);
  for (auto time = interval; !ended_.wait_for(lock, interval, [this] { return has_ended_; });
       time += interval)
    std::fputs(fmt::format("{}... {} s\n", step, time.count()).c_str(), stderr);
}

}  // namespace tare
