// The runner is the only code that executes a user's library. tare carries one build of it per CPU, and
// starts it as a child, natively or under qemu. It is C, and needs only libc, so that it fits any sysroot.
// slimmer/verify/launch.cpp writes its arguments and reads its records. It is short-lived, and frees nothing.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { max_rank = 32 };

// What the user said about one input. Unset fields are empty.
struct GivenInput {
  const char* name;
  const char* shape;  // "[1,512]"
  const char* type;   // of the elements in `file`
  const char* file;   // raw elements, in row-major order
  const char* fill;   // a number for every element
};

struct Job {
  const char* library;
  const char* partner;  // another library to load with it; or NULL
  const char* spares;   // a folder with those that it needs and that are not beside it; or NULL
  bool android;
  const char* model;
  const char* batch;  // a file that lists models to run in its place, each with its own records
  int threads;
  uint64_t seed;
  int timed_runs;
  int dynamic_size;  // for an axis that neither the model nor the user sizes
  struct GivenInput* inputs;
  size_t input_count;
  bool xnnpack;     // add its delegate, or its provider
  bool signatures;  // go through the signature API
  bool records_inputs;
  int level;  // of its optimiser; negative for the default
  const char* save_to;
  const char** settings;  // session settings, as key, value, key, ...
  size_t setting_count;
  const char** probes;  // with no `model`: small ones that are only loaded, one after another
  size_t probe_count;
};

// records.c: what the runner tells tare, written as it happens so that a crash loses nothing.

void open_records(const char* path);
void record(const char* kind, const char* text);
// The library refused, or misbehaved.
__attribute__((format(printf, 1, 2))) _Noreturn void fail(const char* format, ...);
// The runner cannot do what is needed, which says nothing about the library.
__attribute__((format(printf, 1, 2))) _Noreturn void give_up(const char* format, ...);
void* allocate(size_t bytes);                      // zeroed
void* read_whole(const char* path, size_t* size);  // with a zero after the end

// confine.c: no network where the kernel allows it, no core file, and no life after tare's.
void confine(void);

// tensors.c

struct ElementType {
  const char* name;  // NumPy's, where it has one
  int size;          // 0 for strings
};

struct Tensor {
  const char* name;
  const struct ElementType* type;
  int rank;
  int64_t shape[max_rank];
};

// `names` has a runtime's types in the order of their codes, between spaces. Any other code, or a name that
// the runner does not know, gives a type named "opaque", of size 0.
const struct ElementType* element_type(const char* names, int code);
int code_of_type(const char* names, const struct ElementType* type);  // -1 if it has none
bool is_string(const struct Tensor* tensor);
size_t element_count(const struct Tensor* tensor);

// Gives an input its shape: the user's, else the model's with negative axes sized. Records the result.
void settle_input(const struct Job* job, struct Tensor* input);
// Fills an input for this step: with the user's values, else from the seed, its name and the step.
void fill_input(const struct Job* job, const struct Tensor* input, int step, void* data, size_t bytes);
const char* string_element(const struct Job* job, const struct Tensor* input, int step, size_t index);
void record_tensor(const char* kind, const struct Tensor* tensor, const void* data, size_t bytes);

// One graph that is ready to run. run_steps() compares a few steps, and times more.
struct Steps {
  void* state;
  void (*set_inputs)(void* state, int step);
  void (*invoke)(void* state);
  void (*record_outputs)(void* state);
};
void run_steps(const struct Job* job, const struct Steps* steps);

// linux.c, or bionic/device.c

void load_libraries(const struct Job* job);
void* find_function(const char* name);  // of the library under test; NULL if it exports none of that name
void fork_for_batch(struct Job* job);

// main.c

void* need_function(const char* name);  // gives up if there is none
// The value of the next setting of this key, from `*position` on, which starts at 0; NULL if there is none.
const char* next_setting(const struct Job* job, const char* key, size_t* position);

// What a runtime's runner.c offers.
struct Driver {
  const char* runtime;
  void (*run)(struct Job* job);
  void (*probe)(const struct Job* job);  // records whether the library accepts each of the probes
  struct Driver* next;
};
// To be called from a constructor, so that the build alone lists the drivers.
void add_driver(struct Driver* driver);
