// What the runner uses of Android's C library, all of which API 21 has. The build makes this every standard
// header.
#pragma once

#include <stdarg.h>
#include <stddef.h>

typedef struct Stream FILE;
typedef ptrdiff_t ssize_t;
struct timespec {
  long tv_sec;
  long tv_nsec;
};

enum { SEEK_SET = 0, SEEK_END = 2, CLOCK_MONOTONIC = 1 };
enum { O_WRONLY = 01, O_CREAT = 0100, O_TRUNC = 01000, O_APPEND = 02000, O_CLOEXEC = 02000000 };
enum { RTLD_NOW = sizeof(void*) == 8 ? 2 : 0 };

void* dlopen(const char* path, int flags);
void* dlsym(void* library, const char* name);
char* dlerror(void);

_Noreturn void _exit(int code);  // NOLINT(bugprone-reserved-identifier): the C library's own name
unsigned alarm(unsigned seconds);
int clock_gettime(int clock, struct timespec* time);
int open(const char* path, int flags, ...);
int close(int file);
ssize_t write(int file, const void* data, size_t bytes);

FILE* fopen(const char* path, const char* mode);
int fclose(FILE* stream);
size_t fread(void* data, size_t size, size_t count, FILE* stream);
int fseek(FILE* stream, long offset, int origin);
long ftell(FILE* stream);
void perror(const char* text);
int asprintf(char** text, const char* format, ...);
int snprintf(char* text, size_t room, const char* format, ...);
int vsnprintf(char* text, size_t room, const char* format, va_list arguments);
int sscanf(const char* text, const char* format, ...);

void* calloc(size_t count, size_t size);
int atoi(const char* text);
double strtod(const char* text, char** end);
long strtol(const char* text, char** end, int base);
long long strtoll(const char* text, char** end, int base);
unsigned long strtoul(const char* text, char** end, int base);
unsigned long long strtoull(const char* text, char** end, int base);

int memcmp(const void* first, const void* second, size_t bytes);
void* memcpy(void* target, const void* source, size_t bytes);
void* memmem(const void* text, size_t bytes, const void* wanted, size_t wanted_bytes);
void* memset(void* target, int value, size_t bytes);
char* strcasestr(const char* text, const char* wanted);
char* strchr(const char* text, int wanted);
int strcmp(const char* first, const char* second);
size_t strcspn(const char* text, const char* ends);
char* strdup(const char* text);
size_t strlen(const char* text);
char* strncat(char* target, const char* source, size_t most);
int strncmp(const char* first, const char* second, size_t most);
char* strstr(const char* text, const char* wanted);

// Android has it only from API 23 on.
static inline void* mempcpy(void* target, const void* source, size_t bytes) {
  return (char*)memcpy(target, source, bytes) + bytes;
}

#define isnan __builtin_isnan
#define signbit __builtin_signbit
double fabs(double value);
double fmax(double first, double second);
long lrint(double value);
double frexp(double value, int* exponent);
double ldexp(double value, int exponent);
long long llround(double value);
double round(double value);
