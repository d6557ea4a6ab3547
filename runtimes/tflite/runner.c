// Drives TensorFlow Lite's C API. Every signature is run; a model without any has its main graph run.
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "runtimes/tflite/compiled_model.h"
#include "slimmer/runner/runner.h"

const char tflite_type_names[] =
    "- float32 int32 uint8 int64 string bool int16 complex64 int8 float16 float64 complex128 uint64 - - "
    "uint32 uint16 - bfloat16";

// Every type of the API is opaque here, and every function is looked up when first needed, since old
// libraries lack the newer ones.
// NOLINTNEXTLINE(bugprone-macro-parentheses): they are parts of a type
#define CALL(result, name, parameters) ((result(*) parameters)need_function("TfLite" #name))

struct Graph {
  const struct Job* job;
  void* interpreter;
  void* signature;  // NULL for the main graph
  int (*invoke)(void*);
  struct Tensor* inputs;
  int input_count;
};

static char messages[2048];

static void collect_message(void* unused, const char* format, va_list arguments) {
  (void)unused;
  const size_t length = strlen(messages);
  vsnprintf(messages + length, sizeof messages - length, format, arguments);
  strncat(messages, " ", sizeof messages - strlen(messages) - 1);
}

static void check(bool succeeded, const char* action) {
  if (!succeeded) fail("%s", *messages ? messages : action);
  *messages = '\0';
}

static void* input_at(const struct Graph* graph, int index) {
  if (!graph->signature)
    return CALL(void*, InterpreterGetInputTensor, (void*, int))(graph->interpreter, index);
  return CALL(void*, SignatureRunnerGetInputTensor, (void*, const char*))(graph->signature,
                                                                          graph->inputs[index].name);
}

// A signature has its own names for tensors; otherwise `name` is NULL.
static struct Tensor describe(void* handle, const char* name) {
  if (!name) name = CALL(const char*, TensorName, (void*))(handle);
  struct Tensor tensor = {.name = name ? name : "",
                          .type = element_type(tflite_type_names, CALL(int, TensorType, (void*))(handle))};
  tensor.rank = CALL(int, TensorNumDims, (void*))(handle);
  if (tensor.rank < 0) tensor.rank = 0;
  if (tensor.rank > max_rank) give_up("the tensor %s has too many axes", tensor.name);
  for (int i = 0; i < tensor.rank; ++i) tensor.shape[i] = CALL(int, TensorDim, (void*, int))(handle, i);
  return tensor;
}

static void prepare_input(const struct Graph* graph, int index) {
  struct Tensor* input = &graph->inputs[index];
  if (graph->signature) {
    input->name = CALL(const char*, SignatureRunnerGetInputName, (void*, int))(graph->signature, index);
  }
  const struct Tensor declared = describe(input_at(graph, index), input->name);
  *input = declared;
  if (!*input->name) {  // stripped models have no names, and the user needs one for --input
    char* number = allocate(16);
    snprintf(number, 16, "%d", index);
    input->name = number;
  }
  settle_input(graph->job, input);
  if (input->rank == declared.rank && memcmp(input->shape, declared.shape, sizeof input->shape) == 0) return;

  int shape[max_rank];
  for (int i = 0; i < input->rank; ++i) shape[i] = (int)input->shape[i];
  const int status = graph->signature
                         ? CALL(int, SignatureRunnerResizeInputTensor, (void*, const char*, int*, int))(
                               graph->signature, input->name, shape, input->rank)
                         : CALL(int, InterpreterResizeInputTensor, (void*, int, int*, int))(
                               graph->interpreter, index, shape, input->rank);
  check(status == 0, "an input could not be resized");
}

// A string tensor holds its count, the offset of each string and of the end, then the strings.
static void fill_strings(const struct Graph* graph, const struct Tensor* input, int step, void* handle) {
  const size_t count = element_count(input);
  size_t end = (count + 2) * sizeof(int32_t);
  size_t bytes = end;
  for (size_t i = 0; i < count; ++i) bytes += strlen(string_element(graph->job, input, step, i));
  CALL(void, TensorRealloc, (size_t, void*))(bytes, handle);
  if (CALL(size_t, TensorByteSize, (void*))(handle) != bytes)
    give_up("cannot size the input %s", input->name);

  int32_t* words = CALL(void*, TensorData, (void*))(handle);
  words[0] = (int32_t)count;
  words[1] = (int32_t)end;
  for (size_t i = 0; i < count; ++i) {
    const char* text = string_element(graph->job, input, step, i);
    end = (char*)mempcpy((char*)words + end, text, strlen(text)) - (char*)words;
    words[i + 2] = (int32_t)end;
  }
}

static void set_inputs(void* state, int step) {
  const struct Graph* graph = state;
  for (int i = 0; i < graph->input_count; ++i) {
    void* handle = input_at(graph, i);
    if (is_string(&graph->inputs[i])) {
      fill_strings(graph, &graph->inputs[i], step, handle);
      continue;
    }
    void* data = CALL(void*, TensorData, (void*))(handle);
    const size_t bytes = CALL(size_t, TensorByteSize, (void*))(handle);
    if (data) fill_input(graph->job, &graph->inputs[i], step, data, bytes);  // an unused input has no memory
  }
}

static void invoke(void* state) {
  const struct Graph* graph = state;
  check(graph->invoke(graph->signature ? graph->signature : graph->interpreter) == 0, "the run failed");
}

