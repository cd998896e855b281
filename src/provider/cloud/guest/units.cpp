#include "provider/cloud/guest/units.h"

#include <csignal>

#include "base/text.h"
#include "protocol/layout.h"

namespace neap::provider {
namespace {

// StartLimitInterval has a newer name and section, but only this spelling is read by every version.
constexpr std::string_view common_settings =
    "Restart=always\nRestartSec=1\nStartLimitInterval=0\nLimitNOFILE=131072\nTasksMax=infinity\n";

// Jobs outlive slurmd, live in cgroups that Slurm makes, and inherit its limits, which MPI needs lifted.
constexpr std::string_view slurmd_settings =
    "KillMode=process\nDelegate=yes\nLimitMEMLOCK=infinity\nLimitSTACK=infinity\n";

}  // namespace

std::string unit_name(std::string_view service) { return fmt::format("neap-{}.service", service); }

// Not after cloud-final, which is itself after multi-user.target: that would be a cycle.
// Daemons that the user's scripts leave behind share its cgroup, hence KillMode and OOMPolicy.
std::string agent_unit() {
  return fmt::format(
      "[Unit]\nDescription=neap agent\nWants=network-online.target\nAfter=network-online.target cloud-config.target\n\n"
      "[Service]\nExecStart={} internal agent\n{}KillMode=process\nOOMPolicy=continue\n"
      "SyslogIdentifier=neap\nStandardOutput=journal+console\nStandardError=inherit\n\n"
      "[Install]\nWantedBy=multi-user.target\n",
      layout::program, common_settings);
}

Path launcher_of(const Service& service) { return Path(layout::runtime) / "services" / service.name; }

std::string launcher(const Service& service) {
  std::string script = fmt::format("exec >>{} 2>&1\n", shell_quote(log_of(service).native()));
  for (const auto& [name, value] : service.environment) {
    script += fmt::format("export {}\n", shell_quote(fmt::format("{}={}", name, value)));
  }
  return fmt::format("{}exec {}\n", script, shell_command(service.argv));
}

// The order matters at shutdown: the service stops while it still has its network and its mounts. And
// munged stops before the jobs do, so a job that the shutdown ends cannot report that it has finished.
std::string service_unit(const Service& service) {
  return fmt::format(
      "[Unit]\nDescription=neap {}\nAfter=network-online.target remote-fs.target{}\n\n"
      "[Service]\nExecStart=/bin/sh {}\n{}{}{}",
      service.name, service.name == "munged" ? " slurmstepd.scope" : "", launcher_of(service),
      service.user.empty() ? "" : fmt::format("User={}\n", service.user), common_settings,
      service.name == "slurmd" ? slurmd_settings : "");
}

std::optional<Exit> exit_in(std::string_view properties) {
  std::map<std::string_view, std::string_view> values;
  for (const auto line : lines_of(properties)) {
    if (const auto parts = split(line, '='); parts.size() == 2) values[parts[0]] = parts[1];
  }
  const auto how = parse_integer(values["ExecMainCode"]).value_or(0);
  if (how == 0 || values["SubState"] == "running") return std::nullopt;
  const auto status = static_cast<int>(parse_integer(values["ExecMainStatus"]).value_or(0));
  return Exit{.status = how == CLD_EXITED ? status : 128 + status};
}

}  // namespace neap::provider
