#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../runner.h"
#include "android.h"

static struct Module* modules;
const char* spare_android_libraries;

const struct Module* android_modules(void) {
  return modules;
}

ElfW(Addr) dynamic_value(const struct Module* module, ElfW(Sxword) tag) {
  for (const ElfW(Dyn)* entry = module->dynamic; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

void* find_module_export(const struct Module* module, const char* name) {
  for (size_t i = 1; i < module->symbol_count; ++i) {
    const ElfW(Sym)* symbol = &module->symbols[i];
    if (symbol->st_shndx != SHN_UNDEF && strcmp(module->strings + symbol->st_name, name) == 0) {
      return module->base + symbol->st_value;
    }
  }
  return NULL;
}

void* find_android_export(const char* name) {
  void* address = NULL;
  for (const struct Module* module = modules; module && !address; module = module->next) {
    address = find_module_export(module, name);
  }
  return address;
}

// Only the hash tables tell how many symbols there are. GNU's ends each chain with an odd hash.
static size_t count_symbols(const struct Module* module) {
  if (dynamic_value(module, DT_HASH)) return ((uint32_t*)(module->base + dynamic_value(module, DT_HASH)))[1];
  const uint32_t* header = (uint32_t*)(module->base + dynamic_value(module, DT_GNU_HASH));
  const uint32_t* buckets = (uint32_t*)((ElfW(Addr)*)(header + 4) + header[2]);
  const uint32_t* chains = buckets + header[0];
  uint32_t last = 0;
  for (uint32_t i = 0; i < header[0]; ++i) last = buckets[i] > last ? buckets[i] : last;
  if (last < header[1]) return header[1];
  while ((chains[last - header[1]] & 1) == 0) ++last;
  return last + 1;
}

static void read_at(int file, void* target, size_t size, off_t offset) {
  if (pread(file, target, size, offset) != (ssize_t)size) fail("the library is truncated");
}

static void read_segments(struct Module* module) {
  const int file = open(module->path, O_RDONLY);
  ElfW(Ehdr) header;
  read_at(file, &header, sizeof header, 0);
  ElfW(Phdr)* segments = allocate(header.e_phnum * sizeof *segments);
  read_at(file, segments, header.e_phnum * sizeof *segments, (off_t)header.e_phoff);
  module->segments = segments;
  module->segment_count = header.e_phnum;

  for (size_t i = 0; i < module->segment_count; ++i) {
    const size_t end = segments[i].p_vaddr + segments[i].p_memsz;
    if (segments[i].p_type == PT_LOAD && end > module->size) module->size = end;
  }
  module->base = mmap(NULL, module->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (module->base == MAP_FAILED) give_up("no memory for the library");
  for (size_t i = 0; i < module->segment_count; ++i) {
    char* address = module->base + segments[i].p_vaddr;
    if (segments[i].p_type == PT_LOAD)
      read_at(file, address, segments[i].p_filesz, (off_t)segments[i].p_offset);
    if (segments[i].p_type == PT_DYNAMIC) module->dynamic = (ElfW(Dyn)*)address;
    if (segments[i].p_type == PT_TLS) {
      module->tls_offset =
          reserve_tls(address, segments[i].p_filesz, segments[i].p_memsz, segments[i].p_align);
    }
  }
  close(file);
  if (!module->dynamic) fail("the library has no dynamic section");
}

// Under a larger page size than the library's, neighbouring segments share a page, and so their rights.
// As on Android, what lies between segments has none.
static void protect_segments(const struct Module* module) {
  const size_t page = getpagesize();
  size_t previous_end = 0;
  int previous_rights = 0;
  mprotect(module->base, module->size, PROT_NONE);
  for (size_t i = 0; i < module->segment_count; ++i) {
    const ElfW(Phdr)* segment = &module->segments[i];
    if (segment->p_type != PT_LOAD) continue;
    const int rights =
        PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    const size_t start = segment->p_vaddr / page * page;
    const size_t end = segment->p_vaddr + segment->p_memsz;
    mprotect(module->base + start, end - start, rights);
    if (start < previous_end) mprotect(module->base + start, page, rights | previous_rights);
    previous_end = end;
    previous_rights = rights;
  }
}

static void run_initialisers(const struct Module* module) {
  typedef void (*Initialiser)(int, char**, char**);
  const ElfW(Addr) first = dynamic_value(module, DT_INIT);
  if (first) ((Initialiser)(module->base + first))(0, environ, environ);
  const Initialiser* array = (Initialiser*)(module->base + dynamic_value(module, DT_INIT_ARRAY));
  for (size_t i = 0; i < dynamic_value(module, DT_INIT_ARRAYSZ) / sizeof *array; ++i) {
    if (array[i] && (intptr_t)array[i] != -1) array[i](0, environ, environ);
  }
}

// The NDK's stable libraries. Their functions come from the shim, or are reported as unknown.
static bool is_system_library(const char* name) {
  static const char* const names[] = {
      "libc.so",      "libm.so",          "libdl.so",          "liblog.so",          "libandroid.so",
      "libz.so",      "libstdc++.so",     "libEGL.so",         "libGLESv2.so",       "libGLESv3.so",
      "libvulkan.so", "libOpenSLES.so",   "libjnigraphics.so", "libnativewindow.so", "libneuralnetworks.so",
      "libaaudio.so", "libcamera2ndk.so", "libmediandk.so"};
  for (size_t i = 0; i < sizeof names / sizeof *names; ++i) {
    if (strcmp(name, names[i]) == 0) return true;
  }
  return false;
}

static void load_dependency(const struct Module* module, const char* name) {
  if (is_system_library(name)) return;
  char* path = NULL;
  const int folder = (int)(strrchr(module->path, '/') - module->path);
  bool is_found = asprintf(&path, "%.*s/%s", folder, module->path, name) >= 0 && access(path, R_OK) == 0;
  if (!is_found && spare_android_libraries)
    is_found = asprintf(&path, "%s/%s", spare_android_libraries, name) >= 0 && access(path, R_OK) == 0;
  // Only calls from Java use it, and its functions are reported like any unknown import's.
  if (!is_found && strcmp(name, "libfbjni.so") == 0) return;
  if (!is_found)
    give_up("the library needs %s, which is not beside it; name it, or its AAR, with --with", name);
  load_android_library(path);
}

void load_android_library(const char* path) {
  struct Module** end = &modules;
  for (; *end; end = &(*end)->next) {
    if (strcmp(basename((*end)->path), basename(path)) == 0) return;
  }
  struct Module* module = *end = allocate(sizeof *module);
  module->path = path;
  read_segments(module);
  module->symbols = (ElfW(Sym)*)(module->base + dynamic_value(module, DT_SYMTAB));
  module->strings = module->base + dynamic_value(module, DT_STRTAB);
  module->symbol_count = count_symbols(module);

  for (const ElfW(Dyn)* entry = module->dynamic; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED) load_dependency(module, module->strings + entry->d_un.d_val);
  }
  protect_segments(module);
  relocate(module);
  start_tls();
  run_initialisers(module);
}
