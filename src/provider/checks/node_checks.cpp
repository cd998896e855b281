#include "provider/checks/node_checks.h"

#include <algorithm>

#include "base/text.h"
#include "slurm/config.h"

namespace neap::provider {
namespace {

std::string client_program(const Share& share) { return "mount." + share.fs_type; }

std::string_view client_package(std::string_view fs_type) {
  if (fs_type == "lustre") return "lustre-client (on Ubuntu, lustre-client-utils)";
  if (fs_type == "efs") return "amazon-efs-utils";
  return fs_type.starts_with("nfs") ? "nfs-utils (on Ubuntu, nfs-common)" : fs_type;
}

std::string_view module_package(std::string_view module) {
  if (module == "lustre") return "the Lustre client";
  if (module == "efa") return "the EFA driver";
  return module == "nvidia" ? "the NVIDIA driver" : "the kernel's extra modules";
}

// Lustre promises only neighbouring long-term releases: 2.12 goes with both 2.10 and 2.15, which do not with each
// other.
bool are_too_far_apart(std::string_view client, std::string_view server) {
  const auto minor = [](std::string_view version) {
    const std::string release = release_in(version);
    return release.starts_with("2.") ? parse_integer(std::string_view(release).substr(2)) : std::nullopt;
  };
  const auto ours = minor(client);
  const auto theirs = minor(server);
  return ours && theirs && std::min(*ours, *theirs) <= 10 && std::max(*ours, *theirs) >= 15;
}

void add(std::vector<Error>& errors, std::optional<Error> error) {
  if (error && std::ranges::count(errors, *error) == 0) errors.push_back(*std::move(error));
}

std::optional<Error> judge_gpus(const NodeNeeds& needs, const Hardware& hardware) {
  if (!hardware.gpus) {
    return Error{"gpu_driver_failed", fmt::format("the NVIDIA driver does not work: {}", hardware.gpus.error().cause),
                 "use an image whose NVIDIA module, libraries and nvidia-smi are of one release that knows this GPU"};
  }
  if (*hardware.gpus >= needs.gpus) return std::nullopt;
  return Error{"too_few_gpus",
               fmt::format("Slurm is told of {}, but the driver of this {} finds {}", counted(needs.gpus, "GPU"),
                           needs.instance_type, *hardware.gpus),
               "neap replaces the node; if that recurs, use an image with a newer NVIDIA driver"};
}

std::optional<Error> judge_processors(const NodeNeeds& needs, const Hardware& hardware) {
  if (hardware.cpus >= needs.cpus && hardware.cores >= needs.cores) return std::nullopt;
  return Error{
      "too_few_cpus",
      fmt::format("Slurm is told of {}{}, but this {} has {} online on {}", counted(needs.cpus, "CPU"),
                  needs.cores > 0 ? " on " + counted(needs.cores, "core") : "", needs.instance_type, hardware.cpus,
                  counted(hardware.cores, "core")),
      "if the image or a script turns hyperthreads off, say so in the file (DisableSimultaneousMultithreading, "
      "or threads_per_core); else correct the CPUs in the file's own Slurm settings"};
}

std::optional<Error> judge_memory(const NodeNeeds& needs, const Hardware& hardware) {
  if (std::int64_t{hardware.memory_mib} * 100 >= std::int64_t{needs.memory_mib} * slurm::least_memory_percent)
    return std::nullopt;
  return Error{"too_little_memory",
               fmt::format("Slurm is told of {} MiB of memory, but the kernel of this {} has {} MiB", needs.memory_mib,
                           needs.instance_type, hardware.memory_mib),
               fmt::format("set SchedulableMemory, or RealMemory in a blueprint, to {} or less", hardware.memory_mib)};
}

// While an update resizes a nodeset, Slurm has its old definition too. The node must meet the lesser.
std::optional<slurm::Size> size_of_group(const NodeConfig& config) {
  std::optional<slurm::Size> least;
  for (const Partition& partition : config.scheduling.partitions) {
    for (const Nodeset& nodeset : partition.nodesets) {
      if (fmt::format("{}/{}", partition.name, nodeset.name) != config.group.text()) continue;
      const slurm::Size size = slurm::size_of(nodeset);
      least = {std::min(size.cpus, least.value_or(size).cpus),
               std::min(size.memory_mib, least.value_or(size).memory_mib)};
    }
  }
  return least;
}

}  // namespace

NodeNeeds needs_of(const NodeConfig& config, std::vector<Share> shares, const Traits& traits) {
  NodeNeeds needs{.shares = std::move(shares)};
  if (!traits.has_own_drivers || config.role != Role::compute) return needs;
  needs.efa = config.machine.aws.efa;
  needs.gpus = config.shape.gpus;
  needs.counts_hardware = traits.has_own_hardware;
  needs.instance_type = config.machine.instance_types.size() == 1 ? config.machine.instance_types[0] : "machine";
  if (const auto size = size_of_group(config)) {
    needs.cpus = size->cpus;
    needs.memory_mib = size->memory_mib;
    if (std::ranges::count(config.sizing, "multithreading", &SlurmSetting::key) > 0)
      needs.cores = std::min(size->cpus, config.shape.vcpus / config.shape.threads_per_core);
  }
  return needs;
}

std::optional<Error> judge_module(const std::string& module, std::string_view user, const Drivers& drivers) {
  const auto facts = drivers.modules.find(module);
  if (facts == drivers.modules.end() || facts->second.is_usable) return std::nullopt;
  const auto& others = facts->second.kernels;
  const std::string install =
      fmt::format("install {} for kernel {}, in the image or in OnNodeStart", module_package(module), drivers.kernel);
  return Error{"no_kernel_module",
               fmt::format("the running kernel {} has no {} module, which {} needs; {}", drivers.kernel, module, user,
                           others.empty() ? "no other kernel in the image has one"
                                          : fmt::format("the image has one for {}", fmt::join(others, " and "))),
               others.empty() ? install : fmt::format("{}; or make the image boot {}", install, others.back())};
}

std::vector<Error> judge_client(const Share& share, const Drivers& drivers) {
  std::vector<Error> errors;
  const bool is_lustre = share.fs_type == "lustre";
  if (is_lustre) add(errors, judge_module("lustre", share.path, drivers));
  if (!drivers.programs.contains(client_program(share))) {
    errors.push_back({"no_client_tools",
                      fmt::format("the image lacks {}, which {} needs", client_program(share), share.path),
                      fmt::format("install {}, in the image or in OnNodeStart", client_package(share.fs_type))});
  }
  if (errors.empty() && is_lustre && are_too_far_apart(drivers.lustre_version, share.server_version)) {
    errors.push_back({"client_mismatch",
                      fmt::format("the image's Lustre client {} cannot mount {}, whose servers run {}",
                                  drivers.lustre_version, share.path, share.server_version),
                      fmt::format("install a Lustre client {} or 2.12, or use a file system of version {} or 2.12",
                                  release_in(share.server_version), drivers.lustre_version)});
  }
  return errors;
}

std::vector<Error> judge_machine(const NodeNeeds& needs, const Drivers& drivers, const Hardware& hardware) {
  std::vector<Error> errors;
  if (needs.efa) add(errors, judge_module("efa", "EFA", drivers));
  if (needs.efa && errors.empty() && needs.counts_hardware && hardware.efa_devices == 0) {
    errors.push_back({"no_efa_device", fmt::format("the EFA driver finds no device on this {}", needs.instance_type),
                      "use an image with an EFA driver that is new enough for that instance type"});
  }
  if (needs.gpus > 0) {
    const auto missing = judge_module("nvidia", "its GPU", drivers);
    add(errors, missing || !needs.counts_hardware ? missing : judge_gpus(needs, hardware));
  }
  if (!needs.counts_hardware) return errors;
  add(errors, judge_processors(needs, hardware));
  add(errors, judge_memory(needs, hardware));
  return errors;
}

std::vector<Error> check_client(const Share& share) {
  std::set<std::string> modules;
  if (share.fs_type == "lustre") modules.insert("lustre");
  return judge_client(share, read_drivers(modules, {client_program(share)}));
}

std::vector<Error> check_machine(const NodeNeeds& needs) {
  std::set<std::string> modules;
  if (needs.efa) modules.insert("efa");
  if (needs.gpus > 0) modules.insert("nvidia");
  // A driver that a script has just installed is not loaded yet.
  if (needs.efa && needs.counts_hardware) std::ignore = run({.argv = {"modprobe", "efa"}}, 1min);
  return judge_machine(needs, read_drivers(modules, {}),
                       needs.counts_hardware ? read_hardware(needs.gpus > 0) : Hardware{});
}

std::vector<Error> check_node(const NodeNeeds& needs) {
  std::vector<Error> errors;
  for (const Share& share : needs.shares) {
    for (Error& error : check_client(share)) add(errors, std::move(error));
  }
  for (Error& error : check_machine(needs)) add(errors, std::move(error));
  return errors;
}

Result<> as_one(const std::vector<Error>& errors) {
  if (errors.empty()) return {};
  Error all = errors.front();
  for (const Error& error : std::span(errors).subspan(1)) {
    all.cause += "; and " + error.cause;
    all.fix += "; and " + error.fix;
  }
  return Failure(all);
}

}  // namespace neap::provider
