// A record is a run of fields and an end mark. A field is its length in 8 bytes, then its bytes.
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runner.h"

static int records = -1;

static void write_all(const void* data, size_t bytes) {
  for (const char* next = data; bytes > 0;) {
    const ssize_t written = write(records, next, bytes);
    if (written <= 0) {
      perror("cannot write the results");
      _exit(1);
    }
    next += written;
    bytes -= written;
  }
}

static void write_field(const void* data, size_t bytes) {
  const uint64_t length = bytes;
  write_all(&length, sizeof length);
  write_all(data, bytes);
}

static void write_text(const char* text) {
  write_field(text, strlen(text));
}

static void end_record(void) {
  const uint64_t mark = UINT64_MAX;
  write_all(&mark, sizeof mark);
}

void open_records(const char* path) {
  if (records >= 0) close(records);
  records = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
}

void record(const char* kind, const char* text) {
  write_text(kind);
  write_text(text);
  end_record();
}

void record_tensor(const char* kind, const struct Tensor* tensor, const void* data, size_t bytes) {
  write_text(kind);
  write_text(tensor->name);
  write_text(tensor->type->name);
  write_field(tensor->shape, tensor->rank * sizeof tensor->shape[0]);
  write_field(data, bytes);
  end_record();
}

static _Noreturn void stop(const char* kind, const char* format, va_list arguments) {
  char message[4096];
  vsnprintf(message, sizeof message, format, arguments);
  record(kind, message);
  _exit(1);
}

void fail(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  stop("failed", format, arguments);
}

void give_up(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  stop("gave-up", format, arguments);
}

void* allocate(size_t bytes) {
  void* memory = calloc(1, bytes + 1);
  if (!memory) give_up("no memory for %zu bytes", bytes);
  return memory;
}

void* read_whole(const char* path, size_t* size) {
  FILE* file = fopen(path, "rb");
  const long end = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  if (end < 0) give_up("cannot read %s", path);
  *size = end;
  void* bytes = allocate(*size + 1);
  if (fseek(file, 0, SEEK_SET) != 0 || fread(bytes, 1, *size, file) != *size) give_up("cannot read %s", path);
  fclose(file);
  return bytes;
}
