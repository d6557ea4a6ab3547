// Drives ExecuTorch's C++ class Module, in a library built with the NDK's C++ library. verify.cpp lists each
// method and its inputs in the job's settings.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "slimmer/runner/runner.h"

#define MODULE "_ZN10executorch9extension6module6Module"
#define STRING "RKNSt6__ndk112basic_stringIcNS3_11char_traitsIcEENS3_9allocatorIcEEEE"

// In the order of ScalarType.
static const char scalar_types[] =
    "uint8 int8 int16 int32 int64 float16 float32 float64 - complex64 complex128 bool int8 uint8 int32 "
    "bfloat16";

// The long form of libc++'s string.
struct String {
  size_t capacity;  // odd
  size_t size;
  const char* text;
};

// How a TensorImpl starts.
struct TensorHead {
  int32_t* sizes;
  uint8_t* axis_order;
  int32_t* strides;
  void* data;
  intptr_t rank;
  intptr_t count;
  size_t most_count;
  int8_t type;
};

enum { tensor_tag = 1, real_tag = 3, integer_tag = 4, boolean_tag = 5 };
// An EValue starts with this, and has its tag in its last word.
union Value {
  struct TensorHead* tensor;
  int64_t bits;
};
static size_t value_size;

struct Values {
  char *begin, *end, *end_of_room;
};

static size_t count_of(const struct Values* values) {
  return (values->end - values->begin) / value_size;
}

static union Value* value_at(const struct Values* values, size_t index) {
  return (union Value*)(values->begin + index * value_size);
}

static uint32_t* tag_of(union Value* value) {
  return (uint32_t*)((char*)value + value_size - sizeof(int64_t));
}

struct Result {
  union {
    struct Values values;
    uint32_t error;
  };
  bool has_values;
};

static struct Result (*execute)(void* module, const struct String* name, const struct Values* inputs);

struct Method {
  const struct Job* job;
  void* module;
  struct String name;
  struct Values values;
  struct Tensor* inputs;
  struct Result result;
};

static const char* library_text;
static size_t library_size;

// The constructors have gained parameters with the releases. Android's linker lists no symbols, so the rest
// of the name comes from the file.
static void* need_starting(const char* prefix) {
  const char* end = library_text + library_size;
  for (const char* name = library_text; (name = memmem(name, end - name, prefix, strlen(prefix))); ++name) {
    void* function = find_function(name);
    if (function) return function;
  }
  give_up("the library exports nothing like %s", prefix);
}

// It has changed between releases. A Method of which every field is one large number tells it.
static size_t measure_value(void) {
  enum { words = 128, large = 1 << 20 };
  uintptr_t method[words];
  for (int i = 0; i < words; ++i) method[i] = large;
  return ((uintptr_t (*)(void*, size_t))need_starting("_ZNK10executorch7runtime6Method9get_valueE"))(method,
                                                                                                     1) -
         large;
}

static struct String string_of(const char* text) {
  return (struct String){(strlen(text) + 16) | 1, strlen(text), text};
}

// Every argument after the mode is a unique_ptr, which is passed by its address.
static void* open_module(const char* path) {
  enum { more_than_its_size = 4096, read_the_file = 0 };
  static void* none[6];
  void* module = allocate(more_than_its_size);
  const struct String name = string_of(path);
  ((void (*)(void*, const struct String*, int, void**, void**, void**, void*))need_starting(
      MODULE "C1E" STRING "NS2_8LoadMode"))(module, &name, read_the_file, none, none + 1, none + 2, NULL);
  return module;
}

static struct TensorHead* make_tensor(const struct Job* job, char* numbers, struct Tensor* input) {
  enum { more_than_its_size = 256, static_shape = 0 };
  const int type = (int)strtol(numbers, &numbers, 10);
  const int rank = (int)strtol(numbers, &numbers, 10);
  if (rank > max_rank) give_up("the input %s has too many axes", input->name);
  input->type = element_type(scalar_types, type);
  input->rank = rank;
  for (int i = 0; i < rank; ++i) input->shape[i] = strtol(numbers, &numbers, 10);
  settle_input(job, input);
  if (input->rank != rank) fail("the input %s has %d axes", input->name, rank);

