// The runner as a program for Android, whose own linker loads the library. It is built with no NDK: libc.h
// declares what it calls, and this file starts it.
#include "../runner.h"
#include "libc.h"

int main(int argc, const char** argv);

typedef void (*Hook)(void);
struct Hooks {
  const Hook* before_start;
  const Hook* at_start;
  const Hook* at_exit;
  size_t counts[3];  // which Android 15 reads in some builds
};

// NOLINTBEGIN(bugprone-reserved-identifier): the C library's own name
void __libc_init(void* arguments, Hook on_exit, int (*program)(int, const char**), const struct Hooks* hooks);
// NOLINTEND(bugprone-reserved-identifier)

// The linker has run the constructors by now.
__attribute__((used)) static void enter(void* arguments) {
  static const struct Hooks none;
  __libc_init(arguments, NULL, main, &none);
}

__asm__(
    ".globl _start\n_start:\n"
#if defined(__aarch64__)
    "mov x0, sp\n b enter\n"
#elif defined(__arm__)
    "mov r0, sp\n b enter\n"
#elif defined(__x86_64__)
    "mov %rsp, %rdi\n and $-16, %rsp\n call enter\n"
#else
    "mov %esp, %eax\n and $-16, %esp\n sub $12, %esp\n push %eax\n call enter\n"
#endif
);

static void* device_libraries[2];  // the one under test, and its partner

void load_libraries(const struct Job* job) {
  const char* paths[] = {job->library, job->partner};
  for (size_t i = 0; i < 2 && paths[i]; ++i) {
    device_libraries[i] = dlopen(paths[i], RTLD_NOW);
    if (!device_libraries[i]) fail("%s", dlerror());
  }
}

void* find_function(const char* name) {
  void* function = dlsym(device_libraries[0], name);
  return function || !device_libraries[1] ? function : dlsym(device_libraries[1], name);
}

void fork_for_batch(struct Job* job) {
  give_up("%s cannot run as a batch on a device", job->batch);
}

// adb's user may make no namespace. Telemetry is turned off through the environment.
void confine(void) {}
