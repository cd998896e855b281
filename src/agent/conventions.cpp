#include "agent/conventions.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/accounts.h"
#include "base/text.h"
#include "net/proxy_variables.h"
#include "protocol/layout.h"
#include "slurm/config.h"

namespace neap::agent {
namespace {

// /home is the one file system that every node has on every provider, so other shared directories live in it.
constexpr std::string_view shared_in_home = "home/.neap";
constexpr std::string_view slurm_clients =
    "sacct sacctmgr salloc sattach sbatch sbcast scancel scontrol sdiag sinfo sprio squeue sreport srun sshare sstat";

struct ActionVariable {
  std::string_view action;
  std::string_view name;
  std::vector<Script> Actions::* scripts;
};

constexpr std::array action_variables{ActionVariable{"OnNodeStart", "cfn_preinstall", &Actions::on_start},
                                      ActionVariable{"OnNodeConfigured", "cfn_postinstall", &Actions::on_configured},
                                      ActionVariable{"OnNodeUpdated", "cfn_postupdate", &Actions::on_updated}};

std::string_view node_type(Role role) {
  switch (role) {
    case Role::head: return "HeadNode";
    case Role::login: return "LoginNode";
    case Role::compute: return "ComputeFleet";
  }
  std::unreachable();
}

std::string cloud_host_name(const Address& address) {
  return fmt::format("ip-{}", fmt::join(split(address.text(), '.'), "-"));
}

std::string render_cfnconfig(const NodeConfig& config, const Surroundings& around) {
  const bool by_cores = std::ranges::count(config.sizing, "multithreading", &SlurmSetting::key) > 0;
  const int vcpus = config.shape.vcpus > 0 ? config.shape.vcpus : around.cpus;
  std::vector<std::string_view> volumes;
  for (const Mount& mount : config.mounts) {
    if (mount.kind == "ebs") volumes.push_back(mount.path);
  }
  std::string text;
  const auto set = [&](std::string_view name, std::string_view value) {
    text += fmt::format("{}={}\n", name, value.empty() ? "" : shell_quote(value));
  };
  set("stack_name", config.cluster.text());
  set("cfn_region", config.region.empty() ? "local" : config.region);
  set("cfn_scheduler", "slurm");
  set("cfn_node_type", node_type(config.role));
  set("cfn_cluster_user", config.user);
  set("cfn_scheduler_slots", by_cores ? "cores" : "vcpus");
  set("cfn_instance_slots", std::to_string(by_cores ? vcpus / config.shape.threads_per_core : vcpus));
  set("cfn_ephemeral_dir", config.machine.scratch);
  set("cfn_ebs_shared_dirs", fmt::format("{}", fmt::join(volumes, ",")));
  set("cfn_proxy", config.machine.aws.proxy.empty() ? "NONE" : config.machine.aws.proxy);
  for (const auto& variable : action_variables) {
    const auto& scripts = config.machine.actions.*variable.scripts;
    set(variable.name, scripts.empty() ? "NONE" : scripts.front().source);
    text += fmt::format("{}_args=()\n", variable.name);
  }
  if (config.role == Role::head) set("cfn_volume", "");
  set("cfn_head_node", around.has_cloud_dns ? cloud_host_name(around.head) : head_node.text());
  set("cfn_head_node_private_ip", around.head.text());
  if (config.role == Role::compute) set("cfn_scheduler_queue_name", split(config.group.text(), '/').front());
  return text;
}

bool is_at_or_under(const std::string& path, const std::string& directory) {
  return path == directory || path.starts_with(directory + "/");
}

// The file's own storage takes the place of such a directory.
void add_shared(const Path& path, const NodeConfig& config, const Surroundings& around, std::vector<Fixture>& all) {
  const auto overlaps = [&](const Mount& mount) {
    return is_at_or_under(mount.path, path) || is_at_or_under(path, mount.path);
  };
  if (std::ranges::any_of(config.mounts, overlaps)) return;
  const Path directory = around.shared_root / path.filename();
  if (config.role == Role::head) all.push_back({.path = directory});
  all.push_back({.path = path, .target = directory});
}

// No sbin is linked: neap would take it for a second Slurm.
std::vector<Fixture> parallelcluster_fixtures(const NodeConfig& config, const Surroundings& around) {
  std::vector<Fixture> all{{.path = "/etc/parallelcluster/cfnconfig", .content = render_cfnconfig(config, around)},
                           {.path = "/var/log/parallelcluster"}};
  if (around.slurm.prefix != "/opt/slurm") {
    all.push_back({.path = around.slurm.config_directory});
    all.push_back({.path = "/opt/slurm/bin", .target = around.slurm.prefix / "bin"});
    all.push_back({.path = "/opt/slurm/etc", .target = around.slurm.config_directory});
  }
  std::string proxy;
  for (const auto& [name, value] : net::proxy_variables(config.machine.aws.proxy))
    proxy += fmt::format("export {}={}\n", name, shell_quote(value));
  if (!proxy.empty()) all.push_back({.path = "/etc/profile.d/neap-proxy.sh", .content = proxy});
  all.push_back({.path = "/opt/slurm/etc/scripts/prolog.d"});
  all.push_back({.path = "/opt/slurm/etc/scripts/epilog.d"});
  // The Slurm user's home, where files have slurmctld write its records.
  if (config.role == Role::head) all.push_back({.path = around.shared_root.parent_path() / "slurm", .owner = "slurm"});
  if (config.role != Role::login) add_shared("/opt/parallelcluster/shared", config, around, all);
  if (config.role != Role::compute) add_shared("/opt/parallelcluster/shared_login_nodes", config, around, all);
  return all;
}

std::vector<Fixture> toolkit_fixtures(const NodeConfig& config, const Surroundings& around) {
  // The flag also keeps the setup script of the Toolkit's images from running.
  std::vector<Fixture> all{{.path = "/slurm/slurm_configured_do_not_remove", .content = ""},
                           {.path = "/slurm/scripts"},
                           {.path = "/var/log/slurm/slurmctld.log", .target = slurm::slurmctld_log},
                           {.path = "/var/log/slurm/slurmd.log", .target = slurm::slurmd_log}};
  for (const auto name : words_of("controller login nodeset prolog epilog task_prolog task_epilog"))
    all.push_back({.path = fmt::format("/slurm/custom_scripts/{}.d", name)});
  if (around.slurm.prefix != "/usr/local") {
    all.push_back({.path = around.slurm.config_directory});
    all.push_back({.path = "/usr/local/etc/slurm", .target = around.slurm.config_directory});
    for (const auto name : words_of(slurm_clients))
      all.push_back({.path = Path("/usr/local/bin") / name, .target = around.slurm.prefix / "bin" / name});
  }
  add_shared("/opt/apps", config, around, all);
  return all;
}

// The head makes the shared directories before its first script runs, when /home is not in its place yet.
Result<Path> reach_shared_root(Boot& boot) {
  const NodeConfig& config = boot.config();
  Path in_home = Path("/") / shared_in_home;
  if (config.role != Role::head) return in_home;
  const bool home_is_on_volume = std::ranges::count(config.mounts, "/home", &Mount::path) == 0;
  if (home_is_on_volume && config.conventions == Conventions::parallelcluster)
    return Path(layout::volume) / shared_in_home;
  // The rest waits for OnNodeStart, which may install its client. Volumes take none, and are served together.
  NodeConfig only_home = config;
  only_home.machine.scratch.clear();
  std::erase_if(only_home.mounts, [](const Mount& mount) { return mount.path != "/home" && mount.kind != "ebs"; });
  NEAP_TRY(boot.environment.mount_shared(only_home));
  return in_home;
}

}  // namespace

std::vector<Fixture> fixtures_for(const NodeConfig& config, const Surroundings& around) {
  switch (config.conventions) {
    case Conventions::parallelcluster: return parallelcluster_fixtures(config, around);
    case Conventions::toolkit: return toolkit_fixtures(config, around);
  }
  std::unreachable();
}

Result<> install_fixture(const Fixture& fixture, const Path& root) {
  const Path path = root / fixture.path.relative_path();
  NEAP_TRY(make_directory(path.parent_path()));
  if (fixture.content) return write_atomically(path, *fixture.content);
  if (!fixture.owner.empty()) return make_directory(path, 0755, NEAP_TRY(find_account(fixture.owner)).ids);
  if (fixture.target.empty()) return make_directory(path);
  rmdir(path.c_str());  // an image has an empty directory where its own tools would mount one
  return path_exists(path) ? Result<>{} : make_symlink(fixture.target, path);
}

Result<> follow_conventions(Boot& boot) {
  const Surroundings around{.slurm = boot.slurm,
                            .head = boot.config().role == Role::head ? boot.self.address : boot.data.controller,
                            .has_cloud_dns = boot.data.provider == ProviderKind::aws,
                            .cpus = static_cast<int>(std::thread::hardware_concurrency()),
                            .shared_root = NEAP_TRY(reach_shared_root(boot))};
  for (const Fixture& fixture : fixtures_for(boot.config(), around)) {
    if (const auto installed = install_fixture(fixture); !installed)
      boot.journal.say(fmt::format("scripts will not find {}: {}", fixture.path, installed.error().cause));
  }
  return {};
}

Environment action_environment(const NodeConfig& config, std::string_view action, const Script& script) {
  const auto* const variable = std::ranges::find(action_variables, action, &ActionVariable::action);
  if (config.conventions != Conventions::parallelcluster || variable == action_variables.end()) return {};
  // The quotes are part of the values, and scripts strip them.
  std::vector<std::string> arguments;
  arguments.reserve(script.args.size());
  for (const auto& argument : script.args) arguments.push_back(fmt::format("\"{}\"", argument));
  return {{std::string(variable->name), fmt::format("\"{}\"", script.source)},
          {fmt::format("{}_args", variable->name), fmt::format("({})", fmt::join(arguments, " "))}};
}

}  // namespace neap::agent
