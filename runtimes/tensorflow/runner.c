// Drives TensorFlow through the native methods of its Java classes, which are all that TensorFlow Mobile
// exports. verify.cpp names the nodes to feed, fetch, run first and seed, in the job's settings.
#include <stdio.h>
#include <string.h>

#include "slimmer/runner/java_env.h"
#include "slimmer/runner/runner.h"

// In the order of DataType. A quantised type goes by its integer's name.
static const char type_names[] =
    "- float32 float64 int32 uint8 int16 int8 string complex64 int64 bool int8 uint8 int32 bfloat16 int16 "
    "uint16 uint16 complex128 float16 - - uint32 uint64";
enum { reference_offset = 100, longest_varint = 10 };

typedef int64_t Handle;
typedef struct JavaArray* Array;
#define ARRAY(elements, count) (&(struct JavaArray){(void*)(elements), (count)})
#define STRING(text) ARRAY(text, strlen(text))

// A static method: `types` are those of its own parameters, between brackets.
#define WITH_ENV(...) (void*, void*, ##__VA_ARGS__)
#define CALL(result, name, types, ...) \
  ((result(*) WITH_ENV types)need_function("Java_org_tensorflow_" #name))(java_env(), NULL, ##__VA_ARGS__)

// Outputs of nodes, as Session.run takes them.
struct Ports {
  size_t count;
  Handle* operations;
  int32_t* indices;
  int32_t* type_codes;
  Handle* values;
  struct Tensor* tensors;
};

struct Session {
  const struct Job* job;
  Handle graph;
  Handle handle;
  struct Ports feeds;
  struct Ports fetches;
};

static uint8_t* put_varint(uint8_t* out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *out++ = value | 0x80;
  *out++ = value;
  return out;
}

static struct JavaArray read_model(const char* path) {
  size_t size = 0;
  void* bytes = read_whole(path, &size);
  return (struct JavaArray){bytes, size};
}

// A random op with no seed draws other numbers in every process. Each setting "seed" has the offsets of such
// a node's length, start and end, in the file's order. The node gains the attribute seed2, or a last word on
// it.
static struct JavaArray seed_random_nodes(const struct Job* job, struct JavaArray graph) {
  // NodeDef.attr {key: "seed2", value {i: a varint of three bytes}}
  static const char attribute[] = "\x2a\x0d\x0a\x05seed2\x12\x04\x18";
  enum { added = sizeof attribute - 1 + 3, least_of_three_bytes = 1 << 14, seeds = 1 << 20 };
  const uint8_t* old = graph.elements;
  uint8_t* seeded = allocate(graph.count + job->setting_count * (added + longest_varint));
  uint8_t* out = seeded;
  size_t copied = 0;
  const char* offsets = NULL;
  for (size_t i = 0; (offsets = next_setting(job, "seed", &i));) {
    size_t length = 0, start = 0, end = 0;
    if (sscanf(offsets, "%zu %zu %zu", &length, &start, &end) != 3 || end > graph.count)
      give_up("%s has changed", job->model);
    out = put_varint(mempcpy(out, old + copied, length - copied), end - start + added);
    out = mempcpy(mempcpy(out, old + start, end - start), attribute, sizeof attribute - 1);
    out = put_varint(out, least_of_three_bytes + (job->seed + i) % seeds);
    copied = end;
  }
  out = mempcpy(out, old + copied, graph.count - copied);
  return (struct JavaArray){seeded, out - seeded};
}

static Handle open_session(const struct Job* job, Handle graph) {
  enum { threads_in_an_op = 2 << 3, threads_between_ops = 5 << 3 };  // keys of ConfigProto
  uint8_t config[2 * (1 + longest_varint)];
  uint8_t* end = put_varint(put_varint(config, threads_in_an_op), job->threads);
  end = put_varint(put_varint(end, threads_between_ops), job->threads);
  return CALL(Handle, Session_allocate2, (Handle, Array, Array), graph, NULL, ARRAY(config, end - config));
}

static Handle find_operation(Handle graph, const char* name) {
  const Handle operation = CALL(Handle, Graph_operation, (Handle, Array), graph, STRING(name));
  if (!operation) fail("the graph has no node %s", name);
  return operation;
}

static void take_shape(const struct JavaArray* shape, struct Tensor* tensor) {
  if (shape->count > max_rank) give_up("the tensor %s has too many axes", tensor->name);
  tensor->rank = (int)shape->count;
  memcpy(tensor->shape, shape->elements, shape->count * sizeof *tensor->shape);
}

static struct Ports make_ports(size_t room) {
  return (struct Ports){0,
                        allocate(room * sizeof(Handle)),
                        allocate(room * sizeof(int32_t)),
                        allocate(room * sizeof(int32_t)),
                        allocate(room * sizeof(Handle)),
                        allocate(room * sizeof(struct Tensor))};
}

static struct Tensor* add_port(Handle graph, const char* node, int index, struct Ports* ports) {
  const size_t i = ports->count++;
  ports->operations[i] = find_operation(graph, node);
  ports->indices[i] = index;
  ports->type_codes[i] =
      CALL(int32_t, Operation_dtype, (Handle, Handle, int32_t), graph, ports->operations[i], index) %
      reference_offset;
  ports->tensors[i] = (struct Tensor){node, element_type(type_names, ports->type_codes[i])};
  return &ports->tensors[i];
}

// NULL if even its rank is unknown.
static const struct JavaArray* shape_of(Handle graph, const char* node) {
  return CALL(Array, Operation_shape, (Handle, Handle, int32_t), graph, find_operation(graph, node), 0);
}

static void find_feeds(struct Session* session) {
  session->feeds = make_ports(session->job->setting_count);
  const char* node = NULL;
  for (size_t i = 0; (node = next_setting(session->job, "feed", &i));) {
    struct Tensor* input = add_port(session->graph, node, 0, &session->feeds);
    const struct JavaArray* shape = shape_of(session->graph, node);
    if (!shape) shape = shape_of(session->graph, next_setting(session->job, "or-shape-of", &i));
    // One of unknown rank is most often a scalar, such as a rate of dropout.
    shape ? take_shape(shape, input) : record("guessed", node);
    settle_input(session->job, input);
  }
}

static int count_outputs(Handle graph, const char* node) {
  const Handle operation = find_operation(graph, node);
  const char* op = CALL(Array, Operation_type, (Handle), operation)->elements;
  // Its other outputs are scratch space, which inference leaves unwritten.
  return strstr(op, "FusedBatchNorm") == op ? 1 : CALL(int32_t, Operation_numOutputs, (Handle), operation);
}

static void find_fetches(struct Session* session) {
  size_t room = 0;
  const char* node = NULL;
  for (size_t i = 0; (node = next_setting(session->job, "fetch", &i));)
    room += count_outputs(session->graph, node);
  session->fetches = make_ports(room);
  for (size_t i = 0; (node = next_setting(session->job, "fetch", &i));) {
    for (int index = 0, count = count_outputs(session->graph, node); index < count; ++index) {
      struct Tensor* output = add_port(session->graph, node, index, &session->fetches);
      char* name = NULL;
      if (index > 0 && asprintf(&name, "%s:%d", node, index) > 0) output->name = name;
      if (output->type->size == 0 && !is_string(output)) --session->fetches.count;  // a resource or a variant
    }
  }
  if (session->fetches.count == 0)
    give_up("the graph has no output that can be fetched; name the node that the app feeds with --shape");
}

// A string tensor holds the offset of each string, and then each with its length before it.
static size_t encode_strings(const struct Job* job, const struct Tensor* input, int step, uint8_t* data) {
  const size_t count = element_count(input);
  uint64_t offset = 0;
  for (size_t i = 0; i < count; ++i) {
    const char* text = string_element(job, input, step, i);
    uint8_t length[longest_varint];
    const size_t length_size = put_varint(length, strlen(text)) - length;
    if (data) {
      memcpy(data + i * sizeof offset, &offset, sizeof offset);
      char* characters = mempcpy(data + count * sizeof offset + offset, length, length_size);
      memcpy(characters, text, strlen(text));  // NOLINT(bugprone-not-null-terminated-result)
    }
    offset += length_size + strlen(text);
  }
  return count * sizeof offset + offset;
}

static void delete_values(const struct Ports* ports) {
  for (size_t i = 0; i < ports->count; ++i) CALL(void, Tensor_delete, (Handle), ports->values[i]);
  memset(ports->values, 0, ports->count * sizeof *ports->values);
}

static void set_inputs(void* state, int step) {
  const struct Session* session = state;
  const struct Ports* feeds = &session->feeds;
  delete_values(feeds);
  delete_values(&session->fetches);
  for (size_t i = 0; i < feeds->count; ++i) {
    const struct Tensor* input = &feeds->tensors[i];
    const int64_t bytes = is_string(input) ? (int64_t)encode_strings(session->job, input, step, NULL)
                                           : (int64_t)element_count(input) * input->type->size;
    if (bytes > INT32_MAX) give_up("the input %s is too large", input->name);
    feeds->values[i] = CALL(Handle, Tensor_allocate, (int32_t, Array, int64_t), feeds->type_codes[i],
                            ARRAY(input->shape, input->rank), bytes);
    void* data = CALL(Array, Tensor_buffer, (Handle), feeds->values[i])->elements;
    if (is_string(input)) {
      encode_strings(session->job, input, step, data);
    } else {
      fill_input(session->job, input, step, data, bytes);
    }
  }
}

static void run_session(const struct Session* session, size_t fetch, size_t fetch_count, Array targets) {
  const struct Ports* feeds = &session->feeds;
  const struct Ports* fetches = &session->fetches;
  CALL(Array, Session_run, (Handle, Array, Array, Array, Array, Array, Array, Array, uint8_t, Array),
       session->handle, NULL, ARRAY(feeds->values, feeds->count), ARRAY(feeds->operations, feeds->count),
       ARRAY(feeds->indices, feeds->count), ARRAY(fetches->operations + fetch, fetch_count),
       ARRAY(fetches->indices + fetch, fetch_count), targets, false,
       ARRAY(fetches->values + fetch, fetch_count));
}

// One at a time, since two may read the same element of a TensorArray, which the first read clears.
static void invoke(void* state) {
  const struct Session* session = state;
  for (size_t i = 0; i < session->fetches.count; ++i) run_session(session, i, 1, ARRAY(NULL, 0));
}

static void record_outputs(void* state) {
  const struct Ports* fetches = &((const struct Session*)state)->fetches;
  for (size_t i = 0; i < fetches->count; ++i) {
    take_shape(CALL(Array, Tensor_shape, (Handle), fetches->values[i]), &fetches->tensors[i]);
    const struct JavaArray* data = CALL(Array, Tensor_buffer, (Handle), fetches->values[i]);
    record_tensor("output", &fetches->tensors[i], data->elements, data->count);
  }
}

static void run_tensorflow(struct Job* job) {
  if (next_setting(job, "saved-model", &(size_t){0})) give_up("tare runs a GraphDef, and not a SavedModel");
  record("version", CALL(Array, TensorFlow_version, ())->elements);
  struct Session session = {job, CALL(Handle, Graph_allocate, ())};
  struct JavaArray graph = seed_random_nodes(job, read_model(job->model));
  CALL(void, Graph_importGraphDef, (Handle, Array, Array), session.graph, &graph, STRING(""));
  session.handle = open_session(job, session.graph);

  record("graph", "");
  find_fetches(&session);
  find_feeds(&session);
  const char* node = NULL;
  for (size_t i = 0; (node = next_setting(job, "initialise", &i));) {
    record("stage", "initialising the model");
    set_inputs(&session, 0);
    run_session(&session, 0, 0, ARRAY(&(Handle){find_operation(session.graph, node)}, 1));
  }
  run_steps(job, &(struct Steps){&session, set_inputs, invoke, record_outputs});

  record("stage", "closing the model");
  delete_values(&session.feeds);
  delete_values(&session.fetches);
  CALL(void, Session_delete, (Handle), session.handle);
  CALL(void, Graph_delete, (Handle), session.graph);
}

__attribute__((constructor)) static void offer_driver(void) {
  static struct Driver driver = {"tensorflow", run_tensorflow};
  add_driver(&driver);
}
