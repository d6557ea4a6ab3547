#include <dlfcn.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "../runner.h"
#include "android.h"

// Names whose arguments, structures and constants are the same in bionic and glibc, unless renamed below,
// each between spaces. The maths functions also stand for their float forms.
static const char maths[] =
    " acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs fdim"
    " floor fma fmax fmin fmod frexp hypot ilogb isinf isnan ldexp lgamma llrint llround log log10 log1p log2"
    " logb lrint lround modf nan nearbyint nextafter pow remainder remquo rint round scalbn sin sincos sinh"
    " sqrt tan tanh tgamma trunc ";
static const char others[] =
    // Memory, strings and numbers
    " aligned_alloc calloc free malloc malloc_usable_size memalign posix_memalign realloc bsearch qsort"
    " memchr memcmp memcpy memmem memmove memrchr memset stpcpy strcasecmp strcat strchr strcmp strcpy"
    " strcspn strdup strerror strlen strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strrchr"
    " strsep strspn strstr strtok strtok_r abs labs llabs atof atoi atol atoll strtod strtof strtol strtoll"
    " strtoul strtoull strtoimax strtoumax strtod_l strtof_l strtoll_l strtoull_l rand rand_r srand random"
    " srandom drand48 lrand48 srand48 arc4random arc4random_buf arc4random_uniform getentropy getrandom"
    " __memcpy_chk __memmove_chk __memset_chk __strcat_chk __strcpy_chk __strncat_chk __strncpy_chk"
    // Characters and locales
    " isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit "
    "tolower"
    " toupper isdigit_l islower_l isupper_l isxdigit_l tolower_l toupper_l iswalnum iswalpha iswblank "
    "iswcntrl"
    " iswdigit iswlower iswprint iswpunct iswspace iswupper iswxdigit towlower towupper iswalpha_l iswblank_l"
    " iswcntrl_l iswdigit_l iswlower_l iswprint_l iswpunct_l iswspace_l iswupper_l iswxdigit_l towlower_l"
    " towupper_l btowc wctob mbrlen mbrtowc mbsnrtowcs mbsrtowcs mbstowcs mbtowc wcrtomb wcsnrtombs wcsrtombs"
    " wcstombs wcschr wcscmp wcscoll wcscoll_l wcslen wcstod wcstof wcstol wcstoll wcstoul wcstoull wcsxfrm"
    " wcsxfrm_l wmemchr wmemcmp wmemcpy wmemmove wmemset strcoll strcoll_l strxfrm strxfrm_l setlocale"
    " localeconv freelocale uselocale __ctype_get_mb_cur_max wctype iswctype wcsftime"
    // Formatting, and streams other than the three standard ones
    " asprintf printf putchar puts perror snprintf sprintf sscanf swprintf vasprintf vprintf vsnprintf"
    " vsprintf vsscanf vswprintf __snprintf_chk __sprintf_chk __vsnprintf_chk __vsprintf_chk fopen fdopen"
    " stdin stdout stderr"
    // Files, time and the process
    " access close closedir dup fchmod fchown fcntl flock fstat fsync ftruncate getcwd ioctl isatty lseek"
    " lseek64 lstat madvise mkdir mkstemp mlock mmap mmap64 mprotect mremap msync munlock munmap open "
    "__open_2"
    " opendir pipe poll pread pread64 __pread_chk pwrite read __read_chk readdir readlink realpath remove"
    " rename rmdir select stat unlink utimes write clock clock_gettime difftime gettimeofday gmtime gmtime_r"
    " localtime localtime_r mktime nanosleep sleep strftime strftime_l time usleep abort exit _exit getauxval"
    " getenv setenv unsetenv geteuid getpagesize getpid getrusage gettid getuid prctl raise syscall uname"
    " __cxa_atexit __cxa_finalize __cxa_thread_atexit_impl __register_atfork __stack_chk_fail siglongjmp"
    " longjmp gethostname sysinfo strptime tzset tzname timezone"
    // 32-bit ARM's own helpers
    " __aeabi_atexit __aeabi_memclr __aeabi_memclr4 __aeabi_memclr8 __aeabi_memcpy __aeabi_memcpy4"
    " __aeabi_memcpy8 __aeabi_memmove __aeabi_memmove4 __aeabi_memmove8 __aeabi_memset __aeabi_memset4"
    " __aeabi_memset8"
    // Threads, where no object is larger in glibc
    " pthread_condattr_destroy pthread_condattr_init pthread_condattr_setclock pthread_detach pthread_equal"
    " pthread_getschedparam pthread_getspecific pthread_join pthread_key_create pthread_key_delete"
    " pthread_mutexattr_destroy pthread_mutexattr_init pthread_mutexattr_settype pthread_once pthread_self"
    " pthread_setname_np pthread_setspecific sched_getaffinity sched_getcpu sched_setaffinity sched_yield"
    " __sched_cpucount __sched_cpualloc __sched_cpufree ";

