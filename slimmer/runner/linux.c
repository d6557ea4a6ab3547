// What the runner does on Linux. bionic/device.c does the same on Android.
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "android/android.h"
#include "runner.h"

static void* linux_libraries[2];  // the one under test, and its partner

void* find_function(const char* name) {
  if (!linux_libraries[0]) return find_android_export(name);
  void* function = dlsym(linux_libraries[0], name);
  return function || !linux_libraries[1] ? function : dlsym(linux_libraries[1], name);
}

static void* load_linux_library(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  if (library) return library;
  const char* cause = dlerror();
  if (strstr(cause, "undefined symbol")) fail("%s", cause);
  give_up("%s; if it was built for another system, give that system's root with --sysroot", cause);
}

void load_libraries(const struct Job* job) {
  if (job->android) {
    spare_android_libraries = job->spares;
    load_android_library(job->library);
    if (job->partner) load_android_library(job->partner);
  } else {
    linux_libraries[0] = load_linux_library(job->library);
    if (job->partner) linux_libraries[1] = load_linux_library(job->partner);
  }
}

// Each line is a file for the records, a model and a level, between tabs. Each runs in a copy of this
// process, whose end is its last record. Only the copies return.
void fork_for_batch(struct Job* job) {
  enum { most_seconds = 120 };
  FILE* list = fopen(job->batch, "r");
  char* text = NULL;
  size_t room = 0;
  if (!list || getdelim(&text, &room, '\0', list) < 0) give_up("cannot read %s", job->batch);
  fclose(list);
  for (char* line; (line = strsep(&text, "\n")) && *line;) {
    open_records(strsep(&line, "\t"));
    job->model = strsep(&line, "\t");
    job->level = line ? atoi(line) : job->level;
    const pid_t child = fork();
    if (child == 0) {
      alarm(most_seconds);
      return;
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) give_up("cannot start a process");
    if (WIFSIGNALED(status)) record("signal", strsignal(WTERMSIG(status)));
  }
  _exit(0);
}
