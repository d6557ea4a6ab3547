// LLVM's own launcher has no process groups, and without one a stopped build leaves its compilers running.
#ifndef _WIN32

#include "slimmer/process/launching.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <mutex>
#include <set>
#include <system_error>
#include <thread>
#include <utility>

#include "analyzer/support/error.h"
#include "analyzer/support/scratch.h"

namespace tare {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto grace_period = std::chrono::seconds(5);

// One of the child's output streams.
struct Pipe {
  std::array<int, 2> ends{-1, -1};
  std::string text;

  Pipe() {
    const auto no_spawning = lock_scratch();
    if (::pipe(ends.data()) != 0) throw Error("no pipe: {}", std::strerror(errno));
    for (const int end : ends) ::fcntl(end, F_SETFD, FD_CLOEXEC);
  }
  ~Pipe() {
    close(0);
    close(1);
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;

  void close(size_t end) {
    if (ends[end] >= 0) ::close(ends[end]);
    ends[end] = -1;
  }
};

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

pid_t spawn(const Process& process, int out, int err) {
  const std::string& name = process.arguments.at(0);
  const std::filesystem::path program = program_to_run(process);
  std::vector<std::string> arguments = process.arguments;
  std::vector<std::string> variables = child_environment(process);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
  if (!process.directory.empty()) posix_spawn_file_actions_addchdir_np(&actions, process.directory.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  pid_t child = 0;
  const int error = ::posix_spawn(&child, program.c_str(), &actions, &attributes,
                                  pointers_to(arguments).data(), pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error("{}: cannot start it: {}", name, std::generic_category().message(error));
  return child;
}

// Waits a moment for output. False if none came.
bool read_some(std::array<Pipe, 2>& pipes, const Process& process) {
  std::array<pollfd, 2> waits{{{pipes[0].ends[0], POLLIN, 0}, {pipes[1].ends[0], POLLIN, 0}}};
  const bool all_closed = waits[0].fd < 0 && waits[1].fd < 0;
  if (::poll(waits.data(), waits.size(), all_closed ? 1 : 50) <= 0) return false;
  for (size_t i = 0; i < pipes.size(); ++i) {
    if (waits[i].revents == 0) continue;
    std::array<char, 1 << 16> buffer{};
    const ssize_t count = ::read(waits[i].fd, buffer.data(), buffer.size());
    if (count > 0) pipes[i].text.append(buffer.data(), count);
    if (count == 0) pipes[i].close(0);
    if (process.on_line) deliver_lines(pipes[i].text, process.on_line);
  }
  return true;
}

// The whole group gets time, and not only its leader: Ninja, for one, has groups of its own to stop.
void stop_group(pid_t leader, int signal) {
  ::kill(-leader, signal);
  for (const auto deadline = Clock::now() + grace_period; Clock::now() < deadline;) {
    ::waitpid(leader, nullptr, WNOHANG);
    if (::kill(-leader, 0) != 0) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  ::kill(-leader, SIGKILL);
  ::waitpid(leader, nullptr, 0);
}

struct Children {
  std::mutex mutex;
  std::set<pid_t> running;
};

// Never destroyed: a signal may come while the process exits.
Children& children() {
  static auto* const state = new Children;
  return *state;
}

// A started process, listed for abandon_processes(). It is stopped unless it was reaped.
class Child {
 public:
  Child(const Process& process, int out, int err) {
    const std::scoped_lock lock(children().mutex);
    // A child would inherit any file that another thread is writing, and a program cannot run while it is
    // open.
    const auto no_writing = lock_scratch();
    id_ = spawn(process, out, err);
    children().running.insert(id_);
  }
  ~Child() {
    const std::scoped_lock lock(children().mutex);
    if (children().running.erase(id_) != 0) stop_group(id_, SIGTERM);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  // Leaves it unreaped, so that its process group's id cannot pass to a stranger.
  bool has_ended() const {
    siginfo_t info{};
    return ::waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
  }

  void kill() const {
    const std::scoped_lock lock(children().mutex);
    ::kill(-id_, SIGKILL);
  }

  // Returns its wait status.
  int reap(rusage& usage) {
    const std::scoped_lock lock(children().mutex);
    int status = 0;
    while (::wait4(id_, &status, 0, &usage) < 0) {
      if (errno != EINTR) throw Error("lost a child process: {}", std::strerror(errno));
    }
    children().running.erase(std::exchange(id_, 0));
    return status;
  }

 private:
  pid_t id_ = 0;
};

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

}  // namespace

ProcessResult run_process(const Process& process) {
  std::array<Pipe, 2> pipes;
  const auto start = Clock::now();
  Child child(process, pipes[0].ends[1], pipes[process.on_line ? 0 : 1].ends[1]);
  for (Pipe& pipe : pipes) pipe.close(1);

  ProcessResult result;
  while (!result.timed_out && !child.has_ended()) {
    read_some(pipes, process);
    result.timed_out = process.timeout && Clock::now() - start > *process.timeout;
  }
  if (result.timed_out) child.kill();
  // A daemon that the child started may hold the pipes open, so their end is not waited for.
  const auto ended = Clock::now();
  while (read_some(pipes, process) && Clock::now() - ended < grace_period) continue;

  rusage usage{};
  const int status = child.reap(usage);
  if (WIFEXITED(status)) result.exit_code = WEXITSTATUS(status);
  if (WIFSIGNALED(status)) result.signal = WTERMSIG(status);
  result.wall_seconds = std::chrono::duration<double>(Clock::now() - start).count();
  result.cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
  if (!process.on_line) {
    result.out = std::move(pipes[0].text);
    result.err = std::move(pipes[1].text);
  } else if (!pipes[0].text.empty()) {
    process.on_line(pipes[0].text);
  }
  return result;
}

void abandon_processes(int signal) {
  children().mutex.lock();
  for (const pid_t child : children().running) stop_group(child, signal);
}

}  // namespace tare

#endif
