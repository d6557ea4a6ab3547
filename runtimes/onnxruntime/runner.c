// Drives ONNX Runtime's C API, which is one table of functions that only ever grows at its end.
#include <stdlib.h>
#include <string.h>

#include "slimmer/runner/runner.h"

// In the order of TensorProto.DataType.
static const char type_names[] =
    "- float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64 complex64 "
    "complex128 bfloat16";

// Positions in the OrtApi structure, all present from version 6 (release 1.6) on.
enum {
  api_version = 6,
  ort_GetErrorMessage = 2,
  ort_CreateEnv = 3,
  ort_DisableTelemetryEvents = 6,
  ort_CreateSession = 7,
  ort_Run = 9,
  ort_CreateSessionOptions = 10,
  ort_SetOptimizedModelFilePath = 11,
  ort_SetSessionGraphOptimizationLevel = 23,
  ort_SetIntraOpNumThreads = 24,
  ort_SessionGetInputCount = 30,
  ort_SessionGetOutputCount = 31,
  ort_SessionGetInputTypeInfo = 33,
  ort_SessionGetInputName = 36,
  ort_SessionGetOutputName = 37,
  ort_CreateTensorAsOrtValue = 48,
  ort_GetTensorMutableData = 51,
  ort_FillStringTensor = 52,
  ort_GetStringTensorDataLength = 53,
  ort_GetStringTensorContent = 54,
  ort_CastTypeInfoToTensorInfo = 55,
  ort_GetTensorElementType = 60,
  ort_GetDimensionsCount = 61,
  ort_GetDimensions = 62,
  ort_GetTensorTypeAndShape = 65,
  ort_GetValueType = 67,
  ort_GetAllocatorWithDefaultOptions = 78,
  ort_GetValue = 80,
  ort_GetValueCount = 81,
  ort_ReleaseSession = 95,
  ort_ReleaseValue = 96,
  ort_AddSessionConfigEntry = 130,
  ort_SessionOptionsAppendExecutionProvider = 216,  // from 1.12 on, as XNNPACK is
};
enum { log_errors_only = 3, tensor_value = 1, sequence_value = 2, map_value = 3 };

struct ApiBase {
  void* const* (*get_api)(uint32_t version);
  const char* (*get_version)(void);
};

static void* const* api;
static void* allocator;

// Calls a function that returns a status, and fails with its message.
// NOLINTNEXTLINE(bugprone-macro-parentheses): they are a part of a type
#define CALL(name, parameters, ...) check(((void*(*)parameters)api[ort_##name])(__VA_ARGS__))
#define RELEASE(name, object) ((void (*)(void*))api[ort_Release##name])(object)

static const char* message_of(void* status) {
  return ((const char* (*)(void*))api[ort_GetErrorMessage])(status);
}

static void check(void* status) {
  if (status) fail("%s", message_of(status));
}

struct Session {
  const struct Job* job;
  void* handle;
  size_t input_count;
  size_t output_count;
  struct Tensor* inputs;
  const char** input_names;
  const char** output_names;
  void** input_values;
  void** output_values;
};

static struct Tensor describe(const char* name, void* info) {
  int type = 0;
  size_t rank = 0;
  CALL(GetTensorElementType, (void*, int*), info, &type);
  CALL(GetDimensionsCount, (void*, size_t*), info, &rank);
  if (rank > max_rank) give_up("the tensor %s has too many axes", name);
  struct Tensor tensor = {.name = name, .type = element_type(type_names, type), .rank = (int)rank};
  CALL(GetDimensions, (void*, int64_t*, size_t), info, tensor.shape, rank);
  return tensor;
}

static void prepare_input(const struct Session* session, size_t index) {
  const char** name = &session->input_names[index];
  void* type = NULL;
  void* info = NULL;
  CALL(SessionGetInputName, (void*, size_t, void*, const char**), session->handle, index, allocator, name);
  CALL(SessionGetInputTypeInfo, (void*, size_t, void**), session->handle, index, &type);
  CALL(CastTypeInfoToTensorInfo, (void*, void**), type, &info);
  if (!info) give_up("the input %s is not a tensor, and tare makes only tensors", *name);

  struct Tensor* input = &session->inputs[index];
  *input = describe(*name, info);
  settle_input(session->job, input);
  CALL(CreateTensorAsOrtValue, (void*, int64_t*, size_t, int, void**), allocator, input->shape, input->rank,
       code_of_type(type_names, input->type), &session->input_values[index]);
}

static void set_inputs(void* state, int step) {
  const struct Session* session = state;
  for (size_t i = 0; i < session->output_count; ++i) {
    RELEASE(Value, session->output_values[i]);
    session->output_values[i] = NULL;
  }
  for (size_t i = 0; i < session->input_count; ++i) {
    const struct Tensor* input = &session->inputs[i];
    const size_t count = element_count(input);
    if (is_string(input)) {
      const char** strings = (const char**)allocate(count * sizeof *strings);
      for (size_t k = 0; k < count; ++k) strings[k] = string_element(session->job, input, step, k);
      CALL(FillStringTensor, (void*, const char**, size_t), session->input_values[i], strings, count);
    } else {
      void* data = NULL;
      CALL(GetTensorMutableData, (void*, void**), session->input_values[i], &data);
      fill_input(session->job, input, step, data, count * input->type->size);
    }
  }
}

static void invoke(void* state) {
  const struct Session* session = state;
  CALL(Run, (void*, void*, const char**, void**, size_t, const char**, size_t, void**), session->handle, NULL,
       session->input_names, session->input_values, session->input_count, session->output_names,
       session->output_count, session->output_values);
}