static void record_outputs(void* state) {
  const struct Graph* graph = state;
  void* signature = graph->signature;
  const int count = signature ? (int)CALL(size_t, SignatureRunnerGetOutputCount, (void*))(signature)
                              : CALL(int, InterpreterGetOutputTensorCount, (void*))(graph->interpreter);
  for (int i = 0; i < count; ++i) {
    const char* name =
        signature ? CALL(const char*, SignatureRunnerGetOutputName, (void*, int))(signature, i) : NULL;
    void* handle = signature
                       ? CALL(void*, SignatureRunnerGetOutputTensor, (void*, const char*))(signature, name)
                       : CALL(void*, InterpreterGetOutputTensor, (void*, int))(graph->interpreter, i);
    const struct Tensor output = describe(handle, name);
    const void* data = CALL(void*, TensorData, (void*))(handle);
    record_tensor("output", &output, data, data ? CALL(size_t, TensorByteSize, (void*))(handle) : 0);
  }
}

// `key` is NULL for the main graph.
static void run_graph(const struct Job* job, void* interpreter, const char* key) {
  record("graph", key ? key : "");
  struct Graph graph = {job, interpreter, .invoke = CALL(int, InterpreterInvoke, (void*))};
  if (key) {
    graph.signature = CALL(void*, InterpreterGetSignatureRunner, (void*, const char*))(interpreter, key);
    check(graph.signature != NULL, "a signature could not be opened");
    graph.invoke = CALL(int, SignatureRunnerInvoke, (void*));
  }
  graph.input_count = key ? (int)CALL(size_t, SignatureRunnerGetInputCount, (void*))(graph.signature)
                          : CALL(int, InterpreterGetInputTensorCount, (void*))(interpreter);
  graph.inputs = allocate(graph.input_count * sizeof *graph.inputs);
  for (int i = 0; i < graph.input_count; ++i) prepare_input(&graph, i);

  const int status = key ? CALL(int, SignatureRunnerAllocateTensors, (void*))(graph.signature)
                         : CALL(int, InterpreterAllocateTensors, (void*))(interpreter);
  check(status == 0, "its tensors could not be allocated");
  run_steps(job, &(struct Steps){&graph, set_inputs, invoke, record_outputs});
}

// The options have grown with each version, but start with the thread count, and then flags that
// turn on the quantised kernels. Zero is a valid value for all the rest.
static void* create_xnnpack(const struct Job* job) {
  enum { signed_and_unsigned_8_bit = 3 };
  const _Alignas(16) int32_t options[64] = {job->threads, signed_and_unsigned_8_bit};
  void* delegate = CALL(void*, XNNPackDelegateCreate, (const void*))(job->threads == 1 ? NULL : options);
  if (!delegate) fail("XNNPACK does not support this CPU");
  return delegate;
}

static void* open_model(const char* path) {
  void* model = CALL(void*, ModelCreateFromFile, (const char*))(path);
  check(model != NULL, "the library cannot read the model");
  return model;
}

static void* create_options(const struct Job* job) {
  void* options = CALL(void*, InterpreterOptionsCreate, (void))();
  CALL(void, InterpreterOptionsSetNumThreads, (void*, int))(options, job->threads);
  if (find_function("TfLiteInterpreterOptionsSetErrorReporter")) {
    CALL(void, InterpreterOptionsSetErrorReporter, (void*, typeof(collect_message)*, void*))
    (options, collect_message, NULL);
  }
  // As Java's Interpreter does, Flex is applied first.
  void* (*create_flex)(void*, void*) =
      find_function("Java_org_tensorflow_lite_flex_FlexDelegate_nativeCreateDelegate");
  if (create_flex)
    CALL(void, InterpreterOptionsAddDelegate, (void*, void*))(options, create_flex(NULL, NULL));
  if (job->xnnpack) CALL(void, InterpreterOptionsAddDelegate, (void*, void*))(options, create_xnnpack(job));
  return options;
}

static void probe_tflite(const struct Job* job) {
  void* options = create_options(job);
  for (size_t i = 0; i < job->probe_count; ++i) {
    void* interpreter = CALL(void*, InterpreterCreate, (void*, void*))(open_model(job->probes[i]), options);
    const bool is_accepted = interpreter && CALL(int, InterpreterAllocateTensors, (void*))(interpreter) == 0;
    if (interpreter) CALL(void, InterpreterDelete, (void*))(interpreter);
    record(is_accepted ? "accepted" : "refused", messages);
    *messages = '\0';
  }
}

static void run_tflite(struct Job* job) {
  if (job->batch) fork_for_batch(job);
  if (!find_function("TfLiteInterpreterCreate")) return run_compiled_model(job);
  void* model = open_model(job->model);
  void* interpreter = CALL(void*, InterpreterCreate, (void*, void*))(model, create_options(job));
  check(interpreter != NULL, "the library cannot load the model");

  const bool has_signatures = job->signatures && find_function("TfLiteInterpreterGetSignatureKey");
  const int signatures = has_signatures ? CALL(int, InterpreterGetSignatureCount, (void*))(interpreter) : 0;
  if (signatures == 0) run_graph(job, interpreter, NULL);
  // A model that trains can restore only what it has saved.
  for (int round = 0; round < 2; ++round) {
    for (int i = 0; i < signatures; ++i) {
      const char* key = CALL(const char*, InterpreterGetSignatureKey, (void*, int))(interpreter, i);
      const bool reads_file = strcasestr(key, "restore") || strcasestr(key, "load");
      if (reads_file == (round == 1)) run_graph(job, interpreter, key);
    }
  }
  record("stage", "closing the model");
  CALL(void, InterpreterDelete, (void*))(interpreter);
}

__attribute__((constructor)) static void offer_driver(void) {
  static struct Driver driver = {"tflite", run_tflite, probe_tflite}, with_flex = {"flex", run_tflite};
  add_driver(&driver);
  add_driver(&with_flex);
}
