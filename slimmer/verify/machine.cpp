#include "slimmer/verify/machine.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>

#include "analyzer/output/output.h"
#include "analyzer/support/error.h"
#include "analyzer/support/host.h"
#include "analyzer/support/text.h"

namespace tare {

namespace {

namespace fs = std::filesystem;

struct EmulatedCpu {
  std::string_view abi;
  std::string_view name;  // as in qemu-<name>
  std::string_view triple;
  std::string_view debian_name;
  std::string_view loader;
  // qemu's names for a recent model and for one with few extensions, and the templates that describe them.
  std::string_view models[2];
  std::string_view descriptions[2];
};

// armeabi-v7a passes floats in core registers, as Debian's armel does and its armhf does not.
constexpr EmulatedCpu cpus[] = {
    {"x86_64", "x86_64", "x86_64-linux-gnu", "amd64", "ld-linux-x86-64.so.2", {"max", "Nehalem"}},
    {"arm64-v8a",
     "aarch64",
     "aarch64-linux-gnu",
     "arm64",
     "ld-linux-aarch64.so.1",
     {"cortex-a76", "cortex-a53"},
     {"cortex-a76", "cortex-a53"}},
    {"armeabi-v7a",
     "arm",
     "arm-linux-gnueabi",
     "armel",
     "ld-linux.so.3",
     {"max", "cortex-a9"},
     {"cortex-a76-32", "cortex-a9"}},
    {"x86", "i386", "i686-linux-gnu", "i386", "ld-linux.so.2", {"max", "core2duo"}},
};

#ifdef __aarch64__
constexpr std::string_view host_cpu = "aarch64";
#else
constexpr std::string_view host_cpu = "x86_64";
#endif

std::vector<std::string> library_folders(const fs::path& root, const EmulatedCpu& cpu) {
  const std::string triple(cpu.triple);
  std::vector<std::string> folders;
  for (const fs::path& folder : std::vector<fs::path>{"usr/lib/" + triple, "lib/" + triple, "usr/lib64",
                                                      "lib64", "usr/lib", "lib", "usr/local/lib"}) {
    folders.push_back((fs::absolute(root) / folder).string());
  }
  return folders;
}

std::optional<fs::path> find_loader(const fs::path& root, const EmulatedCpu& cpu) {
  for (const fs::path folder : library_folders(root, cpu)) {
    if (fs::exists(folder / cpu.loader)) return folder / cpu.loader;
  }
  return std::nullopt;
}

std::optional<fs::path> choose_root(const std::vector<std::string>& sysroots, const EmulatedCpu& cpu) {
  for (const std::string& root : sysroots) {
    if (std::ranges::none_of(cpus,
                             [&](const EmulatedCpu& any) { return find_loader(root, any).has_value(); })) {
      throw Error("{}: not a system's root: it holds no dynamic loader for an x86 or ARM CPU", root);
    }
  }
  const auto root = std::ranges::find_if(
      sysroots, [&](const fs::path& path) { return find_loader(path, cpu).has_value(); });
  return root == sysroots.end() ? std::nullopt : std::optional<fs::path>(*root);
}

std::optional<fs::path> own_root(const EmulatedCpu& cpu) {
  for (const fs::path& root : {fs::path(fmt::format("/usr/{}", cpu.triple)), fs::path("/")}) {
    if (find_loader(root, cpu)) return root;
  }
  return std::nullopt;
}

std::optional<fs::path> find_emulator(const EmulatedCpu& cpu) {
  const std::optional<fs::path> qemu = find_program(fmt::format("qemu-{}", cpu.name));
  return qemu ? qemu : find_program(fmt::format("qemu-{}-static", cpu.name));
}

// Runtimes learn the CPU from /proc and /sys, and crash on an x86 host's answers. qemu looks for every file
// under a prefix first, so one is made that describes a two-core phone.
fs::path describe_phone(std::string_view model, const fs::path& scratch) {
  const fs::path prefix = scratch / "phone";
  const fs::path cpu = prefix / "sys/devices/system/cpu";
  write_file(prefix / "proc/cpuinfo", verify_template(fmt::format("{}.cpuinfo", model)));
  for (const char* name : {"possible", "present", "online"}) write_file(cpu / name, "0-1\n");
  for (const char* core : {"cpu0", "cpu1"}) {
    write_file(cpu / core / "topology/physical_package_id", "0\n");
    for (const char* name : {"cluster_cpus_list", "core_siblings_list", "package_cpus_list"}) {
      write_file(cpu / core / "topology" / name, "0-1\n");
    }
    write_file(cpu / core / "cache/index2/level", "");
  }
  return prefix;
}

}  // namespace

Machine prepare_machine(const LibraryFile& library, const std::vector<std::string>& sysroots, bool old_cpu,
                        const fs::path& scratch) {
  if (host_system != HostSystem::gnu_linux)
    return {.obstacle = fmt::format("only Linux can run it by itself: connect a phone or an emulator for {}",
                                    library.abi)};
  const EmulatedCpu* cpu = std::ranges::find(cpus, library.abi, &EmulatedCpu::abi);
  if (cpu == std::end(cpus)) {
    return {.obstacle = fmt::format("tare runs libraries for Android's four ABIs, not {}", library.abi)};
  }
  Machine machine{.emulated = cpu->name != host_cpu || old_cpu};
  std::string_view program;
  try {
    program = runner_program(cpu->name);
  } catch (const Error&) {
    return {.obstacle =
                fmt::format("this tare was built without libc6-dev-{0}-cross and libgcc-12-dev-{0}-cross, "
                            "so it cannot run {1} libraries",
                            cpu->debian_name, cpu->abi)};
  }
  write_file(scratch / "runner", program, true);
  if (!find_program((scratch / "runner").string())) {
    throw Error("{}: no program may run from this temporary folder (noexec); name another with TMPDIR",
                scratch.parent_path().string());
  }

  std::vector<std::string>& words = machine.runner.arguments;
  std::optional<fs::path> root = choose_root(sysroots, *cpu);
  if (machine.emulated) {
    const std::string name = fmt::format("qemu-{}", cpu->name);
    const std::optional<fs::path> qemu = find_emulator(*cpu);
    if (!root) root = own_root(*cpu);
    if (!qemu || !root) {
      machine.obstacle = fmt::format("{} libraries run under {}: install qemu-user and libc6-{}-cross",
                                     cpu->abi, name, cpu->debian_name);
      return machine;
    }
    words = {fs::absolute(*qemu).string(), "-cpu", std::string(cpu->models[old_cpu])};
    if (const std::string_view model = cpu->descriptions[old_cpu]; !model.empty())
      words.insert(words.end(), {"-L", describe_phone(model, scratch).string()});
  }

  // An Android library's neighbours are for the runner's own loader to find, and must not shadow glibc.
  std::vector<std::string> folders = root ? library_folders(*root, *cpu) : std::vector<std::string>();
  if (const char* own = std::getenv("LD_LIBRARY_PATH"); own && *own && !root) folders.emplace_back(own);
  if (!library.android) folders.push_back(fs::absolute(library.path).parent_path().string());
  if (!library.android && !library.spares.empty()) folders.push_back(library.spares.string());
  if (root) {
    words.insert(words.end(), {find_loader(*root, *cpu)->string(), "--inhibit-cache", "--library-path",
                               join(folders, ":")});
  } else if (!folders.empty()) {
    machine.runner.environment["LD_LIBRARY_PATH"] = join(folders, ":");
  }
  words.push_back((scratch / "runner").string());
  return machine;
}

bool is_native(std::string_view abi) {
  const EmulatedCpu* cpu = std::ranges::find(cpus, abi, &EmulatedCpu::abi);
  return host_system == HostSystem::gnu_linux && cpu != std::end(cpus) && cpu->name == host_cpu;
}

std::string stamp_of(const std::optional<fs::path>& file) {
  if (!file) return "none\n";
  std::error_code absent;
  return fmt::format("{} {} {}\n", fs::canonical(*file, absent).string(), fs::file_size(*file, absent),
                     fs::last_write_time(*file, absent).time_since_epoch().count());
}

std::string describe_machine(const std::vector<std::string>& sysroots) {
  std::set<std::string> facts;
  std::set<std::string> folders;
  for (const EmulatedCpu& cpu : cpus) {
    const std::optional<fs::path> root = own_root(cpu);
    facts.insert(stamp_of(find_emulator(cpu)) + stamp_of(root ? find_loader(*root, cpu) : std::nullopt));
    for (const std::string& sysroot : sysroots) {
      if (!sysroot.empty())
        std::ranges::copy(library_folders(sysroot, cpu), std::inserter(folders, folders.end()));
    }
  }
  if (const char* path = std::getenv("LD_LIBRARY_PATH")) {
    for (const std::string_view folder : split(path, ':')) folders.emplace(folder);
  }
  for (const std::string& folder : folders) {
    std::error_code absent;
    for (const auto& file : fs::directory_iterator(folder, absent)) facts.insert(stamp_of(file.path()));
  }
  for (const std::string& variable : own_environment()) {
    if (variable.starts_with("QEMU_") || variable.starts_with("LD_") || variable.starts_with("GLIBC_"))
      facts.emplace(variable);
  }
  std::ifstream processor("/proc/cpuinfo");
  for (std::string line; std::getline(processor, line) && !line.empty();) {
    if (line.starts_with("model") || line.starts_with("flags") || line.starts_with("Features"))
      facts.insert(line);
  }
  return join(facts, "\n");
}

}  // namespace tare
