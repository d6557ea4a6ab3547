// What only Android has, and what it numbers or lays out differently.
#include <ctype.h>
#include <errno.h>
#include <fenv.h>
#include <fnmatch.h>
#include <libgen.h>
#include <locale.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../runner.h"
#include "android.h"

static int do_nothing(void) {
  return 0;
}

static int log_with_list(int priority, const char* tag, const char* format, va_list values) {
  (void)priority;
  fprintf(stderr, "%s: ", tag ? tag : "");
  vfprintf(stderr, format, values);
  return fputc('\n', stderr);
}

static int log_with_format(int priority, const char* tag, const char* format, ...) {
  va_list values;
  va_start(values, format);
  const int result = log_with_list(priority, tag, format, values);
  va_end(values);
  return result;
}

static int log_text(int priority, const char* tag, const char* text) {
  return log_with_format(priority, tag, "%s", text);
}

static void assertion_failed(const char* file, int line, const char* function, const char* condition) {
  fprintf(stderr, "%s:%d: %s: assertion failed: %s\n", file, line, function, condition);
  abort();
}

// No property is set, so there is no SDK level, and no accelerator is looked for.
static int get_property(const char* name, char* value) {
  (void)name;
  *value = '\0';
  return 0;
}

static const void* find_property(const char* name) {
  (void)name;
  return NULL;
}

static long bionic_sysconf(int name) {
  enum { first_cache_name = 0x8f, last_cache_name = 0x9d };
  if (name >= first_cache_name && name <= last_cache_name) {
    return sysconf(_SC_LEVEL1_ICACHE_SIZE + name - first_cache_name);
  }
  switch (name) {
    case 0x06: return sysconf(_SC_CLK_TCK);
    case 0x0b: return sysconf(_SC_OPEN_MAX);
    case 0x27:
    case 0x28: return sysconf(_SC_PAGESIZE);
    case 0x60: return sysconf(_SC_NPROCESSORS_CONF);
    case 0x61: return sysconf(_SC_NPROCESSORS_ONLN);
    case 0x62: return sysconf(_SC_PHYS_PAGES);
    case 0x63: return sysconf(_SC_AVPHYS_PAGES);
    default: give_up("the library asked for sysconf(%#x), which tare's Android shim lacks", name);
  }
}

static int bionic_strerror_r(int error, char* buffer, size_t size) {
  return (size_t)snprintf(buffer, size, "%s", strerror(error)) < size ? 0 : ERANGE;
}

// bionic's leaves its argument as it is.
static char* bionic_dirname(const char* path) {
  return dirname(path ? strdup(path) : NULL);
}

// The two lowest flags have each other's values.
static int bionic_fnmatch(const char* pattern, const char* name, int flags) {
  return fnmatch(pattern, name,
                 (flags & ~3) | (flags & 1 ? FNM_NOESCAPE : 0) | (flags & 2 ? FNM_PATHNAME : 0));
}

// On ARM, bionic numbers the rounding modes from 0, and glibc by their bits in the control register.
#if defined(__arm__) || defined(__aarch64__)
enum { rounding_shift = 22 };
#else
enum { rounding_shift = 0 };
#endif

static int bionic_fegetround(void) {
  return fegetround() >> rounding_shift;
}

static int bionic_fesetround(int mode) {
  return fesetround(mode << rounding_shift);
}

// Android has only the C locale, with or without UTF-8.
static locale_t bionic_newlocale(int mask, const char* name, locale_t base) {
  const bool is_plain = strcmp(name, "C") == 0 || strcmp(name, "POSIX") == 0;
  locale_t locale = is_plain ? NULL : newlocale(mask & LC_ALL_MASK, "C.UTF-8", base);
  return locale ? locale : newlocale(mask & LC_ALL_MASK, "C", base);
}

// The classes of each character, from EOF on, in BSD's bits.
static char character_classes[1 + 256];
static const char* const character_table = character_classes;
// And each in the other case.
static short lower_cases[1 + 256], upper_cases[1 + 256];
static const short* const lower_table = lower_cases;
static const short* const upper_table = upper_cases;

