// usage: runner RECORDS RUNTIME LIBRARY MODEL [KEY VALUE...]...
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runner.h"

static struct Driver* drivers;

void add_driver(struct Driver* driver) {
  driver->next = drivers;
  drivers = driver;
}

void* need_function(const char* name) {
  void* function = find_function(name);
  if (!function) give_up("the library does not export %s", name);
  return function;
}

const char* next_setting(const struct Job* job, const char* key, size_t* position) {
  while (*position < job->setting_count) {
    *position += 2;
    if (strcmp(job->settings[*position - 2], key) == 0) return job->settings[*position - 1];
  }
  return NULL;
}

static struct Job parse_job(size_t count, const char** words) {
  struct Job job = {.library = words[0], .model = words[1], .threads = 1, .dynamic_size = 1, .level = -1};
  job.inputs = allocate(count * sizeof *job.inputs);
  job.settings = (const char**)allocate(count * sizeof *job.settings);
  job.probes = (const char**)allocate(count * sizeof *job.probes);
  for (size_t i = 2; i + 1 < count; i += 2) {
    const char* key = words[i];
    const char* value = words[i + 1];
    if (strcmp(key, "system") == 0) job.android = strcmp(value, "android") == 0;
    if (strcmp(key, "partner") == 0) job.partner = value;
    if (strcmp(key, "spares") == 0) job.spares = value;
    if (strcmp(key, "threads") == 0) job.threads = atoi(value);
    if (strcmp(key, "seed") == 0) job.seed = strtoull(value, NULL, 10);
    if (strcmp(key, "timed-runs") == 0) job.timed_runs = atoi(value);
    if (strcmp(key, "dynamic-size") == 0) job.dynamic_size = atoi(value);
    if (strcmp(key, "signatures") == 0) job.signatures = atoi(value) != 0;
    if (strcmp(key, "record-inputs") == 0) job.records_inputs = atoi(value) != 0;
    if (strcmp(key, "level") == 0) job.level = atoi(value);
    if (strcmp(key, "timeout") == 0) alarm(atoi(value));  // on a device, where tare cannot end it
    if (strcmp(key, "batch") == 0) job.batch = value;
    if (strcmp(key, "save-to") == 0) job.save_to = value;
    if (strcmp(key, "probe") == 0) job.probes[job.probe_count++] = value;
    if (strcmp(key, "setting") == 0 && i + 2 < count) {
      job.xnnpack |= strcmp(value, "tare.xnnpack") == 0;
      job.settings[job.setting_count++] = value;
      job.settings[job.setting_count++] = words[++i + 1];
    }
    if (strcmp(key, "input") == 0 && i + 5 < count) {
      job.inputs[job.input_count++] =
          (struct GivenInput){value, words[i + 2], words[i + 3], words[i + 4], words[i + 5]};
      i += 4;
    }
  }
  return job;
}

int main(int argc, const char** argv) {
  if (argc < 5) return 2;
  open_records(argv[1]);
  struct Job job = parse_job(argc - 3, argv + 3);
  confine();

  record("stage", "loading the library");
  load_libraries(&job);

  const struct Driver* driver = drivers;
  while (driver && strcmp(driver->runtime, argv[2]) != 0) driver = driver->next;
  if (!driver) give_up("tare cannot run %s", argv[2]);
  record("stage", job.probe_count > 0 ? "looking up its ops" : "loading the model");
  if (*job.model || job.batch) {
    driver->run(&job);
  } else if (job.probe_count > 0) {
    driver->probe(&job);
  }
  record("done", "");
  _exit(0);  // an Android process is killed too, and never runs static destructors
}
