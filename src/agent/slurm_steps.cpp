#include <sys/stat.h>

#include <thread>

#include "agent/boot.h"
#include "agent/services.h"
#include "base/accounts.h"
#include "base/text.h"
#include "protocol/layout.h"
#include "slurm/commands.h"
#include "slurm/config.h"

namespace neap::agent {
namespace {

constexpr auto settings_fix = "correct what it names; see the file's CustomSlurmSettings first";

// The ids of a user differ between images, and the state volume outlives images.
Result<> make_owned_directory(const Path& path, mode_t mode, const Account& owner) {
  NEAP_TRY(make_directory(path, mode, owner.ids));
  struct stat info{};
  if (stat(path.c_str(), &info) == 0 && info.st_uid == owner.ids.user) return {};
  NEAP_TRY(output_of({.argv = {"chown", "-R", fmt::format("{}:{}", owner.ids.user, owner.ids.group), path}}, 5min));
  return {};
}

provider::Service slurm_daemon(const Boot& boot, const std::string& name, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "-D");
  Command command = boot.slurm.command("sbin/" + name, std::move(arguments));
  return {.name = name, .argv = std::move(command.argv), .environment = std::move(command.environment)};
}

Result<> prepare_gpus(int count, const slurm::Site& site) {
  // NVIDIA's driver makes its device files when it is first used.
  if (count > 0 && site.has_own_hardware) std::ignore = run({.argv = {"nvidia-smi", "--list-gpus"}}, 2min);
  for (int i = 0; i < count; ++i) {
    const Path device = fmt::format("{}{}", slurm::gpu_device_prefix(site), i);
    if (!site.has_own_hardware) NEAP_TRY(make_symlink("null", device));
    if (path_exists(device)) continue;
    return fail("boot_failed",
                fmt::format("the instance type has {}, but there is no {}", counted(count, "GPU"), device),
                "use an image whose NVIDIA driver fits its kernel and this GPU");
  }
  return {};
}

Result<> install_hooks(const Scheduling& scheduling) {
  for (const char* hook : {layout::prolog_hook, layout::power_hook})
    NEAP_TRY(make_symlink(Path(layout::program).filename(), hook));
  return write_atomically(layout::user_prologs, fmt::format("{}\n", fmt::join(slurm::user_prologs(scheduling), "\n")));
}

}  // namespace

Result<> start_munge(Boot& boot) {
  const Account munge = NEAP_TRY(find_account("munge"));
  for (const char* path : {"/etc/munge", "/var/lib/munge", "/var/log/munge"})
    NEAP_TRY(make_owned_directory(path, 0700, munge));
  NEAP_TRY(make_owned_directory("/run/munge", 0755, munge));
  NEAP_TRY(write_atomically("/etc/munge/munge.key", boot.assignment.munge_key, {.mode = 0400, .owner = munge.ids}));
  // --force takes over the socket of one that was killed.
  const provider::Service service{
      .name = "munged", .argv = {*find_program("munged"), "--foreground", "--force"}, .user = munge.name};
  return start_and_await(
      boot, service, [] { return output_of({.argv = {"munge", "--no-input"}}, 30s).has_value(); },
      "check the image's munge");
}

Result<> configure_slurm(Boot& boot) {
  const NodeConfig& config = boot.config();
  const provider::Traits traits = boot.environment.traits();
  const slurm::Site site{.version = boot.slurm_version,
                         .head = boot.data.controller,
                         .has_cgroups = traits.has_cgroups,
                         .has_own_hardware = traits.has_own_hardware};
  NEAP_TRY(prepare_gpus(config.shape.gpus, site));
  const Path& directory = boot.slurm.config_directory;
  NEAP_TRY(make_directory(directory));
  NEAP_TRY(write_atomically(directory / "cgroup.conf", slurm::render_cgroup_conf(config.scheduling, site)));
  NEAP_TRY(write_atomically(directory / "gres.conf", slurm::render_gres_conf(config.scheduling, site)));
  NEAP_TRY(
      write_atomically(boot.slurm.config_file(), slurm::render_slurm_conf(config.cluster, config.scheduling, site)));
  NEAP_TRY(make_directory("/etc/profile.d"));
  return write_atomically("/etc/profile.d/neap.sh",
                          fmt::format("export SLURM_CONF={0}\ncase :$PATH: in *:{1}:*) ;; *) PATH={1}:$PATH ;; esac\n",
                                      boot.slurm.config_file(), boot.slurm.prefix / "bin"));
}

Result<> start_slurmctld(Boot& boot) {
  NEAP_TRY(make_owned_directory(layout::slurm_state, 0755, NEAP_TRY(find_account("slurm"))));
  NEAP_TRY(install_hooks(boot.config().scheduling));
  // A client that finds the port closed sleeps for a second.
  const auto answers = [&] { return is_listening(layout::slurmctld_port) && slurm::read_nodes(boot.slurm); };
  return start_and_await(boot, slurm_daemon(boot, "slurmctld", {}), answers, settings_fix);
}

Result<> start_slurmd(Boot& boot) {
  NEAP_TRY(make_directory(slurm::slurmd_spool));
  const auto running = [] { return path_exists(slurm::slurmd_pid_file); };
  const provider::Service service = slurm_daemon(boot, "slurmd", {"-N", boot.node.text()});
  if (boot.environment.traits().has_own_boot_time) return start_and_await(boot, service, running, settings_fix);

  // Slurm ignores a node that booted, in whole seconds, before it was asked for. A sandbox has its host's boot time,
  // so -b makes slurmd give its own start instead. A restarted slurmd must not: Slurm would take it for a reboot.
  std::this_thread::sleep_until(std::chrono::floor<std::chrono::seconds>(boot.began) + 1s);
  provider::Service first = service;
  first.argv.emplace_back("-b");
  NEAP_TRY(start_and_await(boot, first, running, settings_fix));
  return boot.environment.start_service(service);
}

}  // namespace neap::agent