__attribute__((constructor)) static void classify_characters(void) {
  for (int c = EOF; c < 256; ++c) {
    lower_cases[1 + c] = (short)tolower(c);
    upper_cases[1 + c] = (short)toupper(c);
  }
  for (int c = 0; c < 128; ++c) {
    const bool bits[] = {
        isupper(c), islower(c), isdigit(c), isspace(c), ispunct(c), iscntrl(c), isxdigit(c) && !isdigit(c),
        c == ' '};
    for (int bit = 0; bit < 8; ++bit) character_classes[1 + c] |= (char)(bits[bit] << bit);
  }
}

// A signal set is one word in bionic, which is also the first word of glibc's.
typedef unsigned long SignalSet;

struct SignalAction {
#ifdef __LP64__
  int flags;
  void (*handler)(int);
  SignalSet mask;
#else
  void (*handler)(int);
  SignalSet mask;
  int flags;
#endif
  void (*restorer)(void);
};

static int bionic_sigemptyset(SignalSet* set) {
  *set = 0;
  return 0;
}

static int bionic_sigfillset(SignalSet* set) {
  *set = ~0UL;
  return 0;
}

static int bionic_sigaddset(SignalSet* set, int number) {
  *set |= 1UL << (number - 1);
  return 0;
}

static int bionic_sigismember(const SignalSet* set, int number) {
  return (int)(*set >> (number - 1) & 1);
}

static int bionic_pthread_sigmask(int how, const SignalSet* set, SignalSet* old) {
  sigset_t wide = {{set ? *set : 0}};
  sigset_t wide_old;
  const int result = pthread_sigmask(how, set ? &wide : NULL, &wide_old);
  if (old) memcpy(old, &wide_old, sizeof *old);
  return result;
}

static int bionic_sigaction(int number, const struct SignalAction* action, struct SignalAction* old) {
  struct sigaction wide = {0};
  struct sigaction wide_old;
  if (action)
    wide = (struct sigaction){
        .sa_handler = action->handler, .sa_mask = {{action->mask}}, .sa_flags = action->flags};
  if (sigaction(number, action ? &wide : NULL, &wide_old) != 0) return -1;
  if (old) {
    *old = (struct SignalAction){.flags = wide_old.sa_flags, .handler = wide_old.sa_handler};
    memcpy(&old->mask, &wide_old.sa_mask, sizeof old->mask);
  }
  return 0;
}

const struct Import system_imports[] = {
    {"__errno", (void*)__errno_location},
    {"__android_log_print", (void*)log_with_format},
    {"__android_log_vprint", (void*)log_with_list},
    {"__android_log_write", (void*)log_text},
    {"__assert2", (void*)assertion_failed},
    {"__system_property_get", (void*)get_property},
    {"__system_property_find", (void*)find_property},
    {"__gnu_strerror_r", (void*)strerror_r},
    {"_ctype_", (void*)&character_table},
    {"_tolower_tab_", (void*)&lower_table},
    {"_toupper_tab_", (void*)&upper_table},
    {"android_set_abort_message", (void*)do_nothing},
    {"openlog", (void*)do_nothing},
    {"syslog", (void*)do_nothing},
    {"closelog", (void*)do_nothing},
#ifdef __LP64__
    // glibc writes less of a jump buffer than bionic's size.
    {"sigsetjmp", (void*)__sigsetjmp},
    {"setjmp", (void*)_setjmp},
#endif
    // A fortified form only has a last argument more, which may be ignored.
    {"__strlen_chk", (void*)strlen},
    {"__strchr_chk", (void*)strchr},
    {"__strrchr_chk", (void*)strrchr},
    {"__memchr_chk", (void*)memchr},
    {"__strncpy_chk2", (void*)strncpy},
    {"__write_chk", (void*)write},
    {"__readlink_chk", (void*)readlink},
    TRANSLATED(sysconf),
    TRANSLATED(strerror_r),
    TRANSLATED(dirname),
    TRANSLATED(fnmatch),
    TRANSLATED(fegetround),
    TRANSLATED(fesetround),
    TRANSLATED(newlocale),
    TRANSLATED(sigemptyset),
    TRANSLATED(sigfillset),
    TRANSLATED(sigaddset),
    TRANSLATED(sigismember),
    TRANSLATED(pthread_sigmask),
    TRANSLATED(sigaction),
    {0},
};