#ifdef __LP64__
// Android's long double has 128 bits on x86-64 too, where glibc's has 80.
static const char* const renamed[][2] = {{"strtold", "strtof128"}, {"strtold_l", "strtof128_l"},
                                         {"wcstold", "wcstof128"}, {"llroundl", "llroundf128"},
                                         {"frexpl", "frexpf128"},  {"ldexpl", "ldexpf128"},
                                         {"truncl", "truncf128"}};
#else
// Android's long double is a double here, and its file structures are those for large files.
static const char* const renamed[][2] = {
    {"strtold", "strtod"}, {"strtold_l", "strtod_l"}, {"wcstold", "wcstod"},   {"llroundl", "llround"},
    {"frexpl", "frexp"},   {"ldexpl", "ldexp"},       {"truncl", "trunc"},     {"stat", "stat64"},
    {"fstat", "fstat64"},  {"lstat", "lstat64"},      {"readdir", "readdir64"}};
#endif

static bool is_listed(const char* list, const char* name, size_t length) {
  for (const char* word = list + 1; *word; word = strchr(word, ' ') + 1) {
    if (strncmp(word, name, length) == 0 && word[length] == ' ') return true;
  }
  return false;
}

void* find_import(const char* name) {
  const struct Import* const tables[] = {narrow_imports, system_imports, stdio_imports, thread_imports,
                                         linker_imports};
  for (size_t i = 0; i < sizeof tables / sizeof(void*); ++i) {
    for (const struct Import* import = tables[i]; import->name; ++import) {
      if (strcmp(import->name, name) == 0) return import->address;
    }
  }
  for (size_t i = 0; i < sizeof renamed / sizeof *renamed; ++i) {
    if (strcmp(renamed[i][0], name) == 0) return dlsym(RTLD_DEFAULT, renamed[i][1]);
  }
  const size_t length = strlen(name);
  const bool is_same = is_listed(others, name, length) || is_listed(maths, name, length) ||
                       (length > 1 && name[length - 1] == 'f' && is_listed(maths, name, length - 1));
  return is_same ? dlsym(RTLD_DEFAULT, name) : NULL;
}

// An unknown import, function or variable, points into pages with no rights. The fault's address names it.
enum { trap_size = 256, most_traps = 1 << 14 };
static char* traps;
static const char* trapped_names[most_traps];
static size_t trap_count;

static void name_the_trap(int number, siginfo_t* fault, void* context) {
  (void)context;
  const size_t index = ((uintptr_t)fault->si_addr - (uintptr_t)traps) / trap_size;
  if (index < trap_count)
    give_up("the library used %s, which tare's Android shim lacks", trapped_names[index]);
  signal(number, SIG_DFL);  // a real crash, which now happens again
}

void* trap_for_import(const char* name) {
  if (!traps) {
    traps = mmap(NULL, (size_t)trap_size * most_traps, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = name_the_trap, .sa_flags = SA_SIGINFO}, NULL);
  }
  size_t index = 0;
  while (index < trap_count && strcmp(trapped_names[index], name) != 0) ++index;
  if (index == most_traps) give_up("the library has too many unknown imports");
  if (index == trap_count) {
    trapped_names[trap_count++] = name;
    record("unknown-import", name);
    if (strncmp(name, "__", 2) != 0 && !dlsym(RTLD_DEFAULT, name)) record("foreign-import", name);
  }
  return traps + index * trap_size;
}
