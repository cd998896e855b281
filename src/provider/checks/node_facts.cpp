#include "provider/checks/node_facts.h"

#include <algorithm>

#include "base/process.h"
#include "base/text.h"
#include "provider/checks/kernel_modules.h"

namespace neap::provider {
namespace {

// The module speaks the protocol, and the tools may be of another release. So they are asked last.
std::string lustre_client_version() {
  if (auto loaded = release_in(read_file("/sys/fs/lustre/version").value_or("")); !loaded.empty()) return loaded;
  for (const Command& command :
       {Command{.argv = {"modinfo", "-F", "version", "lustre"}}, Command{.argv = {"lfs", "--version"}}}) {
    if (auto told = release_in(output_of(command, 20s).value_or("")); !told.empty()) return told;
  }
  return {};
}

std::vector<std::string> names_in(const Path& directory) {
  return list_directory(directory).value_or(std::vector<std::string>{});
}

void count_processors(const Path& root, Hardware& hardware) {
  const Path directory = root / "sys/devices/system/cpu";
  std::set<std::string> cores;
  for (const std::string& name : names_in(directory)) {
    if (!name.starts_with("cpu") || !parse_integer(name.substr(3))) continue;
    if (trim(read_file(directory / name / "online").value_or("1")) == "0") continue;
    ++hardware.cpus;
    cores.insert(read_file(directory / name / "topology/thread_siblings_list").value_or(name));
  }
  hardware.cores = static_cast<int>(cores.size());
}

int total_memory_mib(const Path& root) {
  const std::string text = read_file(root / "proc/meminfo").value_or("");
  for (const auto line : lines_of(text)) {
    const auto words = words_of(line);
    if (words.size() > 1 && words[0] == "MemTotal:")
      return static_cast<int>(parse_integer(words[1]).value_or(0) / 1024);
  }
  return 0;
}

int count_efa_devices(const Path& root) {
  const Path directory = root / "sys/class/infiniband";
  return static_cast<int>(std::ranges::count_if(names_in(directory), [&](const std::string& name) {
    std::error_code absent;
    return read_symlink(directory / name / "device/driver", absent).filename() == "efa";
  }));
}

Result<int> count_gpus() {
  const std::string list = NEAP_TRY(output_of({.argv = {"nvidia-smi", "-L"}}, 3min));
  return static_cast<int>(std::ranges::count_if(lines_of(list), [](auto line) { return line.starts_with("GPU "); }));
}

}  // namespace

std::string release_in(std::string_view text) {
  for (const auto word : words_of(text)) {
    const auto parts = split(word, '.');
    if (parts.size() > 1 && parse_integer(parts[0]) && parse_integer(parts[1]))
      return fmt::format("{}.{}", parts[0], parts[1]);
  }
  return {};
}

Drivers read_drivers(const std::set<std::string>& modules, const std::set<std::string>& programs) {
  Drivers drivers{.kernel = running_kernel()};
  for (const std::string& module : modules) {
    drivers.modules[module] =
        running_kernel_has(module) ? ModuleFacts{.is_usable = true} : ModuleFacts{.kernels = kernels_with(module)};
  }
  for (const std::string& program : programs) {
    if (find_program(program)) drivers.programs.insert(program);
  }
  if (modules.contains("lustre")) drivers.lustre_version = lustre_client_version();
  return drivers;
}

Hardware read_hardware(bool with_gpus, const Path& root) {
  Hardware hardware{.memory_mib = total_memory_mib(root), .efa_devices = count_efa_devices(root)};
  count_processors(root, hardware);
  if (with_gpus) hardware.gpus = count_gpus();
  return hardware;
}

}  // namespace neap::provider
