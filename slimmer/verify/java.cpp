// The other halves are templates/JniHarness.java, each runtime's JniDriver.java, and runner/jni/bridge.c.
#include "slimmer/verify/java.h"

#include <algorithm>
#include <cstdlib>

#include <set>
#include "advisor/needs/need_rules.h"
#include "advisor/needs/neighbours.h"
#include "analyzer/elf/image.h"
#include "analyzer/output/output.h"
#include "analyzer/package/zip.h"
#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"
#include "analyzer/support/text.h"
#include "slimmer/verify/place_files.h"
#include "slimmer/verify/runner.h"
#include "slimmer/verify/subjects.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> find_in_jdk(const std::string& name) {
  const char* home = std::getenv("JAVA_HOME");
  const auto own =
      home != nullptr && *home != '\0' ? find_program(fmt::format("{}/bin/{}", home, name)) : std::nullopt;
  return own ? own : find_program(name);
}

// Without the user's options, which could load an agent or send the output elsewhere.
Process jdk_process(std::vector<std::string> arguments, const fs::path& folder) {
  Process process{.arguments = std::move(arguments), .directory = folder};
  for (const char* name : {"JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS", "JDK_JAVAC_OPTIONS"})
    process.environment[name] = std::nullopt;
  process.environment["LC_ALL"] = "C.UTF-8";
  return process;
}

const ZipEntry* find_entry(const ZipArchive& archive, std::string_view name) {
  const auto entry = std::ranges::find(archive.entries, name, &ZipEntry::name);
  return entry == archive.entries.end() ? nullptr : &*entry;
}

std::optional<std::string> why_no_classes(const Runner& runner, const std::vector<Blob>& jars) {
  std::vector<ZipArchive> archives;
  std::ranges::transform(jars, std::back_inserter(archives), read_zip);
  std::vector<std::string_view> lacking;
  for (const auto& [file, artifact] : runner.java_classes) {
    if (std::ranges::none_of(archives,
                             [&](const ZipArchive& jar) { return find_entry(jar, file) != nullptr; }))
      lacking.push_back(artifact);
  }
  if (lacking.empty()) return std::nullopt;
  if (runner.runs_only_from_java)
    return fmt::format(
        "it takes the JARs of {}, and all that they depend on; name their folder with --classpath",
        join(lacking, ", "));
  return fmt::format("it takes the Java classes of {}; name {} AAR with --classpath", join(lacking, " and "),
                     lacking.size() == 1 ? "its" : "each");
}

std::string first_error(const ProcessResult& result) {
  constexpr std::string_view mark = "error: ";
  const size_t at = result.err.find(mark);
  if (at == std::string::npos) return "javac " + describe_end(result);
  return std::string(split(std::string_view(result.err).substr(at + mark.size()), '\n').front());
}

}  // namespace

const Library* find_binding(const Inventory& inventory, const Library& library) {
  const Runtime* runtime = runtime_of(library);
  if (runtime == nullptr || runtime->runner == nullptr || runtime->runner->java_classes.empty())
    return nullptr;
  if (runtime->runner->runs_only_from_java) return &library;
  if (!library.android) return nullptr;
  const auto is_binding = [&](const Library& each) {
    return std::ranges::any_of(each.exports, [&](const std::string& name) {
      return name.starts_with(runtime->needs->binding_export);
    });
  };
  if (is_binding(library)) return &library;
  for (const Library* other : neighbours_of(inventory, library)) {
    if (is_binding(*other) && std::ranges::count(other->image->needed, base_name(library.path)) != 0)
      return other;
  }
  return nullptr;
}

bool place_binding(const Inventory& inventory, const Library& library, LibraryFile& file,
                   const fs::path& folder) {
  const Library* binding = find_binding(inventory, library);
  if (binding != nullptr)
    file.binding = binding == &library ? file.path : place_library(inventory, *binding, folder).path;
  return binding != nullptr;
}

