#include "provider/cloud/guest/take_over.h"

#include <algorithm>
#include <array>

#include "provider/cloud/guest/systemd.h"
#include "provider/host_keys.h"

namespace neap::provider {
namespace {

// Upgrades restart daemons under running jobs. Only their timers are here: one that has begun had better finish.
constexpr std::array rival_units{
    "munge.service",       "slurmctld.service",           "slurmd.service",         "slurmdbd.service",
    "slurmrestd.service",  "supervisord.service",         "apt-daily.timer",        "apt-daily-upgrade.timer",
    "dnf-automatic.timer", "dnf-automatic-install.timer", "yum-cron.service",       "slurmcmd.timer",
    "slurm_load_bq.timer", "slurmeventd.service",         "setup-ephemeral.service"};

Result<> retire_rivals() {
  std::vector<std::string> present;
  std::ranges::copy_if(rival_units, std::back_inserter(present), has_unit);
  if (present.empty()) return {};
  // systemd 219 has no `disable --now`.
  for (const char* verb : {"disable", "stop"}) {
    std::vector<std::string> arguments{"--no-reload", verb};
    arguments.insert(arguments.end(), present.begin(), present.end());
    NEAP_TRY(systemctl(std::move(arguments)));
  }
  return {};
}

Result<> restrain_cloud_init() {
  const Path settings = "/etc/cloud/cloud.cfg.d";
  if (!path_exists(settings)) return {};
  return write_atomically(settings / "99_neap.cfg", "preserve_hostname: true\nmanage_etc_hosts: false\n");
}

}  // namespace

Result<> take_over_image(const NodeConfig& config) {
  if (!config.user_has_sudo) NEAP_TRY(remove_tree("/etc/sudoers.d/90-cloud-init-users"));
  NEAP_TRY(restrain_cloud_init());
  return retire_rivals();
}

Result<> take_over_logins(bool takes_passwords) {
  const Path config = Path(ssh_directory) / "sshd_config";
  const std::string before = NEAP_TRY(read_file_if_present(config)).value_or("");
  const std::string after = with_login_settings(before, takes_passwords);
  if (after == before) return {};
  NEAP_TRY(write_atomically(config, after));
  NEAP_TRY(systemctl({"try-restart", has_unit("ssh.service") ? "ssh.service" : "sshd.service"}));
  return {};
}

Result<> take_over_host_keys(const std::map<std::string, std::string>& files) {
  NEAP_TRY(replace_host_keys(ssh_directory, files));
  // Named one by one, because some images make keys of the missing types whenever sshd starts.
  const Path config = Path(ssh_directory) / "sshd_config";
  const std::string settings = NEAP_TRY(read_file_if_present(config)).value_or("");
  NEAP_TRY(write_atomically(config, with_host_keys(settings, NEAP_TRY(list_host_keys(ssh_directory)))));
  NEAP_TRY(systemctl({"try-restart", has_unit("ssh.service") ? "ssh.service" : "sshd.service"}));
  return {};
}

}  // namespace neap::provider
