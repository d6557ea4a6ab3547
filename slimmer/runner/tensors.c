#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "runner.h"

static const struct ElementType types[] = {
    {"float32", 4},   {"float64", 8},     {"float16", 2}, {"bfloat16", 2}, {"int8", 1},   {"int16", 2},
    {"int32", 4},     {"int64", 8},       {"uint8", 1},   {"uint16", 2},   {"uint32", 4}, {"uint64", 8},
    {"complex64", 8}, {"complex128", 16}, {"bool", 1},    {"string", 0},   {"opaque", 0},
};
enum { opaque = sizeof types / sizeof types[0] - 1 };

const struct ElementType* element_type(const char* names, int code) {
  for (; code > 0 && *names; ++names) code -= *names == ' ';
  const size_t length = code == 0 ? strcspn(names, " ") : 0;
  size_t i = 0;
  while (i < opaque && (strlen(types[i].name) != length || strncmp(types[i].name, names, length) != 0)) ++i;
  return &types[i];
}

int code_of_type(const char* names, const struct ElementType* type) {
  for (int code = 0; type != &types[opaque] && code < (int)strlen(names); ++code) {
    if (element_type(names, code) == type) return code;
  }
  return -1;
}

static bool has_type(const struct Tensor* tensor, const char* name) {
  return strcmp(tensor->type->name, name) == 0;
}

bool is_string(const struct Tensor* tensor) {
  return has_type(tensor, "string");
}

size_t element_count(const struct Tensor* tensor) {
  size_t count = 1;
  for (int i = 0; i < tensor->rank; ++i) {
    if (__builtin_mul_overflow(count, tensor->shape[i], &count) || count > INT32_MAX) {
      give_up("the tensor %s has too many elements", tensor->name);
    }
  }
  return count;
}

static const struct GivenInput* find_given(const struct Job* job, const struct Tensor* input) {
  static const struct GivenInput nothing = {"", "", "", "", ""};
  for (size_t i = 0; i < job->input_count; ++i) {
    if (strcmp(job->inputs[i].name, input->name) == 0) return &job->inputs[i];
  }
  return &nothing;
}

// A tensor's first open axis is taken for the batch, unless it is the last of several, or is followed by
// others as an image's height is by its width.
static void size_open_axes(const struct Job* job, struct Tensor* input) {
  int open_axes = 0;
  for (int i = 0; i < input->rank; ++i) open_axes += input->shape[i] < 0;
  for (int i = 0; i < input->rank; ++i) {
    if (input->shape[i] >= 0) continue;
    const bool is_batch = i == 0 || (open_axes == 1 && i + 1 < input->rank);
    input->shape[i] = is_batch ? 1 : job->dynamic_size;
    record("guessed", input->name);
  }
}

void settle_input(const struct Job* job, struct Tensor* input) {
  if (has_type(input, "opaque")) give_up("tare cannot make a value for the input %s", input->name);
  const struct GivenInput* given = find_given(job, input);
  if (*given->shape) {
    input->rank = 0;
    for (const char* next = given->shape + 1; *next && *next != ']' && input->rank < max_rank;) {
      char* end = NULL;
      input->shape[input->rank++] = strtoll(next, &end, 10);
      next = end + 1;
    }
  }
  size_open_axes(job, input);
  record_tensor("input", input, NULL, 0);
  if (*given->file && !has_type(input, given->type)) {
    give_up("the input %s is %s, but its .npy file holds %s", input->name, input->type->name, given->type);
  }
}

