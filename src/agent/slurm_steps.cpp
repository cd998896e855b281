#include <algorithm>
#include <thread>

#include "agent/boot.h"
#include "agent/directories.h"
#include "agent/gpu_health.h"
#include "agent/occupants.h"
#include "agent/services.h"
#include "agent/slurm_files.h"
#include "base/accounts.h"
#include "base/text.h"
#include "net/encoding.h"
#include "protocol/layout.h"
#include "protocol/site_services.h"
#include "slurm/commands.h"
#include "slurm/config.h"
#include "slurm/redefinition.h"
#include "slurm/start_gate.h"
#include "spec/layout.h"

namespace neap::agent {
namespace {

constexpr auto munge_key_file = "/etc/munge/munge.key";
constexpr auto settings_fix = "correct what it names; see the file's CustomSlurmSettings first";
// It takes milliseconds, unless a prolog has given up waiting for its job's nodes.
constexpr Duration longest_wait_for_launches = 5s;

provider::Service slurm_daemon(const Boot& boot, const std::string& name, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "-D");
  Command command = boot.slurm.command("sbin/" + name, std::move(arguments));
  return {.name = name, .argv = std::move(command.argv), .environment = std::move(command.environment)};
}

provider::Service slurmd_of(const Boot& boot) {
  provider::Service service = slurm_daemon(boot, "slurmd", {"-N", boot.node.text()});
  // hwloc's plugins look for devices, which a sandbox lacks. slurmd would load them, with X11 and ICU, several times
  // at each start and reload, and all sandboxes share one machine's processors.
  if (!boot.environment.traits().has_own_hardware) service.environment["HWLOC_PLUGINS_PATH"] = "";
  return service;
}

bool slurmd_runs() { return path_exists(slurm::slurmd_pid_file); }

Result<> restart_slurmd(Boot& boot) {
  NEAP_TRY(boot.environment.restart_service("slurmd"));
  return start_and_await(boot, slurmd_of(boot), slurmd_runs, settings_fix);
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

// Slurm forgets that an operator has closed a partition, unless slurm.conf says so while it is read.
Scheduling with_operators_states(const Boot& boot, const Scheduling& before, Scheduling after) {
  if (!slurm::slurmctld_listens()) return after;
  const auto states = slurm::read_partition_states(boot.slurm).value_or(std::map<std::string, std::string>{});
  const auto configured = [](const Partition& partition) {
    const auto set = std::ranges::find_if(
        partition.settings, [](const SlurmSetting& each) { return equal_ignoring_case(each.key, "State"); });
    return set == partition.settings.end() ? "UP" : set->value;
  };
  for (auto& partition : after.partitions) {
    const auto earlier = std::ranges::find(before.partitions, partition.name, &Partition::name);
    const auto state = states.find(partition.name);
    if (earlier != before.partitions.end() && state != states.end() && configured(*earlier) == configured(partition) &&
        !equal_ignoring_case(state->second, configured(partition)))
      partition.settings.push_back({"State", state->second});
  }
  return after;
}

void await_harmless_moment(Boot& boot, const slurm::Redefinition& redefinition) {
  const auto has_come = [&] {
    // The way back from a configuration that it refused removes only what it never had.
    if (!slurm::slurmctld_listens()) return boot.slurmctld_failed;
    const auto jobs = redefinition.partitions.empty() ? std::vector<slurm::Job>{} : slurm::read_jobs(boot.slurm);
    const auto nodes = slurm::read_nodes(boot.slurm);
    return jobs && nodes && slurm::is_harmless(redefinition, *nodes, *jobs);
  };
  if (redefinition.empty() || has_come()) return;
  boot.journal.say("waiting until no job needs the nodes and queues that change");
  if (!wait_until(has_come, Deadline(slurm::longest_wait_to_redefine), 1s, 50ms)) boot.journal.say("going on anyway");
}

// No batch job is launched as long as the result is kept.
Fd hold_job_starts(Boot& boot) {
  auto gate = slurm::close_start_gate();
  if (!gate) {
    boot.journal.say(fmt::format("jobs may start meanwhile: {}", gate.error().cause));
    return {};
  }
  // A job that is configuring without a prolog has passed the gate, and has yet to be launched.
  const auto none_has_passed = [&] {
    if (!slurm::slurmctld_listens()) return true;
    const auto prologs = std::ranges::count(list_processes(), layout::prolog_hook, &Process::title);
    const auto jobs = slurm::read_jobs(boot.slurm, {"--states=CONFIGURING"});
    return !jobs || std::ssize(*jobs) <= prologs;
  };
  wait_until(none_has_passed, Deadline(longest_wait_for_launches));
  return *std::move(gate);
}

std::string munge_key_of(const Assignment& assignment) {
  const std::string& key = assignment.munge_key;
  return key.starts_with(encoded_key_mark) ? net::base64_decode(key.substr(encoded_key_mark.size())).value_or("") : key;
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
  NEAP_TRY(write_atomically(munge_key_file, munge_key_of(boot.assignment), {.mode = 0400, .owner = munge.ids}));
  // --force takes over the socket of one that was killed.
  const provider::Service service{
      .name = "munged", .argv = {*find_program("munged"), "--foreground", "--force"}, .user = munge.name};
  return start_and_await(
      boot, service, [] { return output_of({.argv = {"munge", "--no-input"}}, 30s).has_value(); },
      "check the image's munge");
}

Result<> follow_munge_key(Boot& boot) {
  if (read_file(munge_key_file) == munge_key_of(boot.assignment)) return {};
  boot.journal.say("restarting munged with a new key");
  NEAP_TRY(boot.environment.stop_service("munged"));
  return start_munge(boot);
}

Result<> configure_slurm(Boot& boot) {
  NEAP_TRY(prepare_gpus(boot.config().shape.gpus, site_of(boot)));
  NEAP_TRY(write_site_settings(boot));
  NEAP_TRY(install_job_prolog(boot));
  NEAP_TRY(write_slurm_files(boot, boot.config().scheduling, boot.slurm.config_directory));
  if (boot.config().role == Role::head) NEAP_TRY(install_hooks(boot.config().scheduling));
  NEAP_TRY(make_directory("/etc/profile.d"));
  return write_atomically("/etc/profile.d/neap.sh",
                          fmt::format("export SLURM_CONF={0}\ncase :$PATH: in *:{1}:*) ;; *) PATH={1}:$PATH ;; esac\n",
                                      boot.slurm.config_file(), boot.slurm.prefix / "bin"));
}

Result<> start_slurmctld(Boot& boot) {
  NEAP_TRY(make_owned_directory(layout::slurm_state, 0755, NEAP_TRY(find_account("slurm"))));
  // A client that finds the port closed sleeps for a second.
  const auto answers = [&] { return slurm::slurmctld_listens() && slurm::ping(boot.slurm); };
  auto started = start_and_await(boot, slurm_daemon(boot, "slurmctld", {}), answers, settings_fix);
  boot.slurmctld_failed = !started;
  return started;
}

Result<> reconfigure_slurm(Boot& boot, const Scheduling& before) {
  const Scheduling& after = boot.config().scheduling;
  const Uptake uptake = uptake_of(before, after);
  NEAP_TRY(write_site_settings(boot));
  NEAP_TRY(install_job_prolog(boot));
  if (uptake == Uptake::none) return {};
  const bool is_head = boot.config().role == Role::head;
  if (is_head) await_harmless_moment(boot, slurm::redefinition_between(before, after));
  const Fd held_starts = is_head && before.fast_start ? hold_job_starts(boot) : Fd();
  const Scheduling read = is_head ? with_operators_states(boot, before, after) : after;
  NEAP_TRY(write_slurm_files(boot, read, boot.slurm.config_directory));
  if (boot.config().role == Role::compute && concerns_slurmd(before, after)) {
    boot.journal.say("restarting slurmd");
    return restart_slurmd(boot);
  }
  if (!is_head) return {};
  NEAP_TRY(install_hooks(after));
  boot.journal.say(uptake == Uptake::reload ? "reconfiguring slurmctld" : "restarting slurmctld");
  if (uptake == Uptake::restart || !slurm::slurmctld_listens() ||
      !output_of(boot.slurm.command("bin/scontrol", {"reconfigure"}), 2min))
    NEAP_TRY(boot.environment.restart_service("slurmctld"));
  NEAP_TRY(start_slurmctld(boot));
  return read == after ? Result<>{} : write_slurm_files(boot, after, boot.slurm.config_directory);
}

Result<> start_slurmd(Boot& boot) {
  NEAP_TRY(make_directory(slurm::slurmd_spool));
  const provider::Service service = slurmd_of(boot);
  if (boot.environment.traits().has_own_boot_time) return start_and_await(boot, service, slurmd_runs, settings_fix);

  // Slurm ignores a node that booted, in whole seconds, before it was asked for. A sandbox has its host's boot time,
  // so -b makes slurmd give its own start instead.
  std::this_thread::sleep_until(std::chrono::floor<std::chrono::seconds>(boot.began) + 1s);
  provider::Service first = service;
  first.argv.emplace_back("-b");
  NEAP_TRY(start_and_await(boot, first, slurmd_runs, settings_fix));
  NEAP_TRY(boot.environment.start_service(service));
  // That slurmd must not register twice. Slurm subtracts the uptime in a message from the time at which it reads it,
  // and takes any result after the node's last answer for a reboot; so the least delay would end the node's jobs.
  const auto has_registered = [&] {
    const auto state = slurm::read_node_state(boot.slurm, boot.node);
    return state && !state->has(slurm::Flag::powering_up);
  };
  // The controller knows best why a node does not register.
  if (!wait_until(has_registered, Deadline(std::min<Duration>(1min, boot.deadline.left())), 1s, 10ms)) return {};
  return restart_slurmd(boot);
}

}  // namespace neap::agent
