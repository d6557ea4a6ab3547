// Runs an Android library in a glibc process. The system's loader is not used: it cannot read Android's
// packed relocations, and would bind each import to whatever glibc has of that name, right or wrong. Our own
// loader binds an import only if it is listed here, either as the same in both C libraries or with a
// translation. Any other import is reported by name, and stops the run if it is ever used.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

// loader.c

struct Module {
  const char* path;
  char* base;
  size_t size;
  const ElfW(Phdr) * segments;
  size_t segment_count;
  const ElfW(Dyn) * dynamic;
  const ElfW(Sym) * symbols;
  size_t symbol_count;
  const char* strings;
  size_t tls_offset;  // of its thread-local variables, in the block that threads.c keeps
  struct Module* next;
};

extern const char* spare_android_libraries;  // a second folder to look in; or NULL

// Loads the library, and those it needs from beside it, and runs their initialisers.
void load_android_library(const char* path);
const struct Module* android_modules(void);
void* find_module_export(const struct Module* module, const char* name);
void* find_android_export(const char* name);                              // in any module
ElfW(Addr) dynamic_value(const struct Module* module, ElfW(Sxword) tag);  // 0 if absent

// relocate.c

void relocate(const struct Module* module);

// imports.c

struct Import {
  const char* name;
  void* address;
};

// `bionic_NAME` stands in for NAME. Each table ends with an empty row.
#define TRANSLATED(name) {#name, (void*)bionic_##name}
extern const struct Import narrow_imports[], system_imports[], stdio_imports[], thread_imports[],
    linker_imports[];

void* find_import(const char* name);  // NULL if the shim does not know it
void* trap_for_import(const char* name);

// threads.c

// Sets aside room in every thread for a module's thread-local variables, and returns their offset.
size_t reserve_tls(const void* image, size_t image_size, size_t size, size_t alignment);
char* tls_block(void);
void start_tls(void);  // gives this thread the first values of the variables it has not seen yet