std::vector<Blob> read_jars(const Inventory& inventory, const std::vector<std::string>& classpath) {
  std::vector<Blob> jars;
  const auto add = [&](const std::string& path, bool is_named) {
    const Blob file = map_file(path);
    try {
      const ZipArchive archive = read_zip(file);
      const ZipEntry* classes = find_entry(archive, "classes.jar");
      if (classes != nullptr || is_named)
        jars.push_back(classes ? read_zip(unpack(archive, *classes)).file : file);
    } catch (const Error& error) {
      if (is_named) throw Error("{}: not a JAR or an AAR: {}", path, error.what());
    }
  };
  for (const Input& input : inventory.inputs) {
    if (input.kind == InputKind::aar) add(input.path, false);
    if (input.kind != InputKind::aar && input.kind != InputKind::apk) continue;
    // Those of an AAR, and those of the Gradle plugin's draft of an APK.
    const ZipArchive archive = read_zip(map_file(input.path));
    for (const ZipEntry& entry : archive.entries) {
      if (entry.name.starts_with("libs/") && entry.name.ends_with(".jar"))
        jars.push_back(unpack(archive, entry));
    }
  }
  for (const std::string& path : classpath) {
    if (!fs::is_directory(path)) {
      add(path, true);
      continue;
    }
    for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(path), fs::directory_iterator())) {
      if (file.extension() == ".jar" || file.extension() == ".aar") add(file.string(), true);
    }
  }
  return jars;
}

JavaDriver compile_driver(const Library& library, const std::vector<Blob>& jars, const fs::path& folder) {
  const Runtime& runtime = *runtime_of(library);
  if (runtime.runner->runs_only_from_java && library.android)
    return {fmt::format("{} for Android runs only in Android's own VM; tare can run its library for Linux",
                        runtime.title)};
  if (library.abi != jvm_abi || !is_native(library.abi))
    return {"a JVM can load only an x86_64 library, on an x86-64 machine"};
  if (auto obstacle = why_no_classes(*runtime.runner, jars)) return {*obstacle};
  const std::optional<fs::path> java = find_in_jdk("java");
  const std::optional<fs::path> javac = find_in_jdk("javac");
  if (!java || !javac) return {"there is no JDK in JAVA_HOME or on the PATH"};

  // A class path cannot hold every folder's name, so each run gets a link to this one.
  std::vector<std::string> classpath = {"java"};
  for (const Blob& jar : jars) {
    classpath.push_back(fmt::format("java/{}.jar", classpath.size()));
    write_file(folder / classpath.back(), jar.bytes);
  }
  write_file(folder / "java/JniHarness.java", verify_template("JniHarness.java"));
  write_file(folder / "java/JniDriver.java", file_of(runtime, "templates/JniDriver.java"));
  Process compiler =
      jdk_process({javac->string(), "-J-XX:TieredStopAtLevel=1", "-J-XX:-UsePerfData", "-proc:none",
                   "-nowarn", "-cp", join(classpath, ":"), "java/JniHarness.java", "java/JniDriver.java"},
                  folder);
  compiler.timeout = Job().timeout;
  const ProcessResult result = run_process(compiler);
  if (!result.succeeded())
    return {"tare's driver does not compile with these Java classes: " + first_error(result)};
  return {"", *java, folder / "java", join(classpath, ":")};
}

Run launch_java(const JavaDriver& driver, const LibraryFile& library, const Job& job, const Run& earlier) {
  const TemporaryDirectory scratch;
  const fs::path libraries = scratch.path() / "lib";
  // Copies, since Java follows a link before it loads, and would then find the other side's neighbours.
  for (const fs::path& file : files_loaded_with(library.binding)) {
    if (fs::exists(file)) write_file(libraries / file.filename(), map_file(file).bytes);
  }
  write_file(scratch.path() / "bridge.so", runner_program("jni-bridge"), true);
  write_file(scratch.path() / "inputs", earlier.records.bytes);
  fs::create_directory_symlink(driver.folder, scratch.path() / "java");
  Process process = jdk_process(
      {driver.java.string(), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData",
       "-XX:+SuppressFatalErrorMessage", "-Xss8m", "-Djava.library.path=lib", "-Djava.io.tmpdir=.",
       "-Dtare.library=" + library.binding.filename().string(), "-cp", driver.classpath, "JniHarness",
       fs::absolute(job.model).string(), std::to_string(job.threads)},
      scratch.path());
  for (const auto& [key, value] : job.settings)
    process.arguments.insert(process.arguments.end(), {key, value});
  if (library.android) process.environment["LD_PRELOAD"] = "./bridge.so";
  return run_and_read(std::move(process), job, scratch.path());
}

std::string describe_java() {
  return stamp_of(find_in_jdk("java")) + stamp_of(find_in_jdk("javac"));
}

}  // namespace tare