  int32_t* sizes = allocate(rank * sizeof *sizes);
  int32_t* strides = allocate(rank * sizeof *strides);
  uint8_t* order = allocate(rank);
  for (int i = 0; i < rank; ++i) {
    sizes[i] = (int32_t)input->shape[i];
    order[i] = *numbers ? strtoul(numbers, &numbers, 10) % rank : (unsigned long)i;
  }
  for (int i = rank - 1, stride = 1; i >= 0; stride *= sizes[order[i--]]) strides[order[i]] = stride;
  void* data = allocate(element_count(input) * input->type->size);
  struct TensorHead* tensor = allocate(more_than_its_size);
  ((void (*)(void*, int8_t, intptr_t, int32_t*, void*, uint8_t*, int32_t*, int, int, int))need_starting(
      "_ZN10executorch7runtime7etensor10TensorImplC1"))(tensor, (int8_t)type, rank, sizes, data, order,
                                                        strides, static_shape, 0, 0);
  if (tensor->sizes != sizes || tensor->data != data || tensor->rank != rank || tensor->type != type)
    give_up("this release lays out its tensors in a way that tare does not know");
  return tensor;
}

static void add_input(struct Method* method, const char* description) {
  const size_t index = count_of(&method->values);
  union Value* value = value_at(&method->values, index);
  method->values.end += value_size;
  char* name = NULL;
  if (asprintf(&name, "%zu", index) < 0) give_up("no memory");
  method->inputs[index].name = name;
  char* numbers = strchr(description, ' ');
  if (!numbers) give_up("tare cannot make a value for the input %s", name);
  if (strncmp(description, "tensor", strlen("tensor")) == 0) {
    value->tensor = make_tensor(method->job, numbers, &method->inputs[index]);
    *tag_of(value) = tensor_tag;
  } else {
    *tag_of(value) = strtoul(numbers, &numbers, 10);
    value->bits = strtoll(numbers, NULL, 10);
  }
}

static void set_inputs(void* state, int step) {
  const struct Method* method = state;
  for (size_t i = 0; i < count_of(&method->values); ++i) {
    union Value* value = value_at(&method->values, i);
    const struct Tensor* input = &method->inputs[i];
    if (*tag_of(value) == tensor_tag)
      fill_input(method->job, input, step, value->tensor->data, element_count(input) * input->type->size);
  }
}

static void invoke(void* state) {
  enum { operator_missing = 0x14 };
  struct Method* method = state;
  method->result = execute(method->module, &method->name, &method->values);
  if (!method->result.has_values)
    fail("error %#x%s", method->result.error,
         method->result.error == operator_missing ? " (OperatorMissing)" : "");
}

static void record_outputs(void* state) {
  const struct Values* values = &((const struct Method*)state)->result.values;
  for (size_t index = 0; index < count_of(values); ++index) {
    union Value* value = value_at(values, index);
    const int tag = (int)*tag_of(value);
    char name[24];
    snprintf(name, sizeof name, "%zu", index);
    struct Tensor output = {name};
    if (tag == tensor_tag) {
      const struct TensorHead* tensor = value->tensor;
      if (tensor->rank > max_rank) give_up("the output %s has too many axes", name);
      output = (struct Tensor){name, element_type(scalar_types, tensor->type), (int)tensor->rank};
      for (int i = 0; i < output.rank; ++i) output.shape[i] = tensor->sizes[i];
      record_tensor("output", &output, tensor->data,
                    tensor->data ? element_count(&output) * output.type->size : 0);
    } else if (tag >= real_tag && tag <= boolean_tag) {
      output.type = element_type("float64 int64 bool", tag - real_tag);
      record_tensor("output", &output, &value->bits, output.type->size);
    }
  }
}

static void run_executorch(struct Job* job) {
  library_text = read_whole(job->library, &library_size);
  execute = need_starting(MODULE "7executeE" STRING "RKNS3_6vector");
  value_size = measure_value();
  void* module = open_module(job->model);
  const char* name = NULL;
  for (size_t i = 0; (name = next_setting(job, "method", &i));) {
    record("graph", name);
    char* values = allocate(job->setting_count * value_size);
    struct Method method = {job,
                            module,
                            string_of(name),
                            {values, values, values + job->setting_count * value_size},
                            allocate(job->setting_count * sizeof(struct Tensor))};
    for (; i < job->setting_count && strcmp(job->settings[i], "takes") == 0; i += 2)
      add_input(&method, job->settings[i + 1]);
    run_steps(job, &(struct Steps){&method, set_inputs, invoke, record_outputs});
  }
}

__attribute__((constructor)) static void offer_driver(void) {
  static struct Driver driver = {"executorch", run_executorch};
  add_driver(&driver);
}
