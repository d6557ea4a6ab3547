// A JNIEnv with no JVM behind it, for a library whose native methods take and give only numbers, strings,
// arrays and direct buffers. An exception fails the run with its message.
#pragma once

#include <stddef.h>

// Any of those objects. A string's or a buffer's elements are bytes.
struct JavaArray {
  void* elements;
  size_t count;
};

void* java_env(void);
