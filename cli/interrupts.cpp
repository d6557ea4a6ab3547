// A handler may do next to nothing, so it wakes a thread that does the work.
#include "cli/interrupts.h"

#include <llvm/Support/Signals.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <thread>
#include <tuple>

#include "analyzer/support/scratch.h"
#include "slimmer/process/process.h"
#include "slimmer/verify/device.h"

#ifndef _WIN32
#include <fcntl.h>
#include <unistd.h>
#endif

namespace tare {
namespace {

// A signal handler has nowhere else to keep this.
std::atomic<int> received = 0;

}  // namespace

#ifdef _WIN32

// Windows gives the handler a thread of its own.
void clean_up_on_signals() {
  llvm::sys::SetInterruptFunction([] {
    received = SIGINT;
    end_if_interrupted();
  });
}

#else

namespace {

int wake_up[2];

void note(int number) {
  const int saved = errno;
  if (number != SIGXFSZ && received.exchange(number) == 0) std::ignore = ::write(wake_up[1], "", 1);
  errno = saved;
}

}  // namespace

void clean_up_on_signals() {
  // Were it left ignored by the parent, no child's exit code could be learnt.
  std::signal(SIGCHLD, SIG_DFL);
  if (::pipe(wake_up) != 0) return;
  for (const int end : wake_up) ::fcntl(end, F_SETFD, FD_CLOEXEC);
  std::thread([] {
    char byte = 0;
    while (::read(wake_up[0], &byte, 1) < 0 && errno == EINTR) continue;
    end_if_interrupted();
  }).detach();
  for (const int number : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ}) {
    struct sigaction action{};
    ::sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // respects nohup
    action.sa_handler = note;
    action.sa_flags = SA_RESTART;
    ::sigaction(number, &action, nullptr);
  }
}

#endif

void end_if_interrupted() {
  const int number = received;
  if (number == 0) return;
  abandon_device();
  // The children go first, since they write into the scratch folders. Not all of them end on other signals.
  abandon_processes(number == SIGINT ? SIGINT : SIGTERM);
  abandon_scratch();
  std::signal(number, SIG_DFL);
  std::raise(number);
  std::_Exit(128 + number);
}

}  // namespace tare
