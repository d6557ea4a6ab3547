// Preloaded into a JVM, this hands the libraries in ./lib to the runner's own loader. The JVM then calls
// JNI_OnLoad and looks up each native method by its name, as Android's does.
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../android/android.h"
#include "../runner.h"

#define EXPORTED __attribute__((visibility("default")))

static char* android_folder;

static void* system_dlsym(void* library, const char* name) {
  return ((typeof(dlsym)*)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"))(library, name);
}

static bool is_android_library(const char* path) {
  if (!path || !android_folder) return false;
  const size_t length = strlen(android_folder);
  return strncmp(path, android_folder, length) == 0 && path[length] == '/';
}

// An Android process is killed, and never runs static destructors. Nor does this one.
EXPORTED void exit(int status) {
  _exit(status);
}

EXPORTED void* dlopen(const char* path, int flags) {
  if (!is_android_library(path)) return ((typeof(dlopen)*)system_dlsym(RTLD_NEXT, "dlopen"))(path, flags);
  // The JVM faults on purpose, and needs its handler back.
  struct sigaction jvm_handler;
  sigaction(SIGSEGV, NULL, &jvm_handler);
  load_android_library(strdup(path));
  sigaction(SIGSEGV, &jvm_handler, NULL);
  const struct Module* module = android_modules();
  while (strcmp(module->path, path) != 0) module = module->next;
  return (void*)module;
}

EXPORTED void* dlsym(void* library, const char* name) {
  for (const struct Module* module = android_modules(); module; module = module->next) {
    if (module == library) return find_module_export(module, name);
  }
  return system_dlsym(library, name);
}

// A process can leave the network only while it has one thread.
__attribute__((constructor)) static void start_bridge(void) {
  android_folder = realpath("lib", NULL);
  open_records("records");
  confine();
}
