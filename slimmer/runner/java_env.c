#include "java_env.h"

#include <string.h>

#include "runner.h"

// Places in JNINativeInterface, which the JNI specification fixes.
enum {
  find_class_slot = 6,
  throw_new_slot = 14,
  delete_local_ref_slot = 23,
  new_string_slot = 167,
  get_string_slot = 169,
  release_string_slot = 170,
  array_length_slot = 171,
  new_array_slot = 175,  // this and the next two are each followed by those of the other primitive types
  get_elements_slot = 183,
  release_elements_slot = 191,
  primitive_types = 8,
  exception_check_slot = 228,
  new_buffer_slot = 229,
  slot_count = 240,
};

static void lacking(void) {
  give_up("the library called a JNI function that tare's runner lacks");
}

// Nothing is ever copied or freed, and no exception is ever pending.
static int nothing(void) {
  return 0;
}

static const char* find_class(void* env, const char* name) {
  (void)env;
  return name;
}

static void throw_new(void* env, const char* class_name, const char* message) {
  (void)env;
  fail("%s", message && *message ? message : class_name);
}

static struct JavaArray* new_buffer(void* env, void* elements, int64_t count) {
  (void)env;
  struct JavaArray* array = allocate(sizeof *array);
  *array = (struct JavaArray){elements, count};
  return array;
}

static struct JavaArray* new_string(void* env, const char* text) {
  return new_buffer(env, strdup(text), (int64_t)strlen(text));
}

static struct JavaArray* new_array(void* env, int32_t count) {
  return new_buffer(env, allocate(count * sizeof(int64_t)), count);
}

static int32_t array_length(void* env, const struct JavaArray* array) {
  (void)env;
  return (int32_t)array->count;
}

static void* get_elements(void* env, const struct JavaArray* array, uint8_t* is_copy) {
  (void)env;
  if (is_copy) *is_copy = false;
  return array->elements;
}

void* java_env(void) {
  static void* functions[slot_count] = {
      [find_class_slot] = find_class,     [throw_new_slot] = throw_new,     [delete_local_ref_slot] = nothing,
      [new_string_slot] = new_string,     [get_string_slot] = get_elements, [release_string_slot] = nothing,
      [array_length_slot] = array_length, [exception_check_slot] = nothing, [new_buffer_slot] = new_buffer};
  static void** env;
  if (env) return (void*)&env;
  for (int type = 0; type < primitive_types; ++type) {
    functions[new_array_slot + type] = new_array;
    functions[get_elements_slot + type] = get_elements;
    functions[release_elements_slot + type] = nothing;
  }
  for (int slot = 0; slot < slot_count; ++slot) {
    if (!functions[slot]) functions[slot] = lacking;
  }
  env = functions;
  return (void*)&env;
}
