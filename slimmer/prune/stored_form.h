// Requests and results as bytes, for the cache. Only the build of tare that wrote them reads them.
#pragma once

#include <chrono>
#include <functional>
#include <tuple>
#include <type_traits>

#include "slimmer/prune/prune.h"
#include "slimmer/verify/check_registry.h"

namespace tare {

// A structure that gains a member stops compiling here until that is named too. So no option can be missing
// from a key, and no result from an entry.
#define TARE_STORED(Type, ...)                               \
  template <typename Self>                                   \
    requires std::is_same_v<std::remove_const_t<Self>, Type> \
  auto members_of(Self& self) {                              \
    auto& [__VA_ARGS__] = self;                              \
    return std::tie(__VA_ARGS__);                            \
  }

// NOLINTBEGIN(bugprone-macro-parentheses)
TARE_STORED(PruneRequest, analysis, output, shrinks, min_sdk, libraries, drop, verifies, job, classpath,
            spares, cache, key, on_progress)
TARE_STORED(AnalysisRequest, inputs, models, op_lists, abis, assumed_version, runtime, has_all_models,
            training, exact, download_sizes, map_kernels, keep_model_files, expects_models, sizes_only,
            limits)
TARE_STORED(Limits, unpacked_bytes, nesting, entries, steps, model_depth)
TARE_STORED(Features, names)
TARE_STORED(Job, runtime, model, sysroots, timeout, old_cpu, threads, seed, timed_runs, dynamic_size, inputs,
            signatures, level, settings, save_to, probes, device, weight_files, records_inputs)
TARE_STORED(GivenInput, name, shape, file, array, fill)
TARE_STORED(SigningKey, keystore, alias, keystore_password, key_password, min_sdk)
TARE_STORED(Tensor, name, type, shape, data)
TARE_STORED(OpId, domain, name)

TARE_STORED(PruneResult, kind, before, after, libraries, package, verification, warnings, refusals, signs,
            is_cached)
TARE_STORED(PackageSizes, bytes, download_bytes, devices)
TARE_STORED(DeviceSizes, abi, installed_bytes, download_bytes)
TARE_STORED(PruneOutcome, path, abi, runtime, old_bytes, new_bytes, old_download_bytes, new_download_bytes,
            note, changed, is_moved, verified_models, outputs, not_run, looked_up_ops, jni, is_cached)
TARE_STORED(JniOutcome, verified_models, not_run)
TARE_STORED(PruneNote, tare_version, kept_ops, removed_ops, blanked_bytes, removed_types, removed_schemas,
            dropped_parts)
TARE_STORED(RepackResult, kind, old_bytes, new_bytes, replaced, signature_dropped, is_signed, warnings,
            failures)
TARE_STORED(ReplacedEntry, path, old_bytes, new_bytes)
TARE_STORED(Sign, path, evidence, model_name, file)
TARE_STORED(Verification, comparisons, warnings, passed, device_timings)
TARE_STORED(Comparison, runtime, original, slim, checks, warnings)
TARE_STORED(VerifiedLibrary, path, abi, bytes, download_bytes, emulated, device, unknown_imports)
TARE_STORED(Check, model, slim_model, signature, optimization, is_through_jni, verdict, obstacle, message,
            missing_ops, inputs, largest_difference, original_nanoseconds, slim_nanoseconds)
TARE_STORED(RegistryCheck, verdict, obstacle, message, probed_ops)
TARE_STORED(DeviceComparison, runtime, before, after)
TARE_STORED(DeviceTiming, model, mean_nanoseconds, first_nanoseconds, load_nanoseconds, memory_bytes)
// NOLINTEND(bugprone-macro-parentheses)

template <typename Value>
concept StoredAsIs = std::is_arithmetic_v<Value> || std::is_enum_v<Value>;

template <typename Value>
void append_stored(std::string& out, const Value& value) {
  if constexpr (StoredAsIs<Value>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::is_same_v<Value, Blob>) {
    append_stored(out, as_text(value.bytes));
  } else if constexpr (std::is_same_v<Value, std::filesystem::path>) {
    append_stored(out, value.string());
  } else if constexpr (std::is_same_v<Value, std::chrono::seconds>) {
    append_stored(out, value.count());
  } else if constexpr (std::is_same_v<Value, const Runtime*>) {
    append_stored(out, value != nullptr ? value->name : "");
  } else if constexpr (std::is_same_v<Value, decltype(PruneRequest::on_progress)> ||
                       std::is_same_v<Value, Device*>) {
    return;
  } else if constexpr (std::is_convertible_v<Value, std::string_view>) {
    append_stored(out, uint64_t{value.size()});
    out += value;
  } else if constexpr (requires { value.has_value(); }) {
    append_stored(out, value.has_value());
    if (value) append_stored(out, *value);
  } else if constexpr (std::ranges::range<Value>) {
    append_stored(out, uint64_t{value.size()});
    for (const auto& each : value) append_stored<std::ranges::range_value_t<Value>>(out, each);
  } else if constexpr (requires { members_of(value); }) {
    append_stored(out, members_of(value));
  } else {
    std::apply([&](const auto&... parts) { (append_stored(out, parts), ...); }, value);
  }
}

std::string stored_form(const auto&... values) {
  std::string out;
  (append_stored(out, values), ...);
  return out;
}

// Reads back what stored_form() wrote, in the same order. Throws Error if that is cut short.
class StoredReader {
 public:
  explicit StoredReader(Blob blob) : blob_(std::move(blob)), reader_(blob_.bytes) {}

  template <typename Value>
  Value next() {
    Value value{};
    read(value);
    return value;
  }

 private:
  template <typename Value>
  void read(Value& value) {
    if constexpr (StoredAsIs<Value>) {
      value = reader_.read<Value>();
    } else if constexpr (std::is_same_v<Value, Blob>) {
      value = {blob_.owner, reader_.read_bytes(next<uint64_t>())};
    } else if constexpr (std::is_same_v<Value, std::string>) {
      value = as_text(next<Blob>().bytes);
    } else if constexpr (requires { value.has_value(); }) {
      if (next<bool>()) value = next<typename Value::value_type>();
    } else if constexpr (requires { typename Value::mapped_type; }) {
      for (auto count = next<uint64_t>(); count > 0; --count) read(value[next<typename Value::key_type>()]);
    } else if constexpr (std::ranges::range<Value>) {
      for (auto count = next<uint64_t>(); count > 0; --count)
        value.insert(value.end(), next<typename Value::value_type>());
    } else if constexpr (requires { members_of(value); }) {
      auto members = members_of(value);
      read(members);
    } else {
      std::apply([this](auto&... parts) { (this->read(parts), ...); }, value);
    }
  }

  Blob blob_;
  Reader reader_;
};

}  // namespace tare
