#include "runtimes/tflite/compiled_model.h"

#include <string.h>

// Each function gives a status, and its result through its last argument.
#define CALL(name, parameters, ...) \
  check(((int(*) parameters)need_function("LiteRt" #name))(__VA_ARGS__), #name)

enum { most_axes = 8, cpu_accelerator = 1, lock_to_read = 0, lock_to_write = 1 };

struct Layout {
  unsigned rank : 7;
  bool has_strides : 1;
  int32_t sizes[most_axes];
  uint32_t strides[most_axes];
};

struct RankedType {
  int element_type;
  struct Layout layout;
};

struct Ports {
  size_t count;
  struct Tensor* tensors;
  void** buffers;
};

struct Signature {
  const struct Job* job;
  void* environment;
  void* compiled;
  void* handle;
  size_t index;
  struct Ports inputs;
  struct Ports outputs;
};

static void check(int status, const char* name) {
  if (status != 0) fail("LiteRt%s gave the status %d", name, status);
}

static struct Ports make_ports(size_t count) {
  return (struct Ports){count, allocate(count * sizeof(struct Tensor)),
                        (void**)allocate(count * sizeof(void*))};
}

static void take_type(const struct RankedType* type, struct Tensor* tensor) {
  tensor->type = element_type(tflite_type_names, type->element_type);
  tensor->rank = type->layout.rank < most_axes ? type->layout.rank : most_axes;
  for (int i = 0; i < tensor->rank; ++i) tensor->shape[i] = type->layout.sizes[i];
  if (is_string(tensor))
    give_up("tare passes no strings through LiteRT 2's API, and %s is one", tensor->name);
}

static void* make_buffer(const struct Signature* signature, const struct RankedType* type,
                         void* requirements) {
  void* buffer = NULL;
  CALL(CreateManagedTensorBufferFromRequirements, (void*, const struct RankedType*, void*, void**),
       signature->environment, type, requirements, &buffer);
  return buffer;
}

static void prepare_input(const struct Signature* signature, size_t index) {
  struct Tensor* input = &signature->inputs.tensors[index];
  void *tensor = NULL, *requirements = NULL;
  struct RankedType type;
  CALL(GetSignatureInputName, (void*, size_t, const char**), signature->handle, index, &input->name);
  CALL(GetSignatureInputTensorByIndex, (void*, size_t, void**), signature->handle, index, &tensor);
  CALL(GetRankedTensorType, (void*, struct RankedType*), tensor, &type);
  take_type(&type, input);
  const struct Layout declared = type.layout;
  settle_input(signature->job, input);
  if (input->rank != declared.rank) fail("the input %s has %d axes", input->name, declared.rank);
  for (int i = 0; i < input->rank; ++i) type.layout.sizes[i] = (int32_t)input->shape[i];
  if (memcmp(type.layout.sizes, declared.sizes, input->rank * sizeof(int32_t)) != 0) {
    CALL(CompiledModelResizeInputTensor, (void*, size_t, size_t, const int32_t*, size_t), signature->compiled,
         signature->index, index, type.layout.sizes, input->rank);
  }
  CALL(GetCompiledModelInputBufferRequirements, (void*, size_t, size_t, void**), signature->compiled,
       signature->index, index, &requirements);
  signature->inputs.buffers[index] = make_buffer(signature, &type, requirements);
}

static void prepare_outputs(const struct Signature* signature) {
  struct Layout* layouts = allocate(signature->outputs.count * sizeof *layouts);
  const bool knows_layouts = find_function("LiteRtGetCompiledModelOutputTensorLayouts");
  if (knows_layouts) {
    CALL(GetCompiledModelOutputTensorLayouts, (void*, size_t, size_t, struct Layout*, bool),
         signature->compiled, signature->index, signature->outputs.count, layouts, true);
  }
  for (size_t index = 0; index < signature->outputs.count; ++index) {
    struct Tensor* output = &signature->outputs.tensors[index];
    void *tensor = NULL, *requirements = NULL;
    struct RankedType type;
    CALL(GetSignatureOutputName, (void*, size_t, const char**), signature->handle, index, &output->name);
    CALL(GetSignatureOutputTensorByIndex, (void*, size_t, void**), signature->handle, index, &tensor);
    CALL(GetRankedTensorType, (void*, struct RankedType*), tensor, &type);
    if (knows_layouts) type.layout = layouts[index];
    take_type(&type, output);
    CALL(GetCompiledModelOutputBufferRequirements, (void*, size_t, size_t, void**), signature->compiled,
         signature->index, index, &requirements);
    signature->outputs.buffers[index] = make_buffer(signature, &type, requirements);
  }
}

static void* lock(void* buffer, int mode, size_t* bytes) {
  void* data = NULL;
  CALL(GetTensorBufferPackedSize, (void*, size_t*), buffer, bytes);
  CALL(LockTensorBuffer, (void*, void**, int), buffer, &data, mode);
  return data;
}

static void set_inputs(void* state, int step) {
  const struct Signature* signature = state;
  for (size_t i = 0; i < signature->inputs.count; ++i) {
    size_t bytes = 0;
    void* data = lock(signature->inputs.buffers[i], lock_to_write, &bytes);
    fill_input(signature->job, &signature->inputs.tensors[i], step, data, bytes);
    CALL(UnlockTensorBuffer, (void*), signature->inputs.buffers[i]);
  }
}

static void invoke(void* state) {
  const struct Signature* signature = state;
  CALL(RunCompiledModel, (void*, size_t, size_t, void**, size_t, void**), signature->compiled,
       signature->index, signature->inputs.count, signature->inputs.buffers, signature->outputs.count,
       signature->outputs.buffers);
}

static void record_outputs(void* state) {
  const struct Ports* outputs = &((const struct Signature*)state)->outputs;
  for (size_t i = 0; i < outputs->count; ++i) {
    size_t bytes = 0;
    const void* data = lock(outputs->buffers[i], lock_to_read, &bytes);
    record_tensor("output", &outputs->tensors[i], data, bytes);
    CALL(UnlockTensorBuffer, (void*), outputs->buffers[i]);
  }
}

static void run_signature(struct Signature signature) {
  const char* key = NULL;
  size_t inputs = 0, outputs = 0;
  CALL(GetSignatureKey, (void*, const char**), signature.handle, &key);
  record("graph", key[0] == '<' ? "" : key);  // "<placeholder signature>"
  CALL(GetNumSignatureInputs, (void*, size_t*), signature.handle, &inputs);
  CALL(GetNumSignatureOutputs, (void*, size_t*), signature.handle, &outputs);
  signature.inputs = make_ports(inputs);
  signature.outputs = make_ports(outputs);
  for (size_t i = 0; i < inputs; ++i) prepare_input(&signature, i);
  prepare_outputs(&signature);
  run_steps(signature.job, &(struct Steps){&signature, set_inputs, invoke, record_outputs});
}

void run_compiled_model(const struct Job* job) {
  struct Signature signature = {job};
  void *model = NULL, *options = NULL;
  CALL(CreateEnvironment, (int, void*, void**), 0, NULL, &signature.environment);
  // Later releases take the environment first, and refuse the older form for its null result.
  enum { invalid_argument = 1 };
  const int status = ((int (*)(const char*, void**, void*))need_function("LiteRtCreateModelFromFile"))(
      job->model, &model, NULL);
  if (status != invalid_argument) check(status, "CreateModelFromFile");
  if (status != 0)
    CALL(CreateModelFromFile, (void*, const char*, void**), signature.environment, job->model, &model);
  CALL(CreateOptions, (void**), &options);
  CALL(SetOptionsHardwareAccelerators, (void*, int), options, cpu_accelerator);
  CALL(CreateCompiledModel, (void*, void*, void*, void**), signature.environment, model, options,
       &signature.compiled);
  size_t count = 0;
  CALL(GetNumModelSignatures, (void*, size_t*), model, &count);
  for (; signature.index < count; ++signature.index) {
    CALL(GetModelSignature, (void*, size_t, void**), model, signature.index, &signature.handle);
    run_signature(signature);
  }
}