// Strings are recorded as their offsets, then their bytes.
static void record_strings(const struct Tensor* tensor, void* value) {
  const size_t count = element_count(tensor);
  size_t length = 0;
  CALL(GetStringTensorDataLength, (void*, size_t*), value, &length);
  size_t* offsets = allocate(count * sizeof *offsets + length);
  CALL(GetStringTensorContent, (void*, void*, size_t, size_t*, size_t), value, offsets + count, length,
       offsets, count);
  record_tensor("output", tensor, offsets, count * sizeof *offsets + length);
}

// A sequence or a map, such as a classifier's probabilities, is recorded as the tensors in it.
static void record_value(const char* name, void* value) {
  int kind = 0;
  CALL(GetValueType, (void*, int*), value, &kind);
  if (kind == sequence_value || kind == map_value) {
    size_t count = 0;
    CALL(GetValueCount, (void*, size_t*), value, &count);
    for (size_t i = 0; i < count; ++i) {
      void* part = NULL;
      CALL(GetValue, (void*, int, void*, void**), value, (int)i, allocator, &part);
      record_value(name, part);
    }
    return;
  }
  if (kind != tensor_value) give_up("tare cannot read the kind of value that the output %s is", name);

  void* info = NULL;
  CALL(GetTensorTypeAndShape, (void*, void**), value, &info);
  const struct Tensor tensor = describe(name, info);
  if (is_string(&tensor)) {
    record_strings(&tensor, value);
    return;
  }
  if (tensor.type->size == 0) give_up("tare cannot read the element type of the output %s", name);
  void* data = NULL;
  CALL(GetTensorMutableData, (void*, void**), value, &data);
  record_tensor("output", &tensor, data, element_count(&tensor) * tensor.type->size);
}

static void record_outputs(void* state) {
  const struct Session* session = state;
  for (size_t i = 0; i < session->output_count; ++i) {
    record_value(session->output_names[i], session->output_values[i]);
  }
}

static void run_session(const struct Job* job, void* handle) {
  record("graph", "");
  struct Session session = {.job = job, .handle = handle};
  CALL(GetAllocatorWithDefaultOptions, (void**), &allocator);
  CALL(SessionGetInputCount, (void*, size_t*), handle, &session.input_count);
  CALL(SessionGetOutputCount, (void*, size_t*), handle, &session.output_count);
  session.inputs = allocate(session.input_count * sizeof *session.inputs);
  session.input_names = (const char**)allocate(session.input_count * sizeof(char*));
  session.input_values = (void**)allocate(session.input_count * sizeof(void*));
  session.output_names = (const char**)allocate(session.output_count * sizeof(char*));
  session.output_values = (void**)allocate(session.output_count * sizeof(void*));
  for (size_t i = 0; i < session.input_count; ++i) prepare_input(&session, i);
  for (size_t i = 0; i < session.output_count; ++i) {
    CALL(SessionGetOutputName, (void*, size_t, void*, const char**), handle, i, allocator,
         &session.output_names[i]);
  }
  run_steps(job, &(struct Steps){&session, set_inputs, invoke, record_outputs});
}

static void* create_environment(void) {
  const struct ApiBase* (*get_base)(void) = (const struct ApiBase* (*)(void))find_function("OrtGetApiBase");
  if (!get_base) give_up("the library does not export OrtGetApiBase");
  record("version", get_base()->get_version());
  api = get_base()->get_api(api_version);
  if (!api) give_up("ONNX Runtime %s is too old: tare drives 1.6 and later", get_base()->get_version());

  void* environment = NULL;
  CALL(CreateEnv, (int, const char*, void**), log_errors_only, "tare", &environment);
  CALL(DisableTelemetryEvents, (void*), environment);
  return environment;
}

static void* create_options(const struct Job* job) {
  void* options = NULL;
  CALL(CreateSessionOptions, (void**), &options);
  CALL(SetIntraOpNumThreads, (void*, int), options, job->threads);
  if (job->level >= 0) CALL(SetSessionGraphOptimizationLevel, (void*, int), options, job->level);
  if (job->save_to) CALL(SetOptimizedModelFilePath, (void*, const char*), options, job->save_to);
  for (size_t i = 0; i < job->setting_count; i += 2) {
    CALL(AddSessionConfigEntry, (void*, const char*, const char*), options, job->settings[i],
         job->settings[i + 1]);
  }
  if (job->xnnpack) {
    CALL(SessionOptionsAppendExecutionProvider, (void*, const char*, void*, void*, size_t), options,
         "XNNPACK", NULL, NULL, 0);
  }
  return options;
}

static void probe_onnxruntime(const struct Job* job) {
  void* environment = create_environment();
  void* options = create_options(job);
  for (size_t i = 0; i < job->probe_count; ++i) {
    void* session = NULL;
    void* status = ((void* (*)(void*, const char*, void*, void**))api[ort_CreateSession])(
        environment, job->probes[i], options, &session);
    if (!status) RELEASE(Session, session);
    record(status ? "refused" : "accepted", status ? message_of(status) : "");
  }
}

// With `save_to` set, loading the model is the whole job: that writes its optimised form.
static void run_onnxruntime(struct Job* job) {
  void* environment = create_environment();
  if (job->batch) fork_for_batch(job);  // most of the start-up is behind
  void* session = NULL;
  CALL(CreateSession, (void*, const char*, void*, void**), environment, job->model, create_options(job),
       &session);
  if (!job->save_to) run_session(job, session);
  record("stage", "closing the model");
  RELEASE(Session, session);
}

__attribute__((constructor)) static void offer_driver(void) {
  static struct Driver driver = {"onnxruntime", run_onnxruntime, probe_onnxruntime};
  add_driver(&driver);
}
