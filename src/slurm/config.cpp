#include "slurm/config.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "protocol/layout.h"
#include "slurm/accounting.h"
#include "slurm/prologs.h"

namespace neap::slurm {
namespace {

constexpr std::string_view banner =
    "# Written by neap, which overwrites it. Use CustomSlurmSettings in the cluster's file, or the site's file "
    "below.\n";
constexpr std::string_view prolog_key = "PrologSlurmctld";

// Lists of options in which neap's own must survive the user's.
constexpr auto option_lists = std::to_array<std::string_view>(
    {"SlurmctldParameters", "SchedulerParameters", "SlurmdParameters", "CommunicationParameters", "PrivateData",
     "GresTypes", "PrologFlags", "AccountingStoreFlags"});

std::string merge_options(std::string_view ours, std::string_view theirs) {
  auto options = split(ours, ',');
  for (const auto option : split(theirs, ',')) {
    std::erase_if(options,
                  [&](auto other) { return equal_ignoring_case(split(other, '=')[0], split(option, '=')[0]); });
    options.push_back(option);
  }
  return fmt::format("{}", fmt::join(options, ","));
}

// False if `settings` has no such key.
bool override_setting(SlurmSettings& settings, const SlurmSetting& theirs) {
  const auto same_key = [&](std::string_view key) { return equal_ignoring_case(key, theirs.key); };
  const auto ours = std::ranges::find_if(settings, same_key, &SlurmSetting::key);
  if (ours == settings.end()) return false;
  ours->value = std::ranges::any_of(option_lists, same_key) ? merge_options(ours->value, theirs.value) : theirs.value;
  return true;
}

std::string render_line(SlurmSettings settings, const SlurmSettings& overrides = {}) {
  for (const auto& setting : overrides) {
    if (!override_setting(settings, setting)) settings.push_back(setting);
  }
  std::vector<std::string> words;
  for (const auto& [key, value] : settings) {
    // The one directive that is not Key=value.
    words.push_back(fmt::format("{}{}{}", key, equal_ignoring_case(key, "Include") ? " " : "=", quote_value(value)));
  }
  return fmt::format("{}\n", fmt::join(words, " "));
}

std::string seconds(Duration duration) { return std::to_string(duration / 1s); }

bool has_gpus(const Scheduling& scheduling) {
  return std::ranges::any_of(ranges_in(scheduling),
                             [](const RangeOfNodeset& each) { return each.nodeset->shape.gpus > 0; });
}

std::string static_nodes(const Scheduling& scheduling) {
  std::vector<std::string> lists;
  for (const auto& [nodeset, range] : ranges_in(scheduling)) {
    if (range == &nodeset->static_nodes) lists.push_back(hostlist_in(*range));
  }
  return fmt::format("{}", fmt::join(lists, ","));
}

std::string controller_parameters(const Scheduling& scheduling, const Site& site) {
  std::string parameters = "idle_on_node_suspend";
  if (site.version < Version{23, 11}) parameters += ",cloud_reg_addrs";
  if (site.has_own_hardware) parameters += fmt::format(",node_reg_mem_percent={}", least_memory_percent);
  if (scheduling.fast_start) parameters += ",power_save_interval=1,power_save_min_interval=0";
  return parameters;
}

std::string scheduler_parameters(const Scheduling& scheduling) {
  std::vector<std::string_view> options;
  if (scheduling.fast_start) options.emplace_back("batch_sched_delay=0");
  if (!scheduling.gpu_checks.empty()) options.emplace_back("nohold_on_prolog_fail");
  return fmt::format("{}", fmt::join(options, ","));
}

SlurmSettings global_settings(const ClusterName& cluster, const Scheduling& scheduling, const Site& site) {
  const bool old = site.version < Version{23, 11};
  const bool fast = scheduling.fast_start;
  const bool checks_gpus = !scheduling.gpu_checks.empty();
  // Slurm turns power saving off altogether for a negative SuspendTime, and then starts no node.
  const Duration idle_time = scheduling.idle_time.value_or(std::chrono::years(50));
  SlurmSettings settings{
      {"ClusterName", lower_case(cluster.text())},
      {"SlurmctldHost", fmt::format("{}({})", head_name(scheduling), site.head)},
      {"SlurmctldPort", std::to_string(layout::slurmctld_port)},
      {"SlurmUser", "slurm"},
      {"AuthType", "auth/munge"},
      {"StateSaveLocation", layout::slurm_state},
      {"SlurmdSpoolDir", slurmd_spool},
      {"SlurmctldPidFile", "/run/slurmctld.pid"},
      {"SlurmdPidFile", slurmd_pid_file},
      {"SlurmctldLogFile", slurmctld_log},
      {"SlurmdLogFile", slurmd_log},
      {"MailProg", "/bin/true"},
      {"ProctrackType", site.has_cgroups ? "proctrack/cgroup" : "proctrack/linuxproc"},
      {"TaskPlugin", site.has_cgroups ? "task/affinity,task/cgroup" : ""},
      {"SlurmdParameters", site.has_own_hardware ? "" : "config_overrides"},
      {"SelectType", "select/cons_tres"},
      {"SelectTypeParameters", scheduling.by_memory ? "CR_CPU_Memory" : "CR_CPU"},
      {"GresTypes", has_gpus(scheduling) ? "gpu" : ""},
      {"JobCompType", "jobcomp/filetxt"},
      {"JobCompLoc", fmt::format("{}/completed-jobs.txt", layout::slurm_state)},
      {"ReturnToService", "1"},
      {"SlurmdTimeout", "180"},
      // Else an allocation whose srun has gone with its head or login node is kept for ever.
      {"InactiveLimit", "600"},
      {"PrivateData", site.version < Version{23, 2} ? "cloud" : ""},
      // An old slurmd cannot relay a message to a peer whose address it lacks.
      {"TreeWidth", old ? "65533" : ""},
      {"CommunicationParameters", old ? "NoAddrCache" : ""},
      {"SlurmctldParameters", controller_parameters(scheduling, site)},
      {"SchedulerParameters", scheduler_parameters(scheduling)},
      // Else a job's other nodes would be checked only at its first step, too late for a requeue.
      {"PrologFlags", checks_gpus ? "Alloc" : ""},
      {"BatchStartTimeout", checks_gpus ? "1200" : ""},
      {std::string(prolog_key), fast ? layout::prolog_hook : ""},
      {"ResumeProgram", layout::power_hook},
      {"SuspendProgram", layout::power_hook},
      {"ResumeFailProgram", layout::power_hook},
      {"ResumeRate", fast ? "0" : ""},
      {"SuspendRate", fast ? "0" : ""},
      // Slurm keeps this in 16 bits, of which the top values mean "unset".
      {"ResumeTimeout", seconds(std::min<Duration>(scheduling.boot_timeout, 65533s))},
      {"SuspendTimeout", "120"},
      {"SuspendTime", seconds(std::min<Duration>(idle_time, std::chrono::years(50)))},
      {"SuspendExcNodes", static_nodes(scheduling)},
  };
  std::ranges::move(accounting_settings(scheduling.accounting, site), std::back_inserter(settings));
  std::erase_if(settings, [](const SlurmSetting& setting) { return setting.value.empty(); });
  return settings;
}

Size size_by_shape(const Nodeset& nodeset) {
  const Shape& shape = nodeset.shape;
  return {.cpus = nodeset.multithreading ? shape.vcpus : shape.vcpus / shape.threads_per_core,
          .memory_mib =
              nodeset.schedulable_memory_mib.value_or(static_cast<int>(std::int64_t{shape.memory_mib} * 95 / 100))};
}

std::string render_range(const Nodeset& nodeset, const NodeRange& range) {
  const Shape& shape = nodeset.shape;
  auto features = range.features;
  if (shape.gpus > 0 && std::ranges::find(features, "gpu") == features.end()) features.emplace_back("gpu");
  const Size size = size_by_shape(nodeset);
  SlurmSettings settings{
      {"NodeName", hostlist_in(range)},
      {"CPUs", std::to_string(size.cpus)},
      {"RealMemory", std::to_string(size.memory_mib)},
      {"State", "CLOUD"},
      {"Weight", std::to_string(range.weight)},
  };
  if (!features.empty()) settings.push_back({"Feature", fmt::format("{}", fmt::join(features, ","))});
  if (shape.gpus > 0) settings.push_back({"Gres", fmt::format("gpu:{}:{}", shape.gpu_model, shape.gpus)});
  SlurmSettings overrides = nodeset.settings;
  for (auto& setting : overrides) {
    if (equal_ignoring_case(setting.key, "Features")) setting.key = "Feature";  // two spellings of one key
  }
  return render_line(settings, overrides);
}

std::string render_partition(const Partition& partition, Version version) {
  std::string text = "\n";
  std::vector<std::string> lists = partition.borrowed;
  for (const auto& nodeset : partition.nodesets) {
    for (const NodeRange* range : {&nodeset.static_nodes, &nodeset.dynamic_nodes}) {
      if (range->count == 0) continue;
      text += render_range(nodeset, *range);
      lists.push_back(hostlist_in(*range));
    }
  }
  const std::string set = partition.name + "_nodes";
  SlurmSettings settings{{"PartitionName", partition.name}, {"Nodes", set}, {"MaxTime", "INFINITE"}, {"State", "UP"}};
  if (lists.empty()) {
    settings.erase(settings.begin() + 1);
  } else {
    text += render_line({{"NodeSet", set}, {"Nodes", fmt::format("{}", fmt::join(lists, ","))}});
  }
  if (partition.is_default) settings.push_back({"Default", "YES"});
  if (partition.exclusive) settings.push_back({"OverSubscribe", "EXCLUSIVE"});
  SlurmSettings own = partition.settings;
  if (partition.spare_nodes > 0) {
    // The controller releases its nodes, as Slurm cannot be told to leave any few of them idle.
    std::erase_if(own, [](const SlurmSetting& each) {
      return equal_ignoring_case(each.key, "SuspendTime") || equal_ignoring_case(each.key, "PowerDownOnIdle");
    });
    settings.push_back({"SuspendTime", "INFINITE"});
  } else if (partition.powers_down_on_idle && version >= Version{23, 2}) {
    settings.push_back({"PowerDownOnIdle", "YES"});
  }
  return text + render_line(settings, own);
}

bool is_hooked_prolog(const Scheduling& scheduling, const SlurmSettings& line) {
  return scheduling.fast_start && line.size() == 1 && equal_ignoring_case(line[0].key, prolog_key);
}

}  // namespace

Size size_of(const Nodeset& nodeset) {
  Size size = size_by_shape(nodeset);
  for (const auto& [key, value] : nodeset.settings) {
    const auto number = static_cast<int>(parse_integer(value).value_or(0));
    if (equal_ignoring_case(key, "CPUs") || equal_ignoring_case(key, "Procs")) size.cpus = number;
    if (equal_ignoring_case(key, "RealMemory")) size.memory_mib = number;
  }
  return size;
}

std::string render_slurm_conf(const ClusterName& cluster, const Scheduling& scheduling, const Site& site) {
  SlurmSettings globals = global_settings(cluster, scheduling, site);
  // Last, because they may name neap's nodes.
  std::string own_lines;
  const bool checks_gpus = !scheduling.gpu_checks.empty();
  for (SlurmSettings line : scheduling.settings) {
    if (checks_gpus)
      std::erase_if(line, [](const SlurmSetting& each) { return equal_ignoring_case(each.key, "Prolog"); });
    if (line.empty() || is_hooked_prolog(scheduling, line)) continue;
    if (line.size() != 1 || !override_setting(globals, line[0])) own_lines += render_line(line);
  }
  std::string text(banner);
  for (const auto& setting : globals) text += render_line({setting});
  for (const auto& partition : scheduling.partitions) text += render_partition(partition, site.version);
  if (!scheduling.included.content.empty()) own_lines += fmt::format("Include {}\n", included_file);
  // The last Prolog is the one that counts.
  return fmt::format("{}\n{}Include {}\n{}", text, own_lines, layout::site_settings,
                     checks_gpus ? render_line({{"Prolog", job_prolog_hook}}) : "");
}

std::string render_cgroup_conf(const Scheduling& scheduling, const Site& site) {
  if (site.has_cgroups) {
    return fmt::format("{}ConstrainCores=yes\nConstrainDevices=yes\nConstrainRAMSpace={}\n", banner,
                       scheduling.by_memory ? "yes" : "no");
  }
  // Before it could be turned off, the v1 plugin was the one that needs no cgroup until it is used.
  return fmt::format("{}CgroupPlugin={}\n", banner, site.version < Version{24, 5} ? "cgroup/v1" : "disabled");
}

std::string_view gpu_device_prefix(const Site& site) {
  return site.has_own_hardware ? "/dev/nvidia" : "/dev/pretend-gpu";
}

std::string render_gres_conf(const Scheduling& scheduling, const Site& site) {
  std::string text(banner);
  for (const auto& [nodeset, range] : ranges_in(scheduling)) {
    const Shape& shape = nodeset->shape;
    if (shape.gpus == 0) continue;
    const std::string files =
        hostlist_in({.prefix = std::string(gpu_device_prefix(site)), .first = 0, .count = shape.gpus});
    text +=
        render_line({{"NodeName", hostlist_in(*range)}, {"Name", "gpu"}, {"Type", shape.gpu_model}, {"File", files}});
  }
  return text;
}

std::vector<std::string> user_prologs(const Scheduling& scheduling) {
  std::vector<std::string> programs;
  for (const auto& line : scheduling.settings) {
    if (is_hooked_prolog(scheduling, line)) programs.push_back(line[0].value);
  }
  return programs;
}

std::string quote_value(std::string_view value) {
  std::string escaped;
  for (const char c : value) {
    if (c == '\\' || c == '#') escaped += '\\';
    escaped += c;
  }
  return value.empty() || value.contains(' ') ? fmt::format("\"{}\"", escaped) : escaped;
}

}  // namespace neap::slurm
