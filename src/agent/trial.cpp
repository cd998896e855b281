#include "agent/trial.h"

#include <fcntl.h>

#include <algorithm>
#include <csignal>

#include "agent/services.h"
#include "agent/slurm_files.h"
#include "base/accounts.h"
#include "base/ports.h"
#include "base/text.h"
#include "protocol/layout.h"
#include "slurm/accounting.h"

namespace neap::agent {
namespace {

constexpr std::uint16_t trial_port = 6829;
constexpr Duration patience = 3min;

Failure rejected(std::string_view complaint) {
  return fail(
      "bad_slurm_configuration", fmt::format("Slurm rejects the new configuration: {}", complaint),
      fmt::format("correct what it names: see the file's CustomSlurmSettings first, and then {} on the head node",
                  layout::site_settings));
}

// The last value of a key is the one that counts.
std::string harmless_settings(const Path& folder) {
  return fmt::format(
      "SlurmctldPort={1}\nStateSaveLocation={0}/state\nSlurmctldPidFile={0}/state/pid\nSlurmctldLogFile=/dev/null\n"
      "JobCompLoc=/dev/null\nResumeProgram=/bin/true\nSuspendProgram=/bin/true\nResumeFailProgram=/bin/true\n"
      "SlurmctldPrimaryOnProg=/bin/true\nSlurmctldPrimaryOffProg=/bin/true\n",
      folder, trial_port);
}

Result<> lay_out(const Boot& boot, const Scheduling& scheduling, const slurm::Installation& trial) {
  const Path& folder = trial.config_directory;
  NEAP_TRY(remove_tree(folder));
  NEAP_TRY(make_directory(folder));
  NEAP_TRY(make_directory(folder / "state", 0755, NEAP_TRY(find_account("slurm")).ids));
  // With it, slurmctld refuses another ClusterName here, as the real one would.
  if (const auto name = read_file(Path(layout::slurm_state) / "clustername"))
    NEAP_TRY(write_atomically(folder / "state/clustername", *name, {.owner = NEAP_TRY(find_account("slurm")).ids}));
  NEAP_TRY(write_slurm_files(boot, scheduling, folder));
  for (const auto& name : NEAP_TRY(list_directory(boot.slurm.config_directory))) {
    if (!path_exists(folder / name)) NEAP_TRY(make_symlink(boot.slurm.config_directory / name, folder / name));
  }
  return write_atomically(trial.config_file(), NEAP_TRY(read_file(trial.config_file())) + harmless_settings(folder));
}

Result<> check_plugins(std::string_view shown) {
  for (const auto& [plugin, places] : slurmd_plugins_in(shown)) {
    if (std::ranges::none_of(places, path_exists)) return rejected(fmt::format("there is no plugin {}", plugin));
  }
  return {};
}

Result<> run_slurmctld(const slurm::Installation& trial) {
  const Path log = trial.config_directory / "log";
  const Fd output = NEAP_TRY(open_file(log, O_WRONLY | O_CREAT | O_APPEND, 0600));
  const pid_t child = NEAP_TRY(spawn(trial.command("sbin/slurmctld", {"-D"}),
                                     {.out = output.get(), .err = output.get(), .ends_with_parent = true}));
  std::optional<Exit> exit;
  Result<std::string> shown = fail("timeout", "");
  const auto has_settled = [&] {
    if (is_listening(trial_port)) shown = output_of(trial.command("bin/scontrol", {"show", "config"}), 30s);
    return shown || (exit = poll_exit(child));
  };
  wait_until(has_settled, Deadline(patience), 20ms);
  if (!exit) kill_for_timeout(child);
  return shown ? check_plugins(*shown) : rejected(complaint_in(read_file(log).value_or("")));
}

// A second slurmctld would take the real one's place at a slurmdbd that the user's own lines name.
bool uses_accounting(const slurm::Installation& trial) {
  const auto found = run({.argv = {"grep", "-RqiE", "^[^#]*AccountingStorageType *= *\"?[a-z_/]*slurmdbd",
                                   trial.config_directory, layout::site_settings}},
                         30s);
  return found && found->exit.succeeded();
}

// It dies with this process, unless it has changed its user first.
void end_forgotten_trial(const Path& folder) {
  const auto process = parse_integer(trim(read_file(folder / "state/pid").value_or("")));
  if (!process || !read_file(fmt::format("/proc/{}/environ", *process)).value_or("").contains(folder.native())) return;
  kill(static_cast<pid_t>(*process), SIGKILL);
  wait_until([] { return !is_listening(trial_port); }, Deadline(10s));
}

}  // namespace

std::map<std::string, std::vector<Path>> slurmd_plugins_in(std::string_view shown) {
  std::map<std::string_view, std::string_view> values;
  for (const auto line : lines_of(shown)) {
    if (const auto equals = line.find('='); equals != std::string_view::npos)
      values.emplace(trim(line.substr(0, equals)), trim(line.substr(equals + 1)));
  }
  std::map<std::string, std::vector<Path>> plugins;
  for (const auto key : words_of(
           "AcctGatherEnergyType AcctGatherProfileType JobAcctGatherType JobContainerType ProctrackType TaskPlugin")) {
    for (const auto plugin : split(values[key], ',')) {
      const auto parts = split(plugin, '/');
      if (parts.size() != 2 || parts[1] == "none") continue;
      for (const auto folder : split(values["PluginDir"], ':'))
        plugins[std::string(plugin)].push_back(Path(folder) / fmt::format("{}_{}.so", parts[0], parts[1]));
    }
  }
  return plugins;
}

Result<> try_configuration(const Boot& boot, const Scheduling& scheduling) {
  const slurm::Installation trial{.prefix = boot.slurm.prefix, .config_directory = Path(layout::runtime) / "trial"};
  end_forgotten_trial(trial.config_directory);
  NEAP_TRY(lay_out(boot, slurm::without_accounting(scheduling), trial));
  Result<> outcome;
  if (!uses_accounting(trial)) {
    outcome = run_slurmctld(trial);
  } else if (const auto parsed = run(trial.command("bin/scontrol", {"show", "hostnames", "a"}), patience);
             parsed && !parsed->exit.succeeded()) {
    outcome = rejected(complaint_in(parsed->err));
  }
  std::ignore = remove_tree(trial.config_directory);
  return outcome;
}

}  // namespace neap::agent