// SplitMix64: any element can be computed alone, and every CPU gives the same.
static uint64_t random_bits(uint64_t stream, uint64_t index) {
  uint64_t bits = stream + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

static uint64_t stream_of(const struct Job* job, const struct Tensor* input, int step) {
  uint64_t stream = random_bits(job->seed, step);
  for (const char* c = input->name; *c; ++c) stream = random_bits(stream, (unsigned char)*c);
  return stream;
}

static uint16_t to_float16(double value) {
  const uint16_t sign = signbit(value) ? 0x8000 : 0;
  if (!(fabs(value) < 65520)) return sign | (isnan(value) ? 0x7e00 : 0x7c00);
  int exponent = 0;
  frexp(fmax(fabs(value), 0x1p-14), &exponent);
  return sign | (((exponent + 13) << 10) + lrint(ldexp(fabs(value), 11 - exponent)));
}

static void store_real(double value, size_t size, bool is_bfloat16, char* element) {
  const float single = (float)value;
  if (size == 8) {
    memcpy(element, &value, 8);
  } else if (size == 4 || is_bfloat16) {
    memcpy(element, (const char*)&single + 4 - size, size);  // bfloat16 is a float's upper half
  } else {
    const uint16_t half = to_float16(value);
    memcpy(element, &half, 2);
  }
}

// Reals lie in [-1, 1). Narrow integers are pixels or quantised values, and take their whole range. Wide
// ones are mostly indices, masks and lengths, for which only 0 and 1 are safe.
static void make_values(const struct Job* job, const struct Tensor* input, int step, void* data,
                        size_t bytes) {
  const struct GivenInput* given = find_given(job, input);
  if (*given->file) {
    FILE* file = fopen(given->file, "rb");
    if (!file || fread(data, 1, bytes, file) != bytes)
      give_up("too little data for the input %s", input->name);
    fclose(file);
    return;
  }
  char* end = NULL;
  const double fill = strtod(given->fill, &end);
  if (*end) give_up("the input %s takes a number or a .npy file, not %s", input->name, given->fill);

  const size_t size = input->type->size;
  const bool is_complex = strstr(input->type->name, "complex") != NULL;
  const bool is_real = is_complex || strstr(input->type->name, "float");
  const bool is_bfloat16 = has_type(input, "bfloat16");
  const uint64_t mask = size > 2 || has_type(input, "bool") ? 1 : UINT64_MAX;
  const uint64_t stream = stream_of(job, input, step);
  if (is_complex && bytes > 0) memset(data, 0, bytes);  // only the real parts are set
  for (size_t i = 0; i < bytes / size; ++i) {
    const uint64_t bits = random_bits(stream, i);
    char* element = (char*)data + i * size;
    if (is_real) {
      const double value = *given->fill ? fill : (double)(bits >> 11) * 0x1p-52 - 1;
      store_real(value, is_complex ? size / 2 : size, is_bfloat16, element);
    } else {
      const uint64_t value = *given->fill ? (uint64_t)llround(fill) : bits & mask;
      memcpy(element, &value, size);
    }
  }
}

void fill_input(const struct Job* job, const struct Tensor* input, int step, void* data, size_t bytes) {
  make_values(job, input, step, data, bytes);
  if (job->records_inputs) record_tensor("values", input, data, bytes);
}

const char* string_element(const struct Job* job, const struct Tensor* input, int step, size_t index) {
  static const char* const phrases[] = {"the quick brown fox", "What time is it?", "a good film", "42"};
  const struct GivenInput* given = find_given(job, input);
  return *given->fill ? given->fill : phrases[random_bits(stream_of(job, input, step), index) % 4];
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

// Two steps with different inputs are compared, so that state carried between runs is checked too. The
// first also packs weights and starts threads, so it is not timed.
void run_steps(const struct Job* job, const struct Steps* steps) {
  enum { compared_steps = 2 };
  const double most_seconds = 1;
  const double start = now();
  record("stage", "running the model");
  for (int step = 0; step < compared_steps || (step <= job->timed_runs && now() - start < most_seconds);
       ++step) {
    steps->set_inputs(steps->state, step % compared_steps);
    const double before = now();
    steps->invoke(steps->state);
    char nanoseconds[32];
    snprintf(nanoseconds, sizeof nanoseconds, "%.0f", (now() - before) * 1e9);
    if (step > 0 && job->timed_runs > 0) record("nanoseconds", nanoseconds);
    if (step < compared_steps) steps->record_outputs(steps->state);
  }
}
