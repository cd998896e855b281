#include "slurm/accounting.h"

#include <algorithm>

#include "base/text.h"

namespace neap::slurm {
namespace {

std::string as_lines(const SlurmSettings& settings) {
  std::string text;
  for (const auto& [key, value] : settings) {
    if (!value.empty()) text += fmt::format("{}={}\n", key, quote_value(value));
  }
  return text;
}

// As ParallelCluster names it.
std::string database_of(const ClusterName& cluster, const Accounting& accounting) {
  if (accounting.keeper == Bookkeeper::head) return own_database;
  std::string name = accounting.database.empty() ? lower_case(cluster.text()) : accounting.database;
  if (accounting.database.empty()) std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace

SlurmSettings accounting_settings(const Accounting& accounting, const Site& site) {
  if (accounting.keeper == Bookkeeper::nobody) return {};
  const bool is_external = accounting.keeper == Bookkeeper::external;
  return {{"AccountingStorageType", "accounting_storage/slurmdbd"},
          {"AccountingStorageHost", is_external ? accounting.host : site.head.text()},
          {"AccountingStoragePort", std::to_string(is_external ? accounting.port : slurmdbd_port)},
          {"AccountingStoreFlags", "job_comment"},
          {"JobAcctGatherType", site.has_cgroups ? "jobacct_gather/cgroup" : "jobacct_gather/linux"}};
}

Scheduling without_accounting(Scheduling scheduling) {
  if (std::exchange(scheduling.accounting, {}).keeper == Bookkeeper::nobody) return scheduling;
  const auto needs_slurmdbd = [](const SlurmSetting& setting) {
    const std::string key = lower_case(setting.key);
    return key.starts_with("accountingstor") || key == "qos" || key == "trackwckey" ||
           (key == "preempttype" && setting.value.ends_with("qos"));
  };
  for (SlurmSettings& line : scheduling.settings) std::erase_if(line, needs_slurmdbd);
  std::erase_if(scheduling.settings, [](const SlurmSettings& line) { return line.empty(); });
  for (Partition& partition : scheduling.partitions) std::erase_if(partition.settings, needs_slurmdbd);
  std::string included;
  for (const auto line : lines_of(scheduling.included.content)) {
    if (!lower_case(trim(line)).starts_with("accountingstor")) included += fmt::format("{}\n", line);
  }
  scheduling.included.content = included;
  return scheduling;
}

std::string render_client_conf(const ClusterName& cluster, const Accounting& accounting, const Site& site) {
  return as_lines({{"ClusterName", lower_case(cluster.text())}, {"SlurmctldHost", "localhost"}}) +
         as_lines(accounting_settings(accounting, site));
}

Result<std::string> render_slurmdbd_conf(const ClusterName& cluster, const Accounting& accounting,
                                         std::string_view password, const Path& pid_file) {
  const bool has_control = std::ranges::any_of(password, [](unsigned char c) { return c < ' '; });
  if (has_control || password.starts_with('"') || (password.contains('"') && password.contains(' '))) {
    return fail("bad_secret", "slurmdbd.conf cannot hold the database's password",
                "choose one without double quotes and control characters");
  }
  const bool is_own = accounting.keeper == Bookkeeper::head;
  return as_lines({{"DbdHost", "localhost"},
                   {"DbdPort", std::to_string(slurmdbd_port)},
                   {"SlurmUser", "slurm"},
                   {"AuthType", "auth/munge"},
                   {"PidFile", pid_file},
                   {"StorageType", "accounting_storage/mysql"},
                   {"StorageHost", is_own ? "localhost" : accounting.host},
                   {"StoragePort", is_own ? "" : std::to_string(accounting.port)},
                   {"StorageUser", is_own ? "slurm" : accounting.user},
                   {"StoragePass", std::string(password)},
                   {"StorageLoc", database_of(cluster, accounting)}});
}

}  // namespace neap::slurm
