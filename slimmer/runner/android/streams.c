// Streams are glibc's own, apart from the three standard ones: code built for Android 5 reaches those as
// elements of the array __sF, so every function that takes a stream must look for them.
#include <stdarg.h>
#include <stdio.h>
#include <wchar.h>

#include "android.h"

enum { bionic_file_size = sizeof(void*) == 8 ? 152 : 84 };
static char standard_streams[3][bionic_file_size];

static FILE* host(void* stream) {
  if (stream == standard_streams[0]) return stdin;
  if (stream == standard_streams[1]) return stdout;
  return stream == standard_streams[2] ? stderr : stream;
}

// Defines bionic_NAME. Among its parameters, the stream is `s`.
#define FORWARD(result, name, parameters, arguments) \
  static result bionic_##name parameters {           \
    return name arguments;                           \
  }

// clang-format off
FORWARD(int, fclose, (void* s), (host(s)))
FORWARD(int, feof, (void* s), (host(s)))
FORWARD(int, ferror, (void* s), (host(s)))
FORWARD(int, fflush, (void* s), (host(s)))
FORWARD(int, fgetc, (void* s), (host(s)))
FORWARD(char*, fgets, (char* line, int size, void* s), (line, size, host(s)))
FORWARD(int, fileno, (void* s), (host(s)))
FORWARD(int, fputc, (int c, void* s), (c, host(s)))
FORWARD(int, fputs, (const char* text, void* s), (text, host(s)))
FORWARD(wint_t, fputwc, (wchar_t c, void* s), (c, host(s)))
FORWARD(size_t, fread, (void* data, size_t size, size_t count, void* s), (data, size, count, host(s)))
FORWARD(int, fseek, (void* s, long offset, int origin), (host(s), offset, origin))
FORWARD(long, ftell, (void* s), (host(s)))
FORWARD(size_t, fwrite, (void* data, size_t size, size_t count, void* s), (data, size, count, host(s)))
FORWARD(wint_t, getwc, (void* s), (host(s)))
FORWARD(int, setvbuf, (void* s, char* buffer, int mode, size_t size), (host(s), buffer, mode, size))
FORWARD(int, ungetc, (int c, void* s), (c, host(s)))
FORWARD(wint_t, ungetwc, (wint_t c, void* s), (c, host(s)))
FORWARD(int, vfprintf, (void* s, const char* format, va_list values), (host(s), format, values))
// clang-format on

static int bionic_fprintf(void* stream, const char* format, ...) {
  va_list values;
  va_start(values, format);
  const int length = vfprintf(host(stream), format, values);
  va_end(values);
  return length;
}

static int bionic_fscanf(void* stream, const char* format, ...) {
  va_list values;
  va_start(values, format);
  const int count = vfscanf(host(stream), format, values);
  va_end(values);
  return count;
}

static void bionic_rewind(void* stream) {
  rewind(host(stream));  // NOLINT(bugprone-unsafe-functions): the library asked for it
}

const struct Import stdio_imports[] = {
    {"__sF", standard_streams},
    TRANSLATED(fclose),
    TRANSLATED(feof),
    TRANSLATED(ferror),
    TRANSLATED(fflush),
    TRANSLATED(fgetc),
    TRANSLATED(fgets),
    TRANSLATED(fileno),
    TRANSLATED(fprintf),
    TRANSLATED(fputc),
    TRANSLATED(fputs),
    TRANSLATED(fputwc),
    TRANSLATED(fread),
    TRANSLATED(fscanf),
    TRANSLATED(fseek),
    TRANSLATED(ftell),
    TRANSLATED(fwrite),
    TRANSLATED(getwc),
    TRANSLATED(rewind),
    TRANSLATED(setvbuf),
    TRANSLATED(ungetc),
    TRANSLATED(ungetwc),
    TRANSLATED(vfprintf),
    // The same under other names. A fortified form only has a last argument more, which may be ignored.
    {"getc", (void*)bionic_fgetc},
    {"putc", (void*)bionic_fputc},
    {"putwc", (void*)bionic_fputwc},
    {"fseeko", (void*)bionic_fseek},
    {"ftello", (void*)bionic_ftell},
    {"fread_unlocked", (void*)bionic_fread},
    {"__fread_chk", (void*)bionic_fread},
    {"__fwrite_chk", (void*)bionic_fwrite},
    {"__fgets_chk", (void*)bionic_fgets},
    {0},
};
